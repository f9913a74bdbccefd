//! Polynomials in one unnamed variable.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Zero};

use super::{Multivariate, Variable, dense};
use crate::math::{Rational, ring_operators};

/// A polynomial in one variable, with integer coefficients.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Polynomial(Vec<BigInt>);

/// `numerator / denominator`, or `None` if the remainder is not 0.
pub(super) fn divide_integers(numerator: &BigInt, denominator: &BigInt) -> Option<BigInt> {
    // The leading bits determine a small quotient, and verifying it by multiplication is faster
    // than long division.
    let ignored_bits = (2 * denominator.bits()).saturating_sub(numerator.bits() + 64);
    if ignored_bits > 256 && numerator.bits() >= denominator.bits() {
        let (high, low) =
            (numerator.magnitude() >> ignored_bits, denominator.magnitude() >> ignored_bits);
        let nearest =
            BigInt::from_biguint(numerator.sign() * denominator.sign(), (high + (&low >> 1)) / low);
        return (&nearest * denominator == *numerator).then_some(nearest);
    }
    let (quotient, remainder) = numerator.div_rem(denominator);
    remainder.is_zero().then_some(quotient)
}

impl Polynomial {
    /// The polynomial with these coefficients, lowest power first.
    pub fn new(mut coefficients: Vec<BigInt>) -> Self {
        dense::trim_zeros(&mut coefficients);
        Self(coefficients)
    }

    /// The coefficients, lowest power first. The last is not 0.
    pub fn coefficients(&self) -> &[BigInt] {
        &self.0
    }

    /// The highest power, which is 0 forevery constant.
    pub fn degree(&self) -> usize {
        self.0.len().saturating_sub(1)
    }

    /// The derivative.
    pub fn derivative(&self) -> Self {
        Self::new(self.0.iter().enumerate().skip(1).map(|(power, c)| c * power).collect())
    }

    /// `self / divisor`, if the quotient has integer coefficients and the remainder is 0.
    pub fn divide(&self, divisor: &Self) -> Option<Self> {
        dense::divide(&self.0, &divisor.0, divide_integers).map(Self::new)
    }

    /// The greatest common divisor over the integers, with a positive leading coefficient.
    pub fn gcd(&self, other: &Self) -> Self {
        let variable = Variable::new(0, "x");
        let lift = |polynomial| Multivariate::from_univariate(&variable, polynomial);
        lift(self).gcd(&lift(other)).to_univariate().unwrap_or_default()
    }

    /// The primitive polynomial with positive leading coefficient that has the same roots, each
    /// with multiplicity 1.
    pub(crate) fn to_square_free(&self) -> Self {
        let variable = Variable::new(0, "x");
        let lifted = Multivariate::from_univariate(&variable, self);
        let quotient = lifted.divide(&lifted.gcd(&lifted.derivative(&variable)));
        quotient
            .and_then(|remaining| remaining.split_content().1.to_univariate())
            .unwrap_or_default()
    }

    /// The polynomial of degree 1 with this root.
    pub(crate) fn from_root(root: &Rational) -> Self {
        Self(vec![-root.numerator(), root.denominator()])
    }

    /// The coefficient of the highest power.
    pub fn leading_coefficient(&self) -> BigInt {
        self.0.last().cloned().unwrap_or_default()
    }

    /// The maximum bit length of a coefficient.
    pub fn bits(&self) -> u64 {
        self.0.iter().map(BigInt::bits).max().unwrap_or(0)
    }

    /// The value at `point`, times the denominator of `point` to the degree of `self`.
    fn evaluate_scaled(&self, point: &Rational) -> BigInt {
        point.with_parts(|numerator, denominator| {
            let (mut value, mut scale) = (BigInt::ZERO, BigInt::one());
            for coefficient in self.0.iter().rev() {
                value = value * numerator + coefficient * &scale;
                scale *= denominator;
            }
            value
        })
    }

    /// The value at `point`.
    pub fn evaluate(&self, point: &Rational) -> Rational {
        let scale = point.denominator().pow(self.degree() as u32);
        Rational::from_parts(self.evaluate_scaled(point), scale)
    }

    /// The sign of the value at `point`.
    pub fn evaluate_sign(&self, point: &Rational) -> Ordering {
        self.evaluate_scaled(point).cmp(&BigInt::ZERO)
    }
}

impl Add for &Polynomial {
    type Output = Polynomial;
    fn add(self, other: Self) -> Polynomial {
        Polynomial::new(dense::zip_coefficients(&self.0, &other.0, |a, b| a + b))
    }
}

impl Sub for &Polynomial {
    type Output = Polynomial;
    fn sub(self, other: Self) -> Polynomial {
        Polynomial::new(dense::zip_coefficients(&self.0, &other.0, |a, b| a - b))
    }
}

impl Mul for &Polynomial {
    type Output = Polynomial;
    fn mul(self, other: Self) -> Polynomial {
        Polynomial::new(dense::multiply::<BigInt>(&self.0, &other.0))
    }
}

impl Neg for &Polynomial {
    type Output = Polynomial;
    fn neg(self) -> Polynomial {
        Polynomial(self.0.iter().map(|coefficient| -coefficient).collect())
    }
}

impl Zero for Polynomial {
    fn zero() -> Self {
        Self(Vec::new())
    }

    fn is_zero(&self) -> bool {
        self.0.is_empty()
    }
}

impl One for Polynomial {
    fn one() -> Self {
        Self(vec![BigInt::one()])
    }
}

ring_operators!(Polynomial);
