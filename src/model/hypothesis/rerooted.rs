//! An environment with a replaced initial distribution.

use std::sync::Arc;

use crate::diagnostic::Span;
use crate::math::Number;
use crate::model::core::{Context, Environment, Observability, Outcomes, Start, Stop, Value};

/// The environment `inner` from `starts`, whose probabilities are positive and sum to 1.
pub(super) struct RerootedEnvironment {
    pub inner: Arc<dyn Environment>,
    pub starts: Vec<Start>,
}

impl Environment for RerootedEnvironment {
    fn actions(&self) -> &[Value] {
        self.inner.actions()
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        Ok(self.starts.clone())
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        self.inner.checked_step(state, action, outcomes, context)
    }

    fn observability(&self) -> Observability {
        self.inner.observability()
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        self.inner.observable_state(state)
    }

    fn describe_state(&self, state: &[Value]) -> String {
        self.inner.describe_state(state)
    }

    fn payoff_range(&self, context: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        self.inner.payoff_range(context)
    }

    fn declares_observation(
        &self,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        self.inner.declares_observation(observation, context)
    }

    fn has_action_guards(&self) -> bool {
        self.inner.has_action_guards()
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn span(&self) -> Option<Span> {
        self.inner.span()
    }
}
