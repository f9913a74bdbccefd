//! `recheck` finds a certificate by its goal, so a file remains valid after its problem is edited.

use std::path::Path;

use rayon::prelude::*;
use rlproof::claims::{CertificateFile, Finding, Options, Problem, Report, Status};
use rlproof::solve::Solvers;
use serde_json::{Value as Json, json};

use crate::released::{assert_passes, list_passing_problems, read_certificate};
use crate::support::{parse_problem, resolve_project_path};

const JOB: &str = "actions stay, leave
param gamma in [0, 1)
objective reward, discount gamma
mdp Job { step(a) { if a == stay { reward 1 } else { reward 2; terminate } } }
";

/// Returns the certificate file of `problem`, with fingerprints and without.
fn record_certificates(problem: &Problem) -> [Json; 2] {
    let report = problem
        .check(&Solvers, &Options { record_certificates: true, ..Options::default() })
        .unwrap();
    assert_passes(&report);
    let file = serde_json::to_value(CertificateFile::from_report(&report)).unwrap();
    let mut legacy_file = file.clone();
    legacy_file.as_object_mut().unwrap().remove("fingerprints").unwrap();
    [file, legacy_file]
}

fn recheck_problem(problem: &Problem, file: &Json) -> Report {
    let file = CertificateFile::parse(&file.to_string()).unwrap();
    problem.recheck(&file, &Options::default()).unwrap()
}

/// Splits the problem at `path` into its declarations and its statements.
fn split_statements(path: &Path) -> (String, Vec<String>) {
    let problem = Problem::load(path, &[]).unwrap();
    let mut declarations = std::fs::read_to_string(path).unwrap();
    let spans = problem.program().statements().iter().rev().map(|statement| statement.span);
    let mut statements: Vec<String> =
        spans.map(|span| declarations.drain(span.range()).collect()).collect();
    statements.reverse();
    (declarations, statements)
}

fn join_statements(path: &Path, declarations: &str, statements: &[String]) -> Problem {
    Problem::parse(path, &format!("{declarations}\n{}", statements.join("\n")), &[]).unwrap()
}

#[test]
fn certificates_are_valid_after_statements_are_added_removed_and_reordered() {
    let path = resolve_project_path("problems/heaven-hell.rlp");
    let (declarations, mut statements) = split_statements(&path);
    statements.drain(..2);
    statements.push("claim 1 + 1 == 2".to_owned());
    statements.reverse();
    let edited = join_statements(&path, &declarations, &statements);
    for file in record_certificates(&Problem::load(&path, &[]).unwrap()) {
        assert_passes(&recheck_problem(&edited, &file));
    }
}

#[test]
#[ignore = "rechecks every problem again; .ci/run runs it"]
fn released_certificates_are_valid_with_their_entries_reversed() {
    list_passing_problems().par_iter().for_each(|path| {
        let mut file: Json = serde_json::from_str(&read_certificate(path)).unwrap();
        let statements = file["statements"].as_array().unwrap().iter();
        let entries = statements.flat_map(|entries| entries.as_array().unwrap());
        file["statements"] = json!([entries.rev().collect::<Vec<_>>()]);
        assert_passes(&recheck_problem(&Problem::load(path, &[]).unwrap(), &file));
    });
}

/// Problems with a statement whose goal, when it stands alone, is not in the released file.
const DEPENDENT_PROBLEMS: [&str; 6] = [
    // A query with `from:` was answered from a larger graph, which an earlier statement solved.
    "absorbing-state",
    "gambler",
    "gridworld",
    "small-gridworld",
    "student",
    // The file has two maximin policies, and certificates for the regret of only one.
    "endless-maximin",
];

#[test]
#[ignore = "explores each model once for each statement; .ci/run runs it"]
fn released_certificates_are_valid_for_each_statement_alone() {
    let list_failures = |path: &std::path::PathBuf| {
        let file = CertificateFile::parse(&read_certificate(path)).unwrap();
        let (declarations, statements) = split_statements(path);
        let mut failures = Vec::new();
        for statement in statements.chunks(1) {
            let problem = join_statements(path, &declarations, statement);
            if problem.recheck(&file, &Options::default()).unwrap().status() != Status::AsWritten {
                failures.push(format!("{}: {}", path.display(), statement[0]));
            }
        }
        failures
    };
    let mut paths = list_passing_problems();
    paths.retain(|path| !DEPENDENT_PROBLEMS.iter().any(|name| path.file_stem().unwrap() == *name));
    let failures: Vec<String> = paths.par_iter().flat_map(list_failures).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn certificates_are_valid_after_a_parameter_is_added() {
    let claims = "claim optimal_value(Job) == max(2, 1 / (1 - gamma))
                  claim limit(gamma -> 1, (1 - gamma) * optimal_value(Job)) == 1";
    let edited = parse_problem(&format!("param p in [0, 1]\n{JOB}{claims}\nclaim p <= 1"));
    for file in record_certificates(&parse_problem(&format!("{JOB}{claims}"))) {
        assert_passes(&recheck_problem(&edited, &file));
    }
}

#[test]
fn symbolic_certificates_are_valid_in_other_cells() {
    let edited = parse_problem(&format!(
        "{JOB}claim gamma != 3/4 or optimal_value(Job) == 4
              claim gamma < 1/3 or gamma > 2/3 or optimal_value(Job) <= 3"
    ));
    for file in record_certificates(&parse_problem(&format!("{JOB}claim optimal_value(Job) >= 2")))
    {
        assert_passes(&recheck_problem(&edited, &file));
    }
}

#[test]
fn a_changed_model_is_undecided_and_other_statements_are_proved() {
    let claims = "claim optimal_value(Job, discount: 0.9) == 10
                  claim value(always(leave), Job, discount: 0.9) == 2";
    let edited = parse_problem(&format!("{}{claims}", JOB.replace("reward 1", "reward 3")));
    for file in record_certificates(&parse_problem(&format!("{JOB}{claims}"))) {
        let verdicts = recheck_problem(&edited, &file).verdicts;
        assert!(matches!(verdicts[0].finding, Finding::Undecided { .. }), "{:?}", verdicts[0]);
        assert!(matches!(verdicts[1].finding, Finding::Proved), "{:?}", verdicts[1]);
    }
}

#[test]
fn many_goals_of_one_shape_are_found_in_reverse_order() {
    let create_problem = |discount: &str| {
        let claim = format!("all(optimal_value(Job, discount: {discount}) >= 2 for k in 1..1999)");
        parse_problem(&format!("{JOB}claim {claim}"))
    };
    for file in record_certificates(&create_problem("k / 2000")) {
        assert_passes(&recheck_problem(&create_problem("1 - k / 2000"), &file));
    }
}
