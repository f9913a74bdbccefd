//! Converts a row of probability literals to an exact distribution.

use num_traits::{One, Zero};

use super::doubles::{find_short_fraction, get_difference_error, is_cancellation_residue};
use super::limits::MAX_SUM_BITS;
use super::number_literals::{Literal, LiteralId, NumberLiterals};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Rational;

/// The sum of a row may differ from 1 by the reciprocal of this.
const INVERSE_TOLERANCE: i64 = 100_000;

impl NumberLiterals<'_> {
    /// Returns the positive probabilities of `row`, which sum to 1. `format_name` and `span`
    /// identify the row in messages.
    ///
    /// The first reading that sums to 1 is used: short fractions, typed digits, or short fractions
    /// within the error of `1 - p`. If none does, the first is divided by its sum.
    pub fn make_distribution<T>(
        &self,
        mut row: Vec<(T, LiteralId)>,
        span: Span,
        format_name: impl Fn() -> String,
    ) -> Result<Vec<(T, Rational)>, Diagnostic> {
        row.retain(|&(_, id)| !self.is_zero(id));
        let literals: Vec<_> = row.iter().map(|&(_, id)| self.get_literal(id)).collect();
        let mut values: Vec<_> = literals.iter().map(|literal| literal.value().clone()).collect();
        let mut sum = compute_sum(&values).ok_or_else(|| {
            let message =
                format!("the sum of {} needs more than {MAX_SUM_BITS} bits", format_name());
            Diagnostic::new(message).with_span(span)
        })?;
        if !sum.is_one() {
            let typed = literals.iter().map(|literal| literal.typed.clone()).collect();
            let exact = keep_normalized(typed).or_else(|| self.recover_differences(&literals));
            if let Some(exact) = exact {
                (values, sum) = (exact, Rational::one());
            } else if (&sum - Rational::one()).abs() > Rational::new(1, INVERSE_TOLERANCE) {
                let message = format!("{} sums to {}, not 1", format_name(), sum.to_decimal(12));
                return Err(Diagnostic::new(message).with_span(span));
            } else {
                self.rescaled_rows
                    .record(|| format!("{} sums to {}", format_name(), sum.to_decimal(20)));
            }
        }
        for (literal, value) in literals.iter().zip(&values) {
            self.record_replacement(literal, value);
        }
        let entries = row.into_iter().zip(values).filter(|(_, value)| !value.is_zero());
        Ok(entries.map(|((item, _), value)| (item, value / &sum)).collect())
    }

    /// Reads the doubles of a row with the absolute error of `1 - p`, which in `(1 - p) / 3` can
    /// be many units of the last digit. One literal, perhaps repeated, may be the row's remainder.
    /// Returns `None` unless the result sums to 1 and passes no other number of the file.
    fn recover_differences(&self, literals: &[&Literal<'_>]) -> Option<Vec<Rational>> {
        let error = get_difference_error();
        let (mut values, mut remainder_literal) = (Vec::new(), None);
        for literal in literals {
            let is_resolved = literal.error.is_none() || literal.fraction.is_some();
            let value = match is_resolved {
                true => Some(literal.value().clone()),
                false => find_short_fraction(&literal.typed, &error),
            };
            if value.is_none() && *remainder_literal.get_or_insert(&literal.typed) != &literal.typed
            {
                return None;
            }
            values.push(value);
        }
        let mut remainder = Rational::zero();
        if let Some(typed) = remainder_literal {
            let count = Rational::from(values.iter().filter(|value| value.is_none()).count());
            remainder = (Rational::one() - compute_sum(values.iter().flatten())?) / &count;
            let is_possible = remainder.sign().is_gt()
                || (remainder.is_zero()
                    && is_cancellation_residue(&(typed * &count), values.iter().flatten()));
            if !is_possible || (&remainder - typed).abs() > error {
                return None;
            }
        }
        let values: Vec<_> = values.into_iter().map(|it| it.unwrap_or(remainder.clone())).collect();
        let keeps_order = literals.iter().zip(&values).all(|(literal, value)| {
            value == literal.value() || !self.has_literal_between(&literal.typed, value)
        });
        keep_normalized(values).filter(|_| keeps_order)
    }
}

/// Returns `values` if they sum to 1.
fn keep_normalized(values: Vec<Rational>) -> Option<Vec<Rational>> {
    compute_sum(&values)?.is_one().then_some(values)
}

/// Returns the sum of `terms`, or `None` if a partial sum exceeds [`MAX_SUM_BITS`].
fn compute_sum<'a>(terms: impl IntoIterator<Item = &'a Rational>) -> Option<Rational> {
    terms.into_iter().try_fold(Rational::zero(), |sum, term| {
        Some(sum + term).filter(|sum| sum.bits() <= MAX_SUM_BITS)
    })
}
