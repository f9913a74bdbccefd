//! Expected returns of Markov chains, as polynomials in a symbolic discount.
//!
//! The return is the sum over t of γ^t times the expected payoff at time t. Those expectations are
//! computed by propagating the state distribution forward, so no node stores a polynomial in γ.

use num_traits::{One, Zero};
use rustc_hash::FxHashMap;

use super::common_denominator::ClearedNumbers;
use super::{Goal, InductionResult, LayerMemory, Layers, Quotient};
use crate::math::Number;
use crate::model::{Budget, NodeId, Stop, estimate_arithmetic_work, estimate_number_bytes};

/// Whether a forward pass from each root is applicable and cheaper than one backward pass.
pub(super) fn is_applicable(goal: &Goal<'_>) -> bool {
    let has_one_choice = |node| goal.graph.choices(node).len() == 1;
    !goal.discount.is_constant()
        && !goal.keep_policy
        && 2 * goal.roots.len() <= goal.horizon
        && goal.graph.expanded_nodes().all(has_one_choice)
}

pub(super) fn sum_series(
    goal: &Goal<'_>,
    layers: &Layers,
    budget: &Budget,
) -> Result<InductionResult, Stop> {
    let (cleared, mut induction) =
        (ClearedNumbers::new(goal.graph, budget)?, InductionResult::default());
    for &root in goal.roots {
        let means = budget.with_temporary_memory(|| {
            compute_expected_payoffs(goal, root, layers, &cleared, budget)
        })?;
        let (mut dividend, mut divisor) = (Number::zero(), Number::one());
        for mean in means.iter().rev() {
            dividend = dividend * goal.discount + mean * &divisor;
            divisor *= &cleared.denominator;
            budget.charge_work(estimate_arithmetic_work(&dividend))?;
        }
        let choice = goal.graph.choices(root).start();
        induction.best_choices.insert(root, choice);
        induction.record_q_value(
            goal.graph,
            root,
            choice,
            Quotient { dividend, divisor },
            budget,
        )?;
    }
    Ok(induction)
}

/// The mean payoff at each time t, times the cleared denominator to the power t + 1.
fn compute_expected_payoffs(
    goal: &Goal<'_>,
    root: NodeId,
    layers: &Layers,
    cleared: &ClearedNumbers,
    budget: &Budget,
) -> Result<Vec<Number>, Stop> {
    let (graph, mut means, mut memory) = (goal.graph, Vec::new(), LayerMemory::default());
    let mut probabilities = FxHashMap::from_iter([(root, Number::one())]);
    for time in 0..layers.count() {
        let (mut mean, mut next) = (Number::zero(), FxHashMap::<NodeId, Number>::default());
        for &node in layers.get_layer(time) {
            budget.charge_work(4)?;
            let Some(probability) = probabilities.get(&node) else { continue };
            let choice = graph.choices(node).start();
            budget.charge_work(
                (1 + graph.edges(choice).len() as u64) * estimate_arithmetic_work(probability),
            )?;
            memory.charge_value(estimate_number_bytes(probability), budget)?;
            mean += probability * cleared.number(graph.choice(choice).payoff);
            for edge in graph.edges(choice) {
                *next.entry(edge.target).or_default() +=
                    probability * cleared.number(edge.probability);
            }
        }
        budget.charge_memory(estimate_number_bytes(&mean))?;
        means.push(mean);
        probabilities = next;
        memory.start_next_layer();
    }
    Ok(means)
}
