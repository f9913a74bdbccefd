//! Queries about inframeasures and infradistributions on a finite set.

use super::query_context::{Query, QueryContext};
use crate::analysis::inframeasure::{self, Inframeasure, Measure, OutcomeFunction};
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::{EvaluationMode, Stop, Value};

pub(super) const QUERIES: &[Query] = &[
    Query::new("a_measure", &["m", "b"], &[], read_a_measure)
        .with_form(EvaluationMode::Constructor),
    Query::new("sa_measure", &["m", "b"], &[], read_sa_measure)
        .with_form(EvaluationMode::Constructor),
    Query::new("inframeasure", &["points"], &[], |query| {
        inframeasure::create_inframeasure(query.analysis, &read_points(query)?)
    }),
    Query::new("infradistribution", &["points"], &[], |query| {
        inframeasure::create_infradistribution(query.analysis, &read_points(query)?)
    }),
    Query::new("minimal_points", &["H"], &[], |query| {
        Ok(Inframeasure::from_value(&query.arguments[0])?.list_vertices())
    }),
    Query::new("worst_expectation", &["f", "H"], &[], |query| {
        let function = OutcomeFunction::from_value(&query.arguments[0], query.cell())?;
        let set = Inframeasure::from_value(&query.arguments[1])?;
        Ok(inframeasure::compute_worst_expectation(query.analysis, set, &function)?.into())
    }),
    Query::new("renormalize", &["H"], &[], |query| renormalize_value(query, &query.arguments[0])),
];

/// `point in set`.
pub(super) fn contains(query: &QueryContext<'_>, set: &Value, point: &Value) -> Result<bool, Stop> {
    let point = Measure::from_value(point, query.cell())?;
    inframeasure::contains_point(query.analysis, Inframeasure::from_value(set)?, &point)
}

/// `left == right`.
pub(super) fn are_equal(
    query: &QueryContext<'_>,
    left: &Value,
    right: &Value,
) -> Result<bool, Stop> {
    inframeasure::are_equal(query.analysis, left, right)
}

/// `mix({H: w, ...})`, for the inframeasures and weights `parts`.
pub(super) fn mix(query: &QueryContext<'_>, parts: &[(Value, Number)]) -> Result<Value, Stop> {
    inframeasure::mix_inframeasures(query.analysis, parts)
}

/// `raw_update(H, L, g)`.
pub(super) fn raw_update(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let event = OutcomeFunction::from_value(&query.arguments[1], query.cell())?;
    let utility = OutcomeFunction::from_value(&query.arguments[2], query.cell())?;
    let set = Inframeasure::from_value(&query.arguments[0])?;
    inframeasure::compute_raw_update(query.analysis, set, &event, &utility)
}

/// `infra_update(H, L, g)`: the raw update, renormalised.
pub(super) fn infra_update(query: &QueryContext<'_>) -> Result<Value, Stop> {
    renormalize_value(query, &raw_update(query)?)
}

fn renormalize_value(query: &QueryContext<'_>, set: &Value) -> Result<Value, Stop> {
    inframeasure::renormalize_inframeasure(query.analysis, Inframeasure::from_value(set)?)
}

/// The arguments `m` and `b`, as an sa-measure.
fn read_sa_measure(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let pair = Value::tuple(query.arguments.iter().cloned());
    Ok(Measure::from_value(&pair, query.cell())?.to_value())
}

/// [`read_sa_measure`], where `m` must have no negative mass.
fn read_a_measure(query: &QueryContext<'_>) -> Result<Value, Stop> {
    let (masses, offset, cell) = (&query.arguments[0], &query.arguments[1], query.cell());
    if Measure::from_parts_unchecked(masses, offset, cell)?.has_negative_mass(cell)? {
        let message = format!("{} has a negative mass", masses.to_short_string());
        return Err(Diagnostic::new(message)
            .with_help("`sa_measure` allows one, if b is at least the total negative mass")
            .into());
    }
    read_sa_measure(query)
}

/// The first argument, as a non-empty list of sa-measures.
fn read_points(query: &QueryContext<'_>) -> Result<Vec<Measure>, Stop> {
    let points = query.arguments[0].as_list()?;
    if points.is_empty() {
        return Err(Stop::invalid("the list of points is empty"));
    }
    points.iter().map(|point| Measure::from_value(point, query.cell())).collect()
}
