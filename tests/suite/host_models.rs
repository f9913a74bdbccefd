//! Models that a host program supplies: their identity, and MDPs from arrays.

use std::sync::Arc;

use rlproof::Mdp;
use rlproof::math::{Number, Rational};
use rlproof::model::{
    Context, Decision, Environment, Object, Outcomes, Policy, Recipe, Start, Stop, Value, View,
};

use crate::support::parse_problem;

/// A one-step episode in which action 0 has the reward that the function returns, and action 1 has 0.
struct OneStep(Vec<Value>, fn(&Context<'_>) -> Result<Number, Stop>);

impl Environment for OneStep {
    fn actions(&self) -> &[Value] {
        &self.0
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        Ok(vec![Start { chance: 1.into(), state: Vec::new(), opening: None }])
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let reward = if action == 0 { self.1(context)? } else { 0.into() };
        outcomes.push(1.into(), reward, Some(true.into()), state, true);
        Ok(())
    }
}

struct FixedAction(Value);

impl Policy for FixedAction {
    fn act(&self, memory: &Value, _: &View<'_>, _: &Context<'_>) -> Result<Vec<Decision>, Stop> {
        Ok(vec![Decision { chance: 1.into(), action: self.0.clone(), memory: memory.clone() }])
    }
}

fn create_environment(name: &str, reward: fn(&Context<'_>) -> Result<Number, Stop>) -> Value {
    let environment = Arc::new(OneStep(vec![0.into(), 1.into()], reward));
    Object::environment(Recipe::built_in(name, &[]), environment).into()
}

fn evaluate(expression: &str, variables: &[(&str, Value)]) -> String {
    let mut problem = parse_problem("param p in [0, 1]\nobjective reward, discount 1/2");
    problem.evaluate_str(expression, variables).map_or_else(|e| e.to_string(), |a| a.to_string())
}

#[test]
fn environments_with_equal_keys_are_distinct() {
    let first = create_environment("Leak", |_| Ok(1.into()));
    let second = create_environment("Leak", |_| Ok(2.into()));
    let variables = [("a", first.clone()), ("b", second), ("c", first)];
    assert_eq!(evaluate("(optimal_value(a), optimal_value(b))", &variables), "(1, 2)");
    assert_eq!(evaluate("(a == b, a == c)", &variables), "(false, true)");
    assert_eq!(evaluate("optimal_value(mixture({a: 1/2, b: 1/2}))", &variables), "3/2");
}

#[test]
fn policies_with_equal_keys_are_distinct() {
    let create_policy = |action: i32| -> Value {
        Object::policy(Recipe::built_in("Fixed", &[]), Arc::new(FixedAction(action.into()))).into()
    };
    let environment = create_environment("Leak", |_| Ok(1.into()));
    let variables = [("mu", environment), ("a", create_policy(0)), ("b", create_policy(1))];
    assert_eq!(evaluate("(value(a, mu), value(b, mu))", &variables), "(1, 0)");
}

#[test]
fn model_may_depend_on_a_parameter_that_its_key_omits() {
    let variables = [(
        "mu",
        create_environment("Leak", |context| Ok(context.cell.param(0) - Number::ratio(1, 2))),
    )];
    assert_eq!(evaluate("optimal_value(mu) == max(p - 1/2, 0)", &variables), "true");
}

#[test]
fn a_model_named_like_a_built_in_is_not_that_built_in() {
    let Value::Object(object) = create_environment("mixture", |_| Ok(1.into())) else { panic!() };
    assert!(object.recipe().declaration.is_some());
    assert_eq!(evaluate("optimal_value(mu)", &[("mu", Value::Object(object))]), "1");
}

/// Parses numbers that are separated by spaces.
fn parse_row(text: &str) -> Vec<Rational> {
    text.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

fn build_mdp(
    transitions: &[&[&str]],
    rewards: &[&str],
    start: Option<&str>,
) -> Result<Mdp, String> {
    let parse_rows = |rows: &[&str]| rows.iter().map(|row| parse_row(row)).collect::<Vec<_>>();
    let transitions: Vec<_> = transitions.iter().map(|rows| parse_rows(rows)).collect();
    Mdp::from_arrays(&transitions, &parse_rows(rewards), start.map(parse_row).as_deref())
        .map_err(|error| error.to_string())
}

const TRANSITIONS: &[&[&str]] = &[&["1 0", "0 1"], &["0 1", ""]];

#[test]
fn mdps_from_arrays_are_solved_separately() {
    // The reward 100 belongs to the unavailable action.
    let first = build_mdp(TRANSITIONS, &["1 0", "3 100"], Some("1/2 1/2")).unwrap();
    let second = build_mdp(TRANSITIONS, &["2 0", "3 100"], None).unwrap();
    let variables = [("a", first.into()), ("b", second.into())];
    let values = "[optimal_value(mu, from: s) for mu in [a, b] for s in [0, 1]]";
    assert_eq!(evaluate(values, &variables), "[3, 6, 4, 6]");
    assert_eq!(evaluate("optimal_value(a)", &variables), "9/2");
    assert_eq!(evaluate("value(always(0), a, from: 0)", &variables), "2");
    let error = evaluate("optimal_value(b)", &variables);
    assert!(error.starts_with("<expression>:1:1: the model has no `start`"), "{error}");
}

#[test]
fn invalid_arrays_are_reported_with_their_indices() {
    let assert_error = |transitions, rewards, start, expected: &str| {
        let error = build_mdp(transitions, rewards, start).unwrap_err();
        assert!(error.contains(expected), "{error}");
    };
    let rewards = &["0 0", "0 0"][..];
    assert_error(&[], &[], None, "`transitions` is empty");
    assert_error(TRANSITIONS, &["0 0"], None, "`rewards` has length 1, expected 2");
    assert_error(TRANSITIONS, &["0 0", "0"], None, "`rewards[1]` has length 1, expected 2");
    assert_error(TRANSITIONS, rewards, Some("1"), "`start` has length 1, expected 2");
    assert_error(TRANSITIONS, rewards, Some("1 1"), "`start` sums to 2, not 1");
    for (rows, expected) in [
        (&["0 1"][..], "`transitions[1]` has length 1, expected 2"),
        (&["0 1", "1"], "`transitions[1][1]` has length 1, expected 2"),
        (&["0.3 0.6", "0 1"], "`transitions[1][0]` sums to 9/10, not 1"),
        (&["2 -1", "0 1"], "`transitions[1][0][1]` is a negative probability: -1"),
        (&["0 1", "0 0"], "an empty row marks an unavailable action"),
        (&["", ""], "`transitions[1]` has no available action"),
    ] {
        let error = build_mdp(&[TRANSITIONS[0], rows], rewards, None).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}
