//! The learning process of a class: an MDP on posteriors whose policies give all the vectors of
//! long-run regrets that families of policies can approach.

use rustc_hash::FxHashSet;

use super::class::{Class, KnowledgeState};
use super::knowledge_graph::KnowledgeGraph;
use super::learnable::Family;
use super::limit::{self, RegretLimit};
use super::posterior::{Posterior, PosteriorKind, Posteriors};
use super::regrets::RegretGroup;
use super::{Goal, Rejection, require_condition};
use crate::kernel::{Fact, Prover};
use crate::math::Relation;
use crate::model::{ChoiceId, Context, NodeId, Stop, Weighted};

/// The reachable posteriors of a uniform prior. The process stops where the consistent members are
/// learnable, and announces the true block wherever there is a free test.
pub struct LearningProcess {
    /// The rules that learn the members of each stop.
    pub family: Fact<Family>,
    /// The knowledge states, with their free tests.
    pub knowledge: KnowledgeGraph,
    /// The MDP, which is fully explored.
    pub posteriors: Posteriors,
}

/// A knowledge state with infinitely many reachable posteriors.
pub struct InfiniteProcess(pub KnowledgeState);

/// Requests the stop states of `class` from `prover`, checks their rules, and builds the process.
///
/// Suppose that two paths from one posterior stay in a strongly connected component of knowledge
/// states, and end in one state with different posteriors. Then some cycle changes the posterior,
/// and the process is infinite. Otherwise each entry into a component adds finitely many nodes.
pub fn prove_process(
    class: &Class,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Result<Fact<LearningProcess>, InfiniteProcess>, Stop> {
    let family = limit::prove_family(class, &Goal::StopStates(class), prover, context)?;
    let knowledge = KnowledgeGraph::explore(class, |state| Ok(family.covers(state)), context)?;
    let components = knowledge.compute_component_indices();
    // For each posterior: its component, and the posterior at which its path entered that component.
    let mut entries: Vec<(usize, usize)> = Vec::new();
    let (mut visited, mut infinite) = (FxHashSet::default(), None);
    let classify = |(state, _): &Posterior, parent: Option<NodeId>| {
        let node = knowledge.get_node(state);
        let inherited = parent.map(|parent| entries[parent]);
        let inherited = inherited.filter(|&(component, _)| component == components[node]);
        let entry = inherited.unwrap_or((components[node], entries.len()));
        entries.push(entry);
        if !visited.insert((entry, node)) {
            infinite.get_or_insert_with(|| InfiniteProcess(state.clone()));
        }
        match knowledge.get_free_test(state) {
            _ if infinite.is_some() => PosteriorKind::Unexplored,
            _ if family.covers(state) => PosteriorKind::Learnable,
            Some(test) => PosteriorKind::Announcement(test.restrict_to_blocks(state)),
            None => PosteriorKind::Inner,
        }
    };
    let posteriors = Posteriors::explore_with(class, classify, context)?;
    Ok(infinite.map_or_else(|| Ok(Fact(LearningProcess { family, knowledge, posteriors })), Err))
}

/// The limit, as the discount tends to 1, of the minimum over policies of the weighted sum of
/// `groups`. `process` must be that of `class`. The bounds of the result are equal.
///
/// Theorem: the vectors of the members' regrets that families of policies approach are, up to
/// domination, those of the mixed stationary policies of `process`. A policy may ignore stops and
/// announcements, so under any prior no family has less Bayes regret than the optimal gain of
/// `process`. Conversely, a family simulates an announcement by sampling the free test
/// m = ⌈(1 - γ)^(-1/2)⌉ times and returning. That takes O(m) expected steps, errs with a probability
/// exponentially small in m, and occurs fewer times than there are members.
pub fn prove_optimum(
    class: &Class,
    process: &Fact<LearningProcess>,
    groups: Vec<RegretGroup>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<RegretLimit>, Stop> {
    let optimal_gain = |member, node| class.member(member).gains().gain(node);
    let regrets = process.posteriors.build_regrets(class, optimal_gain, context)?;
    let limit = limit::prove_saddle(&regrets.with_groups(groups), prover, context)?;
    let is_exact = context.cell.compare(&limit.low, Relation::Equal, &limit.high)?;
    let (low, high) = (limit.low.clone(), limit.high.clone());
    require_condition(is_exact, Rejection::SaddleGap { low, high })?;
    Ok(Fact(limit))
}

/// Whether a family of deterministic policies is known to approach the regrets of `mixed_policy`,
/// whose policies have a choice for each node of `process`.
///
/// Theorem: this holds if the policies differ only in strongly connected components that no action
/// leaves. In such a component the regrets are a convex combination of those of recurrent classes,
/// and one policy can visit these in turn, each for its share of the discounted time. Stops and
/// free tests need no randomisation.
pub fn can_derandomize(process: &LearningProcess, mixed_policy: &Weighted<Vec<ChoiceId>>) -> bool {
    let graph = process.posteriors.graph();
    let has_one_choice =
        |&node: &NodeId| mixed_policy.windows(2).all(|pair| pair[0].0[node] == pair[1].0[node]);
    graph.find_components(|_| true).iter().all(|nodes| {
        let component: FxHashSet<&NodeId> = nodes.iter().collect();
        let mut edges = nodes.iter().flat_map(|&node| graph.edges_from(node));
        nodes.iter().all(has_one_choice) || edges.all(|edge| component.contains(&edge.target))
    })
}
