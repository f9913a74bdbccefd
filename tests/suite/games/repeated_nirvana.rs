//! `policy_at` in `start`, repeated episodes, and Nirvana with a finite payoff.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::support::{assert_as_written, assert_input_error, create_seeded_config};

const PREAMBLE: &str = "actions 0..1
    observations 0..1
    objective reward, horizon 3
    ";

/// Pays the predicted action, and terminates with a random observation.
const PREDICTED: &str = "environment Predicted {
      var intent ~ policy_at([])
      step(a) { reward intent; observe ~ uniform(0..1); terminate }
    }
    policy Echo { var last = 0; act { choose last }; update(a, o) { last = [0, 1][o] } }
    ";

#[test]
fn start_reads_histories_that_begin_with_a_pair() {
    assert_as_written(
        "actions 0..1
         observations [(0, 0), (1, 1)]
         objective reward, horizon 1
         environment Pairs {
           var intent ~ policy_at([(1, 1)])
           start { observe (intent, intent) }
           step(a) { reward intent - a / 2; observe (0, 0) }
         }
         claim optimal_value(Pairs, deterministic: true) == 1/2",
    );
}

#[test]
fn initial_observation_is_required_if_start_reads_the_policy() {
    let declarations = format!(
        "{PREAMBLE}environment G {{ start {{ observe ~ policy_at([]) }}; step(a) {{ observe 0 }} }}\n"
    );
    assert_input_error(
        &declarations,
        "claim value(always(0), G) == 0",
        "lacks the initial observation",
    );
}

#[test]
fn start_observation_replaces_that_of_the_step_and_keeps_its_payoff() {
    assert_as_written(&format!(
        "{PREAMBLE}
         reward {{0: 1, 1: 10}}
         environment Once {{ start {{ observe 0 }}; step(a) {{ reward 100 * a; observe 1; terminate }} }}
         policy Copy {{ act(seen) {{ choose seen }} }}
         claim value(Copy, repeated(Once)) == 30
         claim optimal_value(repeated(repeated(Once)), horizon: forever, discount: 1/2) == 220"
    ));
}

#[test]
fn repeated_mdp_shows_the_initial_state() {
    assert_as_written(&format!(
        "{PREAMBLE}
         mdp Chain {{ var s = 0; step(a) {{ s += 1; reward s; if s == 2 {{ terminate }} }} }}
         mdp Reader {{
           var s = 0
           step(a) {{ let intent ~ policy_at([]); reward intent; s = 1; terminate }}
         }}
         policy Learner {{ var last = 0; act(s) {{ choose last }}; update(a, o) {{ last = 1 - o[0] - o[1] }} }}
         claim states(repeated(Chain)) == [0, 1] and optimal_value(repeated(Chain)) == 4
         claim value(Learner, repeated(Reader), horizon: 4) == 2
         claim worst_case(Learner, nirvana(repeated(Reader), reward: 2), horizon: 4) == 2"
    ));
}

#[test]
fn answers_may_depend_on_the_last_observation_of_the_previous_episode() {
    assert_as_written(&format!(
        "{PREAMBLE}{PREDICTED}
         claim value(Echo, repeated(Predicted)) == 1
         claim worst_case(Echo, nirvana(repeated(Predicted), reward: 5)) == 1
         claim maximin_value(nirvana(repeated(Predicted), reward: 5), deterministic: true) == 3"
    ));
}

#[test]
fn policy_is_not_evaluated_in_nirvana() {
    assert_as_written(&format!(
        "{PREAMBLE}{PREDICTED}
         let N = nirvana(Predicted, reward: -1)
         claim worst_case(Echo, N) == -3
         claim worst_case(Echo, N, horizon: forever, discount: 1/2) == -2
         claim worst_case(Echo, nirvana(Predicted, reward: -2)) == -6
         claim len(belief(N, Echo)) == 2"
    ));
}

#[test]
fn repeated_game_has_a_new_choice_before_each_episode() {
    assert_as_written(&format!(
        "{PREAMBLE}
         environment Gate {{
           var good ~ murphy([{{0: 1}}, {{1: 1}}])
           step(a) {{ if a == good {{ reward 1 }}; observe good; terminate }}
         }}
         claim maximin_value(repeated(Gate)) == 3/2"
    ));
}

#[test]
fn invalid_arguments_are_input_errors() {
    let declarations = format!("{PREAMBLE}{PREDICTED}");
    for (statement, expected) in [
        ("show nirvana(Predicted, loss: 0)", "but the objective is reward"),
        ("show nirvana(Predicted, reward: 1, loss: 0)", "but the objective is reward"),
        ("show nirvana(Predicted, reward: true)", "a number"),
        ("show repeated(credal([Predicted]))", "an environment, or a model with `murphy`"),
    ] {
        assert_input_error(&declarations, statement, expected);
    }
}

proptest! {
    #![proptest_config(create_seeded_config(8))]

    /// An episode has one step. Its `start` reads the policy's action after the observation 0.
    #[test]
    fn nirvana_and_repetition_agree_with_explicit_models(
        chances in vec(0..=3, 2),
        payoffs in vec(-2..=2, 8),
        nirvana_payoff in -2..=3,
        sense in prop_oneof![Just("reward"), Just("loss")],
    ) {
        assert_as_written(&format!(
            "actions 0..1
             observations 0..1
             objective {sense}, horizon 3, discount 2/3
             let c = {nirvana_payoff}
             let show_law(g) = {{0: {chances:?}[g] / 3, 1: 1 - {chances:?}[g] / 3}}
             let pay(g, o, a) = {payoffs:?}[4 * g + 2 * o + a]
             environment Episode {{
               var g ~ policy_at([0])
               var o ~ show_law(g)
               start {{ observe o }}
               step(a) {{ {sense} pay(g, o, a); observe 1; terminate }}
             }}
             environment Member(g) {{
               var o ~ show_law(g)
               var is_nirvana = false
               start {{ observe o }}
               step(a) {{
                 is_nirvana = is_nirvana or (o == 0 and a != g)
                 if is_nirvana {{ {sense} c; observe 0 }} else {{ {sense} pay(g, o, a); observe 1; terminate }}
               }}
             }}
             environment Guessed {{
               var g ~ murphy([{{0: 1}}, {{1: 1}}])
               var o ~ show_law(g)
               var is_nirvana = false
               start {{ observe o }}
               step(a) {{
                 is_nirvana = is_nirvana or (o == 0 and a != g)
                 {sense} if is_nirvana then c else pay(g, o, a)
                 g ~ murphy([{{0: 1}}, {{1: 1}}])
                 o ~ show_law(g)
                 observe o
               }}
             }}
             environment Logged {{
               var g ~ policy_at([0])
               var o ~ show_law(g)
               var h = [o]
               start {{ observe o }}
               step(a) {{
                 {sense} pay(g, o, a)
                 g ~ policy_at(h + [(a, 0)])
                 o ~ show_law(g)
                 h = h + [(a, o)]
                 observe o
               }}
             }}
             policy Parity {{
               var sum = 0
               act(seen) {{ choose ~ {{sum: 3/4, seen: 1/4}} }}
               update(a, o) {{ sum = if sum + a + o == 1 then 0 else 1 }}
             }}
             policy Copy {{ act(seen) {{ choose seen }} }}
             let agree(actual, expected) = (
               all(maximin_value(actual, deterministic: d) == maximin_value(expected, deterministic: d) for d in [false, true])
               and all(worst_case(pi, actual, horizon: n) == worst_case(pi, expected, horizon: n) for pi in [Parity, Copy] for n in [2, forever])
             )
             claim agree(nirvana(Episode, {sense}: c), credal([Member(0), Member(1)]))
             claim agree(nirvana(repeated(Episode), {sense}: c), Guessed)
             claim all(value(pi, repeated(Episode)) == value(pi, Logged) for pi in [Parity, Copy])
             claim optimal_value(repeated(Episode), horizon: 1, deterministic: true) == optimal_value(Logged, horizon: 1, deterministic: true)"
        ));
    }
}
