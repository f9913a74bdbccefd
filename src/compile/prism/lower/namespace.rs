//! The names that a PRISM model and its properties file declare.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::syntax::prism::tree::{Constant, Declarations, Definition, Expr, Type};
use crate::syntax::tree::Name;

/// The labels that every model has.
pub const BUILT_IN_LABELS: [&str; 2] = ["init", "deadlock"];

pub enum Identifier {
    Constant(usize, Type),
    Variable(usize, Type),
    Formula(Expr),
}

#[derive(Default)]
pub struct Namespace {
    identifiers: FxHashMap<String, (Identifier, Span)>,
    /// The labels, named observables and named properties.
    quoted_names: IndexMap<String, (Arc<Expr>, Span)>,
    constant_count: usize,
}

impl Namespace {
    /// Declares and removes all `declarations`, and returns the constants among them.
    pub fn declare_all(
        &mut self,
        declarations: &mut Declarations,
        sources: &Sources,
    ) -> Result<Vec<Constant>, Diagnostic> {
        let Declarations { constants, formulas, labels } = std::mem::take(declarations);
        for Constant { name, value_type, .. } in &constants {
            let identifier = Identifier::Constant(self.constant_count, *value_type);
            self.declare_identifier(name, identifier, sources)?;
            self.constant_count += 1;
        }
        for Definition { name, value } in formulas {
            self.declare_identifier(&name, Identifier::Formula(value), sources)?;
        }
        for Definition { name, value } in labels {
            self.declare_quoted(&name, Arc::new(value), sources)?;
        }
        Ok(constants)
    }

    pub fn declare_identifier(
        &mut self,
        name: &Name,
        identifier: Identifier,
        sources: &Sources,
    ) -> Result<(), Diagnostic> {
        let previous = self.identifiers.insert(name.text.clone(), (identifier, name.span));
        check_unique(name, previous.map(|(_, span)| span), sources)
    }

    pub fn declare_quoted(
        &mut self,
        name: &Name,
        value: Arc<Expr>,
        sources: &Sources,
    ) -> Result<(), Diagnostic> {
        if BUILT_IN_LABELS.contains(&name.text.as_str()) {
            let message =
                format!("the label \"{}\" is built in, and cannot be redefined", name.text);
            return Err(Diagnostic::new(message).with_span(name.span));
        }
        let previous = self.quoted_names.insert(name.text.clone(), (value, name.span));
        check_unique(name, previous.map(|(_, span)| span), sources)
    }

    pub fn get_identifier(&self, name: &str) -> Option<&Identifier> {
        self.identifiers.get(name).map(|(identifier, _)| identifier)
    }

    /// The definition of `name`, which occurs at `span`.
    pub fn resolve_identifier(&self, name: &str, span: Span) -> Result<&Identifier, Diagnostic> {
        self.get_identifier(name).ok_or_else(|| {
            let diagnostic = Diagnostic::new(format!("`{name}` is not declared")).with_span(span);
            match self.quoted_names.contains_key(name) || BUILT_IN_LABELS.contains(&name) {
                true => diagnostic.with_help(format!("a label is written in quotes: \"{name}\"")),
                false => {
                    let candidates = self.identifiers.keys().map(String::as_str);
                    diagnostic.with_suggestion(name, name.len() / 3, candidates)
                }
            }
        })
    }

    /// The definition of the quoted `name`, which occurs at `span`.
    pub fn resolve_quoted(&self, name: &str, span: Span) -> Result<&Expr, Diagnostic> {
        self.quoted_names.get(name).map(|(value, _)| &**value).ok_or_else(|| {
            Diagnostic::new(format!("the label \"{name}\" is not declared"))
                .with_span(span)
                .with_suggestion(name, name.len() / 3, self.iter_quoted().map(|(name, _)| name))
        })
    }

    pub fn iter_quoted(&self) -> impl Iterator<Item = (&str, &Expr)> {
        self.quoted_names.iter().map(|(name, (value, _))| (name.as_str(), &**value))
    }
}

/// Fails if `name` was already declared at `previous_span`.
pub fn check_unique(
    name: &Name,
    previous_span: Option<Span>,
    sources: &Sources,
) -> Result<(), Diagnostic> {
    previous_span.map_or(Ok(()), |previous_span| {
        Err(sources.make_duplicate_error(&format!("`{}`", name.text), name.span, previous_span))
    })
}
