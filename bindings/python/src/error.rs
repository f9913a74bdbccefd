//! Converts the library's errors to the exceptions of `rlproof._errors`.

use pyo3::prelude::*;
use rlproof::Error;
use rlproof::claims::BadInput;
use rlproof::diagnostic::Diagnostic;

pyo3::import_exception!(rlproof._errors, BadInputError);
pyo3::import_exception!(rlproof._errors, UndecidedError);

pub fn convert_error(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    match &error {
        Error::Undecided { .. } => UndecidedError::new_err(error.to_string()),
        Error::BadInput { location: Some(it), .. } => {
            BadInputError::new_err((error.to_string(), it.file.clone(), it.line, it.column))
        }
        _ => BadInputError::new_err(error.to_string()),
    }
}

/// Converts a `diagnostic` that refers to no source text.
pub fn convert_diagnostic(diagnostic: Diagnostic) -> PyErr {
    convert_error(BadInput::from(diagnostic))
}
