//! The multi-objective belief MDP that evaluates one policy in all members of a hypothesis.

use std::collections::BTreeMap;

use num_traits::Zero;

use super::history_product::NIRVANA;
use super::{Hypothesis, JointMixture};
use crate::math::Number;
use crate::model::core::{Context, Objective, Stop, Value, Weighted};
use crate::model::environment::{Belief, Mixture, TransitionCache};
use crate::model::explore::Worklist;
use crate::model::mdp::{MdpBuilder, NodeId, SparseMdp};

/// An edge labelled with its observation.
#[derive(Clone, Debug)]
pub struct BeliefEdge {
    /// The observation; for a root, the list that holds the initial observation, if any.
    pub observation: Value,
    /// The probability under the uniform mixture of the members, positive throughout the cell.
    pub probability: Number,
    /// The target node.
    pub target: NodeId,
}

/// One available action at one node.
#[derive(Clone, Debug, Default)]
pub struct BeliefChoice {
    /// The index of the action.
    pub action: usize,
    /// The contribution to the score of each member in which some outcome has a nonzero payoff.
    pub payoffs: Weighted<usize>,
    /// The members in which the action reaches Nirvana.
    pub nirvana_members: Vec<usize>,
    /// Whether the episode may terminate.
    pub may_terminate: bool,
    /// One edge for each observation, even if two have the same posterior: a deterministic policy
    /// may use the observation as a source of randomness. The last step of the horizon has no
    /// edges.
    pub edges: Vec<BeliefEdge>,
}

/// An MDP with one score for each member, each of which the agent maximises.
///
/// A node is a belief of the uniform mixture of the members. Its payoffs are weighted by the ratio
/// of the posterior to the prior, so the expected discounted sum of a member's payoffs under the
/// mixture is the policy's expected return in that member. Losses are negated.
#[derive(Clone, Debug, Default)]
pub struct MultiObjectiveMdp {
    /// Each member's score before the first step.
    pub offsets: Vec<Number>,
    /// The initial distribution.
    pub roots: Vec<BeliefEdge>,
    /// The choices of each node, which has at least one.
    pub nodes: Vec<Vec<BeliefChoice>>,
    /// The discount. With an infinite horizon it is the constant 1, or below 1 throughout the cell.
    pub discount: Number,
    /// The number of steps.
    pub horizon: Option<usize>,
    /// The number of steps within which any Nirvana is reached.
    pub nirvana_depth: usize,
}

struct BeliefExplorer {
    transition_cache: TransitionCache,
    beliefs: Worklist<Belief>,
    /// For each member of the mixture, its index in the hypothesis and the factor of its payoffs.
    member_scales: Weighted<usize>,
}

impl MultiObjectiveMdp {
    /// The MDP of `hypothesis`, or `None` if it has more than `max_nodes` nodes.
    pub fn explore(
        hypothesis: &Hypothesis,
        objective: &Objective,
        max_nodes: usize,
        context: &Context<'_>,
    ) -> Result<Option<MultiObjectiveMdp>, Stop> {
        let (members, sign) = (&hypothesis.members, objective.sense.sign());
        let mut mdp = MultiObjectiveMdp {
            offsets: members.iter().map(|member| member.constant_return() * &sign).collect(),
            discount: objective.discount.clone(),
            horizon: objective.horizon,
            nirvana_depth: hypothesis.nirvana_depth(),
            ..MultiObjectiveMdp::default()
        };
        let Some(JointMixture { mixture, member_scales }) =
            hypothesis.build_joint_mixture()?.filter(|_| objective.horizon != Some(0))
        else {
            return Ok(Some(mdp));
        };
        let factor = sign * objective.normalization_factor() * &hypothesis.prefix_discount;
        let member_scales = member_scales
            .into_iter()
            .map(|(index, member_scale)| (index, member_scale * &factor))
            .collect();
        let starts = mixture.checked_start(context)?;
        let mut explorer = BeliefExplorer {
            transition_cache: TransitionCache::new(mixture),
            beliefs: Worklist::default(),
            member_scales,
        };
        for ((observation, belief), probability) in
            explorer.transition_cache.compute_initial_beliefs(&starts, context)?
        {
            let target = explorer.intern_belief(belief, context)?;
            mdp.roots.push(BeliefEdge {
                observation: Value::list(observation),
                probability,
                target,
            });
        }
        let mut step_count = 0;
        while let Some(layer) = explorer.beliefs.pop_layer() {
            step_count += 1;
            for node in layer {
                mdp.nodes.push(explorer.build_choices(
                    node,
                    objective.horizon == Some(step_count),
                    context,
                )?);
                if explorer.beliefs.keys().len() > max_nodes {
                    return Ok(None);
                }
            }
        }
        Ok(Some(mdp))
    }

    /// Whether no parameter occurs.
    pub fn is_constant(&self) -> bool {
        let choices = || self.nodes.iter().flatten();
        let edges = choices().flat_map(|choice| &choice.edges).chain(&self.roots);
        let payoffs = choices()
            .flat_map(|choice| &choice.payoffs)
            .map(|(_, weighted_payoff)| weighted_payoff);
        let numbers = edges.map(|edge| &edge.probability).chain(payoffs).chain(&self.offsets);
        numbers.chain([&self.discount]).all(Number::is_constant)
    }

    /// The reachable nodes at each time before `step_count`, up to the first empty layer.
    pub fn compute_layers(
        &self,
        step_count: usize,
        context: &Context<'_>,
    ) -> Result<Vec<Vec<NodeId>>, Stop> {
        let mut layers = Vec::new();
        let mut layer: Vec<NodeId> = self.roots.iter().map(|root| root.target).collect();
        while layers.len() < step_count && !layer.is_empty() {
            context.budget.charge_work(10 * layer.len() as u64)?;
            layer.sort_unstable();
            layer.dedup();
            context.budget.charge_memory(64 + 4 * layer.len() as u64)?;
            let choices = layer.iter().flat_map(|&node| &self.nodes[node]);
            let next = choices.flat_map(|choice| &choice.edges).map(|edge| edge.target).collect();
            layers.push(std::mem::replace(&mut layer, next));
        }
        Ok(layers)
    }

    /// The MDP whose payoff is the sum of the members' payoffs, weighted by `weights`.
    pub fn scalarize(&self, weights: &[Number], context: &Context<'_>) -> Result<SparseMdp, Stop> {
        let mut builder = MdpBuilder::default();
        for choices in &self.nodes {
            for choice in choices {
                choice.add_to(
                    &mut builder,
                    weights,
                    choice.edges.iter().map(|edge| edge.target),
                    context,
                )?;
            }
            builder.finish_node();
        }
        Ok(builder.into_mdp())
    }
}

impl BeliefChoice {
    /// Adds the choice to `builder`, with its payoffs weighted by `weights` and its edges
    /// redirected to `targets`.
    pub fn add_to(
        &self,
        builder: &mut MdpBuilder,
        weights: &[Number],
        targets: impl IntoIterator<Item = NodeId>,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let zero = Number::zero();
        for (member, weighted_payoff) in
            self.payoffs.iter().filter(|(member, _)| !weights[*member].is_zero())
        {
            let payoff = weighted_payoff * &weights[*member];
            context.budget.charge_work(30 * payoff.word_count() + payoff.word_count().pow(2))?;
            builder.add_payoff(&payoff);
            builder.mark_payoff();
        }
        for (edge, target) in self.edges.iter().zip(targets) {
            builder.add_outcome(&edge.probability, &zero, Some(target));
        }
        if self.may_terminate {
            builder.mark_terminating();
        }
        builder.finish_choice(self.action);
        context.budget.charge_work(20 + 20 * self.edges.len() as u64)
    }
}

impl BeliefExplorer {
    fn intern_belief(&mut self, belief: Belief, context: &Context<'_>) -> Result<NodeId, Stop> {
        let bytes = 400
            + belief
                .iter()
                .map(|(_, probability)| 160 + 32 * probability.word_count())
                .sum::<u64>();
        let (node, is_new) = self.beliefs.insert_full(belief);
        context.budget.charge_memory(if is_new { bytes } else { 64 })?;
        Ok(NodeId::new(node))
    }

    fn build_choices(
        &mut self,
        node: usize,
        is_last: bool,
        context: &Context<'_>,
    ) -> Result<Vec<BeliefChoice>, Stop> {
        let (belief, mut choices) = (self.beliefs[node].clone(), Vec::new());
        let members: Vec<usize> = belief
            .iter()
            .map(|(state, _)| Mixture::split_state(&self.transition_cache.get_variables(*state)).0)
            .collect();
        for action in 0..self.transition_cache.environment().actions().len() {
            if !self.transition_cache.is_available(
                belief.iter().map(|(state, _)| *state),
                action,
                context,
            )? {
                continue;
            }
            let mut choice = self.build_choice_payoffs(&belief, &members, action, context)?;
            choice.may_terminate = is_last;
            let branches = if is_last {
                Vec::new()
            } else {
                self.transition_cache.compute_branches(&belief, action, context)?
            };
            for branch in branches {
                choice.may_terminate |= branch.is_terminal;
                if !branch.is_terminal {
                    let target = self.intern_belief(branch.belief, context)?;
                    choice.edges.push(BeliefEdge {
                        observation: branch.observation,
                        probability: branch.probability,
                        target,
                    });
                }
            }
            choices.push(choice);
        }
        if choices.is_empty() {
            return Err(Stop::from_deadlock(self.transition_cache.describe_belief(&belief)));
        }
        Ok(choices)
    }

    /// The choice of `action` with its payoffs and no edges. `members` has the member index of each
    /// state of `belief`.
    fn build_choice_payoffs(
        &mut self,
        belief: &Belief,
        members: &[usize],
        action: usize,
        context: &Context<'_>,
    ) -> Result<BeliefChoice, Stop> {
        let (mut payoffs, mut nirvana_members) = (BTreeMap::<usize, Number>::new(), Vec::new());
        for ((state, weight), &member) in belief.iter().zip(members) {
            let (row, (member_index, member_scale)) = (
                self.transition_cache.get_transitions(*state, action, context)?,
                &self.member_scales[member],
            );
            if row
                .iter()
                .any(|step| *self.transition_cache.get_observation(step.observation) == *NIRVANA)
            {
                nirvana_members.push(*member_index);
            }
            if row.iter().any(|step| !step.payoff.is_zero()) {
                let mean: Number = row.iter().map(|step| &step.probability * &step.payoff).sum();
                let weighted_payoff = mean * member_scale * weight;
                context
                    .budget
                    .charge_work(30 * (row.len() as u64 + weighted_payoff.word_count()))?;
                *payoffs.entry(*member_index).or_default() += weighted_payoff;
            }
        }
        Ok(BeliefChoice {
            action,
            payoffs: payoffs.into_iter().collect(),
            nirvana_members,
            ..BeliefChoice::default()
        })
    }
}
