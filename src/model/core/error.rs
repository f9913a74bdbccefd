//! The errors of evaluation.

use std::fmt::Display;

use crate::diagnostic::{Diagnostic, Span};
use crate::math::{SignError, Split};

/// Why evaluation produced no value in the current cell.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// The result varies across the cell, so the query must be evaluated again in each part.
    #[error("the result depends on a parameter")]
    Split(Box<Split>),
    /// Certified bounds do not decide a comparison. A higher refinement level may.
    #[error("the certified bounds are too wide")]
    Imprecise,
    /// The query is valid, but no method decides it within the budget.
    #[error("{}", .0.message)]
    Undecided(Box<UndecidedReason>),
    /// The input is invalid.
    #[error(transparent)]
    Invalid(Box<Diagnostic>),
}

/// Why a query is undecided.
#[derive(Clone, Debug)]
pub struct UndecidedReason {
    /// The message for the user.
    pub message: String,
    /// Whether the method failed only because it requires a known state, so that a method for hidden
    /// states may succeed.
    pub(crate) requires_hidden_state_method: bool,
}

impl Stop {
    /// An input error without a span.
    #[cold]
    pub fn invalid(message: impl Into<String>) -> Stop {
        Diagnostic::new(message).into()
    }

    /// The error for a non-terminal state in which no action is available.
    #[cold]
    pub fn from_deadlock(state_description: impl Display) -> Stop {
        Diagnostic::new(format!("no action is available at {state_description}"))
            .with_help("`terminate` on the transition to that state, or make an action available")
            .into()
    }

    /// An undecided result with the message `reason`.
    #[cold]
    pub fn undecided(reason: impl Into<String>) -> Stop {
        let message = reason.into();
        Stop::Undecided(Box::new(UndecidedReason { message, requires_hidden_state_method: false }))
    }

    /// [`Stop::undecided`], for a method that requires a known state and was given a hidden one.
    #[cold]
    pub(crate) fn from_hidden_state(message: String) -> Stop {
        Stop::Undecided(Box::new(UndecidedReason { message, requires_hidden_state_method: true }))
    }

    /// Attaches `span` to an input error that has no span yet.
    #[cold]
    pub fn with_span(self, span: impl Into<Option<Span>>) -> Stop {
        self.map_diagnostic(|diagnostic| diagnostic.with_span(span))
    }

    /// Applies `transform` to the diagnostic of an input error. Other errors are unchanged.
    pub fn map_diagnostic(self, transform: impl FnOnce(Diagnostic) -> Diagnostic) -> Stop {
        match self {
            Stop::Invalid(diagnostic) => transform(*diagnostic).into(),
            other => other,
        }
    }
}

impl From<Diagnostic> for Stop {
    #[cold]
    fn from(diagnostic: Diagnostic) -> Stop {
        Stop::Invalid(Box::new(diagnostic))
    }
}

impl From<SignError> for Stop {
    #[cold]
    fn from(sign_error: SignError) -> Stop {
        match sign_error {
            SignError::Split(split) => Stop::Split(Box::new(split)),
            SignError::Unknown(reason) => Stop::undecided(reason),
            SignError::Imprecise => Stop::Imprecise,
        }
    }
}
