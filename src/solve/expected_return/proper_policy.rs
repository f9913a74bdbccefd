//! Proper policies, under which every run terminates, and the options available to policy
//! iteration.

use num_traits::One;

use crate::kernel::expected_return::Goal;
use crate::model::{Budget, ChoiceId, NodeId, SparseMdp, Stop};

/// A choice for each node. `None` stops at that node with return 0, which is needed only for
/// discount 1.
pub type StoppingPolicy = Vec<Option<ChoiceId>>;

/// The additional options and restrictions of policy iteration at discount 1.
pub struct TerminationOptions {
    /// For each node in a zero-payoff end component, a choice that stays in it. Stopping there
    /// represents staying forever.
    idle_choices: StoppingPolicy,
    /// Whether every policy's return from the node diverges unfavourably. Stopping at these nodes
    /// yields a potential.
    is_divergent: Vec<bool>,
    has_divergent_node: bool,
}

impl TerminationOptions {
    /// Also returns an initial policy, which terminates rather than idles wherever it can.
    pub fn new(
        goal: &Goal<'_>,
        budget: &Budget,
    ) -> Result<(TerminationOptions, StoppingPolicy), Stop> {
        let (graph, node_count) = (goal.graph, goal.graph.node_count());
        if !goal.discount.is_one() {
            let (idle_choices, is_divergent) = (vec![None; node_count], vec![false; node_count]);
            let policy =
                graph.expanded_nodes().map(|node| Some(graph.choices(node).start())).collect();
            return Ok((
                TerminationOptions { idle_choices, is_divergent, has_divergent_node: false },
                policy,
            ));
        }
        let idle = graph.find_end_components(|choice| !graph.choice(choice).has_payoff, budget)?;
        let idle_choices =
            graph.expanded_nodes().map(|node| graph.choices(node).find(|&c| idle[c])).collect();
        let mut policy = graph.find_almost_sure_policy(|_| false, budget)?;
        let mut is_divergent = vec![false; node_count];
        if policy.contains(&None) {
            for (node, selected) in
                graph.find_almost_sure_policy(|c| idle[c], budget)?.into_iter().enumerate()
            {
                is_divergent[node] = selected.is_none();
                policy[node] = policy[node].or(selected.filter(|&choice| !idle[choice]));
            }
        }
        Ok((
            TerminationOptions {
                idle_choices,
                has_divergent_node: is_divergent.contains(&true),
                is_divergent,
            },
            policy,
        ))
    }

    pub fn may_stop(&self, node: NodeId) -> bool {
        self.is_divergent[node] || self.idle_choices[node].is_some()
    }

    /// Whether all successors of `choice` are divergent if `node` is, and none is otherwise.
    #[inline]
    pub fn may_take(&self, graph: &SparseMdp, node: NodeId, choice: ChoiceId) -> bool {
        let has_same_status = |target: NodeId| self.is_divergent[target] == self.is_divergent[node];
        !self.has_divergent_node
            || graph.edges(choice).iter().all(|edge| has_same_status(edge.target))
    }

    /// The index of each node's choice under `policy`. Where `policy` stops, the idle choice is
    /// used.
    pub fn to_choice_indices(&self, graph: &SparseMdp, policy: &StoppingPolicy) -> Vec<u32> {
        let choice = |node: NodeId| policy[node].or(self.idle_choices[node]);
        graph
            .expanded_nodes()
            .map(|node| choice(node).map_or(0, |c| graph.get_choice_offset(node, c)))
            .collect()
    }
}

/// A recurrent class of `policy`, with its choices. A class created by a strict improvement has a
/// gain better than 0.
pub fn find_recurrent_class(
    graph: &SparseMdp,
    policy: &StoppingPolicy,
    budget: &Budget,
) -> Result<Option<Vec<(NodeId, ChoiceId)>>, Stop> {
    let mut chosen = vec![false; graph.choice_count()];
    policy.iter().flatten().for_each(|&choice| chosen[choice] = true);
    let in_end_component = graph.find_end_components(|choice| chosen[choice], budget)?;
    let member = |node: usize| {
        policy[node]
            .filter(|&choice| in_end_component[choice])
            .map(|choice| (NodeId::new(node), choice))
    };
    let components = graph.find_components(|choice| in_end_component[choice]);
    Ok(components.iter().find_map(|nodes| nodes.iter().map(|&node| member(node.index())).collect()))
}
