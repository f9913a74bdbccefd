//! Dynamic consistency: whether an update orders continuations as the initial hypothesis does.

use num_traits::One;

use super::ranking::have_same_ranking;
use super::{Evidence, MaximinProblem, Update};
use crate::analysis::context::AnalysisContext;
use crate::math::Number;
use crate::model::hypothesis::{AMeasure, Hypothesis};
use crate::model::{Objective, Stop, Value};

/// Whether the worst case in `updated` orders the continuations after a history as the worst case
/// from the start does. `raw` is the raw update, and `objective` has the remaining horizon.
///
/// Theorem: a policy that switches to a continuation after the history has, in each member, the
/// expected return of that continuation in the member's raw update. So the order from the start is
/// the order of `raw`. The two orders agree if no member continues, or if one increasing affine map
/// takes each member of `raw` to the corresponding one of `updated`. Otherwise
/// [`have_same_ranking`] decides.
pub fn is_dynamically_consistent(
    analysis: &AnalysisContext<'_>,
    raw: &Hypothesis,
    updated: &Hypothesis,
    objective: &Objective,
) -> Result<bool, Stop> {
    if !raw.members.iter().chain(&updated.members).any(AMeasure::is_continuing) {
        analysis.record(Evidence::NoContinuation);
        return Ok(true);
    }
    if let Some((factor, shift)) = &find_affine_map(analysis, raw, updated)? {
        analysis.record(Evidence::AffineMembers { factor, shift });
        return Ok(true);
    }
    have_same_ranking(analysis, [raw, updated], objective)
}

/// The members of `hypothesis`, which a statement gives as the result of `update`. Its `objective`
/// must be the one that remains after the history.
pub fn resolve_claimed_update(
    analysis: &AnalysisContext<'_>,
    update: &Update,
    hypothesis: &Value,
    objective: &Objective,
) -> Result<Hypothesis, Stop> {
    let problem = MaximinProblem::new(analysis, hypothesis, objective)?;
    let expected = &update.remaining_objective;
    if objective != expected {
        let name = analysis.get_name(hypothesis);
        return Err(Stop::invalid(format!(
            "expected {name} to be updated on the history, with the remaining objective {expected}"
        )));
    }
    Ok(Hypothesis::clone(&problem.hypothesis))
}

/// The positive factor and the shift that map each member of `raw` to that of `updated`, if any.
fn find_affine_map(
    analysis: &AnalysisContext<'_>,
    raw: &Hypothesis,
    updated: &Hypothesis,
) -> Result<Option<(Number, Number)>, Stop> {
    let pairs = raw.members.iter().zip(&updated.members);
    if raw.members.len() != updated.members.len()
        || raw.prefix_discount != updated.prefix_discount
        || pairs.clone().any(|(before, after)| {
            before.key != after.key || before.is_continuing() != after.is_continuing()
        })
    {
        return Ok(None);
    }
    let running_pair = pairs.clone().find(|(before, _)| before.is_continuing());
    let factor = running_pair
        .map_or(Number::one(), |(before, after)| &after.continuing_mass / &before.continuing_mass);
    let shift = updated.members[0].constant_return() - &factor * raw.members[0].constant_return();
    for (before, after) in pairs {
        let mass_residual = &after.continuing_mass - &factor * &before.continuing_mass;
        let offset_residual = after.constant_return() - &factor * before.constant_return() - &shift;
        if !analysis.cell().is_zero(&mass_residual)?
            || !analysis.cell().is_zero(&offset_residual)?
        {
            return Ok(None);
        }
    }
    Ok(Some((factor, shift)))
}
