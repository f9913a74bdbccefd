//! Queries for tables over the states of an mdp: values and distributions.

use super::query_context::{Query, QueryContext, read_count};
use crate::analysis::average_reward::compute_gain_table;
use crate::analysis::expected_return::{TableKind, compute_value_table};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::state_distribution::{compute_occupancy, compute_state_distribution};
use crate::diagnostic::Diagnostic;
use crate::model::QueryOption::{
    At, Average, Deterministic, Discount, From, Horizon, Normalized, Terminal,
};
use crate::model::{QueryId, QueryOption, Stop, Value};

const TABLE_OPTIONS: &[QueryOption] =
    &[Discount, Horizon, Average, Normalized, Deterministic, Terminal];

pub(super) const QUERIES: &[Query] = &[
    Query::new("state_values", &["pi", "mu"], TABLE_OPTIONS, |query| {
        evaluate_table(query, Some(&query.read_policy(0)?), TableKind::States)
    }),
    Query::new("action_values", &["pi", "mu"], TABLE_OPTIONS, |query| {
        evaluate_table(query, Some(&query.read_policy(0)?), TableKind::Actions)
    }),
    Query::new("optimal_state_values", &["mu"], TABLE_OPTIONS, |query| {
        evaluate_table(query, None, TableKind::States)
    }),
    Query::from_id(QueryId::OptimalActionValues, &["mu"], TABLE_OPTIONS, |query| {
        evaluate_table(query, None, TableKind::Actions)
    }),
    Query::new("state_distribution", &["pi", "mu"], &[At, From], |query| {
        let time = query.get_option(At).ok_or_else(|| {
            Diagnostic::new("`state_distribution` requires `at:`, the number of steps")
                .with_help("for the long-run distribution, query `stationary_distribution`")
        })?;
        let time = Some(read_count(time, "`at:`")?);
        compute_state_distribution(
            query.analysis,
            &query.read_policy(0)?,
            &query.read_mdp(1)?,
            time,
        )
    }),
    Query::new("stationary_distribution", &["pi", "mu"], &[From], |query| {
        compute_state_distribution(
            query.analysis,
            &query.read_policy(0)?,
            &query.read_mdp(1)?,
            None,
        )
    }),
    Query::new(
        "occupancy",
        &["pi", "mu"],
        &[Discount, Horizon, Average, Normalized, From],
        |query| {
            let (agent, rooted) = (query.read_policy(0)?, query.read_mdp(1)?);
            compute_occupancy(query.analysis, &agent, &rooted, &query.read_objective()?)
        },
    ),
];

/// A value table of the model that is the last argument.
fn evaluate_table(
    query: &QueryContext<'_>,
    agent: Option<&NamedPolicy>,
    kind: TableKind,
) -> Result<Value, Stop> {
    let rooted = query.read_mdp(query.arguments.len() - 1)?;
    let objective = match kind {
        TableKind::States if query.is_average()? && query.get_option(Terminal).is_none() => {
            let sense = query.read_objective_or_average()?.sense;
            return compute_gain_table(query.analysis, agent, &rooted, sense);
        }
        TableKind::States => query.read_objective()?,
        TableKind::Actions => query.read_objective_with_step()?,
    };
    compute_value_table(
        query.analysis,
        agent,
        &rooted,
        &objective,
        kind,
        query.get_option(Terminal),
    )
}
