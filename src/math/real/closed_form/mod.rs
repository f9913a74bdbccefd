//! Constants built with `ln`, `exp` and `sqrt`, which are bounded to any precision on demand.

mod bounds;
mod elementary;
mod format;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use num_traits::{One, Zero};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Real;
use crate::math::Rational;
use crate::math::work_limit::record_work;
use bounds::{Bounds, INITIAL_BITS};

/// An expression in rational and algebraic numbers whose value is a real number. Rust's `==` holds
/// for the same expression of equal numbers, so unequal forms may have equal values.
#[derive(Clone)]
pub struct ClosedForm(Arc<Node>);

struct Node {
    operation: Operation,
    /// Rationals, algebraic numbers and closed forms, within the domain of `operation`. A rational
    /// factor is the first operand of its product.
    operands: Vec<Real>,
    bounds: Bounds,
    hash: u64,
    /// The number of operations, with a shared node counted at each use. It saturates.
    operation_count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::math) enum Operation {
    Add,
    Multiply,
    Reciprocal,
    Ln,
    Exp,
    Sqrt,
}

/// The reason why no precision decides a query about a closed form.
pub(in crate::math) struct BoundsError(pub String);

type RealResult = Result<Real, BoundsError>;

impl ClosedForm {
    fn new(operation: Operation, operands: Vec<Real>, bounds: Bounds) -> Self {
        let count_operations = |count: u64, operand: &Real| match operand {
            Real::ClosedForm(form) => count.saturating_add(form.0.operation_count),
            _ => count,
        };
        let operation_count = operands.iter().fold(1, count_operations);
        let hash = FxBuildHasher.hash_one((operation, &operands));
        Self(Arc::new(Node { operation, operands, bounds, hash, operation_count }))
    }

    /// `operation` applied to finite constants, which the caller has checked to be in its domain.
    pub(in crate::math) fn apply_operation(
        operation: Operation,
        operands: Vec<Real>,
    ) -> RealResult {
        let bounds = operation.compute_tight_bounds(&operands)?;
        Ok(Self::new(operation, operands, bounds).into())
    }

    /// Bounds on the increasing function `operation` between `low` and `high`, if it is defined there.
    pub(in crate::math) fn bound_image(
        operation: Operation,
        low: &Rational,
        high: &Rational,
    ) -> Option<(Rational, Rational)> {
        operation.apply_to_bounds(&[(low.clone(), high.clone())], 4 * INITIAL_BITS)
    }

    /// A lower and an upper bound, inclusive.
    pub fn get_bounds(&self) -> (Rational, Rational) {
        self.0.bounds.clone()
    }

    /// `-self`.
    pub(in crate::math) fn neg(&self) -> Real {
        let (coefficient, factor) = split_coefficient(&self.clone().into());
        if (-&coefficient).is_one() {
            return factor;
        }
        let (low, high) = self.get_bounds();
        Self::new(Operation::Multiply, vec![(-coefficient).into(), factor], (-high, -low)).into()
    }

    /// The sum of two finite constants, of which at least one is a closed form.
    pub(in crate::math) fn add_constants(left: Real, right: Real) -> RealResult {
        let ((a, x), (b, y)) = (split_coefficient(&left), split_coefficient(&right));
        match (a.is_zero(), b.is_zero()) {
            (true, _) => Ok(right),
            (_, true) => Ok(left),
            _ if x == y => scale_factor(a + b, x),
            _ => Self::apply_operation(Operation::Add, vec![left, right]),
        }
    }

    /// The product of two finite constants, of which at least one is a closed form.
    pub(in crate::math) fn multiply_constants(left: &Real, right: &Real) -> RealResult {
        let ((a, x), (b, y)) = (split_coefficient(left), split_coefficient(right));
        let (x, y) = if get_divisor(&x).is_some() { (y, x) } else { (x, y) };
        let factor = match (x.as_rational(), y.as_rational()) {
            (Some(_), _) => y,
            (_, Some(_)) => x,
            _ if get_divisor(&y) == Some(&x) => 1.into(),
            _ => Self::apply_operation(Operation::Multiply, vec![x, y])?,
        };
        scale_factor(a * b, factor)
    }

    /// `1 / self`. The caller has checked that `self` is not 0.
    pub(in crate::math) fn compute_reciprocal(&self) -> RealResult {
        let (coefficient, factor) = split_coefficient(&self.clone().into());
        scale_factor(
            coefficient.reciprocal(),
            Self::apply_operation(Operation::Reciprocal, vec![factor])?,
        )
    }
}

/// `constant` as a rational coefficient times a factor, which is 1 if `constant` is rational.
fn split_coefficient(constant: &Real) -> (Rational, Real) {
    if let Some(rational) = constant.as_rational() {
        return (rational.clone(), 1.into());
    } else if let Real::ClosedForm(ClosedForm(node)) = constant
        && node.operation == Operation::Multiply
        && let Some(coefficient) = node.operands[0].as_rational()
    {
        return (coefficient.clone(), node.operands[1].clone());
    }
    (Rational::one(), constant.clone())
}

/// The inverse of [`split_coefficient`].
fn scale_factor(coefficient: Rational, factor: Real) -> RealResult {
    if coefficient.is_zero() || factor == 1.into() {
        Ok(coefficient.into())
    } else if coefficient.is_one() {
        Ok(factor)
    } else {
        ClosedForm::apply_operation(Operation::Multiply, vec![coefficient.into(), factor])
    }
}

/// x, if `constant` is the closed form 1 / x.
fn get_divisor(constant: &Real) -> Option<&Real> {
    match constant {
        Real::ClosedForm(ClosedForm(node)) if node.operation == Operation::Reciprocal => {
            node.operands.first()
        }
        _ => None,
    }
}

/// Compares each pair of nodes once, without recursion.
impl PartialEq for ClosedForm {
    fn eq(&self, other: &Self) -> bool {
        let (mut stack, mut visited) = (vec![(&self.0, &other.0)], FxHashSet::default());
        while let Some((left, right)) = stack.pop() {
            if (left.hash, left.operation) != (right.hash, right.operation) {
                return false;
            } else if Arc::ptr_eq(left, right) || !visited.insert([left, right].map(Arc::as_ptr)) {
                continue;
            }
            record_work(100);
            for pair in left.operands.iter().zip(&right.operands) {
                match pair {
                    (Real::ClosedForm(x), Real::ClosedForm(y)) => stack.push((&x.0, &y.0)),
                    (x, y) if x != y => return false,
                    _ => {}
                }
            }
        }
        true
    }
}

impl Eq for ClosedForm {}

impl Hash for ClosedForm {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(self.0.hash);
    }
}

/// Frees a long chain of nodes without recursion.
impl Drop for Node {
    fn drop(&mut self) {
        while let Some(operand) = self.operands.pop() {
            if let Real::ClosedForm(ClosedForm(node)) = operand
                && let Some(mut node) = Arc::into_inner(node)
            {
                self.operands.append(&mut node.operands);
            }
        }
    }
}

impl From<ClosedForm> for Real {
    fn from(form: ClosedForm) -> Self {
        Self::ClosedForm(form)
    }
}
