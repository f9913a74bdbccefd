//! The maximin value of a hypothesis: exact if its MDP is fully explored, and otherwise enclosed.

use std::rc::Rc;
use std::sync::Arc;

use num_traits::One;

use super::MaximinProblem;
use super::members::to_rooted_environment;
use crate::analysis::context::{AnalysisContext, Caveat, cache_key};
use crate::analysis::found_policy::run_bounded_search;
use crate::analysis::state_space::{GraphKey, probe_beyond_frontier};
use crate::kernel::Fact;
use crate::kernel::maximin::{
    DeterministicSolution, Maximin, Saddle, compute_tail_bound, enclose_maximin,
    find_best_deterministic, find_payoff_range, prove_saddle,
};
use crate::math::{Number, Real};
use crate::model::hypothesis::{MultiObjectiveMdp, PolicyGraph, explore_payoff_range};
use crate::model::{Context, Environment, Objective, Sense, Stop, Weighted};

/// The nodes explored at refinement level 0 before the horizon is truncated. Each level doubles it.
const BASE_NODE_LIMIT: usize = 1000;
/// The first truncation depth that is tried at refinement level 0. Each level doubles it.
const BASE_DEPTH: usize = 12;
/// The same for deterministic policies, whose Pareto fronts grow quickly. Each level adds as much.
const BASE_DETERMINISTIC_DEPTH: usize = 3;
/// The maximum number of states of a member that are explored for the range of its payoffs.
const MAX_RANGE_STATES: usize = 10_000;

cache_key! {
    struct SolutionKey {
        problem: MaximinProblem,
        refinement_level: u32,
    } => MaximinSolution
}

cache_key! {
    /// The key of a local entry whose value is exact, and so holds at every refinement level.
    struct ExactSolutionKey {
        problem: MaximinProblem,
    } => MaximinSolution
}

/// The kernel's fact about the maximin of a multi-objective MDP.
pub enum ArenaOptimum {
    Randomised(Fact<Saddle>),
    Deterministic(Fact<DeterministicSolution>),
}

/// A solved MDP.
pub struct MaximinSolution {
    pub momdp: MultiObjectiveMdp,
    pub optimum: ArenaOptimum,
    /// If `momdp` truncates an infinite horizon, bounds on the return of the remaining steps.
    pub tail_bound: Option<[Number; 2]>,
    pub sense: Sense,
}

/// The expected return that has `score` under `sense`. `None` is the infinite score of Nirvana.
pub fn convert_score_to_return(score: Option<&Number>, sense: Sense) -> Real {
    score.map_or(Real::Infinite(sense.direction()), |score| (score * sense.sign()).into())
}

/// The solution of `problem` at the current refinement level, or an exact one from a lower level.
pub(super) fn solve_maximin(
    analysis: &AnalysisContext<'_>,
    problem: &MaximinProblem,
) -> Result<Rc<MaximinSolution>, Stop> {
    let exact_key = ExactSolutionKey { problem: problem.clone() };
    if let Some(exact) = analysis.get_local(&exact_key) {
        return Ok(exact);
    }
    let key = SolutionKey {
        problem: problem.clone(),
        refinement_level: analysis.evaluation.refinement_level,
    };
    let solution = analysis.get_or_compute(key, compute_solution)?;
    if !solution.compute_value().has_bounds() {
        analysis.insert_local(exact_key, solution.clone());
    }
    Ok(solution)
}

impl MaximinSolution {
    /// The maximin expected return, or the enclosure of it that [`enclose_maximin`] gives.
    pub fn compute_value(&self) -> Real {
        let scores = match &self.optimum {
            ArenaOptimum::Randomised(saddle) => [&saddle.value; 2],
            ArenaOptimum::Deterministic(best) => match (&best.min_score, &best.bound) {
                (Some(attained), Some(upper_bound)) => [attained, upper_bound],
                _ => return convert_score_to_return(None, self.sense),
            },
        };
        enclose_maximin(scores, &self.tail_bound.clone().unwrap_or_default(), self.sense)
    }

    /// The certified maximin policy, as a distribution over policy graphs. Requires an exact value.
    pub(super) fn get_mixed_policy(&self) -> Result<Weighted<&PolicyGraph>, Stop> {
        Ok(match &self.optimum {
            _ if self.compute_value().has_bounds() => return Err(Stop::Imprecise),
            ArenaOptimum::Randomised(saddle) => saddle
                .mixed_policy
                .iter()
                .map(|(policy_graph, weight)| (policy_graph, weight.clone()))
                .collect(),
            ArenaOptimum::Deterministic(best) => vec![(&best.policy, Number::one())],
        })
    }

    /// The maximin of the MDP, if it is known exactly.
    pub(super) fn get_maximin(&self) -> Option<Maximin> {
        match &self.optimum {
            ArenaOptimum::Randomised(saddle) => Some(Maximin::from_saddle(saddle)),
            ArenaOptimum::Deterministic(best) => Maximin::from_deterministic(best),
        }
    }

    /// If the MDP is truncated, adds the assumption of the tail bound about unexplored steps.
    pub(super) fn add_truncation_caveat(&self, analysis: &AnalysisContext<'_>) {
        if self.tail_bound.is_some() {
            analysis.add_caveat(Caveat::UnexploredSteps);
        }
    }
}

fn compute_solution(
    key: &SolutionKey,
    analysis: &AnalysisContext<'_>,
) -> Result<MaximinSolution, Stop> {
    let (MaximinProblem { hypothesis, objective, .. }, context) =
        (&key.problem, &analysis.evaluation);
    let (momdp, tail_bound) = explore_arena(analysis, key)?;
    if tail_bound.is_some() {
        for member in hypothesis.members.iter().filter(|member| member.is_continuing()) {
            let graph_key = GraphKey {
                rooted: to_rooted_environment(member),
                agent: None,
                forced_action: None,
            };
            probe_beyond_frontier(analysis, &graph_key)?;
        }
    }
    let optimum = match objective.is_deterministic {
        true => {
            ArenaOptimum::Deterministic(find_best_deterministic(&momdp, analysis.prover, context)?)
        }
        false => ArenaOptimum::Randomised(prove_saddle(&momdp, analysis.prover, context)?),
    };
    Ok(MaximinSolution { momdp, optimum, tail_bound, sense: objective.sense })
}

/// The MDP of the problem in `key` and, if it is truncated, the bound on the remaining steps.
fn explore_arena(
    analysis: &AnalysisContext<'_>,
    key: &SolutionKey,
) -> Result<(MultiObjectiveMdp, Option<[Number; 2]>), Stop> {
    let (MaximinProblem { hypothesis, objective, .. }, context) =
        (&key.problem, &analysis.evaluation);
    let level = key.refinement_level as usize;
    let node_limit = BASE_NODE_LIMIT << level;
    let explore = |max_nodes, context: &Context<'_>| {
        MultiObjectiveMdp::explore(hypothesis, objective, max_nodes, context)
    };
    let declared_range =
        find_payoff_range(hypothesis, objective, |member| member.payoff_range(context), context)?;
    let complete = match declared_range {
        Some(_) => explore(node_limit, context)?,
        None if objective.horizon.is_some() || objective.discount.is_one() => {
            explore(usize::MAX, context)?
        }
        // Without a declared range, the first attempt is limited by work and not by nodes.
        None if level == 0 => run_bounded_search(context, |context| explore(usize::MAX, context))?,
        None => explore(node_limit, context)?,
    };
    if let Some(momdp) = complete {
        return Ok((momdp, None));
    }
    let get_range = |member: &Arc<dyn Environment>| find_member_range(member, context);
    let Some(payoff_range) = find_payoff_range(hypothesis, objective, get_range, context)? else {
        return Ok((explore(usize::MAX, context)?.ok_or(Stop::Imprecise)?, None));
    };
    let mut depth = match objective.is_deterministic {
        true => BASE_DETERMINISTIC_DEPTH * (1 + level),
        false => BASE_DEPTH << level,
    };
    loop {
        let truncated = Objective { horizon: Some(depth), ..objective.clone() };
        // A truncated MDP is solved again at each refinement level, so it has a lower limit.
        match MultiObjectiveMdp::explore(
            hypothesis,
            &truncated,
            node_limit / 4,
            &analysis.evaluation,
        )? {
            Some(momdp) => {
                let delay = &hypothesis.prefix_discount;
                return Ok((
                    momdp,
                    Some(compute_tail_bound(payoff_range, depth, objective, delay)),
                ));
            }
            None => depth = depth * 3 / 4,
        }
    }
}

/// The range of the payoffs of `member`: that of all its steps if it has few enough states, and
/// otherwise the one that its declaration implies.
fn find_member_range(
    member: &Arc<dyn Environment>,
    context: &Context<'_>,
) -> Result<Option<(Number, Number)>, Stop> {
    let explore = |context: &Context<'_>| explore_payoff_range(member, MAX_RANGE_STATES, context);
    match run_bounded_search(context, explore) {
        // A step that is an error affects only a query that runs it.
        Ok(None) | Err(Stop::Invalid(_)) => member.payoff_range(context),
        result => result,
    }
}
