//! Estimates of memory and work, for budget charges.

use num_traits::One;

use super::Value;
use crate::math::Number;

/// The approximate size of `value` in bytes.
pub fn estimate_value_bytes(value: &Value) -> u64 {
    match value {
        Value::Number(number) => 8 + estimate_number_bytes(number),
        Value::Tuple(items) | Value::List(items) => {
            40 + items.iter().map(estimate_value_bytes).sum::<u64>()
        }
        Value::Table(table) => {
            184 + table
                .iter()
                .map(|(k, v)| 16 + estimate_value_bytes(k) + estimate_value_bytes(v))
                .sum::<u64>()
        }
        _ => 24,
    }
}

/// The approximate size of `number` in bytes.
pub fn estimate_number_bytes(number: &Number) -> u64 {
    match number.as_rational() {
        Some(rational) if rational.as_small().is_some() => 24,
        Some(rational) if rational.is_integer() => 140 + 8 * number.word_count(),
        Some(_) => 160 + 16 * number.word_count(),
        None => 200 + 24 * number.word_count(),
    }
}

/// The work of a multiplication by a small factor and an addition whose result has the size of
/// `number`.
pub fn estimate_arithmetic_work(number: &Number) -> u64 {
    match number.as_rational() {
        Some(rational) if rational.as_small().is_some() => 15,
        Some(rational) if rational.is_integer() => 40 + number.word_count(),
        None if number.denominator().is_one() => 100 + 6 * number.word_count(),
        _ => estimate_reduction_work(number),
    }
}

/// The work of an operation on operands of the size of `number` that ends in a gcd. A gcd of large
/// operands charges its own work.
pub fn estimate_reduction_work(number: &Number) -> u64 {
    match (number.is_constant(), number.word_count()) {
        (true, 1) => 20,
        (true, word_count) => 80 * word_count,
        (false, word_count) => 500 + 60 * word_count + word_count * word_count / 4,
    }
}
