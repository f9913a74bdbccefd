//! The kinds of model that a query argument may be.

use std::sync::Arc;

use crate::model::{Environment, Game, PolicyDependent, Value};

/// A value, classified by the analyses that apply to it.
#[derive(Clone, Copy)]
pub enum ModelRef<'a> {
    Environment(&'a Arc<dyn Environment>),
    /// An environment that reads the agent's policy.
    PolicyDependent(&'a Arc<dyn PolicyDependent>),
    /// A supra-MDP, whose adversary chooses in `step`.
    Game(&'a Arc<dyn Game>),
    /// A hypothesis, an inframeasure, or a value that is no model.
    Other,
}

impl ModelRef<'_> {
    pub fn from_value(value: &Value) -> ModelRef<'_> {
        let environment = value.payload().map(ModelRef::Environment);
        let policy_dependent = || value.payload().map(ModelRef::PolicyDependent);
        let game = || value.payload().map(ModelRef::Game);
        environment.or_else(policy_dependent).or_else(game).unwrap_or(ModelRef::Other)
    }
}

/// Whether `value` is an environment that reads the agent's policy.
pub fn is_policy_dependent(value: &Value) -> bool {
    matches!(ModelRef::from_value(value), ModelRef::PolicyDependent(_))
}

/// Whether `value` is a supra-MDP.
pub fn is_game(value: &Value) -> bool {
    matches!(ModelRef::from_value(value), ModelRef::Game(_))
}
