//! Memoises state spaces and facts, so that each model is explored and solved once.
//!
//! A verdict must not depend on the statements before it. The cache therefore has two layers.
//!
//! - A **computed** entry is a function of its key. Its computation is a function pointer, which
//!   captures nothing. The entry records the work and memory that it was charged and the entries
//!   that it read, and a later statement that reads it is charged the same amounts.
//! - A **local** entry is stored and looked up explicitly, and is dropped at the end of the
//!   statement. A computed entry that reads or writes one, or evaluates a query, is dropped too.
//!
//! An entry whose key has no parameter holds in every cell. Any other holds within the cell in
//! which it was computed.

use std::any::{Any, TypeId};
use std::cell::{Cell as SharedMutable, RefCell};
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::CacheKey;
use crate::math::Cell;
use crate::model::{Budget, Context, Stop};

/// The maximum number of cells with an entry for one key. A lookup may compare with all of them.
const MAX_CELLS: usize = 64;
/// The maximum memory that entries may retain between statements.
const MAX_BYTES: u64 = 1 << 30;

/// The resources that one computation used.
#[derive(Default)]
struct Usage {
    /// The work charged, excluding that of `dependencies`.
    work: u64,
    /// The memory charged, excluding that of `dependencies`.
    bytes: u64,
    dependencies: Vec<Rc<Entry>>,
    /// Whether the result may depend on earlier queries of the statement.
    is_local: bool,
}

struct Entry {
    value: Rc<dyn Any>,
    cell: Cell,
    usage: Usage,
    /// The number of the last statement that was charged for it.
    charged_statement: SharedMutable<u64>,
}

/// The entries under the keys of type `K`, oldest first.
type EntryMap<K> = IndexMap<K, Vec<Rc<Entry>>, FxBuildHasher>;

trait AnyEntryMap: Any {
    fn drop_local_entries(&mut self);
}

impl<K: CacheKey> AnyEntryMap for EntryMap<K> {
    fn drop_local_entries(&mut self) {
        self.retain(|_, entries| {
            entries.retain(|entry| !entry.usage.is_local);
            !entries.is_empty()
        });
    }
}

/// The computed entries of a group of statements, and the local entries of the current one.
#[derive(Default)]
pub struct Cache {
    maps: RefCell<FxHashMap<TypeId, Box<dyn AnyEntryMap>>>,
    /// The computations in progress, outermost first. Here `work` and `bytes` are those of their
    /// dependencies.
    stack: RefCell<Vec<Usage>>,
    statement_number: SharedMutable<u64>,
    retained_bytes: SharedMutable<u64>,
}

impl Cache {
    /// The computed entry for `key`. `compute` must depend on nothing but `key`.
    pub fn get_or_compute<K: CacheKey>(
        &self,
        key: K,
        context: &Context<'_>,
        compute: impl FnOnce(&K) -> Result<K::Entry, Stop>,
    ) -> Result<Rc<K::Entry>, Stop> {
        let budget = context.budget;
        let (work, bytes) = (budget.used_work(), budget.used_memory());
        let entry = match self.find(&key, context.cell) {
            Some(entry) => self.charge(&entry, budget).map(|()| entry)?,
            None => self.compute_entry(key, context, compute)?,
        };
        if let Some(caller) = self.stack.borrow_mut().last_mut() {
            caller.work += budget.used_work() - work;
            caller.bytes += budget.used_memory().saturating_sub(bytes);
            caller.is_local |= entry.usage.is_local;
            caller.dependencies.push(entry.clone());
        }
        Ok(downcast::<K>(&entry))
    }

    /// The local entry for `key`, if this statement has stored one that holds in `cell`.
    pub fn get_local<K: CacheKey>(&self, key: &K, cell: &Cell) -> Option<Rc<K::Entry>> {
        self.mark_local();
        self.find(key, cell).map(|entry| downcast::<K>(&entry))
    }

    /// Stores a local entry, which replaces any earlier one for `key` within `cell`.
    pub fn insert_local<K: CacheKey>(&self, key: K, cell: &Cell, value: Rc<K::Entry>) {
        self.mark_local();
        self.insert(key, cell, value, Usage { is_local: true, ..Usage::default() });
    }

    /// Every entry that holds in `cell` and whose key satisfies `predicate`, whichever statement
    /// computed it.
    pub fn list_entries<K: CacheKey>(
        &self,
        cell: &Cell,
        predicate: impl Fn(&K) -> bool,
    ) -> Vec<Rc<K::Entry>> {
        self.mark_local();
        self.with_map(|map: &mut EntryMap<K>| {
            let matching = map.iter().filter(|(key, _)| predicate(key));
            let valid = matching.flat_map(|(key, entries)| {
                entries.iter().filter(|entry| key.is_constant() || entry.cell.contains(cell))
            });
            valid.map(|entry| downcast::<K>(entry)).collect()
        })
    }

    /// Prevents the computations in progress from being shared with later statements.
    pub fn mark_local(&self) {
        self.stack.borrow_mut().iter_mut().for_each(|usage| usage.is_local = true);
    }

    /// Whether an entry is being computed.
    pub fn is_computing(&self) -> bool {
        !self.stack.borrow().is_empty()
    }

    /// Drops the local entries, and all entries if they exceed the memory limit.
    pub fn finish_statement(&self) {
        self.statement_number.set(self.statement_number.get() + 1);
        let mut maps = self.maps.borrow_mut();
        if self.retained_bytes.get() > MAX_BYTES {
            self.retained_bytes.set(0);
            maps.clear();
        }
        maps.values_mut().for_each(|map| map.drop_local_entries());
    }

    fn compute_entry<K: CacheKey>(
        &self,
        key: K,
        context: &Context<'_>,
        compute: impl FnOnce(&K) -> Result<K::Entry, Stop>,
    ) -> Result<Rc<Entry>, Stop> {
        let budget = context.budget;
        let (work, bytes) = (budget.used_work(), budget.used_memory());
        self.stack.borrow_mut().push(Usage::default());
        let result = compute(&key);
        let mut usage = self.stack.borrow_mut().pop().unwrap_or_default();
        // A caller that recovers from the failure has a cost that no entry accounts for.
        let value = result.inspect_err(|_| self.mark_local())?;
        usage.work = (budget.used_work() - work).saturating_sub(usage.work);
        usage.bytes = budget.used_memory().saturating_sub(bytes).saturating_sub(usage.bytes);
        self.retained_bytes.set(self.retained_bytes.get().saturating_add(usage.bytes));
        Ok(self.insert(key, context.cell, Rc::new(value), usage))
    }

    /// An entry of this statement that holds in `cell`, or else one that this statement would
    /// compute identically there.
    fn find<K: CacheKey>(&self, key: &K, cell: &Cell) -> Option<Rc<Entry>> {
        self.with_map(|map: &mut EntryMap<K>| {
            let (entries, is_constant) = (map.get(key)?, key.is_constant());
            let valid =
                entries.iter().rev().filter(|entry| is_constant || entry.cell.contains(cell));
            let charged = valid.clone().find(|entry| self.is_charged(entry));
            charged
                .or_else(|| valid.clone().find(|entry| is_constant || cell.contains(&entry.cell)))
                .cloned()
        })
    }

    fn insert<K: CacheKey>(
        &self,
        key: K,
        cell: &Cell,
        value: Rc<K::Entry>,
        usage: Usage,
    ) -> Rc<Entry> {
        let charged_statement = self.statement_number.clone();
        let entry = Rc::new(Entry { value, cell: cell.clone(), usage, charged_statement });
        self.with_map(|map: &mut EntryMap<K>| {
            let entries = map.entry(key).or_default();
            entries.retain(|earlier| !cell.contains(&earlier.cell));
            if entries.len() == MAX_CELLS {
                entries
                    .remove(entries.iter().position(|entry| !self.is_charged(entry)).unwrap_or(0));
            }
            entries.push(entry.clone());
        });
        entry
    }

    fn is_charged(&self, entry: &Entry) -> bool {
        entry.charged_statement == self.statement_number
    }

    /// Charges `budget` for `entry` and its dependencies, once in each statement.
    fn charge(&self, entry: &Entry, budget: &Budget) -> Result<(), Stop> {
        if self.is_charged(entry) {
            return Ok(());
        }
        entry
            .usage
            .dependencies
            .iter()
            .try_for_each(|dependency| self.charge(dependency, budget))?;
        budget.charge_work(entry.usage.work)?;
        budget.charge_memory(entry.usage.bytes)?;
        entry.charged_statement.set(self.statement_number.get());
        Ok(())
    }

    fn with_map<K: CacheKey, T>(&self, access: impl FnOnce(&mut EntryMap<K>) -> T) -> T {
        let mut maps = self.maps.borrow_mut();
        let map: &mut dyn Any = &mut **maps
            .entry(TypeId::of::<K>())
            .or_insert_with(|| Box::new(EntryMap::<K>::default()));
        access(map.downcast_mut().expect("a map is stored under the type of its keys"))
    }
}

fn downcast<K: CacheKey>(entry: &Entry) -> Rc<K::Entry> {
    entry.value.clone().downcast().unwrap_or_else(|_| unreachable!("a key type has one entry type"))
}
