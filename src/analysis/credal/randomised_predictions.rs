//! The maximin over randomised policies, in a hypothesis that has policy-dependent members.

use std::sync::Arc;

use super::MaximinProblem;
use super::hypothesis_expr::unwrap_single_part;
use super::maximin_policy::create_maximin_policy;
use super::maximin_solution::solve_maximin;
use super::policy_dependent_members::{constrain_members, create_joint_predictor};
use crate::analysis::context::{AnalysisContext, KeyPart};
use crate::analysis::found_policy::PolicyRequest;
use crate::analysis::model_ref::is_policy_dependent;
use crate::analysis::policy_dependent::{Optimum, PredictedHistories, extend_partial_policy};
use crate::model::hypothesis::PartialPolicy;
use crate::model::{Objective, Stop, Value};

/// The only environment in `hypothesis`, if it has one and that is policy-dependent.
pub(super) fn get_single_predictor(hypothesis: &Value) -> Option<&Value> {
    Some(unwrap_single_part(hypothesis)).filter(|part| is_policy_dependent(part))
}

/// The maximin of `hypothesis` over all policies. `create_problem` is given the ordinary hypothesis
/// that a partial policy induces.
///
/// Theorem: among the policies that have given distributions wherever any member calls `policy_at`,
/// the members are plain environments. So the maximin is the optimum, over those distributions, of
/// the maximin of the constrained hypothesis.
pub(super) fn solve_over_probabilities(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    objective: &Objective,
    create_problem: &dyn Fn(&AnalysisContext<'_>, &Value) -> Result<MaximinProblem, Stop>,
) -> Result<Optimum<Arc<PartialPolicy>>, Stop> {
    let predictor = create_joint_predictor(analysis, hypothesis)?;
    PredictedHistories::new(analysis, &predictor, objective.horizon)?.compute_randomised_optimum(
        analysis,
        objective.sense,
        hypothesis.is_constant() && objective.is_constant(),
        true,
        &|analysis, partial_policy| {
            let constrained = constrain_members(analysis, hypothesis, partial_policy)?;
            let solution = solve_maximin(analysis, &create_problem(analysis, &constrained)?)?;
            solution.add_truncation_caveat(analysis);
            Ok(Some(solution.compute_value()))
        },
    )
}

/// A maximin policy, among all policies, of the hypothesis in `request`.
pub(super) fn find_randomised_policy(
    analysis: &AnalysisContext<'_>,
    request: &PolicyRequest<'_>,
    objective: &Objective,
) -> Result<Value, Stop> {
    let create_problem = |analysis: &AnalysisContext<'_>, hypothesis: &Value| {
        MaximinProblem::new(analysis, hypothesis, objective)
    };
    let partial_policy =
        solve_over_probabilities(analysis, request.model, objective, &create_problem)?
            .into_argument()?;
    let constrained = constrain_members(analysis, request.model, &partial_policy)?;
    let problem = &create_problem(analysis, &constrained)?;
    let solution = &*solve_maximin(analysis, problem)?;
    let inner = create_maximin_policy(analysis, request, problem, solution, None)?;
    let predictor = create_joint_predictor(analysis, request.model)?;
    extend_partial_policy(analysis, request, objective, &predictor, &partial_policy, &inner)
}
