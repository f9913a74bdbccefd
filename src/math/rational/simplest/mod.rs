//! The simplest fraction in an interval, by continued fractions.

#[cfg(test)]
mod tests;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{NumRef, RefNum, ToPrimitive, Zero};

use super::Rational;

impl Rational {
    /// The rational of least denominator strictly between `low` and `high`, and among those the
    /// nearest to 0. Returns `low` if `low >= high`.
    pub fn find_simplest_between(low: &Self, high: &Self) -> Self {
        if low >= high {
            return low.clone();
        } else if high.sign().is_le() {
            return -Self::find_simplest_between(&-high, &-low);
        } else if low.sign().is_lt() {
            return Self::zero();
        }
        let convert_to_words = |bound: &Self| {
            bound.with_parts(|top, bottom| {
                Some((top.to_i128()?.unsigned_abs(), bottom.to_i128()?.unsigned_abs()))
            })
        };
        let (numerator, denominator) = match convert_to_words(low).zip(convert_to_words(high)) {
            // Parts below 2^127 cannot overflow a `u128`.
            Some((low, high)) => {
                let (numerator, denominator) = find_simplest_parts::<u128>(low, high);
                (numerator.into(), denominator.into())
            }
            None => find_simplest_parts::<BigInt>(
                (low.numerator(), low.denominator()),
                (high.numerator(), high.denominator()),
            ),
        };
        Self::from_reduced(numerator, denominator)
    }
}

/// Expands the continued fractions of `0 <= low < high` until they differ. Each pair is a numerator
/// and a denominator, and a denominator of 0 represents infinity.
///
/// No intermediate value exceeds the sum of two inputs, since the quotient of `low` is at most that
/// of `high`, and no part of the result exceeds that of the mediant.
fn find_simplest_parts<T: Integer + NumRef>(mut low: (T, T), mut high: (T, T)) -> (T, T)
where
    for<'a> &'a T: RefNum<T>,
{
    let (mut previous, mut last) = ((T::zero(), T::one()), (T::one(), T::zero()));
    loop {
        let (quotient, remainder) = low.0.div_rem(&low.1);
        let next = &quotient + T::one();
        if &next * &high.1 < high.0 {
            return (&next * last.0 + previous.0, next * last.1 + previous.1);
        }
        let convergent = (&quotient * &last.0 + previous.0, &quotient * &last.1 + previous.1);
        (previous, last) = (last, convergent);
        let high_remainder = high.0 - quotient * &high.1;
        (low, high) = ((high.1, high_remainder), (low.1, remainder));
    }
}
