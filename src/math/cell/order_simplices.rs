//! Proves sign conditions infeasible by case analysis over the orderings of the parameters.
//!
//! Scale each parameter's interval to [0, 1]. The points whose coordinates have one ordering form
//! an *order simplex*, whose coordinates are the gaps between consecutive parameters and to the
//! endpoints. On a face of it some gaps are positive and the rest are 0, so a polynomial whose
//! terms in those gaps all have one sign has that sign. This decides many inequalities that are
//! tight where parameters are equal.
//!
//! If a parameter is unbounded above, all upper bounds are ignored, and the last gap is the unit of
//! length.

use std::collections::BTreeSet;
use std::ops::Range;

use num_traits::{One, Zero};

use super::{Condition, Domain};
use crate::math::signs::SignSet;
use crate::math::work_limit::{WorkLimit, WorkLimitExceeded};
use crate::math::{Multivariate, Number, Variable};

const MAX_PARAMS: usize = 5;
/// The maximum sum of a condition's degrees in its parameters.
const MAX_DEGREE_SUM: usize = 24;

/// A bit set of gap indices.
type GapSet = u32;

/// The variable for gap `index`. It is ordered after every parameter and infinitesimal.
fn make_gap_variable(index: usize) -> Variable {
    Variable::new(usize::MAX - index, "g")
}

fn sum_gap_variables(indices: Range<usize>) -> Multivariate {
    indices.map(|index| Multivariate::from_variable(&make_gap_variable(index))).sum()
}

/// The order simplices of `param_count` parameters of `domain`.
struct OrderSimplices<'a> {
    domain: &'a Domain,
    param_count: usize,
    is_bounded: bool,
}

/// Returns true if it proves that no point of `domain` satisfies all `conditions`.
pub(super) fn prove_infeasible(
    domain: &Domain,
    conditions: &[Condition],
    work_limit: &mut WorkLimit,
) -> bool {
    let params: BTreeSet<_> = conditions.iter().flat_map(|(c, _)| c.variables()).collect();
    if params.len() > MAX_PARAMS {
        return false;
    }
    let is_bounded = params.iter().all(|param| domain.get_interval(param).end.value().is_some());
    let simplices = OrderSimplices { domain, param_count: params.len(), is_bounded };
    let scaled =
        |(c, signs): &Condition| Some((simplices.homogenize_polynomial(c, work_limit)?, *signs));
    let mut conditions: Vec<Condition> = conditions.iter().filter_map(scaled).collect();
    conditions.sort_by_key(|(polynomial, _)| polynomial.word_count());
    let is_empty = |order: &Vec<_>| {
        simplices.is_simplex_infeasible(order, &conditions, work_limit) == Ok(true)
    };
    list_permutations(&Vec::from_iter(params)).iter().all(is_empty)
}

fn list_permutations<'a>(params: &[&'a Variable]) -> Vec<Vec<&'a Variable>> {
    let Some((&last, remaining)) = params.split_last() else { return vec![Vec::new()] };
    let with_last = |order: Vec<_>| {
        (0..=order.len()).map(move |index| [&order[..index], &[last], &order[index..]].concat())
    };
    list_permutations(remaining).into_iter().flat_map(with_last).collect()
}

impl OrderSimplices<'_> {
    /// A homogeneous positive multiple of `polynomial`, in which each parameter represents the sum
    /// of the gaps below it. Returns `None` if a parameter is unbounded below or the result is too
    /// large.
    fn homogenize_polynomial(
        &self,
        polynomial: &Multivariate,
        work_limit: &mut WorkLimit,
    ) -> Option<Multivariate> {
        let (params, param_count) = (polynomial.variables(), self.param_count);
        if params.iter().map(|param| polynomial.degree_in(param)).sum::<usize>() > MAX_DEGREE_SUM {
            return None;
        }
        let (per_unit, mut result) = (make_gap_variable(param_count + 1), polynomial.clone());
        for param in params {
            let (low, high) = self.domain.get_interval(param).compute_rational_hull();
            let low = low?;
            let width = high.filter(|_| self.is_bounded).map_or(One::one(), |high| high - &low);
            let relative_position = Number::from_variable(param) * Number::from_variable(&per_unit);
            let (numerator, denominator) =
                (Number::from(low) + Number::from(width) * relative_position).to_parts();
            result = result.substitute_variable(param, &numerator, &denominator);
        }
        let terms = num_integer::binomial(
            (result.degree_in(&per_unit) + param_count) as u64,
            param_count as u64,
        );
        work_limit.charge_work(20 * terms * result.word_count()).ok()?;
        let unit =
            sum_gap_variables(if self.is_bounded { 0 } else { param_count }..param_count + 1);
        Some(result.substitute_variable(&per_unit, &Multivariate::one(), &unit))
    }

    /// Whether `face` of the simplex of `order` may contain points of the domain.
    fn may_intersect_domain(&self, order: &[&Variable], face: GapSet) -> bool {
        let is_within_endpoints = |(param, gap_count): (&&Variable, u32)| {
            let interval = self.domain.get_interval(param);
            let (is_at_low, is_at_high) =
                (face.trailing_zeros() >= gap_count, face >> gap_count == 0);
            (!is_at_low || interval.low().is_closed)
                && (!is_at_high || self.is_bounded && interval.high().is_closed)
        };
        order.iter().zip(1..).all(is_within_endpoints)
    }

    /// Whether, on each face of the simplex of `order`, one of `conditions` fails at every point.
    fn is_simplex_infeasible(
        &self,
        order: &[&Variable],
        conditions: &[Condition],
        work_limit: &mut WorkLimit,
    ) -> Result<bool, WorkLimitExceeded> {
        let faces = 1..2 << self.param_count;
        let mut faces: Vec<GapSet> =
            faces.filter(|&face| self.may_intersect_domain(order, face)).collect();
        for (polynomial, allowed) in conditions {
            let mut in_gaps = polynomial.clone();
            for (index, param) in order.iter().enumerate() {
                work_limit.charge_work(
                    200 * in_gaps.word_count() * (1 + index * in_gaps.degree_in(param)) as u64,
                )?;
                in_gaps = in_gaps.substitute_variable(
                    param,
                    &sum_gap_variables(0..index + 1),
                    &Multivariate::one(),
                );
            }
            faces.retain(|&face| bound_signs_on_face(&in_gaps, face) & *allowed != SignSet::NONE);
            if faces.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// A superset of the signs of `polynomial`, in the gap variables, where exactly the gaps in `face`
/// are positive.
fn bound_signs_on_face(polynomial: &Multivariate, face: GapSet) -> SignSet {
    let Some(variable) = polynomial.main_variable() else {
        return polynomial.leading_sign().into();
    };
    let is_positive = face >> (usize::MAX - variable.index()) & 1 == 1;
    let terms = polynomial.coefficients().iter().take(if is_positive { usize::MAX } else { 1 });
    terms
        .filter(|c| !c.is_zero())
        .fold(SignSet::ZERO, |signs, c| signs + bound_signs_on_face(c, face))
}
