//! `assert`, and the preconditions of the standard policies.

use crate::support::{assert_as_written, assert_input_error};

const BANDITS: &str = "import \"std\"
actions l, r
observations won, lost
symbols other
param p in [0, 1]
objective reward, horizon 2
reward {won: 1, lost: 0}
environment Arms { step(a) { observe if a == l then won else lost } }
environment Once { var used = false; step(a) { observe if used then lost else won; used = true } }
mdp Checked(limit) { var s = 0; step(a) { reward assert(p <= limit, \"p exceeds {limit}\", p) } }
";

#[test]
fn violated_preconditions_are_errors() {
    for (policy, expected) in [
        ("EpsilonGreedy(-1/2)", "but epsilon is -1/2"),
        ("EpsilonGreedy(2 * p)", "0 <= epsilon <= 1"),
        ("DecayingEpsilonGreedy(-1)", "but c is -1"),
        ("ExploreThenCommit(-1)", "but m is -1"),
        ("ExploreThenCommit(3/2)", "but m is 3/2"),
        ("WinStay([other])", "but wins is [other]"),
        ("WinStay([won, l])", "but wins is [won, l]"),
        ("Thompson(uniform([Arms, Once]))", "these are not: [Once]"),
    ] {
        assert_input_error(BANDITS, &format!("show value({policy}, Arms)"), expected);
    }
    assert_input_error(BANDITS, "show optimal_value(Checked(1/2))", "p exceeds 1/2");
    assert_input_error("", "refute assert(1 > 2, \"false premise\", false)", "false premise");
    assert_input_error("", "show assert(true, 1, 2)", "a string literal");
    assert_input_error("", "show assert(true, \"{missing}\", 2)", "`missing` is not declared");
}

#[test]
fn boundary_arguments_satisfy_the_preconditions() {
    assert_as_written(&format!(
        "{BANDITS}
        claim decide(EpsilonGreedy(p), [(l, won), (r, lost)])[r] == p / 2
        claim value(DecayingEpsilonGreedy(0), Arms) == 1
        claim value(ExploreThenCommit(0), Arms) == 1
        claim value(ExploreThenCommit(inf), Arms, horizon: 6) == 3
        claim value(WinStay([]), Arms) == 1
        claim optimal_value(Checked(1)) == 2 * p
        claim value(Thompson({{Arms: 1/2, Arms: 1/2, Once: 0}}), Arms) == 2"
    ));
}

#[test]
fn win_stay_needs_no_declared_observations() {
    assert_as_written(
        "import \"std\"
        actions l, r
        objective reward, horizon 3
        mdp M { var s = 0; step(a) { if a == r { reward 1 } } }
        claim value(WinStay([(0, 1)]), M) == 2",
    );
}

#[test]
fn declared_name_shadows_assert() {
    assert_as_written("let assert(x) = x + 1\nclaim assert(1) == 2");
}
