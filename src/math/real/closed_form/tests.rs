use num_traits::{One, Zero};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::elementary::{bound_exp, bound_ln, bound_sqrt};
use crate::math::{Cell, Rational, Real, Relation, Side};

/// Bounds on e^`value` for |`value`| <= 8, from 150 exact Taylor terms and the Lagrange remainder.
fn sum_exp_series(value: &Rational) -> (Rational, Rational) {
    let (mut sum, mut term) = (Rational::zero(), Rational::one());
    for index in 1..=150 {
        sum += &term;
        term = term * value / Rational::from(index);
    }
    let remainder = term.abs() * Rational::from(3000);
    (&sum - &remainder, sum + remainder)
}

/// Bounds on ln `value` for `value` in [1/4, 1), from the Mercator series in x = 1 - `value`.
fn sum_ln_series(value: &Rational) -> (Rational, Rational) {
    let (x, mut sum, mut power) = (Rational::one() - value, Rational::zero(), Rational::one());
    for index in 1..=250 {
        power *= &x;
        sum -= &power / Rational::from(index);
    }
    (&sum - power, sum)
}

fn is_narrow(low: &Rational, high: &Rational, bits: u64) -> bool {
    (high - low) * Rational::from(2).pow(bits as i64 - 2) <= high.abs().max(Rational::one())
}

proptest! {
    #![proptest_config(Config {
        cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn exp_bounds_contain_the_taylor_series(numerator in -80_i64..=80, bits in 4_u64..80) {
        prop_assume!(numerator != 0);
        let value = Rational::new(numerator, 10);
        let [low, high] = [Side::Below, Side::Above].map(|side| bound_exp(&value, bits, side));
        let (series_low, series_high) = sum_exp_series(&value);
        prop_assert!(low <= series_low && series_high <= high && is_narrow(&low, &high, bits));
    }

    #[test]
    fn ln_bounds_contain_the_mercator_series(numerator in 5_i64..20, exponent in -9_i64..=9, bits in 4_u64..60) {
        prop_assume!(exponent != 0);
        let base = Rational::new(numerator, 20);
        let [low, high] = [Side::Below, Side::Above].map(|side| bound_ln(&base.pow(exponent), bits, side));
        for bound in <[Rational; 2]>::from(sum_ln_series(&base)) {
            let expected = bound * Rational::from(exponent);
            prop_assert!(low <= expected && expected <= high && is_narrow(&low, &high, bits));
        }
    }

    #[test]
    fn sqrt_bounds_square_to_either_side(numerator in 0_i64..1000, exponent in -40_i64..40, bits in 4_u64..80) {
        let value = Rational::from(numerator) * Rational::from(7).pow(exponent);
        let [low, high] = [Side::Below, Side::Above].map(|side| bound_sqrt(&value, bits, side));
        prop_assert!(&low * &low <= value && value <= &high * &high && is_narrow(&low, &high, bits));
    }
}

#[test]
fn long_chain_is_compared_and_dropped_without_recursion() {
    let cell = Cell::without_params();
    let build_chain = || {
        let start = Real::from(2).compute_ln(cell).unwrap();
        (0..20_000).fold(start, |sum, _| sum.add(&1.into(), cell).unwrap())
    };
    assert!(build_chain().compare(Relation::Equal, &build_chain(), cell).unwrap());
    assert_eq!(build_chain().floor(cell).unwrap(), Rational::from(20_000));
}
