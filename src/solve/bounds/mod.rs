//! Searches for a controller and a belief grid whose value bounds coincide.
//!
//! Under the grid's best actions, the gap between the bounds is a sum of two kinds of local error:
//! the improvement of a one-step backup over the controller, and the controller's gain from knowing
//! which point of an interpolation is the true belief. Each round adds nodes to reduce the first
//! and points to reduce the second, where the error times the visit count is greatest.

mod belief_grid;
mod bfs;
mod certify;
mod controller;
mod exact;
mod interpolation;
mod iterative_solver;
mod model;
mod search;

use crate::kernel::bounds::{Certificate, Goal};
use crate::model::{Context, Stop};
use model::FloatPomdp;
use search::{Search, Termination};

/// The work limit of the search and its check at refinement level 0. Each further level multiplies
/// it by 4.
const BASE_WORK: u64 = 5_000_000;

/// Finds the tightest certificate that the refinement level of `context` allows.
pub fn find_certificate(goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
    let (budget, model) = (context.budget, FloatPomdp::new(goal));
    let work = (BASE_WORK << (2 * context.refinement_level)).saturating_mul(budget.multiplier());
    let mut search = Search::new(&model, context)?;
    let termination = search.run(work.min(budget.remaining_work() / 3 * 2), context)?;
    let Search { grid, best_controller: best, .. } = &search;
    if termination == Termination::Converged
        && let Some(exact) = exact::build_exact_certificate(goal, &model, grid, best, context)?
    {
        return Ok(exact);
    }
    certify::build_rounded_certificate(
        &model,
        grid,
        best,
        termination != Termination::WorkLimitReached,
        context,
    )
}
