//! A policy-dependent environment with an objective, and its value under a partial policy.

use std::sync::Arc;

use super::{constrain_to_partial_policy, create_predictor};
use crate::analysis::context::{AnalysisContext, encode_objective, impl_key_part_by_value};
use crate::analysis::expected_return;
use crate::analysis::rooted_environment::{InitialCondition, InitialOptions, RootedEnvironment};
use crate::math::Real;
use crate::model::hypothesis::{PartialPolicy, Predictor};
use crate::model::{History, Objective, Stop, TransitionCache, Value};

/// The policy-dependent environment `mu` under `objective`, conditioned on the history `after`.
#[derive(Clone)]
pub struct PolicyDependentProblem {
    pub(super) mu: Value,
    pub(super) predictor: Predictor,
    pub(super) objective: Objective,
    pub(super) after: Option<History>,
}

impl_key_part_by_value!(PolicyDependentProblem, PolicyDependentProblem::to_key);

impl PolicyDependentProblem {
    pub(super) fn new(
        analysis: &AnalysisContext<'_>,
        mu: &Value,
        initial: InitialOptions<'_>,
        objective: &Objective,
    ) -> Result<PolicyDependentProblem, Stop> {
        if initial.from.is_some() {
            return Err(Stop::invalid(format!(
                "{} queries the policy by history, so it requires `after:`, not `from:`",
                analysis.get_name(mu)
            )));
        }
        let predictor = create_predictor(analysis, mu)?;
        let mut transitions = TransitionCache::new(predictor.create_history_parser());
        let read_history = |history| transitions.read_history(history, &analysis.evaluation);
        let after = initial.after.map(read_history).transpose()?;
        Ok(PolicyDependentProblem {
            mu: mu.clone(),
            predictor,
            objective: objective.clone(),
            after,
        })
    }

    /// The value that identifies this problem.
    pub fn to_key(&self) -> Value {
        Value::tuple([
            self.mu.clone(),
            encode_objective(&self.objective),
            self.get_history().to_value(),
        ])
    }

    /// The history `after`, or else the empty one.
    pub(super) fn get_history(&self) -> History {
        self.after.clone().unwrap_or_default()
    }

    /// The horizon, counted from the start of the episode.
    pub(super) fn compute_absolute_horizon(&self) -> Option<usize> {
        let step_count = self.after.as_ref().map_or(0, |history| history.steps.len());
        self.objective.horizon.map(|horizon| horizon.saturating_add(step_count))
    }

    /// The ordinary decision problem that remains under `partial_policy`.
    pub(super) fn constrain_to(
        &self,
        analysis: &AnalysisContext<'_>,
        partial_policy: &Arc<PartialPolicy>,
    ) -> RootedEnvironment {
        let initial =
            self.after.clone().map_or(InitialCondition::Declared, InitialCondition::AfterHistory);
        constrain_to_partial_policy(analysis, &self.mu, &self.predictor, partial_policy)
            .with_initial_condition(initial)
    }

    /// The optimal value over the policies that extend `partial_policy`, or `None` if the history
    /// `after` has probability 0 under them.
    pub(super) fn compute_constrained_value(
        &self,
        analysis: &AnalysisContext<'_>,
        partial_policy: &Arc<PartialPolicy>,
    ) -> Result<Option<Real>, Stop> {
        let rooted = self.constrain_to(analysis, partial_policy);
        if let Some(history) = &self.after
            && TransitionCache::new(rooted.environment.clone())
                .compute_forward_weights(history, &analysis.evaluation)?
                .continuing
                .is_empty()
        {
            return Ok(None);
        }
        expected_return::compute_optimal_value(
            &analysis.without_evidence(),
            &rooted,
            &self.objective,
        )
        .map(Some)
    }
}
