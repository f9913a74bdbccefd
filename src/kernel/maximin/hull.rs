//! Whether a point lies in the convex hull of others.

use super::{
    Certificate, Goal, Rejection, check_distribution, compute_dot_product, request_certificate,
};
use crate::kernel::weights::has_pole;
use crate::kernel::{Fact, Failure, Prover, get_checking_context, require_condition};
use crate::math::{Number, Relation};
use crate::model::{Context, Stop};

/// A point and the vertices of a hull, all of the same dimension.
pub struct Hull<'a> {
    /// The point.
    pub point: &'a [Number],
    /// The vertices. There may be none.
    pub vertices: Vec<&'a [Number]>,
}

/// Whether the point lies in the hull.
#[derive(Clone, Debug, PartialEq)]
pub enum Membership {
    /// It is the convex combination of the vertices with these weights.
    Inside(Vec<Number>),
    /// The linear function with these coefficients is less at the point than at every vertex.
    Outside(Vec<Number>),
}

/// Requests a membership certificate for `hull` from `prover`, and checks it.
pub fn prove_membership(
    hull: &Hull<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Membership>, Stop> {
    let certificate = request_certificate(prover, &Goal::Hull(hull), context)?;
    Ok(check_membership(hull, certificate, context)?)
}

/// Checks `certificate`. A convex combination is checked by evaluating it. A linear function that
/// is less at the point than at every vertex is less there than at every convex combination, so the
/// point is outside the hull.
pub fn check_membership(
    hull: &Hull<'_>,
    certificate: Certificate,
    context: &Context<'_>,
) -> Result<Fact<Membership>, Failure<Rejection>> {
    let mut coordinates = hull.vertices.iter().copied().flatten().chain(hull.point);
    let context = &get_checking_context(coordinates.all(Number::is_constant), context);
    context.budget.charge_work(30 * (hull.point.len() * hull.vertices.len()) as u64)?;
    match certificate {
        Certificate::Inside(weights) if weights.len() == hull.vertices.len() => {
            check_distribution(&weights, context)?;
            for (index, coordinate) in hull.point.iter().enumerate() {
                let mixed = compute_dot_product(
                    &weights,
                    hull.vertices.iter().map(|vertex| &vertex[index]),
                );
                let is_equal = context.cell.compare(&mixed, Relation::Equal, coordinate)?;
                require_condition(is_equal, Rejection::CoordinateMismatch(index))?;
            }
            Ok(Fact(Membership::Inside(weights)))
        }
        Certificate::Outside(function) if function.len() == hull.point.len() => {
            for coefficient in &function {
                require_condition(!has_pole(coefficient, context)?, Rejection::Pole)?;
            }
            let at_point = compute_dot_product(&function, hull.point);
            for (index, &vertex) in hull.vertices.iter().enumerate() {
                let at_vertex = compute_dot_product(&function, vertex);
                let separates = context.cell.compare(&at_point, Relation::Less, &at_vertex)?;
                require_condition(separates, Rejection::NotSeparated(index))?;
            }
            Ok(Fact(Membership::Outside(function)))
        }
        _ => Err(Failure::Rejected(Rejection::Malformed)),
    }
}
