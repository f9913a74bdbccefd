//! Lowers conditions to jumps.

use super::lower::BytecodeBuilder;
use super::{Instruction, Label, Register};
use crate::compile::ir::{IrNode, Op};
use crate::math::{Comparator, Relation};

impl BytecodeBuilder {
    /// Emits code that jumps to `target` if `condition` equals `expected`, and otherwise falls
    /// through.
    pub(super) fn emit_jump_if(
        &mut self,
        condition: &IrNode,
        expected: bool,
        target: Label,
    ) -> Option<()> {
        self.lowered_node_count += 1;
        let (operands, fallthrough) = (&condition.operands[..], self.create_label()?);
        // The label to jump to when an operand short-circuits the condition to `result`.
        let select_label = |result: bool| if result == expected { target } else { fallthrough };
        match &condition.op {
            Op::Not => self.emit_jump_if(&operands[0], !expected, target)?,
            Op::Logic(connective) => {
                let ((short_circuit_value, result), (last, preceding)) =
                    (connective.get_short_circuit(), operands.split_last()?);
                preceding.iter().try_for_each(|operand| {
                    self.emit_jump_if(operand, short_circuit_value, select_label(result))
                })?;
                self.emit_jump_if(last, expected, target)?;
            }
            Op::Compare(comparators) => {
                let mut left = self.lower_operand(&operands[0])?;
                for (index, (comparator, right)) in
                    comparators.iter().zip(&operands[1..]).enumerate()
                {
                    let (expected, target) = if index + 1 == comparators.len() {
                        (expected, target)
                    } else {
                        (false, select_label(false))
                    };
                    let right = self.lower_operand(right)?;
                    self.emit(make_comparison_jump(left, *comparator, right, expected, target)?)?;
                    left = right;
                }
            }
            Op::Call(function) => self.inline_call(operands, |lowering| {
                lowering.emit_jump_if(&function.body, expected, target)
            })?,
            _ => self.lower_operand(condition).and_then(|register| {
                self.emit(Instruction::JumpIfBool(register, expected, target))
            })?,
        }
        self.bind_label(fallthrough);
        Some(())
    }
}

fn make_comparison_jump(
    x: Register,
    comparator: Comparator,
    y: Register,
    expected: bool,
    target: Label,
) -> Option<Instruction> {
    Some(match comparator {
        Comparator::Relation(Relation::Equal) => Instruction::JumpIfEqual(x, y, expected, target),
        Comparator::Relation(Relation::Unequal) => {
            Instruction::JumpIfEqual(x, y, !expected, target)
        }
        Comparator::Relation(relation) => Instruction::JumpIfOrdered(
            x,
            if expected { relation } else { relation.negated() },
            y,
            target,
        ),
        Comparator::In => Instruction::JumpIfMember(x, y, expected, target),
        Comparator::NotIn => Instruction::JumpIfMember(x, y, !expected, target),
        Comparator::Rounds => return None,
    })
}
