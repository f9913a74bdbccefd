//! Reuses a solved graph across queries about different initial states of one MDP.

use std::rc::Rc;

use super::ValueQuery;
use super::solution::{self, RootedSolution, Solution, SolvedKey, SolvedMdp, ValueFact};
use crate::analysis::context::{AnalysisContext, KeyPart, cache_key, to_unnormalized_objective};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{
    InitialCondition,
    reachable::{self, ReachableStates},
};
use crate::model::{NodeId, Objective, Observability, Stop, Value, Weighted};

cache_key! {
    /// A query without its initial condition.
    struct FamilyKey { model: Value, agent: Option<NamedPolicy>, objective: Objective }
}

cache_key! {
    /// The local record of the graph that was last solved for a family.
    struct LatestKey { family: FamilyKey } => SolvedMdp
}

cache_key! {
    /// The local record of the graph that is solved at every live state, if there is one.
    struct AllStatesKey { family: FamilyKey } => Option<Rc<SolvedMdp>>
}

fn make_family_key(query: &ValueQuery<'_>) -> FamilyKey {
    FamilyKey {
        model: query.rooted.model.clone(),
        agent: query.agent.cloned(),
        objective: to_unnormalized_objective(query.objective),
    }
}

/// Solves `query`, on a graph that is already solved if one contains its initial states.
///
/// Theorem: the value of a node depends only on the nodes that are reachable from it. It is
/// therefore the same in every solved graph with the same model, policy and objective, whatever the
/// roots of that graph. A divergent value is recomputed on the query's own graph.
pub fn solve_with_reuse(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
) -> Result<Solution, Stop> {
    if query.rooted.environment.observability() != Observability::Full {
        return solution::solve_query(analysis, query);
    }
    let find_root = |solved: &Rc<SolvedMdp>| {
        let start = if query.forced_action.is_none() {
            find_initial_nodes(analysis, query, solved)?
        } else {
            None
        };
        Ok(start
            .map(|start| RootedSolution { solved: solved.clone(), initial_distribution: start })
            .filter(RootedSolution::is_finite))
    };
    if query.forced_action.is_none()
        && let Some(solution) = read_shared_solution(analysis, query, find_root)?
    {
        return Ok(Solution::Exact(solution));
    }
    let solution = match solution::solve_query(analysis, query) {
        Err(error @ Stop::Undecided(_)) => {
            Solution::Exact(read_replayed_solution(analysis, query, find_root)?.ok_or(error)?)
        }
        solution => solution?,
    };
    if let Solution::Exact(solution) = &solution {
        analysis
            .insert_local(LatestKey { family: make_family_key(query) }, solution.solved.clone());
    }
    Ok(solution)
}

/// Applies `read_solution` to a graph other than the query's own. For the first state that a
/// statement queries, that is the graph rooted at the initial distribution. For later ones it is
/// the latest graph, and then the graph of all states.
pub fn read_shared_solution<T>(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    read_solution: impl Fn(&Rc<SolvedMdp>) -> Result<Option<T>, Stop>,
) -> Result<Option<T>, Stop> {
    let InitialCondition::Distribution(states) = &query.rooted.initial_condition else {
        return Ok(None);
    };
    let key = LatestKey { family: make_family_key(query) };
    let Some(latest) = analysis.get_local(&key) else {
        let is_eligible =
            query.agent.is_none() && query.objective.horizon.is_none() && key.is_constant();
        let solved = match is_eligible {
            true => ignore_failure(solve_from_declared_distribution(analysis, query, states))?,
            false => None,
        };
        let Some(solved) = solved else { return Ok(None) };
        analysis.insert_local(key, solved.clone());
        return read_solution(&solved);
    };
    if let Some(result) = read_solution(&latest)? {
        return Ok(Some(result));
    }
    solve_at_all_states(analysis, query)?.map_or(Ok(None), |solved| read_solution(&solved))
}

/// Applies `read_solution` to the graphs of the query's family, when a certificate file lacks the
/// query's own graph. The file may have been written for other statements about the same model.
pub fn read_replayed_solution<T>(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    read_solution: impl Fn(&Rc<SolvedMdp>) -> Result<Option<T>, Stop>,
) -> Result<Option<T>, Stop> {
    if !analysis.prover.is_replay()
        || !matches!(query.rooted.initial_condition, InitialCondition::Distribution(_))
    {
        return Ok(None);
    }
    solve_at_all_states(analysis, query)?;
    let start = &query.rooted.with_initial_condition(InitialCondition::Declared);
    ignore_failure(solve_exactly(
        analysis,
        &ValueQuery { rooted: start, forced_action: None, ..*query },
    ))?;
    let family = make_family_key(query);
    let is_in_family = |SolvedKey { graph, objective }: &SolvedKey| {
        let graph = &graph.key.graph;
        (&graph.rooted.model, &graph.agent, objective)
            == (&family.model, &family.agent, &family.objective)
    };
    for solved in analysis.cache.list_entries(analysis.cell(), is_in_family) {
        if solved.get_optimum().is_some()
            && let Some(result) = read_solution(&solved)?
        {
            return Ok(Some(result));
        }
    }
    Ok(None)
}

/// Solves from the declared initial distribution, if a moderate search lists all states and
/// `states` are among them.
fn solve_from_declared_distribution(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    states: &Weighted<Vec<Value>>,
) -> Result<Option<Rc<SolvedMdp>>, Stop> {
    let search = reachable::search_with_default_limit(analysis, query.rooted)?;
    if !search.is_exhaustive() || !states.iter().all(|(state, _)| search.contains(state)) {
        return Ok(None);
    }
    solve_exactly(
        analysis,
        &ValueQuery {
            rooted: &query.rooted.with_initial_condition(InitialCondition::Declared),
            ..*query
        },
    )
}

/// Solves from all live states at once, if they can be listed.
fn solve_at_all_states(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
) -> Result<Option<Rc<SolvedMdp>>, Stop> {
    let key = AllStatesKey { family: make_family_key(query) };
    if let Some(cached) = analysis.get_local(&key) {
        return Ok(Option::clone(&cached));
    }
    let search = reachable::get_widest_search(analysis, query.rooted);
    let solved =
        ignore_failure(search.and_then(|search| solve_from_each_state(analysis, query, &search)))?;
    analysis.insert_local(key, Rc::new(solved.clone()));
    Ok(solved)
}

/// Solves with each state of `search` as a root, if it was exhaustive.
pub fn solve_from_each_state(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    search: &ReachableStates,
) -> Result<Option<Rc<SolvedMdp>>, Stop> {
    let Some(states) = search.list_live_states() else { return Ok(None) };
    solve_exactly(
        analysis,
        &ValueQuery {
            rooted: &query
                .rooted
                .with_initial_condition(InitialCondition::EachState(states.into())),
            forced_action: None,
            ..*query
        },
    )
}

fn solve_exactly(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
) -> Result<Option<Rc<SolvedMdp>>, Stop> {
    Ok(match solution::solve_query(analysis, query)? {
        Solution::Exact(solution) => Some(solution.solved),
        Solution::Partial(_) => None,
    })
}

/// A failure at other states does not concern the query, which then solves its own graph.
fn ignore_failure<T>(result: Result<Option<T>, Stop>) -> Result<Option<T>, Stop> {
    match result {
        Err(Stop::Invalid(_) | Stop::Undecided(_)) => Ok(None),
        other => other,
    }
}

/// The initial distribution of `query` over the nodes of `solved`, if all those nodes have values.
pub fn find_initial_nodes(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    solved: &SolvedMdp,
) -> Result<Option<Weighted<NodeId>>, Stop> {
    let explored = solved.explored.borrow();
    let start = explored.find_initial_nodes(query.rooted, &analysis.evaluation)?;
    // With a finite horizon only the roots have values, and they are numbered first.
    let root_nodes = explored.explorer().generator.roots().iter().rev().map(|(root, _)| root.node);
    let has_value = |node: NodeId| {
        matches!(solved.fact, ValueFact::InfiniteHorizon(_))
            || root_nodes.clone().any(|root| root >= node)
    };
    Ok(start.filter(|start| start.iter().all(|(node, _)| has_value(*node))))
}

impl RootedSolution {
    fn is_finite(&self) -> bool {
        let is_finite_at = |node: NodeId| {
            self.solved.get_optimum().is_none_or(|optimum| optimum.unreduced_value(node).is_some())
        };
        self.initial_distribution.iter().all(|(node, _)| is_finite_at(*node))
    }
}
