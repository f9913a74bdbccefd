//! The greatest common divisor with a long denominator.
//!
//! An iteration with fixed step sizes has denominators that are products of a few small primes.
//! Dividing those out is much faster than Euclid's algorithm.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Zero;

use super::arithmetic::{compute_remainder, gcd};
use crate::math::work_limit::record_work;

const SMALL_PRIMES: [u64; 15] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47];
/// The size in bits below which Euclid's algorithm is as fast.
const MIN_BITS: u64 = 2048;
/// The greatest common power of a small prime that is cancelled one factor at a time.
const MAX_COMMON_EXPONENT: usize = 8;

/// [`gcd`] of `numerator` and `denominator`, which is not 0.
pub(super) fn compute_denominator_gcd(numerator: &BigInt, denominator: &BigInt) -> BigInt {
    if numerator.bits().min(denominator.bits()) < MIN_BITS {
        return gcd(numerator, denominator);
    }
    let primorial = SMALL_PRIMES.iter().product();
    let (mut numerator, mut denominator) = (numerator.clone(), denominator.clone());
    let mut common = BigInt::from(1);
    for _ in 0..=MAX_COMMON_EXPONENT {
        let radical = compute_remainder(&denominator, primorial).gcd(&primorial);
        let factor = compute_remainder(&numerator, radical).gcd(&radical);
        if factor == 1 {
            // These primes do not divide the numerator, so removing them preserves the result.
            let primes = SMALL_PRIMES.into_iter().filter(|prime| radical % prime == 0);
            denominator = primes.fold(denominator, remove_prime);
            break;
        }
        (numerator, denominator, common) =
            (numerator / factor, denominator / factor, common * factor);
    }
    common * gcd(&numerator, &denominator)
}

/// `value`, which is not 0, divided by the greatest power of `prime` that divides it.
fn remove_prime(mut value: BigInt, prime: u64) -> BigInt {
    if prime == 2 {
        return &value >> value.trailing_zeros().unwrap_or(0);
    }
    let mut try_divide = |divisor: &BigInt| {
        record_work((1 + divisor.bits() / 64) * (value.bits() / 64));
        let (quotient, remainder) = value.div_rem(divisor);
        remainder.is_zero().then(|| value = quotient).is_some()
    };
    let (mut power, mut smaller_powers) = (BigInt::from(prime), Vec::new());
    while try_divide(&power) {
        let square = &power * &power;
        smaller_powers.push(std::mem::replace(&mut power, square));
    }
    for power in smaller_powers.iter().rev() {
        try_divide(power);
    }
    value
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
        })]

        #[test]
        fn result_equals_the_binary_algorithm(
            common in prop::array::uniform4(0_u32..11),
            own in prop::array::uniform4(0_u32..900),
            offset in -50_i32..50,
        ) {
            let multiply_powers = |exponents: [u32; 4]| -> BigInt {
                [2, 5, 47, 53].into_iter().zip(exponents).map(|(prime, exponent)| BigInt::from(prime).pow(exponent)).product()
            };
            let numerator = multiply_powers(common) * (BigInt::from(-3).pow(1501) + offset);
            let denominator = multiply_powers(common) * multiply_powers(own);
            prop_assert_eq!(compute_denominator_gcd(&numerator, &denominator), numerator.gcd(&denominator));
        }
    }
}
