//! Alternately improves a belief grid and a controller.

use super::belief_grid::BeliefGrid;
use super::controller::Controller;
use super::model::{FloatPomdp, dot};
use crate::model::{Context, Stop};

/// The kernel's work for one product of the numbers in a rounded certificate.
const CHECK_WORK_PER_PRODUCT: u64 = 220;
/// The search stops after this many consecutive rounds in which neither bound improves.
const MAX_STALLED_ROUNDS: usize = 40;
/// The search stops after this many rounds with equal bounds at the roots, even if they differ at
/// other points.
const MAX_CONVERGED_ROUNDS: usize = 8;

/// Why a search ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Termination {
    /// The bounds coincide at every visited point, however small its visit count, as exact bounds
    /// must.
    Converged,
    /// The bounds cannot be tightened further in floating point.
    Stalled,
    WorkLimitReached,
}

pub struct Search<'a> {
    model: &'a FloatPomdp,
    pub grid: BeliefGrid<'a>,
    /// For each belief, the best value attained by any policy found so far.
    pool: Controller<'a>,
    /// The controller of maximum value at the roots.
    pub best_controller: Controller<'a>,
}

impl<'a> Search<'a> {
    pub fn new(model: &'a FloatPomdp, context: &Context<'_>) -> Result<Search<'a>, Stop> {
        Ok(Search {
            model,
            grid: BeliefGrid::new(model, context)?,
            pool: Controller::new(model),
            best_controller: Controller::new(model),
        })
    }

    /// Runs rounds until their work plus the estimated work of checking the result reaches `work`.
    pub fn run(&mut self, work: u64, context: &Context<'_>) -> Result<Termination, Stop> {
        let (model, limit) = (self.model, context.budget.used_work().saturating_add(work));
        let (mut low, mut gap) = (f64::NEG_INFINITY, model.horizon);
        let (mut stalled_rounds, mut converged_rounds) = (0, 0);
        loop {
            let tolerance = (1e-3 * gap / model.horizon).max(model.step_tolerance());
            self.grid.run_policy_iteration(tolerance, context)?;
            let visits = self.grid.compute_occupancies(context)?;
            let pool_advantage = self.pool.compute_lower_bound(context)? - low;
            let should_restart = stalled_rounds % 3 == 2
                && pool_advantage > gap / 10.0 + model.accumulated_tolerance();
            let controller = self.pool.improve_at_points(
                &self.grid,
                &visits,
                should_restart,
                tolerance,
                context,
            )?;
            let (controller_value, high) =
                (controller.compute_lower_bound(context)?, self.grid.compute_upper_bound());
            // An earlier controller was evaluated with a larger tolerance, so it is kept only if it
            // is better by a margin.
            if controller_value >= low.min(high) - 2e-3 * gap - model.accumulated_tolerance() {
                (self.best_controller, low) = (controller, controller_value);
            }
            let earlier_gap = std::mem::replace(&mut gap, (high - low).abs());
            stalled_rounds = if gap < earlier_gap * 0.9999 { 0 } else { stalled_rounds + 1 };
            if gap <= model.accumulated_tolerance() && tolerance <= model.step_tolerance() {
                converged_rounds += 1;
                if self.has_converged_at(&visits, context)? {
                    return Ok(Termination::Converged);
                }
            }
            if stalled_rounds >= MAX_STALLED_ROUNDS || converged_rounds >= MAX_CONVERGED_ROUNDS {
                return Ok(Termination::Stalled);
            } else if context.budget.used_work() + self.estimate_check_work() >= limit {
                return Ok(Termination::WorkLimitReached);
            }
            for successor in
                find_worst_interpolations(model, &self.grid, &self.pool, &visits, context)?
            {
                self.grid.promote_to_point(successor, context)?;
            }
        }
    }

    fn has_converged_at(
        &self,
        visits: &[(usize, f64)],
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        for &(point, _) in visits {
            let (_, controller_value) =
                self.pool.find_best_node(&self.grid.beliefs[point], context)?;
            if self.grid.values[point] - controller_value > self.model.accumulated_tolerance() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The approximate work of the kernel's check of the certificate.
    fn estimate_check_work(&self) -> u64 {
        let coefficients = self.grid.iterate_coefficients(0..self.grid.successors.len());
        let products: usize =
            coefficients.map(|(point, _)| self.grid.beliefs[point as usize].len()).sum();
        CHECK_WORK_PER_PRODUCT
            * (self.grid.transition_count + products + self.best_controller.count_transitions() / 2)
                as u64
    }
}

/// The successors with the greatest interpolation error, measured with the values of `controller`.
fn find_worst_interpolations(
    model: &FloatPomdp,
    grid: &BeliefGrid<'_>,
    controller: &Controller<'_>,
    visits: &[(usize, f64)],
    context: &Context<'_>,
) -> Result<Vec<usize>, Stop> {
    let mut controller_value = vec![0.0; grid.points.len()];
    for &(point, _) in visits {
        controller_value[point] = controller.find_best_node(&grid.beliefs[point], context)?.1;
    }
    let mut errors = Vec::new();
    for &(point, visits) in visits {
        for index in
            grid.get_best_successors(point).filter(|&index| !grid.successors[index].is_point)
        {
            let successor = &grid.successors[index];
            let error = dot(&successor.coefficients, &controller_value)
                - controller.find_best_node(&successor.weights, context)?.1;
            errors.extend((error > model.step_tolerance()).then_some((index, visits * error)));
        }
    }
    errors.sort_by(|first, second| second.1.total_cmp(&first.1));
    let mut remaining_error = 0.8 * errors.iter().map(|(_, error)| error).sum::<f64>();
    let worst = errors.into_iter().take_while(|(_, error)| {
        let is_needed = remaining_error > 0.0;
        remaining_error -= error;
        is_needed
    });
    Ok(worst.take(4 + visits.len() / 4).map(|(index, _)| index).collect())
}
