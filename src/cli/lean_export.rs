//! Exports the statements of a problem as a Lean file.

use super::error::CliError;
use super::model_arguments::ModelArguments;
use super::output::{self, Output, print_note};
use super::progress;
use crate::lean::export_problem;
use crate::model::Allowance;

/// Returns the Lean file, and lists the statements that it omits on standard error.
pub(super) fn export_lean(
    arguments: &ModelArguments,
    output: &Output,
    limits: Allowance,
) -> Result<String, CliError> {
    let problem = arguments.load_without_selection("`--format lean`")?;
    output.check_distinct(&output::list_input_paths(problem.sources()))?;
    let export = progress::with_progress(limits, |limits| export_problem(&problem, limits))?;
    export.omissions.iter().chain([&export.summary]).for_each(|message| print_note(message));
    Ok(export.text)
}
