//! Hypotheses that have policy-dependent members.
//!
//! With the results of `policy_at` fixed, such a hypothesis is an ordinary one.

use std::rc::Rc;
use std::sync::Arc;

use super::hypothesis_expr::HypothesisExpr;
use super::maximin_solution::solve_maximin;
use super::{Evidence, MaximinProblem, MaximinSolution, Quantity};
use crate::analysis::context::AnalysisContext;
use crate::analysis::model_ref::is_policy_dependent;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::optimality::create_mixture;
use crate::analysis::policy_dependent::{
    create_predictor, create_specialized_value, fix_prediction,
};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::math::Number;
use crate::model::hypothesis::{PartialPolicy, Predictor};
use crate::model::{Objective, Recipe, Stop, SymbolicMap, Table, Value};

/// A partial policy, the ordinary problem that it induces, and the solution of that problem.
pub(super) struct FixedPredictionSolution {
    pub partial_policy: Arc<PartialPolicy>,
    pub problem: MaximinProblem,
    pub solution: Rc<MaximinSolution>,
}

pub(super) fn has_policy_dependent_member(hypothesis: &Value) -> bool {
    let search_parts = |expression: &HypothesisExpr| {
        expression.list_parts().into_iter().any(has_policy_dependent_member)
    };
    is_policy_dependent(hypothesis) || hypothesis.payload().is_some_and(search_parts)
}

/// `hypothesis` with each policy-dependent member replaced by the environment that `agent` faces.
pub(super) fn specialize_to_policy(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    hypothesis: &Value,
) -> Result<Value, Stop> {
    if !has_policy_dependent_member(hypothesis) {
        return Ok(hypothesis.clone());
    }
    map_environments(hypothesis, &|mu| fix_prediction(analysis, agent, mu))
}

/// Solves `hypothesis` under each partial policy, and returns the first best solution.
/// `create_problem` is given the ordinary hypothesis that a partial policy induces.
///
/// Theorem: a deterministic policy extends one of the partial policies that determine all calls of
/// `policy_at` by any member. Among the policies that extend it, the members are plain
/// environments. So the maximin over deterministic policies is the best of the maximin values of
/// those constrained problems. `objective` must be deterministic, and no part may use Nirvana.
pub(super) fn solve_over_partial_policies(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    objective: &Objective,
    quantity: Quantity,
    create_problem: &dyn Fn(&Value) -> Result<MaximinProblem, Stop>,
) -> Result<FixedPredictionSolution, Stop> {
    let joint_predictor = create_joint_predictor(analysis, hypothesis)?;
    let (mut best, mut values) = (None::<FixedPredictionSolution>, Vec::new());
    for partial_policy in
        joint_predictor.enumerate_partial_policies(objective.horizon, &analysis.evaluation)?
    {
        let problem = create_problem(&constrain_members(analysis, hypothesis, &partial_policy)?)?;
        let solution = solve_maximin(analysis, &problem)?;
        solution.add_truncation_caveat(analysis);
        let value = solution.compute_value();
        let is_better = |best: &FixedPredictionSolution| {
            value.compare(
                objective.sense.improvement_relation(),
                &best.solution.compute_value(),
                analysis.cell(),
            )
        };
        if best.as_ref().map_or(Ok(true), is_better)? {
            best = Some(FixedPredictionSolution {
                partial_policy: partial_policy.clone(),
                problem,
                solution,
            });
        }
        values.push((partial_policy, value));
    }
    let best = best.ok_or_else(|| Stop::undecided("no policy was found"))?;
    analysis.record(Evidence::PartialPolicyValues { values: &values, quantity });
    analysis.record(Evidence::Maximin {
        problem: &best.problem,
        solution: &best.solution,
        quantity,
    });
    Ok(best)
}

/// `hypothesis` with each member restricted to the policies that extend `partial_policy`.
pub(super) fn constrain_members(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    partial_policy: &Arc<PartialPolicy>,
) -> Result<Value, Stop> {
    map_environments(hypothesis, &|mu| {
        let environment = match is_policy_dependent(mu) {
            true => create_predictor(analysis, mu)?.constrain_to_partial_policy(partial_policy),
            false => partial_policy
                .constrain_environment(RootedEnvironment::from_value(analysis, mu)?.environment),
        };
        Ok(create_specialized_value(analysis, mu, &partial_policy.to_key(), environment))
    })
}

/// `hypothesis` with `replace` applied to each operand that is not a hull or a mix.
pub(super) fn map_environments(
    hypothesis: &Value,
    replace: &dyn Fn(&Value) -> Result<Value, Stop>,
) -> Result<Value, Stop> {
    let map_part = |part| map_environments(part, replace);
    let expression = match hypothesis.payload() {
        Some(HypothesisExpr::Hull(parts)) => {
            HypothesisExpr::Hull(parts.iter().map(map_part).collect::<Result<_, _>>()?)
        }
        Some(HypothesisExpr::Mix(parts)) => {
            let parts = parts.iter().map(|(part, weight)| Ok((map_part(part)?, weight.clone())));
            HypothesisExpr::Mix(parts.collect::<Result<_, Stop>>()?)
        }
        _ => return replace(hypothesis),
    };
    let captures = expression.list_parts().into_iter().chain([hypothesis]).cloned().collect();
    Ok(expression.into_value(Recipe { captures, ..Recipe::built_in("answered", &[]) }))
}

/// The predictor that makes every call of `policy_at` that any environment in `hypothesis` makes.
pub(super) fn create_joint_predictor(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
) -> Result<Predictor, Stop> {
    let mixture = create_mixture(analysis, &create_uniform_prior(analysis, hypothesis)?)?;
    create_predictor(analysis, &mixture)
}

/// The uniform prior over the environments in `hypothesis`.
fn create_uniform_prior(analysis: &AnalysisContext<'_>, hypothesis: &Value) -> Result<Value, Stop> {
    let (mut stack, mut environments) = (vec![hypothesis], Vec::new());
    while let Some(value) = stack.pop() {
        match value.payload::<HypothesisExpr>() {
            Some(HypothesisExpr::Nirvana(_) | HypothesisExpr::FiniteNirvana(..)) => {
                return Err(Stop::undecided(
                    "Nirvana is not supported together with policy-dependent members",
                ));
            }
            Some(expression) => stack.extend(expression.list_parts().into_iter().rev()),
            None => environments.push(value),
        }
    }
    let (mut prior, weight) =
        (SymbolicMap::<Number>::default(), Number::from(environments.len()).reciprocal());
    for environment in environments {
        *prior.entry(environment.clone(), analysis.cell())? += &weight;
    }
    Ok(Table::from_distribution(prior).into())
}
