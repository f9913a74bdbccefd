//! Exports the selected model, as one text for all values of the parameters.

use super::error::CliError;
use super::model_arguments::ModelArguments;
use super::output::{self, Output, print_note};
use super::progress;
use crate::claims::Scope;
use crate::diagnostic::Diagnostic;
use crate::math::{Bound, Cell};
use crate::model::{Allowance, Context, Objective, Sense, Stop};
use crate::render::{ExplicitModel, ExportedText};
use crate::solve::Solvers;
use crate::views::SelectedModel;

type ModelRenderer = fn(&ExplicitModel, &Context<'_>) -> Result<ExportedText, Stop>;

/// The export in one cell of the parameter space.
struct CellExport {
    is_full_dimensional: bool,
    /// `None` if the cell is not full-dimensional and the export is refused in it.
    text: Option<ExportedText>,
}

/// Returns the text that `render` writes for the model that `arguments` select.
pub(super) fn export_model(
    arguments: &ModelArguments,
    render: ModelRenderer,
    output: &Output,
    limits: Allowance,
) -> Result<String, CliError> {
    let (problem, selection) = arguments.load()?;
    output.check_distinct(&output::list_input_paths(problem.sources()))?;
    let export_in_cell = |scope: &Scope<'_>| {
        let is_full_dimensional = is_full_dimensional(scope.context.cell)?;
        let result = scope.context.budget.with_temporary_memory(|| {
            render(&explore_model(scope, &selection.evaluate(scope)?)?, scope.context)
        });
        let text = match result {
            Err(Stop::Invalid(_)) if !is_full_dimensional => None,
            result => Some(result?),
        };
        Ok(CellExport { is_full_dimensional, text })
    };
    let exports = progress::with_progress(limits, |limits| {
        problem.in_cells(&Solvers, limits, export_in_cell, |_| false)
    });
    Ok(merge_exports(&exports.map_err(|error| CliError::from_eval_error(error, &problem))?)?)
}

/// Whether `cell` satisfies no equation besides those of the fixed parameters.
fn is_full_dimensional(cell: &Cell) -> Result<bool, Stop> {
    for (index, param) in cell.params().iter().enumerate() {
        let is_fixed = matches!(param.low, Bound::Closed(_)) && param.low == param.high;
        if !is_fixed && !cell.is_open_along(index)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn explore_model(scope: &Scope<'_>, model: &SelectedModel) -> Result<ExplicitModel, Stop> {
    let name = &model.name;
    if model.policy.is_some() {
        return Err(Stop::invalid("`export` writes a model with all its actions: omit `--policy`"));
    } else if model.is_hypothesis() {
        return Err(Stop::invalid(format!(
            "cannot export {name}: it is a set of environments, or has an adversary"
        )));
    } else if model.is_policy_dependent() {
        return Err(Stop::invalid(format!("cannot export {name}: it reads the agent's policy")));
    } else if model.lacks_start(scope) {
        let diagnostic = Diagnostic::new(format!("cannot export {name}: it has no initial state"));
        return Err(diagnostic
            .with_help("give a state or a distribution, as in `--from 0`")
            .into());
    }
    let (environment, _) = model.build_environment(scope, None)?;
    let objective = model.objective.clone().unwrap_or_else(|| Objective::new(Sense::Reward));
    let starts = model.resolve_starts(scope)?;
    ExplicitModel::explore(name, &*environment, starts, objective, scope.context)
        .map_err(|error| error.with_span(environment.span()))
}

/// Returns the text that all full-dimensional cells share, with a comment that lists the other
/// cells whose export differs from it.
fn merge_exports(exports: &[(Cell, CellExport)]) -> Result<String, Diagnostic> {
    let mut candidates = exports
        .iter()
        .filter(|(_, export)| export.is_full_dimensional)
        .filter_map(|(cell, export)| Some((cell, export.text.as_ref()?)));
    let (first_cell, text) = candidates.next().expect("the cells cover the parameter space");
    if let Some((other_cell, _)) = candidates.find(|(_, other_text)| *other_text != text) {
        let message = format!(
            "cannot export one model for both {} and {}: its structure or the sign of a payoff differs",
            first_cell.to_short_string(),
            other_cell.to_short_string()
        );
        return Err(Diagnostic::new(message).with_help("fix the parameters with `--set`"));
    }
    let excluded_cells: Vec<String> = exports
        .iter()
        .filter(|(_, export)| export.text.as_ref() != Some(text))
        .map(|(cell, _)| cell.to_string())
        .collect();
    let mut text = text.clone();
    if !excluded_cells.is_empty() {
        text.warnings.push(format!(
            "these parameter values need a separate export, with `--set`: {}",
            excluded_cells.join("; ")
        ));
    }
    text.warnings.iter().for_each(|warning| print_note(warning));
    Ok(text.to_string())
}
