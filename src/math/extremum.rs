//! The supremum and infimum of a piecewise rational function of one parameter.

use std::cmp::Ordering;

use num_traits::Zero;

use super::algebraic::{Point, refine_until_some};
use super::interval::Cut;
use super::work_limit::WorkLimit;
use super::{Algebraic, Cell, Interval, Number, Rational, Real, Region, SignError, Variable};

/// A supremum or an infimum.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extremum {
    /// Its value, which may be infinite.
    pub value: Real,
    /// The set on which the function attains `value`. It is empty if `value` is only a limit.
    pub attained_on: Region,
}

impl Extremum {
    /// Whether the function attains the value.
    pub fn is_attained(&self) -> bool {
        !self.attained_on.is_empty()
    }
}

/// A value that the function attains or tends to, not yet evaluated.
struct Candidate {
    function: Number,
    point: Point,
    attained_on: Option<Interval>,
}

/// The supremum if `direction` is `Greater`, and otherwise the infimum, of the function of `param`
/// that `pieces` defines on each cell.
pub fn find_extremum(
    param: usize,
    pieces: &[(Cell, Number)],
    direction: Ordering,
) -> Result<Extremum, SignError> {
    if direction.is_le() {
        let negated: Vec<_> = pieces.iter().map(|(cell, number)| (cell.clone(), -number)).collect();
        let supremum = find_extremum(param, &negated, Ordering::Greater)?;
        return Ok(Extremum { value: supremum.value.neg(), attained_on: supremum.attained_on });
    }
    let work_limit = &mut WorkLimit::maximum();
    let mut candidates = Vec::new();
    for (cell, function) in pieces {
        match find_candidates(&cell.variable(param), cell.interval(param), function, work_limit)? {
            Some(found_candidates) => candidates.extend(found_candidates),
            None => {
                return Ok(Extremum {
                    value: Real::Infinite(Ordering::Greater),
                    attained_on: Region::default(),
                });
            }
        }
    }
    // Exact evaluation is expensive, so first discard the candidates that are dominated by their
    // bounds.
    let bounds =
        |c: &Candidate| refine_until_some(|bits| c.point.compute_bounds(&c.function, bits + 112));
    let max_lower_bound = candidates.iter().map(|candidate| bounds(candidate).0).max();
    candidates.retain(|candidate| Some(bounds(candidate).1) >= max_lower_bound);
    let mut values = Vec::new();
    for Candidate { function, point, attained_on } in candidates {
        let point: Point = point
            .0
            .into_iter()
            .map(|(variable, at)| (variable, at.simplify_polynomial()))
            .collect();
        values.push((
            point
                .evaluate_number(&function, work_limit)?
                .ok_or_else(SignError::division_by_zero)?,
            attained_on,
        ));
    }
    let best = values.iter().map(|(value, _)| value).max().cloned();
    let attained_intervals = values
        .into_iter()
        .filter(|(value, _)| Some(value) == best.as_ref())
        .filter_map(|(_, interval)| interval);
    let domain = pieces.first().map(|(cell, _)| Interval::from_param(&cell.params()[param]));
    let at = Region::new(attained_intervals.collect(), domain);
    Ok(Extremum { value: best.map_or(Real::Infinite(Ordering::Less), Real::from), attained_on: at })
}

/// Candidates that include the supremum of `function` on `interval`, or `None` if it is infinite.
fn find_candidates(
    variable: &Variable,
    interval: &Interval,
    function: &Number,
    work_limit: &mut WorkLimit,
) -> Result<Option<Vec<Candidate>>, SignError> {
    let Some((numerator, denominator)) = function.to_polynomials(variable) else {
        return Err(SignError::Unknown(format!(
            "{} depends on more than {variable}",
            function.to_short_string()
        )));
    };
    let constant =
        |function, attained_on| Candidate { function, point: Point::default(), attained_on };
    let at = |value: &Algebraic, attained_on| Candidate {
        function: function.clone(),
        point: Point::from_iter([(variable.clone(), value.clone())]),
        attained_on,
    };
    if function.is_constant() {
        return Ok(Some(vec![constant(function.clone(), Some(interval.clone()))]));
    } else if !interval.find_roots(&denominator, work_limit)?.is_empty() {
        return Err(SignError::division_by_zero());
    }
    let derivative = numerator.derivative() * &denominator - &numerator * denominator.derivative();
    let mut found_candidates = Vec::new();
    for part in interval.split_at_points(interval.find_roots(&derivative, work_limit)?) {
        if let Some(value) = part.as_point() {
            if value.evaluate_sign(&denominator).is_eq() {
                return Err(SignError::division_by_zero());
            }
            found_candidates.push(at(value, Some(part.clone())));
            continue;
        }
        // The function is monotone on `part`, so only the endpoint towards which it increases is a
        // candidate.
        let is_increasing =
            part.find_sample().is_some_and(|inside| inside.evaluate_sign(&derivative).is_gt());
        let (endpoint, outer) =
            if is_increasing { (&part.end, &interval.end) } else { (&part.start, &interval.start) };
        found_candidates.push(match (endpoint, numerator.degree().cmp(&denominator.degree())) {
            _ if endpoint != outer => continue,
            (Cut::At(value, _), _) if value.evaluate_sign(&denominator).is_ne() => at(value, None),
            (Cut::At(..), _) | (_, Ordering::Greater) => return Ok(None),
            (_, Ordering::Equal) => constant(
                Rational::from_parts(
                    numerator.leading_coefficient(),
                    denominator.leading_coefficient(),
                )
                .into(),
                None,
            ),
            (_, Ordering::Less) => constant(Number::zero(), None),
        });
    }
    Ok(Some(found_candidates))
}
