//! Robust MDPs, in which the adversary (Murphy) chooses a distribution at each step.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{
    assert_as_written, assert_input_error, create_seeded_config, get_error_message,
};

fn format_one_step_game(body: &str, claim: &str) -> String {
    format!(
        "actions 0..1
         objective reward, horizon 1
         let bits = [{{0: 1}}, {{1: 1}}]
         mdp G {{ var s = 0; step(a) {{ {body} }} }}
         claim {claim}"
    )
}

#[test]
fn adversary_observes_the_action() {
    let body = "let b ~ murphy(bits); if a == b { reward 1 }";
    assert_as_written(&format_one_step_game(body, "worst_case(always(uniform(actions)), G) == 0"));
}

#[test]
fn adversary_does_not_observe_samples_of_the_same_step() {
    let body = "let c ~ uniform(0..1); let b ~ murphy(bits); if c == b { reward 1 }";
    assert_as_written(&format_one_step_game(body, "maximin_value(G) == 1/2"));
}

#[test]
fn each_loop_iteration_has_its_own_adversary_choice() {
    let body = "for i in 0..1 { let b ~ murphy(bits); s += b }; if s != 1 { reward 1 }";
    assert_as_written(&format_one_step_game(body, "maximin_value(G) == 0"));
}

#[test]
fn availability_must_not_depend_on_the_adversary() {
    let message = get_error_message(&format_one_step_game(
        "let b ~ murphy(bits); require a == b",
        "maximin_value(G) == 0",
    ));
    assert!(message.contains("depends on the adversary's choice"), "{message}");
}

#[test]
fn adversary_infers_policy_memory_only_from_actions() {
    // The adversary predicts the next action, and knows the policy's memory only from the second
    // step.
    assert_as_written(
        "actions 0..1
         objective reward, discount 1/2
         mdp G {
           var bet = 2
           step(a) { if bet != 2 and a != bet { reward 1 }; bet ~ murphy([{0: 1}, {1: 1}]) }
         }
         policy Secret {
           var t = 0
           var favourite ~ uniform(0..1)
           act(s) { choose if t == 0 then 0 else favourite }
           update(a, o) { t = 1 }
         }
         claim worst_case(Secret, G) == 1/4",
    );
}

#[test]
fn policy_is_not_evaluated_at_the_horizon() {
    assert_as_written(
        "actions 0..1
         objective reward, horizon 2
         mdp G { var s = 0; step(a) { let r ~ murphy([{1: 1}, {2: 1}]); reward a * r; s += 1 } }
         claim worst_case(stationary({0: 1, 1: 1}), G) == 2
         claim worst_case(always(1), G, horizon: 0) == 0 and maximin_value(G, horizon: 0) == 0",
    );
}

#[test]
fn undiscounted_games_may_idle_or_diverge() {
    let game = "actions wait, go
         objective reward
         mdp G(fee) {
           var s = 0
           step(a) {
             let held ~ murphy([flip(1), flip(0)])
             reward fee
             if a == go and not held { reward 1; terminate }
           }
         }
        ";
    assert_as_written(&format!("{game}claim maximin_value(G(0)) == 0"));
    assert_input_error(game, "claim maximin_value(G(-1)) < 0", "diverges");
    assert_input_error(game, "claim worst_case(always(wait), G(1)) > 0", "diverges");
    assert!(
        get_error_message(&format!("{game}claim worst_case(always(wait), G(1)) > 0"))
            .contains("diverges")
    );
}

proptest! {
    #![proptest_config(create_seeded_config(12))]

    /// Both players have stationary optimal strategies, so enumerating those gives the value.
    #[test]
    fn value_is_the_maximin_over_stationary_strategies(
        transitions in vec(vec((0..=4, -2..=3), 2), 4),
        maximises in any::<bool>(),
    ) {
        let (sense, best, worst) =
            if maximises { ("reward", "max", "min") } else { ("loss", "min", "max") };
        assert_as_written(&format!(
            "actions 0..1
             objective {sense}, discount 2/3
             let options(row) = [{{(0, pay): q / 4, (1, 0): 1 - q / 4}} for (q, pay) in row]
             let law = [options(row) for row in {transitions:?}]
             mdp G {{
               var s = 0
               step(a) {{ let (t, pay) ~ murphy(law[2 * s + a]); {sense} pay; s = t }}
             }}
             mdp Fixed(picks) {{
               var s = 0
               step(a) {{ let (t, pay) ~ law[2 * s + a][picks[s]]; {sense} pay; s = t }}
             }}
             let pairs = [[x, y] for x in 0..1 for y in 0..1]
             let agent(pair) = stationary({{0: pair[0], 1: pair[1]}})
             let left(pair) = {worst}(value(agent(pair), Fixed(picks)) for picks in pairs)
             claim all(worst_case(agent(pair), G) == left(pair) for pair in pairs)
             claim maximin_value(G) == {best}(left(pair) for pair in pairs)
             claim all(
               maximin_optimal(maximin_policy(G, horizon: n), G, horizon: n)
               and abs(maximin_value(G, horizon: n) - maximin_value(G)) <= 9 * (2/3)^n
               for n in [1, 4, 30]
             )"
        ));
    }
}
