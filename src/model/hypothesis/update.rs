//! The update of an a-measure on a history.

use std::sync::Arc;

use indexmap::IndexMap;
use num_traits::{One, Zero};
use rustc_hash::FxBuildHasher;

use super::history_product::{HistoryProduct, HistoryRule};
use super::history_trie::HistoryTrie;
use super::rerooted::RerootedEnvironment;
use super::{AMeasure, reaches_nirvana};
use crate::math::Number;
use crate::model::core::{
    Context, Environment, History, Objective, Observability, Policy, Start, Stop, Value,
};
use crate::model::environment::TransitionCache;
use crate::model::explore::{PolicyProduct, ProductState, ProductTransition};

/// A history to update on, with the policy that is followed outside it.
pub struct HistoryUpdate<'a> {
    /// The history. It is no longer than the horizon.
    pub history: &'a History,
    /// The policy.
    pub policy: &'a Arc<dyn Policy>,
    /// The component of cache keys that identifies this update.
    pub key: Value,
    /// The objective.
    pub objective: &'a Objective,
    /// The discount accumulated over the steps of previous updates.
    pub prefix_discount: &'a Number,
}

/// The mass of an event, and the integral of the accrued return over it.
#[derive(Clone, Default)]
struct EventMeasure {
    mass: Number,
    accrued_return: Number,
}

impl EventMeasure {
    fn add(&mut self, other: &EventMeasure) {
        self.mass += &other.mass;
        self.accrued_return += &other.accrued_return;
    }
}

/// A state, with the last observation if the environment has an initial observation.
type ObservedState = (Vec<Value>, Option<Value>);

type EventMeasures<T> = IndexMap<T, EventMeasure, FxBuildHasher>;

impl AMeasure {
    /// The raw update, or `None` if Nirvana is reached outside the history.
    ///
    /// `value` returns the policy's value in an environment, given the cache key of that
    /// environment.
    pub fn compute_raw_update(
        &self,
        update: &HistoryUpdate<'_>,
        value: impl FnOnce(Value, Arc<dyn Environment>) -> Result<Number, Stop>,
        context: &Context<'_>,
    ) -> Result<Option<AMeasure>, Stop> {
        if *update.history == History::default() {
            return Ok(Some(self.clone()));
        }
        let key =
            |name: &str| Value::tuple([Value::symbol(name), self.key.clone(), update.key.clone()]);
        let (mut full_return, mut continuing, mut on_history) =
            (self.constant_return(), EventMeasures::default(), EventMeasure::default());
        if self.is_continuing() {
            let mut trie = HistoryTrie::default();
            let terminal_index = trie.insert(update.history, context.cell)?;
            let (inner, rule) =
                (self.environment.clone(), HistoryRule::TerminateAt(trie, terminal_index));
            let truncated: Arc<dyn Environment> = Arc::new(HistoryProduct { inner, rule });
            if reaches_nirvana(
                update.policy,
                &truncated,
                self.nirvana_depth,
                update.objective.horizon,
                context,
            )? {
                return Ok(None);
            }
            full_return +=
                &self.continuing_mass * update.prefix_discount * value(key("cut"), truncated)?;
            (continuing, on_history) = self.compute_history_measures(update, context)?;
        }
        continuing.values().for_each(|measure| on_history.add(measure));
        let continuing_mass: Number = continuing.values().map(|measure| &measure.mass).sum();
        let start =
            |((state, initial_observation), measure): (&ObservedState, &EventMeasure)| Start {
                chance: &measure.mass / &continuing_mass,
                state: state.clone(),
                opening: initial_observation.clone(),
            };
        let starts = continuing.iter().map(start).collect();
        Ok(Some(AMeasure {
            name: self.name.clone(),
            key: key("after"),
            environment: Arc::new(RerootedEnvironment { inner: self.environment.clone(), starts }),
            mass: on_history.mass,
            offset: full_return - &on_history.accrued_return,
            continuing_mass,
            accrued_return: on_history.accrued_return,
            accrued_by_start: continuing
                .into_values()
                .map(|measure| measure.accrued_return)
                .collect(),
            nirvana_depth: self.nirvana_depth.saturating_sub(update.history.steps.len()),
            has_finite_nirvana: self.has_finite_nirvana,
        }))
    }

    /// The environment conditioned on `history` and on the episode continuing, or `None` if that
    /// has probability 0.
    pub fn condition_on_history(
        &self,
        history: &History,
        context: &Context<'_>,
    ) -> Result<Option<AMeasure>, Stop> {
        let mut cache = TransitionCache::new(self.environment.clone());
        if !self.is_continuing()
            || cache.compute_forward_weights(history, context)?.continuing.is_empty()
        {
            return Ok(None);
        }
        let (inner, starts) =
            (self.environment.clone(), cache.compute_starts_after(history, context)?);
        let key = Value::tuple([Value::symbol("given"), self.key.clone(), history.to_value()]);
        let nirvana_depth = self.nirvana_depth.saturating_sub(history.steps.len());
        let unweighted = AMeasure::from_environment(
            self.name.clone(),
            key,
            Arc::new(RerootedEnvironment { inner, starts }),
        );
        Ok(Some(AMeasure {
            nirvana_depth,
            has_finite_nirvana: self.has_finite_nirvana,
            ..unweighted
        }))
    }

    /// The measure of the history where the episode continues, by state and last observation, and
    /// where it terminates.
    fn compute_history_measures(
        &self,
        update: &HistoryUpdate<'_>,
        context: &Context<'_>,
    ) -> Result<(EventMeasures<ObservedState>, EventMeasure), Stop> {
        let product = PolicyProduct::new(update.policy.clone(), self.environment.clone());
        let (mut continuing, mut terminated) = (
            self.compute_initial_measures(&product, update.history, context)?,
            EventMeasure::default(),
        );
        let mut payoff_weight = update.prefix_discount * &update.objective.normalization_factor();
        for (action, observation) in &update.history.steps {
            terminated = EventMeasure::default();
            for (product_state, measure) in std::mem::take(&mut continuing) {
                let transitions = product.list_matching_transitions(
                    &product_state,
                    action,
                    observation,
                    context,
                )?;
                for ProductTransition { probability, transition, next, .. } in transitions {
                    let accrued_return = &measure.accrued_return
                        + &measure.mass * &payoff_weight * &transition.payoff;
                    context.budget.charge_work(
                        100 * accrued_return.word_count() + accrued_return.word_count().pow(2),
                    )?;
                    let part = EventMeasure {
                        mass: &measure.mass * &probability,
                        accrued_return: accrued_return * &probability,
                    };
                    next.map_or(&mut terminated, |next| continuing.entry(next).or_default())
                        .add(&part);
                }
            }
            payoff_weight *= &update.objective.discount;
        }
        let mut by_state = EventMeasures::<ObservedState>::default();
        let is_mdp = self.environment.observability() != Observability::Partial;
        for (product_state, measure) in &continuing {
            let initial_observation =
                product.get_policy_observation(product_state).filter(|_| !is_mdp);
            by_state
                .entry((product.get_variables(product_state), initial_observation))
                .or_default()
                .add(measure);
        }
        Ok((by_state, terminated))
    }

    fn compute_initial_measures(
        &self,
        product: &PolicyProduct,
        history: &History,
        context: &Context<'_>,
    ) -> Result<EventMeasures<ProductState>, Stop> {
        let mut measures = EventMeasures::<ProductState>::default();
        for (index, start) in self.environment.checked_start(context)?.into_iter().enumerate() {
            if let (Some(initial_observation), Some(observation)) =
                (&history.initial_observation, self.environment.get_initial_observation(&start))
                && !initial_observation.is_identical(&observation, context.cell)?
            {
                continue;
            }
            let mass = &self.continuing_mass * &start.chance;
            let accrued_return =
                self.accrued_by_start.get(index).cloned().unwrap_or_else(Number::zero);
            let unit_start = Start { chance: Number::one(), ..start };
            for (product_state, probability) in
                product.compute_initial_states(&[unit_start], context)?
            {
                let part = EventMeasure {
                    mass: &mass * &probability,
                    accrued_return: &accrued_return * &probability,
                };
                measures.entry(product_state).or_default().add(&part);
            }
        }
        Ok(measures)
    }
}
