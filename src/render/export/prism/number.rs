//! Exact numbers as PRISM expressions.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use num_traits::{One, Zero};

use crate::math::{Multivariate, Number, Variable};

/// The identifier of each parameter.
pub type ParamNames = BTreeMap<Variable, String>;

/// Formats `number` so that it may follow `*`, `+` or `-` without further parentheses.
pub fn format_number(number: &Number, names: &ParamNames) -> String {
    let (numerators, denominator) = Number::clear_denominators(std::slice::from_ref(number));
    let numerator = format_polynomial(&numerators[0], names);
    match denominator.as_constant() {
        Some(integer) if integer.is_one() => numerator,
        Some(integer) => format!("{numerator}/{}", format_integer(integer)),
        None => format!("{numerator}/({})", format_polynomial(&denominator, names)),
    }
}

/// Formats `polynomial` as a product, or else as a sum in parentheses.
fn format_polynomial(polynomial: &Multivariate, names: &ParamNames) -> String {
    let terms = list_terms(polynomial, names);
    match &terms[..] {
        [] => "0".to_owned(),
        [term] if !term.starts_with('-') => term.clone(),
        _ => format!("({})", terms.join("+").replace("+-", "-")),
    }
}

/// The monomials of `polynomial`, each with its sign, lowest power first.
fn list_terms(polynomial: &Multivariate, names: &ParamNames) -> Vec<String> {
    let (variable, coefficients) = match polynomial {
        Multivariate::Constant(integer) if integer.is_zero() => return Vec::new(),
        Multivariate::Constant(integer) => return vec![format_integer(integer)],
        Multivariate::Powers(variable, coefficients) => (&names[variable], coefficients),
    };
    let mut terms = Vec::new();
    for (exponent, coefficient) in coefficients.iter().enumerate() {
        let power = match exponent {
            1 => variable.clone(),
            _ => format!("pow({variable},{exponent})"),
        };
        terms.extend(list_terms(coefficient, names).into_iter().map(|term| match &*term {
            _ if exponent == 0 => term,
            "1" => power.clone(),
            "-1" => format!("-{power}"),
            _ => format!("{term}*{power}"),
        }));
    }
    terms
}

/// PRISM's `int` has 32 bits, so a larger `integer` is written as a `double` literal.
fn format_integer(integer: &BigInt) -> String {
    if integer.bits() < 32 { integer.to_string() } else { format!("{integer}.0") }
}
