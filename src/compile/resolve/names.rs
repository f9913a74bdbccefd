//! The table of top-level names.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::prism_call::PrismResolution;
use crate::compile::ir::{FunctionDef, ModelDef};
use crate::compile::program::Dependencies;
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::model::{Symbol, SymbolTable};
use crate::syntax::tree::Name;

/// The definition that a top-level name resolves to.
#[derive(Clone)]
pub(in crate::compile) enum Resolution {
    Symbol(Symbol),
    Let(usize),
    /// A model with no parameters, which is stored as a `let`.
    Instance(usize),
    Param(usize),
    Function(Arc<FunctionDef>, Dependencies),
    Model(Arc<ModelDef>, Dependencies),
    Prism(PrismResolution),
}

/// The names and symbols declared so far.
#[derive(Default)]
pub struct NameTable {
    declared: FxHashMap<String, (Resolution, Span)>,
    /// The names of the standard library, which user declarations shadow.
    library: FxHashMap<String, Resolution>,
    pub(super) symbols: SymbolTable,
}

impl NameTable {
    pub(super) fn get(&self, name: &str) -> Option<&Resolution> {
        self.declared.get(name).map(|(resolution, _)| resolution).or_else(|| self.library.get(name))
    }

    pub(super) fn iter_names(&self) -> impl Iterator<Item = &str> {
        let names = self.declared.keys().chain(self.library.keys()).map(String::as_str);
        names.chain(self.symbols.iter().map(|symbol| -> &str { symbol.name() }))
    }

    pub(super) fn declare(
        &mut self,
        name: &Name,
        resolution: Resolution,
        sources: &Sources,
    ) -> Result<(), Diagnostic> {
        match self.declared.insert(name.text.clone(), (resolution, name.span)) {
            None => Ok(()),
            Some((_, first_span)) => Err(sources.make_duplicate_error(
                &format!("`{}`", name.text),
                name.span,
                first_span,
            )),
        }
    }

    /// Declares the symbol `name`, unless it exists. If `is_quoted`, the identifier is not
    /// reserved.
    pub(super) fn declare_symbol(
        &mut self,
        name: &Name,
        is_quoted: bool,
        sources: &Sources,
    ) -> Result<Symbol, Diagnostic> {
        let symbol = self.symbols.declare(&name.text);
        if !is_quoted && !matches!(self.get(&name.text), Some(Resolution::Symbol(_))) {
            self.declare(name, Resolution::Symbol(symbol), sources)?;
        }
        Ok(symbol)
    }

    /// Imports the names of the standard `library`, except those that start with `_`.
    pub(super) fn import_library(&mut self, library: NameTable) {
        let public = library.declared.into_iter().filter(|(name, _)| !name.starts_with('_'));
        self.library.extend(public.map(|(name, (resolution, _))| (name, resolution)));
    }
}

/// Adds to `diagnostic` the candidate that is nearest to `input_name`, if its edit distance is at
/// most a third of that name's length.
pub fn add_suggestion<'a>(
    diagnostic: Diagnostic,
    input_name: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    diagnostic.with_suggestion(input_name, input_name.chars().count() / 3, candidates)
}
