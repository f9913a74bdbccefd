//! The fast path for a step that has no loop and whose numbers fit machine integers.
//!
//! The step is lowered to bytecode for a register VM, whose values are never allocated or dropped.
//! The VM reports no errors: on any error or unsupported value it falls back to the interpreter,
//! which defines the semantics of the language. A property test checks that the two agree.

mod compound;
mod condition;
mod expression;
mod expression_set;
mod lower;
mod probabilistic_choice;
mod register_value;
#[cfg(test)]
mod tests;
mod vm;

use crate::math::{Number, Relation};
use crate::model::Value;
use crate::syntax::tree::Operator;
pub use expression_set::{ExpressionBytecode, RegisterFile};
use register_value::RegisterValue;

/// The index of a register.
type Register = u16;
/// An instruction index. During lowering, a label index.
type Label = u16;

/// The register that accumulates the payoff statements.
const PAYOFF_REGISTER: Register = 0;
/// The register that holds the observation, once it is emitted.
const OBSERVATION_REGISTER: Register = 1;
/// The first register of the step's frame: the variables, the action and the locals.
const FIRST_FRAME_REGISTER: Register = 2;

/// The maximum number of registers that are allocated on the stack.
const STACK_REGISTER_COUNT: usize = 32;

/// The bytecode of one step.
pub struct Bytecode {
    instructions: Vec<Instruction>,
    /// The initial register values, with the small constants preloaded.
    initial_registers: Vec<RegisterValue<'static>>,
    variable_count: usize,
}

/// A bytecode instruction. The first register is the destination, and every jump is forward.
#[repr(u8)]
enum Instruction {
    Load(Register, Value),
    Copy(Register, Register),
    Add(Register, Register, Register),
    Subtract(Register, Register, Register),
    Multiply(Register, Register, Register),
    /// Any of the other operators.
    BinaryOp(Register, Operator, Register, Register),
    Min(Register, Register, Register),
    Max(Register, Register, Register),
    Floor(Register, Register),
    Index(Register, Register, Register),
    /// Builds a tuple from its first register and its length. No other instruction writes those
    /// registers.
    Tuple(Register, Register, u16),
    /// Extracts the element at an index (third field) from a tuple of an expected length (fourth
    /// field).
    TupleItem(Register, Register, u16, u16),
    Observe(Register),
    /// Jumps if the register equals this boolean.
    JumpIfBool(Register, bool, Label),
    JumpIfEqual(Register, Register, bool, Label),
    JumpIfMember(Register, Register, bool, Label),
    JumpIfOrdered(Register, Relation, Register, Label),
    Jump(Label),
    /// Resumes at the label once for each outcome.
    Sample(Register, Box<DistributionOperand>, Label),
    FailGuard,
    /// Falls back to the interpreter, which reports the failed assertion.
    FailAssertion,
    /// Ends an expression.
    Return,
    /// Ends the execution path. If the flag is true, the episode terminates too.
    EndPath(bool),
}

/// The distribution of a draw. No instruction after the draw writes a register that the draw reads
/// again.
enum DistributionOperand {
    /// Constant outcomes with validated probabilities.
    ConstantOutcomes(Vec<(Value, Number)>),
    /// Outcomes in registers, with validated probabilities.
    RegisterOutcomes(Vec<(Register, Number)>),
    /// The registers of each outcome and its probability.
    RegisterPairs(Vec<(Register, Register)>),
    Bernoulli(Register),
    /// The uniform distribution on the integer range with these endpoints.
    UniformRange(Register, Register),
    /// A register that holds a table of probabilities.
    Table(Register),
}
