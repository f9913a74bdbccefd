//! Renders a run incrementally, one verdict at a time.

use super::outline::VerdictOutline;
use super::{Format, RunResults, github, json, latex, markdown, text};
use crate::claims::Report;
use crate::render::Colour;

/// Renders a document in chunks. LaTeX and JSON are valid only as a whole, so their only nonempty
/// chunk is the last.
#[derive(Debug)]
pub struct StreamRenderer {
    format: Format,
    colour: Colour,
    /// Whether the text so far ends in a line that is not blank.
    needs_blank_line: bool,
}

impl StreamRenderer {
    /// Starts a document.
    pub fn new(format: Format, colour: Colour) -> StreamRenderer {
        StreamRenderer { format, colour, needs_blank_line: false }
    }

    /// Renders the heading that precedes the verdicts of `report` in a run of several files.
    pub fn render_heading(&mut self, report: &Report) -> String {
        match self.format {
            Format::Text | Format::Github => {
                self.end_paragraph()
                    + &self.join_lines(&[text::render_heading(report, self.colour)])
            }
            Format::Markdown => markdown::render_heading(report) + "\n\n",
            Format::Latex | Format::Json => String::new(),
        }
    }

    /// Renders the verdict of `report` at `index`.
    pub fn render_verdict(&mut self, report: &Report, index: usize) -> String {
        let create_outline = || VerdictOutline::from_verdict(&report.verdicts[index], report);
        match self.format {
            Format::Text | Format::Github => {
                let outline = create_outline();
                let lines = text::render_verdict(&outline, self.colour);
                if outline.is_proof {
                    self.end_paragraph() + &self.join_lines(&lines) + &self.end_paragraph()
                } else {
                    self.join_lines(&lines)
                }
            }
            Format::Markdown => markdown::render_verdict(&create_outline()) + "\n\n",
            Format::Latex | Format::Json => String::new(),
        }
    }

    /// Renders the rest of the document, after every verdict of `run`. `resolve_path` maps the name
    /// of a source to the path in a GitHub annotation.
    pub fn render_end(
        &mut self,
        run: &RunResults<'_>,
        resolve_path: &dyn Fn(&str) -> String,
    ) -> String {
        match self.format {
            Format::Text => self.render_summary(run),
            Format::Github => {
                self.render_summary(run) + &github::render_annotations(run, resolve_path)
            }
            Format::Markdown => format!("*{}.*\n", run.format_counts()),
            Format::Latex => latex::render_document(run),
            Format::Json => json::render_document(run),
        }
    }

    fn render_summary(&mut self, run: &RunResults<'_>) -> String {
        if run.reports.iter().all(|report| report.verdicts.is_empty()) {
            return String::new();
        }
        self.end_paragraph() + &self.join_lines(&[text::render_summary(run, self.colour)])
    }

    fn end_paragraph(&mut self) -> String {
        if std::mem::take(&mut self.needs_blank_line) { "\n" } else { "" }.to_owned()
    }

    fn join_lines(&mut self, lines: &[String]) -> String {
        self.needs_blank_line = lines.last().is_some_and(|last| !last.is_empty());
        let text = lines.join("\n") + "\n";
        if self.format == Format::Github { github::escape_commands(&text) } else { text }
    }
}
