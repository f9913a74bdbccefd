//! A tampered certificate may leave a statement undecided, and must never change its verdict.

use std::mem::discriminant;
use std::path::{Path, PathBuf};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rayon::prelude::*;
use rlproof::claims::{CertificateFile, Finding, Options, Problem, Report};
use rlproof::solve::Solvers;
use serde_json::{Value, json};

use crate::released::list_passing_problems;
use crate::support::list_files;

/// The certificate files of at most this many bytes are in the quick sample.
const MAX_SAMPLE_BYTES: u64 = 8_000;

struct CertifiedProblem {
    problem: Problem,
    report: Report,
    file: Value,
}

impl CertifiedProblem {
    fn new(path: &Path) -> CertifiedProblem {
        let problem = Problem::load(path, &[]).unwrap();
        let report = problem
            .check(&Solvers, &Options { record_certificates: true, ..Options::default() })
            .unwrap();
        let file = serde_json::to_value(CertificateFile::from_report(&report)).unwrap();
        CertifiedProblem { problem, report, file }
    }

    /// Returns the indices of the statements that have certificates.
    fn list_certified_statements(&self) -> Vec<usize> {
        let verdicts = self.report.verdicts.iter().enumerate();
        verdicts
            .filter(|(_, verdict)| !verdict.attempts.is_empty())
            .map(|(index, _)| index)
            .collect()
    }

    /// Rechecks with `forged`, and returns whether it fails to parse or leaves a statement
    /// undecided.
    fn rejects_forgery(&self, forged: &Value) -> bool {
        let Ok(file) = CertificateFile::parse(&forged.to_string()) else { return true };
        let rechecked = self.problem.recheck(&file, &Options::default()).unwrap();
        let mut is_rejected = false;
        for (original, verdict) in self.report.verdicts.iter().zip(&rechecked.verdicts) {
            let agrees = match (&original.finding, &verdict.finding) {
                (_, Finding::Undecided { .. }) => {
                    is_rejected = true;
                    true
                }
                (Finding::Shown(original), Finding::Shown(forged)) => {
                    let mut pairs = original.iter().zip(forged);
                    pairs.all(|(x, y)| {
                        x.value == y.value || !y.is_exact() || x.value.as_policy().is_ok()
                    })
                }
                (original, forged) => discriminant(original) == discriminant(forged),
            };
            assert!(
                agrees,
                "{}: {} became {:?}\n{forged}",
                self.report.name, original.statement, verdict.finding
            );
        }
        is_rejected
    }
}

fn sample_index(rng: &mut TestRng, count: usize) -> usize {
    rng.next_u32() as usize % count
}

/// Changes one scalar, or swaps, removes or duplicates array items, at a random position in
/// `value`.
fn mutate_json(value: &mut Value, rng: &mut TestRng) {
    match value {
        Value::Array(items) if items.is_empty() => *value = json!([0]),
        Value::Array(items) => {
            let (first_index, second_index) =
                (sample_index(rng, items.len()), sample_index(rng, items.len()));
            match sample_index(rng, 14) {
                0 => _ = items.remove(first_index),
                1 => items.insert(first_index, items[second_index].clone()),
                2 => items.swap(first_index, second_index),
                _ => mutate_json(&mut items[first_index], rng),
            }
        }
        Value::Object(fields) => {
            let field_index = sample_index(rng, fields.len().max(1));
            fields
                .values_mut()
                .nth(field_index)
                .into_iter()
                .for_each(|field| mutate_json(field, rng));
        }
        Value::Number(number) => {
            let old = number.as_u64().unwrap_or(0);
            *value = json!([old + 1, old ^ 1, old + 2, u64::from(u32::MAX)][sample_index(rng, 4)]);
        }
        Value::String(text) => {
            let negated = text.strip_prefix('-').map_or(format!("-{text}"), str::to_owned);
            *value =
                json!([format!("{text}1"), negated, "0".into(), "1".into()][sample_index(rng, 4)]);
        }
        Value::Bool(boolean) => *boolean = !*boolean,
        Value::Null => *value = json!(0),
    }
}

#[test]
fn no_tampering_changes_a_verdict_in_a_sample() {
    let get_size = |path: &Path| path.with_extension("certificate.json").metadata().unwrap().len();
    let mut paths = list_passing_problems();
    paths.retain(|path| get_size(path) <= MAX_SAMPLE_BYTES);
    assert_tampering_is_harmless(&paths, 1);
}

#[test]
#[ignore = "takes minutes; .ci/run runs it"]
fn no_tampering_changes_a_verdict() {
    let paths = [list_files("problems", "rlp"), list_files("tests/soundness", "rlp")].concat();
    assert_tampering_is_harmless(&paths, 12);
}

/// Tampers `round_count` times with the certificates of up to three statements of each problem.
fn assert_tampering_is_harmless(paths: &[PathBuf], round_count: usize) {
    let mut problems: Vec<CertifiedProblem> =
        paths.par_iter().map(|path| CertifiedProblem::new(path)).collect();
    problems.retain(|original| !original.list_certified_statements().is_empty());
    let recheck_forgeries = |(index, original): (usize, &CertifiedProblem)| {
        let rng = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &[index as u8; 32]);
        let mut forgeries = vec![problems[(index + 1) % problems.len()].file.clone()];
        for statement in original
            .list_certified_statements()
            .into_iter()
            .cycle()
            .take(round_count * original.list_certified_statements().len().min(3))
        {
            let mut forged = original.file.clone();
            mutate_json(&mut forged["statements"][statement], rng);
            if forged != original.file {
                // Without fingerprints, the replay also runs its trial checks on the forgery.
                if forgeries.len() % 2 == 0 {
                    forged["fingerprints"] = json!([]);
                }
                forgeries.push(forged);
            }
        }
        forgeries.iter().map(|forged| original.rejects_forgery(forged)).collect::<Vec<bool>>()
    };
    let outcomes: Vec<bool> =
        problems.par_iter().enumerate().flat_map_iter(recheck_forgeries).collect();
    let rejected_count = outcomes.iter().filter(|&&rejected_count| rejected_count).count();
    println!(
        "{} forged files for {} problems; {rejected_count} rejected",
        outcomes.len(),
        problems.len()
    );
    // The other files are still valid certificates, for example with a different tie-break.
    assert!(2 * rejected_count > outcomes.len());
}

#[test]
fn file_of_another_version_is_rejected() {
    let file = json!({"format": "rlproof certificate", "version": 2, "statements": []});
    let diagnostic = CertificateFile::parse(&file.to_string()).unwrap_err();
    assert_eq!(diagnostic.message, "expected certificate format version 1, found 2");
}
