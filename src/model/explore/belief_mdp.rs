//! The non-terminating belief MDP of an environment.

use std::sync::Arc;

use indexmap::IndexSet;
use num_traits::{One, Zero};
use rustc_hash::FxBuildHasher;

use super::Worklist;
use crate::math::Number;
use crate::model::core::{Context, Environment, Start, Stop, Value, estimate_value_bytes};
use crate::model::environment::{Belief, TransitionCache};
use crate::model::mdp::{ChoiceId, MdpBuilder, NodeId, SparseMdp};

/// The default exploration limit. Each transition costs 1, and each belief costs [`compute_exploration_cost`].
const MAX_EXPLORATION_COST: u64 = 1_000_000;
/// The index of the node of the first belief.
const FIRST_BELIEF_INDEX: usize = 2;

/// A transition of a choice, labelled with its observation.
#[derive(Clone, Debug)]
pub struct ObservedTransition {
    /// The index of the observation in [`BeliefMdp::observations`].
    pub observation_index: u32,
    /// Its probability, positive throughout the cell.
    pub probability: Number,
    /// The expected payoff, given the observation.
    pub payoff: Number,
    /// The successor node.
    pub next: NodeId,
}

/// An MDP whose states are the agent's beliefs, so that an observation determines the successor.
///
/// The initial distribution is a step from [`BeliefMdp::INITIAL_NODE`], and termination is a step to
/// [`BeliefMdp::TERMINAL_NODE`]. Those two nodes have payoff 0 and one choice, which is not an action.
pub struct BeliefMdp {
    transition_cache: TransitionCache,
    beliefs: Worklist<Belief>,
    builder: MdpBuilder,
    transitions: Vec<Box<[ObservedTransition]>>,
    observations: IndexSet<Value, FxBuildHasher>,
    exploration_cost: u64,
}

impl BeliefMdp {
    /// The node before the initial observation.
    pub const INITIAL_NODE: NodeId = NodeId::new(0);
    /// The absorbing node after termination.
    pub const TERMINAL_NODE: NodeId = NodeId::new(1);

    /// Explores from `starts`. The MDP keeps a frontier if the exploration limit is exceeded.
    pub fn explore(
        environment: Arc<dyn Environment>,
        starts: &[Start],
        context: &Context<'_>,
    ) -> Result<BeliefMdp, Stop> {
        let (beliefs, builder, transitions, observations) = Default::default();
        let cache = TransitionCache::new(environment);
        let mut belief_mdp = BeliefMdp {
            transition_cache: cache,
            beliefs,
            builder,
            transitions,
            observations,
            exploration_cost: 0,
        };
        belief_mdp.add_initial_and_terminal(starts, context)?;
        let max_cost = MAX_EXPLORATION_COST.saturating_mul(context.budget.multiplier());
        while belief_mdp.exploration_cost <= max_cost
            && let Some(index) = belief_mdp.beliefs.pop_index()
        {
            belief_mdp.expand_node(NodeId::new(FIRST_BELIEF_INDEX + index), context)?;
        }
        Ok(belief_mdp)
    }

    /// The MDP, in which no choice terminates.
    pub fn mdp(&self) -> &SparseMdp {
        self.builder.mdp()
    }

    /// The environment.
    pub fn environment(&self) -> &dyn Environment {
        &**self.transition_cache.environment()
    }

    /// The transitions of `choice`, one for each observation.
    pub fn get_transitions(&self, choice: ChoiceId) -> &[ObservedTransition] {
        &self.transitions[choice]
    }

    /// The observations: a list for an initial observation, `(o,)` for a step, and `()` for
    /// termination.
    pub fn observations(&self) -> impl Iterator<Item = &Value> {
        self.observations.iter()
    }

    /// The nodes that represent beliefs.
    pub fn belief_nodes(&self) -> impl ExactSizeIterator<Item = NodeId> + Clone + use<> {
        NodeId::range(FIRST_BELIEF_INDEX..self.mdp().node_count())
    }

    /// The observable state at `node`, if its belief is a point mass.
    pub fn get_known_state(&self, node: NodeId) -> Option<Value> {
        match self.beliefs[node.index().checked_sub(FIRST_BELIEF_INDEX)?][..] {
            [(state, _)] => Some(self.transition_cache.observable_state(state)),
            _ => None,
        }
    }

    /// A description of `node`, for proofs and messages.
    pub fn describe_node(&self, node: NodeId) -> String {
        match node {
            BeliefMdp::INITIAL_NODE => "the start".to_owned(),
            BeliefMdp::TERMINAL_NODE => "the end".to_owned(),
            _ => self
                .transition_cache
                .describe_belief(&self.beliefs[node.index() - FIRST_BELIEF_INDEX]),
        }
    }

    fn add_initial_and_terminal(
        &mut self,
        starts: &[Start],
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let (no_action, zero) = (self.environment().actions().len(), Number::zero());
        let mut initial_transitions = Vec::new();
        for ((observation, belief), probability) in
            self.transition_cache.compute_initial_beliefs(starts, context)?
        {
            let next = self.intern_belief(belief);
            initial_transitions.push(self.add_transition(
                Value::list(observation),
                probability,
                &zero,
                next,
                context,
            )?);
        }
        self.finish_choice(no_action, initial_transitions);
        self.builder.finish_node();
        let terminal_transition = self.add_transition(
            Value::tuple([]),
            Number::one(),
            &zero,
            BeliefMdp::TERMINAL_NODE,
            context,
        )?;
        self.finish_choice(no_action, vec![terminal_transition]);
        self.builder.finish_node();
        Ok(())
    }

    fn expand_node(&mut self, node: NodeId, context: &Context<'_>) -> Result<(), Stop> {
        for action in 0..self.environment().actions().len() {
            let belief = &self.beliefs[node.index() - FIRST_BELIEF_INDEX];
            let (mut transitions, mut terminal_probability, mut terminal_payoff) =
                (Vec::new(), Number::zero(), Number::zero());
            for branch in self.transition_cache.compute_branches(belief, action, context)? {
                if branch.is_terminal {
                    terminal_payoff += &branch.probability * &branch.payoff;
                    terminal_probability += branch.probability;
                    continue;
                }
                let (observation, next) =
                    (Value::tuple([branch.observation]), self.intern_belief(branch.belief));
                transitions.push(self.add_transition(
                    observation,
                    branch.probability,
                    &branch.payoff,
                    next,
                    context,
                )?);
            }
            // No decision follows a terminal observation, so all of them are merged.
            if !terminal_probability.is_zero() {
                let (observation, payoff) =
                    (Value::tuple([]), terminal_payoff / &terminal_probability);
                transitions.push(self.add_transition(
                    observation,
                    terminal_probability,
                    &payoff,
                    BeliefMdp::TERMINAL_NODE,
                    context,
                )?);
            }
            if !transitions.is_empty() {
                self.finish_choice(action, transitions);
            }
        }
        if self.builder.finish_node() == 0 {
            return Err(
                Stop::from_deadlock(self.describe_node(node)).with_span(self.environment().span())
            );
        }
        context.budget.charge_memory(128 + self.builder.take_bytes())
    }

    fn intern_belief(&mut self, belief: Belief) -> NodeId {
        let (index, is_new) = self.beliefs.insert_full(belief);
        self.exploration_cost +=
            if is_new { compute_exploration_cost(&self.beliefs[index]) } else { 0 };
        NodeId::new(FIRST_BELIEF_INDEX + index)
    }

    fn add_transition(
        &mut self,
        observation: Value,
        probability: Number,
        payoff: &Number,
        next: NodeId,
        context: &Context<'_>,
    ) -> Result<ObservedTransition, Stop> {
        self.builder.add_outcome(&probability, payoff, Some(next));
        let (observation, is_new) = self.observations.insert_full(observation);
        let observation_bytes =
            if is_new { 32 + estimate_value_bytes(&self.observations[observation]) } else { 0 };
        context.budget.charge_memory(96 + 8 * probability.word_count() + observation_bytes)?;
        let (observation_index, payoff) = (observation as u32, payoff.clone());
        Ok(ObservedTransition { observation_index, probability, payoff, next })
    }

    fn finish_choice(&mut self, action: usize, transitions: Vec<ObservedTransition>) {
        self.exploration_cost += transitions.len() as u64;
        self.builder.finish_choice(action);
        self.transitions.push(transitions.into());
    }
}

/// The exploration cost of `belief`. It is quadratic in the size of the probabilities, which grows
/// without bound if the reachable belief space is infinite.
fn compute_exploration_cost(belief: &Belief) -> u64 {
    match &belief[..] {
        [_] => 0,
        _ => belief.iter().map(|(_, probability)| 8 * probability.word_count().pow(2)).sum(),
    }
}
