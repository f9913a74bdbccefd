//! Arithmetic on lists of coefficients, lowest power first, over any integral domain.

use std::ops::{AddAssign, Mul, SubAssign};

use num_traits::Zero;

/// Removes the zero coefficients of the highest powers.
pub fn trim_zeros<T: Zero>(coefficients: &mut Vec<T>) {
    while coefficients.last().is_some_and(Zero::is_zero) {
        coefficients.pop();
    }
}

/// Applies `combine` to the coefficients of equal powers in `left` and `right`.
pub fn zip_coefficients<T: Zero>(left: &[T], right: &[T], combine: impl Fn(&T, &T) -> T) -> Vec<T> {
    let zero = T::zero();
    (0..left.len().max(right.len()))
        .map(|power| combine(left.get(power).unwrap_or(&zero), right.get(power).unwrap_or(&zero)))
        .collect()
}

fn iterate_nonzero<T: Zero>(coefficients: &[T]) -> impl Iterator<Item = (usize, &T)> {
    coefficients.iter().enumerate().filter(|(_, coefficient)| !coefficient.is_zero())
}

/// The product of `left` and `right`.
pub fn multiply<T>(left: &[T], right: &[T]) -> Vec<T>
where
    T: Zero + Clone + AddAssign,
    for<'a> &'a T: Mul<Output = T>,
{
    let mut product = vec![T::zero(); (left.len() + right.len()).saturating_sub(1)];
    for (i, a) in iterate_nonzero(left) {
        for (j, b) in iterate_nonzero(right) {
            product[i + j] += a * b;
        }
    }
    product
}

/// `dividend / divisor`, or `None` if the remainder is not 0. `divide_exactly` has the same
/// contract for coefficients.
pub fn divide<T>(
    dividend: &[T],
    divisor: &[T],
    divide_exactly: impl Fn(&T, &T) -> Option<T>,
) -> Option<Vec<T>>
where
    T: Zero + Clone + SubAssign,
    for<'a> &'a T: Mul<Output = T>,
{
    let (leading, lower) = divisor.split_last()?;
    let mut remainder = dividend.to_vec();
    let mut quotient = vec![T::zero(); dividend.len().saturating_sub(lower.len())];
    for power in (0..quotient.len()).rev() {
        let highest = remainder.pop()?;
        if !highest.is_zero() {
            quotient[power] = divide_exactly(&highest, leading)?;
            for (offset, coefficient) in iterate_nonzero(lower) {
                remainder[power + offset] -= &quotient[power] * coefficient;
            }
        }
    }
    remainder.iter().all(Zero::is_zero).then_some(quotient)
}
