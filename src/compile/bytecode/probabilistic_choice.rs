//! Probabilistic choice in the register VM.

use num_traits::{One, Zero};

use super::compound::as_unique_table;
use super::register_value::RegisterValue;
use super::vm::Vm;
use super::{DistributionOperand, Label, Register};
use crate::math::{Number, Rational};

/// The maximum number of outcomes. A step with more falls back to the interpreter, which charges
/// the budget incrementally.
const MAX_OUTCOMES: u64 = 100_000;

impl<'a> Vm<'a, '_> {
    /// Resumes at `continuation` for each outcome of `distribution`. `path_probability` is the
    /// probability before the draw, or `None` at the first draw.
    #[inline(never)]
    pub fn execute_sample(
        &mut self,
        destination: Register,
        distribution: &'a DistributionOperand,
        continuation: Label,
        path_probability: Option<&Number>,
    ) -> Option<()> {
        let visit_outcome = |vm: &mut Self, outcome: RegisterValue<'a>, probability: &Number| {
            vm.set_register(destination, outcome);
            vm.outcome_count += 1;
            match path_probability {
                _ if vm.outcome_count > MAX_OUTCOMES => None,
                _ if probability.is_zero() => Some(()),
                None => vm.execute_from(continuation, Some(probability)),
                Some(path_probability) => vm.execute_from(
                    continuation,
                    Some(&(path_probability * probability))
                        .filter(|probability| probability.word_count() == 1)
                        .map(Some)?,
                ),
            }
        };
        match *distribution {
            DistributionOperand::ConstantOutcomes(ref constants) => {
                constants.iter().try_for_each(|(outcome, probability)| {
                    visit_outcome(self, RegisterValue::from_value(outcome), probability)
                })
            }
            DistributionOperand::RegisterOutcomes(ref registers) => {
                registers.iter().try_for_each(|(outcome, probability)| {
                    visit_outcome(self, self.get_register(*outcome), probability)
                })
            }
            DistributionOperand::RegisterPairs(ref entries) => {
                check_probabilities(
                    entries.iter().map(|(_, probability)| self.get_register(*probability)),
                )?;
                entries.iter().try_for_each(|&(outcome, probability)| {
                    visit_outcome(
                        self,
                        self.get_register(outcome),
                        &self.get_register(probability).to_rational()?.into(),
                    )
                })
            }
            DistributionOperand::Bernoulli(probability) => {
                let true_probability = self.get_register(probability).to_rational()?;
                let (numerator, denominator) = true_probability
                    .as_small()
                    .filter(|(numerator, denominator)| (0..=*denominator).contains(numerator))?;
                visit_outcome(self, RegisterValue::Bool(true), &true_probability.into())?;
                visit_outcome(
                    self,
                    RegisterValue::Bool(false),
                    &Rational::from_lowest_terms(denominator - numerator, denominator).into(),
                )
            }
            DistributionOperand::UniformRange(first, last) => {
                let (RegisterValue::Integer(first), RegisterValue::Integer(last)) =
                    (self.get_register(first), self.get_register(last))
                else {
                    return None;
                };
                let width = last
                    .checked_sub(first)
                    .filter(|width| (0..MAX_OUTCOMES as i64).contains(width))?;
                let uniform_probability = Number::ratio(1, width + 1);
                (first..=last).try_for_each(|outcome| {
                    visit_outcome(self, RegisterValue::Integer(outcome), &uniform_probability)
                })
            }
            DistributionOperand::Table(table) => {
                let table = as_unique_table(self.get_register(table))?;
                check_probabilities(
                    table.iter().map(|(_, probability)| RegisterValue::from_value(probability)),
                )?;
                table.iter().try_for_each(|(outcome, probability)| {
                    visit_outcome(
                        self,
                        RegisterValue::from_value(outcome),
                        probability.as_number().ok()?,
                    )
                })
            }
        }
    }
}

/// Checks that `probabilities` are non-negative and sum to 1.
fn check_probabilities<'a>(
    mut probabilities: impl Iterator<Item = RegisterValue<'a>>,
) -> Option<()> {
    let add = |sum: Rational, probability: RegisterValue<'_>| {
        Some(sum + probability.to_rational().filter(|probability| probability.sign().is_ge())?)
            .filter(|sum| sum.as_small().is_some())
    };
    probabilities.try_fold(Rational::zero(), add)?.is_one().then_some(())
}
