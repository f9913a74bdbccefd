//! Lists the deterministic policies of some [`Candidates`] in lexicographic order.
//!
//! A policy is omitted if an earlier one scores at least as much in every member. Substituting the
//! earlier one keeps a pure or mixed policy maximin, so no canonical one uses an omitted policy.

use std::collections::BTreeMap;

use num_traits::{One, Zero};

use super::Candidates;
use crate::kernel::elimination::{add_product, evaluate_chain};
use crate::kernel::maximin::Score;
use crate::kernel::maximin::best_response::make_unit_weights;
use crate::kernel::maximin::pareto::{estimate_comparison_work, provably_dominates};
use crate::math::{Number, Relation};
use crate::model::hypothesis::{BeliefEdge, MultiObjectiveMdp, PolicyNode};
use crate::model::{ChoiceId, Context, MdpBuilder, NodeId, Stop, sort_and_deduplicate};

/// Policies in lexicographic order: the score in each member, and the indices of the first steps.
pub(super) type PolicyList = Vec<(Vec<Score>, Vec<usize>)>;

struct Enumerator<'a> {
    momdp: &'a MultiObjectiveMdp,
    /// The policies from each position, once they are known. Each has one first step.
    policies: Vec<Option<PolicyList>>,
    /// The steps of all policies. The first are those of [`Candidates::build_first_policy`].
    steps: Vec<PolicyNode>,
    context: &'a Context<'a>,
}

/// The policies from the roots, with the steps that they index. Returns `None` if a cycle passes
/// through a position at which the first policy is not dominant.
pub(super) fn list_policies(
    momdp: &MultiObjectiveMdp,
    candidates: &Candidates,
    context: &Context<'_>,
) -> Result<Option<(PolicyList, Vec<PolicyNode>)>, Stop> {
    let policies = match candidates.horizon {
        Some(_) => vec![None; candidates.steps.len()],
        None => find_dominant_policies(momdp, candidates, context)?,
    };
    let steps = candidates.build_first_policy().nodes;
    let mut enumerator = Enumerator { momdp, policies, steps, context };
    while enumerator.policies.contains(&None) {
        context.budget.charge_work(20 * candidates.steps.len() as u64)?;
        let mut has_progress = false;
        for (position, steps) in candidates.steps.iter().enumerate().rev() {
            let is_listed = |&position: &usize| enumerator.policies[position].is_some();
            if !is_listed(&position) && steps.iter().flat_map(|step| &step.next).all(is_listed) {
                enumerator.policies[position] = Some(enumerator.list_continuations(steps)?);
                has_progress = true;
            }
        }
        if !has_progress {
            return Ok(None);
        }
    }
    let offsets = momdp.offsets.iter().cloned().map(Some).collect();
    let policies =
        enumerator.combine_transitions(offsets, &momdp.roots, &candidates.entries, &1.into())?;
    Ok(Some((policies, enumerator.steps)))
}

impl Enumerator<'_> {
    /// The policies that begin with one of the `candidates` of a position.
    fn list_continuations(&mut self, candidates: &[PolicyNode]) -> Result<PolicyList, Stop> {
        let (momdp, mut policies) = (self.momdp, PolicyList::new());
        for step in candidates {
            let choice = step.get_choice(momdp);
            let mut gains = vec![Some(Number::zero()); momdp.offsets.len()];
            choice.payoffs.iter().for_each(|(member, gain)| gains[*member] = Some(gain.clone()));
            choice.nirvana_members.iter().for_each(|&member| gains[member] = None);
            let links = &choice.edges[..step.next.len()];
            for (scores, next) in
                self.combine_transitions(gains, links, &step.next, &momdp.discount)?
            {
                if !self.is_dominated(&scores, &policies)? {
                    policies.push((scores, vec![self.steps.len()]));
                    self.steps.push(PolicyNode { next, ..*step });
                }
            }
        }
        Ok(policies)
    }

    /// Adds to `gains` one policy from the position in `targets` for each of the `links`.
    fn combine_transitions(
        &self,
        gains: Vec<Score>,
        links: &[BeliefEdge],
        targets: &[usize],
        discount: &Number,
    ) -> Result<PolicyList, Stop> {
        let mut policies = vec![(gains, vec![0; links.len()])];
        let observations = links.iter().map(|link| link.observation.clone()).collect();
        for observation in sort_and_deduplicate(observations, self.context.cell)? {
            let index = links.iter().position(|link| link.observation == observation);
            let index = index.expect("sorting permutes the observations");
            let weight = discount * &links[index].probability;
            for (prefix_scores, prefix_steps) in std::mem::take(&mut policies) {
                for (scores, steps) in self.policies[targets[index]].iter().flatten() {
                    let mut sums = prefix_scores.clone();
                    for (sum, score) in sums.iter_mut().zip(scores) {
                        match (sum.as_mut(), score) {
                            (Some(sum), Some(score)) => {
                                add_product(sum, &weight, score, self.context)?;
                            }
                            _ => *sum = None,
                        }
                    }
                    if !self.is_dominated(&sums, &policies)? {
                        let mut next = prefix_steps.clone();
                        next[index] = steps[0];
                        policies.push((sums, next));
                    }
                }
            }
        }
        Ok(policies)
    }

    fn is_dominated(&self, scores: &[Score], earlier: &PolicyList) -> Result<bool, Stop> {
        self.context.budget.charge_work(earlier.len() as u64 * estimate_comparison_work(scores))?;
        Ok(earlier.iter().any(|(other, _)| provably_dominates(other, scores, self.context.cell)))
    }
}

/// With no horizon, the first policy from each position at which it dominates every other policy.
///
/// It does so if, at every position that can follow, no candidate improves on its return in any
/// member or earns Nirvana, and, with discount 1, no return in an end component is negative.
fn find_dominant_policies(
    momdp: &MultiObjectiveMdp,
    candidates: &Candidates,
    context: &Context<'_>,
) -> Result<Vec<Option<PolicyList>>, Stop> {
    let (member_count, cell) = (momdp.offsets.len(), context.cell);
    let has_no_nirvana = |steps: &Vec<PolicyNode>| {
        steps.iter().all(|step| step.get_choice(momdp).nirvana_members.is_empty())
    };
    let mut is_dominant: Vec<bool> = candidates.steps.iter().map(has_no_nirvana).collect();
    let mut returns = Vec::new();
    for member in 0..member_count {
        let (mut builder, weights) =
            (MdpBuilder::default(), make_unit_weights(member, member_count));
        for steps in &candidates.steps {
            for step in steps {
                let targets = step.next.iter().map(|&next| NodeId::new(next));
                step.get_choice(momdp).add_to(&mut builder, &weights, targets, context)?;
            }
            builder.finish_node();
        }
        let (graph, discount) = (builder.mdp(), &momdp.discount);
        let first_choices: Vec<_> =
            graph.expanded_nodes().map(|node| graph.choices(node).start()).collect();
        let Some(values) =
            evaluate_chain(graph, &first_choices, discount, BTreeMap::new(), context)?
        else {
            return Ok(vec![None; is_dominant.len()]);
        };
        let is_recurrent = graph.find_end_components(|_| discount.is_one(), context.budget)?;
        for (choice, node) in ChoiceId::enumerate(graph.choice_sources()) {
            let value = &values[node];
            let backup = graph.compute_backup(choice, discount, |next| &values[next]);
            context.budget.charge_work(40 * backup.word_count() + backup.word_count().pow(2))?;
            is_dominant[node] &= !(cell.compare(&backup, Relation::Greater, value)?
                || is_recurrent[choice] && cell.holds(value, Relation::Less)?);
        }
        returns.push(values);
    }
    let mut previous = Vec::new();
    while previous != is_dominant {
        context.budget.charge_work(20 * is_dominant.len() as u64)?;
        previous.clone_from(&is_dominant);
        for (position, steps) in candidates.steps.iter().enumerate().rev() {
            let mut successors = steps.iter().flat_map(|step| &step.next);
            is_dominant[position] &= successors.all(|&next| is_dominant[next]);
        }
    }
    let list_first_policy = |(position, is_dominant): (usize, bool)| {
        let scores = returns.iter().map(|values| Some(values[position].clone()));
        is_dominant.then(|| vec![(scores.collect(), vec![position])])
    };
    Ok(is_dominant.into_iter().enumerate().map(list_first_policy).collect())
}
