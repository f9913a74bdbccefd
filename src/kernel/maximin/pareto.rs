//! The score vectors that deterministic policies attain, by backward induction.

use indexmap::IndexMap;
use num_traits::Zero;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::compute_dot_product;
use crate::math::{Cell, Number, Relation};
use crate::model::hypothesis::{BeliefEdge, MultiObjectiveMdp, PolicyNode};
use crate::model::{Context, NodeId, Stop};

/// A policy's score in one member. `None` is Nirvana, which is greater than every number.
pub type Score = Option<Number>;

/// Score vectors, each with the policy steps that attain it.
pub(super) type Front = IndexMap<Vec<Score>, Vec<usize>, FxBuildHasher>;

/// How score vectors are pruned.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pruning<'a> {
    /// Keeps every vector.
    Disabled,
    /// Keeps the vectors that no other vector weakly dominates.
    Pareto,
    /// Keeps the undominated vectors that may be part of a policy whose mean under `prior` is
    /// within `gap` of the Bayes value. The MDP must have no parameter and no Nirvana.
    NearBayes { prior: &'a [Number], gap: &'a Number },
}

/// One backward induction.
pub(super) struct FrontSearch<'a> {
    pub mdp: &'a MultiObjectiveMdp,
    pub pruning: Pruning<'a>,
    /// The number of steps that are searched.
    pub depth: usize,
    /// The terminal score vector and policy step for a time and node, if the search stops there.
    /// For an infinite horizon, it must stop at `depth`.
    pub leaf: &'a dyn Fn(usize, NodeId) -> Option<(Vec<Score>, usize)>,
    /// The steps of all policies built so far.
    pub steps: Vec<PolicyNode>,
    pub context: &'a Context<'a>,
}

impl FrontSearch<'_> {
    /// The score vectors from the roots, each with its policy's entry steps.
    pub fn run(&mut self) -> Result<Front, Stop> {
        let mdp = self.mdp;
        let layers =
            mdp.compute_layers(self.depth + usize::from(mdp.horizon.is_none()), self.context)?;
        let reach_probabilities = self.compute_min_reach_probabilities(&layers)?;
        let mut next_fronts = FxHashMap::default();
        for (time, layer) in layers.iter().enumerate().rev() {
            let mut fronts = FxHashMap::default();
            for &node in layer {
                let front = match (self.leaf)(time, node) {
                    Some((scores, step)) => Front::from_iter([(scores, vec![step])]),
                    None => self.compute_node_front(
                        time,
                        node,
                        reach_probabilities.get(&(time, node)),
                        &next_fronts,
                    )?,
                };
                fronts.insert(node, front);
            }
            next_fronts = fronts;
        }
        let offsets = mdp.offsets.iter().cloned().map(Some).collect();
        self.compute_minkowski_sum(
            offsets,
            &mdp.roots,
            &1.into(),
            Some(&1.into()),
            false,
            &next_fronts,
        )
    }

    fn compute_node_front(
        &mut self,
        time: usize,
        node: NodeId,
        reach_probability: Option<&Number>,
        next_fronts: &FxHashMap<NodeId, Front>,
    ) -> Result<Front, Stop> {
        // The last front is only searched for its best vector, which costs less than pruning it.
        let (mdp, prunes) = (self.mdp, time > 0 || self.mdp.roots.len() > 1);
        let mut front = Front::default();
        for (index, choice) in mdp.nodes[node].iter().enumerate() {
            let mut rewards = vec![Some(Number::zero()); mdp.offsets.len()];
            choice
                .payoffs
                .iter()
                .for_each(|(member, reward)| rewards[*member] = Some(reward.clone()));
            choice.nirvana_members.iter().for_each(|&member| rewards[member] = None);
            let transitions = if mdp.horizon == Some(time + 1) { &[][..] } else { &choice.edges };
            for (scores, next) in self.compute_minkowski_sum(
                rewards,
                transitions,
                &mdp.discount,
                reach_probability,
                prunes,
                next_fronts,
            )? {
                front.entry(scores).or_insert_with(|| [vec![index], next].concat());
            }
        }
        if prunes {
            front = self.prune_front(front, reach_probability)?;
        }
        for steps in front.values_mut() {
            let (choice, next) = (steps[0], steps.split_off(1));
            self.context.budget.charge_memory(64 + 8 * next.len() as u64)?;
            steps[0] = self.steps.len();
            self.steps.push(PolicyNode { node, choice, next });
        }
        Ok(front)
    }

    /// Every sum of `first` and one weighted vector from the front of each of `transitions`.
    fn compute_minkowski_sum(
        &self,
        first: Vec<Score>,
        transitions: &[BeliefEdge],
        discount: &Number,
        reach_probability: Option<&Number>,
        prunes_last: bool,
        next_fronts: &FxHashMap<NodeId, Front>,
    ) -> Result<Front, Stop> {
        let budget = self.context.budget;
        let mut sums = Front::from_iter([(first, Vec::new())]);
        for (index, transition) in transitions.iter().enumerate() {
            let (weight, previous_sums) =
                (discount * &transition.probability, std::mem::take(&mut sums));
            sums = budget.with_temporary_memory(|| {
                let mut sums = Front::default();
                for (scores, step) in &next_fronts[&transition.target] {
                    let term: Vec<Score> =
                        scores.iter().map(|score| Some(score.as_ref()? * &weight)).collect();
                    for (sum, next) in &previous_sums {
                        let add = |(x, y): (&Score, &Score)| Some(x.as_ref()? + y.as_ref()?);
                        let sum: Vec<Score> = sum.iter().zip(&term).map(add).collect();
                        budget.charge_work(
                            40 + sum
                                .iter()
                                .flatten()
                                .map(|x| 20 * x.word_count() + x.word_count().pow(2))
                                .sum::<u64>(),
                        )?;
                        budget.charge_memory(estimate_bytes(&sum))?;
                        sums.entry(sum).or_insert_with(|| [&next[..], step].concat());
                    }
                }
                match prunes_last || index + 1 < transitions.len() {
                    true => self.prune_front(sums, reach_probability),
                    false => Ok(sums),
                }
            })?;
        }
        budget.charge_memory(sums.keys().map(|sum| estimate_bytes(sum)).sum())?;
        Ok(sums)
    }

    /// Removes from `front` the vectors that no optimal policy needs. A comparison that varies over
    /// the cell removes none.
    fn prune_front(
        &self,
        mut front: Front,
        reach_probability: Option<&Number>,
    ) -> Result<Front, Stop> {
        let budget = self.context.budget;
        if self.pruning == Pruning::Disabled || front.len() == 1 {
            return Ok(front);
        }
        if let (Pruning::NearBayes { prior, gap }, Some(reach_probability)) =
            (self.pruning, reach_probability)
        {
            // Substituting the vector with the best mean adds at least `reach_probability` times
            // the difference.
            let means: Vec<Number> = front
                .keys()
                .map(|scores| compute_dot_product(prior, scores.iter().flatten()))
                .collect();
            budget.charge_work(
                means.iter().map(|mean| 40 * prior.len() as u64 * mean.word_count()).sum(),
            )?;
            let best =
                means.iter().max_by_key(|mean| mean.as_rational()).cloned().unwrap_or_default();
            let mut is_near = means.iter().map(|mean| {
                ((&best - mean) * reach_probability).as_rational() <= gap.as_rational()
            });
            front.retain(|_, _| is_near.next().unwrap_or(true));
        }
        Ok(remove_dominated(front, self.context)?.into_iter().collect())
    }

    /// For pruning near the Bayes value, the minimum discounted probability of any single history
    /// that reaches each time and node.
    fn compute_min_reach_probabilities(
        &self,
        layers: &[Vec<NodeId>],
    ) -> Result<FxHashMap<(usize, NodeId), Number>, Stop> {
        let mut reach_probabilities = FxHashMap::<(usize, NodeId), Number>::default();
        if !matches!(self.pruning, Pruning::NearBayes { .. }) {
            return Ok(reach_probabilities);
        }
        let update_minimum = |reach_probabilities: &mut FxHashMap<_, Number>,
                              time: usize,
                              transition: &BeliefEdge,
                              from: &Number| {
            let reach_probability = from * &transition.probability;
            let work = 40 * reach_probability.word_count() + reach_probability.word_count().pow(2);
            let minimum = reach_probabilities
                .entry((time, transition.target))
                .or_insert_with(|| reach_probability.clone());
            if reach_probability.as_rational() < minimum.as_rational() {
                *minimum = reach_probability;
            }
            self.context.budget.charge_work(work)
        };
        for root in &self.mdp.roots {
            update_minimum(&mut reach_probabilities, 0, root, &1.into())?;
        }
        for (time, layer) in layers.iter().enumerate() {
            for &node in layer {
                let discounted = &reach_probabilities[&(time, node)] * &self.mdp.discount;
                self.context.budget.charge_memory(64 + 8 * discounted.word_count())?;
                for transition in self.mdp.nodes[node].iter().flat_map(|choice| &choice.edges) {
                    update_minimum(&mut reach_probabilities, time + 1, transition, &discounted)?;
                }
            }
        }
        Ok(reach_probabilities)
    }
}

/// The approximate work of comparing `scores` with another vector. Most comparisons end within two
/// members.
pub(super) fn estimate_comparison_work(scores: &[Score]) -> u64 {
    let work = |score: &Number| match score.word_count() {
        size if !score.is_constant() => 500 * size,
        1 => 5,
        size => 20 * size + size * size,
    };
    scores.iter().flatten().map(work).max().unwrap_or(1)
}

fn estimate_bytes(scores: &[Score]) -> u64 {
    128 + scores
        .iter()
        .map(|score| 24 + 8 * score.as_ref().map_or(0, Number::word_count))
        .sum::<u64>()
}

/// The entries of `front` whose scores no other entry provably dominates.
pub(in crate::kernel) fn remove_dominated<T>(
    front: impl IntoIterator<Item = (Vec<Score>, T)>,
    context: &Context<'_>,
) -> Result<Vec<(Vec<Score>, T)>, Stop> {
    let (cell, budget) = (context.cell, context.budget);
    let mut kept: Vec<(Vec<Score>, T)> = Vec::new();
    for (scores, steps) in front {
        let dominating =
            kept.iter().position(|(other, _)| provably_dominates(other, &scores, cell));
        let comparisons = dominating.map_or(2 * kept.len(), |index| index + 1);
        budget.charge_work(comparisons as u64 * estimate_comparison_work(&scores))?;
        match dominating {
            // A vector that dominated one candidate is likely to dominate the next.
            Some(index) => kept.swap(index, index / 2),
            None => {
                kept.retain(|(other, _)| !provably_dominates(&scores, other, cell));
                kept.push((scores, steps));
            }
        }
    }
    Ok(kept)
}

/// Whether `better` is provably at least `worse` in every member, throughout `cell`.
pub(super) fn provably_dominates(better: &[Score], worse: &[Score], cell: &Cell) -> bool {
    better.iter().zip(worse).all(|pair| match pair {
        (Some(x), Some(y)) => matches!(cell.compare(x, Relation::AtLeast, y), Ok(true)),
        (better, _) => better.is_none(),
    })
}
