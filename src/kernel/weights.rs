//! Validation of the weight lists in certificates.

use num_traits::{One, Zero};

use crate::math::{Number, Relation};
use crate::model::{Context, Stop};

/// Why a list of weights is not a probability distribution.
pub(super) enum DistributionError {
    Pole,
    Negative(Number),
    Sum(Number),
}

/// The dot product of `weights` and `values`.
pub fn compute_dot_product<'a>(
    weights: &[Number],
    values: impl IntoIterator<Item = &'a Number>,
) -> Number {
    weights.iter().zip(values).map(|(weight, value)| weight * value).sum()
}

/// Whether `number`, from a certificate, is undefined in the cell. Cancellation in later arithmetic
/// would hide the pole.
pub(super) fn has_pole(number: &Number, context: &Context<'_>) -> Result<bool, Stop> {
    Ok(context.cell.is_zero(&number.denominator())?)
}

/// The reason why `weights` is not a probability distribution throughout the cell, or `None` if it
/// is one.
pub(super) fn find_distribution_error<'a>(
    weights: impl IntoIterator<Item = &'a Number>,
    context: &Context<'_>,
) -> Result<Option<DistributionError>, Stop> {
    let mut sum = Number::zero();
    for weight in weights {
        if has_pole(weight, context)? {
            return Ok(Some(DistributionError::Pole));
        }
        if context.cell.holds(weight, Relation::Less)? {
            return Ok(Some(DistributionError::Negative(weight.clone())));
        }
        sum += weight;
        context.budget.charge_work(20 * sum.word_count() + sum.word_count().pow(2))?;
    }
    let is_one = context.cell.compare(&sum, Relation::Equal, &Number::one())?;
    Ok((!is_one).then_some(DistributionError::Sum(sum)))
}
