//! Parameter synthesis and optimisation over the range of one parameter.

use std::cmp::Ordering;

use super::binder::BinderQuery;
use super::event::QueryEvent;
use super::parameter_sweep::{Sweep, SweepPartition};
use super::statement_state::StatementState;
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Extremum, ParametricRegion, Real, Region, find_extremum};
use crate::model::{Context, EvaluationMode, Object, ObjectKind, QueryBinder, Recipe, Stop, Value};

pub(super) const BINDERS: &[BinderQuery] = &[
    BinderQuery::new("where", &["c"], EvaluationMode::ParameterSweep, evaluate_where),
    BinderQuery::new("threshold", &["c"], EvaluationMode::ParameterSweep, evaluate_threshold),
    BinderQuery::new(
        "maximum",
        &["e"],
        EvaluationMode::ParameterSweep,
        |state, binder, context| evaluate_extremum(state, binder, context, Ordering::Greater),
    ),
    BinderQuery::new(
        "minimum",
        &["e"],
        EvaluationMode::ParameterSweep,
        |state, binder, context| evaluate_extremum(state, binder, context, Ordering::Less),
    ),
    BinderQuery::new(
        "maximizer",
        &["e"],
        EvaluationMode::ParameterSweep,
        |state, binder, context| evaluate_optimizer(state, binder, context, Ordering::Greater),
    ),
    BinderQuery::new(
        "minimizer",
        &["e"],
        EvaluationMode::ParameterSweep,
        |state, binder, context| evaluate_optimizer(state, binder, context, Ordering::Less),
    ),
];

impl Sweep<'_> {
    /// The set of parameter values at which the body is true, and those at which its value changes.
    /// The parts partition the range and the body is constant on each, so the set is the union of the
    /// parts where it is true.
    fn compute_region(&self) -> Result<(ParametricRegion, Vec<Real>), Stop> {
        match &self.partition {
            SweepPartition::Univariate(param, parts) => {
                let mut true_cells = Vec::new();
                for (cell, value) in parts {
                    true_cells.extend(value.as_bool()?.then_some(cell));
                }
                let region = Region::from_cells(*param, true_cells);
                Ok(((&region).into(), region.find_boundaries()))
            }
            SweepPartition::Parametric(function, values) => Ok(function.compute_region(
                &values.iter().map(Value::as_bool).collect::<Result<Vec<_>, _>>()?,
            )),
        }
    }

    /// The maximum or the minimum of the body, according to `direction`, and where it is attained. It
    /// is an input error if it is not attained.
    ///
    /// Theorem: the cells partition the range, and on each the body is one rational function or
    /// infinite. Its supremum and infimum are therefore among its values at critical points and its
    /// values or limits at the endpoints of the cells.
    fn compute_extremum(
        &self,
        state: &StatementState<'_>,
        direction: Ordering,
    ) -> Result<(Real, ParametricRegion), Stop> {
        let (value, attained_on) = match &self.partition {
            SweepPartition::Univariate(param, parts) => {
                find_univariate_extremum(*param, parts, direction)?
            }
            SweepPartition::Parametric(function, values) => {
                let numbers = values.iter().map(read_extended_number);
                function.find_extremum(&numbers.collect::<Result<Vec<_>, _>>()?, direction)?
            }
        };
        if attained_on.is_empty() {
            let noun = if direction.is_gt() { "maximum" } else { "minimum" };
            let message =
                format!("there is no {noun}: the value approaches {value}, but never attains it");
            return Err(Diagnostic::new(message)
                .with_help(format!("close the interval of {}, or use `limit`", self.name))
                .into());
        }
        state.record_event(QueryEvent::Extremum {
            name: &self.name,
            direction,
            value: &value,
            attained_on: &attained_on,
        });
        Ok((value, attained_on))
    }
}

/// `value`, which must be a rational function or infinite.
fn read_extended_number(value: &Value) -> Result<Real, Stop> {
    match value.as_real()? {
        infinite @ Real::Infinite(_) => Ok(infinite),
        _ => Ok(value.as_number()?.clone().into()),
    }
}

/// The supremum or the infimum of the function of `param` that `parts` defines, and the set on which
/// it is attained.
fn find_univariate_extremum(
    param: usize,
    parts: &[(Cell, Value)],
    direction: Ordering,
) -> Result<(Real, ParametricRegion), Stop> {
    let (mut finite_parts, mut best_cells) = (Vec::new(), Vec::new());
    for (cell, value) in parts {
        let value = read_extended_number(value)?;
        finite_parts.extend(value.as_number().map(|number| (cell.clone(), number.clone())));
        best_cells.extend((value == Real::Infinite(direction)).then_some(cell));
    }
    let Extremum { value, attained_on } = if !best_cells.is_empty() {
        Extremum {
            value: Real::Infinite(direction),
            attained_on: Region::from_cells(param, best_cells),
        }
    } else if finite_parts.is_empty() {
        let attained_on = Region::from_cells(param, parts.iter().map(|(cell, _)| cell));
        Extremum { value: Real::Infinite(direction.reverse()), attained_on }
    } else {
        find_extremum(param, &finite_parts, direction)?
    };
    Ok((value, (&attained_on).into()))
}

fn evaluate_where(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    context: &Context<'_>,
) -> Result<Value, Stop> {
    let (region, _) = Sweep::new(state, binder, context)?.compute_region()?;
    let captures = region
        .iter_endpoints()
        .flat_map(|endpoint| [endpoint.value.clone().into(), endpoint.is_closed.into()])
        .collect();
    let recipe = Recipe { captures, ..Recipe::built_in(&region.to_string(), &[]) };
    Ok(Object::new(ObjectKind::Region, recipe, region).into())
}

fn evaluate_threshold(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    context: &Context<'_>,
) -> Result<Value, Stop> {
    let sweep = Sweep::new(state, binder, context)?;
    let (region, boundaries) = sweep.compute_region()?;
    let [only] = &boundaries[..] else {
        let message = format!(
            "there is no unique threshold: the condition holds for {} in {region}",
            sweep.name
        );
        return Err(Diagnostic::new(message).with_help("`where` gives the whole set").into());
    };
    state.record_event(QueryEvent::Threshold(only));
    Ok(only.clone().into())
}

fn evaluate_extremum(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    context: &Context<'_>,
    direction: Ordering,
) -> Result<Value, Stop> {
    Ok(Sweep::new(state, binder, context)?.compute_extremum(state, direction)?.0.into())
}

fn evaluate_optimizer(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    context: &Context<'_>,
    direction: Ordering,
) -> Result<Value, Stop> {
    let sweep = Sweep::new(state, binder, context)?;
    let (_, attained_on) = sweep.compute_extremum(state, direction)?;
    attained_on.as_point().cloned().map(Value::from).ok_or_else(|| {
        Stop::invalid(format!(
            "the extremum is attained at more than one point: for {} in {attained_on}",
            sweep.name
        ))
    })
}
