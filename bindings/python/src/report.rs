//! Converts a report to the `RawReport` of `_native.pyi`.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rlproof::Error;
use rlproof::claims::{BadInput, Finding, Report};
use rlproof::render::{self, Colour, Format, StreamRenderer};

use crate::values::{export_pieces, export_real};

pub fn export_report<'py>(py: Python<'py>, report: &Report) -> PyResult<Bound<'py, PyAny>> {
    let formats = [Format::Json, Format::Text, Format::Markdown, Format::Latex];
    let documents = py.detach(|| formats.map(|format| render::report(report, format)));
    let verdicts = (0..report.verdicts.len()).map(|index| export_verdict(py, report, index));
    (documents, verdicts.collect::<PyResult<Vec<_>>>()?).into_bound_py_any(py)
}

/// Returns the parts of the verdict at `index` that the JSON report holds only as text, or omits.
fn export_verdict<'py>(
    py: Python<'py>,
    report: &Report,
    index: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (verdict, fields) = (&report.verdicts[index], PyDict::new(py));
    for (key, format) in [("text", Format::Text), ("markdown", Format::Markdown)] {
        let text = StreamRenderer::new(format, Colour::Off).render_verdict(report, index);
        fields.set_item(key, text.trim())?;
    }
    match &verdict.finding {
        Finding::Refuted { witness: Some(witness), .. } => {
            let values = PyDict::new(py);
            for (name, value) in witness.values() {
                values.set_item(name, export_real(py, &value)?)?;
            }
            fields.set_item("witness", values)?;
        }
        Finding::Shown(pieces) => fields.set_item("answer", export_pieces(py, pieces)?)?,
        Finding::Invalid(diagnostic) => {
            let diagnostic = Box::new(diagnostic.clone().with_span(verdict.span));
            let error = Error::from(BadInput { diagnostic, sources: report.sources.clone() });
            fields.set_item("error", error.to_string())?;
        }
        _ => {}
    }
    Ok(fields)
}
