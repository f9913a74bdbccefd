//! The memoised transition function of an environment, with interned states and observations.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bayes_filter::BayesFilter;
use super::{StateInterner, attach_step_note, make_hidden_availability_error};
use crate::math::Number;
use crate::model::core::{Context, Environment, Outcomes, Stop, Value, estimate_value_bytes};

/// An outcome whose observation and successor state are interned.
#[derive(Clone, Debug)]
pub struct CachedTransition {
    /// The probability, positive throughout the cell.
    pub probability: Number,
    /// The payoff.
    pub payoff: Number,
    /// The index of the observation in the [`TransitionCache`].
    pub observation: u32,
    /// The index of the successor state in the [`TransitionCache`].
    pub next: u32,
    /// Whether the episode terminates.
    pub is_terminal: bool,
}

/// The lazily computed transition table of an environment. A row is valid only within the cell in
/// which it was computed.
pub struct TransitionCache {
    environment: Arc<dyn Environment>,
    states: StateInterner,
    observations: IndexSet<Value, FxBuildHasher>,
    rows: FxHashMap<(u32, u32), Rc<[CachedTransition]>>,
    outcomes: Outcomes,
    /// The Bayes filters, keyed by the support followed by the action.
    pub(super) filters: FxHashMap<Box<[u32]>, Rc<BayesFilter>>,
}

impl TransitionCache {
    /// An empty cache for `environment`.
    pub fn new(environment: Arc<dyn Environment>) -> TransitionCache {
        let (states, observations, rows, outcomes, filters) = Default::default();
        TransitionCache { environment, states, observations, rows, outcomes, filters }
    }

    /// The environment.
    pub fn environment(&self) -> &Arc<dyn Environment> {
        &self.environment
    }

    /// The index of `state`, which is interned if it is new.
    pub fn intern_state(&mut self, state: &[Value]) -> u32 {
        self.states.intern(state)
    }

    /// The variables of the state with this `index`.
    pub fn get_variables(&self, index: u32) -> Vec<Value> {
        self.states.get_variables(index).collect()
    }

    /// The observable part of the state with this `index`.
    pub fn observable_state(&self, index: u32) -> Value {
        self.environment.observable_state(&self.get_variables(index))
    }

    /// The observation with this `index`. Observations with distinct indices may be equal in a
    /// cell.
    pub fn get_observation(&self, index: u32) -> &Value {
        &self.observations[index as usize]
    }

    /// The outcomes of `action` in `state`; empty if it is not available.
    pub fn get_transitions(
        &mut self,
        state: u32,
        action: usize,
        context: &Context<'_>,
    ) -> Result<Rc<[CachedTransition]>, Stop> {
        if let Some(row) = self.rows.get(&(state, action as u32)) {
            return Ok(row.clone());
        }
        let (variables, environment) = (self.get_variables(state), &*self.environment);
        environment
            .checked_step(&variables, action, &mut self.outcomes, context)
            .map_err(|error| attach_step_note(error, environment, &variables, action))?;
        let mut bytes = 64;
        let transitions = self.outcomes.iter().map(|(outcome, next)| {
            let (observation, is_new) =
                self.observations.insert_full(environment.get_observation(outcome, next));
            bytes +=
                64 + if is_new { estimate_value_bytes(&self.observations[observation]) } else { 0 };
            CachedTransition {
                probability: outcome.probability.clone(),
                payoff: outcome.payoff.clone(),
                observation: observation as u32,
                next: self.states.intern(next),
                is_terminal: outcome.is_terminal,
            }
        });
        let row: Rc<[CachedTransition]> = transitions.collect();
        context.budget.charge_memory(bytes + self.states.take_bytes())?;
        context.budget.charge_work(30 * row.len() as u64)?;
        self.rows.insert((state, action as u32), row.clone());
        Ok(row)
    }

    /// Whether `action` is available in `states`, the support of a belief. It is an error if that
    /// differs between them.
    pub fn is_available(
        &mut self,
        states: impl IntoIterator<Item = u32>,
        action: usize,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        let (mut enabled_state, mut disabled_state) = (None, None);
        for state in states {
            let is_disabled = self.get_transitions(state, action, context)?.is_empty();
            *(if is_disabled { &mut disabled_state } else { &mut enabled_state }) = Some(state);
        }
        let (Some(enabled_state), Some(disabled_state)) = (enabled_state, disabled_state) else {
            return Ok(enabled_state.is_some());
        };
        let states = [enabled_state, disabled_state].map(|state| self.get_variables(state));
        Err(make_hidden_availability_error(&*self.environment, action, states))
    }
}
