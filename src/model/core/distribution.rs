//! Validation and normalisation of probability distributions.

use num_traits::{One, Zero};

use super::{Stop, SymbolicMap, Value};
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Number, Rational, Relation};

/// Items with their probabilities, each positive throughout the cell.
pub type Weighted<T> = Vec<(T, Number)>;

/// The support of the table `value`, with its probabilities. Those of duplicate keys are summed.
pub fn read_distribution(value: &Value, cell: &Cell) -> Result<Weighted<Value>, Stop> {
    let Value::Table(table) = value else { return Err(value.make_type_error("a distribution")) };
    let mut probabilities = SymbolicMap::<Number>::default();
    let mut sum = Number::zero();
    for (key, probability) in table.all_entries() {
        let probability = probability.as_number()?;
        sum += probability;
        if is_positive_probability(probability, cell)? {
            *probabilities.entry(key.clone(), cell)? += probability;
        }
    }
    check_probability_sum(&sum, table.len(), cell)?;
    Ok(probabilities.into_iter().collect())
}

/// Whether `probability` is positive throughout `cell`. A negative value is an error.
#[inline]
pub fn is_positive_probability(probability: &Number, cell: &Cell) -> Result<bool, Stop> {
    if cell.holds(probability, Relation::Greater)? {
        Ok(true)
    } else if cell.is_zero(probability)? {
        Ok(false)
    } else {
        Err(Stop::invalid(format!("a probability is negative: {probability}")))
    }
}

/// Checks that `sum`, the sum of `count` probabilities, is 1 throughout `cell`.
#[inline]
pub fn check_probability_sum(sum: &Number, count: usize, cell: &Cell) -> Result<(), Stop> {
    if sum.is_one() || cell.compare(sum, Relation::Equal, &Number::one())? {
        return Ok(());
    }
    let diagnostic = Diagnostic::new(format!("the probabilities sum to {sum}, not 1"));
    let deviation = sum.as_rational().map(|sum| (sum - &Rational::one()).abs());
    Err(match deviation {
        Some(deviation) if deviation <= Rational::new(1, 50) => diagnostic.with_help(format!(
            "decimals are exact here; write a rounded probability as a fraction, such as 1/{}",
            count.max(3)
        )),
        _ => diagnostic,
    }
    .into())
}

/// Scales the positive `weights` to sum to 1, and returns their previous sum.
pub fn normalize<T>(weights: &mut [(T, Number)]) -> Number {
    if let [(_, only)] = weights {
        return std::mem::replace(only, Number::one());
    }
    let sum: Number = weights.iter().map(|(_, weight)| weight.clone()).sum();
    for (_, weight) in weights {
        *weight = &*weight / &sum;
    }
    sum
}
