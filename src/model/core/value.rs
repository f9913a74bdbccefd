//! The values of the language, which represent actions, observations, states and query results.

use std::fmt;
use std::sync::Arc;

use super::{Object, ObjectKind, Policy, Stop, Symbol, Table};
use crate::diagnostic::truncate_text;
use crate::math::{Number, Rational, Real, Variable};

/// A value. Rust's `==` is structural. [`Value::is_identical`] also compares numbers in a cell, and
/// [`Value::equals`] also ignores the order of tables.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A rational, or a rational function of the parameters.
    Number(Number),
    /// Any other number: algebraic, infinite, or known by certified bounds. Never [`Real::Exact`].
    Real(Arc<Real>),
    /// `true` or `false`.
    Bool(bool),
    /// A declared name.
    Symbol(Symbol),
    /// `(a, b)`.
    Tuple(Arc<[Value]>),
    /// `[a, b]`.
    List(Arc<[Value]>),
    /// `{k: v}`.
    Table(Arc<Table>),
    /// An opaque object, such as an environment, a policy or a hypothesis.
    Object(Arc<Object>),
}

impl Value {
    /// The symbol `name`.
    pub fn symbol(name: &str) -> Value {
        Value::Symbol(Symbol::new(name))
    }

    /// The tuple of `items`.
    pub fn tuple(items: impl IntoIterator<Item = Value>) -> Value {
        Value::Tuple(items.into_iter().collect())
    }

    /// `variables` as one value: the only variable, or the tuple of all.
    pub fn from_variables(variables: &[Value]) -> Value {
        match variables {
            [only] => only.clone(),
            variables => Value::Tuple(variables.into()),
        }
    }

    /// The list of `items`.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(items.into_iter().collect())
    }

    /// The kind, with its article, as messages name it.
    pub fn kind(&self) -> &'static str {
        match self {
            Value::Number(_) | Value::Real(_) => "a number",
            Value::Bool(_) => "a boolean",
            Value::Symbol(_) => "a symbol",
            Value::Tuple(_) => "a tuple",
            Value::List(_) => "a list",
            Value::Table(_) => "a table",
            Value::Object(object) => object.kind().description(),
        }
    }

    /// The kind of the object, if the value is one.
    pub fn object_kind(&self) -> Option<ObjectKind> {
        match self {
            Value::Object(object) => Some(object.kind()),
            _ => None,
        }
    }

    /// The type error for a value that is not of the `expected` kind.
    #[cold]
    pub fn make_type_error(&self, expected: &str) -> Stop {
        Stop::invalid(format!(
            "expected {expected}, found `{}` ({})",
            self.to_short_string(),
            self.kind()
        ))
    }

    /// The value as a rational or a rational function.
    #[inline]
    pub fn as_number(&self) -> Result<&Number, Stop> {
        match self {
            Value::Number(number) => Ok(number),
            Value::Real(real) if real.has_bounds() => Err(Stop::Imprecise),
            Value::Real(real) => {
                Err(Stop::invalid(format!("expected a rational number, found {real}")))
            }
            _ => Err(self.make_type_error("a number")),
        }
    }

    /// The value as an exact, algebraic, infinite or bounded number.
    pub fn as_real(&self) -> Result<Real, Stop> {
        match self {
            Value::Number(number) => Ok(Real::Exact(number.clone())),
            Value::Real(real) => Ok(Real::clone(real)),
            _ => Err(self.make_type_error("a number")),
        }
    }

    /// The value as a boolean.
    #[inline]
    pub fn as_bool(&self) -> Result<bool, Stop> {
        match self {
            Value::Bool(boolean) => Ok(*boolean),
            _ => Err(self.make_type_error("a boolean")),
        }
    }

    /// The items of a list.
    pub fn as_list(&self) -> Result<&[Value], Stop> {
        match self {
            Value::List(items) => Ok(items),
            _ => Err(self.make_type_error("a list")),
        }
    }

    /// The policy that the value holds.
    pub fn as_policy(&self) -> Result<&Arc<dyn Policy>, Stop> {
        self.payload().ok_or_else(|| self.make_type_error("a policy"))
    }

    /// The payload of an object, if its type is `T`.
    pub fn payload<T: 'static>(&self) -> Option<&T> {
        match self {
            Value::Object(object) => object.payload(),
            _ => None,
        }
    }

    /// Whether no parameter occurs in the value, so that equality needs no sign query.
    pub fn is_constant(&self) -> bool {
        match self {
            Value::Number(number) => number.is_constant(),
            Value::Real(_) => false,
            Value::Bool(_) | Value::Symbol(_) => true,
            Value::Tuple(items) | Value::List(items) => items.iter().all(Value::is_constant),
            Value::Table(table) => {
                table.all_entries().all(|(k, v)| k.is_constant() && v.is_constant())
            }
            Value::Object(object) => object.is_constant(),
        }
    }

    /// Whether one of `variables` occurs in the value, or in the recipe of an object in it.
    pub fn contains_variable(&self, variables: &[Variable]) -> bool {
        let in_number =
            |x: &Number| x.variables().iter().any(|variable| variables.contains(variable));
        let in_any = |parts: &[Value]| parts.iter().any(|part| part.contains_variable(variables));
        match self {
            Value::Number(number) => in_number(number),
            Value::Real(real) => {
                matches!(&**real, Real::Enclosure(low, high) if in_number(low) || in_number(high))
            }
            Value::Bool(_) | Value::Symbol(_) => false,
            Value::Tuple(items) | Value::List(items) => in_any(items),
            Value::Table(table) => table
                .all_entries()
                .any(|(k, v)| k.contains_variable(variables) || v.contains_variable(variables)),
            Value::Object(object) => {
                !object.is_constant()
                    && object.recipe().list_inputs().any(|input| input.contains_variable(variables))
            }
        }
    }

    /// Whether some number in the value is known only by bounds.
    pub fn has_bounds(&self) -> bool {
        match self {
            Value::Real(real) => real.has_bounds(),
            Value::Tuple(items) | Value::List(items) => items.iter().any(Value::has_bounds),
            Value::Table(table) => {
                table.all_entries().any(|(k, v)| k.has_bounds() || v.has_bounds())
            }
            _ => false,
        }
    }

    /// Whether a value that is not identical to this one may equal it: a table or a policy occurs
    /// in it, or in the recipe of an object in it.
    pub fn may_equal_distinct_value(&self) -> bool {
        match self {
            Value::Table(_) => true,
            Value::Tuple(items) | Value::List(items) => {
                items.iter().any(Value::may_equal_distinct_value)
            }
            Value::Object(object) => {
                object.is_policy()
                    || object.recipe().list_inputs().any(Value::may_equal_distinct_value)
            }
            _ => false,
        }
    }

    /// Whether a policy that a query returned occurs in the value, or in the recipe of an object in
    /// it. Such a value may equal one with another hash.
    pub(super) fn contains_returned_policy(&self) -> bool {
        match self {
            Value::Tuple(items) | Value::List(items) => {
                items.iter().any(Value::contains_returned_policy)
            }
            Value::Table(table) => table
                .all_entries()
                .any(|(k, v)| k.contains_returned_policy() || v.contains_returned_policy()),
            Value::Object(object) => object.contains_returned_policy(),
            _ => false,
        }
    }

    /// The value's text, truncated for a message.
    pub fn to_short_string(&self) -> String {
        const MAX_LENGTH: usize = 100;
        truncate_text(&self.to_string(), MAX_LENGTH)
    }
}

/// Displays values separated by commas, each with the formatter's flags.
pub(super) struct ItemList<'a>(pub &'a [Value]);

impl fmt::Display for ItemList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(index, item)| {
            f.write_str(if index == 0 { "" } else { ", " })?;
            item.fmt(f)
        })
    }
}

/// Writes the value in the language's syntax, except that `sqrt(2)` is `√2` without the flag `#`.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, items, close) = match self {
            Value::Number(number) => return write!(f, "{number}"),
            Value::Real(real) if f.alternate() => return f.write_str(&real.to_source()),
            Value::Real(real) => return write!(f, "{real}"),
            Value::Bool(boolean) => return write!(f, "{boolean}"),
            Value::Symbol(symbol) => return write!(f, "{symbol}"),
            Value::Table(table) => return table.fmt(f),
            Value::Object(object) => return object.fmt(f),
            Value::Tuple(items) => ("(", items, if items.len() == 1 { ",)" } else { ")" }),
            Value::List(items) => ("[", items, "]"),
        };
        f.write_str(open)?;
        ItemList(items).fmt(f)?;
        f.write_str(close)
    }
}

macro_rules! value_from {
    ($($source:ty => $convert:expr,)*) => {$(
        impl From<$source> for Value {
            #[inline]
            fn from(source: $source) -> Value {
                $convert(source)
            }
        }
    )*};
}

value_from! {
    Number => Value::Number,
    Rational => |x: Rational| Value::Number(x.into()),
    i64 => |x: i64| Value::Number(x.into()),
    i32 => |x: i32| Value::Number(x.into()),
    usize => |x: usize| Value::Number(x.into()),
    bool => Value::Bool,
    Symbol => Value::Symbol,
    Table => |table| Value::Table(Arc::new(table)),
    Object => |object| Value::Object(Arc::new(object)),
    Real => |real| match real {
        Real::Exact(number) => Value::Number(number),
        other => Value::Real(Arc::new(other)),
    },
}
