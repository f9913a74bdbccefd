//! Whether a history's probability depends only on the actions that are taken along it.

use std::sync::Arc;

use super::{Evidence, create_predictor};
use crate::analysis::context::AnalysisContext;
use crate::analysis::model_ref::is_policy_dependent;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::model::hypothesis::{CommonActions, PartialPolicy};
use crate::model::{History, Stop, SymbolicMap, Value};

/// A partial policy whose decisions, other than the default ones, all lie on one history.
struct PathPolicy<'a> {
    partial_policy: &'a Arc<PartialPolicy>,
    /// The last of those decisions, if there is any.
    last_decision: Option<(&'a History, &'a Value)>,
}

/// Whether `mu` is causal up to `horizon`: two deterministic policies give the same probability to
/// each history, with its payoffs and termination, whose actions both would take.
///
/// **Theorem.** A plain environment is causal. Otherwise fix a default action for each history. For
/// a history h, let σ be the policy that takes the actions of h along it, and the default ones
/// elsewhere. `mu` is causal if and only if every policy that takes the actions of h gives h the
/// same probability as σ. The partial policy that σ extends is a [`PathPolicy`], so it suffices to
/// compare each partial policy with each consistent `PathPolicy`, on their common actions.
pub fn is_causal(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    horizon: Option<usize>,
) -> Result<bool, Stop> {
    if !is_policy_dependent(mu) {
        let rooted = RootedEnvironment::from_value(analysis, mu)?;
        analysis.record(Evidence::PolicyIndependent(&rooted.name));
        return Ok(true);
    }
    let (predictor, context) = (create_predictor(analysis, mu)?, &analysis.evaluation);
    let partial_policies = predictor.enumerate_partial_policies(horizon, context)?;
    for PathPolicy { partial_policy: first, last_decision } in
        list_path_policies(analysis, &partial_policies)?
    {
        for second in partial_policies.iter().filter(|second| !Arc::ptr_eq(first, second)) {
            if let Some((history, action)) = last_decision
                && !second.is_consistent_with(history, action, context)?
            {
                continue;
            }
            let environments = [first, second].map(|policy| predictor.fix_partial_policy(policy));
            let search = || {
                let common = CommonActions::new([first, second], predictor.actions(), context)?;
                common.find_difference(environments.each_ref(), horizon, context)
            };
            if let Some(difference) = context.budget.with_temporary_memory(search)? {
                analysis.record(Evidence::NotCausal {
                    partial_policies: [first, second],
                    difference: &difference,
                });
                return Ok(false);
            }
        }
    }
    analysis.record(Evidence::Causal { partial_policy_count: partial_policies.len() });
    Ok(true)
}

/// Those of `partial_policies` that are a [`PathPolicy`]. The default action after a history is that
/// of the first partial policy that is defined there.
fn list_path_policies<'a>(
    analysis: &AnalysisContext<'_>,
    partial_policies: &'a [Arc<PartialPolicy>],
) -> Result<Vec<PathPolicy<'a>>, Stop> {
    let (mut defaults, mut path_policies) = (SymbolicMap::<Option<&Value>>::default(), Vec::new());
    let cell = analysis.cell();
    for partial_policy in partial_policies {
        let mut deviations = Vec::new();
        for (history, decision) in partial_policy.decisions() {
            analysis.evaluation.budget.charge_work(100 * (1 + history.steps.len() as u64))?;
            let action = &decision[0].0;
            let default = *defaults.entry(history.to_value(), cell)?.get_or_insert(action);
            deviations.extend((action != default).then_some((history, action)));
        }
        deviations.sort_by_key(|(history, _)| history.steps.len());
        let (last_decision, mut is_path) = (deviations.pop(), true);
        for ((history, action), (last, _)) in
            deviations.into_iter().zip(last_decision.iter().cycle())
        {
            let (steps, rest) = last.steps.split_at(history.steps.len());
            let prefix = History { steps: steps.to_vec(), ..History::clone(last) };
            is_path = is_path
                && rest.first().is_some_and(|(next_action, _)| next_action == action)
                && prefix.to_value().is_identical(&history.to_value(), cell)?;
        }
        path_policies.extend(is_path.then_some(PathPolicy { partial_policy, last_decision }));
    }
    Ok(path_policies)
}
