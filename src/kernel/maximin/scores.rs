//! The score of a policy in each member.

use std::collections::BTreeMap;

use super::best_response::{make_unit_weights, solve_infinite_horizon};
use super::{Rejection, compute_dot_product};
use crate::kernel::{Failure, Prover, require_condition};
use crate::math::Number;
use crate::model::hypothesis::{BeliefEdge, MultiObjectiveMdp, PolicyGraph, PolicyNode};
use crate::model::{Context, MdpBuilder, NodeId, Stop};

/// The score of `policy` in each member of `mdp`, which must have no Nirvana.
pub fn compute_scores(
    mdp: &MultiObjectiveMdp,
    policy: &PolicyGraph,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Vec<Number>, Failure<Rejection>> {
    require_condition(is_valid_policy(mdp, policy), Rejection::Malformed)?;
    if let Some(horizon) = mdp.horizon {
        return compute_finite_horizon_scores(mdp, policy, horizon, context);
    }
    let probabilities: Vec<Number> =
        mdp.roots.iter().map(|root| root.probability.clone()).collect();
    let initial_score = |(offset, values): (&Number, Vec<Number>)| {
        offset
            + compute_dot_product(
                &probabilities,
                policy.initial_nodes.iter().map(|&entry| &values[entry]),
            )
    };
    let values = compute_infinite_horizon_values(mdp, &policy.nodes, prover, context)?;
    Ok(mdp.offsets.iter().zip(values).map(initial_score).collect())
}

/// For each member, the infinite-horizon expected return from each of `steps`.
pub(super) fn compute_infinite_horizon_values(
    mdp: &MultiObjectiveMdp,
    steps: &[PolicyNode],
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Vec<Vec<Number>>, Stop> {
    let values = |member: usize| {
        let (mut chain, weights) =
            (MdpBuilder::default(), make_unit_weights(member, mdp.offsets.len()));
        for step in steps {
            let targets = step.next.iter().map(|&next| NodeId::new(next));
            step.get_choice(mdp).add_to(&mut chain, &weights, targets, context)?;
            chain.finish_node();
        }
        solve_infinite_horizon(chain.mdp(), &mdp.discount, prover, context)?.into_finite_values()
    };
    (0..mdp.offsets.len()).map(values).collect()
}

/// Whether each step of `policy` selects a choice of its node, and each transition leads to a step
/// at its target.
fn is_valid_policy(mdp: &MultiObjectiveMdp, policy: &PolicyGraph) -> bool {
    let matches_targets = |transitions: &[BeliefEdge], next: &[usize]| {
        let matches_target = |(transition, &next): (&BeliefEdge, &usize)| {
            policy.nodes.get(next).is_some_and(|step| step.node == transition.target)
        };
        transitions.len() == next.len() && transitions.iter().zip(next).all(matches_target)
    };
    let is_valid_step = |step: &PolicyNode| {
        let choice = mdp.nodes.get(step.node.index()).and_then(|choices| choices.get(step.choice));
        let stops = step.next.is_empty() && mdp.horizon.is_some();
        choice.is_some_and(|choice| stops || matches_targets(&choice.edges, &step.next))
    };
    matches_targets(&mdp.roots, &policy.initial_nodes) && policy.nodes.iter().all(is_valid_step)
}

/// Propagates the discounted probability of each step forward, and sums the rewards.
fn compute_finite_horizon_scores(
    mdp: &MultiObjectiveMdp,
    policy: &PolicyGraph,
    horizon: usize,
    context: &Context<'_>,
) -> Result<Vec<Number>, Failure<Rejection>> {
    let (mut scores, mut layer) = (mdp.offsets.clone(), BTreeMap::<usize, Number>::new());
    for (root, &entry) in mdp.roots.iter().zip(&policy.initial_nodes) {
        *layer.entry(entry).or_default() += &root.probability;
    }
    for steps_left in (0..horizon).rev() {
        if layer.is_empty() {
            break;
        }
        for (step, reach_probability) in std::mem::take(&mut layer) {
            let (next, choice) = (&policy.nodes[step].next, policy.nodes[step].get_choice(mdp));
            require_condition(
                steps_left == 0 || next.len() == choice.edges.len(),
                Rejection::Malformed,
            )?;
            let terms = (1 + choice.payoffs.len() + next.len()) as u64;
            context.budget.charge_work(
                terms
                    * (40 * reach_probability.word_count() + reach_probability.word_count().pow(2)),
            )?;
            for (member, reward) in &choice.payoffs {
                scores[*member] += &reach_probability * reward;
            }
            let discounted = reach_probability * &mdp.discount;
            for (transition, &next) in choice.edges.iter().zip(next) {
                *layer.entry(next).or_default() += &discounted * &transition.probability;
            }
        }
    }
    Ok(scores)
}
