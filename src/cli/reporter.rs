//! Collects verdicts from worker threads, and writes them in file order as they complete.

use std::collections::BTreeSet;

use super::output::{self, Output};
use super::repository;
use super::watchdog::Abort;
use crate::claims::{BadInput, Detail, Finding, Problem, Report, Status, Verdict};
use crate::compile::CompiledStatement;
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::render::{Colour, Format, RunResults, StreamRenderer};

enum FileState {
    /// The file with this name has not been loaded yet.
    Pending(String),
    /// The verdicts of `report` at `pending_indices` are placeholders.
    Loaded {
        report: Report,
        pending_indices: BTreeSet<usize>,
    },
    Invalid(BadInput),
}

pub(super) struct Reporter<'a> {
    output: &'a Output,
    format: Format,
    renderer: StreamRenderer,
    files: Vec<FileState>,
    /// Whether each file's verdicts get a heading. It is set before the first verdict arrives.
    pub has_several_files: bool,
    /// The indices of the file and the statement whose verdict is written next.
    next_position: (usize, usize),
    /// The rendered text that has not been written. A regular file is written once, at the end.
    buffer: String,
    /// The first error of a write, or of a check on the output path. Nothing is written after it.
    pub output_error: Option<Diagnostic>,
}

impl<'a> Reporter<'a> {
    pub fn new(output: &'a Output, format: Format, colour: Colour, names: Vec<String>) -> Self {
        Reporter {
            output,
            format,
            renderer: StreamRenderer::new(format, colour),
            files: names.into_iter().map(FileState::Pending).collect(),
            has_several_files: false,
            next_position: (0, 0),
            buffer: String::new(),
            output_error: None,
        }
    }

    pub fn add_problem(&mut self, file_index: usize, problem: &Problem, detail: Detail) {
        let create_placeholder = |statement: &CompiledStatement| Verdict {
            kind: statement.kind,
            title: statement.title.clone(),
            statement: problem.sources().format_one_line(statement.expression.span()),
            span: statement.span,
            finding: Finding::Undecided { reason: String::new() },
            assumptions: Vec::new(),
            caveats: Vec::new(),
            proof: Vec::new(),
            attempts: Vec::new(),
        };
        let statements = problem.program().statements();
        let report =
            problem.create_report(detail, statements.iter().map(create_placeholder).collect());
        let unsettled_indices = (0..statements.len()).collect();
        self.set_state(
            file_index,
            FileState::Loaded { report, pending_indices: unsettled_indices },
        );
    }

    pub fn add_error(&mut self, file_index: usize, error: BadInput) {
        self.set_state(file_index, FileState::Invalid(error));
    }

    pub fn add_verdict(&mut self, file_index: usize, index: usize, verdict: Verdict) {
        if let Some(FileState::Loaded { report, pending_indices: unsettled_indices }) =
            self.files.get_mut(file_index)
        {
            report.verdicts[index] = verdict;
            unsettled_indices.remove(&index);
        }
        self.write_completed();
    }

    /// After [`Reporter::finish`] there are no files, so a late call from a worker has no effect.
    fn set_state(&mut self, file_index: usize, state: FileState) {
        if let Some(slot) = self.files.get_mut(file_index) {
            *slot = state;
        }
        self.write_completed();
    }

    /// Writes the completed verdicts that precede the first pending one.
    fn write_completed(&mut self) {
        while let (file_index, index) = self.next_position
            && let Some(file) = self.files.get(file_index)
        {
            self.next_position = match file {
                FileState::Pending(_) => break,
                FileState::Loaded { pending_indices: unsettled_indices, .. }
                    if unsettled_indices.contains(&index) =>
                {
                    break;
                }
                FileState::Loaded { report, .. } if index < report.verdicts.len() => {
                    if index == 0 && self.has_several_files {
                        self.buffer += &self.renderer.render_heading(report);
                    }
                    self.buffer += &self.renderer.render_verdict(report, index);
                    (file_index, index + 1)
                }
                _ => (file_index + 1, 0),
            };
        }
        if self.output.get_replaced_path().is_none() {
            self.flush_buffer();
        }
    }

    fn flush_buffer(&mut self) {
        let text = std::mem::take(&mut self.buffer);
        if !text.is_empty() && self.output_error.is_none() {
            self.output_error = self.output.write(&text).err();
        }
    }

    /// Marks the pending verdicts as undecided, and returns the names of the files not yet loaded.
    fn abandon_pending(&mut self, abort: Abort) -> Vec<String> {
        let mut unchecked_files = Vec::new();
        for file in &mut self.files {
            match file {
                FileState::Pending(name) => unchecked_files.push(name.clone()),
                FileState::Loaded { report, pending_indices: unsettled_indices } => {
                    for index in std::mem::take(unsettled_indices) {
                        let reason = abort.get_reason().to_owned();
                        report.verdicts[index].finding = Finding::Undecided { reason };
                    }
                }
                FileState::Invalid(_) => {}
            }
        }
        self.write_completed();
        // Skips each file that was never loaded.
        while self.next_position.0 < self.files.len() {
            self.next_position.0 += 1;
            self.write_completed();
        }
        for name in &unchecked_files {
            let reason = abort.get_reason();
            output::print_error(&format!("undecided: {reason} before {name} was loaded\n"));
        }
        unchecked_files
    }

    /// Completes the output, prints the errors, and returns the nonempty reports and the status.
    pub fn finish(&mut self, abort: Option<Abort>) -> (Vec<Report>, Status) {
        let unchecked_files = abort.map(|abort| self.abandon_pending(abort)).unwrap_or_default();
        let (mut reports, mut errors) = (Vec::new(), Vec::new());
        for file in std::mem::take(&mut self.files) {
            match file {
                FileState::Loaded { report, .. } if !report.verdicts.is_empty() => {
                    reports.push(report);
                }
                FileState::Invalid(error) => errors.push(error),
                _ => {}
            }
        }
        if reports.is_empty() && errors.is_empty() && unchecked_files.is_empty() {
            let diagnostic =
                Diagnostic::new("nothing to check: there is no `claim`, `refute` or `show`");
            errors.push(
                diagnostic.with_help("in Markdown, put them in a code block marked `rlp`; for a PRISM model, give \
                 `--properties`").into(),
            );
        }
        let run =
            RunResults { reports: &reports, errors: &errors, unchecked_files: &unchecked_files };
        self.write_end(&run, abort);
        errors.iter().for_each(|error| output::print_diagnostic(&error.diagnostic, &error.sources));
        reports.iter().for_each(print_diagnostics);
        let status = match &self.output_error {
            Some(diagnostic) => {
                output::print_diagnostic(diagnostic, &Sources::default());
                Status::BadInput
            }
            None => run.status(),
        };
        (reports, status)
    }

    fn write_end(&mut self, run: &RunResults<'_>, abort: Option<Abort>) {
        let existing_file = self.output.get_replaced_path().filter(|path| path.exists());
        if let (Some(Abort::Signal(_)), Some(path)) = (abort, existing_file) {
            output::print_error(&run.render(Format::Text, Colour::Off));
            output::print_note(&format!(
                "the run was interrupted, so {} is unchanged",
                path.display()
            ));
        } else if !run.reports.is_empty() || matches!(self.format, Format::Json | Format::Github) {
            // The other formats do not list errors, so without a verdict they have no content.
            self.buffer += &self.renderer.render_end(run, &repository::resolve_path);
            self.flush_buffer();
        }
    }
}

/// Prints each distinct diagnostic once, although every statement about an invalid model reports
/// it.
fn print_diagnostics(report: &Report) {
    let mut printed = Vec::new();
    for verdict in &report.verdicts {
        if let Finding::Invalid(diagnostic) = &verdict.finding
            && !printed.contains(&diagnostic)
        {
            let located = add_statement_location(diagnostic.clone(), verdict.span, &report.sources);
            output::print_diagnostic(&located, &report.sources);
            printed.push(diagnostic);
        }
    }
}

/// Adds the location of `statement` if `diagnostic` points into a declaration, since either may be
/// the cause.
fn add_statement_location(
    diagnostic: Diagnostic,
    statement: Span,
    sources: &Sources,
) -> Diagnostic {
    let is_inside =
        |span: Span| span.file == statement.file && statement.range().contains(&span.range().start);
    if diagnostic.span.is_none_or(is_inside) {
        return diagnostic.with_span(statement);
    }
    let (line, column) = sources.get_line_and_column(statement);
    diagnostic.with_note(format!(
        "reached from {}:{line}:{column}",
        sources.get_file(statement.file).name
    ))
}
