//! The direction of a one-sided limit, an endpoint or a rounding.

/// A side of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    /// Immediately below the number.
    Below,
    /// Immediately above the number.
    Above,
}
