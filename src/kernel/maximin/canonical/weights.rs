//! The lexicographically greatest maximin mixed policy over a list of policies.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use num_traits::{One, Zero};

use crate::kernel::elimination::add_product;
use crate::math::{Cell, Number, Relation};
use crate::model::{Context, Stop, Weighted};

/// Linear equations over the weight of each policy, followed by the surplus of each member.
struct Tableau {
    /// The coefficients of each equation, followed by its right side.
    rows: Vec<Vec<Number>>,
    /// The basic variable of each row.
    basis: Vec<usize>,
}

/// The lexicographically greatest distribution over the indices of `scores` whose mean is at least
/// `value` in every member, in ascending order of index. Omitted weights are 0. Returns `None` if
/// there is no such distribution.
///
/// This is the lexicographic dual simplex method. Invariant: raising a non-basic variable lowers
/// the vector of weights lexicographically. It holds initially, with all weight on policy 0, and
/// the ratio test preserves it. So the first feasible basis is the unique maximum. Each pivot lowers
/// the vector, so no basis repeats.
pub(super) fn maximize_lexicographically(
    scores: &[Vec<&Number>],
    value: &Number,
    context: &Context<'_>,
) -> Result<Option<Weighted<usize>>, Stop> {
    let (policy_count, member_count, cell) = (scores.len(), scores[0].len(), context.cell);
    let variable_count = policy_count + member_count;
    let mut rows = vec![vec![Number::zero(); variable_count + 1]; member_count + 1];
    rows[0][..policy_count].fill(Number::one());
    rows[0][variable_count] = Number::one();
    for (member, row) in rows[1..].iter_mut().enumerate() {
        row.iter_mut().zip(scores).for_each(|(entry, scores)| *entry = -scores[member]);
        (row[policy_count + member], row[variable_count]) = (Number::one(), -value);
    }
    let basis = [0].into_iter().chain(policy_count..variable_count).collect();
    let mut tableau = Tableau { rows, basis };
    tableau.pivot_on(0, 0, context)?;
    while let Some(row) = tableau.find_infeasible_row(cell)? {
        let mut entering = None;
        for column in 0..variable_count {
            if cell.holds(&tableau.rows[row][column], Relation::Less)?
                && entering
                    .map_or(Ok(true), |best| tableau.has_lower_ratio(row, column, best, cell))?
            {
                entering = Some(column);
            }
        }
        let Some(column) = entering else { return Ok(None) };
        tableau.pivot_on(row, column, context)?;
    }
    let right_sides = tableau.rows.iter().map(|row| row[variable_count].clone());
    let mut weights: Weighted<usize> = tableau.basis.iter().copied().zip(right_sides).collect();
    weights.retain(|(variable, _)| *variable < policy_count);
    weights.sort_by_key(|(variable, _)| *variable);
    Ok(Some(weights))
}

impl Tableau {
    fn find_infeasible_row(&self, cell: &Cell) -> Result<Option<usize>, Stop> {
        for (index, row) in self.rows.iter().enumerate() {
            if cell.holds(&row[row.len() - 1], Relation::Less)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Whether making `row` feasible through column `left` lowers the variables lexicographically
    /// less than through column `right`. Both columns are negative in `row`.
    fn has_lower_ratio(
        &self,
        row: usize,
        left: usize,
        right: usize,
        cell: &Cell,
    ) -> Result<bool, Stop> {
        for variable in BTreeSet::from_iter(self.basis.iter().copied().chain([left, right])) {
            let compute_ratio = |column: usize| {
                let increase = match self.basis.iter().position(|&basic| basic == variable) {
                    Some(basic_row) => -&self.rows[basic_row][column],
                    None => Number::from(usize::from(variable == column)),
                };
                increase / &self.rows[row][column]
            };
            match cell.sign(&(compute_ratio(left) - compute_ratio(right)))? {
                Ordering::Equal => {}
                order => return Ok(order.is_lt()),
            }
        }
        Ok(false)
    }

    fn pivot_on(&mut self, row: usize, column: usize, context: &Context<'_>) -> Result<(), Stop> {
        let scale = self.rows[row][column].reciprocal();
        let pivot_row: Vec<Number> = self.rows[row].iter().map(|entry| entry * &scale).collect();
        for entries in &mut self.rows {
            let factor = -&entries[column];
            for (entry, pivot_entry) in entries.iter_mut().zip(&pivot_row) {
                add_product(entry, &factor, pivot_entry, context)?;
            }
        }
        (self.rows[row], self.basis[row]) = (pivot_row, column);
        Ok(())
    }
}
