//! Interval evaluation of closed forms, at increasing precisions.

use std::cmp::Ordering;
use std::sync::Arc;

use num_traits::Zero;
use rustc_hash::FxHashMap;

use super::elementary::{bound_exp, bound_ln, bound_sqrt, round_towards};
use super::{BoundsError, ClosedForm, Node, Operation};
use crate::math::work_limit::WorkLimit;
use crate::math::{Rational, Real, Side};

/// The precision, in significant bits, of the bounds that each node stores.
pub(super) const INITIAL_BITS: u64 = 64;
/// The precisions that are tried when the stored bounds do not suffice.
const REFINED_BITS: [u64; 4] = [256, 1024, 4096, 16_384];
/// The maximum size of a bound, in bits.
const MAX_BOUND_BITS: u64 = 1 << 18;
/// The maximum magnitude of an argument at which `exp` is evaluated.
const MAX_EXP_ARGUMENT: i64 = 100_000;

/// A lower and an upper bound, inclusive.
pub(super) type Bounds = (Rational, Rational);

impl Operation {
    /// Bounds on the result for all operands within `operands`. It is `None` if those reach a pole,
    /// or the result is too large.
    pub(super) fn apply_to_bounds(self, operands: &[Bounds], bits: u64) -> Option<Bounds> {
        let ((a, b), (c, d)) = (&operands[0], &operands[operands.len() - 1]);
        let (low, high) = match self {
            Operation::Add => (a + c, b + d),
            Operation::Multiply => {
                let products = [a * c, a * d, b * c, b * d];
                (products.iter().min()?.clone(), products.into_iter().max()?)
            }
            Operation::Reciprocal if a.sign().is_le() && b.sign().is_ge() => return None,
            Operation::Reciprocal => (b.reciprocal(), a.reciprocal()),
            Operation::Ln if a.sign().is_le() => return None,
            Operation::Ln => (bound_ln(a, bits, Side::Below), bound_ln(b, bits, Side::Above)),
            Operation::Exp if *b > MAX_EXP_ARGUMENT.into() => return None,
            Operation::Exp => {
                let minimum = &Rational::from(-MAX_EXP_ARGUMENT);
                let low =
                    if a < minimum { Rational::zero() } else { bound_exp(a, bits, Side::Below) };
                (low, bound_exp(b.max(minimum), bits, Side::Above))
            }
            Operation::Sqrt => (
                bound_sqrt(a.max(&Rational::zero()), bits, Side::Below),
                bound_sqrt(b, bits, Side::Above),
            ),
        };
        let (low, high) = round_outwards(&(low, high), bits);
        (low.bits().max(high.bits()) <= MAX_BOUND_BITS).then_some((low, high))
    }

    /// Bounds on the result for `operands`. They are refined if they have lost half their precision,
    /// so that the errors of a long computation do not accumulate.
    pub(super) fn compute_tight_bounds(self, operands: &[Real]) -> Result<Bounds, BoundsError> {
        let keep_tight = |operands: &[Bounds], bits, required_bits: u64| {
            self.apply_to_bounds(operands, bits).filter(|(low, high)| {
                let scale = low.abs().max(Rational::from(1));
                (high - low) * Rational::from(1_u64 << required_bits) <= scale
            })
        };
        let stored: Vec<_> = operands.iter().map(|x| get_stored_bounds(x, INITIAL_BITS)).collect();
        if let Some(bounds) = keep_tight(&stored, INITIAL_BITS, INITIAL_BITS / 2) {
            return Ok(bounds);
        }
        let refined =
            refine_bounds(operands, |operands, bits| keep_tight(operands, bits, INITIAL_BITS - 1))?;
        refined.map(|bounds| round_outwards(&bounds, INITIAL_BITS)).ok_or_else(|| {
            BoundsError(
                "a result of `ln`, `exp` or `sqrt` is too large or too small to bound".into(),
            )
        })
    }
}

fn round_outwards((low, high): &Bounds, bits: u64) -> Bounds {
    (round_towards(low, bits, Side::Below), round_towards(high, bits, Side::Above))
}

/// Bounds on `constant`: those that a closed form stores, and otherwise to `bits` bits.
fn get_stored_bounds(constant: &Real, bits: u64) -> Bounds {
    match (constant, constant.as_rational()) {
        (Real::ClosedForm(form), _) => form.0.bounds.clone(),
        (Real::Algebraic(value), _) => round_outwards(&value.compute_bounds(bits), bits),
        (_, Some(value)) => round_outwards(&(value.clone(), value.clone()), bits),
        _ => unreachable!("an operand is a finite constant"),
    }
}

/// Calls `decide` with ever tighter bounds on `constants` and their precision, until it returns a
/// result. Nothing is stored, so the result does not depend on earlier calls.
pub(super) fn refine_bounds<T>(
    constants: &[Real],
    decide: impl Fn(&[Bounds], u64) -> Option<T>,
) -> Result<Option<T>, BoundsError> {
    let work_limit = &mut WorkLimit::maximum();
    for bits in REFINED_BITS {
        if let Some(bounds) = evaluate_bounds(constants, bits, work_limit)?
            && let Some(result) = decide(&bounds, bits)
        {
            return Ok(Some(result));
        }
    }
    Ok(None)
}

/// Bounds on `constants` with `bits` bits in each operation. A shared node is evaluated once, and
/// the traversal uses no recursion.
fn evaluate_bounds(
    constants: &[Real],
    bits: u64,
    work_limit: &mut WorkLimit,
) -> Result<Option<Vec<Bounds>>, BoundsError> {
    let mut evaluated = FxHashMap::<*const Node, Bounds>::default();
    let read_bounds = |operands: &[Real], evaluated: &FxHashMap<_, Bounds>| -> Vec<Bounds> {
        let read_operand = |operand: &Real| match operand {
            Real::ClosedForm(form) => evaluated[&Arc::as_ptr(&form.0)].clone(),
            leaf => get_stored_bounds(leaf, bits),
        };
        operands.iter().map(read_operand).collect()
    };
    let mut stack: Vec<_> = constants.iter().map(|constant| (constant, false)).collect();
    while let Some((constant, has_evaluated_operands)) = stack.pop() {
        let Real::ClosedForm(ClosedForm(node)) = constant else { continue };
        if has_evaluated_operands {
            let series_length = if node.operands.len() == 1 { bits } else { 16 };
            work_limit.charge_work(2000 + series_length * (bits / 64).pow(2) / 4).map_err(
                |_| {
                    BoundsError(
                        "an expression with `ln`, `exp` or `sqrt` is too long to refine".into(),
                    )
                },
            )?;
            let operands = read_bounds(&node.operands, &evaluated);
            let Some(bounds) = node.operation.apply_to_bounds(&operands, bits) else {
                return Ok(None);
            };
            evaluated.insert(Arc::as_ptr(node), bounds);
        } else if !evaluated.contains_key(&Arc::as_ptr(node)) {
            stack.push((constant, true));
            stack.extend(node.operands.iter().map(|operand| (operand, false)));
        }
    }
    Ok(Some(read_bounds(constants, &evaluated)))
}

impl ClosedForm {
    /// The order of two finite constants. They are equal only if they are the same expression.
    pub(in crate::math) fn compare_constants(
        left: &Real,
        right: &Real,
    ) -> Result<Ordering, BoundsError> {
        let separate = |bounds: &[Bounds], _| {
            let (is_less, is_greater) = (bounds[0].1 < bounds[1].0, bounds[0].0 > bounds[1].1);
            (is_less || is_greater).then_some(is_greater.cmp(&is_less))
        };
        let stored = [left, right].map(|constant| get_stored_bounds(constant, INITIAL_BITS));
        if let Some(order) = separate(&stored, INITIAL_BITS) {
            return Ok(order);
        } else if left == right {
            return Ok(Ordering::Equal);
        }
        refine_bounds(&[left.clone(), right.clone()], separate)?.ok_or_else(|| {
            BoundsError(format!(
                "{left} and {right} are different expressions that may be equal: bounds do not \
                 separate them"
            ))
        })
    }

    /// The greatest integer that is at most `self`.
    pub(in crate::math) fn compute_floor(&self) -> Result<Rational, BoundsError> {
        let read_floor =
            |(low, high): &Bounds| Some(low.floor()).filter(|floor| *floor == high.floor());
        if let Some(floor) = read_floor(&self.0.bounds) {
            return Ok(floor);
        }
        let floor = refine_bounds(&[self.clone().into()], |bounds, _| read_floor(&bounds[0]))?;
        floor.ok_or_else(|| {
            BoundsError(format!("{self} may be an integer: bounds do not decide its floor"))
        })
    }
}
