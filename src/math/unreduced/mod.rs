//! Quotients that are not reduced to lowest terms, so that many can share one denominator.
//!
//! The solution of a linear system has thousands of large numerators over one large denominator.
//! Adding these takes linear time, whereas each greatest common divisor would take quadratic time.

mod estimate;
pub mod serialization;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use num_traits::{One, Zero};

use super::signs::multiply_signs;
use super::{Cell, Multivariate, Number};
pub use estimate::{Estimate, EstimateAccumulator};

/// A quotient of two polynomials, or of two integers, that may have a common factor.
#[derive(Clone, Debug)]
pub struct Unreduced {
    numerator: Multivariate,
    /// It is not 0.
    denominator: Arc<Multivariate>,
}

impl Unreduced {
    /// Each of `numerators` divided by `denominator`. Panics if `denominator` is 0.
    #[cfg_attr(not(feature = "solvers"), allow(dead_code))]
    pub(crate) fn from_numerators(
        numerators: Vec<Multivariate>,
        denominator: Multivariate,
    ) -> Vec<Self> {
        assert!(!denominator.is_zero(), "division by zero");
        let shared = Arc::new(denominator);
        let make_quotient = |numerator| Self { numerator, denominator: shared.clone() };
        numerators.into_iter().map(make_quotient).collect()
    }

    /// The numerators of `quotients` over a common denominator, and that denominator.
    #[cfg_attr(not(feature = "solvers"), allow(dead_code))]
    pub(crate) fn to_common_denominator(quotients: Vec<Self>) -> (Vec<Multivariate>, Multivariate) {
        let mut denominators: Vec<_> = quotients.iter().map(|q| q.denominator.clone()).collect();
        denominators.sort_by_cached_key(|denominator| get_size_key(denominator));
        denominators.dedup();
        let common = denominators.iter().fold(Multivariate::one(), |common, d| common.lcm(d));
        let factors: Vec<_> = denominators.iter().map(|d| common.divide_exact(d)).collect();
        let scaled = |quotient: Self| {
            let index = denominators.iter().position(|known| *known == quotient.denominator);
            quotient.numerator * &factors[index.expect("every denominator is listed")]
        };
        (quotients.into_iter().map(scaled).collect(), common)
    }

    /// The same number in lowest terms. This is expensive, so call it only for requested values.
    pub fn to_reduced(&self) -> Number {
        Number::from_quotient(&self.numerator, &self.denominator)
    }

    /// Whether this is 0.
    pub fn is_zero(&self) -> bool {
        self.numerator.is_zero()
    }

    /// The sign, if the representation contains no variable or the value is 0.
    pub fn sign(&self) -> Option<Ordering> {
        let (numerator, denominator) = (&self.numerator, &self.denominator);
        let is_constant = numerator.as_constant().and(denominator.as_constant()).is_some();
        (is_constant || self.is_zero())
            .then(|| multiply_signs(numerator.leading_sign(), denominator.leading_sign()))
    }

    /// The sign throughout `cell`, if it can be determined without reducing the quotient.
    pub(crate) fn try_fast_sign(&self, cell: &Cell) -> Option<Ordering> {
        self.sign().or_else(|| cell.try_fast_sign(&self.numerator, &self.denominator))
    }

    /// An estimate of the value, if the representation contains no variable.
    pub(crate) fn to_estimate(&self) -> Option<Estimate> {
        Some(Estimate::from_quotient(
            self.numerator.as_constant()?,
            self.denominator.as_constant()?,
        ))
    }

    /// The unreduced numerator.
    pub(crate) fn numerator(&self) -> &Multivariate {
        &self.numerator
    }

    /// The unreduced denominator.
    pub(crate) fn denominator(&self) -> &Multivariate {
        &self.denominator
    }

    /// The approximate size in machine words.
    pub fn word_count(&self) -> u64 {
        self.numerator.word_count() + self.denominator.word_count()
    }

    /// The number of terms of a dense polynomial whose degree in each variable is the maximum over
    /// `quotients`.
    pub fn bound_term_count(quotients: &[Self]) -> u64 {
        let mut degrees = BTreeMap::new();
        for quotient in quotients {
            quotient.numerator.update_max_degrees(&mut degrees);
            quotient.denominator.update_max_degrees(&mut degrees);
        }
        degrees.values().fold(1, |terms: u64, &degree| terms.saturating_mul(1 + degree as u64))
    }

    /// The sum of the quotients, each times its weight.
    pub fn compute_weighted_sum<'a>(terms: impl Iterator<Item = (Number, &'a Self)>) -> Self {
        let (weights, quotients): (Vec<Number>, Vec<&Self>) = terms.unzip();
        let (weights, scale) = Number::clear_denominators(&weights);
        Self::compute_linear_combination(weights.iter().zip(quotients)).scale_denominator(&scale)
    }

    /// `self - weight * other`. Nothing is cancelled, so shared denominators stay equal.
    pub fn subtract_scaled(&self, weight: &Number, other: &Self) -> Self {
        let (numerator, denominator) = weight.to_parts();
        let scaled = Self::compute_linear_combination(
            [(&denominator, self), (&-numerator, other)].into_iter(),
        );
        Self { denominator: Arc::new(&*scaled.denominator * denominator), ..scaled }
    }

    /// The sum of the quotients, each times a polynomial.
    pub(crate) fn compute_linear_combination<'a>(
        terms: impl Iterator<Item = (&'a Multivariate, &'a Self)>,
    ) -> Self {
        let mut terms: Vec<_> = terms.filter(|(w, term)| !w.is_zero() && !term.is_zero()).collect();
        // Denominators often divide one another, and then each step's factor is small.
        terms.sort_by_cached_key(|(_, term)| get_size_key(&term.denominator));
        let Some(((weight, first), remaining)) = terms.split_first() else {
            return Self::default();
        };
        let mut numerator = *weight * &first.numerator;
        let mut denominator = first.denominator.clone();
        for (weight, term) in remaining {
            if denominator == term.denominator {
                numerator.add_product(weight, &term.numerator);
            } else if let Some(factor) = term.denominator.divide(&denominator) {
                numerator *= factor;
                numerator.add_product(weight, &term.numerator);
                denominator = term.denominator.clone();
            } else {
                let common = denominator.gcd(&term.denominator);
                let factor = term.denominator.divide_exact(&common);
                numerator *= &factor;
                numerator
                    .add_product(&(*weight * denominator.divide_exact(&common)), &term.numerator);
                if !factor.is_one() {
                    denominator = Arc::new(&*denominator * factor);
                }
            }
        }
        Self { numerator, denominator }
    }

    /// `self / divisor` for a small `divisor`, with its common factor with the numerator cancelled.
    /// Panics if `divisor` is 0.
    #[cfg_attr(not(feature = "solvers"), allow(dead_code))]
    pub(crate) fn divide_and_cancel(mut self, divisor: &Multivariate) -> Self {
        assert!(!divisor.is_zero(), "division by zero");
        let common = self.numerator.gcd(divisor);
        if !common.is_one() {
            self.numerator = self.numerator.divide_exact(&common);
        }
        self.scale_denominator(&divisor.divide_exact(&common))
    }

    fn scale_denominator(self, divisor: &Multivariate) -> Self {
        match divisor.is_one() {
            true => self,
            false if self.is_zero() => Self::default(),
            false => Self { denominator: Arc::new(&*self.denominator * divisor), ..self },
        }
    }
}

/// A sort key under which a polynomial rarely follows a multiple of itself.
fn get_size_key(polynomial: &Multivariate) -> (usize, u64) {
    (polynomial.coefficients().len(), polynomial.bits())
}

impl Default for Unreduced {
    fn default() -> Self {
        Multivariate::zero().into()
    }
}

impl From<Multivariate> for Unreduced {
    fn from(numerator: Multivariate) -> Self {
        Self { numerator, denominator: Arc::new(Multivariate::one()) }
    }
}

impl From<&Number> for Unreduced {
    fn from(number: &Number) -> Self {
        let (numerator, denominator) = number.to_parts();
        Self { numerator, denominator: Arc::new(denominator) }
    }
}
