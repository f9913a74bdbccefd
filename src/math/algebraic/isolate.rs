//! Real root isolation by bisection and Descartes's rule of signs.

use num_bigint::{BigInt, Sign};
use num_traits::Zero;

use super::{Algebraic, root::Root};
use crate::math::polynomial::{compute_bernstein_coefficients, estimate_bernstein_cost};
use crate::math::signs::multiply_signs;
use crate::math::work_limit::{WorkLimit, WorkLimitExceeded};
use crate::math::{Polynomial, Rational};

/// The distinct roots of `polynomial` strictly between `low` and `high`, in ascending order. An
/// endpoint of `None` is infinite.
pub fn isolate_roots(
    polynomial: &Polynomial,
    low: Option<&Rational>,
    high: Option<&Rational>,
    work_limit: &mut WorkLimit,
) -> Result<Vec<Algebraic>, WorkLimitExceeded> {
    let low = low.cloned().unwrap_or_else(|| -compute_root_bound(polynomial));
    let high = high.cloned().unwrap_or_else(|| compute_root_bound(polynomial));
    if let [constant, slope] = polynomial.coefficients() {
        let root = Rational::from_parts(-constant, slope.clone());
        return Ok(Vec::from_iter((low < root && root < high).then(|| root.into())));
    } else if low >= high || bound_root_count(polynomial, &low, &high, work_limit)? == 0 {
        return Ok(Vec::new());
    }
    let square_free = remove_root(remove_root(polynomial.to_square_free(), &low), &high);
    let (mut roots, mut pending) = (Vec::new(), vec![(square_free, low, high)]);
    while let Some((polynomial, low, high)) = pending.pop() {
        match bound_root_count(&polynomial, &low, &high, work_limit)? {
            0 => {}
            1 => {
                let word_count = 2 + polynomial.bits() / 32;
                work_limit.charge_work(
                    (polynomial.degree() as u64 + 4)
                        .saturating_mul(12_000 + 40 * word_count * word_count),
                )?;
                roots.push(Algebraic::from_root(Root::new(polynomial, low, high)));
            }
            _ => {
                let middle = low.midpoint(&high);
                let deflated = remove_root(polynomial.clone(), &middle);
                roots.extend((deflated != polynomial).then(|| middle.clone().into()));
                pending.extend([(deflated.clone(), middle.clone(), high), (deflated, low, middle)]);
            }
        }
    }
    roots.sort();
    Ok(roots)
}

/// Divides `polynomial` by the linear factor of `root`, or returns it unchanged if `root` is not a
/// root.
fn remove_root(polynomial: Polynomial, root: &Rational) -> Polynomial {
    polynomial.divide(&Polynomial::from_root(root)).unwrap_or(polynomial)
}

/// A power of 2 greater than the absolute value of every root of `polynomial`, by Fujiwara's bound.
fn compute_root_bound(polynomial: &Polynomial) -> Rational {
    let leading = polynomial.leading_coefficient().bits();
    let lower_coefficients = polynomial.coefficients().iter().rev().zip(0..).skip(1);
    let exponent = lower_coefficients
        .map(|(c, distance)| (c.bits() + 1).saturating_sub(leading).div_ceil(distance))
        .max();
    Rational::from(2).pow(exponent.unwrap_or(0) as i64 + 2)
}

/// An upper bound on the number of roots in the open interval from `low` to `high`. It is exact
/// when it is 0 or 1.
fn bound_root_count(
    polynomial: &Polynomial,
    low: &Rational,
    high: &Rational,
    work_limit: &mut WorkLimit,
) -> Result<usize, WorkLimitExceeded> {
    let coefficients = polynomial.coefficients();
    match count_sign_changes(coefficients) {
        _ if polynomial.degree() == 0 => Ok(0),
        0 if low.sign().is_ge() => Ok(0),
        1 if low.sign().is_ge() => {
            // There is exactly one positive root, and the signs at the endpoints locate it.
            let sign_near_zero = polynomial.leading_coefficient().cmp(&BigInt::ZERO).reverse();
            let sign_at_low =
                if low.is_zero() { sign_near_zero } else { polynomial.evaluate_sign(low) };
            Ok(multiply_signs(sign_at_low, polynomial.evaluate_sign(high)).is_lt().into())
        }
        _ => {
            let (degree, end_bits) = (polynomial.degree(), low.bits().max(high.bits()));
            work_limit.charge_work(estimate_bernstein_cost(
                degree,
                degree as u64,
                polynomial.bits(),
                end_bits,
            ))?;
            Ok(count_sign_changes(&compute_bernstein_coefficients::<BigInt>(
                coefficients,
                low,
                high,
            )))
        }
    }
}

fn count_sign_changes(coefficients: &[BigInt]) -> usize {
    let mut signs: Vec<_> =
        coefficients.iter().map(BigInt::sign).filter(|&sign| sign != Sign::NoSign).collect();
    signs.dedup();
    signs.len().saturating_sub(1)
}
