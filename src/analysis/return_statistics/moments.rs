//! The moments of a return.

use std::collections::BTreeMap;

use num_traits::{One, Zero};

use super::payoff_chain::{PayoffChain, Transition, compute_power};
use super::{Evidence, Finding, ReturnQuery};
use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return;
use crate::kernel::add_product;
use crate::kernel::expected_return::{Goal, OptimalReturns, prove_returns};
use crate::kernel::learning::gain::{reduce_quotient, replace_payoffs};
use crate::math::Number;
use crate::model::{Context, NodeId, Objective, Sense, Stop, estimate_number_bytes};

/// The raw moment of `order` of the return of `query`.
pub fn compute_return_moment(
    analysis: &AnalysisContext<'_>,
    query: ReturnQuery<'_>,
    order: usize,
) -> Result<Number, Stop> {
    Ok(compute_moments(analysis, query, order)?.swap_remove(order))
}

/// The variance of the return of `query`.
pub fn compute_return_variance(
    analysis: &AnalysisContext<'_>,
    query: ReturnQuery<'_>,
) -> Result<Number, Stop> {
    let moments = compute_moments(analysis, query, 2)?;
    let (mean, second_moment) = (&moments[1], &moments[2]);
    analysis.record(Evidence { query, finding: Finding::Variance { mean, second_moment } });
    Ok(second_moment - mean * mean)
}

/// The raw moments of the return of `query`, from order 0 to `max_order`.
fn compute_moments(
    analysis: &AnalysisContext<'_>,
    query: ReturnQuery<'_>,
    max_order: usize,
) -> Result<Vec<Number>, Stop> {
    let (chain, context) = (&*PayoffChain::explore(analysis, query, None)?, &analysis.evaluation);
    if let Some(horizon) = query.objective.horizon {
        let moments = sum_over_horizon(chain, query.objective, horizon, max_order, context)?;
        analysis.record(Evidence { query, finding: Finding::FiniteHorizonMoments(&moments) });
        return Ok(moments);
    }
    let moments = &solve_node_moments(analysis, query, chain, max_order)?;
    analysis.record(Evidence { query, finding: Finding::NodeMoments { chain, moments } });
    let initial_nodes = chain.explorer.initial_distribution();
    let compute_mean = |(order, values): (usize, &Vec<Number>)| {
        let mean: Number = initial_nodes.iter().map(|(node, weight)| weight * &values[*node]).sum();
        Ok(mean * compute_power(&query.objective.normalization_factor(), order, context)?)
    };
    moments.iter().enumerate().map(compute_mean).collect()
}

/// For each order up to `max_order`, the sum over the episodes of `chain` of their weight times
/// that power of their normalised return. An episode ends after `horizon` steps at the latest.
pub(super) fn sum_over_horizon(
    chain: &PayoffChain,
    objective: &Objective,
    horizon: usize,
    max_order: usize,
    context: &Context<'_>,
) -> Result<Vec<Number>, Stop> {
    let layer_size = chain.explorer.mdp().node_count() as u64 + 1;
    context.budget.charge_memory((max_order as u64).saturating_mul(64 * layer_size))?;
    let make_zeros = || vec![Number::zero(); max_order + 1];
    // The sums over the histories that are at each node, with the return so far.
    let mut layer = BTreeMap::<NodeId, Vec<Number>>::new();
    for (node, probability) in chain.explorer.initial_distribution() {
        layer.entry(node).or_insert_with(make_zeros)[0] += probability;
    }
    let (mut totals, mut factor) = (make_zeros(), objective.normalization_factor());
    // The weights and the returns of `layer` are multiplied by these common denominators.
    let (mut weight_scale, mut return_scale) = (Number::one(), Number::one());
    for _ in 0..horizon {
        if layer.is_empty() {
            break;
        }
        let nodes = || layer.keys().copied();
        let weight_multiplier =
            chain.find_common_denominator(nodes(), |step| &step.weight, context)?;
        let payoff_multiplier =
            chain.find_common_denominator(nodes(), |step| &step.payoff, context)?;
        let payoff_unit = &factor * &return_scale / &payoff_multiplier;
        let (payoff_unit, return_multiplier) = (payoff_unit.numerator(), payoff_unit.denominator());
        let mut terminated = make_zeros();
        for (node, mut sums) in std::mem::take(&mut layer) {
            for (order, sum) in sums.iter_mut().enumerate() {
                *sum *= compute_power(&return_multiplier, order, context)?;
            }
            for Transition { weight, payoff, next } in &chain.transitions[node] {
                let next_sums = match next {
                    Some(next) => layer.entry(*next).or_insert_with(make_zeros),
                    None => &mut terminated,
                };
                let (weight, offset) =
                    (weight * &weight_multiplier, payoff * &payoff_multiplier * &payoff_unit);
                for (order, sum) in next_sums.iter_mut().enumerate() {
                    let shifted =
                        expand_binomial(order, &offset, |lower| sums[lower].clone(), context)?;
                    add_product(sum, &weight, &shifted, context)?;
                }
            }
        }
        weight_scale *= weight_multiplier;
        return_scale *= return_multiplier;
        add_unscaled(&mut totals, [&terminated], [&weight_scale, &return_scale], context)?;
        factor *= &objective.discount;
    }
    add_unscaled(&mut totals, layer.values(), [&weight_scale, &return_scale], context)?;
    Ok(totals)
}

/// Adds each of `rows`, whose weights and returns are multiplied by the given scales, to `totals`.
fn add_unscaled<'a>(
    totals: &mut [Number],
    rows: impl IntoIterator<Item = &'a Vec<Number>> + Clone,
    [weight_scale, return_scale]: [&Number; 2],
    context: &Context<'_>,
) -> Result<(), Stop> {
    let mut unit = weight_scale.reciprocal();
    for (order, total) in totals.iter_mut().enumerate() {
        let sum: Number = rows.clone().into_iter().map(|row| &row[order]).sum();
        add_product(total, &sum, &unit, context)?;
        unit /= return_scale;
    }
    Ok(())
}

/// For each order up to `max_order`, the moment of the unnormalised return from each node.
///
/// Theorem (Sobel): the return is G = r + γG′, and G′ is independent of r given the next node. So
/// the moment of order k is the expected return, at discount γ^k, of a payoff that the lower moments
/// determine. With γ = 1 and a finite mean no recurrent class has a payoff, and the time to leave
/// the transient nodes has finite moments of every order.
fn solve_node_moments(
    analysis: &AnalysisContext<'_>,
    query: ReturnQuery<'_>,
    chain: &PayoffChain,
    max_order: usize,
) -> Result<Vec<Vec<Number>>, Stop> {
    let (ReturnQuery { agent, rooted, objective }, context) = (query, &analysis.evaluation);
    if objective.discount.is_one() {
        // This rejects a return that diverges or is undefined.
        expected_return::compute_value(&analysis.without_evidence(), agent, rooted, objective)?;
    }
    let graph = chain.explorer.mdp();
    let mut moments = vec![vec![Number::one(); graph.node_count()]];
    for order in 1..=max_order {
        let mut payoffs = vec![Number::zero(); graph.node_count()];
        for (payoff, transitions) in payoffs.iter_mut().zip(&chain.transitions) {
            for transition in transitions {
                let term = expand_lower_moments(
                    &transition.payoff,
                    transition.next,
                    &objective.discount,
                    &moments,
                    context,
                )?;
                add_product(payoff, &transition.weight, &term, context)?;
            }
        }
        let graph = &replace_payoffs(graph, |_| true, |node, _| payoffs[node].clone(), context)?;
        let discount = &compute_power(&objective.discount, order, context)?;
        let goal = Goal { graph, discount, sense: Sense::Reward };
        let returns = expected_return::prove_on_chain(analysis, agent, |prover| {
            prove_returns(&goal, prover, context)
        })?;
        let make_error =
            || Stop::undecided(format!("the moment of order {order} was not proved finite"));
        let OptimalReturns::Bounded(optimum) = &*returns else { return Err(make_error()) };
        let reduce_value = |node| {
            let value =
                reduce_quotient(optimum.unreduced_value(node).ok_or_else(make_error)?, context)?;
            context.budget.charge_memory(estimate_number_bytes(&value))?;
            Ok(value)
        };
        moments.push(graph.expanded_nodes().map(reduce_value).collect::<Result<_, Stop>>()?);
    }
    Ok(moments)
}

/// The moment of order `moments.len()` of `payoff` + `discount` · G, without the term in the moment
/// of G of that order. G has the lower `moments` of the node `next`, and is 0 if that is `None`.
pub(super) fn expand_lower_moments(
    payoff: &Number,
    next: Option<NodeId>,
    discount: &Number,
    moments: &[Vec<Number>],
    context: &Context<'_>,
) -> Result<Number, Stop> {
    let Some(next) = next else { return compute_power(payoff, moments.len(), context) };
    let get_moment = |order: usize| {
        moments
            .get(order)
            .map_or_else(Number::zero, |values| discount.pow(order as i64) * &values[next])
    };
    expand_binomial(moments.len(), payoff, get_moment, context)
}

/// The moment of `order` of `offset` + X, by the binomial theorem. `get_moment` gives those of X.
fn expand_binomial(
    order: usize,
    offset: &Number,
    get_moment: impl Fn(usize) -> Number,
    context: &Context<'_>,
) -> Result<Number, Stop> {
    let (mut sum, mut coefficient) = (get_moment(order), Number::one());
    for lower in (0..order).rev().take_while(|_| !offset.is_zero()) {
        coefficient = coefficient * offset * Number::from(lower + 1) / Number::from(order - lower);
        add_product(&mut sum, &coefficient, &get_moment(lower), context)?;
    }
    Ok(sum)
}
