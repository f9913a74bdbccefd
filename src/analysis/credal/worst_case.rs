//! Robust policy evaluation: the worst-case expected return of a given policy.

use super::known_bounds::record_worst_case;
use super::members::{adapt_to_nirvana, to_rooted_environment};
use super::policy_dependent_members::specialize_to_policy;
use super::{Evidence, MaximinProblem, convert_score_to_return};
use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return;
use crate::analysis::information_relaxation::{self, AttainedOptimum};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::optimality::compute_optimality_gap;
use crate::math::{Real, Relation};
use crate::model::hypothesis::{AMeasure, reaches_nirvana};
use crate::model::{Objective, Sense, Stop, Value};

/// The worst case of a policy and the maximin value, in one hypothesis or game.
pub struct MaximinComparison {
    pub agent: NamedPolicy,
    pub worst_case: Real,
    pub maximin_value: Real,
    pub objective: Objective,
}

impl MaximinComparison {
    /// Rejects a randomised policy that exceeds the maximin over deterministic policies in `model`.
    pub fn check_comparable(
        &self,
        analysis: &AnalysisContext<'_>,
        model: &Value,
    ) -> Result<(), Stop> {
        let Objective { is_deterministic: deterministic, sense, .. } = self.objective;
        if deterministic
            && self.worst_case.compare(
                sense.improvement_relation(),
                &self.maximin_value,
                analysis.cell(),
            )?
        {
            return Err(self.agent.make_exceeds_optimum_error(&analysis.get_name(model)));
        }
        Ok(())
    }

    /// The amount by which the policy's worst case is worse than the maximin value.
    pub fn compute_regret(&self, analysis: &AnalysisContext<'_>) -> Result<Real, Stop> {
        compute_optimality_gap(
            analysis,
            self.objective.sense,
            &self.maximin_value,
            &self.worst_case,
        )
    }

    /// Whether the policy's worst case equals the maximin value.
    pub fn is_optimal(&self, analysis: &AnalysisContext<'_>) -> Result<bool, Stop> {
        let is_optimal =
            self.worst_case.compare(Relation::Equal, &self.maximin_value, analysis.cell())?;
        if !is_optimal {
            analysis.record(Evidence::NotMaximin(self));
        }
        Ok(is_optimal)
    }
}

/// The worst expected return of `agent` in `hypothesis`.
///
/// Theorem: a policy's expected return is affine in the a-measure, so its worst value over a convex
/// hull is attained at one of the finitely many members.
pub fn compute_worst_case(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    hypothesis: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    let problem = MaximinProblem::new(
        analysis,
        &specialize_to_policy(analysis, agent, hypothesis)?,
        objective,
    )?;
    let returns = compute_member_returns(&analysis.without_evidence(), agent, &problem)?;
    let worst = select_worst(analysis, &returns, objective.sense)?;
    record_worst_case(analysis, &problem, agent, &worst);
    let members = &problem.hypothesis.members;
    analysis.record(Evidence::WorstCase { agent, members, returns: &returns, worst: &worst });
    Ok(worst)
}

/// A maximin policy of `problem` among the members' own optimal policies, if one is found.
///
/// Theorem (weak duality): the maximin value is no better than the worst of the members' optimal
/// values, so a policy whose worst case equals that is maximin. No member may have Nirvana.
pub(super) fn attain_relaxation_bound(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
) -> Result<Option<AttainedOptimum>, Stop> {
    let (members, objective) = (&problem.hypothesis.members, &problem.objective);
    if problem.hypothesis.nirvana_depth() > 0 {
        return Ok(None);
    }
    let running_members = members.iter().filter(|member| member.is_continuing());
    information_relaxation::find_policy_attaining_bound(
        analysis,
        &Vec::from_iter(running_members.map(to_rooted_environment)),
        objective,
        |analysis| compute_worst_optimum(analysis, problem),
        |analysis, agent| compute_worst_return(analysis, agent, problem),
    )
}

/// The worst of the optimal values of the members of `problem`, none of which has Nirvana.
pub(super) fn compute_worst_optimum(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
) -> Result<Real, Stop> {
    let members = problem.hypothesis.members.iter();
    let optima = members.map(|member| compute_member_optimum(analysis, member, problem));
    select_worst(analysis, &optima.collect::<Result<Vec<_>, _>>()?, problem.objective.sense)
}

/// The worst expected return of `agent` in the members of `problem`.
pub(super) fn compute_worst_return(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    problem: &MaximinProblem,
) -> Result<Real, Stop> {
    let returns = compute_member_returns(analysis, agent, problem)?;
    select_worst(analysis, &returns, problem.objective.sense)
}

/// The worst of the non-empty `returns` under `sense`.
pub(super) fn select_worst(
    analysis: &AnalysisContext<'_>,
    returns: &[Real],
    sense: Sense,
) -> Result<Real, Stop> {
    let select_worse = |worst: Real, other: &Real| match sense {
        Sense::Reward => worst.min(other, analysis.cell()),
        Sense::Loss => worst.max(other, analysis.cell()),
    };
    Ok(returns[1..].iter().try_fold(returns[0].clone(), select_worse)?)
}

/// The expected return of `agent` in each member of `problem`.
fn compute_member_returns(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    problem: &MaximinProblem,
) -> Result<Vec<Real>, Stop> {
    let (agent, objective) = (&adapt_to_nirvana(agent, &problem.hypothesis), &problem.objective);
    let compute_return = |member: &AMeasure| {
        if !member.is_continuing() {
            return Ok(member.constant_return().into());
        }
        let AMeasure { environment, nirvana_depth, .. } = member;
        if reaches_nirvana(
            &agent.policy,
            environment,
            *nirvana_depth,
            objective.horizon,
            &analysis.evaluation,
        )? {
            return Ok(convert_score_to_return(None, objective.sense));
        }
        let value = expected_return::compute_value(
            analysis,
            agent,
            &to_rooted_environment(member),
            objective,
        )?;
        scale_by_mass(analysis, value, member, problem)
    };
    problem.hypothesis.members.iter().map(compute_return).collect()
}

/// The best expected return of any policy in `member`, which has no Nirvana.
fn compute_member_optimum(
    analysis: &AnalysisContext<'_>,
    member: &AMeasure,
    problem: &MaximinProblem,
) -> Result<Real, Stop> {
    if !member.is_continuing() {
        return Ok(member.constant_return().into());
    }
    let value = expected_return::compute_optimal_value(
        analysis,
        &to_rooted_environment(member),
        &problem.objective,
    )?;
    scale_by_mass(analysis, value, member, problem)
}

/// The expected return in `member` of a policy that has `value` in the member's environment.
fn scale_by_mass(
    analysis: &AnalysisContext<'_>,
    value: Real,
    member: &AMeasure,
    problem: &MaximinProblem,
) -> Result<Real, Stop> {
    let weight = Real::from(&member.continuing_mass * &problem.hypothesis.prefix_discount);
    Ok(value
        .mul(&weight, analysis.cell())?
        .add(&member.constant_return().into(), analysis.cell())?)
}
