//! Big integers with in-place multiply-add. `BigInt` would allocate for each product.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint};
use num_traits::Signed;

/// A sign and a magnitude. There are no leading zeros, and 0 is not negative.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Integer {
    is_negative: bool,
    /// The least significant first.
    words: Vec<u64>,
}

impl Integer {
    /// The number of machine words.
    #[inline]
    pub fn word_count(&self) -> u64 {
        self.words.len() as u64
    }

    /// The magnitude, if it takes exactly one word.
    #[inline]
    pub fn as_word(&self) -> Option<u64> {
        if let [word] = self.words[..] { Some(word) } else { None }
    }

    /// Sets `self` to 0, and keeps its capacity.
    #[inline]
    pub fn clear(&mut self) {
        self.is_negative = false;
        self.words.clear();
    }

    /// Adds `x * y * factor`.
    #[inline(always)]
    pub fn add_product(&mut self, x: &Integer, y: &Integer, factor: u64) {
        if x.words.is_empty() || y.words.is_empty() || factor == 0 {
            return;
        }
        let is_negative = x.is_negative != y.is_negative;
        let (short, long) = if x.words.len() <= y.words.len() { (x, y) } else { (y, x) };
        if self.words.is_empty() || self.is_negative == is_negative {
            self.is_negative = is_negative;
            self.add_to_magnitude(&long.words, &short.words, factor);
        } else {
            self.subtract_from_magnitude(&long.words, &short.words, factor);
        }
    }

    /// Divides by the positive `divisor`, rounding towards 0, and returns the magnitude of the
    /// remainder.
    #[inline]
    pub fn divide(&mut self, divisor: u64) -> u64 {
        let mut remainder = 0;
        for word in self.words.iter_mut().rev() {
            let dividend = u128::from(remainder) << 64 | u128::from(*word);
            let quotient = (dividend / u128::from(divisor)) as u64;
            remainder = word.wrapping_sub(quotient.wrapping_mul(divisor));
            *word = quotient;
        }
        self.trim_zeros();
        remainder
    }

    /// Copies `other` into `self`, reusing its allocation.
    #[inline]
    pub fn assign(&mut self, other: &Integer) {
        self.is_negative = other.is_negative;
        self.words.clone_from(&other.words);
    }

    /// Adds `long * short * factor` to the magnitude, one row of the long multiplication at a time.
    #[inline(always)]
    fn add_to_magnitude(&mut self, long: &[u64], short: &[u64], factor: u64) {
        let mut carry = 0;
        for (shift, &word) in short.iter().enumerate() {
            let multiplier;
            (multiplier, carry) = multiply_add(word, factor, carry, 0);
            self.add_row(long, multiplier, shift);
        }
        if carry != 0 {
            self.add_row(long, carry, short.len());
        }
    }

    /// Subtracts p = `long * short * factor` from the magnitude m. With M the all-ones number of
    /// sufficiently many words, m - p is M - ((M - m) + p), unless that sum overflows: then p - m
    /// is the truncated sum plus 1.
    fn subtract_from_magnitude(&mut self, long: &[u64], short: &[u64], factor: u64) {
        let word_count = self.words.len().max(long.len() + short.len() + 1);
        self.words.resize(word_count, 0);
        self.words.iter_mut().for_each(|word| *word = !*word);
        self.add_to_magnitude(long, short, factor);
        if self.words.len() > word_count {
            self.words.truncate(word_count);
            self.add_row(&[1], 1, 0);
            self.is_negative = !self.is_negative;
        } else {
            self.words.iter_mut().for_each(|word| *word = !*word);
        }
        self.trim_zeros();
    }

    /// Adds `row * multiplier`, shifted left by `shift` words. The magnitude must have at least
    /// `shift` words.
    #[inline(always)]
    fn add_row(&mut self, row: &[u64], multiplier: u64, shift: usize) {
        let (mut carry, end) = (0, self.words.len().min(shift + row.len()));
        let (overlapping, beyond) = row.split_at(end - shift);
        for (word, &term) in self.words[shift..end].iter_mut().zip(overlapping) {
            (*word, carry) = multiply_add(term, multiplier, *word, carry);
        }
        for word in &mut self.words[end..] {
            if carry == 0 {
                return;
            }
            (*word, carry) = multiply_add(1, carry, *word, 0);
        }
        self.words.extend(beyond.iter().map(|&term| {
            let word;
            (word, carry) = multiply_add(term, multiplier, 0, carry);
            word
        }));
        if carry != 0 {
            self.words.push(carry);
        }
    }

    #[inline]
    fn trim_zeros(&mut self) {
        while self.words.last() == Some(&0) {
            self.words.pop();
        }
        self.is_negative &= !self.words.is_empty();
    }
}

/// The low and the high word of `x * y + a + b`, which always fits in two.
#[inline]
fn multiply_add(x: u64, y: u64, a: u64, b: u64) -> (u64, u64) {
    let product = u128::from(x) * u128::from(y);
    let wide = product.wrapping_add(a.into()).wrapping_add(b.into());
    (wide as u64, (wide >> 64) as u64)
}

impl Ord for Integer {
    #[inline]
    fn cmp(&self, other: &Integer) -> Ordering {
        let by_words = || self.words.iter().rev().cmp(other.words.iter().rev());
        let magnitudes = self.words.len().cmp(&other.words.len()).then_with(by_words);
        let signs = other.is_negative.cmp(&self.is_negative);
        signs.then(if self.is_negative { magnitudes.reverse() } else { magnitudes })
    }
}

impl PartialOrd for Integer {
    #[inline]
    fn partial_cmp(&self, other: &Integer) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<u64> for Integer {
    fn from(word: u64) -> Integer {
        Integer { is_negative: false, words: Vec::from_iter((word > 0).then_some(word)) }
    }
}

impl From<&BigInt> for Integer {
    fn from(value: &BigInt) -> Integer {
        Integer { is_negative: value.is_negative(), words: value.magnitude().to_u64_digits() }
    }
}

impl From<&Integer> for BigInt {
    fn from(value: &Integer) -> BigInt {
        let halves = value.words.iter().flat_map(|&word| [word as u32, (word >> 32) as u32]);
        let magnitude = BigInt::from(BigUint::new(halves.collect()));
        if value.is_negative { -magnitude } else { magnitude }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::math::examples::make_seeded_config;

    /// Favours words at the limits of their range, which cause carries and borrows.
    fn generate_word() -> impl Strategy<Value = u64> {
        prop_oneof![0..3u64, u64::MAX - 1.., any::<u64>()]
    }

    fn generate_integer() -> impl Strategy<Value = BigInt> {
        let words = prop::collection::vec(generate_word(), 0..5);
        (any::<bool>(), words)
            .prop_map(|(is_negative, words)| BigInt::from(&Integer { is_negative, words }))
    }

    proptest! {
        #![proptest_config(make_seeded_config(5000))]

        #[test]
        fn add_product_matches_bigint(sum in generate_integer(), x in generate_integer(), y in generate_integer(), factor in generate_word()) {
            let (mut actual, product) = (Integer::from(&sum), &x * &y * factor);
            actual.add_product(&(&x).into(), &(&y).into(), factor);
            prop_assert_eq!(&actual, &Integer::from(&(&sum + product)));
            actual.add_product(&(&-x).into(), &(&y).into(), factor);
            prop_assert_eq!(actual, Integer::from(&sum));
        }

        #[test]
        fn division_matches_bigint(x in generate_integer(), divisor in generate_word()) {
            let (mut quotient, divisor) = (Integer::from(&x), divisor.max(1));
            let remainder = quotient.divide(divisor);
            prop_assert_eq!(quotient, Integer::from(&(&x / divisor)));
            prop_assert_eq!(BigInt::from(remainder), x.abs() % divisor);
        }

        #[test]
        fn order_is_numeric(x in generate_integer(), y in generate_integer()) {
            prop_assert_eq!(Integer::from(&x).cmp(&Integer::from(&y)), x.cmp(&y));
        }
    }
}
