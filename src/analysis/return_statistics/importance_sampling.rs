//! The moments of the ordinary importance-sampling estimate of a return.

use std::cmp::Ordering;
use std::collections::VecDeque;

use num_traits::{One, Zero};

use super::moments::{expand_lower_moments, sum_over_horizon};
use super::payoff_chain::{PayoffChain, Transition, compute_power};
use super::{Evidence, Finding, ReturnQuery};
use crate::analysis::context::AnalysisContext;
use crate::analysis::named_policy::NamedPolicy;
use crate::kernel::expected_return::prove_path_sums;
use crate::kernel::{Equation, PathSums, add_product};
use crate::math::{Number, Real, Relation};
use crate::model::{Context, NodeId, Stop, estimate_number_bytes, estimate_reduction_work};

/// The set of values that the paths to a node give it.
#[derive(Clone, PartialEq)]
enum PathValues {
    Empty,
    Single(Number),
    Multiple,
}

/// The raw moment of `order` of ρG, where G is the return of `query` and ρ is the ratio of the
/// episode's probability under `target` to that under the query's policy.
///
/// It is the sum, over the finite episodes of `target`, of their probability times ρ^(order - 1)
/// times G^order. With an infinite horizon, the query's policy must terminate almost surely.
pub fn compute_estimate_moment(
    analysis: &AnalysisContext<'_>,
    query: ReturnQuery<'_>,
    target: &NamedPolicy,
    order: usize,
) -> Result<Real, Stop> {
    let (behaviour_chain, context) =
        (PayoffChain::explore(analysis, query, None)?, &analysis.evaluation);
    let chain = &*PayoffChain::explore(analysis, query, Some((target, order.saturating_sub(1))))?;
    if query.objective.horizon.is_none() {
        check_termination(&behaviour_chain, query, context)?;
    }
    if order == 0 {
        return Ok(Number::one().into());
    }
    analysis.record(Evidence { query, finding: Finding::Estimate { target, order } });
    let Some(horizon) = query.objective.horizon else {
        return sum_over_episodes(analysis, query, chain, order);
    };
    analysis.record(Evidence { query, finding: Finding::FiniteHorizonEstimate });
    Ok(sum_over_horizon(chain, query.objective, horizon, order, context)?.swap_remove(order).into())
}

fn check_termination(
    chain: &PayoffChain,
    query: ReturnQuery<'_>,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let is_recurrent = chain.explorer.mdp().find_end_components(|_| true, context.budget)?;
    let Some(index) = is_recurrent.iter().position(|&is_recurrent| is_recurrent) else {
        return Ok(());
    };
    Err(Stop::invalid(format!(
        "`target:` requires a finite horizon or episodes that end almost surely, but under {} an \
         episode in {} never ends from {}",
        query.agent.name,
        query.rooted.name,
        chain.describe_node(NodeId::new(index))
    )))
}

/// The sum over the finite episodes of `chain` of their weight times G^`order`, for `order` ≥ 1.
///
/// Theorem: each path to a node has an *offset* y, such that G = γ^t (Y - y) where Y is the return
/// from the node. Drop the nodes that cannot terminate, and those through which G is always 0. If a
/// node has two offsets, one of them keeps G away from 0 for each Y, so the sum converges absolutely
/// only if the total weight from that node is finite. If it has one offset, a cycle through it only
/// multiplies G by γ at each step, so the same holds of the weights times γ^order. The two
/// conditions suffice, since the moments then solve linear systems that converge absolutely.
fn sum_over_episodes(
    analysis: &AnalysisContext<'_>,
    query: ReturnQuery<'_>,
    chain: &PayoffChain,
    order: usize,
) -> Result<Real, Stop> {
    let (discount, context) = (&query.objective.discount, &analysis.evaluation);
    let transitions = &add_root_node(chain, discount, context)?;
    let offsets = &compute_offsets(transitions, discount, context)?;
    let mut moments: Vec<Vec<Number>> = Vec::new();
    while moments.len() <= order {
        let equations = build_equations(transitions, offsets, discount, &moments, order, context)?;
        match prove_path_sums(equations, analysis.prover, context)? {
            PathSums::Finite(sums) => {
                context.budget.charge_memory(sums.iter().map(estimate_number_bytes).sum())?;
                moments.push(sums);
            }
            PathSums::Divergent { node, cycle_weight } => {
                let (cycle_weight, is_discounted) = (cycle_weight.as_ref(), !moments.is_empty());
                let finding =
                    Finding::DivergentEstimate { chain, node, cycle_weight, is_discounted };
                analysis.record(Evidence { query, finding });
                return Ok(Real::Infinite(find_divergence_sign(transitions, order, context)?));
            }
        }
    }
    let is_unshifted = |node: &NodeId| match &offsets[*node] {
        PathValues::Single(offset) => offset.is_zero(),
        values => *values == PathValues::Multiple,
    };
    let nodes = chain.explorer.mdp().expanded_nodes().filter(is_unshifted);
    let node_moments: Vec<_> = nodes.map(|node| (node, moments[order][node].clone())).collect();
    analysis.record(Evidence {
        query,
        finding: Finding::NodeEstimates { chain, order, moments: &node_moments },
    });
    let scale = compute_power(&query.objective.normalization_factor(), order, context)?;
    Ok((scale * &moments[order][transitions.len() - 1]).into())
}

/// The transitions of `chain`, and of a last node that takes the first step of every episode. With
/// discount 0, the episodes whose return is 0 are omitted.
fn add_root_node(
    chain: &PayoffChain,
    discount: &Number,
    context: &Context<'_>,
) -> Result<Vec<Vec<Transition>>, Stop> {
    let mut first_steps = Vec::new();
    for (node, probability) in chain.explorer.initial_distribution() {
        for step in &chain.transitions[node] {
            if !(context.cell.is_zero(discount)? && context.cell.is_zero(&step.payoff)?) {
                first_steps
                    .push(Transition { weight: &probability * &step.weight, ..step.clone() });
            }
        }
    }
    Ok(chain.transitions.iter().cloned().chain([first_steps]).collect())
}

/// The offsets of each node, on the paths from the last node. A dropped node has none.
fn compute_offsets(
    transitions: &[Vec<Transition>],
    discount: &Number,
    context: &Context<'_>,
) -> Result<Vec<PathValues>, Stop> {
    // The added node stands for termination.
    let (root, terminal) = (transitions.len() - 1, transitions.len());
    let (mut successors, mut predecessors) =
        (vec![Vec::new(); terminal + 1], vec![Vec::new(); terminal + 1]);
    for (node, steps) in transitions.iter().enumerate() {
        for Transition { payoff, next, .. } in steps {
            successors[node].extend(next.map(|next| (next.index(), payoff)));
            predecessors[next.map_or(terminal, NodeId::index)].push((node, payoff));
        }
    }
    let returns = propagate_values(terminal, &predecessors, context, |next_return, payoff| {
        PathValues::Single(payoff + discount * next_return)
    })?;
    let is_myopic = context.cell.is_zero(discount)?;
    let mut offsets =
        propagate_values(root, &successors, context, |offset, payoff| match is_myopic {
            true => PathValues::Multiple,
            false => PathValues::Single((offset - payoff) / discount),
        })?;
    for (node_offsets, node_returns) in offsets.iter_mut().zip(&returns) {
        if *node_returns == PathValues::Empty
            || is_same_single(node_offsets, node_returns, context)?
        {
            *node_offsets = PathValues::Empty;
        }
    }
    Ok(offsets)
}

fn is_same_single(
    left: &PathValues,
    right: &PathValues,
    context: &Context<'_>,
) -> Result<bool, Stop> {
    let (PathValues::Single(left), PathValues::Single(right)) = (left, right) else {
        return Ok(false);
    };
    Ok(context.cell.compare(left, Relation::Equal, right)?)
}

/// The values that the paths from `source` give each node. A path starts with 0, and each of its
/// `edges` applies `transfer` to the value and the edge's payoff. Multiple values stay multiple.
fn propagate_values(
    source: usize,
    edges: &[Vec<(usize, &Number)>],
    context: &Context<'_>,
    transfer: impl Fn(&Number, &Number) -> PathValues,
) -> Result<Vec<PathValues>, Stop> {
    let (mut values, mut queue) = (vec![PathValues::Empty; edges.len()], VecDeque::from([source]));
    values[source] = PathValues::Single(Number::zero());
    while let Some(node) = queue.pop_front() {
        for &(next, payoff) in &edges[node] {
            let incoming = match &values[node] {
                PathValues::Single(value) => {
                    context.budget.charge_work(4 * estimate_reduction_work(value))?;
                    transfer(value, payoff)
                }
                other => other.clone(),
            };
            values[next] = match &values[next] {
                PathValues::Empty => incoming,
                PathValues::Multiple => continue,
                known if is_same_single(known, &incoming, context)? => continue,
                PathValues::Single(_) => PathValues::Multiple,
            };
            queue.push_back(next);
        }
    }
    Ok(values)
}

/// The equations for the weighted sums of Y^k, where k is the number of `lower_moments`. A node with
/// the one offset y has the sum of (Y - y)^k if k is `max_order`, and otherwise 0.
fn build_equations(
    transitions: &[Vec<Transition>],
    offsets: &[PathValues],
    discount: &Number,
    lower_moments: &[Vec<Number>],
    max_order: usize,
    context: &Context<'_>,
) -> Result<Vec<Equation>, Stop> {
    let step_factor = compute_power(discount, lower_moments.len(), context)?;
    let build_equation = |(steps, node_offsets): (&Vec<Transition>, &PathValues)| {
        let mut equation = Equation::default();
        let offset = match node_offsets {
            PathValues::Multiple => &Number::zero(),
            PathValues::Single(offset) if lower_moments.len() == max_order => offset,
            _ => return Ok(equation),
        };
        for Transition { weight, payoff, next } in steps {
            let term =
                expand_lower_moments(&(payoff - offset), *next, discount, lower_moments, context)?;
            add_product(&mut equation.constant, weight, &term, context)?;
            if let Some(next) = next {
                add_product(
                    equation.coefficients.entry(*next).or_default(),
                    weight,
                    &step_factor,
                    context,
                )?;
            }
        }
        Ok(equation)
    };
    transitions.iter().zip(offsets).map(build_equation).collect()
}

/// The sign of a moment of `order` that does not converge absolutely.
fn find_divergence_sign(
    transitions: &[Vec<Transition>],
    order: usize,
    context: &Context<'_>,
) -> Result<Ordering, Stop> {
    if order.is_multiple_of(2) {
        return Ok(Ordering::Greater);
    }
    let (mut has_positive, mut has_negative) = (false, false);
    for Transition { payoff, .. } in transitions.iter().flatten() {
        has_positive |= context.cell.holds(payoff, Relation::Greater)?;
        has_negative |= context.cell.holds(payoff, Relation::Less)?;
    }
    if has_positive && has_negative {
        return Err(Stop::undecided(format!(
            "the moment of odd order {order} does not converge absolutely, and payoffs of both \
             signs leave its sign unknown"
        )));
    }
    Ok(if has_negative { Ordering::Less } else { Ordering::Greater })
}
