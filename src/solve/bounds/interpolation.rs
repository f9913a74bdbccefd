//! The interpolation that gives the tightest upper bound at a belief: a linear program, solved by
//! column generation.
//!
//! A point's improvement is the interpolated value of its corners minus its own value. The program
//! maximises the total improvement of points whose weights fit within the belief, and assigns the
//! remaining weight to the corners.

use super::iterative_solver::add_multiple;
use super::model::{SparseVector, dot, sum_weights};
use crate::model::{Context, Stop};

const MAX_GENERATIONS: usize = 8;
const MAX_NEW_COLUMNS: usize = 12;
/// Tableau entries below this are not used as pivots.
const MIN_PIVOT: f64 = 1e-9;

/// The points of a belief grid, with their values. The first `corner_count` are the corners.
#[derive(Clone, Copy)]
pub struct Points<'a> {
    pub beliefs: &'a [SparseVector],
    /// The support mask of each belief.
    pub supports: &'a [u64],
    pub values: &'a [f64],
    pub corner_count: usize,
}

/// A bit mask of the states in `weights`, modulo 64.
pub fn compute_support_mask(weights: &[(u32, f64)]) -> u64 {
    weights.iter().fold(0, |support, (state, _)| support | 1 << (state % 64))
}

/// A point, scaled to the largest multiple that fits within the belief. Its entries are relative to
/// the belief's weights.
struct Column {
    point: u32,
    scale: f64,
    improvement: f64,
    entries: Vec<f64>,
}

impl Points<'_> {
    /// The best interpolation coefficients for `weights`, starting from the points of `initial`.
    ///
    /// `state_duals` is a scratch buffer that must hold negative infinity for each state.
    pub fn find_best_interpolation(
        self,
        weights: &[(u32, f64)],
        initial: &[(u32, f64)],
        tolerance: f64,
        state_duals: &mut [f64],
        context: &Context<'_>,
    ) -> Result<SparseVector, Stop> {
        let interior = initial.iter().filter(|&&(point, _)| point as usize >= self.corner_count);
        let mut columns: Vec<Column> =
            interior.filter_map(|&(point, _)| self.build_column(point, weights)).collect();
        let mut coefficients = SparseVector::new();
        for generation in 1..=MAX_GENERATIONS {
            let (amounts, duals) =
                solve_packing(&columns, weights.len(), tolerance * sum_weights(weights), context)?;
            let used = || columns.iter().zip(&amounts).filter(|(_, amount)| **amount > 0.0);
            coefficients =
                used().map(|(column, amount)| (column.point, amount * column.scale)).collect();
            if generation == MAX_GENERATIONS {
                break;
            }
            for (&(state, weight), dual) in weights.iter().zip(duals) {
                state_duals[state as usize] = self.values[state as usize] - dual / weight;
            }
            let mut entering =
                self.find_entering_columns(weights, state_duals, tolerance, context)?;
            entering.retain(|new| columns.iter().all(|old| old.point != new.point));
            if entering.is_empty() {
                break;
            }
            columns.retain(|column| coefficients.iter().any(|&(point, _)| point == column.point));
            columns.extend(entering);
        }
        weights.iter().for_each(|&(state, _)| state_duals[state as usize] = f64::NEG_INFINITY);
        Ok(self.complete_with_corners(weights, coefficients))
    }

    /// `coefficients`, scaled down if they exceed `weights`, plus the corners' coefficients for the
    /// remaining weight.
    pub fn complete_with_corners(
        self,
        weights: &[(u32, f64)],
        mut coefficients: SparseVector,
    ) -> SparseVector {
        let mut used = vec![0.0; weights.len()];
        for &(point, coefficient) in &coefficients {
            for (state, weight) in &self.beliefs[point as usize] {
                used[weights.partition_point(|(earlier, _)| earlier < state)] +=
                    coefficient * weight;
            }
        }
        let max_ratio =
            used.iter().zip(weights).map(|(used, (_, weight))| used / weight).fold(1.0, f64::max);
        coefficients.iter_mut().for_each(|(_, coefficient)| *coefficient /= max_ratio);
        for (used, &(state, weight)) in used.iter().zip(weights) {
            let rest = weight - used / max_ratio;
            coefficients.extend((rest > 4.0 * f64::EPSILON * weight).then_some((state, rest)));
        }
        coefficients
    }

    /// The points whose values lie furthest below the hyperplane of the current interpolation.
    fn find_entering_columns(
        self,
        weights: &[(u32, f64)],
        state_duals: &[f64],
        tolerance: f64,
        context: &Context<'_>,
    ) -> Result<Vec<Column>, Stop> {
        let (outside, mut candidates, mut work) = (!compute_support_mask(weights), Vec::new(), 0);
        for point in self.corner_count..self.beliefs.len() {
            if self.supports[point] & outside == 0 {
                let reduced_cost = dot(&self.beliefs[point], state_duals) - self.values[point];
                candidates
                    .extend((reduced_cost > tolerance).then_some((point as u32, reduced_cost)));
                work += 3 + self.beliefs[point].len();
            }
        }
        let max_columns = MAX_NEW_COLUMNS.min(weights.len() + 1);
        context.budget.charge_work(
            ((work + self.beliefs.len() - self.corner_count) / 6 + candidates.len()) as u64,
        )?;
        if candidates.len() > max_columns {
            candidates
                .select_nth_unstable_by(max_columns, |left, right| right.1.total_cmp(&left.1));
            candidates.truncate(max_columns);
        }
        Ok(candidates
            .into_iter()
            .filter_map(|(point, _)| self.build_column(point, weights))
            .collect())
    }

    fn build_column(self, point: u32, weights: &[(u32, f64)]) -> Option<Column> {
        let belief = &self.beliefs[point as usize];
        let mut entries = vec![0.0; weights.len()];
        for (state, weight) in belief {
            let row = weights.binary_search_by_key(state, |&(state, _)| state).ok()?;
            entries[row] = weight / weights[row].1;
        }
        let scale = 1.0 / entries.iter().copied().fold(0.0, f64::max);
        entries.iter_mut().for_each(|entry| *entry *= scale);
        let improvement = scale * (dot(belief, self.values) - self.values[point as usize]);
        Some(Column { point, scale, improvement, entries })
    }
}

/// Maximises the total improvement of nonnegative amounts of `columns`, subject to each row summing
/// to at most 1. Returns the amounts, and the dual value of each row.
fn solve_packing(
    columns: &[Column],
    row_count: usize,
    tolerance: f64,
    context: &Context<'_>,
) -> Result<(Vec<f64>, Vec<f64>), Stop> {
    // A condensed tableau. Its last row is the objective, and its last column the right-hand side.
    let width = columns.len();
    let tableau_row =
        |row: usize| columns.iter().map(|column| column.entries[row]).chain([1.0]).collect();
    let mut tableau: Vec<Vec<f64>> = (0..row_count).map(tableau_row).collect();
    tableau.push(columns.iter().map(|column| column.improvement).chain([0.0]).collect());
    let mut nonbasic: Vec<usize> = (0..width).collect();
    let mut basis: Vec<usize> = (width..width + row_count).collect();
    context
        .budget
        .charge_work((60 + 20 * row_count + 20 * width + 2 * row_count * width) as u64)?;
    for _ in 0..4 * width {
        let improving = (0..width).filter(|&column| tableau[row_count][column] > tolerance);
        let Some(column) =
            improving.max_by(|&x, &y| tableau[row_count][x].total_cmp(&tableau[row_count][y]))
        else {
            break;
        };
        // The small added slack breaks ties in favour of the row with the greatest pivot.
        let ratio = |row: usize| (tableau[row][width].max(0.0) + 1e-15) / tableau[row][column];
        let blocking = (0..row_count).filter(|&row| tableau[row][column] > MIN_PIVOT);
        let Some(row) = blocking.min_by(|&x, &y| ratio(x).total_cmp(&ratio(y))) else { break };
        pivot_tableau(&mut tableau, row, column);
        std::mem::swap(&mut basis[row], &mut nonbasic[column]);
        context.budget.charge_work((10 + row_count * (16 + width) / 4) as u64)?;
    }
    let (mut amounts, mut duals) = (vec![0.0; width], vec![0.0; row_count]);
    for (row, &unknown) in basis.iter().enumerate().filter(|&(_, &unknown)| unknown < width) {
        amounts[unknown] = tableau[row][width];
    }
    for (column, &unknown) in nonbasic.iter().enumerate().filter(|&(_, &unknown)| unknown >= width)
    {
        duals[unknown - width] = -tableau[row_count][column];
    }
    Ok((amounts, duals))
}

fn pivot_tableau(tableau: &mut [Vec<f64>], row: usize, column: usize) {
    let mut leaving = std::mem::take(&mut tableau[row]);
    let pivot = std::mem::replace(&mut leaving[column], 1.0);
    leaving.iter_mut().for_each(|entry| *entry /= pivot);
    for tableau_row in tableau.iter_mut().filter(|tableau_row| !tableau_row.is_empty()) {
        let factor = std::mem::take(&mut tableau_row[column]);
        add_multiple(tableau_row, -factor, &leaving);
    }
    tableau[row] = leaving;
}
