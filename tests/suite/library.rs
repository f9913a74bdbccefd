//! Queries on an environment and a policy that are implemented in Rust.

use std::sync::Arc;

use rlproof::math::Number;
use rlproof::model::{
    Allowance, Context, Decision, Environment, Object, Outcomes, Policy, Recipe, Start, Stop,
    Value, View,
};
use rlproof::solve::Solvers;

use crate::support::parse_problem;

/// Action 0 has reward 1 with probability `win_probability`; action 1 has reward 0.
struct Lever {
    actions: Vec<Value>,
    win_probability: Number,
    loss_probability: Number,
}

impl Environment for Lever {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        Ok(vec![Start { chance: 1.into(), state: Vec::new(), opening: None }])
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        _: &Context<'_>,
    ) -> Result<(), Stop> {
        outcomes.push(
            self.win_probability.clone(),
            (1 - action).into(),
            Some(true.into()),
            state,
            false,
        );
        outcomes.push(self.loss_probability.clone(), 0.into(), Some(false.into()), state, false);
        Ok(())
    }
}

struct Alternate;

impl Policy for Alternate {
    fn act(&self, memory: &Value, view: &View<'_>, _: &Context<'_>) -> Result<Vec<Decision>, Stop> {
        let action_index = usize::from(*memory == 1.into());
        Ok(vec![Decision {
            chance: 1.into(),
            action: (view.available)()?[action_index].clone(),
            memory: (1 - action_index).into(),
        }])
    }
}

fn evaluate_query(
    query: &str,
    win_probability: Number,
    loss_probability: Number,
) -> Result<String, Stop> {
    let lever = Lever {
        actions: vec![Value::symbol("pull"), Value::symbol("rest")],
        win_probability,
        loss_probability,
    };
    let variables = [
        Object::policy(Recipe::built_in("Alternate", &[]), Arc::new(Alternate)).into(),
        Object::environment(Recipe::built_in("Lever", &[]), Arc::new(lever)).into(),
    ];
    let mut problem = parse_problem(
        "actions pull, rest\nparam gamma in [0, 1)\nobjective reward, discount gamma",
    );
    let query = problem.expression("question", query, &["pi", "mu"]).unwrap();
    Ok(problem.evaluate(&query, &variables, &Solvers, &Allowance::default())?[0].value.to_string())
}

#[test]
fn rust_models_support_queries() {
    let evaluate = |query| evaluate_query(query, Number::ratio(1, 3), Number::ratio(2, 3)).unwrap();
    assert_eq!(evaluate("value(pi, mu) == 1 / (3 * (1 - gamma^2))"), "true");
    assert_eq!(evaluate("optimal_actions(mu)"), "[pull]");
    assert_eq!(
        evaluate("[memoryless(mu), learns(pi, [mu]), learnable([mu])]"),
        "[true, false, true]"
    );
}

#[test]
fn probabilities_of_rust_models_are_validated() {
    let error =
        evaluate_query("optimal_value(mu)", Number::ratio(1, 3), Number::ratio(1, 3)).unwrap_err();
    assert_eq!(error.to_string(), "the probabilities sum to 2/3, not 1");
}
