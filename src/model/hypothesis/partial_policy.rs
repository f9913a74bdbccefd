//! Partial policies, which fix the results of `policy_at`.

use std::sync::Arc;

use super::history_product::{HistoryProduct, HistoryRule};
use super::history_trie::HistoryTrie;
use crate::math::{Cell, Number};
use crate::model::core::{Context, Environment, History, Stop, Value, Weighted};
use crate::model::policy::{Controller, ControllerNode};

/// The action distributions of a policy after finitely many histories.
#[derive(Clone, Default)]
pub struct PartialPolicy {
    pub(super) trie: HistoryTrie,
    decisions: Vec<Option<Weighted<Value>>>,
}

impl PartialPolicy {
    /// A copy that maps `history` to `decision`, a distribution with only positive probabilities.
    pub fn with_decision(
        &self,
        history: &History,
        decision: Weighted<Value>,
        cell: &Cell,
    ) -> Result<PartialPolicy, Stop> {
        let mut partial_policy = self.clone();
        partial_policy.insert_decision(history, decision, cell)?;
        Ok(partial_policy)
    }

    /// [`PartialPolicy::with_decision`], in place.
    pub fn insert_decision(
        &mut self,
        history: &History,
        decision: Weighted<Value>,
        cell: &Cell,
    ) -> Result<(), Stop> {
        let index = self.trie.insert(history, cell)?;
        self.decisions.resize(self.trie.iter().len(), None);
        self.decisions[index] = Some(decision);
        Ok(())
    }

    /// Whether an extension of this deterministic partial policy takes the actions of `history`,
    /// and then `last_action`.
    pub fn is_consistent_with(
        &self,
        history: &History,
        last_action: &Value,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        let allows = |index, action: &Value| {
            self.get_decision(index).is_none_or(|decision| decision[0].0 == *action)
        };
        let mut index = self.trie.find_root(history.initial_observation.as_ref(), context.cell)?;
        for (action, observation) in &history.steps {
            context.budget.charge_work(20)?;
            if !allows(index, action) {
                return Ok(false);
            }
            index = self.trie.find_child(index, action, observation, context.cell)?;
        }
        Ok(allows(index, last_action))
    }

    /// Each history with its action distribution.
    pub fn decisions(&self) -> impl Iterator<Item = (&History, &Weighted<Value>)> {
        let entries = self.trie.iter().zip(&self.decisions);
        entries.filter_map(|(trie_node, decision)| Some((&trie_node.history, decision.as_ref()?)))
    }

    /// The decisions as a value, for cache keys.
    pub fn to_key(&self) -> Value {
        let probability = |(action, probability): &(Value, Number)| {
            Value::tuple([action.clone(), probability.clone().into()])
        };
        Value::list(self.decisions().map(|(history, decision)| {
            Value::tuple([history.to_value(), Value::list(decision.iter().map(probability))])
        }))
    }

    /// The environment `inner`, with the agent constrained to these decisions.
    pub fn constrain_environment(
        self: &Arc<PartialPolicy>,
        inner: Arc<dyn Environment>,
    ) -> Arc<dyn Environment> {
        Arc::new(HistoryProduct { inner, rule: HistoryRule::FollowPolicy(self.clone()) })
    }

    /// The policy that follows this deterministic partial policy where it is defined, and
    /// `controller` elsewhere.
    pub fn override_controller(
        &self,
        mut controller: Controller,
        cell: &Cell,
    ) -> Result<Controller, Stop> {
        // Each history of the trie gets its own copy of the node that it previously led to.
        let node_offset = controller.nodes.len();
        for (index, trie_node) in self.trie.iter().enumerate() {
            let (table, key) = match trie_node.parent.zip(trie_node.history.steps.last()) {
                Some((parent, (action, observation))) => (
                    &mut controller.nodes[node_offset + parent].next,
                    Value::tuple([action.clone(), observation.clone()]),
                ),
                None => (
                    &mut controller.initial_nodes,
                    Value::list(trie_node.history.initial_observation.clone()),
                ),
            };
            let previous_node =
                table.get_identical(&key, cell)?.or(table.get(&Value::list([]), cell)?).copied();
            *table.entry(key, cell)? = node_offset + index;
            let mut node = previous_node
                .map_or_else(ControllerNode::default, |node| controller.nodes[node].clone());
            if let Some(decision) = self.get_decision(Some(index)) {
                node.schedule = vec![decision[0].0.clone()];
            }
            controller.nodes.push(node);
        }
        Ok(controller)
    }

    pub(super) fn get_decision(&self, index: Option<usize>) -> Option<&Weighted<Value>> {
        self.decisions[index?].as_ref()
    }
}
