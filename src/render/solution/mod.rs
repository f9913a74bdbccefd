//! Renders the result of `rlproof solve` as text, JSON or SVG.

mod action_direction;
mod grid;
mod json;
mod state_value;
mod steps;
mod text;

pub use action_direction::ActionDirection;
pub use json::render_solutions_json;
pub use state_value::StateValue;
pub use text::render_solutions_text;

use super::ControllerView;
use crate::math::{Number, Real};
use crate::model::{Objective, Value};

/// The optimal values and actions of a model in one region of the parameter space.
#[derive(Clone, Debug, PartialEq)]
pub struct SolutionReport {
    /// The model's name.
    pub model_name: String,
    /// The objective that is optimised.
    pub objective: Objective,
    /// The assumptions made when the model was loaded.
    pub assumptions: Vec<String>,
    /// The condition that defines the region; `None` for the entire parameter space.
    pub condition: Option<String>,
    /// The state or distribution that replaces the model's initial distribution.
    pub from: Option<Value>,
    /// The optimal value of the initial distribution, or certified bounds on it; `None` if there is
    /// no initial distribution.
    pub value: Option<Real>,
    /// Whether the model is a hypothesis, so that `value` is the maximin value.
    pub is_maximin: bool,
    /// The name of the policy that the values and actions belong to, unless they are the optimal ones.
    pub evaluated_policy: Option<String>,
    /// Whether the model has no actions.
    pub is_markov_chain: bool,
    /// Every optimal first action, if they were determined and there is no state table.
    pub actions: Option<Vec<Value>>,
    /// The solution for each state of an MDP, if the states can be enumerated.
    pub states: Option<Vec<StateSolution>>,
    /// The states in which episodes end, other than those in `states`. Their value is 0.
    pub terminal_states: Vec<Value>,
    /// With a finite horizon, the solution for each state at each time step.
    pub steps: Vec<Vec<StateSolution>>,
    /// The names of the state's variables, if they have names.
    pub variable_names: Vec<String>,
    /// The direction of each action, if the states form a grid.
    pub action_directions: Vec<ActionDirection>,
    /// An optimal controller for a POMDP, if one is certified.
    pub controller: Option<ControllerView>,
    /// The description of an optimal policy that is not a controller, such as a mixed policy.
    pub policy: Option<String>,
    /// Each result that could not be computed, with the reason.
    pub omissions: Vec<String>,
    /// Whether tighter bounds could determine an omitted result.
    pub needs_refinement: bool,
}

/// The optimal value and actions of one state of an MDP.
#[derive(Clone, Debug, PartialEq)]
pub struct StateSolution {
    /// The state.
    pub state: Value,
    /// The optimal value of `state` over the full horizon.
    pub value: StateValue,
    /// Every optimal action, or every action that the evaluated policy may take.
    pub actions: Vec<Value>,
    /// The probability of each of `actions` under the evaluated policy, if there is one.
    pub action_probabilities: Vec<Number>,
}

impl StateSolution {
    /// The solution with these optimal `actions`.
    pub fn new(state: Value, value: StateValue, actions: Vec<Value>) -> StateSolution {
        StateSolution { state, value, actions, action_probabilities: Vec::new() }
    }

    /// The solution of a terminal state, which has no actions.
    fn from_terminal_state(state: &Value) -> StateSolution {
        StateSolution::new(state.clone(), StateValue::Reduced(Real::from(0)), Vec::new())
    }

    fn format_actions(&self) -> String {
        let format_entry = |(action, probability)| format!("{action}: {probability}");
        let entries = self.actions.iter().zip(&self.action_probabilities).map(format_entry);
        match self.action_probabilities.len() {
            0 | 1 => join_values(&self.actions),
            _ => entries.collect::<Vec<_>>().join(", "),
        }
    }
}

impl SolutionReport {
    /// Whether the optimal value is known only by bounds.
    pub fn has_bounds(&self) -> bool {
        self.value.as_ref().is_some_and(Real::has_bounds)
    }

    /// Renders the grid of values with an arrow for every optimal action, if the states are integer
    /// pairs.
    pub fn render_grid_svg(&self) -> Option<String> {
        grid::Grid::from_solution(self).map(|grid| grid.to_svg(&self.format_caption()))
    }

    /// Returns one line with the model and the objective, and one with `condition` if there is one.
    pub fn format_caption(&self) -> Vec<String> {
        let policy_suffix = self.evaluated_policy.as_ref().map(|name| format!(" under {name}"));
        let heading =
            format!("{}{}: {}", self.model_name, policy_suffix.unwrap_or_default(), self.objective);
        std::iter::once(heading)
            .chain(self.condition.iter().map(|condition| format!("for {condition}")))
            .collect()
    }
}

fn join_values(values: &[Value]) -> String {
    values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ")
}
