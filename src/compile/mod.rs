//! Compiles and runs syntax trees: resolves names, evaluates expressions, and instantiates model
//! declarations as environments and policies.

mod built_in;
mod bytecode;
mod evaluator;
mod instance;
mod interpreter;
pub(crate) mod ir;
mod limits;
pub mod prism;
mod program;
mod resolve;
mod source;
mod source_loader;

pub use crate::syntax::tree::AssertionKind as StatementKind;
#[cfg(feature = "cli")]
pub(crate) use built_in::BuiltIn;
pub use evaluator::Evaluator;
pub use program::{CompiledStatement, Expression, Program};
pub use source::{
    is_markdown, is_notebook, is_prism_file, read_stream, read_text, read_text_with_limit,
};
pub use source_loader::{FileSystemLoader, MemoryLoader, SourceLoader};
