//! Interns the states of an induced Markov chain.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::ProductState;
use crate::math::Number;
use crate::model::core::{Value, estimate_value_bytes};
use crate::model::environment::StateInterner;
use crate::model::mdp::NodeId;

/// A predetermined action, and the policy's memory after it.
pub(super) type ForcedAction = Option<(Value, Value)>;

/// The components of a product state that rarely vary.
#[derive(PartialEq, Eq, Hash)]
struct ObservationContext {
    last_observation: Option<Value>,
    belief_support: Option<Rc<[u32]>>,
    forced_action: ForcedAction,
    is_tuple: bool,
}

/// A set of product states. Each is packed as its state index, its context index and the components
/// of its memory, so that a table that many memories share is stored once.
#[derive(Default)]
pub(super) struct ProductStateInterner {
    packed: StateInterner,
    contexts: IndexSet<ObservationContext, FxBuildHasher>,
    bytes: u64,
}

impl ProductStateInterner {
    /// The index of `product_state` with `forced_action`, which is interned if it is new.
    pub fn intern(&mut self, product_state: ProductState, forced_action: ForcedAction) -> NodeId {
        let (state, context, memory) = split_state(product_state, forced_action);
        let (index, is_new) = self.contexts.insert_full(context);
        if is_new {
            let ObservationContext { last_observation, belief_support, .. } = &self.contexts[index];
            self.bytes += 160 + last_observation.as_ref().map_or(0, estimate_value_bytes);
            self.bytes += belief_support.as_ref().map_or(0, |states| 4 * states.len() as u64);
        }
        self.packed
            .intern_iter(encode_header(state, index).iter().chain(flatten_memory(&memory)))
            .into()
    }

    /// The index of `product_state` without a forced action, if it is interned.
    pub fn find(&self, product_state: ProductState) -> Option<NodeId> {
        let (state, context, memory) = split_state(product_state, None);
        let index = self.contexts.get_index_of(&context)?;
        self.packed
            .find(&[&encode_header(state, index), flatten_memory(&memory)].concat())
            .map(NodeId::from)
    }

    /// The product state and the forced action of `node`.
    pub fn get(&self, node: NodeId) -> (ProductState, &ForcedAction) {
        let mut variables = self.packed.get_variables(node.into());
        let mut index = || match variables.next() {
            Some(Value::Number(number)) => number.to_i64().unwrap_or_default(),
            _ => unreachable!("a packed situation opens with two numbers"),
        };
        let (state, context) = (index() as u32, &self.contexts[index() as usize]);
        let ObservationContext { last_observation, belief_support, forced_action, is_tuple } =
            context;
        let scalar_memory = if *is_tuple { None } else { variables.next() };
        let memory = scalar_memory.unwrap_or_else(|| Value::tuple(variables));
        (
            ProductState {
                state,
                memory,
                last_observation: last_observation.clone(),
                belief_support: belief_support.clone(),
            },
            forced_action,
        )
    }

    /// The approximate number of bytes allocated since the previous call.
    pub fn take_bytes(&mut self) -> u64 {
        std::mem::take(&mut self.bytes) + self.packed.take_bytes()
    }
}

fn split_state(
    product_state: ProductState,
    forced_action: ForcedAction,
) -> (u32, ObservationContext, Value) {
    let ProductState { state, memory, last_observation, belief_support } = product_state;
    let is_tuple = matches!(memory, Value::Tuple(_));
    (
        state,
        ObservationContext { last_observation, belief_support, forced_action, is_tuple },
        memory,
    )
}

fn encode_header(state: u32, context: usize) -> [Value; 2] {
    [Number::from(state).into(), context.into()]
}

fn flatten_memory(memory: &Value) -> &[Value] {
    match memory {
        Value::Tuple(parts) => parts,
        scalar_memory => std::slice::from_ref(scalar_memory),
    }
}
