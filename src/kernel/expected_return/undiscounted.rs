//! The additional checks for discount 1: policies that never terminate, and returns that diverge.

use num_traits::{One, Zero};
use petgraph::graph::NodeIndex;
use petgraph::visit::Bfs;

use super::{Goal, OptimalReturns, Optimum, Rejection, SignChecker, bellman};
use crate::kernel::Failure;
use crate::kernel::weights::has_pole;
use crate::math::Number;
use crate::model::{Context, NodeId, SparseMdp, Stop};

/// Checks optimal values v at discount 1.
///
/// Almost every run terminates, or stays in an end component. Call a node *divergent* if no policy
/// from it almost surely terminates or reaches a zero-payoff end component. If no choice improves
/// on v, then a run that takes choices with nonzero residual infinitely often has a return that
/// diverges unfavourably. If the end components of zero-residual choices have no payoffs, so do
/// some runs of every policy from a divergent node. If v is also no worse than 0 in those
/// components, no policy is better than v. The policy attains v if it avoids the divergent nodes,
/// and v is 0 wherever it stays forever.
pub(super) fn check_optimum(
    goal: &Goal<'_>,
    mut optimum: Optimum,
    context: &Context<'_>,
) -> Result<OptimalReturns, Failure<Rejection>> {
    let (graph, budget) = (goal.graph, context.budget);
    let reject = |rejection| Err(Failure::Rejected(rejection));
    let mut chosen = vec![false; graph.choice_count()];
    optimum.policy.iter().for_each(|&choice| chosen[choice] = true);
    let is_recurrent = graph.find_end_components(|choice| chosen[choice], budget)?;
    // If the policy has no payoff in its recurrent classes, it proves that no node is divergent.
    if optimum.policy.iter().any(|&choice| is_recurrent[choice] && graph.choice(choice).has_payoff)
    {
        let idle = graph.find_end_components(|choice| !graph.choice(choice).has_payoff, budget)?;
        let almost_sure_policy = graph.find_almost_sure_policy(|choice| idle[choice], budget)?;
        optimum.is_divergent = almost_sure_policy.iter().map(Option::is_none).collect();
    }
    let Optimum { values, is_divergent, .. } = &optimum;
    for node in graph.expanded_nodes() {
        let edges = graph.edges(optimum.choice(node));
        if is_divergent[node] {
            check_defined(node, &values[node].to_reduced(), context)?;
        } else if edges.iter().any(|edge| is_divergent[edge.target]) {
            return reject(Rejection::RisksDivergence(node));
        }
    }

    let ties = bellman::check_bellman(goal, &optimum, context)?;
    let in_end_component = graph.find_end_components(|choice| ties[choice], budget)?;
    if let Some(node) = find_recurring_payoff(graph, &in_end_component, context)? {
        return Ok(OptimalReturns::Undefined(find_reachable_nodes(graph, node, &in_end_component)));
    }
    let mut sign_checker = SignChecker::new(context);
    for node in graph
        .expanded_nodes()
        .filter(|&node| graph.choices(node).any(|choice| in_end_component[choice]))
    {
        let value = &values[node];
        if sign_checker.holds(value, goal.sense.opposite().improvement_relation())? {
            return reject(Rejection::IdlingIsBetter(node));
        }
        if is_recurrent[optimum.choice(node)] && !value.is_zero() {
            return reject(Rejection::NonzeroIdleValue(node));
        }
    }
    sign_checker.finish()?;
    Ok(OptimalReturns::Bounded(optimum))
}

/// A node with a choice that is `in_end_component` and has a nonzero payoff.
///
/// The graph records only that a payoff is not *syntactically* 0. An expected payoff that is 0
/// throughout the cell, as at an irrational root, may come from outcomes that all pay 0 or from
/// outcomes that cancel.
fn find_recurring_payoff(
    graph: &SparseMdp,
    in_end_component: &[bool],
    context: &Context<'_>,
) -> Result<Option<NodeId>, Stop> {
    let mut vanishing = None;
    for node in graph.expanded_nodes() {
        for choice in
            graph.choices(node).filter(|&c| in_end_component[c] && graph.choice(c).has_payoff)
        {
            let payoff = graph.payoff(choice);
            if payoff.is_constant() || !context.cell.is_zero(payoff)? {
                return Ok(Some(node));
            }
            vanishing = Some(payoff);
        }
    }
    let reason = |payoff| {
        format!(
            "the mean payoff {payoff} of a cycle is 0 here, and it is unknown whether its payoffs \
             are all 0 or cancel"
        )
    };
    vanishing.map_or(Ok(None), |payoff| Err(Stop::undecided(reason(payoff))))
}

/// Checks that a policy's return diverges favourably at discount 1.
///
/// In a recurrent class the gain is a mean, with positive weights, of r + Ph - h for any h. So it
/// is better than 0 if that is nowhere worse than 0, and somewhere better.
pub(super) fn check_divergence(
    goal: &Goal<'_>,
    class: &[(NodeId, u32, Number)],
    context: &Context<'_>,
) -> Result<OptimalReturns, Failure<Rejection>> {
    let graph = goal.graph;
    let mut potentials = vec![Number::zero(); graph.node_count()];
    let mut chosen = vec![false; graph.choice_count()];
    let mut members = Vec::new();
    for (node, index, potential) in class {
        let choices = graph.is_expanded(*node).then(|| graph.choices(*node));
        let choice = choices.and_then(|mut choices| choices.nth(*index as usize));
        let choice = choice.filter(|_| goal.discount.is_one());
        let choice = choice.ok_or(Failure::Rejected(Rejection::Malformed))?;
        check_defined(*node, potential, context)?;
        (potentials[*node], chosen[choice]) = (potential.clone(), true);
        members.push((*node, choice));
    }
    let is_recurrent = graph.find_end_components(|choice| chosen[choice], context.budget)?;
    let is_the_class =
        |nodes: &Vec<NodeId>| nodes.len() == class.len() && nodes.contains(&class[0].0);
    if !members.iter().all(|&(_, choice)| is_recurrent[choice])
        || !graph.find_components(|choice| chosen[choice]).iter().any(is_the_class)
    {
        return Err(Failure::Rejected(Rejection::NotRecurrent));
    }
    let mut has_strict_improvement = false;
    for &(node, choice) in &members {
        let backup = graph.compute_backup(choice, goal.discount, |next| &potentials[next]);
        let residual = &backup - &potentials[node];
        if context.cell.holds(&residual, goal.sense.opposite().improvement_relation())? {
            return Err(Failure::Rejected(Rejection::NoGain));
        }
        has_strict_improvement = has_strict_improvement
            || context.cell.holds(&residual, goal.sense.improvement_relation())?;
    }
    if !has_strict_improvement {
        return Err(Failure::Rejected(Rejection::NoGain));
    }
    Ok(OptimalReturns::Unbounded(find_reachable_nodes(graph, class[0].0, &chosen)))
}

fn check_defined(
    node: NodeId,
    potential: &Number,
    context: &Context<'_>,
) -> Result<(), Failure<Rejection>> {
    match has_pole(potential, context)? {
        true => Err(Failure::Rejected(Rejection::Pole(node))),
        false => Ok(()),
    }
}

fn find_reachable_nodes(graph: &SparseMdp, from: NodeId, allowed: &[bool]) -> Vec<NodeId> {
    let digraph = graph.to_digraph(|choice| allowed[choice]);
    let mut search = Bfs::new(&digraph, NodeIndex::new(from.index()));
    std::iter::from_fn(|| search.next(&digraph)).map(|node| NodeId::new(node.index())).collect()
}
