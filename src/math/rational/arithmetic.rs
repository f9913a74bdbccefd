//! Field operations on rationals, with the cancellations of Knuth's section 4.5.1.

use std::ops::{Add, Div, Mul, Neg, Sub};

use dashu_int::{UBig, ops::Gcd};
use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use super::{Rational, Representation, compute_denominator_gcd};
use crate::math::work_limit::record_work;
use crate::math::{forward_operators, ring_operators};

/// The greatest common divisor, which is not negative.
pub fn gcd(left: &BigInt, right: &BigInt) -> BigInt {
    let (short, long) = if left.bits() < right.bits() { (left, right) } else { (right, left) };
    match short.magnitude().to_u64() {
        Some(0) => long.abs(),
        Some(1) => BigInt::one(),
        Some(word) => Integer::gcd(&word, &compute_remainder(long, word)).into(),
        None => {
            // num-bigint's binary algorithm is many times slower than dashu's.
            let convert = |value: &BigInt| UBig::from_le_bytes(&to_le_bytes(value));
            let common = Gcd::gcd(convert(long), convert(short));
            let common = BigInt::from_bytes_le(Sign::Plus, &common.to_le_bytes());
            record_work(2 * (short.bits() / 64) * ((long.bits() - common.bits()) / 64));
            common
        }
    }
}

/// The absolute value of `value` modulo `divisor`. Large values use multiplication, which is faster
/// than division.
pub(super) fn compute_remainder(value: &BigInt, divisor: u64) -> u64 {
    let (words, divisor) = (value.iter_u64_digits().rev().map(u128::from), u128::from(divisor));
    if words.len() < 8 || divisor >> 62 > 0 {
        return words.fold(0, |high, word| (high << 64 | word) % divisor) as u64;
    }
    let base = ((1 << 64) % divisor) as u64;
    let square = (u128::from(base).pow(2) % divisor) as u64;
    let product = |left: u64, right: u64| u128::from(left) * u128::from(right);
    let step =
        |sum: u128, word| product((sum >> 64) as u64, square) + product(sum as u64, base) + word;
    (words.fold(0, step) % divisor) as u64
}

/// The little-endian bytes of the absolute value of `value`, converted one word at a time.
fn to_le_bytes(value: &BigInt) -> Vec<u8> {
    value.iter_u64_digits().map(u64::to_le_bytes).collect::<Vec<_>>().into_flattened()
}

/// The greatest common divisor of `value`, of any sign, and `positive`.
#[inline]
fn compute_word_gcd(value: i64, positive: i64) -> i64 {
    if positive == 1 || value == 1 {
        return 1;
    }
    Integer::gcd(&value.unsigned_abs(), &positive.unsigned_abs()) as i64
}

#[inline]
fn multiply_wide(left: i64, right: i64) -> i128 {
    i128::from(left) * i128::from(right)
}

#[inline]
fn add_small((a, b): (i64, i64), (c, d): (i64, i64)) -> Rational {
    if b == 1 || d == 1 {
        Rational::from_wide(multiply_wide(a, d) + multiply_wide(c, b), multiply_wide(b, d))
    } else {
        add_small_fractions((a, b), (c, d))
    }
}

fn add_small_fractions((a, b): (i64, i64), (c, d): (i64, i64)) -> Rational {
    let (common, b_rest, d_rest) = if b == d {
        (b, 1, 1)
    } else {
        let common = compute_word_gcd(b, d);
        (common, b / common, d / common)
    };
    let numerator = multiply_wide(a, d_rest) + multiply_wide(c, b_rest);
    // Division of 128-bit words is slow, and seldom needed.
    let word = i64::try_from(numerator);
    match compute_word_gcd(word.unwrap_or_else(|_| (numerator % i128::from(common)) as i64), common)
    {
        1 => Rational::from_wide(numerator, multiply_wide(b_rest, d)),
        shared => Rational::from_wide(
            word.map_or_else(
                |_| numerator / i128::from(shared),
                |numerator| (numerator / shared).into(),
            ),
            multiply_wide(b_rest, d / shared),
        ),
    }
}

fn add_big(left: &Rational, right: &Rational) -> Rational {
    if left.is_zero() || right.is_zero() {
        return if left.is_zero() { right.clone() } else { left.clone() };
    }
    left.with_parts(|a, b| {
        right.with_parts(|c, d| {
            if b == d {
                return Rational::from_parts(a + c, b.clone());
            }
            let common = gcd(b, d);
            if common.is_one() {
                return Rational::from_reduced(a * d + c * b, b * d);
            }
            let b_rest = b / &common;
            let numerator = a * (d / &common) + c * &b_rest;
            let shared = compute_denominator_gcd(&numerator, &common);
            Rational::from_reduced(numerator / &shared, b_rest * (d / &shared))
        })
    })
}

fn multiply_small_fractions((a, b): (i64, i64), (c, d): (i64, i64)) -> Rational {
    let cancel = |numerator: i64, denominator: i64| match compute_word_gcd(numerator, denominator) {
        1 => (numerator, denominator),
        common => (numerator / common, denominator / common),
    };
    let ((a, d), (c, b)) = (cancel(a, d), cancel(c, b));
    Rational::from_wide(multiply_wide(a, c), multiply_wide(b, d))
}

fn multiply_big(left: &Rational, right: &Rational) -> Rational {
    if left.is_one() || right.is_one() {
        return if left.is_one() { right.clone() } else { left.clone() };
    }
    left.with_parts(|a, b| {
        right.with_parts(|c, d| {
            let (first, second) = (gcd(a, d), gcd(c, b));
            if first.is_one() && second.is_one() {
                return Rational::from_reduced(a * c, b * d);
            }
            Rational::from_reduced((a / &first) * (c / &second), (b / &second) * (d / &first))
        })
    })
}

impl Add for &Rational {
    type Output = Rational;
    #[inline]
    fn add(self, other: Self) -> Rational {
        match (self.as_small(), other.as_small()) {
            (Some(left), Some(right)) => add_small(left, right),
            _ => add_big(self, other),
        }
    }
}

impl Sub for &Rational {
    type Output = Rational;
    #[inline]
    fn sub(self, other: Self) -> Rational {
        match (self.as_small(), other.as_small()) {
            (Some(left), Some((numerator, denominator))) => {
                add_small(left, (-numerator, denominator))
            }
            _ => add_big(self, &-other),
        }
    }
}

impl Mul for &Rational {
    type Output = Rational;
    #[inline]
    fn mul(self, other: Self) -> Rational {
        match (self.as_small(), other.as_small()) {
            (Some((a, 1)), Some((c, 1))) => Rational::from_wide(multiply_wide(a, c), 1),
            (Some((1, 1)), Some(_)) => other.clone(),
            (Some(_), Some((1, 1))) => self.clone(),
            (Some(left), Some(right)) => multiply_small_fractions(left, right),
            _ => multiply_big(self, other),
        }
    }
}

impl Div for &Rational {
    type Output = Rational;
    #[inline]
    fn div(self, other: Self) -> Rational {
        self.mul(&other.reciprocal())
    }
}

impl Neg for &Rational {
    type Output = Rational;
    #[inline]
    fn neg(self) -> Rational {
        match &self.0 {
            Representation::Small(numerator, denominator) => {
                Rational(Representation::Small(-numerator, *denominator))
            }
            Representation::Big(parts) => Rational::from_reduced(-&parts.0, parts.1.clone()),
        }
    }
}

ring_operators!(Rational);
forward_operators!(Rational: Div div DivAssign div_assign);
