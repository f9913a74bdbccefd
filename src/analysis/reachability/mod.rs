//! The probability of reaching a set of states of an MDP, and the expected payoff until then. The
//! objective plays no part. An episode that has terminated stays in its last state.

mod belief_graph;
mod predicate;
mod qualitative;
mod reduction;
mod solution;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::rc::Rc;

use super::context::{AnalysisContext, KeyPart, cache_key};
use super::named_policy::NamedPolicy;
use super::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::math::{Number, Real};
use crate::model::{NodeId, Sense, Stop, Weighted};
pub use belief_graph::compute_payoff_until_termination;
pub use predicate::StatePredicate;
pub use reduction::NodeClass;
pub use solution::ReachSolution;

/// The policies over which a query ranges.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum PolicyRange {
    Fixed(NamedPolicy),
    /// The maximum over all policies, which observe the initial state.
    Maximum,
    /// The minimum over all policies, which observe the initial state.
    Minimum,
}

/// A random variable of a run, whose expectation is queried.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Measure {
    /// 1 if a target is visited, and otherwise 0.
    Probability {
        /// A condition on every state before the target: the `a` of `a U b`.
        stay_within: Option<StatePredicate>,
        /// The latest time of the visit.
        max_steps: Option<usize>,
    },
    /// The sum of the payoffs of the steps before the first visit to a target. It is infinite if no
    /// target is visited, even if every payoff is 0.
    Payoff,
    /// [`Measure::Payoff`] with a payoff of 1 for each step.
    HittingTime,
    /// [`Measure::HittingTime`], where a visit at time 0 does not count. It requires a fixed policy.
    ReturnTime,
}

impl PolicyRange {
    /// The extreme that is optimal under `sense`.
    pub fn from_sense(sense: Sense) -> PolicyRange {
        if sense == Sense::Reward { PolicyRange::Maximum } else { PolicyRange::Minimum }
    }

    pub fn get_agent(&self) -> Option<&NamedPolicy> {
        if let PolicyRange::Fixed(agent) = self { Some(agent) } else { None }
    }
}

impl Measure {
    pub fn get_max_steps(&self) -> Option<usize> {
        if let Measure::Probability { max_steps, .. } = self { *max_steps } else { None }
    }

    pub fn get_stay_within(&self) -> Option<&StatePredicate> {
        if let Measure::Probability { stay_within, .. } = self {
            stay_within.as_ref()
        } else {
            None
        }
    }

    pub fn is_probability(&self) -> bool {
        matches!(self, Measure::Probability { .. })
    }
}

impl KeyPart for PolicyRange {
    fn is_constant(&self) -> bool {
        self.get_agent().is_none_or(KeyPart::is_constant)
    }
}

impl KeyPart for Measure {
    fn is_constant(&self) -> bool {
        self.get_stay_within().is_none_or(KeyPart::is_constant)
    }
}

cache_key! {
    /// The expectation of `measure` in the MDP `rooted`.
    pub struct ReachQuery {
        rooted: RootedEnvironment,
        policies: PolicyRange,
        target: StatePredicate,
        measure: Measure,
    } => ReachSolution
}

cache_key! {
    /// The local record of the latest solution of a query, whatever its initial condition.
    struct LatestKey { query: ReachQuery } => ReachSolution
}

/// The `solution` that answers `query` at the `initial_distribution` over its nodes.
pub struct Evidence<'a> {
    pub query: &'a ReachQuery,
    pub solution: &'a ReachSolution,
    pub initial_distribution: &'a [(NodeId, Number)],
}

/// The value of `query` under its initial distribution: exact, or positive infinity.
pub fn compute_reachability(
    analysis: &AnalysisContext<'_>,
    query: &ReachQuery,
) -> Result<Real, Stop> {
    let values = compute_initial_values(analysis, query)?;
    let terms = values.iter().map(|(value, probability)| Some(value.as_number()? * probability));
    Ok(to_extended_real(terms.sum()))
}

/// The value of `query` at each initial node, with that node's probability. Unless the policy is
/// fixed, the nodes are the distinct initial states, in order.
pub fn compute_initial_values(
    analysis: &AnalysisContext<'_>,
    query: &ReachQuery,
) -> Result<Weighted<Real>, Stop> {
    query.rooted.require_mdp("reachability")?;
    let (solution, initial_distribution) = &find_solution(analysis, query)?;
    analysis.record(Evidence { query, solution, initial_distribution });
    let get_value = |node| match query.measure {
        Measure::ReturnTime => solution.compute_return_time(node),
        _ => solution.get_value(node),
    };
    let entries = initial_distribution.iter();
    Ok(entries
        .map(|(node, probability)| (to_extended_real(get_value(*node)), probability.clone()))
        .collect())
}

fn to_extended_real(value: Option<Number>) -> Real {
    value.map_or(Real::Infinite(Ordering::Greater), Real::Exact)
}

/// Solves `query`, unless the statement's latest solution from other initial states covers it. A
/// node's value depends only on the nodes that are reachable from it.
fn find_solution(
    analysis: &AnalysisContext<'_>,
    query: &ReachQuery,
) -> Result<(Rc<ReachSolution>, Weighted<NodeId>), Stop> {
    let rooted = query.rooted.with_initial_condition(InitialCondition::Declared);
    let key = LatestKey { query: ReachQuery { rooted, ..query.clone() } };
    if query.measure != Measure::ReturnTime
        && matches!(query.rooted.initial_condition, InitialCondition::Distribution(_))
        && let Some(latest) = analysis.get_local(&key)
        && let Some(nodes) =
            latest.graph.explored.find_initial_nodes(&query.rooted, &analysis.evaluation)?
        && nodes.iter().all(|(node, _)| latest.has_value(*node))
    {
        return Ok((latest, nodes));
    }
    let solution = analysis.get_or_compute(query.clone(), solution::solve_query)?;
    analysis.insert_local(key, solution.clone());
    let nodes = solution.graph.explored.explorer().initial_distribution();
    Ok((solution, nodes))
}
