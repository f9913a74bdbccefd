//! Linear spans of sparse vectors, by Gaussian elimination.

use std::collections::BTreeMap;

use crate::math::Number;
use crate::model::core::{Context, Stop};

/// The nonzero entries of a vector, by coordinate.
pub(crate) type SparseVector<K = u32> = BTreeMap<K, Number>;

/// A basis in row echelon form, by pivot. The pivot of a row is its least coordinate, where it is 1.
///
/// If only [`Subspace::insert`] is used, the form is reduced, so equal subspaces compare equal.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Subspace<K = u32>(BTreeMap<K, SparseVector<K>>);

impl<K: Copy + Ord> Subspace<K> {
    /// Adds `vector` and keeps the form reduced. Returns whether the dimension grew throughout the
    /// cell.
    pub fn insert(
        &mut self,
        mut vector: SparseVector<K>,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        let pivots: Vec<K> =
            vector.keys().copied().filter(|index| self.0.contains_key(index)).collect();
        for pivot in pivots {
            eliminate_entry(&mut vector, pivot, &self.0[&pivot], context)?;
        }
        let Some(pivot) = self.reduce_vector(&mut vector, context)? else { return Ok(false) };
        context.budget.charge_work(10 * self.0.len() as u64)?;
        context
            .budget
            .charge_memory(vector.values().map(|entry| 48 + 8 * entry.word_count()).sum())?;
        for row in self.0.values_mut() {
            eliminate_entry(row, pivot, &vector, context)?;
        }
        self.0.insert(pivot, vector);
        Ok(true)
    }

    /// [`Subspace::insert`] without back substitution, which visits every row. The caller charges
    /// the memory of the new row.
    pub fn insert_unreduced(
        &mut self,
        mut vector: SparseVector<K>,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        let Some(pivot) = self.reduce_vector(&mut vector, context)? else { return Ok(false) };
        self.0.insert(pivot, vector);
        Ok(true)
    }

    /// Eliminates the leading entries of `vector` until one is at a new pivot, scales that entry to
    /// 1, and returns the pivot. Returns `None` if `vector` is in the span.
    fn reduce_vector(
        &self,
        vector: &mut SparseVector<K>,
        context: &Context<'_>,
    ) -> Result<Option<K>, Stop> {
        while let Some((&pivot, leading)) = vector.first_key_value() {
            if context.cell.is_zero(leading)? {
                vector.pop_first();
            } else if let Some(row) = self.0.get(&pivot) {
                eliminate_entry(vector, pivot, row, context)?;
            } else {
                let factor = leading.reciprocal();
                vector.values_mut().for_each(|entry| *entry *= &factor);
                return Ok(Some(pivot));
            }
        }
        Ok(None)
    }
}

/// Subtracts from `target` the multiple of `row` that clears its entry at `pivot`, where `row` is 1.
fn eliminate_entry<K: Copy + Ord>(
    target: &mut SparseVector<K>,
    pivot: K,
    row: &SparseVector<K>,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let Some(factor) = target.get(&pivot).cloned() else { return Ok(()) };
    for (&index, weight) in row {
        let entry = target.remove(&index).unwrap_or_default() - &factor * weight;
        context.budget.charge_work(60 * entry.word_count() + entry.word_count().pow(2))?;
        if entry != Number::default() {
            target.insert(index, entry);
        }
    }
    Ok(())
}
