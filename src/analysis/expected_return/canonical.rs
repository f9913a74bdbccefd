//! The canonical optimal policy of an infinite-horizon MDP, which no certificate influences.

use std::collections::VecDeque;

use crate::kernel::expected_return::Optimum;
use crate::math::{Cell, Unreduced};
use crate::model::{ChoiceId, Context, NodeId, SparseMdp, Stop};

/// The canonical choice for each node of `node_order`, in that order. The successors of these nodes
/// must be among them.
///
/// A choice is *tied* if its Q-value equals its node's optimal value. With a discount below 1 every
/// policy of tied choices is optimal, and the canonical one takes the first at each node.
///
/// With discount 1 the kernel has checked that the end components of tied choices pay nothing, so
/// the value is constant on each. A policy of tied choices is therefore optimal exactly when, from
/// every node, it may terminate or reach a node of value 0. The canonical policy is the
/// lexicographically first such policy, with the nodes in `node_order`.
///
/// A node at which every policy diverges takes its first choice.
pub fn select_canonical_choices(
    graph: &SparseMdp,
    optimum: &Optimum,
    node_order: &[NodeId],
    is_undiscounted: bool,
    context: &Context<'_>,
) -> Result<Vec<ChoiceId>, Stop> {
    let mut tied = vec![Vec::new(); graph.node_count()];
    for &node in node_order {
        for choice in graph.choices(node) {
            let is_divergent = optimum.unreduced_value(node).is_none();
            if is_divergent || is_tied(graph, optimum, node, choice, context)? {
                tied[node].push(choice);
                if is_divergent || !is_undiscounted {
                    break;
                }
            }
        }
    }
    if is_undiscounted {
        let mut is_target = vec![false; graph.node_count()];
        for &node in node_order {
            is_target[node] = optimum
                .unreduced_value(node)
                .map_or(Ok(true), |value| is_zero(value, context.cell))?;
        }
        select_proper_choices(graph, node_order, &mut tied, is_target, context)?;
    }
    Ok(node_order.iter().map(|&node| tied[node][0]).collect())
}

/// Whether the Q-value of `choice` equals the optimal value of `node`, throughout the cell.
pub fn is_tied(
    graph: &SparseMdp,
    optimum: &Optimum,
    node: NodeId,
    choice: ChoiceId,
    context: &Context<'_>,
) -> Result<bool, Stop> {
    if choice == optimum.choice(node) {
        return Ok(true);
    }
    context.budget.charge_work(100 * (1 + graph.edges(choice).len() as u64))?;
    optimum
        .compute_advantage(graph, node, choice)
        .map_or(Ok(false), |gap| is_zero(&gap, context.cell))
}

fn is_zero(number: &Unreduced, cell: &Cell) -> Result<bool, Stop> {
    match number.try_fast_sign(cell) {
        Some(sign) => Ok(sign.is_eq()),
        None => Ok(cell.is_zero(&number.to_reduced())?),
    }
}

/// Moves to the front of each node's `allowed` choices the first that keeps a target or termination
/// reachable, given the choices of the nodes before it in `node_order`.
///
/// Initially every node can reach one. Fixing a node's choice preserves that for all nodes if it
/// does for that node, so one search from the node decides it.
pub fn select_proper_choices(
    graph: &SparseMdp,
    node_order: &[NodeId],
    allowed: &mut [Vec<ChoiceId>],
    mut is_target: Vec<bool>,
    context: &Context<'_>,
) -> Result<(), Stop> {
    extend_targets(graph, node_order, allowed, &mut is_target);
    let (mut visited_in, mut search_number) = (vec![0_u64; graph.node_count()], 0);
    for &node in node_order.iter().filter(|&&node| !is_target[node]) {
        'candidates: for candidate in std::mem::take(&mut allowed[node]) {
            allowed[node] = vec![candidate];
            search_number += 1;
            let mut queue = VecDeque::from([node]);
            while let Some(current) = queue.pop_front() {
                for &choice in &allowed[current] {
                    let edges = graph.edges(choice);
                    context.budget.charge_work(1 + edges.len() as u64)?;
                    if graph.choice(choice).may_terminate
                        || edges.iter().any(|edge| is_target[edge.target])
                    {
                        break 'candidates;
                    }
                    for edge in edges {
                        if std::mem::replace(&mut visited_in[edge.target], search_number)
                            != search_number
                        {
                            queue.push_back(edge.target);
                        }
                    }
                }
            }
        }
    }
    Ok(())
}

/// Adds to the targets the nodes from which the first allowed choices may terminate or reach one.
pub fn extend_targets(
    graph: &SparseMdp,
    nodes: &[NodeId],
    allowed: &[Vec<ChoiceId>],
    is_target: &mut [bool],
) {
    let mut predecessors = vec![Vec::new(); graph.node_count()];
    for &node in nodes {
        let first = allowed[node][0];
        is_target[node] |= graph.choice(first).may_terminate;
        graph.edges(first).iter().for_each(|edge| predecessors[edge.target].push(node));
    }
    let mut stack: Vec<NodeId> = nodes.iter().copied().filter(|&node| is_target[node]).collect();
    while let Some(node) = stack.pop() {
        let is_new =
            |&&predecessor: &&NodeId| !std::mem::replace(&mut is_target[predecessor], true);
        stack.extend(predecessors[node].iter().filter(is_new));
    }
}
