//! Evaluation of polynomials at a point with algebraic coordinates.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use num_traits::{One, Zero};

use super::enclosure::Enclosure;
use super::{Algebraic, isolate_roots, iterate_precisions, refine_until_some};
use crate::math::polynomial::Multivariate;
use crate::math::work_limit::{WorkLimit, WorkLimitExceeded};
use crate::math::{Number, Polynomial, Rational, Variable};

/// An assignment of algebraic values to some of the variables.
#[derive(Clone, Debug, Default)]
pub struct Point(pub BTreeMap<Variable, Algebraic>);

impl FromIterator<(Variable, Algebraic)> for Point {
    fn from_iter<I: IntoIterator<Item = (Variable, Algebraic)>>(coordinates: I) -> Self {
        Self(coordinates.into_iter().collect())
    }
}

/// The auxiliary variable number `index`, which is ordered after every parameter and infinitesimal.
fn make_auxiliary_variable(index: usize) -> Variable {
    Variable::new(usize::MAX - index, "z")
}

impl Point {
    /// Whether every variable of `polynomial` has a value.
    pub fn assigns_all_variables(&self, polynomial: &Multivariate) -> bool {
        polynomial.variables().iter().all(|variable| self.0.contains_key(variable))
    }

    /// A positive multiple of `polynomial` with the rational coordinates substituted.
    pub fn specialize_polynomial(&self, polynomial: &Multivariate) -> Multivariate {
        self.0.iter().rev().fold(polynomial.clone(), |remaining, (variable, value)| {
            match value.as_rational() {
                Some(value) => remaining.substitute_variable(
                    variable,
                    &value.numerator().into(),
                    &value.denominator().into(),
                ),
                None => remaining,
            }
        })
    }

    fn enclose_polynomial(&self, polynomial: &Multivariate, bits: u64) -> Enclosure {
        fn evaluate_horner(
            polynomial: &Multivariate,
            enclosures: &BTreeMap<&Variable, Enclosure>,
            bits: u64,
        ) -> Enclosure {
            match polynomial {
                Multivariate::Constant(value) => Enclosure::from_integer(value, bits),
                Multivariate::Powers(variable, coefficients) => enclosures[variable]
                    .evaluate_horner(
                        coefficients.iter().map(|c| evaluate_horner(c, enclosures, bits)),
                    ),
            }
        }
        let enclosures =
            polynomial.variables().into_iter().map(|v| (v, self.0[v].to_enclosure(bits)));
        evaluate_horner(polynomial, &enclosures.collect(), bits)
    }

    /// The sign of `polynomial`, all of whose variables must have values. Returns `None` if its
    /// value is very near 0 and several of its variables are irrational.
    pub fn try_fast_sign(
        &self,
        polynomial: &Multivariate,
        work_limit: &mut WorkLimit,
    ) -> Result<Option<Ordering>, WorkLimitExceeded> {
        work_limit.charge_work(polynomial.word_count() * 400)?;
        let remaining = self.specialize_polynomial(polynomial);
        let Some(main) = remaining.main_variable() else {
            return Ok(Some(remaining.leading_sign()));
        };
        work_limit.charge_work(20_000 + remaining.word_count() * 1000)?;
        Ok(match remaining.to_univariate() {
            Some(univariate) => Some(self.0[main].evaluate_sign(&univariate)),
            None => self.enclose_polynomial(&remaining, 64).sign(),
        })
    }

    /// The sign of `polynomial`, all of whose variables must have values.
    pub fn evaluate_sign(
        &self,
        polynomial: &Multivariate,
        work_limit: &mut WorkLimit,
    ) -> Result<Ordering, WorkLimitExceeded> {
        if let Some(sign) = self.try_fast_sign(polynomial, work_limit)? {
            return Ok(sign);
        }
        let remaining = self.specialize_polynomial(polynomial);
        // The value is a root of `norm`, whose nonzero roots exceed Cauchy's lower bound in
        // absolute value.
        let norm = self.compute_norm(
            &(Multivariate::from_variable(&make_auxiliary_variable(1)) - &remaining),
            work_limit,
        )?;
        let root_lower_bound = Rational::from(2).pow(-(norm.bits() as i64 + 1));
        for bits in iterate_precisions() {
            work_limit.charge_work((bits / 16).pow(2) * remaining.word_count())?;
            let enclosure = self.enclose_polynomial(&remaining, bits);
            let (low, high) = enclosure.to_endpoints();
            if let Some(sign) =
                enclosure.sign().or((high - low < root_lower_bound).then_some(Ordering::Equal))
            {
                return Ok(sign);
            }
        }
        Err(WorkLimitExceeded)
    }

    /// The product of the values of `polynomial` over all conjugates of the coordinates.
    fn eliminate_coordinates(
        &self,
        polynomial: &Multivariate,
        work_limit: &mut WorkLimit,
    ) -> Result<Multivariate, WorkLimitExceeded> {
        self.0.iter().try_fold(
            self.specialize_polynomial(polynomial),
            |remaining, (variable, value)| {
                if remaining.degree_in(variable) == 0 {
                    return Ok(remaining);
                }
                let defining =
                    Multivariate::from_univariate(variable, &value.defining_polynomial());
                Ok(remaining.compute_resultant(&defining, variable, work_limit)?.split_content().1)
            },
        )
    }

    /// A nonzero integer polynomial whose roots include those of `polynomial` at this point.
    /// `polynomial` must have one unassigned variable, and must not vanish identically at this
    /// point.
    pub fn compute_norm(
        &self,
        polynomial: &Multivariate,
        work_limit: &mut WorkLimit,
    ) -> Result<Polynomial, WorkLimitExceeded> {
        let mut norm = self.eliminate_coordinates(polynomial, work_limit)?;
        if norm.is_zero() {
            // The lowest coefficient of a perturbation omits the conjugates that vanish.
            let shift = make_auxiliary_variable(0);
            let perturbed = self.eliminate_coordinates(
                &(polynomial + Multivariate::from_variable(&shift)),
                work_limit,
            )?;
            norm = perturbed
                .coefficients_in(&shift)
                .into_iter()
                .find(|c| !c.is_zero())
                .unwrap_or_default();
        }
        Ok(norm.to_univariate().expect("one variable is left"))
    }

    /// Bounds on `number`, all of whose variables must have values. Returns `None` unless precision
    /// `bits` proves its denominator nonzero.
    pub fn compute_bounds(&self, number: &Number, bits: u64) -> Option<(Rational, Rational)> {
        let (numerator, denominator) = number.to_parts();
        let (numerator, denominator) = (
            self.enclose_polynomial(&numerator, bits),
            self.enclose_polynomial(&denominator, bits),
        );
        denominator.sign().filter(|sign| sign.is_ne())?;
        let ((a, b), (c, d)) = (numerator.to_endpoints(), denominator.to_endpoints());
        let mut quotients = [&a / &c, a / &d, &b / c, b / d];
        quotients.sort();
        let [min, .., max] = quotients;
        Some((min, max))
    }

    /// `number` with the rational coordinates substituted, or `None` if that makes its denominator
    /// 0.
    pub fn substitute_rationals(&self, number: &Number) -> Option<Number> {
        let substitute = |part: Number| {
            self.0.iter().try_fold(part, |remaining, (variable, value)| match value.as_rational() {
                Some(value) => remaining.substitute_variable(variable, &value.clone().into()),
                None => Some(remaining),
            })
        };
        let denominator =
            substitute(number.denominator()).filter(|denominator| !denominator.is_zero())?;
        Some(substitute(number.numerator())? / denominator)
    }

    /// The value of `number`, or `None` if one of its variables is unassigned or the point is a
    /// pole.
    pub fn evaluate_number(
        &self,
        number: &Number,
        work_limit: &mut WorkLimit,
    ) -> Result<Option<Algebraic>, WorkLimitExceeded> {
        let (numerator, denominator) = number.to_parts();
        if !self.assigns_all_variables(&numerator)
            || !self.assigns_all_variables(&denominator)
            || self.evaluate_sign(&denominator, work_limit)?.is_eq()
        {
            return Ok(None);
        }
        let number = self.substitute_rationals(number).unwrap_or_else(|| number.clone());
        if let Some(value) = number.as_rational() {
            return Ok(Some(value.clone().into()));
        }
        let (numerator, denominator) = number.to_parts();
        let norm = self.compute_norm(
            &(Multivariate::from_variable(&make_auxiliary_variable(1)) * denominator - numerator),
            work_limit,
        )?;
        let (low, high) = refine_until_some(|bits| self.compute_bounds(&number, bits + 32));
        let (low, high) = (low.floor() - Rational::one(), high.ceil() + Rational::one());
        let mut candidates = isolate_roots(&norm, Some(&low), Some(&high), work_limit)?;
        Ok(refine_until_some(|bits| {
            let (low, high) = self.compute_bounds(&number, bits)?;
            let range = Algebraic::from(low)..=high.into();
            candidates.retain(|candidate| range.contains(candidate));
            (candidates.len() < 2).then(|| candidates.pop())
        }))
    }
}
