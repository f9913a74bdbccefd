//! Merges adjacent cells in which an expression has the same closed form.

use super::names::to_printable;
use crate::analysis::expected_return::{AttainingPolicy, PolicyTable};
use crate::math::{Cell, Region};
use crate::model::Value;

/// The value of an expression on one region of the parameter space.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The region, such as `0 <= gamma < 1/2`; `None` if it is the whole parameter space.
    pub condition: Option<String>,
    /// The adjacent cells that form the region, in ascending order if there is one parameter.
    pub cells: Vec<Cell>,
    /// The value. Numbers in it may be certified bounds: see [`Piece::is_exact`].
    pub value: Value,
    /// For an optimal value, a policy that attains it.
    pub policy: Option<String>,
}

impl Piece {
    /// Whether no number in the value is known only by bounds.
    pub fn is_exact(&self) -> bool {
        !self.value.has_bounds()
    }
}

/// Adjacent cells with one closed form, and the policies that are optimal in all of them.
struct PieceGroup {
    piece: Piece,
    policies: Vec<AttainingPolicy>,
}

/// The policy of one of `policies` that is optimal in the cells of all. At a single point a tie
/// may hide the policy of the adjacent interval, so each is tried.
fn find_common_policy<'a>(
    policies: impl Iterator<Item = &'a AttainingPolicy> + Clone,
) -> Option<&'a PolicyTable> {
    let mut tables = policies.clone().map(|policy| &policy.table);
    tables.find(|&table| {
        policies.clone().all(|other| other.table == *table || (other.is_optimal)(table))
    })
}

/// The pieces of a value that is given in each cell, perhaps with a policy that attains it. Cells
/// that have policies share a piece only if one policy is optimal in all of them.
pub fn merge_pieces(parts: Vec<(Cell, Value, Option<AttainingPolicy>)>) -> Vec<Piece> {
    let mut groups: Vec<PieceGroup> = Vec::new();
    for (cell, value, policy) in parts {
        let value = to_printable(&value);
        // With several parameters, adjacent cells need not be consecutive in `parts`.
        let has_same_value = |group: &PieceGroup| {
            cell.list_constrained_params().len() > 1 && group.piece.value == value
        };
        let candidate = groups.iter().position(has_same_value).or(groups.len().checked_sub(1));
        let shares_policy = |group: &&mut PieceGroup| match &policy {
            None => group.policies.is_empty(),
            Some(policy) => {
                !group.policies.is_empty()
                    && find_common_policy(group.policies.iter().chain([policy])).is_some()
            }
        };
        match candidate.map(|index| &mut groups[index]).filter(shares_policy) {
            Some(PieceGroup { piece, policies }) if agrees_in_cell(&piece.value, &value, &cell) => {
                piece.cells.push(cell);
                policies.extend(policy);
            }
            Some(PieceGroup { piece, policies })
                if piece
                    .cells
                    .iter()
                    .all(|piece_cell| agrees_in_cell(&value, &piece.value, piece_cell)) =>
            {
                piece.value = value;
                piece.cells.push(cell);
                policies.extend(policy);
            }
            _ => {
                let piece = Piece { condition: None, cells: vec![cell], value, policy: None };
                groups.push(PieceGroup { piece, policies: Vec::from_iter(policy) });
            }
        }
    }
    let has_several = groups.len() > 1;
    let finish_piece = |PieceGroup { piece, policies }| {
        let format_entry = |(state, action): &(String, Value)| format!("{state}: {action}");
        let table = find_common_policy(policies.iter()).filter(|table| !table.is_empty());
        Piece {
            condition: format_condition(&piece.cells).filter(|_| has_several),
            policy: table.map(|table| {
                format!("{{{}}}", table.iter().map(format_entry).collect::<Vec<_>>().join(", "))
            }),
            ..piece
        }
    };
    groups.into_iter().map(finish_piece).collect()
}

/// Whether `form`, the closed form of another cell, is defined in `cell` and equals `value` there.
fn agrees_in_cell(form: &Value, value: &Value, cell: &Cell) -> bool {
    form == value || form.is_identical(value, cell).unwrap_or(false)
}

/// Whether `cell` restricts some parameter to a single value.
pub fn is_point(cell: &Cell) -> bool {
    cell.list_constrained_params().iter().any(|&param| cell.interval(param).as_point().is_some())
}

/// The union of `cells`, as a condition on the parameters. It is `None` for the whole parameter
/// space.
pub fn format_condition(cells: &[Cell]) -> Option<String> {
    let cells = &Cell::merge_siblings(cells)[..];
    let mut params: Vec<usize> = cells.iter().flat_map(Cell::list_constrained_params).collect();
    params.sort_unstable();
    params.dedup();
    let alternatives: Vec<String> = match params[..] {
        [] => return None,
        [param] => {
            let name = &cells[0].params()[param].name;
            Region::from_cells(param, cells)
                .pieces()
                .iter()
                .map(|piece| piece.format_condition(name))
                .collect()
        }
        _ if cells.len() == 1 => vec![cells[0].to_string()],
        _ => cells.iter().map(|cell| format!("({cell})")).collect(),
    };
    Some(alternatives.join(" or "))
}
