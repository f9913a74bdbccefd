//! Number formatting: decimal approximations of fractions, and bounds rounded outwards.

use crate::math::{Rational, Real};

/// The number of significant digits in a decimal approximation.
const SIGNIFICANT_DIGITS: usize = 6;
/// A fraction with more bits than this is too long to read.
const MAX_READABLE_BITS: u64 = 200;

/// A fraction with more characters than this is written after its decimal.
const MAX_LEADING_FRACTION_LENGTH: usize = 9;

/// The decimal representation of a constant.
pub(super) struct Decimal {
    pub digits: String,
    pub is_exact: bool,
}

impl Decimal {
    /// Returns the decimal of `real`, if it is an exact constant.
    pub fn from_real(real: &Real) -> Option<Decimal> {
        let digits = real.to_decimal(SIGNIFICANT_DIGITS)?;
        let is_exact =
            digits.parse::<Rational>().is_ok_and(|parsed| real.as_rational() == Some(&parsed));
        Some(Decimal { digits, is_exact })
    }

    /// Returns the decimal of `real`, unless `real` is a short integer.
    pub fn from_real_if_informative(real: &Real) -> Option<Decimal> {
        let is_short_integer = real.as_rational().is_some_and(|x| x.is_integer() && !is_long(real));
        if is_short_integer { None } else { Decimal::from_real(real) }
    }

    pub fn to_text(&self) -> String {
        format!("{}{}", if self.is_exact { "" } else { "≈ " }, self.digits)
    }

    pub fn to_latex(&self) -> String {
        format!(
            "{}{}",
            if self.is_exact { "" } else { r"\approx " },
            format_decimal_latex(&self.digits)
        )
    }
}

/// Whether `real` is a fraction of more than `MAX_READABLE_BITS` bits.
pub(super) fn is_long(real: &Real) -> bool {
    real.as_rational().is_some_and(|fraction| fraction.bits() > MAX_READABLE_BITS)
}

/// Formats `real` with its decimal: `2/5 (0.4)`, `≈ 17.5318 (74405/4244)`, `[19.371, 19.372]`.
pub(super) fn format_with_decimal(real: &Real) -> String {
    join_with_decimal(real, format_number(real), |decimal| decimal.to_text())
}

/// Joins `exact_text`, which is `real` in some format, with the decimal of `real`.
pub(super) fn join_with_decimal(
    real: &Real,
    exact_text: String,
    format_decimal: impl Fn(Decimal) -> String,
) -> String {
    match Decimal::from_real_if_informative(real).map(format_decimal) {
        Some(decimal) if is_decimal_first(real) => format!("{decimal} ({exact_text})"),
        Some(decimal) => format!("{exact_text} ({decimal})"),
        None => exact_text,
    }
}

/// Whether `real` is a fraction that is written after its decimal.
pub(super) fn is_decimal_first(real: &Real) -> bool {
    real.as_rational().is_some_and(|fraction| {
        is_long(real) || fraction.to_string().len() > MAX_LEADING_FRACTION_LENGTH
    })
}

/// Formats `real`, or its bounds, without a decimal approximation.
pub(super) fn format_number(real: &Real) -> String {
    match (real.to_decimal_bounds(), real) {
        (Some([low, high]), _) => format!("[{low}, {high}]"),
        (None, Real::Enclosure(low, high)) => format!("[{low}, {high}]"),
        (None, _) => real.to_string(),
    }
}

/// [`format_number`] in LaTeX's math mode.
pub(super) fn format_number_latex(real: &Real) -> String {
    match real.to_decimal_bounds() {
        Some([low, high]) => {
            format!("[{}, {}]", format_decimal_latex(&low), format_decimal_latex(&high))
        }
        None => real.to_latex(),
    }
}

fn format_decimal_latex(digits: &str) -> String {
    match digits.split_once('e') {
        Some((mantissa, exponent)) => format!(r"{mantissa} \times 10^{{{exponent}}}"),
        None => digits.to_owned(),
    }
}

/// Converts an exact constant to the nearest `f64`, for graphics and JSON.
pub(super) fn to_f64(real: &Real) -> Option<f64> {
    let nearest: f64 = real.to_decimal(20)?.parse().ok()?;
    nearest.is_finite().then_some(nearest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Number;

    #[test]
    fn inexact_decimal_has_approximation_sign() {
        assert_eq!(format_with_decimal(&Number::ratio(2, 5).into()), "2/5 (0.4)");
        assert_eq!(format_with_decimal(&Number::ratio(-1, 3).into()), "-1/3 (≈ -0.333333)");
        assert_eq!(format_with_decimal(&Real::from(1234567)), "1234567");
    }

    #[test]
    fn decimal_precedes_long_fraction() {
        let format_ratio = |top, bottom| format_with_decimal(&Number::ratio(top, bottom).into());
        assert_eq!(format_ratio(74405, 4244), "≈ 17.5318 (74405/4244)");
        assert_eq!(format_ratio(123457, 1000), "123.457 (123457/1000)");
    }

    #[test]
    fn bounds_are_rounded_outwards() {
        let format_bounds = |low, high| format_with_decimal(&Real::Enclosure(low, high));
        assert_eq!(format_bounds(Number::ratio(1, 3), Number::ratio(2, 3)), "[0.333, 0.667]");
        assert_eq!(format_bounds(Number::ratio(-2, 3), Number::ratio(0, 1)), "[-0.667, 0]");
        let narrow_bounds = format_bounds(Number::ratio(999_999, 7), Number::ratio(9_999_991, 70));
        assert_eq!(narrow_bounds, "[142857, 142857.0143]");
    }
}
