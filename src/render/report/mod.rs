//! Verdicts and their proofs, in each format.

mod decimals;
mod github;
mod json;
mod latex;
mod markdown;
mod markup;
mod outline;
mod shown_value;
mod stream;
mod tex;
mod text;

use super::Colour;
use crate::claims::{BadInput, Finding, Report, Status};
use crate::compile::StatementKind;
pub use stream::StreamRenderer;

/// A way to write verdicts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Format {
    /// For a terminal
    #[default]
    Text,
    /// Markdown, with math between dollar signs
    Markdown,
    /// A whole LaTeX document
    Latex,
    /// For programs
    Json,
    /// Text, and GitHub Actions annotations on the lines that fail
    Github,
}

/// Renders the verdicts of `report`, with any proofs that they contain. The output is
/// deterministic, so it suits a snapshot test.
///
/// ```
/// use rlproof::claims::{Options, Problem};
/// use rlproof::render::{Format, report};
///
/// let problem = Problem::parse("sum.rlp".as_ref(), "claim 0.1 + 0.2 == 0.3", &[])?;
/// let verdicts = problem.check(&rlproof::solve::Solvers, &Options::default())?;
/// assert_eq!(report(&verdicts, Format::Text), "✓ 0.1 + 0.2 == 0.3\n\n1 proved\n");
/// # Ok::<(), rlproof::claims::BadInput>(())
/// ```
pub fn report(report: &Report, format: Format) -> String {
    RunResults { reports: std::slice::from_ref(report), errors: &[], unchecked_files: &[] }
        .render(format, Colour::Off)
}

/// The results of checking several files.
#[derive(Clone, Copy, Debug)]
pub struct RunResults<'a> {
    /// The reports of the files that were loaded.
    pub reports: &'a [Report],
    /// The errors of the files that failed to load.
    pub errors: &'a [BadInput],
    /// The names of the files that were not loaded before a timeout or an interrupt.
    pub unchecked_files: &'a [String],
}

impl RunResults<'_> {
    /// Returns the most severe status of any file.
    pub fn status(&self) -> Status {
        let error_statuses = self.errors.iter().map(|_| Status::BadInput);
        let unchecked = self.unchecked_files.iter().map(|_| Status::Undecided);
        self.reports
            .iter()
            .map(Report::status)
            .chain(error_statuses)
            .chain(unchecked)
            .max()
            .unwrap_or(Status::AsWritten)
    }

    /// Renders the verdicts of all files as one document.
    pub fn render(&self, format: Format, colour: Colour) -> String {
        let (mut stream, mut document) = (StreamRenderer::new(format, colour), String::new());
        for report in self.reports {
            if self.has_several_files() {
                document += &stream.render_heading(report);
            }
            document.extend((0..report.verdicts.len()).map(|i| stream.render_verdict(report, i)));
        }
        document + &stream.render_end(self, &str::to_owned)
    }

    /// Whether each file's verdicts need a heading with its name.
    fn has_several_files(&self) -> bool {
        self.reports.len() + self.errors.len() > 1
    }

    /// Formats the number of statements with each outcome: "19 proved, 1 refuted as written".
    fn format_counts(&self) -> String {
        const OUTCOME_LABELS: [&str; 6] =
            ["proved", "refuted as written", "shown", "failed", "undecided", "in error"];
        let mut counts = [0; OUTCOME_LABELS.len()];
        for verdict in self.reports.iter().flat_map(|report| &report.verdicts) {
            counts[match (&verdict.finding, verdict.kind) {
                (Finding::Proved, StatementKind::Claim) => 0,
                (Finding::Refuted { .. }, StatementKind::Refute) => 1,
                (Finding::Shown(_), _) => 2,
                (Finding::Proved | Finding::Refuted { .. }, _) => 3,
                (Finding::Undecided { .. }, _) => 4,
                (Finding::Invalid(_), _) => 5,
            }] += 1;
        }
        let outcomes = counts.iter().zip(OUTCOME_LABELS).filter(|(count, _)| **count > 0);
        let mut parts: Vec<String> =
            outcomes.map(|(count, label)| format!("{count} {label}")).collect();
        for (file_count, outcome) in
            [(self.errors.len(), "refused"), (self.unchecked_files.len(), "not checked")]
        {
            match file_count {
                0 => {}
                1 => parts.push(format!("1 file {outcome}")),
                _ => parts.push(format!("{file_count} files {outcome}")),
            }
        }
        parts.join(", ")
    }
}
