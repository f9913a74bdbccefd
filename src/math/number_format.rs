//! Formatting of rational functions in factored form, with low powers first.

use std::fmt;

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use super::algebraic::isolate_roots;
use super::polynomial::Multivariate;
use super::work_limit::WorkLimit;
use super::{Number, Rational, Variable};

/// From polynomials of more words than this, only the factors `x` and `1 - x` are extracted.
const MAX_FACTORED_SIZE: u64 = 200;

/// The maximum degree at which rational roots are searched for. Above it the search is too
/// expensive for formatting.
const MAX_SEARCHED_DEGREE: usize = 12;

const GREEK_LETTERS: &str = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi \
                     rho sigma tau upsilon phi chi psi omega";

#[derive(Clone, Copy, PartialEq)]
enum Notation {
    Source,
    Latex,
}

/// A coefficient, and powers of variables in alphabetical order.
struct Term<'a>(BigInt, Vec<(&'a str, usize)>);

/// The terms of `polynomial` in ascending order of degree.
fn list_terms(polynomial: &Multivariate) -> Vec<Term<'_>> {
    let mut terms = match polynomial {
        Multivariate::Constant(value) if value.is_zero() => Vec::new(),
        Multivariate::Constant(value) => vec![Term(value.clone(), Vec::new())],
        Multivariate::Powers(variable, coefficients) => {
            let mut terms = Vec::new();
            for (power, coefficient) in coefficients.iter().enumerate() {
                for mut term in list_terms(coefficient) {
                    term.1.extend((power > 0).then_some((variable.name(), power)));
                    term.1.sort();
                    terms.push(term);
                }
            }
            terms
        }
    };
    terms.sort_by_key(|term| term.1.iter().map(|(_, power)| power).sum::<usize>());
    terms
}

/// Splits off the linear factors of `remaining`, if it is univariate and has more than two terms.
fn split_linear_factors(mut remaining: Multivariate) -> Vec<Multivariate> {
    let polynomial =
        remaining.to_univariate().filter(|univariate| univariate.degree() <= MAX_SEARCHED_DEGREE);
    let (Some(variable), Some(polynomial)) = (remaining.main_variable().cloned(), polynomial)
    else {
        return vec![remaining];
    };
    let mut factors = Vec::new();
    for root in isolate_roots(&polynomial, None, None, &mut WorkLimit::from_divisor(400))
        .unwrap_or_default()
    {
        if root.as_rational().is_some() && list_terms(&remaining).len() > 2 {
            let factor = Multivariate::from_univariate(&variable, &root.defining_polynomial());
            remaining = remaining.divide_exact(&factor);
            factors.push(factor);
        }
    }
    factors.push(remaining);
    factors
}

/// A constant times powers of polynomials whose first terms are positive.
struct Product(BigInt, Vec<(Multivariate, usize)>);

impl Product {
    fn from_polynomial(polynomial: &Multivariate) -> Self {
        let (constant, mut remaining) = polynomial.split_content();
        let mut product = Self(constant, Vec::new());
        let variables = polynomial.variables();
        let variables = variables.iter().map(|variable| Multivariate::from_variable(variable));
        for variable in variables.clone() {
            product.extract_factor(&mut remaining, variable);
        }
        for variable in variables {
            if list_terms(&remaining).len() > 2 {
                product.extract_factor(&mut remaining, variable - Multivariate::one());
            }
        }
        if list_terms(&remaining).len() > 2 && remaining.word_count() <= MAX_FACTORED_SIZE {
            for (factor, power) in remaining.factorize().1 {
                product
                    .1
                    .extend(split_linear_factors(factor).into_iter().map(|factor| (factor, power)));
            }
        } else if !remaining.is_one() {
            product.1.push((remaining, 1));
        }
        for index in 0..product.1.len() {
            if list_terms(&product.1[index].0)[0].0.is_negative() {
                product.negate_factor(index);
            }
        }
        product.1.sort_by_cached_key(|(factor, _)| list_terms(factor).len());
        product
    }

    /// Moves every power of `factor` from `remaining` into this product.
    fn extract_factor(&mut self, remaining: &mut Multivariate, factor: Multivariate) {
        let mut power = 0;
        while let Some(quotient) = remaining.divide(&factor) {
            (*remaining, power) = (quotient, power + 1);
        }
        self.1.extend((power > 0).then_some((factor, power)));
    }

    fn negate_factor(&mut self, index: usize) {
        let (factor, power) = &mut self.1[index];
        *factor = -&*factor;
        if *power % 2 == 1 {
            self.0 = -&self.0;
        }
    }

    /// Prefers `2 * p - 1` to `-(1 - 2 * p)`.
    fn absorb_negative_sign(&mut self) {
        let is_difference = |factor| list_terms(factor).iter().any(|term| term.0.is_negative());
        let factor_index =
            self.1.iter().rposition(|(factor, power)| power % 2 == 1 && is_difference(factor));
        if let Some(index) = factor_index.filter(|_| self.0.is_negative()) {
            self.negate_factor(index);
        }
    }
}

impl Notation {
    fn format_name(self, name: &str) -> String {
        match self {
            Self::Source => name.into(),
            Self::Latex if GREEK_LETTERS.split(' ').any(|letter| letter == name) => {
                format!("\\{name}")
            }
            Self::Latex if name.starts_with('ε') => name.replace('ε', "\\varepsilon"),
            Self::Latex if name.chars().count() == 1 => name.into(),
            Self::Latex => format!("\\mathit{{{}}}", name.replace('_', "\\_")),
        }
    }

    fn format_power(self, base: String, power: usize) -> String {
        match self {
            _ if power == 1 => base,
            Self::Source => format!("{base}^{power}"),
            Self::Latex => format!("{base}^{{{power}}}"),
        }
    }

    /// Formats the absolute value of `constant` times `factors`.
    fn format_product(self, constant: &BigInt, mut factors: Vec<String>) -> String {
        if factors.is_empty() || !constant.magnitude().is_one() {
            factors.insert(0, constant.magnitude().to_string());
        }
        factors.join(if self == Self::Source { " * " } else { " " })
    }

    fn format_fraction(self, numerator: &str, slash: &str, denominator: &str) -> String {
        match self {
            _ if denominator == "1" => numerator.into(),
            Self::Source => format!("{numerator}{slash}{denominator}"),
            Self::Latex => format!("\\frac{{{numerator}}}{{{denominator}}}"),
        }
    }

    /// Formats `polynomial / divisor` term by term, starting with a positive term.
    fn format_sum(self, polynomial: &Multivariate, divisor: &BigInt) -> String {
        let mut terms = list_terms(polynomial);
        if let Some(first) = terms.iter().position(|term| term.0.is_positive()) {
            terms[..=first].rotate_right(1);
        }
        let mut text = String::new();
        for Term(coefficient, powers) in terms {
            text += match (text.is_empty(), coefficient.is_negative()) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            let powers = powers
                .iter()
                .map(|(name, power)| self.format_power(self.format_name(name), *power));
            text += &Rational::from_parts(coefficient, divisor.clone()).with_parts(
                |numerator, denominator| {
                    self.format_fraction(
                        &self.format_product(numerator, powers.collect()),
                        "/",
                        &denominator.to_string(),
                    )
                },
            );
        }
        if text.is_empty() { "0".into() } else { text }
    }

    /// Formats a numerator or a denominator, without its sign.
    fn format_factored(self, Product(constant, factors): &Product) -> String {
        let is_single_factor =
            self == Self::Latex && constant.is_one() && matches!(factors[..], [(_, 1)]);
        let factors = factors.iter().map(|(factor, power)| {
            let text = self.format_sum(factor, &BigInt::one());
            let omits_parentheses = is_single_factor || list_terms(factor).len() == 1;
            self.format_power(if omits_parentheses { text } else { format!("({text})") }, *power)
        });
        self.format_product(constant, factors.collect())
    }

    fn format_number(self, number: &Number) -> String {
        let (numerator, denominator) = number.to_parts();
        let (mut numerator_product, mut denominator_product) =
            (Product::from_polynomial(&numerator), Product::from_polynomial(&denominator));
        if let (Some(divisor), [] | [(_, 1)]) =
            (denominator.as_constant(), &numerator_product.1[..])
        {
            return self.format_sum(&numerator, divisor);
        }
        if denominator_product.0.is_negative() {
            (numerator_product.0, denominator_product.0) =
                (-numerator_product.0, -denominator_product.0);
        }
        numerator_product.absorb_negative_sign();
        let mut divisor = self.format_factored(&denominator_product);
        if self == Self::Source
            && denominator_product.1.len() + usize::from(!denominator_product.0.is_one()) > 1
        {
            divisor = format!("({divisor})");
        }
        let sign = if numerator_product.0.is_negative() { "-" } else { "" };
        format!(
            "{sign}{}",
            self.format_fraction(&self.format_factored(&numerator_product), " / ", &divisor)
        )
    }
}

impl Number {
    /// The number in LaTeX.
    pub fn to_latex(&self) -> String {
        match self {
            Self::Rational(value) => {
                Notation::Latex.format_sum(&self.to_parts().0, &value.denominator())
            }
            Self::Function(_) => Notation::Latex.format_number(self),
        }
    }
}

impl Multivariate {
    /// The sum of the terms, in `.rlp` syntax.
    pub fn to_expanded_source(&self) -> String {
        Notation::Source.format_sum(self, &BigInt::one())
    }

    /// The sum of the terms, in LaTeX.
    pub fn to_expanded_latex(&self) -> String {
        Notation::Latex.format_sum(self, &BigInt::one())
    }
}

impl Variable {
    /// The name in LaTeX.
    pub fn to_latex(&self) -> String {
        Notation::Latex.format_name(self.name())
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rational(value) => value.fmt(formatter),
            Self::Function(_) => formatter.pad(&Notation::Source.format_number(self)),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
