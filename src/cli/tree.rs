//! `rlproof tree`.

use super::error::CliError;
use super::limits::LimitArguments;
use super::model_arguments::ModelArguments;
use super::output::{self, Destination, Output};
use super::progress;
use crate::claims::Status;
use crate::model::Allowance;
use crate::views::{TreeArguments, render_diagram};

const EXAMPLES: &str = "\
Examples:
  rlproof tree h.rlp --env HeavenHell --policy Risky --depth 3 | dot -Tpdf > tree.pdf
  rlproof tree h.rlp --env zeta --depth 2 -o posteriors.svg
  rlproof tree h.rlp --env zeta --merge --format svg";

/// Draw the history tree of an environment or a prior, with exact probabilities
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct TreeCommand {
    #[command(flatten)]
    model: ModelArguments,
    #[command(flatten)]
    tree_arguments: TreeArguments,
    /// The output format [default: svg if the output's extension is .svg, else dot]
    #[arg(long, value_enum)]
    format: Option<TreeFormat>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    limits: LimitArguments,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum TreeFormat {
    Dot,
    Svg,
}

impl TreeCommand {
    pub fn run(self) -> Result<Status, CliError> {
        let render = |output: &Output, limits| self.render_tree(output, limits);
        self.destination.write_result(self.limits.to_resource_limits(), "drawing the tree", render)
    }

    fn render_tree(&self, output: &Output, limits: Allowance) -> Result<String, CliError> {
        let (problem, selection) = self.model.load()?;
        output.check_distinct(&output::list_input_paths(problem.sources()))?;
        let model_diagram = progress::with_progress(limits, |limits| {
            self.tree_arguments.build_diagram(&problem, &selection, limits)
        })?;
        let as_svg = self.format.or(self.destination.infer_format(&[("svg", TreeFormat::Svg)]))
            == Some(TreeFormat::Svg);
        let advice = self.tree_arguments.get_size_advice();
        Ok(output::print_view_notes(render_diagram(&model_diagram, as_svg, advice)?))
    }
}
