//! Recomputes a controller and a belief grid in exact arithmetic when their floating-point bounds
//! coincide.

use std::collections::BTreeMap;

use num_traits::{One, Zero};
use rustc_hash::FxHashMap;

use super::belief_grid::{BeliefGrid, Source, Successor};
use super::certify::{extract_reachable_controller, extract_reachable_grid, round_coefficients};
use super::controller::Controller;
use super::model::FloatPomdp;
use crate::kernel::Failure;
use crate::kernel::bounds::{self, Certificate, Goal, InterpolationWeights, Pomdp, Step, Weights};
use crate::math::{Number, Rational, Relation};
use crate::model::{Context, Stop};
use crate::solve::linear::{self, Equation};
use crate::solve::simplex::{self, Constraint, Solution};

/// Beyond these sizes the bounds are close only because distant rewards are heavily discounted.
const MAX_POINTS: usize = 600;
const MAX_WEIGHT_BITS: u64 = 400;
/// A relative weight below this is treated as rounding error.
const ROUNDING_THRESHOLD: f64 = 1e-11;

/// A certificate with equal bounds, if `grid` and `controller` yield one.
pub fn build_exact_certificate(
    goal: &Goal<'_>,
    model: &FloatPomdp,
    grid: &BeliefGrid<'_>,
    controller: &Controller<'_>,
    context: &Context<'_>,
) -> Result<Option<Certificate>, Stop> {
    let Some(grid) = build_exact_grid(goal, model, grid, context)? else { return Ok(None) };
    let mut controller = extract_reachable_controller(model, controller, context)?;
    evaluate_controller(goal.pomdp, &mut controller, context)?;
    match bounds::check_bounds(
        goal,
        Certificate { controller, belief_grid: grid, is_final: true },
        context,
    ) {
        Ok(bounds) => Ok((bounds.low == bounds.high).then(|| bounds.certificate.clone())),
        Err(Failure::Stopped(error)) => Err(error),
        Err(Failure::Rejected(_)) => Ok(None),
    }
}

/// The exact beliefs and belief updates that a floating-point grid approximates.
struct ExactGrid<'a> {
    goal: &'a Goal<'a>,
    grid: &'a BeliefGrid<'a>,
    beliefs: Vec<Weights>,
    steps: FxHashMap<(usize, u32), Step>,
}

impl ExactGrid<'_> {
    fn get_step(
        &mut self,
        point: usize,
        action: u32,
        context: &Context<'_>,
    ) -> Result<&Step, Stop> {
        if !self.steps.contains_key(&(point, action)) {
            let step = self.goal.pomdp.update_belief(&self.beliefs[point], action, context)?;
            self.steps.insert((point, action), step.unwrap_or_default());
        }
        Ok(&self.steps[&(point, action)])
    }

    fn compute_weights(
        &mut self,
        successor: usize,
        context: &Context<'_>,
    ) -> Result<Weights, Stop> {
        Ok(match self.grid.successors[successor].source {
            Source::Root(root) => self.goal.roots[root].clone(),
            Source::Step { point, action, observation } => self
                .get_step(point, action, context)?
                .successors
                .get(&observation)
                .cloned()
                .unwrap_or_default(),
        })
    }

    /// The exact interpolation coefficients of successor `index`, over the points and corners that
    /// the floating-point solution uses.
    fn solve_coefficients(
        &mut self,
        index: usize,
        context: &Context<'_>,
    ) -> Result<Option<InterpolationWeights>, Stop> {
        let (weights, corner_count) =
            (self.compute_weights(index, context)?, self.goal.pomdp.state_count());
        let points = find_used_points(self.grid, &self.grid.successors[index]);
        if points.iter().all(|&point| (point as usize) < corner_count) {
            return Ok(Some(InterpolationWeights::new()));
        }
        let weight_in = |point: &u32, state: u32| {
            let entry = self.beliefs[*point as usize].iter().find(|(known, _)| *known == state);
            entry.map_or_else(Number::zero, |(_, weight)| weight.clone().into())
        };
        let constraint = |(state, weight): (u32, Rational)| Constraint {
            weights: points.iter().map(|point| weight_in(point, state)).collect(),
            relation: Relation::Equal,
            bound: weight.into(),
        };
        let constraints: Vec<Constraint> = weights.into_iter().map(constraint).collect();
        let objective = vec![Number::zero(); points.len()];
        let Solution::Optimal { point: coefficients, .. } =
            simplex::maximize(&objective, &constraints, context)?
        else {
            return Ok(None);
        };
        let coefficients = points.into_iter().zip(coefficients.iter().map(to_rational));
        Ok(Some(
            coefficients
                .filter(|(point, coefficient)| {
                    *point as usize >= corner_count && !coefficient.is_zero()
                })
                .collect(),
        ))
    }
}

/// The points that contribute more than `ROUNDING_THRESHOLD` of some state's weight in `successor`.
fn find_used_points(grid: &BeliefGrid<'_>, successor: &Successor) -> Vec<u32> {
    let state_weight = |state: u32| {
        successor.weights[successor.weights.partition_point(|&(other, _)| other < state)].1
    };
    let is_significant = |&&(point, coefficient): &&(u32, f64)| {
        grid.beliefs[point as usize]
            .iter()
            .any(|&(state, weight)| coefficient * weight > ROUNDING_THRESHOLD * state_weight(state))
    };
    successor.coefficients.iter().filter(is_significant).map(|&(point, _)| point).collect()
}

fn build_exact_grid(
    goal: &Goal<'_>,
    model: &FloatPomdp,
    grid: &BeliefGrid<'_>,
    context: &Context<'_>,
) -> Result<Option<bounds::BeliefGrid>, Stop> {
    let order = grid.find_reachable_points().order;
    if order.len() > model.state_count() + MAX_POINTS {
        return Ok(None);
    }
    let mut exact_grid = ExactGrid { goal, grid, beliefs: Vec::new(), steps: FxHashMap::default() };
    for (index, point) in grid.points.iter().enumerate() {
        let corner = || Ok(vec![(index as u32, Rational::one())]);
        let mut belief = point
            .origin
            .map_or_else(corner, |origin| exact_grid.compute_weights(origin, context))?;
        let mass: Rational = belief.iter().map(|(_, weight)| weight).sum();
        belief.iter_mut().for_each(|(_, weight)| *weight /= &mass);
        if belief.iter().any(|(_, weight)| weight.bits() > MAX_WEIGHT_BITS) {
            return Ok(None);
        }
        exact_grid.beliefs.push(belief);
    }
    // The interpolations reachable under the best actions must be exact. The others need only be
    // feasible.
    let mut interpolations = FxHashMap::default();
    let visited = grid
        .compute_occupancies(context)?
        .into_iter()
        .flat_map(|(point, _)| grid.get_best_successors(point));
    for successor in grid.roots().chain(visited) {
        let Some(coefficients) = exact_grid.solve_coefficients(successor, context)? else {
            return Ok(None);
        };
        interpolations.insert(successor, coefficients);
    }
    let beliefs = exact_grid.beliefs.clone();
    let coefficients = |successor: usize| {
        let exact = interpolations.remove(&successor).map_or_else(
            || exact_grid.solve_coefficients(successor, context),
            |known| Ok(Some(known)),
        )?;
        Ok(exact
            .unwrap_or_else(|| round_coefficients(model, &grid.successors[successor].coefficients)))
    };
    let mut exact =
        extract_reachable_grid(model, grid, |point| beliefs[point].clone(), coefficients)?;

    let mut equations = Vec::new();
    for (&point, exact_point) in order.iter().zip(&exact.points) {
        let action = grid.get_best_choice(point).map_or(0, |choice| choice.action);
        let transition = match exact.compute_transition(goal.pomdp, exact_point, action, context) {
            Ok(transition) => transition.unwrap_or_default(),
            Err(Failure::Stopped(error)) => return Err(error),
            Err(Failure::Rejected(_)) => return Ok(None),
        };
        equations.push(build_equation(goal.pomdp, transition.reward, transition.coefficients));
    }
    for (point, value) in exact.points.iter_mut().zip(linear::solve_system(equations, context)?) {
        point.value = to_rational(&value);
    }
    Ok(Some(exact))
}

/// Replaces the values of `controller` by the exact ones.
fn evaluate_controller(
    pomdp: &Pomdp,
    controller: &mut bounds::Controller,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let pairs = (0..)
        .zip(&controller.nodes)
        .flat_map(|(index, node)| node.values.keys().map(move |&state| (index, state)));
    let unknowns: BTreeMap<(u32, u32), u32> = pairs.zip(0..).collect();
    let mut equations = Vec::new();
    for &(index, state) in unknowns.keys() {
        let node = &controller.nodes[index as usize];
        let Some(choice) = pomdp.get_choice(state, node.action) else { return Ok(()) };
        let (mut reward, mut terms) = (choice.reward.clone(), Vec::new());
        for step in &choice.outcomes {
            match node
                .next
                .get(&step.observation)
                .and_then(|&next| unknowns.get(&(next, step.next)))
            {
                Some(&unknown) => terms.push((unknown, step.probability.clone())),
                None => reward += pomdp.discount() * &step.probability * pomdp.min_return(),
            }
        }
        equations.push(build_equation(pomdp, reward, terms));
    }
    let values = controller.nodes.iter_mut().flat_map(|node| node.values.values_mut());
    values
        .zip(linear::solve_system(equations, context)?)
        .for_each(|(value, exact)| *value = to_rational(&exact));
    Ok(())
}

/// The equation whose right side is `reward` plus the discounted sum of `terms`, which may repeat
/// an unknown.
fn build_equation(
    pomdp: &Pomdp,
    reward: Rational,
    terms: impl IntoIterator<Item = (u32, Rational)>,
) -> Equation {
    let mut sums = BTreeMap::<usize, Rational>::new();
    terms
        .into_iter()
        .for_each(|(unknown, weight)| *sums.entry(unknown as usize).or_default() += weight);
    let terms =
        sums.into_iter().map(|(unknown, sum)| (unknown, Number::from(sum * pomdp.discount())));
    Equation {
        constant: reward.into(),
        terms: terms.filter(|(_, weight)| !weight.is_zero()).collect(),
    }
}

fn to_rational(number: &Number) -> Rational {
    number.as_rational().cloned().unwrap_or_default()
}
