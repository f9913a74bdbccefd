//! The revealing MDP, whose gain gives a lower bound on the regret of every family of policies.
//!
//! It is an information relaxation. With each observation o, a threshold is drawn uniformly below
//! the true probability of o, and the agent is told which members give o at least that probability.
//! A uniform prior then stays uniform on the remaining members, so the knowledge states form a
//! finite MDP. The agent could ignore the extra information, and the discounted values of a finite
//! MDP tend to its gain.

use num_traits::{One, Zero};

use super::class::{self, Class, KnowledgeAction, KnowledgeState, KnowledgeStates};
use super::gain::{self, Gains};
use super::regrets::Regrets;
use crate::kernel::{Fact, Prover};
use crate::math::{Number, Relation};
use crate::model::{Context, MdpBuilder, NodeId, SparseMdp, Stop, sort_and_deduplicate};

/// The revealing MDP from a knowledge state, which is node 0, with its gains.
pub struct RevealingMdp {
    states: KnowledgeStates,
    graph: SparseMdp,
    gains: Fact<Gains>,
}

impl RevealingMdp {
    /// Builds the MDP, and proves its gains.
    pub fn build_and_solve(
        class: &Class,
        start: KnowledgeState,
        prover: &dyn Prover,
        context: &Context<'_>,
    ) -> Result<RevealingMdp, Stop> {
        let (mut states, mut builder) =
            (KnowledgeStates::from_iter([start]), MdpBuilder::default());
        while let Some(state) = states.pop() {
            if state.len() == 1 {
                // Only one member remains, so an absorbing node that pays its gain replaces the
                // rest of the run.
                let (node, gain) = (builder.mdp().expanded_count(), class.gains(&state).sum());
                builder.add_outcome(&Number::one(), &gain, Some(NodeId::new(node)));
                builder.finish_choice(0);
            } else {
                for state_action in class.list_actions(&state) {
                    add_choice(&state_action, &mut states, &mut builder, context)?;
                }
            }
            builder.finish_node();
            context.budget.charge_memory(builder.take_bytes())?;
        }
        let graph = builder.into_mdp();
        let goal = gain::Goal { graph: &graph, sense: class.sense() };
        let gains = gain::prove_gains(goal, prover, context)?;
        Ok(RevealingMdp { states, graph, gains })
    }

    /// The knowledge state at `node`.
    pub fn get_state(&self, node: NodeId) -> &KnowledgeState {
        &self.states[node.index()]
    }

    /// The graph, whose payoffs are means over the remaining members.
    pub fn graph(&self) -> &SparseMdp {
        &self.graph
    }

    /// Its gains.
    pub fn gains(&self) -> &Gains {
        &self.gains
    }

    /// A lower bound, as the discount tends to 1, on the mean regret over the members at a node.
    pub fn compute_regret_bound(&self, class: &Class, node: NodeId) -> Number {
        let state = self.get_state(node);
        let mean_optimal_gain = class.gains(state).sum::<Number>() / Number::from(state.len());
        class.sense().compute_advantage(&mean_optimal_gain, self.gains.gain(node))
    }

    /// For each member, the amount by which its average payoff is worse than its entry in
    /// `thresholds`. The MDP must start from the initial knowledge state of `class`.
    ///
    /// At a node with m of the n members, each has n / m times its prior probability. So an
    /// expectation in one member is the expectation in this MDP of the same quantity times n / m.
    pub fn build_threshold_regrets(
        &self,
        class: &Class,
        thresholds: &[&Number],
        context: &Context<'_>,
    ) -> Result<Regrets, Stop> {
        let mut losses = Vec::new();
        for (node, state) in self.graph.expanded_nodes().zip(self.states.keys()) {
            let density = Number::from(thresholds.len()) / Number::from(state.len());
            for choice in self.graph.choices(node) {
                context.budget.charge_work(100 * state.len() as u64)?;
                let compute_loss = |&(member, member_node): &(u32, NodeId)| {
                    let (solved, action) = (class.member(member), self.graph.choice(choice).action);
                    let payoff = if state.len() == 1 {
                        solved.gains().gain(member_node)
                    } else {
                        let choice = solved.graph().find_choice(member_node, action);
                        solved.graph().payoff(choice.expect("the action is available in `state`"))
                    };
                    let threshold = thresholds[member as usize];
                    (member, class.sense().compute_advantage(threshold, payoff) * &density)
                };
                losses.push(state.iter().map(compute_loss).collect());
            }
        }
        Ok(Regrets::from_losses(self.graph.clone(), thresholds.len(), losses))
    }
}

fn add_choice(
    state_action: &KnowledgeAction<'_>,
    states: &mut KnowledgeStates,
    builder: &mut MdpBuilder,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let member_count = Number::from(state_action.choices.len());
    let payoffs =
        state_action.iterate_members().map(|(_, member, choice)| member.graph().payoff(choice));
    let payoff = payoffs.sum::<Number>() / &member_count;
    for mut outcomes in state_action.group_by_observation(context)?.into_values() {
        let probabilities = outcomes.iter().map(|outcome| outcome.probability.clone().into());
        let mut previous_threshold = Number::zero();
        for threshold in sort_and_deduplicate(probabilities.collect(), context.cell)? {
            let threshold = threshold.as_number()?;
            context
                .budget
                .charge_work((100 + 20 * outcomes.len() as u64) * threshold.word_count())?;
            for outcome in std::mem::take(&mut outcomes) {
                if context.cell.compare(outcome.probability, Relation::AtLeast, threshold)? {
                    outcomes.push(outcome);
                }
            }
            let probability =
                (threshold - &previous_threshold) * Number::from(outcomes.len()) / &member_count;
            let next = class::to_knowledge_state(outcomes.iter().copied());
            builder.add_outcome(
                &probability,
                &payoff,
                Some(class::intern_state(states, next, context)?),
            );
            previous_threshold = threshold.clone();
        }
    }
    builder.finish_choice(state_action.action as usize);
    Ok(())
}
