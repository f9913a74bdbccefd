//! The best feasible mixture of given columns. The simplex method is not trusted, so its result is
//! checked here.

use num_traits::{One, Zero};

use super::problem::Column;
use crate::kernel::compute_dot_product;
use crate::kernel::simplex::{Constraint, Solution, maximize};
use crate::math::{Number, Relation};
use crate::model::{Context, Stop};

/// A solution of the master problem, with a solution (λ, z) of its dual.
pub(super) struct MasterSolution {
    /// The weight of each column, or `None` if no mixture is feasible.
    pub mixture: Option<Vec<Number>>,
    /// λ, with one multiplier for each limit.
    pub multipliers: Vec<Number>,
    /// z, an upper bound on each column's score - λ · costs. Without a mixture, the score is omitted.
    pub threshold: Number,
}

/// The best mixture of `columns` whose expected costs are at most `limits`.
pub(super) fn solve_master_problem(
    columns: &[Column],
    limits: &[Number],
    context: &Context<'_>,
) -> Result<MasterSolution, Stop> {
    let list_totals =
        |index: usize| columns.iter().map(|column| column.totals[index].clone()).collect();
    let make_constraint = |(index, limit): (usize, &Number)| Constraint {
        weights: list_totals(index + 1),
        relation: Relation::AtMost,
        bound: limit.clone(),
    };
    let mut constraints: Vec<Constraint> = limits.iter().enumerate().map(make_constraint).collect();
    let weights = vec![Number::one(); columns.len()];
    constraints.push(Constraint { weights, relation: Relation::Equal, bound: Number::one() });
    let scores: Vec<Number> = list_totals(0);
    let (mixture, mut multipliers) =
        match context.budget.with_temporary_memory(|| maximize(&scores, &constraints, context))? {
            Solution::Optimal { point, duals } => (Some(point), duals),
            Solution::Infeasible(duals) => (None, duals),
            Solution::Unbounded => return Err(make_rejection("the score is unbounded")),
        };
    let threshold = multipliers.pop().unwrap_or_default();
    let solution = MasterSolution { mixture, multipliers, threshold };
    check_master_solution(&solution, columns, limits, context)?;
    Ok(solution)
}

/// Checks `solution` throughout the cell.
///
/// Theorem (weak duality): if λ ≥ 0 and z bounds each column's score - λ · costs, then no feasible
/// mixture has a score above λ · limits + z, so one with that score is optimal. If z bounds each
/// -λ · costs and λ · limits + z < 0, then no mixture is feasible.
fn check_master_solution(
    MasterSolution { mixture, multipliers, threshold }: &MasterSolution,
    columns: &[Column],
    limits: &[Number],
    context: &Context<'_>,
) -> Result<(), Stop> {
    let (cell, zero) = (context.cell, &Number::zero());
    let require_relation = |left: &Number, relation, right: &Number, violation: &str| {
        context
            .budget
            .charge_work(20 * columns.len().max(limits.len()) as u64 * left.word_count())?;
        cell.compare(left, relation, right)?.then_some(()).ok_or_else(|| make_rejection(violation))
    };
    if multipliers.len() != limits.len()
        || mixture.as_ref().is_some_and(|weights| weights.len() != columns.len())
    {
        return Err(make_rejection("the number of weights or multipliers is wrong"));
    }
    for number in mixture.iter().flatten().chain(multipliers).chain([threshold]) {
        require_relation(&number.denominator(), Relation::Unequal, zero, "a denominator is 0")?;
    }
    for multiplier in multipliers {
        require_relation(multiplier, Relation::AtLeast, zero, "a multiplier is negative")?;
    }
    for Column { totals, .. } in columns {
        let score = if mixture.is_some() { &totals[0] } else { zero };
        let payoff = score - compute_dot_product(multipliers, &totals[1..]);
        require_relation(&payoff, Relation::AtMost, threshold, "a policy exceeds the dual bound")?;
    }
    let dual_value = &(compute_dot_product(multipliers, limits) + threshold);
    let Some(weights) = mixture else {
        return require_relation(
            dual_value,
            Relation::Less,
            zero,
            "the dual value is not negative",
        );
    };
    for weight in weights {
        require_relation(weight, Relation::AtLeast, zero, "a weight is negative")?;
    }
    let sum: Number = weights.iter().sum();
    require_relation(&sum, Relation::Equal, &Number::one(), "the weights do not sum to 1")?;
    let compute_total = |index: usize| {
        compute_dot_product(weights, columns.iter().map(|column| &column.totals[index]))
    };
    for (index, limit) in limits.iter().enumerate() {
        require_relation(
            &compute_total(index + 1),
            Relation::AtMost,
            limit,
            "a cost exceeds its limit",
        )?;
    }
    require_relation(
        &compute_total(0),
        Relation::Equal,
        dual_value,
        "the primal and dual values differ",
    )
}

fn make_rejection(violation: &str) -> Stop {
    Stop::undecided(format!("the result of the simplex method was rejected: {violation}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Cell;
    use crate::model::Budget;

    fn make_halves(numerators: &[i64]) -> Vec<Number> {
        numerators.iter().map(|&numerator| Number::ratio(numerator, 2)).collect()
    }

    /// Checks a solution for two columns with (score, cost) = (0, 1) and (2, 3). Each argument is in
    /// units of 1/2. Returns the message of the rejection.
    fn find_rejection(
        limit: i64,
        mixture: Option<&[i64]>,
        multipliers: &[i64],
        threshold: i64,
    ) -> Option<String> {
        let columns = [[0, 2], [4, 6]]
            .map(|totals| Column { totals: make_halves(&totals), choices: Vec::new() });
        let solution = MasterSolution {
            mixture: mixture.map(make_halves),
            multipliers: make_halves(multipliers),
            threshold: Number::ratio(threshold, 2),
        };
        let (cell, budget) = (Cell::default(), Budget::default());
        let context = &Context::new(&cell, &budget);
        match check_master_solution(&solution, &columns, &make_halves(&[limit]), context) {
            Ok(()) => None,
            Err(Stop::Undecided(reason)) => Some(reason.message.clone()),
            Err(stop) => panic!("expected a rejection, found {stop:?}"),
        }
    }

    #[test]
    fn valid_solutions_are_accepted() {
        assert_eq!(find_rejection(4, Some(&[1, 1]), &[2], -2), None);
        assert_eq!(find_rejection(1, None, &[2], -2), None);
    }

    #[test]
    fn each_invalid_solution_is_rejected() {
        for (actual, expected) in [
            (find_rejection(4, Some(&[2]), &[2], -2), "the number of weights"),
            (find_rejection(4, Some(&[1, 1]), &[], -2), "the number of weights"),
            (find_rejection(4, Some(&[1, 1]), &[-2], 10), "a multiplier is negative"),
            (find_rejection(4, Some(&[1, 1]), &[0], 2), "exceeds the dual bound"),
            (find_rejection(8, Some(&[-1, 3]), &[2], -2), "a weight is negative"),
            (find_rejection(4, Some(&[0, 1]), &[2], -2), "do not sum to 1"),
            (find_rejection(4, Some(&[0, 2]), &[0], 4), "exceeds its limit"),
            (find_rejection(4, Some(&[2, 0]), &[2], -2), "values differ"),
            (find_rejection(8, None, &[-2], 6), "a multiplier is negative"),
            (find_rejection(4, None, &[2], -6), "exceeds the dual bound"),
            (find_rejection(2, None, &[2], -2), "is not negative"),
        ] {
            assert!(
                actual.as_ref().is_some_and(|message| message.contains(expected)),
                "{expected}: {actual:?}"
            );
        }
    }

    #[test]
    fn threshold_with_a_pole_in_the_cell_is_rejected() {
        let point = crate::math::Bound::Closed(0.into());
        let param = crate::math::Param { name: "p".into(), low: point.clone(), high: point };
        let (cell, budget) = (Cell::from_params(vec![param]), Budget::default());
        let threshold = Number::from_variable(&cell.variable(0)).reciprocal();
        let solution = MasterSolution { mixture: None, multipliers: Vec::new(), threshold };
        let result = check_master_solution(&solution, &[], &[], &Context::new(&cell, &budget));
        assert!(format!("{result:?}").contains("a denominator is 0"), "{result:?}");
    }
}
