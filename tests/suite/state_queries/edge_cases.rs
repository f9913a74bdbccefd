//! Infinite models, states that are both live and terminal, and invalid arguments.

use crate::support::{assert_as_written, assert_input_error};

const MODELS: &str = "actions go, stop
observations beep
objective reward, discount 1/2
mdp Counter { var n = 0; step(a) { if a == go { n ~ {n + 1: 1/2, n: 1/2} } } }
mdp Line {
  var s: 0..3 = 1
  step(a) {
    reward 1
    if a == stop { terminate } else { s = min(s + 1, 2) }
  }
}
environment Blind { step(a) { observe beep } }
policy Coin { var side ~ flip(1/2); act { choose go } }
policy Tally { var count = 0; act { choose go }; update(a, o) { count += 1 } }
let Go = always(go)
";

#[test]
fn infinite_model_is_explored_only_as_far_as_the_query_needs() {
    assert_as_written(&format!(
        "{MODELS}claim hitting_time(Go, Counter, [3]) == 6
        claim max_reach_probability(Counter, [3]) == 1
        claim reach_probability(Go, Counter, [-1, 2], within: 2) == 1/4
        claim state_distribution(Go, Counter, at: 2) == {{0: 1/4, 1: 1/2, 2: 1/4}}
        claim value(Go, Counter, horizon: 1, terminal: {{0: 4, 1: 8}}) == 3"
    ));
}

#[test]
fn terminated_episode_stays_in_a_state_that_is_also_live() {
    assert_as_written(&format!(
        "{MODELS}let Half = always(uniform(actions))
        claim stationary_distribution(Half, Line) == {{1: 1/2, 2: 1/2}}
        claim occupancy(Half, Line, discount: 1) == {{1: 1, 2: 1}}
        claim hitting_time(Half, Line, [2]) == inf
        claim return_time(always(stop), Line, 1) == 1
        claim action_values(Go, Line, horizon: 1, terminal: {{2: 6}}) == {{(1, go): 4, (1, stop): 1, (2, go): 4, (2, stop): 1}}"
    ));
}

#[test]
fn tables_list_every_state_whatever_the_horizon() {
    assert_as_written(&format!(
        "{MODELS}claim occupancy(Go, Line, horizon: 0) == {{1: 0, 2: 0}}
        claim occupancy(Go, Line, from: 2) == {{1: 0, 2: 2}}
        claim occupancy(Go, Line, from: 0) == {{0: 1, 1: 1/2, 2: 1/2}}
        claim [occupancy(Go, Line, discount: 1)[s] for s in 1..2] == [1, inf]
        claim state_values(Go, Line, horizon: 0) == {{1: 0, 2: 0}}
        claim optimal_state_values(Line, horizon: 0, terminal: {{1: 4, 2: 6}}, normalized: true) == {{1: 2, 2: 3}}"
    ));
}

#[test]
fn solution_is_reused_only_for_states_that_it_covers() {
    assert_as_written(&format!(
        "{MODELS}claim [reach_probability(Go, Counter, [2], within: 1, from: n) for n in 0..2] == [0, 1/2, 1]
        claim [reach_probability(Go, Counter, [3], within: 2, from: n) for n in 0..3] == [0, 1/4, 3/4, 1]
        claim [hitting_time(Go, Counter, [3], from: n) for n in [1, 2, 0, 3]] == [4, 2, 6, 0]"
    ));
}

#[test]
fn policy_memory_imposes_an_action_that_the_policy_does_not_take() {
    assert_as_written(&format!(
        "{MODELS}claim policy_memory(Tally, [(stop, beep), (go, beep)]) == 2
        claim len(policy_memory(Go, [(go, beep)])) == 0"
    ));
}

#[test]
fn invalid_argument_is_an_input_error() {
    for (expression, expected) in [
        ("reach_probability(Go, Line, 2)", "expected a list of states"),
        ("reach_probability(Go, Line, [2], within: -1)", "non-negative integer as `within:`"),
        ("state_distribution(Go, Line, at: 1/2)", "non-negative integer as `at:`"),
        ("hitting_time(Go, Blind, [])", "`hitting_time` requires an mdp"),
        ("state_values(Go, Blind)", "`state_values` requires an mdp"),
        ("value(Go, Blind, horizon: 1, terminal: {0: 0})", "`terminal:` requires an mdp"),
        ("value(Go, Line, horizon: 1, terminal: [0, 0, 0])", "expected a table of state values"),
        ("value(Go, Line, horizon: 1, terminal: {2: go})", "expected a number"),
        ("greedy({1: 0}, Line)", "no entry for the state 2"),
        ("action_values(Go, Line, horizon: 0)", "there is no first action"),
        ("state_values(Go, Line, discount: 1)", "diverges"),
        ("policy_memory(sequence([go, stop]), [])", "requires a `policy` declaration"),
        ("policy_memory(Coin, [(go, beep)])", "does not determine the variables of Coin"),
    ] {
        assert_input_error(MODELS, &format!("show {expression}"), expected);
    }
}

#[test]
fn state_of_the_wrong_kind_is_an_error() {
    let models = "actions go
objective reward, horizon 2
mdp Grid { var cell = (0, 0); step(a) { cell = (1, 1) } }
mdp Exit { var cell = (0, 0); step(a) { if cell == (0, 0) { cell = -1; terminate } } }
";
    for statement in [
        "refute reach_probability(always(go), Grid, [1, 1]) == 1",
        "refute max_reach_probability(Grid, [[1, 1]], within: 1) == 1",
        "claim constrained_value(Grid, [({([0, 0], go): 1}, 0)]) == 0",
    ] {
        assert_input_error(models, statement, "cannot compare");
    }
    assert_as_written(&format!(
        "{models}claim hitting_time(always(go), Exit, [-1]) == 1
        claim reach_probability(always(go), Exit, [-1], within: 0) == 0
        claim hitting_time(always(go), Grid, [(2, 2)]) == inf"
    ));
}
