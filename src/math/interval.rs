//! Intervals with algebraic endpoints.

use std::cmp::Ordering;
use std::fmt;

use num_traits::{One, Zero};

use super::algebraic::{isolate_roots, refine_until_some};
use super::work_limit::{WorkLimit, WorkLimitExceeded};
use super::{Algebraic, Bound, Cell, Param, Polynomial, Rational, Real, Relation, Side, SignError};

/// A Dedekind cut of the real line, so that open and closed endpoints need no separate cases.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Cut {
    NegativeInfinity,
    At(Algebraic, Side),
    PositiveInfinity,
}

impl Cut {
    pub fn value(&self) -> Option<&Algebraic> {
        match self {
            Self::At(value, _) => Some(value),
            Self::NegativeInfinity | Self::PositiveInfinity => None,
        }
    }

    /// This cut as an endpoint, which is closed if the cut is on `closed_side` of its value.
    fn to_endpoint(&self, closed_side: Side) -> Endpoint {
        match self {
            Self::NegativeInfinity => {
                Endpoint { value: Real::Infinite(Ordering::Less), is_closed: false }
            }
            Self::At(value, side) => {
                Endpoint { value: value.clone().into(), is_closed: *side == closed_side }
            }
            Self::PositiveInfinity => {
                Endpoint { value: Real::Infinite(Ordering::Greater), is_closed: false }
            }
        }
    }
}

/// An endpoint of an interval.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Endpoint {
    /// A rational, an algebraic number or an infinity.
    pub value: Real,
    /// Whether the interval includes it.
    pub is_closed: bool,
}

impl Endpoint {
    /// Whether `value` is in the interval from `low` to `high`. The result is constant on `cell`.
    pub(super) fn encloses(
        low: &Self,
        high: &Self,
        value: &Real,
        cell: &Cell,
    ) -> Result<bool, SignError> {
        let relation = |end: &Self| if end.is_closed { Relation::AtMost } else { Relation::Less };
        Ok(low.value.compare(relation(low), value, cell)?
            && value.compare(relation(high), &high.value, cell)?)
    }

    /// The interval from `low` to `high`, such as `[0, 1)`, or `{1}` if it is one point.
    pub(super) fn format_interval(low: &Self, high: &Self) -> String {
        if low == high && low.is_closed {
            return format!("{{{}}}", low.value);
        }
        let (open, close) =
            (if low.is_closed { '[' } else { '(' }, if high.is_closed { ']' } else { ')' });
        format!("{open}{}, {}{close}", low.value, high.value)
    }
}

/// An interval of the real line, or one point.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval {
    pub(super) start: Cut,
    pub(super) end: Cut,
}

impl Interval {
    /// The declared interval of `param`.
    pub fn from_param(param: &Param) -> Self {
        let cut = |bound: &Bound, open, closed, infinite| match bound {
            Bound::Open(value) => Cut::At(value.clone().into(), open),
            Bound::Closed(value) => Cut::At(value.clone().into(), closed),
            Bound::Infinite => infinite,
        };
        Self {
            start: cut(&param.low, Side::Above, Side::Below, Cut::NegativeInfinity),
            end: cut(&param.high, Side::Below, Side::Above, Cut::PositiveInfinity),
        }
    }

    pub(super) fn from_point(value: Algebraic) -> Self {
        Self { start: Cut::At(value.clone(), Side::Below), end: Cut::At(value, Side::Above) }
    }

    /// The lower endpoint.
    pub fn low(&self) -> Endpoint {
        self.start.to_endpoint(Side::Below)
    }

    /// The upper endpoint.
    pub fn high(&self) -> Endpoint {
        self.end.to_endpoint(Side::Above)
    }

    /// The only member, if there is exactly one.
    pub fn as_point(&self) -> Option<&Algebraic> {
        match (&self.start, &self.end) {
            (Cut::At(low, Side::Below), Cut::At(high, Side::Above)) if low == high => Some(low),
            _ => None,
        }
    }

    /// Whether `other` is a subset of `self`.
    pub fn contains(&self, other: &Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// The simplest interior rational, or else the only member. Returns `None` for an empty
    /// interval.
    pub(super) fn find_sample(&self) -> Option<Algebraic> {
        let interior_value = match (self.start.value(), self.end.value()) {
            (Some(low), Some(high)) if low >= high => return self.as_point().cloned(),
            (Some(low), Some(high)) => Algebraic::find_simplest_between(low, high),
            (Some(low), None) => (low.floor() + Rational::one()).max(Rational::zero()),
            (None, Some(high)) => (-high.neg().floor() - Rational::one()).min(Rational::zero()),
            (None, None) => Rational::zero(),
        };
        Some(interior_value.into())
    }

    /// Rationals of small bit length at or slightly outside the endpoints, with `None` for an
    /// infinite endpoint.
    pub(super) fn compute_rational_hull(&self) -> (Option<Rational>, Option<Rational>) {
        let (low, high) = (self.start.value(), self.end.value());
        let is_wide = low.zip(high).is_some_and(|(low, high)| low < high);
        refine_until_some(|bits| {
            let (low, high) = (
                low.map(|endpoint| endpoint.compute_bounds(bits)),
                high.map(|endpoint| endpoint.compute_bounds(bits)),
            );
            let is_tight = low.as_ref().zip(high.as_ref()).is_none_or(|(low, high)| {
                !is_wide
                    || (&high.1 - &high.0 + &low.1 - &low.0) * Rational::from(16) < &high.0 - &low.1
            });
            is_tight.then(|| (low.map(|bounds| bounds.0), high.map(|bounds| bounds.1)))
        })
    }

    /// The roots of `polynomial` strictly between the endpoints, in ascending order.
    pub(super) fn find_roots(
        &self,
        polynomial: &Polynomial,
        work_limit: &mut WorkLimit,
    ) -> Result<Vec<Algebraic>, WorkLimitExceeded> {
        if polynomial.degree() == 0 || self.as_point().is_some() {
            return Ok(Vec::new());
        }
        let (low, high) = self.compute_rational_hull();
        let mut roots = isolate_roots(polynomial, low.as_ref(), high.as_ref(), work_limit)?;
        roots.retain(|root| {
            self.start.value().is_none_or(|low| low < root)
                && self.end.value().is_none_or(|high| root < high)
        });
        Ok(roots)
    }

    /// The ascending partition into open intervals and single points, which are the closed
    /// endpoints and the interior `points`.
    pub(super) fn split_at_points(&self, mut points: Vec<Algebraic>) -> Vec<Self> {
        points.sort();
        let endpoints = (self.start.value().into_iter()).chain(&points).chain(self.end.value());
        let mut cuts = vec![self.start.clone()];
        for cut in endpoints
            .flat_map(|value| [Side::Below, Side::Above].map(|side| Cut::At(value.clone(), side)))
        {
            if cuts[cuts.len() - 1] < cut && cut < self.end {
                cuts.push(cut);
            }
        }
        cuts.push(self.end.clone());
        cuts.windows(2).map(|pair| Self { start: pair[0].clone(), end: pair[1].clone() }).collect()
    }

    /// Formats the interval as a condition on `name`, such as `0 < gamma <= 1/2` or `p = 1`.
    pub fn format_condition(&self, name: &str) -> String {
        let sign = |endpoint: Endpoint| if endpoint.is_closed { "<=" } else { "<" };
        match (self.start.value(), self.end.value()) {
            (Some(value), _) if self.as_point().is_some() => format!("{name} = {value}"),
            (Some(low), Some(high)) => {
                format!("{low} {} {name} {} {high}", sign(self.low()), sign(self.high()))
            }
            (Some(low), None) => format!("{name} {} {low}", sign(self.low()).replace('<', ">")),
            (None, Some(high)) => format!("{name} {} {high}", sign(self.high())),
            (None, None) => format!("any {name}"),
        }
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Endpoint::format_interval(&self.low(), &self.high()))
    }
}
