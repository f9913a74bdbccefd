//! Changes of variable after which the coefficients bound a polynomial's sign on an interval.

use std::ops::{AddAssign, Mul};

use num_bigint::BigInt;
use num_traits::{One, Zero};

use crate::math::{Rational, gcd};

/// The coefficients of a positive multiple of `p(start + width * t)`.
pub fn substitute_affine<T>(coefficients: &[T], start: &Rational, width: &Rational) -> Vec<T>
where
    T: Clone + From<BigInt> + AddAssign,
    for<'a> &'a T: Mul<Output = T>,
{
    let (first, second) = (start.denominator(), width.denominator());
    let common = &first / gcd(&first, &second) * &second;
    let mut result = coefficients.to_vec();
    scale_by_powers(result.iter_mut().rev(), &common);
    if !start.is_zero() {
        let offset = T::from(start.numerator() * (&common / first));
        apply_taylor_shift(&mut result, |lower, higher| *lower += higher * &offset);
    }
    scale_by_powers(result.iter_mut(), &(width.numerator() * (common / second)));
    result
}

/// Positive multiples of the Bernstein coefficients on the interval from `low` to `high`. The first
/// is a multiple of the value at `low`, the last of the value at `high`, and each interior value is
/// a positive combination of all of them.
pub fn compute_bernstein_coefficients<T>(
    coefficients: &[T],
    low: &Rational,
    high: &Rational,
) -> Vec<T>
where
    T: Clone + From<BigInt> + AddAssign + for<'a> AddAssign<&'a T>,
    for<'a> &'a T: Mul<Output = T>,
{
    let mut result = substitute_affine::<T>(coefficients, low, &(high - low));
    result.reverse();
    apply_taylor_shift(&mut result, |lower, higher| *lower += higher);
    result.reverse();
    result
}

/// The work of computing Bernstein coefficients from `integer_count` integers of `bits` bits, with
/// endpoints of `endpoint_bits` bits.
pub fn estimate_bernstein_cost(
    degree: usize,
    integer_count: u64,
    bits: u64,
    endpoint_bits: u64,
) -> u64 {
    let words = (bits + degree as u64 * endpoint_bits) / 64;
    let step = 60 + words.saturating_mul(1 + endpoint_bits / 64);
    step.saturating_mul(integer_count).saturating_mul(degree as u64 + 2)
}

/// Multiplies the coefficient at index i by `base^i`.
fn scale_by_powers<'a, T>(coefficients: impl Iterator<Item = &'a mut T>, base: &BigInt)
where
    T: From<BigInt> + 'a,
    for<'b> &'b T: Mul<Output = T>,
{
    if base.is_one() {
        return;
    }
    let mut power = BigInt::one();
    for coefficient in coefficients.skip(1) {
        power = <BigInt as Mul<&BigInt>>::mul(power, base);
        *coefficient = &*coefficient * &T::from(power.clone());
    }
}

/// Shifts the origin by repeated synthetic division (Horner's scheme).
fn apply_taylor_shift<T>(coefficients: &mut [T], carry: impl Fn(&mut T, &T)) {
    for pass in 1..coefficients.len() {
        for index in (pass..coefficients.len()).rev() {
            let (lower, higher) = coefficients.split_at_mut(index);
            carry(&mut lower[index - 1], &higher[0]);
        }
    }
}
