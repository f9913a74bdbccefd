//! `rlproof eval`.

use std::path::PathBuf;

use super::error::CliError;
use super::input::InputArguments;
use super::limits::LimitArguments;
use super::{output, progress, watchdog};
use crate::claims::{Piece, Status};
use crate::model::Allowance;
use crate::render;
use crate::solve::Solvers;

const EXAMPLES: &str = "\
Examples:
  rlproof eval h.rlp 'value(Risky, HeavenHell)'
  rlproof eval h.rlp 'value(Risky, HeavenHell)' --set p=0.1
  rlproof eval tiger.pomdp 'optimal_value(Model, horizon: 5)' --format json
  rlproof eval brp.prism 'P=? [ F s=5 ]' --set N=16 --set MAX=2";

/// Print the exact value of an expression, without running the file's claims
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct EvalCommand {
    /// A problem; or a model in another format, which is named `Model`; or `-`
    file: PathBuf,
    /// The expression, or a property of a PRISM model
    #[arg(value_name = "EXPR", allow_hyphen_values = true)]
    expression: String,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: EvalFormat,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    limits: LimitArguments,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum EvalFormat {
    #[default]
    Text,
    Json,
}

impl EvalCommand {
    pub fn run(self) -> Result<Status, CliError> {
        let limits = self.limits.to_resource_limits();
        let task = "evaluating the expression";
        let (text, bounds) =
            watchdog::enforce_timeout(limits.deadline, task, || self.render_value(limits))?;
        output::print_output(&text)?;
        bounds.map_or(Ok(Status::AsWritten), |bounds| {
            Err(CliError::Undecided(format!("only bounds are certified: {}", bounds.trim_end())))
        })
    }

    /// Returns the text for standard output, and the bounds if the value is not exact.
    fn render_value(&self, limits: Allowance) -> Result<(String, Option<String>), CliError> {
        let mut problem = self.input.load_problem(&self.file)?;
        let expression = problem.compile_query("<expression>", &self.expression)?;
        let pieces = progress::with_progress(limits, |limits| {
            problem.evaluate(&expression, &[], &Solvers, limits)
        });
        let pieces = pieces.map_err(|error| CliError::from_eval_error(error, &problem))?;
        let is_exact = pieces.iter().all(Piece::is_exact);
        let text = match self.format {
            EvalFormat::Json => render::render_pieces_json(&pieces),
            EvalFormat::Text if is_exact => render::render_pieces_text(&pieces),
            EvalFormat::Text => String::new(),
        };
        Ok((text, (!is_exact).then(|| render::render_pieces_text(&pieces))))
    }
}
