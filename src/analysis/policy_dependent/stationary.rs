//! The optimum over stationary policies, which map the latest observation to a distribution.
//!
//! Such a policy couples the decisions after different histories, as `policy_at` does, so the
//! Bellman equations do not determine the optimum.

use std::sync::Arc;

use super::Evidence;
use super::stochastic_policy::encode_decision;
use super::unknown_probabilities::{DecisionPoint, DecisionProblem, Decisions, Optimum};
use crate::analysis::context::{AnalysisContext, KeyPart};
use crate::analysis::expected_return::{self, ExpectedReturn};
use crate::analysis::model_ref::ModelRef;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{InitialOptions, RootedEnvironment};
use crate::diagnostic::Diagnostic;
use crate::math::Cell;
use crate::model::hypothesis::{ObservationRecorder, execute_reachable_steps};
use crate::model::{MarkovPolicy, Object, Objective, Observability, Recipe, Stop, Table, Value};

/// Whether the optimum of `mu` over all policies is attained by the stationary policy that
/// `optimal_policy` returns: `mu` is a plain MDP, the horizon is infinite, and no history is imposed.
pub fn has_stationary_optimum(
    mu: &Value,
    initial: InitialOptions<'_>,
    objective: &Objective,
) -> bool {
    let ModelRef::Environment(environment) = ModelRef::from_value(mu) else { return false };
    environment.observability() == Observability::Full
        && objective.horizon.is_none()
        && initial.after.is_none()
}

/// The optimum of `mu`, which may be policy-dependent, over the stationary policies that
/// `objective` admits.
///
/// **Theorem.** The value of a stationary policy depends only on its distributions at the
/// observations at which it acts, or `policy_at` reads it, within the horizon. The uniform policy
/// lists those. If another policy reaches a further observation, its evaluation fails. A policy
/// whose return diverges unfavourably is not optimal.
pub fn find_stationary_optimum(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    initial: InitialOptions<'_>,
    objective: &Objective,
) -> Result<Optimum<Value>, Stop> {
    if initial.from.is_some() || initial.after.is_some() {
        return Err(Stop::undecided(
            "`stationary: true` is not supported with `after:`, and supports `from:` only in an \
             mdp with an infinite horizon",
        ));
    }
    let observations = list_observations(analysis, mu, objective)?;
    let create_policy = |decisions: &Decisions, cell: &Cell| -> Result<Value, Stop> {
        let mut table = Table::default();
        for ((observation, _), decision) in observations.iter().zip(decisions) {
            table.push(observation.clone(), encode_decision(decision, cell)?, cell)?;
        }
        let table = Value::from(table);
        let policy = Arc::new(MarkovPolicy::new_stationary(&table, cell)?);
        Ok(Object::policy_from_recipe(Recipe::built_in("stationary", &[table]), policy).into())
    };
    let evaluate = |analysis: &AnalysisContext<'_>, decisions: &Decisions| {
        let analysis = &analysis.without_evidence();
        let agent = NamedPolicy::from_value(analysis, &create_policy(decisions, analysis.cell())?)?;
        let rooted = RootedEnvironment::for_policy(analysis, &agent, mu)?;
        Ok(match expected_return::compute_return(analysis, &agent, &rooted, objective)? {
            ExpectedReturn::Finite(value) => Some(value),
            ExpectedReturn::Diverges(_) => None,
        })
    };
    let points = observations.iter().map(|(observation, actions)| DecisionPoint {
        condition: format!(" at {observation}"),
        actions: actions.clone(),
    });
    let problem = DecisionProblem {
        points: points.collect(),
        sense: objective.sense,
        is_constant: mu.is_constant() && objective.is_constant(),
        evaluate: &evaluate,
    };
    let Optimum { value, argument } = match objective.is_deterministic {
        true => problem.find_deterministic_optimum(analysis)?,
        false => problem.find_stochastic_optimum(analysis)?,
    };
    let policy =
        argument.map(|decisions| create_policy(&decisions, analysis.cell())).transpose()?;
    analysis.record(Evidence::StationaryOptimum {
        observation_count: observations.len(),
        is_deterministic: objective.is_deterministic,
        policy: policy.as_ref(),
    });
    Ok(Optimum { value, argument: policy })
}

/// The observations at which the uniform policy decides in `mu`, each with its available actions.
fn list_observations(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    objective: &Objective,
) -> Result<Vec<(Value, Vec<Value>)>, Stop> {
    let (context, recorder) = (&analysis.evaluation, Arc::new(ObservationRecorder::default()));
    let recipe = Recipe::built_in("uniform", &[]);
    let policy = Object::policy_from_recipe(recipe, recorder.clone()).into();
    let agent = NamedPolicy::from_value(analysis, &policy)?;
    let RootedEnvironment { name, environment, .. } =
        RootedEnvironment::for_policy(analysis, &agent, mu)?;
    let starts = environment.checked_start(context)?;
    if starts.iter().any(|start| environment.get_initial_observation(start).is_none()) {
        return Err(Diagnostic::new(format!(
            "`stationary: true` requires an observation before the first action, but {name} has none"
        ))
        .with_help("`observe` in its `start` block")
        .into());
    }
    context.budget.with_temporary_memory(|| {
        execute_reachable_steps(agent.policy, &environment, objective.horizon, context)
    })?;
    Ok(recorder.list_observations())
}
