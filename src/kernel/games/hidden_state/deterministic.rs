//! The maximin over deterministic policies. The kernel searches the Pareto fronts itself.

use super::{Goal, SupportAction, add_product, find_minimum};
use crate::kernel::maximin::remove_dominated;
use crate::kernel::{Fact, compute_dot_product};
use crate::math::Number;
use crate::model::{Context, Sense, Stop};

/// The maximin score over deterministic policies.
#[derive(Clone, Debug)]
pub struct DeterministicValue {
    /// The score.
    pub score: Number,
    /// For each node, the undominated vectors of the scores that a deterministic policy guarantees
    /// in each state.
    pub fronts: Vec<Vec<Vec<Number>>>,
}

/// A deterministic policy from a node is an action, and a policy for each branch. Its guarantee in
/// a state is the least over Murphy's responses, which is monotone in the guarantees of the
/// branches. So backward induction may discard each vector that another dominates.
pub fn compute_deterministic_value(
    goal: &Goal,
    context: &Context<'_>,
) -> Result<Fact<DeterministicValue>, Stop> {
    let mut fronts = vec![Vec::new(); goal.nodes.len()];
    for &node in &goal.order {
        let mut front = Vec::new();
        for action in &goal.nodes[node] {
            let sums = context
                .budget
                .with_temporary_memory(|| list_response_scores(action, &fronts, context))?;
            for scores in sums {
                let mut scores = scores.into_iter();
                let minima = action
                    .responses
                    .iter()
                    .map(|responses| find_minimum(scores.by_ref().take(responses.len()), context));
                front.push(minima.collect::<Result<_, _>>()?);
            }
        }
        fronts[node] = prune_front(front, context)?;
        context.budget.charge_memory(64 * (fronts[node].len() * goal.count_states(node)) as u64)?;
    }
    let means = fronts[0].iter().map(|scores| compute_dot_product(&goal.prior, scores));
    let score =
        Sense::Reward.find_first_best(means, |mean| mean, context.cell)?.unwrap_or_default();
    Ok(Fact(DeterministicValue { score, fronts }))
}

/// The undominated vectors with a score for each response in each state, over all ways to select a
/// vector from the front of each branch of `action`.
fn list_response_scores(
    action: &SupportAction,
    fronts: &[Vec<Vec<Number>>],
    context: &Context<'_>,
) -> Result<Vec<Vec<Number>>, Stop> {
    let responses = || action.responses.iter().flatten();
    let mut sums = vec![Vec::from_iter(responses().map(|response| response.score.clone()))];
    for (branch, &node) in action.branches.iter().enumerate() {
        let mut extended = Vec::new();
        for (sum, next_scores) in
            sums.iter().flat_map(|sum| fronts[node].iter().map(move |it| (sum, it)))
        {
            context.budget.charge_memory(64 * (1 + sum.len() as u64))?;
            let mut sum = sum.clone();
            for (score, response) in sum.iter_mut().zip(responses()) {
                context.budget.charge_work(10 + response.successors.len() as u64)?;
                for successor in response.successors.iter().filter(|it| it.branch == branch) {
                    add_product(score, &successor.weight, &next_scores[successor.state], context)?;
                }
            }
            extended.push(sum);
        }
        sums = prune_front(extended, context)?;
    }
    Ok(sums)
}

fn prune_front(front: Vec<Vec<Number>>, context: &Context<'_>) -> Result<Vec<Vec<Number>>, Stop> {
    let entries = front.into_iter().map(|scores| (scores.into_iter().map(Some).collect(), ()));
    let kept = remove_dominated(entries, context)?.into_iter();
    Ok(kept.map(|(scores, ())| scores.into_iter().flatten().collect()).collect())
}
