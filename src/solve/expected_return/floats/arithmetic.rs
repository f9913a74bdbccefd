//! Floating-point values with rounding-error bounds.

use std::ops::{Add, Mul};

use crate::math::{Estimate, Number};
use crate::model::Context;
use crate::solve::expected_return::exact::{ScaledInteger, to_scaled_integer};
use crate::solve::linear::Arithmetic;

/// An improvement is significant if it exceeds this fraction of the magnitudes from which it was
/// computed.
const TOLERANCE: f64 = 1e-13;

/// An expected return, and the return of the absolute payoffs, which bounds its rounding error.
#[derive(Clone, Copy, Default)]
pub struct FloatValue {
    pub value: f64,
    pub magnitude: f64,
}

impl FloatValue {
    pub fn new(value: f64) -> FloatValue {
        FloatValue { value, magnitude: value.abs() }
    }

    pub fn exceeds(self, other: FloatValue) -> bool {
        self.value - other.value
            > TOLERANCE * self.magnitude.max(other.magnitude) + f64::MIN_POSITIVE
    }
}

impl Add for FloatValue {
    type Output = FloatValue;
    fn add(self, other: FloatValue) -> FloatValue {
        FloatValue { value: self.value + other.value, magnitude: self.magnitude + other.magnitude }
    }
}

impl Mul<f64> for FloatValue {
    type Output = FloatValue;
    fn mul(self, weight: f64) -> FloatValue {
        FloatValue { value: self.value * weight, magnitude: self.magnitude * weight }
    }
}

#[derive(Clone, Copy)]
pub struct FloatArithmetic;

impl Arithmetic for FloatArithmetic {
    type Scalar = f64;

    fn add(self, left: f64, right: f64) -> f64 {
        left + right
    }

    fn multiply(self, left: f64, right: f64) -> f64 {
        left * right
    }

    fn reciprocal(self, value: f64) -> Option<f64> {
        (value > 0.0).then(|| 1.0 / value)
    }

    fn dot(self, columns: &[u32], weights: &[f64], vector: &[f64]) -> f64 {
        columns.iter().zip(weights).map(|(&column, weight)| weight * vector[column as usize]).sum()
    }
}

/// `mantissa * 2^(exponent - scale)` as a float.
pub fn to_scaled_float((mantissa, exponent): ScaledInteger, scale: i64) -> f64 {
    let power = exponent - scale;
    let half = 2f64.powi((power / 2).clamp(-900, 400) as i32);
    mantissa as f64 * half * half * 2f64.powi((power % 2) as i32)
}

/// The value of `number` at the cell's sample point.
pub fn approximate_number(number: &Number, context: &Context<'_>) -> Option<f64> {
    let estimate = context.cell.approximate_number(number)?.with_parts(Estimate::from_quotient);
    Some(to_scaled_float(to_scaled_integer(estimate), 0))
}
