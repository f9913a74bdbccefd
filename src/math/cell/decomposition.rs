//! Cylindrical algebraic decomposition of a box: finitely many sample points that realise every
//! combination of signs that a set of polynomials takes in it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::projection::project_polynomials;
use super::{Condition, Domain};
use crate::math::algebraic::Point;
use crate::math::polynomial::Multivariate;
use crate::math::signs::SignSet;
use crate::math::work_limit::{WorkLimit, WorkLimitExceeded};
use crate::math::{Algebraic, Interval, Variable};

pub(super) struct Decomposition<'a> {
    domain: &'a Domain,
    /// The parameters that `domain` fixes at rational values.
    fixed: Point,
    conditions: Vec<Condition>,
    /// The order in which variables are assigned, which is the reverse of the projection order.
    order: Vec<Variable>,
}

impl<'a> Decomposition<'a> {
    pub fn new(domain: &'a Domain, conditions: &[Condition]) -> Self {
        let variables = |conditions: &[Condition]| -> BTreeSet<Variable> {
            conditions.iter().flat_map(|(c, _)| c.variables()).cloned().collect()
        };
        let rational_value = |v: &Variable| {
            domain.get_interval(v).as_point().filter(|value| value.as_rational().is_some()).cloned()
        };
        let fixed: Point = variables(conditions)
            .into_iter()
            .filter_map(|v| Some((v.clone(), rational_value(&v)?)))
            .collect();
        let conditions: Vec<_> =
            conditions.iter().map(|(c, signs)| (fixed.specialize_polynomial(c), *signs)).collect();
        let mut order = Vec::from_iter(variables(&conditions));
        // Projecting the variables of low degree first keeps the resultants small.
        order.sort_by_key(|variable| {
            let degrees = conditions.iter().map(|(c, _)| c.degree_in(variable));
            (
                domain.get_interval(variable).as_point().is_none(),
                Reverse((degrees.clone().max(), degrees.sum::<usize>())),
            )
        });
        Self { domain, fixed, conditions, order }
    }

    /// A point that satisfies the conditions, or `None` if there is none.
    pub fn find_solution(
        &self,
        work_limit: &mut WorkLimit,
    ) -> Result<Option<Point>, WorkLimitExceeded> {
        let polynomials = self.conditions.iter().map(|(c, _)| c.clone()).collect();
        let levels = project_polynomials(self.domain, &self.order, polynomials, work_limit)?;
        self.lift_point(&levels, &self.fixed, work_limit)
    }

    /// Tries a few simple rational points without computing the projection. `None` does not prove
    /// infeasibility.
    pub fn probe_simple_points(
        &self,
        work_limit: &mut WorkLimit,
    ) -> Result<Option<Point>, WorkLimitExceeded> {
        let mut levels = vec![Vec::new(); self.order.len()];
        for (polynomial, _) in &self.conditions {
            if let Some(level) =
                self.order.iter().rposition(|variable| polynomial.degree_in(variable) > 0)
            {
                levels[level].push(polynomial.clone());
            }
        }
        for (level, variable) in levels.iter_mut().zip(&self.order).rev().skip(1) {
            let middle = self.domain.get_interval(variable).find_sample();
            level.extend(middle.map(|middle| {
                Multivariate::from_univariate(variable, &middle.defining_polynomial())
            }));
        }
        self.lift_point(&levels, &self.fixed, work_limit)
    }

    /// Extends `point` through the remaining `levels` to a point that satisfies the conditions.
    fn lift_point(
        &self,
        levels: &[Vec<Multivariate>],
        point: &Point,
        work_limit: &mut WorkLimit,
    ) -> Result<Option<Point>, WorkLimitExceeded> {
        let assigned_count = self.order.len() - levels.len();
        if self.is_infeasible(point, self.order[..assigned_count].last(), work_limit)? {
            return Ok(None);
        }
        let Some((polynomials, higher_levels)) = levels.split_first() else {
            return Ok(Some(point.clone()));
        };
        for value in self.sample_cells(polynomials, assigned_count, point, work_limit)? {
            let mut extended = point.clone();
            extended.0.insert(self.order[assigned_count].clone(), value);
            if let Some(solution) = self.lift_point(higher_levels, &extended, work_limit)? {
                return Ok(Some(solution));
            }
        }
        Ok(None)
    }

    /// Whether a condition on `last_assigned` fails for every extension of `point`.
    fn is_infeasible(
        &self,
        point: &Point,
        last_assigned: Option<&Variable>,
        work_limit: &mut WorkLimit,
    ) -> Result<bool, WorkLimitExceeded> {
        let mut near_zero = Vec::new();
        for (polynomial, allowed) in &self.conditions {
            let signs = match last_assigned {
                Some(variable) if polynomial.degree_in(variable) == 0 => continue,
                _ if point.assigns_all_variables(polynomial) => {
                    let sign = point.try_fast_sign(polynomial, work_limit)?;
                    near_zero.extend(sign.is_none().then_some((polynomial, allowed)));
                    sign.map_or(SignSet::ANY, SignSet::from)
                }
                _ => {
                    self.domain.bound_signs(&point.specialize_polynomial(polynomial), work_limit)?
                }
            };
            if signs & *allowed == SignSet::NONE {
                return Ok(true);
            }
        }
        // An exact zero test is slow, so it runs only after all other conditions have passed.
        for (polynomial, allowed) in near_zero {
            if !allowed.contains(point.evaluate_sign(polynomial, work_limit)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// One value of the variable at `level` from each cell of the cylinder over `point`, simplest
    /// first.
    fn sample_cells(
        &self,
        polynomials: &[Multivariate],
        level: usize,
        point: &Point,
        work_limit: &mut WorkLimit,
    ) -> Result<Vec<Algebraic>, WorkLimitExceeded> {
        let interval = self.domain.get_interval(&self.order[level]);
        if let Some(value) = interval.as_point() {
            return Ok(vec![value.clone()]);
        }
        let mut roots = Vec::new();
        for polynomial in polynomials {
            let norm = point.compute_norm(
                &self.compute_lazard_residue(polynomial, level, point, work_limit)?,
                work_limit,
            )?;
            roots.extend(interval.find_roots(&norm, work_limit)?);
        }
        let mut pieces = interval.split_at_points(roots);
        work_limit.charge_work(10_000 * pieces.len() as u64)?;
        // Strict conditions define an open set, so samples on a boundary are unnecessary.
        if self.conditions.iter().all(|(_, signs)| signs.is_subset(SignSet::NONZERO)) {
            pieces.retain(|piece| piece.as_point().is_none());
        }
        let is_endpoint = |value: &Algebraic| {
            [interval.start.value(), interval.end.value()].contains(&Some(value))
        };
        let mut samples: Vec<_> = pieces.iter().filter_map(Interval::find_sample).collect();
        samples.sort_by_cached_key(|value| {
            (
                value.as_rational().is_none(),
                is_endpoint(value),
                value.as_rational().map(|v| v.denominator()),
            )
        });
        Ok(samples)
    }

    /// `polynomial`, unless it vanishes over `point` for all values of the variable at `level`. In
    /// that case, the derivative that Lazard's method substitutes: the first that does not vanish,
    /// one variable at a time.
    fn compute_lazard_residue(
        &self,
        polynomial: &Multivariate,
        level: usize,
        point: &Point,
        work_limit: &mut WorkLimit,
    ) -> Result<Multivariate, WorkLimitExceeded> {
        let mut residue = polynomial.clone();
        if self.vanishes_identically(&residue, level, point, work_limit)? {
            for (index, variable) in self.order[..level].iter().enumerate() {
                while self.vanishes_identically(&residue, index + 1, point, work_limit)? {
                    residue = residue.derivative(variable);
                }
            }
        }
        Ok(residue)
    }

    /// Whether `polynomial` is identically 0 when the first `assigned_count` variables have their
    /// values in `point`.
    fn vanishes_identically(
        &self,
        polynomial: &Multivariate,
        assigned_count: usize,
        point: &Point,
        work_limit: &mut WorkLimit,
    ) -> Result<bool, WorkLimitExceeded> {
        let coefficients = self.order[assigned_count..].iter().fold(
            vec![polynomial.clone()],
            |coefficients, free| {
                coefficients.iter().flat_map(|c| c.coefficients_in(free)).collect()
            },
        );
        for coefficient in coefficients.iter().rev() {
            if point.evaluate_sign(coefficient, work_limit)?.is_ne() {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
