//! Resolves the tables in a history that a user wrote to those that the environment produces.

use std::collections::BTreeSet;

use super::TransitionCache;
use crate::model::core::{Context, History, Start, Stop, SymbolicMap, Value};

/// For each possible observation, the states in which the episode may then continue.
type StatesByObservation = SymbolicMap<BTreeSet<u32>>;

impl TransitionCache {
    /// Replaces each observation of `history` by the possible observation that it
    /// [resolves](SymbolicMap::resolve_key) to, so that the history can be followed by identity.
    pub(super) fn resolve_history(
        &mut self,
        mut history: History,
        starts: &[Start],
        context: &Context<'_>,
    ) -> Result<History, Stop> {
        if !history.to_value().may_equal_distinct_value() {
            return Ok(history);
        }
        let mut states: BTreeSet<u32> =
            starts.iter().map(|start| self.intern_state(&start.state)).collect();
        if let Some(initial_observation) = &mut history.initial_observation {
            let mut successors = StatesByObservation::default();
            for start in starts {
                let Some(observation) = self.environment().get_initial_observation(start) else {
                    continue;
                };
                successors
                    .entry(observation, context.cell)?
                    .insert(self.intern_state(&start.state));
            }
            states = resolve_observation(initial_observation, &successors, context)?;
        }
        for (action, observation) in &mut history.steps {
            let action_index = self.environment().find_action_index(action)?;
            let mut successors = StatesByObservation::default();
            for state in states {
                let row = match self.get_transitions(state, action_index, context) {
                    // A step that reads the policy cannot run yet. The forward algorithm runs it
                    // later.
                    Err(Stop::Undecided(_)) => return Ok(history),
                    row => row?,
                };
                for transition in row.iter() {
                    let candidate = self.get_observation(transition.observation).clone();
                    let next_states = successors.entry(candidate, context.cell)?;
                    next_states.extend((!transition.is_terminal).then_some(transition.next));
                }
            }
            states = resolve_observation(observation, &successors, context)?;
        }
        Ok(history)
    }
}

/// Replaces `observation` by its key in `successors`, and returns the states of that key.
fn resolve_observation(
    observation: &mut Value,
    successors: &StatesByObservation,
    context: &Context<'_>,
) -> Result<BTreeSet<u32>, Stop> {
    let index = successors.resolve_key(observation, context.cell)?;
    let Some((key, states)) = index.and_then(|index| successors.get_index(index)) else {
        return Ok(BTreeSet::new());
    };
    observation.clone_from(key);
    Ok(states.clone())
}
