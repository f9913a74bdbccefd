//! The reachable part of a controller, renumbered for display.

use crate::model::{Controller, Value, Worklist};

/// The nodes of a [`Controller`] that are reachable from its entries, in breadth-first order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ControllerView {
    /// The initial node for each initial observation.
    pub(super) entries: Vec<(Option<Value>, usize)>,
    pub(super) nodes: Vec<NodeView>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct NodeView {
    pub label: String,
    /// The action at each time step. The last one repeats.
    pub action_schedule: Vec<Value>,
    pub transitions: Vec<TransitionView>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct TransitionView {
    pub action: Value,
    pub observation: Value,
    pub target: usize,
}

impl ControllerView {
    /// Collects the nodes that `controller` reaches under its own actions.
    pub fn from_controller(controller: &Controller) -> ControllerView {
        // A node with an empty schedule behaves like a missing transition, so it is omitted.
        let has_schedule = |node: usize| !controller.nodes[node].schedule.is_empty();
        let mut visited = Worklist::default();
        let make_entry = |(observation, node): (&Value, &usize)| {
            (
                observation.as_list().ok().and_then(|observation| observation.first().cloned()),
                visited.insert(*node),
            )
        };
        let (entries, mut nodes) =
            (controller.initial_nodes.iter().map(make_entry).collect(), Vec::new());
        while let Some(node) = visited.pop().map(|index| &controller.nodes[index]) {
            let mut schedule = node.schedule.clone();
            while schedule.len() > 1 && schedule[schedule.len() - 2] == schedule[schedule.len() - 1]
            {
                schedule.pop();
            }
            let make_transition = |(step, target): (&Value, &usize)| match step {
                Value::Tuple(pair) if schedule.contains(&pair[0]) && has_schedule(*target) => {
                    let (action, observation) = (pair[0].clone(), pair[1].clone());
                    Some(TransitionView { action, observation, target: visited.insert(*target) })
                }
                _ => None,
            };
            let next = node.next.iter().filter_map(make_transition).collect();
            nodes.push(NodeView {
                label: node.label.clone(),
                action_schedule: schedule,
                transitions: next,
            });
        }
        ControllerView { entries, nodes }
    }
}

impl NodeView {
    /// Formats the action or, if it is time-dependent, each action with its first time step.
    pub fn format_schedule(&self) -> String {
        let mut time = 0;
        let format_run = |run: &[Value]| {
            let suffix = if time == 0 { String::new() } else { format!(" from step {time}") };
            time += run.len();
            format!("{}{suffix}", run[0])
        };
        self.action_schedule.chunk_by(Value::eq).map(format_run).collect::<Vec<_>>().join(", ")
    }

    /// Formats the observation of `transition`, preceded by its action if the node has several.
    pub fn format_transition_label(&self, transition: &TransitionView) -> String {
        match self.action_schedule.len() {
            1 => transition.observation.to_string(),
            _ => format!("({}, {})", transition.action, transition.observation),
        }
    }
}
