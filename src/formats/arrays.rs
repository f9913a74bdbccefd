//! An MDP given as arrays of exact numbers in memory.

use std::sync::Arc;

use num_traits::{One, Zero};

use super::json::ListedDynamics;
use super::tabular::{Tabular, Transition};
use crate::diagnostic::Diagnostic;
use crate::math::Rational;
use crate::model::{Environment, Value};

/// Validates the arguments of `Mdp::from_arrays`, and builds the environment.
pub fn read_arrays(
    transitions: &[Vec<Vec<Rational>>],
    rewards: &[Vec<Rational>],
    start: Option<&[Rational]>,
) -> Result<Arc<dyn Environment>, Diagnostic> {
    let Some(action_count) = transitions.first().map(Vec::len) else {
        return Err(Diagnostic::new("`transitions` is empty, so the MDP has no states"));
    };
    let state_count = transitions.len();
    check_length("rewards", rewards.len(), state_count, "state")?;
    let mut rows = Vec::new();
    for (state, (state_rows, rewards)) in transitions.iter().zip(rewards).enumerate() {
        check_length(&format!("transitions[{state}]"), state_rows.len(), action_count, "action")?;
        check_length(&format!("rewards[{state}]"), rewards.len(), action_count, "action")?;
        if state_rows.iter().all(Vec::is_empty) {
            return Err(Diagnostic::new(format!("`transitions[{state}]` has no available action"))
                .with_help("give a terminal state a transition to itself with reward 0"));
        }
        for (action, (row, reward)) in state_rows.iter().zip(rewards).enumerate() {
            let name = format!("transitions[{state}][{action}]");
            rows.push(read_row(&name, row, reward, state_count)?);
        }
    }
    Ok(Arc::new(Tabular {
        states: (0..state_count).map(Value::from).collect(),
        actions: (0..action_count).map(Value::from).collect(),
        observations: Vec::new(),
        start: start.map(|start| read_distribution("start", start, state_count)).transpose()?,
        dynamics: ListedDynamics { actions: action_count, rows },
        assumptions: Vec::new(),
        file: None,
    }))
}

/// Returns the transitions of one state and action; none if `row` is empty.
fn read_row(
    name: &str,
    row: &[Rational],
    reward: &Rational,
    state_count: usize,
) -> Result<Vec<Transition>, Diagnostic> {
    if row.is_empty() {
        return Ok(Vec::new());
    }
    let entries = read_distribution(name, row, state_count).map_err(|diagnostic| {
        match row.iter().all(Rational::is_zero) {
            true => diagnostic.with_help("an empty row marks an unavailable action"),
            false => diagnostic,
        }
    })?;
    let create_transition = |(next, probability)| Transition {
        probability,
        payoff: reward.clone(),
        observation: None,
        next,
        is_terminal: false,
    };
    Ok(entries.into_iter().map(create_transition).collect())
}

/// Returns the positive entries of `probabilities` with their indices. Errors call it `name`.
fn read_distribution(
    name: &str,
    probabilities: &[Rational],
    state_count: usize,
) -> Result<Vec<(u32, Rational)>, Diagnostic> {
    check_length(name, probabilities.len(), state_count, "state")?;
    let (mut entries, mut sum) = (Vec::new(), Rational::zero());
    for (index, probability) in (0..).zip(probabilities).filter(|(_, entry)| !entry.is_zero()) {
        if probability.sign().is_lt() {
            let message = format!("`{name}[{index}]` is a negative probability: {probability}");
            return Err(Diagnostic::new(message));
        }
        sum += probability;
        entries.push((index, probability.clone()));
    }
    if !sum.is_one() {
        return Err(Diagnostic::new(format!("`{name}` sums to {sum}, not 1")));
    }
    Ok(entries)
}

fn check_length(
    name: &str,
    length: usize,
    expected: usize,
    item_name: &str,
) -> Result<(), Diagnostic> {
    if length == expected {
        return Ok(());
    }
    Err(Diagnostic::new(format!(
        "`{name}` has length {length}, expected {expected}: one entry for each {item_name}"
    )))
}
