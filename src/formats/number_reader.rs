//! Reads a host program's numbers by the rules for the numbers of a model file.

use num_traits::{One, Zero};

use super::number_literals::NumberLiterals;
use super::text::Text;
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Rational;

/// The numbers of one model, by index. Each is a printed double, or an exact fraction `n/d`.
pub struct NumberReader<'a> {
    tokens: Vec<&'a str>,
    literals: NumberLiterals<'a>,
}

impl<'a> NumberReader<'a> {
    /// Creates a reader of the whitespace-separated numbers in `source`.
    pub fn new(source: &'a str) -> NumberReader<'a> {
        let tokens: Vec<_> = source.split_ascii_whitespace().collect();
        let literals = NumberLiterals::new(Text { file: 0, source }, tokens.iter().copied());
        NumberReader { tokens, literals }
    }

    /// Returns the exact value of the number at `index`.
    pub fn read_number(&mut self, index: usize) -> Result<Rational, Diagnostic> {
        let id = self.literals.parse_number(self.tokens[index])?;
        Ok(self.literals.use_value(id).clone())
    }

    /// Returns the exact value of the discount at `index`, which is 1 only if it is printed as 1.
    pub fn read_discount(&mut self, index: usize) -> Result<Rational, Diagnostic> {
        self.literals.parse_discount(self.tokens[index])
    }

    /// Returns the positive probabilities of `row`, whose entries are an item and the index of a
    /// number. A row of exact fractions must sum to exactly 1. `format_name` names it in errors.
    pub fn read_distribution<T>(
        &mut self,
        row: impl IntoIterator<Item = (T, usize)>,
        format_name: impl Fn() -> String,
    ) -> Result<Vec<(T, Rational)>, Diagnostic> {
        let add_name = |error: Diagnostic| Diagnostic {
            message: format!("in {}: {}", format_name(), error.message),
            ..error
        };
        let (mut entries, mut exact_sum) = (Vec::new(), Some(Rational::zero()));
        for (item, index) in row {
            let token = self.tokens[index];
            let id = self.literals.parse_probability(token).map_err(add_name)?;
            let is_exact = token.contains('/');
            if is_exact && token.starts_with('-') {
                let message = format!("the probability `{token}` is negative");
                return Err(add_name(Diagnostic::new(message)));
            }
            let value = &self.literals.get_literal(id).typed;
            exact_sum = exact_sum.filter(|_| is_exact).map(|sum| sum + value);
            entries.push((item, id));
        }
        if let Some(sum) = exact_sum.filter(|sum| !sum.is_one()) {
            return Err(Diagnostic::new(format!("{} sums to {sum}, not 1", format_name())));
        }
        self.literals.make_distribution(entries, Span::default(), format_name)
    }

    /// Describes where the values returned so far differ from the printed digits.
    pub fn list_assumptions(&self) -> Vec<String> {
        self.literals.list_assumptions()
    }
}
