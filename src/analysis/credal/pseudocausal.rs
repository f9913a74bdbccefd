//! Pseudocausality of a hypothesis that may have policy-dependent members.

use std::rc::Rc;
use std::sync::Arc;

use super::hulls::decide_membership;
use super::members::resolve_members;
use super::policy_dependent_members::{
    create_joint_predictor, has_policy_dependent_member, map_environments,
};
use super::{Evidence, HypothesisPair};
use crate::analysis::context::AnalysisContext;
use crate::analysis::model_ref::is_policy_dependent;
use crate::analysis::policy_dependent::{self, create_predictor, create_specialized_value};
use crate::kernel::maximin::Membership;
use crate::model::hypothesis::{AMeasure, CommonActions, Hypothesis, PartialPolicy, TraceExplorer};
use crate::model::{Stop, Value};

/// Whether `hypothesis` is pseudocausal up to `horizon`: if a deterministic policy π′ agrees with π
/// on the support of a member's distribution under π, that distribution is a mixture of the members'
/// distributions under π′.
///
/// Theorem: a member that does not read the policy has the same distribution under both. Otherwise π
/// and π′ extend two partial policies, which fix the members. A mixture that equals the distribution
/// gives no weight to a member that leaves its support, so the actions of π′ off that support are
/// irrelevant. It therefore suffices to test membership under each policy that is consistent with
/// both partial policies on the support.
pub fn is_pseudocausal_hypothesis(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    horizon: Option<usize>,
) -> Result<bool, Stop> {
    if !has_policy_dependent_member(hypothesis) {
        resolve_members(analysis, hypothesis, horizon)?;
        let name = analysis.get_name(hypothesis);
        analysis.record(policy_dependent::Evidence::PolicyIndependent(&name));
        return Ok(true);
    }
    let (predictor, context) =
        (create_joint_predictor(analysis, hypothesis)?, &analysis.evaluation);
    let mut cases = Vec::new();
    for partial_policy in predictor.enumerate_partial_policies(horizon, context)? {
        let members = fix_members(analysis, hypothesis, &partial_policy, horizon)?;
        cases.push((partial_policy, members));
    }
    for (first, first_members) in &cases {
        for (second, second_members) in cases.iter().filter(|(other, _)| !Arc::ptr_eq(first, other))
        {
            for (member, counterpart) in first_members.members.iter().zip(&second_members.members) {
                let common = CommonActions::new([first, second], predictor.actions(), context)?;
                let environments = [&member.environment, &counterpart.environment];
                let search = || -> Result<_, Stop> {
                    let Some(common) =
                        common.remove_conflicts(environments[0], horizon, context)?
                    else {
                        return Ok(None);
                    };
                    Ok(common.find_difference(environments, horizon, context)?.map(|_| common))
                };
                let Some(common) = context.budget.with_temporary_memory(search)? else { continue };
                let pair = build_pair(hypothesis, member, second_members, &common, horizon);
                if !is_mixture_under_each_policy(analysis, &pair, horizon)? {
                    let (partial_policies, member) = ([&**first, &**second], &member.name);
                    analysis.record(Evidence::NotPseudocausal { partial_policies, member });
                    return Ok(false);
                }
            }
        }
    }
    analysis.record(Evidence::Pseudocausal { partial_policy_count: cases.len() });
    Ok(true)
}

/// The members of `hypothesis` when `policy_at` reads `partial_policy`.
fn fix_members(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    partial_policy: &Arc<PartialPolicy>,
    horizon: Option<usize>,
) -> Result<Rc<Hypothesis>, Stop> {
    let key = Value::tuple([Value::symbol("predict"), partial_policy.to_key()]);
    let fixed = map_environments(hypothesis, &|mu| {
        if !is_policy_dependent(mu) {
            return Ok(mu.clone());
        }
        let environment = create_predictor(analysis, mu)?.fix_partial_policy(partial_policy);
        Ok(create_specialized_value(analysis, mu, &key, environment))
    })?;
    resolve_members(analysis, &fixed, horizon)
}

/// `member` and the members of `hull`, each restricted to the `common` actions.
fn build_pair(
    hypothesis: &Value,
    member: &AMeasure,
    hull: &Hypothesis,
    common: &CommonActions,
    horizon: Option<usize>,
) -> HypothesisPair {
    let restrict_member = |member: &AMeasure, name: String| {
        let environment = common.restrict_environment(member.environment.clone());
        AMeasure::from_environment(name, member.key.clone(), environment)
    };
    let mut members = vec![restrict_member(member, format!("{} (first policy)", member.name))];
    members.extend(hull.members.iter().map(|other| restrict_member(other, other.name.clone())));
    let values = [hypothesis.clone(), hypothesis.clone()];
    HypothesisPair { union: Hypothesis::new(members), first_count: 1, values, horizon }
}

/// Whether the first member of `pair` is a mixture of the others under each deterministic policy.
fn is_mixture_under_each_policy(
    analysis: &AnalysisContext<'_>,
    pair: &HypothesisPair,
    horizon: Option<usize>,
) -> Result<bool, Stop> {
    let mut traces = TraceExplorer::new(&pair.union, &analysis.evaluation)?;
    let events = traces.find_spanning_events(horizon)?;
    let membership = decide_membership(analysis, &events, 0, &pair.list_opposite_members(0))?;
    Ok(matches!(*membership, Membership::Inside(_))
        || pair.check_each_policy(analysis, &mut traces, &[0])?.is_some())
}
