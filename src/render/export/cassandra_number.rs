//! Number literals for Cassandra's format, whose grammar has decimals but no fractions.

use num_traits::Signed;

use crate::formats::read_literal;
use crate::math::Rational;

/// This many significant digits identify a double.
const DOUBLE_DIGITS: usize = 17;
/// The maximum number of digits after the decimal point.
const MAX_DECIMAL_PLACES: usize = 100;

/// A decimal literal that rlproof reads as exactly the number that it was formatted from.
pub struct DecimalLiteral {
    pub text: String,
    /// Whether `text` is the number's non-terminating expansion, rounded to double precision.
    pub is_rounded: bool,
}

/// Returns the decimal literal for `value`, or `None` if it would be read as another number.
pub fn format_decimal(value: &Rational) -> Option<DecimalLiteral> {
    let ten = Rational::from(10);
    let is_terminating = (value * ten.pow(MAX_DECIMAL_PLACES as i64)).is_integer();
    let mut scaled = value.abs();
    for place_count in 0..=MAX_DECIMAL_PLACES {
        let digits = (&scaled + Rational::new(1, 2)).floor().numerator().to_string();
        let has_double_precision = digits.len() >= DOUBLE_DIGITS && !digits.ends_with('0');
        if scaled.is_integer() || (!is_terminating && has_double_precision) {
            let mut text = format!("{digits:0>width$}", width = place_count + 1);
            if place_count > 0 {
                text.insert(text.len() - place_count, '.');
            }
            if value.numerator().is_negative() {
                text.insert(0, '-');
            }
            let is_recovered = read_literal(&text).as_ref() == Some(value);
            return is_recovered.then_some(DecimalLiteral { text, is_rounded: !is_terminating });
        }
        scaled *= &ten;
    }
    None
}
