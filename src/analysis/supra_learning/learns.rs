//! Whether a given policy, or family of policies, learns a class of supra-MDPs.

use super::hypothesis::compute_maximin_gain;
use super::learnable::solve_hypotheses;
use crate::analysis::context::AnalysisContext;
use crate::analysis::learnability::{
    ValueLimits, are_regrets_vanishing, compute_return_limit, compute_value_limits,
    create_limit_objective, depends_on_discount,
};
use crate::analysis::model_ref::ModelRef;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{ModelClass, RootedEnvironment};
use crate::analysis::stochastic_game::{compute_worst_case, compute_worst_case_gain};
use crate::math::Number;
use crate::model::{Objective, Stop, Value};

/// Whether the normalised infra-regret of `agent` tends to 0 in each model of `class`. `discount` is
/// infinitesimally below 1 in the cell of `analysis`, and replaces that of the `declared` objective.
/// `agent` may depend on it.
pub fn is_learned_by(
    analysis: &AnalysisContext<'_>,
    class: &ModelClass,
    agent: &NamedPolicy,
    declared: &Objective,
    discount: Number,
) -> Result<bool, Stop> {
    let objective = &create_limit_objective(&class.models, declared, discount)?;
    // One model with regret refutes, even if another is undecided.
    match solve_hypotheses(analysis, &class.models, objective.sense) {
        Ok(_) | Err(Stop::Undecided(_)) => {}
        Err(error) => return Err(error),
    }
    let limits = class.models.iter().map(|model| compute_limits(analysis, agent, model, objective));
    are_regrets_vanishing(analysis, agent, objective.sense, limits)
}

/// The limits of the worst case of `agent` in `model`, and of the maximin value.
fn compute_limits(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    model: &Value,
    objective: &Objective,
) -> Result<ValueLimits, Stop> {
    if let ModelRef::Environment(_) = ModelRef::from_value(model) {
        let rooted = RootedEnvironment::from_value(analysis, model)?;
        return compute_value_limits(analysis, agent, &rooted, objective);
    }
    let name = analysis.get_name(model);
    let optimal_limit = compute_maximin_gain(analysis, model, objective.sense)?;
    let policy_limit = if depends_on_discount(agent, objective) {
        let worst_case = compute_worst_case(analysis, agent, model, objective)?;
        compute_return_limit(analysis, &worst_case, agent, &name)?
    } else {
        compute_worst_case_gain(analysis, agent, model, objective.sense)?
    };
    Ok(ValueLimits { name, is_worst_case: true, policy_limit, optimal_limit })
}
