//! Greatest common divisors of polynomials.

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use super::Multivariate::{self, Constant, Powers};
use super::{Variable, dense};
use crate::math::gcd;

/// The modulus. A product of two residues fits `u64`.
const PRIME: u64 = 4_294_967_291;

impl Multivariate {
    /// The greatest common divisor over the integers, with a positive leading coefficient.
    pub fn gcd(&self, other: &Self) -> Self {
        if self.is_one() || other.is_one() {
            return Self::one();
        } else if self.is_zero() || other.is_zero() || self == other {
            let nonzero = if self.is_zero() { other } else { self };
            return if nonzero.leading_sign().is_lt() { -nonzero } else { nonzero.clone() };
        } else if let (Constant(value), polynomial) | (polynomial, Constant(value)) = (self, other)
        {
            return Constant(
                polynomial.fold_coefficients(value.clone(), &|common, c| gcd(&common, c)),
            );
        }
        let (self_variables, other_variables) = (self.variables(), other.variables());
        if let Some(unshared) = self_variables.symmetric_difference(&other_variables).next() {
            let (with, without) =
                if self_variables.contains(unshared) { (self, other) } else { (other, self) };
            return with
                .coefficients_in(unshared)
                .iter()
                .fold(without.clone(), |common, c| common.gcd(c));
        }
        let ((left_content, left), (right_content, right)) =
            (self.split_content(), other.split_content());
        let content = Constant(gcd(&left_content, &right_content));
        match self_variables.last() {
            Some(main) if !self_variables.iter().all(|v| prove_coprime_in(&left, &right, v)) => {
                content * compute_heuristic_gcd(&left, &right, main)
            }
            _ => content,
        }
    }

    /// A least common multiple of two polynomials that are not 0.
    pub fn lcm(&self, other: &Self) -> Self {
        if self.divide(other).is_some() {
            return self.clone();
        }
        self.divide_exact(&self.gcd(other)) * other
    }

    /// The value modulo `PRIME` at a fixed pseudo-random point.
    fn evaluate_residue(&self) -> u64 {
        match self {
            Constant(value) => {
                let digits = value.iter_u32_digits().rev();
                let residue =
                    digits.fold(0, |high, digit| ((high << 32) + u64::from(digit)) % PRIME);
                if value.is_negative() { (PRIME - residue) % PRIME } else { residue }
            }
            Powers(variable, coefficients) => {
                let point = (variable.index() as u64 % 1024 + 7).pow(3) * 2_654_435_761 % PRIME;
                coefficients
                    .iter()
                    .rev()
                    .fold(0, |high, c| (high * point + c.evaluate_residue()) % PRIME)
            }
        }
    }
}

/// Whether images modulo `PRIME` prove that no common factor of `left` and `right` contains
/// `variable`. Such a factor keeps its degree in the image whenever a multiple of it does.
fn prove_coprime_in(left: &Multivariate, right: &Multivariate, variable: &Variable) -> bool {
    let image = |polynomial: &Multivariate| -> Vec<u64> {
        polynomial.coefficients_in(variable).iter().map(Multivariate::evaluate_residue).collect()
    };
    let (mut remaining, mut divisor) = (image(left), image(right));
    if remaining.last() == Some(&0) {
        return false;
    }
    dense::trim_zeros(&mut divisor);
    while let Some((&leading, lower)) = divisor.split_last() {
        let inverse = invert_residue(leading);
        while remaining.len() > lower.len() {
            let multiple = (PRIME - remaining.pop().unwrap_or(0)) * inverse % PRIME;
            for (target, term) in remaining.iter_mut().rev().zip(lower.iter().rev()) {
                *target = (*target + multiple * term) % PRIME;
            }
        }
        dense::trim_zeros(&mut remaining);
        std::mem::swap(&mut remaining, &mut divisor);
    }
    remaining.len() == 1
}

/// The inverse of `residue` modulo `PRIME`, by Fermat's little theorem.
fn invert_residue(residue: u64) -> u64 {
    (0..32).rev().fold(1, |power, bit| {
        let square = power * power % PRIME;
        if ((PRIME - 2) >> bit) & 1 == 1 { square * residue % PRIME } else { square }
    })
}

/// The method of Char, Geddes and Gonnet, for polynomials of content 1: compute the gcd of the
/// values at a large base, and read its digits as coefficients. When the base exceeds twice the
/// smaller height by 2, a result that divides both polynomials is their gcd; a sufficiently large
/// base yields one.
fn compute_heuristic_gcd(
    left: &Multivariate,
    right: &Multivariate,
    main: &Variable,
) -> Multivariate {
    let by_size =
        if left.word_count() < right.word_count() { [left, right] } else { [right, left] };
    if by_size[1].divide(by_size[0]).is_some() {
        return by_size[0].clone();
    }
    let mut shift = left.bits().min(right.bits()) + 8;
    loop {
        let value = |polynomial: &Multivariate| {
            let coefficients = polynomial.coefficients().iter().rev();
            coefficients
                .fold(Multivariate::zero(), |high, c| high.map_coefficients(&|c| c << shift) + c)
        };
        let half = BigInt::one() << (shift - 1);
        let (mut remaining, mut digits) = (value(left).gcd(&value(right)), Vec::new());
        while !remaining.is_zero() {
            let high = remaining.map_coefficients(&|c| (c + &half) >> shift);
            digits.push(remaining - high.map_coefficients(&|c| c << shift));
            remaining = high;
        }
        let (_, candidate) = Multivariate::new(main, digits).split_content();
        if by_size.iter().all(|multiple| multiple.divide(&candidate).is_some()) {
            return candidate;
        }
        shift = shift * 2 + 1;
    }
}
