//! Bounds on infinite-horizon expected returns when the reachable graph cannot be fully explored.
//!
//! With finitely many hidden states, a controller bounds the optimal value from below and a belief
//! grid bounds it from above. Otherwise only [`truncation`] applies.

mod belief_grid;
mod canonical;
mod controller;
mod pomdp;
#[cfg(test)]
mod tests;
pub mod truncation;

use serde::{Deserialize, Serialize};

use super::{Fact, Failure, Prover, require_condition};
use crate::math::Rational;
use crate::model::{Context, Stop};
pub use belief_grid::{BeliefGrid, Interpolation, InterpolationWeights, Point, Transition};
pub use canonical::ExactBounds;
pub use controller::{Controller, Node};
pub use pomdp::{Choice, Outcome, Pomdp, Step, Weights};

/// The sum of the optimal expected discounted returns from several beliefs.
pub struct Goal<'a> {
    /// The model.
    pub pomdp: &'a Pomdp,
    /// The initial beliefs, each scaled by its probability. The agent knows which one applies.
    pub roots: &'a [Weights],
}

/// A prover's certificate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Certificate {
    /// A policy, for the lower bound.
    pub controller: Controller,
    /// Beliefs that interpolate all others, for the upper bound.
    #[serde(rename = "cover")]
    pub belief_grid: BeliefGrid,
    /// The prover's unchecked claim that further refinement would not tighten the bounds. No
    /// verdict depends on it.
    pub is_final: bool,
}

/// Why a certificate is rejected. Incorrect values are not rejected: they only widen the bounds.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    /// A list has the wrong length or order, or an index out of range.
    #[error("its dimensions or indices do not match the model")]
    Malformed,
    /// A node has a value in a state in which its action is not available.
    #[error("node {node} takes an action that is not available in state {state}")]
    Unavailable {
        /// The node.
        node: usize,
        /// The hidden state.
        state: u32,
    },
    /// A point has no weights, or one that is not positive.
    #[error("point {0} is not a belief")]
    NotABelief(usize),
    /// The grid does not begin with the point mass on each state, in order.
    #[error("point {0} is not the point mass on state {0}")]
    NotACorner(usize),
    /// An interpolation has a negative coefficient for this point.
    #[error("a convex combination has a negative weight on point {0}")]
    NegativeCoefficient(u32),
    /// An interpolation puts more weight on a state than the interpolated belief does.
    #[error("a convex combination exceeds its belief in state {state} by {excess}")]
    ExceedsBelief {
        /// The hidden state.
        state: u32,
        /// The excess weight.
        excess: Rational,
    },
}

/// Bounds on the goal's value, with the certificate that proves them.
#[derive(Clone, Debug)]
pub struct Bounds {
    /// A lower bound on the controller's expected return.
    pub low: Rational,
    /// An upper bound on every policy's expected return.
    pub high: Rational,
    /// The certificate.
    pub certificate: Certificate,
}

type CheckOutcome<T> = Result<T, Failure<Rejection>>;

/// Requests a certificate for `goal` from `prover`, and checks it.
pub fn prove_bounds(
    goal: &Goal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Bounds>, Stop> {
    match super::request_certificate(prover, super::Goal::PomdpBounds(goal), context)? {
        super::Certificate::PomdpBounds(certificate) => {
            Ok(check_bounds(goal, certificate, context)?)
        }
        _ => Err(super::make_wrong_family_error()),
    }
}

/// Checks a certificate against a goal.
pub fn check_bounds(
    goal: &Goal<'_>,
    certificate: Certificate,
    context: &Context<'_>,
) -> Result<Fact<Bounds>, Failure<Rejection>> {
    let low = controller::check_lower_bound(goal, &certificate.controller, context)?;
    let high = belief_grid::check_upper_bound(goal, &certificate.belief_grid, context)?;
    Ok(Fact(Bounds { low, high, certificate }))
}

/// Adds `left * right` to `sum`, and charges the budget according to the operands' bit lengths.
fn add_product(
    sum: &mut Rational,
    left: &Rational,
    right: &Rational,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let word_count = (sum.bits() + left.bits() + right.bits()) / 64;
    context.budget.charge_work(20 + 60 * word_count + word_count * word_count / 2)?;
    *sum += left * right;
    Ok(())
}
