//! Solves for the tear variables of a block over any ring, by Bareiss's fraction-free elimination.
//!
//! Substitution is elimination with the tearing's pivots, so by Sylvester's identity the remaining
//! small dense system consists of minors of the block. No intermediate value is larger than the
//! determinant.

use num_traits::Zero;

use super::{Block, Solution, Tearing, make_singular_error};
use crate::math::Multivariate;
use crate::model::{Budget, Stop};

/// The values of the tear variables, over a divisor of the determinant.
pub fn solve_tear_variables(
    block: &Block,
    tearing: &Tearing,
    budget: &Budget,
) -> Result<Solution, Stop> {
    let pivots = tearing.multiply_pivots(&block.rows);
    let mut rows = build_dense_system(block, tearing, &pivots, budget)?;
    let (count, mut divisor) = (rows.len(), pivots.clone());
    for step in 0..count {
        let pivot_index = (step..count)
            .find(|&row| !rows[row][step].is_zero())
            .ok_or_else(make_singular_error)?;
        rows.swap(step, pivot_index);
        let (eliminated, remaining) = rows.split_at_mut(step + 1);
        let pivot_row = &eliminated[step];
        for row in remaining {
            for column in step + 1..=count {
                budget.charge_work(pivot_row[step].estimate_product_cost(&row[column]) / 8)?;
                let minor = &pivot_row[step] * &row[column] - &row[step] * &pivot_row[column];
                row[column] = minor.divide_exact(&divisor);
            }
        }
        divisor = pivot_row[step].clone();
    }
    let mut numerators = vec![Multivariate::zero(); count];
    for (step, row) in rows.iter().enumerate().rev() {
        budget.charge_work(
            (2 + count - step) as u64 * divisor.estimate_product_cost(&row[count]) / 24,
        )?;
        let known: Multivariate = (step + 1..count).map(|c| &row[c] * &numerators[c]).sum();
        numerators[step] = (&row[count] * &divisor - known).divide_exact(&row[step]);
    }
    Ok(cancel_common_factor(Solution { numerators, denominator: divisor }, &pivots))
}

/// The residual equations in terms of the tear variables alone, times `scale`. The last column is
/// the right-hand side.
fn build_dense_system(
    block: &Block,
    tearing: &Tearing,
    scale: &Multivariate,
    budget: &Budget,
) -> Result<Vec<Vec<Multivariate>>, Stop> {
    let count = tearing.tear_variables.len();
    if tearing.residual_rows.len() != count {
        return Err(make_singular_error());
    }
    let mut rows = vec![Vec::new(); count];
    for column in 0..=count {
        // A tear variable's column is its contribution with zero right-hand sides, which a
        // denominator of 0 produces.
        let mut numerators = vec![Multivariate::zero(); count + 1];
        numerators[column] = if column < count { -scale } else { scale.clone() };
        let denominator = numerators.pop().unwrap_or_default();
        let tear_variables = Solution { numerators, denominator };
        let solution = budget.with_temporary_memory(|| {
            tearing.substitute_remaining(block, tear_variables, budget)
        })?;
        for (row, &equation) in rows.iter_mut().zip(&tearing.residual_rows) {
            row.push(block.compute_residual(equation, &solution.numerators, &solution.denominator));
        }
    }
    Ok(rows)
}

/// Cancels the factor common to the numerators and the determinant, except the part that
/// substitution would reintroduce.
fn cancel_common_factor(tear_variables: Solution, pivots: &Multivariate) -> Solution {
    let Solution { numerators, denominator } = tear_variables;
    let mut common = numerators.iter().fold(denominator.clone(), |common, n| common.gcd(n));
    common = common.divide_exact(&common.gcd(pivots));
    Solution {
        numerators: numerators.iter().map(|numerator| numerator.divide_exact(&common)).collect(),
        denominator: denominator.divide_exact(&common),
    }
}
