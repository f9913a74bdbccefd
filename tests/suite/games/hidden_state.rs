//! What each player observes in games with a hidden state, and in hulls and mixes of games.

use crate::support::{assert_as_written, assert_input_error, assert_undecided};

const PREAMBLE: &str = "actions 0..1
    observations 0..1
    objective reward, horizon 2
    let bits = [{0: 1}, {1: 1}]
    ";

/// The agent is paid for matching a hidden bit, which the adversary chooses one step earlier.
const MATCHING: &str = "environment Matching {
      var s ~ murphy(bits)
      step(a) { if a == s { reward 1 }; s ~ murphy(bits); observe 0 }
    }
    ";

#[test]
fn choices_only_in_start_make_a_credal_set() {
    assert_as_written(&format!(
        "{PREAMBLE}
         environment Gate(good) {{ step(a) {{ if a == good {{ reward 1 }}; observe 0 }} }}
         environment Chosen {{
           var good ~ murphy(bits)
           step(a) {{ if a == good {{ reward 1 }}; observe 0 }}
         }}
         claim equivalent(Chosen, credal([Gate(0), Gate(1)])) and Gate(1) in Chosen
         claim maximin_value(Chosen, horizon: forever, discount: 1/2) == 1
         claim a_measures(raw_update(Chosen, [(0, 0)], always(0))) == [(1, 0), (1, 0)]
         claim worst_case(always(0), mix({{Chosen: 1/4, Gate(0): 3/4}})) == 3/2"
    ));
}

#[test]
fn adversary_does_not_observe_samples_of_start() {
    assert_as_written(&format!(
        "{PREAMBLE}
         environment G(is_chosen_in_step) {{
           var coin ~ uniform(0..1)
           var guess ~ murphy(bits)
           step(a) {{
             if is_chosen_in_step {{ guess ~ murphy(bits) }}
             if coin == guess {{ reward 1 }}
             observe 0
           }}
         }}
         claim worst_case(always(0), G(false)) == 1 and maximin_value(G(false)) == 1
         claim worst_case(always(0), G(true)) == 0 and maximin_value(G(true)) == 0"
    ));
}

#[test]
fn agent_does_not_observe_the_state() {
    assert_as_written(&format!(
        "{PREAMBLE}{MATCHING}
         claim maximin_value(Matching) == 1 and maximin_value(Matching, deterministic: true) == 0
         claim maximin_optimal(always(uniform(actions)), Matching)
         claim infra_regret(always(0), Matching) == 1
         claim maximin_value(Matching, horizon: 0) == 0"
    ));
}

#[test]
fn adversary_learns_a_lottery_only_from_the_actions() {
    assert_as_written(&format!(
        "{PREAMBLE}{MATCHING}
         policy Lottery {{ var action ~ uniform(0..1); act {{ choose action }} }}
         claim worst_case(Lottery, Matching) == 1/2"
    ));
}

#[test]
fn availability_must_not_reveal_the_state() {
    let declarations = format!(
        "{PREAMBLE}
         environment G {{ var s = 0; step(a) {{ require a == s; s ~ murphy(bits); observe 0 }} }}
         policy First {{ act {{ choose available[0] }} }}
         "
    );
    for claim in ["claim worst_case(First, G) == 0", "claim maximin_value(G) == 0"] {
        assert_input_error(&declarations, claim, "depends on the hidden state");
    }
    assert_as_written(&format!("{declarations}claim worst_case(First, G, horizon: 1) == 0"));
}

#[test]
fn observed_choice_in_start_allows_an_infinite_horizon() {
    assert_as_written(&format!(
        "{PREAMBLE}
         mdp G {{
           var s ~ murphy([{{1: 1}}, {{2: 1}}])
           step(a) {{ let bonus ~ murphy([{{1: 1}}, {{3: 1}}]); reward a * s + bonus }}
         }}
         claim maximin_value(G, horizon: forever, discount: 1/2) == 4
         claim worst_case(always(1), G, horizon: forever, discount: 1/2) == 4"
    ));
}

#[test]
fn unsupported_queries_name_their_condition() {
    let declarations = format!(
        "{PREAMBLE}{MATCHING}
         environment Reader {{ step(a) {{ let b ~ policy_at([]); reward b; observe 0 }} }}"
    );
    for (expression, reason) in [
        ("maximin_value(Matching, horizon: forever, discount: 1/2)", "needs a horizon"),
        ("maximin_policy(Matching)", "a state that the history determines"),
        ("maximin_value(credal([Matching, Reader]))", "reads the policy"),
        ("maximin_value(credal([Matching, nirvana(Reader)]))", "an infinite Nirvana"),
        ("a_measures(credal([Matching]))", "not supported for the supra-MDP"),
    ] {
        assert_undecided(&declarations, expression, reason);
    }
}
