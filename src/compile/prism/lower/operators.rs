//! Lowers the binary operators and the conditional of PRISM.

use super::expression::{Lowering, Typed, check_depth, check_type, make_comparison};
use crate::compile::ir::{IrNode, Op};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Relation;
use crate::syntax::prism::tree::{BinaryOperator, Expr, Type};
use crate::syntax::tree::Operator;

impl Lowering<'_> {
    pub fn lower_conditional(&mut self, exprs: &[Expr], span: Span) -> Result<Typed, Diagnostic> {
        let pairs = exprs.chunks_exact(2);
        let (branches, value_type) =
            self.lower_alike(pairs.clone().map(|pair| &pair[1]).chain(exprs.last()))?;
        let (mut conditions, mut operands) = (pairs.map(|pair| &pair[0]), Vec::new());
        for branch in branches {
            if let Some(condition) = conditions.next() {
                operands.push(self.lower_as(condition, Type::Bool)?);
            }
            operands.push(branch);
        }
        Ok((IrNode::new(Op::If, operands, span), value_type))
    }

    pub fn lower_chain(
        &mut self,
        first: &Expr,
        rest: &[(BinaryOperator, Expr)],
        span: Span,
    ) -> Result<Typed, Diagnostic> {
        let exprs = std::iter::once(first).chain(rest.iter().map(|(_, operand)| operand));
        match rest[0] {
            (BinaryOperator::Logic(connective), _) => {
                let operands = exprs.map(|expr| self.lower_as(expr, Type::Bool));
                let operands = operands.collect::<Result<_, _>>()?;
                Ok((IrNode::new(Op::Logic(connective), operands, span), Type::Bool))
            }
            (BinaryOperator::Arithmetic(Operator::Power), ref exponent) => {
                self.lower_power(first, exponent, span)
            }
            (BinaryOperator::Arithmetic(_), _) => {
                let (operands, value_type) = self.lower_alike(exprs)?;
                check_type(value_type, Type::Double, first.span)?;
                let operators = rest.iter().filter_map(|(operator, _)| match operator {
                    BinaryOperator::Arithmetic(operator) => Some(*operator),
                    _ => None,
                });
                let operators: Box<[Operator]> = operators.collect();
                let value_type =
                    if operators.contains(&Operator::Divide) { Type::Double } else { value_type };
                Ok((IrNode::new(Op::Arithmetic(operators), operands, span), value_type))
            }
            _ => self.lower_comparisons(first, rest),
        }
    }

    /// Lowers a left-associative chain of relations or of `<=>`.
    fn lower_comparisons(
        &mut self,
        first: &Expr,
        rest: &[(BinaryOperator, Expr)],
    ) -> Result<Typed, Diagnostic> {
        let ((mut left, mut left_type), mut span) = (self.lower_expression(first)?, first.span);
        for (operator, operand) in rest {
            let (relation, operand_type) = match *operator {
                BinaryOperator::Relation(relation @ (Relation::Equal | Relation::Unequal)) => {
                    (relation, if left_type == Type::Bool { Type::Bool } else { Type::Double })
                }
                BinaryOperator::Relation(relation) => (relation, Type::Double),
                _ => (Relation::Equal, Type::Bool),
            };
            check_type(left_type, operand_type, span)?;
            span = span.extend_to(operand.span);
            let right = self.lower_as(operand, operand_type)?;
            (left, left_type) = (make_comparison(left, relation, right, span), Type::Bool);
            check_depth(left.height, span)?;
        }
        Ok((left, left_type))
    }
}
