//! Explicit environments and controllers, numbered as in `library/Definitions.lean`.

use std::rc::Rc;

use crate::math::Number;
use crate::model::Value;

/// The index of the absorbing state after termination, and of the observation of termination.
pub const TERMINATED: usize = 0;

#[derive(Clone, PartialEq)]
pub struct Outcome {
    pub probability: Number,
    pub payoff: Number,
    pub observation: usize,
    pub next: usize,
}

/// The transitions of an environment that is not a mixture.
#[derive(PartialEq)]
pub struct Table {
    pub name: String,
    pub actions: Vec<Value>,
    pub is_mdp: bool,
    /// The number of steps after which the table terminates, if it omits the later states.
    pub depth: Option<usize>,
    pub start: Vec<Outcome>,
    pub state_names: Vec<String>,
    /// For each state, the available actions with their outcomes.
    pub rows: Vec<Vec<(usize, Vec<Outcome>)>>,
}

#[derive(Clone, PartialEq)]
pub enum Model {
    /// A table with an initial distribution.
    Table(Rc<Table>, Vec<Outcome>),
    Mixture(ModelPrior),
    /// A model whose first action is the one with this index.
    Forced(usize, Rc<Model>),
}

#[derive(Clone, PartialEq)]
pub struct ModelPrior {
    pub name: String,
    pub members: Vec<(Model, Number)>,
}

fn renumber_states(mut outcomes: Vec<Outcome>, factor: usize, offset: usize) -> Vec<Outcome> {
    outcomes.iter_mut().for_each(|outcome| outcome.next = outcome.next * factor + offset);
    outcomes
}

impl Model {
    /// The tables that the model consists of. There is at least one.
    pub fn list_tables(&self) -> Vec<&Table> {
        match self {
            Model::Table(table, _) => vec![table],
            Model::Mixture(prior) => {
                prior.members.iter().flat_map(|(member, _)| member.list_tables()).collect()
            }
            Model::Forced(_, model) => model.list_tables(),
        }
    }

    pub fn get_actions(&self) -> &[Value] {
        &self.list_tables()[0].actions
    }

    /// Whether the two models differ at most in the initial distribution of a table.
    pub fn has_same_transitions(&self, other: &Model) -> bool {
        match (self, other) {
            (Model::Table(left, _), Model::Table(right, _)) => left == right,
            (Model::Forced(left_action, left), Model::Forced(right_action, right)) => {
                left_action == right_action && left.has_same_transitions(right)
            }
            _ => self == other,
        }
    }

    pub fn list_start_outcomes(&self) -> Vec<Outcome> {
        match self {
            Model::Table(_, start) => start.clone(),
            Model::Mixture(ModelPrior { members, .. }) => {
                let mut outcomes = Vec::new();
                for (index, (member, weight)) in members.iter().enumerate() {
                    let start = renumber_states(member.list_start_outcomes(), members.len(), index);
                    outcomes.extend(start.into_iter().map(|outcome| Outcome {
                        probability: &outcome.probability * weight,
                        ..outcome
                    }));
                }
                outcomes
            }
            Model::Forced(_, model) => renumber_states(model.list_start_outcomes(), 2, 1),
        }
    }

    /// An unavailable `action` has the outcomes of the first available one.
    pub fn list_outcomes(&self, state: usize, action: usize) -> Vec<Outcome> {
        match self {
            Model::Table(table, _) => {
                let row = &table.rows[state];
                row.iter().find(|(listed, _)| *listed == action).unwrap_or(&row[0]).1.clone()
            }
            Model::Mixture(ModelPrior { members, .. }) => {
                let (index, state) = (state % members.len(), state / members.len());
                renumber_states(members[index].0.list_outcomes(state, action), members.len(), index)
            }
            Model::Forced(first_action, model) => {
                let action = if state % 2 == 1 { *first_action } else { action };
                renumber_states(model.list_outcomes(state / 2, action), 2, 0)
            }
        }
    }

    pub fn list_available_actions(&self, state: usize) -> Vec<usize> {
        match self {
            Model::Table(table, _) => table.rows[state].iter().map(|(action, _)| *action).collect(),
            Model::Mixture(ModelPrior { members, .. }) => {
                members[state % members.len()].0.list_available_actions(state / members.len())
            }
            Model::Forced(_, model) => model.list_available_actions(state / 2),
        }
    }

    /// Every probability and payoff.
    pub fn list_numbers(&self) -> Vec<Number> {
        let tables = self.list_tables();
        let rows = tables.iter().flat_map(|table| table.rows.iter().flatten());
        let outcomes = rows.flat_map(|(_, outcomes)| outcomes).cloned();
        let outcomes = outcomes.chain(tables.iter().flat_map(|table| table.start.clone()));
        let outcomes = outcomes.chain(self.list_start_outcomes());
        outcomes.flat_map(|outcome| [outcome.probability, outcome.payoff]).collect()
    }
}

/// One memory of a controller.
#[derive(Clone, Default, PartialEq)]
pub struct ControllerRow {
    pub description: String,
    /// Actions with their probabilities.
    pub choices: Vec<(usize, Number)>,
    /// The next memory for each action and observation.
    pub successors: indexmap::IndexMap<(usize, usize), usize>,
}

/// A finite-memory policy whose memory is a function of the history. The initial memory is 0.
#[derive(Clone, PartialEq)]
pub struct Controller {
    pub name: String,
    pub rows: Vec<ControllerRow>,
}

impl Controller {
    pub fn get_next_memory(&self, memory: usize, action: usize, observation: usize) -> usize {
        self.rows[memory].successors.get(&(action, observation)).copied().unwrap_or(0)
    }
}
