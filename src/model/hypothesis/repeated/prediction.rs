//! Repeated episodes of an environment that reads the policy.

use std::sync::Arc;

use super::{RepeatedEnvironment, replace_observation};
use crate::diagnostic::Span;
use crate::math::Number;
use crate::model::core::{
    Context, Environment, History, Observability, Outcomes, PolicyDependent, Prediction, Start,
    Stop, Value, Weighted,
};
use crate::model::hypothesis::Predictor;

/// Repetitions of a policy-dependent environment. `policy_at(h)` reads the policy after the actual
/// earlier episodes, followed by `h`.
pub struct RepeatedPredictor(pub Predictor);

impl PolicyDependent for RepeatedPredictor {
    fn fix_prediction(&self, prediction: Arc<dyn Prediction>) -> Arc<dyn Environment> {
        let episode = self.0.fix_prediction(prediction.clone());
        match prediction.reads_only_last_observation() {
            true => Arc::new(RepeatedEnvironment::new(episode)),
            false => Arc::new(LoggedEpisodes { predictor: self.0.clone(), prediction, episode }),
        }
    }
}

/// The history so far, of which the first `episode_offset` steps belong to earlier episodes.
#[derive(Clone, Default)]
struct EpisodeLog {
    history: History,
    episode_offset: usize,
}

impl EpisodeLog {
    /// The state that holds the log, followed by the episode's `variables`.
    fn encode_state(&self, variables: &[Value]) -> Vec<Value> {
        let has_initial_observation = self.history.initial_observation.is_some();
        let log =
            [self.history.to_value(), has_initial_observation.into(), self.episode_offset.into()];
        [&log, variables].concat()
    }

    /// The inverse of [`EpisodeLog::encode_state`].
    fn decode_state(state: &[Value]) -> Result<(EpisodeLog, &[Value]), Stop> {
        let history = History::from_value(&state[0], Some(state[1].as_bool()?))?;
        let episode_offset = state[2].as_number()?.to_i64().unwrap_or_default() as usize;
        Ok((EpisodeLog { history, episode_offset }, &state[LOG_VARIABLE_COUNT..]))
    }

    /// The earlier episodes, followed by `suffix`, which is a history of one episode.
    fn prepend_to(&self, suffix: &History, observability: Observability) -> History {
        let mut steps = self.history.steps[..self.episode_offset].to_vec();
        let Some((_, observation)) = steps.last_mut() else { return suffix.clone() };
        *observation =
            replace_observation(observation, suffix.initial_observation.clone(), observability);
        steps.extend_from_slice(&suffix.steps);
        History { initial_observation: self.history.initial_observation.clone(), steps }
    }
}

const LOG_VARIABLE_COUNT: usize = 3;

/// The repeated environment under a prediction that may read the earlier episodes.
struct LoggedEpisodes {
    predictor: Predictor,
    prediction: Arc<dyn Prediction>,
    /// One episode, for the properties that do not depend on the prediction.
    episode: Arc<dyn Environment>,
}

/// Predicts within the current episode of `log`.
struct EpisodePrediction {
    predictor: Predictor,
    inner: Arc<dyn Prediction>,
    log: EpisodeLog,
    observability: Observability,
}

impl Prediction for EpisodePrediction {
    fn policy_at(&self, history: &History, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        let suffix = self.predictor.normalize_history(history)?;
        context.budget.charge_work(40 * self.log.episode_offset as u64)?;
        self.inner.policy_at(&self.log.prepend_to(&suffix, self.observability), context)
    }
}

impl LoggedEpisodes {
    /// The current episode of `log`.
    fn create_episode(&self, log: &EpisodeLog) -> Arc<dyn Environment> {
        self.predictor.fix_prediction(Arc::new(EpisodePrediction {
            predictor: self.predictor.clone(),
            inner: self.prediction.clone(),
            log: log.clone(),
            observability: self.observability(),
        }))
    }

    /// The initial distribution of the episode that follows `history`, with the log of each state.
    fn start_episode(
        &self,
        history: History,
        context: &Context<'_>,
    ) -> Result<Vec<(EpisodeLog, Start)>, Stop> {
        let log = EpisodeLog { episode_offset: history.steps.len(), history };
        let starts = self.create_episode(&log).checked_start(context)?;
        context.budget.charge_work(40 * (starts.len() * (1 + log.episode_offset)) as u64)?;
        let add_log = |start: Start| {
            let initial_observation = self.episode.get_initial_observation(&start);
            let suffix = History { initial_observation, steps: Vec::new() };
            let history = log.prepend_to(&suffix, self.observability());
            (EpisodeLog { history, episode_offset: log.episode_offset }, start)
        };
        Ok(starts.into_iter().map(add_log).collect())
    }
}

impl Environment for LoggedEpisodes {
    fn actions(&self) -> &[Value] {
        self.episode.actions()
    }

    fn start(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let starts = self.start_episode(History::default(), context)?.into_iter();
        Ok(starts
            .map(|(log, start)| Start { state: log.encode_state(&start.state), ..start })
            .collect())
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let (log, variables) = EpisodeLog::decode_state(state)?;
        let (episode, mut episode_outcomes) = (self.create_episode(&log), Outcomes::default());
        episode.checked_step(variables, action, &mut episode_outcomes, context)?;
        for (outcome, next) in episode_outcomes.iter() {
            context.budget.charge_work(100 * (1 + log.history.steps.len() as u64))?;
            let observation = episode.get_observation(outcome, next);
            let history = log.history.with_step(self.actions()[action].clone(), observation);
            let mut add_outcome = |log: EpisodeLog, probability: Number, variables: &[Value]| {
                let observation =
                    log.history.steps.last().map(|(_, observation)| observation.clone());
                outcomes.push(
                    probability,
                    outcome.payoff.clone(),
                    observation,
                    &log.encode_state(variables),
                    false,
                );
            };
            if outcome.is_terminal {
                for (log, start) in self.start_episode(history, context)? {
                    add_outcome(log, &outcome.probability * &start.chance, &start.state);
                }
            } else {
                let log = EpisodeLog { history, episode_offset: log.episode_offset };
                add_outcome(log, outcome.probability.clone(), next);
            }
        }
        Ok(())
    }

    fn observability(&self) -> Observability {
        match self.episode.observability() {
            Observability::Partial => Observability::Partial,
            Observability::Full | Observability::Mixed => Observability::Mixed,
        }
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        self.episode.observable_state(&state[LOG_VARIABLE_COUNT..])
    }

    fn describe_state(&self, state: &[Value]) -> String {
        let episode_state = self.episode.describe_state(&state[LOG_VARIABLE_COUNT..]);
        format!("{episode_state} after {}", state[0].to_short_string())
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
