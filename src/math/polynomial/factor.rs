//! Partial factorisation of a polynomial by greatest common divisors.

use num_bigint::BigInt;
use num_traits::{One, Zero};

use super::{Multivariate, Variable};

/// A factor and its multiplicity.
pub type Factor = (Multivariate, usize);

impl Multivariate {
    /// A constant and powers of coprime square-free factors whose product is `self`. The factors
    /// have content 1 and a positive leading coefficient, but need not be irreducible.
    pub fn factorize(&self) -> (BigInt, Vec<Factor>) {
        let (constant, primitive) = self.split_content();
        let mut factors = Vec::new();
        let mut pending = vec![primitive];
        while let Some(polynomial) = pending.pop() {
            let Some(main) = polynomial.main_variable() else {
                continue;
            };
            let mut contents =
                polynomial.variables().into_iter().map(|v| polynomial.compute_content_in(v));
            match contents.find(|content| !content.is_one()) {
                Some(content) => pending.extend([polynomial.divide_exact(&content), content]),
                None => factors.extend(polynomial.factorize_square_free(main)),
            }
        }
        factors.sort();
        (constant, factors)
    }

    /// The approximate work of factorisation, whose gcd computations pack a polynomial into one
    /// integer.
    pub fn estimate_factoring_cost(&self) -> u64 {
        let slots =
            self.variables().into_iter().map(|variable| 1 + self.degree_in(variable) as u64);
        let words = slots.fold(self.bits() + 16, u64::saturating_mul) / 64;
        (words.saturating_mul(words) / 4).saturating_add(10_000 + 3000 * self.word_count())
    }

    /// The greatest factor that does not contain `variable`.
    fn compute_content_in(&self, variable: &Variable) -> Self {
        self.coefficients_in(variable).iter().fold(Self::zero(), |common, c| common.gcd(c))
    }

    /// Yun's algorithm. Every factor of `self` must contain `variable`.
    fn factorize_square_free(&self, variable: &Variable) -> Vec<Factor> {
        let mut factors = Vec::new();
        let (mut remaining, mut derivative) = (self.clone(), self.derivative(variable));
        let mut power = 0;
        while !remaining.is_one() {
            let factor = remaining.gcd(&derivative);
            remaining = remaining.divide_exact(&factor);
            derivative = derivative.divide_exact(&factor) - remaining.derivative(variable);
            if power > 0 && !factor.is_one() {
                factors.push((factor, power));
            }
            power += 1;
        }
        factors
    }
}
