//! Typed cache keys.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::math::Number;
use crate::model::{History, Objective, Sense, Value};

/// A component of a [`CacheKey`].
pub trait KeyPart: Clone + Hash + Eq + 'static {
    /// Whether no parameter occurs in it.
    fn is_constant(&self) -> bool;
}

/// Everything that a cache entry depends on. [`cache_key`] declares one.
pub trait CacheKey: KeyPart {
    type Entry: 'static;
}

/// Declares a struct whose fields are [`KeyPart`]s. With `=> Entry` it is also a [`CacheKey`].
macro_rules! cache_key {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)?
    } $(=> $entry:ty)?) => {
        $(#[$meta])*
        #[derive(Clone, PartialEq, Eq, Hash)]
        $visibility struct $name {
            $($(#[$field_meta])* pub $field: $type),*
        }

        impl $crate::analysis::context::KeyPart for $name {
            fn is_constant(&self) -> bool {
                $($crate::analysis::context::KeyPart::is_constant(&self.$field))&&*
            }
        }

        $(impl $crate::analysis::context::CacheKey for $name {
            type Entry = $entry;
        })?
    };
}
pub(crate) use cache_key;

/// Implements [`KeyPart`] for a type that is identified by the value that `$get_key` returns.
macro_rules! impl_key_part_by_value {
    ($type:ty, $get_key:expr) => {
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                $get_key(self) == $get_key(other)
            }
        }

        impl Eq for $type {}

        impl std::hash::Hash for $type {
            fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
                std::hash::Hash::hash(&$get_key(self), hasher);
            }
        }

        impl $crate::analysis::context::KeyPart for $type {
            fn is_constant(&self) -> bool {
                $get_key(self).is_constant()
            }
        }
    };
}
pub(crate) use impl_key_part_by_value;

macro_rules! impl_key_part {
    ($($type:ty => $is_constant:expr,)*) => {$(
        impl KeyPart for $type {
            fn is_constant(&self) -> bool {
                $is_constant(self)
            }
        }
    )*};
}

impl_key_part! {
    bool => |_| true,
    u32 => |_| true,
    usize => |_| true,
    Sense => |_| true,
    Number => Number::is_constant,
    Value => Value::is_constant,
    History => |history: &History| history.to_value().is_constant(),
    Objective => |objective: &Objective| objective.discount.is_constant(),
}

impl<T: KeyPart> KeyPart for Option<T> {
    fn is_constant(&self) -> bool {
        self.iter().all(T::is_constant)
    }
}

impl<T: KeyPart> KeyPart for Vec<T> {
    fn is_constant(&self) -> bool {
        self.iter().all(T::is_constant)
    }
}

/// A cache entry that is compared and hashed by the `key` from which it was computed, so that it
/// can be a part of another key.
pub struct Memoized<K, T> {
    pub key: K,
    pub entry: Rc<T>,
}

impl<K: Clone, T> Clone for Memoized<K, T> {
    fn clone(&self) -> Self {
        Memoized { key: self.key.clone(), entry: self.entry.clone() }
    }
}

impl<K: PartialEq, T> PartialEq for Memoized<K, T> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl<K: Eq, T> Eq for Memoized<K, T> {}

impl<K: Hash, T> Hash for Memoized<K, T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key.hash(hasher);
    }
}

impl<K: KeyPart, T: 'static> KeyPart for Memoized<K, T> {
    fn is_constant(&self) -> bool {
        self.key.is_constant()
    }
}

/// `objective` as a value, for object keys and the topics of a proof.
pub fn encode_objective(objective: &Objective) -> Value {
    let Objective {
        sense,
        discount,
        horizon,
        is_normalized: normalized,
        is_deterministic: deterministic,
        is_average,
    } = objective;
    let (sense, horizon) = (*sense == Sense::Reward, horizon.map_or(false.into(), Value::from));
    Value::tuple([
        sense.into(),
        discount.clone().into(),
        horizon,
        (*normalized).into(),
        (*deterministic).into(),
        (*is_average).into(),
    ])
}

/// `objective` without the settings that do not affect a plain discounted sum.
pub fn to_unnormalized_objective(objective: &Objective) -> Objective {
    Objective { is_normalized: false, is_deterministic: false, ..objective.clone() }
}
