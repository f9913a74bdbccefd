//! Encloses an infinite-horizon maximin value by that of a truncated horizon.

use std::sync::Arc;

use num_traits::{One, Zero};

use crate::math::{Number, Real, Relation};
use crate::model::hypothesis::Hypothesis;
use crate::model::{Context, Environment, Objective, Sense, Stop};

/// An interval that contains every payoff of every running member, times the member's running mass.
/// It also contains 0, which each step adds once an episode has ended.
///
/// Returns `None` if no tail bound applies: `objective` has a horizon or a discount of 1, or a
/// running member has Nirvana or no known payoff range. `get_range` gives the range of all the steps of
/// an environment.
pub fn find_payoff_range(
    hypothesis: &Hypothesis,
    objective: &Objective,
    get_range: impl Fn(&Arc<dyn Environment>) -> Result<Option<(Number, Number)>, Stop>,
    context: &Context<'_>,
) -> Result<Option<[Number; 2]>, Stop> {
    if objective.horizon.is_some() || objective.discount.is_one() {
        return Ok(None);
    }
    let mut range = [Number::zero(), Number::zero()];
    for member in hypothesis.members.iter().filter(|member| member.is_continuing()) {
        let member_range = get_range(&member.environment)?;
        let Some((low, high)) = member_range.filter(|_| member.nirvana_depth == 0) else {
            return Ok(None);
        };
        let candidates = [(low, Relation::Less), (high, Relation::Greater)];
        for (endpoint, (payoff, exceeds)) in range.iter_mut().zip(candidates) {
            let weighted_payoff = payoff * &member.continuing_mass;
            if context.cell.compare(&weighted_payoff, exceeds, endpoint)? {
                *endpoint = weighted_payoff;
            }
        }
    }
    Ok(Some(range))
}

/// Bounds on what the steps after the first `depth` add to the expected return of any policy in any
/// member of a hypothesis with `delay`.
///
/// Theorem: if step `t` adds `delay × scale × γ^t` times a number in `payoff_range`, the steps from
/// `depth` on add `delay × scale × γ^depth / (1 - γ)` times a number in `payoff_range`. This needs
/// `0 ≤ γ < 1` and `delay ≥ 0`, and that no such step is an error.
pub fn compute_tail_bound(
    payoff_range: [Number; 2],
    depth: usize,
    objective: &Objective,
    delay: &Number,
) -> [Number; 2] {
    let tail_weight = objective.discount.pow(depth as i64) / (Number::one() - &objective.discount);
    payoff_range.map(|payoff| payoff * &tail_weight * objective.normalization_factor() * delay)
}

/// An enclosure of the maximin expected return, given the lower and upper bounds `scores` on the
/// maximin score of the truncated problem, and the result `tail_bound` of [`compute_tail_bound`].
///
/// Theorem: minima and maxima are monotone and commute with adding a constant. So if the tail adds
/// between `low` and `high` for every policy and member, it adds between them to the maximin.
pub fn enclose_maximin(scores: [&Number; 2], tail_bound: &[Number; 2], sense: Sense) -> Real {
    let ([min_score, max_score], [low, high]) = (scores, tail_bound);
    match sense {
        Sense::Reward => Real::from_bounds(min_score + low, max_score + high),
        Sense::Loss => Real::from_bounds(low - max_score, high - min_score),
    }
}
