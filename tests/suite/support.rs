//! Shared test helpers.

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use rlproof::claims::{Detail, Finding, Options, Problem, Report, Status};
use rlproof::model::{Allowance, Stop};
use rlproof::solve::Solvers;
use walkdir::WalkDir;

/// Resolves `path` relative to the project root.
pub fn resolve_project_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Lists the files under the project's `directory`, recursively, sorted by name.
pub fn list_all_files(directory: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(resolve_project_path(directory)).sort_by_file_name().into_iter();
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
}

/// Lists the files under `directory` that have `extension`. Panics if there are none.
pub fn list_files(directory: &str, extension: &str) -> Vec<PathBuf> {
    let has_extension = |path: &PathBuf| path.extension().is_some_and(|actual| actual == extension);
    let paths: Vec<PathBuf> = list_all_files(directory).filter(has_extension).collect();
    assert!(!paths.is_empty(), "{directory} has no .{extension} file");
    paths
}

/// Parses `text` as `test.rlp`, and panics on an error.
pub fn parse_problem(text: &str) -> Problem {
    Problem::parse(Path::new("test.rlp"), text, &[])
        .unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// Returns the verdicts of `text`, with their proofs.
pub fn check_text(text: &str) -> Report {
    let options = Options { detail: Detail::Summary, ..Options::default() };
    parse_problem(text).check(&Solvers, &options).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The verdict on each statement, without its explanation or its source location.
pub fn collect_verdicts(problem: &Problem) -> Vec<String> {
    let describe_finding = |finding: &Finding| match finding {
        Finding::Proved => "proved".to_owned(),
        Finding::Refuted { .. } => "refuted".to_owned(),
        Finding::Undecided { .. } => "undecided".to_owned(),
        Finding::Invalid(diagnostic) => format!("error: {diagnostic}"),
        Finding::Shown(pieces) => {
            let pieces = pieces.iter().map(|piece| (&piece.condition, piece.value.to_string()));
            format!("shown: {:?}", Vec::from_iter(pieces))
        }
        other => panic!("unknown finding: {other:?}"),
    };
    let report = problem.check(&Solvers, &Options::default()).unwrap();
    report.verdicts.iter().map(|verdict| describe_finding(&verdict.finding)).collect()
}

/// Asserts that `text` has statements, and that each has the status `AsWritten`.
#[track_caller]
pub fn assert_as_written(text: &str) {
    let report = check_text(text);
    assert!(!report.verdicts.is_empty(), "nothing is claimed in\n{text}");
    for verdict in &report.verdicts {
        let (statement, finding) = (&verdict.statement, &verdict.finding);
        assert_eq!(verdict.status(), Status::AsWritten, "{statement}: {finding:?}\n{text}");
    }
}

/// Returns the message of the first error from parsing or checking `text`.
#[track_caller]
pub fn get_error_message(text: &str) -> String {
    let parsed = Problem::parse(Path::new("test.rlp"), text, &[]);
    let report = match parsed.and_then(|problem| problem.check(&Solvers, &Options::default())) {
        Ok(report) => report,
        Err(error) => return error.to_string(),
    };
    let message = report.verdicts.into_iter().find_map(|verdict| match verdict.finding {
        Finding::Invalid(diagnostic) => Some(diagnostic.message),
        _ => None,
    });
    message.unwrap_or_else(|| panic!("this was not refused:\n{text}"))
}

/// Asserts that `statement` after `declarations` is an error whose message contains `expected`.
#[track_caller]
pub fn assert_input_error(declarations: &str, statement: &str, expected: &str) {
    let message = get_error_message(&format!("{declarations}{statement}"));
    assert!(message.contains(expected), "{statement}: {message}");
}

/// Asserts that `expression` after `declarations` is undecided, with a reason that contains
/// `reason`.
#[track_caller]
pub fn assert_undecided(declarations: &str, expression: &str, reason: &str) {
    match try_eval(declarations, expression) {
        Err(Stop::Undecided(undecided)) => {
            assert!(undecided.message.contains(reason), "{}", undecided.message)
        }
        other => panic!("{expression} gave {other:?}"),
    }
}

/// Evaluates `expression` after `declarations`. Panics if the value is piecewise.
pub fn try_eval(declarations: &str, expression: &str) -> Result<String, Stop> {
    let mut problem = parse_problem(declarations);
    let expression =
        problem.expression("<test>", expression, &[]).map_err(|error| *error.diagnostic)?;
    let pieces = problem.evaluate(&expression, &[], &Solvers, &Allowance::default())?;
    assert_eq!(pieces.len(), 1, "the value depends on a parameter");
    Ok(pieces[0].value.to_string())
}

/// [`try_eval`], which panics on an error.
#[track_caller]
pub fn eval(declarations: &str, expression: &str) -> String {
    try_eval(declarations, expression)
        .unwrap_or_else(|error| panic!("{expression}: {error}\n{declarations}"))
}

/// Returns a configuration of `cases` cases with a fixed seed.
pub fn create_seeded_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
