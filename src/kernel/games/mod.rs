//! Turn-based stochastic games in which Murphy responds to each action, and hulls of sa-measures.
//!
//! A game is a graph in which a node has one choice for each of Murphy's responses to each action.
//! The choices of one action are contiguous.

pub mod canonical;
pub mod finite_horizon;
pub mod gains;
pub mod hidden_state;
pub mod hull;
pub mod infinite_horizon;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::Prover;
use super::learning::gain;
use crate::math::Number;
use crate::model::{ChoiceId, ChoiceRange, Context, NodeId, SparseMdp, Stop};

/// A goal for a prover.
pub enum Goal<'a> {
    /// Optimal strategies in an infinite-horizon game.
    Strategies(&'a infinite_horizon::Goal<'a>),
    /// Strategies that are optimal for the gain at every node of a game.
    GainStrategies(gain::Goal<'a>),
    /// Whether an sa-measure lies in the upper completion of the hull of some others.
    Membership(&'a hull::Goal<'a>),
    /// Optimal strategies in an acyclic game whose state only Murphy sees.
    HiddenState(&'a hidden_state::Goal),
}

/// A prover's certificate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certificate {
    /// For [`Goal::Strategies`] and [`Goal::GainStrategies`].
    Strategies(infinite_horizon::Strategies),
    /// For [`Goal::Membership`].
    Membership(hull::Membership),
    /// For [`Goal::HiddenState`].
    HiddenState(hidden_state::Strategies),
}

/// Why a certificate is rejected.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    /// It is for another goal, has the wrong length, or has an index out of range.
    #[error("its dimensions or indices do not match the goal")]
    Malformed,
    /// One of the two strategies is not optimal for the gain at this node.
    #[error("its strategies guarantee different gains at node {0}")]
    GainsDiffer(NodeId),
    /// Weights are negative, or do not sum to 1.
    #[error("its weights are not a distribution")]
    NotADistribution,
    /// The point minus the mixture is not an sa-measure.
    #[error("the point is not above its mixture")]
    NotDominating,
    /// The function's value at this outcome is outside [0, 1].
    #[error("its function is not between 0 and 1 at outcome {0}")]
    OutOfRange(usize),
    /// This generator's expectation of the function is at most the point's.
    #[error("its function does not separate the point from generator {0}")]
    NotSeparated(usize),
    /// After this belief, the weighted beliefs of a branch do not sum to its masses.
    #[error("the successors of belief {0} do not sum to its posterior")]
    WrongPosterior(usize),
    /// The agent's guarantee is less than Murphy's.
    #[error("its policy guarantees {lower}, and its adversary only limits the score to {upper}")]
    Gap {
        /// The score that the agent's strategy guarantees.
        lower: Number,
        /// The most that Murphy's strategy allows.
        upper: Number,
    },
}

/// The range of choices of each action at `node`.
pub fn group_choices_by_action(
    graph: &SparseMdp,
    node: NodeId,
) -> impl Iterator<Item = ChoiceRange> + '_ {
    let mut remaining = graph.choices(node);
    std::iter::from_fn(move || {
        let first = remaining.clone().next()?;
        let has_same_action =
            |&choice: &ChoiceId| graph.choice(choice).action == graph.choice(first).action;
        let group_end = first.index() + remaining.clone().take_while(has_same_action).count();
        remaining = ChoiceRange::new(group_end..remaining.indices().end);
        Some(ChoiceRange::new(first.index()..group_end))
    })
}

fn request_certificate(
    goal: &Goal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Certificate, Stop> {
    match super::request_certificate(prover, super::Goal::Games(goal), context)? {
        super::Certificate::Games(certificate) => Ok(certificate),
        _ => Err(super::make_wrong_family_error()),
    }
}
