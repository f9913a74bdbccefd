//! Optimal infinite-horizon expected returns, by policy iteration: first in floating point, then
//! exactly.
//!
//! The floating-point phase nearly always finds the optimal policy, so that only one policy is
//! evaluated exactly. If it misses a near tie, it continues with the exact Bellman residuals as
//! payoffs, which magnifies the difference.

mod exact;
mod floats;
mod proper_policy;
#[cfg(test)]
mod tests;

use num_traits::One;

use crate::kernel::expected_return::{Certificate, Goal};
use crate::model::{ChoiceId, Context, Stop};
use floats::Approximation;
use proper_policy::TerminationOptions;

/// After this many exact rounds the floating-point phase is disabled, so that its errors cannot
/// cause a cycle.
const MAX_FLOAT_ROUNDS: usize = 40;

/// A choice for each node that is optimal in floating point. The discount must be below 1.
pub fn find_approximate_policy(
    goal: &Goal<'_>,
    context: &Context<'_>,
) -> Result<Vec<ChoiceId>, Stop> {
    let (termination, mut policy) = TerminationOptions::new(goal, context.budget)?;
    if let Some(floats) = Approximation::new(goal, &termination, context) {
        floats.improve_initial_policy(&mut policy)?;
    }
    Ok(policy.into_iter().flatten().collect())
}

/// Finds a certificate for `goal`. The cell of `context` must be a single point.
pub fn find_certificate(goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
    let (graph, budget) = (goal.graph, context.budget);
    let (termination, mut policy) = TerminationOptions::new(goal, budget)?;
    let approximation = Approximation::new(goal, &termination, context);
    if let Some(approximation) = &approximation {
        approximation.improve_initial_policy(&mut policy)?;
    }
    let mut round = 0;
    loop {
        let values =
            budget.with_temporary_memory(|| exact::evaluate_policy(goal, &policy, budget))?;
        let mut improver = exact::PolicyImprover::new(goal, &values, context);
        if !improver.improve_policy(&termination, &mut policy)? {
            return Ok(Certificate::Optimum {
                policy: termination.to_choice_indices(graph, &policy),
                values,
            });
        }
        if goal.discount.is_one()
            && let Some(class) = proper_policy::find_recurrent_class(graph, &policy, budget)?
        {
            let member = |(node, choice)| {
                (node, graph.get_choice_offset(node, choice), values[node].to_reduced())
            };
            return Ok(Certificate::Divergence { class: class.into_iter().map(member).collect() });
        }
        round += 1;
        if let Some(approximation) = approximation.as_ref().filter(|_| round < MAX_FLOAT_ROUNDS)
            && let Some(residuals) = improver.into_residuals()
        {
            approximation.improve_with_residuals(&residuals, &mut policy)?;
        }
    }
}
