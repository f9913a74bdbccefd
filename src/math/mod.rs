//! Exact numbers, and the cells of parameter space in which their signs are decided.

mod algebraic;
mod cell;
mod comparator;
#[cfg(test)]
pub(crate) mod examples;
mod extremum;
mod interval;
mod number;
mod number_format;
mod operations;
mod parametric;
mod polynomial;
mod rational;
mod real;
mod region;
mod relation;
mod side;
mod signs;
mod unreduced;
mod work_limit;

pub use algebraic::Algebraic;
pub use cell::{Bound, Cell, Narrowing, Param, SignError, Split, Witness};
pub use comparator::Comparator;
pub use extremum::{Extremum, find_extremum};
pub use interval::{Endpoint, Interval};
pub use number::{MAX_FORMULA_LENGTH, Number, RationalFunction};
pub use parametric::{ParametricFunction, ParametricRegion};
pub(crate) use polynomial::Multivariate;
pub use polynomial::{Polynomial, Variable};
pub use rational::{MAX_DIGITS, ParseRationalError, Rational, gcd};
pub use real::{ClosedForm, Real};
pub use region::Region;
pub use relation::Relation;
pub use side::Side;
pub use unreduced::Unreduced;
pub(crate) use unreduced::{Estimate, EstimateAccumulator, serialization as stored_unreduced};
pub(crate) use work_limit::take_uncharged_work;

/// Derives an operator's owned forms from the one on two references.
macro_rules! forward_operators {
    ($type:ty: $($operator:ident $method:ident $assign:ident $assign_method:ident),*) => {$(
        impl std::ops::$operator for $type {
            type Output = $type;
            #[inline]
            fn $method(self, other: $type) -> $type {
                std::ops::$operator::$method(&self, &other)
            }
        }
        impl std::ops::$operator<&$type> for $type {
            type Output = $type;
            #[inline]
            fn $method(self, other: &$type) -> $type {
                std::ops::$operator::$method(&self, other)
            }
        }
        impl std::ops::$operator<$type> for &$type {
            type Output = $type;
            #[inline]
            fn $method(self, other: $type) -> $type {
                std::ops::$operator::$method(self, &other)
            }
        }
        impl std::ops::$assign<&$type> for $type {
            #[inline]
            fn $assign_method(&mut self, other: &$type) {
                *self = std::ops::$operator::$method(&*self, other);
            }
        }
        impl std::ops::$assign for $type {
            #[inline]
            fn $assign_method(&mut self, other: $type) {
                *self = std::ops::$operator::$method(&*self, &other);
            }
        }
    )*};
}

/// Derives the rest of a ring's operators from `+ - *` and negation on references.
macro_rules! ring_operators {
    ($type:ty) => {
        $crate::math::forward_operators!($type:
            Add add AddAssign add_assign, Sub sub SubAssign sub_assign, Mul mul MulAssign mul_assign);
        impl std::ops::Neg for $type {
            type Output = $type;
            #[inline]
            fn neg(self) -> $type {
                -&self
            }
        }
        impl Default for $type {
            #[inline]
            fn default() -> $type {
                num_traits::Zero::zero()
            }
        }
        impl std::iter::Sum for $type {
            fn sum<I: Iterator<Item = $type>>(terms: I) -> $type {
                terms.fold(<$type>::default(), |sum, term| sum + term)
            }
        }
        impl<'a> std::iter::Sum<&'a $type> for $type {
            fn sum<I: Iterator<Item = &'a $type>>(terms: I) -> $type {
                terms.fold(<$type>::default(), |sum, term| sum + term)
            }
        }
        impl std::iter::Product for $type {
            fn product<I: Iterator<Item = $type>>(factors: I) -> $type {
                factors.fold(num_traits::One::one(), |product: $type, factor| product * factor)
            }
        }
    };
}

use {forward_operators, ring_operators};
