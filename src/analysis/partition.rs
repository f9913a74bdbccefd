//! Partitions the parameter space into the cells that an evaluation distinguishes.

use crate::math::Cell;
use crate::model::{Context, Stop};

/// The work charged for restarting the evaluation in a cell.
const WORK_PER_CELL: u64 = 5_000;

/// Each cell, with its result there or the reason that it has none.
pub type CellResults<T> = Vec<(Cell, Result<T, Stop>)>;

/// Calls `visit` in the context's cell, and again in each subcell whenever it returns a split. The
/// resulting cells cover the original one, in ascending order if there is one parameter.
///
/// An input error ends the search, as it takes precedence over every other result. It counts only
/// in a cell with a witness. In a cell that may be empty the result is undecided.
pub fn evaluate_in_cells<T>(
    context: &Context<'_>,
    mut visit: impl FnMut(&Context<'_>) -> Result<T, Stop>,
) -> Result<CellResults<T>, Stop> {
    let (mut stack, mut parts) = (vec![context.cell.clone()], Vec::new());
    while let Some(cell) = stack.pop() {
        let result = context
            .budget
            .charge_work(WORK_PER_CELL)
            .and_then(|()| visit(&context.with_cell(&cell)));
        match result {
            Err(Stop::Split(split)) => stack.extend(split.into_parts_of(&cell).into_iter().rev()),
            Err(Stop::Invalid(diagnostic)) => match cell.find_witness() {
                Some(_) if cell.list_constrained_params().is_empty() => {
                    return Err(Stop::Invalid(diagnostic));
                }
                Some(witness) => {
                    return Err(diagnostic.with_note(format!("this occurs at {witness}")).into());
                }
                None => {
                    let reason =
                        format!("if {} is possible, then {diagnostic}", cell.to_short_string());
                    parts.push((cell, Err(Stop::undecided(reason))));
                }
            },
            result => parts.push((cell, result)),
        }
    }
    Ok(parts)
}
