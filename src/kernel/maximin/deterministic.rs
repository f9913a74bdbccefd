//! The maximin over deterministic policies. The kernel runs the search itself, because no shorter
//! certificate is known.

use num_traits::One;

use super::best_response::{make_unit_weights, solve_infinite_horizon};
use super::pareto::{Front, FrontSearch, Pruning, Score};
use super::scores::compute_infinite_horizon_values;
use super::{LeastFavourablePrior, Saddle, prove_saddle};
use crate::kernel::{Fact, Prover};
use crate::math::{Cell, Number, Relation};
use crate::model::hypothesis::{MultiObjectiveMdp, PolicyGraph, PolicyNode};
use crate::model::{Context, NodeId, Stop};

/// With at most this many policies, direct search is cheaper than requesting a saddle point.
const SADDLE_THRESHOLD: u64 = 256;
/// The first search allows the gap between a known policy and the bound, divided by this.
const INITIAL_GAP_DIVISOR: i64 = 1024;
/// For an infinite horizon, refinement level 0 stops deepening when the front exceeds this size.
/// Each level doubles it.
const BASE_MAX_FRONT_SIZE: usize = 64;
/// For an infinite horizon, the search depth at refinement level 0. Each level adds this many
/// steps.
const STEPS_PER_LEVEL: usize = 3;

/// A policy with its score in each member.
pub type ScoredPolicy = (PolicyGraph, Vec<Score>);

/// The best deterministic policy that was found.
#[derive(Clone, Debug)]
pub struct DeterministicSolution {
    /// The policy.
    pub policy: PolicyGraph,
    /// Its score in each member.
    pub scores: Vec<Score>,
    /// The minimum of `scores`.
    pub min_score: Score,
    /// An upper bound on every deterministic policy's minimum score. If it equals `min_score`, the
    /// policy is optimal.
    pub bound: Score,
    /// The justification of `bound`.
    pub method: BoundSource,
}

/// Why no deterministic policy exceeds a bound.
#[derive(Clone, Debug)]
pub enum BoundSource {
    /// It is the Bayes value of this prior.
    Prior(LeastFavourablePrior),
    /// It is the maximin of the Pareto front at this depth.
    ParetoFront(usize),
}

/// The number of deterministic policies that differ on reachable histories within `horizon`,
/// saturating at `u64::MAX`.
pub fn count_policies(
    mdp: &MultiObjectiveMdp,
    horizon: usize,
    context: &Context<'_>,
) -> Result<u64, Stop> {
    let mut counts = vec![1u64; mdp.nodes.len()];
    for layer in mdp.compute_layers(horizon, context)?.iter().rev() {
        let count_at_node = |&node: &NodeId| {
            let choices = mdp.nodes[node].iter();
            let after = choices
                .map(|choice| choice.edges.iter().map(|transition| counts[transition.target]));
            after.map(|counts| counts.fold(1, u64::saturating_mul)).fold(0, u64::saturating_add)
        };
        let earlier: Vec<u64> = layer.iter().map(count_at_node).collect();
        layer.iter().zip(earlier).for_each(|(&node, count)| counts[node] = count);
    }
    Ok(mdp.roots.iter().map(|root| counts[root.target]).fold(1, u64::saturating_mul))
}

/// One deterministic policy for each score vector that is attainable within `horizon`.
pub fn enumerate_policies(
    mdp: &MultiObjectiveMdp,
    horizon: usize,
    context: &Context<'_>,
) -> Result<Fact<Vec<ScoredPolicy>>, Stop> {
    let (front, steps) = compute_front(mdp, horizon, Pruning::Disabled, context)?;
    let mut policies = Vec::new();
    for (scores, entries) in front {
        let policy = PolicyGraph::from_reachable(&steps, &entries);
        context.budget.charge_memory(64 * policy.nodes.len() as u64)?;
        policies.push((policy, scores));
    }
    Ok(Fact(policies))
}

/// The best deterministic policy. For an infinite horizon, there may be a gap between its score and
/// the bound.
///
/// The minimum score is monotone in each member's score, so an optimal policy lies on the Pareto
/// front. A policy that attains the maximin over all policies is also optimal.
pub fn find_best_deterministic(
    mdp: &MultiObjectiveMdp,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<DeterministicSolution>, Stop> {
    let needs_saddle = match mdp.horizon {
        _ if mdp.nirvana_depth > 0 => false,
        Some(horizon) => {
            mdp.is_constant() && count_policies(mdp, horizon, context)? > SADDLE_THRESHOLD
        }
        None => true,
    };
    let best_in_support = match needs_saddle {
        true => Some(select_best_in_support(&*prove_saddle(mdp, prover, context)?, context)?),
        false => None,
    };
    if let Some(best_in_support) = &best_in_support
        && !is_less(&best_in_support.min_score, &best_in_support.bound, context.cell)?
    {
        return Ok(Fact(DeterministicSolution {
            bound: best_in_support.min_score.clone(),
            ..best_in_support.clone()
        }));
    }
    let Some(horizon) = mdp.horizon else {
        return Ok(Fact(search_unrolled(mdp, best_in_support, prover, context)?));
    };
    if let Some(DeterministicSolution {
        min_score: Some(min_score),
        bound: Some(bound),
        method: BoundSource::Prior(LeastFavourablePrior { weights: prior, .. }),
        ..
    }) = &best_in_support
        && prior.iter().chain([min_score, bound]).all(Number::is_constant)
    {
        return Ok(Fact(search_near_bound(mdp, horizon, prior, [min_score, bound], context)?));
    }
    let (front, steps) = compute_front(mdp, horizon, Pruning::Pareto, context)?;
    Ok(Fact(select_best_on_front(&front, &steps, horizon, context)?))
}

/// Searches the policies whose mean score under `prior` is within an increasing gap of its Bayes
/// value, `bound`.
///
/// A mean is at least the minimum score. So once a policy's minimum score is within the gap of
/// `bound`, every better policy was among those searched.
fn search_near_bound(
    mdp: &MultiObjectiveMdp,
    horizon: usize,
    prior: &[Number],
    [attained, bound]: [&Number; 2],
    context: &Context<'_>,
) -> Result<DeterministicSolution, Stop> {
    let mut gap = (bound - attained) * Number::ratio(1, INITIAL_GAP_DIVISOR);
    loop {
        let best = context.budget.with_temporary_memory(|| {
            let (front, steps) =
                compute_front(mdp, horizon, Pruning::NearBayes { prior, gap: &gap }, context)?;
            select_best_on_front(&front, &steps, horizon, context)
        })?;
        if !is_less(&best.min_score, &Some(bound - &gap), context.cell)? {
            return Ok(best);
        }
        gap *= Number::from(2);
    }
}

fn compute_front(
    mdp: &MultiObjectiveMdp,
    depth: usize,
    pruning: Pruning<'_>,
    context: &Context<'_>,
) -> Result<(Front, Vec<PolicyNode>), Stop> {
    let mut sweep =
        FrontSearch { mdp, pruning, depth, leaf: &|_, _| None, steps: Vec::new(), context };
    Ok((sweep.run()?, sweep.steps))
}

/// The best deterministic policy among the components of the mixed policy of `saddle`.
fn select_best_in_support(
    saddle: &Saddle,
    context: &Context<'_>,
) -> Result<DeterministicSolution, Stop> {
    let rows: Vec<Vec<Score>> =
        saddle.scores.iter().map(|row| row.iter().cloned().map(Some).collect()).collect();
    let (index, min_score) = find_maximin_vector(&rows, context)?;
    Ok(DeterministicSolution {
        policy: saddle.mixed_policy[index].0.clone(),
        scores: rows[index].clone(),
        min_score,
        bound: Some(saddle.value.clone()),
        method: BoundSource::Prior(saddle.get_prior()),
    })
}

fn select_best_on_front(
    front: &Front,
    steps: &[PolicyNode],
    depth: usize,
    context: &Context<'_>,
) -> Result<DeterministicSolution, Stop> {
    let (index, min_score) = find_maximin_vector(front.keys(), context)?;
    let (scores, entries) =
        front.get_index(index).ok_or_else(|| Stop::undecided("no policy was found"))?;
    let (policy, scores) = (PolicyGraph::from_reachable(steps, entries), scores.clone());
    Ok(DeterministicSolution {
        policy,
        scores,
        bound: min_score.clone(),
        min_score,
        method: BoundSource::ParetoFront(depth),
    })
}

/// Searches to increasing depths. Beyond the depth, the lower bound follows the policy that is
/// optimal for the sum of the members, and the upper bound gives each member its own optimum.
fn search_unrolled(
    mdp: &MultiObjectiveMdp,
    best_in_support: Option<DeterministicSolution>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<DeterministicSolution, Stop> {
    let count = mdp.offsets.len();
    let solved = |weights: &[Number]| {
        solve_infinite_horizon(&mdp.scalarize(weights, context)?, &mdp.discount, prover, context)
    };
    let step = |(node, choice): (usize, usize)| {
        let next = mdp.nodes[node][choice]
            .edges
            .iter()
            .map(|transition| transition.target.index())
            .collect();
        PolicyNode { node: NodeId::new(node), choice, next }
    };
    let shared: Vec<PolicyNode> =
        solved(&vec![Number::one(); count])?.choices.into_iter().enumerate().map(step).collect();
    let attained = compute_infinite_horizon_values(mdp, &shared, prover, context)?;
    let member_optima =
        (0..count).map(|member| solved(&make_unit_weights(member, count))?.into_finite_values());
    let member_optima: Vec<Vec<Number>> = member_optima.collect::<Result<_, Stop>>()?;
    let best_with = |tail_values: &[Vec<Number>], depth: usize| {
        let leaf = |time: usize, node: NodeId| {
            let node = node.index();
            let bounds_coincide =
                || attained.iter().zip(&member_optima).all(|(low, high)| low[node] == high[node]);
            let stops = time == depth || (time >= mdp.nirvana_depth && bounds_coincide());
            stops.then(|| (tail_values.iter().map(|tail| Some(tail[node].clone())).collect(), node))
        };
        let mut sweep = FrontSearch {
            mdp,
            pruning: Pruning::Pareto,
            depth,
            leaf: &leaf,
            steps: shared.clone(),
            context,
        };
        context.budget.with_temporary_memory(|| {
            let front = sweep.run()?;
            Ok::<_, Stop>((
                select_best_on_front(&front, &sweep.steps, depth, context)?,
                front.len(),
            ))
        })
    };
    let max_depth = mdp.nirvana_depth + STEPS_PER_LEVEL * (1 + context.refinement_level as usize);
    let mut depth = mdp.nirvana_depth;
    loop {
        let ((upper, _), (lower, front_size)) =
            (best_with(&member_optima, depth)?, best_with(&attained, depth)?);
        let mut best = DeterministicSolution { bound: upper.min_score, ..lower };
        if let Some(best_in_support) = &best_in_support {
            best = combine_solutions(best, best_in_support, context.cell)?;
        }
        if !is_less(&best.min_score, &best.bound, context.cell)? {
            return Ok(DeterministicSolution { bound: best.min_score.clone(), ..best });
        }
        if depth == max_depth
            || front_size > BASE_MAX_FRONT_SIZE << context.refinement_level.min(16)
        {
            return Ok(best);
        }
        depth += 1;
    }
}

/// The better policy of `best` and `other`, with the smaller of their upper bounds.
fn combine_solutions(
    mut best: DeterministicSolution,
    other: &DeterministicSolution,
    cell: &Cell,
) -> Result<DeterministicSolution, Stop> {
    if is_less(&best.min_score, &other.min_score, cell)? {
        best = DeterministicSolution { bound: best.bound, method: best.method, ..other.clone() };
    }
    if is_less(&other.bound, &best.bound, cell)? {
        (best.bound, best.method) = (other.bound.clone(), other.method.clone());
    }
    Ok(best)
}

pub(super) fn is_less(left: &Score, right: &Score, cell: &Cell) -> Result<bool, Stop> {
    Ok(match (left, right) {
        (Some(left), Some(right)) => cell.compare(left, Relation::Less, right)?,
        (left, _) => left.is_some(),
    })
}

/// The index of the first of `vectors` whose minimum score is greatest, and that score.
fn find_maximin_vector<'a>(
    vectors: impl IntoIterator<Item = &'a Vec<Score>>,
    context: &Context<'_>,
) -> Result<(usize, Score), Stop> {
    let (cell, mut best) = (context.cell, None);
    for (index, scores) in vectors.into_iter().enumerate() {
        context.budget.charge_work(10 * scores.len() as u64)?;
        // A vector that provably cannot improve on the best in one member is skipped without
        // splitting the cell.
        if let Some((_, best_score)) = best
            && scores.iter().any(|score| matches!(is_less(best_score, score, cell), Ok(false)))
        {
            continue;
        }
        let mut min_score = &None;
        for score in scores {
            min_score = if is_less(score, min_score, cell)? { score } else { min_score };
        }
        if best.map_or(Ok(true), |(_, best_score)| is_less(best_score, min_score, cell))? {
            best = Some((index, min_score));
        }
    }
    Ok(best.map_or((0, None), |(index, min_score)| (index, min_score.clone())))
}
