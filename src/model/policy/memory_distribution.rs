//! The posterior over a policy's memory.

use crate::math::Number;
use crate::model::core::{
    Context, Decision, Policy, Stop, SymbolicMap, Value, View, Weighted, normalize,
};

/// The distribution of a policy's memory, given the history so far.
#[derive(Clone)]
pub struct MemoryDistribution<'a> {
    policy: &'a dyn Policy,
    memories: Weighted<Value>,
}

impl<'a> MemoryDistribution<'a> {
    /// The distribution before the first action.
    pub fn new(
        policy: &'a dyn Policy,
        context: &Context<'_>,
    ) -> Result<MemoryDistribution<'a>, Stop> {
        Ok(MemoryDistribution { policy, memories: policy.checked_start(context)? })
    }

    /// The memories, with their probabilities.
    pub fn memories(&self) -> &Weighted<Value> {
        &self.memories
    }

    /// The distribution of the next action.
    pub fn compute_action_distribution(
        &self,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<SymbolicMap<Number>, Stop> {
        let mut probabilities = SymbolicMap::default();
        for decision in self.list_decisions(view, context)? {
            *probabilities.entry(decision.action, context.cell)? += decision.chance;
        }
        Ok(probabilities)
    }

    /// The posterior after `action` and `observation`. The memory is conditioned on `action`,
    /// unless the policy takes it with probability 0.
    pub fn condition_on_step(
        &self,
        view: &View<'_>,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<MemoryDistribution<'a>, Stop> {
        if !self.policy.has_memory() {
            return Ok(self.clone());
        }
        let mut decisions = self.list_decisions(view, context)?;
        if decisions.iter().any(|decision| decision.action == *action) {
            decisions.retain(|decision| decision.action == *action);
        }
        let mut weights = SymbolicMap::<Number>::default();
        for Decision { chance: probability, memory, .. } in decisions {
            for (next, update_probability) in
                self.policy.checked_update(&memory, action, observation, context)?
            {
                *weights.entry(next, context.cell)? += &probability * &update_probability;
            }
        }
        let mut memories: Weighted<Value> = weights.into_iter().collect();
        normalize(&mut memories);
        Ok(MemoryDistribution { policy: self.policy, memories })
    }

    fn list_decisions(
        &self,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let mut decisions = Vec::new();
        for (memory, weight) in &self.memories {
            for decision in self.policy.checked_act(memory, view, context)? {
                decisions.push(Decision { chance: weight * &decision.chance, ..decision });
            }
        }
        Ok(decisions)
    }
}
