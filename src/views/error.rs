//! The errors that end a command without a result.

use crate::claims::{BadInput, Problem};
use crate::diagnostic::Diagnostic;
use crate::model::Stop;

pub enum ViewError {
    Input(BadInput),
    Undecided(String),
}

impl ViewError {
    /// Converts `error`, which was raised while evaluating `problem`.
    pub fn from_eval_error(error: Stop, problem: &Problem) -> ViewError {
        match error {
            Stop::Invalid(diagnostic) => problem.make_input_error(*diagnostic).into(),
            undecided => ViewError::Undecided(undecided.to_string()),
        }
    }
}

impl From<BadInput> for ViewError {
    fn from(error: BadInput) -> ViewError {
        ViewError::Input(error)
    }
}

impl From<Diagnostic> for ViewError {
    fn from(diagnostic: Diagnostic) -> ViewError {
        ViewError::Input(diagnostic.into())
    }
}
