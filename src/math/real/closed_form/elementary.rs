//! Directed bounds on `exp`, `ln` and `sqrt` of a rational, in integer arithmetic.
//!
//! Each series has non-negative terms that increase with its argument. So rounding every step down
//! and dropping the tail gives a lower bound, and rounding up and adding a bound on the tail gives an
//! upper bound.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Zero};

use crate::math::work_limit::record_work;
use crate::math::{Rational, Side};

/// The extra fractional bits that absorb the rounding errors of a series.
const GUARD_BITS: u64 = 16;

/// `numerator / denominator`, rounded towards `side`.
fn divide_rounded(numerator: &BigInt, denominator: &BigInt, side: Side) -> BigInt {
    record_work(50 + (numerator.bits() / 64) * (denominator.bits() / 64));
    match side {
        Side::Below => numerator.div_floor(denominator),
        Side::Above => numerator.div_ceil(denominator),
    }
}

/// The product of two fixed-point numbers with `bits` fractional bits, rounded towards `side`.
fn multiply_rounded(left: &BigInt, right: &BigInt, bits: u64, side: Side) -> BigInt {
    record_work(100 + (left.bits() / 64) * (right.bits() / 64));
    match side {
        Side::Below => (left * right) >> bits,
        Side::Above => -(-(left * right) >> bits),
    }
}

/// `value * 2^bits`, rounded towards `side`.
fn to_fixed_point(value: &Rational, bits: u64, side: Side) -> BigInt {
    value.with_parts(|numerator, denominator| {
        divide_rounded(&(numerator << bits), denominator, side)
    })
}

fn from_fixed_point(mantissa: BigInt, bits: u64) -> Rational {
    Rational::from_parts(mantissa, BigInt::one() << bits)
}

/// An integer within 1 of log2 |`value`|, if `value` is not 0.
fn estimate_exponent(value: &Rational) -> i64 {
    value.with_parts(|numerator, denominator| numerator.bits() as i64 - denominator.bits() as i64)
}

/// The number of fractional bits with which `value` keeps `bits` significant bits.
fn count_fractional_bits(value: &Rational, bits: u64) -> u64 {
    (bits as i64 - estimate_exponent(value)).max(0) as u64
}

/// `value`, rounded towards `side` to at least `bits` significant bits.
pub(super) fn round_towards(value: &Rational, bits: u64, side: Side) -> Rational {
    if value.bits() <= bits {
        return value.clone();
    }
    let fractional_bits = count_fractional_bits(value, bits);
    from_fixed_point(to_fixed_point(value, fractional_bits, side), fractional_bits)
}

fn get_opposite_side(side: Side) -> Side {
    if side == Side::Below { Side::Above } else { Side::Below }
}

/// A bound on `side` of the square root of `value`, which must not be negative.
pub(super) fn bound_sqrt(value: &Rational, bits: u64, side: Side) -> Rational {
    let fractional_bits = count_fractional_bits(value, 2 * bits).div_ceil(2);
    let square = to_fixed_point(value, 2 * fractional_bits, side);
    record_work(1000 + (square.bits() / 16).pow(2));
    from_fixed_point(square.sqrt() + u8::from(side == Side::Above), fractional_bits)
}

/// A bound on `side` of e^`value`. The caller bounds the size of the result.
///
/// The Taylor series is summed at y = `value` / 2^k <= 1/2, and squared k times. Each term is at
/// most half the previous one, so the tail after a term is at most that term.
pub(super) fn bound_exp(value: &Rational, bits: u64, side: Side) -> Rational {
    if value.sign().is_lt() {
        return bound_exp(&-value, bits, get_opposite_side(side)).reciprocal();
    }
    let halving_count = (estimate_exponent(value) + 4).max(0) as u64;
    let fractional_bits = bits + halving_count + GUARD_BITS;
    let argument = to_fixed_point(value, fractional_bits - halving_count, side);
    let mut term = BigInt::one() << fractional_bits;
    let (mut sum, mut index) = (term.clone(), BigInt::zero());
    while term > BigInt::one() {
        index += 1;
        term = divide_rounded(
            &multiply_rounded(&term, &argument, fractional_bits, side),
            &index,
            side,
        );
        sum += &term;
    }
    sum += u8::from(side == Side::Above);
    for _ in 0..halving_count {
        sum = multiply_rounded(&sum, &sum, fractional_bits, side);
    }
    from_fixed_point(sum, fractional_bits)
}

/// A bound on `side` of the natural logarithm of `value`, which must be positive.
///
/// With `value` = 2^k m and 1 <= m < 2, it is 2k atanh(1/3) + 2 atanh((m - 1) / (m + 1)).
pub(super) fn bound_ln(value: &Rational, bits: u64, side: Side) -> Rational {
    let one = Rational::one();
    if *value < one {
        return -bound_ln(&value.reciprocal(), bits, get_opposite_side(side));
    }
    let exponent = value.floor().numerator().bits() - 1;
    let power = Rational::from(BigInt::one() << exponent);
    let fractional_bits = bits + GUARD_BITS;
    let remainder = bound_atanh(&((value - &power) / (value + power)), fractional_bits, side);
    let half_ln_two = bound_atanh(&Rational::new(1, 3), fractional_bits, side);
    from_fixed_point((half_ln_two * exponent + remainder) * 2, fractional_bits)
}

/// A fixed-point bound on `side` of atanh z = z + z^3/3 + z^5/5 + ..., for z = `value` in [0, 1/3].
/// The tail from the power z^n on is at most 2 z^n.
fn bound_atanh(value: &Rational, bits: u64, side: Side) -> BigInt {
    let mut power = to_fixed_point(value, bits, side);
    let square = multiply_rounded(&power, &power, bits, side);
    let (mut sum, mut index) = (BigInt::zero(), BigInt::one());
    while power > BigInt::one() {
        sum += divide_rounded(&power, &index, side);
        power = multiply_rounded(&power, &square, bits, side);
        index += 2;
    }
    if side == Side::Above { sum + power * 2 } else { sum }
}
