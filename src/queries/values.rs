//! Queries for values, Q-values and optimal policies.

use super::query_context::{Query, QueryContext, ROOTED_RETURN_OPTIONS};
use crate::analysis::model_ref::is_policy_dependent;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::{
    average_reward, expected_return, found_policy, optimality, policy_dependent,
};
use crate::model::{Objective, QueryId, QueryOption, Stop, Value};

/// The options of `value`.
const VALUE_OPTIONS: &[QueryOption] = &[
    QueryOption::Discount,
    QueryOption::Horizon,
    QueryOption::Average,
    QueryOption::Normalized,
    QueryOption::Deterministic,
    QueryOption::From,
    QueryOption::After,
    QueryOption::Terminal,
];

/// The options of `optimal_value`.
const OPTIMAL_VALUE_OPTIONS: &[QueryOption] = &[
    QueryOption::Discount,
    QueryOption::Horizon,
    QueryOption::Average,
    QueryOption::Normalized,
    QueryOption::Deterministic,
    QueryOption::From,
    QueryOption::After,
    QueryOption::Terminal,
    QueryOption::Stationary,
];
/// The options of `optimal_policy`.
const OPTIMAL_POLICY_OPTIONS: &[QueryOption] = &[
    QueryOption::Discount,
    QueryOption::Horizon,
    QueryOption::Average,
    QueryOption::Normalized,
    QueryOption::Deterministic,
    QueryOption::From,
    QueryOption::After,
    QueryOption::Stationary,
];

pub(super) const QUERIES: &[Query] = &[
    Query::from_id(QueryId::Value, &["pi", "mu"], VALUE_OPTIONS, |query| {
        if let Some(terminal) = query.get_option(QueryOption::Terminal) {
            return evaluate_with_terminal_values(query, Some(&query.read_policy(0)?), terminal);
        }
        let (agent, objective) = (query.read_policy(0)?, query.read_objective_or_average()?);
        let (mu, initial) = (&query.arguments[1], query.options.initial);
        Ok(optimality::compute_value(query.analysis, &agent, mu, initial, &objective)?.into())
    }),
    Query::from_id(QueryId::ActionValue, &["pi", "mu", "a"], ROOTED_RETURN_OPTIONS, |query| {
        let agent = query.read_policy(0)?;
        let (rooted, objective) =
            (query.read_environment_for(&agent, 1)?, query.read_objective_with_step()?);
        Ok(optimality::compute_q_value(
            query.analysis,
            &agent,
            &rooted,
            &query.arguments[2],
            &objective,
        )?
        .into())
    }),
    Query::from_id(QueryId::OptimalValue, &["mu"], OPTIMAL_VALUE_OPTIONS, evaluate_optimal_value),
    Query::from_id(QueryId::OptimalActionValue, &["mu", "a"], ROOTED_RETURN_OPTIONS, |query| {
        let (rooted, objective) = (query.read_environment(0)?, query.read_objective_with_step()?);
        Ok(optimality::compute_optimal_q_value(
            query.analysis,
            &rooted,
            &query.arguments[1],
            &objective,
        )?
        .into())
    }),
    Query::from_id(QueryId::OptimalActions, &["mu"], ROOTED_RETURN_OPTIONS, |query| {
        let rooted = query.read_environment(0)?;
        let objective = match query.is_average()? {
            true => query.read_objective_or_average()?,
            false => query.read_objective_with_step()?,
        };
        Ok(Value::list(optimality::list_optimal_actions(query.analysis, &rooted, &objective)?))
    }),
    Query::from_id(QueryId::OptimalPolicy, &["mu"], OPTIMAL_POLICY_OPTIONS, |query| {
        let (request, objective) =
            (query.make_policy_request(), query.read_objective_or_average()?);
        if let Some(optimum) = find_stationary_optimum(query, &objective)? {
            return optimum.into_argument();
        }
        match is_policy_dependent(request.model) {
            _ if objective.is_average => average_reward::find_bias_optimal_policy(
                query.analysis,
                &query.read_environment(0)?,
                objective.sense,
            ),
            true => policy_dependent::find_optimal_policy(query.analysis, &request, &objective),
            false => found_policy::find_optimal_policy(
                query.analysis,
                &request,
                &query.read_environment(0)?,
                &objective,
            ),
        }
    }),
];

/// A value in the model that is the last argument, with the table `terminal`.
fn evaluate_with_terminal_values(
    query: &QueryContext<'_>,
    agent: Option<&NamedPolicy>,
    terminal: &Value,
) -> Result<Value, Stop> {
    let (rooted, objective) =
        (query.read_environment(query.arguments.len() - 1)?, query.read_objective()?);
    Ok(expected_return::compute_terminal_value(
        query.analysis,
        agent,
        &rooted,
        &objective,
        terminal,
    )?
    .into())
}

/// The optimum over stationary policies, if the call has `stationary: true` and that is a restriction.
fn find_stationary_optimum(
    query: &QueryContext<'_>,
    objective: &Objective,
) -> Result<Option<policy_dependent::Optimum<Value>>, Stop> {
    let (mu, initial) = (&query.arguments[0], query.options.initial);
    if !query.options.stationary.map_or(Ok(false), Value::as_bool)?
        || policy_dependent::has_stationary_optimum(mu, initial, objective)
    {
        return Ok(None);
    }
    if objective.is_average {
        return Err(Stop::undecided(
            "under the objective `average`, `stationary: true` is supported only for an mdp",
        ));
    }
    policy_dependent::find_stationary_optimum(query.analysis, mu, initial, objective).map(Some)
}

fn evaluate_optimal_value(query: &QueryContext<'_>) -> Result<Value, Stop> {
    if let Some(terminal) = query.get_option(QueryOption::Terminal) {
        if query.options.stationary.map_or(Ok(false), Value::as_bool)? {
            return Err(Stop::undecided("`stationary: true` is not supported with `terminal:`"));
        }
        return evaluate_with_terminal_values(query, None, terminal);
    }
    let (analysis, mu, objective) =
        (query.analysis, &query.arguments[0], query.read_objective_or_average()?);
    if let Some(optimum) = find_stationary_optimum(query, &objective)? {
        return Ok(optimum.value.into());
    }
    let value = Value::from(optimality::compute_optimal_value(
        analysis,
        mu,
        query.options.initial,
        &objective,
    )?);
    let shows_policy =
        query.state.shows_policy.get() && analysis.observer.is_some() && !objective.is_average;
    if shows_policy
        && !is_policy_dependent(mu)
        && !value.has_bounds()
        && objective.horizon.is_none()
    {
        let policy = expected_return::find_attaining_policy(
            analysis,
            &query.read_environment(0)?,
            &objective,
        )?;
        query.state.attaining_policy.replace(policy.map(|policy| (value.clone(), policy)));
    }
    Ok(value)
}
