//! An MDP in compressed sparse row form, which the kernel and the solvers read.

mod accumulator;
mod builder;
mod end_components;
mod indices;

use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxBuildHasher;

use crate::math::Number;
pub use builder::MdpBuilder;
pub use indices::{ChoiceId, ChoiceRange, NodeId};

/// One action at one node.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    /// The index of the action.
    pub action: u32,
    /// The expected payoff, as an index into [`SparseMdp::numbers`].
    pub payoff: u32,
    /// Whether the episode may terminate. The probabilities of the edges then sum to less than 1.
    pub may_terminate: bool,
    /// Whether some outcome has a payoff that is not the constant 0.
    pub has_payoff: bool,
    edges_end: u32,
}

/// A non-terminal transition of a choice.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The probability, as an index into [`SparseMdp::numbers`]. It is positive throughout the cell.
    pub probability: u32,
    /// The successor node. A choice has at most one edge to it.
    pub target: NodeId,
}

/// An MDP. Its first [`SparseMdp::expanded_count`] nodes have choices; the rest are the frontier.
#[derive(Clone, Debug, Default)]
pub struct SparseMdp {
    numbers: IndexSet<Number, FxBuildHasher>,
    choice_end_offsets: Vec<u32>,
    choices: Vec<Choice>,
    edges: Vec<Edge>,
    node_count: usize,
    weights: Vec<Number>,
}

impl SparseMdp {
    /// The number of nodes, the frontier included.
    pub fn node_count(&self) -> usize {
        self.node_count.max(self.expanded_count())
    }

    /// The number of nodes whose choices are known.
    pub fn expanded_count(&self) -> usize {
        self.choice_end_offsets.len()
    }

    /// The nodes whose choices are known.
    pub fn expanded_nodes(
        &self,
    ) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + Clone + use<> {
        NodeId::range(0..self.expanded_count())
    }

    /// Whether the choices of `node` are known.
    pub fn is_expanded(&self, node: NodeId) -> bool {
        node.index() < self.expanded_count()
    }

    /// Whether there is no frontier.
    pub fn is_fully_explored(&self) -> bool {
        self.node_count <= self.expanded_count()
    }

    /// The number of choices at all nodes together.
    pub fn choice_count(&self) -> usize {
        self.choices.len()
    }

    /// The choices of all nodes.
    pub fn all_choices(&self) -> ChoiceRange {
        ChoiceRange::new(0..self.choice_count())
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.edges.len()
    }

    /// The indices of the choices of `node`, in action order.
    #[inline]
    pub fn choices(&self, node: NodeId) -> ChoiceRange {
        let first =
            node.index().checked_sub(1).map_or(0, |previous| self.choice_end_offsets[previous]);
        ChoiceRange::new(first as usize..self.choice_end_offsets[node] as usize)
    }

    /// The choice with the index `choice`.
    #[inline]
    pub fn choice(&self, choice: ChoiceId) -> &Choice {
        &self.choices[choice]
    }

    /// The choice that takes `action` at `node`, if it is available there.
    pub fn find_choice(&self, node: NodeId, action: u32) -> Option<ChoiceId> {
        let choices = self.choices(node);
        let dense_choice = choices.clone().nth(action as usize);
        dense_choice
            .into_iter()
            .chain(choices)
            .find(|&choice| self.choices[choice].action == action)
    }

    /// The offset of `choice` among those of `node`, by which a certificate identifies it.
    #[inline]
    pub fn get_choice_offset(&self, node: NodeId, choice: ChoiceId) -> u32 {
        (choice.index() - self.choices(node).start().index()) as u32
    }

    /// The choices at `offsets`, if there is one offset for each node and all are in range.
    pub fn resolve_choice_offsets(&self, offsets: &[u32]) -> Option<Vec<ChoiceId>> {
        let choice = |(node, &offset): (NodeId, &u32)| self.choices(node).nth(offset as usize);
        let has_valid_length = offsets.len() == self.node_count();
        has_valid_length.then(|| self.expanded_nodes().zip(offsets).map(choice).collect())?
    }

    /// The edges of `choice`.
    #[inline]
    pub fn edges(&self, choice: ChoiceId) -> &[Edge] {
        &self.edges[self.get_edge_offset(choice.index())..self.choices[choice].edges_end as usize]
    }

    /// The edges of all choices of `node`.
    #[inline]
    pub fn edges_from(&self, node: NodeId) -> &[Edge] {
        let choices = self.choices(node).indices();
        &self.edges[self.get_edge_offset(choices.start)..self.get_edge_offset(choices.end)]
    }

    #[inline]
    fn get_edge_offset(&self, choice_index: usize) -> usize {
        choice_index.checked_sub(1).map_or(0, |previous| self.choices[previous].edges_end as usize)
    }

    /// The positive weight of the expanded `node`, in a finite-horizon MDP that has node weights.
    ///
    /// Each payoff is then multiplied by the weight of its node, and each probability by the ratio
    /// of the weight of its node to that of its target. Suitable weights keep the denominators
    /// small.
    pub fn weight(&self, node: NodeId) -> Option<&Number> {
        self.weights.get(node.index())
    }

    /// The distinct probabilities and payoffs.
    pub fn numbers(&self) -> impl ExactSizeIterator<Item = &Number> {
        self.numbers.iter()
    }

    /// Whether no parameter occurs.
    pub fn is_constant(&self) -> bool {
        self.numbers().all(Number::is_constant)
    }

    /// The probability or payoff with this `index`.
    #[inline]
    pub fn number(&self, index: u32) -> &Number {
        &self.numbers[index as usize]
    }

    /// The expected payoff of `choice`.
    pub fn payoff(&self, choice: ChoiceId) -> &Number {
        self.number(self.choices[choice].payoff)
    }

    /// The expectation of `value` over the successors of `choice`. Termination counts as 0.
    pub fn compute_expectation<'a>(
        &self,
        choice: ChoiceId,
        value: impl Fn(NodeId) -> &'a Number,
    ) -> Number {
        self.edges(choice)
            .iter()
            .map(|edge| self.number(edge.probability) * value(edge.target))
            .sum()
    }

    /// The Bellman backup: the payoff of `choice` plus `discount` times the expected `value` of its
    /// successor.
    pub fn compute_backup<'a>(
        &self,
        choice: ChoiceId,
        discount: &Number,
        value: impl Fn(NodeId) -> &'a Number,
    ) -> Number {
        self.payoff(choice) + discount * self.compute_expectation(choice, value)
    }

    /// The petgraph digraph of the edges of the `allowed` choices, with the same node indices.
    pub fn to_digraph(&self, allowed: impl Fn(ChoiceId) -> bool) -> DiGraph<(), ChoiceId> {
        let mut digraph = DiGraph::with_capacity(self.node_count(), self.node_count());
        (0..self.node_count()).for_each(|_| _ = digraph.add_node(()));
        for node in self.expanded_nodes() {
            for choice in self.choices(node).filter(|&choice| allowed(choice)) {
                for edge in self.edges(choice) {
                    digraph.add_edge(
                        NodeIndex::new(node.index()),
                        NodeIndex::new(edge.target.index()),
                        choice,
                    );
                }
            }
        }
        digraph
    }
}
