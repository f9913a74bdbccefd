//! The a-measures whose convex hull a hypothesis is.

use std::rc::Rc;
use std::sync::Arc;

use super::game_parts::has_game_part;
use super::hypothesis_expr::{
    HypothesisExpr, check_has_members, find_inherited_objective, get_common_value,
    requires_determinism,
};
use super::initial_choices::expand_initial_choices;
use super::policy_dependent_members::has_policy_dependent_member;
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::policy_dependent::{create_predictor, format_partial_policy};
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::math::Number;
use crate::model::hypothesis::{AMeasure, Hypothesis, NirvanaAdapter, PartialPolicy};
use crate::model::{Stop, Value, Weighted};

/// The maximum number of members of a `mix`, which has one for each selection from all its parts.
const MAX_MIX_MEMBERS: usize = 4096;

cache_key! {
    struct MembersKey {
        hypothesis: Value,
        horizon: Option<usize>,
    } => Hypothesis
}

/// The mass and the offset of each member of `hypothesis`, as a list of pairs.
pub fn list_a_measures(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    horizon: Option<usize>,
) -> Result<Value, Stop> {
    let to_pair = |member: &AMeasure| {
        Value::tuple([member.mass.clone().into(), member.offset.clone().into()])
    };
    Ok(Value::list(resolve_members(analysis, hypothesis, horizon)?.members.iter().map(to_pair)))
}

/// The members of `hypothesis` with an infinite horizon. It is undecided unless they are plain
/// environments.
pub fn list_member_environments(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
) -> Result<Vec<RootedEnvironment>, Stop> {
    let reason = if find_inherited_objective(analysis, hypothesis)?.is_some() {
        "is the result of an update"
    } else if requires_determinism(hypothesis) {
        "has members with an infinite Nirvana"
    } else if has_policy_dependent_member(hypothesis) {
        "reads the policy"
    } else if has_game_part(hypothesis) {
        "combines a supra-MDP with other parts"
    } else {
        let members = &resolve_members(analysis, hypothesis, None)?.members;
        if members.iter().all(AMeasure::is_unweighted) {
            return Ok(members.iter().map(to_rooted_environment).collect());
        }
        "has a member with an offset, or with a mass other than 1"
    };
    Err(Stop::undecided(format!(
        "long-run queries require a credal set of plain environments, but {} {reason}",
        analysis.get_name(hypothesis)
    )))
}

/// The members of `hypothesis` within `horizon`.
pub(super) fn resolve_members(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    horizon: Option<usize>,
) -> Result<Rc<Hypothesis>, Stop> {
    check_has_members(analysis, hypothesis)?;
    let key = MembersKey { hypothesis: hypothesis.clone(), horizon };
    let resolved = analysis.get_or_compute(key, compute_members)?;
    for member in &resolved.members {
        analysis.record(&*member.environment);
    }
    Ok(resolved)
}

/// [`resolve_members`] for each of `hypotheses`, which must all have the same delay.
pub(super) fn resolve_compatible<'v>(
    analysis: &AnalysisContext<'_>,
    hypotheses: impl IntoIterator<Item = &'v Value>,
    horizon: Option<usize>,
) -> Result<Vec<Rc<Hypothesis>>, Stop> {
    let parts =
        hypotheses.into_iter().map(|hypothesis| resolve_members(analysis, hypothesis, horizon));
    let parts: Vec<Rc<Hypothesis>> = parts.collect::<Result<_, _>>()?;
    get_common_value(&Vec::from_iter(parts.iter().map(|part| &part.prefix_discount)))?;
    Ok(parts)
}

/// The plain environment `mu` as a member of mass 1 and offset 0.
pub(super) fn create_plain_member(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
) -> Result<AMeasure, Stop> {
    let RootedEnvironment { model, name, environment, .. } =
        RootedEnvironment::from_value(analysis, mu)?;
    Ok(AMeasure::from_environment(name, model, environment))
}

/// `agent`, with an action in the state of finite Nirvana if a member of `hypothesis` has it.
pub(super) fn adapt_to_nirvana(agent: &NamedPolicy, hypothesis: &Hypothesis) -> NamedPolicy {
    if !hypothesis.members.iter().any(|member| member.has_finite_nirvana) {
        return agent.clone();
    }
    NamedPolicy {
        key: Value::tuple([Value::symbol("nirvana"), agent.key.clone()]),
        name: agent.name.clone(),
        policy: Arc::new(NirvanaAdapter(agent.policy.clone())),
    }
}

/// `agent`, as a policy that can act in each of the [member environments](list_member_environments)
/// of `hypothesis`.
pub fn adapt_policy_to_members(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    hypothesis: &Value,
) -> Result<NamedPolicy, Stop> {
    Ok(adapt_to_nirvana(agent, &*resolve_members(analysis, hypothesis, None)?))
}

/// The environment of `member`, after the history on which it has been updated.
pub(super) fn to_rooted_environment(member: &AMeasure) -> RootedEnvironment {
    RootedEnvironment {
        model: member.key.clone(),
        name: member.name.clone(),
        environment: member.environment.clone(),
        initial_condition: InitialCondition::Declared,
    }
}

fn compute_members(key: &MembersKey, analysis: &AnalysisContext<'_>) -> Result<Hypothesis, Stop> {
    match expand_initial_choices(analysis, &key.hypothesis)?.payload::<HypothesisExpr>() {
        None => Ok(Hypothesis::new(vec![create_plain_member(analysis, &key.hypothesis)?])),
        Some(HypothesisExpr::Updated { hypothesis, .. }) => Ok(hypothesis.clone()),
        Some(HypothesisExpr::Nirvana(mu)) => {
            compute_nirvana_members(analysis, mu, None, key.horizon)
        }
        Some(HypothesisExpr::FiniteNirvana(mu, payoff)) => {
            compute_nirvana_members(analysis, mu, Some(payoff), key.horizon)
        }
        Some(HypothesisExpr::Hull(parts)) => {
            let parts = resolve_compatible(analysis, parts, key.horizon)?;
            let member_count: usize = parts.iter().map(|part| part.members.len()).sum();
            analysis.evaluation.budget.charge_memory(400 * member_count as u64)?;
            let members = parts.iter().flat_map(|part| part.members.iter().cloned()).collect();
            Ok(Hypothesis { members, prefix_discount: parts[0].prefix_discount.clone() })
        }
        Some(HypothesisExpr::Mix(parts)) => compute_mix_members(analysis, parts, key.horizon),
    }
}

/// One member for each partial policy that determines the calls of `policy_at` in `mu`. The member
/// gives Nirvana to a policy that deviates from that partial policy: `payoff` at every step, or
/// else an infinite return.
fn compute_nirvana_members(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    payoff: Option<&Number>,
    horizon: Option<usize>,
) -> Result<Hypothesis, Stop> {
    let predictor = create_predictor(analysis, mu)?;
    let create_member = |partial_policy: &Arc<PartialPolicy>| {
        let key = Value::tuple([Value::symbol("nirvana"), mu.clone(), partial_policy.to_key()]);
        let name = format!("guess {}", format_partial_policy(partial_policy));
        match payoff {
            None => predictor.build_nirvana_member(name, key, partial_policy),
            Some(payoff) => {
                let key = Value::tuple([key, payoff.clone().into()]);
                AMeasure::from_answers(name, key, predictor.fix_answers(partial_policy, payoff))
            }
        }
    };
    let partial_policies = predictor.enumerate_partial_policies(horizon, &analysis.evaluation)?;
    Ok(Hypothesis::new(partial_policies.iter().map(create_member).collect()))
}

/// One member for each selection of a member from every part, with the last part varying fastest.
///
/// Theorem: a weighted Minkowski sum of convex hulls is the convex hull of the weighted sums of
/// their generators.
fn compute_mix_members(
    analysis: &AnalysisContext<'_>,
    weighted_parts: &Weighted<Value>,
    horizon: Option<usize>,
) -> Result<Hypothesis, Stop> {
    let parts = resolve_compatible(analysis, weighted_parts.iter().map(|(part, _)| part), horizon)?;
    let mut selections: Vec<Vec<AMeasure>> = vec![Vec::new()];
    for (part, (_, weight)) in parts.iter().zip(weighted_parts) {
        let selection_count = selections.len().saturating_mul(part.members.len());
        if selection_count > MAX_MIX_MEMBERS {
            return Err(Stop::undecided(format!(
                "the mixture has more than {MAX_MIX_MEMBERS} members"
            )));
        }
        let term_count = selection_count * (1 + selections[0].len());
        analysis.evaluation.budget.charge_work(200 * term_count as u64)?;
        let extended = selections.iter().flat_map(|selection| {
            part.members.iter().map(|member| [&selection[..], &[member.scale_by(weight)]].concat())
        });
        selections = extended.collect();
    }
    let sum_terms = |terms: &Vec<AMeasure>| {
        let names: Vec<&str> = terms.iter().map(|term| term.name.as_str()).collect();
        AMeasure::from_sum(names.join(" + "), terms, &analysis.evaluation)
    };
    let members = selections.iter().map(sum_terms).collect::<Result<_, _>>()?;
    Ok(Hypothesis { members, prefix_discount: parts[0].prefix_discount.clone() })
}
