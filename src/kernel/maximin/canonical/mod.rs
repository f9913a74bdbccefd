//! The canonical maximin policy of an [`MultiObjectiveMdp`], which does not depend on a certificate.
//!
//! Deterministic policies are ordered lexicographically: by the first action in declaration order,
//! then by the continuation after each observation in ascending order. The canonical deterministic
//! policy is the first that attains the maximin. The canonical mixed policy is the maximin mixed policy with
//! the greatest weight on the first policy, then on the second, and so on.

mod candidates;
mod enumeration;
mod weights;

use num_traits::One;

use super::deterministic::is_less;
use super::{BoundSource, DeterministicSolution, Saddle, Score};
use crate::kernel::Fact;
use crate::math::Number;
use crate::model::hypothesis::{MultiObjectiveMdp, PolicyGraph};
use crate::model::{Context, Stop, Weighted, is_positive_probability};
pub use candidates::Candidates;

/// A prior over the members whose Bayes value is the maximin over all policies.
#[derive(Clone, Debug)]
pub struct LeastFavourablePrior {
    /// The weight of each member.
    pub weights: Vec<Number>,
    /// With no horizon, the Bayes value of each node: `None` where it diverges to minus infinity.
    pub node_values: Vec<Option<Number>>,
}

/// An exact maximin, with the checked data that narrows the search for its canonical policy.
#[derive(Clone, Debug)]
pub struct Maximin {
    score: Score,
    is_deterministic: bool,
    prior: Option<LeastFavourablePrior>,
}

impl Maximin {
    /// The maximin over all policies.
    pub fn from_saddle(saddle: &Fact<Saddle>) -> Maximin {
        let prior = Some(saddle.get_prior());
        Maximin { score: Some(saddle.value.clone()), is_deterministic: false, prior }
    }

    /// The maximin over deterministic policies, if the lower and upper bounds in `best` are equal.
    pub fn from_deterministic(best: &Fact<DeterministicSolution>) -> Option<Maximin> {
        let prior = match &best.method {
            BoundSource::Prior(prior) => Some(prior.clone()),
            BoundSource::ParetoFront(_) => None,
        };
        let score = best.min_score.clone();
        (score == best.bound).then_some(Maximin { score, is_deterministic: true, prior })
    }

    /// The choices that a maximin policy of `momdp` may make.
    pub fn find_candidates(
        &self,
        momdp: &MultiObjectiveMdp,
        context: &Context<'_>,
    ) -> Result<Fact<Candidates>, Stop> {
        Candidates::explore(momdp, self.prior.as_ref(), context).map(Fact)
    }

    /// The canonical mixed policy, with positive weights only: a single policy for a deterministic maximin.
    /// Returns `None` if the `candidates` have a cycle on which the order cannot be resolved.
    pub fn select_mixed_policy(
        &self,
        momdp: &MultiObjectiveMdp,
        candidates: &Fact<Candidates>,
        context: &Context<'_>,
    ) -> Result<Option<Fact<Weighted<PolicyGraph>>>, Stop> {
        let Some((policies, steps)) = enumeration::list_policies(momdp, candidates, context)?
        else {
            return Ok(None);
        };
        let (Some(value), false) = (&self.score, self.is_deterministic) else {
            for (scores, entries) in &policies {
                let mut is_below = false;
                for score in scores {
                    is_below = is_below || is_less(score, &self.score, context.cell)?;
                }
                if !is_below {
                    return Ok(Some(Fact(vec![(
                        PolicyGraph::from_reachable(&steps, entries),
                        Number::one(),
                    )])));
                }
            }
            return Ok(None);
        };
        // A saddle point is only checked in a multi-objective MDP without Nirvana, so every score is a number.
        let scores: Vec<Vec<&Number>> =
            policies.iter().map(|(scores, _)| scores.iter().flatten().collect()).collect();
        let Some(weights) = weights::maximize_lexicographically(&scores, value, context)? else {
            return Ok(None);
        };
        let mut mixed_policy = Vec::new();
        for (index, weight) in weights {
            if is_positive_probability(&weight, context.cell)? {
                mixed_policy
                    .push((PolicyGraph::from_reachable(&steps, &policies[index].1), weight));
            }
        }
        Ok(Some(Fact(mixed_policy)))
    }
}
