//! Graphics: trees, graphs and controllers as DOT or SVG, and plots as SVG.

mod canvas;
#[cfg(feature = "graphics")]
mod columns;
mod controller;
#[cfg(feature = "graphics")]
mod curve;
mod diagram;
#[cfg(feature = "graphics")]
mod layout;
#[cfg(feature = "graphics")]
mod plot;
mod tree;

pub(super) use canvas::Canvas;
#[cfg(feature = "graphics")]
pub use curve::Curve;
pub use diagram::Diagram;
#[cfg(feature = "graphics")]
pub use plot::Plot;
pub use tree::{TreeAnnotations, TreeLabeler};

use unicode_width::UnicodeWidthStr;

use super::number::{Decimal, format_number, is_decimal_first};
use super::terminal::escape_control_characters;
use crate::diagnostic::truncate_text;
use crate::math::{Number, Real};

/// The colour of optimal actions.
pub(super) const OPTIMAL_COLOUR: &str = "#1a7f37";
/// The default stroke colour.
pub(super) const LINE_COLOUR: &str = "#444444";

const MAX_LABEL_LENGTH: usize = 80;
const MAX_FRACTION_LENGTH: usize = 17;

/// Escapes control characters in `text`, and truncates it to `MAX_LABEL_LENGTH` characters.
pub(super) fn format_label(text: &str) -> String {
    truncate_text(&escape_control_characters(text), MAX_LABEL_LENGTH)
}

/// Formats `number` for a label: exactly if that fits `MAX_FRACTION_LENGTH`, else as a decimal.
fn format_short_number(number: &Number) -> String {
    let text = number.to_string();
    let decimal = (text.len() > MAX_FRACTION_LENGTH)
        .then(|| Decimal::from_real(&Real::Exact(number.clone())));
    decimal.flatten().map_or(text, |decimal| decimal.to_text())
}

/// Formats the equation of `symbol` and `value` for a label.
fn format_value_label(symbol: &str, value: &Real) -> String {
    match Decimal::from_real(value).filter(|_| is_decimal_first(value)) {
        Some(decimal) if !decimal.is_exact => format!("{symbol} {}", decimal.to_text()),
        Some(decimal) => format!("{symbol} = {}", decimal.to_text()),
        None if value.has_bounds() => format!("{symbol} in {}", format_number(value)),
        None => format!("{symbol} = {}", format_number(value)),
    }
}

/// Returns the maximum display width of `lines`, in columns.
fn compute_max_width<'a>(lines: impl IntoIterator<Item = &'a str>) -> usize {
    lines.into_iter().map(UnicodeWidthStr::width).max().unwrap_or(0)
}
