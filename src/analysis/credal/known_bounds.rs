//! Narrows an enclosure of a maximin value by the worst cases of policies, and by the members' optima.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::members::to_rooted_environment;
use super::worst_case::{compute_worst_optimum, compute_worst_return};
use super::{Evidence, MaximinProblem};
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::expected_return;
use crate::analysis::found_policy::run_bounded_search;
use crate::analysis::named_policy::NamedPolicy;
use crate::math::{Cell, Number, Real};
use crate::model::hypothesis::{DeterminismCheck, execute_reachable_steps};
use crate::model::{BuiltInPolicy, Object, Recipe, Sense, Stop, Table, Value};

/// The maximum number of actions for which the constant policies are evaluated.
const MAX_CONSTANT_POLICIES: usize = 16;

cache_key! {
    /// The key of a local entry: the worst cases that the current statement has evaluated.
    struct WorstCasesKey { problem: MaximinProblem } => RefCell<Vec<WorstCase>>
}

/// The worst case of `agent`, which holds throughout `cell`.
#[derive(Clone)]
struct WorstCase {
    agent: NamedPolicy,
    value: Real,
    cell: Cell,
}

/// Stores the worst case `value` of `agent` in `problem`, until the end of the statement.
pub(super) fn record_worst_case(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
    agent: &NamedPolicy,
    value: &Real,
) {
    // With a finite horizon, the maximin value is exact.
    if problem.objective.horizon.is_some() {
        return;
    }
    let key = WorstCasesKey { problem: problem.clone() };
    let worst_cases = analysis.get_local(&key).unwrap_or_else(|| {
        let worst_cases = Rc::new(RefCell::default());
        analysis.insert_local(key, Rc::clone(&worst_cases));
        worst_cases
    });
    let (agent, value, cell) = (agent.clone(), value.clone(), analysis.cell().clone());
    worst_cases.borrow_mut().push(WorstCase { agent, value, cell });
}

/// `value`, the maximin value of `problem`, with tighter bounds if it is an enclosure.
///
/// Theorem: the maximin value is no worse than the worst case of any policy that the objective
/// admits. If no member has Nirvana, it is no better than any member's optimal value.
pub(super) fn narrow_enclosure(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
    value: Real,
) -> Result<Real, Stop> {
    let sense = problem.objective.sense;
    let Some([mut worst, mut best]) = order_bounds(&value, sense).filter(|_| value.has_bounds())
    else {
        return Ok(value);
    };
    // A bound that is better only in a part of the cell is skipped, so the cell is not split.
    let is_better = |x: &Number, y: &Number| {
        let relation = sense.opposite().improvement_relation();
        x != y && matches!(analysis.cell().compare(x, relation, y), Ok(false))
    };
    let mut best_agent = None;
    for WorstCase { agent, value, .. } in list_worst_cases(analysis, problem)? {
        analysis.evaluation.budget.charge_work(200)?;
        if let Some([bound, _]) = order_bounds(&value, sense)
            && is_better(&bound, &worst)
            && is_admissible(analysis, problem, &agent)?
        {
            (worst, best_agent) = (bound, Some(agent));
        }
    }
    if let Some(agent) = &best_agent {
        analysis.record(Evidence::PolicyBound { agent, bound: &worst });
    }
    if problem.hypothesis.nirvana_depth() == 0
        && let Some(optimum) =
            try_auxiliary(analysis, |analysis| compute_worst_optimum(analysis, problem))?
        && let Some([_, bound]) = order_bounds(&optimum, sense)
        && is_better(&best, &bound)
    {
        analysis.record(Evidence::RelaxationBound(&bound));
        best = bound;
    }
    Ok(match sense {
        Sense::Reward => Real::from_bounds(worst, best),
        Sense::Loss => Real::from_bounds(best, worst),
    })
}

/// The worse and the better bound of `value` under `sense`, if they are rational functions.
fn order_bounds(value: &Real, sense: Sense) -> Option<[Number; 2]> {
    match (value, sense) {
        (Real::Exact(number), _) => Some([number.clone(), number.clone()]),
        (Real::Enclosure(worse, better), Sense::Reward)
        | (Real::Enclosure(better, worse), Sense::Loss) => Some([worse.clone(), better.clone()]),
        _ => None,
    }
}

/// The result of `compute` on a share of the budget, or `None` if it fails. A failure, such as an
/// unavailable action of a constant policy, says nothing about the maximin.
fn try_auxiliary<T>(
    analysis: &AnalysisContext<'_>,
    compute: impl FnOnce(&AnalysisContext<'_>) -> Result<T, Stop>,
) -> Result<Option<T>, Stop> {
    run_bounded_search(&analysis.evaluation, |context| {
        match compute(&AnalysisContext { evaluation: *context, ..analysis.without_evidence() }) {
            Err(split @ Stop::Split(_)) => Err(split),
            result => Ok(result.ok()),
        }
    })
}

/// Whether the objective of `problem` is proved to admit `agent`.
fn is_admissible(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
    agent: &NamedPolicy,
) -> Result<bool, Stop> {
    let check_determinism = |analysis: &AnalysisContext<'_>| {
        let mut members = problem.hypothesis.members.iter().filter(|member| member.is_continuing());
        members.try_for_each(|member| {
            let policy = Arc::new(DeterminismCheck(agent.policy.clone()));
            execute_reachable_steps(policy, &member.environment, None, &analysis.evaluation)
        })
    };
    Ok(!problem.objective.is_deterministic || try_auxiliary(analysis, check_determinism)?.is_some())
}

/// The worst cases of the constant policies, of the members' optimal policies, and of the policies
/// that the statement has evaluated.
fn list_worst_cases(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
) -> Result<Vec<WorstCase>, Stop> {
    let (members, cell) = (&problem.hypothesis.members, analysis.cell());
    let mut policies = create_constant_policies(members[0].environment.actions(), cell)?;
    for member in
        members.iter().filter(|member| member.is_continuing() && member.nirvana_depth == 0)
    {
        let rooted = to_rooted_environment(member);
        policies.extend(try_auxiliary(analysis, |analysis| {
            expected_return::create_optimal_policy(analysis, &rooted, &problem.objective)
        })?);
    }
    let mut worst_cases = Vec::new();
    for policy in &policies {
        let agent = NamedPolicy::from_value(analysis, policy)?;
        let value =
            try_auxiliary(analysis, |analysis| compute_worst_return(analysis, &agent, problem))?;
        worst_cases.extend(value.map(|value| WorstCase { agent, value, cell: cell.clone() }));
    }
    if let Some(recorded) = analysis.get_local(&WorstCasesKey { problem: problem.clone() }) {
        let recorded = recorded.borrow();
        worst_cases.extend(recorded.iter().filter(|entry| entry.cell.contains(cell)).cloned());
    }
    Ok(worst_cases)
}

/// `always(a)` for each of the first `actions`, and the policy that is uniform over those.
fn create_constant_policies(actions: &[Value], cell: &Cell) -> Result<Vec<Value>, Stop> {
    let (actions, mut uniform) =
        (&actions[..actions.len().min(MAX_CONSTANT_POLICIES)], Table::default());
    for action in actions {
        uniform.push(action.clone(), Number::from(actions.len()).reciprocal().into(), cell)?;
    }
    let create_policy = |choice: Value| {
        let policy = Arc::new(BuiltInPolicy::new_always(&choice, cell)?);
        Ok(Object::policy_from_recipe(Recipe::built_in("always", &[choice]), policy).into())
    };
    // `always` reads a table as a distribution, not as an action.
    let choices = actions.iter().filter(|action| !matches!(action, Value::Table(_))).cloned();
    choices.chain([uniform.into()]).map(create_policy).collect()
}
