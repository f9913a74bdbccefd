//! Incremental construction of a sparse MDP.

use num_traits::{One, Zero};

use super::accumulator::ProductAccumulator;
use super::{Choice, ChoiceId, Edge, NodeId, SparseMdp};
use crate::math::Number;
use crate::model::core::estimate_number_bytes;

/// Builds a [`SparseMdp`], node by node and choice by choice.
#[derive(Debug, Default)]
pub struct MdpBuilder {
    mdp: SparseMdp,
    pending_edges: Vec<(NodeId, Number)>,
    /// For each target node, the index of its pending edge. A stale index is detected by its
    /// target.
    edge_indices: Vec<u32>,
    payoff: ProductAccumulator,
    may_terminate: bool,
    has_payoff: bool,
    bytes: u64,
}

impl MdpBuilder {
    /// Adds an outcome to the open choice. It is terminal if `target` is `None`.
    #[inline]
    pub fn add_outcome(&mut self, probability: &Number, payoff: &Number, target: Option<NodeId>) {
        if !payoff.is_zero() {
            self.has_payoff = true;
            self.payoff.add_product(probability, payoff);
        }
        let Some(target) = target else {
            self.may_terminate = true;
            return;
        };
        self.register_node(target);
        if self.edge_indices.len() < self.mdp.node_count {
            self.edge_indices.resize(self.mdp.node_count + self.mdp.node_count / 8, 0);
        }
        let edge_index = &mut self.edge_indices[target];
        match self.pending_edges.get_mut(*edge_index as usize) {
            Some((existing, sum)) if *existing == target => *sum += probability,
            _ => {
                *edge_index = self.pending_edges.len() as u32;
                self.pending_edges.push((target, probability.clone()));
            }
        }
    }

    /// Adds the expected `payoff` and the edges to `targets` to the open choice. The remaining
    /// probability terminates the episode.
    pub fn add_outcomes(
        &mut self,
        payoff: &Number,
        targets: impl IntoIterator<Item = (NodeId, Number)>,
        may_terminate: bool,
    ) {
        for (next, probability) in targets {
            self.add_outcome(&probability, &Number::zero(), Some(next));
        }
        self.add_payoff(payoff);
        self.has_payoff |= !payoff.is_zero();
        self.may_terminate |= may_terminate;
    }

    /// Records that the open choice has an outcome with a nonzero payoff, though the expectation
    /// may be 0.
    pub fn mark_payoff(&mut self) {
        self.has_payoff = true;
    }

    /// Records that the open choice may terminate the episode.
    pub fn mark_terminating(&mut self) {
        self.may_terminate = true;
    }

    /// Adds `payoff` to the expected payoff of the open choice.
    pub fn add_payoff(&mut self, payoff: &Number) {
        self.payoff.add_product(&Number::one(), payoff);
    }

    /// Sets the [weight](SparseMdp::weight) of the open node. Either every node has one, or none does.
    pub fn set_node_weight(&mut self, weight: Number) {
        self.bytes += estimate_number_bytes(&weight);
        self.mdp.weights.push(weight);
    }

    /// Includes `node` in the node count, even if no edge leads to it.
    #[inline]
    pub fn register_node(&mut self, node: NodeId) {
        self.mdp.node_count = self.mdp.node_count.max(node.index() + 1);
    }

    /// Closes the open choice.
    #[inline]
    pub fn finish_choice(&mut self, action: usize) {
        let MdpBuilder { mdp, bytes, .. } = self;
        *bytes += 16 + 8 * self.pending_edges.len() as u64;
        let mut intern = |number: Number| {
            let (index, is_new) = mdp.numbers.insert_full(number);
            if is_new {
                *bytes += 24 + estimate_number_bytes(&mdp.numbers[index]);
            }
            index as u32
        };
        let payoff = intern(self.payoff.take());
        for (target, probability) in self.pending_edges.drain(..) {
            mdp.edges.push(Edge { probability: intern(probability), target });
        }
        mdp.choices.push(Choice {
            action: action as u32,
            payoff,
            may_terminate: std::mem::take(&mut self.may_terminate),
            has_payoff: std::mem::take(&mut self.has_payoff),
            edges_end: mdp.edges.len() as u32,
        });
    }

    /// Adds a copy of the closed `choice`, with its targets mapped by the injective `retarget`.
    #[inline]
    pub fn copy_choice(&mut self, choice: ChoiceId, mut retarget: impl FnMut(NodeId) -> NodeId) {
        let original = self.mdp.choices[choice];
        for edge in self.mdp.get_edge_offset(choice.index())..original.edges_end as usize {
            let Edge { probability, target } = self.mdp.edges[edge];
            let target = retarget(target);
            self.register_node(target);
            self.mdp.edges.push(Edge { probability, target });
            self.bytes += 8;
        }
        self.mdp.choices.push(Choice { edges_end: self.mdp.edges.len() as u32, ..original });
        self.bytes += 16;
    }

    /// Closes the open node with the choices closed since the previous node, and returns their
    /// number.
    #[inline]
    pub fn finish_node(&mut self) -> usize {
        self.bytes += 8;
        self.mdp.choice_end_offsets.push(self.mdp.choices.len() as u32);
        self.mdp.choices(NodeId::new(self.mdp.expanded_count() - 1)).len()
    }

    /// The approximate number of bytes allocated since the previous call.
    pub fn take_bytes(&mut self) -> u64 {
        std::mem::take(&mut self.bytes)
    }

    /// The MDP built so far.
    pub fn mdp(&self) -> &SparseMdp {
        &self.mdp
    }

    /// The finished MDP.
    pub fn into_mdp(self) -> SparseMdp {
        self.mdp
    }
}
