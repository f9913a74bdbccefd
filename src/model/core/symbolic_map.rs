//! An insertion-ordered map whose keys are values, which may depend on parameters.

use std::hash::{Hash, Hasher};

use indexmap::{Equivalent, IndexMap};
use rustc_hash::FxBuildHasher;

use super::{Stop, Value};
use crate::diagnostic::Diagnostic;
use crate::math::Cell;

/// An insertion-ordered map. Insertion merges only keys that are [identical](Value::is_identical);
/// a lookup falls back to a key that is [equal](Value::equals).
#[derive(Clone, Debug)]
pub struct SymbolicMap<T> {
    entries: IndexMap<Value, T, FxBuildHasher>,
    /// Whether some key is not constant, so that the hash index cannot be used.
    has_symbolic_key: bool,
    /// Whether some key contains a policy that a query returned, so that the hash index finds
    /// identical keys but not all equal ones.
    has_returned_policy_key: bool,
}

/// A hash query for the keys that may equal the constant `key`, except those in `excluded`.
struct EqualKeyQuery<'a> {
    key: &'a Value,
    excluded: &'a [&'a Value],
    cell: &'a Cell,
}

impl Hash for EqualKeyQuery<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key.hash(hasher);
    }
}

impl Equivalent<Value> for EqualKeyQuery<'_> {
    fn equivalent(&self, stored: &Value) -> bool {
        !self.excluded.iter().any(|excluded| std::ptr::eq(*excluded, stored))
            && !matches!(self.key.equals(stored, self.cell), Ok(false))
    }
}

impl<T> Default for SymbolicMap<T> {
    fn default() -> Self {
        SymbolicMap::with_capacity(0)
    }
}

impl<T> SymbolicMap<T> {
    /// An empty map with capacity for `key_count` keys.
    pub(super) fn with_capacity(key_count: usize) -> Self {
        SymbolicMap {
            entries: IndexMap::with_capacity_and_hasher(key_count, FxBuildHasher),
            has_symbolic_key: false,
            has_returned_policy_key: false,
        }
    }

    /// The index of the key that is identical to `key`.
    #[inline]
    pub fn get_index_of(&self, key: &Value, cell: &Cell) -> Result<Option<usize>, Stop> {
        if !self.has_symbolic_key && key.is_constant() {
            return Ok(self.entries.get_index_of(key));
        }
        for (index, stored) in self.entries.keys().enumerate() {
            if stored.is_identical(key, cell)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// The indices of all keys that equal `key`, ascending.
    pub(super) fn find_equal_keys(&self, key: &Value, cell: &Cell) -> Result<Vec<usize>, Stop> {
        if !key.may_equal_distinct_value() {
            return Ok(Vec::from_iter(self.get_index_of(key, cell)?));
        }
        let (mut candidates, mut excluded) = (Vec::new(), Vec::new());
        if self.has_symbolic_key
            || self.has_returned_policy_key
            || !key.is_constant()
            || key.contains_returned_policy()
        {
            candidates.extend(self.entries.keys().enumerate());
        } else {
            while let Some((index, stored, _)) =
                self.entries.get_full(&EqualKeyQuery { key, excluded: &excluded, cell })
            {
                candidates.push((index, stored));
                excluded.push(stored);
            }
        }
        let mut indices = Vec::new();
        for (index, stored) in candidates {
            indices.extend(stored.equals(key, cell)?.then_some(index));
        }
        indices.sort_unstable();
        Ok(indices)
    }

    /// Whether some key equals `key`.
    pub fn contains_key(&self, key: &Value, cell: &Cell) -> Result<bool, Stop> {
        Ok(self.get_index_of(key, cell)?.is_some() || !self.find_equal_keys(key, cell)?.is_empty())
    }

    /// The index of the key identical to `key`, or else of the only equal key. Several equal keys
    /// are an error.
    #[inline]
    pub fn resolve_key(&self, key: &Value, cell: &Cell) -> Result<Option<usize>, Stop> {
        match self.get_index_of(key, cell)? {
            None if key.may_equal_distinct_value() => {
                self.select_unique(key, &self.find_equal_keys(key, cell)?)
            }
            index => Ok(index),
        }
    }

    /// The only one of `indices`, which are those of keys that equal `key`. Several are an error.
    pub(super) fn select_unique(
        &self,
        key: &Value,
        indices: &[usize],
    ) -> Result<Option<usize>, Stop> {
        let [first, second, ..] = *indices else { return Ok(indices.first().copied()) };
        let [first, second] =
            [first, second].map(|index| self.entries.keys()[index].to_short_string());
        Err(Diagnostic::new(format!(
            "{} is ambiguous: it equals both {first} and {second}",
            key.to_short_string()
        ))
        .with_note(
            "tables are distinct if their order differs, or only one reads a missing key as 0",
        )
        .with_help("write it exactly as one of them")
        .into())
    }

    /// The value of the key that `key` [resolves](SymbolicMap::resolve_key) to.
    #[inline]
    pub fn get(&self, key: &Value, cell: &Cell) -> Result<Option<&T>, Stop> {
        Ok(self.resolve_key(key, cell)?.map(|index| &self.entries[index]))
    }

    /// The value of the key that is identical to `key`.
    pub fn get_identical(&self, key: &Value, cell: &Cell) -> Result<Option<&T>, Stop> {
        Ok(self.get_index_of(key, cell)?.map(|index| &self.entries[index]))
    }

    /// The index of the key identical to `key`, which is added with `make_value()` if there is none.
    pub fn find_or_insert_with(
        &mut self,
        key: Value,
        cell: &Cell,
        make_value: impl FnOnce() -> T,
    ) -> Result<usize, Stop> {
        Ok(self.get_index_of(&key, cell)?.unwrap_or_else(|| {
            self.has_symbolic_key |= !key.is_constant();
            self.has_returned_policy_key |= key.contains_returned_policy();
            self.entries.insert_full(key, make_value()).0
        }))
    }

    /// The value of the key identical to `key`, which is added with the default if there is none.
    pub fn entry(&mut self, key: Value, cell: &Cell) -> Result<&mut T, Stop>
    where
        T: Default,
    {
        let index = self.find_or_insert_with(key, cell, T::default)?;
        Ok(&mut self.entries[index])
    }

    /// The value at `index`, which must be less than the number of keys.
    pub fn get_index_mut(&mut self, index: usize) -> &mut T {
        &mut self.entries[index]
    }

    /// The same keys, with `convert` applied to each value.
    pub(super) fn map_values<U>(self, convert: impl Fn(T) -> U) -> SymbolicMap<U> {
        let entries = self.entries.into_iter().map(|(key, value)| (key, convert(value))).collect();
        SymbolicMap {
            entries,
            has_symbolic_key: self.has_symbolic_key,
            has_returned_policy_key: self.has_returned_policy_key,
        }
    }

    /// The entry at `index`.
    pub fn get_index(&self, index: usize) -> Option<(&Value, &T)> {
        self.entries.get_index(index)
    }

    /// The entries, in order.
    pub fn iter(&self) -> indexmap::map::Iter<'_, Value, T> {
        self.entries.iter()
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there is no key.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl<T> IntoIterator for SymbolicMap<T> {
    type Item = (Value, T);
    type IntoIter = indexmap::map::IntoIter<Value, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}
