//! Operations on real and algebraic numbers that depend on a cell, or fail as a sign query does.

mod algebraic;
mod arithmetic;
mod comparison;
mod elementary;
