//! The error type of the high-level API.

use std::fmt;

use crate::claims::{BadInput, Problem};
use crate::diagnostic::Diagnostic;
use crate::model::Stop;

/// Why a call returned no answer.
///
/// Bad input is displayed as `file:line:column: message`, followed by its notes and help.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The input is invalid.
    #[non_exhaustive]
    BadInput {
        /// The cause.
        message: String,
        /// The position of the cause, if it is in a source text.
        location: Option<Location>,
        /// Context, such as the history that leads to the error.
        notes: Vec<String>,
        /// A suggested fix.
        help: Option<String>,
    },
    /// The input is valid, but no exact answer was established.
    #[non_exhaustive]
    Undecided {
        /// The cause, with the best certified bounds if there are any.
        reason: String,
    },
}

/// A position in a source text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The path or name of the source.
    pub file: String,
    /// The line, counted from 1.
    pub line: usize,
    /// The column, counted from 1 in characters.
    pub column: usize,
}

impl Error {
    /// Converts a `stop` that `problem` returned, and resolves its location.
    pub fn from_stop(stop: Stop, problem: &Problem) -> Error {
        match stop {
            Stop::Invalid(diagnostic) => problem.make_input_error(*diagnostic).into(),
            other => other.into(),
        }
    }

    fn from_fault(diagnostic: Diagnostic, location: Option<Location>) -> Error {
        Error::BadInput {
            message: diagnostic.message,
            location,
            notes: diagnostic.notes,
            help: diagnostic.help,
        }
    }
}

impl From<BadInput> for Error {
    fn from(BadInput { diagnostic, sources }: BadInput) -> Error {
        // A `BadInput` that was converted from a bare diagnostic has no sources.
        let location = diagnostic.span.and_then(|span| {
            let file = sources.iter().nth(span.file as usize)?.name.clone();
            let (line, column) = sources.get_line_and_column(span);
            Some(Location { file, line, column })
        });
        Error::from_fault(*diagnostic, location)
    }
}

/// A `Stop` holds no source text, so the result has no location. [`Error::from_stop`] keeps it.
impl From<Stop> for Error {
    fn from(stop: Stop) -> Error {
        match stop {
            Stop::Invalid(diagnostic) => Error::from_fault(*diagnostic, None),
            other => Error::Undecided { reason: other.to_string() },
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Undecided { reason } => write!(f, "undecided: {reason}"),
            Error::BadInput { message, location, notes, help } => {
                if let Some(Location { file, line, column }) = location {
                    write!(f, "{file}:{line}:{column}: ")?;
                }
                f.write_str(message)?;
                notes.iter().try_for_each(|note| write!(f, "\nnote: {note}"))?;
                help.iter().try_for_each(|help| write!(f, "\nhelp: {help}"))
            }
        }
    }
}

impl std::error::Error for Error {}
