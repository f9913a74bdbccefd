//! The long-run queries on classes, priors and policies, and their errors.

use rlproof::claims::Finding;

use crate::support::{assert_as_written, assert_input_error, assert_undecided, check_text, eval};

/// The first action pays `payoff` forever if it is `good`, and otherwise 0.
const DOORS: &str = "actions left, right
    observations 0..4
    param gamma in [0, 1)
    objective reward, discount gamma, normalized
    environment Door(good, payoff) {
      var outcome = -1
      step(a) {
        if outcome < 0 { outcome ~ murphy(if a == good then [{payoff: 1}] else [{0: 1}, {3: 1}]) }
        reward if outcome == 3 then 0 else outcome
        observe outcome
      }
    }
    environment PlainDoor(good) {
      var outcome = -1
      step(a) {
        if outcome < 0 { outcome = if a == good then 1 else 0 }
        reward outcome
        observe outcome
      }
    }
    let Left = Door(left, 1)
    let Right = Door(right, 1)\n";

fn assert_door_claims(claims: &str) {
    assert_as_written(&format!("{DOORS}{claims}"));
}

/// With probability p of `left`, the regrets are 1 - p and p, or 1 - p and 2p.
#[test]
fn limit_regret_encloses_the_exact_limit() {
    assert_door_claims(
        "claim 1/2 <= limit_regret([Left, Right]) <= 1
         claim 1/4 <= limit_regret({Left: 3/4, Right: 1/4}) <= 1
         claim limit_regret([Left, Door(right, 2)]) >= 1/3",
    );
    for query in ["limit_regret([Left, Right]) > 1/2", "limit_regret([Left, Door(right, 2)]) > 2/3"]
    {
        let report = check_text(&format!("{DOORS}claim {query}"));
        let finding = &report.verdicts[0].finding;
        assert!(matches!(finding, Finding::Undecided { .. }), "{finding:?}");
    }
}

#[test]
fn prior_drops_hypotheses_of_weight_zero() {
    assert_door_claims(
        "claim learnable({Left: 1, Right: 0}) and not learnable({Left: 9/10, Right: 1/10})",
    );
}

#[test]
fn plain_environments_are_supra_mdps() {
    assert_door_claims(
        "claim learnable([Left, PlainDoor(left)]) and not learnable([Left, PlainDoor(right)])
         claim learns(always(left), [Left, PlainDoor(left)])
         claim not learns(always(left), [Left, PlainDoor(right)])",
    );
}

#[test]
fn deterministic_option_changes_no_verdict() {
    assert_door_claims(
        "claim maximin_gain(Left, deterministic: true) == 1
         claim learnable([Left, Door(left, 2)], deterministic: true)
         claim limit_regret([Left, Door(left, 2)], deterministic: true) == 0
         claim not learnable([Left, Right], deterministic: true)",
    );
}

#[test]
fn policy_may_depend_on_the_discount() {
    assert_door_claims(
        "claim learns(always({left: gamma, right: 1 - gamma}), [Left])
         claim not learns(always({left: gamma / 2, right: 1 - gamma / 2}), [Left])",
    );
}

#[test]
fn class_must_not_contain_a_credal_set() {
    let query = "learnable([Left, credal([PlainDoor(left), PlainDoor(right)])])";
    assert_undecided(DOORS, query, "each hypothesis is a supra-MDP or a plain environment");
}

#[test]
fn gain_of_several_parts_is_undecided() {
    for query in
        ["maximin_gain(credal([Left, Right]))", "maximin_gain(mix(uniform([Left, Right])))"]
    {
        assert_undecided(DOORS, &format!("{query} > 0"), "combines a supra-MDP with other parts");
    }
}

#[test]
fn policy_dependent_hypothesis_is_undecided() {
    let declarations = "actions left, right
        observations 0..1
        objective reward
        environment Predictor { step(a) { let guess ~ policy_at([]); observe 0 } }
        environment Game { step(a) { let bit ~ murphy([{0: 1}, {1: 1}]); observe bit } }\n";
    assert_undecided(declarations, "maximin_gain(Predictor) == 0", "Predictor reads the policy");
    assert_undecided(declarations, "learnable([Game, Predictor])", "Predictor is neither");
}

#[test]
fn hypotheses_must_agree_on_available_actions() {
    let declarations = "actions left, right
        objective reward
        mdp Guarded(has_right) {
          var s = 0
          step(a) { require has_right or a == left; s ~ murphy([{0: 1}, {1: 1}]) }
        }\n";
    let claim = "claim learnable([Guarded(true), Guarded(false)])";
    assert_input_error(
        declarations,
        claim,
        "availability of action `right` depends on the hypothesis",
    );
}

/// The better payoff leads to state 1 with probability 2^-100 at each step.
#[test]
fn gain_accounts_for_rare_transitions() {
    let declarations = "actions risky, safe
        objective reward
        mdp Rare {
          var s = 0
          step(a) {
            if s == 0 { reward if a == risky then 1 else 1/2 }
            if s == 0 and a == risky { s ~ murphy([{0: 1}, {0: 1 - 1/2^100, 1: 1/2^100}]) }
          }
        }\n";
    assert_eq!(eval(declarations, "maximin_gain(Rare)"), "1/2");
}

#[test]
fn gain_is_piecewise_in_a_parameter() {
    assert_as_written(
        "actions left, right
         param p in [0, 3/4]
         objective loss
         mdp Arms {
           var s = 0
           step(a) {
             s ~ murphy([{1: q, 0: 1 - q} for q in (if a == left then [0, p] else [1/4, 1/2])])
             loss s
           }
         }
         claim maximin_gain(Arms) == min(p, 1/2)",
    );
}

#[test]
fn history_must_determine_the_state() {
    let declarations = "actions left, right
        observations silent
        objective reward
        environment Hidden(bonus) {
          var side = left
          step(a) {
            if a == side { reward bonus }
            side ~ murphy([{left: 1}, {right: 1}])
            observe silent
          }
        }\n";
    for query in ["maximin_gain(Hidden(1))", "learnable([Hidden(1), Hidden(2)])"] {
        assert_undecided(declarations, query, "a state that the history determines");
    }
}
