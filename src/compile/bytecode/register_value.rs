//! Register values.

use super::Register;
use crate::math::Rational;
use crate::model::{Symbol, Value};

/// A value that owns no heap memory.
#[derive(Clone, Copy)]
pub enum RegisterValue<'a> {
    Integer(i64),
    /// A numerator and a denominator in lowest terms. The denominator is greater than 1.
    Rational(i64, u32),
    Bool(bool),
    Symbol(&'a Symbol),
    /// The first register and the length of a tuple of consecutive registers, which hold only
    /// scalars.
    Tuple(Register, u16),
    /// Any other value, borrowed from the state or the bytecode.
    Borrowed(&'a Value),
    Unset,
}

impl<'a> RegisterValue<'a> {
    #[inline(always)]
    pub fn from_value(value: &'a Value) -> RegisterValue<'a> {
        match value {
            Value::Number(number) => number
                .as_rational()
                .and_then(RegisterValue::from_rational)
                .unwrap_or(RegisterValue::Borrowed(value)),
            Value::Bool(boolean) => RegisterValue::Bool(*boolean),
            Value::Symbol(symbol) => RegisterValue::Symbol(symbol),
            _ => RegisterValue::Borrowed(value),
        }
    }

    /// Converts `number`, if its numerator and denominator fit a register.
    #[inline(always)]
    pub fn from_rational(number: &Rational) -> Option<RegisterValue<'static>> {
        match number.as_small()? {
            (integer, 1) => Some(RegisterValue::Integer(integer)),
            (numerator, denominator) => {
                Some(RegisterValue::Rational(numerator, denominator.try_into().ok()?))
            }
        }
    }

    #[inline(always)]
    pub fn to_rational(self) -> Option<Rational> {
        match self {
            RegisterValue::Integer(integer) => Some(integer.into()),
            RegisterValue::Rational(numerator, denominator) => {
                Some(Rational::from_lowest_terms(numerator, denominator.into()))
            }
            _ => None,
        }
    }

    /// Whether it is a scalar: a number, a boolean or a symbol.
    pub fn is_scalar(self) -> bool {
        matches!(
            self,
            RegisterValue::Integer(_)
                | RegisterValue::Rational(..)
                | RegisterValue::Bool(_)
                | RegisterValue::Symbol(_)
        )
    }
}
