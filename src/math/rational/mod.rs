//! Rational numbers, stored in machine words until they overflow.

mod arithmetic;
mod denominator_gcd;
mod format;
mod simplest;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::num::NonZeroI64;
use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Pow, Signed, ToPrimitive, Zero};

pub use arithmetic::gcd;
use denominator_gcd::compute_denominator_gcd;
pub use format::{MAX_DIGITS, ParseRationalError};

/// An exact fraction, always in lowest terms.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rational(Representation);

/// Denominators are positive, and `Big` holds only what `Small` cannot.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Representation {
    /// The numerator is never `i64::MIN`, so negation cannot overflow.
    Small(i64, NonZeroI64),
    Big(Arc<(BigInt, BigInt)>),
}

const NONZERO_ONE: NonZeroI64 = NonZeroI64::new(1).unwrap();

impl Rational {
    /// The fraction `numerator / denominator`. Panics if the denominator is 0.
    pub fn new(numerator: i64, denominator: i64) -> Self {
        Self::from(numerator) / Self::from(denominator)
    }

    /// The fraction `numerator / denominator`. Panics if the denominator is 0.
    pub fn from_parts(numerator: BigInt, denominator: BigInt) -> Self {
        assert!(!denominator.is_zero(), "division by zero");
        let common = compute_denominator_gcd(&numerator, &denominator) * denominator.signum();
        if common.is_one() {
            return Self::from_reduced(numerator, denominator);
        }
        Self::from_reduced(numerator / &common, denominator / &common)
    }

    /// `numerator / denominator`, which must be in lowest terms with a positive denominator.
    #[inline]
    pub(crate) fn from_lowest_terms(numerator: i64, denominator: i64) -> Self {
        Self::from_wide(numerator.into(), denominator.into())
    }

    fn from_reduced(numerator: BigInt, denominator: BigInt) -> Self {
        match (numerator.to_i64(), denominator.to_i64().and_then(NonZeroI64::new)) {
            (Some(small_numerator), Some(small_denominator)) if small_numerator != i64::MIN => {
                Self(Representation::Small(small_numerator, small_denominator))
            }
            _ => Self(Representation::Big(Arc::new((numerator, denominator)))),
        }
    }

    #[inline]
    fn from_wide(numerator: i128, denominator: i128) -> Self {
        let small_denominator = i64::try_from(denominator).ok().and_then(NonZeroI64::new);
        match (i64::try_from(numerator), small_denominator) {
            (Ok(small_numerator), Some(small_denominator)) if small_numerator != i64::MIN => {
                Self(Representation::Small(small_numerator, small_denominator))
            }
            _ => Self::from_overflowed(numerator, denominator),
        }
    }

    #[cold]
    fn from_overflowed(numerator: i128, denominator: i128) -> Self {
        Self::from_reduced(numerator.into(), denominator.into())
    }

    /// Calls `read` with the numerator and the denominator, without cloning big integers.
    pub fn with_parts<T>(&self, read: impl FnOnce(&BigInt, &BigInt) -> T) -> T {
        match &self.0 {
            Representation::Small(numerator, denominator) => {
                read(&BigInt::from(*numerator), &BigInt::from(denominator.get()))
            }
            Representation::Big(parts) => read(&parts.0, &parts.1),
        }
    }

    /// The numerator, which carries the sign.
    pub fn numerator(&self) -> BigInt {
        match &self.0 {
            Representation::Small(numerator, _) => BigInt::from(*numerator),
            Representation::Big(parts) => parts.0.clone(),
        }
    }

    /// The denominator, which is positive.
    pub fn denominator(&self) -> BigInt {
        match &self.0 {
            Representation::Small(_, denominator) => BigInt::from(denominator.get()),
            Representation::Big(parts) => parts.1.clone(),
        }
    }

    /// The numerator and the denominator, if both fit a machine word.
    #[inline]
    pub fn as_small(&self) -> Option<(i64, i64)> {
        match self.0 {
            Representation::Small(numerator, denominator) => Some((numerator, denominator.get())),
            Representation::Big(_) => None,
        }
    }

    /// The value, if it is an integer that fits `i64`.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match &self.0 {
            Representation::Small(numerator, denominator) => {
                (*denominator == NONZERO_ONE).then_some(*numerator)
            }
            Representation::Big(parts) => parts.0.to_i64().filter(|_| parts.1.is_one()),
        }
    }

    /// Whether this is an integer.
    #[inline]
    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Representation::Small(_, denominator) => *denominator == NONZERO_ONE,
            Representation::Big(parts) => parts.1.is_one(),
        }
    }

    /// The ordering of `self` relative to 0.
    #[inline]
    pub fn sign(&self) -> Ordering {
        match &self.0 {
            Representation::Small(numerator, _) => numerator.cmp(&0),
            Representation::Big(parts) => parts.0.cmp(&BigInt::ZERO),
        }
    }

    /// The absolute value.
    pub fn abs(&self) -> Self {
        if self.sign().is_lt() { -self } else { self.clone() }
    }

    /// The greatest integer that is at most `self`.
    pub fn floor(&self) -> Self {
        match &self.0 {
            Representation::Small(numerator, denominator) => {
                numerator.div_euclid(denominator.get()).into()
            }
            Representation::Big(parts) => parts.0.div_floor(&parts.1).into(),
        }
    }

    /// The least integer that is at least `self`.
    pub fn ceil(&self) -> Self {
        -(-self).floor()
    }

    /// `1 / self`. Panics if `self` is 0.
    #[inline]
    pub fn reciprocal(&self) -> Self {
        assert!(!self.is_zero(), "division by zero");
        match &self.0 {
            Representation::Small(numerator, denominator) => Self::from_wide(
                (numerator.signum() * denominator.get()).into(),
                numerator.abs().into(),
            ),
            Representation::Big(parts) => {
                Self::from_reduced(parts.0.signum() * &parts.1, parts.0.abs())
            }
        }
    }

    /// `self^exponent`, with `0^0 = 1`. The caller bounds the size of the result. Panics on a
    /// negative power of 0.
    pub fn pow(&self, exponent: i64) -> Self {
        let base = if exponent < 0 { self.reciprocal() } else { self.clone() };
        let exponent = exponent.unsigned_abs();
        let small_power = base.as_small().and_then(|(numerator, denominator)| {
            let exponent = u32::try_from(exponent).ok()?;
            Some((numerator.checked_pow(exponent)?, denominator.checked_pow(exponent)?))
        });
        match small_power {
            Some((numerator, denominator)) => Self::from_wide(numerator.into(), denominator.into()),
            None => base.with_parts(|numerator, denominator| {
                Self::from_reduced(Pow::pow(numerator, exponent), Pow::pow(denominator, exponent))
            }),
        }
    }

    /// The maximum of the bit lengths of the numerator and the denominator.
    #[inline]
    pub fn bits(&self) -> u64 {
        match &self.0 {
            Representation::Small(numerator, denominator) => {
                u64::from((numerator.abs() | denominator.get()).ilog2() + 1)
            }
            Representation::Big(parts) => parts.0.bits().max(parts.1.bits()),
        }
    }

    /// `(self + other) / 2`.
    pub fn midpoint(&self, other: &Self) -> Self {
        (self + other) / Self::from(2)
    }
}

impl Ord for Rational {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.as_small(), other.as_small()) {
            (Some((a, b)), Some((c, d))) => {
                (i128::from(a) * i128::from(d)).cmp(&(i128::from(c) * i128::from(b)))
            }
            _ => self.sign().cmp(&other.sign()).then_with(|| {
                self.with_parts(|a, b| {
                    other.with_parts(|c, d| if b == d { a.cmp(c) } else { (a * d).cmp(&(c * b)) })
                })
            }),
        }
    }
}

impl PartialOrd for Rational {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Zero for Rational {
    #[inline]
    fn zero() -> Self {
        Self(Representation::Small(0, NONZERO_ONE))
    }

    #[inline]
    fn is_zero(&self) -> bool {
        matches!(self.0, Representation::Small(0, _))
    }
}

impl One for Rational {
    #[inline]
    fn one() -> Self {
        Self(Representation::Small(1, NONZERO_ONE))
    }

    #[inline]
    fn is_one(&self) -> bool {
        matches!(self.0, Representation::Small(1, NONZERO_ONE))
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Rational {
            #[inline]
            fn from(value: $integer) -> Self {
                Self::from_wide(value as i128, 1)
            }
        }
    )*};
}
from_integers!(i32, i64, u32, u64, usize);

impl From<BigInt> for Rational {
    fn from(value: BigInt) -> Self {
        Self::from_reduced(value, BigInt::one())
    }
}

impl From<BigRational> for Rational {
    fn from(value: BigRational) -> Self {
        let (numerator, denominator) = value.into_raw();
        Self::from_parts(numerator, denominator)
    }
}

impl From<Rational> for BigRational {
    fn from(value: Rational) -> Self {
        Self::new_raw(value.numerator(), value.denominator())
    }
}
