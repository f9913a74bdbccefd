//! Membership in an upper-completed hull, by a linear program.

use num_traits::{One, Zero};

use crate::kernel::games::hull::{Goal, Membership, Point};
use crate::math::{Number, Relation};
use crate::model::{Context, Stop};
use crate::solve::simplex::{Constraint, Solution, maximize};

/// Maximises, over functions, the minimum margin by which a generator's expectation exceeds the
/// point's. If that margin is not positive, the dual values of the generators are the weights of a
/// mixture below the point.
pub fn solve_membership(goal: &Goal<'_>, context: &Context<'_>) -> Result<Membership, Stop> {
    // The unknowns are the function's values, then the margin as a difference of two nonnegative
    // unknowns.
    let (point, outcome_count, one) = (goal.point, goal.point.masses.len(), Number::one());
    let margin_constraint = |generator: &&Point| {
        let differences =
            point.masses.iter().zip(&generator.masses).map(|(own, other)| own - other);
        let weights = differences.chain([one.clone(), -&one]).collect();
        Constraint { weights, relation: Relation::AtMost, bound: &generator.offset - &point.offset }
    };
    let at_most_one = |outcome: usize| {
        let mut weights = vec![Number::zero(); outcome_count + 2];
        weights[outcome] = one.clone();
        Constraint { weights, relation: Relation::AtMost, bound: one.clone() }
    };
    context.budget.charge_memory(
        32 * (outcome_count as u64 + 2) * (outcome_count + goal.generators.len()) as u64,
    )?;
    let constraints =
        goal.generators.iter().map(margin_constraint).chain((0..outcome_count).map(at_most_one));
    let objective = [vec![Number::zero(); outcome_count], vec![one.clone(), -&one]].concat();
    let Solution::Optimal { point: mut function, mut duals } =
        maximize(&objective, &constraints.collect::<Vec<_>>(), context)?
    else {
        return Err(Stop::undecided("the solver found no optimum of a bounded linear program"));
    };
    let margin = function.split_off(outcome_count);
    duals.truncate(goal.generators.len());
    Ok(match context.cell.compare(&margin[0], Relation::Greater, &margin[1])? {
        true => Membership::Outside(function),
        false => Membership::Inside(duals),
    })
}
