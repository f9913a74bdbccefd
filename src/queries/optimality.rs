//! Queries about optimality, regret and priors.

use super::event::QueryEvent;
use super::query_context::{Query, QueryContext, RETURN_OPTIONS, ROOTED_RETURN_OPTIONS};
use crate::analysis::optimality;
use crate::model::{EvaluationMode, Objective, QueryId, QueryOption, Stop, Value};

const BLACKWELL_OPTIONS: &[QueryOption] = &[
    QueryOption::Horizon,
    QueryOption::Normalized,
    QueryOption::Deterministic,
    QueryOption::From,
    QueryOption::After,
];

pub(super) const QUERIES: &[Query] = &[
    Query::from_id(QueryId::Mixture, &["z"], &[], |query| {
        optimality::create_mixture(query.analysis, &query.arguments[0])
    })
    .with_form(EvaluationMode::Constructor),
    Query::new("posterior", &["z", "h"], &[], |query| {
        optimality::compute_posterior(query.analysis, &query.arguments[0], &query.arguments[1])
    }),
    Query::new("optimal", &["pi", "mu"], ROOTED_RETURN_OPTIONS, |query| {
        let (objective, agent) = (query.read_objective_or_average()?, query.read_policy(0)?);
        let (mu, initial) = (&query.arguments[1], query.options.initial);
        Ok(optimality::is_optimal(query.analysis, &agent, mu, initial, &objective)?.into())
    }),
    Query::new("ratifiable", &["pi", "mu"], ROOTED_RETURN_OPTIONS, |query| {
        let (objective, agent) = (query.read_objective()?, query.read_policy(0)?);
        let (mu, initial) = (&query.arguments[1], query.options.initial);
        Ok(optimality::is_ratifiable(query.analysis, &agent, mu, initial, &objective)?.into())
    }),
    Query::new("regret", &["pi", "mu"], ROOTED_RETURN_OPTIONS, |query| {
        let (agent, objective) = (query.read_policy(0)?, query.read_objective_or_average()?);
        let (mu, initial) = (&query.arguments[1], query.options.initial);
        Ok(optimality::compute_regret(query.analysis, &agent, mu, initial, &objective)?.into())
    }),
    Query::new("bayes_optimal", &["pi", "z"], RETURN_OPTIONS, |query| {
        let mixture = optimality::create_mixture(query.analysis, &query.arguments[1])?;
        let (objective, agent) = (query.read_objective_or_average()?, query.read_policy(0)?);
        Ok(optimality::is_optimal(
            query.analysis,
            &agent,
            &mixture,
            query.options.initial,
            &objective,
        )?
        .into())
    }),
    Query::new("bayes_regret", &["pi", "z"], RETURN_OPTIONS, |query| {
        let (agent, objective) = (query.read_policy(0)?, query.read_objective_or_average()?);
        Ok(optimality::compute_bayes_regret(
            query.analysis,
            &agent,
            &query.arguments[1],
            &objective,
        )?
        .into())
    }),
    Query::from_id(QueryId::LeastBayesRegret, &["z"], RETURN_OPTIONS, |query| {
        let objective = query.read_objective_or_average()?;
        Ok(optimality::compute_least_bayes_regret(query.analysis, &query.arguments[0], &objective)?
            .into())
    }),
    Query::new("blackwell_optimal", &["pi", "mu"], BLACKWELL_OPTIONS, evaluate_blackwell_optimal)
        .with_form(EvaluationMode::DiscountLimit),
];

/// Optimality for every discount near enough to 1 is optimality at the discount 1 - ε.
fn evaluate_blackwell_optimal(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (cell, discount) = query.get_discount_near_one();
    query.state.record_query_event(query.analysis, QueryEvent::DiscountNearOne(&discount));
    let objective = Objective { discount, is_average: false, ..query.read_unchecked_objective()? }
        .validate_discount(&cell)?;
    let (agent, mu, initial) = (query.read_policy(0)?, &query.arguments[1], query.options.initial);
    Ok(optimality::is_optimal(&query.analysis.with_cell(&cell), &agent, mu, initial, &objective)?
        .into())
}
