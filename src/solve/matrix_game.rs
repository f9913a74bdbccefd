//! Zero-sum matrix games, solved as linear programs.

use num_traits::{One, Zero};

use crate::kernel::simplex::{Constraint, Solution, maximize};
use crate::math::{Number, Relation};
use crate::model::{Context, Stop};

/// Optimal mixed strategies of a zero-sum game.
#[derive(Clone, Debug, PartialEq)]
pub struct Equilibrium {
    /// The probability of each row, for the player who maximises.
    pub rows: Vec<Number>,
    /// The probability of each column, for the player who minimises.
    pub columns: Vec<Number>,
    /// The game's value.
    pub value: Number,
}

/// Solves the zero-sum game with payoff `matrix`, which must have at least one row and one column.
pub fn solve_matrix_game(
    matrix: &[Vec<Number>],
    context: &Context<'_>,
) -> Result<Equilibrium, Stop> {
    solve_grouped_game(matrix, &[matrix.len()], context)
}

/// [`solve_matrix_game`], where the rows form consecutive groups with `group_sizes`. The maximiser
/// selects a row from each group, and receives the sum of their payoffs.
pub fn solve_grouped_game(
    matrix: &[Vec<Number>],
    group_sizes: &[usize],
    context: &Context<'_>,
) -> Result<Equilibrium, Stop> {
    // The unknowns are the row probabilities, then the value as a difference of two nonnegative
    // unknowns.
    let (row_count, one) = (matrix.len(), Number::one());
    let with_value =
        |rows: Vec<Number>, weight: &Number| [rows, vec![weight.clone(), -weight]].concat();
    let column_constraint = |column: usize| Constraint {
        weights: with_value(matrix.iter().map(|row| -&row[column]).collect(), &one),
        relation: Relation::AtMost,
        bound: Number::zero(),
    };
    let mut constraints: Vec<Constraint> = (0..matrix[0].len()).map(column_constraint).collect();
    let mut first_row = 0;
    for size in group_sizes {
        let mut weights = with_value(vec![Number::zero(); row_count], &Number::zero());
        weights[first_row..first_row + size].fill(one.clone());
        constraints.push(Constraint { weights, relation: Relation::Equal, bound: one.clone() });
        first_row += size;
    }
    let objective = with_value(vec![Number::zero(); row_count], &one);
    let Solution::Optimal { mut point, mut duals } = maximize(&objective, &constraints, context)?
    else {
        return Err(Stop::undecided("the solver found no value for a matrix game"));
    };
    point.truncate(row_count);
    let value = duals.split_off(matrix[0].len()).into_iter().sum();
    Ok(Equilibrium { rows: point, columns: duals, value })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Cell;
    use crate::model::Budget;

    #[test]
    fn a_game_without_a_saddle_point_is_mixed() {
        let (cell, budget) = (Cell::default(), Budget::default());
        let matrix = [[1, 0], [0, 2]].map(|row: [i64; 2]| row.map(Number::from).to_vec());
        let actual = solve_matrix_game(&matrix, &Context::new(&cell, &budget));
        let thirds = vec![Number::ratio(2, 3), Number::ratio(1, 3)];
        let value = Number::ratio(2, 3);
        assert_eq!(actual.unwrap(), Equilibrium { rows: thirds.clone(), columns: thirds, value });
    }
}
