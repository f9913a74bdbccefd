//! Solves for the tear variables of an integer block, by Dixon's p-adic lifting.
//!
//! One factorisation modulo a prime yields the solution digit by digit. A pseudo-random weighted
//! sum of the unknowns has their common denominator, and indicates when there are enough digits.

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero};

use super::field::{Field, PRIME_BITS, get_pseudorandom_weight};
use super::radix::Radix;
use super::rational_reconstruction::{self, MARGIN_BITS};
use super::sparse_lu::SparseRows;
use super::{Block, LuFactors, Row, Solution, make_singular_error};
use crate::model::{Budget, Stop};

/// A nonsingular matrix has a zero pivot modulo very few primes.
const MAX_PRIME_ATTEMPTS: usize = 3;
/// A row is *narrow* if its absolute entries sum to fewer bits than this. Its residual then fits a
/// machine word.
const NARROW_BITS: u64 = 60;

type IntegerRow<'a> = Vec<(usize, &'a BigInt)>;

/// A block in which no parameter occurs.
pub struct IntegerSystem<'a> {
    rows: Vec<IntegerRow<'a>>,
    right_sides: Vec<&'a BigInt>,
}

impl<'a> IntegerSystem<'a> {
    pub(super) fn from_block(block: &'a Block) -> Option<IntegerSystem<'a>> {
        let row = |row: &'a Row| {
            row.iter().map(|(column, entry)| Some((*column, entry.as_constant()?))).collect()
        };
        Some(IntegerSystem {
            rows: block.rows.iter().map(row).collect::<Option<_>>()?,
            right_sides: block
                .right_sides
                .iter()
                .map(|right_side| right_side.as_constant())
                .collect::<Option<_>>()?,
        })
    }

    pub(super) fn solve_tear_variables(
        &self,
        tear_variables: &[usize],
        budget: &Budget,
    ) -> Result<Solution, Stop> {
        let (field, factors) = self.factor_modulo_prime(budget)?;
        let mut radix = Radix::new(field.prime);
        let mut residual = Residual::new(self, field, &mut radix);
        let weights: Vec<u64> = (0..self.rows.len()).map(get_pseudorandom_weight).collect();
        let (mut digits, mut sums) = (vec![0; self.rows.len()], Vec::new());
        let mut tear_digits = vec![Vec::new(); tear_variables.len()];
        let right_side_bits =
            self.right_sides.iter().map(|right_side| right_side.bits()).max().unwrap_or(0);
        for denominator_bits in self.list_denominator_bit_bounds() {
            let required_digits =
                (right_side_bits + 2 * denominator_bits + 3 * MARGIN_BITS).div_ceil(PRIME_BITS);
            while (sums.len() as u64) < required_digits {
                budget.charge_work(factors.estimate_solve_cost() + residual.cost)?;
                residual.write_lowest_digits(&mut digits);
                factors.solve(&mut digits);
                residual.advance(&digits);
                let product =
                    |(&digit, &weight): (&u64, &u64)| u128::from(digit) * u128::from(weight);
                sums.push(digits.iter().zip(&weights).map(product).sum::<u128>());
                tear_digits
                    .iter_mut()
                    .zip(tear_variables)
                    .for_each(|(list, &s)| list.push(digits[s]));
            }
            budget.charge_work(required_digits * required_digits)?;
            let (sum, modulus) = (radix.combine_digits(&sums), radix.compute_power(sums.len()));
            let Some((numerator, denominator)) = rational_reconstruction::reconstruct_rational(
                &sum,
                &modulus,
                denominator_bits + MARGIN_BITS,
            ) else {
                continue;
            };
            let digit_count =
                sums.len().min((numerator.bits() + 3 * MARGIN_BITS).div_ceil(PRIME_BITS) as usize);
            budget.charge_work((tear_variables.len() * digit_count * digit_count) as u64 / 2)?;
            let modulus = radix.compute_power(digit_count);
            let residues =
                tear_digits.iter().map(|digits| radix.combine_digits(&digits[..digit_count]));
            if let Some((integer_numerators, denominator)) =
                rational_reconstruction::reconstruct_with_common_denominator(
                    residues,
                    &modulus,
                    denominator,
                )
            {
                let numerators = integer_numerators.into_iter().map(Into::into).collect();
                return Ok(Solution { numerators, denominator: denominator.into() });
            }
        }
        Err(make_singular_error())
    }

    fn factor_modulo_prime(&self, budget: &Budget) -> Result<(Field, LuFactors<Field>), Stop> {
        for field in Field::iterate_fields().take(MAX_PRIME_ATTEMPTS) {
            let matrix_row = |(unknown, row): (usize, &IntegerRow<'_>)| {
                field.build_matrix_row(
                    unknown,
                    row.iter().map(|(column, entry)| (*column, field.encode_integer(entry))),
                )
            };
            let matrix: Vec<_> = self.rows.iter().enumerate().map(matrix_row).collect();
            if let Some(factors) = LuFactors::new(field, &matrix, budget)? {
                return Ok((field, factors));
            }
        }
        Err(make_singular_error())
    }

    /// Increasing candidate bit lengths for the denominator. The determinant of a nonsingular
    /// M-matrix is at most the product of its diagonal, and often near it; other matrices may need
    /// the later candidates.
    fn list_denominator_bit_bounds(&self) -> impl Iterator<Item = u64> {
        let length = |entry: &BigInt| {
            entry.abs().to_f64().filter(|x| x.is_finite()).map_or(entry.bits() as f64, f64::log2)
        };
        let max_length =
            |row: &IntegerRow<'_>| row.iter().map(|(_, entry)| length(entry)).fold(0.0, f64::max);
        let bound = self.rows.iter().map(max_length).sum::<f64>() as u64 + 1;
        let early =
            [bound / 64, bound / 16, bound / 4].into_iter().filter(|&bits| bits > MARGIN_BITS);
        early.chain((0..8).map(move |doublings| bound << doublings))
    }
}

/// The residual of the digits computed so far, divided by the corresponding power of the prime.
struct Residual<'a> {
    field: Field,
    /// The narrow rows. A wide row is empty here.
    narrow: SparseRows<i64>,
    carries: Vec<i64>,
    /// The unprocessed digits of each narrow row's right-hand side, most significant first.
    pending: Vec<(usize, Vec<i64>)>,
    /// The wide rows, each with its index and its full residual.
    wide: Vec<(usize, &'a IntegerRow<'a>, BigInt)>,
    /// The work of one step.
    cost: u64,
}

impl<'a> Residual<'a> {
    fn new(system: &'a IntegerSystem<'a>, field: Field, radix: &mut Radix) -> Residual<'a> {
        let (mut narrow, mut pending, mut wide) = (SparseRows::default(), Vec::new(), Vec::new());
        let mut cost = 0;
        for (index, (row, &right_side)) in system.rows.iter().zip(&system.right_sides).enumerate() {
            let bits = row.iter().map(|(_, entry)| entry.abs()).sum::<BigInt>().bits();
            if bits < NARROW_BITS {
                narrow.push(
                    row.iter().filter_map(|(column, entry)| Some((*column, entry.to_i64()?))),
                );
                pending.extend(
                    (!right_side.is_zero()).then(|| (index, radix.split_into_digits(right_side))),
                );
                cost += 1 + row.len() as u64 / 3;
            } else {
                narrow.push(std::iter::empty());
                wide.push((index, row, right_side.clone()));
                cost += row.len() as u64 * (12 + bits / 64) + right_side.bits() / 32;
            }
        }
        Residual { field, narrow, carries: vec![0; system.rows.len()], pending, wide, cost }
    }

    /// Writes numbers below 2^63 that are congruent to the residual.
    fn write_lowest_digits(&mut self, digits: &mut [u64]) {
        self.pending.retain_mut(|(row, right_side)| {
            right_side.pop().map(|d| self.carries[*row] += d).is_some()
        });
        let offset = 16 * self.field.prime;
        for (digit, &carry) in digits.iter_mut().zip(&self.carries) {
            *digit = offset.wrapping_add_signed(carry);
        }
        for (row, _, remainder) in &self.wide {
            digits[*row] = self.field.decode(self.field.encode_integer(remainder));
        }
    }

    /// Subtracts the matrix times the solution's next `digits`, and divides by the prime. The
    /// division is exact and the quotient is small, so a narrow row can be computed modulo 2^64.
    fn advance(&mut self, digits: &[u64]) {
        for (row, carry) in self.carries.iter_mut().enumerate() {
            let (columns, entries) = self.narrow.get(row);
            let product = |(&c, entry): (&u32, &i64)| entry.wrapping_mul(digits[c as usize] as i64);
            let remainder =
                columns.iter().zip(entries).map(product).fold(*carry, i64::wrapping_sub);
            *carry = remainder.wrapping_mul(self.field.inverse as i64);
        }
        for (_, row, remainder) in &mut self.wide {
            row.iter().for_each(|(column, entry)| *remainder -= *entry * digits[*column]);
            *remainder /= self.field.prime;
        }
    }
}
