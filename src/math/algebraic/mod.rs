//! Real roots of polynomials, compared and combined exactly.

mod enclosure;
mod format;
mod isolate;
mod point;
mod root;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_traits::{One, Zero};

use super::{Polynomial, Rational};
use enclosure::Enclosure;
pub(super) use isolate::isolate_roots;
pub(super) use point::Point;
use root::Root;

/// A real algebraic number. Equality, order and hashing go by value.
#[derive(Clone)]
pub struct Algebraic(Representation);

#[derive(Clone)]
enum Representation {
    Rational(Rational),
    Irrational(Arc<Root>),
}

/// Increasing precisions in bits, for a computation that is known to succeed at some precision.
pub(super) fn iterate_precisions() -> impl Iterator<Item = u64> {
    (4..u64::BITS).map(|exponent| 1 << exponent)
}

/// Calls `attempt` with increasing precisions and returns its first `Some`. It must succeed at some
/// precision.
pub(super) fn refine_until_some<T>(attempt: impl FnMut(u64) -> Option<T>) -> T {
    iterate_precisions().find_map(attempt).expect("some precision suffices")
}

impl Algebraic {
    fn from_root(mut root: Root) -> Self {
        root.find_rational()
            .map_or_else(|| Self(Representation::Irrational(Arc::new(root))), Self::from)
    }

    /// The square root of `square`, or `None` if `square` is negative.
    pub fn sqrt(square: &Rational) -> Option<Self> {
        let (numerator, denominator) = (square.numerator(), square.denominator());
        let product = square.sign().is_ge().then(|| &numerator * &denominator)?;
        let integer_root = product.sqrt();
        let low = Rational::from_parts(integer_root.clone(), denominator.clone());
        if &integer_root * &integer_root == product {
            return Some(low.into());
        }
        let high = Rational::from_parts(integer_root + 1, denominator.clone());
        let root =
            Root::new(Polynomial::new(vec![-numerator, Zero::zero(), denominator]), low, high);
        Some(Self(Representation::Irrational(Arc::new(root))))
    }

    /// The value, if it is rational.
    pub fn as_rational(&self) -> Option<&Rational> {
        match &self.0 {
            Representation::Rational(value) => Some(value),
            Representation::Irrational(_) => None,
        }
    }

    /// A polynomial of which `self` is a simple root. It need not be the minimal polynomial.
    pub fn defining_polynomial(&self) -> Polynomial {
        match &self.0 {
            Representation::Rational(value) => Polynomial::from_root(value),
            Representation::Irrational(root) => root.polynomial.clone(),
        }
    }

    /// Rational endpoints around `self`, between which its defining polynomial has no other root.
    pub(super) fn isolating_interval(&self) -> (&Rational, &Rational) {
        match &self.0 {
            Representation::Rational(value) => (value, value),
            Representation::Irrational(root) => (&root.low, &root.high),
        }
    }

    fn to_enclosure(&self, bits: u64) -> Enclosure {
        match &self.0 {
            Representation::Irrational(root) if !root.is_width_within(bits) => {
                let mut root = Root::clone(root);
                root.refine_interval(bits);
                Enclosure::new(&root.low, &root.high, bits)
            }
            _ => Enclosure::new(self.isolating_interval().0, self.isolating_interval().1, bits),
        }
    }

    /// Strict rational lower and upper bounds, within about `2^-bits`. If `self` is rational, both
    /// equal `self`.
    pub fn compute_bounds(&self, bits: u64) -> (Rational, Rational) {
        match &self.0 {
            Representation::Rational(value) => (value.clone(), value.clone()),
            Representation::Irrational(_) => self.to_enclosure(bits).to_endpoints(),
        }
    }

    /// The ordering of `self` relative to 0.
    pub fn sign(&self) -> Ordering {
        self.cmp(&Rational::zero().into())
    }

    /// The sign of `polynomial` at `self`.
    pub fn evaluate_sign(&self, polynomial: &Polynomial) -> Ordering {
        let at_precision = |bits| self.to_enclosure(bits).evaluate_polynomial(polynomial).sign();
        match &self.0 {
            Representation::Rational(value) => polynomial.evaluate_sign(value),
            Representation::Irrational(root) => at_precision(32)
                .or_else(|| root.is_root_of(polynomial).then_some(Ordering::Equal))
                .unwrap_or_else(|| refine_until_some(at_precision)),
        }
    }

    /// The value at `self` of `round`, a step function whose discontinuities are all rational.
    fn round_with<T: PartialEq>(&self, round: impl Fn(&Rational) -> T) -> T {
        refine_until_some(|bits| {
            let (low, high) = self.compute_bounds(bits);
            Some(round(&low)).filter(|result| *result == round(&high))
        })
    }

    /// The greatest integer that is at most `self`.
    pub fn floor(&self) -> Rational {
        self.round_with(Rational::floor)
    }

    /// The nearest decimal with `significant_digits` significant digits.
    pub fn to_decimal(&self, significant_digits: usize) -> String {
        self.round_with(|bound| bound.to_decimal(significant_digits))
    }

    /// The simplest rational strictly between `low` and `high`. Requires `low < high`.
    pub(super) fn find_simplest_between(low: &Self, high: &Self) -> Rational {
        refine_until_some(|bits| {
            let candidate = Rational::find_simplest_between(
                &low.compute_bounds(bits).0,
                &high.compute_bounds(bits).1,
            );
            let value = Self::from(candidate.clone());
            (*low < value && value < *high).then_some(candidate)
        })
    }

    /// `-self`.
    pub fn neg(&self) -> Self {
        match &self.0 {
            Representation::Rational(value) => (-value).into(),
            Representation::Irrational(root) => {
                let reflected = super::polynomial::substitute_affine::<num_bigint::BigInt>(
                    root.polynomial.coefficients(),
                    &Rational::zero(),
                    &-Rational::one(),
                );
                let polynomial = Polynomial::new(reflected).to_square_free();
                Self(Representation::Irrational(Arc::new(Root::new(
                    polynomial,
                    -&root.high,
                    -&root.low,
                ))))
            }
        }
    }
}

impl From<Rational> for Algebraic {
    fn from(value: Rational) -> Self {
        Self(Representation::Rational(value))
    }
}

impl Ord for Algebraic {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Representation::Rational(left), Representation::Rational(right)) => left.cmp(right),
            (Representation::Irrational(root), Representation::Rational(value)) => {
                root.compare_to_rational(value)
            }
            (Representation::Rational(value), Representation::Irrational(root)) => {
                root.compare_to_rational(value).reverse()
            }
            (Representation::Irrational(left), Representation::Irrational(right))
                if Arc::ptr_eq(left, right) =>
            {
                Ordering::Equal
            }
            (Representation::Irrational(left), Representation::Irrational(right)) => {
                if left.compare_to_rational(&right.low).is_lt() {
                    return Ordering::Less;
                } else if left.compare_to_rational(&right.high).is_gt() {
                    return Ordering::Greater;
                } else if left.is_root_of(&right.polynomial) {
                    return Ordering::Equal;
                }
                refine_until_some(|bits| {
                    let (low, high) = other.compute_bounds(bits);
                    Some(left.compare_to_rational(&low))
                        .filter(|&side| side == left.compare_to_rational(&high))
                })
            }
        }
    }
}

impl PartialOrd for Algebraic {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Algebraic {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Algebraic {}

impl Hash for Algebraic {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.round_with(|bound| (bound * Rational::from(1024)).floor()).hash(state);
    }
}
