//! Parsing and formatting of rationals.

use std::fmt;
use std::str::FromStr;

use num_bigint::BigInt;
use num_traits::Zero;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Rational;

/// The maximum number of digits in a number literal, including those implied by its exponent.
pub const MAX_DIGITS: usize = 1_000_000;

/// Why a string could not be parsed as a rational.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseRationalError {
    /// It is neither a decimal nor a fraction.
    #[error("this is not a number")]
    Malformed,
    /// It is a fraction with denominator 0.
    #[error("this number has a zero denominator")]
    ZeroDenominator,
    /// It has more than [`MAX_DIGITS`] digits.
    #[error("this number has more than {MAX_DIGITS} digits")]
    TooManyDigits,
}

impl FromStr for Rational {
    type Err = ParseRationalError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let Some((numerator, denominator)) = text.split_once('/') else {
            return parse_decimal(text);
        };
        let (numerator, denominator) = (parse_decimal(numerator)?, parse_decimal(denominator)?);
        if denominator.is_zero() {
            return Err(ParseRationalError::ZeroDenominator);
        }
        Ok(numerator / denominator)
    }
}

/// The sign of `text`, as 1 or -1, and the text after the sign.
fn split_sign(text: &str) -> (i64, &str) {
    match text.strip_prefix('-') {
        Some(unsigned) => (-1, unsigned),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn parse_decimal(text: &str) -> Result<Rational, ParseRationalError> {
    let (sign, text) = split_sign(text);
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (exponent_sign, exponent) = split_sign(exponent);
    let (integer_part, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [integer_part, fraction].concat();
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    if !is_digits(&digits) || !is_digits(exponent) {
        return Err(ParseRationalError::Malformed);
    }
    let exponent = (exponent.parse::<usize>().ok())
        .filter(|exponent| exponent.saturating_add(digits.len()) <= MAX_DIGITS)
        .ok_or(ParseRationalError::TooManyDigits)?;
    let value: BigInt = digits.parse().map_err(|_| ParseRationalError::Malformed)?;
    let scale = Rational::from(10).pow(exponent_sign * exponent as i64 - fraction.len() as i64);
    Ok(Rational::from(value * sign) * scale)
}

impl Rational {
    /// The nearest decimal with `significant_digits` significant digits, without trailing zeros
    /// after the point. Very large and very small numbers use an exponent, as in `1.5e-30`.
    pub fn to_decimal(&self, significant_digits: usize) -> String {
        if self.is_zero() {
            return "0".into();
        }
        let digit_count = significant_digits.max(1) as i64;
        let leading = self.compute_decimal_exponent();
        let scale = BigInt::from(10).pow((digit_count - 1 - leading).unsigned_abs() as u32);
        let rounded: BigInt = self.abs().with_parts(|numerator, denominator| {
            if leading < digit_count {
                (numerator * scale * 2 + denominator) / (denominator * 2)
            } else {
                (numerator * 2 + denominator * &scale) / (denominator * scale * 2)
            }
        });
        let digits = rounded.to_string();
        let leading = leading + digits.len() as i64 - digit_count;
        let sign = if self.sign().is_lt() { "-" } else { "" };
        let (displayed_exponent, suffix) = if (-7..digit_count.max(15)).contains(&leading) {
            (leading, String::new())
        } else {
            (0, format!("e{leading}"))
        };
        let point = displayed_exponent.max(0) as usize + 1;
        let padded =
            format!("{:0<point$}", "0".repeat((-displayed_exponent).max(0) as usize) + &digits);
        match (&padded[..point], padded[point..].trim_end_matches('0')) {
            (integer_part, "") => format!("{sign}{integer_part}{suffix}"),
            (integer_part, fraction) => format!("{sign}{integer_part}.{fraction}{suffix}"),
        }
    }

    /// The decimal exponent of the first nonzero digit.
    fn compute_decimal_exponent(&self) -> i64 {
        let bits = self.with_parts(|numerator, denominator| {
            numerator.bits() as i64 - denominator.bits() as i64
        });
        let (magnitude, ten) = (self.abs(), Self::from(10));
        let mut exponent = bits * 30_103 / 100_000;
        while ten.pow(exponent) > magnitude {
            exponent -= 1;
        }
        while ten.pow(exponent + 1) <= magnitude {
            exponent += 1;
        }
        exponent
    }
}

impl fmt::Display for Rational {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.with_parts(|numerator, denominator| {
            if self.is_integer() {
                numerator.to_string()
            } else {
                format!("{numerator}/{denominator}")
            }
        }))
    }
}

impl fmt::Debug for Rational {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Serialize for Rational {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Rational {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        // With exponents, a small file could expand to gigabytes of digits.
        if text.contains(['e', 'E']) {
            return Err(de::Error::custom("expected a fraction, with no exponent"));
        }
        text.parse().map_err(de::Error::custom)
    }
}
