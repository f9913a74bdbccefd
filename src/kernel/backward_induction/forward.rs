//! The dual of backward induction on a Markov chain: it propagates a distribution forward in time.

use indexmap::IndexMap;
use num_traits::{One, Zero};
use rustc_hash::FxBuildHasher;

use super::LayerMemory;
use super::common_denominator::{ClearedNumbers, get_constant_denominator};
use crate::kernel::Fact;
use crate::math::Number;
use crate::model::{
    Budget, NodeId, SparseMdp, Stop, estimate_arithmetic_work, estimate_number_bytes,
};

/// The discounted visits to the nodes of a chain at the times from 0 to `last_time`.
pub struct VisitGoal<'a> {
    /// The chain. Every node reachable in fewer than `last_time` steps must be expanded.
    pub chain: &'a SparseMdp,
    /// The distribution at time 0.
    pub initial_distribution: &'a [(NodeId, Number)],
    /// The discount.
    pub discount: &'a Number,
    /// The last time at which a visit may count.
    pub last_time: usize,
    /// For each node, whether a run ends on its first visit there.
    pub is_final: &'a [bool],
    /// Whether every visit counts. Otherwise only the last one of a run does.
    pub counts_all_visits: bool,
}

/// For each node, the sum over the times t of γ^t times the probability of a counted visit at t.
///
/// The weights of time t are multiplied by the t-th power of one denominator, so that a step needs
/// no gcd.
pub fn count_visits(goal: &VisitGoal<'_>, budget: &Budget) -> Result<Fact<Vec<Number>>, Stop> {
    let (chain, cleared) = (goal.chain, ClearedNumbers::new(goal.chain, budget)?);
    let discount_denominator = get_constant_denominator(goal.discount);
    let discount_numerator = goal.discount * &discount_denominator;
    let denominator = &cleared.denominator * discount_denominator;
    let compute_scale = |step_count: usize| denominator.pow(step_count as i64);
    // Each sum, with the time to which it is scaled.
    let mut sums = vec![(Number::zero(), 0); chain.node_count()];
    let mut weights = IndexMap::<NodeId, Number, FxBuildHasher>::default();
    for (node, probability) in goal.initial_distribution {
        *weights.entry(*node).or_default() += probability;
    }
    let (mut time, mut memory) = (0, LayerMemory::default());
    while !weights.is_empty() {
        for (node, weight) in std::mem::take(&mut weights) {
            let is_last_visit = goal.is_final[node] || time == goal.last_time;
            let edges = if is_last_visit { &[] } else { chain.edges_from(node) };
            budget.charge_work((3 + edges.len() as u64) * estimate_arithmetic_work(&weight))?;
            memory.charge_value(estimate_number_bytes(&weight), budget)?;
            if is_last_visit || goal.counts_all_visits {
                let (sum, sum_time) = &mut sums[node];
                if sum.is_zero() {
                    budget.charge_memory(estimate_number_bytes(&weight))?;
                } else {
                    *sum *= compute_scale(time - *sum_time);
                }
                *sum += &weight;
                *sum_time = time;
            }
            let weight =
                if discount_numerator.is_one() { weight } else { weight * &discount_numerator };
            for edge in edges {
                *weights.entry(edge.target).or_default() +=
                    &weight * cleared.number(edge.probability);
            }
        }
        memory.start_next_layer();
        time += 1;
    }
    let unscale_sum = |(sum, sum_time): (Number, usize)| {
        budget.charge_work(sum.word_count().saturating_pow(2))?;
        Ok(sum / compute_scale(sum_time))
    };
    Ok(Fact(sums.into_iter().map(unscale_sum).collect::<Result<_, Stop>>()?))
}
