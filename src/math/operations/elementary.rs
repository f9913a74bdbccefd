//! `ln`, `exp` and `sqrt` of a constant.

use std::cmp::Ordering;

use crate::math::real::Operation;
use crate::math::{Cell, ClosedForm, Number, Real, SignError};

impl Real {
    /// The natural logarithm. The caller has checked that `self` is positive.
    pub fn compute_ln(&self, cell: &Cell) -> Result<Self, SignError> {
        if *self == 1.into() { Ok(0.into()) } else { self.apply_increasing(Operation::Ln, cell) }
    }

    /// e to the power `self`.
    pub fn compute_exp(&self, cell: &Cell) -> Result<Self, SignError> {
        match self {
            Self::Infinite(Ordering::Less) => Ok(0.into()),
            _ if *self == 0.into() => Ok(1.into()),
            _ => self.apply_increasing(Operation::Exp, cell),
        }
    }

    /// The square root, which is algebraic if `self` is rational. The caller has checked that `self`
    /// is not negative.
    pub fn compute_sqrt(&self, cell: &Cell) -> Result<Self, SignError> {
        let algebraic_root = self.as_rational().and_then(Self::sqrt);
        algebraic_root.map_or_else(|| self.apply_increasing(Operation::Sqrt, cell), Ok)
    }

    /// Applies `operation`, an increasing function that tends to infinity.
    fn apply_increasing(&self, operation: Operation, cell: &Cell) -> Result<Self, SignError> {
        match self {
            Self::Infinite(_) => Ok(self.clone()),
            Self::Enclosure(Number::Rational(low), Number::Rational(high)) => {
                let (low, high) =
                    ClosedForm::bound_image(operation, low, high).ok_or(SignError::Imprecise)?;
                Ok(Self::from_bounds(low.into(), high.into()))
            }
            _ => Ok(ClosedForm::apply_operation(operation, vec![self.to_constant(cell)?])?),
        }
    }
}
