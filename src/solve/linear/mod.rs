//! Exact solutions of x = b + Ax, where A is a substochastic matrix under which every run
//! terminates.
//!
//! Each equation is scaled to integer coefficients, and each block of unknowns has one denominator.
//! A few unknowns of a block, its *tear variables*, determine the rest by substitution (`tearing`).
//! They are computed by fraction-free elimination when they are few (`bareiss`), and otherwise by
//! modular arithmetic: p-adic lifting for constants (`dixon`), power series for one parameter
//! (`series`).

mod bareiss;
mod dixon;
mod field;
mod radix;
mod rational_reconstruction;
mod recurrence;
mod series;
mod sparse_lu;
mod tearing;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use num_traits::{One, Zero};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::math::{Multivariate, Number, Unreduced};
use crate::model::{Budget, Context, Stop};
pub(super) use sparse_lu::{Arithmetic, LuFactors, MatrixRow};
use tearing::Tearing;

/// With at most this many tear variables, elimination is faster than lifting.
const LIFTING_THRESHOLD: usize = 3;
/// With at most this many unknowns, elimination is faster than power series.
const POWER_SERIES_THRESHOLD: usize = 6;

/// One equation: its unknown is `constant` plus the weighted sum of the unknowns in `terms`.
#[derive(Clone, Debug, Default)]
pub struct Equation {
    /// The constant.
    pub constant: Number,
    /// Unknowns with their weights. Each occurs once.
    pub terms: Vec<(usize, Number)>,
}

/// The nonzero entries of a matrix row, each with its column.
type Row = Vec<(usize, Multivariate)>;

/// A square system with integer coefficients: each row times the unknowns equals its right-hand
/// side.
struct Block {
    rows: Vec<Row>,
    right_sides: Vec<Multivariate>,
}

/// Values of some unknowns, over one denominator.
struct Solution {
    numerators: Vec<Multivariate>,
    denominator: Multivariate,
}

fn make_singular_error() -> Stop {
    Stop::undecided("a linear system is singular")
}

/// Solves the system, in lowest terms.
pub fn solve_system(equations: Vec<Equation>, context: &Context<'_>) -> Result<Vec<Number>, Stop> {
    let reduce = |value: &Unreduced| {
        context.budget.charge_work(20 * value.word_count())?;
        Ok(value.to_reduced())
    };
    solve_unreduced(equations.into_iter(), context.budget)?.iter().map(reduce).collect()
}

/// Solves the system, with one denominator for each strongly connected component.
pub fn solve_unreduced(
    equations: impl Iterator<Item = Equation>,
    budget: &Budget,
) -> Result<Vec<Unreduced>, Stop> {
    let (rows, right_sides): (Vec<_>, Vec<_>) = equations.enumerate().map(to_integer_row).unzip();
    budget.charge_work(rows.iter().map(|row| 100 + 40 * row.len() as u64).sum())?;
    let system = Block { rows, right_sides };
    let entries = system.rows.iter().flatten().map(|(_, entry)| entry);
    let variables: BTreeSet<_> =
        entries.chain(&system.right_sides).flat_map(|e| e.variables()).collect();
    if let (Some(variable), 1) = (variables.first(), variables.len())
        && system.rows.len() > POWER_SERIES_THRESHOLD
    {
        let tearing = Tearing::new(&system.rows);
        let tear_variables =
            series::solve_tear_variables(&system, variable, &tearing.tear_variables, budget)?;
        let solution = tearing.substitute_remaining(&system, tear_variables, budget)?;
        return Ok(Unreduced::from_numerators(solution.numerators, solution.denominator));
    }
    solve_by_components(system, budget)
}

/// `equation` with its unknowns moved to the left side, multiplied by its least common denominator.
fn to_integer_row((unknown, equation): (usize, Equation)) -> (Row, Multivariate) {
    let (mut columns, mut numbers) = (vec![unknown], vec![Number::one()]);
    for (column, weight) in equation.terms {
        if column == unknown {
            numbers[0] -= weight;
        } else {
            columns.push(column);
            numbers.push(-weight);
        }
    }
    numbers.push(equation.constant);
    let (mut entries, _) = Number::clear_denominators(&numbers);
    let right_side = entries.pop().unwrap_or_default();
    (columns.into_iter().zip(entries).filter(|(_, entry)| !entry.is_zero()).collect(), right_side)
}

/// The strongly connected components of `count` nodes, in reverse topological order.
pub(super) fn find_components<I: Iterator<Item = usize>>(
    count: usize,
    successors: impl Fn(usize) -> I,
) -> Vec<Vec<usize>> {
    let mut graph = DiGraph::<(), ()>::with_capacity(count, 3 * count);
    (0..count).for_each(|_| _ = graph.add_node(()));
    for node in 0..count {
        for next in successors(node).filter(|&next| next != node) {
            graph.add_edge(NodeIndex::new(node), NodeIndex::new(next), ());
        }
    }
    let indices = |nodes: Vec<NodeIndex>| nodes.into_iter().map(NodeIndex::index).collect();
    kosaraju_scc(&graph).into_iter().map(indices).collect()
}

fn solve_by_components(mut system: Block, budget: &Budget) -> Result<Vec<Unreduced>, Stop> {
    let (count, one) = (system.rows.len(), Unreduced::from(Multivariate::one()));
    let (mut values, mut local_indices) = (vec![Unreduced::default(); count], vec![None; count]);
    for members in find_components(count, |row| system.rows[row].iter().map(|(column, _)| *column))
    {
        members
            .iter()
            .enumerate()
            .for_each(|(local_index, &member)| local_indices[member] = Some(local_index));
        let (mut rows, mut right_sides) = (Vec::new(), Vec::new());
        for &member in &members {
            let (mut row, mut known) = (Row::new(), Vec::new());
            for (column, entry) in std::mem::take(&mut system.rows[member]) {
                match local_indices[column] {
                    Some(local_index) => row.push((local_index, entry)),
                    None => known.push((-entry, &values[column])),
                }
            }
            budget.charge_work(known.iter().map(|(_, value)| 50 + 2 * value.word_count()).sum())?;
            let terms = known.iter().map(|(weight, value)| (weight, *value));
            right_sides.push(Unreduced::compute_linear_combination(
                terms.chain([(&system.right_sides[member], &one)]),
            ));
            rows.push(row);
        }
        for (&member, value) in members.iter().zip(solve_component(rows, right_sides, budget)?) {
            (values[member], local_indices[member]) = (value, None);
        }
    }
    Ok(values)
}

fn solve_component(
    rows: Vec<Row>,
    mut right_sides: Vec<Unreduced>,
    budget: &Budget,
) -> Result<Vec<Unreduced>, Stop> {
    if let [row] = &rows[..] {
        let (_, pivot) = row.first().ok_or_else(make_singular_error)?;
        let value = right_sides.remove(0).divide_and_cancel(pivot);
        budget.charge_memory(64 + 8 * value.word_count())?;
        return Ok(vec![value]);
    } else if right_sides.iter().all(Unreduced::is_zero) {
        return Ok(right_sides);
    }
    let (right_sides, scale) = Unreduced::to_common_denominator(right_sides);
    let (tearing, block) = (Tearing::new(&rows), Block { rows, right_sides });
    let integers = dixon::IntegerSystem::from_block(&block)
        .filter(|_| tearing.tear_variables.len() > LIFTING_THRESHOLD);
    let tear_variables = match integers {
        Some(integers) => integers.solve_tear_variables(&tearing.tear_variables, budget)?,
        None => bareiss::solve_tear_variables(&block, &tearing, budget)?,
    };
    let Solution { numerators, denominator } =
        tearing.substitute_remaining(&block, tear_variables, budget)?;
    Ok(Unreduced::from_numerators(numerators, denominator * scale))
}
