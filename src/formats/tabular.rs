//! An environment whose states are listed, whichever format it came from.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::ImportedModel;
use crate::diagnostic::{Diagnostic, Span};
use crate::math::{Number, Rational};
use crate::model::{Context, Environment, Objective, Observability, Outcomes, Start, Stop, Value};

/// The names of the states, in the order of their indices.
pub type StateNames = IndexSet<Value, FxBuildHasher>;

/// One outcome of a step. `observation` and `next` are indices.
#[derive(Clone)]
pub struct Transition {
    pub probability: Rational,
    pub payoff: Rational,
    /// `None` in an mdp.
    pub observation: Option<u32>,
    pub next: u32,
    pub is_terminal: bool,
}

/// The transition function of a tabular model.
pub trait Dynamics: Send + Sync + 'static {
    /// The outcomes, whose probabilities are positive and sum to 1; none if the action is not available.
    fn get_transitions(&self, state: usize, action: usize) -> impl Iterator<Item = Transition>;

    /// Every payoff that is given. One that is not given is 0.
    fn payoffs(&self) -> impl Iterator<Item = &Rational>;

    /// Whether some action is not available in some state.
    fn has_unavailable_actions(&self) -> bool;
}

impl<D: Dynamics> Dynamics for Arc<D> {
    fn get_transitions(&self, state: usize, action: usize) -> impl Iterator<Item = Transition> {
        D::get_transitions(self, state, action)
    }

    fn payoffs(&self) -> impl Iterator<Item = &Rational> {
        D::payoffs(self)
    }

    fn has_unavailable_actions(&self) -> bool {
        D::has_unavailable_actions(self)
    }
}

/// A state's one variable is its index.
pub struct Tabular<D> {
    pub states: StateNames,
    pub actions: Vec<Value>,
    /// Empty in an mdp.
    pub observations: Vec<Value>,
    /// The initial distribution, if the file has one.
    pub start: Option<Vec<(u32, Rational)>>,
    pub dynamics: D,
    pub assumptions: Vec<String>,
    /// The source index, if the model was read from a file.
    pub file: Option<u32>,
}

impl<D: Dynamics> Tabular<D> {
    pub fn with_objective(self, objective: Objective) -> ImportedModel {
        ImportedModel {
            observations: self.observations.clone(),
            environment: Arc::new(self),
            objective,
        }
    }

    fn index(&self, state: &[Value]) -> Option<usize> {
        let [Value::Number(index)] = state else { return None };
        usize::try_from(index.to_i64()?).ok().filter(|&index| index < self.states.len())
    }
}

impl<D: Dynamics> Environment for Tabular<D> {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let start = self.start.as_ref().ok_or_else(|| {
            Diagnostic::new("the model has no `start`, and this query needs one").with_help(
                match self.file {
                    Some(_) => "give the query `from:`, or add the key `\"start\"` to the file",
                    None => "give the query `from:`, or pass `start` to `Mdp::from_arrays`",
                },
            )
        })?;
        let starts = start.iter().map(|(state, probability)| Start {
            chance: probability.clone().into(),
            state: vec![i64::from(*state).into()],
            opening: None,
        });
        Ok(starts.collect())
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let state =
            self.index(state).ok_or_else(|| Stop::invalid("the model has no such state"))?;
        // Wildcards let a short file give one step millions of outcomes.
        context.budget.with_temporary_memory(|| {
            for Transition { probability, payoff, observation, next, is_terminal: ends } in
                self.dynamics.get_transitions(state, action)
            {
                context.budget.charge_memory(512)?;
                let observation =
                    observation.map(|index| self.observations[index as usize].clone());
                outcomes.push(
                    probability.into(),
                    payoff.into(),
                    observation,
                    &[i64::from(next).into()],
                    ends,
                );
            }
            Ok(())
        })
    }

    fn observability(&self) -> Observability {
        if self.observations.is_empty() { Observability::Full } else { Observability::Partial }
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        self.index(state)
            .map_or_else(|| Value::Tuple(state.into()), |index| self.states[index].clone())
    }

    fn resolve_state(&self, name: &Value, _: &Context<'_>) -> Result<Vec<Value>, Stop> {
        let has_names = matches!(self.states.first(), Some(Value::Symbol(_)));
        let by_index = || self.index(std::slice::from_ref(name)).filter(|_| has_names);
        match self.states.get_index_of(name).or_else(by_index) {
            Some(index) => Ok(vec![index.into()]),
            None => Err(Stop::invalid(format!(
                "{} is not a state of this model",
                name.to_short_string()
            ))),
        }
    }

    fn has_state_list(&self) -> bool {
        true
    }

    fn list_states(&self) -> Option<Vec<Value>> {
        Some(self.states.iter().cloned().collect())
    }

    fn payoff_range(&self, _: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        let zero = Rational::default();
        let least = self.dynamics.payoffs().fold(&zero, Ord::min);
        let greatest = self.dynamics.payoffs().fold(&zero, Ord::max);
        Ok(Some((least.clone().into(), greatest.clone().into())))
    }

    fn declares_observation(&self, observation: &Value, _: &Context<'_>) -> Result<bool, Stop> {
        Ok(self.observations.contains(observation))
    }

    fn has_action_guards(&self) -> bool {
        self.dynamics.has_unavailable_actions()
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn assumptions(&self) -> Vec<String> {
        self.assumptions.clone()
    }

    fn span(&self) -> Option<Span> {
        self.file.map(|file| Span { file, ..Span::default() })
    }
}
