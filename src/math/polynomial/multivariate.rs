//! Multivariate polynomials in recursive form: polynomials in the last variable whose coefficients
//! are polynomials in the others.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;
use std::{fmt, slice};

use num_bigint::BigInt;
use num_traits::{One, Zero};
use serde::{Deserialize, Serialize};

use super::univariate::divide_integers;
use super::{Polynomial, dense};
use crate::math::{gcd, ring_operators};

/// A parameter, or an infinitesimal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Variable {
    index: usize,
    name: Arc<str>,
}

impl Variable {
    /// The variable of the parameter declared at `index` as `name`.
    pub fn new(index: usize, name: &str) -> Self {
        Self { index, name: name.into() }
    }

    /// Its index among the parameters. Infinitesimals have greater indices than all parameters.
    pub fn index(&self) -> usize {
        self.index
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// A polynomial with integer coefficients. Equal polynomials have equal representations.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Multivariate {
    Constant(BigInt),
    /// Two or more coefficients in earlier variables, lowest power first. The last is not 0.
    Powers(Variable, Arc<[Multivariate]>),
}

use Multivariate::{Constant, Powers};

impl Multivariate {
    /// The polynomial in `variable` with these `coefficients`, which may contain only earlier
    /// variables.
    pub fn new(variable: &Variable, mut coefficients: Vec<Self>) -> Self {
        dense::trim_zeros(&mut coefficients);
        if coefficients.len() < 2 {
            return coefficients.pop().unwrap_or_default();
        }
        Powers(variable.clone(), coefficients.into())
    }

    pub fn from_variable(variable: &Variable) -> Self {
        Self::new(variable, vec![Self::zero(), Self::one()])
    }

    pub fn from_univariate(variable: &Variable, polynomial: &Polynomial) -> Self {
        Self::new(variable, polynomial.coefficients().iter().cloned().map(Constant).collect())
    }

    /// The same polynomial with an unnamed variable, or `None` if it has several variables.
    pub fn to_univariate(&self) -> Option<Polynomial> {
        let coefficients = self.coefficients().iter().map(|c| c.as_constant().cloned());
        coefficients.collect::<Option<_>>().map(Polynomial::new)
    }

    pub fn as_constant(&self) -> Option<&BigInt> {
        match self {
            Constant(value) => Some(value),
            Powers(..) => None,
        }
    }

    /// The last variable that occurs.
    pub fn main_variable(&self) -> Option<&Variable> {
        match self {
            Constant(_) => None,
            Powers(variable, _) => Some(variable),
        }
    }

    /// The coefficients of the powers of the main variable.
    pub fn coefficients(&self) -> &[Self] {
        match self {
            Constant(_) => slice::from_ref(self),
            Powers(_, coefficients) => coefficients,
        }
    }

    /// The coefficients of the powers of `variable`, which must not be earlier than the main
    /// variable.
    fn coefficients_over(&self, variable: &Variable) -> &[Self] {
        if self.main_variable() == Some(variable) {
            self.coefficients()
        } else {
            slice::from_ref(self)
        }
    }

    /// The coefficients of the powers of any `variable`. The result is not empty.
    pub fn coefficients_in(&self, variable: &Variable) -> Vec<Self> {
        match self {
            Powers(main, coefficients) if main > variable => {
                let rows: Vec<_> =
                    coefficients.iter().map(|c| c.coefficients_in(variable)).collect();
                let column = |power| {
                    rows.iter()
                        .map(|row| row.get(power).cloned().unwrap_or_default())
                        .collect::<Vec<Self>>()
                };
                let width = rows.iter().map(Vec::len).max().unwrap_or(1);
                (0..width).map(|power: usize| Self::new(main, column(power))).collect()
            }
            _ => self.coefficients_over(variable).to_vec(),
        }
    }

    pub fn degree_in(&self, variable: &Variable) -> usize {
        match self {
            Powers(main, coefficients) if main > variable => {
                coefficients.iter().map(|c| c.degree_in(variable)).max().unwrap_or(0)
            }
            _ => self.coefficients_over(variable).len() - 1,
        }
    }

    /// Sets each variable's entry in `degrees` to the maximum of that entry and its degree in
    /// `self`.
    pub fn update_max_degrees<'a>(&'a self, degrees: &mut BTreeMap<&'a Variable, usize>) {
        if let Powers(variable, coefficients) = self {
            let degree = degrees.entry(variable).or_default();
            *degree = (*degree).max(coefficients.len() - 1);
            coefficients.iter().for_each(|coefficient| coefficient.update_max_degrees(degrees));
        }
    }

    pub fn variables(&self) -> BTreeSet<&Variable> {
        let mut degrees = BTreeMap::new();
        self.update_max_degrees(&mut degrees);
        degrees.into_keys().collect()
    }

    /// Folds over the integer coefficients, ending with the leading one.
    pub fn fold_coefficients<T>(&self, start: T, step: &impl Fn(T, &BigInt) -> T) -> T {
        match self {
            Constant(value) => step(start, value),
            Powers(_, coefficients) => {
                coefficients.iter().fold(start, |sum, c| c.fold_coefficients(sum, step))
            }
        }
    }

    /// Applies `transform` to each integer coefficient. `transform` must map 0 to 0.
    pub fn map_coefficients(&self, transform: &impl Fn(&BigInt) -> BigInt) -> Self {
        match self {
            Constant(value) => Constant(transform(value)),
            Powers(variable, coefficients) => Self::new(
                variable,
                coefficients.iter().map(|c| c.map_coefficients(transform)).collect(),
            ),
        }
    }

    /// The approximate size in machine words.
    pub fn word_count(&self) -> u64 {
        self.fold_coefficients(0, &|size, coefficient| size + 1 + coefficient.bits() / 64)
    }

    /// The approximate size in bytes.
    pub fn byte_count(&self) -> u64 {
        self.fold_coefficients(0, &|bytes, coefficient| bytes + 48 + coefficient.bits() / 8)
    }

    /// The approximate work of adding `self`, or of multiplying it by a small factor.
    pub fn estimate_arithmetic_cost(&self) -> u64 {
        self.byte_count() / 8
    }

    /// The approximate number of word operations in `self * other`.
    pub fn estimate_product_cost(&self, other: &Self) -> u64 {
        let count = |polynomial: &Self| {
            polynomial.fold_coefficients(0, &|count, c| count + u64::from(!c.is_zero()))
        };
        let words = self.word_count().saturating_mul(other.word_count());
        (count(self) * count(other)).saturating_mul(80).saturating_add(words)
    }

    /// The maximum bit length of a coefficient.
    pub fn bits(&self) -> u64 {
        self.fold_coefficients(0, &|bits, coefficient| coefficient.bits().max(bits))
    }

    /// The greatest common divisor of the integer coefficients.
    pub fn content(&self) -> BigInt {
        self.fold_coefficients(BigInt::ZERO, &|common, c| {
            if common.is_one() { common } else { gcd(&common, c) }
        })
    }

    /// The sign of the leading integer coefficient.
    pub fn leading_sign(&self) -> Ordering {
        match self {
            Constant(value) => value.cmp(&BigInt::ZERO),
            Powers(_, coefficients) => coefficients[coefficients.len() - 1].leading_sign(),
        }
    }

    /// The constant and the primitive polynomial with positive leading coefficient whose product is
    /// `self`.
    pub fn split_content(&self) -> (BigInt, Self) {
        let content = self.content() * self.leading_sign() as i8;
        let is_primitive = content.is_one() || content.is_zero();
        let primitive =
            if is_primitive { self.clone() } else { self.map_coefficients(&|c| c / &content) };
        (content, primitive)
    }

    pub fn derivative(&self, variable: &Variable) -> Self {
        match self {
            Powers(main, coefficients) if main > variable => {
                Self::new(main, coefficients.iter().map(|c| c.derivative(variable)).collect())
            }
            _ => {
                let terms = self.coefficients_over(variable).iter().enumerate().skip(1);
                Self::new(
                    variable,
                    terms.map(|(power, term)| term.map_coefficients(&|c| c * power)).collect(),
                )
            }
        }
    }

    pub fn pow(&self, exponent: usize) -> Self {
        num_traits::pow(self.clone(), exponent)
    }

    /// The value at `variable = numerator / denominator`, times `denominator` to the degree of
    /// `self` in `variable`.
    pub fn substitute_variable(
        &self,
        variable: &Variable,
        numerator: &Self,
        denominator: &Self,
    ) -> Self {
        let mut coefficients = self.coefficients_in(variable);
        let (mut value, mut scale) = (coefficients.pop().unwrap_or_default(), Self::one());
        for coefficient in coefficients.iter().rev() {
            scale *= denominator;
            value *= numerator;
            value.add_product(coefficient, &scale);
        }
        value
    }

    /// `self / divisor`, if the quotient has integer coefficients and the remainder is 0.
    pub fn divide(&self, divisor: &Self) -> Option<Self> {
        match (self, divisor) {
            _ if divisor.is_zero() => None,
            _ if divisor.is_one() => Some(self.clone()),
            (Constant(dividend), Constant(divisor_part)) => {
                divide_integers(dividend, divisor_part).map(Constant)
            }
            _ => {
                let variable = self.main_variable().max(divisor.main_variable())?;
                let (dividend, divisor_part) =
                    (self.coefficients_over(variable), divisor.coefficients_over(variable));
                Some(Self::new(variable, dense::divide(dividend, divisor_part, Self::divide)?))
            }
        }
    }

    /// `self / divisor`. Panics unless `divisor` divides `self`.
    pub fn divide_exact(&self, divisor: &Self) -> Self {
        self.divide(divisor).expect("a divisor leaves no remainder")
    }

    /// Adds `left * right`, reusing the coefficients' allocations where they are not shared.
    pub fn add_product(&mut self, left: &Self, right: &Self) {
        if left.is_zero() || right.is_zero() {
            return;
        } else if let (Constant(sum), Constant(left), Constant(right)) = (&mut *self, left, right) {
            *sum = std::mem::take(sum) + left * right;
            return;
        }
        let main = self.main_variable().max(left.main_variable()).max(right.main_variable());
        let Some(variable) = main.cloned() else { return };
        let (left, right) = (left.coefficients_over(&variable), right.coefficients_over(&variable));
        let mut sum = match std::mem::take(self) {
            Powers(main, mut coefficients) if main == variable => {
                Arc::make_mut(&mut coefficients).iter_mut().map(std::mem::take).collect()
            }
            lower => vec![lower],
        };
        sum.resize(sum.len().max(left.len() + right.len() - 1), Self::zero());
        for (power, factor) in left.iter().enumerate().filter(|(_, factor)| !factor.is_zero()) {
            sum[power..]
                .iter_mut()
                .zip(right)
                .for_each(|(sum, term)| sum.add_product(factor, term));
        }
        *self = Self::new(&variable, sum);
    }

    /// Applies `constants` if both operands are constant, and otherwise `lists` to their
    /// coefficient lists.
    fn apply_operation(
        &self,
        other: &Self,
        constants: impl Fn(&BigInt, &BigInt) -> BigInt,
        lists: impl Fn(&[Self], &[Self]) -> Vec<Self>,
    ) -> Self {
        let variable = match (self, other) {
            (Constant(left), Constant(right)) => return Constant(constants(left, right)),
            (Powers(left, _), Powers(right, _)) => left.max(right),
            (Powers(variable, _), _) | (_, Powers(variable, _)) => variable,
        };
        Self::new(
            variable,
            lists(self.coefficients_over(variable), other.coefficients_over(variable)),
        )
    }
}

impl Add for &Multivariate {
    type Output = Multivariate;
    fn add(self, other: Self) -> Multivariate {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other.clone() } else { self.clone() };
        }
        self.apply_operation(
            other,
            |a, b| a + b,
            |a, b| dense::zip_coefficients(a, b, |a, b| a + b),
        )
    }
}

impl Sub for &Multivariate {
    type Output = Multivariate;
    fn sub(self, other: Self) -> Multivariate {
        self.apply_operation(
            other,
            |a, b| a - b,
            |a, b| dense::zip_coefficients(a, b, |a, b| a - b),
        )
    }
}

impl Mul for &Multivariate {
    type Output = Multivariate;
    fn mul(self, other: Self) -> Multivariate {
        if self.is_one() || other.is_one() {
            return if self.is_one() { other.clone() } else { self.clone() };
        }
        let mut product = Multivariate::zero();
        product.add_product(self, other);
        product
    }
}

impl Neg for &Multivariate {
    type Output = Multivariate;
    fn neg(self) -> Multivariate {
        self.map_coefficients(&|coefficient| -coefficient)
    }
}

impl Zero for Multivariate {
    fn zero() -> Self {
        Constant(BigInt::ZERO)
    }

    fn is_zero(&self) -> bool {
        self.as_constant().is_some_and(Zero::is_zero)
    }
}

impl One for Multivariate {
    fn one() -> Self {
        Constant(BigInt::one())
    }

    fn is_one(&self) -> bool {
        self.as_constant().is_some_and(One::is_one)
    }
}

impl From<BigInt> for Multivariate {
    fn from(value: BigInt) -> Self {
        Constant(value)
    }
}

ring_operators!(Multivariate);
