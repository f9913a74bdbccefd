//! Builds MDPs from the columns of `rlproof._table.OutcomeTable`.

use pyo3::prelude::*;
use rlproof::model::Value;
use rlproof::{Mdp, SparseOutcome, SparseTable};

use crate::error::BadInputError;
use crate::numbers::format_numbers;
use crate::values::import_value;
use crate::worker::{Limits, run_interruptibly};

#[pyclass(frozen, module = "rlproof._native")]
pub struct Model(pub Value);

#[derive(FromPyObject)]
pub struct OutcomeTable<'py> {
    state_indices: Vec<usize>,
    action_indices: Vec<usize>,
    next_indices: Vec<usize>,
    probabilities: Vec<Bound<'py, PyAny>>,
    payoffs: Vec<Bound<'py, PyAny>>,
    terminal_flags: Vec<bool>,
}

impl OutcomeTable<'_> {
    /// Returns the outcome at `index`, whose numbers index `probabilities` followed by `payoffs`.
    fn get_outcome(&self, index: usize) -> Option<SparseOutcome> {
        Some(SparseOutcome {
            state: *self.state_indices.get(index)?,
            action: *self.action_indices.get(index)?,
            next_state: *self.next_indices.get(index)?,
            probability: index,
            payoff: self.payoffs.get(index).map(|_| self.probabilities.len() + index)?,
            is_terminal: *self.terminal_flags.get(index)?,
        })
    }
}

#[pyfunction]
pub fn build_models<'py>(
    py: Python<'py>,
    states: Vec<Bound<'py, PyAny>>,
    actions: Vec<Bound<'py, PyAny>>,
    table: OutcomeTable<'py>,
    start: Option<Vec<(usize, Bound<'py, PyAny>)>>,
) -> PyResult<(Model, Model)> {
    let outcomes: Option<Vec<_>> =
        (0..table.probabilities.len()).map(|index| table.get_outcome(index)).collect();
    let mut numbers = table.probabilities;
    numbers.extend(table.payoffs);
    let add_start_entry = |(state, probability)| {
        numbers.push(probability);
        (state, numbers.len() - 1)
    };
    let table = SparseTable {
        states: states.iter().map(import_value).collect::<PyResult<_>>()?,
        actions: actions.iter().map(import_value).collect::<PyResult<_>>()?,
        outcomes: outcomes
            .ok_or_else(|| BadInputError::new_err("the columns of `table` differ in length"))?,
        start: start.map(|start| start.into_iter().map(add_start_entry).collect()),
        numbers: format_numbers(&numbers)?,
    };
    let models = run_interruptibly(py, Limits::default(), |_| Mdp::from_sparse_table(table))?;
    Ok(models.map(|mdp| Model(mdp.into())).into())
}
