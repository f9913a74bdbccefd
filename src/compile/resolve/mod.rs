//! Name resolution, which completes before evaluation starts.

mod assertion;
mod binder;
mod body;
mod call;
mod declaration;
mod expression;
mod function;
mod import;
mod imported_objective;
mod literal;
mod model;
mod names;
mod param;
mod prism_call;
mod prism_file;
mod resolver;

pub use import::ProgramLoader;
pub use names::NameTable;
pub use resolver::Resolver;
