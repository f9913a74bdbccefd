//! Solvers for maximin certificates.

mod approximate_response;
mod column_generation;

use num_traits::One;

use super::simplex::{Constraint, Solution, maximize};
use crate::kernel::maximin::{Certificate, Goal, Hull};
use crate::math::{Number, Relation};
use crate::model::{Context, Stop};

/// Finds a certificate for `goal`. The cell of `context` must be a single point.
pub fn find_certificate(goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
    match goal {
        Goal::Saddle(mdp) => column_generation::find_saddle_point(mdp, context),
        Goal::Hull(hull) => solve_membership(hull, context),
    }
}

/// Solves for the weights of a convex combination. If there are none, the Farkas multipliers define
/// a separating function.
fn solve_membership(hull: &Hull<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
    let equation = |weights, bound| Constraint { weights, relation: Relation::Equal, bound };
    let coordinate = |(index, bound): (usize, &Number)| {
        equation(hull.vertices.iter().map(|vertex| vertex[index].clone()).collect(), bound.clone())
    };
    let mut constraints: Vec<Constraint> = hull.point.iter().enumerate().map(coordinate).collect();
    constraints.push(equation(vec![Number::one(); hull.vertices.len()], Number::one()));
    match maximize(&vec![Number::default(); hull.vertices.len()], &constraints, context)? {
        Solution::Optimal { point, .. } => Ok(Certificate::Inside(point)),
        Solution::Infeasible(mut multipliers) => {
            multipliers.pop();
            Ok(Certificate::Outside(multipliers))
        }
        Solution::Unbounded => {
            Err(Stop::undecided("the solver reported a feasibility problem as unbounded"))
        }
    }
}
