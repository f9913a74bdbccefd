//! Evaluates literals during resolution, so that a large table is never stored as expression nodes.

use num_traits::Zero;

use crate::compile::ir::{IrNode, Op};
use crate::diagnostic::Span;
use crate::math::Cell;
use crate::model::{Table, Value};
use crate::syntax::tree::Operator;

/// Builds the node for `op` on `operands`, or a constant if the expression is a literal.
pub fn make_folded_node(op: Op, operands: Vec<IrNode>, span: Span) -> IrNode {
    match evaluate_literal(&op, &operands) {
        Some(value) => IrNode::new_constant(value, span),
        None => IrNode::new(op, operands, span),
    }
}

fn evaluate_literal(op: &Op, operands: &[IrNode]) -> Option<Value> {
    operands.iter().all(|operand| operand.as_constant().is_some()).then_some(())?;
    let get_constant = |node: &IrNode| node.as_constant().expect("all are constant").clone();
    let as_small_rational = |node: &IrNode| match node.as_constant()? {
        Value::Number(number) => number.as_rational().filter(|it| it.as_small().is_some()).cloned(),
        _ => None,
    };
    Some(match (op, operands) {
        (Op::Tuple, items) => Value::tuple(items.iter().map(get_constant)),
        (Op::List, items) => Value::list(items.iter().map(get_constant)),
        (Op::Table, entries) => {
            let mut table = Table::with_capacity(entries.len() / 2);
            for entry in entries.chunks_exact(2) {
                let key = Some(get_constant(&entry[0])).filter(Value::is_constant)?;
                table.push(key, get_constant(&entry[1]), Cell::without_params()).ok()?;
            }
            table.into()
        }
        (Op::Negate, [number]) => (-as_small_rational(number)?).into(),
        (Op::Arithmetic(operators), [numerator, denominator])
            if operators[0] == Operator::Divide =>
        {
            (as_small_rational(numerator)?
                / as_small_rational(denominator).filter(|denominator| !denominator.is_zero())?)
            .into()
        }
        _ => return None,
    })
}
