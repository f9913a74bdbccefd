//! Extracts the canonical optimal policy from a solved graph.

use num_traits::One;
use rustc_hash::FxHashMap;

use super::canonical::select_canonical_choices;
use super::solution::{self, RootedSolution, Solution, list_support, run_backward_induction};
use super::{Evidence, ValueQuery, divergence, solution_reuse};
use crate::analysis::bounds;
use crate::analysis::context::AnalysisContext;
use crate::analysis::rooted_environment::{InitialCondition, reachable};
use crate::analysis::state_space::{ExploredGraph, explore_for_objective};
use crate::kernel::Fact;
use crate::kernel::backward_induction::InductionResult;
use crate::kernel::expected_return::Optimum;
use crate::model::{
    ChoiceId, Context, Controller, ControllerNode, NodeId, Objective, Observability, SparseMdp,
    Stop, Value, Worklist, extend_schedule, sort_and_deduplicate,
};

/// The canonical optimal policy of `query` or, on a partially explored graph, a controller that is
/// proved optimal.
pub fn extract_controller(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
) -> Result<Controller, Stop> {
    // The controller's nodes are those of the graph, so it must be the query's own.
    let space = explore_for_objective(analysis, &query.to_graph_key(), query.objective)?;
    let NodeSchedules { solution, schedules, .. } =
        match solution::solve_on_state_space(analysis, query, space)? {
            Solution::Exact(solution) => compute_action_schedules(analysis, query, solution)?,
            Solution::Partial(partial) => {
                return bounds::find_optimal_controller(analysis, &partial);
            }
        };
    let mut explored = solution.solved.explored.borrow_mut();
    let (actions, cell) = (query.rooted.environment.actions(), analysis.cell());
    let mut nodes = Vec::new();
    for (node, schedule) in NodeId::enumerate(schedules) {
        let process = &mut explored.explorer_mut().generator;
        let transitions = if schedule.is_empty() {
            Vec::new()
        } else {
            process.list_edges(node, &analysis.evaluation)?
        };
        analysis.evaluation.budget.charge_memory(200 + 150 * transitions.len() as u64)?;
        let mut controller_node = ControllerNode::new(process.describe_node(node), schedule);
        for transition in transitions {
            controller_node.add_transition(
                &actions[transition.action],
                &transition.observation,
                transition.target.index(),
                cell,
            )?;
        }
        nodes.push(controller_node);
    }
    let explorer = explored.explorer();
    let mut entries: Vec<(Option<Value>, NodeId)> = match &*explored {
        ExploredGraph::States(states)
            if query.rooted.environment.observability() == Observability::Full =>
        {
            explorer
                .mdp()
                .expanded_nodes()
                .map(|node| (Some(states.generator.observable_state(node)), node))
                .collect()
        }
        _ => explorer
            .generator
            .roots()
            .iter()
            .map(|(root, _)| (root.observation.clone(), root.node))
            .collect(),
    };
    if let [(only, _)] = solution.initial_distribution[..] {
        entries.push((None, only));
    }
    Controller::new(nodes, entries, cell)
}

/// The canonical optimal policy on the nodes of a graph.
pub struct NodeSchedules {
    /// The graph that the nodes belong to.
    pub solution: RootedSolution,
    /// The action at each node and time. The last action repeats, and an unreachable node has none.
    pub schedules: Vec<Vec<Value>>,
    /// Set if the policy is specified at all states of an MDP, but they could not be listed. Then
    /// `schedules` is canonical only at the nodes and times for which this induction has a choice.
    pub partial_induction: Option<Fact<InductionResult>>,
}

/// The canonical optimal policy of `query`, given its `solution`.
pub fn compute_action_schedules(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    mut solution: RootedSolution,
) -> Result<NodeSchedules, Stop> {
    if solution.compute_value().is_none() {
        return Err(divergence::make_divergence_error(query, &solution).into());
    }
    analysis.record(Evidence { query, solution: &solution });
    let (rooted, mut roots) = (query.rooted, list_support(&solution.initial_distribution));
    // With a finite horizon, solve from every state so that the policy is defined at each.
    let mut has_unsolved_states = rooted.environment.observability() == Observability::Full
        && query.objective.horizon.is_some()
        && rooted.initial_condition == InitialCondition::Declared;
    if has_unsolved_states
        && let Some(solved) = solution_reuse::solve_from_each_state(
            analysis,
            query,
            &*reachable::search_with_default_limit(analysis, rooted)?,
        )?
        && let Some(start) = solution_reuse::find_initial_nodes(analysis, query, &solved)?
    {
        roots = list_support(&solved.explored.borrow().explorer().initial_distribution());
        solution = RootedSolution { solved, initial_distribution: start };
        has_unsolved_states = false;
    }
    let explored = solution.solved.explored.borrow();
    let graph = explored.explorer().mdp();
    let get_action =
        |choice: ChoiceId| &rooted.environment.actions()[graph.choice(choice).action as usize];
    let (mut schedules, mut partial_induction) = (vec![Vec::new(); graph.node_count()], None);
    if let Some(optimum) = solution.solved.get_optimum() {
        for (node, choice) in
            select_choices(&solution, optimum, query.objective, &analysis.evaluation)?
        {
            schedules[node].push(get_action(choice).clone());
        }
    } else {
        let horizon = query.objective.horizon.unwrap_or(0);
        let induction = run_backward_induction(
            graph,
            &roots,
            query.objective,
            horizon,
            true,
            &analysis.evaluation,
        )?;
        for node in graph.expanded_nodes() {
            analysis.evaluation.budget.charge_work(4 * horizon as u64)?;
            let schedule = &mut schedules[node];
            for time in 0..horizon {
                if let Some(choice) = induction.choice(time, node) {
                    extend_schedule(schedule, time, get_action(choice));
                }
            }
            analysis.evaluation.budget.charge_memory(32 * schedule.len() as u64)?;
        }
        partial_induction = has_unsolved_states.then_some(induction);
    }
    drop(explored);
    Ok(NodeSchedules { solution, schedules, partial_induction })
}

/// The canonical choice at each reachable node. States are ordered by value, so that the result
/// does not depend on the graph's numbering.
pub fn select_choices(
    solution: &RootedSolution,
    optimum: &Optimum,
    objective: &Objective,
    context: &Context<'_>,
) -> Result<FxHashMap<NodeId, ChoiceId>, Stop> {
    let explored = solution.solved.explored.borrow();
    let (graph, is_undiscounted) = (explored.explorer().mdp(), objective.discount.is_one());
    let mut nodes =
        list_reachable_nodes(graph, list_support(&solution.initial_distribution), |node| {
            graph.choices(node)
        });
    if let (ExploredGraph::States(explorer), true) = (&*explored, is_undiscounted) {
        let get_state = |node| explorer.generator.observable_state(node);
        nodes = sort_nodes_by_state(&nodes, get_state, context)?;
    }
    let choices = select_canonical_choices(graph, optimum, &nodes, is_undiscounted, context)?;
    Ok(nodes.into_iter().zip(choices).collect())
}

/// `nodes` in the order of their states.
pub fn sort_nodes_by_state(
    nodes: &[NodeId],
    get_state: impl Fn(NodeId) -> Value,
    context: &Context<'_>,
) -> Result<Vec<NodeId>, Stop> {
    let labelled = nodes.iter().map(|&node| Value::tuple([get_state(node), node.index().into()]));
    let read_node = |pair: &Value| match pair {
        Value::Tuple(pair) => {
            pair[1].as_number().ok()?.to_i64().map(|node| NodeId::new(node as usize))
        }
        _ => None,
    };
    Ok(sort_and_deduplicate(labelled.collect(), context.cell)?
        .iter()
        .filter_map(read_node)
        .collect())
}

/// The nodes reachable from `roots` by the choices that `list_choices` allows, in breadth-first
/// order.
pub fn list_reachable_nodes<I: IntoIterator<Item = ChoiceId>>(
    graph: &SparseMdp,
    roots: Vec<NodeId>,
    list_choices: impl Fn(NodeId) -> I,
) -> Vec<NodeId> {
    let mut visited = Worklist::from_iter(roots);
    while let Some(node) = visited.pop() {
        visited.extend(
            list_choices(node)
                .into_iter()
                .flat_map(|choice| graph.edges(choice))
                .map(|edge| edge.target),
        );
    }
    visited.keys().iter().copied().collect()
}
