//! The distribution of a return.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use num_traits::{One, Zero};
use rustc_hash::FxBuildHasher;

use super::payoff_chain::{PayoffChain, Transition};
use super::{Evidence, Finding, ReturnQuery};
use crate::analysis::context::AnalysisContext;
use crate::kernel::add_product;
use crate::math::Number;
use crate::model::{Context, NodeId, Stop, SymbolicMap, Table, Value, estimate_number_bytes};

/// The probability of each key.
type Probabilities<Key> = IndexMap<Key, Number, FxBuildHasher>;

/// The distribution of the return of `query`, as a table. Constant returns are in ascending order.
///
/// Theorem: the node and the return so far determine the distribution of the final return, so the
/// histories that agree on both can be merged.
pub fn compute_return_distribution(
    analysis: &AnalysisContext<'_>,
    query: ReturnQuery<'_>,
) -> Result<Value, Stop> {
    let (chain, context) = (PayoffChain::explore(analysis, query, None)?, &analysis.evaluation);
    let may_pay = match query.objective.horizon {
        Some(_) => vec![true; chain.explorer.mdp().node_count()],
        None => find_paying_nodes(&chain, query)?,
    };
    let (mut running, mut returns) =
        (Probabilities::<(NodeId, Number)>::default(), Probabilities::<Number>::default());
    for (node, probability) in chain.explorer.initial_distribution() {
        *running.entry((node, Number::zero())).or_default() += probability;
    }
    let (mut step_count, mut factor) = (0, query.objective.normalization_factor());
    // The probabilities of `running` are multiplied by this common denominator.
    let mut scale = Number::one();
    while !running.is_empty() && query.objective.horizon != Some(step_count) {
        let (mut next_layer, mut terminated) = (Probabilities::default(), Probabilities::default());
        let nodes: BTreeSet<NodeId> = running.keys().map(|(node, _)| *node).collect();
        let multiplier =
            chain.find_common_denominator(nodes.into_iter(), |step| &step.weight, context)?;
        // The keys of a layer are freed with it, so only its peak size counts.
        context.budget.with_temporary_memory(|| {
            for ((node, partial_return), probability) in running {
                for Transition { weight, payoff, next } in &chain.transitions[node] {
                    let mut sum = partial_return.clone();
                    add_product(&mut sum, &factor, payoff, context)?;
                    let bytes =
                        32 + estimate_number_bytes(&sum) + estimate_number_bytes(&probability);
                    let entry = match next.filter(|&next| may_pay[next]) {
                        Some(next) => next_layer.entry((next, sum)).or_default(),
                        None => terminated.entry(sum).or_default(),
                    };
                    context.budget.charge_memory(if Number::is_zero(entry) { bytes } else { 0 })?;
                    add_product(entry, &probability, &(weight * &multiplier), context)?;
                }
            }
            Ok::<(), Stop>(())
        })?;
        (running, step_count) = (next_layer, step_count + 1);
        scale *= multiplier;
        add_returns(&mut returns, terminated, &scale, context)?;
        factor *= &query.objective.discount;
    }
    let mut truncated = Probabilities::<Number>::default();
    for ((_, partial_return), probability) in running {
        *truncated.entry(partial_return).or_default() += probability;
    }
    add_returns(&mut returns, truncated, &scale, context)?;
    let distribution = merge_equal_returns(returns, context)?;
    let probabilities = &Vec::from_iter(distribution.clone());
    analysis
        .record(Evidence { query, finding: Finding::Distribution { probabilities, step_count } });
    Ok(Table::from_distribution(distribution).into())
}

/// Adds `scaled_returns`, whose probabilities are multiplied by `scale`, to `returns`.
fn add_returns(
    returns: &mut Probabilities<Number>,
    scaled_returns: Probabilities<Number>,
    scale: &Number,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let unit = scale.reciprocal();
    for (value, probability) in scaled_returns {
        context.budget.charge_memory(
            32 + estimate_number_bytes(&value) + estimate_number_bytes(&probability),
        )?;
        add_product(returns.entry(value).or_default(), &probability, &unit, context)?;
    }
    Ok(())
}

/// Whether a nonzero payoff is reachable from each node of the fully explored `chain`. It is
/// undecided if such a node is on a cycle.
fn find_paying_nodes(chain: &PayoffChain, query: ReturnQuery<'_>) -> Result<Vec<bool>, Stop> {
    let graph = chain.explorer.mdp();
    let mut may_pay = vec![false; graph.node_count()];
    for component in graph.find_components(|_| true) {
        let transitions = || component.iter().flat_map(|&node| &chain.transitions[node]);
        if transitions()
            .all(|step| step.payoff.is_zero() && step.next.is_none_or(|next| !may_pay[next]))
        {
            continue;
        }
        let node = component[0];
        if transitions().any(|step| step.next == Some(node)) {
            return Err(Stop::undecided(format!(
                "`return_distribution` requires a finite horizon or episodes of bounded length, \
                 but an episode in {} may cycle through {}",
                query.rooted.name,
                chain.describe_node(node)
            )));
        }
        may_pay[node] = true;
    }
    Ok(may_pay)
}

/// Sums the probabilities of the `returns` that are equal in the cell.
fn merge_equal_returns(
    mut returns: Probabilities<Number>,
    context: &Context<'_>,
) -> Result<SymbolicMap<Number>, Stop> {
    let is_constant = returns.keys().all(Number::is_constant);
    if is_constant {
        returns.sort_by(|left, _, right, _| left.as_rational().cmp(&right.as_rational()));
    }
    let mut distribution = SymbolicMap::<Number>::default();
    for (value, probability) in returns {
        let work_per_word = if is_constant { 20 } else { 100 * distribution.len() as u64 };
        context.budget.charge_work(work_per_word * value.word_count())?;
        *distribution.entry(value.into(), context.cell)? += probability;
    }
    Ok(distribution)
}
