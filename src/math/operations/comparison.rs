//! Comparison and floor of real numbers on a cell.

use crate::math::{Cell, ClosedForm, Number, Rational, Real, Relation, SignError};

impl Real {
    /// The lower and upper bounds. Both equal `self` unless it is an enclosure.
    fn to_endpoints(&self) -> (Self, Self) {
        match self {
            Self::Enclosure(low, high) => (low.clone().into(), high.clone().into()),
            _ => (self.clone(), self.clone()),
        }
    }

    /// Whether `self` and `other` satisfy `relation`. The result is constant on `cell`.
    pub fn compare(
        &self,
        relation: Relation,
        other: &Self,
        cell: &Cell,
    ) -> Result<bool, SignError> {
        let ordering = match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => return cell.compare(left, relation, right),
            (Self::Infinite(left), Self::Infinite(right)) => left.cmp(right),
            (Self::Infinite(sign), _) => *sign,
            (_, Self::Infinite(sign)) => sign.reverse(),
            (Self::Algebraic(left), Self::Algebraic(right)) => left.cmp(right),
            (Self::Exact(left), Self::Algebraic(right)) => {
                cell.compare_to_algebraic(left, right)?
            }
            (Self::Algebraic(left), Self::Exact(right)) => {
                cell.compare_to_algebraic(right, left)?.reverse()
            }
            (Self::ClosedForm(form), Self::Exact(Number::Function(_))) => {
                return form.to_enclosure().compare(relation, other, cell);
            }
            (Self::Exact(Number::Function(_)), Self::ClosedForm(form)) => {
                return self.compare(relation, &form.to_enclosure(), cell);
            }
            _ if !self.has_bounds() && !other.has_bounds() => {
                ClosedForm::compare_constants(self, other)?
            }
            _ if self.holds_for_all_members(relation, other, cell)? => return Ok(true),
            _ if self.holds_for_all_members(relation.negated(), other, cell)? => return Ok(false),
            _ => return Err(SignError::Imprecise),
        };
        Ok(relation.holds_for(ordering))
    }

    /// Whether `relation` holds between every member of `self` and every member of `other`.
    pub(super) fn holds_for_all_members(
        &self,
        relation: Relation,
        other: &Self,
        cell: &Cell,
    ) -> Result<bool, SignError> {
        let always_holds = |relation| self.holds_for_all_members(relation, other, cell);
        match relation {
            Relation::Less | Relation::AtMost => {
                self.to_endpoints().1.compare(relation, &other.to_endpoints().0, cell)
            }
            Relation::Greater | Relation::AtLeast => {
                other.holds_for_all_members(relation.reversed(), self, cell)
            }
            Relation::Equal => {
                Ok(always_holds(Relation::AtMost)? && always_holds(Relation::AtLeast)?)
            }
            Relation::Unequal => {
                Ok(always_holds(Relation::Less)? || always_holds(Relation::Greater)?)
            }
        }
    }

    /// The floor that the number has throughout the cell.
    pub fn floor(&self, cell: &Cell) -> Result<Rational, SignError> {
        match self {
            Self::Exact(number) => cell.floor(number),
            Self::Algebraic(value) => Ok(value.floor()),
            Self::ClosedForm(form) => Ok(form.compute_floor()?),
            Self::Enclosure(low, high) => {
                let floor = cell.floor(low)?;
                if floor == cell.floor(high)? { Ok(floor) } else { Err(SignError::Imprecise) }
            }
            Self::Infinite(_) => Err(SignError::Unknown("infinity has no floor".into())),
        }
    }
}
