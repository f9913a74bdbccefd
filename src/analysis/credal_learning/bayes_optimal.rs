//! Whether the Bayes-optimal policies of a prior over environments learn a class.

use indexmap::IndexSet;

use super::Evidence;
use crate::analysis::context::AnalysisContext;
use crate::analysis::learnability::{EnvironmentClass, is_learnable};
use crate::model::{Sense, Stop};

/// Whether the policies that are Bayes-optimal for `prior`, one for each discount, learn `class`.
/// It is `None` if the theorem does not decide it. Neither argument may depend on the discount.
///
/// Theorem: a policy's regret in a member, times the member's weight, is at most its Bayes regret,
/// and a Bayes-optimal policy has the least Bayes regret. So these policies learn every subclass of
/// a learnable support. No family learns a class that contains an unlearnable support.
pub fn is_learned_by_bayes_optimal(
    analysis: &AnalysisContext<'_>,
    prior: &EnvironmentClass,
    class: &EnvironmentClass,
    sense: Sense,
) -> Result<Option<bool>, Stop> {
    let [support, members] = [prior, class].map(|class| IndexSet::<_>::from_iter(&class.members));
    let is_decided = match is_learnable(&analysis.without_evidence(), &prior.members, sense)? {
        true => members.is_subset(&support),
        false => support.is_subset(&members),
    };
    if !is_decided {
        return Ok(None);
    }
    let is_learnable = is_learnable(analysis, &prior.members, sense)?;
    analysis.record(Evidence::BayesOptimalFamily { is_learnable });
    Ok(Some(is_learnable))
}
