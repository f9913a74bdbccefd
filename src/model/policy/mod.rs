//! Implementations of `Policy`: controllers, mixed policies and built-in policies.

mod built_in_policies;
mod canonical_policy;
mod controller;
mod downcast;
mod indexed_memory;
mod likelihood_ratio;
mod markov_policy;
mod memory_distribution;
mod mixed_policy;
mod partial_markov_policy;

pub use built_in_policies::BuiltInPolicy;
pub use canonical_policy::{CanonicalPolicy, PartialController, PolicyResolver};
pub use controller::{Controller, ControllerNode, extend_schedule};
pub use likelihood_ratio::LikelihoodRatioPolicy;
pub use markov_policy::MarkovPolicy;
pub use memory_distribution::MemoryDistribution;
pub use mixed_policy::MixedPolicy;
pub use partial_markov_policy::PartialMarkovPolicy;
