//! Typed analyses: each takes models and an objective, and returns a value that the kernel's facts
//! establish. The theorem that an analysis applies stands in its doc comment.
//!
//! Analyses write no proof text. They report [`evidence`] to an observer, which returns nothing.
//! Each module may use only the modules that are declared before it, except for `evidence`.

pub mod context;

pub mod partition;

pub mod model_ref;

pub mod named_policy;

pub mod rooted_environment;

pub mod state_space;

pub mod bounds;

pub mod expected_return;

pub mod reachability;

pub mod state_distribution;

pub mod average_reward;

pub mod return_statistics;

pub mod found_policy;

pub mod information_relaxation;

pub mod policy_dependent;

pub mod optimality;

pub mod constrained;

pub mod gittins;

pub mod history;

pub mod enumeration;

pub mod trace_equivalence;

pub mod learnability;

pub mod stochastic_game;

pub mod inframeasure;

pub mod credal;

pub mod credal_learning;

pub mod supra_learning;

pub mod evidence;

#[cfg(test)]
mod test_support;
