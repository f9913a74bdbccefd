//! Converts values between the library and the classes of `rlproof._values`.

use std::collections::BTreeSet;

use pyo3::IntoPyObjectExt;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList, PyString, PyTuple};
use rlproof::claims::Piece;
use rlproof::math::{Cell, Endpoint, ParametricRegion, Real, Region, Variable};
use rlproof::model::{Table, Value};
use rlproof::render::render_pieces_text;

use crate::error::convert_error;
use crate::mdp::Model;
use crate::numbers::{export_rational, import_rational};

/// The precision of the bounds that identify an algebraic number among its conjugates.
const ROOT_BOUND_BITS: u64 = 256;
/// The significant digits from which an irrational number is rounded to a double.
const DOUBLE_DIGITS: usize = 40;

type ExportResult<'py> = PyResult<Bound<'py, PyAny>>;

/// Converts a result of `rlproof._convert.convert_value`.
pub fn import_value(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    let import_items = || -> PyResult<Vec<Value>> {
        object.try_iter()?.map(|item| import_value(&item?)).collect()
    };
    Ok(if let Ok(boolean) = object.cast::<PyBool>() {
        boolean.is_true().into()
    } else if let Ok(name) = object.cast::<PyString>() {
        Value::symbol(name.to_str()?)
    } else if let Ok(model) = object.cast::<Model>() {
        model.get().0.clone()
    } else if object.is_instance_of::<PyTuple>() {
        Value::tuple(import_items()?)
    } else if object.is_instance_of::<PyList>() {
        Value::list(import_items()?)
    } else if let Ok(dict) = object.cast::<PyDict>() {
        let mut table = Table::with_capacity(dict.len());
        for (key, value) in dict {
            let (key, value) = (import_value(&key)?, import_value(&value)?);
            table.push(key, value, Cell::without_params()).map_err(convert_error)?;
        }
        table.into()
    } else {
        import_rational(object)?.into()
    })
}

/// Calls the class or function `name` of `rlproof._values`.
fn construct<'py>(
    py: Python<'py>,
    name: &str,
    arguments: impl PyCallArgs<'py>,
) -> ExportResult<'py> {
    py.import("rlproof._values")?.getattr(name)?.call1(arguments)
}

fn export_value<'py>(py: Python<'py>, value: &Value) -> ExportResult<'py> {
    let export_items = |items: &[Value]| -> PyResult<Vec<_>> {
        items.iter().map(|item| export_value(py, item)).collect()
    };
    match value {
        Value::Number(number) => export_real(py, &number.clone().into()),
        Value::Real(real) => export_real(py, real),
        Value::Bool(boolean) => boolean.into_bound_py_any(py),
        Value::Symbol(symbol) => symbol.name().into_bound_py_any(py),
        Value::Tuple(items) => PyTuple::new(py, export_items(items)?)?.into_bound_py_any(py),
        Value::List(items) => export_items(items)?.into_bound_py_any(py),
        Value::Table(table) => {
            let export_entry =
                |(key, value)| Ok((export_value(py, key)?, export_value(py, value)?));
            let entries: PyResult<Vec<_>> = table.all_entries().map(export_entry).collect();
            construct(py, "make_table", (entries?,))
        }
        Value::Object(object) => match object.payload::<ParametricRegion>() {
            Some(region) => export_intervals(py, &Vec::from_iter(region.iter_endpoints().cloned())),
            None => construct(py, "Opaque", (value.kind(), value.to_string())),
        },
    }
}

pub fn export_real<'py>(py: Python<'py>, real: &Real) -> ExportResult<'py> {
    let export_irrational = |root| {
        let decimal = real.to_decimal(DOUBLE_DIGITS);
        construct(py, "Irrational", (real.to_source(), decimal, root))
    };
    match real {
        Real::Exact(number) => match number.as_rational() {
            Some(rational) => export_rational(py, rational),
            None => construct(py, "Formula", (real.to_source(),)),
        },
        Real::Algebraic(number) => {
            let (low, high) = number.compute_bounds(ROOT_BOUND_BITS);
            let coefficients = PyTuple::new(py, number.defining_polynomial().coefficients())?;
            let bounds = (export_rational(py, &low)?, export_rational(py, &high)?);
            export_irrational(Some((coefficients, bounds.0, bounds.1)))
        }
        Real::ClosedForm(form) if form.is_printable() => export_irrational(None),
        Real::ClosedForm(form) => export_real(py, &form.to_enclosure()),
        Real::Enclosure(low, high) => {
            let [low, high] = [low, high].map(|bound| export_real(py, &bound.clone().into()));
            construct(py, "Interval", (low?, high?))
        }
        Real::Infinite(sign) => {
            (if sign.is_gt() { f64::INFINITY } else { f64::NEG_INFINITY }).into_bound_py_any(py)
        }
    }
}

/// Converts `endpoints`, which alternate between lower and upper, to a list of `Interval`.
fn export_intervals<'py>(py: Python<'py>, endpoints: &[Endpoint]) -> ExportResult<'py> {
    let intervals = endpoints.as_chunks().0.iter().map(|[low, high]| {
        let (low_value, high_value) = (export_real(py, &low.value)?, export_real(py, &high.value)?);
        construct(py, "Interval", (low_value, high_value, low.is_closed, high.is_closed))
    });
    intervals.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
}

/// Converts the result of an expression to an `Answer`.
pub fn export_pieces<'py>(py: Python<'py>, pieces: &[Piece]) -> ExportResult<'py> {
    let (mut exported_pieces, mut used_params) = (Vec::new(), BTreeSet::new());
    for piece in pieces {
        let cells = if pieces.len() > 1 { &piece.cells[..] } else { &[] };
        let params: BTreeSet<usize> =
            cells.iter().flat_map(Cell::list_constrained_params).collect();
        let intervals = match Vec::from_iter(&params)[..] {
            [&index] => {
                let region = Region::from_cells(index, cells);
                let endpoints = region.pieces().iter().flat_map(|it| [it.low(), it.high()]);
                let intervals = export_intervals(py, &Vec::from_iter(endpoints))?;
                Some((&cells[0].params()[index].name, intervals))
            }
            _ => None,
        };
        let cell_texts: Vec<String> = cells.iter().map(Cell::to_string).collect();
        let arguments = (&piece.condition, export_value(py, &piece.value)?, intervals, cell_texts);
        exported_pieces.push(construct(py, "Piece", arguments)?);
        used_params.extend(params);
    }
    let cell = pieces.first().and_then(|piece| piece.cells.first());
    let is_used = |(index, name): &(usize, &str)| {
        let variable = [Variable::new(*index, name)];
        used_params.contains(index) || pieces.iter().any(|it| it.value.contains_variable(&variable))
    };
    let names = cell.iter().flat_map(|cell| cell.params()).map(|param| &*param.name);
    let names: Vec<&str> = names.enumerate().filter(is_used).map(|(_, name)| name).collect();
    let text = if names.is_empty() { String::new() } else { render_pieces_text(pieces) };
    construct(py, "Answer", (exported_pieces, names, text.trim_end()))
}
