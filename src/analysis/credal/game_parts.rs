//! Supra-MDPs, and the hulls and mixes that have them as parts.

use std::sync::Arc;

use super::hypothesis_expr::HypothesisExpr;
use super::members::resolve_members;
use super::policy_dependent_members::has_policy_dependent_member;
use super::worst_case::select_worst;
use super::{Evidence, compute_worst_case};
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::model_ref::{ModelRef, is_game};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::stochastic_game::{self, Composition, GamePart, HiddenSolution};
use crate::math::{Number, Real};
use crate::model::hypothesis::AMeasure;
use crate::model::{Objective, Stop, Value};

cache_key! {
    struct HiddenGameKey {
        hypothesis: Value,
        objective: Objective,
    } => HiddenSolution
}

/// Whether `hypothesis` is a supra-MDP, or a hull or a mix that contains one.
pub fn has_game_part(hypothesis: &Value) -> bool {
    let search_parts =
        |expression: &HypothesisExpr| expression.list_parts().into_iter().any(has_game_part);
    is_game(hypothesis) || hypothesis.payload().is_some_and(search_parts)
}

/// The worst expected return of `agent` in `hypothesis`, which may have supra-MDPs as parts.
///
/// Theorem: the adversary has a separate strategy in each part. So the worst case in a mix is the
/// weighted sum of the parts' worst cases, and that in a hull is the worst of them.
pub fn compute_worst_case_by_parts(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    hypothesis: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    if is_game(hypothesis) {
        return stochastic_game::compute_worst_case(analysis, agent, hypothesis, objective);
    }
    let Some(expression) =
        hypothesis.payload::<HypothesisExpr>().filter(|_| has_game_part(hypothesis))
    else {
        return compute_worst_case(analysis, agent, hypothesis, objective);
    };
    let parts = &expression.list_parts();
    let returns =
        parts.iter().map(|part| compute_worst_case_by_parts(analysis, agent, part, objective));
    let returns: &Vec<Real> = &returns.collect::<Result<_, _>>()?;
    let (weights, combined) = match expression {
        HypothesisExpr::Mix(weights) => {
            let mut sum = Real::from(Number::default());
            for (value, (_, weight)) in returns.iter().zip(weights) {
                sum =
                    sum.add(&value.mul(&weight.clone().into(), analysis.cell())?, analysis.cell())?;
            }
            (Some(weights), sum)
        }
        _ => (None, select_worst(analysis, returns, objective.sense)?),
    };
    analysis.record(Evidence::WorstCaseByParts {
        agent,
        parts,
        weights,
        returns,
        combined: &combined,
    });
    Ok(combined)
}

/// The maximin value of `hypothesis`, which [has a supra-MDP](has_game_part).
pub fn compute_game_maximin_value(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    if is_game(hypothesis) {
        // This method is faster, and is undecided as soon as it reaches a hidden state.
        match stochastic_game::compute_maximin_value(analysis, hypothesis, objective) {
            Err(Stop::Undecided(reason)) if reason.requires_hidden_state_method => {}
            result => return result,
        }
    }
    let key = HiddenGameKey { hypothesis: hypothesis.clone(), objective: objective.clone() };
    let solution = &*analysis.get_or_compute(key, |key, analysis| {
        let composition = build_composition(analysis, &key.hypothesis, key.objective.horizon)?;
        stochastic_game::solve_hidden_game(analysis, &composition, &key.objective)
    })?;
    analysis.record(solution.graph.table.environment());
    analysis.record(stochastic_game::Evidence::HiddenMaximin {
        game: hypothesis,
        objective,
        solution,
    });
    Ok(solution.value.clone().into())
}

fn build_composition(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    horizon: Option<usize>,
) -> Result<Composition, Stop> {
    let (name, build_part) =
        (analysis.get_name(hypothesis), |part| build_composition(analysis, part, horizon));
    analysis.evaluation.budget.charge_work(1000)?;
    let make_unsupported_error = |cause: &str| {
        Stop::undecided(format!(
            "the maximin is not computed for a supra-MDP together with {name}, which {cause}"
        ))
    };
    Ok(match (ModelRef::from_value(hypothesis), hypothesis.payload()) {
        (ModelRef::Game(game), _) => {
            Composition::Part(GamePart { key: hypothesis.clone(), name, game: game.clone() })
        }
        (_, Some(HypothesisExpr::Hull(parts))) => {
            Composition::Hull(parts.iter().map(build_part).collect::<Result<_, _>>()?)
        }
        (_, Some(HypothesisExpr::Mix(parts))) => {
            let parts = parts.iter().map(|(part, weight)| Ok((build_part(part)?, weight.clone())));
            Composition::Mix(parts.collect::<Result<_, Stop>>()?)
        }
        _ if has_policy_dependent_member(hypothesis) => {
            return Err(make_unsupported_error("reads the policy"));
        }
        _ => {
            let resolved = resolve_members(analysis, hypothesis, horizon)?;
            if resolved
                .members
                .iter()
                .any(|member| !member.is_unweighted() || member.nirvana_depth > 0)
            {
                return Err(make_unsupported_error("has an offset or an infinite Nirvana"));
            }
            let create_part = |AMeasure { key, name, environment, .. }: &AMeasure| {
                Composition::Part(GamePart {
                    key: key.clone(),
                    name: name.clone(),
                    game: Arc::new(environment.clone()),
                })
            };
            Composition::Hull(resolved.members.iter().map(create_part).collect())
        }
    })
}
