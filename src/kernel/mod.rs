//! The kernel: it checks solvers' certificates in exact arithmetic. Only it constructs a [`Fact`].
//!
//! Each family of rules has a `Goal`, a `Certificate`, a typed `Rejection` and a `check`.

#[doc(hidden)]
pub mod backward_induction;
#[doc(hidden)]
pub mod bounds;
mod elimination;
#[doc(hidden)]
pub mod expected_return;
#[doc(hidden)]
pub mod games;
#[doc(hidden)]
pub mod learning;
#[doc(hidden)]
pub mod maximin;
pub(crate) mod simplex;
#[doc(hidden)]
pub mod supra_learning;
#[cfg(test)]
mod tests;
mod weights;

use std::fmt::Display;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use crate::math::{Cell, SignError};
use crate::model::{Context, Stop};
pub(crate) use elimination::{Equation, PathSums, add_product, evaluate_chain};
#[doc(hidden)]
pub use weights::compute_dot_product;

/// A result that the kernel has verified throughout the cell in which it was requested.
#[derive(Clone, Debug)]
pub struct Fact<T>(T);

impl<T> Deref for Fact<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A problem for which a certificate is requested from a [`Prover`].
pub enum Goal<'a> {
    /// The optimal infinite-horizon expected returns of a finite graph.
    ExpectedReturn(&'a expected_return::Goal<'a>),
    /// Average rewards and learnability.
    Learning(&'a learning::Goal<'a>),
    /// Bounds on the optimal return of a POMDP whose belief graph cannot be fully explored.
    PomdpBounds(&'a bounds::Goal<'a>),
    /// Zero-sum stochastic games, and membership in the hull of sa-measures.
    Games(&'a games::Goal<'a>),
    /// Strategies of Murphy that force regret in a class of supra-MDPs.
    SupraLearning(&'a supra_learning::class::SupraClass),
    /// The maximin over a set of environments, and membership in a convex hull.
    Maximin(&'a maximin::Goal<'a>),
}

/// A [`Prover`]'s solution to a [`Goal`]. It is untrusted until it is checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Certificate {
    /// For [`Goal::ExpectedReturn`].
    #[serde(rename = "totals")]
    ExpectedReturn(expected_return::Certificate),
    /// For [`Goal::Learning`].
    Learning(learning::Certificate),
    /// For [`Goal::PomdpBounds`].
    #[serde(rename = "hidden")]
    PomdpBounds(bounds::Certificate),
    /// For [`Goal::Games`].
    Games(games::Certificate),
    /// For [`Goal::SupraLearning`].
    SupraLearning(supra_learning::Certificate),
    /// For [`Goal::Maximin`].
    Maximin(maximin::Certificate),
}

/// An untrusted source of certificates: the solvers, or a file.
pub trait Prover {
    /// A certificate for `goal`, or the reason why none was found.
    fn prove(&self, goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop>;

    /// Whether the prover has a fixed set of certificates, so that it may answer one goal and
    /// fail on a simpler one.
    fn is_replay(&self) -> bool {
        false
    }

    /// For a replay, the prover of returns and gains on graphs with one choice at each node. It is
    /// used for a policy that a query returned, if `self` has no certificate for its chain.
    #[doc(hidden)]
    fn get_chain_prover(&self) -> Option<&dyn Prover> {
        None
    }
}

/// Why a check returned no [`Fact`].
#[derive(Debug)]
pub enum Failure<Rejection> {
    /// The certificate is invalid.
    Rejected(Rejection),
    /// The check could not finish in this cell, or within the budget.
    Stopped(Stop),
}

impl<Rejection> From<Stop> for Failure<Rejection> {
    fn from(stop: Stop) -> Self {
        Failure::Stopped(stop)
    }
}

impl<Rejection> From<SignError> for Failure<Rejection> {
    fn from(unsettled: SignError) -> Self {
        Failure::Stopped(unsettled.into())
    }
}

/// An invalid certificate leaves the claim undecided.
impl<Rejection: Display> From<Failure<Rejection>> for Stop {
    fn from(failure: Failure<Rejection>) -> Stop {
        match failure {
            Failure::Rejected(rejection) => {
                Stop::undecided(format!("the kernel rejected the certificate: {rejection}"))
            }
            Failure::Stopped(stop) => stop,
        }
    }
}

/// Fails with `rejection` unless `condition` is true.
fn require_condition<Rejection>(
    condition: bool,
    rejection: Rejection,
) -> Result<(), Failure<Rejection>> {
    if condition { Ok(()) } else { Err(Failure::Rejected(rejection)) }
}

/// Requests a certificate for `goal` from `prover`. Every error becomes [`Stop::Undecided`], so a
/// prover can neither split a cell nor report an input error.
fn request_certificate(
    prover: &dyn Prover,
    goal: Goal<'_>,
    context: &Context<'_>,
) -> Result<Certificate, Stop> {
    prover.prove(&goal, context).map_err(|stop| Stop::undecided(stop.to_string()))
}

/// The context in which to check a certificate, whose goal has no parameters if `is_constant`.
///
/// A fact about such a goal is reused in every cell. So its check must not depend on the current
/// cell, which may be empty, or on which an incorrect number may equal the correct one.
fn get_checking_context<'a>(is_constant: bool, context: &Context<'a>) -> Context<'a> {
    if is_constant { context.with_cell(Cell::without_params()) } else { *context }
}

/// The error for a certificate whose family differs from the goal's.
fn make_wrong_family_error() -> Stop {
    Failure::Rejected("it is for another kind of goal").into()
}
