//! An MDP with a vector of regrets, and the function of that vector to minimise.

use num_traits::{One, Zero};
use serde::Serialize;

use super::gain::replace_payoffs;
use crate::math::Number;
use crate::model::{ChoiceId, Context, SparseMdp, Stop};

/// The maximum of several terms, times a weight.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct RegretGroup {
    /// The weight, which is positive.
    pub weight: Number,
    /// Each term is a member's regret plus an offset. There is at least one.
    pub terms: Vec<(u32, Number)>,
}

impl RegretGroup {
    /// Whether no parameter occurs.
    pub fn is_constant(&self) -> bool {
        self.weight.is_constant() && self.terms.iter().all(|(_, offset)| offset.is_constant())
    }
}

/// An MDP with a loss for each member, whose long-run average from node 0 is that member's regret.
pub struct Regrets {
    graph: SparseMdp,
    member_count: usize,
    /// For each choice, the members whose loss may not be 0, with that loss.
    losses: Vec<Vec<(u32, Number)>>,
    groups: Vec<RegretGroup>,
}

impl Regrets {
    /// The problem of minimising the maximum regret. `losses` has an entry for each choice of `graph`.
    pub(super) fn from_losses(
        graph: SparseMdp,
        member_count: usize,
        losses: Vec<Vec<(u32, Number)>>,
    ) -> Regrets {
        let terms = (0..member_count as u32).map(|member| (member, Number::zero())).collect();
        Regrets {
            graph,
            member_count,
            losses,
            groups: vec![RegretGroup { weight: Number::one(), terms }],
        }
    }

    /// The problem of minimising the sum of `groups`.
    pub fn with_groups(self, groups: Vec<RegretGroup>) -> Regrets {
        Regrets { groups, ..self }
    }

    /// The groups whose sum is minimised.
    pub fn groups(&self) -> &[RegretGroup] {
        &self.groups
    }

    /// The terms of all groups in order, each as its group's weight, its member and its offset.
    pub fn iterate_terms(&self) -> impl Iterator<Item = (&Number, usize, &Number)> {
        self.groups.iter().flat_map(|group| {
            group.terms.iter().map(|(member, offset)| (&group.weight, *member as usize, offset))
        })
    }

    /// The weight of each member and the total offset, if each maximum is replaced by the mean
    /// under `term_weights`, which has a weight for each term.
    pub fn combine_terms(&self, term_weights: &[Number]) -> (Vec<Number>, Number) {
        let (mut prior, mut total_offset) =
            (vec![Number::zero(); self.member_count], Number::zero());
        for ((group_weight, member, offset), term_weight) in self.iterate_terms().zip(term_weights)
        {
            let weight = group_weight * term_weight;
            total_offset += &weight * offset;
            prior[member] += weight;
        }
        (prior, total_offset)
    }

    /// The transition graph, without payoffs.
    pub fn graph(&self) -> &SparseMdp {
        &self.graph
    }

    /// Whether no parameter occurs.
    pub fn is_constant(&self) -> bool {
        self.graph.is_constant()
            && self.losses.iter().flatten().all(|(_, loss)| loss.is_constant())
            && self.groups.iter().all(RegretGroup::is_constant)
    }

    /// For each choice, the members whose loss may not be 0, with that loss.
    pub fn losses(&self) -> &[Vec<(u32, Number)>] {
        &self.losses
    }

    /// The number of members.
    pub fn member_count(&self) -> usize {
        self.member_count
    }

    /// The MDP whose loss is the expectation of the members' losses under `prior`, which has a
    /// weight for each member.
    pub fn build_prior_mdp(
        &self,
        prior: &[Number],
        context: &Context<'_>,
    ) -> Result<SparseMdp, Stop> {
        let loss = |_, choice: ChoiceId| {
            self.losses[choice].iter().map(|(member, loss)| &prior[*member as usize] * loss).sum()
        };
        replace_payoffs(&self.graph, |_| true, loss, context)
    }

    /// The Markov chain of `policy`, which has a choice for each node, with the loss of `member`.
    pub fn build_policy_chain(
        &self,
        policy: &[ChoiceId],
        member: u32,
        context: &Context<'_>,
    ) -> Result<SparseMdp, Stop> {
        let loss = |_, choice: ChoiceId| {
            self.losses[choice].iter().filter(|(m, _)| *m == member).map(|(_, loss)| loss).sum()
        };
        replace_payoffs(&self.graph, |choice| policy.binary_search(&choice).is_ok(), loss, context)
    }
}
