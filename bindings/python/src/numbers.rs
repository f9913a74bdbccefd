//! Converts numbers between Python and the library.

use std::fmt::Write;

use num_bigint::BigInt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyFloat;
use rlproof::NumberReader;
use rlproof::math::Rational;

use crate::error::convert_diagnostic;

/// Converts `number` to a `Fraction`.
pub fn export_rational<'py>(py: Python<'py>, number: &Rational) -> PyResult<Bound<'py, PyAny>> {
    static MAKE_FRACTION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let make_fraction = MAKE_FRACTION.import(py, "rlproof._values", "make_fraction")?;
    number.with_parts(|numerator, denominator| make_fraction.call1((numerator, denominator)))
}

/// Converts an `int` or a `Fraction`.
pub fn import_rational(number: &Bound<'_, PyAny>) -> PyResult<Rational> {
    let py = number.py();
    let numerator: BigInt = number.getattr(pyo3::intern!(py, "numerator"))?.extract()?;
    let denominator = number.getattr(pyo3::intern!(py, "denominator"))?.extract()?;
    Ok(Rational::from_parts(numerator, denominator))
}

/// Formats `numbers` as the source of a `NumberReader`. A `float` has the digits of its `repr`.
pub fn format_numbers(numbers: &[Bound<'_, PyAny>]) -> PyResult<String> {
    let mut source = String::new();
    for number in numbers {
        let result = if let Ok(float) = number.cast::<PyFloat>() {
            write!(source, "{:?} ", float.value())
        } else {
            import_rational(number)?.with_parts(|top, bottom| write!(source, "{top}/{bottom} "))
        };
        result.expect("writing to a string succeeds");
    }
    Ok(source)
}

#[pyfunction]
pub fn read_number<'py>(number: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let source = format_numbers(std::slice::from_ref(&number))?;
    let value = NumberReader::new(&source).read_number(0).map_err(convert_diagnostic)?;
    export_rational(number.py(), &value)
}

#[pyfunction]
pub fn read_discount<'py>(number: Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    let source = format_numbers(std::slice::from_ref(&number))?;
    let value = NumberReader::new(&source).read_discount(0).map_err(convert_diagnostic)?;
    export_rational(number.py(), &value)
}

#[pyfunction]
pub fn read_distribution<'py>(
    py: Python<'py>,
    numbers: Vec<Bound<'py, PyAny>>,
    name: &str,
) -> PyResult<Vec<(usize, Bound<'py, PyAny>)>> {
    let source = format_numbers(&numbers)?;
    let row = (0..numbers.len()).map(|index| (index, index));
    let entries = NumberReader::new(&source).read_distribution(row, || name.to_owned());
    let entries = entries.map_err(convert_diagnostic)?;
    entries.iter().map(|(index, value)| Ok((*index, export_rational(py, value)?))).collect()
}
