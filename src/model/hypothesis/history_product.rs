//! The product of an environment and a history trie, which modifies the steps at given histories.

use std::sync::{Arc, LazyLock};

use num_traits::{One, Zero};

use super::PartialPolicy;
use super::history_trie::HistoryTrie;
use super::nirvana_state::{NIRVANA_STATE, is_nirvana_state};
use crate::diagnostic::Span;
use crate::math::Number;
use crate::model::core::{
    Context, Environment, Object, ObjectKind, Observability, Outcomes, Recipe, Start, Stop, Value,
    Weighted,
};
use crate::model::environment::extend_payoff_range;

/// The observation that terminates an episode in Nirvana. No model can construct it.
pub(super) static NIRVANA: LazyLock<Value> =
    LazyLock::new(|| Object::new(ObjectKind::Nirvana, Recipe::built_in("Nirvana", &[]), ()).into());

/// The modification, and the histories at which it applies.
pub(super) enum HistoryRule {
    /// The episode terminates on reaching this trie index.
    TerminateAt(HistoryTrie, usize),
    /// At each trie index, only the marked actions are available. If none is marked, every action
    /// terminates the episode.
    RestrictActions(HistoryTrie, Vec<Vec<bool>>),
    /// An action that contradicts the partial policy leads to [`NIRVANA`].
    Nirvana(Arc<PartialPolicy>),
    /// An action that contradicts the partial policy leads to [`NIRVANA_STATE`]. That step and every
    /// later one has this payoff.
    FiniteNirvana(Arc<PartialPolicy>, Number),
    /// The agent follows the partial policy. Where that is stochastic, the first action of its
    /// support represents the random draw, and the sampled action is paired with the observation.
    FollowPolicy(Arc<PartialPolicy>),
}

/// An environment under a [`HistoryRule`]. Its state is the trie index, followed by the inner variables.
pub(super) struct HistoryProduct {
    pub inner: Arc<dyn Environment>,
    pub rule: HistoryRule,
}

fn encode_state(index: Option<usize>, state: &[Value]) -> Vec<Value> {
    let index = index.map_or(Value::from(-1), Value::from);
    std::iter::once(index).chain(state.iter().cloned()).collect()
}

fn decode_trie_index(state: &[Value]) -> Option<usize> {
    usize::try_from(state[0].as_number().ok()?.to_i64()?).ok()
}

impl HistoryProduct {
    fn get_trie(&self) -> &HistoryTrie {
        match &self.rule {
            HistoryRule::TerminateAt(trie, _) | HistoryRule::RestrictActions(trie, _) => trie,
            HistoryRule::Nirvana(partial_policy)
            | HistoryRule::FiniteNirvana(partial_policy, _)
            | HistoryRule::FollowPolicy(partial_policy) => &partial_policy.trie,
        }
    }

    fn get_decision(&self, index: Option<usize>) -> Option<&Weighted<Value>> {
        match &self.rule {
            HistoryRule::TerminateAt(..) | HistoryRule::RestrictActions(..) => None,
            HistoryRule::Nirvana(partial_policy)
            | HistoryRule::FiniteNirvana(partial_policy, _)
            | HistoryRule::FollowPolicy(partial_policy) => partial_policy.get_decision(index),
        }
    }

    fn is_terminal_at(&self, index: Option<usize>) -> bool {
        matches!(self.rule, HistoryRule::TerminateAt(_, terminal_index) if index == Some(terminal_index))
    }

    /// Adds the inner outcomes of `action`. `action_probability` is `None` unless it was sampled.
    fn add_inner_outcomes(
        &self,
        state: &[Value],
        action: usize,
        action_probability: Option<&Number>,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let (mut inner_outcomes, action_value) = (Outcomes::default(), &self.actions()[action]);
        self.inner.checked_step(&state[1..], action, &mut inner_outcomes, context)?;
        if inner_outcomes.is_empty() && action_probability.is_some() {
            return Err(Stop::invalid(format!(
                "availability of action `{action_value}` depends on the policy"
            )));
        }
        for (outcome, next) in inner_outcomes.iter() {
            let observation = self.inner.get_observation(outcome, next);
            let index = self.get_trie().find_child(
                decode_trie_index(state),
                action_value,
                &observation,
                context.cell,
            )?;
            let (probability, observation) = match action_probability {
                Some(probability) => (
                    probability * &outcome.probability,
                    Value::tuple([action_value.clone(), observation]),
                ),
                None => (outcome.probability.clone(), observation),
            };
            let is_terminal = outcome.is_terminal || self.is_terminal_at(index);
            outcomes.push(
                probability,
                outcome.payoff.clone(),
                Some(observation),
                &encode_state(index, next),
                is_terminal,
            );
        }
        Ok(())
    }

    /// Adds the outcome that enters or stays in [`NIRVANA_STATE`].
    fn add_nirvana_outcome(&self, payoff: &Number, outcomes: &mut Outcomes) -> Result<(), Stop> {
        let observation =
            (self.observability() == Observability::Partial).then(|| NIRVANA_STATE.clone());
        let next = std::slice::from_ref(&*NIRVANA_STATE);
        outcomes.push(Number::one(), payoff.clone(), observation, next, false);
        Ok(())
    }

    fn is_available(
        &self,
        state: &[Value],
        action: usize,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        if !self.inner.has_action_guards() {
            return Ok(true);
        }
        let mut inner_outcomes = Outcomes::default();
        self.inner.checked_step(&state[1..], action, &mut inner_outcomes, context)?;
        Ok(!inner_outcomes.is_empty())
    }
}

impl Environment for HistoryProduct {
    fn actions(&self) -> &[Value] {
        self.inner.actions()
    }

    fn start(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let mut starts = self.inner.checked_start(context)?;
        for start in &mut starts {
            let index = self
                .get_trie()
                .find_root(self.inner.get_initial_observation(start).as_ref(), context.cell)?;
            start.state = encode_state(index, &start.state);
        }
        Ok(starts)
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let index = decode_trie_index(state);
        let terminal_observation = match (self.get_decision(index), &self.rule) {
            _ if self.is_terminal_at(index) => Value::from(false),
            (_, HistoryRule::RestrictActions(_, allowed))
                if index.is_some_and(|index| !allowed[index].contains(&true)) =>
            {
                Value::from(false)
            }
            (_, HistoryRule::RestrictActions(_, allowed))
                if index.is_some_and(|index| !allowed[index][action]) =>
            {
                return Ok(());
            }
            (_, HistoryRule::FiniteNirvana(_, payoff)) if is_nirvana_state(state) => {
                return self.add_nirvana_outcome(payoff, outcomes);
            }
            (None, _) => return self.add_inner_outcomes(state, action, None, outcomes, context),
            (Some(decision), _) if decision[0].0 == self.actions()[action] => {
                for (action_value, probability) in decision {
                    let action_probability = Some(probability).filter(|_| decision.len() > 1);
                    self.add_inner_outcomes(
                        state,
                        self.inner.find_action_index(action_value)?,
                        action_probability,
                        outcomes,
                        context,
                    )?;
                }
                return Ok(());
            }
            (_, HistoryRule::Nirvana(_)) if self.is_available(state, action, context)? => {
                NIRVANA.clone()
            }
            (_, HistoryRule::FiniteNirvana(_, payoff))
                if self.is_available(state, action, context)? =>
            {
                return self.add_nirvana_outcome(payoff, outcomes);
            }
            _ => return Ok(()),
        };
        outcomes.push(Number::one(), Number::zero(), Some(terminal_observation), state, true);
        Ok(())
    }

    fn observability(&self) -> Observability {
        match self.inner.observability() {
            Observability::Partial => Observability::Partial,
            Observability::Full | Observability::Mixed => Observability::Mixed,
        }
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        match is_nirvana_state(state) {
            true => NIRVANA_STATE.clone(),
            false => self.inner.observable_state(&state[1..]),
        }
    }

    fn describe_state(&self, state: &[Value]) -> String {
        match is_nirvana_state(state) {
            true => NIRVANA_STATE.to_string(),
            false => self.inner.describe_state(&state[1..]),
        }
    }

    fn payoff_range(&self, context: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        let HistoryRule::FiniteNirvana(_, payoff) = &self.rule else { return Ok(None) };
        let extend =
            |range| extend_payoff_range(range, (payoff.clone(), payoff.clone()), context.cell);
        self.inner.payoff_range(context)?.map(extend).transpose()
    }

    fn declares_observation(
        &self,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        self.inner.declares_observation(observation, context)
    }

    fn has_action_guards(&self) -> bool {
        matches!(self.rule, HistoryRule::FollowPolicy(_) | HistoryRule::RestrictActions(..))
            || self.inner.has_action_guards()
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn span(&self) -> Option<Span> {
        self.inner.span()
    }
}
