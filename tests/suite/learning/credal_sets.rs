//! Long-run queries about credal sets, and limits that they decide.

use crate::support::{assert_as_written, assert_input_error, assert_undecided, eval};

/// `Door(good, accuracy, availability)` loses 0 forever after the action `good`, and otherwise 1. The
/// action `ask` gives a hint, which is available `once`, `repeatedly`, or `until_r` is observed.
const DOORS: &str = "
actions l, r, ask
observations says_l, says_r, silent
symbols once, repeatedly, until_r
param gamma in [0, 1)
objective loss, discount gamma, normalized
environment Door(good, accuracy, availability) {
  var state: {initial, no_hint, success, failure} = initial
  step(a) {
    if state == initial and a == ask {
      let is_l ~ flip(if good == l then accuracy else 1 - accuracy)
      if availability == once or (availability == until_r and not is_l) { state = no_hint }
      observe if is_l then says_l else says_r
    } else {
      if state in [initial, no_hint] { state = if a == good then success else failure }
      observe silent
    }
    loss if state == success then 0 else 1
  }
}
let ConstantHint(good, availability) = Door(good, if good == l then 1 else 0, availability)
let Gate(good) = ConstantHint(good, once)
let make_copies(good) = credal([Gate(good), ConstantHint(good, repeatedly)])
let Either = credal([Gate(l), Gate(r)])
let Hinted = credal([Door(l, 1, once), Door(r, 1, once)])
let make_doors(availability) = [Door(good, 3/4, availability) for good in [l, r]]
let Expiring = credal(make_doors(until_r))
";

/// A bandit whose arm `unknown` wins with probability `p`. Its posteriors are infinite.
const BANDIT: &str = "
actions known, unknown
observations win, draw, lose
param gamma in [0, 1)
objective reward, discount gamma, normalized
reward {win: 1, draw: 1/2, lose: 0}
environment Arms(p) { step(a) { observe ~ if a == known then {draw: 1} else {win: p, lose: 1 - p} } }
let Class = [Arms(3/4), Arms(1/4)]
let Prior = {Arms(3/4): 1/3, Arms(1/4): 2/3}
";

fn assert_claims(declarations: &str, claims: &[&str]) {
    assert_as_written(&format!("{declarations}claim {}", claims.join("\nclaim ")));
}

#[test]
fn maximin_gain_uses_no_weight_outside_its_hypothesis() {
    assert_claims(
        DOORS,
        &[
            "not learnable([make_copies(l), make_copies(r)])",
            "limit_regret([make_copies(l), make_copies(r)]) == 1/2",
        ],
    );
}

#[test]
fn hint_that_cannot_be_repeated_is_not_announced() {
    assert_claims(
        DOORS,
        &[
            "maximin_gain(credal(make_doors(once))) == 1/4",
            "maximin_gain(credal(make_doors(repeatedly))) == 0",
            "not learnable([credal([Door(g, 3/4, once), Door(g, 4/5, once)]) for g in [l, r]])",
            "learnable([credal([Door(g, 3/4, repeatedly), Door(g, 4/5, repeatedly)]) for g in [l, r]])",
        ],
    );
}

#[test]
fn hull_of_unlearnable_members_is_learnable() {
    assert_claims(DOORS, &["learnable([Either]) and limit_regret([Either]) == 0"]);
}

#[test]
fn randomised_verdict_is_not_reused_for_deterministic_policies() {
    assert_claims(DOORS, &["not learnable([Either, Gate(l)])"]);
    for expression in [
        "learnable([Either, Gate(l)], deterministic: true)",
        "limit_regret([Either, Gate(l)], deterministic: true)",
        "maximin_gain(Either, deterministic: true)",
    ] {
        assert_undecided(DOORS, expression, "the maximin gain of Either was found with a mixed");
    }
    let deterministic = DOORS.replace("normalized", "normalized, deterministic");
    assert_undecided(&deterministic, "learns(always(l), [Either])", "`deterministic`");
    assert_claims(
        &deterministic,
        &[
            "limit(gamma -> 1, maximin_value(Either)) == 1",
            "not learnable([make_copies(l), make_copies(r)])",
            "learnable([Either])",
        ],
    );
}

#[test]
fn deterministic_policies_cannot_take_a_trap_at_random() {
    let declarations = include_str!("../../../problems/infra-bayes/credal-required-trap.rlp");
    let expression = "learnable(Class, deterministic: true)";
    assert_undecided(declarations, expression, "the learning family was found with a mixed");
}

#[test]
fn infinite_process_is_undecided_with_its_cause() {
    let reason = "takes infinitely many values at initial";
    for expression in [
        "maximin_gain(Expiring)",
        "learnable([Expiring, Gate(l)])",
        "limit_regret([Expiring, Gate(l)])",
        "learns(always(l), [Expiring])",
    ] {
        assert_undecided(DOORS, expression, reason);
    }
}

#[test]
fn infinite_process_keeps_the_verdicts_that_do_not_need_it() {
    assert_claims(
        DOORS,
        &[
            "learnable([Expiring]) and limit_regret([Expiring]) == 0",
            "not learnable([credal([door]) for door in make_doors(until_r)])",
            "not learns(always(l), [Expiring, Either])",
            "0 < limit_regret(make_doors(until_r)) < 1/2",
        ],
    );
}

#[test]
fn free_test_gives_exact_limit_for_plain_environments() {
    let class = "[Door(l, 3/4, repeatedly), Door(r, 3/4, repeatedly), Door(r, 1/4, repeatedly)]";
    assert_claims(
        &format!("{DOORS}let Class = {class}\n"),
        &[
            "limit_regret(Class) == 1/2",
            "limit_regret(uniform(Class)) == 1/3",
            "limit(gamma -> 1, least_bayes_regret(uniform(Class))) == 1/3",
            "not learns(optimal_policy(mixture(uniform(Class))), Class)",
        ],
    );
}

#[test]
fn parameters_in_members_and_priors_are_supported() {
    assert_claims(
        &format!("param p in [1/2, 1]\n{DOORS}"),
        &[
            "maximin_gain(credal([Door(l, p, once), Door(r, p, once)])) == 1 - p",
            "limit_regret({make_copies(l): p, make_copies(r): 1 - p}) == 1 - p",
        ],
    );
}

#[test]
fn updated_hypothesis_is_undecided() {
    let expression = "maximin_gain(condition(Either, [(l, silent)], discount: 1/2))";
    assert_undecided(DOORS, expression, "is the result of an update");
}

#[test]
fn invalid_classes_are_input_errors() {
    assert_input_error(DOORS, "claim learnable([Either, 3])", "a hypothesis or an environment");
    assert_input_error(DOORS, "show maximin_gain([Gate(l)])", "is a list, not a hypothesis");
    let statement = "claim learns(always(l), [credal([Gate(l), Door(r, gamma, once)])])";
    assert_input_error(DOORS, statement, "must not depend on the discount");
}

#[test]
fn limits_of_noisy_bandits_follow_from_long_run_queries() {
    assert_claims(
        &format!("{BANDIT}let Bayes = optimal_policy(mixture(Prior))\n"),
        &[
            "limit(gamma -> 1, maximin_value(credal(Class))) == 1/2",
            "limit(gamma -> 1, least_bayes_regret(Prior)) == 0",
            "learns(Bayes, Prior) and learns(Bayes, Class) and learns(Bayes, [Arms(3/4)])",
        ],
    );
}

#[test]
fn bayes_optimal_theorem_requires_its_objective_and_class() {
    assert_claims(
        BANDIT,
        &[
            "not learns(optimal_policy(mixture({Arms(3/4): 1, Arms(1/4): 0})), Class)",
            "not learns(optimal_policy(mixture(Prior), horizon: 1), Class)",
        ],
    );
    assert_claims(
        DOORS,
        &[
            "learns(optimal_policy(mixture({Gate(l): 2/3, Gate(r): 1/3})), [Gate(l)])",
            "not learns(optimal_policy(mixture({Door(l, 1, once): gamma, Door(r, 1, once): 1 - gamma})), \
         [Door(r, 1, once)])",
            "not learns(optimal_policy(mixture({Door(l, 1, once): 3/4, Door(r, 1, once): 1/4}), \
         discount: 1/2), [Door(l, 1, once), Door(r, 1, once)])",
        ],
    );
}

#[test]
fn limit_is_a_gain_only_for_a_normalised_infinite_horizon() {
    for (limit, expected) in [
        ("limit(gamma -> 1, maximin_value(Either, horizon: 3))", "0"),
        ("limit(gamma -> 1, maximin_value(Hinted, discount: gamma / 2))", "1/2"),
        ("limit(gamma -> 0, maximin_value(Hinted))", "1/2"),
        ("limit(gamma -> 1, maximin_value(Hinted, normalized: false))", "1"),
        (
            "limit(gamma -> 1, maximin_value(credal([Door(l, gamma, once), Door(r, gamma, once)])))",
            "0",
        ),
        ("limit(gamma -> 1, maximin_value(Hinted) / (1 - gamma))", "1"),
    ] {
        assert_eq!(eval(DOORS, limit), expected, "{limit}");
    }
}
