//! Tearing: selects a few unknowns, the *tear variables*, from which the rest follow one equation
//! at a time.
//!
//! A path or a cycle has one tear variable, and a grid about as many as its side length.
//! Substitution multiplies large numbers only by the small matrix entries, so its time is linear in
//! its output.

use num_traits::Zero;

use super::{Block, Row, Solution};
use crate::math::Multivariate;
use crate::model::{Budget, Stop};

/// An equation with exactly one unsolved unknown when it is reached, and the index of that unknown
/// in its row.
struct Step {
    row: usize,
    entry: usize,
}

/// An order in which to substitute.
pub struct Tearing {
    /// The unknowns that substitution does not determine.
    pub tear_variables: Vec<usize>,
    /// The equations that substitution does not use. There is one for each tear variable.
    pub residual_rows: Vec<usize>,
    steps: Vec<Step>,
}

impl Tearing {
    /// Greedily processes an equation with the fewest unsolved unknowns, and among those the most
    /// recently updated.
    pub fn new(rows: &[Row]) -> Tearing {
        let mut column_rows = vec![Vec::new(); rows.len()];
        let mut unknown_counts: Vec<usize> = rows.iter().map(Vec::len).collect();
        let mut buckets =
            vec![Vec::new(); unknown_counts.iter().max().map_or(0, |max_count| max_count + 1)];
        for (index, row) in rows.iter().enumerate() {
            row.iter().for_each(|(column, _)| column_rows[*column].push(index));
            buckets[row.len()].push(index);
        }
        let (mut tear_variables, mut steps) = (Vec::new(), Vec::new());
        let (mut known, mut used) = (vec![false; rows.len()], vec![false; rows.len()]);
        while let Some(count) = (1..buckets.len()).find(|&count| !buckets[count].is_empty()) {
            let Some(row) = buckets[count].pop().filter(|&row| unknown_counts[row] == count) else {
                continue;
            };
            let unknowns = rows[row].iter().enumerate().filter(|(_, (column, _))| !known[*column]);
            let most_frequent = unknowns.max_by_key(|(_, (column, _))| column_rows[*column].len());
            let Some((entry, &(unknown, _))) = most_frequent else { continue };
            if count == 1 {
                steps.push(Step { row, entry });
                used[row] = true;
            } else {
                tear_variables.push(unknown);
            }
            known[unknown] = true;
            for &dependent_row in &column_rows[unknown] {
                unknown_counts[dependent_row] -= 1;
                buckets[unknown_counts[dependent_row]].push(dependent_row);
            }
        }
        Tearing {
            tear_variables,
            steps,
            residual_rows: (0..rows.len()).filter(|&row| !used[row]).collect(),
        }
    }

    /// The product of the entries that substitution divides by.
    pub fn multiply_pivots(&self, rows: &[Row]) -> Multivariate {
        self.steps.iter().map(|step| rows[step.row][step.entry].1.clone()).product()
    }

    /// All the unknowns, given `tear_variables`. The denominator is enlarged where necessary.
    pub fn substitute_remaining(
        &self,
        block: &Block,
        tear_variables: Solution,
        budget: &Budget,
    ) -> Result<Solution, Stop> {
        let Solution { numerators: tear_values, mut denominator } = tear_variables;
        let mut numerators = vec![Multivariate::zero(); block.rows.len()];
        self.tear_variables
            .iter()
            .zip(tear_values)
            .for_each(|(&tear_variable, value)| numerators[tear_variable] = value);
        for &Step { row, entry } in &self.steps {
            let (unknown, pivot) = &block.rows[row][entry];
            let residual = block.compute_residual(row, &numerators, &denominator);
            budget.charge_work(
                residual.estimate_arithmetic_cost() * (2 + block.rows[row].len() as u64),
            )?;
            budget.charge_memory(residual.byte_count())?;
            numerators[*unknown] = match residual.divide(pivot) {
                Some(quotient) => quotient,
                None => {
                    let common = residual.gcd(pivot);
                    let missing_factor = pivot.divide_exact(&common);
                    budget.charge_work(
                        numerators.iter().map(Multivariate::estimate_arithmetic_cost).sum(),
                    )?;
                    numerators
                        .iter_mut()
                        .chain([&mut denominator])
                        .for_each(|n| *n *= &missing_factor);
                    residual.divide_exact(&common)
                }
            };
        }
        Ok(Solution { numerators, denominator })
    }
}

impl Block {
    /// The right-hand side of equation `row` minus its left side, multiplied by the unknowns'
    /// `denominator`.
    pub(super) fn compute_residual(
        &self,
        row: usize,
        numerators: &[Multivariate],
        denominator: &Multivariate,
    ) -> Multivariate {
        let mut residual = &self.right_sides[row] * denominator;
        for (column, entry) in self.rows[row].iter().filter(|(c, _)| !numerators[*c].is_zero()) {
            residual.add_product(&-entry, &numerators[*column]);
        }
        residual
    }
}
