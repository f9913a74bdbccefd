//! Sums of products that are reduced once, at the end.

use num_traits::Zero;

use crate::math::Number;

/// A sum of products. Most terms are word-sized rationals with compatible denominators, which need
/// no gcd.
#[derive(Debug, Default)]
pub(super) struct ProductAccumulator {
    reduced: Number,
    /// The numerator and the denominator of an additional, unreduced summand.
    unreduced: Option<(i64, i64)>,
}

impl ProductAccumulator {
    /// Adds `x * y`.
    #[inline]
    pub fn add_product(&mut self, x: &Number, y: &Number) {
        if self.reduced.is_zero() {
            self.reduced = x * y;
        } else if let Some(sum) = self.try_add_unreduced(x, y) {
            self.unreduced = Some(sum);
        } else {
            self.reduced = self.take() + x * y;
        }
    }

    /// Returns the sum, and resets the accumulator to 0.
    #[inline]
    pub fn take(&mut self) -> Number {
        let reduced = std::mem::take(&mut self.reduced);
        match self.unreduced.take() {
            Some((numerator, denominator)) => reduced + Number::ratio(numerator, denominator),
            None => reduced,
        }
    }

    #[inline]
    fn try_add_unreduced(&self, x: &Number, y: &Number) -> Option<(i64, i64)> {
        let ((a, b), (c, d)) = (x.as_rational()?.as_small()?, y.as_rational()?.as_small()?);
        let (numerator, denominator) = (a.checked_mul(c)?, b.checked_mul(d)?);
        let (sum, common) = self.unreduced.unwrap_or((0, denominator));
        if common % denominator == 0 {
            return Some((sum.checked_add(numerator.checked_mul(common / denominator)?)?, common));
        }
        let sum = sum.checked_mul(denominator)?.checked_add(numerator.checked_mul(common)?)?;
        Some((sum, common.checked_mul(denominator)?))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::examples::make_seeded_config;

    fn generate_rational() -> impl Strategy<Value = Number> {
        let numerator = prop_oneof![4 => -9..9i64, 1 => any::<i64>()];
        let denominator = prop_oneof![4 => 1..13i64, 1 => 1..i64::MAX];
        (numerator, denominator)
            .prop_map(|(numerator, denominator)| Number::ratio(numerator, denominator))
    }

    proptest! {
        #![proptest_config(make_seeded_config(256))]

        #[test]
        fn accumulator_equals_sum_of_products(terms in prop::collection::vec((generate_rational(), generate_rational()), 0..30)) {
            let mut accumulator = ProductAccumulator::default();
            terms.iter().for_each(|(x, y)| accumulator.add_product(x, y));
            prop_assert_eq!(accumulator.take(), terms.iter().map(|(x, y)| x * y).sum());
            prop_assert_eq!(accumulator.take(), Number::zero());
        }
    }
}
