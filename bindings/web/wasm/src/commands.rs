//! Runs a request.

use rlproof::claims::{Detail, Options, Problem, Verdict};
use rlproof::model::Allowance;
use rlproof::render::{self, Format};
use rlproof::solve::Solvers;
use rlproof::views::{self, TreeArguments, ViewError};

use crate::messages::{send_document, send_error, send_outline, send_verdict};
use crate::request::{Command, Request};

pub fn run_request(request: &Request) {
    if let Err(error) = run_command(request) {
        send_error(error);
    }
}

fn run_command(request: &Request) -> Result<(), ViewError> {
    let (mut problem, limits) = (request.load_problem()?, Allowance::default());
    match &request.command {
        Command::Check => check_problem(&problem)?,
        Command::Tree { model, depth, merge } => {
            let selection = model.to_options().compile_selection(&mut problem)?;
            let arguments = TreeArguments { depth: *depth, merge: *merge, ..Default::default() };
            let diagram = arguments.build_diagram(&problem, &selection, &limits)?;
            for (format, as_svg) in [("dot", false), ("svg", true)] {
                let advice = arguments.get_size_advice();
                send_document(format, views::render_diagram(&diagram, as_svg, advice)?);
            }
        }
        Command::Solve { model } => {
            let selection = model.to_options().compile_selection(&mut problem)?;
            let solutions = views::compute_solutions(&problem, &selection, &limits)?;
            send_document("txt", render::render_solutions_text(&solutions));
            for (format, as_svg) in [("svg", true), ("dot", false)] {
                let view = views::render_graphic(&problem, &selection, &solutions, as_svg, &limits);
                send_document(format, view?);
            }
        }
        Command::Plot { expressions, over } => {
            let plot = views::build_plot(problem, expressions, over.as_deref(), &limits)?;
            send_document("svg", plot.to_svg()?);
        }
    }
    Ok(())
}

fn check_problem(problem: &Problem) -> Result<(), ViewError> {
    send_outline(problem);
    let options = Options { detail: Detail::Summary, ..Options::default() };
    let on_verdict =
        |index: usize, verdict: &Verdict| send_verdict(problem, options.detail, index, verdict);
    let report = problem.check_streaming(&Solvers, &options, &on_verdict)?;
    send_document("md", render::report(&report, Format::Markdown));
    send_document("tex", render::report(&report, Format::Latex));
    Ok(())
}
