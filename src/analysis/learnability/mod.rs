//! Whether the normalised regret in a class of environments can tend to 0 as the discount tends
//! to 1, and its limit if it cannot.

mod class;
mod learnable;
mod learns;
mod limit_regret;
#[cfg(test)]
mod tests;

use super::named_policy::NamedPolicy;
use super::rooted_environment::RootedEnvironment;
use crate::kernel::learning::learnable::Family;
use crate::kernel::learning::limit::RegretLimit;
use crate::kernel::learning::revealing::RevealingMdp;
use crate::math::Number;
use crate::model::Sense;
pub use class::{EnvironmentClass, MemoizedClass, SolvedClass, solve_class};
pub use learnable::is_learnable;
pub use learns::{
    ValueLimits, are_regrets_vanishing, compute_policy_limit, compute_return_limit,
    compute_value_limits, create_limit_objective, depends_on_discount, is_learned_by,
};
pub use limit_regret::compute_limit_regret;

/// What the learnability analyses establish.
pub enum Evidence<'a> {
    /// The class has this one member, which has an optimal policy for each discount.
    SingleEnvironment(&'a RootedEnvironment),
    /// `family` learns `class`.
    Learnable { class: &'a SolvedClass, family: &'a Family },
    /// The members at the initial node of `revealing_mdp` cannot be learned together.
    Unlearnable { class: &'a SolvedClass, revealing_mdp: &'a RevealingMdp },
    /// The regret of `agent` tends to 0 in every member. `limits` has an entry for each.
    VanishingRegret { agent: &'a NamedPolicy, sense: Sense, limits: &'a [ValueLimits] },
    /// The regret of `agent` tends to `regret`, which is not 0, in one member.
    NonzeroRegret {
        agent: &'a NamedPolicy,
        sense: Sense,
        limits: &'a ValueLimits,
        regret: &'a Number,
    },
    /// Bounds on the limit of the minimax regret if `is_minimax`, or else of the least Bayes regret.
    LimitRegret { class: &'a SolvedClass, limit: &'a RegretLimit, is_minimax: bool },
}
