//! Solves for the tear variables of a one-parameter system, from the power series of its solution
//! modulo primes.
//!
//! The coefficients of the series satisfy a linear recurrence, which Berlekamp and Massey's
//! algorithm finds: it is the common denominator. The Chinese remainder theorem then combines the
//! results for the primes.

use num_bigint::BigInt;
use num_traits::{One, Zero};

use super::field::{Field, PRIME_BITS, get_pseudorandom_weight};
use super::rational_reconstruction::{self, MARGIN_BITS};
use super::recurrence::Recurrence;
use super::sparse_lu::SparseRows;
use super::{Arithmetic, Block, LuFactors, Row, Solution, make_singular_error};
use crate::math::{Multivariate, Variable};
use crate::model::{Budget, Stop};

/// The candidate expansion points. The matrix must have no zero pivot at the one used.
const EXPANSION_POINTS: [i32; 6] = [0, 1, -1, 2, 7, 1009];

/// The values of `tear_variables`, over the least common denominator of all the unknowns.
pub fn solve_tear_variables(
    system: &Block,
    variable: &Variable,
    tear_variables: &[usize],
    budget: &Budget,
) -> Result<Solution, Stop> {
    let shifted = |polynomial: &Multivariate, offset: i32| {
        let shifted_variable =
            Multivariate::from_variable(variable) + Multivariate::from(BigInt::from(offset));
        match offset {
            0 => polynomial.clone(),
            _ => polynomial.substitute_variable(variable, &shifted_variable, &Multivariate::one()),
        }
    };
    for expansion_point in EXPANSION_POINTS {
        let row = |row: &Row| row.iter().map(|(c, e)| (*c, shifted(e, expansion_point))).collect();
        let rows = system.rows.iter().map(row).collect();
        let right_sides = system
            .right_sides
            .iter()
            .map(|right_side| shifted(right_side, expansion_point))
            .collect();
        if let Some(polynomials) =
            solve_about_zero(&Block { rows, right_sides }, tear_variables, budget)?
        {
            let restored = |coefficients| {
                shifted(&Multivariate::new(variable, coefficients), -expansion_point)
            };
            let mut numerators: Vec<_> = polynomials.into_iter().map(restored).collect();
            let denominator = numerators.pop().unwrap_or_default();
            return Ok(Solution { numerators, denominator });
        }
    }
    Err(make_singular_error())
}

/// The coefficients of the numerators of `tear_variables`, followed by those of the denominator.
fn solve_about_zero(
    system: &Block,
    tear_variables: &[usize],
    budget: &Budget,
) -> Result<Option<Vec<Vec<Multivariate>>>, Stop> {
    let mut images: Vec<(Field, Vec<u64>)> = Vec::new();
    // A pseudo-random weighted sum of all the coefficients indicates when there are enough primes.
    let (mut sum, mut modulus) = (BigInt::zero(), BigInt::one());
    for field in Field::iterate_fields() {
        let Some(expansion) = Expansion::new(system, field, budget)? else { return Ok(None) };
        let image = expansion.compute_image(tear_variables, budget)?;
        if images.first().is_some_and(|(_, first)| first.len() != image.len()) {
            return Ok(None);
        }
        let weighted =
            image.iter().enumerate().map(|(index, &c)| (c, get_pseudorandom_weight(index)));
        let difference = field.add(
            field.encode(field.sum_products(weighted)),
            field.negate(field.encode_integer(&sum)),
        );
        sum += &modulus * divide_residue(field, difference, &modulus);
        modulus *= field.prime;
        budget.charge_memory(8 * image.len() as u64)?;
        budget.charge_work((2 * images.len() as u64).pow(2))?;
        images.push((field, image));
        let Some((numerator, denominator)) =
            rational_reconstruction::reconstruct_rational(&sum, &modulus, modulus.bits() / 2)
        else {
            continue;
        };
        let prime_count =
            (numerator.bits().max(denominator.bits()) + 2 * MARGIN_BITS) / PRIME_BITS + 1;
        let images = &images[..images.len().min(prime_count as usize)];
        budget.charge_work(images[0].1.len() as u64 * prime_count * (10 + prime_count))?;
        if let Some(coefficients) = combine_images(images, denominator) {
            let polynomials = coefficients.chunks(coefficients.len() / (tear_variables.len() + 1));
            return Ok(Some(polynomials.map(<[_]>::to_vec).collect()));
        }
    }
    Ok(None)
}

/// The decoded residue of `encoded / divisor`. `divisor` must be coprime to the field's prime.
fn divide_residue(field: Field, encoded: u64, divisor: &BigInt) -> u64 {
    field.decode(
        field.multiply(encoded, field.reciprocal(field.encode_integer(divisor)).unwrap_or(0)),
    )
}

/// Integer multiples of the rationals whose residues are `images`. `multiplier` must contain nearly
/// all factors of the common multiplier.
fn combine_images(images: &[(Field, Vec<u64>)], multiplier: BigInt) -> Option<Vec<Multivariate>> {
    let modulus: BigInt = images.iter().map(|(field, _)| BigInt::from(field.prime)).product();
    let basis = |(field, _): &(Field, _)| {
        let others = &modulus / field.prime;
        (divide_residue(*field, field.encode_integer(&multiplier), &others), others)
    };
    let bases: Vec<(u64, BigInt)> = images.iter().map(basis).collect();
    let residue = |index: usize| {
        let terms = images.iter().zip(&bases);
        terms
            .map(|((field, image), (scale, others))| others * field.multiply(image[index], *scale))
            .sum()
    };
    let residues = (0..images[0].1.len()).map(residue);
    let (integers, _) = rational_reconstruction::reconstruct_with_common_denominator(
        residues,
        &modulus,
        BigInt::one(),
    )?;
    Some(integers.into_iter().map(Multivariate::from).collect())
}

/// A system modulo a prime, split into its constant part and the rest.
struct Expansion {
    field: Field,
    constant: LuFactors<Field>,
    /// The higher powers, negated. Power k of column c is stored in column (k - 1) * unknowns + c.
    higher: SparseRows<u64>,
    degree: usize,
    right_sides: Vec<Vec<u64>>,
}

impl Expansion {
    fn new(system: &Block, field: Field, budget: &Budget) -> Result<Option<Expansion>, Stop> {
        let residue =
            |c: &Multivariate| c.as_constant().map_or(0, |value| field.encode_integer(value));
        let (mut matrix, mut higher, mut degree) = (Vec::new(), SparseRows::default(), 1);
        for (unknown, row) in system.rows.iter().enumerate() {
            let constants = row.iter().map(|(c, entry)| (*c, residue(&entry.coefficients()[0])));
            matrix.push(field.build_matrix_row(unknown, constants));
            let mut entries = Vec::new();
            for (column, entry) in row {
                degree = degree.max(entry.coefficients().len() - 1);
                let columns = (*column..).step_by(system.rows.len());
                let weights = entry.coefficients()[1..].iter().map(|c| field.negate(residue(c)));
                entries.extend(columns.zip(weights).filter(|(_, weight)| *weight != 0));
            }
            higher.push(entries.into_iter());
        }
        budget.charge_memory(8 * (degree * system.rows.len()) as u64)?;
        let residues = |right_side: &Multivariate| match right_side.is_zero() {
            true => Vec::new(),
            false => right_side.coefficients().iter().map(residue).collect(),
        };
        let right_sides = system.right_sides.iter().map(residues).collect();
        let constant = LuFactors::new(field, &matrix, budget)?;
        Ok(constant.map(|constant| Expansion { field, constant, higher, degree, right_sides }))
    }

    /// The coefficients of each tear variable's numerator and of the denominator, in lists of equal
    /// length. The denominator's constant term is 1.
    fn compute_image(&self, tear_variables: &[usize], budget: &Budget) -> Result<Vec<u64>, Stop> {
        let field = self.field;
        let weights: Vec<u64> = (0..self.right_sides.len()).map(get_pseudorandom_weight).collect();
        // A recurrence that holds for this many further terms holds for all terms.
        let confirmation_terms =
            self.degree + self.right_sides.iter().map(Vec::len).max().unwrap_or(0) + 2;
        let mut recurrence = Recurrence::new(field);
        self.expand_series(&[field.encode(1)], budget, |term| {
            recurrence.push(field.sum_products(term.iter().copied().zip(weights.iter().copied())));
            recurrence.terms.len() < 2 * recurrence.length + confirmation_terms
        })?;
        let (length, mut denominator) = (recurrence.length + 1, recurrence.polynomial);
        budget.charge_work((length * length) as u64)?;
        denominator.resize(length, 0);
        let (mut image, mut power) = (vec![0; tear_variables.len() * length], 0);
        self.expand_series(&denominator, budget, |term| {
            tear_variables
                .iter()
                .enumerate()
                .for_each(|(i, &tear_variable)| image[i * length + power] = term[tear_variable]);
            power += 1;
            power < length
        })?;
        image.extend(denominator);
        Ok(image)
    }

    /// Passes successive coefficients of the solution times the polynomial `factor` to
    /// `should_continue`, until it returns false.
    fn expand_series(
        &self,
        factor: &[u64],
        budget: &Budget,
        mut should_continue: impl FnMut(&[u64]) -> bool,
    ) -> Result<(), Stop> {
        let (field, count) = (self.field, self.right_sides.len());
        let (mut recent, mut term) = (vec![0; self.degree * count], vec![0; count]);
        let cost = self.constant.estimate_solve_cost()
            + (recent.len() + self.higher.entry_count()) as u64 / 3;
        for power in 0usize.. {
            budget.charge_work(cost + power as u64 / 2)?;
            for (row, right_side) in self.right_sides.iter().enumerate() {
                let (columns, weights) = self.higher.get(row);
                term[row] = field.dot(columns, weights, &recent);
                if !right_side.is_empty() {
                    let factor_pair =
                        |(low, &c): (usize, &u64)| Some((c, *factor.get(power.checked_sub(low)?)?));
                    let pairs = right_side.iter().enumerate().filter_map(factor_pair);
                    term[row] = field.add(term[row], field.sum_products(pairs));
                }
            }
            self.constant.solve(&mut term);
            if !should_continue(&term) {
                break;
            }
            recent.copy_within(..(self.degree - 1) * count, count);
            recent[..count].copy_from_slice(&term);
        }
        Ok(())
    }
}
