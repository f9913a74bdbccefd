//! History trees and merged graphs as diagrams.

use num_traits::{One, Zero};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::diagram::{Diagram, DiagramEdge, DiagramNode, NodeKind, format_multiline_label};
use super::{format_short_number, format_value_label};
use crate::math::{Number, Real};
use crate::model::tree::{Position, Tree, TreeEdge, TreeNode};
use crate::model::{Environment, Mixture, Observability, Sense, Value};

/// The maximum number of lines that list states or members. The last line counts any that are
/// omitted.
const MAX_LABEL_LINES: usize = 6;

/// The results of queries that a diagram of a [`Tree`] shows.
#[derive(Default)]
pub struct TreeAnnotations {
    /// The nodes of the optimal actions.
    pub optimal_nodes: FxHashSet<NodeIndex>,
    /// The values of history nodes, and the Q-values of action nodes.
    pub values: FxHashMap<NodeIndex, Real>,
}

/// The data for labelling the nodes and edges of a [`Tree`].
pub struct TreeLabeler<'a> {
    /// The environment from which the tree was built.
    pub environment: &'a dyn Environment,
    /// The member names, if `environment` is a mixture.
    pub member_names: &'a [String],
    /// Whether payoffs are rewards or losses, if there is an objective.
    pub sense: Option<Sense>,
    /// Whether histories were merged, so that a node has no unique probability or return.
    pub is_merged: bool,
    /// The optimal actions and the values.
    pub annotations: &'a TreeAnnotations,
    /// Whether only the optimal actions are drawn.
    pub omits_suboptimal_actions: bool,
}

impl Diagram {
    /// Builds the diagram of a history tree or a merged graph. History nodes are rectangular, and
    /// action nodes are rounded.
    pub fn from_tree(tree: &Tree, labeler: &TreeLabeler<'_>) -> Diagram {
        let mut graph = DiGraph::<DiagramNode, DiagramEdge>::new();
        let add_node = |node| labeler.make_node(tree, node).map(|vertex| graph.add_node(vertex));
        let drawn_nodes: Vec<Option<NodeIndex>> = tree.graph.node_indices().map(add_node).collect();
        for edge in tree.graph.edge_references() {
            let source =
                labeler.find_absorbing_parent(tree, edge.source()).unwrap_or(edge.source());
            let source = drawn_nodes[source.index()];
            if let (Some(source), Some(target)) = (source, drawn_nodes[edge.target().index()]) {
                let label = format_multiline_label(labeler.format_edge_label(edge.weight()));
                let is_optimal = graph[target].kind == NodeKind::OptimalAction;
                // The self-loops of one node would be drawn on top of each other.
                match graph.find_edge(source, target).filter(|_| source == target) {
                    Some(self_loop) => graph[self_loop].label += &format!("; {label}"),
                    None => _ = graph.add_edge(source, target, DiagramEdge { label, is_optimal }),
                }
            }
        }
        let mut diagram = Diagram { graph, caption: Vec::new() };
        let root = NodeIndex::new(0);
        if labeler.is_merged && diagram.graph[root].kind != NodeKind::Entry {
            let origin =
                diagram.graph.add_node(DiagramNode { kind: NodeKind::Entry, label: String::new() });
            diagram.graph.add_edge(origin, root, DiagramEdge::default());
        }
        diagram
    }
}

impl TreeLabeler<'_> {
    /// The node of the only action that is drawn at `node`, if suboptimal actions are omitted.
    fn find_sole_action(&self, tree: &Tree, node: NodeIndex) -> Option<NodeIndex> {
        let is_optimal = |next: &NodeIndex| self.annotations.optimal_nodes.contains(next);
        let mut actions = tree.graph.neighbors(node).filter(is_optimal);
        actions.next().filter(|_| self.omits_suboptimal_actions && actions.next().is_none())
    }

    /// The history node that stands for the action node `node`, if the action is not a choice in
    /// the diagram: in a Markov chain, or as the only optimal action.
    fn find_absorbing_parent(&self, tree: &Tree, node: NodeIndex) -> Option<NodeIndex> {
        let parent = tree.graph.neighbors_directed(node, petgraph::Incoming).next()?;
        let is_absorbed = matches!(tree.graph[node], TreeNode::Action(_))
            && (self.environment.is_markov_chain()
                || self.find_sole_action(tree, parent) == Some(node));
        is_absorbed.then_some(parent)
    }

    /// The diagram's node for `node`, unless it is not drawn.
    fn make_node(&self, tree: &Tree, node: NodeIndex) -> Option<DiagramNode> {
        let value = self.annotations.values.get(&node);
        let is_optimal = self.annotations.optimal_nodes.contains(&node);
        match &tree.graph[node] {
            TreeNode::InitialChance => {
                Some(DiagramNode { kind: NodeKind::Entry, label: String::new() })
            }
            TreeNode::Position(position) => {
                let mut lines = self.describe_position(position, tree.is_leaf(node));
                lines.extend(value.map(|value| format_value_label("V", value)));
                if let Some(TreeNode::Action(action)) =
                    self.find_sole_action(tree, node).map(|action| &tree.graph[action])
                {
                    lines.push(format!("action: {action}"));
                }
                let kind =
                    if position.is_terminal { NodeKind::Terminal } else { NodeKind::Decision };
                Some(DiagramNode { kind, label: format_multiline_label(lines) })
            }
            TreeNode::Action(_) if self.find_absorbing_parent(tree, node).is_some() => None,
            TreeNode::Action(_) if self.omits_suboptimal_actions && !is_optimal => None,
            TreeNode::Action(action) => {
                let kind = if is_optimal { NodeKind::OptimalAction } else { NodeKind::Action };
                let q_line = value.map(|value| format_value_label("Q", value));
                let label = format_multiline_label([action.to_string()].into_iter().chain(q_line));
                Some(DiagramNode { kind, label })
            }
        }
    }

    fn describe_position(&self, position: &Position, is_leaf: bool) -> Vec<String> {
        let mut text = match self.member_names.is_empty() || self.is_merged {
            true => self.format_belief(position),
            false => self.format_posterior(position),
        };
        if self.is_merged {
            let memories =
                position.memories.iter().map(|(memory, p)| (format!("memory {memory}"), p));
            text.extend(format_weighted_names(memories));
            text.extend(is_leaf.then(|| if position.is_terminal { "end" } else { "…" }.to_owned()));
        } else if is_leaf {
            let return_suffix = self
                .sense
                .map(|_| format!(", return {}", format_short_number(&position.expected_return)));
            text.push(format!(
                "probability {}{}",
                format_short_number(&position.chance),
                return_suffix.unwrap_or_default()
            ));
        }
        text
    }

    fn format_belief(&self, position: &Position) -> Vec<String> {
        let states = position.belief.iter().filter(|(state, _)| !state.is_empty());
        format_weighted_names(
            states.map(|(state, probability)| (self.describe_state(state), probability)),
        )
    }

    /// Describes `state`, with the name of its variable if it is one number.
    fn describe_state(&self, state: &[Value]) -> String {
        match (state, &self.environment.variable_names()[..]) {
            ([Value::Number(number)], [name]) => format!("{name} = {number}"),
            _ => self.environment.describe_state(state),
        }
    }

    fn format_posterior(&self, position: &Position) -> Vec<String> {
        let mut weights = vec![Number::zero(); self.member_names.len()];
        for (state, probability) in &position.belief {
            weights[Mixture::split_state(state).0] += probability;
        }
        let members = self.member_names.iter().cloned().zip(&weights);
        let is_observable = self.environment.observability() != Observability::Partial;
        let state = is_observable
            .then(|| self.environment.observable_state(&position.belief[0].0).to_string());
        state
            .into_iter()
            .chain(format_weighted_names(members.filter(|(_, weight)| !weight.is_zero())))
            .collect()
    }

    fn format_edge_label(&self, tree_edge: &TreeEdge) -> Option<String> {
        // The observed state of an MDP is in the label of the target node.
        let is_hidden = self.environment.observability() == Observability::Partial;
        let format_event = |name: Option<String>, probability| match name.filter(|_| is_hidden) {
            Some(name) => format!("{name}: {}", format_short_number(probability)),
            None => format_short_number(probability),
        };
        match tree_edge {
            TreeEdge::Member { index, probability } => {
                Some(format!("{}: {}", self.member_names[*index], format_short_number(probability)))
            }
            TreeEdge::InitialObservation { observation, probability } => {
                Some(format_event(observation.as_ref().map(ToString::to_string), probability))
            }
            TreeEdge::Action { probability } => probability.as_ref().map(format_short_number),
            TreeEdge::Observation { observation, probability, payoff } => {
                let payoff_suffix = self
                    .sense
                    .filter(|_| !payoff.is_zero())
                    .map(|sense| format!(", {sense} {}", format_short_number(payoff)));
                Some(
                    format_event(Some(observation.to_string()), probability)
                        + &payoff_suffix.unwrap_or_default(),
                )
            }
        }
    }
}

/// Formats one line per name with its probability, which is omitted if it is 1.
fn format_weighted_names<'a>(names: impl Iterator<Item = (String, &'a Number)>) -> Vec<String> {
    let format_line = |(name, probability): (String, &Number)| {
        if probability.is_one() {
            name
        } else {
            format!("{name}: {}", format_short_number(probability))
        }
    };
    let mut lines: Vec<String> = names.map(format_line).collect();
    if lines.len() > MAX_LABEL_LINES {
        let omitted_count = lines.split_off(MAX_LABEL_LINES - 1).len();
        lines.push(format!("and {omitted_count} more"));
    }
    lines
}
