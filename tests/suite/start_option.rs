//! `solve` and `tree` with `--from`, and on a model with no start.

use serde_json::Value as Json;

use crate::cli_harness::TestDirectory;

/// Action 0 stays and action 1 moves to state 1. The optimal values are 2 and 6.
const MODEL: &str = r#"{"P": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]],
    "R": [[1, -2], [3, 0]], "discount": 0.5}"#;
/// From `x`, the optimal return is `3 - x`.
const CHAIN: &str = "actions go\nobjective reward
mdp M { var x: 0..3 = 0; step(a) { reward 1; x = x + 1; if x == 3 { terminate } } }";

fn create_fixture() -> TestDirectory {
    TestDirectory::with_files(&[("model.json", MODEL), ("chain.rlp", CHAIN)])
}

fn solve_to_json(arguments: &[&str]) -> Json {
    let output = create_fixture().get_stdout(&[&["solve", "--format", "json"], arguments].concat());
    serde_json::from_str::<Json>(&output).unwrap()["solutions"][0].take()
}

fn list_state_values(solution: &Json) -> Vec<&str> {
    let states = solution["states"].as_array().unwrap();
    states.iter().map(|state| state["value"]["exact"].as_str().unwrap()).collect()
}

#[test]
fn solve_without_a_start_lists_every_state() {
    let solution = solve_to_json(&["model.json"]);
    assert_eq!(list_state_values(&solution), ["2", "6"]);
    assert_eq!(solution["value"], Json::Null);
    let text = create_fixture().get_stdout(&["solve", "model.json"]);
    assert!(text.contains("optimal actions") && !text.contains("Optimal value"), "{text}");
}

#[test]
fn solve_without_a_start_is_undecided_after_a_timeout() {
    assert_eq!(create_fixture().run(&["solve", "model.json", "--timeout", "0"]).status, 3);
}

#[test]
fn solve_starts_from_a_state_or_a_distribution() {
    let text = create_fixture().get_stdout(&["solve", "model.json", "--from", "1"]);
    assert!(text.contains("Optimal value from 1: 6\n"), "{text}");
    let solution = solve_to_json(&["model.json", "--from", "{0: 1/4, 1: 3/4}"]);
    assert_eq!(solution["value"]["exact"], "5");
}

#[test]
fn from_replaces_a_declared_start() {
    let solution = solve_to_json(&["chain.rlp", "--from", "1"]);
    assert_eq!(solution["from"]["exact"], "1");
    assert_eq!(solution["value"]["exact"], "2");
    assert_eq!(list_state_values(&solution), ["2", "1"]);
}

#[test]
fn tree_from_a_state_equals_the_tree_of_a_model_with_that_start() {
    let fixture = create_fixture();
    fixture.write("started.json", MODEL.replace("\"discount\"", "\"start\": 1, \"discount\""));
    let expected = fixture.get_stdout(&["tree", "started.json"]);
    assert_eq!(fixture.get_stdout(&["tree", "model.json", "--from", "1"]), expected);
    assert_ne!(fixture.get_stdout(&["tree", "started.json", "--from", "0"]), expected);
}

#[test]
fn a_missing_or_unknown_start_is_bad_input() {
    let fixture = create_fixture();
    fixture.assert_input_error(&["tree", "model.json"], "`--from 0`");
    for command in ["solve", "tree"] {
        fixture.assert_input_error(&[command, "model.json", "--from", "7"], "7 is not a state");
        fixture.assert_input_error(&[command, "model.json", "--from", "7"], "--from:1:1");
    }
}
