//! The optimal values and actions of an MDP at each time step of a finite horizon.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::model::SelectedModel;
use crate::claims::Scope;
use crate::math::Number;
use crate::model::{Objective, QueryId, QueryOption, Stop, Table, Value};
use crate::render::{StateSolution, StateValue};

/// The maximum product of the number of states and the horizon.
const MAX_ENTRY_COUNT: usize = 20_000;

/// The solution of every state at each time step, from the first. Each step is one sweep from the
/// values of the next, so the cost is linear in `horizon`.
pub(super) fn solve_steps(
    scope: &Scope<'_>,
    model: &SelectedModel,
    objective: &Objective,
    states: &[Value],
    horizon: usize,
) -> Result<Vec<Vec<StateSolution>>, Stop> {
    let state_count = states.len();
    if state_count.saturating_mul(horizon) > MAX_ENTRY_COUNT {
        return Err(Stop::undecided(format!(
            "{state_count} states at {horizon} steps exceed {MAX_ENTRY_COUNT} entries"
        )));
    }
    let (mdp, cell) = ([model.build_query_argument(scope)?], scope.context.cell);
    let shown_states: FxHashSet<&Value> = states.iter().collect();
    let (mut steps, mut next_values) = (Vec::new(), None);
    for _ in 0..horizon {
        let mut options = vec![
            (QueryOption::Discount, objective.discount.clone().into()),
            (QueryOption::Horizon, 1usize.into()),
            (QueryOption::Normalized, Value::Bool(false)),
        ];

        options.extend(next_values.map(|values: Table| (QueryOption::Terminal, values.into())));
        let q_table = scope.evaluate_query(QueryId::OptimalActionValues, &mdp, &options)?;
        let (mut values, mut step) = (Table::default(), Vec::new());
        for (state, q_values) in group_by_state(&q_table)? {
            let best = objective.sense.find_first_best(&q_values, |entry| entry.1, cell)?;
            let value = best.map(|entry| entry.1.clone()).unwrap_or_default();
            let mut actions = Vec::new();
            for (action, q_value) in q_values {
                actions.extend(cell.is_zero(&(q_value - &value))?.then(|| action.clone()));
            }
            let scaled = StateValue::Reduced((&value * objective.normalization_factor()).into());
            if shown_states.contains(state) {
                step.push(StateSolution::new(state.clone(), scaled, actions));
            }
            values.push(state.clone(), value.into(), cell)?;
        }
        if model.from.is_some() && step.len() < state_count {
            return Err(Stop::undecided(
                "`--from` leads to states that the model's start does not",
            ));
        }
        steps.push(step);
        next_values = Some(values);
    }
    steps.reverse();
    Ok(steps)
}

/// For each state, its actions with their Q-values.
type QValuesByState<'a> = IndexMap<&'a Value, Vec<(&'a Value, &'a Number)>>;

fn group_by_state(q_table: &Value) -> Result<QValuesByState<'_>, Stop> {
    let Value::Table(q_table) = q_table else { return Err(q_table.make_type_error("a table")) };
    let mut groups = QValuesByState::default();
    for (key, q_value) in q_table.iter() {
        let Value::Tuple(pair) = key else { return Err(key.make_type_error("a pair")) };
        groups.entry(&pair[0]).or_default().push((&pair[1], q_value.as_number()?));
    }
    Ok(groups)
}
