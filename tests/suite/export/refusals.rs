//! Models that a format cannot express.

use super::{create_directory, list_arguments};
use crate::cli_harness::TestDirectory;

/// Asserts that exporting `model` to `path` fails with `expected`, and leaves the file unchanged.
#[track_caller]
fn assert_refusal(declarations: &str, model: &str, path: &str, options: &[&str], expected: &str) {
    let directory = create_directory(declarations);
    directory.write(path, "original");
    directory.assert_input_error(&list_arguments(model, path, options), expected);
    assert_eq!(directory.read(path), "original");
}

#[test]
fn prism_refuses_undiscounted_payoffs_of_both_signs() {
    assert_refusal("", "doors", "out.prism", &["--discount", "1"], "payoffs of both signs");
}

#[test]
fn prism_refuses_structure_that_depends_on_a_parameter() {
    let declarations = "mdp M { step(a) { reward 2 * p - 1 } }";
    assert_refusal(declarations, "M", "out.prism", &[], "cannot export one model for both");
}

#[test]
fn prism_refuses_availability_that_depends_on_hidden_state() {
    let declarations = "environment M { var x = 0
        step(a) { require a != max or x == 0; x ~ uniform([0, 1]); observe quiet } }";
    assert_refusal(declarations, "M", "out.prism", &[], "hidden states 0 and 1, whose available");
}

#[test]
fn cassandra_refuses_unavailable_actions() {
    let expected = "action max is not available in state 0";
    assert_refusal("", "Walk", "out.mdp", &["--set", "p=1/2"], expected);
}

#[test]
fn cassandra_refuses_parameters() {
    assert_refusal("", "Decay", "out.mdp", &["--discount", "p"], "it depends on `p`");
}

#[test]
fn cassandra_refuses_an_initial_observation() {
    let declarations = "environment M {
        start { observe ~ uniform([quiet, noisy]) }
        step(a) { observe quiet } }";
    assert_refusal(declarations, "M", "out.pomdp", &[], "has no initial observation");
}

#[test]
fn only_prism_has_the_average_objective() {
    let problem = "objective reward, average\nmdp M { step { reward 1 } }";
    let directory = TestDirectory::with_files(&[("in.rlp", problem)]);
    directory.assert_input_error(&list_arguments("M", "out.mdp", &[]), "no `average` objective");
    directory.get_stdout(&list_arguments("M", "out.prism", &[]));
    assert!(directory.read("out.prism").contains("// Property: R=? [ S ]\n"));
}

#[test]
fn policies_predictors_and_adversaries_are_refused() {
    let declarations = "mdp Predictor { step(a) { let guess ~ policy_at([]) } }
        mdp Robust { var x = 0; step(a) { x ~ murphy([{0: 1}, {1: 1}]) } }";
    for model in ["Predictor", "{Predictor: 1}"] {
        assert_refusal(declarations, model, "out.prism", &[], "it reads the agent's policy");
    }
    assert_refusal(declarations, "Robust", "out.prism", &[], "has an adversary");
    assert_refusal("", "doors", "out.prism", &["--policy", "always(wait)"], "omit `--policy`");
}

#[test]
fn deadlock_is_refused() {
    let declarations = "mdp M { var x = 0; step(a) { require x == 0; x = 1 } }";
    assert_refusal(declarations, "M", "out.prism", &[], "no action is available at 1");
}

#[test]
fn model_without_a_start_requires_the_from_option() {
    let directory = TestDirectory::with_files(&[("in.json", r#"{"P": [[[1]]], "R": [1]}"#)]);
    let arguments = ["export", "in.json", "--format", "cassandra"];
    directory.assert_input_error(&arguments, "it has no initial state");
    assert!(
        directory.get_stdout(&[&arguments[..], &["--from", "0"]].concat()).contains("start: s_0")
    );
}

#[test]
fn infinite_state_space_is_refused() {
    let declarations = "mdp M { var n = 0; step { n += 1 } }";
    assert_refusal(declarations, "M", "out.prism", &[], "more than 500000 reachable states");
}

#[test]
fn unbounded_state_size_is_refused() {
    let declarations = "mdp M { var history = []; step { history = history + [0] } }";
    assert_refusal(declarations, "M", "out.mdp", &[], "exceed 250 MB");
}
