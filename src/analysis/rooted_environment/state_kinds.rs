//! Rejects a state that cannot be one of a model's states, because of its kind.

use super::{RootedEnvironment, reachable};
use crate::analysis::context::AnalysisContext;
use crate::model::{Stop, Value, check_kind_among, find_kind_mismatch};

/// Returns an input error if one of `states` cannot be compared with any initial or reachable state
/// of the MDP `rooted`. Such a state would silently match none.
pub fn check_state_kinds<'v>(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    states: impl IntoIterator<Item = &'v Value>,
) -> Result<(), Stop> {
    let (environment, context) = (&rooted.environment, &analysis.evaluation);
    let starts = rooted.list_initial_states(context)?;
    // One state of each kind that has been found.
    let mut examples =
        Vec::from_iter(starts.first().map(|start| environment.observable_state(&start.state)));
    for state in states {
        context.budget.charge_work(10 * examples.len() as u64)?;
        let is_comparable = |other: &Value| find_kind_mismatch(state, other).is_none();
        if examples.iter().any(is_comparable) {
            continue;
        }
        let search = reachable::search_with_default_limit(analysis, rooted)?;
        let variables = starts.iter().map(|start| start.state.clone()).chain(search.iter_visited());
        let known_states: Vec<Value> =
            variables.map(|variables| environment.observable_state(&variables)).collect();
        context.budget.charge_work(20 * known_states.len() as u64)?;
        if search.is_exhaustive() {
            let note = format!("{} is not a state of {}", state.to_short_string(), rooted.name);
            check_kind_among(state, known_states.iter())
                .map_err(|error| error.map_diagnostic(|diagnostic| diagnostic.with_note(note)))?;
        }
        examples.push(state.clone());
    }
    Ok(())
}
