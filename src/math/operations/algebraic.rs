//! Field operations on algebraic numbers.

use crate::math::algebraic::Point;
use crate::math::work_limit::WorkLimit;
use crate::math::{Algebraic, Number, SignError, Variable};

impl Algebraic {
    /// Applies the field operation `operation` to `self` and `other`.
    fn apply_operation(
        &self,
        other: &Self,
        operation: impl Fn(Number, Number) -> Number,
    ) -> Result<Self, SignError> {
        let (x, y) = (Variable::new(0, "x"), Variable::new(1, "y"));
        let second = if self == other { &x } else { &y };
        let formula = operation(Number::from_variable(&x), Number::from_variable(second));
        let point =
            Point::from_iter([(x, self.simplify_polynomial()), (y, other.simplify_polynomial())]);
        point
            .evaluate_number(&formula, &mut WorkLimit::maximum())?
            .ok_or_else(SignError::division_by_zero)
    }

    /// `self + other`. Fails if the degree of the sum is too high.
    pub fn add(&self, other: &Self) -> Result<Self, SignError> {
        self.apply_operation(other, |x, y| x + y)
    }

    /// `self * other`. Fails if the degree of the product is too high.
    pub fn mul(&self, other: &Self) -> Result<Self, SignError> {
        self.apply_operation(other, |x, y| x * y)
    }

    /// `self / other`. Fails if `other` is 0 or the degree of the quotient is too high.
    pub fn div(&self, other: &Self) -> Result<Self, SignError> {
        if other.sign().is_eq() {
            return Err(SignError::division_by_zero());
        }
        self.apply_operation(other, |x, y| x / y)
    }
}
