//! Approximate solutions of x = b + Ax, where A is a sparse contraction.

use super::model::dot;
use crate::model::{Context, Stop};

/// The maximum number of search directions stored between restarts.
const MAX_DIRECTIONS: usize = 10;
/// The number of Gauss-Seidel sweeps between restarts. They always make progress, and often
/// suffice.
const SWEEPS_PER_RESTART: usize = 6;
const MAX_RESTARTS: usize = 40;

/// The equations, in rows.
#[derive(Default)]
pub struct System {
    constants: Vec<f64>,
    /// For each row, `1 / (1 - a)`, where `a` is its diagonal entry of A.
    inverse_diagonal: Vec<f64>,
    row_ends: Vec<usize>,
    terms: Vec<(u32, f64)>,
}

impl System {
    /// Adds the equation of the next unknown.
    pub fn push(&mut self, constant: f64, terms: impl IntoIterator<Item = (u32, f64)>) {
        let (row, mut diagonal_weight) = (self.row_ends.len() as u32, 0.0);
        for (unknown, weight) in terms {
            if unknown == row {
                diagonal_weight += weight;
            } else {
                self.terms.push((unknown, weight));
            }
        }
        self.constants.push(constant);
        self.inverse_diagonal.push(1.0 / (1.0 - diagonal_weight).max(f64::EPSILON));
        self.row_ends.push(self.terms.len());
    }

    /// Improves `x` until a sweep changes no unknown by more than `tolerance`, or for
    /// `MAX_RESTARTS` restarts.
    ///
    /// Gauss-Seidel sweeps alone converge slowly when the discount is near 1, so they precondition
    /// the generalised conjugate residual method.
    pub fn solve(&self, x: &mut [f64], tolerance: f64, context: &Context<'_>) -> Result<(), Stop> {
        context.budget.charge_work(2 * self.terms.len() as u64)?;
        for _ in 0..MAX_RESTARTS {
            for _ in 0..SWEEPS_PER_RESTART {
                if self.run_sweep(x, 1.0, context)? <= tolerance {
                    return Ok(());
                }
            }
            self.run_conjugate_residual(x, tolerance, context)?;
        }
        Ok(())
    }

    fn run_conjugate_residual(
        &self,
        x: &mut [f64],
        tolerance: f64,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let mut residual = x.to_vec();
        self.run_sweep(&mut residual, 1.0, context)?;
        add_multiple(&mut residual, -1.0, x);
        let mut directions: Vec<(Vec<f64>, Vec<f64>, f64)> = Vec::new();
        while directions.len() < MAX_DIRECTIONS
            && residual.iter().any(|r| r.abs() > tolerance / 2.0)
        {
            let (mut direction, mut image) = (residual.clone(), residual.clone());
            self.run_sweep(&mut image, 0.0, context)?;
            add_multiple(&mut image, -1.0, &direction);
            for (earlier, earlier_image, squared_norm) in &directions {
                let projection = compute_inner_product(&image, earlier_image) / squared_norm;
                add_multiple(&mut direction, -projection, earlier);
                add_multiple(&mut image, -projection, earlier_image);
            }
            context.budget.charge_work((x.len() * (2 + directions.len()) / 2) as u64)?;
            let squared_norm = compute_inner_product(&image, &image);
            if !squared_norm.is_normal()
                || squared_norm < 1e-24 * compute_inner_product(&residual, &residual)
            {
                break;
            }
            let step_size = -compute_inner_product(&residual, &image) / squared_norm;
            add_multiple(x, step_size, &direction);
            add_multiple(&mut residual, step_size, &image);
            directions.push((direction, image, squared_norm));
        }
        Ok(())
    }

    /// One Gauss-Seidel sweep in reverse order, with the constants scaled by `multiple`. Returns
    /// the maximum change.
    fn run_sweep(&self, x: &mut [f64], multiple: f64, context: &Context<'_>) -> Result<f64, Stop> {
        context.budget.charge_work((10 + x.len() + self.terms.len() / 5) as u64)?;
        let mut change = 0.0_f64;
        for row in (0..x.len()).rev() {
            let first = row.checked_sub(1).map_or(0, |previous| self.row_ends[previous]);
            let sum = dot(&self.terms[first..self.row_ends[row]], x);
            let value = (multiple * self.constants[row] + sum) * self.inverse_diagonal[row];
            change = change.max((value - x[row]).abs());
            x[row] = value;
        }
        Ok(change)
    }
}

fn compute_inner_product(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(x, y)| x * y).sum()
}

pub fn add_multiple(sum: &mut [f64], multiple: f64, term: &[f64]) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += multiple * term);
}
