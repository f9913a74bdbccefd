//! Qualitative analysis of an MDP: components, end components and almost-sure reachability.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::{ChoiceId, ChoiceRange, NodeId, SparseMdp};
use crate::model::core::{Budget, Stop};

/// For each node, the marked choices that may lead to it, with their source nodes.
struct PredecessorIndex {
    offsets: Vec<u32>,
    choices: Vec<(NodeId, u32)>,
}

impl PredecessorIndex {
    fn new(mdp: &SparseMdp, marked: impl Fn(NodeId, ChoiceId) -> bool) -> PredecessorIndex {
        let mut offsets = vec![0; mdp.node_count() + 1];
        mdp.visit_edges(&marked, |_, _, target| offsets[target] += 1);
        (1..offsets.len()).for_each(|node| offsets[node] += offsets[node - 1]);
        let mut choices = vec![(NodeId::default(), 0); offsets[mdp.node_count()] as usize];
        mdp.visit_edges(&marked, |node, choice, target| {
            offsets[target] -= 1;
            choices[offsets[target] as usize] = (node, choice.index() as u32);
        });
        PredecessorIndex { offsets, choices }
    }

    /// The source nodes and choices that may lead to `node`, in choice order.
    fn list_predecessors(&self, node: NodeId) -> impl Iterator<Item = (NodeId, ChoiceId)> {
        let range = self.offsets[node] as usize..self.offsets[node.index() + 1] as usize;
        self.choices[range]
            .iter()
            .rev()
            .map(|&(source, choice)| (source, ChoiceId::new(choice as usize)))
    }
}

impl SparseMdp {
    /// The strongly connected components under the choices that satisfy `filter`, in reverse
    /// topological order. Every node is in exactly one, frontier nodes included.
    pub fn find_components(&self, filter: impl Fn(ChoiceId) -> bool) -> Vec<Vec<NodeId>> {
        let mut digraph = DiGraph::<(), ()>::with_capacity(self.node_count(), self.node_count());
        (0..self.node_count()).for_each(|_| _ = digraph.add_node(()));
        let mut last_source = vec![None; self.node_count()];
        self.visit_edges(
            |_, choice| filter(choice),
            |node, _, target| {
                if last_source[target].replace(node) != Some(node) {
                    digraph.add_edge(
                        NodeIndex::new(node.index()),
                        NodeIndex::new(target.index()),
                        (),
                    );
                }
            },
        );
        let to_nodes = |component: Vec<NodeIndex>| {
            component.into_iter().map(|node| NodeId::new(node.index())).collect()
        };
        kosaraju_scc(&digraph).into_iter().map(to_nodes).collect()
    }

    /// Marks the choices that lie in an end component of `allowed` choices: those that some policy
    /// takes infinitely often, while it stays in the component with probability 1.
    pub fn find_end_components(
        &self,
        allowed: impl Fn(ChoiceId) -> bool,
        budget: &Budget,
    ) -> Result<Vec<bool>, Stop> {
        let is_candidate = |choice| allowed(choice) && !self.choice(choice).may_terminate;
        let mut inside: Vec<bool> = self.all_choices().map(is_candidate).collect();
        loop {
            budget.charge_work((30 * self.node_count() + 4 * self.edge_count()) as u64)?;
            if !self.prune_dead_end_choices(&mut inside) {
                return Ok(inside);
            }
            let component = self.compute_component_indices(&inside);
            let mut leaving = Vec::new();
            self.visit_edges(
                |_, choice| inside[choice],
                |node, choice, target| {
                    if component[node] != component[target] {
                        leaving.push(choice);
                    }
                },
            );
            if leaving.is_empty() {
                return Ok(inside);
            }
            leaving.into_iter().for_each(|choice| inside[choice] = false);
        }
    }

    /// For each node from which some policy almost surely terminates or reaches a `goal` choice,
    /// the choice of such a policy. A `goal` choice is taken where there is one.
    pub fn find_almost_sure_policy(
        &self,
        goal: impl Fn(ChoiceId) -> bool,
        budget: &Budget,
    ) -> Result<Vec<Option<ChoiceId>>, Stop> {
        let mut safe = vec![true; self.choice_count()];
        loop {
            budget.charge_work((self.choice_count() + 4 * self.edge_count()) as u64)?;
            let policy = self.find_exit_choices(&goal, &safe);
            if policy.iter().all(Option::is_some) {
                return Ok(policy);
            }
            let mut is_stable = true;
            self.visit_edges(
                |_, _| true,
                |_, choice, target| {
                    if safe[choice] && policy[target].is_none() {
                        (safe[choice], is_stable) = (false, false);
                    }
                },
            );
            if is_stable {
                return Ok(policy);
            }
        }
    }

    /// Extends the set `members` backwards along the edges, up to a fixed point. `is_added` is
    /// called once for each choice that has an edge into the set while its source node is outside
    /// it, and decides whether that node joins.
    pub fn find_backward_closure(
        &self,
        mut members: Vec<bool>,
        mut is_added: impl FnMut(NodeId, ChoiceId) -> bool,
        budget: &Budget,
    ) -> Result<Vec<bool>, Stop> {
        budget.charge_work((self.node_count() + 4 * self.edge_count()) as u64)?;
        let mut stack: Vec<NodeId> = self.expanded_nodes().filter(|&node| members[node]).collect();
        let predecessors = PredecessorIndex::new(self, |node, _| !members[node]);
        let mut is_visited = vec![false; self.choice_count()];
        while let Some(node) = stack.pop() {
            for (source, choice) in predecessors.list_predecessors(node) {
                let is_new = !std::mem::replace(&mut is_visited[choice], true);
                if is_new && !members[source] && is_added(source, choice) {
                    members[source] = true;
                    stack.push(source);
                }
            }
        }
        Ok(members)
    }

    /// The source node of each choice.
    pub fn choice_sources(&self) -> Vec<NodeId> {
        self.expanded_nodes().flat_map(|node| self.choices(node).map(move |_| node)).collect()
    }

    /// For each node, the first choice of a shortest path of `safe` choices to termination or to a
    /// `goal` choice.
    fn find_exit_choices(
        &self,
        goal: impl Fn(ChoiceId) -> bool,
        safe: &[bool],
    ) -> Vec<Option<ChoiceId>> {
        let exit = |node| {
            let find_terminating =
                || self.choices(node).find(|&c| safe[c] && self.choice(c).may_terminate);
            self.choices(node).find(|&choice| goal(choice)).or_else(find_terminating)
        };
        let mut policy: Vec<Option<ChoiceId>> = self.expanded_nodes().map(exit).collect();
        let predecessors = PredecessorIndex::new(self, |node, c| policy[node].is_none() && safe[c]);
        let mut reached: Vec<NodeId> =
            self.expanded_nodes().filter(|&n| policy[n].is_some()).collect();
        let mut next = 0;
        while let Some(&node) = reached.get(next) {
            next += 1;
            for (source, choice) in predecessors.list_predecessors(node) {
                if policy[source].is_none() {
                    policy[source] = Some(choice);
                    reached.push(source);
                }
            }
        }
        policy
    }

    /// Calls `visit` with the source node, the choice and the target of each edge of a `marked`
    /// choice.
    fn visit_edges(
        &self,
        marked: impl Fn(NodeId, ChoiceId) -> bool,
        mut visit: impl FnMut(NodeId, ChoiceId, NodeId),
    ) {
        for node in self.expanded_nodes() {
            for choice in self.choices(node).filter(|&choice| marked(node, choice)) {
                self.edges(choice).iter().for_each(|edge| visit(node, choice, edge.target));
            }
        }
    }

    /// For each node, the index of its strongly connected component under the `marked` choices.
    fn compute_component_indices(&self, marked: &[bool]) -> Vec<usize> {
        let mut component = vec![0; self.node_count()];
        for (index, nodes) in self.find_components(|choice| marked[choice]).iter().enumerate() {
            nodes.iter().for_each(|&node| component[node] = index);
        }
        component
    }

    /// Unmarks the choices that may lead to a node with no marked choice, up to a fixed point.
    /// Returns whether any marked choice remains.
    fn prune_dead_end_choices(&self, marked: &mut [bool]) -> bool {
        // Each node watches only its first marked choice, and advances when that one leads to a
        // dead end.
        let mut watchers: Vec<Vec<(NodeId, u32)>> = vec![Vec::new(); self.node_count()];
        let mut dead: Vec<bool> =
            (0..self.node_count()).map(|n| n >= self.expanded_count()).collect();
        let leads_to = |choice, dead: &[bool]| self.edges(choice).iter().any(|e| dead[e.target]);
        let mut watched: Vec<ChoiceId> =
            self.expanded_nodes().map(|node| self.choices(node).start()).collect();
        let mut stack: Vec<(NodeId, u32)> =
            self.expanded_nodes().map(|n| (n, watched[n].index() as u32)).collect();
        while let Some((node, choice)) = stack.pop() {
            if dead[node] || watched[node].index() != choice as usize {
                continue;
            }
            let mut remaining = ChoiceRange::new(choice as usize..self.choices(node).indices().end);
            if let Some(next) = remaining.find(|&c| marked[c] && !leads_to(c, &dead)) {
                watched[node] = next;
                for edge in self.edges(next) {
                    watchers[edge.target].push((node, next.index() as u32));
                }
            } else {
                dead[node] = true;
                stack.append(&mut watchers[node]);
            }
        }
        for node in self.expanded_nodes() {
            for choice in self.choices(node) {
                marked[choice] = marked[choice] && !dead[node] && !leads_to(choice, &dead);
            }
        }
        dead.contains(&false)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::math::Number;
    use crate::math::examples::make_seeded_config;
    use crate::model::mdp::MdpBuilder;

    proptest! {
        #![proptest_config(make_seeded_config(256))]

        /// Certificates depend on the order of the components and of their nodes.
        #[test]
        fn merging_parallel_edges_preserves_component_order(
            nodes in vec(vec(vec(0..8usize, 0..3), 1..4), 1..8),
            mask in any::<u32>(),
        ) {
            let mut builder = MdpBuilder::default();
            for choices in &nodes {
                for (action, targets) in choices.iter().enumerate() {
                    let edges = targets.iter().map(|&target| (NodeId::new(target), Number::ratio(1, 3)));
                    builder.add_outcomes(&0.into(), edges, true);
                    builder.finish_choice(action);
                }
                builder.finish_node();
            }
            let filter = |choice: ChoiceId| (mask >> choice.index()) & 1 == 1;
            let expected: Vec<Vec<NodeId>> = kosaraju_scc(&builder.mdp().to_digraph(filter))
                .iter()
                .map(|component| component.iter().map(|node| NodeId::new(node.index())).collect())
                .collect();
            prop_assert_eq!(builder.mdp().find_components(filter), expected);
        }
    }
}
