//! Gaussian elimination, for computations that use no prover: the returns of a Markov chain, and
//! sums over weighted paths.

use std::collections::BTreeMap;

use num_traits::{One, Zero};

use crate::math::{Number, Relation};
use crate::model::{ChoiceId, Context, NodeId, SparseMdp, Stop};

/// The equation `value = constant + sum(coefficient * value of the key)` for one node.
#[derive(Default)]
pub(crate) struct Equation {
    pub constant: Number,
    pub coefficients: BTreeMap<NodeId, Number>,
}

/// The result of [`sum_paths`].
pub(crate) enum PathSums {
    /// The sum from each node.
    Finite(Vec<Number>),
    /// The paths from `node` have an infinite total weight. If there is a `cycle_weight`, it is at
    /// least 1, and the paths that first return to `node` have at least that total weight.
    Divergent { node: NodeId, cycle_weight: Option<Number> },
}

/// The discounted return from each node of a closed `graph`, when each node takes `choices[node]`.
/// A node in `fixed_values` has the value given there. Returns `None` if `discount` is 1 and a
/// recurrent class pays.
///
/// With the recurrent classes fixed at 0, the remaining matrix has spectral radius below 1
/// throughout the cell, so no pivot is 0.
pub(crate) fn evaluate_chain(
    graph: &SparseMdp,
    choices: &[ChoiceId],
    discount: &Number,
    mut fixed_values: BTreeMap<NodeId, Number>,
    context: &Context<'_>,
) -> Result<Option<Vec<Number>>, Stop> {
    if discount.is_one() {
        let owners = graph.choice_sources();
        let is_chosen = |choice: ChoiceId| choices[owners[choice]] == choice;
        let is_recurrent = graph.find_end_components(is_chosen, context.budget)?;
        for choice in choices.iter().copied().filter(|&choice| is_recurrent[choice]) {
            if graph.choice(choice).has_payoff {
                return Ok(None);
            }
            fixed_values.insert(owners[choice], Number::zero());
        }
    }
    let mut eliminated = BTreeMap::new();
    for node in graph.expanded_nodes().rev() {
        let (choice, mut equation) = (choices[node], Equation::default());
        if let Some(value) = fixed_values.remove(&node) {
            equation.constant = value;
        } else {
            equation.constant = graph.payoff(choice).clone();
            for edge in graph.edges(choice) {
                equation
                    .coefficients
                    .insert(edge.target, discount * graph.number(edge.probability));
            }
        }
        let cycle_weight = equation.eliminate_higher_nodes(node, &eliminated, context)?;
        eliminated.insert(node, equation.solve_cycle(&cycle_weight, context)?);
    }
    substitute_solutions(eliminated, context).map(Some)
}

/// Sums the series b + Ab + A²b + ..., where x = b + Ax is the system `equations`, and no
/// coefficient is negative.
///
/// Theorem: the spectral radius of a non-negative matrix A is below 1 exactly when every pivot of
/// I - A is positive. The series then converges absolutely, to the unique solution.
pub(super) fn sum_paths(equations: Vec<Equation>, context: &Context<'_>) -> Result<PathSums, Stop> {
    let mut eliminated = BTreeMap::new();
    for (node, mut equation) in NodeId::range(0..equations.len()).zip(equations).rev() {
        let cycle_weight = equation.eliminate_higher_nodes(node, &eliminated, context)?;
        if context.cell.compare(&cycle_weight, Relation::AtLeast, &Number::one())? {
            return Ok(PathSums::Divergent { node, cycle_weight: Some(cycle_weight) });
        }
        eliminated.insert(node, equation.solve_cycle(&cycle_weight, context)?);
    }
    substitute_solutions(eliminated, context).map(PathSums::Finite)
}

/// Solves the `eliminated` equations, each of which refers to lower nodes only.
fn substitute_solutions(
    eliminated: BTreeMap<NodeId, Equation>,
    context: &Context<'_>,
) -> Result<Vec<Number>, Stop> {
    let mut values: Vec<Number> = Vec::new();
    for Equation { mut constant, coefficients } in eliminated.into_values() {
        for (node, coefficient) in coefficients {
            add_product(&mut constant, &coefficient, &values[node], context)?;
        }
        values.push(constant);
    }
    Ok(values)
}

impl Equation {
    /// Substitutes the `eliminated` equations of the nodes above `node`. Then removes and returns
    /// the coefficient of `node`.
    fn eliminate_higher_nodes(
        &mut self,
        node: NodeId,
        eliminated: &BTreeMap<NodeId, Equation>,
        context: &Context<'_>,
    ) -> Result<Number, Stop> {
        while let Some(last) = self.coefficients.last_entry().filter(|last| *last.key() > node) {
            let (higher_node, factor) = last.remove_entry();
            self.add_multiple(&eliminated[&higher_node], &factor, context)?;
        }
        Ok(self.coefficients.remove(&node).unwrap_or_default())
    }

    /// The equation divided by the pivot, 1 - `cycle_weight`.
    fn solve_cycle(&self, cycle_weight: &Number, context: &Context<'_>) -> Result<Equation, Stop> {
        context.budget.charge_memory(64 * (1 + self.coefficients.len() as u64))?;
        let mut solved = Equation::default();
        solved.add_multiple(self, &(Number::one() - cycle_weight).reciprocal(), context)?;
        Ok(solved)
    }

    fn add_multiple(
        &mut self,
        other: &Equation,
        factor: &Number,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        for (node, coefficient) in &other.coefficients {
            add_product(self.coefficients.entry(*node).or_default(), factor, coefficient, context)?;
        }
        add_product(&mut self.constant, factor, &other.constant, context)
    }
}

/// Adds `left * right` to `sum`, and charges the budget by the size of the result.
pub(crate) fn add_product(
    sum: &mut Number,
    left: &Number,
    right: &Number,
    context: &Context<'_>,
) -> Result<(), Stop> {
    *sum += left * right;
    context.budget.charge_work(40 * sum.word_count() + sum.word_count().pow(2))
}
