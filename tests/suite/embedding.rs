//! The API for host programs: entry points, errors, source loaders and cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rlproof::claims::{Finding, Options, Problem, Status};
use rlproof::model::{Allowance, CancellationToken, Stop};
use rlproof::solve::Solvers;
use rlproof::{Error, MemoryLoader};

use crate::support::{parse_problem, resolve_project_path};

fn parse_in_memory(text: &str, files: &[(&str, &str)]) -> Result<Problem, Error> {
    let mut loader = MemoryLoader::default();
    files.iter().for_each(|(path, contents)| loader.insert_file(path, *contents));
    Ok(Problem::parse_with_loader("main.rlp".as_ref(), text, &[], &loader)?)
}

#[test]
fn check_rejects_a_text_without_statements() {
    let error = rlproof::check("let x = 1").unwrap_err();
    assert_eq!(error.to_string(), "`text` has no `claim`, `refute` or `show` to check");
}

#[test]
fn check_accepts_a_byte_order_mark_and_any_line_ending() {
    let report = rlproof::check("\u{feff}claim true # comment\rclaim false\r\n").unwrap();
    let statuses: Vec<_> = report.verdicts.iter().map(|verdict| verdict.status()).collect();
    assert_eq!(statuses, [Status::AsWritten, Status::Failed]);
}

#[test]
fn an_evaluation_error_has_its_location() {
    let error = rlproof::evaluate("", "1 +\n  [1][5]").unwrap_err();
    let Error::BadInput { location: Some(location), .. } = error else { panic!("{error}") };
    assert_eq!((&*location.file, location.line), ("<expression>", 2));
}

#[test]
fn evaluation_error_converts_without_its_sources() {
    let mut problem = parse_problem("");
    let expression = problem.expression("query", "[1][5]", &[]).unwrap();
    let error = problem.evaluate(&expression, &[], &Solvers, &Allowance::default()).unwrap_err();
    assert!(matches!(Error::from(error), Error::BadInput { location: None, .. }));
    assert_eq!(Error::from(Stop::undecided("no method")).to_string(), "undecided: no method");
}

#[test]
fn a_piecewise_answer_has_no_single_value() {
    let answer = rlproof::evaluate("param p in [0, 1]", "max(p, 1/2)").unwrap();
    assert_eq!((answer.pieces.len(), answer.as_value()), (2, None));
}

#[test]
fn a_file_is_imported_once_by_any_path() {
    let files = [
        ("lib/a.rlp", "import \"../shared.rlp\"\nlet a = x + 1"),
        ("./shared.rlp", "\u{feff}let x = 1"),
        ("model.json", r#"{"P": [[[1]]], "R": [2], "start": 0, "discount": 0.5}"#),
    ];
    let text =
        "import \"std\"\nimport \"lib/a.rlp\"\nimport \"shared.rlp\"\nimport \"model.json\" as M";
    let answer = parse_in_memory(text, &files).unwrap().evaluate_str("(a, optimal_value(M))", &[]);
    assert_eq!(answer.unwrap().to_string(), "(2, 4)");
}

#[test]
fn an_import_cycle_in_memory_is_detected() {
    let files = [("lib/a.rlp", "import \"../main.rlp\"")];
    let error = parse_in_memory("import \"lib/a.rlp\"", &files).err().unwrap().to_string();
    assert!(error.starts_with("lib/a.rlp:1:8: the imports form a cycle"), "{error}");
}

#[test]
fn the_memory_loader_does_not_read_the_file_system() {
    let text = format!("import {:?}", resolve_project_path("problems/heaven-hell.rlp"));
    assert!(Problem::parse("main.rlp".as_ref(), &text, &[]).is_ok());
    let error = parse_in_memory(&text, &[]).err().unwrap().to_string();
    assert!(error.ends_with("the loader has no such file"), "{error}");
}

#[test]
fn cancellation_keeps_completed_verdicts_and_leaves_the_rest_undecided() {
    let problem = parse_problem(
        "actions a\nobjective reward, horizon 10^9
        mdp M { var x = 0; step(b) { reward 1 } }
        claim optimal_value(M, horizon: 2) == 2
        claim optimal_value(M) == 0
        claim optimal_value(M, horizon: 3) == 3",
    );
    // The callback returns true only once, during the second statement.
    let poll_count = Arc::new(AtomicUsize::new(0));
    let counter = poll_count.clone();
    let token =
        CancellationToken::from_callback(move || counter.fetch_add(1, Ordering::SeqCst) == 20);
    let limits = Allowance { cancellation: Some(token), ..Allowance::default() };
    let report = problem.check(&Solvers, &Options { limits, ..Options::default() }).unwrap();
    assert_eq!(report.verdicts[0].status(), Status::AsWritten);
    for verdict in &report.verdicts[1..] {
        let Finding::Undecided { reason } = &verdict.finding else { panic!("{verdict:?}") };
        assert_eq!(reason, "the run was interrupted");
    }
    assert_eq!(poll_count.load(Ordering::SeqCst), 21);
}
