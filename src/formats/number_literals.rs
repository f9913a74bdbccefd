//! The number literals of a model file, and their exact values.

use std::cell::Cell;
use std::num::IntErrorKind::{NegOverflow, PosOverflow};

use num_traits::{One, Zero};
use rustc_hash::FxHashMap;

use super::doubles::{find_short_fraction, get_rounding_error};
use super::limits::MAX_DIGITS;
use super::text::{Text, quote_excerpt};
use crate::diagnostic::Diagnostic;
use crate::math::Rational;

/// A literal's index in [`NumberLiterals`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LiteralId(u32);

pub(super) struct Literal<'a> {
    pub token: &'a str,
    /// The value of the digits as typed.
    pub typed: Rational,
    /// The bound on the rounding error, if this is a printed double.
    pub error: Option<Rational>,
    /// The short fraction that replaces `typed`.
    pub fraction: Option<Rational>,
    /// Whether the assumptions already list a replacement of `typed`.
    is_reported: Cell<bool>,
}

impl<'a> Literal<'a> {
    fn new(token: &'a str, typed: Rational, error: Option<Rational>) -> Literal<'a> {
        let fraction = error.as_ref().and_then(|error| find_short_fraction(&typed, error));
        Literal { token, typed, error, fraction, is_reported: Cell::new(false) }
    }

    pub fn value(&self) -> &Rational {
        self.fraction.as_ref().unwrap_or(&self.typed)
    }
}

/// Returns the value of the literal `token` in a file with no other number, if it is well formed.
pub fn read_literal(token: &str) -> Option<Rational> {
    parse_literal(token).ok().map(|literal| literal.value().clone())
}

/// The number of times that a rule was applied, and a description of the first.
#[derive(Default)]
pub(super) struct RuleUsage {
    count: Cell<usize>,
    first: std::cell::OnceCell<String>,
}

impl RuleUsage {
    pub fn record(&self, describe: impl FnOnce() -> String) {
        self.first.get_or_init(describe);
        self.count.set(self.count.get() + 1);
    }

    fn format_assumption(&self, rule: &str) -> Option<String> {
        let first = self.first.get()?;
        Some(match self.count.get() {
            1 => format!("{rule}: {first}"),
            count => format!("{rule}: {first}, and {} more", count - 1),
        })
    }
}

/// The literals of one file, each parsed once, and the assumptions made in reading them.
pub struct NumberLiterals<'a> {
    text: Text<'a>,
    ids: FxHashMap<&'a str, LiteralId>,
    literals: Vec<Literal<'a>>,
    /// The file's literals in ascending order. Empty if none is a printed double.
    sorted_ids: Vec<LiteralId>,
    replaced_doubles: RuleUsage,
    pub(super) rescaled_rows: RuleUsage,
}

impl<'a> NumberLiterals<'a> {
    /// Parses the numbers among `tokens`, which are all the tokens of `text`. A double stays as
    /// typed if its short fraction would reverse its order with another number.
    pub fn new(text: Text<'a>, tokens: impl Iterator<Item = &'a str>) -> NumberLiterals<'a> {
        let (ids, literals, sorted_ids, replaced_doubles, rescaled_rows) = Default::default();
        let mut table =
            NumberLiterals { text, ids, literals, sorted_ids, replaced_doubles, rescaled_rows };
        for token in tokens.filter(|token| looks_like_a_number(token)) {
            // The reader reports a malformed number when it reaches it.
            table.parse_number(token).ok();
        }
        if table.literals.iter().any(|literal| literal.error.is_some()) {
            table.restore_order();
        }
        table
    }

    /// Parses a `token` of the text as a number.
    pub fn parse_number(&mut self, token: &'a str) -> Result<LiteralId, Diagnostic> {
        if let Some(&id) = self.ids.get(token) {
            return Ok(id);
        }
        let literal = parse_literal(token)
            .map_err(|diagnostic| diagnostic.with_span(self.text.span(token)))?;
        let id = self.add_literal(literal);
        self.ids.insert(token, id);
        Ok(id)
    }

    /// Parses a number that is not negative, or is negative by rounding error only.
    pub fn parse_probability(&mut self, token: &'a str) -> Result<LiteralId, Diagnostic> {
        let id = self.parse_number(token)?;
        let literal = self.get_literal(id);
        if literal.typed.sign().is_ge() {
            return Ok(id);
        } else if literal.typed < Rational::new(-1, 1 << 50) {
            let message = format!("the probability {} is negative", quote_excerpt(token));
            return Err(self.text.make_error(token, message));
        }
        self.record_replacement(literal, &Rational::zero());
        Ok(self.add_literal(Literal::new("", Rational::zero(), None)))
    }

    /// Parses a number from 0 to 1. It is 1 only if typed as 1.
    pub fn parse_discount(&mut self, token: &'a str) -> Result<Rational, Diagnostic> {
        let id = self.parse_number(token)?;
        let literal = self.get_literal(id);
        if literal.typed.sign().is_lt() || literal.typed > Rational::one() {
            let message = format!("the discount {} is not between 0 and 1", quote_excerpt(token));
            return Err(self.text.make_error(token, message));
        }
        Ok(if literal.value().is_one() { &literal.typed } else { self.use_value(id) }.clone())
    }

    /// Adds the probability of each of `count` equally likely outcomes.
    pub fn add_uniform_probability(&mut self, count: usize) -> LiteralId {
        self.add_literal(Literal::new("", Rational::from(count).reciprocal(), None))
    }

    /// Returns the value of a literal, and records an assumption if it is not the typed one.
    pub fn use_value(&self, id: LiteralId) -> &Rational {
        let literal = self.get_literal(id);
        self.record_replacement(literal, literal.value());
        literal.value()
    }

    pub fn is_zero(&self, id: LiteralId) -> bool {
        self.get_literal(id).typed.is_zero()
    }

    /// Describes where the model differs from the digits in the file.
    pub fn list_assumptions(&self) -> Vec<String> {
        let rules = [
            (
                &self.replaced_doubles,
                "a printed double is read as the short fraction within its rounding error",
            ),
            (&self.rescaled_rows, "a row within 1e-5 of 1 is divided by its sum"),
        ];
        rules.iter().filter_map(|(usage, rule)| usage.format_assumption(rule)).collect()
    }

    pub(super) fn get_literal(&self, id: LiteralId) -> &Literal<'a> {
        &self.literals[id.0 as usize]
    }

    /// Records that the model holds `value` for `literal`, unless that is its typed value.
    pub(super) fn record_replacement(&self, literal: &Literal<'_>, value: &Rational) {
        if *value != literal.typed && !literal.is_reported.replace(true) {
            self.replaced_doubles.record(|| format!("{} is {value}", literal.token));
        }
    }

    /// Whether a number of the file is typed strictly between `first` and `second`.
    pub(super) fn has_literal_between(&self, first: &Rational, second: &Rational) -> bool {
        let (low, high) = (first.min(second), first.max(second));
        let index = self.sorted_ids.partition_point(|&id| self.get_literal(id).typed <= *low);
        self.sorted_ids.get(index).is_some_and(|&id| self.get_literal(id).typed < *high)
    }

    /// Drops short fractions until the values are in the same order as the typed numbers.
    fn restore_order(&mut self) {
        let mut ids: Vec<_> = (0..self.literals.len() as u32).map(LiteralId).collect();
        ids.sort_by_key(|&id| &self.get_literal(id).typed);
        let mut index = 1;
        while let Some(&[lower, upper]) = ids.get(index - 1..=index) {
            if self.get_literal(lower).value() <= self.get_literal(upper).value() {
                index += 1;
            } else {
                self.literals[lower.0 as usize].fraction = None;
                self.literals[upper.0 as usize].fraction = None;
                index = (index - 1).max(1);
            }
        }
        self.sorted_ids = ids;
    }

    fn add_literal(&mut self, literal: Literal<'a>) -> LiteralId {
        self.literals.push(literal);
        LiteralId(self.literals.len() as u32 - 1)
    }
}

/// Whether `token` has the characters of a number, whatever its size.
pub fn looks_like_a_number(token: &str) -> bool {
    let unsigned = token.trim_start_matches(['+', '-']).trim_start().trim_start_matches('.');
    unsigned.starts_with(|first: char| first.is_ascii_digit())
        && unsigned.bytes().all(|byte| byte.is_ascii_digit() || b"+-.,/eE".contains(&byte))
}

/// Parses `token`, in which whitespace may follow the sign.
fn parse_literal(token: &str) -> Result<Literal<'_>, Diagnostic> {
    let make_error =
        || Diagnostic::new(format!("expected a number, found {}", quote_excerpt(token)));
    if !looks_like_a_number(token) {
        return Err(make_error());
    } else if token.contains(',') {
        return Err(make_error().with_help("write a decimal point, not a decimal comma"));
    } else if token.contains('/') && token.contains(['e', 'E']) {
        return Err(make_error());
    }
    let (mantissa, exponent) = token.split_once(['e', 'E']).unwrap_or((token, "0"));
    let shift = match exponent.parse::<i32>() {
        Ok(exponent) => exponent.unsigned_abs() as usize,
        Err(error) if matches!(error.kind(), PosOverflow | NegOverflow) => MAX_DIGITS,
        Err(_) => return Err(make_error()),
    };
    if mantissa.len() + shift > MAX_DIGITS {
        return Err(Diagnostic::new(format!("this number has more than {MAX_DIGITS} digits")));
    }
    let typed: Rational =
        token.replace(char::is_whitespace, "").parse().map_err(|_| make_error())?;
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    let significant_digits = if token.contains('/') { "" } else { digits.trim_matches('0') };
    let error = get_rounding_error(&typed, significant_digits);
    Ok(Literal::new(token, typed, error))
}
