//! Assigns the nodes of a diagram to columns.

use petgraph::Direction;
use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;

use super::diagram::{DiagramEdge, DiagramNode};

/// The column index of each node, which increases with the distance from the root.
pub(super) struct ColumnAssignment(Vec<usize>);

impl ColumnAssignment {
    pub fn from_graph(graph: &DiGraph<DiagramNode, DiagramEdge>) -> ColumnAssignment {
        let start = graph.externals(Direction::Incoming).next().unwrap_or_default();
        let distances = dijkstra(graph, start, None, |_| 1);
        let get_sort_key = |node: &NodeIndex| (distances.get(node).copied(), *node);
        let orient_edge = |edge: EdgeReference<'_, DiagramEdge>| {
            let mut endpoints = [edge.source(), edge.target()];
            endpoints.sort_by_key(get_sort_key);
            // An edge label occupies one column.
            (endpoints, 1 + usize::from(!edge.weight().label.is_empty()))
        };
        let edges = graph.edge_references().filter(|edge| edge.source() != edge.target());
        let mut edges: Vec<_> = edges.map(orient_edge).collect();
        edges.sort_by_key(|([left, _], _)| get_sort_key(left));
        let mut columns = vec![0; graph.node_count()];
        for ([left, right], length) in edges {
            columns[right.index()] = columns[right.index()].max(columns[left.index()] + length);
        }
        ColumnAssignment(columns)
    }

    /// Returns the endpoints of `edge`, ordered by column.
    pub fn get_ordered_endpoints(&self, edge: EdgeReference<'_, DiagramEdge>) -> [NodeIndex; 2] {
        let mut endpoints = [edge.source(), edge.target()];
        endpoints.sort_by_key(|node| self.0[node.index()]);
        endpoints
    }

    /// Returns the number of columns between the endpoints of `edge`.
    pub fn count_bends(&self, edge: EdgeReference<'_, DiagramEdge>) -> usize {
        self.0[edge.source().index()].abs_diff(self.0[edge.target().index()]).saturating_sub(1)
    }
}
