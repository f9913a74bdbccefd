//! Classifies the operands of a comparison, so that a proof does not restate them.

use super::Interpreter;
use crate::compile::built_in::BuiltIn;
use crate::compile::ir::{Global, IrNode, Op};
use crate::model::{OperandKind, Value};
use crate::syntax::tree::Operator;

impl Interpreter<'_> {
    /// The kind of the operand `node`, which evaluated to `value`.
    pub(super) fn classify_operand(&self, node: &IrNode, value: &Value) -> OperandKind {
        match (&node.op, value) {
            (Op::Global(Global::Param(_)), _) => OperandKind::Literal,
            // A top-level operand is printed as its constructor call, and a nested one by its name.
            (Op::Global(Global::Let(_)), Value::Object(object))
                if !object.recipe().arguments.is_empty()
                    || object.recipe().declaration.is_none() =>
            {
                OperandKind::Computed
            }
            _ if is_number_literal(node) => OperandKind::Literal,
            _ if is_formula(node) => OperandKind::Formula,
            _ if self.is_constructor(node, value) => OperandKind::Literal,
            _ => OperandKind::Computed,
        }
    }

    /// Whether `node` only assembles `value` from literals, formulas and named objects.
    fn is_constructor(&self, node: &IrNode, value: &Value) -> bool {
        let is_constructed = |(node, value)| self.is_constructor(node, value);
        match (&node.op, value) {
            (Op::Constant(_), _) => true,
            (Op::Range, _) => node.operands.iter().all(is_formula),
            (Op::Tuple | Op::List, Value::Tuple(items) | Value::List(items)) => {
                node.operands.iter().zip(items.iter()).all(is_constructed)
            }
            (Op::Table, Value::Table(table)) => {
                let elements = table.all_entries().flat_map(|(key, value)| [key, value]);
                node.operands.iter().zip(elements).all(is_constructed)
            }
            (
                Op::Global(Global::Let(_)) | Op::BuiltIn(_) | Op::Instantiate(_),
                Value::Object(object),
            ) => node.operands.iter().zip(&object.recipe().arguments).all(is_constructed),
            (Op::Query(query_index, _), Value::Object(object)) => {
                *object.recipe().name == *self.globals.queries()[*query_index].name
            }
            _ => is_formula(node),
        }
    }
}

/// Whether `node` is a number literal, or the negation or quotient of such literals.
fn is_number_literal(node: &IrNode) -> bool {
    match &node.op {
        Op::Constant(value) => matches!(value, Value::Number(_) | Value::Real(_)),
        Op::Negate => is_number_literal(&node.operands[0]),
        Op::Arithmetic(operators) if **operators == [Operator::Divide] => {
            node.operands.iter().all(is_number_literal)
        }
        _ => false,
    }
}

/// Whether `node` applies only arithmetic, `sqrt`, `ln` and `exp` to number literals and parameters.
fn is_formula(node: &IrNode) -> bool {
    match &node.op {
        Op::Global(Global::Param(_)) => true,
        Op::Negate
        | Op::Arithmetic(_)
        | Op::BuiltIn(BuiltIn::Sqrt | BuiltIn::Ln | BuiltIn::Exp) => {
            node.operands.iter().all(is_formula)
        }
        _ => is_number_literal(node),
    }
}
