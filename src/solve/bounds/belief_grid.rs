//! A floating-point belief grid: the finite MDP whose states are the grid points, re-solved as
//! points are added.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::bfs::Bfs;
use super::interpolation::{Points, compute_support_mask};
use super::iterative_solver::System;
use super::model::{FloatPomdp, SparseVector, dot, normalize_weights, sum_weights};
use crate::model::{Context, Stop};

const MAX_IMPROVEMENT_PASSES: usize = 12;

/// The origin of an unnormalised belief.
#[derive(Clone, Copy)]
pub enum Source {
    Root(usize),
    Step { point: usize, action: u32, observation: u32 },
}

/// A root, or a successor of a point, with its interpolation by grid points.
pub struct Successor {
    pub source: Source,
    pub weights: SparseVector,
    /// The interpolation coefficients of the points, including corners.
    pub coefficients: SparseVector,
    /// Whether `weights` is a multiple of a grid point, so that no interpolation gives a tighter
    /// bound.
    pub is_point: bool,
    /// The last round in which the interpolation was updated.
    round: usize,
}

pub struct Choice {
    pub action: u32,
    pub reward: f64,
    pub successors: Range<usize>,
}

pub struct Point {
    /// The index of the successor from which it was created, or `None` for a corner.
    pub origin: Option<usize>,
    pub choices: Vec<Choice>,
    best_choice: usize,
}

pub struct BeliefGrid<'a> {
    model: &'a FloatPomdp,
    pub points: Vec<Point>,
    pub beliefs: Vec<SparseVector>,
    pub values: Vec<f64>,
    /// The roots come first.
    pub successors: Vec<Successor>,
    /// The number of multiplications needed to check the transitions of all points.
    pub transition_count: usize,
    supports: Vec<u64>,
    point_indices: FxHashMap<Vec<(u32, u64)>, u32>,
    duals: Vec<f64>,
    round: usize,
}

/// A hash key for `belief`, with the low bits of each weight rounded off.
fn compute_fingerprint(belief: &[(u32, f64)]) -> Vec<(u32, u64)> {
    belief.iter().map(|&(state, weight)| (state, (weight.to_bits() + (1 << 9)) >> 10)).collect()
}

impl<'a> BeliefGrid<'a> {
    /// The grid of the corners and the roots.
    pub fn new(model: &'a FloatPomdp, context: &Context<'_>) -> Result<BeliefGrid<'a>, Stop> {
        let (points, beliefs, values, successors, supports, point_indices) = Default::default();
        let duals = vec![f64::NEG_INFINITY; model.state_count()];
        let mut grid = BeliefGrid {
            model,
            points,
            beliefs,
            values,
            successors,
            transition_count: 0,
            supports,
            point_indices,
            duals,
            round: 0,
        };
        for (index, root) in model.roots.iter().enumerate() {
            grid.add_successor(Source::Root(index), root.clone());
        }
        for state in 0..model.state_count() as u32 {
            grid.add_point(vec![(state, 1.0)], None, context)?;
        }
        (0..model.roots.len()).try_for_each(|root| grid.promote_to_point(root, context))?;
        Ok(grid)
    }

    /// Adds the normalised belief of `successor` as a grid point.
    pub fn promote_to_point(
        &mut self,
        successor: usize,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        if !self.match_existing_point(successor) {
            let Successor { weights, coefficients, .. } = &self.successors[successor];
            let value = dot(coefficients, &self.values) / sum_weights(weights);
            self.add_point(normalize_weights(weights), Some(successor), context)?;
            self.values[self.points.len() - 1] = value;
            self.match_existing_point(successor);
        }
        Ok(())
    }

    /// The best choice at `point`, or `None` if no action is available in all of its states.
    pub fn get_best_choice(&self, point: usize) -> Option<&Choice> {
        self.points[point].choices.get(self.points[point].best_choice)
    }

    /// The successors of the best choice at a point.
    pub fn get_best_successors(&self, point: usize) -> Range<usize> {
        self.get_best_choice(point).map_or(0..0, |choice| choice.successors.clone())
    }

    pub fn roots(&self) -> Range<usize> {
        0..self.model.roots.len()
    }

    /// The interpolation coefficients of `successors`, each with its point.
    pub fn iterate_coefficients(
        &self,
        successors: Range<usize>,
    ) -> impl Iterator<Item = (u32, f64)> + '_ {
        self.successors[successors]
            .iter()
            .flat_map(|successor| successor.coefficients.iter().copied())
    }

    /// The upper bound on the goal's value.
    pub fn compute_upper_bound(&self) -> f64 {
        self.interpolate_value(self.roots())
    }

    /// Policy iteration, in which each interpolation reachable under the best actions is recomputed
    /// once.
    pub fn run_policy_iteration(
        &mut self,
        tolerance: f64,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        self.round += 1;
        for pass in 0..MAX_IMPROVEMENT_PASSES {
            if self.improve_policy(context)? <= tolerance && pass > 0 {
                break;
            }
            let mut system = System::default();
            for point in 0..self.points.len() {
                let reward = self.get_best_choice(point).map_or(0.0, |choice| choice.reward);
                let coefficients = self.iterate_coefficients(self.get_best_successors(point));
                system.push(
                    reward,
                    coefficients
                        .map(|(next, coefficient)| (next, self.model.discount * coefficient)),
                );
            }
            system.solve(&mut self.values, tolerance, context)?;
        }
        Ok(())
    }

    /// The points reachable under the best actions, with their discounted visit counts, in
    /// descending order of count.
    pub fn compute_occupancies(&self, context: &Context<'_>) -> Result<Vec<(usize, f64)>, Stop> {
        let mut bfs = Bfs::new(self.points.len());
        bfs.enqueue_all(self.iterate_coefficients(self.roots()));
        let mut inflows = Vec::new();
        while let Some(point) = bfs.dequeue() {
            bfs.enqueue_all(self.iterate_coefficients(self.get_best_successors(point)));
            inflows.resize(bfs.order.len(), SparseVector::new());
            for (next, coefficient) in self.iterate_coefficients(self.get_best_successors(point)) {
                inflows[bfs.enqueue(next) as usize]
                    .push((bfs.enqueue(point as u32), self.model.discount * coefficient));
            }
        }
        let mut visits = vec![0.0; inflows.len()];
        self.iterate_coefficients(self.roots())
            .for_each(|(point, coefficient)| visits[bfs.enqueue(point) as usize] += coefficient);
        let mut system = System::default();
        inflows.into_iter().zip(&visits).for_each(|(terms, &first)| system.push(first, terms));
        system.solve(&mut visits, 1e-11, context)?;
        let mut visits: Vec<_> =
            bfs.order.into_iter().zip(visits.iter().map(|n| n.max(1e-15))).collect();
        visits.sort_by(|left, right| right.1.total_cmp(&left.1));
        Ok(visits)
    }

    /// The corners, and the points reachable from them or from the roots under any actions.
    pub fn find_reachable_points(&self) -> Bfs {
        let mut bfs = Bfs::new(self.points.len());
        bfs.enqueue_all((0..self.model.state_count() as u32).map(|corner| (corner, 1.0)));
        bfs.enqueue_all(self.iterate_coefficients(self.roots()));
        while let Some(point) = bfs.dequeue() {
            for choice in &self.points[point].choices {
                bfs.enqueue_all(self.iterate_coefficients(choice.successors.clone()));
            }
        }
        bfs
    }

    fn interpolate_value(&self, successors: Range<usize>) -> f64 {
        self.iterate_coefficients(successors)
            .map(|(point, coefficient)| coefficient * self.values[point as usize])
            .sum()
    }

    /// Updates the actions, and the interpolations that they reach. Returns the maximum Bellman
    /// residual.
    fn improve_policy(&mut self, context: &Context<'_>) -> Result<f64, Stop> {
        let (mut bfs, mut change) = (Bfs::new(self.points.len()), 0.0_f64);
        bfs.enqueue_all(self.iterate_coefficients(self.roots()));
        while let Some(point) = bfs.dequeue() {
            // A stale interpolation can only overestimate, so a suboptimal action needs no new one.
            loop {
                let residual = self.choose_action(point, context)?;
                let stale = self
                    .get_best_successors(point)
                    .filter(|&next| self.successors[next].round < self.round);
                let stale: Vec<usize> = stale.collect();
                if stale.is_empty() {
                    change = change.max(residual);
                    break;
                }
                stale.into_iter().try_for_each(|next| self.update_interpolation(next, context))?;
            }
            bfs.enqueue_all(self.iterate_coefficients(self.get_best_successors(point)));
        }
        for point in (0..self.points.len()).filter(|&point| !bfs.is_discovered(point)) {
            change = change.max(self.choose_action(point, context)?);
        }
        Ok(change)
    }

    /// Selects the best action at `point`. Returns the absolute Bellman residual there.
    fn choose_action(&mut self, point: usize, context: &Context<'_>) -> Result<f64, Stop> {
        let Point { choices, best_choice: best, .. } = &self.points[point];
        let backup = |choice: &Choice| {
            choice.reward + self.model.discount * self.interpolate_value(choice.successors.clone())
        };
        let Some(mut best_so_far) = choices.get(*best).map(|choice| (*best, backup(choice))) else {
            return Ok(0.0);
        };
        for (index, choice) in choices.iter().enumerate() {
            let backup = backup(choice);
            if backup > best_so_far.1 + self.model.step_tolerance() {
                best_so_far = (index, backup);
            }
            context.budget.charge_work(
                3 + self.successors[choice.successors.clone()]
                    .iter()
                    .map(|next| 4 + next.coefficients.len() as u64 / 2)
                    .sum::<u64>(),
            )?;
        }
        self.points[point].best_choice = best_so_far.0;
        Ok((best_so_far.1 - self.values[point]).abs())
    }

    fn update_interpolation(&mut self, index: usize, context: &Context<'_>) -> Result<(), Stop> {
        self.successors[index].round = self.round;
        if self.match_existing_point(index) {
            return Ok(());
        }
        let BeliefGrid { beliefs, supports, values, duals, model, .. } = self;
        let points = Points { beliefs, supports, values, corner_count: model.state_count() };
        let Successor { weights, coefficients, .. } = &mut self.successors[index];
        let mixture = points.find_best_interpolation(
            weights,
            coefficients,
            model.step_tolerance(),
            duals,
            context,
        )?;
        if dot(&mixture, values) < dot(coefficients, values) {
            *coefficients = mixture;
        }
        Ok(())
    }

    /// If successor `index` is a multiple of a grid point, interpolates it by that point. Returns
    /// whether it is.
    fn match_existing_point(&mut self, index: usize) -> bool {
        let successor = &mut self.successors[index];
        successor.is_point |= successor.weights.len() <= 1;
        if !successor.is_point
            && let Some(&point) =
                self.point_indices.get(&compute_fingerprint(&normalize_weights(&successor.weights)))
        {
            let BeliefGrid { beliefs, supports, values, model, .. } = self;
            let points = Points { beliefs, supports, values, corner_count: model.state_count() };
            let single_point = vec![(point, sum_weights(&successor.weights))];
            successor.coefficients = points.complete_with_corners(&successor.weights, single_point);
            successor.is_point = true;
        }
        successor.is_point
    }

    fn add_successor(&mut self, source: Source, weights: SparseVector) {
        self.successors.push(Successor {
            source,
            coefficients: weights.clone(),
            weights,
            is_point: false,
            round: 0,
        });
    }

    fn add_point(
        &mut self,
        belief: SparseVector,
        origin: Option<usize>,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let (model, point, mut choices) = (self.model, self.points.len(), Vec::new());
        for action in model.list_available_actions(&belief) {
            let (step, first) =
                (model.update_belief(&belief, action, context)?, self.successors.len());
            self.transition_count += belief.len() + step.transition_count;
            for (observation, weights) in step.successors {
                context.budget.charge_memory(150 + 48 * weights.len() as u64)?;
                self.add_successor(Source::Step { point, action, observation }, weights);
            }
            choices.push(Choice {
                action,
                reward: step.reward,
                successors: first..self.successors.len(),
            });
        }
        self.points.push(Point { origin, choices, best_choice: 0 });
        self.point_indices.insert(compute_fingerprint(&belief), point as u32);
        self.supports.push(compute_support_mask(&belief));
        self.beliefs.push(belief);
        self.values.push(0.0);
        Ok(())
    }
}
