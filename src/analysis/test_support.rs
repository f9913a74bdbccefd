//! Small models and a context for the unit tests of the analyses.

use std::sync::Arc;

use super::context::{AnalysisContext, Cache, StatementLog, ValueNames};
use crate::math::{Cell, Number};
use crate::model::{
    Budget, BuiltInPolicy, Context, Environment, Object, Objective, Observability, Outcomes,
    Recipe, Sense, Start, Stop, Value,
};
use crate::solve::Solvers;

struct PlainNames;

impl ValueNames for PlainNames {
    fn get_name(&self, value: &Value) -> String {
        value.to_string()
    }
}

/// Calls `test` with a context that has the solvers, no parameter and no observer.
pub fn with_analysis<T>(test: impl FnOnce(&AnalysisContext<'_>) -> T) -> T {
    let (cell, budget) = (Cell::default(), Budget::default());
    test(&AnalysisContext {
        evaluation: Context::new(&cell, &budget),
        prover: &Solvers,
        cache: &Cache::default(),
        log: &StatementLog::default(),
        names: &PlainNames,
        observer: None,
    })
}

/// The state, the action, the probability as a fraction, the payoff, and the next state, which is
/// `None` if the episode ends.
pub type Row = (usize, usize, (i64, i64), i64, Option<usize>);

struct ListedMdp {
    actions: Vec<Value>,
    rows: Vec<Row>,
}

impl Environment for ListedMdp {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        Ok(vec![Start { chance: 1.into(), state: vec![0.into()], opening: None }])
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        _: &Context<'_>,
    ) -> Result<(), Stop> {
        let rows = self.rows.iter().filter(|row| state == [row.0.into()] && row.1 == action);
        for &(state, _, (numerator, denominator), payoff, next) in rows {
            let next_state = [next.unwrap_or(state).into()];
            outcomes.push(
                Number::ratio(numerator, denominator),
                payoff.into(),
                None,
                &next_state,
                next.is_none(),
            );
        }
        Ok(())
    }

    fn observability(&self) -> Observability {
        Observability::Full
    }
}

/// The mdp `name` that starts in state 0, with the actions `0..action_count`.
pub fn create_mdp(name: &str, action_count: usize, rows: &[Row]) -> Value {
    let mdp =
        ListedMdp { actions: (0..action_count).map(Value::from).collect(), rows: rows.to_vec() };
    Object::environment_from_recipe(Recipe::built_in(name, &[]), Arc::new(mdp)).into()
}

/// The policy that always takes `action`.
pub fn create_constant_policy(action: usize) -> Value {
    let policy = BuiltInPolicy::new_always(&action.into(), &Cell::default()).unwrap();
    Object::policy_from_recipe(Recipe::built_in("always", &[action.into()]), Arc::new(policy))
        .into()
}

/// The infinite-horizon reward objective with the discount `numerator / denominator`.
pub fn create_objective(numerator: i64, denominator: i64) -> Objective {
    Objective { discount: Number::ratio(numerator, denominator), ..Objective::new(Sense::Reward) }
}
