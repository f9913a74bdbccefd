//! The Gittins index of a Markov reward process.

use std::sync::Arc;

use num_traits::One;

use super::context::AnalysisContext;
use super::rooted_environment::{InitialCondition, RootedEnvironment};
use super::{expected_return, optimality};
use crate::diagnostic::Diagnostic;
use crate::math::Real;
use crate::model::{Objective, RestartEnvironment, Sense, Stop, Value};

/// The index of `arm` is the normalised optimal value of its restart problem.
pub struct Evidence<'a> {
    pub arm: &'a RootedEnvironment,
    pub sense: Sense,
}

/// The best ratio, over stopping times τ ≥ 1, of the expected discounted payoff of `arm` before τ to
/// the expected discounted time before τ.
///
/// Theorem (Katehakis and Veinott): a policy that restarts the arm at each τ has the value
/// R / (1 - E[γ^τ]), where R is the expected discounted payoff before τ. The expected discounted
/// time is (1 - E[γ^τ]) / (1 - γ). Some such policy is optimal in the restart problem, so the index
/// is 1 - γ times that problem's optimal value.
pub fn compute_gittins_index(
    analysis: &AnalysisContext<'_>,
    arm: &RootedEnvironment,
    objective: &Objective,
) -> Result<Real, Stop> {
    check_preconditions(arm, objective)?;
    // This rejects a random initial observation.
    optimality::list_available_actions(analysis, arm)?;
    let starts = arm.list_initial_states(&analysis.evaluation)?;
    let restart_problem = RootedEnvironment {
        model: Value::tuple([arm.to_key(), Value::symbol("restart")]),
        name: format!("{} with restarts", arm.name),
        environment: Arc::new(RestartEnvironment::new(arm.environment.clone(), starts)),
        initial_condition: InitialCondition::Declared,
    };
    analysis.record(Evidence { arm, sense: objective.sense });
    let objective = Objective { is_normalized: true, ..objective.clone() };
    expected_return::compute_optimal_value(analysis, &restart_problem, &objective)
}

fn check_preconditions(arm: &RootedEnvironment, objective: &Objective) -> Result<(), Stop> {
    let (message, help) = if arm.environment.actions().len() != 1 {
        (
            format!("a Markov reward process, but the step of {} has an action", arm.name),
            "write `step { ... }` without an action",
        )
    } else if let Some(horizon) = objective.horizon {
        (format!("an infinite horizon, but the horizon is {horizon}"), "pass `horizon: forever`")
    } else if objective.discount.is_one() {
        ("a discount below 1, but the discount is 1".to_owned(), "pass a `discount:`")
    } else {
        return Ok(());
    };
    Err(Diagnostic::new(format!("`gittins_index` requires {message}")).with_help(help).into())
}
