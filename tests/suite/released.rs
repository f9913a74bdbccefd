//! Problems and certificates saved by release 0.1.0. Never regenerate `tests/released/`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rlproof::claims::{CertificateFile, Finding, Options, Problem, Report, Status};
use rlproof::render::{Format, report};
use rlproof::solve::Solvers;
use serde_json::Value as Json;

use crate::support::{list_files, resolve_project_path};

/// The problems of this directory have a statement that is an error or undecided.
const FAILURES_DIRECTORY: &str = "tests/released/failures";

/// Every key and unit variant of format version 1.
const VERSION_1_KEYS: &str = "
    format version statements offered gave_up
    totals optimum values policy divergence class
    learning gain gains biases family action purpose commit test move rank dilemma
    saddle prior lottery
    hidden controller entries nodes next cover roots points belief value splits observation shares
    is_final
    games strategies actions replies membership inside outside
    maximin steps node choice
    numerator denominator numerators denominators variable coefficients index name";

pub fn list_passing_problems() -> Vec<PathBuf> {
    let mut paths = list_files("tests/released", "rlp");
    paths.retain(|path| !path.starts_with(resolve_project_path(FAILURES_DIRECTORY)));
    paths
}

pub fn read_certificate(problem_path: &Path) -> String {
    std::fs::read_to_string(problem_path.with_extension("certificate.json")).unwrap()
}

fn recheck_problem(path: &Path) -> Report {
    let certificates = CertificateFile::parse(&read_certificate(path)).unwrap();
    Problem::load(path, &[]).unwrap().recheck(&certificates, &Options::default()).unwrap()
}

#[track_caller]
pub fn assert_passes(actual: &Report) {
    let text = report(actual, Format::Text);
    assert!(!actual.verdicts.is_empty(), "{} has no statement", actual.name);
    assert_eq!(actual.status(), Status::AsWritten, "{}\n{text}", actual.name);
}

/// Collects the object keys, except numeric map keys, and the variant names under `purpose`.
fn collect_keys(json: &Json, keys: &mut BTreeSet<String>) {
    match json {
        Json::Array(items) => items.iter().for_each(|item| collect_keys(item, keys)),
        Json::Object(fields) => {
            keys.extend(fields.keys().filter(|key| key.parse::<u32>().is_err()).cloned());
            keys.extend(json["purpose"].as_str().map(str::to_owned));
            fields.values().for_each(|field| collect_keys(field, keys));
        }
        _ => {}
    }
}

#[test]
#[ignore = "solves every problem again; .ci/run runs it"]
fn released_problems_check() {
    list_passing_problems().par_iter().for_each(|path| {
        let problem = Problem::load(path, &[]).unwrap();
        assert_passes(&problem.check(&Solvers, &Options::default()).unwrap());
    });
}

#[test]
fn released_certificates_recheck() {
    list_passing_problems().par_iter().for_each(|path| assert_passes(&recheck_problem(path)));
}

#[test]
fn released_divergence_certificate_rechecks() {
    let path = resolve_project_path(FAILURES_DIRECTORY).join("divergent.rlp");
    let checked = Problem::load(&path, &[]).unwrap().check(&Solvers, &Options::default()).unwrap();
    let rechecked = recheck_problem(&path);
    assert!(matches!(rechecked.verdicts[0].finding, Finding::Invalid(_)));
    assert_eq!(report(&rechecked, Format::Text), report(&checked, Format::Text));
}

#[test]
fn released_solver_failure_is_reported_with_its_reason() {
    let rechecked =
        recheck_problem(&resolve_project_path(FAILURES_DIRECTORY).join("solver-timeout.rlp"));
    let finding = &rechecked.verdicts[0].finding;
    let has_reason =
        matches!(finding, Finding::Undecided { reason } if reason.contains("`--timeout`"));
    assert!(has_reason, "{finding:?}");
}

#[test]
fn released_certificates_cover_every_key_and_serialize_unchanged() {
    let mut actual_keys = BTreeSet::new();
    for path in list_files("tests/released", "rlp") {
        let text = read_certificate(&path);
        let stored: Json = serde_json::from_str(&text).unwrap();
        let serialized = serde_json::to_value(CertificateFile::parse(&text).unwrap()).unwrap();
        assert!(serialized == stored, "{} serializes differently", path.display());
        collect_keys(&stored, &mut actual_keys);
    }
    assert_eq!(actual_keys, VERSION_1_KEYS.split_whitespace().map(str::to_owned).collect());
}
