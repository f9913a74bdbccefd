//! The resources that an analysis may use.

mod cache;
mod keys;
mod statement_log;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use super::evidence::{Evidence, Observer};
use crate::kernel::Prover;
use crate::math::Cell;
use crate::model::{Context, Stop, Value};
pub use cache::Cache;
pub use keys::{CacheKey, KeyPart, Memoized, encode_objective, to_unnormalized_objective};
pub(crate) use keys::{cache_key, impl_key_part_by_value};
pub use statement_log::{Caveat, StatementLog};

/// The maximum refinement level, at which bounds are tightest.
pub const MAX_REFINEMENT_LEVEL: u32 = 4;

/// Names values in error messages.
pub trait ValueNames {
    /// The text of `value`, with objects under the names that the problem file gives them.
    fn get_name(&self, value: &Value) -> String;
}

/// The resources of an analysis. It has no access to the query's arguments or to the file's
/// objective, so a function of its other arguments cannot depend on them.
#[derive(Clone, Copy)]
pub struct AnalysisContext<'a> {
    /// The cell, the budget and the refinement level.
    pub evaluation: Context<'a>,
    pub prover: &'a dyn Prover,
    pub cache: &'a Cache,
    pub log: &'a StatementLog,
    pub names: &'a dyn ValueNames,
    /// `None` unless the statement itself makes the query.
    pub observer: Option<&'a dyn Observer>,
}

impl<'a> AnalysisContext<'a> {
    pub fn cell(&self) -> &'a Cell {
        self.evaluation.cell
    }

    /// The same context in another `cell`.
    pub fn with_cell<'b>(&self, cell: &'b Cell) -> AnalysisContext<'b>
    where
        'a: 'b,
    {
        AnalysisContext { evaluation: self.evaluation.with_cell(cell), ..*self }
    }

    /// The same context with no observer, for auxiliary computations.
    pub fn without_evidence(&self) -> AnalysisContext<'a> {
        AnalysisContext { observer: None, ..*self }
    }

    /// See [`ValueNames::get_name`].
    pub fn get_name(&self, value: &Value) -> String {
        self.names.get_name(value)
    }

    /// The [computed entry](Cache) for `key`. `compute` is a function pointer, so it can depend on
    /// nothing but `key`. It has no observer.
    pub fn get_or_compute<K: CacheKey>(
        &self,
        key: K,
        compute: fn(&K, &AnalysisContext<'_>) -> Result<K::Entry, Stop>,
    ) -> Result<Rc<K::Entry>, Stop> {
        self.cache
            .get_or_compute(key, &self.evaluation, |key| compute(key, &self.without_evidence()))
    }

    /// [`AnalysisContext::get_or_compute`], for an entry that is a part of another key.
    pub fn memoize<K: CacheKey>(
        &self,
        key: K,
        compute: fn(&K, &AnalysisContext<'_>) -> Result<K::Entry, Stop>,
    ) -> Result<Memoized<K, K::Entry>, Stop> {
        Ok(Memoized { entry: self.get_or_compute(key.clone(), compute)?, key })
    }

    /// The [local entry](Cache) for `key`.
    pub fn get_local<K: CacheKey>(&self, key: &K) -> Option<Rc<K::Entry>> {
        self.cache.get_local(key, self.cell())
    }

    /// Stores the [local entry](Cache) for `key`.
    pub fn insert_local<K: CacheKey>(&self, key: K, entry: Rc<K::Entry>) {
        self.cache.insert_local(key, self.cell(), entry);
    }

    /// Passes `evidence` to the observer, if there is one.
    pub fn record<'e>(&self, evidence: impl Into<Evidence<'e>>) {
        if let Some(observer) = self.observer {
            observer.record(evidence.into(), self.cell());
        }
    }

    /// Records an unchecked assumption, which is printed with the verdict even without a proof.
    pub fn add_caveat(&self, caveat: Caveat) {
        self.log.add_caveat(caveat, self.cache.is_computing());
    }

    /// Whether to search for a counterexample that takes work to find. This does not depend on
    /// whether a proof is requested.
    pub fn should_search_counterexample(&self) -> bool {
        self.observer.is_some() && self.log.count_search()
    }
}
