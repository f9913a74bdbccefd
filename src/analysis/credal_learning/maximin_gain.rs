//! The limit of the normalised maximin value of a credal set.

use num_traits::One;

use super::Evidence;
use super::class::CredalSet;
use super::optimum::ProcessOptimum;
use crate::analysis::average_reward::{compute_optimal_gain, solve_belief_mdp};
use crate::analysis::context::AnalysisContext;
use crate::analysis::learnability::solve_class;
use crate::kernel::learning::regrets::RegretGroup;
use crate::math::Number;
use crate::model::{Objective, Stop, Value};

/// A credal set with its maximin gain.
pub struct SolvedCredalSet {
    pub name: String,
    pub gain: Number,
    /// The saddle point, unless the set has only one member.
    pub optimum: Option<ProcessOptimum>,
}

/// The limit of the normalised maximin value of `hypothesis`, as the discount tends to 1. Only
/// `sense` and `is_deterministic` of `objective` are read.
pub fn compute_maximin_gain(
    analysis: &AnalysisContext<'_>,
    hypothesis: &Value,
    objective: &Objective,
) -> Result<Number, Stop> {
    let set = CredalSet::from_value(analysis, hypothesis)?;
    if let [member] = &set.members[..] {
        return compute_optimal_gain(analysis, member, objective.sense);
    }
    let solved = solve_credal_set(analysis, &set, objective)?;
    analysis.record(Evidence::MaximinGain(&solved));
    Ok(solved.gain)
}

/// Finds the maximin gain of `set`.
///
/// Theorem: a member attains each worst case, and a policy's payoff in a member is that member's
/// optimum less the regret. So the maximin gain is the minimax of the regrets, each offset by its
/// member's optimal gain. Only the members of `set` enter the process, so the prior that bounds the
/// gain has no weight outside `set`.
pub(super) fn solve_credal_set(
    analysis: &AnalysisContext<'_>,
    set: &CredalSet,
    objective: &Objective,
) -> Result<SolvedCredalSet, Stop> {
    let (name, sense) = (set.name.clone(), objective.sense);
    if let [member] = &set.members[..] {
        let gain = solve_belief_mdp(analysis, member, sense)?.optimal_gain().clone();
        return Ok(SolvedCredalSet { name, gain, optimum: None });
    }
    let class = solve_class(analysis, &set.members, sense)?;
    let to_loss = -sense.sign();
    let offsets = class.entry.class.members().iter().map(|member| &to_loss * member.optimal_gain());
    let group = RegretGroup { weight: Number::one(), terms: (0..).zip(offsets).collect() };
    let mut optimum = ProcessOptimum::solve_groups(analysis, &class, vec![group])?;
    if objective.is_deterministic {
        optimum.require_deterministic(&format!("the maximin gain of {name}"))?;
    }
    Ok(SolvedCredalSet { name, gain: to_loss * &optimum.limit.low, optimum: Some(optimum) })
}
