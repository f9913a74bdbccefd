//! Tabular classes of environments, for tests of the kernel API.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rlproof::kernel::learning::class::{Class, SolvedMember};
use rlproof::math::{Number, Rational};
use rlproof::model::{BeliefMdp, Context, Environment, Outcomes, Sense, Start, Stop, Value};
use rlproof::solve::Solvers;
use serde::Deserialize;

/// A class, with its expected learnability.
#[derive(Deserialize)]
pub struct Case {
    pub name: String,
    pub learnable: bool,
    pub environments: Vec<Table>,
}

/// One environment.
#[derive(Clone, Debug, Deserialize)]
pub struct Table {
    pub start: String,
    /// Each row is a state, an action, an observation, its probability, the next state and the
    /// loss.
    pub rows: Vec<[String; 6]>,
}

struct Tabular {
    actions: Vec<Value>,
    table: Table,
}

impl Environment for Tabular {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let state = vec![Value::symbol(&self.table.start)];
        Ok(vec![Start { chance: 1.into(), state, opening: None }])
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        _: &Context<'_>,
    ) -> Result<(), Stop> {
        let parse_number = |text: &str| Number::from(text.parse::<Rational>().unwrap());
        for [from, row_action, observation, probability, next, loss] in &self.table.rows {
            if Value::symbol(from) == state[0] && Value::symbol(row_action) == self.actions[action]
            {
                let (observation, next) = (Some(Value::symbol(observation)), [Value::symbol(next)]);
                outcomes.push(
                    parse_number(probability),
                    parse_number(loss),
                    observation,
                    &next,
                    false,
                );
            }
        }
        Ok(())
    }
}

/// Loads the classes that are counterexamples to unsound decision rules.
pub fn load_cases() -> Vec<Case> {
    serde_json::from_str(include_str!("classes.json")).unwrap()
}

/// Builds the class of `tables`, with actions numbered in order of first appearance.
pub fn build_class(tables: &[Table], context: &Context<'_>) -> Class {
    let actions: IndexSet<&String> = tables[0].rows.iter().map(|row| &row[1]).collect();
    let solve_member = |table: &Table| {
        let actions = actions.iter().map(|action| Value::symbol(action)).collect();
        let environment = Arc::new(Tabular { actions, table: table.clone() });
        let starts = environment.start(context).unwrap();
        let belief_mdp = BeliefMdp::explore(environment, &starts, context).unwrap();
        Rc::new(
            SolvedMember::prove_gains(Rc::new(belief_mdp), Sense::Loss, &Solvers, context).unwrap(),
        )
    };
    Class::new(tables.iter().map(solve_member).collect(), Sense::Loss, context).unwrap()
}
