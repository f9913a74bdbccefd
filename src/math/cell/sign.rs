//! Sign queries on a cell: each returns a result, splits the cell, or fails.

use std::cmp::Ordering;

use num_traits::{One, Zero};

use super::{Cell, SignError, Split};
use crate::math::algebraic::Point;
use crate::math::polynomial::Multivariate;
use crate::math::signs::{SignSet, multiply_signs};
use crate::math::work_limit::WorkLimit;
use crate::math::{Algebraic, Interval, Number, Polynomial, Rational, Relation, Variable};

/// The maximum range of a floor within one cell. Each of its values produces one part.
const MAX_FLOOR_RANGE: i64 = 1000;

/// The sets of signs that a query distinguishes. Its result is one of them.
pub(super) type SignClasses<'a> = &'a [SignSet];

pub(super) const EACH_SIGN: SignClasses = &[SignSet::NEGATIVE, SignSet::ZERO, SignSet::POSITIVE];

/// The member of `sign_classes` that contains all of `signs`.
pub(super) fn find_sign_class(sign_classes: SignClasses, signs: SignSet) -> Option<SignSet> {
    sign_classes.iter().copied().find(|&sign_class| signs.is_subset(sign_class))
}

impl Cell {
    /// Whether `number` satisfies `relation` with 0. The result is constant on the cell.
    #[inline]
    pub fn holds(&self, number: &Number, relation: Relation) -> Result<bool, SignError> {
        match number {
            Number::Rational(value) => Ok(relation.holds_for(value.sign())),
            _ => Ok(self.classify_sign(number, &[relation.negated().into(), relation.into()])?
                == relation.into()),
        }
    }

    /// The sign that `number` has throughout the cell.
    #[inline]
    pub fn sign(&self, number: &Number) -> Result<Ordering, SignError> {
        match number {
            Number::Rational(value) => Ok(value.sign()),
            _ => Ok(self
                .classify_sign(number, EACH_SIGN)?
                .as_single()
                .expect("each answer is one sign")),
        }
    }

    /// Whether `left` and `right` satisfy `relation`. The result is constant on the cell.
    #[inline]
    pub fn compare(
        &self,
        left: &Number,
        relation: Relation,
        right: &Number,
    ) -> Result<bool, SignError> {
        match (left, right) {
            (Number::Rational(left), Number::Rational(right)) => {
                Ok(relation.holds_for(left.cmp(right)))
            }
            _ => self.holds(&(left - right), relation),
        }
    }

    /// Whether `number` is 0. The result is constant on the cell.
    #[inline]
    pub fn is_zero(&self, number: &Number) -> Result<bool, SignError> {
        self.holds(number, Relation::Equal)
    }

    /// The floor that `number` has throughout the cell.
    pub fn floor(&self, number: &Number) -> Result<Rational, SignError> {
        if let Some(value) = number.as_rational() {
            return Ok(value.floor());
        }
        let is_below =
            |bound: &Rational| self.compare(number, Relation::Less, &bound.clone().into());
        let mut floor = self.approximate_number(number).unwrap_or_default().floor();
        let range = Rational::from(MAX_FLOOR_RANGE);
        if !matches!(
            (is_below(&(&floor - &range)), is_below(&(&floor + range))),
            (Ok(false), Ok(true))
        ) {
            return Err(SignError::Unknown(format!(
                "the floor of {} takes too many values",
                number.to_short_string()
            )));
        }
        while is_below(&floor)? {
            floor -= Rational::one();
        }
        while !is_below(&(&floor + Rational::one()))? {
            floor += Rational::one();
        }
        Ok(floor)
    }

    /// The value of `number`, if the cell fixes all its parameters.
    pub fn evaluate_constant(&self, number: &Number) -> Result<Option<Algebraic>, SignError> {
        let Some(number) = self.specialize_number(number) else {
            return Ok(None);
        };
        let fixed = self.get_fixed_point(&number).unwrap_or_default();
        let fixed: Point = fixed
            .0
            .into_iter()
            .map(|(variable, value)| (variable, value.simplify_polynomial()))
            .collect();
        Ok(fixed.evaluate_number(&number, &mut WorkLimit::maximum())?)
    }

    /// The values of the variables of `number`, if the cell fixes all of them.
    fn get_fixed_point(&self, number: &Number) -> Option<Point> {
        let value = |variable: Variable| {
            let value = self.constraints().domain.0.get(variable.index())?.as_point()?;
            Some((variable, value.clone()))
        };
        number.variables().into_iter().map(value).collect()
    }

    /// The ordering of `number` relative to the irrational `constant` throughout the cell.
    pub(crate) fn compare_to_algebraic(
        &self,
        number: &Number,
        constant: &Algebraic,
    ) -> Result<Ordering, SignError> {
        if let Some(value) = number.as_rational() {
            return Ok(Algebraic::from(value.clone()).cmp(constant));
        }
        let constant = constant.simplify_polynomial();
        let (polynomial, (low, high)) =
            (constant.defining_polynomial(), constant.isolating_interval());
        let terms = polynomial.coefficients().iter().rev();
        let sign = self
            .sign(&terms.fold(Number::zero(), |sum, c| sum * number + Number::from(c.clone())))?;
        // In a connected cell `number` now stays on one side of `constant`, so one sample point
        // decides.
        let is_connected =
            self.constraints().conditions.is_empty() && self.infinitesimals.is_none();
        let cell =
            is_connected.then(|| self.to_sample_cell()).flatten().unwrap_or_else(|| self.clone());
        if cell.compare(number, Relation::AtMost, &low.clone().into())? {
            Ok(Ordering::Less)
        } else if cell.compare(number, Relation::AtLeast, &high.clone().into())? {
            Ok(Ordering::Greater)
        } else {
            Ok(multiply_signs(sign, polynomial.evaluate_sign(high)))
        }
    }

    /// The member of `sign_classes` that contains the signs of `number` throughout the cell. Poles
    /// are split into separate parts, on which the query fails.
    pub(super) fn classify_sign(
        &self,
        number: &Number,
        sign_classes: SignClasses,
    ) -> Result<SignSet, SignError> {
        let sign_class = |sign: Ordering| {
            find_sign_class(sign_classes, sign.into()).expect("the answers cover every sign")
        };
        let (numerator, denominator) = number.to_parts();
        if let Some(sign) = self.try_fast_sign(&numerator, &denominator) {
            return Ok(sign_class(sign));
        }
        let variables = number.variables();
        if let Some(foreign) = variables.iter().find(|variable| !self.has_variable(variable)) {
            return Err(SignError::Unknown(format!("{foreign} is not a parameter here")));
        }
        let Some(last) = variables.last() else {
            return self.sign(number).map(sign_class);
        };
        if last.index() >= self.params().len() {
            return self.compute_infinitesimal_sign(number, last).map(sign_class);
        } else if self.substitutes_any_variable(number) {
            let denominator = self.apply_substitutions(number.denominator());
            return match (self.specialize_number(number), denominator) {
                (Some(reduced), Some(denominator)) if !self.is_zero(&denominator)? => {
                    self.classify_sign(&reduced, sign_classes)
                }
                _ => Err(SignError::division_by_zero()),
            };
        } else if let Some(point) = self.get_fixed_point(number) {
            let work_limit = &mut WorkLimit::maximum();
            return match point.evaluate_sign(&denominator, work_limit)? {
                Ordering::Equal => Err(SignError::division_by_zero()),
                denominator_sign => Ok(sign_class(multiply_signs(
                    point.evaluate_sign(&numerator, work_limit)?,
                    denominator_sign,
                ))),
            };
        }
        match number.to_polynomials(last) {
            Some((numerator, denominator)) => {
                self.classify_univariate_sign(last, &numerator, &denominator, sign_classes)
            }
            None => self.classify_multivariate_sign(number, sign_classes),
        }
    }

    pub(super) fn has_variable(&self, variable: &Variable) -> bool {
        match self.params().get(variable.index()) {
            Some(param) => param.name == variable.name(),
            None => self
                .infinitesimals()
                .iter()
                .any(|infinitesimal| infinitesimal.variable == *variable),
        }
    }

    /// Splits the interval of `variable` at the roots and poles, and merges adjacent parts of the
    /// same sign class.
    fn classify_univariate_sign(
        &self,
        variable: &Variable,
        numerator: &Polynomial,
        denominator: &Polynomial,
        sign_classes: SignClasses,
    ) -> Result<SignSet, SignError> {
        let (interval, work_limit) = (self.interval(variable.index()), &mut WorkLimit::maximum());
        let breakpoints = [
            interval.find_roots(numerator, work_limit)?,
            interval.find_roots(denominator, work_limit)?,
        ]
        .concat();
        let mut parts: Vec<(Interval, Option<SignSet>)> = Vec::new();
        for piece in interval.split_at_points(breakpoints) {
            let Some(sample) = piece.find_sample() else { continue };
            let denominator_sign =
                Some(sample.evaluate_sign(denominator)).filter(|sign| sign.is_ne());
            let sign_class = denominator_sign.and_then(|denominator_sign| {
                find_sign_class(
                    sign_classes,
                    multiply_signs(sample.evaluate_sign(numerator), denominator_sign).into(),
                )
            });
            match parts.last_mut() {
                Some((last, last_class)) if *last_class == sign_class => last.end = piece.end,
                _ => parts.push((piece, sign_class)),
            }
        }
        let with_interval = |interval: &Interval| self.with_interval(variable, interval.clone());
        if parts.len() > 1
            && self.constraints().conditions.keys().any(|c| c.degree_in(variable) > 0)
        {
            parts.retain(|(interval, _)| {
                with_interval(interval)
                    .may_be_feasible(&Multivariate::from_variable(variable), SignSet::ANY)
            });
        }
        match parts.first() {
            Some((_, first)) if parts.iter().all(|(_, sign_class)| sign_class == first) => {
                first.ok_or_else(SignError::division_by_zero)
            }
            _ => Err(SignError::Split(Split(
                parts.iter().map(|(interval, _)| with_interval(interval)).collect(),
            ))),
        }
    }
}
