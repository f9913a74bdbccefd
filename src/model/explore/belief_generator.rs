//! The next-state generator whose nodes are beliefs.

use std::sync::Arc;

use indexmap::IndexSet;
use num_traits::{One, Zero};
use rustc_hash::FxBuildHasher;

use super::{LabeledEdge, NextStateGenerator, RootNode};
use crate::math::{Number, Rational, gcd};
use crate::model::core::{
    Context, Environment, Start, Stop, Weighted, estimate_arithmetic_work, estimate_number_bytes,
    estimate_reduction_work, normalize,
};
use crate::model::environment::{
    Belief, FilterBranch, TransitionCache, compute_weighted_sum, extend_denominator, make_positive,
};
use crate::model::mdp::{MdpBuilder, NodeId};

/// Generates the belief MDP of an environment. Histories with the same posterior share a node.
pub struct BeliefGenerator {
    transition_cache: TransitionCache,
    beliefs: IndexSet<Belief, FxBuildHasher>,
    roots: Weighted<RootNode>,
    /// Whether a belief is stored as coprime integer weights instead of probabilities.
    has_integer_weights: bool,
}

impl BeliefGenerator {
    /// The generator with the initial distribution `starts`.
    pub fn new(
        environment: Arc<dyn Environment>,
        starts: &[Start],
        context: &Context<'_>,
    ) -> Result<BeliefGenerator, Stop> {
        BeliefGenerator::from_starts(environment, starts, false, context)
    }

    /// A generator of the same nodes, for a finite horizon. Beliefs are unnormalised integer
    /// weights, whose sum is the node's [weight](crate::model::mdp::SparseMdp::weight) in the MDP.
    pub fn new_unnormalized(
        environment: Arc<dyn Environment>,
        starts: &[Start],
        context: &Context<'_>,
    ) -> Result<BeliefGenerator, Stop> {
        BeliefGenerator::from_starts(environment, starts, true, context)
    }

    /// The belief at `node`. It sums to 1 unless the generator is [`BeliefGenerator::new_unnormalized`].
    pub fn get_belief(&self, node: NodeId) -> &Belief {
        &self.beliefs[node.index()]
    }

    fn from_starts(
        environment: Arc<dyn Environment>,
        starts: &[Start],
        has_integer_weights: bool,
        context: &Context<'_>,
    ) -> Result<BeliefGenerator, Stop> {
        let mut cache = TransitionCache::new(environment);
        let initial_beliefs = cache.compute_initial_beliefs(starts, context)?;
        let (beliefs, roots) = Default::default();
        let mut generator =
            BeliefGenerator { transition_cache: cache, beliefs, roots, has_integer_weights };
        for ((observation, belief), probability) in initial_beliefs {
            let (node, _) = generator.intern_belief(belief, &Number::zero(), context)?;
            generator.roots.push((RootNode { node, observation }, probability));
        }
        Ok(generator)
    }

    /// The successor of `node` under `branch`, and the ratio of the successor weights to its
    /// belief, times the filter's denominator.
    fn compute_successor(
        &mut self,
        node: NodeId,
        branch: &FilterBranch,
        context: &Context<'_>,
    ) -> Result<(NodeId, Number), Stop> {
        let weights = branch.compute_weights(self.get_belief(node), context.budget)?;
        self.intern_belief(weights, &branch.shared_factors, context)
    }

    /// The node whose belief is proportional to `weights`, and the ratio of `weights` to that
    /// belief.
    fn intern_belief(
        &mut self,
        mut weights: Belief,
        shared_factors: &Number,
        context: &Context<'_>,
    ) -> Result<(NodeId, Number), Stop> {
        let multiple = if self.has_integer_weights {
            make_coprime(&mut weights, shared_factors, context)?
        } else {
            normalize_weights(&mut weights, context)?
        };
        let (node, is_new) = self.beliefs.insert_full(weights);
        if is_new {
            let bytes =
                self.beliefs[node].iter().map(|(_, weight)| 8 + estimate_number_bytes(weight));
            context.budget.charge_memory(72 + bytes.sum::<u64>())?;
        }
        Ok((NodeId::new(node), multiple))
    }
}

/// Divides the positive `weights` by their sum, and returns the sum.
fn normalize_weights(weights: &mut Belief, context: &Context<'_>) -> Result<Number, Stop> {
    context
        .budget
        .charge_work(weights.iter().map(|(_, weight)| 2 * estimate_reduction_work(weight)).sum())?;
    Ok(normalize(weights))
}

/// Divides the positive `weights` by the positive number that leaves coprime integers or
/// polynomials, and returns that number. Only divisors of `shared_factors` are considered.
fn make_coprime(
    weights: &mut Belief,
    shared_factors: &Number,
    context: &Context<'_>,
) -> Result<Number, Stop> {
    let Some(common) = compute_integer_gcd(weights, shared_factors) else {
        let (sum, mut denominator) = (normalize_weights(weights, context)?, Number::one());
        weights
            .iter()
            .for_each(|(_, probability)| extend_denominator(&mut denominator, probability));
        let denominator = make_positive(denominator, context.cell)?;
        weights.iter_mut().for_each(|(_, probability)| *probability *= &denominator);
        return Ok(sum / denominator);
    };
    let largest_operand = if shared_factors.is_zero() { &weights[0].1 } else { shared_factors };
    context.budget.charge_work(40 + estimate_reduction_work(largest_operand))?;
    if !common.is_one() {
        weights.iter_mut().for_each(|(_, weight)| *weight /= &common);
    }
    Ok(common)
}

/// The greatest common divisor of `number` and `weights`, if all are integers.
fn compute_integer_gcd(weights: &Belief, number: &Number) -> Option<Number> {
    fn as_integer(number: &Number) -> Option<&Rational> {
        number.as_rational().filter(|rational| rational.is_integer())
    }
    let mut common = as_integer(number)?.numerator();
    for (_, weight) in weights {
        common = as_integer(weight)?.with_parts(|weight, _| gcd(&common, weight));
    }
    Some(common.into())
}

impl NextStateGenerator for BeliefGenerator {
    fn environment(&self) -> &dyn Environment {
        &**self.transition_cache.environment()
    }

    fn roots(&self) -> &Weighted<RootNode> {
        &self.roots
    }

    fn expand_node(
        &mut self,
        node: NodeId,
        builder: &mut MdpBuilder,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        if self.has_integer_weights {
            builder.set_node_weight(self.get_belief(node).iter().map(|(_, weight)| weight).sum());
        }
        let zero = Number::zero();
        for action in 0..self.environment().actions().len() {
            let filter =
                self.transition_cache.get_filter(&self.beliefs[node.index()], action, context)?;
            if filter.branches.is_empty() {
                continue;
            }
            for branch in &filter.branches {
                if branch.has_payoff {
                    builder.mark_payoff();
                }
                if branch.is_terminal {
                    builder.mark_terminating();
                } else {
                    let (target, multiple) = self.compute_successor(node, branch, context)?;
                    builder.add_outcome(&(multiple / &filter.denominator), &zero, Some(target));
                }
            }
            let payoff = compute_weighted_sum(self.get_belief(node), &filter.payoffs);
            context
                .budget
                .charge_work(estimate_arithmetic_work(&payoff) * filter.payoffs.len() as u64)?;
            builder.add_payoff(&payoff);
            builder.finish_choice(action);
        }
        Ok(())
    }

    fn list_edges(
        &mut self,
        node: NodeId,
        context: &Context<'_>,
    ) -> Result<Vec<LabeledEdge>, Stop> {
        let mut edges = Vec::new();
        for action in 0..self.environment().actions().len() {
            let filter =
                self.transition_cache.get_filter(&self.beliefs[node.index()], action, context)?;
            for branch in filter.branches.iter().filter(|branch| !branch.is_terminal) {
                let (target, _) = self.compute_successor(node, branch, context)?;
                edges.push(LabeledEdge { action, observation: branch.observation.clone(), target });
            }
        }
        Ok(edges)
    }

    fn describe_node(&self, node: NodeId) -> String {
        let mut belief = self.get_belief(node).clone();
        normalize(&mut belief);
        self.transition_cache.describe_belief(&belief)
    }
}
