//! Sums over paths whose weights are not negative, but need not be probabilities.

use num_traits::{One, Zero};

use super::{Certificate, Goal, Optimum, Rejection, bellman, charge_for_values};
use crate::kernel::elimination::{Equation, PathSums, sum_paths};
use crate::kernel::{self, Failure, Prover, get_checking_context, require_condition};
use crate::math::{Number, Unreduced};
use crate::model::{Context, MdpBuilder, NodeId, Sense, SparseMdp, Stop};

/// A system of at most this many equations is solved by elimination.
const MAX_ELIMINATION_SIZE: usize = 32;
/// The prover may use one part in this many of the remaining budget.
const BUDGET_DIVISOR: u64 = 2;

/// [`sum_paths`], from certificates if `equations` are many and have no parameter. Elimination
/// decides a system for which `prover` has none, such as a singular one.
///
/// Theorem: if the spectral radius of A is below 1, then x = 1 + Ax has one solution, which is
/// positive. Conversely, a positive solution has Ax < x, so the spectral radius is below 1.
pub(crate) fn prove_path_sums(
    equations: Vec<Equation>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<PathSums, Stop> {
    let is_constant = |equation: &Equation| {
        equation.constant.is_constant() && equation.coefficients.values().all(Number::is_constant)
    };
    if equations.len() > MAX_ELIMINATION_SIZE && equations.iter().all(is_constant) {
        let result = context.budget.with_sub_budget(BUDGET_DIVISOR, |budget| {
            request_path_sums(&equations, prover, &Context { budget, ..*context })
        });
        if !matches!(result, Err(Stop::Undecided(_))) {
            return result;
        }
    }
    sum_paths(equations, context)
}

fn request_path_sums(
    equations: &[Equation],
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<PathSums, Stop> {
    let solve = |get_constant: fn(&Equation) -> Number| -> Result<Vec<Unreduced>, Stop> {
        let graph = &build_graph(equations, get_constant, context)?;
        let goal = Goal { graph, discount: &Number::one(), sense: Sense::Reward };
        match kernel::request_certificate(prover, kernel::Goal::ExpectedReturn(&goal), context)? {
            kernel::Certificate::ExpectedReturn(certificate) => {
                Ok(check_equations(&goal, certificate, context)?)
            }
            _ => Err(kernel::make_wrong_family_error()),
        }
    };
    let total_weights = solve(|_| Number::one())?;
    if let Some(index) =
        total_weights.iter().position(|weight| !weight.sign().is_some_and(|sign| sign.is_gt()))
    {
        return Ok(PathSums::Divergent { node: NodeId::new(index), cycle_weight: None });
    }
    let sums = solve(|equation| equation.constant.clone())?;
    context
        .budget
        .charge_work(sums.iter().map(|sum| sum.word_count().saturating_pow(2) / 16).sum())?;
    Ok(PathSums::Finite(sums.iter().map(Unreduced::to_reduced).collect()))
}

/// The graph whose Bellman equations are `equations`, with the constants `get_constant`.
fn build_graph(
    equations: &[Equation],
    get_constant: fn(&Equation) -> Number,
    context: &Context<'_>,
) -> Result<SparseMdp, Stop> {
    let mut builder = MdpBuilder::default();
    for equation in equations {
        context.budget.charge_work(30 * (1 + equation.coefficients.len() as u64))?;
        let edges = equation.coefficients.iter().filter(|(_, weight)| !weight.is_zero());
        builder.add_outcomes(
            &get_constant(equation),
            edges.map(|(node, weight)| (*node, weight.clone())),
            true,
        );
        builder.finish_choice(0);
        builder.finish_node();
    }
    Ok(builder.into_mdp())
}

/// Checks that `certificate` holds constants that solve the Bellman equations of the chain of `goal`.
fn check_equations(
    goal: &Goal<'_>,
    certificate: Certificate,
    context: &Context<'_>,
) -> Result<Vec<Unreduced>, Failure<Rejection>> {
    let Certificate::Optimum { values, .. } = certificate else {
        return Err(Failure::Rejected(Rejection::Malformed));
    };
    let is_constant = values.iter().all(|value| value.sign().is_some());
    require_condition(
        is_constant && values.len() == goal.graph.node_count(),
        Rejection::Malformed,
    )?;
    charge_for_values(&values, context.budget)?;
    let (policy, is_divergent) = (goal.graph.all_choices().collect(), vec![false; values.len()]);
    let optimum = Optimum { values, policy, is_divergent, discount: Number::one() };
    bellman::check_bellman(goal, &optimum, &get_checking_context(true, context))?;
    Ok(optimum.values)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Cell;
    use crate::model::Budget;

    /// The rejection of `certificate` for the equation x = 1 + 2x, if there is one.
    fn find_rejection(certificate: Certificate) -> Option<Rejection> {
        let (cell, budget) = (Cell::default(), Budget::default());
        let context = &Context::new(&cell, &budget);
        let equation =
            Equation { constant: 1.into(), coefficients: [(NodeId::new(0), 2.into())].into() };
        let graph =
            &build_graph(&[equation], |equation| equation.constant.clone(), context).unwrap();
        let goal = Goal { graph, discount: &Number::one(), sense: Sense::Reward };
        match check_equations(&goal, certificate, context) {
            Ok(_) => None,
            Err(Failure::Rejected(rejection)) => Some(rejection),
            Err(Failure::Stopped(stop)) => panic!("{stop}"),
        }
    }

    fn create_certificate(values: &[i64]) -> Certificate {
        let values: Vec<_> =
            values.iter().map(|&value| Unreduced::from(&Number::from(value))).collect();
        Certificate::Optimum { policy: vec![0; values.len()], values }
    }

    #[test]
    fn only_the_solution_is_accepted() {
        assert_eq!(find_rejection(create_certificate(&[-1])), None);
        assert!(matches!(
            find_rejection(create_certificate(&[1])),
            Some(Rejection::NotAttained { .. })
        ));
        for certificate in
            [create_certificate(&[-1, -1]), Certificate::Divergence { class: Vec::new() }]
        {
            assert_eq!(find_rejection(certificate), Some(Rejection::Malformed));
        }
    }
}
