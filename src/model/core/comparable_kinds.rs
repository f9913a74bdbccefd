//! The kinds of values that can be compared with each other.

use std::mem::discriminant;

use super::{ObjectKind, Stop, Value};
use crate::diagnostic::Diagnostic;

/// The first pair of corresponding entries whose kinds cannot be compared.
pub fn find_kind_mismatch<'v>(left: &'v Value, right: &'v Value) -> Option<(&'v Value, &'v Value)> {
    use Value::{List, Number, Object, Real, Symbol, Tuple};
    let is_comparable = match (left, right) {
        (Tuple(xs), Tuple(ys)) | (List(xs), List(ys)) => {
            return xs.iter().zip(ys.iter()).find_map(|(x, y)| find_kind_mismatch(x, y));
        }
        (Symbol(_), Number(_) | Real(_) | Tuple(_))
        | (Number(_) | Real(_) | Tuple(_), Symbol(_)) => true,
        (Symbol(_) | Number(_) | Real(_), Object(y)) => y.kind() == ObjectKind::DecimalLiteral,
        (Object(x), Object(y)) => x.kind() == y.kind() && x.kind() != ObjectKind::DecimalLiteral,
        (Number(_) | Real(_), Number(_) | Real(_)) => true,
        _ => discriminant(left) == discriminant(right),
    };
    (!is_comparable).then_some((left, right))
}

/// Returns an input error if the kinds of `left` and `right` cannot be compared.
pub fn check_kinds(left: &Value, right: &Value) -> Result<(), Stop> {
    let Some((x, y)) = find_kind_mismatch(left, right) else { return Ok(()) };
    let diagnostic = Diagnostic::new(format!(
        "cannot compare {}, {}, with {}, {}",
        x.kind(),
        x.to_short_string(),
        y.kind(),
        y.to_short_string()
    ));
    Err(match (x, y) {
        (Value::List(_), Value::Tuple(_)) | (Value::Tuple(_), Value::List(_)) => {
            diagnostic.with_help("a list is written with `[ ]`, and a tuple with `( )`")
        }
        (Value::List(_), scalar @ (Value::Symbol(_) | Value::Number(_)))
        | (scalar @ (Value::Symbol(_) | Value::Number(_)), Value::List(_)) => diagnostic.with_help(
            format!("write `[{}]` for a list of one, or use `in`", scalar.to_short_string()),
        ),
        _ => diagnostic,
    }
    .into())
}

/// Checks that `item`, which a search did not find, is comparable with at least one of `members`,
/// unless there are none.
pub fn check_kind_among<'v>(
    item: &Value,
    members: impl Iterator<Item = &'v Value>,
) -> Result<(), Stop> {
    let mut members = members.peekable();
    match members.peek().copied() {
        Some(first) if members.all(|member| find_kind_mismatch(item, member).is_some()) => {
            check_kinds(item, first)
        }
        _ => Ok(()),
    }
}
