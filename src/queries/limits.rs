//! Limits, computed by evaluating the body with its parameter infinitesimally close to a point.

use std::cmp::Ordering;

use num_traits::One;

use super::binder::BinderQuery;
use super::event::QueryEvent;
use super::long_run_limits::evaluate_long_run_or_else;
use super::statement_state::StatementState;
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Interval, Param, Rational, Real, Relation, Side};
use crate::model::{Context, EvaluationMode, QueryBinder, Stop, Table, Value};

pub(super) const BINDERS: &[BinderQuery] =
    &[BinderQuery::new("limit", &["param -> point", "e"], EvaluationMode::Limit, evaluate_limit)];

/// Evaluates a query of [`EvaluationMode::DiscountLimit`] with the discount parameter at 1 - ε.
///
/// Theorem: a rational function has a constant sign on some interval (1 - δ, 1). An evaluation
/// makes finitely many sign tests, so its result at 1 - ε holds for every discount close enough to
/// 1.
pub(super) fn evaluate_near_discount_one(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    context: &Context<'_>,
) -> Result<Value, Stop> {
    let Some(param) = state.evaluator.find_discount_param() else { return (binder.body)(context) };
    let (cell, _) = context.cell.approach_point(Some(param), &Rational::one(), Side::Below);
    let context = &context.with_cell(&cell);
    evaluate_long_run_or_else(state, binder, context, || (binder.body)(context))
}

/// Evaluates `limit(p -> point, e)`.
///
/// Theorem: an evaluation makes finitely many sign tests of rational functions, so the body has one
/// closed form on a one-sided neighbourhood of `point`. That form is its value at `point` ± ε, and
/// the one-sided limit is the form's limit as ε tends to 0. The limit exists exactly when the sides
/// within the parameter's declared interval agree. `point` must be rational or infinite.
fn evaluate_limit(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    context: &Context<'_>,
) -> Result<Value, Stop> {
    let (param, point) = binder
        .param
        .zip(binder.limit_point.as_ref())
        .ok_or_else(|| Stop::invalid("write `limit(p -> 0, e)`"))?;
    let declared = state.program.list_declared_params().swap_remove(param);
    let name = &declared.name;
    let mut limits: Vec<Value> = Vec::new();
    for cell in list_one_sided_cells(context.cell, param, &declared, &point.as_real()?)? {
        let context = &context.with_cell(&cell);
        limits.push(evaluate_long_run_or_else(state, binder, context, || {
            state.record_event(QueryEvent::LimitSubstitution { name, value: &cell.param(param) });
            compute_limit(&(binder.body)(context)?, &cell)
        })?);
    }
    if let [below, above] = &limits[..]
        && !below.is_identical(above, context.cell)?
    {
        let (below, above) = (below.to_short_string(), above.to_short_string());
        let message =
            format!("the limit as {name} -> {point} is {below} from below, but {above} from above");
        return Err(Stop::invalid(message));
    }
    let limit = limits.swap_remove(0);
    state.record_event(QueryEvent::Limit { name, point, limit: &limit });
    Ok(limit)
}

/// A cell for each side from which `point` can be approached within the interval of `declared`.
fn list_one_sided_cells(
    cell: &Cell,
    param: usize,
    declared: &Param,
    point: &Real,
) -> Result<Vec<Cell>, Stop> {
    let range = Interval::from_param(declared);
    let (low, high) = (range.low().value, range.high().value);
    let mut cells = Vec::new();
    match (point, point.as_rational()) {
        (Real::Infinite(sign), _) => {
            let endpoint = if *sign == Ordering::Less { &low } else { &high };
            cells.extend((endpoint == point).then(|| cell.approach_infinity(param, *sign)));
        }
        (_, Some(rational)) => {
            for (side, to_low, to_high) in [
                (Side::Below, Relation::Greater, Relation::AtMost),
                (Side::Above, Relation::AtLeast, Relation::Less),
            ] {
                if point.compare(to_low, &low, cell)? && point.compare(to_high, &high, cell)? {
                    cells.push(cell.approach_point(Some(param), rational, side).0);
                }
            }
        }
        _ => {
            return Err(Stop::undecided(format!(
                "a limit at {point} is not supported: the point is not rational"
            )));
        }
    }
    if cells.is_empty() {
        let (name, range) = (&declared.name, range.format_condition(&declared.name));
        return Err(Diagnostic::new(format!("{name} cannot tend to {point}"))
            .with_note(format!("it is declared with {range}"))
            .into());
    }
    Ok(cells)
}

/// The limit of each number in `value`, as the innermost infinitesimal of `cell` tends to 0.
fn compute_limit(value: &Value, cell: &Cell) -> Result<Value, Stop> {
    let compute_item_limits = |items: &[Value]| {
        items.iter().map(|item| compute_limit(item, cell)).collect::<Result<Vec<_>, _>>()
    };
    Ok(match value {
        _ if value.is_constant() => value.clone(),
        Value::Number(number) => cell.compute_limit(number)?.into(),
        Value::Real(real) if real.has_bounds() => {
            return Err(Stop::undecided("`limit` requires an exact value, found only bounds"));
        }
        Value::Real(_) => value.clone(),
        Value::Tuple(items) => Value::tuple(compute_item_limits(items)?),
        Value::List(items) => Value::list(compute_item_limits(items)?),
        Value::Table(table) => {
            let mut limit = if table.missing_is_zero() {
                Table::from_distribution(Default::default())
            } else {
                Table::default()
            };
            for (key, entry) in table.all_entries() {
                if !key.is_constant() {
                    return Err(Stop::undecided(
                        "`limit` does not support a table whose keys depend on a parameter",
                    ));
                }
                limit.push(key.clone(), compute_limit(entry, cell)?, cell)?;
            }
            limit.into()
        }
        _ => return Err(value.make_type_error("a number, or a list or table of numbers")),
    })
}
