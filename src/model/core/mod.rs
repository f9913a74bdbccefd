//! Values, errors and budgets, and the traits that environments and policies implement.

mod budget;
mod cancellation;
mod comparable_kinds;
mod context;
mod cost;
mod deferred_call;
mod distribution;
mod environment;
mod error;
mod history;
mod object;
mod object_kind;
mod objective;
mod policy;
mod query_handler;
mod query_id;
mod relations;
mod symbol;
mod symbolic_map;
mod table;
mod value;

pub use budget::{Allowance, Budget};
pub use cancellation::CancellationToken;
pub(crate) use comparable_kinds::{check_kind_among, check_kinds, find_kind_mismatch};
pub use context::Context;
pub use cost::estimate_value_bytes;
pub(crate) use cost::{estimate_arithmetic_work, estimate_number_bytes, estimate_reduction_work};
pub use deferred_call::{DeferredCall, DeferredExpression};
pub use distribution::{
    Weighted, check_probability_sum, is_positive_probability, normalize, read_distribution,
};
pub(super) use environment::NoPrediction;
pub use environment::{
    Adversary, ChoiceVisitor, Environment, Game, InitialChoiceGame, Observability, Outcome,
    Outcomes, PolicyDependent, Prediction, Start, get_chain_action,
};
pub use error::{Stop, UndecidedReason};
pub use history::History;
pub use object::{Object, Recipe};
pub use object_kind::ObjectKind;
pub use objective::{Objective, Sense};
pub use policy::{Decision, Policy, View};
pub use query_handler::{
    ComparedEntry, Comparison, EvaluationMode, OperandKind, QueryBinder, QueryCall, QueryHandler,
    QuerySignature,
};
pub use query_id::{QueryId, QueryOption};
pub use relations::sort_and_deduplicate;
pub use symbol::{Symbol, SymbolTable};
pub use symbolic_map::SymbolicMap;
pub use table::Table;
pub use value::Value;
