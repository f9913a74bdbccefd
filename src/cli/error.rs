//! Reports the errors that end a command without a result.

use super::output::{print_diagnostic, print_error};
use crate::claims::Status;
pub(super) use crate::views::ViewError as CliError;

impl CliError {
    /// Prints the error to standard error, and returns its status.
    pub(super) fn report(self) -> Status {
        match self {
            CliError::Input(error) => {
                print_diagnostic(&error.diagnostic, &error.sources);
                Status::BadInput
            }
            CliError::Undecided(reason) => {
                print_error(&format!("undecided: {reason}\n"));
                Status::Undecided
            }
        }
    }
}
