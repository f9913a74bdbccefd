//! The product of a policy and an environment.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexMap;
use num_traits::One;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::core::{
    Context, Decision, Environment, History, Observability, Policy, Start, Stop, Value, View,
    Weighted,
};
use crate::model::environment::{CachedTransition, ForwardWeights, TransitionCache};

/// A state of the product, which determines the distribution of all later steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProductState {
    /// The index of the environment's state in the [`TransitionCache`].
    pub state: u32,
    /// The policy's memory.
    pub memory: Value,
    /// The last observation, in an environment that has an initial observation.
    pub(super) last_observation: Option<Value>,
    /// The support of the belief, if `available` could otherwise reveal the hidden state.
    pub(super) belief_support: Option<Rc<[u32]>>,
}

/// A transition of the product.
pub struct ProductTransition {
    /// The index of the action.
    pub action: usize,
    /// The joint probability of the action, the outcome and the policy's next memory.
    pub probability: Number,
    /// The environment's outcome.
    pub transition: CachedTransition,
    /// The successor state, unless the episode terminates.
    pub next: Option<ProductState>,
}

/// The product of a policy and an environment.
pub struct PolicyProduct {
    transition_cache: RefCell<TransitionCache>,
    environment: Arc<dyn Environment>,
    policy: Arc<dyn Policy>,
    action_indices: FxHashMap<Value, usize>,
}

impl PolicyProduct {
    /// The product of `policy` and `environment`.
    pub fn new(policy: Arc<dyn Policy>, environment: Arc<dyn Environment>) -> PolicyProduct {
        let actions = environment.actions().iter().cloned().zip(0..).collect();
        let cache = RefCell::new(TransitionCache::new(environment.clone()));
        PolicyProduct { transition_cache: cache, environment, policy, action_indices: actions }
    }

    /// The environment.
    pub fn environment(&self) -> &dyn Environment {
        &*self.environment
    }

    /// The observation of `transition`.
    pub fn get_observation(&self, transition: &CachedTransition) -> Value {
        self.transition_cache.borrow().get_observation(transition.observation).clone()
    }

    /// The joint distribution of `starts` and the policy's initial memory.
    pub fn compute_initial_states(
        &self,
        starts: &[Start],
        context: &Context<'_>,
    ) -> Result<Weighted<ProductState>, Stop> {
        let observability = self.environment.observability();
        let may_leak = observability != Observability::Full
            && self.policy.reads_available()
            && self.environment.has_action_guards();
        let memories = self.policy.checked_start(context)?;
        let mut product_states = Vec::new();
        for ((observation, belief), probability) in
            self.transition_cache.borrow_mut().compute_initial_beliefs(starts, context)?
        {
            let belief_support = may_leak.then(|| belief.iter().map(|(state, _)| *state).collect());
            let last_observation = observation.filter(|_| observability == Observability::Partial);
            for (state, state_probability) in &belief {
                for (memory, memory_probability) in &memories {
                    let (memory, last_observation, belief_support) =
                        (memory.clone(), last_observation.clone(), belief_support.clone());
                    let product_state =
                        ProductState { state: *state, memory, last_observation, belief_support };
                    product_states.push((
                        product_state,
                        &probability * state_probability * memory_probability,
                    ));
                }
            }
        }
        Ok(product_states)
    }

    /// The environment's variables in `product_state`.
    pub fn get_variables(&self, product_state: &ProductState) -> Vec<Value> {
        self.transition_cache.borrow().get_variables(product_state.state)
    }

    /// Translates `product_state` to the state indices of `self` from those of `other`, a product
    /// of the same policy and environment.
    pub fn import_state(&self, product_state: ProductState, other: &PolicyProduct) -> ProductState {
        let number = |state| {
            self.transition_cache
                .borrow_mut()
                .intern_state(&other.transition_cache.borrow().get_variables(state))
        };
        let belief_support = product_state.belief_support.map(|states| {
            let states: BTreeSet<u32> = states.iter().copied().map(number).collect();
            states.into_iter().collect()
        });
        ProductState { state: number(product_state.state), belief_support, ..product_state }
    }

    /// The policy's observation in `product_state`.
    pub fn get_policy_observation(&self, product_state: &ProductState) -> Option<Value> {
        match self.environment.observability() {
            Observability::Partial => product_state.last_observation.clone(),
            Observability::Full | Observability::Mixed => {
                Some(self.transition_cache.borrow().observable_state(product_state.state))
            }
        }
    }

    /// The available actions in `product_state`, in declaration order.
    pub(super) fn list_available_actions(
        &self,
        product_state: &ProductState,
        context: &Context<'_>,
    ) -> Result<Vec<Value>, Stop> {
        let states = product_state
            .belief_support
            .as_deref()
            .unwrap_or(std::slice::from_ref(&product_state.state));
        let mut available = Vec::new();
        for (index, action) in self.environment.actions().iter().enumerate() {
            if self.transition_cache.borrow_mut().is_available(
                states.iter().copied(),
                index,
                context,
            )? {
                available.push(action.clone());
            }
        }
        Ok(available)
    }

    /// The distribution of the policy's decision in `product_state`.
    pub fn list_decisions(
        &self,
        product_state: &ProductState,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let available = || self.list_available_actions(product_state, context);
        let observation = self.get_policy_observation(product_state);
        let view = View { seen: observation.as_ref(), available: &available };
        self.policy.checked_act(&product_state.memory, &view, context)
    }

    /// Appends the transitions of `decision` from `product_state` to `transitions`.
    pub fn apply_decision(
        &self,
        product_state: &ProductState,
        decision: &Decision,
        transitions: &mut Vec<ProductTransition>,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let (action, row) = self.resolve_decision(product_state, decision, context)?;
        for transition in row.iter() {
            let probability = &decision.chance * &transition.probability;
            if transition.is_terminal {
                transitions.push(ProductTransition {
                    action,
                    probability,
                    transition: transition.clone(),
                    next: None,
                });
                continue;
            }
            let observation = self.get_observation(transition);
            let belief_support = product_state.belief_support.as_deref();
            let belief_support = belief_support
                .map(|states| self.update_support(states, action, &observation, context));
            let belief_support = belief_support.transpose()?;
            let memories = match self.policy.has_memory() {
                true => self.policy.checked_update(
                    &decision.memory,
                    &decision.action,
                    &observation,
                    context,
                )?,
                false => vec![(decision.memory.clone(), Number::one())],
            };
            for (memory, memory_probability) in memories {
                let last_observation =
                    product_state.last_observation.as_ref().map(|_| observation.clone());
                let next = ProductState {
                    state: transition.next,
                    memory,
                    last_observation,
                    belief_support: belief_support.clone(),
                };
                let (probability, transition) =
                    (&probability * &memory_probability, transition.clone());
                transitions.push(ProductTransition {
                    action,
                    probability,
                    transition,
                    next: Some(next),
                });
            }
        }
        Ok(())
    }

    /// The transitions from `product_state` in which the policy takes `action` and observes
    /// `observation`.
    pub fn list_matching_transitions(
        &self,
        product_state: &ProductState,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Vec<ProductTransition>, Stop> {
        let (mut transitions, mut matching) = (Vec::new(), Vec::new());
        for decision in self.list_decisions(product_state, context)? {
            if decision.action == *action {
                self.apply_decision(product_state, &decision, &mut transitions, context)?;
            } else {
                // An unavailable action is an error even if the history does not take it.
                self.resolve_decision(product_state, &decision, context)?;
            }
        }
        for step in transitions {
            if self.get_observation(&step.transition).is_identical(observation, context.cell)? {
                matching.push(step);
            }
        }
        Ok(matching)
    }

    /// Runs the forward algorithm on `history`.
    pub fn compute_forward_weights(
        &self,
        history: &History,
        context: &Context<'_>,
    ) -> Result<ForwardWeights<ProductState>, Stop> {
        let starts = self.transition_cache.borrow().list_matching_starts(history, context)?;
        let mut forward_weights = ForwardWeights {
            continuing: self.compute_initial_states(&starts, context)?,
            terminated: Number::default(),
        };
        for (action, observation) in &history.steps {
            let mut transitions = Vec::new();
            for (product_state, weight) in &forward_weights.continuing {
                let steps = self
                    .list_matching_transitions(product_state, action, observation, context)?
                    .into_iter();
                transitions.extend(steps.map(|step| ProductTransition {
                    probability: weight * &step.probability,
                    ..step
                }));
            }
            forward_weights = self.sum_transitions(transitions, observation, context)?;
        }
        Ok(forward_weights)
    }

    /// The distribution of the product state after `history`, which the environment must allow.
    ///
    /// At each step the policy's memory is conditioned on the action if the policy may take it.
    /// Otherwise the action is imposed, and the memory is updated from whatever the policy decided.
    pub fn condition_on_history(
        &self,
        history: &History,
        context: &Context<'_>,
    ) -> Result<Weighted<ProductState>, Stop> {
        let starts = self.transition_cache.borrow().list_matching_starts(history, context)?;
        let mut forward_weights = ForwardWeights {
            continuing: self.compute_initial_states(&starts, context)?,
            terminated: Number::default(),
        };
        for (action, observation) in &history.steps {
            let action_index = self.environment.find_action_index(action)?;
            let (mut on_policy, mut imposed) = (Vec::new(), Vec::new());
            for (product_state, weight) in &forward_weights.continuing {
                if self
                    .transition_cache
                    .borrow_mut()
                    .get_transitions(product_state.state, action_index, context)?
                    .is_empty()
                {
                    continue;
                }
                let decisions = match self.policy.has_memory() {
                    true => self.list_decisions(product_state, context)?,
                    false => vec![Decision {
                        chance: Number::one(),
                        action: action.clone(),
                        memory: product_state.memory.clone(),
                    }],
                };
                for decision in decisions {
                    let transitions =
                        if decision.action == *action { &mut on_policy } else { &mut imposed };
                    let decision = Decision {
                        chance: weight * &decision.chance,
                        action: action.clone(),
                        ..decision
                    };
                    self.apply_decision(product_state, &decision, transitions, context)?;
                }
            }
            forward_weights = self.sum_transitions(on_policy, observation, context)?;
            if forward_weights.continuing.is_empty() {
                let terminated = forward_weights.terminated;
                forward_weights = self.sum_transitions(imposed, observation, context)?;
                forward_weights.terminated += terminated;
            }
        }
        forward_weights.into_posterior(history)
    }

    /// Sums the probabilities of those `transitions` that yield `observation`, by successor state.
    fn sum_transitions(
        &self,
        transitions: Vec<ProductTransition>,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<ForwardWeights<ProductState>, Stop> {
        let mut continuing = IndexMap::<ProductState, Number, FxBuildHasher>::default();
        let mut terminated = Number::default();
        for step in transitions {
            if self.get_observation(&step.transition).is_identical(observation, context.cell)? {
                *step.next.map_or(&mut terminated, |next| continuing.entry(next).or_default()) +=
                    step.probability;
            }
        }
        Ok(ForwardWeights { continuing: continuing.into_iter().collect(), terminated })
    }

    /// A description of `product_state`, for proofs and messages.
    pub fn describe_state(&self, product_state: &ProductState) -> String {
        let state = self.transition_cache.borrow().get_variables(product_state.state);
        let (description, memory) =
            (self.environment.describe_state(&state), product_state.memory.to_short_string());
        match self.policy.has_memory() {
            true if state.is_empty() => format!("memory {memory}"),
            true => format!("{description} with memory {memory}"),
            false => description,
        }
    }

    /// The index and the outcomes of the action of `decision`. An unavailable action is an error.
    fn resolve_decision(
        &self,
        product_state: &ProductState,
        decision: &Decision,
        context: &Context<'_>,
    ) -> Result<(usize, Rc<[CachedTransition]>), Stop> {
        let action = match self.action_indices.get(&decision.action) {
            Some(&index) => index,
            None => self
                .environment
                .find_action_index(&decision.action)
                .map_err(|error| self.attach_policy_span(error))?,
        };
        let row = self.transition_cache.borrow_mut().get_transitions(
            product_state.state,
            action,
            context,
        )?;
        if row.is_empty() {
            let (action, description) = (&decision.action, self.describe_state(product_state));
            let message =
                format!("the policy may choose {action}, which is not available at {description}");
            return Err(self.attach_policy_span(
                Diagnostic::new(message).with_help("choose from `available`").into(),
            ));
        }
        Ok((action, row))
    }

    fn update_support(
        &self,
        states: &[u32],
        action: usize,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Rc<[u32]>, Stop> {
        let mut cache = self.transition_cache.borrow_mut();
        let mut belief_support = Vec::new();
        for &state in states {
            for transition in cache.get_transitions(state, action, context)?.iter() {
                let candidate = cache.get_observation(transition.observation);
                if !transition.is_terminal && candidate.is_identical(observation, context.cell)? {
                    belief_support.push(transition.next);
                }
            }
        }
        belief_support.sort_unstable();
        belief_support.dedup();
        context.budget.charge_work(8 * belief_support.len() as u64)?;
        Ok(belief_support.into())
    }

    fn attach_policy_span(&self, error: Stop) -> Stop {
        error.with_span(self.policy.span())
    }
}
