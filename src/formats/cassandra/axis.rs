//! The states, the actions or the observations that a file declares.

use std::cell::Cell;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::names::{check_names, check_referenced};
use crate::diagnostic::Diagnostic;
use crate::formats::limits::MAX_COUNT;
use crate::formats::number_literals::looks_like_a_number;
use crate::formats::text::{Text, quote_excerpt};
use crate::model::{SymbolTable, Value};

/// An index, or `None` for the wildcard.
pub type Selector = Option<u32>;

/// A set of indices with optional names. `count` is 0 until it is declared.
pub struct Axis<'a> {
    text: Text<'a>,
    /// The keyword that declares this axis.
    kind: &'static str,
    /// The token of that keyword, once the axis is declared.
    keyword: &'a str,
    names: IndexSet<&'a str, FxBuildHasher>,
    pub count: usize,
    /// For each index, whether an entry has selected it.
    is_selected: Vec<Cell<bool>>,
    /// Whether an entry has listed a number for each index.
    is_enumerated: Cell<bool>,
}

impl<'a> Axis<'a> {
    pub fn new(kind: &'static str, text: Text<'a>) -> Axis<'a> {
        let (names, is_selected, is_enumerated) = Default::default();
        Axis { text, kind, keyword: text.end(), names, count: 0, is_selected, is_enumerated }
    }

    /// Declares the axis from `tokens`: a count, or a list of names.
    pub fn declare(&mut self, keyword: &'a str, tokens: &[&'a str]) -> Result<(), Diagnostic> {
        let (text, kind) = (self.text, self.kind);
        if self.count > 0 {
            return Err(text.make_error(keyword, format!("the {kind} are declared twice")));
        }
        let (count, location) = match *tokens {
            [count] if is_index(count) => (count.parse().unwrap_or(usize::MAX), count),
            _ => (tokens.len(), keyword),
        };
        if count == 0 {
            return Err(text.make_error(location, format!("there are no {kind}")));
        } else if count > MAX_COUNT {
            return Err(text.make_error(
                location,
                format!("the number of {kind} exceeds the limit of {MAX_COUNT}"),
            ));
        }
        self.count = count;
        self.keyword = keyword;
        self.is_selected = vec![Cell::new(false); count];
        let are_indices =
            tokens.iter().enumerate().all(|(index, token)| token.parse() == Ok(index));
        if are_indices || is_index(location) {
            return Ok(());
        }
        check_names(text, tokens)?;
        for &name in tokens {
            let is_mistyped_count = count == 1 && name.starts_with(|c: char| c.is_ascii_digit());
            if name == "*" || looks_like_a_number(name) || is_mistyped_count {
                let diagnostic =
                    text.make_error(name, format!("{} cannot be a name", quote_excerpt(name)));
                return Err(
                    diagnostic.with_help(format!("give the number of {kind}, or a name for each"))
                );
            } else if !self.names.insert(name) {
                return Err(text.make_error(
                    name,
                    format!("the name {} is used for two {kind}", quote_excerpt(name)),
                ));
            }
        }
        Ok(())
    }

    /// Returns an error at `location` if this axis is not yet declared.
    pub fn require_declared(&self, location: &str) -> Result<(), Diagnostic> {
        let missing =
            || self.text.make_error(location, format!("`{}:` must come before this", self.kind));
        if self.count > 0 { Ok(()) } else { Err(missing()) }
    }

    /// Resolves `token`: a name, an index or the wildcard.
    pub fn parse_selector(&self, token: &str) -> Result<Selector, Diagnostic> {
        if token == "*" {
            return Ok(None);
        }
        let index =
            if is_index(token) { token.parse().ok() } else { self.names.get_index_of(token) };
        match index {
            Some(index) if index < self.count => {
                self.is_selected[index].set(true);
                Ok(Some(index as u32))
            }
            _ => Err(self.make_unknown_error(token)),
        }
    }

    /// Records that an entry lists a number for each index, which confirms `count`.
    pub fn mark_enumerated(&self) {
        self.is_enumerated.set(true);
    }

    /// Checks the declared names against the entries that were read.
    pub fn check_usage(&self) -> Result<(), Diagnostic> {
        let names: Vec<_> = self.names.iter().copied().collect();
        check_referenced(self.text, self.keyword, &names, |name| {
            self.is_enumerated.get()
                || self.names.get_index_of(name).is_some_and(|index| self.is_selected[index].get())
        })
    }

    /// Returns the indices that `selector` matches.
    pub fn range(&self, selector: Selector) -> Range<u32> {
        selector.map_or(0..self.count as u32, |index| index..index + 1)
    }

    pub fn name(&self, index: usize) -> String {
        self.names.get_index(index).map_or_else(|| index.to_string(), |&name| name.to_owned())
    }

    /// The names as symbols, or else the indices.
    pub fn values(&self, symbols: &mut SymbolTable) -> Vec<Value> {
        if self.names.is_empty() {
            return (0..self.count).map(Value::from).collect();
        }
        self.names.iter().map(|name| symbols.declare(name).into()).collect()
    }

    fn make_unknown_error(&self, token: &str) -> Diagnostic {
        let message = format!("expected one of the {}, found {}", self.kind, quote_excerpt(token));
        let diagnostic = self.text.make_error(token, message);
        match is_index(token) {
            true => diagnostic.with_help(format!("indices run from 0 to {}", self.count - 1)),
            false => diagnostic.with_suggestion(token, 1, self.names.iter().copied()),
        }
    }
}

pub fn is_index(token: &str) -> bool {
    !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_digit())
}
