//! The options `from:` and `after:`, which replace an environment's initial distribution.

use num_traits::One;

use super::{InitialCondition, RootedEnvironment, reachable};
use crate::analysis::context::AnalysisContext;
use crate::math::Number;
use crate::model::{Stop, Value, Weighted, read_distribution};

/// The values of a query's `from:` and `after:`.
#[derive(Clone, Copy, Default)]
pub struct InitialOptions<'a> {
    pub from: Option<&'a Value>,
    pub after: Option<&'a Value>,
}

impl InitialOptions<'_> {
    /// `rooted` at the initial condition that the options give.
    pub fn apply_to(
        self,
        analysis: &AnalysisContext<'_>,
        rooted: RootedEnvironment,
    ) -> Result<RootedEnvironment, Stop> {
        let initial_condition = match (self.from, self.after) {
            (Some(_), Some(_)) => return Err(Stop::invalid("give `from:` or `after:`, not both")),
            (Some(states), None) => {
                InitialCondition::Distribution(read_initial_states(analysis, &rooted, states)?)
            }
            (None, Some(history)) => {
                InitialCondition::AfterHistory(rooted.read_history(history, &analysis.evaluation)?)
            }
            (None, None) => InitialCondition::Declared,
        };
        Ok(RootedEnvironment { initial_condition, ..rooted })
    }

    /// The plain environment that `value` holds, at the initial condition that the options give.
    pub fn read_environment(
        self,
        analysis: &AnalysisContext<'_>,
        value: &Value,
    ) -> Result<RootedEnvironment, Stop> {
        self.apply_to(analysis, RootedEnvironment::from_value(analysis, value)?)
    }
}

/// Reads the `value` of `from:`, which is a state or a distribution over states.
fn read_initial_states(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    value: &Value,
) -> Result<Weighted<Vec<Value>>, Stop> {
    let states = match is_distribution(analysis, rooted, value)? {
        true => read_distribution(value, analysis.cell())?,
        false => vec![(value.clone(), Number::one())],
    };
    let read_entry =
        |(state, probability)| Ok((read_live_state(analysis, rooted, &state)?, probability));
    states.into_iter().map(read_entry).collect()
}

/// Whether the `value` of `from:` is a distribution. In a model with states that are tables, a table
/// is one only if it is not a visited state, and each of its keys is a visited state or a table.
fn is_distribution(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    value: &Value,
) -> Result<bool, Stop> {
    let Value::Table(table) = value else { return Ok(false) };
    rooted.require_mdp("naming a state")?;
    if rooted.environment.has_state_list() {
        return Ok(true);
    }
    let is_table = |value: &Value| matches!(value, Value::Table(_));
    let reachable = reachable::search_with_default_limit(analysis, rooted)?;
    let visited: Vec<Value> =
        reachable.iter_visited().map(|state| rooted.environment.observable_state(&state)).collect();
    let is_state = |key: &Value| is_table(key) || visited.contains(key);
    Ok(!visited.iter().any(is_table)
        || (!visited.contains(value)
            && !table.is_empty()
            && table.iter().all(|(key, _)| is_state(key))))
}

/// The variables of the MDP state `name`, which must not be terminal.
pub fn read_live_state(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    name: &Value,
) -> Result<Vec<Value>, Stop> {
    rooted.require_mdp("specifying a state")?;
    let state = rooted.environment.resolve_state(name, &analysis.evaluation)?;
    reachable::check_not_terminal(analysis, rooted, &state)?;
    Ok(state)
}

/// The steps of `horizon` that remain after a history of `step_count` steps.
pub fn compute_remaining_steps(horizon: usize, step_count: usize) -> Result<usize, Stop> {
    horizon.checked_sub(step_count).ok_or_else(|| {
        Stop::invalid(format!(
            "the history has {step_count} steps, more than the horizon of {horizon}"
        ))
    })
}
