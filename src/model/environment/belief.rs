//! Beliefs over the hidden state, and their Bayesian update.

use std::collections::BTreeMap;

use num_traits::Zero;

use super::TransitionCache;
use super::bayes_filter::compute_weighted_sum;
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::core::{
    Context, History, Observability, Start, Stop, SymbolicMap, Value, Weighted,
    estimate_reduction_work, normalize,
};

/// The probabilities of a [`TransitionCache`]'s states, in ascending order of state. They sum to 1.
pub type Belief = Weighted<u32>;

/// The outcomes of a step that have the same observation and termination flag.
#[derive(Clone, Debug)]
pub struct BeliefBranch {
    /// The observation.
    pub observation: Value,
    /// Whether the episode terminates.
    pub is_terminal: bool,
    /// The joint probability of the observation and the termination flag.
    pub probability: Number,
    /// The expected payoff, conditional on the branch.
    pub payoff: Number,

    /// The posterior belief, conditional on the branch.
    pub belief: Belief,
}

/// The result of the forward algorithm: the probability of a history, given its actions.
#[derive(Clone, Debug, Default)]
pub struct ForwardWeights<T> {
    /// The joint probability of the history and each state in which the episode continues.
    pub continuing: Weighted<T>,
    /// The probability that the history occurs and its last step terminates the episode.
    pub terminated: Number,
}

impl<T> ForwardWeights<T> {
    /// The probability of the history.
    pub fn total_probability(&self) -> Number {
        self.continuing.iter().fold(self.terminated.clone(), |sum, (_, weight)| sum + weight)
    }

    /// The posterior over states, given that `history` occurred and the episode continues.
    pub fn into_posterior(mut self, history: &History) -> Result<Weighted<T>, Stop> {
        if self.continuing.is_empty() && !self.terminated.is_zero() {
            let history = history.to_value().to_short_string();
            return Err(Stop::invalid(format!(
                "the episode has terminated after the history {history}"
            )));
        }
        if self.continuing.is_empty() {
            return Err(history.make_zero_probability_error());
        }
        normalize(&mut self.continuing);
        Ok(self.continuing)
    }
}

impl TransitionCache {
    /// The initial beliefs of `starts`, one for each initial observation, with their probabilities.
    pub fn compute_initial_beliefs(
        &mut self,
        starts: &[Start],
        context: &Context<'_>,
    ) -> Result<Weighted<(Option<Value>, Belief)>, Stop> {
        let mut groups = SymbolicMap::<(Option<Value>, BTreeMap<u32, Number>)>::default();
        for start in starts {
            let observation = self.environment().get_initial_observation(start);
            let group = groups.entry(Value::list(observation.clone()), context.cell)?;
            group.0 = observation;
            *group.1.entry(self.intern_state(&start.state)).or_default() += &start.chance;
        }
        let initial_beliefs = groups.into_iter().map(|(_, (observation, weights))| {
            let mut belief: Belief = weights.into_iter().collect();
            let probability = normalize(&mut belief);
            ((observation, belief), probability)
        });
        Ok(initial_beliefs.collect())
    }

    /// The branches of `action` from `belief`, in discovery order; empty if it is not available.
    ///
    /// `belief` need not be normalised: the probabilities of the branches have the same sum as its
    /// weights.
    pub fn compute_branches(
        &mut self,
        belief: &[(u32, Number)],
        action: usize,
        context: &Context<'_>,
    ) -> Result<Vec<BeliefBranch>, Stop> {
        let filter = self.get_filter(belief, action, context)?;
        let mut branches = Vec::with_capacity(filter.branches.len());
        for filter_branch in &filter.branches {
            let mut next = filter_branch.compute_weights(belief, context.budget)?;
            context.budget.charge_work(
                next.iter().map(|(_, weight)| estimate_reduction_work(weight)).sum(),
            )?;
            let probability = normalize(&mut next) / &filter.denominator;
            branches.push(BeliefBranch {
                observation: filter_branch.observation.clone(),
                is_terminal: filter_branch.is_terminal,
                payoff: compute_weighted_sum(belief, &filter_branch.payoffs) / &probability,
                probability,

                belief: next,
            });
        }
        Ok(branches)
    }

    /// Parses `value` as a history of this environment, including any initial observation.
    pub fn read_history(&mut self, value: &Value, context: &Context<'_>) -> Result<History, Stop> {
        let starts = self.environment().checked_start(context)?;
        let initial_beliefs = self.compute_initial_beliefs(&starts, context)?;
        let Value::List(items) = value else { return Err(value.make_type_error("a history")) };
        let observability = self.environment().observability();
        let list_observations =
            || initial_beliefs.iter().filter_map(|((observation, _), _)| observation.as_ref());
        let needs_initial_observation = match observability {
            Observability::Partial => list_observations().count() > 0,
            Observability::Full | Observability::Mixed => list_observations().count() > 1,
        };
        let has_initial_observation = needs_initial_observation
            && list_observations().any(|observation| Some(observation) == items.first());
        let history = History::from_value(value, has_initial_observation.then_some(true))?;
        // The later states of an MDP make its initial state redundant, so that may be omitted.
        if needs_initial_observation
            && observability != Observability::Full
            && history.initial_observation.is_none()
            && !items.is_empty()
        {
            let example =
                list_observations().next().map(Value::to_short_string).unwrap_or_default();
            return Err(Diagnostic::new("this history lacks the initial observation")
                .with_help(format!("start it with the initial observation, as in [{example}, ...]"))
                .into());
        }
        if let (Some(initial_observation), true, Observability::Partial) =
            (&history.initial_observation, needs_initial_observation, observability)
        {
            self.environment().check_observation(initial_observation, context)?;
        }
        for (action, observation) in &history.steps {
            self.environment().find_action_index(action)?;
            self.environment().check_observation(observation, context)?;
        }
        self.resolve_history(history, &starts, context)
    }

    /// The initial states that match the initial observation of `history`, without renormalisation.
    pub fn list_matching_starts(
        &self,
        history: &History,
        context: &Context<'_>,
    ) -> Result<Vec<Start>, Stop> {
        let mut matching_starts = Vec::new();
        for start in self.environment().checked_start(context)? {
            let is_match = match (
                &history.initial_observation,
                self.environment().get_initial_observation(&start),
            ) {
                (None, _) => true,
                (Some(initial_observation), Some(observation)) => {
                    initial_observation.is_identical(&observation, context.cell)?
                }
                (Some(initial_observation), None) => {
                    let initial_observation = initial_observation.to_short_string();
                    return Err(Diagnostic::new(format!(
                        "{initial_observation} is not an (action, observation) pair"
                    ))
                    .with_note("this environment has no initial observation")
                    .into());
                }
            };
            matching_starts.extend(is_match.then_some(start));
        }
        Ok(matching_starts)
    }

    /// Runs the forward algorithm on `history`. An unavailable action gives probability 0.
    pub fn compute_forward_weights(
        &mut self,
        history: &History,
        context: &Context<'_>,
    ) -> Result<ForwardWeights<u32>, Stop> {
        let mut forward_weights = ForwardWeights::default();
        for start in self.list_matching_starts(history, context)? {
            forward_weights.continuing.push((self.intern_state(&start.state), start.chance));
        }
        for (action, observation) in &history.steps {
            let action = self.environment().find_action_index(action)?;
            let previous = std::mem::take(&mut forward_weights);
            let mut continuing = BTreeMap::<u32, Number>::new();
            for (state, weight) in &previous.continuing {
                for transition in self.get_transitions(*state, action, context)?.iter() {
                    if self
                        .get_observation(transition.observation)
                        .is_identical(observation, context.cell)?
                    {
                        *match transition.is_terminal {
                            true => &mut forward_weights.terminated,
                            false => continuing.entry(transition.next).or_default(),
                        } += weight * &transition.probability;
                    }
                }
            }
            forward_weights.continuing = continuing.into_iter().collect();
        }
        Ok(forward_weights)
    }

    /// The state distribution after `history`, given that it occurred and the episode continues.
    pub fn compute_starts_after(
        &mut self,
        history: &History,
        context: &Context<'_>,
    ) -> Result<Vec<Start>, Stop> {
        let mut starts = self.list_matching_starts(history, context)?;
        let Some((_, last_observation)) = history.steps.last() else {
            let sum: Number = starts.iter().map(|start| start.chance.clone()).sum();
            starts.iter_mut().for_each(|start| start.chance = &start.chance / &sum);
            return if starts.is_empty() {
                Err(history.make_zero_probability_error())
            } else {
                Ok(starts)
            };
        };
        let initial_observation =
            starts.iter().any(|start| start.opening.is_some()).then(|| last_observation.clone());
        let belief = self.compute_forward_weights(history, context)?.into_posterior(history)?;
        let start = |(state, probability)| Start {
            chance: probability,
            state: self.get_variables(state),
            opening: initial_observation.clone(),
        };
        Ok(belief.into_iter().map(start).collect())
    }

    /// A description of `belief`, for proofs and messages.
    pub fn describe_belief(&self, belief: &[(u32, Number)]) -> String {
        let describe_state =
            |state: u32| self.environment().describe_state(&self.get_variables(state));
        match belief {
            [(only, _)] => describe_state(*only),
            entries => {
                let entries =
                    entries.iter().map(|(state, p)| format!("{}: {p}", describe_state(*state)));
                format!("{{{}}}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }
}
