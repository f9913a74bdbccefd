//! `rlproof solve`.

use super::error::CliError;
use super::limits::LimitArguments;
use super::model_arguments::ModelArguments;
use super::output::{self, Destination, Output};
use super::progress;
use crate::claims::Status;
use crate::model::Allowance;
use crate::render;
use crate::views::{compute_solutions, render_graphic};

const EXAMPLES: &str = "\
Examples:
  rlproof solve gridworld.rlp
  rlproof solve gridworld.rlp --policy 'always(north)'
  rlproof solve gridworld.rlp --discount 0.5 -o values.svg
  rlproof solve tiger.pomdp --horizon 5 --format json";

/// Print a model's optimal values and actions, or the values of a given policy
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct SolveCommand {
    #[command(flatten)]
    model: ModelArguments,
    /// The output format [default: by the output's extension, else text]
    #[arg(long, value_enum)]
    format: Option<SolveFormat>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    limits: LimitArguments,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum SolveFormat {
    /// For a terminal
    Text,
    /// Machine-readable, with exact rational numbers
    Json,
    /// The value grid, the state graph, or the controller
    Svg,
    /// The state graph or the controller, for Graphviz
    Dot,
}

impl SolveCommand {
    pub fn run(self) -> Result<Status, CliError> {
        let render = |output: &Output, limits| self.render_solution(output, limits);
        self.destination.write_result(
            self.limits.to_resource_limits(),
            "computing the solution",
            render,
        )
    }

    fn render_solution(&self, output: &Output, limits: Allowance) -> Result<String, CliError> {
        let (problem, selection) = self.model.load()?;
        output.check_distinct(&output::list_input_paths(problem.sources()))?;
        let extensions =
            [("json", SolveFormat::Json), ("svg", SolveFormat::Svg), ("dot", SolveFormat::Dot)];

        let format =
            self.format.or(self.destination.infer_format(&extensions)).unwrap_or(SolveFormat::Text);
        progress::with_progress(limits, |limits| {
            let solutions = compute_solutions(&problem, &selection, limits)?;
            match format {
                SolveFormat::Text => Ok(render::render_solutions_text(&solutions)),
                SolveFormat::Json => Ok(render::render_solutions_json(&solutions)),
                _ => render_graphic(
                    &problem,
                    &selection,
                    &solutions,
                    format == SolveFormat::Svg,
                    limits,
                )
                .map(output::print_view_notes),
            }
        })
    }
}
