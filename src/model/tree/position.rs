//! The posterior after a history, and its Bayesian update by one step.

use indexmap::IndexMap;
use num_traits::{One, Zero};
use rustc_hash::FxBuildHasher;

use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::core::{
    Context, Environment, History, Observability, Outcomes, Start, Stop, SymbolicMap, Value,
    Weighted,
};
use crate::model::environment::attach_step_note;

/// A history, with the posterior after it.
#[derive(Clone, Debug)]
pub struct Position {
    /// The history. In a merged graph it is a shortest one, to which the probability and the return
    /// refer.
    pub history: History,
    /// The probability of the history. With no policy, it is conditional on the history's actions.
    pub chance: Number,
    /// The expected return so far, given the history.
    pub expected_return: Number,
    /// The distribution of the environment's state, given the history.
    pub belief: Weighted<Vec<Value>>,
    /// The distribution of the policy's memory, if it has one and the episode continues.
    pub memories: Weighted<Value>,
    /// Whether the episode terminates.
    pub is_terminal: bool,
    /// The policy's observation: the state of an MDP, or the last observation if there was an
    /// initial one.
    pub(super) observation: Option<Value>,
    /// The expected return so far, given the history and each state of `belief`.
    returns_by_state: Vec<Number>,
}

/// One possible observation after an action, with the resulting position.
pub(super) struct PositionBranch {
    pub observation: Value,
    pub probability: Number,
    pub payoff: Number,
    pub position: Position,
}

/// Probability-weighted sums over the outcomes that the agent cannot distinguish.
#[derive(Default)]
struct OutcomeAccumulator {
    payoff: Number,
    /// The probability and the probability-weighted return, by state.
    states: IndexMap<Vec<Value>, (Number, Number), FxBuildHasher>,
}

impl OutcomeAccumulator {
    fn add_outcome(&mut self, state: &[Value], probability: &Number, expected_return: &Number) {
        let accumulator = self.states.entry(state.to_vec()).or_default();
        accumulator.0 += probability;
        accumulator.1 += probability * expected_return;
    }

    /// The probability of these outcomes, and the position that conditions on them.
    fn to_position(&self, history: History, observation: Option<Value>) -> (Number, Position) {
        let probability: Number = self.states.values().map(|(probability, _)| probability).sum();
        let expected_return: Number =
            self.states.values().map(|(_, expected_return)| expected_return).sum();
        let position = Position {
            history,
            chance: probability.clone(),
            expected_return: expected_return / &probability,
            belief: self
                .states
                .iter()
                .map(|(state, accumulator)| (state.clone(), &accumulator.0 / &probability))
                .collect(),
            memories: Vec::new(),
            is_terminal: false,
            observation,
            returns_by_state: self
                .states
                .values()
                .map(|(probability, expected_return)| expected_return / probability)
                .collect(),
        };
        (probability, position)
    }
}

impl Position {
    /// One position for each initial observation of `starts`.
    pub(super) fn list_initial(
        environment: &dyn Environment,
        starts: &[Start],
        context: &Context<'_>,
    ) -> Result<Vec<Position>, Stop> {
        let mut groups = SymbolicMap::<(Option<Value>, OutcomeAccumulator)>::default();
        for start in starts {
            let observation = environment.get_initial_observation(start);
            let group = groups.entry(Value::list(observation.clone()), context.cell)?;
            group.0 = observation;
            group.1.add_outcome(&start.state, &start.chance, &Number::zero());
        }
        // The history of an MDP omits a deterministic initial state.
        let has_initial_observation =
            environment.observability() == Observability::Partial || groups.len() > 1;
        let position =
            |(_, (observation, accumulator)): (Value, (Option<Value>, OutcomeAccumulator))| {
                let history = History {
                    initial_observation: observation.clone().filter(|_| has_initial_observation),
                    steps: Vec::new(),
                };
                accumulator.to_position(history, observation).1
            };
        Ok(groups.into_iter().map(position).collect())
    }

    /// The probability that the state satisfies `predicate`, and the position conditioned on that.
    pub(super) fn condition_on_states(
        &self,
        predicate: impl Fn(&[Value]) -> bool,
    ) -> Option<(Number, Position)> {
        let mut accumulator = OutcomeAccumulator::default();
        for ((state, probability), expected_return) in
            self.belief.iter().zip(&self.returns_by_state)
        {
            if predicate(state) {
                accumulator.add_outcome(state, probability, expected_return);
            }
        }
        if accumulator.states.is_empty() {
            return None;
        }
        let (probability, mut position) =
            accumulator.to_position(self.history.clone(), self.observation.clone());
        position.chance *= &self.chance;
        Some((probability, position))
    }

    /// The branches of `action`; empty if it is not available. The step's payoff is multiplied by
    /// `weight` in the return.
    pub(super) fn compute_branches(
        &self,
        environment: &dyn Environment,
        action: usize,
        weight: &Number,
        context: &Context<'_>,
    ) -> Result<Vec<PositionBranch>, Stop> {
        let (mut outcomes, mut enabled_count) = (Outcomes::default(), 0);
        let mut groups = SymbolicMap::<(Option<(Value, bool)>, OutcomeAccumulator)>::default();
        for ((state, state_probability), expected_return) in
            self.belief.iter().zip(&self.returns_by_state)
        {
            let step_result = environment.checked_step(state, action, &mut outcomes, context);
            step_result.map_err(|error| attach_step_note(error, environment, state, action))?;
            enabled_count += usize::from(!outcomes.is_empty());
            for (outcome, next) in outcomes.iter() {
                let observation = environment.get_observation(outcome, next);
                let key = Value::tuple([observation.clone(), outcome.is_terminal.into()]);
                let (label, accumulator) = groups.entry(key, context.cell)?;
                let probability = state_probability * &outcome.probability;
                context.budget.charge_work(
                    500 + 20 * (probability.word_count() + expected_return.word_count()).pow(2),
                )?;
                *label = Some((observation, outcome.is_terminal));
                accumulator.payoff += &probability * &outcome.payoff;
                accumulator.add_outcome(
                    next,
                    &probability,
                    &(expected_return + weight * &outcome.payoff),
                );
            }
        }
        let action = &environment.actions()[action];
        if enabled_count > 0 && enabled_count < self.belief.len() {
            let message = format!("availability of action `{action}` depends on the hidden state");
            return Err(Diagnostic::new(message).with_span(environment.span()).into());
        }
        let groups =
            groups.into_iter().filter_map(|(_, (label, accumulator))| Some((label?, accumulator)));
        let branches = groups.map(|((observation, is_terminal), accumulator)| {
            let history = self.history.with_step(action.clone(), observation.clone());
            let (probability, mut position) = accumulator.to_position(history, None);
            position.observation = match environment.observability() {
                Observability::Partial => self.observation.as_ref().map(|_| observation.clone()),
                Observability::Full | Observability::Mixed => {
                    Some(environment.observable_state(&position.belief[0].0))
                }
            };
            position.chance *= &self.chance;
            position.is_terminal = is_terminal;
            PositionBranch {
                observation,
                payoff: accumulator.payoff / &probability,
                probability,
                position,
            }
        });
        Ok(branches.collect())
    }

    /// The state, if the belief is a point mass.
    pub fn get_known_state(&self) -> Option<&[Value]> {
        self.belief
            .iter()
            .find(|(_, probability)| probability.is_one())
            .map(|(state, _)| &state[..])
    }
}
