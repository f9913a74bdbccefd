//! Partial derivatives in a parameter.

use num_traits::Zero;

use super::binder::BinderQuery;
use super::event::QueryEvent;
use super::statement_state::StatementState;
use crate::math::{Interval, Number, Real, Relation, Side};
use crate::model::{Context, EvaluationMode, QueryBinder, Stop, Value};

pub(super) const BINDERS: &[BinderQuery] = &[BinderQuery::new(
    "derivative",
    &["param", "e"],
    EvaluationMode::Derivative,
    evaluate_derivative,
)];

/// Evaluates `derivative(p, e)`.
///
/// Theorem: the body is one rational function on the cell. If the cell is open in the direction of
/// `p`, the derivative is that function's. Otherwise each one-sided derivative is the limit of the
/// difference quotient at `p` ± ε, and the derivative exists exactly when those within the declared
/// interval are finite and equal.
fn evaluate_derivative(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    context: &Context<'_>,
) -> Result<Value, Stop> {
    let (param, cell) = (binder.param.expect("the resolver requires a parameter"), context.cell);
    let value = (binder.body)(context)?.as_real()?;
    if matches!(value, Real::Enclosure(..)) {
        return Err(Stop::undecided("`derivative` requires an exact value, found only bounds"));
    } else if matches!(value, Real::Infinite(_)) {
        return Err(Stop::invalid(format!(
            "expected a finite number in `derivative`, found {value}"
        )));
    }
    let is_interior = cell.is_open_along(param)?;
    let derivative = match (is_interior, value.as_number()) {
        (true, Some(function)) => {
            context.budget.charge_work(200 + function.word_count().saturating_pow(2))?;
            function.differentiate(&cell.variable(param))
        }
        (true, None) => Number::zero(),
        (false, _) => state.run_nested(|| compare_sides(state, binder, param, &value, context))?,
    };
    let name = &cell.params()[param].name;
    state.record_event(QueryEvent::Derivative {
        name,
        value: &value,
        derivative: &derivative,
        is_interior,
    });
    Ok(derivative.into())
}

/// The common value of the one-sided derivatives of the body, which equals `value` in the cell.
fn compare_sides(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    param: usize,
    value: &Real,
    context: &Context<'_>,
) -> Result<Number, Stop> {
    let (cell, declared) = (context.cell, state.program.list_declared_params().swap_remove(param));
    let (center, range) = (cell.param(param), Interval::from_param(&declared));
    let make_error = |reason: String| {
        Stop::invalid(format!("there is no derivative in {}: {reason}", declared.name))
    };
    let mut slopes = Vec::new();
    for (side, endpoint) in [(Side::Below, range.low()), (Side::Above, range.high())] {
        if endpoint.value.compare(Relation::Equal, &center.clone().into(), cell)? {
            continue;
        }
        let side_cell = cell.perturb_param(param, side);
        let side_value = (binder.body)(&context.with_cell(&side_cell))?.as_real()?;
        let difference = side_value.sub(value, &side_cell)?;
        let slope = match difference.as_number() {
            Some(difference) => {
                side_cell.compute_limit(&(difference / (side_cell.param(param) - &center)))?
            }
            None if difference.compare(Relation::Equal, &0.into(), &side_cell)? => 0.into(),
            None => difference,
        };
        let slope = slope.as_number().cloned();
        slopes.push(slope.ok_or_else(|| make_error("the expression is discontinuous".into()))?);
    }
    match &slopes[..] {
        [] => Err(make_error("its interval is a single point".into())),
        [below, above] if cell.compare(below, Relation::Unequal, above)? => {
            Err(make_error(format!("the slope is {below} from below, but {above} from above")))
        }
        [slope, ..] => Ok(slope.clone()),
    }
}
