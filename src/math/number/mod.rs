//! Rational functions of the parameters.

mod arithmetic;
mod serialization;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::{One, Zero};

use super::polynomial::Multivariate::{self, Constant};
use super::{Polynomial, Rational, Variable};

/// The maximum length, in bytes, of a formula in the reason for an undecided verdict.
pub const MAX_FORMULA_LENGTH: usize = 120;

/// A rational function of the parameters, in lowest terms: equal functions have equal
/// representations.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Number {
    /// A constant.
    Rational(Rational),
    /// A function that is not constant.
    Function(Arc<RationalFunction>),
}

/// A quotient of coprime polynomials that are not both constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RationalFunction {
    numerator: Multivariate,
    /// Its leading coefficient is positive.
    denominator: Multivariate,
}

impl Number {
    /// The fraction `numerator / denominator`. Panics if the denominator is 0.
    pub fn ratio(numerator: i64, denominator: i64) -> Self {
        Rational::new(numerator, denominator).into()
    }

    /// The rational function that equals `variable`.
    pub fn from_variable(variable: &Variable) -> Self {
        Self::from_polynomial(Multivariate::from_variable(variable))
    }

    /// The numerator and the denominator, if `self` is constant or depends only on `variable`.
    pub fn to_polynomials(&self, variable: &Variable) -> Option<(Polynomial, Polynomial)> {
        let to_univariate = |part: Multivariate| {
            part.to_univariate()
                .filter(|_| part.main_variable().is_none_or(|main| main == variable))
        };
        let (numerator, denominator) = self.to_parts();
        to_univariate(numerator).zip(to_univariate(denominator))
    }

    pub(super) fn from_polynomial(polynomial: Multivariate) -> Self {
        Self::from_coprime(polynomial, Multivariate::one())
    }

    pub(super) fn from_quotient(numerator: &Multivariate, denominator: &Multivariate) -> Self {
        let common = numerator.gcd(denominator);
        Self::from_coprime(numerator.divide_exact(&common), denominator.divide_exact(&common))
    }

    fn from_coprime(numerator: Multivariate, denominator: Multivariate) -> Self {
        assert!(!denominator.is_zero(), "division by zero");
        match (numerator, denominator) {
            (numerator, _) if numerator.is_zero() => Self::zero(),
            (Constant(numerator), Constant(denominator)) => {
                Rational::from_parts(numerator, denominator).into()
            }
            (numerator, denominator) if denominator.leading_sign().is_lt() => {
                Self::from_coprime(-numerator, -denominator)
            }
            (numerator, denominator) => {
                Self::Function(Arc::new(RationalFunction { numerator, denominator }))
            }
        }
    }

    /// The numerator and the denominator.
    pub(super) fn to_parts(&self) -> (Multivariate, Multivariate) {
        match self {
            Self::Rational(value) => (Constant(value.numerator()), Constant(value.denominator())),
            Self::Function(function) => (function.numerator.clone(), function.denominator.clone()),
        }
    }

    /// `numbers` multiplied by their least common denominator, and that denominator.
    pub(crate) fn clear_denominators(numbers: &[Self]) -> (Vec<Multivariate>, Multivariate) {
        if let Some(cleared) = Self::clear_small_denominators(numbers) {
            return cleared;
        }
        let parts: Vec<_> = numbers.iter().map(Self::to_parts).collect();
        let common = parts
            .iter()
            .fold(Multivariate::one(), |common, (_, denominator)| common.lcm(denominator));
        let scaled = |(numerator, denominator)| numerator * common.divide_exact(&denominator);
        (parts.into_iter().map(scaled).collect(), common)
    }

    /// The fast path of `clear_denominators` in machine words. Returns `None` if a value does not
    /// fit.
    fn clear_small_denominators(numbers: &[Self]) -> Option<(Vec<Multivariate>, Multivariate)> {
        let small = |number: &Self| number.as_rational()?.as_small();
        let common = numbers.iter().try_fold(1, |common: i64, number| {
            let (_, denominator) = small(number)?;
            common.checked_mul(denominator / num_integer::gcd(common % denominator, denominator))
        })?;
        let scaled = |number| {
            let (numerator, denominator) = small(number)?;
            Some(Constant(numerator.checked_mul(common / denominator)?.into()))
        };
        Some((numbers.iter().map(scaled).collect::<Option<_>>()?, Constant(common.into())))
    }

    /// The numerator, a polynomial with integer coefficients.
    pub fn numerator(&self) -> Self {
        Self::from_polynomial(self.to_parts().0)
    }

    /// The denominator, a polynomial with integer coefficients. It may take negative values.
    pub fn denominator(&self) -> Self {
        Self::from_polynomial(self.to_parts().1)
    }

    /// The value of a constant.
    #[inline]
    pub fn as_rational(&self) -> Option<&Rational> {
        match self {
            Self::Rational(value) => Some(value),
            Self::Function(_) => None,
        }
    }

    /// The value, if it is an integer constant that fits `i64`.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        self.as_rational()?.to_i64()
    }

    /// Whether no variable occurs.
    #[inline]
    pub fn is_constant(&self) -> bool {
        matches!(self, Self::Rational(_))
    }

    /// `1 / self`. Panics if `self` is 0.
    pub fn reciprocal(&self) -> Self {
        let (numerator, denominator) = self.to_parts();
        Self::from_coprime(denominator, numerator)
    }

    /// `self^exponent`, with `0^0 = 1`. The caller bounds the size of the result. Panics on a
    /// negative power of 0.
    pub fn pow(&self, exponent: i64) -> Self {
        if let Self::Rational(value) = self {
            return value.pow(exponent).into();
        }
        let (numerator, denominator) =
            if exponent < 0 { self.reciprocal().to_parts() } else { self.to_parts() };
        let exponent = exponent.unsigned_abs() as usize;
        Self::from_coprime(numerator.pow(exponent), denominator.pow(exponent))
    }

    /// The approximate size in machine words.
    #[inline]
    pub fn word_count(&self) -> u64 {
        match self {
            Self::Rational(value) => 1 + value.bits() / 64,
            Self::Function(function) => {
                function.numerator.word_count() + function.denominator.word_count()
            }
        }
    }

    /// The maximum degree of any one variable in the numerator or the denominator.
    pub fn degree(&self) -> usize {
        let (numerator, denominator) = self.to_parts();
        let degree = |variable| numerator.degree_in(variable).max(denominator.degree_in(variable));
        self.variables().iter().map(degree).max().unwrap_or(0)
    }

    /// The formula or, if it is longer than [`MAX_FORMULA_LENGTH`], a description of it.
    pub fn to_short_string(&self) -> String {
        let (formula, variables) = (self.to_string(), self.variables());
        if formula.len() <= MAX_FORMULA_LENGTH || variables.is_empty() {
            return formula;
        }
        let names = Vec::from_iter(variables.iter().map(Variable::name));
        format!("a rational function of {} of degree {}", names.join(" and "), self.degree())
    }

    /// The variables that occur, in order.
    pub fn variables(&self) -> Vec<Variable> {
        let Self::Function(function) = self else {
            return Vec::new();
        };
        let (numerator_variables, denominator_variables) =
            (function.numerator.variables(), function.denominator.variables());
        numerator_variables
            .union(&denominator_variables)
            .map(|&variable| variable.clone())
            .collect()
    }

    /// The partial derivative in `variable`.
    pub fn differentiate(&self, variable: &Variable) -> Self {
        let (numerator, denominator) = self.to_parts();
        let difference = numerator.derivative(variable) * &denominator
            - &numerator * denominator.derivative(variable);
        Self::from_quotient(&difference, &denominator.pow(2))
    }

    /// `self` with `value` substituted for `variable`, or `None` if that makes the denominator 0.
    pub fn substitute_variable(&self, variable: &Variable, value: &Self) -> Option<Self> {
        if !self.variables().contains(variable) {
            return Some(self.clone());
        }
        let ((numerator, denominator), (value_numerator, value_denominator)) =
            (self.to_parts(), value.to_parts());
        let scaled = |part: &Multivariate, other: &Multivariate| {
            let degree_difference =
                other.degree_in(variable).saturating_sub(part.degree_in(variable));
            part.substitute_variable(variable, &value_numerator, &value_denominator)
                * value_denominator.pow(degree_difference)
        };
        let (numerator, denominator) =
            (scaled(&numerator, &denominator), scaled(&denominator, &numerator));
        (!denominator.is_zero()).then(|| Self::from_quotient(&numerator, &denominator))
    }
}

impl Zero for Number {
    #[inline]
    fn zero() -> Self {
        Self::Rational(Rational::zero())
    }

    #[inline]
    fn is_zero(&self) -> bool {
        self.as_rational().is_some_and(Zero::is_zero)
    }
}

impl One for Number {
    #[inline]
    fn one() -> Self {
        Self::Rational(Rational::one())
    }

    #[inline]
    fn is_one(&self) -> bool {
        self.as_rational().is_some_and(One::is_one)
    }
}

macro_rules! from_constants {
    ($($constant:ty),*) => {$(
        impl From<$constant> for Number {
            #[inline]
            fn from(value: $constant) -> Self {
                Self::Rational(value.into())
            }
        }
    )*};
}
from_constants!(Rational, BigInt, i32, i64, u32, u64, usize);
