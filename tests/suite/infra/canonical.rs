//! The policy that a query returns does not depend on which optimal policy a certificate holds.

use proptest::prelude::*;
use rlproof::claims::{Finding, Options, Status};
use rlproof::kernel::{Certificate, Goal, Prover, games, maximin};
use rlproof::model::{Context, Stop};
use rlproof::solve::Solvers;

use super::properties::{generate_class, generate_preamble};
use crate::support::{assert_as_written, check_text, create_seeded_config, eval, parse_problem};

/// Solves each maximin goal with the choices in reverse order, so that ties go to the last action.
struct ReversingProver;

impl Prover for ReversingProver {
    fn prove(&self, goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
        let Goal::Maximin(maximin::Goal::Saddle(mdp)) = goal else {
            return Solvers.prove(goal, context);
        };
        let mut reversed = (*mdp).clone();
        reversed.nodes.iter_mut().for_each(|choices| choices.reverse());
        let mut certificate =
            Solvers.prove(&Goal::Maximin(&maximin::Goal::Saddle(&reversed)), context)?;
        if let Certificate::Maximin(maximin::Certificate::Saddle {
            mixed_policy: lottery, ..
        }) = &mut certificate
        {
            for step in lottery.iter_mut().flat_map(|(plan, _)| &mut plan.nodes) {
                step.choice = mdp.nodes[step.node].len() - 1 - step.choice;
            }
        }
        Ok(certificate)
    }
}

/// Applies a function to each certificate of the solvers.
struct EditingProver(fn(&mut Certificate));

impl Prover for EditingProver {
    fn prove(&self, goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
        let mut certificate = Solvers.prove(goal, context)?;
        (self.0)(&mut certificate);
        Ok(certificate)
    }
}

fn list_findings(text: &str, prover: &(impl Prover + Sync)) -> Vec<(Status, Finding)> {
    let verdicts = parse_problem(text).check(prover, &Options::default()).unwrap().verdicts;
    verdicts.into_iter().map(|verdict| (verdict.status(), verdict.finding)).collect()
}

/// Asserts that `decided` comes out as written, and that each statement of `undecided` depends on
/// an action that is not established.
#[track_caller]
fn assert_verdicts(prover: &(impl Prover + Sync), model: &str, decided: &str, undecided: &str) {
    let findings = list_findings(&format!("{model}\n{decided}"), prover);
    assert!(findings.iter().all(|(status, _)| *status == Status::AsWritten), "{findings:#?}");
    for (_, finding) in list_findings(&format!("{model}\n{undecided}"), prover) {
        let is_expected =
            matches!(&finding, Finding::Undecided { reason } if reason.contains("canonical"));
        assert!(is_expected, "{finding:?}");
    }
}

const DOORS: &str = "
    actions left, also_left, right
    observations prize, nothing
    param gamma in [0, 1)
    objective reward, discount gamma, normalized
    environment Behind(is_right, payoff_size) {
      step(a) {
        let wins = (a == right) == is_right
        if wins { reward payoff_size }
        observe if wins then prize else nothing
      }
    }
    let C = credal([Behind(false, 1), Behind(true, 2)])";

#[test]
fn mixed_policy_gives_tied_weight_to_the_first_action() {
    // With probability q of `left` first, the members have values q(1 - g) + g and 2(1 - q)(1 - g)
    // + 2g.
    let decided = "
        claim decide(maximin_policy(C, horizon: 1), []) == {left: 2/3, right: 1/3}
        claim gamma < 1/2 implies
          decide(maximin_policy(C), [])[left] == (2 - gamma) / (3 - 3 * gamma)
        claim decide(maximin_policy(C, discount: 0), [(left, nothing)]) == {left: 1}
        claim decide(maximin_policy(C, discount: 1/4), [(left, nothing)]) == {right: 1}
        claim decide(maximin_policy(C, discount: 1/4), [(right, nothing)]) == {left: 1}
        claim infra_regret(maximin_policy(C), C) == 0 and maximin_policy(C) == maximin_policy(C)
        claim maximin_optimal(maximin_policy(C, deterministic: true), C, deterministic: true)";
    // At discount 3/4 the second member's constraint is slack, so infinitely many policies are
    // optimal.
    let undecided =
        "claim decide(maximin_policy(C, discount: 3/4), [(left, nothing)]) == {left: 1}";
    assert_verdicts(&Solvers, DOORS, decided, undecided);
    assert_verdicts(&ReversingProver, DOORS, decided, undecided);
}

#[test]
fn a_forced_action_is_decided_when_later_actions_are_not() {
    let model = DOORS.replace("also_left, ", "");
    let decided = "claim decide(maximin_policy(C, discount: 3/4), []) == {left: 1}";
    let undecided = "claim value(maximin_policy(C, discount: 3/4), Behind(true, 2)) > 1";
    assert_verdicts(&ReversingProver, &model, decided, undecided);
    assert!(
        eval(&model, "maximin_policy(C, discount: 3/4)").starts_with("one of possibly several")
    );
    assert!(eval(&model, "maximin_policy(C, discount: 1/4)").starts_with("lottery({policy("));
}

#[test]
fn a_deterministic_tie_goes_to_the_first_action_even_if_it_is_dominated() {
    assert_as_written(
        "actions first, second
        observations tick
        param p in [0, 2]
        objective reward, horizon 1, deterministic
        environment Pay(x, y) { step(a) { observe tick; reward if a == first then x else y } }
        let C = credal([Pay(1, p), Pay(1, 3)])
        claim decide(maximin_policy(C), []) == if p <= 1 then {first: 1} else {second: 1}
        claim decide(maximin_policy(C, deterministic: false), []) ==
          if p <= 1 then {first: 1} else {second: 1}",
    );
}

#[test]
fn a_tie_between_predictions_goes_to_the_first_action() {
    assert_as_written(
        "actions first, second
        observations tick
        param p in [0, 2]
        objective reward, horizon 1, deterministic
        environment Reader(x) {
          step(a) { observe tick; let b ~ policy_at([]); reward if b == first then x else 1 }
        }
        let expected = if p >= 1 then {first: 1} else {second: 1}
        claim decide(optimal_policy(Reader(p)), []) == expected
        claim decide(maximin_policy(credal([Reader(p), Reader(3)])), []) == expected",
    );
}

fn select_last_of_two_actions(certificate: &mut Certificate) {
    if let Certificate::Games(games::Certificate::Strategies(strategies)) = certificate {
        strategies.actions.fill(1);
    }
}

#[test]
fn a_game_strategy_is_first_and_optimal_in_every_state() {
    // Both actions tie in state 0. The adversary avoids state 1, so no certificate is checked
    // there.
    let model = "
        actions first, second
        param p in [0, 2]
        objective reward, discount 1/2
        mdp G {
          var s = 0
          step(a) {
            if s == 1 { reward 10 + (if a == first then p else 1); terminate }
            s ~ murphy([{0: 1}, {1: 1}])
          }
        }
        let expected = if p >= 1 then {first: 1} else {second: 1}";
    let decided = "
        claim decide(maximin_policy(G), [0]) == {first: 1}
        claim decide(maximin_policy(G), [1]) == expected
        claim decide(maximin_policy(G, horizon: 2), [0, (first, (1, 0))]) == expected";
    assert_verdicts(&Solvers, model, decided, "");
    assert_verdicts(&EditingProver(select_last_of_two_actions), model, decided, "");
}

#[test]
fn an_undiscounted_game_strategy_collects_the_value() {
    assert_as_written(
        "actions wait, cash
        objective reward
        mdp G {
          var s = 0
          step(a) {
            if a == cash { let prize ~ murphy([{1: 1}, {2: 1}]); reward prize; terminate }
            s = 1
          }
        }
        claim decide(maximin_policy(G), [0]) == {wait: 1}
        claim decide(maximin_policy(G), [1]) == {cash: 1}
        claim worst_case(maximin_policy(G), G) == 1",
    );
}

#[test]
fn a_controller_is_observable_only_where_it_takes_the_first_optimal_action() {
    let model = "
        actions listen, also_listen, open_left, open_right
        observations left, right
        objective reward, discount 0.95
        environment Tiger {
          var tiger ~ uniform([left, right])
          step(a) {
            if a in [listen, also_listen] {
              reward -1
              observe ~ if tiger == left then {left: 0.85, right: 0.15} else {left: 0.15, right: 0.85}
            } else {
              reward if (a == open_left) == (tiger == left) then -100 else 10
              tiger ~ uniform([left, right])
              observe ~ uniform(observations)
            }
          }
        }";
    let value = "claim value(optimal_policy(Tiger), Tiger) == 4063900/209789";
    let actions = "
        claim decide(optimal_policy(Tiger), []) == {listen: 1}
        claim decide(optimal_policy(Tiger), [(listen, left), (listen, left)]) == {open_right: 1}
        claim value(optimal_policy(Tiger), Tiger, horizon: 2) == -1.95";
    let select_first = EditingProver(|certificate| replace_action(certificate, 1, 0));
    let select_second = EditingProver(|certificate| replace_action(certificate, 0, 1));
    assert_verdicts(&select_first, model, &format!("{value}{actions}"), "");
    assert_verdicts(&select_second, model, value, actions);
}

fn replace_action(certificate: &mut Certificate, old: u32, new: u32) {
    if let Certificate::PomdpBounds(certificate) = certificate {
        let nodes = certificate.controller.nodes.iter_mut();
        nodes.filter(|node| node.action == old).for_each(|node| node.action = new);
    }
}

#[test]
fn a_truncated_maximin_lists_its_assumption() {
    let report = check_text(
        "actions left, right
        observations tick
        objective reward, discount 1/2
        environment Count(good) { var n = 0; step(a) { observe tick; n += 1; if a == good { reward 1 } } }
        claim maximin_value(credal([Count(left), Count(right)])) < 1.1",
    );
    let verdict = &report.verdicts[0];
    assert_eq!(verdict.status(), Status::AsWritten);
    assert!(verdict.caveats.iter().any(|text| text.contains("no unexplored step")));
}

proptest! {
    #![proptest_config(create_seeded_config(24))]

    #[test]
    fn the_deterministic_policy_is_the_first_by_brute_force(
        preamble in generate_preamble(3),
        class in generate_class(2..4),
    ) {
        // `order` lists the codes of `Coded` lexicographically, with its nodes in preorder.
        assert_as_written(&format!("{preamble}
            let K = {class}
            let C = credal(K)
            let preorder = [0, 1, 3, 4, 2, 5, 6]
            let order = [sum(bit(n, 6 - k) * 2^preorder[k] for k in 0..6) for n in 0..127]
            let target = maximin_value(C, deterministic: true)
            let expected = Coded([n for n in order if worst_case(Coded(n), C) == target][0])
            let actual = maximin_policy(C, deterministic: true)
            claim decide(actual, []) == decide(expected, [])
            claim all(value(actual, mu, discount: 1/7) == value(expected, mu, discount: 1/7) for mu in K)"));
    }

    #[test]
    fn mixed_policy_is_the_same_for_either_prover(
        preamble in generate_preamble(3),
        class in generate_class(2..4),
    ) {
        let text = format!("{preamble}
            let K = {class}
            show [value(maximin_policy(credal(K)), mu, discount: 1/7) for mu in K]");
        let get_value = |mut findings: Vec<(Status, Finding)>| match findings.remove(0).1 {
            Finding::Shown(pieces) => pieces[0].value.to_string(),
            other => panic!("{other:?}"),
        };
        let expected = get_value(list_findings(&text, &Solvers));
        prop_assert_eq!(get_value(list_findings(&text, &ReversingProver)), expected);
    }
}
