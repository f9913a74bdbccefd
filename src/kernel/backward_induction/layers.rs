//! The nodes that are reachable at each time step.

use super::Goal;
use crate::model::{Budget, NodeId, SparseMdp, Stop};

/// For each time before the horizon, the nodes that can be reached then, in ascending order.
#[derive(Clone, Debug, Default)]
pub(in crate::kernel) struct Layers {
    /// The first layers. The last of them repeats until `count`.
    distinct: Vec<Box<[NodeId]>>,
    count: usize,
}

impl Layers {
    pub fn from_goal(goal: &Goal<'_>, budget: &Budget) -> Result<Layers, Stop> {
        let graph = goal.graph;
        let mut distinct: Vec<Box<[NodeId]>> = Vec::new();
        let mut is_next = vec![false; graph.node_count()];
        let mut next = goal.roots.to_vec();
        while distinct.len() < goal.horizon && !next.is_empty() {
            next.sort_unstable();
            next.dedup();
            if next.last().is_some_and(|&node| node.index() >= graph.expanded_count()) {
                return Err(Stop::undecided("the graph is not explored as far as the horizon"));
            }
            if distinct.last().is_some_and(|last| **last == *next) {
                return Ok(Layers { distinct, count: goal.horizon });
            }
            budget.charge_memory(48 + 4 * next.len() as u64)?;
            let layer: Box<[NodeId]> = next.drain(..).collect();
            layer.iter().for_each(|&node| is_next[node] = false);
            for &node in &layer {
                let edges = graph.edges_from(node);
                budget.charge_work(4 + edges.len() as u64)?;
                for edge in edges {
                    if !std::mem::replace(&mut is_next[edge.target], true) {
                        next.push(edge.target);
                    }
                }
            }
            distinct.push(layer);
        }
        Ok(Layers { count: distinct.len(), distinct })
    }

    /// The number of layers: the horizon, or fewer if every episode terminates earlier.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn get_layer(&self, time: usize) -> &[NodeId] {
        &self.distinct[time.min(self.distinct.len() - 1)]
    }
}

/// The index of each node in the next layer.
///
/// Every edge of a layer leads into the next, so a stale entry from another layer is never read.
pub(super) struct LayerIndex(Vec<u32>);

impl LayerIndex {
    /// The index at the horizon, where no node has an entry.
    pub fn new(graph: &SparseMdp) -> LayerIndex {
        LayerIndex(vec![u32::MAX; graph.node_count()])
    }

    pub fn assign_layer(&mut self, layer: &[NodeId]) {
        layer.iter().zip(0..).for_each(|(&node, index)| self.0[node] = index);
    }

    /// The entry of `node` in `values`, the values of the next layer.
    #[inline]
    pub fn get_value<'a, T>(&self, node: NodeId, values: &'a [T]) -> Option<&'a T> {
        values.get(self.0[node] as usize)
    }
}
