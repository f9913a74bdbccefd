//! A fixed-point filter that proves that a univariate polynomial has no root in a cell.
//!
//! It decides most sign queries, which then need no root isolation.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

use super::Cell;
use crate::math::algebraic::Algebraic;
use crate::math::interval::Cut;
use crate::math::signs::multiply_signs;
use crate::math::{Interval, Multivariate, Rational, Side};

/// The number of fractional bits in a window's endpoints.
const FRACTION_BITS: u64 = 32;
/// The absolute values of a polynomial's scaled coefficients sum to less than `2^SUM_BITS`.
const SUM_BITS: u64 = 93;
/// The maximum number of times that a window is bisected.
const MAX_BISECTION_DEPTH: u32 = 6;
const MAX_DEGREE: usize = 2000;

/// The numbers `2^scale * u` for u from `start` to `start + width`, which are fixed-point numbers
/// with `|start| + width <= 1`. They cover a parameter's interval.
#[derive(Clone, Copy)]
pub(super) struct Window {
    start: i128,
    width: i128,
    scale: u64,
    /// Whether all members of the parameter's interval are positive.
    is_positive: bool,
}

impl Window {
    fn from_interval(interval: &Interval) -> Option<Window> {
        let low = interval.start.value()?.compute_bounds(FRACTION_BITS).0;
        let high = interval.end.value()?.compute_bounds(FRACTION_BITS).1;
        let is_positive = interval.start >= Cut::At(Algebraic::from(Rational::zero()), Side::Above);
        (0..FRACTION_BITS).find_map(|scale| {
            let unit = Rational::from(1i64 << (FRACTION_BITS - scale));
            let start = i128::from((&low * &unit).floor().to_i64()?);
            let width = i128::from((&high * unit).ceil().to_i64()?) - start;
            let fits = width >= 0 && start.abs() + width <= 1 << FRACTION_BITS;
            fits.then_some(Window { start, width, scale, is_positive })
        })
    }

    /// The coefficients in u of a positive multiple of the polynomial, each with a rounding error
    /// below 1.
    fn scale_coefficients(&self, coefficients: &[&BigInt]) -> Option<Vec<i128>> {
        let exponents = || (0..).map(|power: u64| power * self.scale);
        let max_bits = coefficients.iter().zip(exponents()).map(|(c, e)| c.bits() + e).max()?;
        let available_bits = SUM_BITS - u64::from(coefficients.len().ilog2() + 1);
        let scaled = |(&c, exponent): (&&BigInt, u64)| match (exponent + available_bits)
            .checked_sub(max_bits)
        {
            Some(shift) => (c << shift).to_i128(),
            None => (c >> (max_bits - exponent - available_bits)).to_i128(),
        };
        coefficients.iter().zip(exponents()).map(scaled).collect()
    }

    /// The coefficients of p(start + width * t), by Horner's rule. A step increases the sum of
    /// their absolute values, or of their errors, only by the new coefficient and by 1 for each
    /// rounding.
    fn restrict_coefficients(&self, coefficients: &[i128]) -> Vec<i128> {
        let mut terms = vec![0i128];
        for coefficient in coefficients.iter().rev() {
            let mut carry = 0i128;
            for term in &mut terms {
                let product = term.wrapping_mul(self.start) + carry;
                (carry, *term) = (term.wrapping_mul(self.width), product >> FRACTION_BITS);
            }
            terms.extend((carry.abs() >> FRACTION_BITS > 0).then_some(carry >> FRACTION_BITS));
            terms[0] += coefficient;
        }
        terms
    }

    /// The polynomial's sign on the window, if `depth` bisections prove it constant. For t from 0
    /// to 1, a polynomial in t is a convex combination of the partial sums of its coefficients.
    fn find_constant_sign(self, coefficients: &[i128], depth: u32) -> Option<Ordering> {
        let error = (coefficients.len() as i128 + 2).pow(2);
        let mut sum = 0i128;
        let partial_sum_sign = |term: i128| {
            sum += term;
            (sum.abs() > error).then(|| sum.cmp(&0))
        };
        let signs: Vec<_> =
            self.restrict_coefficients(coefficients).into_iter().map(partial_sum_sign).collect();
        let sign = signs[0].filter(|_| signs.first() == signs.last())?;
        if signs.iter().all(|other| *other == Some(sign)) {
            return Some(sign);
        }
        let (half, depth) = (self.width / 2, depth.checked_sub(1)?);
        let halves = [(self.start, half), (self.start + half, self.width - half)];
        let agrees = |(start, width)| {
            Window { start, width, ..self }.find_constant_sign(coefficients, depth) == Some(sign)
        };
        halves.into_iter().all(agrees).then_some(sign)
    }
}

impl Cell {
    /// The sign of `numerator / denominator`, if the filter proves both nonzero throughout the
    /// cell.
    pub(crate) fn try_fast_sign(
        &self,
        numerator: &Multivariate,
        denominator: &Multivariate,
    ) -> Option<Ordering> {
        Some(multiply_signs(
            self.find_nonzero_sign(numerator)?,
            self.find_nonzero_sign(denominator)?,
        ))
    }

    fn find_nonzero_sign(&self, polynomial: &Multivariate) -> Option<Ordering> {
        let Some(variable) = polynomial.main_variable() else {
            return Some(polynomial.leading_sign()).filter(|sign| sign.is_ne());
        };
        let windows = || self.constraints().domain.0.iter().map(Window::from_interval).collect();
        let window = (*self.data.windows.get_or_init(windows).get(variable.index())?)?;
        let coefficients = polynomial.coefficients();
        if !self.has_variable(variable) || coefficients.len() > MAX_DEGREE {
            return None;
        }
        let coefficients = coefficients.iter().skip_while(|c| window.is_positive && c.is_zero());
        let integers: Vec<_> =
            coefficients.map(Multivariate::as_constant).collect::<Option<_>>()?;
        window.find_constant_sign(&window.scale_coefficients(&integers)?, MAX_BISECTION_DEPTH)
    }
}
