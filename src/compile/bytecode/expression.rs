//! Lowers expressions.

use super::lower::BytecodeBuilder;
use super::register_value::RegisterValue;
use super::{Instruction, Label, Register};
use crate::compile::built_in::BuiltIn;
use crate::compile::ir::{IrNode, Op};
use crate::model::Value;
use crate::syntax::tree::Operator;

impl BytecodeBuilder {
    /// Lowers `node`, and returns the register that holds its value.
    pub(super) fn lower_operand(&mut self, node: &IrNode) -> Option<Register> {
        let constant = match &node.op {
            Op::Local(slot) => return Some(self.slot_registers[*slot]),
            Op::Constant(Value::Number(number)) => {
                number.as_rational().and_then(RegisterValue::from_rational)
            }
            _ => None,
        };
        match constant.and_then(|constant| self.preload_constant(constant)) {
            Some(register) => Some(register),
            None => self
                .allocate_scratch()
                .and_then(|register| self.lower_into(node, register).map(|()| register)),
        }
    }

    /// A register that holds `constant` from the start, if one is available.
    fn preload_constant(&mut self, constant: RegisterValue<'static>) -> Option<Register> {
        match (&self.integer_registers, constant) {
            (None, _) => self.allocate_initialized(constant),
            (Some(registers), RegisterValue::Integer(integer)) => {
                registers.get(usize::try_from(integer).ok()?).copied()
            }
            _ => None,
        }
    }

    /// Lowers `node` into `destination`, which is written only after all operands are read.
    pub(super) fn lower_into(&mut self, node: &IrNode, destination: Register) -> Option<()> {
        self.lowered_node_count += 1;
        let instruction = match (&node.op, &node.operands[..]) {
            (Op::Constant(value), _) => Instruction::Load(destination, value.clone()),
            (Op::Local(slot), _) => Instruction::Copy(destination, self.slot_registers[*slot]),
            (Op::Tuple, elements) => self.lower_consecutive(elements).map(|elements| {
                Instruction::Tuple(destination, elements.start, elements.end - elements.start)
            })?,
            (Op::Index, [container, key]) => Instruction::Index(
                destination,
                self.lower_operand(container)?,
                self.lower_operand(key)?,
            ),
            (Op::Negate, [x]) => {
                self.lower_operand(x).and_then(|x| self.make_negation(destination, x))?
            }
            (Op::BuiltIn(BuiltIn::Floor), [x]) => {
                Instruction::Floor(destination, self.lower_operand(x)?)
            }
            (Op::BuiltIn(BuiltIn::Abs), [x]) => {
                let (x, negated) = (self.lower_operand(x)?, self.allocate_scratch()?);
                self.make_negation(negated, x).and_then(|negation| self.emit(negation))?;
                Instruction::Max(destination, x, negated)
            }
            (Op::BuiltIn(BuiltIn::Min), operands @ [_, _, ..]) => {
                return self.lower_chain(operands, destination, |_, destination, x, y| {
                    Instruction::Min(destination, x, y)
                });
            }
            (Op::BuiltIn(BuiltIn::Max), operands @ [_, _, ..]) => {
                return self.lower_chain(operands, destination, |_, destination, x, y| {
                    Instruction::Max(destination, x, y)
                });
            }
            (Op::Arithmetic(operators), operands) => {
                return self.lower_chain(operands, destination, |index, destination, x, y| {
                    match operators[index] {
                        Operator::Add => Instruction::Add(destination, x, y),
                        Operator::Subtract => Instruction::Subtract(destination, x, y),
                        Operator::Multiply => Instruction::Multiply(destination, x, y),
                        other => Instruction::BinaryOp(destination, other, x, y),
                    }
                });
            }
            (Op::If, operands) => {
                let end = self.create_label()?;
                return self
                    .lower_if(operands, Some(end), |lowering, branch| {
                        lowering.lower_into(branch, destination)
                    })
                    .map(|()| self.bind_label(end));
            }
            (Op::Not | Op::Logic(_) | Op::Compare(_), _) => {
                let (false_label, end) = (self.create_label()?, self.create_label()?);
                self.emit_jump_if(node, false, false_label)?;
                self.emit(Instruction::Load(destination, true.into()))?;
                self.emit(Instruction::Jump(end))?;
                self.bind_label(false_label);
                return self
                    .emit(Instruction::Load(destination, false.into()))
                    .map(|()| self.bind_label(end));
            }
            (Op::Assert(_), [condition, value, ..]) => {
                let success_label = self.create_label()?;
                self.emit_jump_if(condition, true, success_label)?;
                self.emit(Instruction::FailAssertion)?;
                self.bind_label(success_label);
                return self.lower_into(value, destination);
            }
            (Op::Call(function), arguments) => {
                return self.inline_call(arguments, |lowering| {
                    lowering.lower_into(&function.body, destination)
                });
            }
            _ => return None,
        };
        self.emit(instruction)
    }

    fn make_negation(&mut self, destination: Register, x: Register) -> Option<Instruction> {
        Some(Instruction::Subtract(
            destination,
            self.preload_constant(RegisterValue::Integer(0))?,
            x,
        ))
    }

    /// Lowers a left fold over two or more `operands`. `make_instruction` receives the index of
    /// each operation.
    fn lower_chain(
        &mut self,
        operands: &[IrNode],
        destination: Register,
        make_instruction: impl Fn(usize, Register, Register, Register) -> Instruction,
    ) -> Option<()> {
        let mut left = self.lower_operand(&operands[0])?;
        for (index, operand) in operands[1..].iter().enumerate() {
            let right = self.lower_operand(operand)?;
            let result =
                if index + 2 == operands.len() { destination } else { self.allocate_scratch()? };
            self.emit(make_instruction(index, result, left, right))?;
            left = result;
        }
        Some(())
    }

    /// Lowers an `if`. A branch that falls through continues at `end`, if given.
    pub(super) fn lower_if(
        &mut self,
        mut operands: &[IrNode],
        end: Option<Label>,
        mut lower: impl FnMut(&mut BytecodeBuilder, &IrNode) -> Option<()>,
    ) -> Option<()> {
        while let [condition, branch, rest @ ..] = operands {
            let else_label = self.create_label()?;
            self.emit_jump_if(condition, false, else_label)?;
            lower(self, branch)?;
            end.map_or(Some(()), |end| self.emit(Instruction::Jump(end)))?;
            self.bind_label(else_label);
            operands = rest;
        }
        lower(self, &operands[0])
    }

    /// Calls `lower` in the frame of a function with `arguments`, which inlines the body at each
    /// call.
    pub(super) fn inline_call(
        &mut self,
        arguments: &[IrNode],
        lower: impl FnOnce(&mut BytecodeBuilder) -> Option<()>,
    ) -> Option<()> {
        let frame =
            arguments.iter().map(|argument| self.lower_operand(argument)).collect::<Option<_>>()?;
        let caller_frame = std::mem::replace(&mut self.slot_registers, frame);
        lower(self)?;
        self.slot_registers = caller_frame;
        Some(())
    }
}
