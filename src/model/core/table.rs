//! Tables, whose keys may depend on parameters.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::FxBuildHasher;

use super::{Stop, SymbolicMap, Value};
use crate::math::{Cell, Number};

/// A table of the language.
#[derive(Clone, Debug, Default)]
pub struct Table {
    entries: SymbolicMap<Value>,
    duplicate_entries: Vec<(Value, Value)>,
    missing_is_zero: bool,
}

impl Table {
    /// An empty table with capacity for `key_count` keys.
    pub fn with_capacity(key_count: usize) -> Table {
        Table { entries: SymbolicMap::with_capacity(key_count), ..Table::default() }
    }

    /// A distribution as a built-in returns it: a missing key reads as 0.
    pub fn from_distribution(probabilities: SymbolicMap<Number>) -> Table {
        Table {
            entries: probabilities.map_values(Value::from),
            duplicate_entries: Vec::new(),
            missing_is_zero: true,
        }
    }

    /// Adds an entry as a table literal does. If `key` is present, the entry goes to
    /// [`Table::duplicate_entries`].
    pub fn push(&mut self, key: Value, value: Value, cell: &Cell) -> Result<(), Stop> {
        let mut value = Some(value);
        let index = self
            .entries
            .find_or_insert_with(key, cell, || value.take().unwrap_or(Value::Bool(false)))?;
        if let (Some(value), Some((key, _))) = (value, self.entries.get_index(index)) {
            self.duplicate_entries.push((key.clone(), value));
        }
        Ok(())
    }

    /// Sets the entry that `key` [resolves](SymbolicMap::resolve_key) to, or adds one, as `t[k] = v` does.
    pub fn set(&mut self, key: Value, value: Value, cell: &Cell) -> Result<(), Stop> {
        match self.get_mut(&key, cell)? {
            Some(entry) => *entry = value,
            None => self.push(key, value, cell)?,
        }
        Ok(())
    }

    /// The value of the key that `key` [resolves](SymbolicMap::resolve_key) to.
    #[inline]
    pub fn get(&self, key: &Value, cell: &Cell) -> Result<Option<&Value>, Stop> {
        self.entries.get(key, cell)
    }

    /// [`Table::get`], as a mutable reference.
    pub fn get_mut(&mut self, key: &Value, cell: &Cell) -> Result<Option<&mut Value>, Stop> {
        Ok(self.entries.resolve_key(key, cell)?.map(|index| self.entries.get_index_mut(index)))
    }

    /// Whether some key equals `key`.
    pub fn contains_key(&self, key: &Value, cell: &Cell) -> Result<bool, Stop> {
        self.entries.contains_key(key, cell)
    }

    /// The value of the key identical to `key`, or else the values of all equal keys.
    pub fn get_matching(&self, key: &Value, cell: &Cell) -> Result<Vec<&Value>, Stop> {
        let indices = match self.entries.get_index_of(key, cell)? {
            Some(index) => vec![index],
            None => self.entries.find_equal_keys(key, cell)?,
        };
        Ok(indices.into_iter().filter_map(|index| Some(self.entries.get_index(index)?.1)).collect())
    }

    /// The value in `other` that a comparison pairs with this table's `key`. Identical keys are
    /// paired first, then the remaining equal keys. It is an error if that pairing is not unique.
    pub fn get_counterpart<'t>(
        &self,
        key: &Value,
        other: &'t Table,
        cell: &Cell,
    ) -> Result<Option<&'t Value>, Stop> {
        let identical = other.entries.get_identical(key, cell)?;
        if identical.is_some() || !key.may_equal_distinct_value() {
            return Ok(identical);
        }
        let index =
            other.entries.select_unique(key, &other.find_unpaired_keys(key, self, cell)?)?;
        let Some((counterpart, value)) = index.and_then(|index| other.entries.get_index(index))
        else {
            return Ok(None);
        };
        self.entries.select_unique(counterpart, &self.find_unpaired_keys(key, other, cell)?)?;
        Ok(Some(value))
    }

    /// The indices of the keys that equal `key`, and have no identical key in `other`.
    fn find_unpaired_keys(
        &self,
        key: &Value,
        other: &Table,
        cell: &Cell,
    ) -> Result<Vec<usize>, Stop> {
        let mut unpaired = Vec::new();
        for index in self.entries.find_equal_keys(key, cell)? {
            let (stored, _) = self.entries.get_index(index).expect("the index is that of a key");
            unpaired.extend(other.entries.get_index_of(stored, cell)?.is_none().then_some(index));
        }
        Ok(unpaired)
    }

    /// The first entry for each key, in order.
    pub fn iter(&self) -> indexmap::map::Iter<'_, Value, Value> {
        self.entries.iter()
    }

    /// Every entry, including those of duplicate keys.
    pub fn all_entries(&self) -> impl Iterator<Item = (&Value, &Value)> + Clone {
        self.iter().chain(self.duplicate_entries.iter().map(|(key, value)| (key, value)))
    }

    /// The later entries of duplicate keys. A distribution sums them; any other use is an error.
    pub fn duplicate_entries(&self) -> &[(Value, Value)] {
        &self.duplicate_entries
    }

    /// Whether a missing key reads as 0.
    pub fn missing_is_zero(&self) -> bool {
        self.missing_is_zero
    }

    /// The number of distinct keys.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there is no key.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn equals(&self, other: &Table, cell: &Cell) -> Result<bool, Stop> {
        if self.len() != other.len()
            || self.duplicate_entries.len() != other.duplicate_entries.len()
        {
            return Ok(false);
        }
        for (left, right) in self.duplicate_entries.iter().zip(&other.duplicate_entries) {
            if !(left.0.equals(&right.0, cell)? && left.1.equals(&right.1, cell)?) {
                return Ok(false);
            }
        }
        for (key, value) in self.iter() {
            match self.get_counterpart(key, other, cell)? {
                Some(counterpart) if value.equals(counterpart, cell)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}

/// For constant tables this is [`Value::is_identical`]: `argmax(t)[0]` depends on the order.
impl PartialEq for Table {
    fn eq(&self, other: &Table) -> bool {
        self.iter().eq(other.iter())
            && (&self.duplicate_entries, self.missing_is_zero)
                == (&other.duplicate_entries, other.missing_is_zero)
    }
}

impl Eq for Table {}

/// The hash ignores the order of the entries, so keys that satisfy [`Value::equals`] have equal
/// hashes, unless one contains a policy that a query returned.
impl Hash for Table {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let hashes = self.iter().map(|entry| FxBuildHasher.hash_one(entry));
        hasher.write_u64(hashes.fold(0, |sum: u64, hash| sum.wrapping_add(hash ^ (hash >> 29))));
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (index, (key, value)) in self.all_entries().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            key.fmt(f)?;
            f.write_str(": ")?;
            value.fmt(f)?;
        }
        f.write_str("}")
    }
}
