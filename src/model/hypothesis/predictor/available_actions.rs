//! The available actions after a history of a policy-dependent environment.

use std::sync::Arc;

use super::Predictor;
use super::partial_policy_search::make_point_masses;
use super::predictions::PartialPrediction;
use crate::math::Number;
use crate::model::core::{Context, History, Stop, Value};
use crate::model::environment::TransitionCache;
use crate::model::hypothesis::PartialPolicy;

impl Predictor {
    /// The actions that are available after `history` under some policy; all, if no policy reaches
    /// it.
    pub(super) fn list_available_actions(
        &self,
        history: &History,
        context: &Context<'_>,
    ) -> Result<Vec<Value>, Stop> {
        if !self.has_action_guards {
            return Ok(self.actions.to_vec());
        }
        // The prediction at `history` may be what makes it reachable, so only the earlier steps are
        // constrained.
        let available = |prediction: Arc<PartialPrediction>| {
            let mut constrained =
                TransitionCache::new(self.constrain_to_prediction(prediction.clone()));
            let mut unconstrained =
                TransitionCache::new(self.environment.fix_prediction(prediction));
            let continuing = constrained.compute_forward_weights(history, context)?.continuing;
            let states: Vec<u32> = continuing
                .iter()
                .map(|(state, _)| {
                    unconstrained.intern_state(&constrained.get_variables(*state)[1..])
                })
                .collect();
            let is_available =
                |action| unconstrained.is_available(states.iter().copied(), action, context);
            (0..self.actions.len()).map(is_available).collect::<Result<Vec<bool>, Stop>>()
        };
        let results = self.search_partial_policies(
            PartialPolicy::default(),
            |_| Ok(make_point_masses(&self.actions)),
            available,
            context,
        )?;
        let mut rows: Vec<Vec<bool>> = results.into_iter().map(|(_, row)| row).collect();
        if !rows.iter().flatten().any(|&is_available| is_available) {
            rows = self.probe_under_uniform_prediction(history, context)?;
        }
        let allowed = |action: usize| rows.iter().any(|row| row[action]);
        let is_unreachable = !(0..self.actions.len()).any(allowed);
        let selected = self
            .actions
            .iter()
            .enumerate()
            .filter(|(action, _)| is_unreachable || allowed(*action));
        Ok(selected.map(|(_, action)| action.clone()).collect())
    }

    /// Whether each action is available after `history` if every prediction is uniform. A history in
    /// which a prediction differs from the action may be reachable only so. There is no row if such
    /// a prediction is an error.
    fn probe_under_uniform_prediction(
        &self,
        history: &History,
        context: &Context<'_>,
    ) -> Result<Vec<Vec<bool>>, Stop> {
        let probability = Number::from(self.actions.len()).reciprocal();
        let uniform = self.actions.iter().map(|action| (action.clone(), probability.clone()));
        let probe = |prediction: Arc<PartialPrediction>| {
            let mut cache = TransitionCache::new(self.environment.fix_prediction(prediction));
            let states = cache.compute_forward_weights(history, context)?.continuing;
            let is_available = |action| {
                cache.is_available(states.iter().map(|(state, _)| *state), action, context)
            };
            (0..self.actions.len()).map(is_available).collect::<Result<Vec<bool>, Stop>>()
        };
        let list_decisions = |_: &History| Ok(vec![uniform.clone().collect()]);
        match self.search_partial_policies(PartialPolicy::default(), list_decisions, probe, context)
        {
            Err(Stop::Invalid(_)) => Ok(Vec::new()),
            results => Ok(results?.into_iter().map(|(_, row)| row).collect()),
        }
    }
}
