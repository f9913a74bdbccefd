//! A graph of an MDP in which an episode that has terminated stays in its last state.

use super::ExploredGraph;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::math::Number;
use crate::model::{Context, ExplorationLimit, NodeId, SparseMdp, Stop, Value};

/// The states of an MDP, or the chain of a policy in it, with a node for each terminal state. No
/// choice terminates, so the probabilities of its edges sum to 1.
pub struct AbsorbingGraph {
    pub explored: ExploredGraph,
    /// For each expanded node, whether a self-loop replaces its steps.
    pub is_absorbing: Vec<bool>,
}

impl AbsorbingGraph {
    /// Explores the MDP `rooted` for `max_depth` steps, or fully. The terminal nodes are absorbing,
    /// and so is each live node that `should_stop`, given its variables and whether it is a root.
    pub fn explore(
        rooted: &RootedEnvironment,
        agent: Option<&NamedPolicy>,
        max_depth: Option<usize>,
        mut should_stop: impl FnMut(&[Value], bool) -> Result<bool, Stop>,
        context: &Context<'_>,
    ) -> Result<AbsorbingGraph, Stop> {
        let mut explored = ExploredGraph::new(rooted, agent, None, false, context)?;
        let (root_count, mut is_absorbing) = (explored.explorer().mdp().node_count(), Vec::new());
        let mut classify_node = |node: NodeId, (variables, is_terminal): (Vec<Value>, bool)| {
            context.budget.charge_work(10 + 2 * variables.len() as u64)?;
            is_absorbing.push(is_terminal || should_stop(&variables, node.index() < root_count)?);
            Ok(is_absorbing[node])
        };
        let limit = ExplorationLimit { max_depth, max_nodes: None };
        match &mut explored {
            ExploredGraph::States(explorer) => {
                explorer.generator.keep_terminal_states();
                explorer.explore_until(
                    limit,
                    |states, node| classify_node(node, states.get_state(node)),
                    context,
                )
            }
            ExploredGraph::Chain(explorer) => {
                explorer.generator.keep_terminal_states();
                explorer.explore_until(
                    limit,
                    |chain, node| classify_node(node, chain.get_state(node)),
                    context,
                )
            }
            ExploredGraph::Beliefs(_) => rooted.require_mdp("a query about states"),
        }?;
        Ok(AbsorbingGraph { explored, is_absorbing })
    }

    pub fn mdp(&self) -> &SparseMdp {
        self.explored.explorer().mdp()
    }

    /// The initial probability of each node.
    pub fn list_initial_weights(&self) -> Vec<Number> {
        let mut weights = vec![Number::default(); self.mdp().node_count()];
        for (node, probability) in self.explored.explorer().initial_distribution() {
            weights[node] += probability;
        }
        weights
    }

    /// A description of `node` for proofs, which says if it is terminal.
    pub fn describe_node(&self, node: NodeId) -> String {
        let description = self.explored.explorer().generator.describe_node(node);
        if self.get_state(node).1 { format!("{description} (terminal)") } else { description }
    }

    /// The environment's variables at `node`, and whether the episode has terminated there.
    pub fn get_state(&self, node: NodeId) -> (Vec<Value>, bool) {
        self.explored.get_state(node)
    }
}
