//! Mixed policies: distributions over deterministic policies.

use super::Controller;
use super::indexed_memory::{IndexedMemory, tag_memories};
use crate::model::core::{Context, Decision, Policy, Stop, Value, View, Weighted};

/// The policy that samples one controller at the start. Its memory is that controller's index and
/// memory.
pub struct MixedPolicy(pub Weighted<Controller>);

impl Policy for MixedPolicy {
    fn start(&self, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        let mut memories = Vec::new();
        for (index, (controller, weight)) in self.0.iter().enumerate() {
            for (memory, probability) in tag_memories(index, controller.start(context)?) {
                memories.push((memory, weight * &probability));
            }
        }
        Ok(memories)
    }

    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let memory = IndexedMemory::from_value(memory)?;
        memory.act(&self.0[memory.index].0, view, context)
    }

    fn update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        let memory = IndexedMemory::from_value(memory)?;
        memory.update(&self.0[memory.index].0, action, observation, context)
    }
}
