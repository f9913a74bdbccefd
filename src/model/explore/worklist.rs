//! Breadth-first numbering.

use std::hash::Hash;
use std::ops::{Index, Range};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// A FIFO queue that yields each distinct key once, and indexes keys from 0 in insertion order.
///
/// A popped key keeps its index, so the key with index `i` is the `i`-th to be popped.
#[derive(Clone, Debug)]
pub struct Worklist<K> {
    keys: IndexSet<K, FxBuildHasher>,
    /// The index of the next key to pop.
    cursor: usize,
}

impl<K: Hash + Eq> Worklist<K> {
    /// The index of `key`, which is enqueued if it is new.
    pub fn insert(&mut self, key: K) -> usize {
        self.insert_full(key).0
    }

    /// [`Worklist::insert`], which also returns whether `key` is new.
    pub fn insert_full(&mut self, key: K) -> (usize, bool) {
        self.keys.insert_full(key)
    }

    /// Dequeues the next key, and returns its index.
    pub fn pop_index(&mut self) -> Option<usize> {
        let index = (self.cursor < self.keys.len()).then_some(self.cursor)?;
        self.cursor += 1;
        Some(index)
    }

    /// Dequeues the next key, and returns a clone of it.
    pub fn pop(&mut self) -> Option<K>
    where
        K: Clone,
    {
        self.pop_index().map(|index| self.keys[index].clone())
    }

    /// Dequeues all queued keys, and returns their indices, or `None` if the queue is empty.
    pub fn pop_layer(&mut self) -> Option<Range<usize>> {
        let layer = self.cursor..self.keys.len();
        self.cursor = layer.end;
        (!layer.is_empty()).then_some(layer)
    }

    /// All keys, whether popped or queued, by index.
    pub fn keys(&self) -> &IndexSet<K, FxBuildHasher> {
        &self.keys
    }
}

impl<K> Default for Worklist<K> {
    fn default() -> Self {
        Worklist { keys: IndexSet::default(), cursor: 0 }
    }
}

impl<K> Index<usize> for Worklist<K> {
    type Output = K;

    fn index(&self, index: usize) -> &K {
        &self.keys[index]
    }
}

impl<K: Hash + Eq> Extend<K> for Worklist<K> {
    fn extend<I: IntoIterator<Item = K>>(&mut self, keys: I) {
        self.keys.extend(keys);
    }
}

impl<K: Hash + Eq> FromIterator<K> for Worklist<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        Worklist { keys: keys.into_iter().collect(), cursor: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::Worklist;

    #[test]
    fn popped_key_keeps_its_index_and_is_not_enqueued_again() {
        let mut worklist = Worklist::from_iter(['a', 'b', 'a']);
        assert_eq!(worklist.pop(), Some('a'));
        assert_eq!(worklist.insert_full('a'), (0, false));
        assert_eq!(worklist.insert_full('c'), (2, true));
        assert_eq!([(); 3].map(|()| worklist.pop()), [Some('b'), Some('c'), None]);
        assert_eq!(worklist.insert('d'), 3);
        assert_eq!(worklist.pop_index(), Some(3));
    }

    #[test]
    fn layer_holds_keys_inserted_since_previous_layer() {
        let mut worklist = Worklist::from_iter(['a', 'b']);
        assert_eq!(worklist.pop_layer(), Some(0..2));
        worklist.extend(['b', 'c']);
        assert_eq!(worklist.pop_layer(), Some(2..3));
        assert_eq!(worklist.pop_layer(), None);
    }
}
