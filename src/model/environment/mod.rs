//! Environments built from other environments, cached transitions, and belief updates.

mod bayes_filter;
mod belief;
mod history_mdp;
mod history_resolution;
mod mixture;
mod restart;
mod state_interner;
mod step_error;
mod transition_cache;

pub(super) use bayes_filter::{
    FilterBranch, compute_weighted_sum, extend_denominator, make_positive,
};
pub use belief::{Belief, BeliefBranch, ForwardWeights};
pub use history_mdp::HistoryMdp;
pub(super) use mixture::extend_payoff_range;
pub use mixture::{Member, Mixture, PolicyDependentMixture};
pub use restart::RestartEnvironment;
pub use state_interner::StateInterner;
pub(super) use step_error::{attach_step_note, make_hidden_availability_error};
pub use transition_cache::{CachedTransition, TransitionCache};
