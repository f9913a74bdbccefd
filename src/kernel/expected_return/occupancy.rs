//! The expected discounted visits to each node of a Markov chain, over an infinite horizon.

use num_traits::One;

use super::{Certificate, Goal, Optimum, Rejection, bellman, charge_for_values};
use crate::kernel::{self, Fact, Failure, Prover, get_checking_context, require_condition};
use crate::math::Number;
use crate::model::{Context, MdpBuilder, NodeId, Sense, SparseMdp, Stop};

/// The solution d of the flow equations d = `sources` + γ Pᵀ d.
pub struct OccupancyGoal<'a> {
    /// The fully explored chain P, with one choice at each node.
    pub chain: &'a SparseMdp,
    /// The initial weight of each node.
    pub sources: &'a [Number],
    /// The discount: the constant 1, or at least 0 and below 1 throughout the cell.
    pub discount: &'a Number,
}

/// Requests the solution of the flow equations from `prover`, and checks it.
///
/// Theorem: if γ < 1, or the chain has no recurrent class, then I − γP is invertible. The flow
/// equations then have one solution: the sum over t of γ^t times the distribution at time t. They
/// are the Bellman equations of the transposed chain, whose certificate they share.
pub fn prove_occupancy(
    goal: &OccupancyGoal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Vec<Number>>, Stop> {
    let graph = &transpose_chain(goal, context)?;
    let transposed = Goal { graph, discount: goal.discount, sense: Sense::Reward };
    match kernel::request_certificate(prover, kernel::Goal::ExpectedReturn(&transposed), context)? {
        kernel::Certificate::ExpectedReturn(certificate) => {
            Ok(check_flows(goal.chain, &transposed, certificate, context)?)
        }
        _ => Err(kernel::make_wrong_family_error()),
    }
}

fn check_flows(
    chain: &SparseMdp,
    transposed: &Goal<'_>,
    certificate: Certificate,
    context: &Context<'_>,
) -> Result<Fact<Vec<Number>>, Failure<Rejection>> {
    let (graph, discount, budget) = (transposed.graph, transposed.discount, context.budget);
    let context = &get_checking_context(graph.is_constant() && discount.is_constant(), context);
    let Certificate::Optimum { values, .. } = certificate else {
        return Err(Failure::Rejected(Rejection::Malformed));
    };
    let is_invertible =
        !discount.is_one() || !chain.find_end_components(|_| true, budget)?.contains(&true);
    require_condition(is_invertible && values.len() == chain.node_count(), Rejection::Malformed)?;
    charge_for_values(&values, budget)?;
    budget
        .charge_work(values.iter().map(|value| value.word_count().saturating_pow(2) / 16).sum())?;
    let (policy, is_divergent) = (graph.all_choices().collect(), vec![false; values.len()]);
    let optimum = Optimum { values, policy, is_divergent, discount: discount.clone() };
    bellman::check_bellman(transposed, &optimum, context)?;
    Ok(Fact(optimum.values.iter().map(|value| value.to_reduced()).collect()))
}

/// The graph of Pᵀ with the sources as payoffs. Its edge weights need not sum to 1 or less.
fn transpose_chain(goal: &OccupancyGoal<'_>, context: &Context<'_>) -> Result<SparseMdp, Stop> {
    let chain = goal.chain;
    context.budget.charge_work(30 * (chain.node_count() + chain.edge_count()) as u64)?;
    let mut inflows: Vec<Vec<(NodeId, Number)>> = vec![Vec::new(); chain.node_count()];
    for node in chain.expanded_nodes() {
        for edge in chain.edges_from(node) {
            inflows[edge.target].push((node, chain.number(edge.probability).clone()));
        }
    }
    let mut builder = MdpBuilder::default();
    for (source, inflows) in goal.sources.iter().zip(inflows) {
        builder.add_outcomes(source, inflows, true);
        builder.finish_choice(0);
        builder.finish_node();
    }
    context.budget.charge_memory(builder.take_bytes())?;
    Ok(builder.into_mdp())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::expected_return::examples::{parse_constant, parse_graph};
    use crate::math::{Cell, Unreduced};
    use crate::model::Budget;

    /// Checks `certificate` for the chain `nodes`, which starts at node 0, at discount 1.
    fn check_certificate(
        nodes: &[&str],
        certificate: Certificate,
    ) -> Result<Vec<Number>, Rejection> {
        let (cell, budget, chain) = (Cell::default(), Budget::default(), &parse_graph(nodes));
        let (context, discount) = (&Context::new(&cell, &budget), &Number::one());
        let goal = OccupancyGoal { chain, sources: &[1.into(), 0.into()], discount };
        let graph = &transpose_chain(&goal, context).unwrap();
        match check_flows(
            chain,
            &Goal { graph, discount, sense: Sense::Reward },
            certificate,
            context,
        ) {
            Ok(visits) => Ok(visits.to_vec()),
            Err(Failure::Rejected(rejection)) => Err(rejection),
            Err(Failure::Stopped(stop)) => panic!("{stop}"),
        }
    }

    fn create_certificate(values: &[&str]) -> Certificate {
        let values: Vec<_> =
            values.iter().map(|text| Unreduced::from(&parse_constant(text))).collect();
        Certificate::Optimum { policy: vec![0; values.len()], values }
    }

    const TRANSIENT_CHAIN: [&str; 2] = ["0 1@1/2", "0 0@1/3 1@1/2"];

    #[test]
    fn solution_of_flow_equations_is_accepted() {
        let visits = check_certificate(&TRANSIENT_CHAIN, create_certificate(&["3/2", "3/2"]));
        assert_eq!(visits, Ok(vec![Number::ratio(3, 2); 2]));
    }

    #[test]
    fn solution_of_untransposed_equations_is_rejected() {
        let visits = check_certificate(&TRANSIENT_CHAIN, create_certificate(&["3/2", "1"]));
        assert!(matches!(visits, Err(Rejection::NotAttained { .. })), "{visits:?}");
    }

    #[test]
    fn certificate_of_wrong_length_or_kind_is_rejected() {
        for certificate in
            [create_certificate(&["3/2"]), Certificate::Divergence { class: Vec::new() }]
        {
            assert_eq!(check_certificate(&TRANSIENT_CHAIN, certificate), Err(Rejection::Malformed));
        }
    }

    #[test]
    fn chain_with_recurrent_class_is_rejected_at_discount_one() {
        // Every weight of the unreachable self-loop solves the equations.
        let visits = check_certificate(&["0", "0 1"], create_certificate(&["1", "7"]));
        assert_eq!(visits, Err(Rejection::Malformed));
    }
}
