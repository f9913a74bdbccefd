//! The limit of the least Bayes regret, or of the minimax regret, as the discount tends to 1.

use num_traits::Zero;

use super::Evidence;
use super::class::{EnvironmentClass, MemoizedClass, solve_class};
use crate::analysis::context::{AnalysisContext, Memoized, cache_key};
use crate::kernel::Fact;
use crate::kernel::learning::learnable::Family;
use crate::kernel::learning::limit::{self, RegretLimit};
use crate::math::{Number, Real};
use crate::model::{Objective, Stop};

/// The exploration limit for posteriors at each refinement level, at the default budget.
const EXPLORATION_LIMITS: [u32; 4] = [100, 400, 1_600, 6_400];

cache_key! {
    /// The knowledge states from which `class` can be learned.
    struct RegionKey { class: MemoizedClass } => Fact<Family>
}

cache_key! {
    struct LimitKey {
        region: Memoized<RegionKey, Fact<Family>>,
        prior: Option<Vec<Number>>,
        exploration_limit: u32,
    } => Fact<RegretLimit>
}

/// The limit of the least normalised Bayes regret under the prior of `environments` or, if it has
/// none, of the minimax regret. Only `sense` and `deterministic` of `objective` are read.
///
/// Theorem: no regret is negative, so both limits are 0 if one family learns the class. Otherwise
/// [`limit::prove_regret_limit`] bounds them. Its upper bound holds for deterministic policies only if the
/// family that attains it is not a mixed policy.
pub fn compute_limit_regret(
    analysis: &AnalysisContext<'_>,
    environments: &EnvironmentClass,
    objective: &Objective,
) -> Result<Real, Stop> {
    let memoized = solve_class(analysis, &environments.members, objective.sense)?;
    let region = analysis.memoize(RegionKey { class: memoized.clone() }, |key, analysis| {
        limit::prove_region(&key.class.entry.class, analysis.prover, &analysis.evaluation)
    })?;
    let class = &*memoized.entry;
    if region.entry.covers(&class.class.initial_state()) {
        analysis.record(Evidence::Learnable { class, family: &region.entry });
        return Ok(Number::zero().into());
    }
    let level = (analysis.evaluation.refinement_level as usize).min(EXPLORATION_LIMITS.len() - 1);
    let (prior, exploration_limit) = (environments.prior.clone(), EXPLORATION_LIMITS[level]);
    let limit =
        analysis.get_or_compute(LimitKey { region, prior, exploration_limit }, prove_limit)?;
    if limit.is_randomized && objective.is_deterministic {
        return Err(Stop::undecided(
            "the minimax regret was found with a mixed policy, but the objective is \
             `deterministic`",
        ));
    }
    let is_minimax = environments.prior.is_none();
    analysis.record(Evidence::LimitRegret { class, limit: &limit, is_minimax });
    Ok(Real::from_bounds(limit.low.clone(), limit.high.clone()))
}

fn prove_limit(key: &LimitKey, analysis: &AnalysisContext<'_>) -> Result<Fact<RegretLimit>, Stop> {
    let (class, context) = (&key.region.key.class.entry.class, &analysis.evaluation);
    let (prior, region) = (key.prior.as_deref(), &key.region.entry);
    let scaled_limit = u64::from(key.exploration_limit).saturating_mul(context.budget.multiplier());
    limit::prove_regret_limit(class, prior, region, scaled_limit, analysis.prover, context)
}
