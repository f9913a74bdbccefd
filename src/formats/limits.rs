//! Size limits of a model file.

/// States, actions or observations that a file may declare.
pub const MAX_COUNT: usize = 1_000_000;
/// States times actions.
pub const MAX_ROWS: usize = 5_000_000;
/// Probabilities that one table sets, with its wildcards expanded.
pub const MAX_ENTRIES: usize = 20_000_000;
/// Digits of one number, counting those that its exponent stands for.
pub const MAX_DIGITS: usize = 500;
/// Bits of the sum of one row.
pub const MAX_SUM_BITS: u64 = 100_000;
