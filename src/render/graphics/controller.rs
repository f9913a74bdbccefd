//! Finite controllers as diagrams.

use indexmap::IndexMap;
use petgraph::graph::NodeIndex;

use super::diagram::{Diagram, DiagramEdge, DiagramNode, NodeKind, format_multiline_label};
use crate::render::controller::ControllerView;

impl Diagram {
    /// Builds the diagram of `view`: an action at each node, and an edge for each observation.
    pub fn from_controller(view: &ControllerView) -> Diagram {
        let mut diagram = Diagram::default();
        for node in &view.nodes {
            let text = [node.label.clone(), node.format_schedule()]
                .into_iter()
                .filter(|line| !line.is_empty());
            diagram.graph.add_node(DiagramNode {
                kind: NodeKind::Decision,
                label: format_multiline_label(text),
            });
        }
        let origin =
            diagram.graph.add_node(DiagramNode { kind: NodeKind::Entry, label: String::new() });
        // Transitions with the same source and target share one edge.
        let mut edges = IndexMap::<(usize, usize), Vec<String>>::new();
        for (observation, node) in &view.entries {
            edges
                .entry((origin.index(), *node))
                .or_default()
                .extend(observation.as_ref().map(ToString::to_string));
        }
        for (index, node) in view.nodes.iter().enumerate() {
            for transition in &node.transitions {
                edges
                    .entry((index, transition.target))
                    .or_default()
                    .push(node.format_transition_label(transition));
            }
        }
        for ((from, to), labels) in edges {
            let edge = DiagramEdge {
                label: format_multiline_label([labels.join(", ")]),
                is_optimal: false,
            };
            diagram.graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), edge);
        }
        diagram
    }
}
