//! Every problem and soundness regression has its expected verdicts, both when solved and when
//! rechecked.

use std::path::Path;

use rlproof::claims::{CertificateFile, Detail, Options, Problem, Report, Status};
use rlproof::render::{Format, report};
use rlproof::solve::Solvers;

use crate::support::{list_files, resolve_project_path};

fn check_and_recheck(path: &Path) -> Report {
    let problem =
        Problem::load(path, &[]).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let options =
        Options { detail: Detail::Summary, record_certificates: true, ..Options::default() };
    let verdicts = problem.check(&Solvers, &options).unwrap();
    let proofs = report(&verdicts, Format::Text);
    assert_eq!(verdicts.status(), Status::AsWritten, "{}\n{proofs}", path.display());

    let stored = serde_json::to_string(&CertificateFile::from_report(&verdicts)).unwrap();
    let rechecked = problem.recheck(&CertificateFile::parse(&stored).unwrap(), &options).unwrap();
    assert_eq!(
        report(&rechecked, Format::Text),
        proofs,
        "{} is rechecked differently",
        path.display()
    );
    verdicts
}

#[test]
fn each_problem_has_its_proof() {
    for path in list_files("problems", "rlp") {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        insta::with_settings!({
            snapshot_path => resolve_project_path("snapshots/proofs"),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(name, report(&check_and_recheck(&path), Format::Text));
        });
    }
}

#[test]
fn soundness_regressions_have_their_expected_verdicts() {
    for path in list_files("tests/soundness", "rlp") {
        check_and_recheck(&path);
    }
}

#[test]
fn the_index_lists_every_problem() {
    let index = std::fs::read_to_string(resolve_project_path("problems/README.md")).unwrap();
    for path in list_files("problems", "rlp") {
        let link =
            path.strip_prefix(resolve_project_path("problems")).unwrap().display().to_string();
        assert!(index.contains(&format!("]({link})")), "{link} is not in problems/README.md");
    }
}

#[test]
fn verdicts_depend_on_numbers_and_not_on_names() {
    let original =
        std::fs::read_to_string(resolve_project_path("problems/heaven-hell.rlp")).unwrap();
    let renamed = original
        .replace("HeavenHell", "Alpha")
        .replace("Opp", "Beta")
        .replace("heaven", "up")
        .replace("hell", "down");
    crate::support::assert_as_written(&renamed.replace("gamma", "δ").replace("zeta", "belief"));

    let reweighted =
        crate::support::check_text(&original.replace("0.4, Opp: 0.6", "0.6, Opp: 0.4"));
    let failed = reweighted.verdicts.iter().filter(|verdict| verdict.status() == Status::Failed);
    assert_eq!(
        failed.map(|verdict| &verdict.statement[..]).collect::<Vec<_>>(),
        [
            "predict(mixture(zeta), [], l) == {V: 2/5, H: 3/5}",
            "bayes_optimal(Right, zeta)",
            "bayes_optimal(Left, zeta)",
            "bayes_regret(Risky, zeta) == 3/5 - p/5",
        ]
    );
}
