//! Lowers the built-in functions of PRISM.

use super::expression::{Lowering, Typed, check_type, make_comparison};
use crate::compile::built_in::BuiltIn;
use crate::compile::ir::{IrNode, Op};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::{Rational, Relation};
use crate::model::Value;
use crate::syntax::prism::make_unsupported_error;
use crate::syntax::prism::tree::{Expr, Type};
use crate::syntax::tree::{Name, Operator};

impl Lowering<'_> {
    pub fn lower_call(
        &mut self,
        function: &Name,
        arguments: &[Expr],
        span: Span,
    ) -> Result<Typed, Diagnostic> {
        let apply_op = |op, operand| IrNode::new(op, vec![operand], span);
        let apply_floor = |operand| apply_op(Op::BuiltIn(BuiltIn::Floor), operand);
        let node = match (function.text.as_str(), arguments) {
            (name @ ("min" | "max"), [first, _, ..]) => {
                let (operands, value_type) = self.lower_alike(arguments)?;
                check_type(value_type, Type::Double, first.span)?;
                let built_in = if name == "min" { BuiltIn::Min } else { BuiltIn::Max };
                return Ok((IrNode::new(Op::BuiltIn(built_in), operands, span), value_type));
            }
            ("pow", [base, exponent]) => return self.lower_power(base, exponent, span),
            ("floor", [operand]) => apply_floor(self.lower_as(operand, Type::Double)?),
            ("ceil", [operand]) => {
                let negated = apply_op(Op::Negate, self.lower_as(operand, Type::Double)?);
                apply_op(Op::Negate, apply_floor(negated))
            }
            ("round", [operand]) => {
                let half = IrNode::new_constant(Rational::new(1, 2), span);
                let operand = self.lower_as(operand, Type::Double)?;
                apply_floor(make_arithmetic(operand, Operator::Add, half, span))
            }
            ("mod", [dividend, modulus]) => {
                let dividend = self.lower_as(dividend, Type::Int)?;
                let modulus = self.lower_as(modulus, Type::Int)?;
                let modulus = self.require_at_least(modulus, 1, "the modulus")?;
                make_arithmetic(dividend, Operator::Modulo, modulus, span)
            }
            (name, _) => return Err(make_call_error(name, arguments.len()).with_span(span)),
        };
        Ok((node, Type::Int))
    }

    /// The power of two integers is an integer. The only fractional exponent is the literal `0.5`.
    pub fn lower_power(
        &mut self,
        base: &Expr,
        exponent: &Expr,
        span: Span,
    ) -> Result<Typed, Diagnostic> {
        let (mut operands, value_type) = self.lower_alike([base, exponent])?;
        check_type(value_type, Type::Double, base.span)?;
        let (mut exponent, base) = (operands.remove(1), operands.remove(0));
        if exponent.as_constant() == Some(&Value::from(Rational::new(1, 2))) {
            return Ok((IrNode::new(Op::BuiltIn(BuiltIn::Sqrt), vec![base], span), Type::Double));
        } else if value_type == Type::Int {
            exponent = self.require_at_least(exponent, 0, "the exponent of an `int`")?;
        }
        Ok((make_arithmetic(base, Operator::Power, exponent, span), value_type))
    }

    /// `node`, with a run-time error that names it as `description` if it is below `minimum`.
    fn require_at_least(
        &mut self,
        node: IrNode,
        minimum: i64,
        description: &str,
    ) -> Result<IrNode, Diagnostic> {
        let (span, reported_value) = (node.span, self.copy_node(&node)?);
        let bound = IrNode::new_constant(minimum, span);
        let condition = make_comparison(self.copy_node(&node)?, Relation::AtLeast, bound, span);
        let fragments = [format!("{description} is "), format!(", but must be at least {minimum}")];
        Ok(IrNode::new(Op::Assert(fragments.into()), vec![condition, node, reported_value], span))
    }
}

fn make_arithmetic(left: IrNode, operator: Operator, right: IrNode, span: Span) -> IrNode {
    IrNode::new(Op::Arithmetic([operator].into()), vec![left, right], span)
}

fn make_call_error(name: &str, argument_count: usize) -> Diagnostic {
    let expected = match name {
        "min" | "max" => "at least 2 arguments",
        "pow" | "mod" => "2 arguments",
        "floor" | "ceil" | "round" => "1 argument",
        _ => return make_unsupported_error(&format!("the function `{name}`")),
    };
    Diagnostic::new(format!("`{name}` takes {expected}, found {argument_count}"))
}
