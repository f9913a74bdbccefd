//! Average reward, and the learnability of a class of environments.

pub mod class;
pub mod gain;
pub mod knowledge_graph;
pub mod learnable;
pub mod limit;
pub mod posterior;
pub mod process;
pub mod regrets;
pub mod revealing;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::{Failure, Prover, require_condition};
use crate::math::Number;
use crate::model::{Context, NodeId, Stop};

/// A goal for a prover.
pub enum Goal<'a> {
    /// The optimal gain of every node of a graph.
    Gain(gain::Goal<'a>),
    /// A policy family that learns the class, or else an unlearnable subclass.
    Learnable(&'a class::Class),
    /// A policy family that learns from as many reachable knowledge states as possible.
    Region(&'a class::Class),
    /// The same as [`Goal::Region`], for the states that free tests reach too.
    StopStates(&'a class::Class),
    /// The minimax of several long-run regrets.
    Minimax(&'a regrets::Regrets),
}

/// A prover's certificate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certificate {
    /// For [`Goal::Gain`].
    Gain(gain::Certificate),
    /// For [`Goal::Learnable`], [`Goal::Region`] and [`Goal::StopStates`]: the rule at each
    /// knowledge state.
    Family(Vec<(class::KnowledgeState, learnable::Rule)>),
    /// For [`Goal::Learnable`]: members, in ascending order, whose revealing MDP gives a positive
    /// lower bound on regret.
    #[serde(rename = "dilemma")]
    UnlearnableSubclass(Vec<u32>),
    /// For [`Goal::Minimax`].
    Saddle(limit::Saddle),
}

/// Why a certificate is rejected. An entry is an index into a [`Certificate::Family`].
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    /// It is for another goal, has the wrong length, or has an index out of range.
    #[error("its dimensions or indices do not match the goal")]
    Malformed,
    /// A gain or a bias has a pole in the cell.
    #[error("the gain or the bias at node {0} is undefined somewhere in the cell")]
    Pole(NodeId),
    /// An action has a better expected next gain.
    #[error("at node {node} action {action} improves the gain by {improvement}")]
    GainImproves {
        /// The node.
        node: NodeId,
        /// The index of the action.
        action: u32,
        /// The amount by which the expected next gain is better.
        improvement: Number,
    },
    /// An action preserves the gain, and its backup is better than gain plus bias.
    #[error(
        "at node {node} action {action} keeps the gain, and improves the bias by {improvement}"
    )]
    BiasImproves {
        /// The node.
        node: NodeId,
        /// The index of the action.
        action: u32,
        /// The amount by which the payoff plus the expected next bias is better.
        improvement: Number,
    },
    /// No action satisfies both optimality equations.
    #[error("no action at node {0} attains its gain and bias")]
    NotAttained(NodeId),
    /// The family has no rule for the initial knowledge state.
    #[error("the initial knowledge state is not listed")]
    StartUnlisted,
    /// An action is a trap in a consistent member.
    #[error("the action of entry {0} is a trap")]
    Unsafe(usize),
    /// An observation leads to a knowledge state with no rule.
    #[error("a successor of entry {0} is not listed")]
    SuccessorUnlisted(usize),
    /// The family commits to an action that is not optimal in some member.
    #[error("entry {0} commits to an action that is not tight")]
    NotTight(usize),
    /// A `Commit` rule may lead to a rule of another kind without eliminating a member.
    #[error("entry {0} commits, and may lead to an entry that does not")]
    CommitmentBroken(usize),
    /// A test has the same observation distribution in all members.
    #[error("the test of entry {0} distinguishes no members")]
    Uninformative(usize),
    /// An outcome of a test has no rule.
    #[error("a block of the test of entry {0} is not listed")]
    BlockUnlisted(usize),
    /// A `Move` rule has no successor of smaller rank.
    #[error("the action of entry {0} has no successor of smaller rank")]
    NoProgress(usize),
    /// The regret lower bound of the listed members is 0.
    #[error("its members are not proved to force positive regret")]
    NoRegretBound,
    /// Weights are negative, or do not sum to 1.
    #[error("its weights are not a distribution")]
    NotADistribution,
    /// The prior and the mixed policy give different bounds, where an exact optimum is required.
    #[error("its prior gives the lower bound {low}, but its mixed policy the upper bound {high}")]
    SaddleGap {
        /// The lower bound.
        low: Number,
        /// The upper bound.
        high: Number,
    },
}

fn request_certificate(
    goal: &Goal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Certificate, Stop> {
    match super::request_certificate(prover, super::Goal::Learning(goal), context)? {
        super::Certificate::Learning(certificate) => Ok(certificate),
        _ => Err(super::make_wrong_family_error()),
    }
}

fn reject_malformed<T>() -> Result<T, Failure<Rejection>> {
    Err(Failure::Rejected(Rejection::Malformed))
}
