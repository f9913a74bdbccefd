//! Formatting of algebraic numbers, as quadratic surds where possible.

use std::fmt;
use std::sync::Arc;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use super::{Algebraic, Representation, Root, isolate_roots};
use crate::math::polynomial::Multivariate;
use crate::math::work_limit::WorkLimit;
use crate::math::{Number, Polynomial, Rational, Variable, gcd};

/// Square factors are extracted from a radicand only for primes below this.
const MAX_TRIAL_DIVISOR: u32 = 10_000;

/// `(constant + coefficient * √radicand) / divisor`
struct Surd {
    constant: BigInt,
    coefficient: BigInt,
    radicand: BigInt,
    divisor: BigInt,
}

impl Surd {
    fn from_root(root: &Root) -> Option<Self> {
        let [c, b, a] = root.polynomial.coefficients() else {
            return None;
        };
        // With a positive leading coefficient, the polynomial is increasing at the greater root.
        let mut coefficient = BigInt::from(root.sign_at_high as i8);
        let mut radicand: BigInt = b * b - a * c * 4;
        for divisor in 2..MAX_TRIAL_DIVISOR {
            while (&radicand % (divisor * divisor)).is_zero() {
                radicand /= divisor * divisor;
                coefficient *= divisor;
            }
        }
        let common = gcd(&gcd(b, &coefficient), &(a * 2));
        Some(Self {
            constant: -b / &common,
            coefficient: coefficient / &common,
            radicand,
            divisor: a * 2 / common,
        })
    }

    /// Formats the numerator, given the text of the square `root` and the symbols `times` and
    /// `minus`.
    fn format_numerator(&self, root: String, times: &str, minus: &str) -> String {
        let (constant, coefficient) = (self.constant.magnitude(), self.coefficient.magnitude());
        let root = if coefficient.is_one() { root } else { format!("{coefficient}{times}{root}") };
        match (self.constant.cmp(&BigInt::ZERO) as i8, self.coefficient.is_positive()) {
            (0, true) => root,
            (0, false) => format!("{minus}{root}"),
            (1, true) => format!("{constant} + {root}"),
            (1, false) => format!("{constant} {minus} {root}"),
            (_, true) => format!("{root} {minus} {constant}"),
            (_, false) => format!("{minus}{constant} {minus} {root}"),
        }
    }

    fn format_quotient(&self, numerator: String) -> String {
        match &self.divisor {
            divisor if divisor.is_one() => numerator,
            divisor if self.constant.is_zero() => format!("{numerator}/{divisor}"),
            divisor => format!("({numerator})/{divisor}"),
        }
    }
}

/// The quadratic factor of `polynomial` whose roots are very near `first` and `second`, if there is
/// one. The sum and product of its roots are integer multiples of the reciprocal of the leading
/// coefficient.
fn find_quadratic_factor(
    polynomial: &Polynomial,
    first: &Rational,
    second: &Rational,
) -> Option<Polynomial> {
    let leading = polynomial.leading_coefficient();
    let round_scaled = |value: Rational| {
        value.with_parts(|numerator, denominator| {
            (numerator * &leading * 2i32 + denominator).div_floor(&(denominator * 2))
        })
    };
    let factor = Polynomial::new(vec![
        round_scaled(first * second),
        -round_scaled(first + second),
        leading.clone(),
    ])
    .to_square_free();
    polynomial.divide(&factor).map(|_| factor)
}

impl Algebraic {
    /// The same number, with the other linear and quadratic factors that have real roots removed
    /// from its defining polynomial.
    pub(crate) fn simplify_polynomial(&self) -> Self {
        let root = match &self.0 {
            Representation::Irrational(root) if root.polynomial.degree() > 2 => root,
            _ => return self.clone(),
        };
        let mut polynomial = root.polynomial.clone();
        let roots = isolate_roots(&polynomial, None, None, &mut WorkLimit::from_divisor(20))
            .unwrap_or_default();
        let max_bits = roots.iter().map(|root| root.floor().bits()).max().unwrap_or(0);
        let bits = polynomial.leading_coefficient().bits() + 2 * max_bits + 8;
        let mut irrationals = Vec::new();
        for first in roots {
            let factor = first.as_rational().map(Polynomial::from_root).or_else(|| {
                irrationals.push(first.compute_bounds(bits).0);
                let (first, earlier) = irrationals.split_last()?;
                earlier.iter().find_map(|second| find_quadratic_factor(&polynomial, first, second))
            });
            match factor {
                Some(factor) if root.is_root_of(&factor) => polynomial = factor,
                Some(factor) => polynomial = polynomial.divide(&factor).unwrap_or(polynomial),
                None => {}
            }
        }
        Self(Representation::Irrational(Arc::new(Root::new(
            polynomial,
            root.low.clone(),
            root.high.clone(),
        ))))
    }

    fn format_with(
        &self,
        fraction: impl Fn(&Rational) -> String,
        surd: impl Fn(&Surd) -> String,
        root: impl Fn(&Multivariate, String) -> String,
    ) -> String {
        match &self.simplify_polynomial().0 {
            Representation::Rational(value) => fraction(value),
            Representation::Irrational(isolated_root) => {
                Surd::from_root(isolated_root).as_ref().map(surd).unwrap_or_else(|| {
                    root(
                        &Multivariate::from_univariate(
                            &Variable::new(0, "x"),
                            &isolated_root.polynomial,
                        ),
                        self.to_decimal(6),
                    )
                })
            }
        }
    }

    /// The number in `.rlp` syntax if its degree is 1 or 2, and otherwise a description of it as a
    /// root.
    pub fn to_source(&self) -> String {
        let surd = |surd: &Surd| {
            surd.format_quotient(surd.format_numerator(
                format!("sqrt({})", surd.radicand),
                " * ",
                "-",
            ))
        };
        self.format_with(Rational::to_string, surd, describe_root)
    }

    /// The number in LaTeX.
    pub fn to_latex(&self) -> String {
        let surd = |surd: &Surd| {
            let numerator = surd.format_numerator(format!("\\sqrt{{{}}}", surd.radicand), "", "-");
            if surd.divisor.is_one() {
                numerator
            } else {
                format!("\\frac{{{numerator}}}{{{}}}", surd.divisor)
            }
        };
        self.format_with(
            |value| Number::from(value.clone()).to_latex(),
            surd,
            |polynomial, approximation| {
                format!(
                    "\\text{{the root of }} {} \\text{{ near }} {approximation}",
                    polynomial.to_expanded_latex()
                )
            },
        )
    }
}

/// A root whose description is longer than this is displayed as a decimal. `to_source` never
/// abbreviates.
const MAX_ROOT_TEXT_LENGTH: usize = 100;

fn describe_root(polynomial: &Multivariate, approximation: String) -> String {
    format!("the root of {} near {approximation}", polynomial.to_expanded_source())
}

impl fmt::Display for Algebraic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let surd = |surd: &Surd| {
            surd.format_quotient(surd.format_numerator(format!("√{}", surd.radicand), "", "−"))
        };
        let root = |polynomial: &Multivariate, approximation: String| {
            let description = describe_root(polynomial, approximation);
            if description.len() <= MAX_ROOT_TEXT_LENGTH {
                description
            } else {
                format!("{}…", self.to_decimal(12))
            }
        };
        formatter.pad(&self.format_with(Rational::to_string, surd, root))
    }
}

impl fmt::Debug for Algebraic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
