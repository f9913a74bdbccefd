//! Recovers the short fraction that a printed IEEE 754 double approximates, in exact arithmetic.

use num_traits::{One, Zero};

use crate::math::Rational;

/// A double prints with at least this many significant digits, unless it is a short decimal.
const MIN_DOUBLE_DIGITS: usize = 15;
/// This many significant digits identify a double.
const MAX_DOUBLE_DIGITS: usize = 17;
/// Cancellation in `1 - p` can leave a small double with as few significant digits as this.
const MIN_DIFFERENCE_DIGITS: usize = 12;
/// A fraction is short if its squared denominator times the error bound is at most 1 over this.
/// Fewer than one random double in this many is then near a short fraction.
const FRACTION_MARGIN: i64 = 10_000;
/// A decimal is short if the unit of its last digit is at least this multiple of the error bound.
const DECIMAL_MARGIN: i64 = 100_000;

/// Returns a bound on the absolute rounding error of `1 - p` and `1 - p - q`.
pub fn get_difference_error() -> Rational {
    Rational::new(1, 1 << 52)
}

/// Returns a bound on the rounding error of the decimal `value`, whose significant digits are
/// `digits`. Returns `None` if `value` is exact: too short to be a printed double, or an integer.
pub fn get_rounding_error(value: &Rational, digits: &str) -> Option<Rational> {
    if digits.len() < MIN_DIFFERENCE_DIGITS || value.is_integer() {
        return None;
    }
    let magnitude = value.abs();
    let half_unit = &magnitude / (digits.parse::<Rational>().ok()? * Rational::from(2));
    let arithmetic_error = &magnitude * Rational::new(1, 1 << 50);
    let is_difference = is_multiple(&magnitude, &Rational::new(1, 1 << 56));
    if digits.len() < MIN_DOUBLE_DIGITS {
        return (half_unit < Rational::new(1, 10_i64.pow(17)))
            .then(|| if is_difference { get_difference_error() } else { arithmetic_error });
    } else if digits.len() > MAX_DOUBLE_DIGITS && get_distance_to_double(&magnitude) > half_unit {
        return Some(half_unit);
    }
    let error = arithmetic_error.max(half_unit);
    Some(if is_difference { error.max(get_difference_error()) } else { error })
}

/// Finds a short fraction or a short decimal within `error` of `value`. It is never 0.
pub fn find_short_fraction(value: &Rational, error: &Rational) -> Option<Rational> {
    let fraction = Rational::find_simplest_between(&(value - error), &(value + error));
    let denominator = Rational::from(fraction.denominator());
    if fraction.is_zero() {
        return None;
    } else if denominator.pow(2) * error <= Rational::new(1, FRACTION_MARGIN) {
        return Some(fraction);
    }
    let min_unit = error * Rational::from(DECIMAL_MARGIN);
    let unit = get_power_above(10, &min_unit);
    let decimal = round_to_multiple(value, &unit);
    (unit <= Rational::one() && (&decimal - value).abs() <= *error).then_some(decimal)
}

/// Whether rounding can leave `residue` in the double `1 - p - q`, where `terms` are `p`, `q` and
/// so on and sum to 1. That needs a term that no double equals, and the result is then a multiple
/// of the unit in the last place of the least such term.
pub fn is_cancellation_residue<'a>(
    residue: &Rational,
    terms: impl Iterator<Item = &'a Rational>,
) -> bool {
    let least_inexact = terms.filter(|term| !get_distance_to_double(term).is_zero()).min();
    least_inexact.is_some_and(|term| is_multiple(residue, &get_ulp(term)))
}

/// Whether `magnitude` is a multiple of `unit`, to the precision of a printed double.
fn is_multiple(magnitude: &Rational, unit: &Rational) -> bool {
    (round_to_multiple(magnitude, unit) - magnitude).abs() <= magnitude * Rational::new(1, 1 << 52)
}

fn get_distance_to_double(magnitude: &Rational) -> Rational {
    (round_to_multiple(magnitude, &get_ulp(magnitude)) - magnitude).abs()
}

/// Returns the unit in the last place of the doubles just below the positive `magnitude`.
fn get_ulp(magnitude: &Rational) -> Rational {
    get_power_above(2, magnitude) * Rational::new(1, 1 << 53)
}

/// Returns the least power of `base` that is at least the positive `value`.
fn get_power_above(base: u32, value: &Rational) -> Rational {
    let count_digits = |integer: &num_bigint::BigInt| integer.to_str_radix(base).len() as i64;
    let exponent = value.with_parts(|top, bottom| count_digits(top) - count_digits(bottom));
    let base = Rational::from(i64::from(base));
    let power = base.pow(exponent);
    if power >= *value { power } else { power * base }
}

fn round_to_multiple(value: &Rational, unit: &Rational) -> Rational {
    (value / unit + Rational::new(1, 2)).floor() * unit
}
