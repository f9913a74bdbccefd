//! The policy that a query returns depends on the model alone, and what is printed about it is true.

use rlproof::claims::{CertificateFile, Finding, Options, Problem, Status};

use crate::support::{assert_as_written, assert_undecided, check_text, eval, resolve_project_path};

const CORRIDOR: &str = "
    actions wait, onward, exit
    objective reward
    mdp Corridor {
      var room: 0..2 = 0
      step(a) {
        if a == exit { reward 1; terminate } else if a == onward { room = (room + 1) % 3 }
      }
    }
";

const STOCK: &str = "
    actions grow, sell
    objective reward, horizon 3
    mdp Stock {
      var size = 0
      step(a) { if a == grow { size = min(size + 1, 2) } else { reward size * size; size = 0 } }
    }
";

fn load_case(name: &str, settings: &[(String, String)]) -> Problem {
    Problem::load(&resolve_project_path(&format!("tests/verdicts/{name}.rlp")), settings).unwrap()
}

/// The condition and the policy of each piece that the first statement of `text` shows.
fn list_shown_policies(text: &str) -> Vec<(Option<String>, Option<String>)> {
    let Finding::Shown(pieces) = check_text(text).verdicts.remove(0).finding else {
        panic!("{text}")
    };
    pieces.into_iter().map(|piece| (piece.condition, piece.policy)).collect()
}

#[test]
fn undiscounted_tie_goes_to_first_action_that_collects_the_value() {
    // Neither always waiting nor always moving on collects the reward.
    assert_eq!(
        eval(CORRIDOR, "optimal_policy(Corridor)"),
        "markov({0: onward, 1: onward, 2: exit})"
    );
    assert_as_written(&format!(
        "{CORRIDOR}claim optimal_policy(Corridor, from: 2) == optimal_policy(Corridor)"
    ));
}

#[test]
fn finite_horizon_policy_prints_as_an_expression_with_the_same_value() {
    // Growing twice and selling has return 4, and any other policy at most 1.
    let policy = eval(STOCK, "optimal_policy(Stock)");
    assert_as_written(&format!(
        "{STOCK}claim value({policy}, Stock) == 4 and {policy} == optimal_policy(Stock)"
    ));
}

#[test]
fn policy_after_a_history_takes_its_actions_first() {
    assert_as_written(&format!(
        "{STOCK}let h = [(sell, (0, 0))]
         let pi = optimal_policy(Stock, after: h)
         claim decide(pi, []) == {{sell: 1}} and value(pi, Stock, after: h) == 1"
    ));
}

#[test]
fn found_policy_is_unequal_only_if_it_acts_differently() {
    assert_as_written(&format!(
        "{CORRIDOR}claim greedy(always(exit), Corridor) == stationary({{s: {{exit: 1}} for s in 0..2}})
         claim greedy(always(exit), Corridor) != stationary({{0: wait}})"
    ));
    assert_undecided(
        CORRIDOR,
        "greedy(always(exit), Corridor) == always(exit)",
        "a computed policy",
    );
}

#[test]
fn certificate_with_another_tie_break_gives_the_same_verdict() {
    let text = std::fs::read_to_string(resolve_project_path(
        "tests/verdicts/certificate-flips-verdict.json",
    ));
    let file = CertificateFile::parse(&text.unwrap()).unwrap();
    let report = load_case("certificate-flips-verdict", &[]).recheck(&file, &Options::default());
    assert_eq!(report.unwrap().status(), Status::AsWritten);
}

#[test]
fn tie_at_the_end_of_an_interval_goes_to_the_first_action() {
    assert_as_written(
        "actions l, r
         param p in [0, 1]
         objective reward, discount 1/2
         mdp M { var s = 0; step(a) { reward if a == r then p else 0 } }
         claim decide(optimal_policy(M), []) == if p == 0 then {l: 1} else {r: 1}",
    );
}

#[test]
fn queries_over_a_parameter_ignore_its_setting() {
    let problem = load_case("set-agrees-with-symbolic", &[("gamma".into(), "1/4".into())]);
    let report = problem.check(&rlproof::solve::Solvers, &Options::default()).unwrap();
    assert_eq!(report.status(), Status::AsWritten);
}

#[test]
fn shown_policy_attains_the_value_throughout_its_piece() {
    let text = std::fs::read_to_string(resolve_project_path(
        "tests/verdicts/attained-by-wrong-policy.rlp",
    ))
    .unwrap();
    let pieces = list_shown_policies(&text);
    assert_eq!(pieces[0], (Some("p = 0".into()), Some("{0: r}".into())));
    assert_eq!(pieces[1..], [(Some("0 < p <= 1".into()), Some("{0: l}".into()))]);
    assert_eq!(list_shown_policies(&text.replace("optimal_value(M)", "optimal_value (M)")), pieces);
}

#[test]
fn nested_policy_comparison_without_state_table_is_undecided() {
    let declarations = "actions l, r
        objective reward, discount 1/2
        mdp M { var s = 0; step(a) { if a == r { reward 1 } } }
        mdp W(pi) { var s = 0; step(a) { reward 1 } }
        policy Right { act { choose r } }
        let Greedy = greedy(always(l), M)";
    for expression in [
        "uniform([Greedy]) == {always(r): 1}",
        "uniform([Greedy])[Right]",
        "uniform([Right])[Greedy]",
        "tv({Right: 1}, {Greedy: 1})",
        "(Right, 1) in {(Greedy, 1): 1}",
        "W(Greedy) == W(Right)",
    ] {
        assert_undecided(declarations, expression, "`optimal`");
    }
}

#[test]
fn printed_policy_with_algebraic_states_parses_back() {
    let declarations = "actions l, r
        objective reward, discount 1/2
        mdp M {
          var s = 0
          var t = {l: [0]}
          step(a) { if a == r { reward 1 }; s = sqrt(2); t = {l: [(1 - sqrt(5)) / 2]} }
        }";
    let printed = eval(declarations, "optimal_policy(M)");
    assert!(printed.contains("sqrt(2)"), "{printed}");
    assert_eq!(eval(declarations, &format!("{printed} == optimal_policy(M)")), "true");
    assert_eq!(eval(declarations, &format!("value({printed}, M)")), "2");
}
