//! The limit of the regret in a class of credal sets, and whether it is 0.

use num_traits::{One, Zero};

use super::Evidence;
use super::class::CredalClass;
use super::maximin_gain::{SolvedCredalSet, solve_credal_set};
use super::optimum::ProcessOptimum;
use crate::analysis::context::AnalysisContext;
use crate::analysis::learnability::{self, EnvironmentClass, solve_class};
use crate::analysis::rooted_environment::ModelClass;
use crate::kernel::learning::regrets::RegretGroup;
use crate::math::{Number, Real};
use crate::model::{Context, Objective, Stop};

/// The learning process of a class of environments may use one part in this many of the remaining
/// budget, so that the bounds on its regret are not lost.
const BUDGET_DIVISOR: u64 = 2;

/// The limit of the minimax regret of a class of credal sets, or of the least mean regret under a
/// prior.
pub struct ClassSolution {
    /// Each set, with the indices of its members in the class of `optimum`.
    pub sets: Vec<(SolvedCredalSet, Vec<u32>)>,
    /// The weight of each set, unless the regret is the minimax.
    pub prior: Option<Vec<Number>>,
    /// Its limit has a term for each member of each set, in order.
    pub optimum: ProcessOptimum,
}

/// Whether some family of policies brings the regret to 0 in every hypothesis of `models`.
pub fn is_learnable(
    analysis: &AnalysisContext<'_>,
    models: &ModelClass,
    objective: &Objective,
) -> Result<bool, Stop> {
    let class = CredalClass { prior: None, ..CredalClass::from_models(analysis, models)? };
    if let Some(environments) = class.to_environments() {
        return learnability::is_learnable(analysis, &environments.members, objective.sense);
    }
    let mut solution = match solve_credal_class(analysis, &class, objective) {
        Err(error @ Stop::Undecided(_)) => {
            return require_single_hypothesis(analysis, &class, objective, error).map(|()| true);
        }
        solution => solution?,
    };
    if !analysis.cell().is_zero(&solution.optimum.limit.low)? {
        analysis.record(Evidence::Unlearnable(&solution));
        return Ok(false);
    }
    if objective.is_deterministic {
        solution.optimum.require_deterministic("the learning family")?;
    }
    analysis.record(Evidence::Learnable(&solution));
    Ok(true)
}

/// The limit of the least mean regret under the prior of `models` or, if it has none, of the
/// minimax regret. Only `sense` and `is_deterministic` of `objective` are read.
pub fn compute_limit_regret(
    analysis: &AnalysisContext<'_>,
    models: &ModelClass,
    objective: &Objective,
) -> Result<Real, Stop> {
    let class = CredalClass::from_models(analysis, models)?;
    if let Some(environments) = class.to_environments() {
        return compute_environment_limit_regret(analysis, &environments, objective);
    }
    match compute_exact_limit(analysis, &class, objective) {
        Err(error @ Stop::Undecided(_)) => {
            require_single_hypothesis(analysis, &class, objective, error)
                .map(|()| Number::zero().into())
        }
        limit => limit,
    }
}

/// [`compute_limit_regret`] for a class of environments. The learning process is used only where
/// [`learnability::compute_limit_regret`] has no exact result.
pub fn compute_environment_limit_regret(
    analysis: &AnalysisContext<'_>,
    class: &EnvironmentClass,
    objective: &Objective,
) -> Result<Real, Stop> {
    let is_exact =
        match learnability::compute_limit_regret(&analysis.without_evidence(), class, objective) {
            Err(Stop::Undecided(_)) => false,
            bounds => !bounds?.has_bounds(),
        };
    if !is_exact {
        let limit = analysis.evaluation.budget.with_sub_budget(BUDGET_DIVISOR, |budget| {
            let evaluation = Context { budget, ..analysis.evaluation };
            let analysis = &AnalysisContext { evaluation, ..*analysis };
            compute_exact_limit(analysis, &CredalClass::from_environments(class), objective)
        });
        if !matches!(limit, Err(Stop::Undecided(_))) {
            return limit;
        }
    }
    learnability::compute_limit_regret(analysis, class, objective)
}

fn compute_exact_limit(
    analysis: &AnalysisContext<'_>,
    class: &CredalClass,
    objective: &Objective,
) -> Result<Real, Stop> {
    let mut solution = solve_credal_class(analysis, class, objective)?;
    if objective.is_deterministic {
        solution.optimum.require_deterministic("the limit of the regret")?;
    }
    analysis.record(Evidence::LimitRegret(&solution));
    Ok(solution.optimum.limit.low.clone().into())
}

/// Finds the limit of the regret over randomised policies. Under a deterministic `objective`, it is
/// undecided unless deterministic policies attain each maximin gain, so the limit is a lower bound.
///
/// Theorem: the regret in a credal set tends to the maximum, over its members, of the regret in the
/// member plus the amount by which the maximin gain is better than the member's optimal gain.
fn solve_credal_class(
    analysis: &AnalysisContext<'_>,
    class: &CredalClass,
    objective: &Objective,
) -> Result<ClassSolution, Stop> {
    let members = class.collect_members();
    let solved = solve_class(analysis, &Vec::from_iter(members.iter().cloned()), objective.sense)?;
    let (mut sets, mut set_terms) = (Vec::new(), Vec::new());
    for set in &class.sets {
        let solved_set = solve_credal_set(analysis, set, objective)?;
        let indices = set.members.iter().filter_map(|member| members.get_index_of(member));
        let indices: Vec<u32> = indices.map(|index| index as u32).collect();
        let to_term = |&member: &u32| {
            let optimal_gain = solved.entry.class.member(member).optimal_gain();
            (member, objective.sense.compute_advantage(&solved_set.gain, optimal_gain))
        };
        set_terms.push(Vec::from_iter(indices.iter().map(to_term)));
        sets.push((solved_set, indices));
    }
    let groups = match class.prior.clone() {
        Some(prior) => {
            let weighted_terms = prior.into_iter().zip(set_terms);
            weighted_terms.map(|(weight, terms)| RegretGroup { weight, terms }).collect()
        }
        None => vec![RegretGroup { weight: Number::one(), terms: set_terms.concat() }],
    };
    let optimum = ProcessOptimum::solve_groups(analysis, &solved, groups)?;
    Ok(ClassSolution { sets, prior: class.prior.clone(), optimum })
}

/// Returns `error` unless `class` has one hypothesis, whose members have finite belief MDPs.
///
/// Theorem: the payoffs of such a hypothesis are bounded. So for each discount γ some policy has
/// regret at most 1 - γ, and these policies learn the class.
fn require_single_hypothesis(
    analysis: &AnalysisContext<'_>,
    class: &CredalClass,
    objective: &Objective,
    error: Stop,
) -> Result<(), Stop> {
    let [set] = &class.sets[..] else { return Err(error) };
    solve_class(analysis, &set.members, objective.sense)?;
    analysis.record(Evidence::SingleHypothesis(&set.name));
    Ok(())
}
