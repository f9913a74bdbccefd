//! The upper bound: a finite belief grid in which every successor belief is interpolated.
//!
//! The optimal value V of an unnormalised belief w is the maximum, over policies, of a linear
//! function of w. So V(λw) = λV(w) and V(w + w') ≤ V(w) + V(w'): knowing which summand applies
//! cannot decrease the value.

use std::collections::BTreeMap;

use num_traits::{One, Zero};
use serde::{Deserialize, Serialize};

use super::pomdp::sum_weights;
use super::{CheckOutcome, Goal, Pomdp, Rejection, Weights, add_product, require_condition};
use crate::kernel::Failure;
use crate::math::Rational;
use crate::model::Context;

/// (point index, coefficient) pairs of an interpolation. The remaining weight is assigned to the
/// corners.
pub type InterpolationWeights = Vec<(u32, Rational)>;

/// A grid of beliefs with upper bounds on their values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BeliefGrid {
    /// The interpolation of each of the goal's roots.
    pub roots: Vec<InterpolationWeights>,
    /// The points. The first are the corners: the point mass on each hidden state, in order.
    pub points: Vec<Point>,
}

/// One belief of a [`BeliefGrid`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Point {
    /// Its weights, which need not sum to 1.
    pub belief: Weights,
    /// A claimed upper bound on the optimal value of `belief`.
    pub value: Rational,
    /// The interpolations of its successors, sorted by action and then observation. An omitted
    /// successor is interpolated by corners alone.
    #[serde(rename = "splits")]
    pub interpolations: Vec<Interpolation>,
}

/// The interpolation of one successor of a [`Point`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interpolation {
    /// The index of the action.
    pub action: u32,
    /// The index of the observation.
    pub observation: u32,
    /// The interpolation coefficients.
    #[serde(rename = "shares")]
    pub coefficients: InterpolationWeights,
}

impl Point {
    /// The interpolation coefficients of the successor for `action` and `observation`.
    fn get_coefficients(&self, action: u32, observation: u32) -> &[(u32, Rational)] {
        let key = |interpolation: &Interpolation| (interpolation.action, interpolation.observation);
        let index = self.interpolations.binary_search_by_key(&(action, observation), key);
        index.map_or(&[], |index| &self.interpolations[index].coefficients)
    }
}

/// An action at a [`Point`], in the finite MDP whose states are the points.
#[derive(Clone, Debug, Default)]
pub struct Transition {
    /// The reward.
    pub reward: Rational,
    /// The coefficient of each point, including corners, summed over the successors.
    pub coefficients: BTreeMap<u32, Rational>,
}

impl BeliefGrid {
    /// The transition of `action` at `point`, or `None` unless the action is available in every
    /// state of the point.
    pub fn compute_transition(
        &self,
        pomdp: &Pomdp,
        point: &Point,
        action: u32,
        context: &Context<'_>,
    ) -> Result<Option<Transition>, Failure<Rejection>> {
        let Some(step) = pomdp.update_belief(&point.belief, action, context)? else {
            return Ok(None);
        };
        let mut coefficients = BTreeMap::new();
        for (&observation, weights) in &step.successors {
            self.add_interpolation(
                &mut coefficients,
                weights,
                point.get_coefficients(action, observation),
                context,
            )?;
        }
        Ok(Some(Transition { reward: step.reward, coefficients }))
    }

    /// The reward of `transition` plus the discounted values of its points.
    pub fn compute_backup(
        &self,
        pomdp: &Pomdp,
        transition: &Transition,
        context: &Context<'_>,
    ) -> Result<Rational, Failure<Rejection>> {
        let mut backup = transition.reward.clone();
        add_product(
            &mut backup,
            pomdp.discount(),
            &self.interpolate_value(&transition.coefficients, context)?,
            context,
        )?;
        Ok(backup)
    }

    /// Adds to `sum` an exact interpolation of `weights`: the given `coefficients`, and corners for
    /// the remainder.
    fn add_interpolation(
        &self,
        sum: &mut BTreeMap<u32, Rational>,
        weights: &Weights,
        coefficients: &[(u32, Rational)],
        context: &Context<'_>,
    ) -> CheckOutcome<()> {
        let mut remaining: BTreeMap<u32, Rational> = weights.iter().cloned().collect();
        for (index, coefficient) in coefficients {
            require_condition(coefficient.sign().is_ge(), Rejection::NegativeCoefficient(*index))?;
            let negated = -coefficient;
            for (state, weight) in &self.get_point(*index)?.belief {
                add_product(remaining.entry(*state).or_default(), &negated, weight, context)?;
            }
        }
        if let Some((&state, weight)) = remaining.iter().find(|(_, weight)| weight.sign().is_lt()) {
            return Err(Failure::Rejected(Rejection::ExceedsBelief { state, excess: -weight }));
        }
        for (index, coefficient) in coefficients
            .iter()
            .cloned()
            .chain(remaining)
            .filter(|(_, coefficient)| !coefficient.is_zero())
        {
            add_product(sum.entry(index).or_default(), &coefficient, &Rational::one(), context)?;
        }
        Ok(())
    }

    fn interpolate_value(
        &self,
        coefficients: &BTreeMap<u32, Rational>,
        context: &Context<'_>,
    ) -> CheckOutcome<Rational> {
        let mut value = Rational::zero();
        for (index, coefficient) in coefficients {
            add_product(&mut value, coefficient, &self.get_point(*index)?.value, context)?;
        }
        Ok(value)
    }

    fn get_point(&self, index: u32) -> CheckOutcome<&Point> {
        self.points.get(index as usize).ok_or(Failure::Rejected(Rejection::Malformed))
    }

    fn check_beliefs(&self, state_count: usize) -> CheckOutcome<()> {
        require_condition(self.points.len() >= state_count, Rejection::Malformed)?;
        for (index, Point { belief, .. }) in self.points.iter().enumerate() {
            let is_ascending = belief.is_sorted_by(|(earlier, _), (later, _)| earlier < later);
            let exists = belief.iter().all(|&(state, _)| (state as usize) < state_count);
            require_condition(is_ascending && exists, Rejection::Malformed)?;
            let is_positive = belief.iter().all(|(_, weight)| weight.sign().is_gt());
            require_condition(is_positive && !belief.is_empty(), Rejection::NotABelief(index))?;
            let is_corner = *belief == [(index as u32, Rational::one())];
            require_condition(is_corner || index >= state_count, Rejection::NotACorner(index))?;
        }
        Ok(())
    }
}

/// Theorem. Suppose that no action at any point has a backup that exceeds the point's value by more
/// than ε ≥ 0 times its mass. Then V of any unnormalised belief is at most the value of an
/// interpolation of it, plus ε times its mass times the horizon.
pub(super) fn check_upper_bound(
    goal: &Goal<'_>,
    grid: &BeliefGrid,
    context: &Context<'_>,
) -> CheckOutcome<Rational> {
    let Goal { pomdp, roots } = *goal;
    require_condition(grid.roots.len() == roots.len(), Rejection::Malformed)?;
    grid.check_beliefs(pomdp.state_count())?;

    let mut excess = Rational::zero();
    for point in &grid.points {
        let mass = sum_weights(&point.belief, context)?;
        for choice in pomdp.choices(point.belief[0].0) {
            let Some(transition) = grid.compute_transition(pomdp, point, choice.action, context)?
            else {
                continue;
            };
            let backup = grid.compute_backup(pomdp, &transition, context)?;
            if backup > point.value {
                excess = excess.max((backup - &point.value) / &mass);
            }
        }
    }

    let (mut start, mut high) = (BTreeMap::new(), Rational::zero());
    let error_margin = excess * pomdp.horizon();
    for (root, coefficients) in roots.iter().zip(&grid.roots) {
        grid.add_interpolation(&mut start, root, coefficients, context)?;
        add_product(&mut high, &sum_weights(root, context)?, &error_margin, context)?;
    }
    Ok(high + grid.interpolate_value(&start, context)?)
}
