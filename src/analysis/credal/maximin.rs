//! The maximin value and policy of a hypothesis, and the minimax regret of a class.

use std::rc::Rc;

use num_traits::{One, Zero};

use super::hypothesis_expr::{HypothesisExpr, create_hull};
use super::known_bounds::narrow_enclosure;
use super::maximin_policy::create_maximin_policy;
use super::maximin_solution::solve_maximin;
use super::members::{create_plain_member, to_rooted_environment};
use super::policy_dependent_members::{has_policy_dependent_member, solve_over_partial_policies};
use super::randomised_predictions::{
    find_randomised_policy, get_single_predictor, solve_over_probabilities,
};
use super::worst_case::attain_relaxation_bound;
use super::{Evidence, MaximinProblem, MaximinSolution, Quantity};
use crate::analysis::context::{AnalysisContext, encode_objective};
use crate::analysis::found_policy::{self, PolicyRequest};
use crate::analysis::information_relaxation::AttainedOptimum;
use crate::analysis::model_ref::is_policy_dependent;
use crate::analysis::optimality::compute_optimality_gap;
use crate::analysis::rooted_environment::{InitialOptions, RootedEnvironment};
use crate::analysis::{expected_return, policy_dependent};
use crate::math::{Number, Real};
use crate::model::hypothesis::Hypothesis;
use crate::model::{Objective, Recipe, Stop, Value};

/// The best worst-case expected return of any policy in `hypothesis`.
pub fn compute_maximin_value(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    if let Some(mu) = get_single_predictor(hypothesis).filter(|_| !objective.is_deterministic) {
        return compute_optimal_value(analysis, mu, objective);
    }
    if has_policy_dependent_member(hypothesis) {
        return compute_policy_dependent_value(
            analysis,
            hypothesis,
            objective,
            Quantity::ExpectedReturn,
            &|analysis, hypothesis| MaximinProblem::new(analysis, hypothesis, objective),
        );
    }
    let problem = MaximinProblem::new(analysis, hypothesis, objective)?;
    match get_single_environment(&problem) {
        Some(rooted) => expected_return::compute_optimal_value(analysis, &rooted, objective),
        None => compute_problem_value(analysis, &problem, Quantity::ExpectedReturn),
    }
}

/// The canonical maximin policy of the hypothesis in `request`.
pub fn find_maximin_policy(
    analysis: &AnalysisContext<'_>,
    request: &PolicyRequest<'_>,
    objective: &Objective,
) -> Result<Value, Stop> {
    let quantity = Quantity::ExpectedReturn;
    let create_problem = |hypothesis: &Value| MaximinProblem::new(analysis, hypothesis, objective);
    if has_policy_dependent_member(request.model) && !objective.is_deterministic {
        let Some(model) = get_single_predictor(request.model) else {
            return find_randomised_policy(analysis, request, objective);
        };
        let request = PolicyRequest { model, recipe: request.recipe.clone(), ..*request };
        return policy_dependent::find_optimal_policy(analysis, &request, objective);
    }
    if has_policy_dependent_member(request.model) {
        let best = solve_over_partial_policies(
            analysis,
            request.model,
            objective,
            quantity,
            &create_problem,
        )?;
        return create_maximin_policy(
            analysis,
            request,
            &best.problem,
            &best.solution,
            Some(best.partial_policy),
        );
    }
    let problem = create_problem(request.model)?;
    if let Some(rooted) = get_single_environment(&problem) {
        return found_policy::find_optimal_policy(analysis, request, &rooted, objective);
    }
    let solution = solve_maximin(analysis, &problem)?;
    if let Some(attained) = tighten_enclosure(analysis, &problem, &solution)? {
        return request.create_undetermined_policy(objective, attained.policy, analysis.cell());
    }
    let policy = create_maximin_policy(analysis, request, &problem, &solution, None)?;
    solution.add_truncation_caveat(analysis);
    analysis.record(Evidence::Maximin { problem: &problem, solution: &solution, quantity });
    Ok(policy)
}

/// The least worst-case regret of any policy over the non-empty `class`. `recipe` identifies `class`.
///
/// Theorem: give each environment the negative of its optimal value as an offset. A policy's score
/// in it is then the negative of its regret, so the minimax regret is the negative of the maximin
/// score. With one environment it is 0. Every optimal value must be finite, and exact if there are
/// several.
pub fn compute_minimax_regret(
    analysis: &AnalysisContext<'_>,
    class: &[Value],
    objective: &Objective,
    recipe: Recipe,
) -> Result<Real, Stop> {
    let values =
        class.iter().map(|mu| compute_optimal_value(&analysis.without_evidence(), mu, objective));
    let values: Vec<Real> = values.collect::<Result<_, _>>()?;
    let zero = Real::from(Number::zero());
    if class.len() == 1 {
        analysis.record(Evidence::SingletonClass);
        return Ok(zero);
    }
    analysis.record(Evidence::OptimalValues { class, values: &values });
    let create_problem = |analysis: &AnalysisContext<'_>, hull: &Value| {
        create_regret_problem(analysis, hull, &values, objective)
    };
    let (hull, quantity) = (create_hull(analysis, class, recipe)?, Quantity::Regret);
    let maximin_value = match has_policy_dependent_member(&hull) {
        true => {
            compute_policy_dependent_value(analysis, &hull, objective, quantity, &create_problem)?
        }
        false => compute_problem_value(analysis, &create_problem(analysis, &hull)?, quantity)?,
    };
    compute_optimality_gap(analysis, objective.sense, &zero, &maximin_value)
}

/// The maximin value of `hypothesis`, which has a policy-dependent member. `create_problem` is given
/// the ordinary hypothesis that a partial policy induces.
fn compute_policy_dependent_value(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    objective: &Objective,
    quantity: Quantity,
    create_problem: &dyn Fn(&AnalysisContext<'_>, &Value) -> Result<MaximinProblem, Stop>,
) -> Result<Real, Stop> {
    if !objective.is_deterministic {
        return Ok(solve_over_probabilities(analysis, hypothesis, objective, create_problem)?.value);
    }
    let create_problem = |hypothesis: &Value| create_problem(analysis, hypothesis);
    let best =
        solve_over_partial_policies(analysis, hypothesis, objective, quantity, &create_problem)?;
    Ok(best.solution.compute_value())
}

fn compute_problem_value(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
    quantity: Quantity,
) -> Result<Real, Stop> {
    let solution = solve_maximin(analysis, problem)?;
    if let Some(attained) = tighten_enclosure(analysis, problem, &solution)? {
        return Ok(attained.value);
    }
    solution.add_truncation_caveat(analysis);
    analysis.record(Evidence::Maximin { problem, solution: &solution, quantity });
    narrow_enclosure(analysis, problem, solution.compute_value())
}

/// If `solution` only encloses the value, tries to find it exactly by information relaxation.
fn tighten_enclosure(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
    solution: &MaximinSolution,
) -> Result<Option<AttainedOptimum>, Stop> {
    match solution.compute_value() {
        Real::Enclosure(..) => attain_relaxation_bound(analysis, problem),
        _ => Ok(None),
    }
}

/// The only member of `problem`, if it is a plain environment with no Nirvana and no delay. The
/// maximin problem is then ordinary optimal control.
fn get_single_environment(problem: &MaximinProblem) -> Option<RootedEnvironment> {
    let [member] = &problem.hypothesis.members[..] else { return None };
    (member.is_unweighted()
        && member.nirvana_depth == 0
        && problem.hypothesis.prefix_discount.is_one())
    .then(|| to_rooted_environment(member))
}

fn compute_optimal_value(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    match is_policy_dependent(mu) {
        true => policy_dependent::compute_optimal_value(
            analysis,
            mu,
            InitialOptions::default(),
            objective,
        ),
        false => expected_return::compute_optimal_value(
            analysis,
            &RootedEnvironment::from_value(analysis, mu)?,
            objective,
        ),
    }
}

/// The `hull` of plain environments, with the negatives of their `optimal_values` as offsets.
fn create_regret_problem(
    analysis: &AnalysisContext<'_>,
    hull: &Value,
    optimal_values: &[Real],
    objective: &Objective,
) -> Result<MaximinProblem, Stop> {
    let class = hull
        .payload()
        .map(HypothesisExpr::list_parts)
        .ok_or_else(|| hull.make_type_error("a hypothesis"))?;
    let mut members = Vec::new();
    for (mu, optimal_value) in class.into_iter().zip(optimal_values) {
        let mut member = create_plain_member(analysis, mu)?;
        member.offset = -Value::from(optimal_value.clone()).as_number()?.clone();
        members.push(member);
    }
    Ok(MaximinProblem {
        key: Value::tuple([Value::symbol("regret"), hull.clone(), encode_objective(objective)]),
        hypothesis: Rc::new(Hypothesis::new(members)),
        objective: objective.clone(),
    })
}
