//! `rlproof plot`.

use std::path::PathBuf;

use super::error::CliError;
use super::input::InputArguments;
use super::limits::LimitArguments;
use super::output::{self, Destination, Output};
use super::progress;
use crate::claims::Status;
use crate::model::Allowance;
use crate::views::build_plot;

const EXAMPLES: &str = "\
Examples:
  rlproof plot h.rlp 'regret(Risky, HeavenHell)' 'regret(Risky, Opp)' -o regrets.svg
  rlproof plot h.rlp 'value(Right, Opp, horizon: 3)' --over 'gamma in [0.5, 1]'
  rlproof plot h.rlp 'value(Right, HeavenHell, horizon: m)' --set gamma=0.9 --over 'm in 1..10'";

/// Plot expressions against a parameter or a list of numbers, as SVG
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct PlotCommand {
    /// A problem, a model in another format, or `-`
    file: PathBuf,
    /// The expressions
    #[arg(value_name = "EXPR", required = true)]
    expressions: Vec<String>,
    /// The variable: a parameter, as in `p` or `p in [0, 0.5]`; or a new name, as in `m in 1..10`
    /// [default: the only parameter that the expressions depend on]
    #[arg(long, value_name = "NAME [in LIST]")]
    over: Option<String>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    limits: LimitArguments,
}

impl PlotCommand {
    pub fn run(self) -> Result<Status, CliError> {
        let render = |output: &Output, limits| self.render_plot(output, limits);
        self.destination.write_result(self.limits.to_resource_limits(), "drawing the plot", render)
    }

    fn render_plot(&self, output: &Output, limits: Allowance) -> Result<String, CliError> {
        let problem = self.input.load_problem(&self.file)?;
        output.check_distinct(&output::list_input_paths(problem.sources()))?;
        let plot = progress::with_progress(limits, |limits| {
            build_plot(problem, &self.expressions, self.over.as_deref(), limits)
        })?;
        Ok(plot.to_svg()?)
    }
}
