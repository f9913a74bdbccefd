//! The value of a state, which is reduced to lowest terms only if it is printed exactly.

use crate::math::{Rational, Real, Unreduced};

/// A quotient of more machine words than this is slow to reduce, and too long to read.
const MAX_REDUCED_WORDS: u64 = 64;
/// The number of leading bits of the numerator and of the denominator in an approximation.
const LEADING_BITS: u64 = 96;

/// The optimal value of a state.
#[derive(Clone, Debug)]
pub enum StateValue {
    /// In lowest terms.
    Reduced(Real),
    /// A long unreduced fraction, as the kernel checked it.
    Unreduced(Unreduced),
}

impl StateValue {
    pub(super) fn to_exact(&self) -> Real {
        match self {
            StateValue::Reduced(value) => value.clone(),
            StateValue::Unreduced(quotient) => quotient.to_reduced().into(),
        }
    }

    /// Returns the value, or an approximation with far more correct digits than a decimal displays.
    pub(super) fn to_approximate(&self) -> Real {
        let StateValue::Unreduced(quotient) = self else { return self.to_exact() };
        let parts = [quotient.numerator(), quotient.denominator()].map(|part| part.as_constant());
        let [Some(numerator), Some(denominator)] = parts else { return self.to_exact() };
        let [numerator_shift, denominator_shift] =
            [numerator, denominator].map(|part| part.bits().saturating_sub(LEADING_BITS));
        let scale = Rational::from(2).pow(numerator_shift as i64 - denominator_shift as i64);
        (Rational::from_parts(numerator >> numerator_shift, denominator >> denominator_shift)
            * scale)
            .into()
    }
}

impl From<Unreduced> for StateValue {
    fn from(quotient: Unreduced) -> StateValue {
        match quotient.is_zero() || quotient.word_count() <= MAX_REDUCED_WORDS {
            true => StateValue::Reduced(quotient.to_reduced().into()),
            false => StateValue::Unreduced(quotient),
        }
    }
}

impl PartialEq for StateValue {
    fn eq(&self, other: &StateValue) -> bool {
        self.to_exact() == other.to_exact()
    }
}
