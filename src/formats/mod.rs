//! Readers of other model formats: Cassandra's `.pomdp` and `.mdp`, and the JSON of Gymnasium and
//! the MDP Toolbox.

mod arrays;
mod cassandra;
mod distribution;
mod doubles;
mod json;
mod limits;
mod number_literals;
mod tabular;
mod text;

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Sources};
use crate::model::{Environment, Objective, SymbolTable, Value};
pub use arrays::read_arrays;
pub(crate) use number_literals::read_literal;
use text::Text;

/// A model read from another format.
pub struct ImportedModel {
    /// The environment, or mdp.
    pub environment: Arc<dyn Environment>,
    /// Its observations, as declared. An mdp has none.
    pub observations: Vec<Value>,
    /// The objective that the file states or implies.
    pub objective: Objective,
}

/// Whether `path` has the extension of a supported model format.
pub fn is_model_file(path: &Path) -> bool {
    ["pomdp", "mdp", "json"].iter().any(|extension| has_extension(path, extension))
}

/// Reads the source with index `file`, and declares its names in `symbols`.
pub fn read_model(
    file: u32,
    sources: &Sources,
    symbols: &mut SymbolTable,
) -> Result<ImportedModel, Diagnostic> {
    let source = sources.get_file(file);
    let text = Text { file, source: &source.text };
    if has_extension(Path::new(&source.name), "json") {
        json::read(text)
    } else {
        cassandra::read(text, symbols)
    }
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}
