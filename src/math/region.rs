//! Sets of values of one parameter.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::{Cell, Interval, ParametricRegion, Real, SignError};

/// A finite union of intervals and points. Regions are equal when their members are.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// In ascending order. No two overlap or are adjacent.
    pieces: Vec<Interval>,
    /// The declared interval of the parameter, if there is any piece.
    domain: Option<Interval>,
}

impl Region {
    /// The union of the intervals of `param` in `cells`.
    pub fn from_cells(param: usize, cells: impl IntoIterator<Item = impl Borrow<Cell>>) -> Self {
        let cells: Vec<_> = cells.into_iter().collect();
        let domain = cells.first().map(|cell| Interval::from_param(&cell.borrow().params()[param]));
        Self::new(cells.iter().map(|cell| cell.borrow().interval(param).clone()).collect(), domain)
    }

    pub(super) fn new(mut pieces: Vec<Interval>, domain: Option<Interval>) -> Self {
        pieces.sort();
        pieces.dedup_by(|next, last| {
            let is_connected = next.start <= last.end;
            if is_connected && next.end > last.end {
                last.end = next.end.clone();
            }
            is_connected
        });
        Self { pieces, domain }
    }

    /// The intervals and points, ascending.
    pub fn pieces(&self) -> &[Interval] {
        &self.pieces
    }

    /// Whether there is no member.
    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The only member, if there is exactly one.
    pub fn as_point(&self) -> Option<Real> {
        match &self.pieces[..] {
            [piece] => piece.as_point().cloned().map(Real::from),
            _ => None,
        }
    }

    /// The values at which membership changes within the parameter's interval, ascending.
    pub fn find_boundaries(&self) -> Vec<Real> {
        let is_inner =
            |cut: &_| self.domain.iter().all(|domain| *cut != domain.start && *cut != domain.end);
        let cuts = self
            .pieces
            .iter()
            .flat_map(|piece| [&piece.start, &piece.end])
            .filter(|cut| is_inner(*cut));
        let mut values: Vec<_> = cuts.filter_map(|cut| cut.value().cloned()).collect();
        values.dedup();
        values.into_iter().map(Real::from).collect()
    }

    /// Whether `value` is a member. The result is constant on `cell`.
    pub fn contains(&self, value: &Real, cell: &Cell) -> Result<bool, SignError> {
        ParametricRegion::from(self).contains(value, cell)
    }
}

impl PartialEq for Region {
    fn eq(&self, other: &Self) -> bool {
        self.pieces == other.pieces
    }
}

impl Eq for Region {}

impl Hash for Region {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.pieces.hash(state);
    }
}

impl fmt::Display for Region {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        ParametricRegion::from(self).fmt(formatter)
    }
}
