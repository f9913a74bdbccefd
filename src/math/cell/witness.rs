//! Sample points and witnesses of a cell.

use std::fmt;

use super::{Cell, Constraints, search};
use crate::math::algebraic::Point;
use crate::math::work_limit::WorkLimit;
use crate::math::{Algebraic, Interval, Number, Rational, Real, Variable};

/// The precision of the rational approximation of an irrational coordinate.
const APPROXIMATION_BITS: u64 = 64;

/// An infinitesimal is approximated by `2^-(INFINITESIMAL_BITS * depth)`.
const INFINITESIMAL_BITS: i64 = 20;

/// Values of the parameters that a cell constrains, checked against all its conditions.
#[derive(Clone, Debug)]
pub struct Witness(Point);

impl Witness {
    /// The parameters' names and values, in declared order.
    pub fn values(&self) -> Vec<(&str, Real)> {
        self.0.0.iter().map(|(variable, value)| (variable.name(), value.clone().into())).collect()
    }

    /// Whether it assigns no parameter, because any values are a witness.
    pub fn is_empty(&self) -> bool {
        self.0.0.is_empty()
    }

    /// The value of `number` at the witness. It remains a function if it depends on an unassigned
    /// parameter.
    pub fn evaluate_number(&self, number: &Number) -> Option<Real> {
        let remaining = self.0.substitute_rationals(number)?;
        if remaining.variables().iter().any(|variable| !self.0.0.contains_key(variable)) {
            return Some(remaining.into());
        }
        Some(self.0.evaluate_number(&remaining, &mut WorkLimit::maximum()).ok()??.into())
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let values: Vec<_> =
            self.values().iter().map(|(name, value)| format!("{name} = {value}")).collect();
        formatter.pad(&values.join(", "))
    }
}

impl Cell {
    /// A member of the cell, verified against the intervals and conditions independently of the
    /// search that found it.
    fn find_verified_member(&self) -> Option<&Point> {
        let Constraints { domain, conditions, .. } = self.constraints();
        let find = || {
            let mut point = search::find_member(domain, conditions)?;
            for (index, interval) in domain.0.iter().enumerate() {
                let value = point.0.entry(self.variable(index)).or_insert(interval.find_sample()?);
                interval.contains(&Interval::from_point(value.clone())).then_some(())?;
            }
            let work_limit = &mut WorkLimit::maximum();
            let is_satisfied = conditions.iter().all(|(c, signs)| {
                point.evaluate_sign(c, work_limit).is_ok_and(|sign| signs.contains(sign))
            });
            is_satisfied.then_some(point)
        };
        self.data.sample_point.get_or_init(find).as_ref()
    }

    /// A single-point subset of the cell, on which no query splits: the simplest interior rationals
    /// if there are any. Infinitesimals are preserved.
    pub fn to_sample_cell(&self) -> Option<Self> {
        let mut constraints =
            Constraints { substitutions: Default::default(), ..self.constraints().clone() };
        for (variable, value) in &self.find_verified_member()?.0 {
            constraints.restrict_interval(variable, Interval::from_point(value.clone()));
        }
        let point = Self::from(constraints);
        point.data.sample_point.get_or_init(|| self.find_verified_member().cloned());
        Some(Self { infinitesimals: self.infinitesimals.clone(), ..point })
    }

    /// The value of `number` at a rational point equal or very close to [`Cell::to_sample_cell`], as a
    /// starting value for a solver.
    pub fn approximate_number(&self, number: &Number) -> Option<Rational> {
        if let Some(value) = number.as_rational() {
            return Some(value.clone());
        }
        let params = self
            .find_verified_member()?
            .0
            .iter()
            .map(|(variable, value)| (variable, value.compute_bounds(APPROXIMATION_BITS).0));
        let approximate_epsilon = |depth: i64| Rational::from(2).pow(-INFINITESIMAL_BITS * depth);
        let infinitesimals =
            self.infinitesimals().iter().zip(1..).map(|(infinitesimal, depth)| {
                (&infinitesimal.variable, approximate_epsilon(depth))
            });
        let point: Point = params
            .chain(infinitesimals)
            .map(|(variable, value)| (variable.clone(), value.into()))
            .collect();
        point.substitute_rationals(number)?.as_rational().cloned()
    }

    /// A verified member of the cell, if one is found: the simplest rationals, including closed
    /// endpoints.
    pub fn find_witness(&self) -> Option<Witness> {
        let (mut point, constrained) =
            (self.find_verified_member()?.clone(), self.list_constrained_params());
        point.0.retain(|variable, _| constrained.contains(&variable.index()));
        let simplest = |(variable, interior_value): (Variable, Algebraic)| {
            let interval = self.interval(variable.index());
            let is_free = self.constraints().conditions.keys().all(|c| c.degree_in(&variable) == 0);
            let endpoints = [interval.low(), interval.high()]
                .into_iter()
                .filter(|endpoint| is_free && endpoint.is_closed);
            let endpoints = endpoints.filter_map(|endpoint| endpoint.value.as_rational().cloned());
            let interior_value = interior_value.simplify_polynomial();
            let rationals = interior_value.as_rational().cloned().into_iter().chain(endpoints);
            (
                variable,
                rationals.min_by_key(Rational::denominator).map_or(interior_value, Algebraic::from),
            )
        };
        Some(Witness(point.0.into_iter().map(simplest).collect()))
    }
}
