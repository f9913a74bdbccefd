//! Enumerates the deterministic policy trees of a finite horizon.

use std::sync::Arc;

use super::{MAX_ITEMS, compute_cartesian_product, make_limit_error};
use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::model::{
    Controller, ControllerNode, ExplorationLimit, Explorer, History, NodeId, Observability, Stop,
    SymbolicMap, Table, Value,
};

/// An action for each history that is possible under the tree's own actions, in depth-first
/// preorder.
pub type PolicyTree = Vec<Arc<(History, Value)>>;

/// Every policy tree of depth `horizon` from the initial distribution.
pub fn list_policy_trees(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    horizon: usize,
) -> Result<Vec<PolicyTree>, Stop> {
    let limit = ExplorationLimit { max_depth: Some(horizon), max_nodes: None };
    let mut explorer = expected_return::explore_graph(analysis, rooted, None, limit)?;
    let roots = explorer.generator.roots().clone();
    let has_initial_observation =
        roots.len() > 1 || rooted.environment.observability() == Observability::Partial;
    let mut by_root = Vec::new();
    for (root, _) in roots {
        let history = History {
            initial_observation: root.observation.filter(|_| has_initial_observation),
            steps: Vec::new(),
        };
        by_root.push(list_subtrees(analysis, &mut explorer, root.node, &history, horizon)?);
    }
    Ok(compute_cartesian_product(analysis, &by_root, "policies")?
        .iter()
        .map(|parts| parts.concat())
        .collect())
}

/// Every policy tree of depth `remaining_steps` from `node`, which `history` reaches.
fn list_subtrees(
    analysis: &AnalysisContext<'_>,
    explorer: &mut Explorer,
    node: NodeId,
    history: &History,
    remaining_steps: usize,
) -> Result<Vec<PolicyTree>, Stop> {
    if remaining_steps == 0 {
        return Ok(vec![PolicyTree::new()]);
    }
    let (transitions, graph) =
        (explorer.generator.list_edges(node, &analysis.evaluation)?, explorer.mdp());
    let available: Vec<usize> =
        graph.choices(node).map(|choice| graph.choice(choice).action as usize).collect();
    let mut trees = Vec::new();
    for index in available {
        let action = explorer.generator.environment().actions()[index].clone();
        let mut parts = vec![vec![vec![Arc::new((history.clone(), action.clone()))]]];
        let mut targets = SymbolicMap::<NodeId>::default();
        for transition in transitions.iter().filter(|transition| transition.action == index) {
            *targets.entry(transition.observation.clone(), analysis.cell())? = transition.target;
        }
        for (observation, target) in targets {
            parts.push(list_subtrees(
                analysis,
                explorer,
                target,
                &history.with_step(action.clone(), observation),
                remaining_steps - 1,
            )?);
        }
        trees.extend(
            compute_cartesian_product(analysis, &parts, "policies")?
                .into_iter()
                .map(|parts| parts.concat()),
        );
        if trees.len() > MAX_ITEMS {
            return Err(make_limit_error("policies"));
        }
    }
    Ok(trees)
}

/// Converts `tree` to a controller, and to a table from histories to actions.
pub fn build_controller_and_table(
    analysis: &AnalysisContext<'_>,
    tree: &PolicyTree,
) -> Result<(Controller, Table), Stop> {
    let (mut controller, mut table, cell) =
        (Controller::default(), Table::default(), analysis.cell());
    // The nodes of the prefixes of the latest history.
    let mut path: Vec<usize> = Vec::new();
    analysis.evaluation.budget.charge_memory(600 * tree.len() as u64)?;
    for (index, entry) in tree.iter().enumerate() {
        let (history, action) = &**entry;
        path.truncate(history.steps.len());
        match (path.last(), history.steps.last()) {
            (Some(&parent), Some((last_action, observation))) => {
                controller.nodes[parent].add_transition(last_action, observation, index, cell)?
            }
            _ => controller.set_initial_node(history.initial_observation.clone(), index, cell)?,
        }
        path.push(index);
        controller.nodes.push(ControllerNode::new(history.to_string(), vec![action.clone()]));
        table.push(history.to_value(), action.clone(), cell)?;
    }
    Ok((controller, table))
}
