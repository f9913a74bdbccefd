//! Infinitesimals: properties that hold for every sufficiently small positive ε.

use std::cmp::Ordering;

use num_traits::Zero;

use super::{Cell, SignError};
use crate::math::polynomial::Multivariate;
use crate::math::signs::multiply_signs;
use crate::math::{Number, Rational, Real, Side, Variable};

/// A positive variable that is less than every positive function of the earlier ones.
#[derive(Clone, PartialEq)]
pub(super) struct Infinitesimal {
    pub variable: Variable,
    /// The index of the parameter that this infinitesimal redefines, and its new value.
    pub substitution: Option<(usize, Number)>,
}

/// The nonzero term of lowest power in an infinitesimal.
struct LowestTerm {
    power: usize,
    coefficient: Number,
}

impl Cell {
    /// This cell with a new infinitesimal ε, and the number `center - ε` or `center + ε` according
    /// to `side`. If `param` is given, that parameter equals this number in the new cell.
    pub fn approach_point(
        &self,
        param: Option<usize>,
        center: &Rational,
        side: Side,
    ) -> (Self, Number) {
        let center = Number::from(center.clone());
        self.with_infinitesimal(param, |epsilon| {
            if side == Side::Below { center - epsilon } else { center + epsilon }
        })
    }

    /// This cell with a new infinitesimal ε, in which `param` has moved by ε towards `side`.
    pub fn perturb_param(&self, param: usize, side: Side) -> Self {
        let center = self.param(param);
        let perturb =
            |epsilon| if side == Side::Below { center - epsilon } else { center + epsilon };
        self.with_infinitesimal(Some(param), perturb).0
    }

    /// This cell with a new infinitesimal ε, in which `param` equals 1/ε times `sign`.
    pub fn approach_infinity(&self, param: usize, sign: Ordering) -> Self {
        self.with_infinitesimal(Some(param), |epsilon| Number::from(sign as i64) / epsilon).0
    }

    fn with_infinitesimal(
        &self,
        param: Option<usize>,
        value: impl FnOnce(Number) -> Number,
    ) -> (Self, Number) {
        let depth = self.infinitesimals().len();
        let variable =
            Variable::new(self.params().len() + depth, &format!("ε{}", "'".repeat(depth)));
        let value = value(Number::from_variable(&variable));
        let infinitesimal =
            Infinitesimal { variable, substitution: param.map(|index| (index, value.clone())) };
        let infinitesimals = self.infinitesimals().iter().cloned().chain([infinitesimal]).collect();
        (Self { data: self.data.clone(), infinitesimals: Some(infinitesimals) }, value)
    }

    /// Whether the cell has an infinitesimal.
    pub fn has_infinitesimal(&self) -> bool {
        self.infinitesimals.is_some()
    }

    /// The variables of the parameters, followed by those of the infinitesimals.
    pub fn variables(&self) -> Vec<Variable> {
        let params = (0..self.params().len()).map(|index| self.variable(index));
        let infinitesimals = self.infinitesimals().iter();
        params.chain(infinitesimals.map(|infinitesimal| infinitesimal.variable.clone())).collect()
    }

    pub(super) fn infinitesimals(&self) -> &[Infinitesimal] {
        self.infinitesimals.as_deref().unwrap_or_default()
    }

    /// The value of `param` according to the innermost infinitesimal that redefines it.
    pub(super) fn get_substitution(&self, param: usize) -> Option<&Number> {
        let mut substitutions = self
            .infinitesimals()
            .iter()
            .rev()
            .filter_map(|infinitesimal| infinitesimal.substitution.as_ref());
        substitutions.find(|(index, _)| *index == param).map(|(_, value)| value)
    }

    /// Whether the infinitesimals of `self` are a prefix of those of `other`, and the remaining
    /// ones redefine no parameter.
    pub(super) fn infinitesimals_extend_to(&self, other: &Self) -> bool {
        other.infinitesimals().strip_prefix(self.infinitesimals()).is_some_and(|additional| {
            additional.iter().all(|infinitesimal| infinitesimal.substitution.is_none())
        })
    }

    /// The limit of `number` as the innermost infinitesimal tends to 0.
    pub fn compute_limit(&self, number: &Number) -> Result<Real, SignError> {
        let Some(infinitesimal) = self.infinitesimals().last() else {
            return Ok(number.clone().into());
        };
        let (numerator, denominator) = self.find_lowest_terms(number, &infinitesimal.variable)?;
        Ok(match numerator.filter(|numerator| numerator.power <= denominator.power) {
            None => Number::zero().into(),
            Some(numerator) if numerator.power == denominator.power => self
                .specialize_number(&(numerator.coefficient / denominator.coefficient))
                .ok_or_else(SignError::division_by_zero)?
                .into(),
            Some(numerator) => Real::Infinite(multiply_signs(
                self.sign(&numerator.coefficient)?,
                self.sign(&denominator.coefficient)?,
            )),
        })
    }

    /// The sign of `number`, whose innermost infinitesimal is `epsilon`.
    pub(super) fn compute_infinitesimal_sign(
        &self,
        number: &Number,
        epsilon: &Variable,
    ) -> Result<Ordering, SignError> {
        match self.find_lowest_terms(number, epsilon)? {
            (Some(numerator), denominator) => Ok(multiply_signs(
                self.sign(&numerator.coefficient)?,
                self.sign(&denominator.coefficient)?,
            )),
            (None, _) => Ok(Ordering::Equal),
        }
    }

    fn find_lowest_terms(
        &self,
        number: &Number,
        epsilon: &Variable,
    ) -> Result<(Option<LowestTerm>, LowestTerm), SignError> {
        let (numerator, denominator) = number.to_parts();
        let denominator = self
            .find_lowest_term(&denominator, epsilon)?
            .ok_or_else(SignError::division_by_zero)?;
        Ok((self.find_lowest_term(&numerator, epsilon)?, denominator))
    }

    fn find_lowest_term(
        &self,
        polynomial: &Multivariate,
        epsilon: &Variable,
    ) -> Result<Option<LowestTerm>, SignError> {
        for (power, coefficient) in polynomial.coefficients_in(epsilon).into_iter().enumerate() {
            let coefficient = Number::from_polynomial(coefficient);
            if !self.is_zero(&coefficient)? {
                return Ok(Some(LowestTerm { power, coefficient }));
            }
        }
        Ok(None)
    }
}
