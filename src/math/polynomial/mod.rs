//! Polynomials with integer coefficients, in one variable and in several.

mod bernstein;
mod dense;
mod factor;
mod gcd;
mod multivariate;
mod resultant;
mod univariate;

pub(super) use bernstein::{
    compute_bernstein_coefficients, estimate_bernstein_cost, substitute_affine,
};
pub use multivariate::{Multivariate, Variable};
pub use univariate::Polynomial;
