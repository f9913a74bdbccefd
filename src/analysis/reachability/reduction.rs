//! The MDP whose undiscounted returns are the values that the edges alone do not determine.

use num_traits::Zero;

use super::qualitative::EndComponents;
use crate::math::Number;
use crate::model::{Budget, ChoiceId, MdpBuilder, NodeId, SparseMdp, Stop};

/// What is known about the value of a node before any equation is solved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeClass {
    Zero,
    One,
    Infinite,
    Unknown,
}

/// An MDP with one node for each reachable end component or other node of unknown value.
pub struct ReducedMdp {
    pub mdp: SparseMdp,
    /// For each node of the original graph, its node in `mdp`.
    pub nodes: Vec<Option<NodeId>>,
}

impl ReducedMdp {
    /// Collapses `components` and removes the choices that may lead to an infinite value. An edge
    /// to any other known value terminates, and pays that value in addition to `get_payoff`.
    pub fn build(
        graph: &SparseMdp,
        roots: impl Iterator<Item = NodeId>,
        classes: &[NodeClass],
        components: &EndComponents,
        get_payoff: impl Fn(ChoiceId) -> Number,
        budget: &Budget,
    ) -> Result<ReducedMdp, Stop> {
        let (mut builder, mut nodes, mut queue) =
            (MdpBuilder::default(), vec![None; graph.node_count()], Vec::new());
        let mut intern_node = |node: NodeId, queue: &mut Vec<NodeId>| {
            let representative = components.representatives[node];
            (classes[node] == NodeClass::Unknown).then(|| {
                *nodes[representative].get_or_insert_with(|| {
                    queue.push(representative);
                    NodeId::new(queue.len() - 1)
                })
            })
        };
        roots.for_each(|root| _ = intern_node(root, &mut queue));
        let is_kept = |&choice: &ChoiceId| {
            !components.is_internal[choice]
                && graph
                    .edges(choice)
                    .iter()
                    .all(|edge| classes[edge.target] != NodeClass::Infinite)
        };
        while let Some(&representative) = queue.get(builder.mdp().expanded_count()) {
            let members = components.members.get(&representative);
            let members = members.map_or(std::slice::from_ref(&representative), Vec::as_slice);
            let choices = members.iter().flat_map(|&member| graph.choices(member));
            for (action, choice) in choices.filter(is_kept).enumerate() {
                let mut payoff = get_payoff(choice);
                for edge in graph.edges(choice) {
                    let probability = graph.number(edge.probability);
                    if classes[edge.target] == NodeClass::One {
                        payoff += probability;
                    }
                    builder.add_outcome(
                        probability,
                        &Number::zero(),
                        intern_node(edge.target, &mut queue),
                    );
                }
                builder.add_outcomes(&payoff, [], false);
                builder.finish_choice(action);
                budget.charge_work(10 + 10 * graph.edges(choice).len() as u64)?;
            }
            builder.finish_node();
            budget.charge_memory(builder.take_bytes())?;
        }
        let nodes = components.representatives.iter().map(|&representative| nodes[representative]);
        Ok(ReducedMdp { mdp: builder.into_mdp(), nodes: nodes.collect() })
    }
}
