//! The maximin over all policies.

use super::{
    BestResponse, Certificate, Goal, LeastFavourablePrior, Rejection, check_distribution,
    compute_best_response, compute_dot_product, compute_scores, request_certificate,
};
use crate::kernel::{Fact, Failure, Prover, get_checking_context, require_condition};
use crate::math::{Number, Relation};
use crate::model::hypothesis::{MultiObjectiveMdp, PolicyGraph};
use crate::model::{Context, Stop, Weighted};

/// The maximin score, with the two strategies that prove it.
#[derive(Clone, Debug)]
pub struct Saddle {
    /// The score.
    pub value: Number,
    /// The deterministic components of a maximin policy, with their weights. A weight may be 0.
    pub mixed_policy: Weighted<PolicyGraph>,
    /// Each component's score in each member.
    pub scores: Vec<Vec<Number>>,
    /// A least favourable prior.
    pub prior: Vec<Number>,
    node_values: Vec<Option<Number>>,
}

impl Saddle {
    /// `prior`, with the Bayes values that were checked for it.
    pub(super) fn get_prior(&self) -> LeastFavourablePrior {
        LeastFavourablePrior { weights: self.prior.clone(), node_values: self.node_values.clone() }
    }
}

/// Requests a saddle point of `mdp` from `prover`, and checks it.
pub fn prove_saddle(
    mdp: &MultiObjectiveMdp,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Saddle>, Stop> {
    let certificate = request_certificate(prover, &Goal::Saddle(mdp), context)?;
    Ok(check_saddle(mdp, certificate, prover, context)?)
}

/// A policy's minimum score is at most its mean under the prior, which is at most the prior's Bayes
/// value. So a mixed policy that scores the Bayes value in every member is a maximin policy, and
/// that value is the maximin.
///
/// Infinite-horizon values are requested from `prover`, and are also checked.
pub fn check_saddle(
    mdp: &MultiObjectiveMdp,
    certificate: Certificate,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Saddle>, Failure<Rejection>> {
    let context = &get_checking_context(mdp.is_constant(), context);
    let Certificate::Saddle { mixed_policy, prior } = certificate else {
        return Err(Failure::Rejected(Rejection::Malformed));
    };
    require_condition(
        prior.len() == mdp.offsets.len() && mdp.nirvana_depth == 0,
        Rejection::Malformed,
    )?;
    let weights: Vec<Number> = mixed_policy.iter().map(|(_, weight)| weight.clone()).collect();
    check_distribution(&prior, context)?;
    check_distribution(&weights, context)?;
    let scores =
        mixed_policy.iter().map(|(policy, _)| compute_scores(mdp, policy, prover, context));
    let scores: Vec<Vec<Number>> = scores.collect::<Result<_, _>>()?;
    let BestResponse { value: bound, node_values, .. } =
        compute_best_response(mdp, &prior, prover, context)?;
    for member in 0..prior.len() {
        let score = compute_dot_product(&weights, scores.iter().map(|row| &row[member]));
        if context.cell.compare(&score, Relation::Less, &bound)? {
            return Err(Failure::Rejected(Rejection::Gap { member, score, bound }));
        }
    }
    Ok(Fact(Saddle { value: bound, mixed_policy, scores, prior, node_values }))
}
