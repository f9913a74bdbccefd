//! `rlproof export --format lean`. These tests read the exported text; `.ci/lean` runs Lean on it.

use crate::cli_harness::{TestDirectory, assert_output_snapshot};
use crate::support::resolve_project_path;

const MODEL: &str = "\
actions stay, move
param gamma in [0, 1)
param p in [0, 1]
objective reward, discount gamma
mdp Switch(payoff_on) {
  var is_on = false
  step(a) {
    if a == move { is_on = not is_on }
    reward if is_on then payoff_on else 0
  }
}
";

/// The export of `problem`, without the definitions and the checkers.
fn export_without_library(problem: &str, options: &[&str]) -> String {
    let directory = TestDirectory::with_files(&[("problem.rlp", problem)]);
    let text =
        directory.get_stdout(&[&["export", "problem.rlp", "--format", "lean"], options].concat());
    let find = |heading: &str| text.find(heading).expect("the export has every heading");
    [
        &text[..find("/-! # Part 1")],
        &text[find("/-! # Part 2")..find("/-! # Part 3")],
        &text[find("/-! ## Certificates -/")..],
    ]
    .concat()
}

#[test]
fn heaven_hell_export_matches_snapshot() {
    let problem = std::fs::read_to_string(resolve_project_path("problems/heaven-hell.rlp"));
    assert_output_snapshot("heaven-hell-lean", &export_without_library(&problem.unwrap(), &[]));
}

#[test]
fn uncovered_statements_are_listed_with_their_reasons() {
    let cases = [
        ("claim optimal_value(Switch(1), deterministic: true) >= 0", "`deterministic:`"),
        ("claim optimal_value(Switch(1), average: true) == 1", "`average:`"),
        ("claim optimal_value(Switch(1), after: []) >= 0", "`after:`"),
        ("claim value(always(stay), Switch(1), discount: 1) == 0", "discount 1"),
        ("claim optimal_value(Switch(1)) >= optimal_gain(Switch(1))", "`optimal_gain`"),
        ("claim optimal_value(Switch(1)) >= 0 and len(states(Switch(1))) == 2", "`states`"),
        ("claim optimal_value(Switch(p)) >= 0", "several parameters"),
        ("claim optimal_value(Switch(1), discount: 1/2) >= floor(p)", "piecewise"),
        (
            "claim all(optimal_value(Switch(1), discount: 1/2) >= k for k in argmax({0: p, -1: 0}))",
            "piecewise",
        ),
        ("claim optimal_value(Switch(1)) < 0", "expected verdict"),
        ("show optimal_value(Switch(1))", "no claim"),
    ];
    for (statement, reason) in cases {
        let directory = TestDirectory::with_files(&[("p.rlp", &format!("{MODEL}{statement}\n"))]);
        let stderr = directory.run(&["export", "p.rlp", "-o", "Proof.lean"]).stderr;
        assert!(stderr.contains("p.rlp:12: not exported: "), "{statement}: {stderr}");
        assert!(stderr.contains(reason), "{statement}: {stderr}");
        let text = directory.read("Proof.lean");
        let omission = text.lines().find(|line| line.starts_with("-- Not exported: "));
        assert!(omission.is_some_and(|line| line.contains(reason)), "{statement}");
        assert!(!text.contains("theorem statement_"), "{statement}");
    }
}

#[test]
fn average_objective_is_not_exported() {
    let model = MODEL.replace("discount gamma", "average");
    let text = export_without_library(&format!("{model}claim optimal_value(Switch(1)) == 1"), &[]);
    assert!(text.contains("do not cover the objective `reward, average`"), "{text}");
}

#[test]
fn set_parameter_is_a_constant() {
    let problem = format!("{MODEL}claim optimal_value(Switch(p)) == p / (1 - gamma)");
    let text = export_without_library(&problem, &["--set", "gamma=1/2"]);
    assert!(text.contains("-- The parameter gamma is set to 1/2."), "{text}");
    assert!(
        text.contains("-- x is p.\ntheorem statement_1 : ∀ x : Rat, 0 ≤ x → x ≤ 1 →"),
        "{text}"
    );
    assert!(text.contains("v0 = 2 * x :="), "{text}");
}

#[test]
fn title_stays_inside_a_line_comment() {
    let problem = format!("{MODEL}claim \"-/ title /-\": optimal_value(Switch(1)) >= 0");
    let text = export_without_library(&problem, &[]);
    let lines: Vec<&str> = text.lines().filter(|line| line.contains("-/ title /-")).collect();
    assert_eq!(lines, ["-- Line 12: claim \"-/ title /-\": optimal_value(Switch(1)) >= 0"]);
}

#[test]
fn model_selection_options_are_rejected() {
    TestDirectory::with_files(&[("p.rlp", MODEL)]).assert_input_error(
        &["export", "p.rlp", "--format", "lean", "--discount", "1/2"],
        "does not take `--discount`",
    );
}

#[test]
fn prior_over_different_observabilities_is_not_exported() {
    let problem = "actions l, r
        observations (1, 1), 0
        objective reward, discount 1/2
        mdp M {
          var s = 0
          step(a) { reward if a == l then 1 else 0 }
        }
        environment E {
          start { observe 0 }
          step(a) { reward if a == l then 1 else 0; observe (1, 1) }
        }
        claim bayes_regret(stationary({0: l, 1: l, (1, 1): r}), {M: 1/2, E: 1/2}) >= 0";
    let text = export_without_library(problem, &[]);
    assert!(text.contains("differ in their actions or observability"), "{text}");
}
