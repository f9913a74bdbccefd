//! Edge cases of the queries on MDPs, policies and parameters.

use rlproof::claims::{Finding, Status};
use rlproof::render::{Format, report};

use crate::support::{assert_as_written, assert_input_error, check_text, eval, try_eval};

/// Walking terminates the episode at cell 3, and waiting has reward `rest`.
const PATH: &str = "actions walk, wait
    objective reward
    mdp Path(rest) {
      var cell = 0
      step(a) {
        if a == wait { reward rest } else { cell += 1; reward 1 }
        if cell == 3 { terminate }
      }
    }
";

const COIN: &str = "actions heads, tails
    observations 0..1
    objective reward, horizon 2
    reward {0: 0, 1: 1}
    environment Coin(side) { step(a) { observe if a == side then 1 else 0 } }
    let z = {Coin(heads): 3/4, Coin(tails): 1/4}
";

const PARAM: &str = "param p in [0, 1]\nparam x in (0, inf)\n";

#[test]
fn undefined_return_is_an_error_that_names_its_cycle() {
    assert_input_error(
        PATH,
        "show optimal_value(Path(1))",
        "in Path(1) diverges: a policy can cycle forever through {",
    );
    assert_input_error(
        PATH,
        "show value(always(wait), Path(-1))",
        "it may cycle forever, for example through {0}",
    );
    assert_input_error(PATH, "show regret(always(wait), Path(-1))", "diverges");
    assert_input_error(PATH, "show optimal(always(wait), Path(1))", "diverges");
    let swing = "actions go\nobjective loss\nmdp Swing { var s = 1; step(a) { loss s; s = -s } }\n";
    assert_input_error(
        swing,
        "show value(always(go), Swing)",
        "is undefined: it can cycle forever through {1, -1}",
    );
    assert_as_written(&format!(
        "{PATH}refute optimal(always(wait), Path(-1))\nclaim optimal_actions(Path(-1)) == [walk]"
    ));
}

#[test]
fn divergence_in_another_state_does_not_affect_a_reused_solution() {
    assert_as_written(
        "actions go
        objective reward
        mdp Fork {
          var s ~ uniform([0, 1, 2])
          step(a) { reward s + 1; if s < 2 { terminate } }
        }
        claim [optimal_value(Fork, from: s) for s in [0, 1, 0]] == [1, 2, 1]
        claim [action_value(always(go), Fork, go, from: s) for s in [0, 1, 0]] == [1, 2, 1]",
    );
}

#[test]
fn reused_finite_horizon_solution_counts_from_each_state() {
    let values = "[optimal_value(Path(0), from: s, horizon: 2) for s in [0, 2, 1, 0]]";
    assert_eq!(eval(PATH, values), "[2, 1, 2, 2]");
    assert_eq!(
        eval(PATH, "[value(always(walk), Path(0), from: s, horizon: 2) for s in [0, 2, 1, -5]]"),
        "[2, 1, 2, 2]"
    );
}

#[test]
fn first_actions_need_a_step_and_one_state() {
    assert_input_error(
        PATH,
        "show optimal_actions(Path(0), horizon: 0)",
        "the remaining horizon is 0",
    );
    assert_input_error(
        PATH,
        "show optimal_action_value(Path(0), 7)",
        "7 is not one of the actions",
    );
    let spread = "actions go, stop\nobjective reward, horizon 1
        mdp Spread { var s ~ uniform(0..1); step(a) { require a == go or s == 1; reward s } }\n";
    assert_input_error(spread, "show optimal_actions(Spread)", "random initial observation");
    assert_input_error(
        spread,
        "show optimal_action_value(Spread, stop)",
        "stop is not available at 0",
    );
    assert_input_error(
        spread,
        "show action_value(always(go), Spread, stop)",
        "stop is not available at 0",
    );
    assert_eq!(eval(spread, "optimal_action_value(Spread, go)"), "1/2");
}

#[test]
fn optimal_policy_prints_its_actions() {
    assert_eq!(eval(PATH, "optimal_policy(Path(0))"), "markov({0: walk, 1: walk, 2: walk})");
    assert_eq!(
        eval(COIN, "optimal_policy(mixture(z))"),
        "policy({[]: heads, [(heads, 1)]: heads, [(heads, 0)]: tails})"
    );
    assert_eq!(eval(COIN, "decide(optimal_policy(Coin(tails)), [(tails, 0)])"), "{heads: 1}");
}

#[test]
fn finite_horizon_policy_is_optimal_in_every_state() {
    assert_as_written(&format!(
        "{PATH}let pi = optimal_policy(Path(1/2), horizon: 4)
        claim all(optimal(pi, Path(1/2), from: s, horizon: 4) for s in 0..2)
        claim value(pi, Path(1/2), horizon: 4) == 7/2"
    ));
}

#[test]
fn conditioning_on_probability_zero_is_an_error() {
    for query in [
        "posterior({Coin(heads): 1}, [(heads, 0)])",
        "predict(Coin(heads), [(heads, 0)], heads)",
        "decide(always(heads), [(tails, 0)])",
        "value(always(heads), Coin(heads), after: [(tails, 1)])",
    ] {
        assert_input_error(COIN, &format!("show {query}"), "its probability is 0");
    }
    assert_input_error(COIN, "show total([(heads, 2)])", "2 is not one of the observations");
    assert_eq!(eval(COIN, "total([(heads, 1), (heads, 1), (heads, 1)])"), "2");
    assert_eq!(eval(PATH, "total([(walk, (1, 1)), (wait, (1, 1/2))], discount: 1/2)"), "5/4");
}

#[test]
fn action_value_preserves_policy_memory() {
    let counter = "policy Second { var t = 0; act { choose if t == 1 then heads else tails }; update(a, o) { t += 1 } }\n";
    assert_eq!(
        eval(
            &format!("{COIN}{counter}"),
            "[action_value(Second, Coin(heads), a) for a in actions]"
        ),
        "[2, 1]"
    );
}

#[test]
fn greedy_keeps_a_tied_action_that_terminates() {
    let reversed = PATH.replace("walk, wait", "wait, walk");
    assert_eq!(
        eval(&reversed, "greedy(always(walk), Path(0))"),
        "stationary({0: walk, 1: walk, 2: walk})"
    );
    assert_eq!(eval(&reversed, "states(Path(0), from: 1)"), "[1, 2]");
    assert_eq!(eval(&reversed, "states(Path(0), horizon: 2)"), "[0, 1]");
}

#[test]
fn policies_and_histories_are_enumerated() {
    assert_eq!(
        eval(COIN, "[len(policies(Coin(heads))), len(policies(mixture(z))), len(histories(2))]"),
        "[4, 8, 16]"
    );
    assert_eq!(eval(COIN, "histories(0)"), "[[]]");
    assert_input_error(COIN, "show histories(30)", "the number of histories exceeds the limit");
    assert_input_error(COIN, "show policies(Coin(heads), horizon: forever)", "infinitely many");
}

#[test]
fn resampled_hidden_state_is_memoryless() {
    assert_as_written(
        "actions go
        observations 0..1
        environment Die(fresh) { var face ~ uniform(0..1); step(a) { observe face; if fresh { face ~ uniform(0..1) } } }
        environment Fair { step(a) { observe ~ uniform(0..1) } }
        environment Drift { var face ~ uniform(0..1); step(a) { observe ~ {face: 2/3, 1 - face: 1/3} } }
        claim memoryless(Die(true)) and equivalent(Die(true), Fair)
        claim not memoryless(Die(false)) and equivalent(Die(false), Fair, horizon: 1)
        refute equivalent(Die(false), Fair, horizon: 2)
        claim \"its beliefs never close\": equivalent(Drift, mixture({Drift: 1})) and not memoryless(Drift)",
    );
}

#[test]
fn limits_come_from_inside_the_interval() {
    assert_eq!(eval(PARAM, "limit(p -> 0, [abs(p) / p, floor(1 - p), 1 / p])"), "[1, 0, inf]");
    assert_eq!(eval(PARAM, "limit(x -> inf, (2 * x + p) / (x + 1))"), "2");
    assert_eq!(eval(PARAM, "limit(p -> 1/2, (p^2 - 1/4) / (p - 1/2))"), "1");
    assert_input_error(
        PARAM,
        "show limit(p -> 1/2, floor(2 * p))",
        "is 0 from below, but 1 from above",
    );
    assert_input_error(PARAM, "show limit(p -> 2, p)", "p cannot tend to 2");
    assert_input_error(PARAM, "show limit(p -> inf, p)", "p cannot tend to inf");
}

#[test]
fn parameter_synthesis_requires_one_parameter_and_a_unique_result() {
    assert_eq!(eval(PARAM, "where(p * (2 * p - 1) >= 0)"), "{0} or [1/2, 1]");
    assert_eq!(eval(PARAM, "[1/4 in where(p < 1/2), 1/2 in where(p < 1/2)]"), "[true, false]");
    assert_eq!(
        eval(PARAM, "[minimizer(x + 4 / x), minimum(x + 4 / x), maximum(min(p, 1 - p))]"),
        "[2, 4, 1/2]"
    );
    assert_eq!(eval(PARAM, "where(x > 0) == where(x > -1)"), "true");
    assert_input_error(PARAM, "show threshold(1/4 < p < 3/4)", "no unique threshold");
    assert_input_error(PARAM, "show minimum(x)", "approaches 0");
    assert_input_error(PARAM, "show maximizer(min(p, 1/2))", "more than one point");
    assert_input_error(PARAM, "let swept(c) = where(c)\nshow swept(p < 1/2)", "depends on none");
    assert_input_error(PARAM, "show where(p < x)", "p and x");
}

#[test]
fn error_takes_precedence_over_a_counterexample() {
    assert_input_error(PARAM, "refute p / (3 * p - 2) > 5", "division by zero");
    assert_input_error(PARAM, "claim p + 1", "expected a boolean");
}

#[test]
fn a_refutation_names_the_simplest_witness() {
    let find_witness =
        |claim: &str| match check_text(&format!("{PARAM}claim {claim}")).verdicts.remove(0).finding
        {
            Finding::Refuted { witness, .. } => witness.unwrap().to_string(),
            other => panic!("{other:?}"),
        };
    assert_eq!(find_witness("not (0.1 < p < 0.12 or 0.6 < p < 0.7)"), "p = 2/3");
    assert_eq!(find_witness("p > 4/5"), "p = 0");
    assert_eq!(find_witness("2 * p^2 != 1 and p != 7/9"), "p = 7/9");
}

#[test]
fn a_refutation_names_the_history_and_the_better_action() {
    let text =
        report(&check_text(&format!("{COIN}claim bayes_optimal(always(heads), z)")), Format::Text);
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let expected = "After [(heads, 0)], always(heads) may take heads, whose optimal Q-value is 0; with tails it is 1.";
    assert!(text.contains(expected), "{text}");
}

#[test]
fn undecided_propagates_through_not_and_refute() {
    let unsupported = "limit(p -> sqrt(1/2), p) > 0";
    assert!(try_eval(PARAM, unsupported).is_err());
    for statement in ["claim", "claim not", "refute", "refute not", "show"] {
        assert_eq!(
            check_text(&format!("{PARAM}{statement} {unsupported}")).status(),
            Status::Undecided
        );
    }
}

#[test]
fn pieces_with_one_value_are_described_as_one() {
    let shown = check_text(&format!("{PARAM}show if p < 1/2 then max(x, p) - max(p, x) else 1"));
    let Finding::Shown(pieces) = &shown.verdicts[0].finding else { panic!("nothing is shown") };
    let conditions: Vec<_> =
        pieces.iter().map(|piece| piece.condition.as_deref().unwrap()).collect();
    assert_eq!(conditions, ["0 <= p < 1/2", "1/2 <= p <= 1"]);
}
