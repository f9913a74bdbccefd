//! Certified bounds on infinite-horizon values whose graph is not fully explored.
//!
//! The values are discounted returns before normalisation.

mod explicit_pomdp;
mod partial_controller;
mod pomdp_bounds;
#[cfg(test)]
mod tests;
mod truncation;

use std::rc::Rc;

use num_traits::Zero;

use crate::analysis::context::{
    AnalysisContext, CacheKey, Caveat, MAX_REFINEMENT_LEVEL, cache_key,
};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::analysis::state_space::{
    BoundsUnavailable, GraphKey, PartialGraph, probe_beyond_frontier,
};
use crate::math::{Number, Real};
use crate::model::{ChoiceId, Controller, NodeId, Objective, SparseMdp, Stop};
pub use partial_controller::build_partial_controller;
pub use pomdp_bounds::{PomdpBounds, apply_sense};
pub use truncation::TruncationBounds;

cache_key! {
    /// An expected return whose graph is not fully explored at the current refinement level.
    pub struct PartialModelQuery { graph: PartialGraph, objective: Objective }
}

/// Bounds on the expected return of `query`, after the action with index `first_action` if there is
/// one.
pub struct Evidence<'a> {
    pub query: &'a PartialModelQuery,
    pub first_action: Option<usize>,
    pub method: BoundsMethod<'a>,
}

pub enum BoundsMethod<'a> {
    Pomdp(&'a PomdpBounds),
    Truncation(&'a TruncationBounds),
}

/// Bounds on the expected return of `query`. With `first_action`, which must be available, they
/// bound its optimal Q-value.
pub fn compute_value_bounds(
    analysis: &AnalysisContext<'_>,
    query: &PartialModelQuery,
    first_action: Option<usize>,
) -> Result<Real, Stop> {
    if query.objective.discount.is_zero() {
        probe_beyond_frontier(analysis, query.graph_key())?;
        analysis.add_caveat(Caveat::UnexploredSteps);
        return Ok(compute_immediate_value(analysis, query, first_action)?.into());
    }
    if let Some(bounds) = pomdp_bounds::find_bounds(analysis, query, first_action)? {
        return Ok(bounds.to_enclosure());
    }
    truncation::find_bounds(analysis, query, first_action)?
        .map_err(|cause| query.make_undecided_error(analysis, cause))
}

/// A controller that is proved optimal, or [`Stop::Imprecise`] while the bounds differ.
pub fn find_optimal_controller(
    analysis: &AnalysisContext<'_>,
    query: &PartialModelQuery,
) -> Result<Controller, Stop> {
    let Some(bounds) = pomdp_bounds::find_bounds(analysis, query, None)? else {
        return Err(query.make_undecided_error(analysis, BoundsUnavailable::NoController));
    };
    bounds
        .build_optimal_controller(analysis)?
        .ok_or_else(|| query.make_undecided_error(analysis, BoundsUnavailable::NotProvedOptimal))
}

/// The value of `query` for discount 0.
///
/// Theorem: with discount 0 the return is the first payoff. The value is thus the mean over the
/// roots of the best expected payoff of a choice, and roots are always expanded. That no unexplored
/// step is an error is a caveat, which the caller records.
fn compute_immediate_value(
    analysis: &AnalysisContext<'_>,
    query: &PartialModelQuery,
    first_action: Option<usize>,
) -> Result<Number, Stop> {
    let (mut value, graph) = (Number::zero(), query.graph.load(&analysis.evaluation)?);
    let explored = graph.borrow();
    let explorer = explored.explorer();
    for (root, probability) in explorer.initial_distribution() {
        let payoffs = list_root_choices(explorer.mdp(), root, first_action)
            .map(|choice| explorer.mdp().payoff(choice));
        let best =
            query.objective.sense.find_first_best(payoffs, |payoff| payoff, analysis.cell())?;
        value += probability * best.ok_or_else(make_unavailable_action_error)?;
    }
    Ok(value)
}

fn make_unavailable_action_error() -> Stop {
    Stop::invalid("the action is not available")
}

/// The choices at `root`: all of them, or that of `first_action`.
fn list_root_choices(
    graph: &SparseMdp,
    root: NodeId,
    first_action: Option<usize>,
) -> impl Iterator<Item = ChoiceId> + '_ {
    let is_selected = move |&choice: &ChoiceId| {
        first_action.is_none_or(|first_action| graph.choice(choice).action as usize == first_action)
    };
    graph.choices(root).filter(is_selected)
}

impl PartialModelQuery {
    pub fn graph_key(&self) -> &GraphKey {
        &self.graph.key.graph
    }

    pub fn rooted(&self) -> &RootedEnvironment {
        &self.graph_key().rooted
    }

    pub fn agent(&self) -> Option<&NamedPolicy> {
        self.graph_key().agent.as_ref()
    }

    /// [`Stop::Imprecise`] if a higher refinement level may explore the graph fully, and otherwise
    /// an undecided result that states `cause`.
    fn make_undecided_error(
        &self,
        analysis: &AnalysisContext<'_>,
        cause: BoundsUnavailable,
    ) -> Stop {
        if analysis.evaluation.refinement_level < MAX_REFINEMENT_LEVEL {
            return Stop::Imprecise;
        }
        Stop::undecided(format!("{}, and {cause}", self.describe_incomplete_exploration()))
    }

    /// The message that the graph is not fully explored.
    fn describe_incomplete_exploration(&self) -> String {
        let (name, count) = (&self.rooted().name, self.graph.entry.node_count);
        match self.agent() {
            Some(agent) => {
                format!(
                    "the reachable states of {} in {name} are not fully explored after {count} \
                     nodes",
                    agent.name
                )
            }
            None if self.has_beliefs() => {
                format!(
                    "the reachable beliefs in {name} are not fully explored after {count} nodes"
                )
            }
            None => {
                format!("the reachable states of {name} are not fully explored after {count} nodes")
            }
        }
    }

    pub fn has_beliefs(&self) -> bool {
        self.graph_key().has_beliefs()
    }
}

/// A result, with the refinement level at which it was computed.
pub struct RefinedResult<T> {
    refinement_level: u32,
    result: Rc<T>,
}

/// The statement's result for `key` if it is final or from at least the current refinement level.
/// Otherwise calls `refine` with that result, and stores the new one.
fn get_or_refine<T: 'static>(
    analysis: &AnalysisContext<'_>,
    key: impl CacheKey<Entry = RefinedResult<T>>,
    is_final: impl Fn(&T) -> bool,
    refine: impl FnOnce(Option<Rc<T>>) -> Result<Rc<T>, Stop>,
) -> Result<Rc<T>, Stop> {
    let (refinement_level, earlier) =
        (analysis.evaluation.refinement_level, analysis.get_local(&key));
    if let Some(earlier) = &earlier
        && (earlier.refinement_level >= refinement_level || is_final(&earlier.result))
    {
        return Ok(earlier.result.clone());
    }
    let result = refine(earlier.map(|earlier| earlier.result.clone()))?;
    analysis.insert_local(key, Rc::new(RefinedResult { refinement_level, result: result.clone() }));
    Ok(result)
}
