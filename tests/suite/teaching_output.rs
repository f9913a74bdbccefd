//! Output for a course: stages, Q-tables, matrices, `solve` and diagrams with values.
//!
//! The inventory's values are those of backward induction by hand, with 8 per unit sold, 4 + 2 per
//! unit ordered and 1 per unit held.

use serde_json::{Value as Json, json};

use crate::cli_harness::TestDirectory;

const INVENTORY: &str = "actions 0..3
objective reward, discount 0.9
mdp Inventory {
  var stock: 0..3 = 0
  step(order) {
    require stock + order <= 3
    let demand ~ {0: 1/4, 1: 1/2, 2: 1/4}
    let sold = min(stock + order, demand)
    reward 8 * sold - (if order > 0 then 4 + 2 * order else 0) - (stock + order)
    stock = stock + order - sold
  }
}
let Restock = stationary({0: 2, 1: 0, 2: 0, 3: 0})
";

/// Each step costs 1 until the corner (0, 0).
const ROOM: &str = "actions up, down, left, right
objective reward
mdp Room {
  var x: 0..1 = 1
  var height: 0..1 = 1
  step(a) {
    if a == up { height = 1 } else if a == down { height = 0 } else { x = if a == left then 0 else 1 }
    reward -1
    if x == 0 and height == 0 { terminate }
  }
}
";

/// Its values are v(a) = 1 + v(b) / 2 and v(b) = v(a) / 2.
const CHAIN: &str = "objective reward, discount 1/2
mdp Flip {
  var s: {on_duty, off} = on_duty
  step { if s == on_duty { reward 1; s = off } else { s = on_duty } }
}
";

/// The output of `command` on a file with `text`, with each run of spaces reduced to one.
fn run_on_text(text: &str, command: &str, options: &[&str]) -> String {
    let directory = TestDirectory::with_files(&[("model.rlp", text)]);
    let output = directory.get_stdout(&[&[command, "model.rlp"], options].concat());
    let compact_line = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
    output.lines().map(compact_line).collect()
}

#[track_caller]
fn assert_contains(output: &str, expected: &str) {
    assert!(output.contains(expected), "expected\n{expected}\nin\n{output}");
}

#[test]
fn full_proof_has_every_stage() {
    let text = format!("{INVENTORY}show optimal_value(Inventory, horizon: 3, discount: 1)");
    let output = run_on_text(&text, "check", &["--proof=full"]);
    assert_contains(&output, "At time 2, with 1 step left:");
    assert_contains(&output, "0 0 -1 -2 -5 0 0\n1 5 0 -3 - 5 0\n");
    assert_contains(&output, "At time 1, with 2 steps left:");
    assert_contains(&output, "0 0 1/4 2 1/2 2 2\n");
    assert_contains(&output, "At time 0, with 3 steps left:");
}

#[test]
fn policy_improvement_shows_equations_and_q_table() {
    let text = format!("{INVENTORY}show greedy(Restock, Inventory)");
    let output = run_on_text(&text, "check", &["--proof", "--format", "markdown"]);
    assert_contains(&output, r"- $v_{\pi}(1) = 5 + \frac{9}{10} \cdot (");
    assert_contains(&output, r"| state | $q_{\pi}(s, 0)$ | $q_{\pi}(s, 1)$ |");
    assert!(!output.contains("doing"), "{output}");
}

#[test]
fn case_with_another_argument_is_written_out() {
    let text = "actions safe, risky
        param p in [0, 1]
        objective reward, discount 1/2
        mdp Bet {
          var s = 0
          step(a) { if a == safe { reward 0 } else { reward p } }
        }
        claim optimal(always(safe), Bet) == (p == 0)";
    let output = run_on_text(text, "check", &["--proof"]);
    assert_contains(output.split("For p = 0:").nth(1).unwrap(), "attains the optimal value");
}

#[test]
fn list_of_tables_is_a_matrix() {
    let text =
        "show [{s: k * s for s in 1..3} for k in 0..1]\nshow {(1, 5): 2, (1, 6): 3, (2, 5): 4}";
    let output = run_on_text(text, "check", &[]);
    assert_contains(&output, "1 2 3\n0 0 0 0\n1 1 2 3\n");
    assert_contains(&output, "5 6\n1 2 3\n2 4 -\n");
}

#[test]
fn solve_gives_policy_for_each_step() {
    let options = ["--horizon", "3", "--discount", "1"];
    let output = run_on_text(INVENTORY, "solve", &options);
    assert_contains(&output, "state t = 0 t = 1 t = 2\n0 3 2 0\n");
    assert_contains(&output, "0 67/16 2 0\n1 129/16 25/4 5\n2 97/8 10 6\n3 227/16 21/2 5\n");
    let output = run_on_text(INVENTORY, "solve", &[&options[..], &["--format", "json"]].concat());
    let document: Json = serde_json::from_str(&output).unwrap();
    let entry = &document["solutions"][0]["steps"][1][0];
    assert_eq!(entry["value"]["exact"], json!("2"));
    assert_eq!(entry["actions"][0]["exact"], json!("2"));
}

#[test]
fn solve_evaluates_policy_and_shows_terminal_states() {
    // From a neighbour of the corner, one action ends the episode and the other stays.
    let output = run_on_text(ROOM, "solve", &["--policy", "always({down: 1/2, left: 1/2})"]);
    assert_contains(&output, "Value: -3\n");
    assert_contains(&output, "(0, 1) -2 down: 1/2, left: 1/2\n");
    assert_contains(&output, "(0, 0) 0 (terminal)\n");
    assert_contains(&output, "height \\ x 0 1\n");
    let directory = TestDirectory::with_files(&[("room.rlp", ROOM)]);
    directory.assert_input_error(&["solve", "room.rlp", "--policy", "3"], "expected a policy");
}

#[test]
fn grid_axes_have_variable_names() {
    let output = run_on_text(ROOM, "solve", &["--format", "svg"]);
    assert_contains(&output, ">height</text>");
    assert_contains(&output, ">x</text>");
}

#[test]
fn tree_has_values_of_remaining_horizon() {
    let output = run_on_text(INVENTORY, "tree", &["--horizon", "2", "--discount", "1"]);
    assert_contains(&output, r"stock = 0\nV = 2");
    assert_contains(&output, r"1\nQ = 1/4");
    assert_contains(&output, r"stock = 2\nV = 6");
}

#[test]
fn dense_graph_has_only_optimal_actions() {
    let count_actions =
        |options| run_on_text(INVENTORY, "tree", options).matches("ellipse").count();
    assert_eq!(count_actions(&["--merge"]), 0);
    assert_eq!(count_actions(&["--merge", "--all-actions"]), 10);
    assert_contains(&run_on_text(INVENTORY, "tree", &["--merge"]), r"\naction: 3");
}

#[test]
fn chain_has_no_actions() {
    let output = run_on_text(CHAIN, "tree", &["--merge"]);
    assert_contains(&output, r"on_duty\nV = 4/3");
    assert!(!output.contains("ellipse") && !output.contains("actions"), "{output}");
    assert_contains(&run_on_text(CHAIN, "solve", &[]), "state value exact value\n");
}

#[test]
fn names_in_formulas_stay_text() {
    let output = run_on_text(
        &format!("{CHAIN}show value(Flip)"),
        "check",
        &["--proof", "--format", "latex"],
    );
    assert_contains(
        &output,
        r"$v_{\pi}(\text{on}\_\text{duty}) = 1 + \frac{1}{2} \cdot v_{\pi}(\text{off})",
    );
}

#[test]
fn distributions_in_matrix_have_sorted_keys_and_zeros() {
    let output = run_on_text("show [uniform([3, 1]), uniform([2])]", "check", &[]);
    assert_contains(&output, "1 2 3\n0 1/2 0 1/2\n1 0 1 0\n");
}

#[test]
fn stages_with_one_state_form_one_table() {
    let text = "actions low, high
        objective reward, horizon 2
        mdp Bandit {
          var s = 0
          step(a) { reward if a == high then 2 else 1 }
        }
        show optimal_value(Bandit)";
    let output = run_on_text(text, "check", &["--proof=full"]);
    assert_contains(&output, "1 0 1 2 2 high\n0 0 3 4 4 high");
}

#[test]
fn missing_import_of_std_is_suggested() {
    let directory = TestDirectory::with_files(&[("model.rlp", "show value_iteration(1, 2, 3)")]);
    directory.assert_input_error(&["check", "model.rlp"], "add `import \"std\"`");
}

#[test]
fn epsilon_greedy_policy_follows_objective() {
    let text = "import \"std\"
        actions a, b
        objective loss
        let pi = epsilon_greedy_policy({(0, a): 2, (0, b): 1, (1, a): 5, (1, b): 5}, 1/10)
        claim decide(pi, [0]) == {a: 1/20, b: 19/20} and decide(pi, [1]) == {a: 19/20, b: 1/20}";
    assert_contains(&run_on_text(text, "check", &[]), "1 proved");
}
