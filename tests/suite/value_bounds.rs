//! Bounds on infinite-horizon returns whose reachable state or belief space is infinite.

use proptest::prelude::*;
use rlproof::claims::{Finding, Scope};
use rlproof::math::{Number, Rational, Real};
use rlproof::model::Allowance;
use rlproof::solve::Solvers;

use crate::random_model::{generate_model, generate_policy};
use crate::support::{
    assert_as_written, check_text, create_seeded_config, eval, get_error_message, parse_problem,
};

/// Returns the certified bounds on `expression` at the first refinement level.
fn compute_initial_bounds(declarations: &str, expression: &str) -> (Rational, Rational) {
    let mut problem = parse_problem(declarations);
    let expression = problem.expression("<test>", expression, &[]).unwrap();
    let visit = |scope: &Scope<'_>| scope.evaluate(&expression, &[])?.as_real();
    let parts = problem.in_cells(&Solvers, &Allowance::default(), visit, |_| false).unwrap();
    match parts[0].1.clone() {
        Real::Exact(Number::Rational(exact)) => (exact.clone(), exact),
        Real::Enclosure(Number::Rational(low), Number::Rational(high)) => (low, high),
        other => panic!("{other} is not constant"),
    }
}

#[track_caller]
fn assert_encloses(bounds: (Rational, Rational), exact: &str, width: &str) {
    let (low, high) = bounds;
    let (exact, width): (Rational, Rational) = (exact.parse().unwrap(), width.parse().unwrap());
    assert!(low <= exact && exact <= high, "{exact} is not in [{low}, {high}]");
    assert!(&high - &low <= width, "[{}, {}] is too wide", low.to_decimal(8), high.to_decimal(8));
}

/// Declares the Tiger POMDP, with the payoffs for listening, for the tiger's door and for the other
/// door.
fn format_tiger(objective: &str, [listen, bad, good]: [i32; 3], extra: &str) -> String {
    let sense = objective.split(',').next().unwrap();
    format!(
        "actions listen, open_left, open_right\nobservations left, right\nobjective {objective}
        environment Tiger {{
          var tiger ~ uniform([left, right])
          step(a) {{
            if a == listen {{
              {sense} {listen}
              observe ~ if tiger == left then {{left: 0.85, right: 0.15}} else {{left: 0.15, right: 0.85}}
            }} else {{
              {sense} if (a == open_left) == (tiger == left) then {bad} else {good}
              tiger ~ uniform([left, right])
              observe ~ uniform(observations)
            }}
            {extra}
          }}
        }}\n"
    )
}

const REWARDS: [i32; 3] = [-1, -100, 10];

#[test]
fn tiger_is_exact_as_a_loss_normalised_and_shifted() {
    let compute_value =
        |objective, payoffs| eval(&format_tiger(objective, payoffs, ""), "optimal_value(Tiger)");
    assert_eq!(compute_value("reward, discount 0.95", REWARDS), "4063900/209789");
    assert_eq!(compute_value("loss, discount 0.95", [1, 100, -10]), "-4063900/209789");
    assert_eq!(compute_value("reward, discount 0.95, normalized", REWARDS), "203195/209789");
    // 1220/631 - 4 · 20.
    assert_eq!(compute_value("reward, discount 0.75", [-21, -120, -10]), "-49260/631");
}

#[test]
fn termination_probability_acts_as_a_discount() {
    let ending = format_tiger("reward", REWARDS, "let ends ~ flip(1/4); if ends { terminate }");
    assert_eq!(eval(&ending, "optimal_value(Tiger)"), "1220/631");
}

#[test]
fn action_may_terminate_the_episode() {
    // Listening once costs 1, and then the other door has expected reward 0.85 · 10 - 0.15 · 10 =
    // 7.
    let once = format_tiger("reward, discount 1/2", [-1, -10, 10], "if a != listen { terminate }");
    assert_eq!(eval(&once, "optimal_value(Tiger)"), "5/2");
}

#[test]
fn controller_node_shared_by_two_beliefs_is_split() {
    // Choosing each node's successors for only one belief loses the same value in every iteration.
    let text = "actions 0..2\nobservations 0..1\nobjective loss, discount 0.2
        let rows = [
          {(2, 0, 2, true): 1}, {(2, 1, -1, false): 2/9, (3, 0, -3, false): 3/9, (1, 0, -2, true): 4/9},
          {(2, 0, 2, true): 2/5, (3, 0, 3, false): 3/5}, {(2, 1, 0, false): 1}, {(2, 1, 0, true): 1},
          {(0, 0, -2, false): 1/6, (3, 1, 1, false): 4/6, (3, 0, -3, false): 1/6},
          {(0, 1, -1, false): 3/6, (0, 0, -2, true): 2/6, (1, 0, -2, false): 1/6},
          {(2, 1, -3, false): 1}, {(0, 0, -1, false): 3/7, (2, 0, 3, true): 4/7},
          {(1, 0, -2, false): 2/6, (1, 1, -2, false): 3/6, (2, 1, -3, true): 1/6},
          {(2, 1, -1, false): 4/8, (2, 0, 1, false): 1/8, (3, 0, -3, false): 3/8},
          {(3, 0, -1, false): 2/7, (1, 0, 1, true): 1/7, (0, 0, -2, false): 4/7},
        ]
        environment M {
          var s ~ uniform(0..3)
          step(a) {
            let (next, o, pay, ends) ~ rows[3 * s + a]
            s = next; loss pay; observe o
            if ends { terminate }
          }
        }
        claim abs(optimal_action_value(M, 2) - optimal_action_value(M, 2, horizon: 7)) < 1e-4";
    assert_as_written(text);
}

#[test]
fn actions_and_policies_are_derived_from_the_bounds() {
    let claims = "let twice = [(listen, left), (listen, left)]
        claim optimal_action_value(Tiger, open_left) == -45 + 0.95 * 4063900/209789
        claim optimal_value(Tiger, after: twice) == 995/149 + 0.95 * 4063900/209789
        claim optimal_actions(Tiger) == [listen] and optimal_actions(Tiger, after: twice) == [open_right]
        claim value(optimal_policy(Tiger), Tiger) == 4063900/209789
        claim decide(optimal_policy(Tiger), twice) == {open_right: 1}
        claim optimal_value(Tiger, discount: 0) == -1
        refute optimal(always(listen), Tiger)
        refute optimal_value(Tiger) > 4063900/209789";
    assert_as_written(&(format_tiger("reward, discount 0.95", REWARDS, "") + claims));
}

#[test]
fn initial_observation_equals_listening_at_no_cost() {
    let hinted = format_tiger("reward, discount 0.95", REWARDS, "").replace(
        "step(a)",
        "start { observe ~ if tiger == left then {left: 0.85, right: 0.15} else {left: 0.15, right: 0.85} }\nstep(a)",
    );
    // Without the initial observation, the value is -1 plus 0.95 times this value.
    assert_as_written(
        &(hinted
            + "claim optimal_value(Tiger) == (4063900/209789 + 1) / 0.95
        claim optimal(optimal_policy(Tiger), Tiger)"),
    );
}

/// A hidden bit with a noisy sensor. It affects no reward, but makes the reachable belief space
/// infinite.
const GUARDED_POMDP: &str = "actions rest, cash\nobservations 0..3\nobjective reward, discount 1/2
    environment Locked {
      var coin ~ flip(1/2)
      var open = false
      step(a) {
        if a == cash { require ALLOWED; reward 1 }
        open = a == rest
        let heard ~ flip(if coin then 2/3 else 1/4)
        observe if heard then 1 else 0
      }
    }\n";

#[test]
fn an_action_is_counted_only_where_it_is_available() {
    // Every second step has reward 1: 1/2 + 1/8 + ...
    let claims =
        "claim optimal_value(Locked) == 2/3\nclaim optimal(optimal_policy(Locked), Locked)";
    assert_as_written(&(GUARDED_POMDP.replace("ALLOWED", "open") + claims));
}

#[test]
fn hidden_state_dependent_availability_is_an_error_at_any_depth() {
    let late = GUARDED_POMDP
        .replace("ALLOWED", "time < 400 or coin")
        .replace("var open = false", "var time = 0")
        .replace("open = a == rest", "time = min(time + 1, 400)");
    let message = get_error_message(&(late + "claim optimal_value(Locked) > 1"));
    assert_eq!(message, "availability of action `cash` depends on the hidden state");
}

const CLOCK: &str = "actions wait\nobservations tick, tock\nobjective reward, discount 1/2\n";

#[test]
fn reward_beyond_the_frontier_is_within_the_bounds() {
    let text = format!(
        "{CLOCK}environment Late {{
          var time = 0
          step(a) {{ time += 1; reward if time == 10^9 then 7 else 0; observe tick }}
        }}"
    );
    // Every explored step has reward 0, but the return is about 7/e.
    let (low, high) = compute_initial_bounds(&text, "optimal_value(Late, discount: 1 - 1e-9)");
    assert!(low <= Rational::from(2) && high >= Rational::from(3), "[{low}, {high}]");
}

#[test]
fn bounds_allow_termination_beyond_the_frontier() {
    // Every explored step has reward 1 and is nonterminal. A payoff range without 0 would give
    // exactly 1000.
    let text = format!(
        "{CLOCK}reward {{tick: 1, tock: 1}}
        environment Mortal {{
          var time = 0
          step(a) {{ time += 1; observe ~ uniform(observations); if time == 10^9 {{ terminate }} }}
        }}"
    );
    let (low, high) = compute_initial_bounds(&text, "optimal_value(Mortal, discount: 0.999)");
    assert!(low < Rational::from(1000) && high == Rational::from(1000), "[{low}, {high}]");
}

#[test]
fn random_walk_bounds_enclose_the_closed_form() {
    // From 1, a symmetric random walk first hits 0 at a time T with E[0.8^T] = 1/2.
    let walk = "actions go\nobjective loss, discount 0.8
        mdp Walk { var x = 1; step(a) { x ~ uniform([x - 1, x + 1]); if x == 0 { loss 0.8; terminate } } }";
    assert_encloses(compute_initial_bounds(walk, "optimal_value(Walk)"), "1/2", "1e-9");
}

#[test]
fn bounds_never_prove_an_equality() {
    let text = format!(
        "{CLOCK}reward {{tick: 1, tock: 0}}
        environment Clock {{ var time = 0; step(a) {{ time += 1; observe ~ uniform(observations) }} }}"
    );
    let mut problem = parse_problem(&text);
    let expression = problem.expression("<test>", "optimal_value(Clock) == 1", &[]).unwrap();
    let is_decided = |scope: &Scope<'_>| Ok(scope.evaluate(&expression, &[]).is_ok());
    let parts = problem.in_cells(&Solvers, &Allowance::default(), is_decided, |_| false).unwrap();
    assert!(!parts[0].1);
}

#[test]
fn unsupported_query_is_undecided_with_a_reason() {
    let levers = "actions pull, safe\nobservations win, lose\nparam g in (0, 1)\nobjective reward\nreward {win: 1, lose: 0}
        environment Lever(p) { step(a) { let q = if a == pull then p else 1/4; observe ~ {win: q, lose: 1 - q} } }
        let Unknown = mixture({Lever(1/2^1000): 1/2, Lever(1/3): 1/2})\n";
    for (discount, expected) in
        [("g", "a numeric value for each parameter"), ("1", "a discount below 1")]
    {
        let report =
            check_text(&format!("{levers}claim optimal_value(Unknown, discount: {discount}) > 0"));
        let Finding::Undecided { reason, .. } = &report.verdicts[0].finding else {
            panic!("decided")
        };
        assert!(reason.contains(expected), "{reason}");
    }
}

/// Makes the state observable, and adds a noisy observation of a hidden bit that affects nothing
/// else.
fn add_hidden_bit(text: &str) -> String {
    text.replace("observations 0..1", "observations 0..5")
        .replace("var s ~ {0: 1/3, 1: 2/3};", "var s = 0; var coin ~ flip(1/2);")
        .replace(
            "observe o",
            "let heard ~ flip(if coin then 2/3 else 1/4); observe 2 * s + (if heard then 1 else 0)",
        )
}

proptest! {
    #![proptest_config(create_seeded_config(12))]

    #[test]
    fn controller_and_belief_grid_enclose_the_exact_value(model in generate_model()) {
        let text = add_hidden_bit(&model.format_declarations("", "discount 0.9", "0"));
        for query in ["optimal_value(M)", "optimal_action_value(M, 1)"] {
            let exact = eval(&text, &query.replace('M', "Seen"));
            assert_encloses(
                compute_initial_bounds(&text, &query.replace('M', "Hidden")),
                &exact,
                "1e-6",
            );
        }
    }

    #[test]
    fn bounds_agree_with_a_long_horizon(model in generate_model()) {
        // The steps after the sixth contribute at most 3 · (1/4)^6 · 4/3.
        let text = model.format_declarations("", "discount 1/4", "1/10");
        let finite: Rational = eval(&text, "optimal_value(Hidden, horizon: 6)").parse().unwrap();
        let (low, high) = compute_initial_bounds(&text, "optimal_value(Hidden)");
        let tail = Rational::from(4).pow(-5);
        prop_assert!(low <= &finite + &tail && &finite - &tail <= high && high - low < tail);
    }
}

proptest! {
    #![proptest_config(create_seeded_config(3))]

    #[test]
    fn unused_counter_leaves_the_value_enclosed(
        model in generate_model(),
        policy_text in generate_policy(),
    ) {
        let text = model.format_declarations("", "discount 0.8, normalized", "0");
        let counting = policy_text
            .replace("var bit", "var time = 0; var bit")
            .replace("update(a, o) {", "update(a, o) { time += 1;");
        let exact = eval(&(text.clone() + &policy_text), "value(Agent, Hidden)");
        assert_encloses(
            compute_initial_bounds(&(text + &counting), "value(Agent, Hidden)"),
            &exact,
            "1e-9",
        );
    }
}
