//! Occupancies over an infinite horizon, and the stationary distribution, from the flow equations.

use num_traits::{One, Zero};

use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return::prove_on_chain;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::state_space::AbsorbingGraph;
use crate::kernel::expected_return::{OccupancyGoal, prove_occupancy};
use crate::math::Number;
use crate::model::{MdpBuilder, NodeId, SparseMdp, Stop, estimate_arithmetic_work};

/// A closed, strongly connected set of nodes of a chain.
pub struct RecurrentClass {
    /// Its nodes, in ascending order.
    pub nodes: Vec<NodeId>,
    /// The probability that a run enters it.
    pub probability: Number,
}

/// The expected discounted visits to each node of the fully explored `graph`. With discount 1 they
/// are infinite exactly at the recurrent nodes, since every node is reachable.
pub fn solve_occupancy(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    graph: &AbsorbingGraph,
    discount: &Number,
) -> Result<Vec<Option<Number>>, Stop> {
    let chain = graph.mdp();
    let is_infinite =
        chain.find_end_components(|_| discount.is_one(), analysis.evaluation.budget)?;
    let is_kept = |_, target: NodeId| !is_infinite[target];
    let visits =
        solve_flows(analysis, agent, chain, is_kept, &graph.list_initial_weights(), discount)?;
    Ok(visits
        .into_iter()
        .zip(&is_infinite)
        .map(|(count, is_infinite)| (!is_infinite).then_some(count))
        .collect())
}

/// The Cesàro limit of the distribution over the nodes of the fully explored `graph`, and its
/// recurrent classes.
///
/// Theorem: the limit is 0 at a transient node. In a recurrent class it is proportional to the
/// expected visits between two visits to any one node of the class, and sums to the probability of
/// entering the class. That is its initial probability, plus the flow from the transient nodes.
pub fn solve_stationary(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    graph: &AbsorbingGraph,
) -> Result<(Vec<Option<Number>>, Vec<RecurrentClass>), Stop> {
    let (chain, budget) = (graph.mdp(), analysis.evaluation.budget);
    let is_recurrent = chain.find_end_components(|_| true, budget)?;
    let mut components = chain.find_components(|choice| is_recurrent[choice]);
    components.retain(|nodes| is_recurrent[nodes[0]]);
    components.iter_mut().for_each(|nodes| nodes.sort_unstable());
    components.sort_unstable();

    // One system counts the visits to the transient nodes, and those of one cycle of each class.
    let mut inflows = graph.list_initial_weights();
    let get_source =
        |node: NodeId| if is_recurrent[node] { Number::zero() } else { inflows[node].clone() };
    let mut sources: Vec<Number> = chain.expanded_nodes().map(get_source).collect();
    let mut is_reference = vec![false; chain.node_count()];
    for nodes in &components {
        (sources[nodes[0]], is_reference[nodes[0]]) = (Number::one(), true);
    }
    let is_kept = |node: NodeId, target: NodeId| {
        is_recurrent[node] == is_recurrent[target] && !is_reference[target]
    };
    let visits = solve_flows(analysis, agent, chain, is_kept, &sources, &Number::one())?;

    for node in chain.expanded_nodes().filter(|&node| !is_recurrent[node]) {
        for edge in chain.edges_from(node).iter().filter(|edge| is_recurrent[edge.target]) {
            budget.charge_work(estimate_arithmetic_work(&visits[node]))?;
            inflows[edge.target] += &visits[node] * chain.number(edge.probability);
        }
    }
    let (mut weights, mut classes) = (vec![Some(Number::zero()); chain.node_count()], Vec::new());
    for nodes in components {
        budget.charge_work(
            nodes.iter().map(|&node| 3 * estimate_arithmetic_work(&visits[node])).sum(),
        )?;
        let probability: Number = nodes.iter().map(|&node| &inflows[node]).sum();
        let scale = &probability / nodes.iter().map(|&node| &visits[node]).sum::<Number>();
        nodes.iter().for_each(|&node| weights[node] = Some(&visits[node] * &scale));
        classes.push(RecurrentClass { nodes, probability });
    }
    Ok((weights, classes))
}

/// The expected discounted visits from `sources` to each node of `chain`, where each edge that is
/// not `is_kept`, given its two nodes, terminates the run.
fn solve_flows(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    chain: &SparseMdp,
    is_kept: impl Fn(NodeId, NodeId) -> bool,
    sources: &[Number],
    discount: &Number,
) -> Result<Vec<Number>, Stop> {
    let (mut builder, context) = (MdpBuilder::default(), &analysis.evaluation);
    context.budget.charge_work(10 * (chain.node_count() + chain.edge_count()) as u64)?;
    for node in chain.expanded_nodes() {
        for edge in chain.edges_from(node) {
            let target = is_kept(node, edge.target).then_some(edge.target);
            builder.add_outcome(chain.number(edge.probability), &Number::zero(), target);
        }
        builder.finish_choice(0);
        builder.finish_node();
    }
    context.budget.charge_memory(builder.take_bytes())?;
    let goal = OccupancyGoal { chain: builder.mdp(), sources, discount };
    Ok(prove_on_chain(analysis, agent, |prover| prove_occupancy(&goal, prover, context))?.to_vec())
}
