//! Whether a given policy, or family of policies, learns a class.

use num_traits::One;

use super::Evidence;
use crate::analysis::average_reward::{solve_belief_mdp, solve_chain};
use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::math::{Number, Real};
use crate::model::{Objective, Sense, Stop, Value};

/// The limits of two normalised values in one model, as the discount tends to 1.
pub struct ValueLimits {
    /// The name of the model.
    pub name: String,
    /// Whether the values are worst cases over the choices of an adversary.
    pub is_worst_case: bool,
    pub policy_limit: Number,
    pub optimal_limit: Number,
}

/// Whether the normalised regret of `agent` tends to 0 in each of `members`. `discount` is
/// infinitesimally below 1 in the cell of `analysis`, and replaces that of the `declared` objective.
/// `agent` may depend on it.
///
/// Theorem: in a finite MDP that does not depend on the discount, the optimal normalised value tends
/// to the optimal gain. So the regret tends to the difference between that gain and the limit of the
/// policy's normalised value. One member where this is not 0 refutes, even if others are undecided.
pub fn is_learned_by(
    analysis: &AnalysisContext<'_>,
    members: &[RootedEnvironment],
    agent: &NamedPolicy,
    declared: &Objective,
    discount: Number,
) -> Result<bool, Stop> {
    let models = members.iter().map(|rooted| &rooted.model);
    let objective = &create_limit_objective(models, declared, discount)?;
    let limits =
        members.iter().map(|rooted| compute_value_limits(analysis, agent, rooted, objective));
    are_regrets_vanishing(analysis, agent, objective.sense, limits)
}

/// The normalised infinite-horizon objective with `discount`, on which `models` must not depend.
pub fn create_limit_objective<'a>(
    models: impl IntoIterator<Item = &'a Value>,
    declared: &Objective,
    discount: Number,
) -> Result<Objective, Stop> {
    let (sense, discount_variables) = (declared.sense, discount.variables());
    if models.into_iter().any(|model| model.contains_variable(&discount_variables)) {
        return Err(Stop::invalid("the environments to learn must not depend on the discount"));
    }
    if declared.discount != discount && !declared.discount.is_constant() {
        return Err(Stop::undecided(format!(
            "a policy can depend on the discount {} only if the discount is itself a parameter",
            declared.discount
        )));
    }
    Ok(Objective { discount, is_normalized: true, ..Objective::new(sense) })
}

/// Whether the two limits are equal in each of `results`. One pair that differs refutes, even if
/// others are undecided.
pub fn are_regrets_vanishing(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    sense: Sense,
    results: impl Iterator<Item = Result<ValueLimits, Stop>>,
) -> Result<bool, Stop> {
    let (mut member_limits, mut undecided) = (Vec::new(), None);
    for result in results {
        match result {
            Err(error @ Stop::Undecided(_)) => undecided = undecided.or(Some(error)),
            limits => member_limits.push(limits?),
        }
    }
    for limits in &member_limits {
        let regret = &sense.compute_advantage(&limits.optimal_limit, &limits.policy_limit);
        if !analysis.cell().is_zero(regret)? {
            analysis.record(Evidence::NonzeroRegret { agent, sense, limits, regret });
            return Ok(false);
        }
    }
    if let Some(error) = undecided {
        return Err(error);
    }
    analysis.record(Evidence::VanishingRegret { agent, sense, limits: &member_limits });
    Ok(true)
}

/// The limits of the value of `agent` in `rooted`, and of the optimal value.
pub fn compute_value_limits(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<ValueLimits, Stop> {
    let policy_limit = compute_policy_limit(analysis, agent, rooted, objective)?;
    let optimal_limit = solve_belief_mdp(analysis, rooted, objective.sense)?.optimal_gain().clone();
    Ok(ValueLimits { name: rooted.name.clone(), is_worst_case: false, policy_limit, optimal_limit })
}

/// The limit of the normalised value of `agent`, as the discount of `objective` tends to 1.
///
/// Theorem: if the policy does not depend on the discount and induces a finite Markov chain, then
/// this limit is its gain.
pub fn compute_policy_limit(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Number, Stop> {
    if !depends_on_discount(agent, objective) {
        return Ok(solve_chain(analysis, agent, rooted)?.entry.compute_initial_gain());
    }
    let value = expected_return::compute_value(analysis, agent, rooted, objective)?;
    compute_return_limit(analysis, &value, agent, &rooted.name)
}

/// Whether `agent` depends on the discount of `objective`.
pub fn depends_on_discount(agent: &NamedPolicy, objective: &Objective) -> bool {
    agent.key.contains_variable(&(Number::one() - &objective.discount).variables())
}

/// The limit of `value`, which is the return of `agent` in the model named `model_name`.
pub fn compute_return_limit(
    analysis: &AnalysisContext<'_>,
    value: &Real,
    agent: &NamedPolicy,
    model_name: &str,
) -> Result<Number, Stop> {
    match value.as_number().map(|value| analysis.cell().compute_limit(value)).transpose()? {
        Some(Real::Exact(limit)) => Ok(limit),
        _ => Err(Stop::undecided(format!(
            "the value of {} in {model_name} has no known limit",
            agent.name
        ))),
    }
}
