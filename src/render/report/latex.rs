//! Verdicts as a LaTeX document. Each verdict can be pasted into any document that loads the same
//! packages.

use super::markup::Markup;
use super::outline::VerdictOutline;
use super::tex::{
    declare_unicode_characters, escape_text, format_formula, substitute_math_symbols,
};
use super::{RunResults, text};
use crate::claims::{Line, Step};
use crate::math::Real;
use crate::render::number::{format_number, format_number_latex};
use crate::render::terminal::compute_column_widths;

const PREAMBLE: &str = r"\documentclass{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb,array,booktabs,longtable,parskip}
";

/// The maximum length of a number in math mode. A longer one is typeset as text, which allows line
/// breaks.
const MAX_FORMULA_LENGTH: usize = 120;
/// The page width in characters.
const PAGE_WIDTH: usize = 88;
/// The space between columns in characters.
const COLUMN_GAP: usize = 3;
/// A column up to this width, its gap included, is never wrapped.
const MAX_UNWRAPPED_WIDTH: usize = 22;

pub(super) fn render_document(run: &RunResults<'_>) -> String {
    let mut blocks = Vec::new();
    for report in run.reports {
        if run.has_several_files() {
            blocks.push(format!(r"\section*{{{}}}", escape_text(&report.name)));
        }
        blocks.extend(
            report
                .verdicts
                .iter()
                .map(|entry| render_verdict(&VerdictOutline::from_verdict(entry, report))),
        );
    }
    blocks.push(format!(r"\bigskip\emph{{{}.}}", run.format_counts()));
    let body = blocks.join("\n\n");
    let declarations = declare_unicode_characters(&body);
    format!(
        "{PREAMBLE}{declarations}\\begin{{document}}\n\\raggedright\\frenchspacing\n\n\
         {body}\n\n\\end{{document}}\n"
    )
}

fn render_verdict(outline: &VerdictOutline) -> String {
    let title = outline.title.as_ref().map(|title| format!(": {}", escape_text(title)));
    let heading =
        format!(r"\subsubsection*{{{}{}}}", outline.status_label, title.unwrap_or_default());
    let mut blocks = vec![format!("{heading}\n{}", render_code(&outline.statement))];
    for section in &outline.sections {
        blocks.extend(section.condition.iter().map(|case| {
            format!(r"\textbf{{For}} {}:", escape_text(&substitute_math_symbols(case)))
        }));
        blocks.extend(section.steps.iter().map(render_step));
    }
    blocks.join("\n\n") + if outline.is_proof { r"\quad$\blacksquare$" } else { "" }
}

fn render_step(step: &Step) -> String {
    match step {
        Step::Sentence(sentence) => render_line(sentence),
        Step::Assume(assumption) => {
            format!(
                r"\emph{{Given:}} {}.",
                escape_text(&substitute_math_symbols(&assumption.to_string()))
            )
        }
        Step::Table { header, rows } => render_table(header, rows),
        Step::Equations(equations) => {
            let render_equation = |sides: &Vec<Line>| {
                let join_sides = || Vec::from_iter(sides.iter().map(render_line)).join(" $=$ ");
                let equation = MARKUP.render_equation(sides).unwrap_or_else(join_sides);
                format!("\\hangindent=2em {equation}\\par\n")
            };
            let equations: String = equations.iter().map(render_equation).collect();
            format!("\\begin{{quote}}\n{equations}\\end{{quote}}")
        }
    }
}

/// Renders a table. One that exceeds the page width even when wrapped is split into several, which
/// repeat the first column.
fn render_table(header: &[Line], rows: &[Vec<Line>]) -> String {
    let rows: Vec<&[Line]> =
        std::iter::once(header).chain(rows.iter().map(Vec::as_slice)).collect();
    let plain_text: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().map(text::render_line).collect()).collect();
    let widths: Vec<usize> = compute_column_widths(&plain_text)
        .iter()
        .map(|width| width.min(&PAGE_WIDTH) + COLUMN_GAP)
        .collect();
    let compute_min_width = |part: &[usize]| {
        part.iter().map(|&column| widths[column].min(MAX_UNWRAPPED_WIDTH)).sum::<usize>()
    };
    let mut parts: Vec<Vec<usize>> = Vec::new();
    for column in 0..widths.len() {
        match parts.last_mut() {
            Some(part) if compute_min_width(part) + compute_min_width(&[column]) <= PAGE_WIDTH => {
                part.push(column)
            }
            Some(_) => parts.push(vec![0, column]),
            None => parts.push(vec![column]),
        }
    }
    let render_part = |part: &Vec<usize>| {
        let render_row = |cells: &&[Line]| {
            let cells: Vec<String> = part
                .iter()
                .map(|&column| cells.get(column).map(render_line).unwrap_or_default())
                .collect();
            format!("{} \\\\[2pt]\n", cells.join(" & "))
        };
        let columns =
            format_column_spec(&part.iter().map(|&column| widths[column]).collect::<Vec<_>>());
        let (header, body) =
            (render_row(&rows[0]), rows[1..].iter().map(render_row).collect::<String>());
        format!(
            "\\begin{{longtable}}{{{columns}}}\n\\toprule\n{header}\\midrule\n\
             {body}\\bottomrule\n\\end{{longtable}}"
        )
    };
    parts.iter().map(render_part).collect::<Vec<_>>().join("\n")
}

/// Returns the column specification for `widths`. If they exceed the page width, columns wider than
/// `MAX_UNWRAPPED_WIDTH` divide the remaining width and wrap.
fn format_column_spec(widths: &[usize]) -> String {
    let total_width: usize = widths.iter().sum();
    let min_width: usize = widths.iter().map(|&width| width.min(MAX_UNWRAPPED_WIDTH)).sum();
    let format_column = |&width: &usize| {
        if total_width <= PAGE_WIDTH || width <= MAX_UNWRAPPED_WIDTH {
            return "l".to_owned();
        }
        let extra_width = (PAGE_WIDTH - min_width) as f64 * (width - MAX_UNWRAPPED_WIDTH) as f64
            / (total_width - min_width) as f64;
        let width_fraction = (MAX_UNWRAPPED_WIDTH as f64 + extra_width) / PAGE_WIDTH as f64;
        format!(
            r">{{\raggedright\arraybackslash}}p{{\dimexpr{width_fraction:.3}\linewidth-2\tabcolsep}}"
        )
    };
    widths.iter().map(format_column).collect()
}

const MARKUP: Markup = Markup {
    prose: escape_text,
    code: render_code,
    number: render_number,
    decimal: |decimal| format!("${}$", decimal.to_latex()),
    math: format_formula,
};

fn render_line(line: &Line) -> String {
    MARKUP.render_line(line)
}

fn render_number(real: &Real) -> String {
    let plain_text = format_number(real);
    if plain_text.len() > MAX_FORMULA_LENGTH {
        render_code(&plain_text)
    } else {
        format_formula(&format_number_latex(real))
    }
}

fn render_code(text: &str) -> String {
    // TeX reads each input line into a fixed-size buffer.
    let options = textwrap::Options::new(1000)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    format!(r"\texttt{{{}}}", textwrap::fill(&escape_text(text), options))
}
