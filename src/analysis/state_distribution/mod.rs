//! Distributions over the states of an MDP under a policy. An episode that has terminated stays in
//! its last state.

mod long_run;

use std::cmp::Ordering;

use num_traits::{One, Zero};

use super::context::{AnalysisContext, KeyPart, cache_key, to_unnormalized_objective};
use super::named_policy::NamedPolicy;
use super::rooted_environment::{InitialCondition, RootedEnvironment, reachable};
use super::state_space::AbsorbingGraph;
use crate::kernel::backward_induction::{VisitGoal, count_visits};
use crate::math::{Number, Real};
use crate::model::{NodeId, Objective, Stop, SymbolicMap, Table, Value, sort_and_deduplicate};
pub use long_run::RecurrentClass;

/// A weight for each node of a policy's chain.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Quantity {
    /// Its probability at this time.
    ProbabilityAt(usize),
    /// Its long-run average probability.
    Stationary,
    /// The expected discounted number of steps that are taken there, before normalisation.
    Occupancy(Objective),
}

impl KeyPart for Quantity {
    fn is_constant(&self) -> bool {
        !matches!(self, Quantity::Occupancy(objective) if !objective.discount.is_constant())
    }
}

cache_key! {
    pub struct DistributionQuery {
        rooted: RootedEnvironment,
        agent: NamedPolicy,
        quantity: Quantity,
    } => NodeWeights
}

pub struct NodeWeights {
    pub graph: AbsorbingGraph,
    /// The quantity at each node, or `None` if it is infinite. An occupancy at a terminal node has
    /// no meaning.
    pub weights: Vec<Option<Number>>,
    /// The recurrent classes, for [`Quantity::Stationary`].
    pub classes: Vec<RecurrentClass>,
}

pub struct Evidence<'a> {
    pub query: &'a DistributionQuery,
    pub solution: &'a NodeWeights,
}

/// The distribution of the state of the MDP `rooted` under `agent`: at `time`, or its Cesàro limit.
pub fn compute_state_distribution(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    time: Option<usize>,
) -> Result<Value, Stop> {
    let quantity = time.map_or(Quantity::Stationary, Quantity::ProbabilityAt);
    let (mut probabilities, cell) = (SymbolicMap::<Number>::default(), analysis.cell());
    let sums = sum_by_state(analysis, agent, rooted, quantity)?;
    for state in sort_and_deduplicate(sums.iter().map(|(state, _)| state.clone()).collect(), cell)?
    {
        if let Some(Some(probability)) = sums.get_identical(&state, cell)? {
            *probabilities.entry(state, cell)? += probability;
        }
    }
    Ok(Table::from_distribution(probabilities).into())
}

/// The table of the expected discounted number of steps that `agent` takes in each live state that
/// is reachable from the declared initial distribution of the MDP `rooted`, or from its own.
pub fn compute_occupancy(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Value, Stop> {
    let (mut table, cell) = (Table::default(), analysis.cell());
    let declared = rooted.with_initial_condition(InitialCondition::Declared);
    let mut states = reachable::list_states(analysis, &declared, None)?.as_list()?.to_vec();
    if rooted.initial_condition != InitialCondition::Declared {
        states.extend_from_slice(reachable::list_states(analysis, rooted, None)?.as_list()?);
        states = sort_and_deduplicate(states, cell)?;
    }
    let quantity = Quantity::Occupancy(to_unnormalized_objective(objective));
    let (sums, factor) =
        (sum_by_state(analysis, agent, rooted, quantity)?, objective.normalization_factor());
    analysis.evaluation.budget.charge_work(40 * states.len() as u64)?;
    for state in states {
        let visits = match sums.get_identical(&state, cell)? {
            None => Number::zero().into(),
            Some(None) => Real::Infinite(Ordering::Greater).into(),
            Some(Some(sum)) => (sum * &factor).into(),
        };
        table.push(state, visits, cell)?;
    }
    Ok(table.into())
}

/// The nonzero sums of `quantity` over the nodes of each state. An infinite one is `None`.
fn sum_by_state(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    quantity: Quantity,
) -> Result<SymbolicMap<Option<Number>>, Stop> {
    let query = &DistributionQuery { rooted: rooted.clone(), agent: agent.clone(), quantity };
    let solution = &*analysis.get_or_compute(query.clone(), solve_weights)?;
    analysis.record(Evidence { query, solution });
    let (mut sums, cell) = (SymbolicMap::<Option<Number>>::default(), analysis.cell());
    for (node, weight) in NodeId::enumerate(&solution.weights) {
        if weight.as_ref().is_some_and(Number::is_zero) {
            continue;
        }
        let (variables, is_terminal) = solution.graph.get_state(node);
        if is_terminal && matches!(query.quantity, Quantity::Occupancy(_)) {
            continue;
        }
        analysis
            .evaluation
            .budget
            .charge_work(80 * weight.as_ref().map_or(1, Number::word_count))?;
        let index = sums.find_or_insert_with(
            rooted.environment.observable_state(&variables),
            cell,
            || Some(Number::zero()),
        )?;
        let sum = sums.get_index_mut(index);
        *sum = sum.take().zip(weight.as_ref()).map(|(sum, weight)| sum + weight);
    }
    Ok(sums)
}

fn solve_weights(
    query: &DistributionQuery,
    analysis: &AnalysisContext<'_>,
) -> Result<NodeWeights, Stop> {
    let (agent, context) = (&query.agent, &analysis.evaluation);
    let (max_depth, discount) = match &query.quantity {
        Quantity::ProbabilityAt(time) => (Some(*time), Number::one()),
        Quantity::Stationary => (None, Number::one()),
        Quantity::Occupancy(objective) => (objective.horizon, objective.discount.clone()),
    };
    let graph =
        AbsorbingGraph::explore(&query.rooted, Some(agent), max_depth, |_, _| Ok(false), context)?;
    let is_occupancy = matches!(query.quantity, Quantity::Occupancy(_));
    // The last step of an occupancy is taken one time step before the horizon.
    let last_time = max_depth.map(|depth| depth.checked_sub(usize::from(is_occupancy)));
    let (weights, classes) = match last_time {
        None if is_occupancy => {
            (long_run::solve_occupancy(analysis, agent, &graph, &discount)?, Vec::new())
        }
        None => long_run::solve_stationary(analysis, agent, &graph)?,
        Some(None) => (vec![Some(Number::zero()); graph.mdp().node_count()], Vec::new()),
        Some(Some(last_time)) => {
            let mut is_final = graph.is_absorbing.clone();
            is_final.resize(graph.mdp().node_count(), false);
            let goal = VisitGoal {
                chain: graph.mdp(),
                initial_distribution: &graph.explored.explorer().initial_distribution(),
                discount: &discount,
                last_time,
                is_final: &is_final,
                counts_all_visits: is_occupancy,
            };
            (count_visits(&goal, context.budget)?.iter().cloned().map(Some).collect(), Vec::new())
        }
    };
    Ok(NodeWeights { graph, weights, classes })
}
