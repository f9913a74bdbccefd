//! Machine-readable values: in the language's syntax, and as JSON.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::number::{format_number, to_f64};
use crate::claims::Piece;
use crate::math::{Cell, Endpoint, Interval, Real, Region};
use crate::model::Value;

/// Formats `value` in the language's syntax.
pub(super) fn format_source(value: &Value) -> String {
    let join_items =
        |items: &[Value]| items.iter().map(format_source).collect::<Vec<_>>().join(", ");
    match value {
        Value::Real(real) if real.has_bounds() => format_number(real),
        Value::Real(real) => real.to_source(),
        Value::Tuple(items) if items.len() == 1 => format!("({},)", join_items(items)),
        Value::Tuple(items) => format!("({})", join_items(items)),
        Value::List(items) => format!("[{}]", join_items(items)),
        Value::Table(table) => {
            let format_entry =
                |(key, value)| format!("{}: {}", format_source(key), format_source(value));
            format!("{{{}}}", table.iter().map(format_entry).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

/// Formats `pieces` in the language's syntax, as an `if` with one line per piece if there are
/// several.
pub fn render_pieces_text(pieces: &[Piece]) -> String {
    let Some((last, others)) = pieces.split_last() else { return String::new() };
    let format_branch = |piece: &Piece| {
        format!("if {} then {}\nelse ", format_condition(&piece.cells), format_source(&piece.value))
    };
    others.iter().map(format_branch).collect::<String>() + &format_source(&last.value) + "\n"
}

/// Formats a boolean expression that is true in `cells`.
fn format_condition(cells: &[Cell]) -> String {
    let params: BTreeSet<usize> = cells.iter().flat_map(Cell::list_constrained_params).collect();
    let alternatives: Vec<String> = match Vec::from_iter(params)[..] {
        [param] => {
            let name = &cells[0].params()[param].name;
            Region::from_cells(param, cells)
                .pieces()
                .iter()
                .map(|interval| format_interval_condition(name, interval))
                .collect()
        }
        _ => cells
            .iter()
            .map(|cell| cell.to_string().replace(" = ", " == ").replace(", ", " and "))
            .collect(),
    };
    alternatives.join(" or ")
}

fn format_interval_condition(name: &str, interval: &Interval) -> String {
    if let Some(point) = interval.as_point() {
        return format!("{name} == {}", point.to_source());
    }
    let format_endpoint = |endpoint: Endpoint| {
        let relation = if endpoint.is_closed { "<=" } else { "<" };
        (!matches!(endpoint.value, Real::Infinite(_)))
            .then(|| (endpoint.value.to_source(), relation))
    };
    let low = format_endpoint(interval.low()).map(|(low, relation)| format!("{low} {relation} "));
    let high =
        format_endpoint(interval.high()).map(|(high, relation)| format!(" {relation} {high}"));
    format!("{}{name}{}", low.unwrap_or_default(), high.unwrap_or_default())
}

/// Renders the JSON document of `rlproof eval`.
pub fn render_pieces_json(pieces: &[Piece]) -> String {
    let pieces: Vec<Json> = pieces.iter().map(encode_piece).collect();
    format_json_document("rlproof value", json!({ "pieces": pieces }))
}

/// Formats the object `body` as a document, with `format` and `version` keys that identify its
/// schema.
pub(super) fn format_json_document(format: &str, body: Json) -> String {
    let mut document = json!({ "format": format, "version": 1 });
    if let (Json::Object(document), Json::Object(body)) = (&mut document, body) {
        document.extend(body);
    }
    format!("{document:#}\n")
}

pub(super) fn encode_piece(piece: &Piece) -> Json {
    json!({
        "condition": piece.condition,
        "text": format_source(&piece.value),
        "is_exact": piece.is_exact(),
        "value": encode_value(&piece.value),
        "policy": piece.policy,
    })
}

pub(super) fn encode_value(input: &Value) -> Json {
    match input {
        Value::Number(exact) => encode_number(&Real::Exact(exact.clone())),
        Value::Real(real) => encode_number(real),
        Value::Bool(boolean) => json!(boolean),
        Value::Symbol(symbol) => json!(symbol.name()),
        Value::Tuple(items) | Value::List(items) => items.iter().map(encode_value).collect(),
        Value::Table(table) => {
            let entries =
                table.iter().map(|(key, entry)| json!([encode_value(key), encode_value(entry)]));
            json!({ "table": entries.collect::<Json>() })
        }
        Value::Object(object) => json!({ "object": object.to_string() }),
    }
}

pub(super) fn encode_number(real: &Real) -> Json {
    match real {
        Real::ClosedForm(form) if !form.is_printable() => encode_number(&form.to_enclosure()),
        Real::Enclosure(low, high) => {
            json!({ "low": encode_number(&low.clone().into()), "high": encode_number(&high.clone().into()) })
        }
        _ => json!({ "exact": real.to_source(), "float": to_f64(real) }),
    }
}
