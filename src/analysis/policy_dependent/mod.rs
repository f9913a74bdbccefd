//! Environments that read the agent's policy through `policy_at`.
//!
//! A partial policy fixes the results of `policy_at`. With the agent constrained to agree with it,
//! what remains is an ordinary decision problem.

mod causal;
mod induction;
mod optimum;
mod problem;
mod pseudocausal;
mod randomised;
mod stationary;
mod stochastic_policy;
#[cfg(test)]
mod tests;
mod unknown_probabilities;

use std::rc::Rc;
use std::sync::Arc;

use super::context::AnalysisContext;
use super::model_ref::{ModelRef, is_policy_dependent};
use super::named_policy::NamedPolicy;
use super::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::math::{Cell, Extremum, Number, Real, Variable};
use crate::model::hypothesis::{PartialPolicy, Predictor};
use crate::model::trace_equivalence::TraceDifference;
use crate::model::{Environment, History, Object, Recipe, Sense, Stop, Value};
pub use causal::is_causal;
pub use induction::HistoryOptimum;
pub use optimum::{compute_optimal_value, find_optimal_policy};
pub use problem::PolicyDependentProblem;
pub use pseudocausal::is_pseudocausal;
pub use randomised::PredictedHistories;
pub use stationary::{find_stationary_optimum, has_stationary_optimum};
pub use stochastic_policy::extend_partial_policy;
pub use unknown_probabilities::Optimum;

/// The maximum number of histories that [`format_decisions`] lists.
const MAX_DECISIONS: usize = 8;

/// What the analyses of a policy-dependent environment establish.
pub enum Evidence<'a> {
    /// The optimal value of `problem` under each deterministic partial policy.
    DeterministicValues {
        problem: &'a PolicyDependentProblem,
        values: &'a [(Arc<PartialPolicy>, Real)],
    },
    /// The optimal value in each cell, as a function of the unknown action probabilities.
    PiecewiseValue(&'a [(Cell, Number)]),
    /// The `optimum` of that function, which has one `variable`.
    UnivariateOptimum { sense: Sense, variable: &'a Variable, optimum: &'a Extremum },
    /// Some policy attains this value, and no piece of that function is better.
    AttainedBound(&'a Number),
    /// The optimum after each history whose decision is read, by backward induction.
    Induction(&'a [Rc<HistoryOptimum>]),
    /// `policy` is optimal among the stationary policies, which decide at `observation_count`
    /// observations.
    StationaryOptimum {
        observation_count: usize,
        is_deterministic: bool,
        policy: Option<&'a Value>,
    },
    /// Every `policy_at` reads this policy, whichever policy acts.
    FixedPrediction(&'a NamedPolicy),
    /// The environment or hypothesis with this name does not read the policy.
    PolicyIndependent(&'a str),
    /// No two of the deterministic partial policies violate causality.
    Causal { partial_policy_count: usize },
    /// Two policies that extend `partial_policies` take the actions of `difference`.
    NotCausal { partial_policies: [&'a PartialPolicy; 2], difference: &'a TraceDifference },
    /// No two of the deterministic partial policies violate pseudocausality.
    Pseudocausal { partial_policy_count: usize },
    /// Two policies that extend `partial_policies` agree on the histories that are possible under
    /// the first, and yet their outcomes have this `difference`.
    NotPseudocausal { partial_policies: [&'a PartialPolicy; 2], difference: &'a TraceDifference },
}

/// The predictor of `mu`, which must be a policy-dependent environment.
pub fn create_predictor(analysis: &AnalysisContext<'_>, mu: &Value) -> Result<Predictor, Stop> {
    let ModelRef::PolicyDependent(environment) = ModelRef::from_value(mu) else {
        return Err(mu.make_type_error("an environment that reads the policy"));
    };
    Predictor::new(environment.clone(), &analysis.evaluation)
}

/// The plain environment in which `policy_at` reads `partial_policy`, and the agent must agree
/// with it. `predictor` is that of `mu`.
pub fn constrain_to_partial_policy(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    predictor: &Predictor,
    partial_policy: &Arc<PartialPolicy>,
) -> RootedEnvironment {
    RootedEnvironment {
        model: Value::tuple([Value::symbol("obey"), mu.clone(), partial_policy.to_key()]),
        name: analysis.get_name(mu),
        environment: predictor.constrain_to_partial_policy(partial_policy),
        initial_condition: InitialCondition::Declared,
    }
}

/// The plain environment in which `policy_at` reads `agent`. It is `mu` if that is not
/// policy-dependent.
pub fn fix_prediction(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    mu: &Value,
) -> Result<Value, Stop> {
    if !is_policy_dependent(mu) {
        return Ok(mu.clone());
    }
    let environment = RootedEnvironment::for_policy(analysis, agent, mu)?.environment;
    Ok(create_specialized_value(analysis, mu, &agent.key, environment))
}

/// The value for `environment`, which is `mu` under the policy or partial policy `policy_key`.
pub fn create_specialized_value(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    policy_key: &Value,
    environment: Arc<dyn Environment>,
) -> Value {
    let captures = vec![mu.clone(), policy_key.clone()];
    let recipe = Recipe { captures, ..Recipe::built_in(&analysis.get_name(mu), &[]) };
    Object::environment_from_recipe(recipe, environment).into()
}

/// A deterministic `partial_policy`, as a table from histories to actions.
pub fn format_partial_policy(partial_policy: &PartialPolicy) -> String {
    format_decisions(partial_policy.decisions().map(|(history, actions)| (history, &actions[0].0)))
}

/// `decisions` as a table from histories to actions, truncated after [`MAX_DECISIONS`] entries.
pub fn format_decisions<'a>(decisions: impl Iterator<Item = (&'a History, &'a Value)>) -> String {
    let entries = decisions.map(|(history, action)| format!("{history}: {action}"));
    let mut entries: Vec<String> = entries.take(MAX_DECISIONS + 1).collect();
    entries.iter_mut().skip(MAX_DECISIONS).for_each(|entry| *entry = "…".to_owned());
    format!("{{{}}}", entries.join(", "))
}
