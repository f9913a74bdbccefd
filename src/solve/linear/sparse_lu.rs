//! Sparse LU factorisation in minimum-degree order, over floats or modulo a prime.
//!
//! A pivot is computed as its row sum plus the remaining off-diagonal weights, following Grassmann,
//! Taksar and Heyman. There is no subtraction, so floats keep their relative accuracy however small
//! the row sums are.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::model::{Budget, Stop};

/// Systems with at most this many unknowns are eliminated in their natural order.
const ORDERING_THRESHOLD: usize = 12;

/// The operations of a field.
pub trait Arithmetic: Copy {
    /// A field element. The default is 0.
    type Scalar: Copy + Default;

    fn add(self, left: Self::Scalar, right: Self::Scalar) -> Self::Scalar;

    fn multiply(self, left: Self::Scalar, right: Self::Scalar) -> Self::Scalar;

    fn reciprocal(self, value: Self::Scalar) -> Option<Self::Scalar>;

    /// The sum of each weight times the entry of `vector` in its column.
    fn dot(
        self,
        columns: &[u32],
        weights: &[Self::Scalar],
        vector: &[Self::Scalar],
    ) -> Self::Scalar;
}

/// The row of the equation (`row_sum` + Σ weight) x = right-hand side + Σ weight * other unknown.
pub struct MatrixRow<Scalar> {
    pub row_sum: Scalar,
    /// The other unknowns with their weights. Each occurs once.
    pub weights: Vec<(usize, Scalar)>,
}

/// A matrix in compressed sparse row format.
#[derive(Default)]
pub struct SparseRows<Scalar> {
    row_ends: Vec<usize>,
    columns: Vec<u32>,
    weights: Vec<Scalar>,
}

impl<Scalar> SparseRows<Scalar> {
    pub fn push(&mut self, entries: impl Iterator<Item = (usize, Scalar)>) {
        for (column, weight) in entries {
            self.columns.push(column as u32);
            self.weights.push(weight);
        }
        self.row_ends.push(self.columns.len());
    }

    #[inline]
    pub fn get(&self, row: usize) -> (&[u32], &[Scalar]) {
        let range =
            row.checked_sub(1).map_or(0, |previous| self.row_ends[previous])..self.row_ends[row];
        (&self.columns[range.clone()], &self.weights[range])
    }

    pub fn entry_count(&self) -> usize {
        self.columns.len()
    }
}

/// A factored matrix. Rows are in elimination order, and columns keep their original indices.
pub struct LuFactors<A: Arithmetic> {
    arithmetic: A,
    order: Vec<usize>,
    /// Each row also stores the reciprocal of its pivot, in its diagonal column.
    lower: SparseRows<A::Scalar>,
    upper: SparseRows<A::Scalar>,
}

impl<A: Arithmetic> LuFactors<A> {
    /// Factors `matrix`. Returns `None` if a pivot is 0.
    pub fn new(
        arithmetic: A,
        matrix: &[MatrixRow<A::Scalar>],
        budget: &Budget,
    ) -> Result<Option<Self>, Stop> {
        let order = compute_fill_reducing_order(matrix);
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &unknown)| ranks[unknown] = rank);
        let (mut lower, mut upper) = (SparseRows::default(), SparseRows::default());
        let (mut row_sums, mut row) = (Vec::new(), Accumulator::new(&ranks));
        for &unknown in &order {
            let MatrixRow { mut row_sum, ref weights } = matrix[unknown];
            row.start_row(unknown);
            weights.iter().for_each(|&(column, weight)| *row.entry(column) = weight);
            let (mut multipliers, mut work) = (Vec::new(), 100);
            while let Some(Reverse(rank)) = row.earlier.pop() {
                let multiplier = row.weights[order[rank]];
                let (columns, weights) = upper.get(rank);
                for (&column, &weight) in columns.iter().zip(weights) {
                    let entry = row.entry(column as usize);
                    *entry = arithmetic.add(*entry, arithmetic.multiply(multiplier, weight));
                }
                row_sum = arithmetic.add(row_sum, arithmetic.multiply(multiplier, row_sums[rank]));
                multipliers.push(order[rank]);
                work += 10 + columns.len() as u64 / 2;
            }
            budget.charge_work(work)?;
            budget.charge_memory(12 * (multipliers.len() + row.later.len()) as u64)?;
            let pivot =
                row.later.iter().fold(row_sum, |sum, &c| arithmetic.add(sum, row.weights[c]));
            let Some(inverse) = arithmetic.reciprocal(pivot) else { return Ok(None) };
            let scaled =
                |&column: &usize| (column, arithmetic.multiply(row.weights[column], inverse));
            lower.push(multipliers.iter().map(scaled).chain([(unknown, inverse)]));
            upper.push(row.later.iter().map(scaled));
            row_sums.push(arithmetic.multiply(row_sum, inverse));
        }
        Ok(Some(LuFactors { arithmetic, order, lower, upper }))
    }

    /// Replaces the right-hand sides in `vector` by the solution.
    pub fn solve(&self, vector: &mut [A::Scalar]) {
        let arithmetic = self.arithmetic;
        for (rank, &unknown) in self.order.iter().enumerate() {
            let (columns, weights) = self.lower.get(rank);
            vector[unknown] = arithmetic.dot(columns, weights, vector);
        }
        if self.upper.entry_count() == 0 {
            return;
        }
        for (rank, &unknown) in self.order.iter().enumerate().rev() {
            let (columns, weights) = self.upper.get(rank);
            vector[unknown] =
                arithmetic.add(vector[unknown], arithmetic.dot(columns, weights, vector));
        }
    }

    /// The work of one call of `solve`.
    pub fn estimate_solve_cost(&self) -> u64 {
        (4 * self.order.len() + (self.lower.entry_count() + self.upper.entry_count()) / 3) as u64
    }
}

/// The row being reduced, scattered into a dense array.
struct Accumulator<'a, Scalar> {
    ranks: &'a [usize],
    unknown: usize,
    weights: Vec<Scalar>,
    /// For each column, the last row that had an entry in it.
    last_rows: Vec<usize>,
    /// The ranks of the columns that are still to be eliminated.
    earlier: BinaryHeap<Reverse<usize>>,
    later: Vec<usize>,
}

impl<'a, Scalar: Copy + Default> Accumulator<'a, Scalar> {
    fn new(ranks: &'a [usize]) -> Self {
        let (weights, last_rows) =
            (vec![Scalar::default(); ranks.len()], vec![usize::MAX; ranks.len()]);
        Self {
            ranks,
            unknown: 0,
            weights,
            last_rows,
            earlier: BinaryHeap::new(),
            later: Vec::new(),
        }
    }

    /// Starts the row of `unknown`. Its diagonal column is in neither list, because the pivot is
    /// computed from the other entries.
    fn start_row(&mut self, unknown: usize) {
        (self.unknown, self.last_rows[unknown]) = (unknown, unknown);
        self.later.clear();
    }

    #[inline]
    fn entry(&mut self, column: usize) -> &mut Scalar {
        if self.last_rows[column] != self.unknown {
            (self.last_rows[column], self.weights[column]) = (self.unknown, Scalar::default());
            match self.ranks[column] < self.ranks[self.unknown] {
                true => self.earlier.push(Reverse(self.ranks[column])),
                false => self.later.push(column),
            }
        }
        &mut self.weights[column]
    }
}

fn compute_fill_reducing_order<Scalar>(matrix: &[MatrixRow<Scalar>]) -> Vec<usize> {
    let natural = || (0..matrix.len()).collect();
    if matrix.len() <= ORDERING_THRESHOLD || matrix.iter().all(|row| row.weights.is_empty()) {
        return natural();
    }
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for (unknown, row) in matrix.iter().enumerate() {
        columns.extend(row.weights.iter().map(|(column, _)| *column).chain([unknown]));
        columns[starts[unknown]..].sort_unstable();
        starts.push(columns.len());
    }
    let ordered = amd::order(matrix.len(), &starts, &columns, &amd::Control::default());
    ordered.map_or_else(|_| natural(), |(order, ..)| order)
}
