//! A trie of histories.

use crate::math::Cell;
use crate::model::core::{History, Stop, SymbolicMap, Value};

/// One history of the trie.
#[derive(Clone)]
pub(super) struct TrieNode {
    pub history: History,
    /// The index of the history without its last step. It is less than this history's index.
    pub parent: Option<usize>,
}

/// A prefix-closed set of histories, indexed from 0.
#[derive(Clone, Default)]
pub(super) struct HistoryTrie(SymbolicMap<TrieNode>);

fn make_root_key(initial_observation: Option<&Value>) -> Value {
    Value::list(initial_observation.cloned())
}

fn make_step_key(parent: usize, action: &Value, observation: &Value) -> Value {
    Value::tuple([parent.into(), action.clone(), observation.clone()])
}

impl HistoryTrie {
    /// Adds `history` and its prefixes, and returns its index.
    pub fn insert(&mut self, history: &History, cell: &Cell) -> Result<usize, Stop> {
        let trie_node = |length: usize, parent| {
            let (initial_observation, steps) =
                (history.initial_observation.clone(), history.steps[..length].to_vec());
            TrieNode { history: History { initial_observation, steps }, parent }
        };
        let mut index = self.0.find_or_insert_with(
            make_root_key(history.initial_observation.as_ref()),
            cell,
            || trie_node(0, None),
        )?;
        for ((action, observation), length) in history.steps.iter().zip(1..) {
            let key = make_step_key(index, action, observation);
            index = self.0.find_or_insert_with(key, cell, || trie_node(length, Some(index)))?;
        }
        Ok(index)
    }

    /// The index of `history`.
    pub fn find(&self, history: &History, cell: &Cell) -> Result<Option<usize>, Stop> {
        let mut index = self.find_root(history.initial_observation.as_ref(), cell)?;
        for (action, observation) in &history.steps {
            index = self.find_child(index, action, observation, cell)?;
        }
        Ok(index)
    }

    /// The index of the root for the initial `observation`. A root without one matches any
    /// observation.
    pub fn find_root(
        &self,
        observation: Option<&Value>,
        cell: &Cell,
    ) -> Result<Option<usize>, Stop> {
        let matching = self.0.get_index_of(&make_root_key(observation), cell)?;
        Ok(matching.or(self.0.get_index_of(&make_root_key(None), cell)?))
    }

    /// The child of `index` by `action` and `observation`. `None` denotes every history outside the
    /// set.
    pub fn find_child(
        &self,
        index: Option<usize>,
        action: &Value,
        observation: &Value,
        cell: &Cell,
    ) -> Result<Option<usize>, Stop> {
        index.map_or(Ok(None), |index| {
            self.0.get_index_of(&make_step_key(index, action, observation), cell)
        })
    }

    /// The histories, in index order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &TrieNode> + ExactSizeIterator {
        self.0.iter().map(|(_, trie_node)| trie_node)
    }
}
