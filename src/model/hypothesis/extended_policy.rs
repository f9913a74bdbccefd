//! The extension of a stochastic partial policy to all histories.

use std::sync::Arc;

use super::PartialPolicy;
use crate::math::Number;
use crate::model::core::{Context, Decision, Policy, Stop, Value, View, Weighted};

/// The trie index in the memory before the first action.
const NOT_STARTED: i64 = -2;
/// The trie index in the memory after a history that is not in the trie.
const OUTSIDE_TRIE: i64 = -1;

/// Follows `partial_policy` where that is defined, and `inner` elsewhere. Its memory is the trie
/// index of the history, with the memory of `inner`.
pub struct ExtendedPolicy {
    /// The decisions that take precedence.
    pub partial_policy: Arc<PartialPolicy>,
    /// A policy for the result of [`PartialPolicy::constrain_environment`], whose encoding of the
    /// sampled actions it receives.
    pub inner: Arc<dyn Policy>,
}

fn encode_memory(index: Option<usize>, inner_memory: Value) -> Value {
    Value::tuple([index.map_or(OUTSIDE_TRIE.into(), Value::from), inner_memory])
}

fn decode_memory(memory: &Value) -> Result<(i64, &Value), Stop> {
    let Value::Tuple(pair) = memory else { return Err(memory.make_type_error("a pair")) };
    Ok((pair[0].as_number()?.to_i64().unwrap_or(OUTSIDE_TRIE), &pair[1]))
}

impl ExtendedPolicy {
    /// The trie index of the initial history. If `view` has no observation, as in the query
    /// `decide`, the trie must have at most one root.
    fn find_root(&self, view: &View<'_>, context: &Context<'_>) -> Result<Option<usize>, Stop> {
        let trie = &self.partial_policy.trie;
        if view.seen.is_none() && trie.iter().filter(|node| node.parent.is_none()).count() <= 1 {
            return Ok(trie.iter().position(|node| node.parent.is_none()));
        }
        trie.find_root(Some(view.get_state()?), context.cell)
    }
}

impl Policy for ExtendedPolicy {
    fn start(&self, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        let memories = self.inner.checked_start(context)?.into_iter();
        let add_index = |(memory, weight)| (Value::tuple([NOT_STARTED.into(), memory]), weight);
        Ok(memories.map(add_index).collect())
    }

    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let (index, inner_memory) = decode_memory(memory)?;
        let index = match index {
            NOT_STARTED => self.find_root(view, context)?,
            index => usize::try_from(index).ok(),
        };
        let mut decisions = Vec::new();
        for inner in self.inner.checked_act(inner_memory, view, context)? {
            let inner_action = vec![(inner.action, Number::from(1))];
            let actions = self.partial_policy.get_decision(index).unwrap_or(&inner_action);
            decisions.extend(actions.iter().map(|(action, probability)| Decision {
                chance: &inner.chance * probability,
                action: action.clone(),
                memory: encode_memory(index, inner.memory.clone()),
            }));
        }
        Ok(decisions)
    }

    fn update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        let (index, inner_memory) = decode_memory(memory)?;
        let index = usize::try_from(index).ok();
        let memories = match self.partial_policy.get_decision(index).map(Vec::as_slice) {
            Some([(first_action, _), _, ..]) => {
                let paired = Value::tuple([action.clone(), observation.clone()]);
                self.inner.checked_update(inner_memory, first_action, &paired, context)?
            }
            _ => self.inner.checked_update(inner_memory, action, observation, context)?,
        };
        let next = self.partial_policy.trie.find_child(index, action, observation, context.cell)?;
        let add_index = |(memory, weight)| (encode_memory(next, memory), weight);
        Ok(memories.into_iter().map(add_index).collect())
    }
}
