//! An MDP that a host program gives as a list of outcomes.

use std::sync::Arc;

use super::json::ListedDynamics;
use super::limits::MAX_ROWS;
use super::number_reader::NumberReader;
use super::tabular::{StateNames, Tabular, Transition};
use crate::diagnostic::Diagnostic;
use crate::math::Rational;
use crate::model::{Environment, Value};

/// One outcome of an action. All but `is_terminal` are indices into a [`SparseTable`].
#[derive(Clone, Copy)]
pub struct SparseOutcome {
    /// The index of the state.
    pub state: usize,
    /// The index of the action.
    pub action: usize,
    /// The index of the next state.
    pub next_state: usize,
    /// The index of the probability in `numbers`.
    pub probability: usize,
    /// The index of the payoff in `numbers`.
    pub payoff: usize,
    /// Whether the episode ends.
    pub is_terminal: bool,
}

/// An MDP with named states and actions. An action with no outcome in a state is unavailable there.
pub struct SparseTable {
    /// The names of the states.
    pub states: Vec<Value>,
    /// The names of the actions.
    pub actions: Vec<Value>,
    /// The source of a [`NumberReader`].
    pub numbers: String,
    /// The outcomes, in any order.
    pub outcomes: Vec<SparseOutcome>,
    /// The initial distribution: indices of states, each with an index into `numbers`.
    pub start: Option<Vec<(usize, usize)>>,
}

impl SparseTable {
    /// Validates the table, and builds the environments of `Mdp::from_sparse_table`.
    pub(crate) fn build_environments(self) -> Result<[Arc<dyn Environment>; 2], Diagnostic> {
        self.check_dimensions()?;
        let SparseTable { states, actions, numbers, mut outcomes, start } = self;
        let mut reader = NumberReader::new(&numbers);
        let mut rows = vec![Vec::new(); states.len() * actions.len()];
        let get_row_index = |it: &SparseOutcome| it.state * actions.len() + it.action;
        outcomes.sort_by_key(get_row_index);
        for row in outcomes.chunk_by(|x, y| get_row_index(x) == get_row_index(y)) {
            let (state, action) = (&states[row[0].state], &actions[row[0].action]);
            let format_name = || format!("the row of state {state} and action {action}");
            let entries = row.iter().map(|outcome| (outcome, outcome.probability));
            for (outcome, probability) in reader.read_distribution(entries, format_name)? {
                let payoff = reader.read_number(outcome.payoff).map_err(|error| {
                    Diagnostic::new(format!("in the payoffs of {}: {error}", format_name()))
                })?;
                rows[get_row_index(outcome)].push(Transition {
                    probability,
                    payoff,
                    observation: None,
                    next: outcome.next_state as u32,
                    is_terminal: outcome.is_terminal,
                });
            }
        }
        let start = start.map(|start| {
            let entries = start.into_iter().map(|(state, number)| (state as u32, number));
            reader.read_distribution(entries, || "`start`".to_owned())
        });
        let mut live_states: Vec<u32> = outcomes.iter().map(|it| it.state as u32).collect();
        live_states.dedup();
        let probability = Rational::from(live_states.len()).reciprocal();
        let uniform_start = live_states.into_iter().map(|state| (state, probability.clone()));
        let dynamics = Arc::new(ListedDynamics { actions: actions.len(), rows });
        Ok([start.transpose()?, Some(uniform_start.collect())].map(|start| {
            Arc::new(Tabular {
                start,
                states: states.iter().cloned().collect(),
                actions: actions.clone(),
                observations: Vec::new(),
                dynamics: dynamics.clone(),
                assumptions: reader.list_assumptions(),
                file: None,
            }) as Arc<dyn Environment>
        }))
    }

    /// Requires distinct names, a size within the limit, and indices in range.
    fn check_dimensions(&self) -> Result<(), Diagnostic> {
        let (state_count, action_count) = (self.states.len(), self.actions.len());
        let number_count = self.numbers.split_ascii_whitespace().count();
        let has_duplicate =
            |names: &[Value]| names.iter().cloned().collect::<StateNames>().len() < names.len();
        let is_outcome_valid = |it: &SparseOutcome| {
            it.state.max(it.next_state) < state_count
                && it.action < action_count
                && it.probability.max(it.payoff) < number_count
        };
        let is_start_valid =
            |&(state, number): &(usize, usize)| state < state_count && number < number_count;
        let message = if self.outcomes.is_empty() {
            "the model has no state with an available action".to_owned()
        } else if state_count.saturating_mul(action_count) > MAX_ROWS {
            format!("the number of state-action pairs exceeds the limit of {MAX_ROWS}")
        } else if has_duplicate(&self.states) || has_duplicate(&self.actions) {
            "two states, or two actions, have the same name".to_owned()
        } else if !self.outcomes.iter().all(is_outcome_valid)
            || !self.start.iter().flatten().all(is_start_valid)
        {
            "an index in `outcomes` or `start` is out of range".to_owned()
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(message))
    }
}
