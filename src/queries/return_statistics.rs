//! Queries about the return as a random variable.

use super::query_context::{Query, QueryContext, ROOTED_RETURN_OPTIONS, read_count};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::return_statistics::{self, ReturnQuery};
use crate::model::{QueryOption, Stop, Value};

const MOMENT_OPTIONS: &[QueryOption] = &[
    QueryOption::Target,
    QueryOption::Discount,
    QueryOption::Horizon,
    QueryOption::Average,
    QueryOption::Normalized,
    QueryOption::From,
    QueryOption::After,
];

pub(super) const QUERIES: &[Query] = &[
    Query::new("return_distribution", &["pi", "mu"], ROOTED_RETURN_OPTIONS, |query| {
        evaluate_on_return(query, 0, |return_query| {
            return_statistics::compute_return_distribution(query.analysis, return_query)
        })
    }),
    Query::new("return_variance", &["pi", "mu"], ROOTED_RETURN_OPTIONS, |query| {
        evaluate_on_return(query, 0, |return_query| {
            Ok(return_statistics::compute_return_variance(query.analysis, return_query)?.into())
        })
    }),
    Query::new("return_moment", &["k", "pi", "mu"], MOMENT_OPTIONS, evaluate_return_moment),
];

fn evaluate_return_moment(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (analysis, order) =
        (query.analysis, read_count(&query.arguments[0], "the order of a moment")?);
    evaluate_on_return(query, 1, |return_query| {
        match (query.get_option(QueryOption::Target), query.options.initial.after) {
            (None, _) => {
                Ok(return_statistics::compute_return_moment(analysis, return_query, order)?.into())
            }
            (Some(target), None) => {
                let target = &NamedPolicy::from_value(analysis, target)?;
                Ok(return_statistics::compute_estimate_moment(
                    analysis,
                    return_query,
                    target,
                    order,
                )?
                .into())
            }
            (Some(_), Some(_)) => Err(Stop::invalid("give `target:` or `after:`, not both")),
        }
    })
}

/// Calls `evaluate` with the return of the policy at `index` in the environment that follows it.
fn evaluate_on_return(
    query: &QueryContext<'_>,
    index: usize,
    evaluate: impl FnOnce(ReturnQuery<'_>) -> Result<Value, Stop>,
) -> Result<Value, Stop> {
    let (agent, objective) = (&query.read_policy(index)?, &query.read_objective()?);
    evaluate(ReturnQuery {
        agent,
        rooted: &query.read_environment_for(agent, index + 1)?,
        objective,
    })
}
