//! Arithmetic modulo a prime just below 2^58, with Montgomery's reduction.
//!
//! A residue x is *encoded* as x * 2^64. A product of two encoded residues is encoded, and that of
//! an encoded one and a plain one is plain.

use std::sync::Mutex;

use num_bigint::BigInt;
use num_traits::Signed;

use super::{Arithmetic, MatrixRow};

/// The bit length of each prime.
pub const PRIME_BITS: u64 = 58;
/// The number of products that can be summed before one reduction, even if one of them has a factor
/// of up to 2^63.
const PRODUCTS_PER_REDUCTION: usize = 32;
/// Miller and Rabin's test is exact on 64 bits with these bases, which Jim Sinclair found.
const BASES: [u64; 7] = [2, 325, 9375, 28178, 450_775, 9_780_504, 1_795_265_022];

/// The residues modulo a prime.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub prime: u64,
    /// The inverse of `prime` modulo 2^64.
    pub inverse: u64,
    /// 2^128 modulo the prime.
    montgomery_factor: u64,
}

impl Field {
    /// The fields of successive primes, in descending order.
    pub fn iterate_fields() -> impl Iterator<Item = Field> {
        static CACHED_FIELDS: Mutex<Vec<Field>> = Mutex::new(Vec::new());
        (0..).map(|index| {
            let mut fields = CACHED_FIELDS.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            if index == fields.len() {
                let previous_prime =
                    fields.last().map_or((1 << PRIME_BITS) + 1, |field| field.prime);
                fields.extend(
                    (1..).map(|step| Field::new(previous_prime - 2 * step)).find(Field::is_prime),
                );
            }
            fields[index]
        })
    }

    fn new(odd: u64) -> Field {
        let newton = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x)));
        let montgomery_factor = (u128::MAX % u128::from(odd)) as u64 + 1;
        Field { prime: odd, inverse: (0..5).fold(odd, newton), montgomery_factor }
    }

    fn is_prime(&self) -> bool {
        let (twos, one) = ((self.prime - 1).trailing_zeros(), self.encode(1));
        BASES.into_iter().all(|base| {
            let root = self.power(self.encode(base), (self.prime - 1) >> twos);
            let squares = std::iter::successors(Some(root), |&x| Some(self.multiply(x, x)));
            root == one || squares.take(twos as usize).any(|x| x == self.negate(one))
        })
    }

    /// `wide / 2^64` in the field. `wide` must be less than `prime * 2^64`.
    #[inline]
    fn reduce(self, wide: u128) -> u64 {
        let multiple =
            u128::from((wide as u64).wrapping_mul(self.inverse)) * u128::from(self.prime);
        let difference = ((wide >> 64) as u64).wrapping_sub((multiple >> 64) as u64);
        difference.min(difference.wrapping_add(self.prime))
    }

    #[inline]
    pub fn encode(self, plain: u64) -> u64 {
        self.multiply(plain, self.montgomery_factor)
    }

    #[inline]
    pub fn decode(self, encoded: u64) -> u64 {
        self.reduce(encoded.into())
    }

    /// The encoded residue of an integer.
    pub fn encode_integer(self, value: &BigInt) -> u64 {
        let step = |high, word| self.add(self.encode(high), self.encode(word));
        let magnitude = value.iter_u64_digits().rev().fold(0, step);
        if value.is_negative() { self.negate(magnitude) } else { magnitude }
    }

    #[inline]
    pub fn negate(self, value: u64) -> u64 {
        if value == 0 { 0 } else { self.prime - value }
    }

    fn power(self, base: u64, exponent: u64) -> u64 {
        (0..=exponent.ilog2()).rev().fold(self.encode(1), |power, bit| {
            let square = self.multiply(power, power);
            if exponent >> bit & 1 == 1 { self.multiply(square, base) } else { square }
        })
    }

    /// The sum of the products of the pairs.
    #[inline]
    pub fn sum_products(self, pairs: impl Iterator<Item = (u64, u64)>) -> u64 {
        let (mut sum, mut wide) = (0, 0);
        for (index, (left, right)) in pairs.enumerate() {
            wide += u128::from(left) * u128::from(right);
            if (index + 1) % PRODUCTS_PER_REDUCTION == 0 {
                sum = self.add(sum, self.reduce(std::mem::take(&mut wide)));
            }
        }
        self.add(sum, self.reduce(wide))
    }

    /// Converts `row`, the encoded matrix entries for `unknown`, to the form that LU factorisation
    /// takes.
    pub fn build_matrix_row(
        self,
        unknown: usize,
        row: impl Iterator<Item = (usize, u64)>,
    ) -> MatrixRow<u64> {
        let mut matrix_row = MatrixRow { row_sum: 0, weights: Vec::new() };
        for (column, entry) in row.filter(|(_, entry)| *entry != 0) {
            matrix_row.row_sum = self.add(matrix_row.row_sum, entry);
            matrix_row.weights.extend((column != unknown).then(|| (column, self.negate(entry))));
        }
        matrix_row
    }
}

impl Arithmetic for Field {
    type Scalar = u64;

    #[inline]
    fn add(self, left: u64, right: u64) -> u64 {
        let sum = left.wrapping_add(right);
        sum.min(sum.wrapping_sub(self.prime))
    }

    #[inline]
    fn multiply(self, left: u64, right: u64) -> u64 {
        self.reduce(u128::from(left) * u128::from(right))
    }

    fn reciprocal(self, value: u64) -> Option<u64> {
        (value != 0).then(|| self.power(value, self.prime - 2))
    }

    #[inline]
    fn dot(self, columns: &[u32], weights: &[u64], vector: &[u64]) -> u64 {
        let chunk = |columns: &[u32], weights: &[u64]| {
            let product = |(&c, &w): (&u32, &u64)| u128::from(w) * u128::from(vector[c as usize]);
            self.reduce(columns.iter().zip(weights).map(product).fold(0, u128::wrapping_add))
        };
        if columns.len() <= PRODUCTS_PER_REDUCTION {
            return chunk(columns, weights);
        }
        let chunks =
            columns.chunks(PRODUCTS_PER_REDUCTION).zip(weights.chunks(PRODUCTS_PER_REDUCTION));
        chunks.fold(0, |sum, (columns, weights)| self.add(sum, chunk(columns, weights)))
    }
}

/// A pseudo-random 20-bit weight for `index`, so that a weighted sum has no systematic
/// cancellation.
pub fn get_pseudorandom_weight(index: usize) -> u64 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    1 + ((mixed ^ (mixed >> 29)).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 44)
}
