//! The implementations of `policy_at` that a [`Predictor`] fixes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use num_traits::One;

use super::Predictor;
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::core::{Context, History, Policy, Prediction, Stop, Value, View, Weighted};
use crate::model::hypothesis::PartialPolicy;
use crate::model::policy::MemoryDistribution;

/// Predicts by a partial policy, and records the first history at which that is undefined.
pub(super) struct PartialPrediction {
    pub predictor: Predictor,
    pub partial_policy: Arc<PartialPolicy>,
    pub missing_history: Mutex<Option<History>>,
}

/// Predicts one action after every history, and records whether it was called.
pub(super) struct ConstantPrediction {
    action: Value,
    pub is_called: AtomicBool,
}

/// Predicts by a policy.
pub(super) struct PolicyPrediction(pub Predictor, pub Arc<dyn Policy>);

impl ConstantPrediction {
    pub fn new(action: &Value) -> Arc<ConstantPrediction> {
        Arc::new(ConstantPrediction { action: action.clone(), is_called: AtomicBool::new(false) })
    }
}

impl Prediction for ConstantPrediction {
    fn policy_at(&self, _: &History, _: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        self.is_called.store(true, Ordering::Relaxed);
        Ok(vec![(self.action.clone(), Number::one())])
    }
}

impl Prediction for PartialPrediction {
    fn policy_at(&self, history: &History, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        let history = self.predictor.normalize_history(history)?;
        if let Some(decision) =
            self.partial_policy.get_decision(self.partial_policy.trie.find(&history, context.cell)?)
        {
            return Ok(decision.clone());
        }
        let error = Stop::undecided(format!("no prediction was fixed for policy_at({history})"));
        if let Ok(mut missing_history) = self.missing_history.lock() {
            *missing_history = Some(history);
        }
        Err(error)
    }
}

impl Prediction for PolicyPrediction {
    fn reads_only_last_observation(&self) -> bool {
        !self.1.has_memory() && !self.0.has_action_guards
    }

    fn policy_at(&self, history: &History, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        let PolicyPrediction(predictor, policy) = self;
        let history = predictor.normalize_history(history)?;
        let mut prefix =
            History { initial_observation: history.initial_observation.clone(), steps: Vec::new() };
        let mut memory_distribution = MemoryDistribution::new(&**policy, context)?;
        for (action, observation) in &history.steps {
            let (policy_observation, available) =
                (predictor.get_observation_after(&prefix), || {
                    predictor.list_available_actions(&prefix, context)
                });
            memory_distribution = memory_distribution.condition_on_step(
                &View { seen: policy_observation.as_ref(), available: &available },
                action,
                observation,
                context,
            )?;
            prefix.steps.push((action.clone(), observation.clone()));
        }
        let (policy_observation, available) = (
            predictor.get_observation_after(&history),
            predictor.list_available_actions(&history, context)?,
        );
        let decision = memory_distribution.compute_action_distribution(
            &View { seen: policy_observation.as_ref(), available: &|| Ok(available.clone()) },
            context,
        )?;
        if let Some((action, _)) = decision.iter().find(|(action, _)| !available.contains(action)) {
            let message =
                format!("the policy may choose {action}, which is not available after {history}");
            return Err(Diagnostic::new(message)
                .with_help("choose from `available`")
                .with_span(policy.span())
                .into());
        }
        // Sorted by action, as in a partial policy, so that the order carries no information.
        let mut decision: Weighted<Value> = decision.into_iter().collect();
        decision
            .sort_by_key(|(action, _)| available.iter().position(|candidate| candidate == action));
        Ok(decision)
    }
}
