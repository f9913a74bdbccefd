//! The maximin value of an [`MultiObjectiveMdp`], and membership in a convex hull.

mod best_response;
mod canonical;
mod deterministic;
mod hull;
mod pareto;
mod saddle;
mod scores;
mod tail;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::weights::{DistributionError, find_distribution_error};
use super::{Failure, Prover, compute_dot_product};
use crate::math::Number;
use crate::model::hypothesis::{MultiObjectiveMdp, PolicyGraph};
use crate::model::{Context, Stop, Weighted};
pub use best_response::{BestResponse, compute_best_response};
pub use canonical::{Candidates, LeastFavourablePrior, Maximin};
pub use deterministic::{
    BoundSource, DeterministicSolution, ScoredPolicy, count_policies, enumerate_policies,
    find_best_deterministic,
};
pub use hull::{Hull, Membership, check_membership, prove_membership};
pub use pareto::Score;
pub(super) use pareto::remove_dominated;
pub use saddle::{Saddle, check_saddle, prove_saddle};
pub use scores::compute_scores;
pub use tail::{compute_tail_bound, enclose_maximin, find_payoff_range};

/// A goal for a prover.
pub enum Goal<'a> {
    /// The maximin score, over all policies, of a multi-objective MDP without Nirvana.
    Saddle(&'a MultiObjectiveMdp),
    /// Whether a point is a convex combination of others.
    Hull(&'a Hull<'a>),
}

/// A prover's certificate.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Certificate {
    /// A pair of mutual best responses.
    Saddle {
        /// The agent's strategy: deterministic policies, one of which is sampled at the start.
        #[serde(rename = "lottery")]
        mixed_policy: Weighted<PolicyGraph>,
        /// Murphy's strategy: a weight for each member.
        prior: Vec<Number>,
    },
    /// The weights of the convex combination.
    Inside(Vec<Number>),
    /// A linear function that is less at the point than at every vertex.
    Outside(Vec<Number>),
}

/// Why a certificate is rejected.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Rejection {
    /// It is for another goal, has the wrong length, or has a policy that is not valid in the MDP.
    #[error("its dimensions or indices do not match the goal")]
    Malformed,
    /// A weight is negative.
    #[error("the weight {0} is negative")]
    NegativeWeight(Number),
    /// Weights do not sum to 1.
    #[error("its weights sum to {0}, not 1")]
    WrongSum(Number),
    /// In some member the mixed policy scores less than the prior's Bayes value.
    #[error("its policy has value {score} in member {member}, worse than the Bayes value {bound}")]
    Gap {
        /// The index of the member.
        member: usize,
        /// The mixed policy's score in that member.
        score: Number,
        /// The best mean score under the prior.
        bound: Number,
    },
    /// The convex combination differs from the point in this coordinate.
    #[error("its convex combination differs from the point in coordinate {0}")]
    CoordinateMismatch(usize),
    /// The function is not less at the point than at this vertex.
    #[error("its function does not separate the point from vertex {0}")]
    NotSeparated(usize),
    /// A coefficient has a pole in the cell.
    #[error("a coefficient is undefined somewhere in the cell")]
    Pole,
}

fn request_certificate(
    prover: &dyn Prover,
    goal: &Goal<'_>,
    context: &Context<'_>,
) -> Result<Certificate, Stop> {
    match super::request_certificate(prover, super::Goal::Maximin(goal), context)? {
        super::Certificate::Maximin(certificate) => Ok(certificate),
        _ => Err(super::make_wrong_family_error()),
    }
}

/// Checks that `weights` is a probability distribution throughout the cell.
fn check_distribution<'a>(
    weights: impl IntoIterator<Item = &'a Number>,
    context: &Context<'_>,
) -> Result<(), Failure<Rejection>> {
    let rejection = find_distribution_error(weights, context)?.map(|error| match error {
        DistributionError::Pole => Rejection::Pole,
        DistributionError::Negative(weight) => Rejection::NegativeWeight(weight),
        DistributionError::Sum(sum) => Rejection::WrongSum(sum),
    });
    rejection.map_or(Ok(()), |rejection| Err(Failure::Rejected(rejection)))
}
