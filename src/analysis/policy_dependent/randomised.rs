//! The optimum over randomised policies, whose action probabilities `policy_at` reads.

use std::sync::Arc;

use super::unknown_probabilities::{
    DecisionPoint, DecisionProblem, Decisions, MAX_UNKNOWNS, Optimum, make_unknown_limit_error,
};
use crate::analysis::context::AnalysisContext;
use crate::math::{Cell, Real};
use crate::model::hypothesis::{PartialPolicy, Predictor};
use crate::model::{History, Sense, Stop};

/// The optimum over the policies that extend a partial policy, or `None` if none is admissible.
pub type PartialPolicyEvaluator<'a> =
    dyn Fn(&AnalysisContext<'_>, &Arc<PartialPolicy>) -> Result<Option<Real>, Stop> + 'a;

/// The histories that `policy_at` reads, with their available actions.
pub struct PredictedHistories(Option<Arc<PartialPolicy>>);

impl PredictedHistories {
    /// Those of `predictor` within `horizon`.
    pub fn new(
        analysis: &AnalysisContext<'_>,
        predictor: &Predictor,
        horizon: Option<usize>,
    ) -> Result<PredictedHistories, Stop> {
        predictor
            .build_uniform_policy(horizon, MAX_UNKNOWNS, &analysis.evaluation)
            .map(PredictedHistories)
    }

    /// The number of unknown action probabilities, or `None` if it exceeds [`MAX_UNKNOWNS`].
    pub(super) fn count_unknowns(&self) -> Option<usize> {
        Some(self.0.as_ref()?.decisions().map(|(_, actions)| actions.len() - 1).sum())
    }

    /// The first history with several actions and fewer than `step_count` steps.
    pub(super) fn find_unknown_before(&self, step_count: usize) -> Option<&History> {
        let mut unknowns = self.0.as_ref()?.decisions().filter(|(_, actions)| actions.len() > 1);
        unknowns.find(|(history, _)| history.steps.len() < step_count).map(|(history, _)| history)
    }

    /// The optimum over all policies. `is_constant` states that `evaluate` has no parameter. If it
    /// `uses_certificates`, the pieces of its value depend on them, so a policy is returned only
    /// where it is selected from the set of all optimal ones.
    ///
    /// **Theorem.** A policy affects an environment only through its actions, and through the
    /// distributions that `policy_at` reads. With those fixed, and the agent constrained to draw
    /// from them, the environment is plain. So the optimum is that of `evaluate` over those
    /// distributions.
    pub fn compute_randomised_optimum(
        &self,
        analysis: &AnalysisContext<'_>,
        sense: Sense,
        is_constant: bool,
        uses_certificates: bool,
        evaluate: &PartialPolicyEvaluator<'_>,
    ) -> Result<Optimum<Arc<PartialPolicy>>, Stop> {
        let uniform = self.0.as_ref().ok_or_else(make_unknown_limit_error)?;
        let build_policy = |decisions: &Decisions, cell: &Cell| -> Result<_, Stop> {
            let mut partial_policy = PartialPolicy::default();
            for ((history, _), decision) in uniform.decisions().zip(decisions) {
                partial_policy.insert_decision(history, decision.clone(), cell)?;
            }
            Ok(Arc::new(partial_policy))
        };
        let points = uniform.decisions().map(|(history, actions)| DecisionPoint {
            condition: match history.to_value().as_list() {
                Ok([]) => String::new(),
                _ => format!(" after {history}"),
            },
            actions: actions.iter().map(|(action, _)| action.clone()).collect(),
        });
        let problem = DecisionProblem {
            points: points.collect(),
            sense,
            is_constant,
            evaluate: &|analysis, decisions| {
                evaluate(analysis, &build_policy(decisions, analysis.cell())?)
            },
        };
        let Optimum { value, argument } = problem.find_stochastic_optimum(analysis)?;
        let is_canonical = !uses_certificates
            || self.count_unknowns().is_some_and(|count| count <= usize::from(is_constant));
        let argument = argument
            .filter(|_| is_canonical)
            .map(|decisions| build_policy(&decisions, analysis.cell()));
        Ok(Optimum { value, argument: argument.transpose()? })
    }
}
