//! Solves a model in each cell, and draws the solution.

use std::cell::RefCell;

use super::diagram::{RenderedView, TreeArguments, render_diagram};
use super::error::ViewError;
use super::model::ModelSelection;
use super::solution::compute_solution;
use crate::claims::{Problem, Scope, format_condition};
use crate::diagnostic::Diagnostic;
use crate::math::Cell;
use crate::model::{Allowance, Value};
use crate::render::{Diagram, SolutionReport};
use crate::solve::Solvers;

/// Returns one solution for each range of the parameters in which it differs.
pub fn compute_solutions(
    problem: &Problem,
    selection: &ModelSelection,
    limits: &Allowance,
) -> Result<Vec<SolutionReport>, ViewError> {
    let first_actions = RefCell::new(None::<(Cell, Vec<Value>)>);
    let visit = |scope: &Scope<'_>| {
        let cell = scope.context.cell;
        let cached = first_actions.take().filter(|(cached, _)| cached.contains(cell));
        let solution = compute_solution(
            scope,
            &selection.evaluate(scope)?,
            cached.map(|(_, actions)| actions),
        )?;
        first_actions.replace(solution.actions.clone().map(|actions| (cell.clone(), actions)));
        Ok(solution)
    };
    let needs_refinement =
        |solution: &SolutionReport| solution.has_bounds() || solution.needs_refinement;
    let parts = problem.in_cells(&Solvers, limits, visit, needs_refinement);
    parts.map(merge_equal_solutions).map_err(|error| ViewError::from_eval_error(error, problem))
}

/// Merges consecutive cells that have equal solutions.
fn merge_equal_solutions(parts: Vec<(Cell, SolutionReport)>) -> Vec<SolutionReport> {
    let runs: Vec<_> = parts.chunk_by(|x, y| x.1 == y.1).collect();
    let merge_run = |run: &&[(Cell, SolutionReport)]| {
        let cells: Vec<Cell> = run.iter().map(|(cell, _)| cell.clone()).collect();
        SolutionReport {
            condition: format_condition(&cells).filter(|_| runs.len() > 1),
            ..run[0].1.clone()
        }
    };
    runs.iter().map(merge_run).collect()
}

/// Renders the value grid, the controller or the state graph of `solutions`.
pub fn render_graphic(
    problem: &Problem,
    selection: &ModelSelection,
    solutions: &[SolutionReport],
    as_svg: bool,
    limits: &Allowance,
) -> Result<RenderedView, ViewError> {
    let [solution] = solutions else {
        let diagnostic =
            Diagnostic::new("the solution depends on a parameter, so it has no single diagram");
        return Err(diagnostic.with_help("fix the parameter with `--set`").into());
    };
    if let Some(grid) = as_svg.then(|| solution.render_grid_svg()).flatten() {
        return Ok(grid.into());
    }
    let model_diagram = match (&solution.controller, &solution.states) {
        (Some(controller), _) => {
            let mut diagram = Diagram::from_controller(controller);
            diagram.add_caption_line(format!(
                "An optimal controller for {}",
                solution.format_caption()[0]
            ));
            diagram.into()
        }
        (None, states) if states.is_some() || solution.evaluated_policy.is_some() => {
            let tree_arguments = TreeArguments { merge: true, ..TreeArguments::default() };
            tree_arguments.build_diagram(problem, selection, limits)?
        }
        (None, _) => {
            return Err(ViewError::Undecided("no optimal policy was found to draw".to_owned()));
        }
    };
    Ok(render_diagram(&model_diagram, as_svg, "try `--format text`")?)
}
