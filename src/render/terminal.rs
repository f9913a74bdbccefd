//! Text formatting for a terminal.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

/// The maximum width to which a column is padded.
const MAX_PADDED_WIDTH: usize = 60;

/// Whether output contains ANSI colour codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Colour {
    /// No colour codes.
    #[default]
    Off,
    /// ANSI colour codes.
    On,
}

impl Colour {
    pub(super) fn apply_style(self, style: Style, text: &str) -> String {
        match self {
            Colour::Off => text.to_owned(),
            Colour::On => format!("{style}{text}{style:#}"),
        }
    }
}

/// Converts `text` to one line, and escapes its control characters so that a terminal does not
/// interpret them.
pub(super) fn escape_control_characters(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\t' | '\n' | '\r' => escaped.push(' '),
            '\u{fffe}' | '\u{ffff}' => escaped.extend(character.escape_unicode()),
            _ if character.is_control() => escaped.extend(character.escape_unicode()),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// Returns the display width of each column of `rows`.
pub(super) fn compute_column_widths(rows: &[Vec<String>]) -> Vec<usize> {
    let column_count = rows.iter().map(Vec::len).max().unwrap_or(0);
    let find_max_width =
        |column| rows.iter().filter_map(|row| row.get(column)).map(|c: &String| c.width()).max();
    (0..column_count).map(|column| find_max_width(column).unwrap_or(0)).collect()
}

/// Formats `rows` as aligned columns, separated by `gap` spaces.
pub(super) fn align_columns(rows: &[Vec<String>], gap: usize) -> Vec<String> {
    let widths = compute_column_widths(rows);
    let format_row = |row: &Vec<String>| {
        let mut line = String::new();
        for (cell, &width) in row.iter().zip(&widths) {
            let padding = width.min(MAX_PADDED_WIDTH).saturating_sub(cell.width()) + gap;
            line += cell;
            line.extend(std::iter::repeat_n(' ', padding));
        }
        line.trim_end().to_owned()
    };
    rows.iter().map(format_row).collect()
}
