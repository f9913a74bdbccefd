//! The bytecode of many expressions that share one register file, so that a state is loaded once
//! for all of them.

use super::lower::BytecodeBuilder;
use super::register_value::RegisterValue;
use super::vm::Vm;
use super::{Bytecode, FIRST_FRAME_REGISTER, Instruction, Register};
use crate::compile::ir::IrNode;
use crate::math::Cell;
use crate::model::{Outcomes, Value};

/// The register that receives the value of an expression.
const RESULT_REGISTER: Register = 0;
/// The integers below this have preloaded registers. Other constants are loaded where they are
/// used, so that the register file does not grow with the number of expressions.
const PRELOADED_INTEGER_COUNT: i64 = 16;

pub struct ExpressionBytecode {
    /// The code of each expression, or `None` if the bytecode does not support it.
    expressions: Vec<Option<Bytecode>>,
    initial_registers: Vec<RegisterValue<'static>>,
    slot_count: usize,
}

/// The registers of an [`ExpressionBytecode`], with the slots loaded.
pub struct RegisterFile<'a> {
    bytecode: &'a ExpressionBytecode,
    registers: Vec<RegisterValue<'a>>,
    /// The VM's output buffer, to which an expression adds nothing.
    outcomes: Outcomes,
}

impl ExpressionBytecode {
    /// Compiles the constant-folded `nodes`, which read `slot_count` slots. Returns `None` if the
    /// slots exceed the registers.
    pub fn new(nodes: &[IrNode], slot_count: usize) -> Option<ExpressionBytecode> {
        let mut builder = BytecodeBuilder::with_frame(slot_count)?;
        let integers = (0..PRELOADED_INTEGER_COUNT)
            .map(|integer| builder.allocate_initialized(RegisterValue::Integer(integer)));
        builder.integer_registers = Some(integers.collect::<Option<_>>()?);
        let compile_node = |node: &IrNode| {
            node.as_constant().is_none().then_some(())?;
            builder.clear_code();
            builder.lower_into(node, RESULT_REGISTER)?;
            builder.emit(Instruction::Return)?;
            let instructions = builder.take_instructions();
            Some(Bytecode { instructions, initial_registers: Vec::new(), variable_count: 0 })
        };
        let expressions = nodes.iter().map(compile_node).collect();
        Some(ExpressionBytecode { expressions, initial_registers: builder.registers, slot_count })
    }

    /// A register file in which the slots have the values `slots`. Additional values are ignored.
    #[inline]
    pub fn load_slots<'a>(&'a self, slots: &'a [Value]) -> RegisterFile<'a> {
        let mut registers = self.initial_registers.clone();
        let slot_registers = &mut registers[FIRST_FRAME_REGISTER.into()..][..self.slot_count];
        for (register, slot) in slot_registers.iter_mut().zip(slots) {
            *register = RegisterValue::from_value(slot);
        }
        RegisterFile { bytecode: self, registers, outcomes: Outcomes::default() }
    }
}

impl RegisterFile<'_> {
    /// The value of the expression at `index`, and the work units used. `None` means a fallback to
    /// the interpreter.
    #[inline]
    pub fn execute(&mut self, index: usize, cell: &Cell) -> Option<(Value, u64)> {
        let bytecode = self.bytecode.expressions[index].as_ref()?;
        let mut vm = Vm::new(bytecode, &mut self.registers, None, &mut self.outcomes, cell);
        vm.execute_from(0, None)?;
        let work = 2 + bytecode.instructions.len() as u64 / 4;
        Some((vm.to_value(vm.get_register(RESULT_REGISTER)), work))
    }
}
