//! Size and depth limits on input and evaluation.

use std::cell::Cell;

use crate::math::{MAX_DIGITS, Number};
use crate::model::{Budget, Stop, Value};

/// The maximum size of a file, in bytes.
pub const MAX_FILE_BYTES: u64 = 32 << 20;
/// The maximum nesting depth of imports.
pub const MAX_IMPORT_DEPTH: usize = 32;
/// The maximum height of an expression, including the functions that it calls.
pub const MAX_EXPRESSION_HEIGHT: u32 = 400;
/// The maximum number of expression nodes of a PRISM model or property, with its formulas and
/// renamed modules expanded.
pub const MAX_PRISM_NODES: usize = 4_000_000;
/// The maximum nesting depth of the operators and filters of a PRISM property.
pub const MAX_PRISM_OPERATOR_DEPTH: u32 = 32;
/// The maximum number of variables of a PRISM model.
pub const MAX_PRISM_VARIABLES: usize = 10_000;
/// The maximum number of items in a value, including nested items.
pub const MAX_ITEMS: u64 = 10_000_000;
/// The maximum exponent of a parameter.
pub const MAX_DEGREE: u64 = 10_000;
/// The maximum number of draws on one execution path of a body.
pub const MAX_SAMPLES_PER_PATH: u32 = 200;
/// The maximum number of execution paths in one run of a body.
pub const MAX_PATHS: u64 = 4_000_000;
/// The maximum bit length of a numerator or a denominator.
pub const MAX_BITS: u64 = MAX_DIGITS as u64 * 3322 / 1000;
/// The maximum nesting depth of a value.
const MAX_VALUE_DEPTH: u32 = 200;
/// The maximum total recursion depth of nested `let`s, queries and draws. This depth fits a 2 MiB
/// stack, even in a debug build.
const MAX_RECURSION_DEPTH: u32 = 1800;

/// The error for a number with more than [`MAX_BITS`] bits.
pub fn make_digit_limit_error() -> Stop {
    Stop::invalid(format!("this number would have more than {MAX_DIGITS} digits"))
}

/// The error for a value with more than [`MAX_ITEMS`] items.
pub fn make_item_limit_error() -> Stop {
    Stop::invalid(format!("this value would contain more than {MAX_ITEMS} items"))
}

/// Returns `number`, or an error if it is a rational with more than [`MAX_BITS`] bits.
#[inline]
pub fn check_bit_limit(number: Number) -> Result<Number, Stop> {
    match number.as_rational() {
        Some(rational) if rational.as_small().is_none() && rational.bits() > MAX_BITS => {
            Err(make_digit_limit_error())
        }
        _ => Ok(number),
    }
}

/// Counts the items of a value under construction.
#[derive(Default)]
pub struct ItemCounter(u64);

impl ItemCounter {
    /// Counts `item` and its nested items, and charges `budget` for them.
    #[inline]
    pub fn add(&mut self, item: &Value, budget: &Budget) -> Result<(), Stop> {
        let previous_count = self.0;
        self.add_at_depth(item, 1)?;
        budget.charge_work(2 * (self.0 - previous_count))
    }

    /// The number of items counted.
    pub fn count(&self) -> u64 {
        self.0
    }

    fn add_at_depth(&mut self, item: &Value, depth: u32) -> Result<(), Stop> {
        self.0 += if let Value::Number(number) = item { number.word_count() } else { 1 };
        if self.0 > MAX_ITEMS {
            return Err(make_item_limit_error());
        } else if depth > MAX_VALUE_DEPTH {
            return Err(Stop::invalid(format!(
                "this value is nested more than {MAX_VALUE_DEPTH} levels deep"
            )));
        }
        let mut add_child = |child| self.add_at_depth(child, depth + 1);
        match item {
            Value::Tuple(items) | Value::List(items) => items.iter().try_for_each(add_child),
            Value::Table(table) => table
                .all_entries()
                .try_for_each(|(key, value)| add_child(key).and_then(|()| add_child(value))),
            Value::Object(object) => object
                .recipe()
                .arguments
                .iter()
                .chain(&object.recipe().captures)
                .try_for_each(add_child),
            _ => Ok(()),
        }
    }
}

/// Calls `task` with the thread's recursion depth increased by `added_depth`. Fails if the depth
/// would exceed [`MAX_RECURSION_DEPTH`].
pub fn with_recursion_depth<T>(
    added_depth: u32,
    task: impl FnOnce() -> Result<T, Stop>,
) -> Result<T, Stop> {
    thread_local!(static RECURSION_DEPTH: Cell<u32> = const { Cell::new(0) });
    let previous_depth = RECURSION_DEPTH.get();
    if previous_depth + added_depth > MAX_RECURSION_DEPTH {
        return Err(Stop::invalid(
            "the chain of dependent definitions exceeds the recursion limit",
        ));
    }
    RECURSION_DEPTH.set(previous_depth + added_depth);
    let result = task();
    RECURSION_DEPTH.set(previous_depth);
    result
}
