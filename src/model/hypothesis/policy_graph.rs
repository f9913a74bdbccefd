//! Deterministic policies on an [`MultiObjectiveMdp`].

use serde::{Deserialize, Serialize};

use super::{BeliefChoice, MultiObjectiveMdp};
use crate::math::Cell;
use crate::model::core::{Stop, Value};
use crate::model::explore::Worklist;
use crate::model::mdp::NodeId;
use crate::model::policy::{Controller, ControllerNode};

/// One node of a [`PolicyGraph`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PolicyNode {
    /// The node of the MDP.
    pub node: NodeId,
    /// The offset of the choice among those of `node`.
    pub choice: usize,
    /// The successor for each edge of the choice; empty at the end of the horizon.
    pub next: Vec<usize>,
}

/// A deterministic policy as a graph. It may act differently on each visit to a node of the MDP.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PolicyGraph {
    /// The initial policy node for each root of the MDP.
    #[serde(rename = "entries")]
    pub initial_nodes: Vec<usize>,
    /// The policy nodes.
    #[serde(rename = "steps")]
    pub nodes: Vec<PolicyNode>,
}

impl PolicyNode {
    /// The selected choice in `mdp`, for which the policy graph must be valid.
    pub fn get_choice<'a>(&self, mdp: &'a MultiObjectiveMdp) -> &'a BeliefChoice {
        &mdp.nodes[self.node][self.choice]
    }
}

impl PolicyGraph {
    /// The policy that takes `select_choice(time, node)`. With an infinite horizon `time` is always
    /// 0.
    pub fn from_fn(
        mdp: &MultiObjectiveMdp,
        select_choice: impl Fn(usize, NodeId) -> usize,
    ) -> PolicyGraph {
        let mut worklist = Worklist::default();
        let entries = mdp.roots.iter().map(|root| worklist.insert((0, root.target))).collect();
        let mut steps = Vec::new();
        while let Some((time, node)) = worklist.pop() {
            let (choice, next_time) =
                (select_choice(time, node), time + usize::from(mdp.horizon.is_some()));
            let edges = mdp.nodes[node][choice].edges.iter();
            let edges = edges.filter(|_| mdp.horizon != Some(next_time));
            let next = edges.map(|edge| worklist.insert((next_time, edge.target))).collect();
            steps.push(PolicyNode { node, choice, next });
        }
        PolicyGraph { initial_nodes: entries, nodes: steps }
    }

    /// The subgraph of the given policy nodes that is reachable from the given initial nodes.
    pub fn from_reachable(steps: &[PolicyNode], entries: &[usize]) -> PolicyGraph {
        let mut worklist = Worklist::<usize>::default();
        let entries = entries.iter().map(|&entry| worklist.insert(entry)).collect();
        let mut reachable = Vec::new();
        while let Some(step) = worklist.pop().map(|index| &steps[index]) {
            let next = step.next.iter().map(|&next| worklist.insert(next)).collect();
            reachable.push(PolicyNode { next, ..*step });
        }
        PolicyGraph { initial_nodes: entries, nodes: reachable }
    }

    /// The policy as a controller. The policy graph must be valid for `mdp`.
    pub fn to_controller(
        &self,
        mdp: &MultiObjectiveMdp,
        actions: &[Value],
        cell: &Cell,
    ) -> Result<Controller, Stop> {
        let mut controller = Controller::default();
        for (root, &entry) in mdp.roots.iter().zip(&self.initial_nodes) {
            *controller.initial_nodes.entry(root.observation.clone(), cell)? = entry;
        }
        for (index, step) in self.nodes.iter().enumerate() {
            let choice = step.get_choice(mdp);
            let action = &actions[choice.action];
            let mut node = ControllerNode::new(index.to_string(), vec![action.clone()]);
            for (edge, &next) in choice.edges.iter().zip(&step.next) {
                node.add_transition(action, &edge.observation, next, cell)?;
            }
            controller.nodes.push(node);
        }
        Ok(controller)
    }
}
