//! Edge cases that mutation testing showed no other test to cover.

use rlproof::math::Cell;
use rlproof::model::{Table, Value};
use rlproof::render::{Format, report};

use crate::support::{assert_as_written, assert_input_error, check_text, eval};

const PREAMBLE: &str = "actions go, stop\nobservations x, y\nobjective reward, horizon 2\n";

const COIN: &str = "environment Coin(bias) {
  start { observe x }
  step(a) {
    let side ~ {x: bias, y: 1 - bias}
    if side == x { reward 1 }
    observe side
  }
}
";

#[test]
fn a_table_differs_from_a_longer_one() {
    assert_as_written("param p in [0, 1]\nclaim {0: p} != {0: p, 1: 2} and {0: p, 1: 2} != {0: p}");
}

#[test]
fn a_mix_scales_masses_and_offsets() {
    let updated = "let Seen(bias) = raw_update(credal([Coin(bias)]), [x, (go, x)], always(go))";
    let mixed = "a_measures(mix({Seen(1/2): 1/4, Seen(1): 3/4}))";
    assert_eq!(eval(&format!("{PREAMBLE}{COIN}{updated}"), mixed), "[(7/8, 1/16)]");
}

#[test]
fn history_requires_its_initial_observation() {
    let claim = "show probability([(go, x)], always(go), Coin(1))";
    assert_input_error(&format!("{PREAMBLE}{COIN}"), claim, "lacks the initial observation");
}

#[test]
fn histories_as_states_begin_with_the_initial_observation() {
    let two = "mdp Two { var s ~ uniform([0, 1]); step(a) { reward s } }";
    let first = "[states(as_mdp(mu), horizon: 1) for mu in [Two, Coin(1)]]";
    assert_eq!(eval(&format!("{PREAMBLE}{COIN}{two}"), first), "[[[0], [1]], [[x]]]");
}

#[test]
fn square_root_is_simplified() {
    assert!(eval("param t in [0, 9]", "maximum(18 * t - t^3 / 3)").contains("36√2"));
}

#[test]
fn unequal_bounds_are_not_reported_as_equal() {
    let verdicts = check_text(
        "actions look, left, right
        observations l, r
        objective reward, discount 9/10
        environment Drift {
          var side ~ uniform([left, right])
          step(a) {
            reward if a == look then 0 else if a == side then 1 else -1
            let flips ~ flip(if side == left then 1/10 else 1/7)
            if flips { side = if side == left then right else left }
            observe ~ if side == left then {l: 3/5, r: 2/5} else {l: 1/3, r: 2/3}
          }
        }
        claim optimal_value(Drift) < 9",
    );
    let proof = report(&verdicts, Format::Text);
    assert!(
        proof.contains("Both bounds are widened") && !proof.contains("bounds are equal"),
        "{proof}"
    );
}

#[test]
fn optimal_mixed_policy_against_a_predictor_is_parametric() {
    assert_as_written(
        "actions here, there
        observations done
        param payoff_size in [1, 2]
        objective reward, horizon 1
        environment Appointment {
          step(a) {
            let waiting ~ policy_at([])
            if a != waiting { reward payoff_size }
            observe done
          }
        }
        claim optimal_value(Appointment) == payoff_size / 2",
    );
}

#[test]
fn table_is_unequal_to_its_superset() {
    let create_table = |key_count: i32| {
        let mut table = Table::default();
        (0..key_count).for_each(|key| table.push(key.into(), 0.into(), &Cell::default()).unwrap());
        Value::from(table)
    };
    assert!(!create_table(1).equals(&create_table(2), &Cell::default()).unwrap());
}

#[test]
fn maximin_policy_depends_on_the_remaining_horizon() {
    assert_as_written(
        "actions stay, cash
        objective reward, horizon 3
        mdp Exit {
          var s = 0
          step(a) {
            if a == stay { reward 1 } else { let prize ~ murphy([{2: 1}, {3: 1}]); reward prize; terminate }
          }
        }
        claim worst_case(maximin_policy(Exit), Exit) == 1 + 1 + 2",
    );
}

/// Going right with probability q has the worst case min((1 - q)/2, q/10) initially, and min(1 - q,
/// q) after each member is conditioned.
#[test]
fn conditioning_can_be_inconsistent_for_stochastic_policies_only() {
    let verdicts = check_text(
        "actions left, right
        observations sign, nothing
        objective reward, horizon 2
        environment World(chance, good) {
          var signed = false
          step(a) {
            if signed { if a == good { reward 1 }; observe nothing; terminate }
            signed ~ flip(chance)
            observe if signed then sign else nothing
            if not signed { terminate }
          }
        }
        let C = credal([World(1/2, left), World(1/10, right)])
        claim dynamically_consistent(condition, C, [(left, sign)], always(left), deterministic: true)
        claim dynamically_consistent(condition, C, [(left, sign)], always(left))",
    );
    let text = report(&verdicts, Format::Text).split_whitespace().collect::<Vec<_>>().join(" ");
    let rows = "with probability 1/2, right; else left 1/20 (0.05) 1/2 (0.5) \
                with probability 5/8, right; else left 1/16 (0.0625) 3/8 (0.375)";
    assert!(text.contains(rows) && text.ends_with("1 proved, 1 failed"), "{text}");
}
