//! Instantiates a PRISM model with its constants, and runs it as an environment.

mod action_list;
mod constructor;
mod environment;
mod expression_table;
mod guard_index;
mod initial_states;
mod instance;
mod step;
mod transitions;

pub use constructor::{
    BoundProperty, EnvironmentConstructor, PropertyConstructor, UnsupportedProperty,
};
pub use environment::{EnvironmentOptions, PayoffSource, PrismEnvironment, StateTest, Termination};
