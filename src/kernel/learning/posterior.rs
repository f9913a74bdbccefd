//! The MDP of the posteriors of a uniform prior. It is reused for every other prior.

use indexmap::IndexSet;
use num_traits::{One, Zero};
use rustc_hash::FxBuildHasher;

use super::class::{Class, KnowledgeState};
use super::learnable::Family;
use super::regrets::Regrets;
use crate::math::Number;
use crate::model::{Context, MdpBuilder, NodeId, SparseMdp, Stop, Worklist, normalize};

/// A knowledge state, with the posterior weight of each of its members.
pub type Posterior = (KnowledgeState, Vec<Number>);

/// The posteriors reachable from node 0. A learnable or unexplored posterior is an absorbing node.
pub struct Posteriors {
    nodes: Worklist<Posterior>,
    graph: SparseMdp,
    kinds: Vec<PosteriorKind>,
}

/// The transitions of a posterior.
#[derive(PartialEq)]
pub enum PosteriorKind {
    /// The agent acts, and the posterior follows the observation.
    Inner,
    /// The agent is told which of these blocks contains the true member. They partition the
    /// knowledge state, and there are at least two, so the node lies on no cycle.
    Announcement(Vec<KnowledgeState>),
    /// It is absorbing, and each member has its optimal gain.
    Learnable,
    /// It is absorbing, and the gains are unknown.
    Unexplored,
}

impl Posteriors {
    /// Explores until the distinct weight vectors have a total size of about `exploration_limit`
    /// words.
    pub fn explore(
        class: &Class,
        family: &Family,
        exploration_limit: u64,
        context: &Context<'_>,
    ) -> Result<Posteriors, Stop> {
        let (mut visited, mut word_count) = (IndexSet::<Vec<Number>, FxBuildHasher>::default(), 0);
        let classify = |(state, weights): &Posterior, _| {
            if family.covers(state) {
                PosteriorKind::Learnable
            } else if visited.contains(weights) || word_count < exploration_limit {
                word_count +=
                    if visited.insert(weights.clone()) { compute_size(weights) } else { 0 };
                PosteriorKind::Inner
            } else {
                PosteriorKind::Unexplored
            }
        };
        Posteriors::explore_with(class, classify, context)
    }

    /// Explores breadth-first. `classify` is called for each node in order, with its posterior and
    /// the node from which it was discovered.
    pub(super) fn explore_with(
        class: &Class,
        mut classify: impl FnMut(&Posterior, Option<NodeId>) -> PosteriorKind,
        context: &Context<'_>,
    ) -> Result<Posteriors, Stop> {
        let member_count = class.members().len();
        let uniform = vec![Number::from(member_count).reciprocal(); member_count];
        let mut nodes = Worklist::<Posterior>::from_iter([(class.initial_state(), uniform)]);
        let (mut builder, mut kinds, mut parents) = (MdpBuilder::default(), Vec::new(), vec![None]);
        while let Some(posterior) = nodes.pop() {
            let (node, size) = (NodeId::new(kinds.len()), compute_size(&posterior.1));
            context.budget.charge_memory(128 + 40 * size + builder.take_bytes())?;
            let kind = classify(&posterior, parents[node]);
            match &kind {
                PosteriorKind::Inner => {
                    expand_posterior(class, &posterior, &mut nodes, &mut builder, context)?
                }
                PosteriorKind::Announcement(blocks) => {
                    for block in blocks {
                        let joint = block
                            .iter()
                            .map(|&entry| (entry, get_weight(&posterior, entry.0).clone()));
                        add_successor(joint.collect(), &mut nodes, &mut builder, context)?;
                    }
                    builder.finish_choice(0);
                }
                PosteriorKind::Learnable | PosteriorKind::Unexplored => {
                    builder.add_outcome(&Number::one(), &Number::zero(), Some(node));
                    builder.finish_choice(0);
                }
            }
            builder.finish_node();
            kinds.push(kind);
            parents.resize(nodes.keys().len(), Some(node));
        }
        Ok(Posteriors { nodes, graph: builder.into_mdp(), kinds })
    }

    /// The transition graph, without payoffs.
    pub fn graph(&self) -> &SparseMdp {
        &self.graph
    }

    /// The posterior at `node`.
    pub fn get_posterior(&self, node: NodeId) -> &Posterior {
        &self.nodes[node.index()]
    }

    /// The kind of `node`.
    pub fn get_kind(&self, node: NodeId) -> &PosteriorKind {
        &self.kinds[node]
    }

    /// Whether every relevant posterior was explored.
    pub fn is_fully_explored(&self) -> bool {
        !self.kinds.contains(&PosteriorKind::Unexplored)
    }

    /// The number of posteriors.
    pub fn count(&self) -> usize {
        self.nodes.keys().len()
    }

    /// The regrets, assuming that from an unexplored posterior each member's average payoff is
    /// `frontier_gain(member, node)`.
    ///
    /// A member's posterior divided by its prior is the density of its distribution over histories
    /// with respect to the mixture's. So an expectation in that member is the mixture's expectation
    /// of the same quantity times that ratio.
    pub fn build_regrets<'a>(
        &self,
        class: &Class,
        frontier_gain: impl Fn(u32, NodeId) -> &'a Number,
        context: &Context<'_>,
    ) -> Result<Regrets, Stop> {
        let (member_count, mut losses) = (class.members().len(), Vec::new());
        for (node, (state, weights)) in self.graph.expanded_nodes().zip(self.nodes.keys()) {
            for choice in self.graph.choices(node) {
                let action = self.graph.choice(choice).action;
                let loss = |(&(member, member_node), weight): (&(u32, NodeId), &Number)| {
                    let solved = class.member(member);
                    let payoff = match self.kinds[node] {
                        PosteriorKind::Learnable | PosteriorKind::Announcement(_) => {
                            solved.gains().gain(member_node)
                        }
                        PosteriorKind::Unexplored => frontier_gain(member, member_node),
                        PosteriorKind::Inner => {
                            let choice = solved
                                .graph()
                                .find_choice(member_node, action)
                                .expect("it was explored");
                            solved.graph().payoff(choice)
                        }
                    };
                    let regret = class.sense().compute_advantage(solved.optimal_gain(), payoff);
                    (member, regret * weight * Number::from(member_count))
                };
                context
                    .budget
                    .charge_work(weights.iter().map(|weight| 60 * weight.word_count()).sum())?;
                losses.push(state.iter().zip(weights).map(loss).collect());
            }
        }
        Ok(Regrets::from_losses(self.graph.clone(), member_count, losses))
    }
}

/// The size of `weights`: the sum of the squares of their word counts.
fn compute_size(weights: &[Number]) -> u64 {
    weights.iter().map(|weight| weight.word_count().pow(2)).sum()
}

/// The weight of `member`, which must be in the knowledge state.
fn get_weight((state, weights): &Posterior, member: u32) -> &Number {
    &weights[state.partition_point(|&(other, _)| other < member)]
}

fn expand_posterior(
    class: &Class,
    posterior: &Posterior,
    nodes: &mut Worklist<Posterior>,
    builder: &mut MdpBuilder,
    context: &Context<'_>,
) -> Result<(), Stop> {
    for state_action in class.list_actions(&posterior.0) {
        for outcomes in state_action.group_by_observation(context)?.into_values() {
            let joint = outcomes.iter().map(|outcome| {
                let weight = get_weight(posterior, outcome.member) * outcome.probability;
                ((outcome.member, outcome.next), weight)
            });
            add_successor(joint.collect(), nodes, builder, context)?;
        }
        builder.finish_choice(state_action.action as usize);
    }
    Ok(())
}

/// Adds to the open choice an edge to the normalisation of the `joint` probabilities.
fn add_successor(
    mut joint: Vec<((u32, NodeId), Number)>,
    nodes: &mut Worklist<Posterior>,
    builder: &mut MdpBuilder,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let probability = normalize(&mut joint);
    let word_count = probability.word_count();
    context.budget.charge_work(joint.len() as u64 * (100 * word_count + word_count.pow(2)))?;
    let next = nodes.insert(joint.into_iter().unzip());
    builder.add_outcome(&probability, &Number::zero(), Some(NodeId::new(next)));
    Ok(())
}
