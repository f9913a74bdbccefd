//! Compares randomised and stationary optima with grids of policies, which `value` evaluates.

use proptest::prelude::*;

use crate::support::{
    assert_as_written, assert_input_error, assert_undecided, create_seeded_config,
};

/// `table[s][a][predicted]` is the payoff in state `s`, which is the last action. `Grid` takes action
/// 0 with one probability at the start, and one after each action.
const MODELS: &str = "
actions 0..1
observations done
environment Local(table) {
  var h = [done]
  var s = 0
  start { observe done }
  step(a) {
    let predicted ~ policy_at(h)
    PAY table[s][a][predicted]
    observe done
    h = h + [(a, done)]
    s = a
  }
}
environment Initial(table) {
  var s = 0
  start { observe done }
  step(a) {
    let predicted ~ policy_at([done])
    PAY table[s][a][predicted]
    observe done
    s = a
  }
}
let make_coin(x) = {0: x, 1: 1 - x}
policy Grid(probabilities) {
  var node = 0
  act { choose ~ make_coin(probabilities[node]) }
  update(a, o) { node = 1 + a }
}
";

const DEATH: &str = "
actions left, right
observations done
objective reward, horizon 1
environment Death(left_payoff, right_payoff) {
  step(a) {
    let predicted ~ policy_at([])
    reward if a == predicted then 0 else if a == left then left_payoff else right_payoff
    observe done
  }
}
environment Plain { step(a) { reward if a == left then 1 else 0; observe done } }
";

type PayoffTable = [[[i32; 2]; 2]; 2];

fn generate_table() -> impl Strategy<Value = PayoffTable> {
    prop::array::uniform2(prop::array::uniform2(prop::array::uniform2(0..6)))
}

/// Generates declarations with `score`, which is greater for a better return.
fn generate_preamble() -> impl Strategy<Value = String> {
    let senses = prop_oneof![Just(("reward", 1)), Just(("loss", -1))];
    let discounts = prop_oneof![Just(""), Just(", discount 1/2, normalized")];
    (senses, discounts).prop_map(|((sense, sign), discount)| {
        let models = MODELS.replace("PAY", sense);
        format!("{models}objective {sense}, horizon 2{discount}\nlet score(x) = {sign} * x\n")
    })
}

proptest! {
    #![proptest_config(create_seeded_config(12))]

    #[test]
    fn induction_result_is_attained_and_bounds_a_grid(
        preamble in generate_preamble(),
        table in generate_table(),
    ) {
        assert_as_written(&format!("{preamble}let E = Local({table:?})
            let grid = [0, 1/3, 2/3, 1]
            claim score(optimal_value(E)) >=
              max(score(value(Grid([x, y, z]), E)) for x in grid for y in grid for z in grid)
            claim all(value(optimal_policy(E, horizon: n), E, horizon: n) ==
              optimal_value(E, horizon: n) for n in 1..4)"));
    }

    #[test]
    fn randomised_maximin_is_near_the_best_of_a_grid(
        preamble in generate_preamble(),
        tables in prop::array::uniform2(generate_table()),
    ) {
        // The derivative of a one-step value is at most 10, and the grid is within 1/80 of any point.
        let [first, second] = tables;
        assert_as_written(&format!("{preamble}
            let C = credal([Initial({first:?}), Initial({second:?})])
            let best = max(score(worst_case(always(make_coin(k / 40)), C, horizon: 1)) for k in 0..40)
            claim best <= score(maximin_value(C, horizon: 1)) <= best + 1/8
            let grid = [0, 1/2, 1]
            claim score(maximin_value(C)) >=
              max(score(worst_case(Grid([x, y, z]), C)) for x in grid for y in grid for z in grid)"));
    }

    #[test]
    fn stationary_optimum_is_the_extremum_over_constant_policies(
        preamble in generate_preamble(),
        table in generate_table(),
    ) {
        assert_as_written(&format!("{preamble}param p in [0, 1]
            let E = Initial({table:?})
            claim score(optimal_value(E, stationary: true)) ==
              maximum(score(value(always(make_coin(p)), E)))
            claim score(optimal_value(E, stationary: true, horizon: forever, discount: 2/3)) ==
              maximum(score(value(always(make_coin(p)), E, horizon: forever, discount: 2/3)))
            claim score(value(optimal_policy(E, stationary: true, deterministic: true), E)) ==
              max(score(value(always(a), E)) for a in actions)"));
    }

    #[test]
    fn ratifiable_policy_takes_only_best_responses_to_its_prediction(
        preamble in generate_preamble(),
        table in generate_table(),
    ) {
        assert_as_written(&format!("{preamble}param p in [0, 1]
            let T = {table:?}
            let compute_score(a) = score(p * T[0][a][0] + (1 - p) * T[0][a][1])
            claim ratifiable(always(make_coin(p)), Initial(T), horizon: 1) ==
              ((p == 0 or compute_score(0) >= compute_score(1)) and
               (p == 1 or compute_score(1) >= compute_score(0)))"));
    }
}

#[test]
fn randomised_policies_attain_their_optima() {
    // With P(left) = x, `Death(l, r)` has the value (l + r) x (1 - x), and `Plain` the value x.
    assert_as_written(&format!(
        "{DEATH}let C = credal([Death(1, 2), Plain])
        claim maximin_value(C) == 2/3
        claim decide(maximin_policy(C), []) == {{left: 2/3, right: 1/3}}
        claim worst_case(maximin_policy(C), C) == 2/3
        claim minimax_regret([Death(2, 2), Plain]) == 1/4
        claim maximin_optimal(maximin_policy(Death(1, 2)), Death(1, 2))
        # Later steps take `left`: the value is x (1 - x) + 2 (1 - x).
        claim value(optimal_policy(Death(1, 0), horizon: 3), Death(1, 0), horizon: 3) == 2
        # The second step takes `right`: the value is 10 x (1 - x) + 9 x, greatest at x = 19/20.
        claim value(optimal_policy(Death(1, 9), horizon: 2), Death(1, 9), horizon: 2) == 361/40"
    ));
}

#[test]
fn stationary_optimum_may_be_irrational_and_skips_divergent_policies() {
    let corridor = "actions left, right
        observations corridor
        objective reward
        environment Corridor {
          var cell = 0
          start { observe corridor }
          step(a) {
            cell = if (a == right) != (cell == 1) then cell + 1 else max(cell - 1, 0)
            reward -1; observe corridor
            if cell == 3 { terminate }
          }
        }\n";
    assert_as_written(&format!(
        "{corridor}claim optimal_value(Corridor, stationary: true) == -6 - sqrt(32)"
    ));
    assert_undecided(corridor, "optimal_policy(Corridor, stationary: true)", "rational action");
}

#[test]
fn stationary_option_requires_an_initial_observation() {
    let statement = "show optimal_value(Plain, stationary: true)";
    assert_input_error(DEATH, statement, "requires an observation before the first action");
}

#[test]
fn stationary_policy_of_an_mdp_ignores_the_remaining_horizon() {
    // `cash` pays 1, or 3 after `invest`. The best sequence is invest, cash, cash.
    assert_as_written(
        "actions invest, cash
        objective reward, horizon 3, deterministic
        mdp Fund {
          var is_invested = false
          step(a) {
            if a == cash { reward if is_invested then 3 else 1 }
            is_invested = a == invest
          }
        }
        claim optimal_value(Fund) == 4 and optimal_value(Fund, stationary: true) == 3
        claim optimal_value(Fund, stationary: true, horizon: forever, discount: 1/2) == 2",
    );
}

#[test]
fn induction_does_not_apply_to_a_prediction_of_an_earlier_decision() {
    let declarations = format!("{}objective reward, horizon 3\n", MODELS.replace("PAY", "reward"))
        .replace("policy_at(h)", "policy_at(if len(h) == 3 and a == 0 then [done] else h)");
    let expression = "optimal_value(Local([[[0, 1], [1, 0]], [[0, 1], [1, 0]]]))";
    assert_undecided(&declarations, expression, "more than 4 unknown action probabilities");
}

#[test]
fn action_guards_apply_after_a_history_that_only_a_stochastic_policy_reaches() {
    // Each step pays 1 if the prediction is wrong, which has probability at most 1/2.
    assert_as_written(
        "actions left, right, unused
        observations caught, escaped
        objective reward, horizon 3
        environment Pursuit {
          var h = []
          step(a) {
            require a != unused
            let predicted ~ policy_at(h)
            let outcome = if a == predicted then caught else escaped
            reward if outcome == escaped then 1 else 0
            observe outcome
            h = h + [(a, outcome)]
          }
        }
        claim optimal_value(Pursuit) == 3/2 and value(optimal_policy(Pursuit), Pursuit) == 3/2",
    );
}
