//! A graph's numbers multiplied by their common denominator, so that polynomial arithmetic needs no
//! gcd.

use num_traits::One;

use crate::math::Number;
use crate::model::{Budget, SparseMdp, Stop, estimate_arithmetic_work, estimate_number_bytes};

/// The maximum size of a denominator that is cleared, in words.
const MAX_DENOMINATOR_WORDS: u64 = 2;

pub(super) struct ClearedNumbers {
    /// A positive integer: the common constant denominator if it is small enough, and otherwise 1.
    pub denominator: Number,
    /// The graph's numbers, times `denominator`.
    numbers: Vec<Number>,
}

impl ClearedNumbers {
    pub fn new(graph: &SparseMdp, budget: &Budget) -> Result<ClearedNumbers, Stop> {
        budget.charge_work(
            graph.numbers().map(|number| 2 * estimate_arithmetic_work(number)).sum(),
        )?;
        budget.charge_memory(graph.numbers().map(estimate_number_bytes).sum())?;
        let extend = |common: Number, number: &Number| {
            let common = get_constant_denominator(&(&common * number)) * common;
            (common.word_count() <= MAX_DENOMINATOR_WORDS).then_some(common)
        };
        let denominator = graph.numbers().try_fold(Number::one(), extend).unwrap_or(Number::one());
        let numbers = graph.numbers().map(|number| number * &denominator).collect();
        Ok(ClearedNumbers { denominator, numbers })
    }

    pub fn number(&self, index: u32) -> &Number {
        &self.numbers[index as usize]
    }
}

/// The denominator of `number` if it is constant, which is positive, and otherwise 1.
pub(super) fn get_constant_denominator(number: &Number) -> Number {
    Some(number.denominator()).filter(Number::is_constant).unwrap_or(Number::one())
}
