//! The Markov chain that a policy induces, with the payoff of each outcome.

use std::rc::Rc;
use std::sync::Arc;

use num_traits::{One, Zero};

use super::ReturnQuery;
use crate::analysis::average_reward::get_chain_node_limit;
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::kernel::add_product;
use crate::math::Number;
use crate::model::{
    Context, ExplorationLimit, Explorer, InducedChain, LikelihoodRatioPolicy, NextStateGenerator,
    NodeId, PolicyProduct, Stop, estimate_arithmetic_work, estimate_number_bytes,
};

/// One outcome of a step.
#[derive(Clone)]
pub struct Transition {
    /// Its probability, or its weight in a sum over episodes.
    pub weight: Number,
    pub payoff: Number,
    /// The successor, unless the episode terminates.
    pub next: Option<NodeId>,
}

/// A chain that is explored up to a horizon, or fully.
pub struct PayoffChain {
    pub explorer: Explorer<InducedChain>,
    /// The transitions of each expanded node.
    pub(super) transitions: Vec<Vec<Transition>>,
    has_memory: bool,
}

cache_key! {
    struct ChainKey {
        agent: NamedPolicy,
        rooted: RootedEnvironment,
        horizon: Option<usize>,
        target: Option<NamedPolicy>,
        ratio_exponent: usize,
    } => PayoffChain
}

impl PayoffChain {
    /// The chain of `query`. With a `target` and an exponent, it is the chain of that policy, and
    /// each probability is multiplied by that power of the likelihood ratio to the query's policy.
    pub(super) fn explore(
        analysis: &AnalysisContext<'_>,
        ReturnQuery { agent, rooted, objective }: ReturnQuery<'_>,
        target: Option<(&NamedPolicy, usize)>,
    ) -> Result<Rc<PayoffChain>, Stop> {
        let key = ChainKey {
            agent: agent.clone(),
            rooted: rooted.clone(),
            horizon: objective.horizon,
            target: target.map(|(target, _)| target.clone()),
            ratio_exponent: target.map_or(0, |(_, exponent)| exponent),
        };
        analysis.get_or_compute(key, build_chain)
    }

    /// A common denominator of `get_number` on the transitions of `nodes`. Sums that are scaled by
    /// it need no reduction to lowest terms.
    pub(super) fn find_common_denominator(
        &self,
        nodes: impl Iterator<Item = NodeId>,
        get_number: impl Fn(&Transition) -> &Number,
        context: &Context<'_>,
    ) -> Result<Number, Stop> {
        let mut denominator = Number::one();
        for transition in nodes.flat_map(|node| &self.transitions[node]) {
            context.budget.charge_work(estimate_arithmetic_work(&denominator))?;
            denominator *= (get_number(transition) * &denominator).denominator();
        }
        Ok(denominator)
    }

    /// A description of `node`, for proofs and messages.
    pub fn describe_node(&self, node: NodeId) -> String {
        let chain = &self.explorer.generator;
        match self.has_memory {
            true => chain.describe_node(node),
            false => chain.environment().describe_state(&chain.get_variables(node)),
        }
    }
}

fn build_chain(key: &ChainKey, analysis: &AnalysisContext<'_>) -> Result<PayoffChain, Stop> {
    let (ChainKey { agent, rooted, horizon, target, .. }, context) = (key, &analysis.evaluation);
    let policy = match target {
        None => agent.policy.clone(),
        Some(target) => Arc::new(LikelihoodRatioPolicy {
            target: target.policy.clone(),
            behaviour: agent.policy.clone(),
        }),
    };
    let product = PolicyProduct::new(policy, rooted.environment.clone());
    let initial_states = rooted.list_initial_product_states(&product, context)?;
    let mut explorer = Explorer::new(InducedChain::new(product, initial_states));
    let max_nodes = horizon.is_none().then(|| get_chain_node_limit(context.budget));
    explorer.explore(ExplorationLimit { max_depth: *horizon, max_nodes }, context)?;
    if let (Some(max_nodes), false) = (max_nodes, explorer.mdp().is_fully_explored()) {
        return Err(Stop::undecided(format!(
            "with an infinite horizon this query requires a finite Markov chain, but the chain of \
             {} in {} has more than {max_nodes} nodes",
            agent.name, rooted.name
        )));
    }
    let list_transitions = |node| list_transitions(key, &explorer.generator, node, context);
    let transitions =
        explorer.mdp().expanded_nodes().map(list_transitions).collect::<Result<_, _>>()?;
    let has_memory = target.iter().chain([agent]).any(|named| named.policy.has_memory());
    Ok(PayoffChain { explorer, transitions, has_memory })
}

fn list_transitions(
    key: &ChainKey,
    chain: &InducedChain,
    node: NodeId,
    context: &Context<'_>,
) -> Result<Vec<Transition>, Stop> {
    let mut factors = Vec::new();
    if key.ratio_exponent > 0 {
        for decision in chain.list_decisions(node, context)? {
            let ratio = LikelihoodRatioPolicy::read_ratio(&decision)?;
            let action = chain.environment().find_action_index(&decision.action)?;
            factors.push((action, compute_power(ratio, key.ratio_exponent, context)?));
        }
    }
    let mut transitions = Vec::new();
    for step in chain.list_transitions(node, context)? {
        let weight = match factors.iter().find(|(action, _)| *action == step.action) {
            Some((_, factor)) => step.probability * factor,
            None => step.probability,
        };
        let payoff = step.transition.payoff;
        context
            .budget
            .charge_memory(16 + estimate_number_bytes(&weight) + estimate_number_bytes(&payoff))?;
        let next = step.next.map(|next| chain.find_node(next).expect("`node` is expanded"));
        transitions.push(Transition { weight, payoff, next });
    }
    Ok(transitions)
}

/// `base` to the power `exponent`, charged to the budget.
pub(super) fn compute_power(
    base: &Number,
    exponent: usize,
    context: &Context<'_>,
) -> Result<Number, Stop> {
    (0..exponent).try_fold(Number::one(), |power, _| {
        let mut product = Number::zero();
        add_product(&mut product, &power, base, context)?;
        Ok(product)
    })
}
