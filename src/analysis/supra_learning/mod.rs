//! The maximin gain of a supra-MDP, and the learnability of a class of supra-MDPs.
//!
//! A plain environment is a supra-MDP with one pick at each step, whose states are its beliefs. A
//! stationary deterministic strategy attains the maximin value, so `deterministic` changes no result.

mod hypothesis;
mod learnable;
mod learns;
mod single_pick;
mod undecided_reason;

use crate::kernel::supra_learning::Learnability;
use crate::kernel::supra_learning::class::{SolvedHypothesis, SupraClass};
use crate::math::Number;
use crate::model::Sense;
pub use hypothesis::compute_maximin_gain;
pub use learnable::{compute_limit_regret, is_learnable};
pub use learns::is_learned_by;

/// What the long-run analyses of supra-MDPs establish.
pub enum Evidence<'a> {
    /// The maximin gains of `hypothesis`.
    MaximinGains { hypothesis: &'a SolvedHypothesis, sense: Sense },
    /// The kernel's result about `class`, which is not [`Learnability::Unknown`].
    Learnability { class: &'a SupraClass, learnability: &'a Learnability },
    /// Bounds on the limit of the minimax regret if `is_minimax`, or else of the least Bayes regret.
    LimitRegret { low: &'a Number, high: &'a Number, is_minimax: bool },
}
