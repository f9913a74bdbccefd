//! The perfect-information bound, which can determine an optimal value even if the reachable belief
//! space is infinite.

use super::context::AnalysisContext;
use super::expected_return;
use super::named_policy::NamedPolicy;
use super::rooted_environment::RootedEnvironment;
use crate::math::{Real, Relation};
use crate::model::{Objective, Stop, Value};

/// An optimal policy, with its expected return. The policy need not be canonical.
pub struct AttainedOptimum {
    pub policy: Value,
    pub value: Real,
}

/// The optimal policy of `member` attains `value`, the optimum of an agent that knows the
/// environment.
pub struct Evidence<'a> {
    pub member: &'a RootedEnvironment,
    pub value: &'a Real,
}

/// The first optimal policy of one of `members` whose value under `evaluate_policy` equals the
/// result of `compute_bound`.
///
/// Theorem (information relaxation): an agent that is told the member can imitate any policy, so no
/// policy is better than its optimum. A policy that attains this bound is therefore optimal.
/// `compute_bound` must return that optimum, for the criterion that `evaluate_policy` computes.
/// `None` implies nothing about the optimal value.
pub fn find_policy_attaining_bound(
    analysis: &AnalysisContext<'_>,
    members: &[RootedEnvironment],
    objective: &Objective,
    compute_bound: impl FnOnce(&AnalysisContext<'_>) -> Result<Real, Stop>,
    evaluate_policy: impl Fn(&AnalysisContext<'_>, &NamedPolicy) -> Result<Real, Stop>,
) -> Result<Option<AttainedOptimum>, Stop> {
    let search =
        |analysis: &AnalysisContext<'_>| {
            let bound = compute_bound(analysis)?;
            for member in members {
                let policy = expected_return::create_optimal_policy(analysis, member, objective)?;
                if evaluate_policy(analysis, &NamedPolicy::from_value(analysis, &policy)?)?
                    .compare(Relation::Equal, &bound, analysis.cell())?
                {
                    return Ok(Some((member, AttainedOptimum { policy, value: bound })));
                }
            }
            Ok(None)
        };
    let (member, attained) = match search(&analysis.without_evidence()) {
        Ok(Some(found)) => found,
        Err(split @ Stop::Split(_)) => return Err(split),
        // An error in one member alone, such as a divergent return, need not occur under the
        // criterion.
        Ok(None) | Err(_) => return Ok(None),
    };
    analysis.record(Evidence { member, value: &attained.value });
    Ok(Some(attained))
}
