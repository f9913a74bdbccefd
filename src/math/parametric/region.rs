//! Sets of numbers whose endpoints may depend on parameters.

use std::fmt;

use crate::math::{Cell, Endpoint, Real, Region, Relation, SignError};

/// A finite union of intervals and points. Throughout the cell in which it was computed they are
/// ascending, and no two overlap or are adjacent.
#[derive(Clone, Debug, Default)]
pub struct ParametricRegion(Vec<[Endpoint; 2]>);

impl ParametricRegion {
    /// Adds `piece`, which lies above all members. If they are adjacent, the endpoint that they share
    /// must be the same expression.
    pub(super) fn push_piece(&mut self, [low, high]: [Endpoint; 2]) {
        match self.0.last_mut() {
            Some([_, last]) if last.value == low.value && (last.is_closed || low.is_closed) => {
                *last = high
            }
            _ => self.0.push([low, high]),
        }
    }

    /// The endpoints of all pieces, ascending.
    pub fn iter_endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        self.0.iter().flatten()
    }

    /// Whether there is no member.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The only member, if there is exactly one.
    pub fn as_point(&self) -> Option<&Real> {
        match &self.0[..] {
            [[low, high]] if low == high => Some(&low.value),
            _ => None,
        }
    }

    /// Whether `value` is a member. The result is constant on `cell`.
    pub fn contains(&self, value: &Real, cell: &Cell) -> Result<bool, SignError> {
        self.0.iter().try_fold(false, |is_member, [low, high]| {
            Ok(is_member || Endpoint::encloses(low, high, value, cell)?)
        })
    }

    /// Whether the two have the same members. The result is constant on `cell`.
    pub fn equals(&self, other: &Self, cell: &Cell) -> Result<bool, SignError> {
        let mut pairs = self.iter_endpoints().zip(other.iter_endpoints());
        pairs.try_fold(self.0.len() == other.0.len(), |is_equal, (left, right)| {
            Ok(is_equal
                && left.is_closed == right.is_closed
                && left.value.compare(Relation::Equal, &right.value, cell)?)
        })
    }
}

impl From<&Region> for ParametricRegion {
    fn from(region: &Region) -> Self {
        Self(region.pieces().iter().map(|piece| [piece.low(), piece.high()]).collect())
    }
}

impl fmt::Display for ParametricRegion {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pieces: Vec<_> =
            self.0.iter().map(|[low, high]| Endpoint::format_interval(low, high)).collect();
        formatter.pad(&if pieces.is_empty() { "{}".into() } else { pieces.join(" or ") })
    }
}
