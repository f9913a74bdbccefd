//! The numbers that claims compute with.

mod closed_form;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::fmt;

use num_traits::Zero;

use super::{Algebraic, Number, Rational};
pub use closed_form::ClosedForm;
pub(super) use closed_form::{BoundsError, Operation};

/// The maximum number of decimal places in a rounded bound.
const MAX_DECIMAL_PLACES: i64 = 30;

/// A real number, known exactly or within bounds, or an infinity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Real {
    /// A rational, or a rational function of the parameters.
    Exact(Number),
    /// An irrational constant. `Real::from` makes a rational one `Exact`.
    Algebraic(Algebraic),
    /// A constant that is built with `ln`, `exp` or `sqrt`.
    ClosedForm(ClosedForm),
    /// An enclosure: a number certified to lie between a lower and an upper bound, inclusive.
    Enclosure(Number, Number),
    /// The infinity with this sign.
    Infinite(Ordering),
}

impl Real {
    /// The enclosure from `low` to `high`, or the exact number if they are equal.
    pub fn from_bounds(low: Number, high: Number) -> Self {
        if low == high { Self::Exact(low) } else { Self::Enclosure(low, high) }
    }

    /// The square root of `square`, or `None` if `square` is negative.
    pub fn sqrt(square: &Rational) -> Option<Self> {
        Algebraic::sqrt(square).map(Self::from)
    }

    /// Whether the number is an enclosure.
    pub fn has_bounds(&self) -> bool {
        matches!(self, Self::Enclosure(..))
    }

    /// The value, if it is a rational function.
    #[inline]
    pub fn as_number(&self) -> Option<&Number> {
        match self {
            Self::Exact(number) => Some(number),
            _ => None,
        }
    }

    /// The value, if it is a rational.
    #[inline]
    pub fn as_rational(&self) -> Option<&Rational> {
        self.as_number()?.as_rational()
    }

    /// The nearest decimal with `significant_digits` significant digits, if `self` is an exact
    /// constant.
    pub fn to_decimal(&self, significant_digits: usize) -> Option<String> {
        match self {
            Self::Algebraic(value) => Some(value.to_decimal(significant_digits)),
            Self::ClosedForm(form) => form.to_decimal(significant_digits),
            _ => Some(self.as_rational()?.to_decimal(significant_digits)),
        }
    }

    /// The bounds of a constant enclosure as outward-rounded decimals, with enough decimal places
    /// to distinguish them.
    pub fn to_decimal_bounds(&self) -> Option<[String; 2]> {
        let Self::Enclosure(Number::Rational(low), Number::Rational(high)) = self else {
            return None;
        };
        let scale = |decimal_places| Rational::from(10).pow(decimal_places);
        let (width, min_scaled_width) = (high - low, Rational::from(100));
        let decimal_places = (2..MAX_DECIMAL_PLACES)
            .find(|&decimal_places| &width * scale(decimal_places) >= min_scaled_width);
        let scale = scale(decimal_places.unwrap_or(MAX_DECIMAL_PLACES));
        let format_bound = |scaled: Rational| match scaled.is_zero() {
            true => "0".to_owned(),
            false => (&scaled / &scale).to_decimal(scaled.abs().to_string().len()),
        };
        Some([format_bound((low * &scale).floor()), format_bound((high * &scale).ceil())])
    }

    /// The number in `.rlp` syntax, where that can express it.
    pub fn to_source(&self) -> String {
        match self {
            Self::Algebraic(value) => value.to_source(),
            _ => self.to_string(),
        }
    }

    /// The number in LaTeX.
    pub fn to_latex(&self) -> String {
        match self {
            Self::Exact(number) => number.to_latex(),
            Self::Algebraic(value) => value.to_latex(),
            Self::ClosedForm(form) => form.to_latex(),
            Self::Enclosure(low, high) => {
                format!("\\left[{}, {}\\right]", low.to_latex(), high.to_latex())
            }
            Self::Infinite(sign) => if sign.is_lt() { "-\\infty" } else { "\\infty" }.into(),
        }
    }
}

impl From<Algebraic> for Real {
    fn from(value: Algebraic) -> Self {
        value.as_rational().cloned().map_or(Self::Algebraic(value), Self::from)
    }
}

macro_rules! from_exact {
    ($($exact:ty),*) => {$(
        impl From<$exact> for Real {
            #[inline]
            fn from(value: $exact) -> Self {
                Self::Exact(value.into())
            }
        }
    )*};
}
from_exact!(Number, Rational, i32, i64, usize);

impl fmt::Display for Real {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(number) => number.fmt(formatter),
            Self::Algebraic(value) => value.fmt(formatter),
            Self::ClosedForm(form) => form.fmt(formatter),
            Self::Enclosure(low, high) => write!(formatter, "between {low} and {high}"),
            Self::Infinite(sign) => formatter.pad(if sign.is_lt() { "-inf" } else { "inf" }),
        }
    }
}
