//! Finds the first suboptimal action of a policy. No verdict depends on it.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::solution::{RootedSolution, Solution, run_backward_induction};
use super::{ValueQuery, solution_reuse};
use crate::analysis::context::AnalysisContext;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::analysis::state_space::ExploredGraph;
use crate::math::Number;
use crate::model::{
    Budget, ChoiceId, Context, Explorer, History, InducedChain, NextStateGenerator, NodeId,
    Objective, RootNode, SparseMdp, Stop,
};

/// The work limit of the search.
const MAX_WORK: u64 = 20_000_000;

/// The nodes that `history` reaches in the policy's chain and in the graph of the optimal values.
struct SearchNode {
    policy_node: NodeId,
    optimal_node: NodeId,
    history: History,
}

/// A history after which a policy may take an action that is not optimal.
pub struct SuboptimalAction {
    pub history: History,
    /// The state or belief after `history`.
    pub state_description: String,
    /// The index of the action, with its optimal Q-value unless that diverges.
    pub taken: (usize, Option<Number>),
    /// The index of an optimal action, with its Q-value.
    pub optimal: (usize, Number),
}

/// A shortest history after which `agent` may take a suboptimal action.
///
/// The policy's value and the optimal value must already be cached, so that this makes no request
/// to the prover.
pub fn find_suboptimal_action(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Option<SuboptimalAction>, Stop> {
    let query = ValueQuery::new(rooted, None, objective);
    let policy_solution =
        solution_reuse::solve_with_reuse(analysis, &ValueQuery { agent: Some(agent), ..query })?;
    let (Solution::Exact(policy_solution), Solution::Exact(optimal_solution)) =
        (policy_solution, solution_reuse::solve_with_reuse(analysis, &query)?)
    else {
        return Ok(None);
    };
    let Some(point) = analysis.cell().to_sample_cell() else { return Ok(None) };
    let budget = Budget::default();
    let context = Context { cell: &point, budget: &budget, ..analysis.evaluation };
    Ok(search_histories(&query, &policy_solution, &optimal_solution, &context).unwrap_or_default())
}

fn search_histories(
    query: &ValueQuery<'_>,
    policy_solution: &RootedSolution,
    optimal_solution: &RootedSolution,
    context: &Context<'_>,
) -> Result<Option<SuboptimalAction>, Stop> {
    let ExploredGraph::Chain(chain) = &*policy_solution.solved.explored.borrow() else {
        return Ok(None);
    };
    let mut queue = list_initial_nodes(chain, policy_solution, optimal_solution);
    let mut visited = FxHashSet::default();
    while let Some(visit) = queue.pop_front().filter(|_| context.budget.used_work() < MAX_WORK) {
        let time = visit.history.steps.len();
        let remaining_steps = query.objective.horizon.map(|horizon| horizon.saturating_sub(time));
        if remaining_steps == Some(0)
            || !visited.insert((visit.policy_node, visit.optimal_node, remaining_steps))
        {
            continue;
        }
        let steps = chain.generator.list_transitions(visit.policy_node, context)?;
        let transitions = optimal_solution
            .solved
            .explored
            .borrow_mut()
            .explorer_mut()
            .generator
            .list_edges(visit.optimal_node, context)?;
        let explored = optimal_solution.solved.explored.borrow();
        let graph = explored.explorer().mdp();
        let q_values = compute_q_values(
            query,
            optimal_solution,
            graph,
            visit.optimal_node,
            remaining_steps,
            context,
        )?;
        let sense = query.objective.sense;
        let best_entry = sense.find_first_best(&q_values, |(_, q_value)| q_value, context.cell)?;
        let Some((best_choice, best_value)) = best_entry else { continue };
        for step in steps {
            let taken = graph.find_choice(visit.optimal_node, step.action as u32);
            let q_value = q_values
                .iter()
                .find(|(choice, _)| Some(*choice) == taken)
                .map(|(_, q_value)| q_value);
            if q_value.map_or(Ok(true), |q_value| {
                context.cell.compare(best_value, sense.improvement_relation(), q_value)
            })? {
                return Ok(Some(SuboptimalAction {
                    history: visit.history,
                    state_description: explored
                        .explorer()
                        .generator
                        .describe_node(visit.optimal_node),
                    taken: (step.action, q_value.cloned()),
                    optimal: (graph.choice(*best_choice).action as usize, best_value.clone()),
                }));
            }
            let observation = chain.generator.product().get_observation(&step.transition);
            let transition = transitions.iter().find(|transition| {
                transition.action == step.action && transition.observation == observation
            });
            if let (Some(policy_node), Some(transition)) =
                (step.next.and_then(|next| chain.generator.find_node(next)), transition)
            {
                context.budget.charge_work(40 * time as u64)?;
                let action = query.rooted.environment.actions()[step.action].clone();
                let history = visit.history.with_step(action, observation);
                queue.push_back(SearchNode {
                    policy_node,
                    optimal_node: transition.target,
                    history,
                });
            }
        }
    }
    Ok(None)
}

fn list_initial_nodes(
    chain: &Explorer<InducedChain>,
    policy_solution: &RootedSolution,
    optimal_solution: &RootedSolution,
) -> VecDeque<SearchNode> {
    if let [(optimal_node, _)] = optimal_solution.initial_distribution[..] {
        return policy_solution
            .initial_distribution
            .iter()
            .map(|&(policy_node, _)| SearchNode {
                policy_node,
                optimal_node,
                history: History::default(),
            })
            .collect();
    }
    let explored = optimal_solution.solved.explored.borrow();
    let targets = explored
        .explorer()
        .generator
        .roots()
        .iter()
        .map(|(root, _)| (&root.observation, root.node));
    let targets: FxHashMap<_, _> = targets.collect();
    let make_visit = |(root, _): &(RootNode, Number)| {
        let history = History { initial_observation: root.observation.clone(), steps: Vec::new() };
        Some(SearchNode {
            policy_node: root.node,
            optimal_node: *targets.get(&root.observation)?,
            history,
        })
    };
    chain.generator.roots().iter().filter_map(make_visit).collect()
}

/// The choices at `node` whose optimal Q-values are finite, with those Q-values.
fn compute_q_values(
    query: &ValueQuery<'_>,
    optimal_solution: &RootedSolution,
    graph: &SparseMdp,
    node: NodeId,
    remaining_steps: Option<usize>,
    context: &Context<'_>,
) -> Result<Vec<(ChoiceId, Number)>, Stop> {
    let Some(remaining_steps) = remaining_steps else {
        let make_entry =
            |choice| Some((choice, optimal_solution.solved.compute_choice_value(graph, choice)?));
        let q_values: Vec<(ChoiceId, Number)> =
            graph.choices(node).filter_map(make_entry).collect();
        context.budget.charge_work(
            q_values.iter().map(|(_, q_value)| 500 + 50 * q_value.word_count().pow(2)).sum(),
        )?;
        return Ok(q_values);
    };
    let induction =
        run_backward_induction(graph, &[node], query.objective, remaining_steps, false, context)?;
    Ok(graph.choices(node).map(|choice| (choice, induction.action_value(choice))).collect())
}
