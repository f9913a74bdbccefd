//! Lowers a step's statements to bytecode. `None` means a fallback to the interpreter.

use std::ops::Range;

use super::register_value::RegisterValue;
use super::{
    Bytecode, DistributionOperand, FIRST_FRAME_REGISTER, Instruction, Label, OBSERVATION_REGISTER,
    PAYOFF_REGISTER, Register, STACK_REGISTER_COUNT,
};
use crate::compile::built_in::BuiltIn;
use crate::compile::ir::{AssignTarget, IrInstruction, IrNode, IrRoutine, Op, Opcode};
use crate::compile::limits::MAX_SAMPLES_PER_PATH;

/// The limit on the numbers of instructions, registers and labels. Calls are inlined, so code size
/// can grow quickly.
const MAX_BYTECODE_SIZE: usize = 4000;

/// Emits the bytecode of one step.
#[derive(Default)]
pub struct BytecodeBuilder {
    instructions: Vec<Instruction>,
    pub(super) registers: Vec<RegisterValue<'static>>,
    /// The register of each small integer, if no other constant is preloaded.
    pub(super) integer_registers: Option<Vec<Register>>,
    /// The instruction index of each label. The first labels are those of the step's statements.
    labels: Vec<Label>,
    /// The temporary registers, which all statements share. The current statement uses the first
    /// `used_scratch_count`.
    scratch_registers: Vec<Register>,
    used_scratch_count: usize,
    /// The register of each slot of the frame that is being lowered.
    pub(super) slot_registers: Vec<Register>,
    /// The number of nodes lowered.
    pub(super) lowered_node_count: usize,
}

impl Bytecode {
    /// Compiles the constant-folded `step`, or returns `None` if the bytecode does not support it.
    pub fn new(step: &IrRoutine, variable_count: usize) -> Option<Bytecode> {
        let statements = &step.instructions;
        let draws =
            statements.iter().filter(|statement| matches!(statement.opcode, Opcode::Sample(_)));
        (draws.count() <= MAX_SAMPLES_PER_PATH as usize && statements.len() < MAX_BYTECODE_SIZE)
            .then_some(())?;
        let mut lowering = BytecodeBuilder::with_frame(step.frame_size)?;
        lowering.labels = vec![0; statements.len() + 1];
        for (index, statement) in statements.iter().enumerate() {
            lowering.bind_label(index as Label);
            lowering.used_scratch_count = 0;
            match &statement.opcode {
                Opcode::Sample(target) => lowering.lower_sample(
                    target,
                    &statement.operand,
                    &find_clobbered_registers(statements, index, variable_count),
                )?,
                _ => lowering.lower_statement(statement)?,
            }
        }
        lowering.bind_label(statements.len() as Label);
        lowering.emit(Instruction::EndPath(false))?;
        Some(lowering.into_bytecode(variable_count))
    }
}

impl BytecodeBuilder {
    /// A builder with a register for each of `frame_size` slots.
    pub(super) fn with_frame(frame_size: usize) -> Option<BytecodeBuilder> {
        let registers = vec![RegisterValue::Integer(0), RegisterValue::Unset];
        let mut builder = BytecodeBuilder { registers, ..BytecodeBuilder::default() };
        builder.slot_registers =
            (0..frame_size).map(|_| builder.allocate_register()).collect::<Option<_>>()?;
        Some(builder)
    }

    /// Discards the instructions and the labels, and keeps the registers.
    pub(super) fn clear_code(&mut self) {
        self.instructions.clear();
        self.labels.clear();
        (self.used_scratch_count, self.lowered_node_count) = (0, 0);
    }

    pub(super) fn emit(&mut self, instruction: Instruction) -> Option<()> {
        self.instructions.push(instruction);
        (self.instructions.len().max(self.lowered_node_count) < MAX_BYTECODE_SIZE).then_some(())
    }

    /// Allocates a dedicated register with `initial_value`.
    pub(super) fn allocate_initialized(
        &mut self,
        initial_value: RegisterValue<'static>,
    ) -> Option<Register> {
        self.registers.push(initial_value);
        (self.registers.len() < MAX_BYTECODE_SIZE).then(|| self.registers.len() as Register - 1)
    }

    pub(super) fn allocate_register(&mut self) -> Option<Register> {
        self.allocate_initialized(RegisterValue::Unset)
    }

    /// Allocates a temporary register, which the next statement may reuse.
    pub(super) fn allocate_scratch(&mut self) -> Option<Register> {
        if self.used_scratch_count == self.scratch_registers.len() {
            let register = self.allocate_register()?;
            self.scratch_registers.push(register);
        }
        self.used_scratch_count += 1;
        Some(self.scratch_registers[self.used_scratch_count - 1])
    }

    pub(super) fn create_label(&mut self) -> Option<Label> {
        self.labels.push(0);
        Label::try_from(self.labels.len() - 1).ok()
    }

    /// Binds `label` to the next instruction to be emitted.
    pub(super) fn bind_label(&mut self, label: Label) {
        self.labels[usize::from(label)] = self.instructions.len() as Label;
    }

    fn lower_statement(
        &mut self,
        IrInstruction { opcode, operand, .. }: &IrInstruction,
    ) -> Option<()> {
        match opcode {
            Opcode::Assign(AssignTarget::Slot(slot)) => {
                self.lower_into(operand, self.slot_registers[*slot])
            }
            Opcode::Assign(target) => {
                // Use a temporary, since the target may overwrite the variable that is being
                // destructured.
                let value = self.allocate_scratch()?;
                self.lower_into(operand, value)?;
                self.lower_assignment(target, value)
            }
            Opcode::JumpUnless(jump_target) => {
                self.emit_jump_if(operand, false, *jump_target as Label)
            }
            Opcode::Jump(jump_target) => self.emit(Instruction::Jump(*jump_target as Label)),
            Opcode::AddPayoff => self.lower_operand(operand).and_then(|amount| {
                self.emit(Instruction::Add(PAYOFF_REGISTER, PAYOFF_REGISTER, amount))
            }),
            Opcode::Require => {
                let success_label = self.create_label()?;
                self.emit_jump_if(operand, true, success_label)?;
                self.emit(Instruction::FailGuard).map(|()| self.bind_label(success_label))
            }
            Opcode::Terminate => self.emit(Instruction::EndPath(true)),
            Opcode::Sample(_) | Opcode::LoopBegin(_) | Opcode::LoopNext { .. } => None,
        }
    }

    fn lower_assignment(&mut self, target: &AssignTarget, value: Register) -> Option<()> {
        match target {
            AssignTarget::Slot(slot) => {
                self.emit(Instruction::Copy(self.slot_registers[*slot], value))
            }
            AssignTarget::Output => self.emit(Instruction::Observe(value)),
            AssignTarget::Tuple(parts) if !parts.is_empty() => {
                let length = u16::try_from(parts.len()).ok()?;
                (0..length).zip(parts).try_for_each(|(index, part)| match part {
                    AssignTarget::Slot(slot) => self.emit(Instruction::TupleItem(
                        self.slot_registers[*slot],
                        value,
                        index,
                        length,
                    )),
                    _ => {
                        let inner = self.allocate_scratch()?;
                        self.emit(Instruction::TupleItem(inner, value, index, length))?;
                        self.lower_assignment(part, inner)
                    }
                })
            }
            AssignTarget::Tuple(_) | AssignTarget::Entry(..) => None,
        }
    }

    /// Lowers a draw. `clobbered_registers` are saved before it, and restored at the start of each
    /// outcome.
    fn lower_sample(
        &mut self,
        target: &AssignTarget,
        distribution: &IrNode,
        clobbered_registers: &[Register],
    ) -> Option<()> {
        let outcome = if let AssignTarget::Slot(slot) = target {
            self.slot_registers[*slot]
        } else {
            self.allocate_scratch()?
        };
        let clobbered_registers =
            clobbered_registers.iter().filter(|register| **register != outcome);
        let saves: Vec<_> = clobbered_registers
            .map(|register| Some((*register, self.allocate_register()?)))
            .collect::<Option<_>>()?;
        saves
            .iter()
            .try_for_each(|&(register, saved)| self.emit(Instruction::Copy(saved, register)))?;
        let continuation = self.create_label()?;
        self.lower_distribution(distribution, outcome, continuation)?;
        self.bind_label(continuation);
        saves
            .iter()
            .try_for_each(|&(register, saved)| self.emit(Instruction::Copy(register, saved)))?;
        if let AssignTarget::Slot(_) = target {
            Some(())
        } else {
            self.lower_assignment(target, outcome)
        }
    }

    fn lower_distribution(
        &mut self,
        node: &IrNode,
        outcome: Register,
        continuation: Label,
    ) -> Option<()> {
        let distribution = match (&node.op, &node.operands[..]) {
            (Op::If, operands) => {
                return self.lower_if(operands, None, |lowering, branch| {
                    lowering.lower_distribution(branch, outcome, continuation)
                });
            }
            (Op::Categorical(probabilities), outcomes) => {
                let constants: Option<Vec<_>> =
                    outcomes.iter().map(|outcome| outcome.as_constant().cloned()).collect();
                let probabilities = probabilities.iter().cloned();
                match constants {
                    Some(constants) => DistributionOperand::ConstantOutcomes(
                        constants.into_iter().zip(probabilities).collect(),
                    ),
                    None => DistributionOperand::RegisterOutcomes(
                        self.lower_consecutive(outcomes)?.zip(probabilities).collect(),
                    ),
                }
            }
            (Op::Table, entries) => DistributionOperand::RegisterPairs(
                self.lower_consecutive(entries)?.step_by(2).map(|key| (key, key + 1)).collect(),
            ),
            (Op::BuiltIn(BuiltIn::Flip), [probability]) => {
                DistributionOperand::Bernoulli(self.lower_operand(probability)?)
            }
            (
                Op::BuiltIn(BuiltIn::Uniform),
                [IrNode { op: Op::Range, operands: endpoints, .. }],
            ) => DistributionOperand::UniformRange(
                self.lower_operand(&endpoints[0])?,
                self.lower_operand(&endpoints[1])?,
            ),
            _ => DistributionOperand::Table(self.lower_operand(node)?),
        };
        self.emit(Instruction::Sample(outcome, Box::new(distribution), continuation))
    }

    /// Lowers `nodes` into consecutive dedicated registers, and returns their range.
    pub(super) fn lower_consecutive(&mut self, nodes: &[IrNode]) -> Option<Range<Register>> {
        let first = self.registers.len() as Register;
        nodes.iter().try_for_each(|_| self.allocate_register().map(drop))?;
        let registers = first..self.registers.len() as Register;
        nodes
            .iter()
            .zip(registers.clone())
            .try_for_each(|(node, register)| self.lower_into(node, register))?;
        Some(registers)
    }

    /// Removes the instructions, and returns them with their labels resolved.
    pub(super) fn take_instructions(&mut self) -> Vec<Instruction> {
        for instruction in &mut self.instructions {
            if let Instruction::JumpIfBool(.., jump_target)
            | Instruction::JumpIfEqual(.., jump_target)
            | Instruction::JumpIfMember(.., jump_target)
            | Instruction::JumpIfOrdered(.., jump_target)
            | Instruction::Jump(jump_target)
            | Instruction::Sample(.., jump_target) = instruction
            {
                *jump_target = self.labels[usize::from(*jump_target)];
            }
        }
        std::mem::take(&mut self.instructions)
    }

    fn into_bytecode(mut self, variable_count: usize) -> Bytecode {
        self.registers.resize(self.registers.len().max(STACK_REGISTER_COUNT), RegisterValue::Unset);
        Bytecode {
            instructions: self.take_instructions(),
            initial_registers: self.registers,
            variable_count,
        }
    }
}

/// The registers that may be initialised before the statement at `draw_index`, and may be written
/// by it or after it.
fn find_clobbered_registers(
    statements: &[IrInstruction],
    draw_index: usize,
    variable_count: usize,
) -> Vec<Register> {
    fn add_targets(target: &AssignTarget, registers: &mut Vec<Register>) {
        match target {
            AssignTarget::Slot(slot) | AssignTarget::Entry(slot, _) => {
                registers.push(FIRST_FRAME_REGISTER + *slot as Register)
            }
            AssignTarget::Tuple(parts) => {
                parts.iter().for_each(|part| add_targets(part, registers))
            }
            AssignTarget::Output => registers.push(OBSERVATION_REGISTER),
        }
    }
    let collect_writes = |statements: &mut dyn Iterator<Item = &IrInstruction>| {
        let mut registers = Vec::new();
        for statement in statements {
            match &statement.opcode {
                Opcode::Assign(target) | Opcode::Sample(target) => {
                    add_targets(target, &mut registers)
                }
                Opcode::AddPayoff => registers.push(PAYOFF_REGISTER),
                _ => {}
            }
        }
        registers.sort_unstable();
        registers.dedup();
        registers
    };
    let (earlier_writes, mut later_writes) = (
        collect_writes(&mut statements[..draw_index].iter()),
        collect_writes(&mut iter_reachable(statements, draw_index)),
    );
    later_writes.retain(|register| {
        usize::from(*register) < usize::from(FIRST_FRAME_REGISTER) + variable_count
            || earlier_writes.binary_search(register).is_ok()
    });
    later_writes
}

/// The statements that are reachable from the one at `start`.
fn iter_reachable(
    statements: &[IrInstruction],
    start: usize,
) -> impl Iterator<Item = &IrInstruction> {
    let mut is_reachable = vec![false; statements.len() + 1];
    is_reachable[start] = true;
    (start..statements.len()).filter_map(move |index| {
        is_reachable[index].then_some(())?;
        match statements[index].opcode {
            Opcode::JumpUnless(jump_target) => {
                (is_reachable[jump_target], is_reachable[index + 1]) = (true, true)
            }
            Opcode::Jump(jump_target) => is_reachable[jump_target] = true,
            Opcode::Terminate => {}
            _ => is_reachable[index + 1] = true,
        }
        Some(&statements[index])
    })
}
