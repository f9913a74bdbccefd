//! Fixed-point interval arithmetic with outward rounding.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::One;

use crate::math::{Polynomial, Rational};

/// The closed interval from `low / 2^bits` to `high / 2^bits`.
#[derive(Clone)]
pub struct Enclosure {
    pub low: BigInt,
    pub high: BigInt,
    bits: u64,
}

impl Enclosure {
    pub fn new(low: &Rational, high: &Rational, bits: u64) -> Self {
        let floor = |value: &Rational| {
            value.with_parts(|numerator, denominator| {
                num_integer::Integer::div_floor(&(numerator << bits), denominator)
            })
        };
        Self { low: floor(low), high: -floor(&-high), bits }
    }

    pub fn from_integer(value: &BigInt, bits: u64) -> Self {
        Self { low: value << bits, high: value << bits, bits }
    }

    /// Encloses the values on `self` of a polynomial whose `coefficients` are enclosures, lowest
    /// power first.
    pub fn evaluate_horner(&self, coefficients: impl DoubleEndedIterator<Item = Self>) -> Self {
        coefficients.rev().fold(
            Self::from_integer(&BigInt::ZERO, self.bits),
            |value, coefficient| {
                let mut products = [
                    &value.low * &self.low,
                    &value.low * &self.high,
                    &value.high * &self.low,
                    &value.high * &self.high,
                ];
                products.sort();
                let [min, .., max] = products;
                Self {
                    low: coefficient.low + (min >> self.bits),
                    high: coefficient.high - (-max >> self.bits),
                    bits: self.bits,
                }
            },
        )
    }

    /// Encloses the values of `polynomial` on `self`.
    pub fn evaluate_polynomial(&self, polynomial: &Polynomial) -> Self {
        self.evaluate_horner(
            polynomial.coefficients().iter().map(|c| Self::from_integer(c, self.bits)),
        )
    }

    /// The sign common to all members, or `None` if their signs differ.
    pub fn sign(&self) -> Option<Ordering> {
        (self.low.sign() == self.high.sign()).then(|| self.low.cmp(&BigInt::ZERO))
    }

    pub fn to_endpoints(&self) -> (Rational, Rational) {
        let to_endpoint =
            |scaled: &BigInt| Rational::from_parts(scaled.clone(), BigInt::one() << self.bits);
        (to_endpoint(&self.low), to_endpoint(&self.high))
    }
}
