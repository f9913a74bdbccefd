//! The queries of the language. Each decodes its arguments and calls one analysis. This module also
//! evaluates a statement in every cell and combines the results into a verdict.

mod average_option;
mod binder;
mod credal;
mod derivative;
mod enumeration;
mod event;
mod history;
mod inframeasure;
mod learnability;
mod limits;
mod long_run_limits;
mod markov_chain;
mod mdp;
mod names;
mod objectives;
mod operators;
mod optimality;
mod parameter_sweep;
mod parameter_synthesis;
mod piecewise;
mod prism;
mod query_context;
mod reachability;
mod registry;
mod return_statistics;
mod session;
mod statement_state;
mod trace_equivalence;
mod value_tables;
mod values;
mod verdict;

pub use event::{QueryEvent, QueryObserver};
pub use names::{ValueNamer, is_printed_as_example, to_printable};
pub use piecewise::{Piece, format_condition, is_point, merge_pieces};
pub use registry::SIGNATURES;
pub use session::Session;
pub use statement_state::StatementState;
pub use verdict::{Conclusion, evaluate_statement};
