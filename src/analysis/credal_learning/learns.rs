//! Whether a given policy, or family of policies, learns a class of credal sets.

use super::Evidence;
use super::class::{CredalClass, CredalSet};
use super::maximin_gain::solve_credal_set;
use crate::analysis::context::AnalysisContext;
use crate::analysis::credal::adapt_policy_to_members;
use crate::analysis::learnability::{
    ValueLimits, are_regrets_vanishing, compute_policy_limit, create_limit_objective,
};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::ModelClass;
use crate::math::Number;
use crate::model::{Objective, Stop, Value};

/// Whether the normalised regret of `agent` tends to 0 in each hypothesis of `models`. `discount`
/// is infinitesimally below 1 in the cell of `analysis`, and replaces that of the `declared`
/// objective.
///
/// Theorem: the worst case in a credal set tends to the worst of the limits in its finitely many
/// members.
pub fn is_learned_by(
    analysis: &AnalysisContext<'_>,
    models: &ModelClass,
    agent: &NamedPolicy,
    declared: &Objective,
    discount: Number,
) -> Result<bool, Stop> {
    let objective = &create_limit_objective(&models.models, declared, discount)?;
    let compute_limits = |(set, model): (&CredalSet, &Value)| {
        let agent = &adapt_policy_to_members(analysis, agent, model)?;
        let members = set.members.iter();
        let limits = members.map(|member| compute_policy_limit(analysis, agent, member, objective));
        let limits: Vec<Number> = limits.collect::<Result<_, _>>()?;
        let worst =
            declared.sense.opposite().find_first_best(limits, |limit| limit, analysis.cell())?;
        let solved = solve_credal_set(analysis, set, declared)?;
        analysis.record(Evidence::HypothesisGain(&solved));
        Ok(ValueLimits {
            name: solved.name,
            is_worst_case: true,
            policy_limit: worst.expect("a credal set has a member"),
            optimal_limit: solved.gain,
        })
    };
    let sets = CredalClass::from_models(analysis, models)?.sets;
    let limits = sets.iter().zip(&models.models).map(compute_limits);
    are_regrets_vanishing(analysis, agent, declared.sense, limits)
}
