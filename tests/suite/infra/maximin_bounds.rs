//! Bounds on a maximin value whose hypothesis has infinitely many reachable beliefs.

use proptest::prelude::*;

use crate::support::{assert_as_written, check_text, create_seeded_config};

/// The payoffs of `Arms` are 1/2 and 1, which its declaration bounds by 3/2. That of `Opaque` gives
/// no bound.
const BANDITS: &str = "
actions left, right
observations win, lose
objective reward, discount 99/100, normalized
environment Arms(p, q) {
  step(a) {
    let won ~ flip(if a == left then p else q)
    if won { reward 1; observe win } else { reward 1/2; observe lose }
  }
}
environment Opaque(p, q) {
  step(a) {
    let won ~ flip(if a == left then p else q)
    let payoff = if won then 1 else 0
    reward payoff
    observe if won then win else lose
  }
}
policy WinStay {
  var arm = left
  act { choose arm }
  update(a, o) { arm = if (a == left) == (o == win) then left else right }
}
let C = credal([Arms(3/4, 1/3), Arms(1/4, 2/3)])
";

proptest! {
    #![proptest_config(create_seeded_config(3))]

    #[test]
    fn bounds_lie_between_constant_policies_and_member_optima(
        [p, q, r, s] in prop::array::uniform4(1..5),
    ) {
        assert_as_written(&format!("{BANDITS}
            let D = credal([Arms({p}/5, {q}/5), Arms({r}/5, {s}/5)])
            claim maximin_value(D) >= 1/2 + max(min({p}, {r}), min({q}, {s})) / 10
            claim maximin_value(D) <= 1/2 + min(max({p}, {q}), max({r}, {s})) / 10"));
    }
}

#[test]
fn lower_bound_uses_the_policies_of_the_statement() {
    assert_as_written(&format!(
        "{BANDITS}claim worst_case(WinStay, C) <= maximin_value(C)
        claim maximin_value(C) >= worst_case(WinStay, C)
        claim worst_case(WinStay, C, deterministic: true) <= maximin_value(C, deterministic: true)"
    ));
}

#[test]
fn stochastic_policy_does_not_bound_the_deterministic_maximin() {
    // Only the first action matters much, and each member pays for a different one.
    let text = "actions 0..1
        observations 0..1
        objective reward, discount 1/2, normalized
        environment Guess(good, p) {
          var is_first = true
          step(a) {
            let bit ~ flip(p)
            reward if is_first and a == good then 1 else if bit and a == good then 1/100 else 0
            observe if bit then 1 else 0
            is_first = false
          }
        }
        let C = credal([Guess(0, 1/3), Guess(1, 3/4)])
        claim worst_case(always(uniform(actions)), C) > maximin_value(C, deterministic: true)";
    assert_as_written(text);
}

#[test]
#[ignore = "slow in a debug build"]
fn finite_members_need_no_declared_payoff_range() {
    assert_as_written(&format!(
        "{BANDITS}claim 0 <= maximin_value(credal([Opaque(3/4, 1/3), Opaque(1/4, 2/3)])) <= 1"
    ));
}

#[test]
fn reason_for_undecided_has_no_long_formula() {
    let report = check_text(&format!(
        "{BANDITS}param gamma in [0, 1)
        claim sum(gamma^k / k for k in 1..40) * sqrt(2) >= 0
        claim floor(10^9 * sum(gamma^k / k for k in 1..40)) >= 0"
    ));
    for verdict in &report.verdicts {
        let finding = format!("{:?}", verdict.finding);
        assert!(finding.starts_with("Undecided") && finding.len() < 400, "{finding}");
    }
}
