//! Trace equivalence and memorylessness of environments, by linear algebra on their beliefs.
//!
//! The probability of each outcome is linear in the weights of the hidden states, and so are the
//! successor weights. A history whose weights are a linear combination of those of histories no
//! longer than it therefore reveals no new difference, and the search expands at most one history
//! for each state.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::Subspace;
use crate::math::Number;
use crate::model::core::{Context, Environment, History, Stop, SymbolicMap, Value};
use crate::model::environment::TransitionCache;

/// The result of a comparison.
pub enum Equivalence {
    /// No history distinguishes the two sides. The checked histories span all others.
    Equivalent {
        /// The number of checked histories.
        basis_size: usize,
    },
    /// A shortest distinguishing history.
    Distinguished(Box<TraceDifference>),
}

/// An outcome with two different probabilities.
pub struct TraceDifference {
    /// The history before it.
    pub history: History,
    /// The action; `None` if the outcome is the initial observation.
    pub action: Option<Value>,
    /// A description of the outcome.
    pub outcome: String,
    /// Its probabilities, given the history and its payoffs.
    pub probabilities: [Number; 2],
}

/// Weights by environment index and state index. The weights of each environment sum to 1.
type JointWeights = BTreeMap<(usize, u32), Number>;

/// The weights after each outcome, keyed by (observation, payoff, termination flag).
type WeightsByOutcome = SymbolicMap<JointWeights>;

struct BasisSearch<'a> {
    transition_caches: Vec<TransitionCache>,
    /// The span of the weights of `histories`. Each row pivots on its greatest state.
    basis: Subspace<Reverse<(usize, u32)>>,
    /// Each history, as the index of its parent and the suffix that it appends.
    histories: Vec<(Option<usize>, History)>,
    queue: VecDeque<(usize, usize, JointWeights)>,
    horizon: Option<usize>,
    context: &'a Context<'a>,
}

/// Whether the two `environments` agree in available actions, observations, payoffs and
/// termination.
pub fn check_equivalence(
    environments: [Arc<dyn Environment>; 2],
    horizon: Option<usize>,
    context: &Context<'_>,
) -> Result<Equivalence, Stop> {
    let actions = environments[0].actions().to_vec();
    if environments[1].actions() != actions {
        return Err(Stop::invalid("the two environments have different actions"));
    }
    let mut search = BasisSearch::new(environments.into(), horizon, context);
    let find_mismatch =
        |successors: &WeightsByOutcome| -> Result<Option<(Value, [Number; 2])>, Stop> {
            for (outcome, weights) in successors.iter() {
                let probabilities = [compute_mass(weights, 0), compute_mass(weights, 1)];
                if !context.cell.is_zero(&(&probabilities[0] - &probabilities[1]))? {
                    return Ok(Some((outcome.clone(), probabilities)));
                }
            }
            Ok(None)
        };
    let initial_weights = search.compute_initial_weights()?;
    if let Some((observation, probabilities)) = find_mismatch(&initial_weights)? {
        let outcome = format!(
            "seeing {}",
            observation.as_list()?.first().map_or("nothing".to_owned(), Value::to_short_string)
        );
        return Ok(Equivalence::Distinguished(Box::new(TraceDifference {
            history: History::default(),
            action: None,
            outcome,
            probabilities,
        })));
    }
    search.find_difference(initial_weights, |_, successors| find_mismatch(successors))
}

/// Whether the distribution of the next observation and payoff depends only on the action.
pub fn check_memoryless(
    environment: Arc<dyn Environment>,
    horizon: Option<usize>,
    context: &Context<'_>,
) -> Result<Equivalence, Stop> {
    let mut distributions: Vec<Option<SymbolicMap<Number>>> =
        vec![None; environment.actions().len()];
    let mut search = BasisSearch::new(vec![environment], horizon, context);
    let initial_weights = search.compute_initial_weights()?;
    search.find_difference(initial_weights, |action, successors| {
        let mut distribution = SymbolicMap::<Number>::default();
        for (outcome, weights) in successors.iter() {
            let Value::Tuple(outcome) = outcome else { continue };
            *distribution.entry(Value::tuple(outcome[..2].iter().cloned()), context.cell)? +=
                compute_mass(weights, 0);
        }
        if distribution.is_empty() {
            return Ok(None);
        }
        // Both distributions sum to 1, so they are equal if they agree on the support of one.
        let first = distributions[action].get_or_insert_with(|| distribution.clone());
        for (outcome, probability) in distribution {
            let earlier = first.get_identical(&outcome, context.cell)?.cloned().unwrap_or_default();
            if !context.cell.is_zero(&(&probability - &earlier))? {
                return Ok(Some((outcome, [probability, earlier])));
            }
        }
        Ok(None)
    })
}

fn compute_mass(weights: &JointWeights, environment_index: usize) -> Number {
    weights
        .range((environment_index, 0)..(environment_index + 1, 0))
        .map(|(_, weight)| weight)
        .sum()
}

impl<'a> BasisSearch<'a> {
    fn new(
        environments: Vec<Arc<dyn Environment>>,
        horizon: Option<usize>,
        context: &'a Context<'a>,
    ) -> Self {
        let caches = environments.into_iter().map(TransitionCache::new).collect();
        let (basis, histories, queue) = Default::default();
        BasisSearch { transition_caches: caches, basis, histories, queue, horizon, context }
    }

    /// The weights after each initial observation, keyed by a list of it, or by the empty list.
    fn compute_initial_weights(&mut self) -> Result<WeightsByOutcome, Stop> {
        let mut initial_weights = WeightsByOutcome::default();
        for (environment_index, cache) in self.transition_caches.iter_mut().enumerate() {
            for start in cache.environment().checked_start(self.context)? {
                let observation = Value::list(cache.environment().get_initial_observation(&start));
                let state = (environment_index, cache.intern_state(&start.state));
                *initial_weights
                    .entry(observation, self.context.cell)?
                    .entry(state)
                    .or_default() += start.chance;
            }
        }
        Ok(initial_weights)
    }

    /// Searches the histories breadth first, until `find_mismatch` returns an outcome.
    fn find_difference(
        mut self,
        initial_weights: WeightsByOutcome,
        mut find_mismatch: impl FnMut(
            usize,
            &WeightsByOutcome,
        ) -> Result<Option<(Value, [Number; 2])>, Stop>,
    ) -> Result<Equivalence, Stop> {
        let (actions, is_random) =
            (self.transition_caches[0].environment().actions().to_vec(), initial_weights.len() > 1);
        for (observation, weights) in initial_weights {
            let initial_observation = observation.as_list()?.first().filter(|_| is_random).cloned();
            self.enqueue_if_independent(
                None,
                History { initial_observation, steps: Vec::new() },
                0,
                weights,
            )?;
        }
        while let Some((index, length, weights)) = self.queue.pop_front() {
            let mut is_deadlock = true;
            for (action_index, action) in actions.iter().enumerate() {
                let successors = self.compute_successors(&weights, action_index)?;
                is_deadlock &= successors.is_empty();
                if let Some((outcome, probabilities)) = find_mismatch(action_index, &successors)? {
                    let (history, action) = (self.reconstruct_history(index), Some(action.clone()));
                    let outcome = describe_outcome(&outcome);
                    return Ok(Equivalence::Distinguished(Box::new(TraceDifference {
                        history,
                        action,
                        outcome,
                        probabilities,
                    })));
                }
                for (outcome, next) in successors {
                    if let Value::Tuple(outcome) = outcome
                        && outcome[2] == false.into()
                    {
                        let step = History::default().with_step(action.clone(), outcome[0].clone());
                        self.enqueue_if_independent(Some(index), step, length + 1, next)?;
                    }
                }
            }
            if is_deadlock {
                let history = self.reconstruct_history(index).to_value().to_short_string();
                return Err(Stop::invalid(format!("no action is available after {history}")));
            }
        }
        Ok(Equivalence::Equivalent { basis_size: self.histories.len() })
    }

    fn compute_successors(
        &mut self,
        weights: &JointWeights,
        action: usize,
    ) -> Result<WeightsByOutcome, Stop> {
        let (mut successors, context) = (WeightsByOutcome::default(), self.context);
        for (environment_index, cache) in self.transition_caches.iter_mut().enumerate() {
            let entries = weights.range((environment_index, 0)..(environment_index + 1, 0));
            cache.is_available(entries.clone().map(|((_, state), _)| *state), action, context)?;
            for ((_, state), weight) in entries {
                for transition in cache.get_transitions(*state, action, context)?.iter() {
                    context.budget.charge_work(100 + 20 * weight.word_count().pow(2))?;
                    let observation = cache.get_observation(transition.observation).clone();
                    let outcome = Value::tuple([
                        observation,
                        transition.payoff.clone().into(),
                        transition.is_terminal.into(),
                    ]);
                    let next = successors
                        .entry(outcome, context.cell)?
                        .entry((environment_index, transition.next));
                    *next.or_default() += weight * &transition.probability;
                }
            }
        }
        Ok(successors)
    }

    /// Enqueues `parent` extended by `suffix`, unless `length` reaches the horizon or the basis
    /// spans `weights`.
    fn enqueue_if_independent(
        &mut self,
        parent: Option<usize>,
        suffix: History,
        length: usize,
        mut weights: JointWeights,
    ) -> Result<(), Stop> {
        if self.horizon.is_some_and(|horizon| length >= horizon) {
            return Ok(());
        }
        let sum = compute_mass(&weights, 0);
        weights.values_mut().for_each(|weight| *weight = &*weight / &sum);
        let row = weights.iter().map(|(&state, weight)| (Reverse(state), weight.clone())).collect();
        if self.basis.insert_unreduced(row, self.context)? {
            self.context.budget.charge_memory(
                400 + weights.values().map(|weight| 150 + 16 * weight.word_count()).sum::<u64>(),
            )?;
            self.queue.push_back((self.histories.len(), length, weights));
            self.histories.push((parent, suffix));
        }
        Ok(())
    }

    fn reconstruct_history(&self, index: usize) -> History {
        let ancestors = std::iter::successors(Some(&self.histories[index]), |(parent, _)| {
            Some(&self.histories[(*parent)?])
        });
        let parts: Vec<&History> = ancestors.map(|(_, suffix)| suffix).collect();
        let steps = parts.iter().rev().flat_map(|suffix| suffix.steps.iter().cloned()).collect();
        History {
            initial_observation: parts.last().and_then(|first| first.initial_observation.clone()),
            steps,
        }
    }
}

fn describe_outcome(outcome: &Value) -> String {
    let Value::Tuple(parts) = outcome else { return outcome.to_short_string() };
    let terminal_suffix = if parts.get(2) == Some(&true.into()) { ", and ending," } else { "" };
    format!(
        "observing {} with payoff {}{terminal_suffix}",
        parts[0].to_short_string(),
        parts[1].to_short_string()
    )
}
