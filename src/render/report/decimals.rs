//! Selects whether a proof shows a fraction, its decimal, or both.

use super::text;
use crate::claims::{Inline, Line, Step};
use crate::math::{Number, Rational, Real};
use crate::render::number::{Decimal, is_long};
use crate::render::terminal::compute_column_widths;

/// The maximum bit length of a fraction in a table or an equation.
const MAX_INLINE_BITS: u64 = 80;
/// A fraction with a denominator up to this needs no decimal in a table.
const MAX_SIMPLE_DENOMINATOR: i64 = 12;

/// Replaces the long fractions in `step` with decimals.
pub(super) fn abbreviate_fractions(step: &mut Step) {
    let lines: Vec<&mut Line> = match step {
        Step::Sentence(line) => vec![line],
        Step::Table { rows, .. } | Step::Equations(rows) => rows.iter_mut().flatten().collect(),
        Step::Assume(_) => Vec::new(),
    };
    for part in lines.into_iter().flatten() {
        let decimal = match &*part {
            Inline::Number(real) if is_long(real) => Decimal::from_real(real),
            Inline::PlainNumber(Number::Rational(fraction))
                if fraction.bits() > MAX_INLINE_BITS =>
            {
                Decimal::from_real(&Real::from(fraction.clone()))
            }
            _ => None,
        };
        if let Some(decimal) = decimal {
            *part = Inline::Text(decimal.to_text());
        }
    }
}

/// Removes from the sentence `step` each `=` that directly precedes a `≈`.
pub(super) fn remove_redundant_equals(step: &mut Step) {
    let Step::Sentence(line) = step else { return };
    for index in 1..line.len() {
        if matches!(&line[index - 1], Inline::Text(text) if text.ends_with("= "))
            && text::render_line(&line[index..=index].to_vec()).starts_with('≈')
            && let Inline::Text(text) = &mut line[index - 1]
        {
            text.truncate(text.len() - "= ".len());
        }
    }
}

/// Appends a decimal to each fraction of a table whose denominator exceeds `MAX_SIMPLE_DENOMINATOR`, from the
/// last column to the first, while the table fits the line width.
pub(super) fn annotate_fractions(step: &mut Step) {
    let Step::Table { header, rows } = step else { return };
    let is_simple = |fraction: &Rational| {
        fraction.as_small().is_some_and(|(_, denominator)| denominator <= MAX_SIMPLE_DENOMINATOR)
    };
    let annotate_cell = |cell: &Line| match &cell[..] {
        [Inline::PlainNumber(Number::Rational(fraction))] if !is_simple(fraction) => {
            vec![fraction.into()]
        }
        _ => cell.clone(),
    };
    let all_rows = std::iter::once(&*header).chain(rows.iter());
    let widths = compute_column_widths(
        &all_rows.map(|row| row.iter().map(text::render_line).collect()).collect::<Vec<_>>(),
    );
    let mut table_width: usize = widths.iter().map(|width| width + 3).sum();
    for (column, width) in widths.into_iter().enumerate().rev() {
        let cells: Vec<Line> =
            rows.iter().map(|row| row.get(column).map(annotate_cell).unwrap_or_default()).collect();
        let annotated_width =
            cells.iter().map(|cell| text::render_line(cell).chars().count()).max().unwrap_or(0);
        table_width += annotated_width.saturating_sub(width);
        if table_width > text::LINE_WIDTH {
            return;
        }
        for (row, cell) in rows.iter_mut().zip(cells) {
            row.get_mut(column).into_iter().for_each(|target| target.clone_from(&cell));
        }
    }
}
