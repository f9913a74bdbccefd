//! Static bounds on the payoff of a step, by interval arithmetic.

use num_traits::Zero;

use crate::compile::ir::{IrNode, IrRoutine, Op, Opcode};
use crate::math::{Cell, Number, Relation};
use crate::model::{Stop, Value};
use crate::syntax::tree::Operator;

/// A closed interval: its lower and upper bounds.
type NumberRange = (Number, Number);

/// Bounds the payoff of `step`, if each payoff statement has bounds and is outside all loops. The
/// observation adds one of `observation_payoffs`.
pub fn compute_payoff_range<'n>(
    step: &IrRoutine,
    observation_payoffs: impl Iterator<Item = &'n Number>,
    cell: &Cell,
) -> Result<Option<NumberRange>, Stop> {
    let (mut low, mut high) = compute_hull(observation_payoffs, cell)?;
    for (instruction, in_loop) in
        step.iter_with_loop_flags().filter(|(it, _)| matches!(it.opcode, Opcode::AddPayoff))
    {
        let (false, Some((min, max))) = (in_loop, compute_range(&instruction.operand, cell)?)
        else {
            return Ok(None);
        };
        // An execution path may skip the statement.
        let (min, max) = compute_hull([&Number::zero(), &min, &max].into_iter(), cell)?;
        (low, high) = (low + min, high + max);
    }
    Ok(Some((low, high)))
}

/// An interval that contains the value of `node` for all values of the variables.
fn compute_range(node: &IrNode, cell: &Cell) -> Result<Option<NumberRange>, Stop> {
    Ok(match &node.op {
        Op::Constant(Value::Number(number)) => Some((number.clone(), number.clone())),
        Op::Negate => compute_range(&node.operands[0], cell)?.map(|(low, high)| (-high, -low)),
        Op::If => {
            let mut endpoints = Vec::new();
            for branch in node.operands.chunks(2).flat_map(<[IrNode]>::last) {
                let Some((low, high)) = compute_range(branch, cell)? else { return Ok(None) };
                endpoints.extend([low, high]);
            }
            Some(compute_hull(endpoints.iter(), cell)?)
        }
        Op::Arithmetic(operators) => {
            let mut left = compute_range(&node.operands[0], cell)?;
            for (&operator, right) in operators.iter().zip(&node.operands[1..]) {
                let Some(right) = compute_range(right, cell)? else { return Ok(None) };
                left = combine_ranges(left, operator, right, cell)?;
            }
            left
        }
        Op::Index => {
            // A key that is missing from a distribution reads as 0.
            let zero = Number::zero();
            let mut entries = vec![&zero];
            let is_numeric_constant = find_indexed_constant(node)
                .is_some_and(|constant| collect_numbers(constant, &mut entries));
            is_numeric_constant.then(|| compute_hull(entries.into_iter(), cell)).transpose()?
        }
        _ => None,
    })
}

/// Applies `operator` to two intervals. A remainder is bounded even if the dividend `left` is not.
fn combine_ranges(
    left: Option<NumberRange>,
    operator: Operator,
    (c, d): NumberRange,
    cell: &Cell,
) -> Result<Option<NumberRange>, Stop> {
    let is_positive = || cell.compare(&c, Relation::Greater, &Number::zero());
    let endpoints = match (left, operator) {
        (_, Operator::Modulo) if is_positive()? => vec![Number::zero(), d],
        (Some((a, b)), Operator::Add) => vec![a + c, b + d],
        (Some((a, b)), Operator::Subtract) => vec![a - d, b - c],
        (Some((a, b)), Operator::Multiply) => vec![&a * &c, &a * &d, &b * &c, &b * &d],
        (Some((a, b)), Operator::Divide) if is_positive()? => {
            vec![&a / &c, &a / &d, &b / &c, &b / &d]
        }
        _ => return Ok(None),
    };
    compute_hull(endpoints.iter(), cell).map(Some)
}

/// The constant `t` of `t[i][j]`.
fn find_indexed_constant(node: &IrNode) -> Option<&Value> {
    match node.op {
        Op::Index => find_indexed_constant(&node.operands[0]),
        _ => node.as_constant(),
    }
}

/// Appends the leaves of `value` to `entries`, and returns whether all of them are numbers.
fn collect_numbers<'v>(value: &'v Value, entries: &mut Vec<&'v Number>) -> bool {
    match value {
        Value::Number(entry) => {
            entries.push(entry);
            true
        }
        Value::List(items) | Value::Tuple(items) => {
            items.iter().all(|item| collect_numbers(item, entries))
        }
        Value::Table(table) => table.iter().all(|(_, item)| collect_numbers(item, entries)),
        _ => false,
    }
}

/// The minimum and maximum of `numbers`, or `(0, 0)` if there are none.
fn compute_hull<'n>(
    mut numbers: impl Iterator<Item = &'n Number>,
    cell: &Cell,
) -> Result<NumberRange, Stop> {
    let Some(first) = numbers.next() else { return Ok(Default::default()) };
    let (mut low, mut high) = (first, first);
    for number in numbers {
        if cell.compare(number, Relation::Less, low)? {
            low = number;
        } else if cell.compare(number, Relation::Greater, high)? {
            high = number;
        }
    }
    Ok((low.clone(), high.clone()))
}
