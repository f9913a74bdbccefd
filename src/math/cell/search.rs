//! Searches a box for a point that satisfies sign conditions.

use std::collections::{BTreeMap, BTreeSet};

use super::decomposition::Decomposition;
use super::{Condition, Domain, order_simplices};
use crate::math::Variable;
use crate::math::algebraic::Point;
use crate::math::polynomial::Multivariate;
use crate::math::signs::SignSet;
use crate::math::work_limit::{WorkLimit, WorkLimitExceeded};

type Conditions = BTreeMap<Multivariate, SignSet>;

/// Returns true if it proves that no point of `domain` satisfies both `conditions` and
/// `additional`.
pub(super) fn is_infeasible(
    domain: &Domain,
    conditions: &Conditions,
    additional: &Condition,
) -> bool {
    matches!(
        find_solution(
            domain,
            &collect_connected_conditions(conditions, additional),
            &mut WorkLimit::from_divisor(10)
        ),
        Ok(None)
    )
}

/// Values for the variables of `conditions` that satisfy all of them, strictly if possible.
pub(super) fn find_member(domain: &Domain, conditions: &Conditions) -> Option<Point> {
    let mut point = Point::default();
    for (polynomial, &signs) in conditions {
        if point.assigns_all_variables(polynomial) {
            continue;
        }
        let group = collect_connected_conditions(conditions, &(polynomial.clone(), signs));
        let make_strict =
            |signs| if signs == SignSet::ZERO { signs } else { signs & SignSet::NONZERO };
        let strict: Vec<_> =
            group.iter().map(|(c, signs)| (c.clone(), make_strict(*signs))).collect();
        let attempt = |conditions| {
            find_solution(domain, conditions, &mut WorkLimit::from_divisor(4)).ok().flatten()
        };
        point.0.extend(attempt(&strict).or_else(|| (strict != group).then(|| attempt(&group))?)?.0);
    }
    Some(point)
}

/// `first`, followed by the `conditions` that are transitively connected to it by shared variables.
fn collect_connected_conditions(conditions: &Conditions, first: &Condition) -> Vec<Condition> {
    let mut group = vec![first.clone()];
    let mut variables = first.0.variables();
    let mut remaining: Vec<_> =
        conditions.iter().filter(|&(c, signs)| (c, signs) != (&first.0, &first.1)).collect();
    while let Some(index) =
        remaining.iter().position(|(c, _)| !c.variables().is_disjoint(&variables))
    {
        let (polynomial, &signs) = remaining.remove(index);
        variables.extend(polynomial.variables());
        group.push((polynomial.clone(), signs));
    }
    group
}

/// A point that satisfies `conditions`, or `None` if there is none.
///
/// A few conditions usually suffice to prove infeasibility, and each additional one makes the
/// decomposition much larger. So a condition is activated only when a candidate point violates it.
fn find_solution(
    domain: &Domain,
    conditions: &[Condition],
    work_limit: &mut WorkLimit,
) -> Result<Option<Point>, WorkLimitExceeded> {
    let variables: BTreeSet<&Variable> =
        conditions.iter().flat_map(|(c, _)| c.variables()).collect();
    // With two parameters a decomposition is fast, and always decides.
    let mut should_try_simplices = variables.len() > 2;
    let mut is_refuted_by_simplices = || {
        std::mem::take(&mut should_try_simplices)
            && order_simplices::prove_infeasible(
                domain,
                conditions,
                &mut WorkLimit::from_divisor(20),
            )
    };
    let samples =
        variables.into_iter().map(|v| Some((v.clone(), domain.get_interval(v).find_sample()?)));
    let Some(simplest) = samples.collect::<Option<Point>>() else {
        return Ok(None);
    };
    let (mut point, mut active) = (simplest.clone(), Vec::new());
    loop {
        let mut violated = Vec::new();
        for condition in conditions.iter().filter(|condition| !active.contains(*condition)) {
            if !condition.1.contains(point.evaluate_sign(&condition.0, work_limit)?) {
                violated.push(condition);
            }
        }
        let Some(next) =
            violated.into_iter().min_by_key(|&c| (*c != conditions[0], c.0.word_count()))
        else {
            return Ok(Some(point));
        };
        active.push(next.clone());
        let decomposition = Decomposition::new(domain, &active);
        let solution = match decomposition.probe_simple_points(&mut WorkLimit::from_divisor(400)) {
            Ok(Some(solution)) => Some(solution),
            _ if is_refuted_by_simplices() => None,
            _ => Decomposition::new(domain, &make_conditions_strict(domain, &active, work_limit)?)
                .find_solution(work_limit)?,
        };
        let Some(solution) = solution else { return Ok(None) };
        point = simplest.0.clone().into_iter().chain(solution.0).collect();
    }
}

/// Conditions that imply `conditions` and are satisfiable if those are. They are all strict where
/// that is known to preserve satisfiability, so that a decomposition needs no irrational sample
/// points.
///
/// Suppose that the non-strict conditions are linear, and that some point satisfies them strictly.
/// A solution moved slightly towards that point then satisfies them strictly, and still satisfies
/// the others.
fn make_conditions_strict(
    domain: &Domain,
    conditions: &[Condition],
    work_limit: &mut WorkLimit,
) -> Result<Vec<Condition>, WorkLimitExceeded> {
    let make_strict = |(c, signs): &Condition| (c.clone(), *signs & SignSet::NONZERO);
    let is_linear = |(c, _): &Condition| {
        c.variables().into_iter().all(|variable| c.derivative(variable).as_constant().is_some())
    };
    let closed = conditions.iter().filter(|(_, signs)| !signs.is_subset(SignSet::NONZERO));
    let interior: Vec<Condition> = closed.map(make_strict).collect();
    let is_equisatisfiable = interior.iter().all(is_linear)
        && Decomposition::new(domain, &interior).find_solution(work_limit)?.is_some();
    Ok(if is_equisatisfiable {
        conditions.iter().map(make_strict).collect()
    } else {
        conditions.to_vec()
    })
}
