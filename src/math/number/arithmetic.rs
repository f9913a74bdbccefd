//! Field operations on rational functions. Common factors are cancelled before multiplication.

use std::ops::{Add, Div, Mul, Neg, Sub};

use num_traits::{One, Zero};

use super::Number;
use crate::math::{forward_operators, ring_operators};

fn add_functions(left: &Number, right: &Number) -> Number {
    if left.is_zero() || right.is_zero() {
        return if left.is_zero() { right.clone() } else { left.clone() };
    }
    let ((a, b), (c, d)) = (left.to_parts(), right.to_parts());
    if b == d {
        return Number::from_quotient(&(a + c), &b);
    }
    let common = b.gcd(&d);
    let b_rest = b.divide_exact(&common);
    let numerator = a * d.divide_exact(&common) + c * &b_rest;
    let shared = numerator.gcd(&common);
    Number::from_coprime(numerator.divide_exact(&shared), b_rest * d.divide_exact(&shared))
}

fn multiply_functions(left: &Number, right: &Number) -> Number {
    if left.is_one() || right.is_zero() {
        return right.clone();
    } else if right.is_one() || left.is_zero() {
        return left.clone();
    }
    let ((a, b), (c, d)) = (left.to_parts(), right.to_parts());
    let (first, second) = (a.gcd(&d), c.gcd(&b));
    Number::from_coprime(
        a.divide_exact(&first) * c.divide_exact(&second),
        b.divide_exact(&second) * d.divide_exact(&first),
    )
}

macro_rules! operator {
    ($operator:ident $method:ident, $on_functions:expr) => {
        impl $operator for &Number {
            type Output = Number;
            #[inline]
            fn $method(self, other: Self) -> Number {
                match (self, other) {
                    (Number::Rational(left), Number::Rational(right)) => {
                        Number::Rational(left.$method(right))
                    }
                    _ => $on_functions(self, other),
                }
            }
        }
    };
}

operator!(Add add, add_functions);
operator!(Sub sub, |left, right: &Number| add_functions(left, &right.neg()));
operator!(Mul mul, multiply_functions);
operator!(Div div, |left, right: &Number| multiply_functions(left, &right.reciprocal()));

impl Neg for &Number {
    type Output = Number;
    #[inline]
    fn neg(self) -> Number {
        match self {
            Number::Rational(value) => Number::Rational(-value),
            Number::Function(function) => {
                Number::from_coprime(-&function.numerator, function.denominator.clone())
            }
        }
    }
}

ring_operators!(Number);
forward_operators!(Number: Div div DivAssign div_assign);
