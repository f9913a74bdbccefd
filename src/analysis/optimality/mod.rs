//! Optimal values, optimality and regret, in one environment and under a prior.

mod action_values;
mod policy_improvement;
mod priors;
#[cfg(test)]
mod tests;

use super::average_reward;
use super::context::AnalysisContext;
use super::expected_return::{self, ExpectedReturn, SuboptimalAction};
use super::found_policy::substitute_witness;
use super::model_ref::is_policy_dependent;
use super::named_policy::NamedPolicy;
use super::policy_dependent;
use super::rooted_environment::{InitialOptions, RootedEnvironment, read_prior};
use crate::diagnostic::Diagnostic;
use crate::math::{Number, Real, Relation};
use crate::model::{History, Objective, Sense, Stop, Value};
pub use action_values::{
    compute_optimal_q_value, compute_q_value, list_available_actions, list_optimal_actions,
};
pub use policy_improvement::{Improvement, create_stationary_policy, improve_policy};
pub use priors::{compute_posterior, create_mixture};

pub enum Evidence<'a> {
    /// `agent` attains the optimal `value`.
    Optimal { agent: &'a NamedPolicy, value: &'a Real },
    /// `agent` has `value`, which is worse than `optimum`.
    Suboptimal { agent: &'a NamedPolicy, value: &'a Real, optimum: &'a Real },
    /// The optimum is finite, and the policy's return diverges.
    Divergent(&'a Diagnostic),
    SuboptimalAction {
        agent: &'a NamedPolicy,
        rooted: &'a RootedEnvironment,
        objective: &'a Objective,
        action: &'a SuboptimalAction,
    },
    /// The two values whose difference is the regret.
    Regret { agent: &'a NamedPolicy, value: &'a Real, optimum: &'a Real },
    /// The `mean` of `quantity` over each member with its weight.
    PriorMean { quantity: MeanQuantity, terms: &'a [(Value, Number, Real)], mean: &'a Real },
    /// The mean of the members' optimal values, and the optimal value of their mixture.
    LeastBayesRegret { informed: &'a Real, uninformed: &'a Real },
    /// Each member with its prior weight and its likelihood, and the probability of `history`.
    Posterior {
        history: &'a History,
        members: &'a [(Value, Number, Number)],
        probability: &'a Number,
    },
    PolicyImprovement {
        agent: &'a NamedPolicy,
        actions: &'a [Value],
        improvements: &'a [Improvement],
    },
}

#[derive(Clone, Copy)]
pub enum MeanQuantity {
    Regret,
    OptimalValue,
}

/// The expected return of `agent` in `mu`, which may be policy-dependent.
pub fn compute_value(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    mu: &Value,
    initial: InitialOptions<'_>,
    objective: &Objective,
) -> Result<Real, Stop> {
    let agent = &substitute_witness(analysis, agent, mu, initial, objective)?;
    let rooted = initial.apply_to(analysis, RootedEnvironment::for_policy(analysis, agent, mu)?)?;
    compute_return(analysis, agent, &rooted, objective)?.into_finite()
}

/// The expected return of `agent` in `rooted`, or its gain if `objective` is the long-run average.
fn compute_return(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<ExpectedReturn, Stop> {
    if objective.is_average {
        let gain = average_reward::compute_gain(analysis, agent, rooted)?;
        return Ok(ExpectedReturn::Finite(gain.into()));
    }
    expected_return::compute_return(analysis, agent, rooted, objective)
}

/// The optimal expected return in `mu`, which may be policy-dependent.
pub fn compute_optimal_value(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    initial: InitialOptions<'_>,
    objective: &Objective,
) -> Result<Real, Stop> {
    if objective.is_average {
        let rooted = initial.read_environment(analysis, mu)?;
        return Ok(average_reward::compute_initial_gain(analysis, &rooted, objective.sense)?.into());
    }
    if is_policy_dependent(mu) {
        return policy_dependent::compute_optimal_value(analysis, mu, initial, objective);
    }
    let rooted = initial.read_environment(analysis, mu)?;
    match expected_return::compute_optimal_value(analysis, &rooted, objective) {
        Err(Stop::Imprecise) => {
            let attained = priors::try_information_relaxation(analysis, &rooted, objective)?;
            attained.map(|result| result.value).ok_or(Stop::Imprecise)
        }
        result => result,
    }
}

/// A policy's expected return in one environment, with the optimal value there.
struct ValueComparison {
    rooted: RootedEnvironment,
    value: ExpectedReturn,
    optimum: Real,
}

impl ValueComparison {
    fn new(
        analysis: &AnalysisContext<'_>,
        agent: &NamedPolicy,
        mu: &Value,
        initial: InitialOptions<'_>,
        objective: &Objective,
    ) -> Result<ValueComparison, Stop> {
        let agent = &substitute_witness(analysis, agent, mu, initial, objective)?;
        let rooted =
            initial.apply_to(analysis, RootedEnvironment::for_policy(analysis, agent, mu)?)?;
        let optimum = compute_optimal_value(analysis, mu, initial, objective)?;
        let value = compute_return(analysis, agent, &rooted, objective)?;
        // In a plain environment some deterministic policy is optimal among all policies.
        if let (ExpectedReturn::Finite(value), true) = (&value, is_policy_dependent(mu))
            && value.compare(objective.sense.improvement_relation(), &optimum, analysis.cell())?
        {
            return Err(match initial.after {
                None => agent.make_exceeds_optimum_error(&rooted.name),
                Some(history) => Stop::invalid(format!(
                    "{} exceeds the optimal value of {} after {history}, which ranges only over the \
                     policies that the objective admits and that may produce this history",
                    agent.name, rooted.name
                )),
            });
        }
        Ok(ValueComparison { rooted, value, optimum })
    }
}

/// How much worse `value` is than `optimum`.
///
/// `optimum` must be optimal over a set of policies that includes the one with `value`. The
/// difference is then non-negative, so bounds on it are clamped at 0.
pub fn compute_optimality_gap(
    analysis: &AnalysisContext<'_>,
    sense: Sense,
    optimum: &Real,
    value: &Real,
) -> Result<Real, Stop> {
    let (greater, lesser) =
        if sense == Sense::Reward { (optimum, value) } else { (value, optimum) };
    Ok(match greater.sub(lesser, analysis.cell())? {
        // Bounds may overlap, but no regret is negative.
        bounds @ Real::Enclosure(..) => bounds.max(&Number::default().into(), analysis.cell())?,
        exact => exact,
    })
}

/// Whether the expected return of `agent` in `mu` equals the optimal value. A policy whose return
/// diverges unfavourably is not optimal, since the optimal value is finite.
pub fn is_optimal(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    mu: &Value,
    initial: InitialOptions<'_>,
    objective: &Objective,
) -> Result<bool, Stop> {
    let ValueComparison { rooted, value, optimum } =
        &ValueComparison::new(analysis, agent, mu, initial, objective)?;
    match value {
        ExpectedReturn::Finite(value)
            if value.compare(Relation::Equal, optimum, analysis.cell())? =>
        {
            analysis.record(Evidence::Optimal { agent, value: optimum });
            return Ok(true);
        }
        ExpectedReturn::Finite(value) => {
            analysis.record(Evidence::Suboptimal { agent, value, optimum })
        }
        ExpectedReturn::Diverges(diagnostic) => analysis.record(Evidence::Divergent(diagnostic)),
    }
    if !objective.is_average
        && analysis.should_search_counterexample()
        && !is_policy_dependent(mu)
        && let Some(action) =
            &expected_return::find_suboptimal_action(analysis, agent, rooted, objective)?
    {
        analysis.record(Evidence::SuboptimalAction { agent, rooted, objective, action });
    }
    Ok(false)
}

/// Whether `agent` is optimal in the plain environment in which `policy_at` reads `agent`.
pub fn is_ratifiable(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    mu: &Value,
    initial: InitialOptions<'_>,
    objective: &Objective,
) -> Result<bool, Stop> {
    if is_policy_dependent(mu) {
        analysis.record(policy_dependent::Evidence::FixedPrediction(agent));
    }
    let fixed = policy_dependent::fix_prediction(analysis, agent, mu)?;
    is_optimal(analysis, agent, &fixed, initial, objective)
}

/// The shortfall of `agent` from the optimal value of `mu`.
pub fn compute_regret(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    mu: &Value,
    initial: InitialOptions<'_>,
    objective: &Objective,
) -> Result<Real, Stop> {
    let ValueComparison { value, optimum, .. } =
        ValueComparison::new(analysis, agent, mu, initial, objective)?;
    let value = &value.into_finite()?;
    analysis.record(Evidence::Regret { agent, value, optimum: &optimum });
    compute_optimality_gap(analysis, objective.sense, &optimum, value)
}

/// The mean under `prior` of the regret of `agent`.
pub fn compute_bayes_regret(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    prior: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    compute_prior_mean(analysis, prior, MeanQuantity::Regret, |mu| {
        let ValueComparison { value, optimum, .. } =
            ValueComparison::new(analysis, agent, mu, InitialOptions::default(), objective)?;
        compute_optimality_gap(analysis, objective.sense, &optimum, &value.into_finite()?)
    })
}

/// The least Bayes regret of any policy under `prior`.
///
/// A policy's mean expected return under a prior is its expected return in the mixture. So the least
/// Bayes regret is the mean of the members' optimal values less the mixture's optimal value.
pub fn compute_least_bayes_regret(
    analysis: &AnalysisContext<'_>,
    prior: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    let compute_optimum =
        |mu: &Value| compute_optimal_value(analysis, mu, InitialOptions::default(), objective);
    let informed =
        &compute_prior_mean(analysis, prior, MeanQuantity::OptimalValue, compute_optimum)?;
    let uninformed = &compute_optimum(&create_mixture(analysis, prior)?)?;
    analysis.record(Evidence::LeastBayesRegret { informed, uninformed });
    compute_optimality_gap(analysis, objective.sense, informed, uninformed)
}

fn compute_prior_mean(
    analysis: &AnalysisContext<'_>,
    prior: &Value,
    quantity: MeanQuantity,
    compute_term: impl Fn(&Value) -> Result<Real, Stop>,
) -> Result<Real, Stop> {
    let (mut mean, mut terms, cell) = (Real::from(Number::default()), Vec::new(), analysis.cell());
    for (member, weight) in read_prior(prior, cell)? {
        let term = compute_term(&member)?;
        mean = mean.add(&term.mul(&weight.clone().into(), cell)?, cell)?;
        terms.push((member, weight, term));
    }
    analysis.record(Evidence::PriorMean { quantity, terms: &terms, mean: &mean });
    Ok(mean)
}
