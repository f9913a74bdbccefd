//! A verdict depends only on the declarations and its own statement: not on other statements, on
//! optimisations, on a solver's choice among ties, or on whether a param is set.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;
use rlproof::claims::Problem;
use rlproof::math::Rational;
use rlproof::model::Allowance;
use rlproof::render::render_pieces_text;
use rlproof::solve::Solvers;

use crate::support::{collect_verdicts, create_seeded_config, eval, parse_problem, try_eval};
use crate::tied_mdp::{ACTIONS, Policy, TiedMdp, generate_mdp};

const DISCOUNT_PARAM: &str = "param gamma in [0, 1)";

/// Statements that share models, solutions and cells with each other.
const STATEMENTS: &[&str] = &[
    "show optimal_value(M)",
    "show states(M)",
    "show value(optimal_policy(M, from: S[1]), M)",
    "show value(optimal_policy(M, from: S[2]), M, discount: 1/3)",
    "show value(optimal_policy(M, discount: 1/2), M, discount: 3/4)",
    "show value(optimal_policy(M, horizon: 2), M, discount: 1/2)",
    "show optimal_value(M, from: S[2], discount: 1/2)",
    "show value(Planner(M), M)",
    "show optimal_value(Option(M))",
    "show optimal_value(mixture({M: 1/2, Shaped([1, 0, 0]): 1/2}), horizon: 2)",
    "show optimal_value(M, discount: 1/2)",
    "show value(optimal_policy(M, from: S[1], discount: 1/2), M, discount: 1/2)",
    "claim gamma == 1/4 implies is_blackwell(Committed, Option(M))",
    "show if gamma == 1/4 then value(Committed, Option(M)) else 0",
];

/// Expressions in `gamma`, including queries that range over it.
const PARAMETRIC_EXPRESSIONS: &[&str] = &[
    "optimal_value(M)",
    "value(Committed, Option(M))",
    "optimal_value(Option(M))",
    "value(optimal_policy(M), M, discount: 1/3)",
    "threshold(value(always(up), M, horizon: 2) + 10 * gamma > 5)",
    "gamma in where(optimal(always(mid), M))",
    "1/3 in where(optimal(always(up), M))",
    "limit(gamma -> 1, optimal_value(M, normalized: true)) + gamma",
    "blackwell_optimal(optimal_policy(M), M)",
    "blackwell_optimal(Planner(M), M)",
];

/// Shrinking is bounded, because each case solves several problems.
fn configure_cases(case_count: u32) -> Config {
    Config { max_shrink_iters: 20, ..create_seeded_config(case_count) }
}

fn parse_statements(declarations: &str, statements: &[&str]) -> Problem {
    parse_problem(&format!("{declarations}{}", statements.join("\n")))
}

/// The action that `policy` takes in each reachable state of `mdp`. Other states get action 0.
fn query_actions(mdp: &TiedMdp, declarations: &str, policy: &str) -> Policy {
    let mut actions = Policy::default();
    for state in mdp.find_reachable_states() {
        let query = format!("argmax(decide({policy}, [{}]))[0]", mdp.format_state(state));
        let action = eval(declarations, &query);
        actions[state] = ACTIONS.iter().position(|name| *name == action).unwrap();
    }
    actions
}

/// Checks that `optimal_policy(M)` is optimal in every reachable state, and that replacing its action
/// in one state by an earlier one never is. With `discount` below 1 that fixes the policy.
fn check_tie_breaking(mdp: &TiedMdp, discount: &Rational) -> Result<(), TestCaseError> {
    let declarations = mdp.format_declarations("", &discount.to_string());
    let (states, (_, optimal_policies)) = (mdp.find_reachable_states(), mdp.solve(discount));
    let is_optimal = |policy: Policy| {
        optimal_policies
            .iter()
            .any(|optimal| states.iter().all(|&state| optimal[state] == policy[state]))
    };
    let actual = query_actions(mdp, &declarations, "optimal_policy(M)");
    prop_assert!(is_optimal(actual), "{actual:?} is not among {optimal_policies:?}");
    for &state in &states {
        for earlier_action in 0..actual[state] {
            let mut modified = actual;
            modified[state] = earlier_action;
            prop_assert!(!is_optimal(modified), "{modified:?} is optimal and precedes {actual:?}");
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(configure_cases(10))]

    #[test]
    fn verdicts_are_the_same_alone_in_any_order_and_in_reference_mode(
        mdp in generate_mdp(false),
        statements in Just(STATEMENTS.to_vec()).prop_shuffle(),
    ) {
        let declarations = mdp.format_declarations(DISCOUNT_PARAM, "gamma");
        let check_alone = |statement: &&str| collect_verdicts(&parse_statements(&declarations, &[statement]));
        let expected: Vec<String> = statements.iter().flat_map(check_alone).collect();
        prop_assert!(expected.iter().filter(|verdict| verdict.starts_with("error")).count() <= 4, "{:?}", expected);

        let combined = parse_statements(&declarations, &statements);
        prop_assert_eq!(&collect_verdicts(&combined), &expected, "combined");
        prop_assert_eq!(&collect_verdicts(&combined.into_reference()), &expected, "reference mode");
        let reversed: Vec<&str> = statements.iter().rev().copied().collect();
        let mut verdicts = collect_verdicts(&parse_statements(&declarations, &reversed));
        verdicts.reverse();
        prop_assert_eq!(&verdicts, &expected, "reversed");
    }

    #[test]
    fn setting_a_param_agrees_with_the_symbolic_run(
        mdp in generate_mdp(false),
        point in select(&["0", "1/4", "1/2", "2/3"][..]),
    ) {
        let declarations = mdp.format_declarations(DISCOUNT_PARAM, "gamma");
        let settings = [("gamma".to_owned(), point.to_owned())];
        let mut fixed = Problem::parse(Path::new("test.rlp"), &declarations, &settings).unwrap();
        for expression in PARAMETRIC_EXPRESSIONS {
            let compiled = fixed.expression("<test>", expression, &[]);
            let compiled = compiled.map_err(|error| TestCaseError::fail(format!("{expression}: {error}")))?;
            let pieces = fixed.evaluate(&compiled, &[], &Solvers, &Allowance::default());
            let pieces = pieces.map_err(|error| TestCaseError::fail(format!("{expression}: {error}")))?;
            prop_assert_eq!(pieces.len(), 1);
            let value = &pieces[0].value;
            let claim = format!("claim gamma == {point} implies ({expression}) == ({value})");
            let verdicts = collect_verdicts(&parse_statements(&declarations, &[&claim]));
            prop_assert_eq!(verdicts, ["proved"], "{}", claim);
        }
    }
}

proptest! {
    #![proptest_config(configure_cases(40))]

    #[test]
    fn discounted_ties_go_to_the_first_declared_action(
        mdp in generate_mdp(false),
        sixths in 0..5_i64,
    ) {
        check_tie_breaking(&mdp, &Rational::new(sixths, 6))?;
    }

    #[test]
    fn undiscounted_ties_go_to_the_first_action_that_collects_the_value(mdp in generate_mdp(true)) {
        check_tie_breaking(&mdp, &Rational::from(1))?;
    }

    #[test]
    fn a_printed_optimal_policy_parses_and_attains_the_optimal_value(mdp in generate_mdp(false)) {
        let declarations = mdp.format_declarations("", "1/2");
        let (optimal_values, _) = mdp.solve(&Rational::new(1, 2));
        let mut problem = parse_problem(&declarations);
        let expression = problem.expression("<test>", "optimal_policy(M)", &[]).unwrap();
        let pieces = problem.evaluate(&expression, &[], &Solvers, &Allowance::default()).unwrap();
        let printed = render_pieces_text(&pieces);
        // The name of the query would parse too, without describing the policy.
        prop_assert!(!printed.contains("optimal_policy"), "{}", printed);
        let value = try_eval(&declarations, &format!("value({printed}, M)"));
        prop_assert_eq!(value.map_err(|error| error.to_string()), Ok(optimal_values[0].to_string()));
    }

    #[test]
    fn reward_shaping_preserves_the_optimal_policy(
        mdp in generate_mdp(false),
        potential in prop::array::uniform3(-3..4),
    ) {
        let declarations = mdp.format_declarations("", "1/2");
        let (optimal_values, _) = mdp.solve(&Rational::new(1, 2));
        let shaped_policy = format!("optimal_policy(Shaped({potential:?}))");
        let value = eval(&declarations, &format!("value({shaped_policy}, M)"));
        prop_assert_eq!(value, optimal_values[0].to_string());
        prop_assert_eq!(
            query_actions(&mdp, &declarations, &shaped_policy),
            query_actions(&mdp, &declarations, "optimal_policy(M)")
        );
    }
}

// Most generated MDPs have no breakpoint, and are rejected.
proptest! {
    #![proptest_config(Config { max_global_rejects: 10_000, ..configure_cases(30) })]

    /// A breakpoint may be irrational, so the expected action comes from `optimal_actions`.
    #[test]
    fn ties_at_a_breakpoint_of_the_discount_go_to_the_first_declared_action(
        mdp in generate_mdp(false),
    ) {
        let find_first_optimal = |tenths| mdp.solve(&Rational::new(tenths, 10)).1[0];
        prop_assume!(find_first_optimal(1) != find_first_optimal(9));
        let mut text = mdp.format_declarations(DISCOUNT_PARAM, "gamma");
        for state in mdp.find_reachable_states().into_iter().map(|index| mdp.format_state(index)) {
            let expected = format!("optimal_actions(M, from: {state})[0]");
            text += &format!("claim decide(optimal_policy(M), [{state}])[{expected}] == 1\n");
        }
        let verdicts = collect_verdicts(&parse_problem(&text));
        prop_assert!(verdicts.iter().all(|verdict| verdict == "proved"), "{:?}\n{}", verdicts, text);
    }
}
