//! Lays out the value of a `show` statement: as a matrix, a table or a line.

use indexmap::{IndexMap, IndexSet};

use crate::claims::{Inline, Line, Step, code};
use crate::math::Rational;
use crate::model::Value;
use crate::render::value::format_source;

/// The maximum number of columns of a matrix.
const MAX_COLUMNS: usize = 12;

/// An entry of a matrix: its row key, its column key and its value.
type MatrixEntry<'a> = (Value, Value, &'a Value);

/// Returns the step that displays `value`.
pub(super) fn lay_out_value(value: &Value) -> Step {
    let is_distribution = |item: &Value| matches!(item, Value::Table(row) if row.missing_is_zero());
    let items = list_keyed_items(value).unwrap_or_default();
    let missing_entry = if items.iter().all(|(_, item)| is_distribution(item)) { "0" } else { "-" };
    match (
        list_matrix_entries(value).and_then(|entries| build_matrix(entries, missing_entry)),
        value,
    ) {
        (Some(matrix), _) => matrix,
        (None, Value::Table(table)) if table.len() > 1 => Step::Table {
            header: vec![vec!["key".into()], vec!["value".into()]],
            rows: table
                .iter()
                .map(|(key, entry)| vec![vec![code(key)], make_cell(entry)])
                .collect(),
        },
        _ => Step::Sentence(make_cell(value)),
    }
}

fn make_cell(value: &Value) -> Line {
    vec![value.as_real().map_or_else(|_| code(format_source(value)), Inline::Number)]
}

fn read_rational(value: &Value) -> Option<&Rational> {
    value.as_number().ok()?.as_rational()
}

/// The keys and entries of a table, or the indices and items of a list.
fn list_keyed_items(value: &Value) -> Option<Vec<(Value, &Value)>> {
    match value {
        Value::Table(table) => {
            Some(table.iter().map(|(key, entry)| (key.clone(), entry)).collect())
        }
        Value::List(items) => Some((0usize..).map(Value::from).zip(items.iter()).collect()),
        _ => None,
    }
}

/// The entries of a collection of collections of numbers, or of a table of numbers over pairs.
fn list_matrix_entries(value: &Value) -> Option<Vec<MatrixEntry<'_>>> {
    let mut entries = Vec::new();
    for (key, item) in list_keyed_items(value)? {
        match (&key, list_keyed_items(item)) {
            (_, Some(row)) if row.is_empty() => return None,
            (_, Some(row)) => {
                entries.extend(row.into_iter().map(|(column, entry)| (key.clone(), column, entry)))
            }
            (Value::Tuple(pair), None) if pair.len() == 2 => {
                entries.push((pair[0].clone(), pair[1].clone(), item))
            }
            _ => return None,
        }
    }
    entries.iter().all(|(_, _, entry)| entry.as_real().is_ok()).then_some(entries)
}

/// The matrix of `entries`, transposed if it would be too wide. It is `None` if it has one row or
/// one column, or is too wide either way.
fn build_matrix(entries: Vec<MatrixEntry<'_>>, missing_entry: &str) -> Option<Step> {
    let entry_count = entries.len();
    let mut row_keys: IndexSet<&Value> = entries.iter().map(|entry| &entry.0).collect();
    let mut column_keys: IndexSet<&Value> = entries.iter().map(|entry| &entry.1).collect();
    if column_keys.iter().all(|key| read_rational(key).is_some()) {
        column_keys.sort_by(|left, right| read_rational(left).cmp(&read_rational(right)));
    }
    let is_transposed = column_keys.len() > MAX_COLUMNS;
    if is_transposed {
        std::mem::swap(&mut row_keys, &mut column_keys);
    }
    let cells: IndexMap<(&Value, &Value), &Value> = (entries.iter())
        .map(|(row, column, entry)| {
            (if is_transposed { (column, row) } else { (row, column) }, *entry)
        })
        .collect();
    let has_matrix_shape = row_keys.len() > 1 && (2..=MAX_COLUMNS).contains(&column_keys.len());
    if !has_matrix_shape || cells.len() < entry_count {
        return None;
    }
    let make_row = |&row: &&Value| {
        let make_entry = |&column: &&Value| match cells.get(&(row, column)) {
            Some(Value::Number(number)) => vec![Inline::PlainNumber(number.clone())],
            Some(entry) => make_cell(entry),
            None => vec![missing_entry.into()],
        };
        [vec![code(row)]].into_iter().chain(column_keys.iter().map(make_entry)).collect()
    };
    let headings = column_keys.iter().map(|key| vec![code(key)]);
    Some(Step::Table {
        header: [Vec::new()].into_iter().chain(headings).collect(),
        rows: row_keys.iter().map(make_row).collect(),
    })
}
