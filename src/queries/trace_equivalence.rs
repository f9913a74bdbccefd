//! Queries about whether environments can be distinguished.

use super::credal;
use super::query_context::{Query, QueryContext, RETURN_OPTIONS};
use crate::analysis::model_ref::ModelRef;
use crate::analysis::trace_equivalence;
use crate::model::{QueryOption, Stop, Value};

pub(super) const QUERIES: &[Query] = &[
    Query::new("equivalent", &["x", "y"], RETURN_OPTIONS, evaluate_equivalent),
    // The file's horizon does not apply: this is a property of the environment.
    Query::new("memoryless", &["mu"], &[QueryOption::Horizon], |query| {
        let (rooted, horizon) = (query.read_environment(0)?, query.override_horizon(None)?);
        Ok(trace_equivalence::is_memoryless(query.analysis, &rooted, horizon)?.into())
    }),
];

fn evaluate_equivalent(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (x, y, horizon) = (&query.arguments[0], &query.arguments[1], query.read_horizon()?);
    let is_equivalent = match (ModelRef::from_value(x), ModelRef::from_value(y)) {
        (ModelRef::PolicyDependent(_), _) | (_, ModelRef::PolicyDependent(_)) => {
            let unknown =
                || Stop::undecided("comparing policy-dependent environments is not supported");
            x.is_identical(y, query.cell())?.then_some(true).ok_or_else(unknown)?
        }
        (ModelRef::Environment(_), ModelRef::Environment(_)) => {
            let environments = [&query.read_environment(0)?, &query.read_environment(1)?];
            trace_equivalence::are_equivalent(query.analysis, environments, horizon)?
        }
        (ModelRef::Game(_) | ModelRef::Other, _) | (_, ModelRef::Game(_) | ModelRef::Other) => {
            credal::are_equivalent(query, x, y)?
        }
    };
    Ok(is_equivalent.into())
}
