//! Classes on which a theorem gives a false verdict if one of its conditions is dropped.

use crate::support::{assert_as_written, assert_undecided};

/// Each of Murphy's lists holds point masses, but a later draw is random.
#[test]
fn converse_of_product_game_requires_deterministic_steps() {
    let declarations = "actions left, right, trap
        observations 0..1
        objective loss
        environment Bandit(best, has_trap) {
          var is_trapped = false
          step(a) {
            is_trapped = is_trapped or (has_trap and a == trap)
            let chance ~ murphy(if a == best then [{1/4: 1}, {1/5: 1}] else [{3/4: 1}])
            let outcome ~ if is_trapped then {1: 1} else {1: chance, 0: 1 - chance}
            loss outcome
            observe outcome
          }
        }\n";
    assert_as_written(&format!(
        "{declarations}claim learnable([Bandit(left, false), Bandit(right, false)])"
    ));
    // A trap that all hypotheses share leaves the class learnable, but not in phases.
    let query = "learnable([Bandit(left, true), Bandit(right, true)])";
    assert_undecided(declarations, query, "requires that each pick has one outcome");
}

/// There is one action, so the class is learnable.
#[test]
fn converse_of_product_game_requires_observed_losses() {
    let declarations = "actions go
        observations 0..1
        objective loss
        environment Alternating(first) {
          var phase = first
          step(a) {
            let noise ~ murphy([{0: 1}, {1: 1}])
            loss phase
            phase = 1 - phase
            observe noise
          }
        }\n";
    let query = "learnable([Alternating(0), Alternating(1)])";
    assert_undecided(declarations, query, "require that the history determines the loss");
}

/// Exiting with probability 1/2 learns the class.
#[test]
fn converse_of_product_game_requires_that_no_state_is_better() {
    let declarations = "actions stay, exit
        objective loss
        mdp Either(exit_loss, constant_loss) {
          var state = (0, 0)
          step(a) {
            if state[0] == 0 { state ~ murphy([{(1, 3/10): 1}, {(2, constant_loss): 1}]) }
            if state[0] == 1 and a == exit { state = (3, exit_loss) }
            loss state[1]
          }
        }
        let Class = [Either(0, 1/5), Either(3/5, 1/2)]
        let Lottery = sequence([stay, {stay: 1/2, exit: 1/2}, stay])\n";
    assert_as_written(&format!("{declarations}claim learns(Lottery, Class)"));
    assert_undecided(declarations, "learnable(Class)", "that no state is better than the start");
}

#[test]
fn phases_require_observed_losses() {
    assert_as_written(
        "actions left, right
         observations 0..1
         objective loss
         environment Hidden(best) {
           step(a) {
             let noise ~ murphy([{0: 1}, {1: 1}])
             if a != best { loss 1 }
             observe noise
           }
         }
         claim not learnable([Hidden(left), Hidden(right)])
         claim limit_regret([Hidden(left), Hidden(right)]) >= 1/2",
    );
}

#[test]
fn phases_count_termination_as_a_state() {
    assert_as_written(
        "actions left, right
         observations 0..1
         objective reward
         environment Fragile(best) {
           step(a) {
             let noise ~ murphy([{0: 1}, {1: 1}])
             observe noise
             if a == best { reward 1 } else { terminate }
           }
         }
         claim maximin_gain(Fragile(left)) == 1
         claim not learnable([Fragile(left), Fragile(right)])",
    );
}
