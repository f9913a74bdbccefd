//! Exact linear programming, with signs decided in the context's cell.
//!
//! It is not trusted: each caller outside `solve` checks its result. It is here so that an analysis
//! can run it with no prover, and so get a result that does not depend on a certificate.
//!
//! In a single-point cell, the result is the solution for the basis that is optimal at that point,
//! as functions of the parameters.

mod tableau;
#[cfg(test)]
mod tests;

use crate::math::{Number, Relation};
use crate::model::{Context, Stop};
use tableau::Tableau;

/// The constraint that the weighted sum of the unknowns satisfies `relation` with `bound`.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// One weight for each unknown.
    pub weights: Vec<Number>,
    /// `AtMost`, `Equal` or `AtLeast`.
    pub relation: Relation,
    /// The right-hand side.
    pub bound: Number,
}

/// The result of a linear program.
#[derive(Clone, Debug, PartialEq)]
pub enum Solution {
    /// The maximum is attained.
    Optimal {
        /// The unknowns that attain it.
        point: Vec<Number>,
        /// The dual value y of each constraint: yA ≥ c, and yb is the maximum. It is at least 0 for
        /// `AtMost`, and at most 0 for `AtLeast`.
        duals: Vec<Number>,
    },
    /// No point satisfies the constraints. The multipliers y, with the signs of dual values, have
    /// yA ≥ 0 and yb < 0.
    Infeasible(Vec<Number>),
    /// The objective is unbounded above.
    Unbounded,
}

/// Maximises the dot product of `objective` and the nonnegative unknowns, subject to `constraints`.
pub fn maximize(
    objective: &[Number],
    constraints: &[Constraint],
    context: &Context<'_>,
) -> Result<Solution, Stop> {
    let mut tableau = Tableau::new(objective.len(), constraints, context)?;
    if !tableau.find_feasible_basis(context)? {
        return Ok(Solution::Infeasible(tableau.extract_duals()));
    }
    Ok(match tableau.optimize(objective, context)? {
        true => Solution::Optimal {
            point: tableau.extract_point(objective.len()),
            duals: tableau.extract_duals(),
        },
        false => Solution::Unbounded,
    })
}
