//! Repeated episodes: on termination, the model restarts within the same step.

mod adversary;
mod prediction;

use std::sync::Arc;

use crate::diagnostic::Span;
use crate::math::Number;
use crate::model::core::{
    Adversary, Context, Environment, Observability, Outcomes, Start, Stop, SymbolicMap, Value,
};
use adversary::EpisodeChoice;
pub use adversary::RepeatedGame;
pub use prediction::RepeatedPredictor;

/// An environment that starts a new episode whenever one terminates.
pub struct RepeatedEnvironment {
    episode: Arc<dyn Environment>,
    /// The adversary's choice of each initial distribution. Without one, it is that of `episode`.
    choice: Option<(EpisodeChoice, Arc<dyn Adversary>)>,
}

impl RepeatedEnvironment {
    /// Independent repetitions of `episode`.
    pub fn new(episode: Arc<dyn Environment>) -> RepeatedEnvironment {
        RepeatedEnvironment { episode, choice: None }
    }

    /// The initial distribution of an episode. The adversary chooses separately for each
    /// `ending_index`.
    fn start_episode(
        &self,
        ending_index: usize,
        context: &Context<'_>,
    ) -> Result<Vec<Start>, Stop> {
        match &self.choice {
            Some((choice, adversary)) => choice.list_starts(adversary, ending_index, context),
            None => self.episode.checked_start(context),
        }
    }
}

/// The observation of a step that restarts: the new episode's `initial` observation replaces the
/// step's `observation`. In an MDP it replaces the state, and the payoff remains.
fn replace_observation(
    observation: &Value,
    initial: Option<Value>,
    observability: Observability,
) -> Value {
    match (initial, observation) {
        (None, _) => observation.clone(),
        (Some(state), Value::Tuple(pair)) if observability != Observability::Partial => {
            Value::tuple([state, pair[1].clone()])
        }
        (Some(initial), _) => initial,
    }
}

impl Environment for RepeatedEnvironment {
    fn actions(&self) -> &[Value] {
        self.episode.actions()
    }

    fn start(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop> {
        self.start_episode(0, context)
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let (mut episode_outcomes, observability) = (Outcomes::default(), self.observability());
        self.episode.checked_step(state, action, &mut episode_outcomes, context)?;
        // An ending is the part of a terminal outcome that stays in the history. The next episode
        // starts after it, so the adversary sees it.
        let (mut endings, mut is_replaced) = (SymbolicMap::<()>::default(), false);
        for (outcome, next) in episode_outcomes.iter() {
            let (probability, payoff) = (&outcome.probability, &outcome.payoff);
            if !outcome.is_terminal {
                outcomes.push(
                    probability.clone(),
                    payoff.clone(),
                    outcome.observation.clone(),
                    next,
                    false,
                );
                continue;
            }
            let ending_index = match &outcome.observation {
                _ if is_replaced || self.choice.is_none() => 0,
                Some(observation) if observability == Observability::Partial => {
                    endings.find_or_insert_with(observation.clone(), context.cell, || ())?
                }
                _ => endings.find_or_insert_with(payoff.clone().into(), context.cell, || ())?,
            };
            for start in self.start_episode(ending_index, context)? {
                let is_partial = observability == Observability::Partial;
                is_replaced |= is_partial && start.opening.is_some();
                let observation =
                    outcome.observation.as_ref().filter(|_| is_partial).map(|observation| {
                        replace_observation(observation, start.opening, observability)
                    });
                context.budget.charge_work(40)?;
                outcomes.push(
                    probability * &start.chance,
                    payoff.clone(),
                    observation,
                    &start.state,
                    false,
                );
            }
        }
        Ok(())
    }

    fn observability(&self) -> Observability {
        self.episode.observability()
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        self.episode.observable_state(state)
    }

    fn describe_state(&self, state: &[Value]) -> String {
        self.episode.describe_state(state)
    }

    fn resolve_state(&self, name: &Value, context: &Context<'_>) -> Result<Vec<Value>, Stop> {
        self.episode.resolve_state(name, context)
    }

    fn payoff_range(&self, context: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        self.episode.payoff_range(context)
    }

    fn may_terminate(&self) -> bool {
        false
    }

    fn has_action_guards(&self) -> bool {
        self.episode.has_action_guards()
    }

    fn declares_observation(
        &self,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        self.episode.declares_observation(observation, context)
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn assumptions(&self) -> Vec<String> {
        self.episode.assumptions()
    }

    fn span(&self) -> Option<Span> {
        self.episode.span()
    }
}
