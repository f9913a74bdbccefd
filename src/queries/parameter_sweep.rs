//! Evaluates the body of `where`, `maximum` and related queries over the range of one parameter.

use super::event::QueryEvent;
use super::statement_state::StatementState;
use crate::analysis::partition::evaluate_in_cells;
use crate::compile::Program;
use crate::diagnostic::Diagnostic;
use crate::math::{Bound, Cell, ParametricFunction};
use crate::model::{Context, QueryBinder, Stop, Value};

/// A value in each cell of a partition.
type CellValues = Vec<(Cell, Value)>;

/// The value of a binder's body throughout the range of the parameter `name`.
pub(super) struct Sweep<'a> {
    pub name: String,
    pub partition: SweepPartition<'a>,
}

pub(super) enum SweepPartition<'a> {
    /// The body depends on no other parameter than the one with this index.
    Univariate(usize, CellValues),
    /// The slices of the range, and the value on each.
    Parametric(ParametricFunction<'a>, Vec<Value>),
}

/// The value of the body in each part of the context's cell, and the indices of the parameters
/// that it depends on there.
fn evaluate_by_cell(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    context: &Context<'_>,
) -> Result<(CellValues, Vec<usize>), Stop> {
    let parts = state.run_nested(|| evaluate_in_cells(context, binder.body))?.into_iter();
    let parts = parts.map(|(cell, value)| Ok((cell, value?))).collect::<Result<Vec<_>, Stop>>()?;
    let params = list_params(parts.iter().map(|(cell, value)| (cell, Some(value))));
    Ok((parts, params))
}

/// The indices of the parameters that constrain a cell or occur in a value of `parts`, ascending.
fn list_params<'p>(parts: impl Iterator<Item = (&'p Cell, Option<&'p Value>)>) -> Vec<usize> {
    let mut params = Vec::new();
    for (cell, value) in parts {
        params.extend(cell.list_constrained_params());
        if let Some(Value::Number(number)) = value {
            params.extend(number.variables().iter().map(|variable| variable.index()));
        }
    }
    params.sort_unstable();
    params.dedup();
    params
}

/// The cell over which a sweep inside `outer` ranges. A parameter that is set keeps its value, unless
/// an enclosing binder has replaced that value: then it ranges over its declared interval.
fn create_sweep_cell(program: &Program, outer: &Cell) -> Cell {
    let (full_cell, mut params) =
        (Cell::from_params(program.params().to_vec()), program.list_declared_params());
    for (index, param) in program.params().iter().enumerate() {
        // A constant `let` is evaluated in a cell with no parameters.
        let is_rebound = outer.params().get(index).is_some_and(|outer_param| {
            outer_param != param || outer.param(index) != full_cell.param(index)
        });
        if !is_rebound {
            params[index] = param.clone();
        }
    }
    Cell::from_params(params)
}

/// The cell in which `over: bound_param` evaluates its body. Another parameter that is a constant in
/// `outer` keeps that value, and the rest range over their declared intervals.
fn create_over_cell(program: &Program, bound_param: usize, outer: &Cell) -> Cell {
    let mut params = program.list_declared_params();
    for (index, param) in params.iter_mut().enumerate().filter(|(index, _)| *index != bound_param) {
        if let Some(value) = outer.param(index).as_rational() {
            (param.low, param.high) = (Bound::Closed(value.clone()), Bound::Closed(value.clone()));
        }
    }
    Cell::from_params(params)
}

impl<'a> Sweep<'a> {
    pub fn new(
        state: &StatementState<'_>,
        binder: &QueryBinder<'_>,
        context: &Context<'a>,
    ) -> Result<Sweep<'a>, Stop> {
        match binder.param.filter(|_| binder.has_over_option) {
            Some(param) => Sweep::from_named_param(state, binder, param, context),
            None => Sweep::from_only_param(state, binder, context),
        }
    }

    fn from_parts(state: &StatementState<'_>, param: usize, parts: CellValues) -> Sweep<'a> {
        let name = state.program.params()[param].name.clone();
        state.record_event(QueryEvent::Partition { name: &name, parts: &parts });
        Sweep { name, partition: SweepPartition::Univariate(param, parts) }
    }

    /// Ranges over `param`, with the other parameters at their values in the context's cell.
    fn from_named_param(
        state: &StatementState<'_>,
        binder: &QueryBinder<'_>,
        param: usize,
        context: &Context<'a>,
    ) -> Result<Sweep<'a>, Stop> {
        let cell = create_over_cell(state.program, param, context.cell);
        // An error counts only if its part meets the context's cell.
        let defer_error = |context: &Context<'_>| match (binder.body)(context) {
            Err(Stop::Split(split)) => Err(Stop::Split(split)),
            result => Ok(result),
        };
        let parts =
            state.run_nested(|| evaluate_in_cells(&context.with_cell(&cell), defer_error))?;
        let (cells, results): (Vec<_>, Vec<_>) = parts
            .into_iter()
            .map(|(cell, result)| (cell, result.and_then(|deferred| deferred)))
            .unzip();
        let read_value = |index: usize| {
            results[index].clone().map_err(|stop| {
                stop.map_diagnostic(|diagnostic| {
                    match cells[index].list_constrained_params().contains(&param) {
                        true => diagnostic.with_note(format!("this occurs for {}", cells[index])),
                        false => diagnostic,
                    }
                })
            })
        };
        if list_params(cells.iter().zip(results.iter().map(|result| result.as_ref().ok())))
            .iter()
            .all(|other| *other == param)
        {
            let values = collect_values((0..cells.len()).map(read_value))?;
            return Ok(Sweep::from_parts(state, param, cells.into_iter().zip(values).collect()));
        }
        let function = ParametricFunction::new(param, &Vec::from_iter(&cells), context.cell)?;
        let (regions, part_indices): (Vec<_>, Vec<_>) = function.list_slices().into_iter().unzip();
        let values =
            collect_values(part_indices.into_iter().map(|index| match read_value(index)? {
                Value::Number(number) => Ok(function.specialize_number(&number)?.into()),
                value => Ok(value),
            }))?;
        let name = cell.params()[param].name.clone();
        state.record_event(QueryEvent::Slices { name: &name, regions: &regions, values: &values });
        Ok(Sweep { name, partition: SweepPartition::Parametric(function, values) })
    }

    /// Ranges over the one parameter that the body depends on.
    fn from_only_param(
        state: &StatementState<'_>,
        binder: &QueryBinder<'_>,
        context: &Context<'_>,
    ) -> Result<Sweep<'a>, Stop> {
        let (program, full_cell) = (state.program, create_sweep_cell(state.program, context.cell));
        let (mut parts, mut params) =
            evaluate_by_cell(state, binder, &context.with_cell(&full_cell))?;
        // A body that depends on no free parameter ranges over one that is set.
        let declared = program.list_declared_params();
        if params.is_empty() && declared != full_cell.params() {
            let widened =
                evaluate_by_cell(state, binder, &context.with_cell(&Cell::from_params(declared)))?;
            if widened.1.len() == 1 || binder.param.is_none_or(|param| program.is_param_set(param))
            {
                (parts, params) = widened;
            }
        }
        if params.is_empty() {
            params.extend(binder.param);
        }
        let get_name = |param: usize| {
            full_cell.params().get(param).map_or("a limit's ε", |param| &param.name).to_owned()
        };
        match params[..] {
            [param] if param < full_cell.params().len() => {
                Ok(Sweep::from_parts(state, param, parts))
            }
            [] => Err(Stop::invalid(
                "expected an expression that depends on exactly one parameter, but it depends on \
                 none",
            )),
            _ => {
                let names = params.into_iter().map(get_name).collect::<Vec<_>>().join(" and ");
                let message = format!(
                    "expected an expression that depends on exactly one parameter, but it depends \
                     on {names}"
                );
                Err(Diagnostic::new(message)
                    .with_help("name one with `over:`, or fix the others")
                    .into())
            }
        }
    }
}

/// All `results`. An input error takes precedence over any other failure.
fn collect_values(results: impl Iterator<Item = Result<Value, Stop>>) -> Result<Vec<Value>, Stop> {
    let (errors, others): (Vec<_>, Vec<_>) =
        results.partition(|result| matches!(result, Err(Stop::Invalid(_))));
    errors.into_iter().chain(others).collect()
}
