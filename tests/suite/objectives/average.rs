//! Compares the objective `average` with the gains and biases of enumerated policies.

use proptest::prelude::*;

use crate::support::{assert_as_written, assert_input_error, create_seeded_config};

/// Generates an MDP `M` of four states, of which state 3 may be absorbing. Transitions are mostly
/// deterministic and payoffs are small, so that gains tie and there are several recurrent classes.
fn generate_multichain_model() -> impl Strategy<Value = String> {
    let row = (0..4, 0..4, prop::bool::weighted(0.25), -1..2).prop_map(
        |(first, second, is_random, payoff)| {
            format!("({first}, {}, {payoff})", if is_random { second } else { first })
        },
    );
    (prop::collection::vec(row, 8), prop::sample::select(vec!["reward", "loss"]), any::<bool>()).prop_map(
        |(rows, sense, is_absorbing)| {
            let best = if sense == "reward" { "max" } else { "min" };
            format!(
                "actions 0..1\nobjective {sense}, average
                let rows = [{}]
                let best(values) = {best}(values)
                mdp M {{
                  var s ~ uniform(0..3)
                  step(a) {{
                    let (first, second, payoff) = rows[2 * s + a]
                    if s != 3 or not {is_absorbing} {{ {sense} payoff; s ~ uniform([first, second]) }}
                  }}
                }}\n",
                rows.join(", ")
            )
        },
    )
}

proptest! {
    #![proptest_config(create_seeded_config(60))]

    #[test]
    fn optimum_matches_enumerated_policies(text in generate_multichain_model()) {
        assert_as_written(&format!(
            "{text}let all_policies = policies(M)
            let g = {{s: best([gain(pi, M, from: s) for pi in all_policies]) for s in 0..3}}
            let gain_optimal = [pi for pi in all_policies if all(gain(pi, M, from: s) == g[s] for s in 0..3)]
            let h = {{s: best([bias(pi, M, from: s) for pi in gain_optimal]) for s in 0..3}}
            let is_best(s, a) = expect(g[t] for (t, r) ~ transition(M, s, a)) == g[s] and
              expect(r + h[t] for (t, r) ~ transition(M, s, a)) == g[s] + h[s]
            claim optimal_state_values(M) == g and state_values(optimal_policy(M), M) == g and
              all(optimal_value(M, from: s) == g[s] for s in 0..3) and
              all(optimal_actions(M, from: s) == [a for a in actions if is_best(s, a)] for s in 0..3) and
              all(bias(optimal_policy(M), M, from: s) == h[s] for s in 0..3) and
              [pi for pi in all_policies if optimal(pi, M)] == gain_optimal"
        ));
    }
}

const DETOUR: &str = "actions stay, go
    observations 0..1
    objective reward, discount 1/2, horizon 3, average
    mdp Detour {
      var s = 0
      step(a) { if s == 0 and a == go { reward 5; s = 1 } }
    }
    environment Coin(side) {
      var s = side
      step(a) { reward if (a == go) == (s == 1) then 1 else 0; observe s }
    }
    let prior = {Coin(0): 1/3, Coin(1): 2/3}\n";

#[test]
fn optimal_policy_does_not_repeat_a_tied_action_that_loses_bias() {
    assert_as_written(&format!(
        "{DETOUR}claim optimal_actions(Detour) == [stay, go]
        claim optimal_policy(Detour) == markov({{0: go, 1: stay}})
        claim optimal(always(stay), Detour)"
    ));
}

#[test]
fn hidden_state_has_a_bias_optimal_controller() {
    assert_as_written(&format!(
        "{DETOUR}let Mixture = mixture(prior)
        claim optimal_actions(Mixture) == [go] and optimal_actions(Mixture, after: [(go, 0)]) == [stay]
        claim bias(optimal_policy(Mixture), Mixture) == -1/3
        claim value(optimal_policy(Mixture, after: [(stay, 1)]), Mixture) == 1
        claim bayes_optimal(optimal_policy(Mixture), prior) and least_bayes_regret(prior) == 0
        claim bayes_regret(always(go), prior) == 1/3"
    ));
}

#[test]
fn average_false_restores_the_discount_and_the_horizon() {
    assert_as_written(&format!(
        "import \"std\"\n{DETOUR}claim value(always(go), Coin(1), average: false) == 7/4
        claim value(always(go), Coin(1), average: true, discount: 1/3) == 1
        claim value(Thompson(prior), Coin(1)) == 1
        claim blackwell_optimal(always(go), Detour) and not blackwell_optimal(always(stay), Detour)"
    ));
}

#[test]
fn queries_that_need_a_discount_reject_the_average() {
    for call in [
        "action_value(always(go), Detour, go)",
        "optimal_action_value(Detour, go)",
        "action_values(always(go), Detour)",
        "optimal_action_values(Detour)",
        "optimal_value(Detour, terminal: {0: 0, 1: 0})",
        "greedy(always(go), Detour)",
        "greedy({0: 0, 1: 0}, Detour)",
        "occupancy(always(go), Detour)",
        "total([(go, (1, 5))])",
        "return_variance(always(go), Detour)",
        "constrained_value(Detour, [])",
        "gittins_index(Detour)",
        "maximin_value(credal([Coin(0), Coin(1)]))",
        "worst_case(always(go), credal([Coin(0), Coin(1)]))",
        "minimax_regret([Coin(0), Coin(1)])",
        "condition(credal([Coin(0), Coin(1)]), [])",
    ] {
        assert_input_error(
            DETOUR,
            &format!("show {call}"),
            "does not support the objective `average`",
        );
    }
    assert_input_error(
        DETOUR,
        "show optimal_value(Detour, horizon: 2)",
        "`horizon:` has no effect",
    );
}
