//! The ordinary environments that result from fixing the prediction of a policy-dependent one.

mod available_actions;
mod partial_policy_search;
mod predictions;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::history_product::{HistoryProduct, HistoryRule};
use super::{AMeasure, PartialPolicy};
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::core::{
    Context, Environment, History, NoPrediction, Observability, Policy, PolicyDependent,
    Prediction, Stop, SymbolicMap, Value, Weighted,
};
use predictions::{ConstantPrediction, PartialPrediction, PolicyPrediction};

/// A policy-dependent environment, with its properties that do not depend on the prediction.
#[derive(Clone)]
pub struct Predictor {
    environment: Arc<dyn PolicyDependent>,
    actions: Arc<[Value]>,
    /// The possible initial observations. If `start` reads the policy, there may be others.
    initial_observations: Arc<[Value]>,
    reads_policy_in_start: bool,
    is_mdp: bool,
    has_action_guards: bool,
}

impl Predictor {
    /// Reads the actions and the initial observations of `policy_dependent`.
    pub fn new(
        policy_dependent: Arc<dyn PolicyDependent>,
        context: &Context<'_>,
    ) -> Result<Predictor, Stop> {
        let actions = policy_dependent.fix_prediction(Arc::new(NoPrediction)).actions().to_vec();
        let prediction = ConstantPrediction::new(&actions[0]);
        let environment = policy_dependent.fix_prediction(prediction.clone());
        let mut observations = SymbolicMap::<()>::default();
        for start in environment.checked_start(context)? {
            if let Some(observation) = environment.get_initial_observation(&start) {
                observations.entry(observation, context.cell)?;
            }
        }
        Ok(Predictor {
            environment: policy_dependent,
            actions: actions.into(),
            initial_observations: observations
                .into_iter()
                .map(|(observation, ())| observation)
                .collect(),
            reads_policy_in_start: prediction.is_called.load(Ordering::Relaxed),
            is_mdp: environment.observability() != Observability::Partial,
            has_action_guards: environment.has_action_guards(),
        })
    }

    /// An environment that can parse histories: its `start` runs without a policy.
    pub fn create_history_parser(&self) -> Arc<dyn Environment> {
        match self.reads_policy_in_start {
            true => self.fix_prediction(ConstantPrediction::new(&self.actions[0])),
            false => self.constrain_to_partial_policy(&Arc::default()),
        }
    }

    /// The environment in which `prediction` evaluates `policy_at`.
    pub(super) fn fix_prediction(&self, prediction: Arc<dyn Prediction>) -> Arc<dyn Environment> {
        self.environment.fix_prediction(prediction)
    }

    /// The environment whose prediction is `policy`.
    pub fn fix_policy(&self, policy: Arc<dyn Policy>) -> Arc<dyn Environment> {
        self.environment.fix_prediction(Arc::new(PolicyPrediction(self.clone(), policy)))
    }

    /// The environment whose prediction is `partial_policy`.
    pub fn fix_partial_policy(&self, partial_policy: &Arc<PartialPolicy>) -> Arc<dyn Environment> {
        self.environment.fix_prediction(self.make_prediction(partial_policy))
    }

    /// The environment whose prediction is `partial_policy`, with the agent constrained to follow
    /// it.
    pub fn constrain_to_partial_policy(
        &self,
        partial_policy: &Arc<PartialPolicy>,
    ) -> Arc<dyn Environment> {
        self.constrain_to_prediction(self.make_prediction(partial_policy))
    }

    /// The member whose prediction is the deterministic `partial_policy`, and in which an action
    /// that contradicts it leads to Nirvana.
    pub fn build_nirvana_member(
        &self,
        name: String,
        key: Value,
        partial_policy: &Arc<PartialPolicy>,
    ) -> AMeasure {
        let constrained = HistoryProduct {
            inner: self.fix_partial_policy(partial_policy),
            rule: HistoryRule::Nirvana(partial_policy.clone()),
        };
        let nirvana_depth = partial_policy
            .decisions()
            .map(|(history, _)| history.steps.len() + 1)
            .max()
            .unwrap_or(0);
        AMeasure { nirvana_depth, ..AMeasure::from_environment(name, key, Arc::new(constrained)) }
    }

    /// The environment whose prediction is the deterministic `partial_policy`. The first step that
    /// contradicts it, and every later step, pays `payoff`.
    pub fn fix_answers(
        &self,
        partial_policy: &Arc<PartialPolicy>,
        payoff: &Number,
    ) -> Arc<dyn Environment> {
        Arc::new(HistoryProduct {
            inner: self.fix_partial_policy(partial_policy),
            rule: HistoryRule::FiniteNirvana(partial_policy.clone(), payoff.clone()),
        })
    }

    /// The result of `policy_at(history)` for `policy`.
    pub fn predict_action(
        &self,
        policy: &Arc<dyn Policy>,
        history: &History,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        PolicyPrediction(self.clone(), policy.clone()).policy_at(history, context)
    }

    /// The actions, in declaration order.
    pub fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn make_prediction(&self, partial_policy: &Arc<PartialPolicy>) -> Arc<PartialPrediction> {
        Arc::new(PartialPrediction {
            predictor: self.clone(),
            partial_policy: partial_policy.clone(),
            missing_history: Mutex::default(),
        })
    }

    fn constrain_to_prediction(&self, prediction: Arc<PartialPrediction>) -> Arc<dyn Environment> {
        prediction
            .partial_policy
            .constrain_environment(self.environment.fix_prediction(prediction.clone()))
    }

    /// `history` with its initial observation made explicit, so that its representation is unique.
    pub(super) fn normalize_history(&self, history: &History) -> Result<History, Stop> {
        if let Some((action, _)) =
            history.steps.iter().find(|(action, _)| !self.actions.contains(action))
        {
            return Err(action.make_type_error("an action"));
        }
        match (&history.initial_observation, &self.initial_observations[..]) {
            (None, [only]) if !self.reads_policy_in_start => {
                Ok(History { initial_observation: Some(only.clone()), ..history.clone() })
            }
            (None, [example, ..]) => {
                Err(Diagnostic::new("this history lacks the initial observation")
                    .with_help(format!(
                        "start it with the initial observation, as in [{}, ...]",
                        example.to_short_string()
                    ))
                    .into())
            }
            (Some(initial_observation), []) => {
                Err(initial_observation.make_type_error("an (action, observation) pair"))
            }
            _ => Ok(history.clone()),
        }
    }

    /// The policy's observation after `history`, which must be normalised.
    fn get_observation_after(&self, history: &History) -> Option<Value> {
        match history.steps.last() {
            Some((_, Value::Tuple(pair))) if self.is_mdp => pair.first().cloned(),
            Some((_, last_observation)) => {
                history.initial_observation.as_ref().map(|_| last_observation.clone())
            }
            None => history.initial_observation.clone(),
        }
    }
}
