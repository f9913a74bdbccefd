//! Workflow commands, which GitHub Actions displays as source annotations.

use super::outline::{VerdictOutline, build_conclusion};
use super::{RunResults, text};
use crate::claims::{Finding, Status};
use crate::diagnostic::{Diagnostic, Sources};
use crate::render::diagnostic::SourceLocation;
use crate::render::terminal::escape_control_characters;

/// `resolve_path` maps the name of a source to the path in an annotation.
pub(super) fn render_annotations(
    run: &RunResults<'_>,
    resolve_path: &dyn Fn(&str) -> String,
) -> String {
    let locate = |span, sources: &Sources| {
        let SourceLocation { file, line, column } = SourceLocation::from_span(span, sources);
        format!("file={},line={line},col={column},", escape_property(&resolve_path(file)))
    };
    let render_error = |diagnostic: &Diagnostic, sources: &Sources| {
        let lines =
            std::iter::once(&diagnostic.message).chain(&diagnostic.notes).chain(&diagnostic.help);
        let location = diagnostic.span.map(|span| locate(span, sources)).unwrap_or_default();
        format_command("error", &location, "Bad input", &lines.cloned().collect::<Vec<_>>())
    };
    let mut commands: String =
        run.errors.iter().map(|error| render_error(&error.diagnostic, &error.sources)).collect();
    for report in run.reports {
        for verdict in &report.verdicts {
            let level = match (&verdict.finding, verdict.status()) {
                (Finding::Invalid(diagnostic), _) => {
                    commands +=
                        &render_error(&diagnostic.clone().with_span(verdict.span), &report.sources);
                    continue;
                }
                (_, Status::AsWritten) => continue,
                (_, Status::Undecided) => "warning",
                (_, Status::Failed | Status::BadInput) => "error",
            };
            let VerdictOutline { status_label, title, statement, .. } =
                VerdictOutline::from_verdict(verdict, report);
            let title = format!("{status_label}: {}", title.unwrap_or(statement));
            let steps = build_conclusion(verdict, report);
            let lines: Vec<String> =
                steps.iter().flat_map(|step| text::render_step(step, "")).collect();
            commands +=
                &format_command(level, &locate(verdict.span, &report.sources), &title, &lines);
        }
    }
    commands
}

/// Escapes the sequences in `text` that would start a workflow command.
pub(super) fn escape_commands(text: &str) -> String {
    text.replace("::", ": :").replace("##[", "## [")
}

fn format_command(level: &str, location: &str, title: &str, lines: &[String]) -> String {
    format!(
        "::{level} {location}title={}::{}\n",
        escape_property(title),
        escape_data(&lines.join("\n"))
    )
}

fn escape_data(text: &str) -> String {
    let lines: Vec<String> =
        text.lines().map(|line| escape_control_characters(line).replace('%', "%25")).collect();
    lines.join("%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
