//! Verdicts as terminal text.

use anstyle::{AnsiColor, Style};

use super::RunResults;
use super::outline::VerdictOutline;
use crate::claims::{Inline, Line, Report, Status, Step};
use crate::render::terminal::{align_columns, escape_control_characters};
use crate::render::{Colour, number};

/// The width at which sentences are wrapped. It is fixed, so that the output is deterministic.
pub(super) const LINE_WIDTH: usize = 100;

pub(super) fn render_heading(report: &Report, colour: Colour) -> String {
    colour.apply_style(Style::new().bold().underline(), &escape_control_characters(&report.name))
}

pub(super) fn render_verdict(outline: &VerdictOutline, colour: Colour) -> Vec<String> {
    let mut lines = wrap_text(&render_verdict_heading(outline, colour), "", "    ");
    lines.extend(render_body(outline));
    lines
}

pub(super) fn render_summary(run: &RunResults<'_>, colour: Colour) -> String {
    colour.apply_style(get_status_style(run.status()), &run.format_counts())
}

fn get_status_style(status: Status) -> Style {
    let ansi_colour = match status {
        Status::AsWritten => AnsiColor::Green,
        Status::Undecided => AnsiColor::Yellow,
        Status::Failed | Status::BadInput => AnsiColor::Red,
    };
    ansi_colour.on_default().bold()
}

fn render_verdict_heading(outline: &VerdictOutline, colour: Colour) -> String {
    let status_symbol =
        colour.apply_style(get_status_style(outline.status), &outline.status_symbol.to_string());
    let statement = escape_control_characters(&outline.statement);
    match &outline.title {
        Some(title) => {
            format!(
                "{status_symbol} {}: {statement}",
                colour.apply_style(Style::new().bold(), &escape_control_characters(title))
            )
        }
        None => format!("{status_symbol} {statement}"),
    }
}

fn render_body(outline: &VerdictOutline) -> Vec<String> {
    let mut lines = Vec::new();
    for section in &outline.sections {
        lines.extend(
            section
                .condition
                .iter()
                .map(|case| format!("  For {}:", escape_control_characters(case))),
        );
        let indent = if section.condition.is_some() { "    " } else { "  " };
        let is_block = |step: &Step| matches!(step, Step::Table { .. } | Step::Equations(_));
        for (index, current_step) in section.steps.iter().enumerate() {
            if index > 0 && is_block(current_step) && is_block(&section.steps[index - 1]) {
                lines.push(String::new());
            }
            lines.extend(render_step(current_step, indent));
        }
    }
    if let Some(last) = lines.last_mut().filter(|_| outline.is_proof) {
        *last += " ∎";
    }
    lines
}

/// Renders `step` as lines that start with `indent`.
pub(super) fn render_step(step: &Step, indent: &str) -> Vec<String> {
    let hanging_indent = format!("{indent}  ");
    let indent_rows = |rows: Vec<Vec<String>>, gap| {
        align_columns(&rows, gap).into_iter().map(|row| format!("{hanging_indent}{row}")).collect()
    };
    match step {
        Step::Sentence(sentence) => wrap_text(&render_line(sentence), indent, &hanging_indent),
        Step::Assume(assumption) => wrap_text(
            &format!("Given: {}.", escape_control_characters(&assumption.to_string())),
            indent,
            &hanging_indent,
        ),
        Step::Table { header, rows } => {
            let rows = std::iter::once(header).chain(rows);
            indent_rows(rows.map(|row| row.iter().map(render_line).collect()).collect(), 3)
        }
        Step::Equations(equations) => {
            indent_rows(equations.iter().map(|sides| render_equation(sides)).collect(), 1)
        }
    }
}

/// Returns two cells: the first of `sides`, and the remaining ones.
fn render_equation(sides: &[Line]) -> Vec<String> {
    let Some((left, rest)) = sides.split_first() else { return Vec::new() };
    let rest: Vec<String> = rest.iter().map(|side| format!("= {}", render_line(side))).collect();
    vec![render_line(left), rest.join(" ").replace("= ≈", "≈")]
}

fn wrap_text(sentence: &str, indent: &str, hanging_indent: &str) -> Vec<String> {
    let options = textwrap::Options::new(LINE_WIDTH)
        .initial_indent(indent)
        .subsequent_indent(hanging_indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    // A non-breaking space prevents a line break between `≈` and its decimal.
    let protected = sentence.replace("≈ ", "≈\u{a0}");
    textwrap::wrap(&protected, options).iter().map(|line| line.replace('\u{a0}', " ")).collect()
}

pub(super) fn render_line(line: &Line) -> String {
    let render_inline = |part: &Inline| match part {
        Inline::Text(text) | Inline::Code(text) => escape_control_characters(text),
        Inline::Formula(formula) => escape_control_characters(&formula.text),
        Inline::Number(real) => number::format_with_decimal(real),
        Inline::PlainNumber(number) => number.to_string(),
    };
    line.iter().map(render_inline).collect()
}
