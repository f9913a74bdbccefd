//! The maximin gain of a credal set, and the learnability of a class of credal sets.

mod bayes_optimal;
mod class;
mod learnable;
mod learns;
mod maximin_gain;
mod optimum;

pub use bayes_optimal::is_learned_by_bayes_optimal;
pub use learnable::{
    ClassSolution, compute_environment_limit_regret, compute_limit_regret, is_learnable,
};
pub use learns::is_learned_by;
pub use maximin_gain::{SolvedCredalSet, compute_maximin_gain};
pub use optimum::ProcessOptimum;

/// What the long-run analyses of credal sets establish.
pub enum Evidence<'a> {
    /// The maximin gain of a credal set.
    MaximinGain(&'a SolvedCredalSet),
    /// The same, as a premise of another result.
    HypothesisGain(&'a SolvedCredalSet),
    /// The class has only the hypothesis with this name.
    SingleHypothesis(&'a str),
    /// The limit of the regret is 0.
    Learnable(&'a ClassSolution),
    /// The limit of the regret is positive.
    Unlearnable(&'a ClassSolution),
    /// The exact limit of the regret.
    LimitRegret(&'a ClassSolution),
    /// Whether the Bayes-optimal policies learn, given the learnability of the prior's support.
    BayesOptimalFamily { is_learnable: bool },
}
