//! The restart problem of a Markov reward process, whose value gives its Gittins index.

use std::sync::Arc;

use num_traits::One;

use crate::diagnostic::Span;
use crate::math::Number;
use crate::model::core::{Context, Environment, Observability, Outcomes, Start, Stop, Value};

/// The index of the action `restart`.
const RESTART_ACTION: usize = 1;

/// An arm with two actions: `continue` takes the arm's step, and `restart` takes its step from a
/// new draw of the initial state. It never terminates: where the arm does, the agent observes that,
/// and the state is drawn again.
pub struct RestartEnvironment {
    arm: Arc<dyn Environment>,
    starts: Vec<Start>,
    actions: [Value; 2],
}

impl RestartEnvironment {
    /// The restart problem of the first action of `arm`. All `starts` must have the same initial
    /// observation.
    pub fn new(arm: Arc<dyn Environment>, starts: Vec<Start>) -> RestartEnvironment {
        RestartEnvironment { arm, starts, actions: ["continue", "restart"].map(Value::symbol) }
    }

    /// Adds the arm's outcomes from `state` to `outcomes`, with probabilities scaled by `weight`.
    fn add_arm_outcomes(
        &self,
        state: &[Value],
        weight: &Number,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let mut arm_outcomes = Outcomes::default();
        self.arm.checked_step(state, 0, &mut arm_outcomes, context)?;
        if arm_outcomes.is_empty() {
            return Err(Stop::from_deadlock(self.arm.describe_state(state)));
        }
        for (outcome, next) in arm_outcomes.iter() {
            let observation = (self.observability() == Observability::Partial).then(|| {
                Value::tuple([self.arm.get_observation(outcome, next), outcome.is_terminal.into()])
            });
            let mut add_outcome = |probability: Number, next: &[Value]| {
                outcomes.push(
                    probability,
                    outcome.payoff.clone(),
                    observation.clone(),
                    next,
                    false,
                );
            };
            let probability = weight * &outcome.probability;
            if outcome.is_terminal {
                self.starts
                    .iter()
                    .for_each(|start| add_outcome(&probability * &start.chance, &start.state));
            } else {
                add_outcome(probability, next);
            }
        }
        Ok(())
    }
}

impl Environment for RestartEnvironment {
    fn actions(&self) -> &[Value] {
        &self.actions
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
        if action != RESTART_ACTION {
            return self.add_arm_outcomes(state, &Number::one(), outcomes, context);
        }
        self.starts.iter().try_for_each(|start| {
            self.add_arm_outcomes(&start.state, &start.chance, outcomes, context)
        })
    }

    fn observability(&self) -> Observability {
        match self.arm.observability() {
            Observability::Full => Observability::Full,
            Observability::Partial | Observability::Mixed => Observability::Partial,
        }
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        self.arm.observable_state(state)
    }

    fn describe_state(&self, state: &[Value]) -> String {
        self.arm.describe_state(state)
    }

    fn payoff_range(&self, context: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        self.arm.payoff_range(context)
    }

    fn may_terminate(&self) -> bool {
        false
    }

    fn has_action_guards(&self) -> bool {
        false
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn span(&self) -> Option<Span> {
        self.arm.span()
    }
}
