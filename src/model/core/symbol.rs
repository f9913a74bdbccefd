//! Declared names.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Each distinct name is stored once for the life of the process, so that symbols are `Copy`.
static INTERNED_NAMES: LazyLock<Mutex<FxHashMap<&'static str, &'static String>>> =
    LazyLock::new(Mutex::default);

/// A declared name. Two symbols are equal when their names are.
#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    name: &'static String,
    rank: u32,
}

impl Symbol {
    /// The symbol `name` without a declaration rank, so that it sorts by name.
    pub fn new(name: &str) -> Symbol {
        let mut names = INTERNED_NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        let name = names.get(name).copied().unwrap_or_else(|| {
            let stored: &'static String = Box::leak(Box::new(name.to_owned()));
            names.insert(stored, stored);
            stored
        });
        Symbol { name, rank: u32::MAX }
    }

    /// The name, without quotes.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The key that sorts symbols in declaration order.
    pub fn sort_key(self) -> (u32, &'static str) {
        (self.rank, self.name)
    }
}

impl PartialEq for Symbol {
    #[inline]
    fn eq(&self, other: &Symbol) -> bool {
        std::ptr::eq(self.name, other.name)
    }
}

impl Eq for Symbol {}

impl Hash for Symbol {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self.name, hasher);
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut characters = self.name.chars();
        let is_identifier =
            characters.next().is_some_and(|first| first.is_alphabetic() || first == '_')
                && characters.all(|character| character.is_alphanumeric() || character == '_');
        if is_identifier {
            f.write_str(self.name)
        } else {
            write!(f, "\"{}\"", self.name.replace('\\', "\\\\").replace('"', "\\\""))
        }
    }
}

/// The symbols of one problem, in the order of their declaration.
#[derive(Clone, Debug, Default)]
pub struct SymbolTable(IndexMap<&'static str, Symbol, FxBuildHasher>);

impl SymbolTable {
    /// The symbol `name`, which is declared if it is new.
    pub fn declare(&mut self, name: &str) -> Symbol {
        self.get(name).unwrap_or_else(|| {
            let symbol = Symbol { rank: self.0.len() as u32, ..Symbol::new(name) };
            self.0.insert(symbol.name(), symbol);
            symbol
        })
    }

    /// The symbol `name`, if it is declared.
    pub fn get(&self, name: &str) -> Option<Symbol> {
        self.0.get(name).copied()
    }

    /// All symbols, in declaration order.
    pub fn iter(&self) -> impl Iterator<Item = Symbol> + '_ {
        self.0.values().copied()
    }
}
