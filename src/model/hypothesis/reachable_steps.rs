//! Properties of all reachable steps of an environment, or of a policy in it.

use std::sync::{Arc, Mutex, PoisonError};

use num_traits::Zero;

use super::policy_histories::list_transitions;
use crate::math::{Number, Relation};
use crate::model::core::{
    Context, Decision, Environment, Policy, Stop, SymbolicMap, Value, View, Weighted,
};
use crate::model::environment::TransitionCache;
use crate::model::explore::{PolicyProduct, ProductState, Worklist};

/// The least and the greatest of 0 and the payoffs of `environment`, or `None` if it has more than
/// `max_states` states.
pub fn explore_payoff_range(
    environment: &Arc<dyn Environment>,
    max_states: usize,
    context: &Context<'_>,
) -> Result<Option<(Number, Number)>, Stop> {
    let mut cache = TransitionCache::new(environment.clone());
    let starts = environment.checked_start(context)?;
    let mut states: Worklist<u32> =
        starts.iter().map(|start| cache.intern_state(&start.state)).collect();
    let (mut low, mut high) = (Number::zero(), Number::zero());
    while let Some(state) = states.pop() {
        for action in 0..environment.actions().len() {
            for step in cache.get_transitions(state, action, context)?.iter() {
                if context.cell.compare(&step.payoff, Relation::Less, &low)? {
                    low = step.payoff.clone();
                } else if context.cell.compare(&step.payoff, Relation::Greater, &high)? {
                    high = step.payoff.clone();
                }
                states.extend((!step.is_terminal).then_some(step.next));
            }
        }
        if states.keys().len() > max_states {
            return Ok(None);
        }
    }
    Ok(Some((low, high)))
}

/// The uniform policy, which records the available actions at each observation.
#[derive(Default)]
pub struct ObservationRecorder(Mutex<SymbolicMap<Vec<Value>>>);

impl ObservationRecorder {
    /// Each observation at which the policy has acted, with its available actions.
    pub fn list_observations(&self) -> Vec<(Value, Vec<Value>)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone().into_iter().collect()
    }
}

impl Policy for ObservationRecorder {
    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let (observation, available) = (view.get_state()?, (view.available)()?);
        if available.is_empty() {
            return Err(Stop::from_deadlock(observation.to_short_string()));
        }
        let mut observations = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let recorded = observations.entry(observation.clone(), context.cell)?;
        if !recorded.is_empty() && *recorded != available {
            return Err(Stop::undecided(format!(
                "`stationary: true` requires the latest observation to determine the available \
                 actions, but they vary after {}",
                observation.to_short_string()
            )));
        }
        recorded.clone_from(&available);
        let chance = Number::from(available.len()).reciprocal();
        let make_decision =
            |action| Decision { chance: chance.clone(), action, memory: memory.clone() };
        Ok(available.into_iter().map(make_decision).collect())
    }

    fn has_memory(&self) -> bool {
        false
    }
}

/// A policy that acts as the given one does, and is undecided wherever that randomises.
pub struct DeterminismCheck(pub Arc<dyn Policy>);

fn require_point_mass<T>(support: Vec<T>) -> Result<Vec<T>, Stop> {
    match support.len() {
        1 => Ok(support),
        _ => Err(Stop::undecided("the policy is not deterministic")),
    }
}

impl Policy for DeterminismCheck {
    fn start(&self, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        require_point_mass(self.0.checked_start(context)?)
    }

    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        require_point_mass(self.0.checked_act(memory, view, context)?)
    }

    fn update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        require_point_mass(self.0.checked_update(memory, action, observation, context)?)
    }

    fn reads_available(&self) -> bool {
        self.0.reads_available()
    }
}

/// Executes every step that `policy` may take in `environment` within `horizon`.
pub fn execute_reachable_steps(
    policy: Arc<dyn Policy>,
    environment: &Arc<dyn Environment>,
    horizon: Option<usize>,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let product = PolicyProduct::new(policy, environment.clone());
    let initial = product.compute_initial_states(&environment.checked_start(context)?, context)?;
    let mut states: Worklist<ProductState> = initial.into_iter().map(|(state, _)| state).collect();
    let mut step_count = 0;
    while horizon != Some(step_count)
        && let Some(layer) = states.pop_layer()
    {
        context.budget.charge_memory(200 * layer.len() as u64)?;
        for index in layer {
            let transitions = list_transitions(&product, &states[index], context)?;
            states.extend(transitions.into_iter().filter_map(|transition| transition.next));
        }
        step_count += 1;
    }
    Ok(())
}
