//! Bounds an expected return from the explored part of its graph and the range of the payoffs.

use num_traits::{One, Zero};

use super::{
    BoundsMethod, Evidence, PartialModelQuery, RefinedResult, explicit_pomdp, get_or_refine,
    list_root_choices, make_unavailable_action_error,
};
use crate::analysis::context::{AnalysisContext, Caveat, cache_key, to_unnormalized_objective};
use crate::analysis::state_space::{
    BoundsUnavailable, GraphKey, WorkSchedule, get_scheduled_work, mark_tight,
    probe_beyond_frontier,
};
use crate::kernel::bounds::truncation::{self, Goal};
use crate::math::{Number, Rational, Real};
use crate::model::{Explorer, NodeId, Objective, Stop, Weighted};

/// The work limits for Bellman backups.
const BACKUP_WORK_LIMITS: WorkSchedule = [10_000, 20_000, 40_000, 100_000, 300_000];

/// Bounds on the expected payoff of any step. If an episode can end, the range includes 0.
pub struct PayoffRange {
    pub min: Rational,
    pub max: Rational,
    /// The number of states of the environment, if the range comes from enumerating them.
    pub state_count: Option<usize>,
}

pub struct TruncationBounds {
    pub range: PayoffRange,
    /// The number of nodes that were backed up.
    pub node_count: usize,
    pub value: Real,
    is_final: bool,
}

/// Bounds, or the reason why there are none.
type TruncationResult = Result<TruncationBounds, BoundsUnavailable>;

cache_key! {
    struct TruncationKey { query: PartialModelQuery, first_action: Option<usize>, refinement_level: u32 } => TruncationResult
}

cache_key! {
    /// The local record of the bounds from the highest refinement level so far.
    struct LatestKey { graph: GraphKey, objective: Objective, first_action: Option<usize> } => RefinedResult<TruncationResult>
}

/// The bounds at the current refinement level, or the reason why there are none.
///
/// Theorem (truncation): if the discount γ is below 1 and every step's expected payoff is in [m,
/// M], every node's value is in [m / (1 - γ), M / (1 - γ)]. The Bellman operator is monotone, so
/// backups at the explored nodes preserve bounds. The graph and γ must have no parameter. That no
/// unexplored step is an error is recorded as a caveat.
pub fn find_bounds(
    analysis: &AnalysisContext<'_>,
    query: &PartialModelQuery,
    first_action: Option<usize>,
) -> Result<Result<Real, BoundsUnavailable>, Stop> {
    probe_beyond_frontier(analysis, query.graph_key())?;
    let objective = to_unnormalized_objective(&query.objective);
    let key =
        LatestKey { graph: query.graph_key().clone(), objective: objective.clone(), first_action };
    let is_final = |cached: &TruncationResult| cached.as_ref().is_ok_and(|cached| cached.is_final);
    let result = get_or_refine(analysis, key, is_final, |_| {
        let query = PartialModelQuery { graph: query.graph.clone(), objective };
        analysis.get_or_compute(
            TruncationKey {
                query,
                first_action,
                refinement_level: analysis.evaluation.refinement_level,
            },
            compute_bounds,
        )
    })?;
    let truncated = match &*result {
        Ok(truncated) => truncated,
        Err(cause) => return Ok(Err(*cause)),
    };
    if truncated.is_final {
        mark_tight(analysis, query.graph_key(), &query.objective);
    }
    let PayoffRange { min: least, max: greatest, .. } = &truncated.range;
    let (model, range) = (query.rooted().name.clone(), [least.clone(), greatest.clone()]);
    analysis.add_caveat(Caveat::UnexploredPayoffs { model, sense: query.objective.sense, range });
    analysis.record(Evidence { query, first_action, method: BoundsMethod::Truncation(truncated) });
    Ok(Ok(truncated.value.clone()))
}

fn compute_bounds(
    TruncationKey { query, first_action, .. }: &TruncationKey,
    analysis: &AnalysisContext<'_>,
) -> Result<TruncationResult, Stop> {
    let explored = query.graph.load(&analysis.evaluation)?;
    let explored = explored.borrow();
    let (graph, sense) = (explored.explorer().mdp(), query.objective.sense);
    let (first_payoff, roots) = compute_weighted_roots(query, explored.explorer(), *first_action)?;
    let roots = roots.iter().map(|(node, weight)| Some((*node, weight.as_rational()?.clone())));
    let roots = roots.collect::<Option<Vec<_>>>().filter(|_| graph.is_constant());
    let (Some(discount), Some(roots)) = (query.objective.discount.as_rational(), roots) else {
        return Ok(Err(BoundsUnavailable::Parametric));
    };
    if discount.is_one() {
        return Ok(Err(BoundsUnavailable::Undiscounted));
    }
    let range = match compute_payoff_range(analysis, query)? {
        Ok(range) => range,
        Err(cause) => return Ok(Err(cause)),
    };
    let PayoffRange { min: least, max: greatest, .. } = &range;
    let goal =
        Goal { graph, roots: &roots, discount, sense, min_payoff: least, max_payoff: greatest };
    let bounds = truncation::compute_bounds(
        &goal,
        get_scheduled_work(BACKUP_WORK_LIMITS, &analysis.evaluation),
        &analysis.evaluation,
    )?;
    let add_first_payoff = |root_value: &Rational| &first_payoff + Number::from(root_value.clone());
    let value = Real::from_bounds(add_first_payoff(&bounds.low), add_first_payoff(&bounds.high));
    Ok(Ok(TruncationBounds {
        range,
        node_count: bounds.node_count,
        value,
        is_final: bounds.is_final,
    }))
}

/// The expected payoff of `first_action`, and its successors weighted by discounted probability, so
/// that Q = payoff + Σ weight · V. With no such action, 0 and the initial distribution.
fn compute_weighted_roots(
    query: &PartialModelQuery,
    explorer: &Explorer,
    first_action: Option<usize>,
) -> Result<(Number, Weighted<NodeId>), Stop> {
    let (graph, start) = (explorer.mdp(), explorer.initial_distribution());
    if first_action.is_none() {
        return Ok((Number::zero(), start));
    }
    let (mut payoff, mut roots) = (Number::zero(), Vec::new());
    for (root, probability) in start {
        let choice = list_root_choices(graph, root, first_action)
            .next()
            .ok_or_else(make_unavailable_action_error)?;
        payoff += &probability * graph.payoff(choice);
        let weight = probability * &query.objective.discount;
        roots.extend(
            graph
                .edges(choice)
                .iter()
                .map(|edge| (edge.target, &weight * graph.number(edge.probability))),
        );
    }
    Ok((payoff, roots))
}

/// A range that contains the expected payoff of every step, explored or not.
///
/// It comes from an enumeration of all states or else from the environment's declarations, and
/// never from the explored steps alone. It includes 0 if an episode may end, since every payoff
/// after termination counts as 0.
fn compute_payoff_range(
    analysis: &AnalysisContext<'_>,
    query: &PartialModelQuery,
) -> Result<Result<PayoffRange, BoundsUnavailable>, Stop> {
    // With no memory and no beliefs, the partially explored graph is that of the states.
    let may_be_finite =
        query.has_beliefs() || query.agent().is_some_and(|agent| agent.policy.has_memory());
    let enumeration =
        match may_be_finite.then(|| explicit_pomdp::get_explicit_pomdp(analysis, query.rooted())) {
            // A step that is an error affects only a policy that takes it.
            None | Some(Err(Stop::Invalid(_))) => Err(BoundsUnavailable::UnboundedPayoff),
            Some(enumeration) => enumeration?,
        };
    let (payoffs, states): (Vec<Rational>, _) = match enumeration {
        Ok(pomdp) => {
            let payoffs = pomdp.choices.iter().flatten().map(|choice| choice.reward.clone());
            (
                payoffs.chain(pomdp.may_terminate.then(Rational::zero)).collect(),
                Some(pomdp.choices.len()),
            )
        }
        Err(cause) => {
            let Some((least, greatest)) =
                query.rooted().environment.payoff_range(&analysis.evaluation)?
            else {
                return Ok(Err(cause));
            };
            let (Some(least), Some(greatest)) = (least.as_rational(), greatest.as_rational())
            else {
                return Ok(Err(BoundsUnavailable::Parametric));
            };
            (vec![least.clone(), greatest.clone(), Rational::zero()], None)
        }
    };
    let [least, greatest] = [payoffs.iter().min(), payoffs.iter().max()]
        .map(|endpoint| endpoint.cloned().unwrap_or_default());
    Ok(Ok(PayoffRange { min: least, max: greatest, state_count: states }))
}
