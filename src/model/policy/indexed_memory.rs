//! The memory of a policy that delegates to one of several inner policies.

use crate::model::core::{Context, Decision, Policy, Stop, Value, View, Weighted};

/// The index of the selected inner policy, and that policy's own memory.
pub(super) struct IndexedMemory<'a> {
    pub index: usize,
    inner: &'a Value,
}

/// Pairs each of the inner `memories` with `index`.
pub(super) fn tag_memories(index: usize, memories: Weighted<Value>) -> Weighted<Value> {
    memories
        .into_iter()
        .map(|(memory, probability)| (tag_memory(index, memory), probability))
        .collect()
}

fn tag_memory(index: usize, memory: Value) -> Value {
    Value::tuple([index.into(), memory])
}

impl<'a> IndexedMemory<'a> {
    /// Decodes a `memory` that [`tag_memories`] constructed.
    pub fn from_value(memory: &'a Value) -> Result<IndexedMemory<'a>, Stop> {
        let Value::Tuple(pair) = memory else {
            return Err(memory.make_type_error("a policy's memory"));
        };
        let index = pair[0].as_number()?.to_i64().unwrap_or_default() as usize;
        Ok(IndexedMemory { index, inner: &pair[1] })
    }

    /// [`Policy::act`] of the selected `policy`, with the index kept in each next memory.
    pub fn act(
        &self,
        policy: &dyn Policy,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let mut decisions = policy.act(self.inner, view, context)?;
        for decision in &mut decisions {
            decision.memory = tag_memory(self.index, decision.memory.clone());
        }
        Ok(decisions)
    }

    /// [`Policy::update`] of the selected `policy`, with the index kept in each next memory.
    pub fn update(
        &self,
        policy: &dyn Policy,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        Ok(tag_memories(self.index, policy.update(self.inner, action, observation, context)?))
    }
}
