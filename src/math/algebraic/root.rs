//! One root of a polynomial, in an isolating interval that can be refined to any precision.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use super::enclosure::Enclosure;
use crate::math::{Polynomial, Rational};

/// The only root of the square-free `polynomial` in the open interval from `low` to `high`, neither
/// of which is a root. If refinement hits the root exactly, both endpoints are set to it.
#[derive(Clone, Debug)]
pub struct Root {
    pub polynomial: Polynomial,
    pub low: Rational,
    pub high: Rational,
    /// The polynomial's sign at `high`.
    pub sign_at_high: Ordering,
}

impl Root {
    pub fn new(polynomial: Polynomial, low: Rational, high: Rational) -> Self {
        Self { sign_at_high: polynomial.evaluate_sign(&high), polynomial, low, high }
    }

    /// The ordering of the root relative to `value`.
    pub fn compare_to_rational(&self, value: &Rational) -> Ordering {
        if *value <= self.low {
            return Ordering::Greater;
        } else if *value >= self.high {
            return Ordering::Less;
        }
        let enclosure_sign = self.enclose_value(value, 2 * value.bits() + 64).sign();
        match enclosure_sign.unwrap_or_else(|| self.polynomial.evaluate_sign(value)) {
            Ordering::Equal => Ordering::Equal,
            sign if sign == self.sign_at_high => Ordering::Less,
            _ => Ordering::Greater,
        }
    }

    fn enclose_value(&self, point: &Rational, bits: u64) -> Enclosure {
        Enclosure::new(point, point, bits).evaluate_polynomial(&self.polynomial)
    }

    /// Whether the interval is at most `2^-bits` wide.
    pub fn is_width_within(&self, bits: u64) -> bool {
        (&self.high - &self.low)
            .with_parts(|numerator, denominator| &(numerator << bits) <= denominator)
    }

    /// Refines the interval to a width of at most `2^-bits` by Abbott's quadratic interval
    /// refinement: probes the grid points on both sides of the secant's root, and squares the grid
    /// resolution while the root lies between the probes.
    pub fn refine_interval(&mut self, bits: u64) {
        let mut extra_bits = 1;
        while !self.is_width_within(bits) {
            let width = &self.high - &self.low;
            let known_bits = width.with_parts(|numerator, denominator| {
                denominator.bits() as i64 - numerator.bits() as i64
            });
            let grid_bits = (known_bits + 1 + extra_bits).min(bits as i64);
            let step = Rational::from(2).pow(-grid_bits);
            let estimate = &self.low
                + width
                    * self.estimate_secant_root(2 * grid_bits.unsigned_abs() + 64, extra_bits + 4);
            let grid_point = (estimate / &step).floor() * &step;
            for probe in [grid_point.clone(), grid_point + &step] {
                match self.compare_to_rational(&probe) {
                    Ordering::Equal => {
                        (self.low, self.high) = (probe.clone(), probe);
                        return;
                    }
                    Ordering::Less if probe < self.high => self.high = probe,
                    Ordering::Greater if probe > self.low => self.low = probe,
                    _ => {}
                }
            }
            extra_bits = if &self.high - &self.low <= step {
                extra_bits * 2
            } else {
                (extra_bits / 2).max(1)
            };
        }
    }

    /// The approximate relative position in the interval at which the secant crosses 0. It is less
    /// than 1.
    fn estimate_secant_root(&self, working_bits: u64, bits: i64) -> Rational {
        let magnitude = |end| self.enclose_value(end, working_bits).low.abs();
        let (first, second) = (magnitude(&self.low), magnitude(&self.high));
        Rational::from_parts((&first << bits) / (first + second + 1), BigInt::one() << bits)
    }

    /// The root, if it is rational. Its denominator then divides the leading coefficient.
    pub fn find_rational(&mut self) -> Option<Rational> {
        let leading = Rational::from(self.polynomial.leading_coefficient().abs());
        self.refine_interval(leading.bits().max(32));
        let candidate = (&self.low * &leading).ceil() / leading;
        let is_root = || self.polynomial.divide(&Polynomial::from_root(&candidate)).is_some();
        (candidate <= self.high && is_root()).then_some(candidate)
    }

    /// Whether `other` vanishes at the root.
    pub fn is_root_of(&self, other: &Polynomial) -> bool {
        let common = self.polynomial.gcd(other);
        other.is_zero() || common.evaluate_sign(&self.low) != common.evaluate_sign(&self.high)
    }
}
