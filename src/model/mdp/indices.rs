//! The index types for the nodes and choices of an MDP.

use std::fmt;
use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

/// Defines a wrapper of `$integer` that indexes slices and vectors, and that is formatted and
/// serialised as a number.
macro_rules! define_index_type {
    ($(#[$doc:meta])* $name:ident($integer:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[serde(transparent)]
        #[repr(transparent)]
        pub struct $name($integer);

        impl $name {
            #[doc = concat!("Wraps `index`, which must fit in a `", stringify!($integer), "`.")]
            #[inline]
            pub const fn new(index: usize) -> $name {
                $name(index as $integer)
            }

            /// The index, counted from 0.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            /// Pairs each of `items` with its index.
            #[inline]
            pub fn enumerate<I: IntoIterator>(items: I) -> impl Iterator<Item = ($name, I::Item)> {
                items.into_iter().enumerate().map(|(index, item)| ($name::new(index), item))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(&self.0, formatter)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(&self.0, formatter)
            }
        }

        impl<T> Index<$name> for [T] {
            type Output = T;

            #[inline]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$name> for [T] {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }

        impl<T> Index<$name> for Vec<T> {
            type Output = T;

            #[inline]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> IndexMut<$name> for Vec<T> {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}

define_index_type! {
    /// The index of a node.
    NodeId(u32)
}

define_index_type! {
    /// The index of a choice among those of all nodes, as opposed to its offset within its node.
    ChoiceId(usize)
}

impl NodeId {
    /// The nodes with these `indices`, in ascending order.
    #[inline]
    pub fn range(
        indices: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + Clone {
        indices.map(NodeId::new)
    }
}

impl From<u32> for NodeId {
    #[inline]
    fn from(index: u32) -> NodeId {
        NodeId(index)
    }
}

impl From<NodeId> for u32 {
    #[inline]
    fn from(node: NodeId) -> u32 {
        node.0
    }
}

/// An iterator over consecutive choices. `Range<ChoiceId>` cannot be iterated in stable Rust.
#[derive(Clone, Debug)]
pub struct ChoiceRange(Range<usize>);

impl ChoiceRange {
    /// The choices with these `indices`.
    #[inline]
    pub fn new(indices: Range<usize>) -> ChoiceRange {
        ChoiceRange(indices)
    }

    /// The inclusive lower bound, which is the first choice unless the range is empty.
    #[inline]
    pub fn start(&self) -> ChoiceId {
        ChoiceId(self.0.start)
    }

    /// The indices of the choices.
    #[inline]
    pub fn indices(&self) -> Range<usize> {
        self.0.clone()
    }

    /// Whether `choice` is in the range.
    #[inline]
    pub fn contains(&self, choice: &ChoiceId) -> bool {
        self.0.contains(&choice.0)
    }
}

impl Iterator for ChoiceRange {
    type Item = ChoiceId;

    #[inline]
    fn next(&mut self) -> Option<ChoiceId> {
        self.0.next().map(ChoiceId)
    }

    #[inline]
    fn nth(&mut self, offset: usize) -> Option<ChoiceId> {
        self.0.nth(offset).map(ChoiceId)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for ChoiceRange {}

#[cfg(test)]
mod tests {
    use super::NodeId;

    #[test]
    fn node_is_formatted_and_serialized_as_its_index() {
        let node = NodeId::new(7);
        assert_eq!(format!("{node} {node:?} {node:>2}"), "7 7  7");
        assert_eq!(serde_json::to_string(&[node]).unwrap(), "[7]");
        assert_eq!(serde_json::from_str::<NodeId>("7").unwrap(), node);
    }
}
