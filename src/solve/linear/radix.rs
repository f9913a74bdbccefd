//! Divide-and-conquer conversion to and from a prime base, so that big-integer multiplication does
//! most of the work.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{ToPrimitive, Zero};

use super::field::PRIME_BITS;

/// Lists of at most this many digits are converted one digit at a time.
const RECURSION_THRESHOLD: usize = 16;

/// A prime base.
pub struct Radix {
    prime: u64,
    /// The prime to the powers 1, 2, 4, ...
    squares: Vec<BigInt>,
}

impl Radix {
    pub fn new(prime: u64) -> Radix {
        Radix { prime, squares: vec![prime.into()] }
    }

    fn get_repeated_square(&mut self, level: u32) -> &BigInt {
        while self.squares.len() <= level as usize {
            self.squares.push(self.squares[self.squares.len() - 1].pow(2));
        }
        &self.squares[level as usize]
    }

    pub fn compute_power(&self, exponent: usize) -> BigInt {
        self.squares[0].pow(exponent as u32)
    }

    /// The integer with these `digits`, least significant first. They may exceed the base.
    pub fn combine_digits<Digit: Copy + Into<u128>>(&mut self, digits: &[Digit]) -> BigInt {
        if digits.len() <= RECURSION_THRESHOLD {
            return digits.iter().rfold(BigInt::zero(), |high, &d| high * self.prime + d.into());
        }
        let level = (digits.len() - 1).ilog2();
        let (low, high) = digits.split_at(1 << level);
        self.combine_digits(high) * self.get_repeated_square(level) + self.combine_digits(low)
    }

    /// The digits of `value`, most significant first, each with the sign of `value`.
    pub fn split_into_digits(&mut self, value: &BigInt) -> Vec<i64> {
        let mut digits = vec![0; (value.bits() / (PRIME_BITS - 1) + 1) as usize];
        self.write_digits(value.clone(), &mut digits);
        digits
    }

    fn write_digits(&mut self, mut value: BigInt, digits: &mut [i64]) {
        if digits.len() <= RECURSION_THRESHOLD {
            for digit in digits.iter_mut().rev() {
                let (high, low) = value.div_rem(&self.squares[0]);
                (value, *digit) = (high, low.to_i64().unwrap_or(0));
            }
            return;
        }
        let level = (digits.len() - 1).ilog2();
        let (high, low) = value.div_rem(self.get_repeated_square(level));
        let (high_digits, low_digits) = digits.split_at_mut(digits.len() - (1 << level));
        self.write_digits(high, high_digits);
        self.write_digits(low, low_digits);
    }
}
