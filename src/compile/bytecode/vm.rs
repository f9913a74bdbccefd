//! The register VM. `None` always means a fallback to the interpreter.

use std::cmp::Ordering;

use num_traits::{One, Zero};

use super::register_value::RegisterValue;
use super::{
    Bytecode, FIRST_FRAME_REGISTER, Instruction, Label, OBSERVATION_REGISTER, PAYOFF_REGISTER,
    Register, STACK_REGISTER_COUNT,
};
use crate::math::{Cell, Number, Relation};
use crate::model::{Context, Outcomes, SymbolicMap, Value};
use crate::syntax::tree::Operator;

/// The VM state during one step.
pub(super) struct Vm<'a, 'r> {
    bytecode: &'a Bytecode,
    pub registers: &'r mut [RegisterValue<'a>],
    /// The payoff of each observation. `None` for an MDP.
    observation_payoffs: Option<&'r SymbolicMap<Number>>,
    outcomes: &'r mut Outcomes,
    pub cell: &'r Cell,
    /// The number of outcomes of all draws so far.
    pub outcome_count: u64,
}

impl Bytecode {
    /// Appends the outcomes of `action` in `state` to `outcomes`, and returns the work units used.
    /// On a fallback, `outcomes` may be partly filled.
    #[inline]
    pub fn execute_step(
        &self,
        state: &[Value],
        action: &Value,
        observations: Option<&SymbolicMap<Number>>,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Option<u64> {
        let (mut on_stack, mut on_heap);
        let registers: &mut [RegisterValue<'_>] =
            match <&[_; STACK_REGISTER_COUNT]>::try_from(&self.initial_registers[..]) {
                Ok(initial_registers) => {
                    on_stack = *initial_registers;
                    &mut on_stack
                }
                Err(_) => {
                    on_heap = self.initial_registers.clone();
                    &mut on_heap
                }
            };
        let (action_register, variables) =
            registers[FIRST_FRAME_REGISTER.into()..][..=self.variable_count].split_last_mut()?;
        *action_register = RegisterValue::from_value(action);
        for (register, variable) in variables.iter_mut().zip(state) {
            *register = RegisterValue::from_value(variable);
        }
        let mut vm = Vm::new(self, registers, observations, outcomes, context.cell);
        vm.execute_from(0, None)?;
        Some((1 + vm.outcome_count) * (1 + self.instructions.len() as u64 / 8))
    }
}

impl<'a, 'r> Vm<'a, 'r> {
    #[inline(always)]
    pub fn new(
        bytecode: &'a Bytecode,
        registers: &'r mut [RegisterValue<'a>],
        observation_payoffs: Option<&'r SymbolicMap<Number>>,
        outcomes: &'r mut Outcomes,
        cell: &'r Cell,
    ) -> Vm<'a, 'r> {
        Vm { bytecode, registers, observation_payoffs, outcomes, cell, outcome_count: 0 }
    }

    #[inline(always)]
    pub fn get_register(&self, register: Register) -> RegisterValue<'a> {
        self.registers[usize::from(register)]
    }

    #[inline(always)]
    pub fn set_register(&mut self, register: Register, register_value: RegisterValue<'a>) {
        self.registers[usize::from(register)] = register_value;
    }

    /// Reads two integer registers in place: copying a value that was just written stalls the
    /// processor.
    #[inline(always)]
    fn get_integer_pair(&self, x: Register, y: Register) -> Option<(i64, i64)> {
        match (&self.registers[usize::from(x)], &self.registers[usize::from(y)]) {
            (RegisterValue::Integer(x), RegisterValue::Integer(y)) => Some((*x, *y)),
            _ => None,
        }
    }

    /// Executes from the instruction at `start`. `probability` is that of the path, or `None`
    /// before its first draw.
    pub fn execute_from(&mut self, start: Label, probability: Option<&Number>) -> Option<()> {
        let (code, mut program_counter) = (&self.bytecode.instructions[..], usize::from(start));
        loop {
            let instruction = &code[program_counter];
            program_counter += 1;
            let mut jump_if = |holds: bool, target: Label| {
                if holds {
                    program_counter = target.into();
                }
            };
            match *instruction {
                Instruction::Load(destination, ref value) => {
                    self.set_register(destination, RegisterValue::from_value(value))
                }
                Instruction::Copy(destination, from) => {
                    self.set_register(destination, self.get_register(from))
                }
                Instruction::Add(destination, x, y) => {
                    self.apply_checked_operator(destination, x, Operator::Add, y, i64::checked_add)?
                }
                Instruction::Subtract(destination, x, y) => self.apply_checked_operator(
                    destination,
                    x,
                    Operator::Subtract,
                    y,
                    i64::checked_sub,
                )?,
                Instruction::Multiply(destination, x, y) => self.apply_checked_operator(
                    destination,
                    x,
                    Operator::Multiply,
                    y,
                    i64::checked_mul,
                )?,
                Instruction::BinaryOp(destination, operator, x, y) => {
                    self.apply_operator(destination, x, operator, y)?
                }
                Instruction::Min(destination, x, y) => {
                    self.select_extremum(destination, x, Relation::AtMost, y)?
                }
                Instruction::Max(destination, x, y) => {
                    self.select_extremum(destination, x, Relation::AtLeast, y)?
                }
                Instruction::Floor(destination, x) => self.set_register(
                    destination,
                    RegisterValue::from_rational(&self.get_register(x).to_rational()?.floor())?,
                ),
                Instruction::Index(destination, container, key) => self.set_register(
                    destination,
                    self.evaluate_index(self.get_register(container), self.get_register(key))?,
                ),
                Instruction::Tuple(destination, base, length) => {
                    (base..base + length)
                        .all(|element| self.get_register(element).is_scalar())
                        .then_some(())?;
                    self.set_register(destination, RegisterValue::Tuple(base, length));
                }
                Instruction::TupleItem(destination, tuple, index, length) => {
                    (self.get_tuple_length(self.get_register(tuple))? == usize::from(length))
                        .then_some(())?;
                    self.set_register(
                        destination,
                        self.get_item(self.get_register(tuple), index.into())?,
                    );
                }
                Instruction::Observe(observation) => {
                    let RegisterValue::Unset = self.get_register(OBSERVATION_REGISTER) else {
                        return None;
                    };
                    self.set_register(OBSERVATION_REGISTER, self.get_register(observation));
                }
                Instruction::JumpIfBool(x, expected, target) => {
                    let RegisterValue::Bool(boolean) = self.get_register(x) else { return None };
                    jump_if(boolean == expected, target);
                }
                Instruction::JumpIfEqual(x, y, expected, target) => jump_if(
                    self.get_integer_pair(x, y)
                        .map(|(x, y)| x == y)
                        .or_else(|| self.are_registers_equal(x, y))?
                        == expected,
                    target,
                ),
                Instruction::JumpIfMember(x, container, expected, target) => jump_if(
                    self.contains(self.get_register(container), self.get_register(x))? == expected,
                    target,
                ),
                Instruction::JumpIfOrdered(x, relation, y, target) => {
                    jump_if(self.test_relation(x, relation, y)?, target)
                }
                Instruction::Jump(target) => jump_if(true, target),
                Instruction::Sample(destination, ref distribution, continuation) => {
                    return self.execute_sample(
                        destination,
                        distribution,
                        continuation,
                        probability,
                    );
                }
                Instruction::FailGuard => return probability.is_none().then_some(()),
                Instruction::FailAssertion => return None,
                Instruction::Return => return Some(()),
                Instruction::EndPath(is_terminal) => {
                    return self.finish_path(probability, is_terminal);
                }
            }
        }
    }

    #[inline(always)]
    fn apply_checked_operator(
        &mut self,
        destination: Register,
        x: Register,
        operator: Operator,
        y: Register,
        integer_operation: impl Fn(i64, i64) -> Option<i64>,
    ) -> Option<()> {
        match self.get_integer_pair(x, y) {
            Some((x, y)) => {
                self.set_register(destination, RegisterValue::Integer(integer_operation(x, y)?))
            }
            None => self.apply_operator(destination, x, operator, y)?,
        }
        Some(())
    }

    /// Stores `x` in `destination` if the non-strict inequality `x relation y` holds, and otherwise
    /// `y`.
    #[inline(always)]
    fn select_extremum(
        &mut self,
        destination: Register,
        x: Register,
        relation: Relation,
        y: Register,
    ) -> Option<()> {
        match self.get_integer_pair(x, y) {
            Some((x, y)) => self.set_register(
                destination,
                RegisterValue::Integer(if relation.holds_for(x.cmp(&y)) { x } else { y }),
            ),
            None => self.set_register(
                destination,
                self.get_register(if relation.holds_for(self.compare_registers(x, y)?) {
                    x
                } else {
                    y
                }),
            ),
        }
        Some(())
    }

    #[inline(always)]
    fn test_relation(&self, x: Register, relation: Relation, y: Register) -> Option<bool> {
        self.get_integer_pair(x, y)
            .map(|(x, y)| x.cmp(&y))
            .or_else(|| self.compare_registers(x, y))
            .map(|order| relation.holds_for(order))
    }

    #[inline(never)]
    fn compare_registers(&self, x: Register, y: Register) -> Option<Ordering> {
        Some(self.get_register(x).to_rational()?.cmp(&self.get_register(y).to_rational()?))
    }

    #[inline(never)]
    fn apply_operator(
        &mut self,
        destination: Register,
        x: Register,
        operator: Operator,
        y: Register,
    ) -> Option<()> {
        let (x, y) = (self.get_register(x).to_rational()?, self.get_register(y).to_rational()?);
        let result = match operator {
            Operator::Add => x + y,
            Operator::Subtract => x - y,
            Operator::Multiply => x * y,
            Operator::Divide if y.is_zero() => return None,
            Operator::Divide => x / y,
            Operator::Modulo => {
                x.to_i64()?.rem_euclid(y.to_i64().filter(|modulus| *modulus > 0)?).into()
            }
            Operator::Power => x.pow(y.to_i64().filter(|exponent| (0..64).contains(exponent))?),
        };
        self.set_register(destination, RegisterValue::from_rational(&result)?);
        Some(())
    }

    #[inline]
    fn finish_path(&mut self, probability: Option<&Number>, is_terminal: bool) -> Option<()> {
        let registers = &*self.registers;
        let next_state = registers[FIRST_FRAME_REGISTER.into()..][..self.bytecode.variable_count]
            .iter()
            .map(|register_value| convert_to_value(register_value, registers));
        if let (RegisterValue::Integer(payoff), None) =
            (&registers[usize::from(PAYOFF_REGISTER)], self.observation_payoffs)
        {
            self.outcomes.push_with(
                || (probability.map_or_else(Number::one, Number::clone), (*payoff).into(), None),
                next_state,
                is_terminal,
            );
            return Some(());
        }
        let mut payoff = Number::from(self.get_register(PAYOFF_REGISTER).to_rational()?);
        let mut observation = None;
        if let Some(observations) = self.observation_payoffs {
            let emitted = Some(self.get_register(OBSERVATION_REGISTER))
                .filter(|emitted| !matches!(emitted, RegisterValue::Unset))?;
            let (declared, observation_payoff) = observations
                .get_index(observations.get_index_of(&self.to_value(emitted), self.cell).ok()??)?;
            observation = Some(declared.clone());
            payoff += observation_payoff;
        }
        self.outcomes.push_with(
            || (probability.map_or_else(Number::one, Number::clone), payoff, observation),
            next_state,
            is_terminal,
        );
        Some(())
    }

    pub fn to_value(&self, register_value: RegisterValue<'a>) -> Value {
        convert_to_value(&register_value, self.registers)
    }
}

#[inline(always)]
fn convert_to_value(register_value: &RegisterValue<'_>, registers: &[RegisterValue<'_>]) -> Value {
    match *register_value {
        RegisterValue::Integer(integer) => integer.into(),
        _ => convert_non_integer(*register_value, registers),
    }
}

fn convert_non_integer(
    register_value: RegisterValue<'_>,
    registers: &[RegisterValue<'_>],
) -> Value {
    match register_value {
        RegisterValue::Bool(boolean) => boolean.into(),
        RegisterValue::Symbol(symbol) => Value::Symbol(*symbol),
        RegisterValue::Tuple(first, length) => Value::tuple(
            registers[first.into()..][..length.into()]
                .iter()
                .map(|element| convert_to_value(element, registers)),
        ),
        RegisterValue::Borrowed(value) => value.clone(),
        number => number.to_rational().expect("a register is set before it is read").into(),
    }
}
