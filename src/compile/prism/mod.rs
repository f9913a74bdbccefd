//! PRISM models and properties. Their expressions are lowered to the IR, and run in the bytecode VM.

mod definition;
mod lower;
mod runtime;

pub use definition::{
    ConstantExpression, Filter, FilterOperator, ModelDefinition, PathGoal, PathOperator,
    PathQuantity, StateFormula, Term, UntilFormula,
};
pub(super) use lower::PrismCompiler;
pub use runtime::{
    BoundProperty, EnvironmentOptions, PayoffSource, PrismEnvironment, StateTest, Termination,
};
pub(super) use runtime::{EnvironmentConstructor, PropertyConstructor, UnsupportedProperty};
