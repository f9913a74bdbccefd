//! The results that analyses of hypotheses report.

use std::sync::Arc;

use super::{
    Continuation, ContinuationSpace, HypothesisPair, MaximinComparison, MaximinProblem,
    MaximinSolution, Separation,
};
use crate::analysis::named_policy::NamedPolicy;
use crate::math::{Number, Real};
use crate::model::hypothesis::{AMeasure, PartialPolicy};
use crate::model::{History, Objective, Sense, Value, Weighted};

/// What the scores of a maximin problem measure.
#[derive(Clone, Copy, PartialEq)]
pub enum Quantity {
    ExpectedReturn,
    /// The expected return less the member's optimal value.
    Regret,
}

/// A premise or an intermediate result of a query about hypotheses.
pub enum Evidence<'a> {
    /// The query's objective, which is inherited from an update.
    InheritedObjective(&'a Objective),
    /// `agent` has the expected `returns` in `members`, and `worst` is the worst of them.
    WorstCase {
        agent: &'a NamedPolicy,
        members: &'a [AMeasure],
        returns: &'a [Real],
        worst: &'a Real,
    },
    /// `agent` has the worst cases `returns` in `parts`. `combined` is their sum under `weights`, or
    /// else the worst of them.
    WorstCaseByParts {
        agent: &'a NamedPolicy,
        parts: &'a [&'a Value],
        weights: Option<&'a Weighted<Value>>,
        returns: &'a [Real],
        combined: &'a Real,
    },
    /// A policy's worst case differs from the maximin value.
    NotMaximin(&'a MaximinComparison),
    /// `solution` solves `problem`.
    Maximin { problem: &'a MaximinProblem, solution: &'a MaximinSolution, quantity: Quantity },
    /// The maximin value under each partial policy that determines all calls of `policy_at`.
    PartialPolicyValues { values: &'a [(Arc<PartialPolicy>, Real)], quantity: Quantity },
    /// The maximin value is no worse than `bound`, which bounds the worst case of `agent`.
    PolicyBound { agent: &'a NamedPolicy, bound: &'a Number },
    /// The maximin value is no better than this bound on the worst of the members' optimal values.
    RelaxationBound(&'a Number),
    /// No two of the deterministic partial policies violate pseudocausality.
    Pseudocausal { partial_policy_count: usize },
    /// The preceding separation is between `member` under a policy that extends the first of
    /// `partial_policies`, and the hypothesis under one that extends the second.
    NotPseudocausal { partial_policies: [&'a PartialPolicy; 2], member: &'a str },
    /// The class has one environment, so the minimax regret is 0.
    SingletonClass,
    /// The optimal `values` of the environments in `class`.
    OptimalValues { class: &'a [Value], values: &'a [Real] },
    /// The `members` after the raw update on `history`, off which `agent` acts.
    RawUpdate { history: &'a History, agent: &'a NamedPolicy, members: &'a [AMeasure] },
    /// The worst cases of the constant returns 0 and 1, by which an update is rescaled.
    Rescaling { worst_of_zero: &'a Number, worst_of_one: &'a Number },
    /// No episode continues after the history, so all continuations tie.
    NoContinuation,
    /// Each updated member is `factor` times the raw one, plus `shift`.
    AffineMembers { factor: &'a Number, shift: &'a Number },
    /// The two worst cases order all deterministic continuations identically.
    SameDeterministicRanking { continuation_count: usize },
    /// Each worst case is linear in the policy, and one is an affine function of the other.
    AffineWorstCases,
    /// The two worst cases order the continuations in `pair` differently.
    RankingReversal { space: &'a ContinuationSpace, pair: [&'a Continuation; 2], sense: Sense },
    /// Under every policy, `member` is the mixture with `weights` of the other hypothesis's members.
    MemberIsMixture { pair: &'a HypothesisPair, member: usize, weights: &'a [Number] },
    /// A member lies outside the other hypothesis, under the policy with `decisions` if given.
    Separated {
        pair: &'a HypothesisPair,
        separation: Separation<'a>,
        decisions: Option<&'a [(History, Value)]>,
    },
    /// The hypotheses in `pair` are equivalent.
    Equivalent {
        pair: &'a HypothesisPair,
        /// The members that are one mixture under every policy, with its weights.
        mixtures: &'a [(usize, Vec<Number>)],
        /// The members that are a mixture whose weights depend on the policy.
        remaining_members: &'a [usize],
        /// The number of classes of policy in which `remaining_members` were checked.
        policy_class_count: usize,
    },
    /// `agent` induces `distribution_count` distributions, of which `extreme_count` are extreme.
    Belief { agent: &'a NamedPolicy, distribution_count: usize, extreme_count: usize },
}
