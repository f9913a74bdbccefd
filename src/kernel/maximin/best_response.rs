//! The best response to a weighting of the members.

use super::compute_dot_product;
use crate::kernel::expected_return::{self, OptimalReturns};
use crate::kernel::{Prover, backward_induction};
use crate::math::Number;
use crate::model::hypothesis::{MultiObjectiveMdp, PolicyGraph};
use crate::model::{Context, NodeId, Sense, SparseMdp, Stop};

/// The maximum weighted sum of scores, and a policy that attains it.
#[derive(Clone, Debug)]
pub struct BestResponse {
    /// The sum.
    pub value: Number,
    /// The policy.
    pub policy: PolicyGraph,
    /// With an infinite horizon, the maximum sum from each node, or `None` if it diverges.
    pub node_values: Vec<Option<Number>>,
}

/// The optimal infinite-horizon values of a graph.
pub(super) struct InfiniteHorizonSolution {
    /// The value of each node, or `None` if it diverges unfavourably.
    values: Vec<Option<Number>>,
    /// For each node, the index of an optimal choice among its choices.
    pub choices: Vec<usize>,
}

impl InfiniteHorizonSolution {
    /// The values of all nodes. Fails if one is not finite.
    pub fn into_finite_values(self) -> Result<Vec<Number>, Stop> {
        self.values.into_iter().collect::<Option<_>>().ok_or_else(make_not_finite_error)
    }
}

fn make_not_finite_error() -> Stop {
    Stop::undecided(
        "with discount 1 and an infinite horizon, a required expected return is not finite",
    )
}

/// Solves the single-objective MDP whose payoff is the sum of the members' rewards, weighted by
/// `weights`.
pub fn compute_best_response(
    mdp: &MultiObjectiveMdp,
    weights: &[Number],
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<BestResponse, Stop> {
    let (graph, discount) = (&mdp.scalarize(weights, context)?, &mdp.discount);
    let roots: Vec<NodeId> = mdp.roots.iter().map(|root| root.target).collect();
    let mut node_values = Vec::new();
    let (values, policy): (Vec<Number>, PolicyGraph) = if let Some(horizon) = mdp.horizon {
        let sense = Sense::Reward;
        let goal = backward_induction::Goal {
            graph,
            roots: &roots,
            discount,
            sense,
            horizon,
            keep_policy: true,
        };
        let best = backward_induction::run_backward_induction(&goal, context)?;
        let select_choice = |time, node| {
            best.choice(time, node)
                .map_or(0, |choice| graph.get_choice_offset(node, choice) as usize)
        };
        (
            roots.iter().map(|&root| best.value(root)).collect(),
            PolicyGraph::from_fn(mdp, select_choice),
        )
    } else {
        let best = solve_infinite_horizon(graph, discount, prover, context)?;
        let values: Option<_> = roots.iter().map(|&root| best.values[root].clone()).collect();
        node_values = best.values;
        (
            values.ok_or_else(make_not_finite_error)?,
            PolicyGraph::from_fn(mdp, |_, node| best.choices[node]),
        )
    };
    let value = compute_dot_product(weights, &mdp.offsets)
        + compute_dot_product(&values, mdp.roots.iter().map(|root| &root.probability));
    Ok(BestResponse { value, policy, node_values })
}

pub(super) fn solve_infinite_horizon(
    graph: &SparseMdp,
    discount: &Number,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<InfiniteHorizonSolution, Stop> {
    if graph.node_count() == 0 {
        return Ok(InfiniteHorizonSolution { values: Vec::new(), choices: Vec::new() });
    }

    let fact = expected_return::prove_returns(
        &expected_return::Goal { graph, discount, sense: Sense::Reward },
        prover,
        context,
    )?;
    let OptimalReturns::Bounded(optimum) = &*fact else { return Err(make_not_finite_error()) };
    let values = graph.expanded_nodes().map(|node| optimum.value(node));
    let choices = graph
        .expanded_nodes()
        .map(|node| graph.get_choice_offset(node, optimum.choice(node)) as usize);
    Ok(InfiniteHorizonSolution { values: values.collect(), choices: choices.collect() })
}

/// The unit vector of length `count` with weight 1 on `member`.
pub(super) fn make_unit_weights(member: usize, count: usize) -> Vec<Number> {
    (0..count).map(|other| Number::from(usize::from(other == member))).collect()
}
