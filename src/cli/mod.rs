//! The command-line interface: one module per command, and shared modules.

mod batch;
mod check;
mod error;
mod eval;
mod examples;
mod export;
mod input;
mod limits;
mod model_arguments;
mod model_export;
mod output;
mod output_file;
mod plot;
mod progress;
mod reporter;
mod repository;
mod solve;
mod tree;
mod watchdog;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::error::CliError;
use crate::claims::Status;

const AFTER_HELP: &str = "Examples:
  rlproof examples heaven-hell > h.rlp
  rlproof check h.rlp --proof
  rlproof eval h.rlp 'least_bayes_regret(zeta)'

Exit status:
  0  every claim has the expected verdict
  1  at least one does not
  2  bad input
  3  none failed, but one is undecided";

#[derive(Parser)]
#[command(name = "rlproof", version, about, after_help = AFTER_HELP)]
enum Command {
    Check(check::CheckCommand),
    Recheck(check::RecheckCommand),
    Eval(eval::EvalCommand),
    Solve(solve::SolveCommand),
    Tree(tree::TreeCommand),
    Plot(plot::PlotCommand),
    Export(export::ExportCommand),
    Examples(examples::ExamplesCommand),
    /// Print a shell completion script
    #[command(after_help = "Example:\n  source <(rlproof completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command in the process's arguments, and returns its exit status.
pub fn main() -> ExitCode {
    let status = match Command::parse() {
        Command::Check(check) => check.run(),
        Command::Recheck(recheck) => recheck.run(),
        Command::Eval(eval) => eval.run(),
        Command::Solve(solve) => solve.run(),
        Command::Tree(tree) => tree.run(),
        Command::Plot(plot) => plot.run(),
        Command::Export(export) => export.run(),
        Command::Examples(examples) => examples.run(),
        Command::Completions { shell } => print_completions(shell),
    };
    ExitCode::from(get_exit_code(status.unwrap_or_else(CliError::report)))
}

fn get_exit_code(status: Status) -> u8 {
    match status {
        Status::AsWritten => 0,
        Status::Failed => 1,
        Status::BadInput => 2,
        Status::Undecided => 3,
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<Status, CliError> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "rlproof", &mut script);
    output::print_output(&String::from_utf8_lossy(&script))?;
    Ok(Status::AsWritten)
}
