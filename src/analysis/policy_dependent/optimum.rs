//! The optimal value and an optimal policy of a policy-dependent environment.

use std::sync::Arc;

use super::induction::solve_by_induction;
use super::unknown_probabilities::make_undecided;
use super::{Evidence, Optimum, PolicyDependentProblem, PredictedHistories, extend_partial_policy};
use crate::analysis::context::{AnalysisContext, KeyPart, cache_key, encode_objective};
use crate::analysis::expected_return;
use crate::analysis::found_policy::{self, PolicyRequest, run_bounded_search};
use crate::analysis::rooted_environment::InitialOptions;
use crate::math::{Real, Relation};
use crate::model::hypothesis::PartialPolicy;
use crate::model::{Objective, PartialController, Stop, Value};

cache_key! {
    /// The optimal value under each deterministic partial policy that makes the history possible.
    struct DeterministicValuesKey { problem: PolicyDependentProblem, refinement_level: u32 } => Vec<(Arc<PartialPolicy>, Real)>
}

/// An optimal value, with the partial policy that an optimal policy extends.
struct SelectedOptimum {
    optimum: Optimum<Arc<PartialPolicy>>,
    /// Whether the partial policy is the result of [`find_deterministic_optimum`].
    is_deterministic: bool,
}

/// The optimal value of the policy-dependent environment `mu`, after the history of `initial`. It
/// ranges over randomised policies too, unless `objective` is deterministic.
pub fn compute_optimal_value(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    initial: InitialOptions<'_>,
    objective: &Objective,
) -> Result<Real, Stop> {
    let problem = PolicyDependentProblem::new(analysis, mu, initial, objective)?;
    Ok(find_optimum(analysis, &problem)?.optimum.value)
}

/// An optimal policy in the policy-dependent environment of `request`.
///
/// **Theorem.** The policy that follows an optimal partial policy where that is defined, and
/// elsewhere an optimal policy of the problem constrained to it, attains the optimum.
pub fn find_optimal_policy(
    analysis: &AnalysisContext<'_>,
    request: &PolicyRequest<'_>,
    objective: &Objective,
) -> Result<Value, Stop> {
    let (mu, cell) = (request.model, analysis.cell());
    let problem = PolicyDependentProblem::new(analysis, mu, request.initial, objective)?;
    if problem.after.is_some() {
        return Err(Stop::invalid(format!(
            "{} depends on the entire policy, so it has no optimal policy that starts after a \
             history",
            analysis.get_name(mu)
        )));
    }
    let SelectedOptimum { optimum, is_deterministic } = find_optimum(analysis, &problem)?;
    let partial_policy = optimum.into_argument()?;
    let (rooted, auxiliary) =
        (problem.constrain_to(analysis, &partial_policy), &analysis.without_evidence());
    if !is_deterministic {
        let inner = found_policy::find_optimal_policy(auxiliary, request, &rooted, objective)?;
        let predictor = &problem.predictor;
        return extend_partial_policy(
            auxiliary,
            request,
            objective,
            predictor,
            &partial_policy,
            &inner,
        );
    }
    let partial_controller =
        expected_return::find_partial_controller(auxiliary, &rooted, objective)?;
    let controller = expected_return::find_optimal_controller(auxiliary, &rooted, objective)?;
    let key = Value::tuple([rooted.model, encode_objective(objective)]);
    let policy = expected_return::create_history_policy(
        analysis,
        partial_policy.override_controller(controller, cell)?,
        key,
    )?;
    let Some(partial_controller) = partial_controller else { return Ok(policy) };
    let canonical =
        PartialController(partial_policy.override_controller(partial_controller, cell)?);
    Ok(request.create_partial_policy(objective, policy, None, canonical))
}

/// The optimum over the policies that the problem's objective admits. Unless there are too many
/// predictions to enumerate, a deterministic partial policy is preferred.
fn find_optimum(
    analysis: &AnalysisContext<'_>,
    problem: &PolicyDependentProblem,
) -> Result<SelectedOptimum, Stop> {
    let find_deterministic = || -> Result<SelectedOptimum, Stop> {
        let (partial_policy, value) = find_deterministic_optimum(analysis, problem)?;
        let optimum = Optimum { value, argument: Some(partial_policy) };
        Ok(SelectedOptimum { optimum, is_deterministic: true })
    };
    if problem.objective.is_deterministic {
        return find_deterministic();
    }
    let histories =
        PredictedHistories::new(analysis, &problem.predictor, problem.compute_absolute_horizon())?;
    if histories.count_unknowns().is_none() {
        let optimum = find_randomised_optimum(analysis, problem, &histories)?;
        return Ok(SelectedOptimum { optimum, is_deterministic: false });
    }
    let deterministic = find_deterministic()?;
    if histories.count_unknowns() == Some(0) {
        return Ok(deterministic);
    }
    let optimum = find_randomised_optimum(analysis, problem, &histories)?;
    match optimum.value.compare(Relation::Equal, &deterministic.optimum.value, analysis.cell())? {
        true => Ok(deterministic),
        false => Ok(SelectedOptimum { optimum, is_deterministic: false }),
    }
}

/// The optimum over all policies, where `histories` are those that `problem` reads.
fn find_randomised_optimum(
    analysis: &AnalysisContext<'_>,
    problem: &PolicyDependentProblem,
    histories: &PredictedHistories,
) -> Result<Optimum<Arc<PartialPolicy>>, Stop> {
    if let Some(history) = histories.find_unknown_before(problem.get_history().steps.len()) {
        return Err(make_undecided(format!(
            "the action probabilities after {history} cannot be treated as free parameters"
        )));
    }
    let induction_result = match histories.count_unknowns() {
        Some(1) => None,
        Some(_) => run_bounded_search(&analysis.evaluation, |context| {
            solve_by_induction(&AnalysisContext { evaluation: *context, ..*analysis }, problem)
        })?,
        None => solve_by_induction(analysis, problem)?,
    };
    if let Some(optimum) = induction_result {
        return Ok(optimum);
    }
    histories.compute_randomised_optimum(
        analysis,
        problem.objective.sense,
        problem.is_constant(),
        problem.objective.horizon.is_none(),
        &|analysis, partial_policy| problem.compute_constrained_value(analysis, partial_policy),
    )
}

/// The first partial policy that an optimal deterministic policy extends, and the optimal value.
///
/// **Theorem.** Every deterministic policy extends exactly one of the partial policies that define
/// every `policy_at` that is read within the horizon, and its value is the same in the plain
/// environment that is constrained to that one. So the deterministic optimum is the best of the
/// constrained optima, over the partial policies under which the history `after` is possible.
fn find_deterministic_optimum(
    analysis: &AnalysisContext<'_>,
    problem: &PolicyDependentProblem,
) -> Result<(Arc<PartialPolicy>, Real), Stop> {
    let key = DeterministicValuesKey {
        problem: problem.clone(),
        refinement_level: analysis.evaluation.refinement_level,
    };
    let values = analysis.get_or_compute(key, compute_deterministic_values)?;
    let mut best =
        values.first().ok_or_else(|| problem.get_history().make_zero_probability_error())?;
    for candidate in &values[1..] {
        if candidate.1.compare(
            problem.objective.sense.improvement_relation(),
            &best.1,
            analysis.cell(),
        )? {
            best = candidate;
        }
    }
    analysis.record(Evidence::DeterministicValues { problem, values: &values });
    Ok(best.clone())
}

fn compute_deterministic_values(
    key: &DeterministicValuesKey,
    analysis: &AnalysisContext<'_>,
) -> Result<Vec<(Arc<PartialPolicy>, Real)>, Stop> {
    let (problem, mut values) = (&key.problem, Vec::new());
    for partial_policy in problem
        .predictor
        .enumerate_partial_policies(problem.compute_absolute_horizon(), &analysis.evaluation)?
    {
        let value = problem.compute_constrained_value(analysis, &partial_policy)?;
        values.extend(value.map(|value| (partial_policy, value)));
    }
    Ok(values)
}
