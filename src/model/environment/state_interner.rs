//! Interns the states of an environment.

use std::hash::Hasher;
use std::ops::Range;

use hashbrown::HashTable;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::model::core::{Value, estimate_value_bytes};

/// Integers within this distance of 0 are encoded inline.
const INLINE_INTEGER_LIMIT: i64 = 1 << 30;
/// The code of the first interned value.
const FIRST_INTERNED_CODE: u32 = 1 << 31;
/// The maximum number of hash table shards.
const MAX_SHARDS: u32 = 256;

/// A set of states, indexed in insertion order and packed at four bytes per variable.
#[derive(Debug, Default)]
pub struct StateInterner {
    codes: Vec<u32>,
    end_offsets: Vec<u32>,
    /// The hash and index of each state, sharded by the sum of its codes. States that are interned
    /// together tend to have similar sums, so the few active shards stay in the CPU cache.
    shards: Vec<HashTable<(u32, u32)>>,
    interned_values: IndexSet<Value, FxBuildHasher>,
    bytes: u64,
}

impl StateInterner {
    /// The index of `state`, which is interned if it is new.
    #[inline]
    pub fn intern(&mut self, state: &[Value]) -> u32 {
        self.intern_iter(state)
    }

    /// [`StateInterner::intern`], for variables that are not contiguous.
    #[inline]
    pub(crate) fn intern_iter<'a>(&mut self, state: impl IntoIterator<Item = &'a Value>) -> u32 {
        let start_offset = self.codes.len();
        for variable in state {
            let code = encode_integer(variable).unwrap_or_else(|| self.intern_value(variable));
            self.codes.push(code);
        }
        self.intern_codes(start_offset)
    }

    /// Interns the state `base` with its `variables` replaced by those of the state `source`.
    #[inline]
    pub(crate) fn intern_spliced(&mut self, base: u32, source: u32, variables: &[usize]) -> u32 {
        let (start_offset, source) = (self.codes.len(), self.get_code_range(source).start);
        self.get_code_range(base).for_each(|index| self.codes.push(self.codes[index]));
        for variable in variables {
            self.codes[start_offset + variable] = self.codes[source + variable];
        }
        self.intern_codes(start_offset)
    }

    /// Interns the projection onto `variables` of `state`, which belongs to `interner`. The codes
    /// are those of `interner`, so `self` must hold only such projections and must not be decoded.
    #[inline]
    pub(crate) fn intern_projection(
        &mut self,
        interner: &StateInterner,
        state: u32,
        variables: &[usize],
    ) -> u32 {
        let (start_offset, state) = (self.codes.len(), interner.get_codes(state));
        self.codes.extend(variables.iter().map(|&variable| state[variable]));
        self.intern_codes(start_offset)
    }

    /// Interns the state whose codes have just been appended at `start_offset`.
    #[inline]
    fn intern_codes(&mut self, start_offset: usize) -> u32 {
        let (shard, hash) = compute_shard_and_hash(&self.codes[start_offset..]);
        if let Some(entry) = self.find_codes((shard, hash), &self.codes[start_offset..]) {
            self.codes.truncate(start_offset);
            return entry;
        }
        let index = self.end_offsets.len() as u32;
        self.end_offsets.push(self.codes.len().try_into().expect("states take less than 16 GiB"));
        if self.shards.len() <= shard {
            self.shards.resize_with(shard + 1, HashTable::new);
        }
        self.shards[shard]
            .insert_unique(widen_hash(hash), (hash, index), |&(hash, _)| widen_hash(hash));
        self.bytes += 24 + 4 * (self.codes.len() - start_offset) as u64;
        index
    }

    /// The index of `state`, if it is interned.
    pub fn find(&self, state: &[Value]) -> Option<u32> {
        let other =
            |value| Some(FIRST_INTERNED_CODE + self.interned_values.get_index_of(value)? as u32);
        let code = |value| encode_integer(value).or_else(|| other(value));
        let codes: Vec<u32> = state.iter().map(code).collect::<Option<_>>()?;
        self.find_codes(compute_shard_and_hash(&codes), &codes)
    }

    /// The variables of the state with this `index`.
    #[inline]
    pub fn get_variables(&self, index: u32) -> impl Iterator<Item = Value> + '_ {
        self.get_codes(index).iter().map(|&code| match code.checked_sub(FIRST_INTERNED_CODE) {
            Some(other) => self.interned_values[other as usize].clone(),
            None => Value::from(i64::from(code) - INLINE_INTEGER_LIMIT),
        })
    }

    /// The number of interned states.
    pub fn state_count(&self) -> usize {
        self.end_offsets.len()
    }

    /// The approximate number of bytes allocated since the previous call.
    pub fn take_bytes(&mut self) -> u64 {
        std::mem::take(&mut self.bytes)
    }

    #[inline]
    fn get_code_range(&self, index: u32) -> Range<usize> {
        let start_offset =
            index.checked_sub(1).map_or(0, |previous| self.end_offsets[previous as usize]);
        start_offset as usize..self.end_offsets[index as usize] as usize
    }

    #[inline]
    fn get_codes(&self, index: u32) -> &[u32] {
        &self.codes[self.get_code_range(index)]
    }

    #[inline]
    fn find_codes(&self, (shard, hash): (usize, u32), codes: &[u32]) -> Option<u32> {
        let matches =
            |entry: &(u32, u32)| entry.0 == hash && self.get_codes(entry.1).iter().eq(codes);
        self.shards.get(shard)?.find(widen_hash(hash), matches).map(|&(_, index)| index)
    }

    fn intern_value(&mut self, value: &Value) -> u32 {
        let index = self.interned_values.get_index_of(value).unwrap_or_else(|| {
            self.bytes += 24 + estimate_value_bytes(value);
            self.interned_values.insert_full(value.clone()).0
        });
        FIRST_INTERNED_CODE + index as u32
    }
}

#[inline]
fn encode_integer(value: &Value) -> Option<u32> {
    let Value::Number(number) = value else { return None };
    let integer = number
        .to_i64()
        .filter(|integer| (-INLINE_INTEGER_LIMIT..INLINE_INTEGER_LIMIT).contains(integer))?;
    Some((integer + INLINE_INTEGER_LIMIT) as u32)
}

/// The shard index and the hash of `codes`.
#[inline]
fn compute_shard_and_hash(codes: &[u32]) -> (usize, u32) {
    let (mut sum, mut hasher) = (0u32, FxHasher::default());
    for &code in codes {
        sum = sum.wrapping_add(code);
        hasher.write_u32(code);
    }
    ((sum % MAX_SHARDS) as usize, hasher.finish() as u32)
}

/// Duplicates `hash`, because the hash table reads both the high and the low bits of 64.
#[inline]
fn widen_hash(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
