//! Mantissa-exponent estimates with exact error bounds. They determine the sign of a sum unless its
//! terms nearly cancel.

use std::ops::Neg;

use num_bigint::BigInt;
use num_traits::Zero;

/// The absolute value of every mantissa is less than `2^MANTISSA_BITS`.
const MANTISSA_BITS: i64 = 61;
/// Below the exponent of any number that fits in memory.
const MIN_EXPONENT: i64 = -(1 << 60);
/// The maximum error that one term adds to an accumulator, in units in the last place.
const ERROR_PER_TERM: u128 = 8;
/// The number of leading bits of an accumulated sum that must be free of error.
const CERTAIN_BITS: u32 = 16;

/// A rational, known to differ from `mantissa * 2^exponent` by at most `2 * 2^exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    mantissa: i64,
    exponent: i64,
}

/// The leading 64 bits of the nonzero `value`. Their relative error is less than 2^-63.
fn get_leading_bits(value: &BigInt) -> u128 {
    let mut words = value.iter_u64_digits().rev().map(u128::from);
    let pair = words.next().unwrap_or(0) << 64 | words.next().unwrap_or(0);
    pair << pair.leading_zeros() >> 64
}

impl Estimate {
    /// The estimate of `numerator / denominator`. `denominator` must not be 0.
    pub fn from_quotient(numerator: &BigInt, denominator: &BigInt) -> Self {
        if numerator.is_zero() {
            return Self { mantissa: 0, exponent: MIN_EXPONENT };
        }
        let magnitude = ((get_leading_bits(numerator) << (MANTISSA_BITS - 1))
            / get_leading_bits(denominator)) as i64;
        Self {
            mantissa: if numerator.sign() == denominator.sign() { magnitude } else { -magnitude },
            exponent: numerator.bits() as i64 - denominator.bits() as i64 - (MANTISSA_BITS - 1),
        }
    }
}

impl Neg for Estimate {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

/// A running sum of estimates and of their products, in units of `2^exponent`.
#[derive(Clone, Copy, Debug)]
pub struct EstimateAccumulator {
    sum: i128,
    exponent: i64,
    term_count: u64,
}

impl EstimateAccumulator {
    /// The sum whose only term is `first`.
    #[inline]
    pub fn new(first: Estimate) -> Self {
        Self { sum: first.mantissa.into(), exponent: first.exponent, term_count: 1 }
    }

    /// Adds an estimate.
    #[inline]
    pub fn add(&mut self, term: Estimate) {
        self.add_scaled(term.mantissa, term.exponent);
    }

    /// Adds `left * right`. The factors' errors and the rounding give an error of at most 6 units.
    #[inline]
    pub fn add_product(&mut self, left: Estimate, right: Estimate) {
        let product = i128::from(left.mantissa) * i128::from(right.mantissa);
        self.add_scaled(
            (product >> MANTISSA_BITS) as i64,
            left.exponent + right.exponent + MANTISSA_BITS,
        );
    }

    /// Adds `mantissa * 2^exponent`. Rounding to the greater of the two exponents adds one unit of
    /// error.
    #[inline]
    fn add_scaled(&mut self, mantissa: i64, exponent: i64) {
        let max_exponent = self.exponent.max(exponent);
        self.sum >>= (max_exponent - self.exponent).min(127);
        self.sum += i128::from(mantissa >> (max_exponent - exponent).min(63));
        self.exponent = max_exponent;
        self.term_count += 1;
    }

    /// The sum as a mantissa and an exponent, if its sign and its first 16 bits are certain.
    #[inline]
    pub fn to_certain_sum(self) -> Option<(i128, i64)> {
        let error = ERROR_PER_TERM * u128::from(self.term_count);
        (self.sum.unsigned_abs() > error << CERTAIN_BITS).then_some((self.sum, self.exponent))
    }
}
