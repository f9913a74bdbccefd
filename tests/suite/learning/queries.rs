//! Edge cases of the learnability queries.

use crate::support::{assert_as_written, assert_undecided, get_error_message};

const DOORS: &str = "
    actions l, r
    observations tick, tock
    param gamma in [0, 1)
    objective loss, discount gamma
    environment Gate(good) {
      var place: {hall, heaven, hell} = hall
      step(a) {
        if place == hall { place = if a == good then heaven else hell }
        loss if place == hell then 1 else 0
        observe tick
      }
    }
    environment Coin(bent) {
      var heads ~ flip(1/2)
      step(a) { observe ~ if heads then {tick: bent, tock: 1 - bent} else uniform(observations) }
    }
";

fn assert_claims(claims: &str) {
    assert_as_written(&format!("{DOORS}{claims}"));
}

#[test]
fn infinite_belief_space_is_undecided() {
    assert_undecided(DOORS, "learnable([Coin(1/3), Gate(l)])", "finitely many beliefs");
    assert_undecided(DOORS, "optimal_gain(Coin(1/3))", "finitely many beliefs");
}

#[test]
fn finite_subclass_can_refute_learnability() {
    assert_claims("claim not learnable([Gate(l), Coin(1/3), Gate(r)])");
    assert_claims("claim not learns(always(l), [Coin(1/3), Gate(r)])");
}

#[test]
fn one_finite_environment_is_learnable_whatever_its_beliefs() {
    assert_claims("claim learnable([Coin(1/3), Coin(1/3)])");
}

#[test]
fn a_mixture_is_one_environment_with_hidden_state() {
    assert_claims(
        "let Blind = mixture({Gate(l): 2/3, Gate(r): 1/3})
         claim optimal_gain(Blind) == 1/3
         claim learnable([Blind, Gate(l)]) and not learnable([Blind, Gate(r)])
         claim limit_regret([Blind, Gate(r)]) == 1/4",
    );
}

#[test]
fn policy_may_depend_on_the_discount() {
    assert_claims(
        "claim learns(always({l: gamma, r: 1 - gamma}), [Gate(l)])
         claim not learns(always({l: gamma / 2, r: 1 - gamma / 2}), [Gate(l)])
         claim learns(always(if gamma > 0.999 then l else r), [Gate(l)])",
    );
}

#[test]
fn discount_dependent_policy_requires_a_parameter_as_discount() {
    let declarations =
        DOORS.replace("[0, 1)", "(0, 1]").replace("discount gamma", "discount 1 - gamma");
    let query = "learns(always({l: 1 - gamma, r: gamma}), [Gate(l)])";
    assert_undecided(&declarations, query, "itself a parameter");
}

#[test]
fn class_must_not_depend_on_the_discount() {
    let message = get_error_message(&format!("{DOORS}claim learns(always(l), [Coin(gamma)])"));
    assert!(message.contains("must not depend on the discount"), "{message}");
}

#[test]
fn deterministic_minimax_does_not_use_a_mixed_policy() {
    assert_undecided(
        DOORS,
        "limit_regret([Gate(l), Gate(r)], deterministic: true)",
        "mixed policy",
    );
}

#[test]
fn traps_require_a_state_that_the_history_determines() {
    let message = get_error_message(&format!("{DOORS}claim traps(Coin(1/2)) == []"));
    assert!(message.contains("does not determine the state"), "{message}");
}

#[test]
fn terminal_state_has_zero_gain() {
    let format_model = |sense: &str| {
        format!(
            "actions 0..1
             objective {sense}
             mdp M(exit) {{ var s = 0; step(a) {{ {sense} 1; if a == exit {{ terminate }} }} }}
            "
        )
    };
    assert_as_written(&(format_model("reward") + "claim limit_regret([M(0), M(1)]) == 1/2"));
    assert_as_written(
        &(format_model("loss") + "claim learnable([M(0), M(1)]) and traps(M(0)) == []"),
    );
}

#[test]
fn random_initial_state_is_observed_once() {
    assert_as_written(
        "actions 0..1
         param p in [0, 1/2]
         objective reward
         mdp M(good) {
           var s ~ {good: 1 - p, 1 - good: p}
           step(a) { if s < 2 { s = if a == good then 2 else 3 } else if s == 2 { reward 1 } }
         }
         claim limit_regret([M(0), M(1)]) == p
         claim learnable([M(0), M(1)]) == (p == 0)",
    );
}

#[test]
fn observed_payoff_distinguishes_members_unless_equal() {
    assert_as_written(
        "actions 0..1
         param x in [0, 2]
         objective reward
         mdp M(good, tip) {
           var s = 0
           step(a) {
             if s == 0 { reward tip; s = 1 }
             else if s == 1 { s = if a == good then 2 else 3 }
             else if s == 2 { reward 1 }
           }
         }
         claim learnable([M(0, x^2), M(1, 2)]) == (x^2 != 2)
         refute learnable([M(0, x^2), M(1, 2)])",
    );
}

#[test]
fn members_must_agree_on_availability_until_distinguished() {
    let format_class = |next_state: &str| {
        format!(
            "actions 0..1
             objective reward
             mdp M(only) {{
               var s = 0
               step(a) {{ if s > 0 {{ require a == only }}; s = {next_state}; reward 1 }}
             }}
             claim learnable([M(0), M(1)])"
        )
    };
    assert_as_written(&format_class("1 + only"));
    assert!(
        get_error_message(&format_class("1"))
            .contains("availability of action `0` depends on the hidden state")
    );
}
