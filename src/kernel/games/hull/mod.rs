//! Whether an sa-measure lies in a convex hull plus the cone of sa-measures.

use num_traits::One;
use serde::{Deserialize, Serialize};

use super::{Certificate, Rejection};
use crate::kernel::weights::find_distribution_error;
use crate::kernel::{
    Fact, Failure, Prover, compute_dot_product, get_checking_context, require_condition,
};
use crate::math::{Cell, Number, Relation};
use crate::model::{Context, Stop};

/// A signed measure on the outcomes 0, 1, ..., with an offset.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// The mass of each outcome.
    pub masses: Vec<Number>,
    /// The offset b.
    pub offset: Number,
}

impl Point {
    fn is_constant(&self) -> bool {
        self.masses.iter().chain([&self.offset]).all(Number::is_constant)
    }

    /// m(f) + b, where f is `function`.
    pub fn compute_expectation(&self, function: &[Number]) -> Number {
        compute_dot_product(&self.masses, function) + &self.offset
    }

    /// The offset plus the negative masses: the minimum of m(f) + b over f between 0 and 1. The
    /// point is an sa-measure if this is not negative.
    pub fn compute_min_expectation(&self, cell: &Cell) -> Result<Number, Stop> {
        let mut minimum = self.offset.clone();
        for mass in &self.masses {
            if cell.holds(mass, Relation::Less)? {
                minimum += mass;
            }
        }
        Ok(minimum)
    }
}

/// Whether a point is a mixture of the generators plus an sa-measure. All have the same outcomes.
pub struct Goal<'a> {
    /// The point.
    pub point: &'a Point,
    /// The generators. There is at least one.
    pub generators: &'a [&'a Point],
}

/// The result of a membership query, with its certificate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Membership {
    /// The point is a member, with these weights on the generators.
    Inside(Vec<Number>),
    /// The point is not a member: its expectation of this function is less than every generator's.
    Outside(Vec<Number>),
}

/// Requests a membership certificate from `prover`, and checks it.
pub fn prove_membership(
    goal: &Goal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Membership>, Stop> {
    Ok(match super::request_certificate(&super::Goal::Membership(goal), prover, context)? {
        Certificate::Membership(membership) => check_membership(goal, membership, context),
        _ => Err(Failure::Rejected(Rejection::Malformed)),
    }?)
}

/// Checks `membership` against `goal`.
pub fn check_membership(
    goal: &Goal<'_>,
    membership: Membership,
    context: &Context<'_>,
) -> Result<Fact<Membership>, Failure<Rejection>> {
    let is_constant = goal.generators.iter().chain([&goal.point]).all(|point| point.is_constant());
    let context = &get_checking_context(is_constant, context);
    context
        .budget
        .charge_work(40 * (goal.generators.len() * (1 + goal.point.masses.len())) as u64)?;
    match &membership {
        Membership::Inside(weights) => check_inside(goal, weights, context)?,
        Membership::Outside(function) => check_outside(goal, function, context.cell)?,
    }
    Ok(Fact(membership))
}

/// Checks that the point minus the mixture with `weights` is an sa-measure.
fn check_inside(
    goal: &Goal<'_>,
    weights: &[Number],
    context: &Context<'_>,
) -> Result<(), Failure<Rejection>> {
    require_condition(weights.len() == goal.generators.len(), Rejection::Malformed)?;
    require_condition(
        find_distribution_error(weights, context)?.is_none(),
        Rejection::NotADistribution,
    )?;
    let mut difference = goal.point.clone();
    for (weight, generator) in weights.iter().zip(goal.generators) {
        difference.offset -= weight * &generator.offset;
        difference
            .masses
            .iter_mut()
            .zip(&generator.masses)
            .for_each(|(mass, generator_mass)| *mass -= weight * generator_mass);
    }
    let is_negative =
        context.cell.holds(&difference.compute_min_expectation(context.cell)?, Relation::Less)?;
    require_condition(!is_negative, Rejection::NotDominating)
}

/// Checks that `function` separates the point from the hull. An sa-measure adds at least 0 to the
/// expectation of any f between 0 and 1, so no member has a lower expectation of f than the minimum
/// over the generators.
fn check_outside(
    goal: &Goal<'_>,
    function: &[Number],
    cell: &Cell,
) -> Result<(), Failure<Rejection>> {
    require_condition(function.len() == goal.point.masses.len(), Rejection::Malformed)?;
    for (outcome, value) in function.iter().enumerate() {
        let is_outside = cell.holds(value, Relation::Less)?
            || cell.compare(value, Relation::Greater, &Number::one())?;
        require_condition(!is_outside, Rejection::OutOfRange(outcome))?;
    }
    let point_expectation = goal.point.compute_expectation(function);
    for (index, generator) in goal.generators.iter().enumerate() {
        let separates = cell.compare(
            &point_expectation,
            Relation::Less,
            &generator.compute_expectation(function),
        )?;
        require_condition(separates, Rejection::NotSeparated(index))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
