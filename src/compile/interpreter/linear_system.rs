//! `solve_linear`, by Gaussian elimination.

use super::Interpreter;
use crate::math::Relation;
use crate::model::{Stop, Value};
use crate::syntax::tree::Operator;

impl Interpreter<'_> {
    /// The list x with `matrix` x = `constants`. Each pivot is non-zero throughout the cell, so a
    /// matrix that is singular at some parameter value is an error.
    pub(super) fn solve_linear_system(
        &self,
        matrix: &Value,
        constants: &Value,
    ) -> Result<Value, Stop> {
        let mut rows = read_augmented_rows(matrix, constants)?;
        let size = rows.len();
        for column in 0..size {
            self.context.budget.charge_work(10 * size as u64)?;
            let Some(pivot_index) = self.find_pivot(&rows, column)? else {
                return Err(Stop::invalid(format!(
                    "the matrix {} is singular",
                    matrix.to_short_string()
                )));
            };
            rows.swap(column, pivot_index);
            let (upper_rows, lower_rows) = rows.split_at_mut(column + 1);
            let pivot_row = &upper_rows[column];
            for row in lower_rows.iter_mut().filter(|row| row[column] != 0.into()) {
                self.context.budget.charge_work(size as u64)?;
                let factor =
                    self.apply_operator(&row[column], Operator::Divide, &pivot_row[column])?;
                for (entry, pivot_entry) in row.iter_mut().zip(pivot_row).skip(column + 1) {
                    self.subtract_product(entry, &factor, pivot_entry)?;
                }
            }
        }
        let mut solution = vec![Value::from(0); size];
        for (index, row) in rows.iter().enumerate().rev() {
            let mut remainder = row[size].clone();
            for (unknown, entry) in solution.iter().zip(row).skip(index + 1) {
                self.subtract_product(&mut remainder, unknown, entry)?;
            }
            solution[index] = self.apply_operator(&remainder, Operator::Divide, &row[index])?;
        }
        Ok(Value::list(solution))
    }

    /// The index of a row, from `column` on, whose entry in `column` is not 0. A constant entry is
    /// preferred, since testing it does not split the cell.
    fn find_pivot(&self, rows: &[Vec<Value>], column: usize) -> Result<Option<usize>, Stop> {
        let (constant, other): (Vec<_>, Vec<_>) =
            (column..rows.len()).partition(|&index| rows[index][column].is_constant());
        for index in constant.into_iter().chain(other) {
            if rows[index][column].as_real()?.compare(
                Relation::Unequal,
                &0.into(),
                self.context.cell,
            )? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn subtract_product(
        &self,
        target: &mut Value,
        factor: &Value,
        entry: &Value,
    ) -> Result<(), Stop> {
        if *entry != 0.into() {
            let product = self.apply_operator(factor, Operator::Multiply, entry)?;
            *target = self.apply_operator(target, Operator::Subtract, &product)?;
        }
        Ok(())
    }
}

/// Each row of the square `matrix`, followed by its item of `constants`.
fn read_augmented_rows(matrix: &Value, constants: &Value) -> Result<Vec<Vec<Value>>, Stop> {
    let size = matrix.as_list()?.len();
    let read_numbers = |list: &Value, description: &str| {
        let items = list.as_list()?;
        if items.len() != size {
            return Err(Stop::invalid(format!(
                "`A` has {size} rows, so {description} must have {size} items, found {}",
                list.to_short_string()
            )));
        }
        items.iter().try_for_each(|item| item.as_real().map(drop)).map(|()| items.to_vec())
    };
    let augment_row =
        |(row, constant)| Ok([read_numbers(row, "each row")?, vec![constant]].concat());
    matrix.as_list()?.iter().zip(read_numbers(constants, "`b`")?).map(augment_row).collect()
}
