//! Queries that list histories and policies.

use super::history::get_alphabet;
use super::query_context::{Query, read_count};
use crate::analysis::enumeration;
use crate::model::{EvaluationMode, QueryOption};

pub(super) const QUERIES: &[Query] = &[
    Query::new("histories", &["n"], &[], |query| {
        let length = read_count(&query.arguments[0], "the length")?;
        enumeration::list_histories(query.analysis, get_alphabet(query), length)
    })
    .with_form(EvaluationMode::Constructor),
    Query::new("policies", &["mu"], &[QueryOption::Horizon], |query| {
        let mu = &query.arguments[0];
        if query.options.horizon.is_none()
            && let Some(policies) = enumeration::list_stationary_policies(query.analysis, mu)?
        {
            return Ok(policies);
        }
        enumeration::list_policies(query.analysis, mu, query.read_horizon()?)
    }),
];
