//! Verdicts as Markdown, with math between dollar signs.

use super::markup::Markup;
use super::outline::VerdictOutline;
use super::tex::substitute_math_symbols;
use crate::claims::{Line, Report, Step};

use crate::render::number::format_number_latex;
use crate::render::terminal::escape_control_characters;

pub(super) fn render_heading(report: &Report) -> String {
    format!("## {}", escape_text(&report.name))
}

pub(super) fn render_verdict(outline: &VerdictOutline) -> String {
    let title = outline.title.as_ref().map(|title| format!(": {}", escape_text(title)));
    let mut blocks = vec![
        format!(
            "### {} {}{}",
            outline.status_symbol,
            outline.status_label,
            title.unwrap_or_default()
        ),
        render_code(&outline.statement),
    ];
    for section in &outline.sections {
        blocks.extend(
            section
                .condition
                .iter()
                .map(|case| format!("**For** {}:", escape_text(&substitute_math_symbols(case)))),
        );
        blocks.extend(section.steps.iter().map(render_step));
    }
    let last_step = outline.sections.last().and_then(|section| section.steps.last());
    let qed_symbol = match last_step {
        _ if !outline.is_proof => "",
        Some(Step::Sentence(_)) => " ∎",
        _ => "\n\n∎",
    };
    blocks.join("\n\n") + qed_symbol
}

fn render_step(step: &Step) -> String {
    match step {
        Step::Sentence(sentence) => render_paragraph(sentence),
        Step::Assume(assumption) => {
            format!("*Given:* {}.", escape_text(&substitute_math_symbols(&assumption.to_string())))
        }
        Step::Table { header, rows } => {
            let mut lines = vec![render_row(header), format!("|{}", "---|".repeat(header.len()))];
            lines.extend(rows.iter().map(|cells| render_row(cells)));
            lines.join("\n")
        }
        Step::Equations(equations) => {
            let render_item = |sides: &Vec<Line>| {
                let join_sides =
                    || sides.iter().map(render_paragraph).collect::<Vec<_>>().join(" = ");
                format!("- {}", MARKUP.render_equation(sides).unwrap_or_else(join_sides))
            };
            equations.iter().map(render_item).collect::<Vec<_>>().join("\n")
        }
    }
}

fn render_row(cells: &[Line]) -> String {
    // `|` ends a cell even inside a code span.
    let cells: Vec<String> =
        cells.iter().map(|cell| MARKUP.render_line(cell).replace('|', r"\|")).collect();
    format!("| {} |", cells.join(" | "))
}

/// Renders `sentence`, escaped so that it does not start a list or an indented code block.
fn render_paragraph(sentence: &Line) -> String {
    let text = MARKUP.render_line(sentence);
    let text = text.trim_start();
    let (digits, rest) =
        text.split_at(text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len());
    let markers = if digits.is_empty() { ["-", "+"] } else { [". ", ") "] };
    let is_marker = markers.iter().any(|marker| rest.starts_with(marker));
    format!("{digits}{}{rest}", if is_marker { r"\" } else { "" })
}

const MARKUP: Markup = Markup {
    prose: escape_text,
    code: render_code,
    number: |real| render_math(&format_number_latex(real)),
    decimal: |decimal| decimal.to_text(),
    math: render_math,
};

fn render_math(latex: &str) -> String {
    format!("${latex}$")
}

fn escape_text(text: &str) -> String {
    let mut escaped = String::new();
    for character in escape_control_characters(text).chars() {
        if r"\`*_[]<>&$#~".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Renders `text` as a code span whose fence is longer than any run of backticks in it.
fn render_code(text: &str) -> String {
    let text = escape_control_characters(text);
    let max_run_length = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let (fence, padding) =
        ("`".repeat(max_run_length + 1), if max_run_length > 0 { " " } else { "" });
    if text.is_empty() { text } else { format!("{fence}{padding}{text}{padding}{fence}") }
}
