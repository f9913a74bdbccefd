//! Solutions as JSON. `docs/command-line.md` gives the schema.

use serde_json::{Value as Json, json};

use super::{SolutionReport, StateSolution, StateValue};
use crate::model::Value;
use crate::parallel::map_in_parallel;
use crate::render::ControllerView;
use crate::render::controller::{NodeView, TransitionView};
use crate::render::value::{encode_number, encode_value, format_json_document};

/// Renders the JSON document of `rlproof solve`.
pub fn render_solutions_json(solutions: &[SolutionReport]) -> String {
    format_json_document(
        "rlproof solution",
        json!({ "solutions": solutions.iter().map(encode_solution).collect::<Json>() }),
    )
}

fn encode_solution(solution: &SolutionReport) -> Json {
    let objective = &solution.objective;
    let mut object = json!({
        "model": solution.model_name,
        "objective": {
            "sense": objective.sense.to_string(),
            "discount": encode_number(&objective.discount.clone().into()),
            "horizon": objective.horizon,
            "average": objective.is_average,
            "normalized": objective.is_normalized,
            "deterministic": objective.is_deterministic,
        },
        "assumptions": solution.assumptions,
        "condition": solution.condition,
        "value": solution.value.as_ref().map(encode_number),
        "is_maximin": solution.is_maximin,
        "actions": solution.actions.as_deref().map(encode_values),
        "states": solution.states.as_ref().map(|states| encode_states(states)),
        "controller": solution.controller.as_ref().map(encode_controller),
        "policy": solution.policy,
        "omissions": solution.omissions,
    });
    if let Some(name) = &solution.evaluated_policy {
        object["evaluated_policy"] = json!(name);
    }
    if !solution.terminal_states.is_empty() {
        let states = solution.terminal_states.iter().map(StateSolution::from_terminal_state);
        object["terminal_states"] = states.map(|state| encode_state(&state)).collect();
    }
    if !solution.steps.is_empty() {
        object["steps"] = solution.steps.iter().map(|step| encode_states(step)).collect();
    }
    if let Some(from) = &solution.from {
        object["from"] = encode_value(from);
    }
    object
}

fn encode_values(values: &[Value]) -> Json {
    values.iter().map(encode_value).collect()
}

/// Encodes `states`, in parallel if there are unreduced fractions, whose reduction dominates the
/// time.
fn encode_states(states: &[StateSolution]) -> Vec<Json> {
    match states
        .iter()
        .any(|state_solution| matches!(state_solution.value, StateValue::Unreduced(_)))
    {
        true => map_in_parallel(states, encode_state),
        false => states.iter().map(encode_state).collect(),
    }
}

fn encode_state(state_solution: &StateSolution) -> Json {
    let mut object = json!({
        "state": encode_value(&state_solution.state),
        "value": encode_number(&state_solution.value.to_exact()),
        "actions": encode_values(&state_solution.actions),
    });
    if !state_solution.action_probabilities.is_empty() {
        let probabilities = state_solution.action_probabilities.iter().cloned();
        object["probabilities"] = probabilities.map(|exact| encode_number(&exact.into())).collect();
    }
    object
}

fn encode_controller(view: &ControllerView) -> Json {
    let encode_entry = |(observation, node): &(Option<Value>, usize)| {
        let observation = observation.as_ref().map(encode_value);
        json!({ "seen": observation, "node": node })
    };
    let encode_transition = |step: &TransitionView| {
        let (action, observation) = (encode_value(&step.action), encode_value(&step.observation));
        json!({ "action": action, "observation": observation, "node": step.target })
    };
    let encode_node = |node: &NodeView| {
        let next: Json = node.transitions.iter().map(encode_transition).collect();
        json!({ "label": node.label, "plan": encode_values(&node.action_schedule), "next": next })
    };
    json!({
        "entries": view.entries.iter().map(encode_entry).collect::<Json>(),
        "nodes": view.nodes.iter().map(encode_node).collect::<Json>(),
    })
}
