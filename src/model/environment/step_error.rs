//! Locates an error that a step raises.

use crate::diagnostic::Diagnostic;
use crate::model::core::{Environment, Stop, Value};

/// Adds `state`, `action` and the span of `environment` to an input error that a step raised.
#[cold]
pub(crate) fn attach_step_note(
    error: Stop,
    environment: &dyn Environment,
    state: &[Value],
    action: usize,
) -> Stop {
    let action = &environment.actions()[action];
    let note = match state {
        _ if environment.is_markov_chain() => {
            format!("in state {}", environment.describe_state(state))
        }
        [] => format!("with action {action}"),
        _ => format!("in state {}, with action {action}", environment.describe_state(state)),
    };
    error.map_diagnostic(|diagnostic| diagnostic.with_note(note).with_span(environment.span()))
}

/// The error for an `action` that is available in the first of `states` and not in the second,
/// which one history leaves possible.
pub fn make_hidden_availability_error(
    environment: &dyn Environment,
    action: usize,
    states: [Vec<Value>; 2],
) -> Stop {
    let action = &environment.actions()[action];
    let [enabled_state, disabled_state] = states.map(|state| environment.describe_state(&state));
    Diagnostic::new(format!("availability of action `{action}` depends on the hidden state"))
        .with_note(format!(
            "it is available in the hidden state {enabled_state}, but not in {disabled_state}"
        ))
        .with_help("make `require` depend only on the observed history")
        .with_span(environment.span())
        .into()
}
