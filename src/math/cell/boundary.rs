//! The boundary of a cell in the direction of one parameter.

use super::{Cell, SignError};
use crate::math::polynomial::Multivariate;
use crate::math::{Endpoint, Interval, Number, Real, Relation};

impl Cell {
    /// Whether the cell contains, with each of its points, all that differ from it only in `param` and
    /// by little enough, within the declared interval. The boundary is split off first.
    pub fn is_open_along(&self, param: usize) -> Result<bool, SignError> {
        let (variable, constraints) = (self.variable(param), self.constraints());
        let (value, interval) = (Number::from_variable(&variable), self.interval(param));
        if self.param(param) != value
            || interval.as_point().is_some()
            || constraints.substitutions.values().any(|other| other.variables().contains(&variable))
        {
            return Ok(false);
        }
        let declared = Interval::from_param(&self.params()[param]);
        for (endpoint, limit) in
            [(interval.low(), declared.low()), (interval.high(), declared.high())]
        {
            if endpoint.is_closed
                && endpoint != limit
                && endpoint.value.compare(Relation::Equal, &value.clone().into(), self)?
            {
                return Ok(false);
            }
        }
        for polynomial in constraints.conditions.keys() {
            if polynomial.degree_in(&variable) > 0
                && self.is_zero(&Number::from_polynomial(polynomial.clone()))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Polynomials such that, as `param` alone varies, a point enters or leaves the cell only at a
    /// root of one of them.
    pub(in crate::math) fn list_boundary_polynomials(&self, param: usize) -> Vec<Number> {
        let (variable, interval) = (self.variable(param), self.interval(param));
        let endpoints = [&interval.start, &interval.end].into_iter().filter_map(|cut| cut.value());
        endpoints
            .map(|endpoint| {
                Multivariate::from_univariate(&variable, &endpoint.defining_polynomial())
            })
            .chain(self.constraints().conditions.keys().cloned())
            .filter(|polynomial| polynomial.degree_in(&variable) > 0)
            .map(Number::from_polynomial)
            .collect()
    }

    /// Whether this cell, which has no infinitesimal, contains the point with these `coordinates`.
    /// They are numbers of `outer`, on which the result is constant.
    pub(in crate::math) fn contains_point(
        &self,
        coordinates: &[Number],
        outer: &Cell,
    ) -> Result<bool, SignError> {
        for param in self.list_restricted_params() {
            let (interval, value) = (self.interval(param), Real::from(coordinates[param].clone()));
            if !Endpoint::encloses(&interval.low(), &interval.high(), &value, outer)? {
                return Ok(false);
            }
        }
        for (polynomial, signs) in &self.constraints().conditions {
            let value =
                Number::from_polynomial(polynomial.clone()).substitute_params(coordinates)?;
            if !signs.contains(outer.sign(&value)?) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
