//! `in` and `==` on the objects that queries return.

use super::query_context::{Query, QueryContext};
use super::{credal, inframeasure};
use crate::analysis::inframeasure::is_inframeasure;
use crate::math::ParametricRegion;
use crate::model::{QueryId, Stop, Value};

pub(super) const QUERIES: &[Query] = &[
    Query::from_id(QueryId::In, &["x", "set"], &[], evaluate_membership),
    Query::from_id(QueryId::Equal, &["x", "y"], &[], evaluate_equality),
];

fn evaluate_membership(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (member, set) = (&query.arguments[0], &query.arguments[1]);
    Ok(match set.payload::<ParametricRegion>() {
        Some(region) => region.contains(&member.as_real()?, query.cell())?,
        None if is_inframeasure(set) => inframeasure::contains(query, set, member)?,
        None => credal::contains(query, set, member)?,
    }
    .into())
}

fn evaluate_equality(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (left, right) = (&query.arguments[0], &query.arguments[1]);
    Ok(match (left.payload::<ParametricRegion>(), right.payload::<ParametricRegion>()) {
        (Some(left), Some(right)) => left.equals(right, query.cell())?,
        _ if is_inframeasure(left) => inframeasure::are_equal(query, left, right)?,
        _ => left.equals(right, query.cell())?,
    }
    .into())
}
