//! Whether an environment depends only on a policy's actions at histories of positive probability.

use std::sync::Arc;

use super::{Evidence, create_predictor};
use crate::analysis::context::AnalysisContext;
use crate::analysis::model_ref::is_policy_dependent;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::model::hypothesis::CommonActions;
use crate::model::{Stop, Value};

/// Whether `mu` is pseudocausal up to `horizon`: two deterministic policies that agree on every
/// history that is possible under the first have the same distribution of histories and payoffs.
///
/// **Theorem.** A plain environment is pseudocausal. A policy-dependent one depends on a
/// deterministic policy only through the partial policy that it extends. So it is pseudocausal if
/// and only if, for each ordered pair of distinct partial policies, either no two extensions agree
/// in that way, or the two plain environments are trace equivalent under the actions that such
/// extensions can share.
pub fn is_pseudocausal(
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
    for first in &partial_policies {
        for second in partial_policies.iter().filter(|second| !Arc::ptr_eq(first, second)) {
            let search = || {
                let environment = predictor.fix_partial_policy(first);
                let common = CommonActions::new([first, second], predictor.actions(), context)?;
                let Some(common) = common.remove_conflicts(&environment, horizon, context)? else {
                    return Ok(None);
                };
                let other = predictor.fix_partial_policy(second);
                common.find_difference([&environment, &other], horizon, context)
            };
            if let Some(difference) = context.budget.with_temporary_memory(search)? {
                analysis.record(Evidence::NotPseudocausal {
                    partial_policies: [first, second],
                    difference: &difference,
                });
                return Ok(false);
            }
        }
    }
    analysis.record(Evidence::Pseudocausal { partial_policy_count: partial_policies.len() });
    Ok(true)
}
