//! `rlproof export`.

use super::error::CliError;
use super::limits::LimitArguments;
use super::model_arguments::ModelArguments;
use super::model_export::export_model;
use super::output::{Destination, Output};
use crate::claims::Status;
use crate::diagnostic::Diagnostic;
use crate::model::Allowance;
use crate::render::{render_cassandra, render_prism};

const EXAMPLES: &str = "\
Examples:
  rlproof export grid.rlp -o grid.prism
  rlproof export h.rlp --env zeta --set gamma=0.9 --format cassandra";

/// Write a finite model in the format of another tool
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("policy", |argument| argument.hide(true)))]
pub(super) struct ExportCommand {
    #[command(flatten)]
    model: ModelArguments,
    /// The output format [default: from the output's extension]
    #[arg(long, value_enum)]
    format: Option<ExportFormat>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    limits: LimitArguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ExportFormat {
    /// The PRISM language, for PRISM and Storm
    Prism,
    /// Cassandra's format, for POMDP solvers
    Cassandra,
}

/// The format that each extension of the output file selects.
const EXTENSIONS: &[(&str, ExportFormat)] = &[
    ("prism", ExportFormat::Prism),
    ("pm", ExportFormat::Prism),
    ("nm", ExportFormat::Prism),
    ("pomdp", ExportFormat::Cassandra),
    ("mdp", ExportFormat::Cassandra),
];

impl ExportCommand {
    pub fn run(self) -> Result<Status, CliError> {
        let format = self.select_format()?;
        let render = |output: &Output, limits| self.render_export(format, output, limits);
        self.destination.write_result(self.limits.to_resource_limits(), "exporting", render)
    }

    fn select_format(&self) -> Result<ExportFormat, Diagnostic> {
        self.format.or(self.destination.infer_format(EXTENSIONS)).ok_or_else(|| {
            let extensions = Vec::from_iter(EXTENSIONS.iter().map(|(name, _)| format!(".{name}")));
            Diagnostic::new("the output format is not specified").with_help(format!(
                "give `--format`, or `-o` with one of the extensions {}",
                extensions.join(", ")
            ))
        })
    }

    fn render_export(
        &self,
        format: ExportFormat,
        output: &Output,
        limits: Allowance,
    ) -> Result<String, CliError> {
        match format {
            ExportFormat::Prism => export_model(&self.model, render_prism, output, limits),
            ExportFormat::Cassandra => export_model(&self.model, render_cassandra, output, limits),
        }
    }
}
