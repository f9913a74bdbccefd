//! Deterministic finite-state controllers.

use std::any::Any;

use num_traits::One;

use crate::math::{Cell, Number};
use crate::model::core::{
    Context, Decision, History, Policy, Stop, SymbolicMap, Value, View, Weighted,
};
use crate::model::mdp::NodeId;

/// One node of a [`Controller`].
#[derive(Clone, Debug, Default)]
pub struct ControllerNode {
    /// The node's label in diagrams and proofs.
    pub label: String,
    /// The action at each time. The last repeats, and an empty schedule takes the first available
    /// action.
    pub schedule: Vec<Value>,
    /// The successor node for each possible (action, observation).
    pub next: SymbolicMap<usize>,
}

impl ControllerNode {
    /// A node with no transitions.
    pub fn new(label: String, schedule: Vec<Value>) -> ControllerNode {
        ControllerNode { label, schedule, next: SymbolicMap::default() }
    }

    /// Sets the successor for `action` and `observation` to `next`.
    pub fn add_transition(
        &mut self,
        action: &Value,
        observation: &Value,
        next: usize,
        cell: &Cell,
    ) -> Result<(), Stop> {
        *self.next.entry(Value::tuple([action.clone(), observation.clone()]), cell)? = next;
        Ok(())
    }
}

/// A policy that changes node on each observation. After a history for which it has no node, it
/// takes the first available action.
#[derive(Clone, Debug, Default)]
pub struct Controller {
    /// The initial node, keyed by a list of the initial observation. The empty list matches any
    /// observation.
    pub initial_nodes: SymbolicMap<usize>,
    /// The nodes.
    pub nodes: Vec<ControllerNode>,
    /// The number of steps during which some schedule depends on the time.
    pub horizon: usize,
}

const NOT_STARTED: i64 = -1;
const NO_NODE: i64 = -2;

fn encode_memory(node: i64, time: i64) -> Value {
    Value::tuple([node.into(), time.into()])
}

fn decode_memory(memory: &Value) -> (i64, i64) {
    let Value::Tuple(pair) = memory else { return (NO_NODE, 0) };
    let read_integer =
        |value: &Value| value.as_number().ok().and_then(Number::to_i64).unwrap_or(NO_NODE);
    (read_integer(&pair[0]), read_integer(&pair[1]))
}

/// Makes `schedule` take `action` from `time` on. The last action repeats, so only changes are
/// stored. Successive calls must have ascending times.
pub fn extend_schedule<Action: Clone + PartialEq>(
    schedule: &mut Vec<Action>,
    time: usize,
    action: &Action,
) {
    match schedule.last().cloned() {
        Some(last) if last == *action => return,
        Some(last) => schedule.resize(time, last),
        None => {}
    }
    schedule.push(action.clone());
}

impl Controller {
    /// The controller of `nodes` with these [`initial_nodes`](Controller::set_initial_node). It counts steps
    /// for as long as some schedule changes.
    pub fn new(
        nodes: Vec<ControllerNode>,
        initial_nodes: Vec<(Option<Value>, NodeId)>,
        cell: &Cell,
    ) -> Result<Controller, Stop> {
        let horizon =
            nodes.iter().map(|node| node.schedule.len().saturating_sub(1)).max().unwrap_or(0);
        let mut controller = Controller { nodes, horizon, ..Controller::default() };
        for (observation, node) in initial_nodes {
            controller.set_initial_node(observation, node.index(), cell)?;
        }
        Ok(controller)
    }

    /// The policy that takes the actions of `history`, and then acts as `self` does from its start.
    /// `history` must determine the initial observation of `self`.
    pub fn prepend_history(mut self, history: &History, cell: &Cell) -> Result<Controller, Stop> {
        let delay = history.steps.len();
        for node in self.nodes.iter_mut().filter(|node| node.schedule.len() > 1) {
            node.schedule.splice(..0, vec![node.schedule[0].clone(); delay]);
        }
        self.horizon += if self.horizon > 0 { delay } else { 0 };
        let initial_nodes = std::mem::take(&mut self.initial_nodes);
        let initial_node = initial_nodes
            .get(&Value::list([]), cell)?
            .or(initial_nodes.get_index(0).map(|(_, node)| node));
        let mut next = initial_node.copied().unwrap_or(self.nodes.len());
        for (time, (action, observation)) in history.steps.iter().enumerate().rev() {
            let (label, schedule) = (format!("step {}", time + 1), vec![action.clone()]);
            let mut node = ControllerNode::new(label, schedule);
            node.add_transition(action, observation, next, cell)?;
            next = self.nodes.len();
            self.nodes.push(node);
        }
        self.set_initial_node(None, next, cell)?;
        Ok(self)
    }

    /// Makes `node` the initial node for the initial `observation`, or the default if that is
    /// `None`.
    pub fn set_initial_node(
        &mut self,
        observation: Option<Value>,
        node: usize,
        cell: &Cell,
    ) -> Result<(), Stop> {
        *self.initial_nodes.entry(Value::list(observation), cell)? = node;
        Ok(())
    }

    fn get_node(&self, index: i64) -> Option<&ControllerNode> {
        self.nodes.get(usize::try_from(index).ok()?)
    }

    fn find_initial_node(&self, view: &View<'_>, context: &Context<'_>) -> Result<i64, Stop> {
        let matching = self.initial_nodes.get(&Value::list(view.seen.cloned()), context.cell)?;
        let initial_node = matching.or(self.initial_nodes.get(&Value::list([]), context.cell)?);
        Ok(match (initial_node, view.seen) {
            (Some(&node), _) => node as i64,
            // If no state is observed, as in the query `decide`, a unique initial node is
            // unambiguous.
            (None, None) if self.initial_nodes.len() == 1 => {
                self.initial_nodes.get_index(0).map_or(NO_NODE, |(_, &node)| node as i64)
            }
            (None, None) => view.get_state().map(|_| NO_NODE)?,
            (None, Some(_)) => NO_NODE,
        })
    }
}

impl Policy for Controller {
    fn start(&self, _: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        Ok(vec![(encode_memory(NOT_STARTED, 0), Number::one())])
    }

    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let (node, time) = decode_memory(memory);
        let node = if node == NOT_STARTED { self.find_initial_node(view, context)? } else { node };
        let schedule = self.get_node(node).map_or(&[][..], |node| &node.schedule);
        let action = match schedule.get(time as usize).or(schedule.last()) {
            Some(action) => action.clone(),
            None => view.get_first_available()?,
        };
        Ok(vec![Decision { chance: Number::one(), action, memory: encode_memory(node, time) }])
    }

    fn update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        let (node, time) = decode_memory(memory);
        let step = Value::tuple([action.clone(), observation.clone()]);
        let next =
            self.get_node(node).map(|node| node.next.get(&step, context.cell)).transpose()?;
        let memory = match next.flatten() {
            Some(&next) => encode_memory(next as i64, (time + 1).min(self.horizon as i64)),
            None => encode_memory(NO_NODE, 0),
        };
        Ok(vec![(memory, Number::one())])
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }

    fn is_prevalidated(&self) -> bool {
        true
    }
}
