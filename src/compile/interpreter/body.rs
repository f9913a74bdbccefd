//! Runs a body on every execution path that its draws generate.

use std::sync::Arc;

use num_traits::{One, Zero};

use super::collection::{
    ITEM_COST, list_members, make_missing_key_error, read_index, read_tuple, read_unique_table,
};
use super::{Interpreter, UNSET};
use crate::compile::ir::{AssignTarget, IrInstruction, IrNode, IrRoutine, Op, Opcode};
use crate::compile::limits::{ItemCounter, MAX_PATHS};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Number;
use crate::model::{Stop, Value, estimate_value_bytes};
use crate::syntax::tree::Operator;

/// The size in bytes up to which an assigned key or entry is not counted. A pair of small numbers
/// fits.
const SMALL_ENTRY_BYTES: u64 = 128;

/// The state of one execution path through a body.
pub struct ExecutionPath {
    pub probability: Number,
    pub payoff: Number,
    /// The observation or chosen action, and the span of the statement that emitted it.
    pub output: Option<(Value, Span)>,
    /// The number of draws on the path.
    pub(super) sample_count: u32,
    /// The index in the trail of the first entry since the last draw.
    pub(super) trail_start: usize,
}

/// How an execution path exits its body.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathExit {
    Finished,
    Terminated,
    /// The `require` at this span failed.
    GuardFailed(Span),
}

/// The state that all execution paths of one run share.
pub(super) struct RoutineRun<'r, F> {
    routine: &'r IrRoutine,
    on_path: F,
    path_count: u64,
}

/// A callback that receives each completed execution path, with its final frame.
pub trait PathCallback: FnMut(ExecutionPath, PathExit, &[Value]) -> Result<(), Stop> {}

impl<F: FnMut(ExecutionPath, PathExit, &[Value]) -> Result<(), Stop>> PathCallback for F {}

impl Interpreter<'_> {
    /// Runs `routine` in the current frame, and calls `on_path` for each execution path. The path
    /// probabilities are positive on the entire cell, and sum to 1.
    #[inline]
    pub fn run_routine(
        &mut self,
        routine: &IrRoutine,
        on_path: impl FnMut(ExecutionPath, PathExit, &[Value]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.forbids_param_comparisons = routine.forbids_param_comparisons;
        self.execute_routine(routine, on_path)
    }

    /// Runs the statements of a function in the current frame, and returns its result. It may
    /// compare parameters if its caller may.
    #[inline(never)]
    pub(super) fn evaluate_block(&mut self, routine: &IrRoutine) -> Result<Value, Stop> {
        let mut output = None;
        self.execute_routine(routine, |path: ExecutionPath, _, _: &[Value]| {
            output = path.output;
            Ok(())
        })?;
        Ok(output.expect("the resolver checks that every path returns").0)
    }

    #[inline]
    fn execute_routine(
        &mut self,
        routine: &IrRoutine,
        on_path: impl PathCallback,
    ) -> Result<(), Stop> {
        let path = ExecutionPath {
            probability: Number::one(),
            payoff: Number::zero(),
            output: None,
            sample_count: 0,
            trail_start: 0,
        };
        self.execute_from(&mut RoutineRun { routine, on_path, path_count: 0 }, 0, path)
            .map_err(|error| error.with_span(routine.span))
    }

    /// Continues `path` from the instruction at `program_counter`.
    pub(super) fn execute_from(
        &mut self,
        run: &mut RoutineRun<'_, impl PathCallback>,
        mut program_counter: usize,
        mut path: ExecutionPath,
    ) -> Result<(), Stop> {
        let exit = loop {
            let Some(IrInstruction { opcode, operand, span }) =
                run.routine.instructions.get(program_counter)
            else {
                break PathExit::Finished;
            };
            let attach_span = |error: Stop| error.with_span(*span);
            program_counter += 1;
            match opcode {
                Opcode::Assign(target) => self
                    .assign_expression(target, operand, &mut path, *span)
                    .map_err(attach_span)?,
                Opcode::Sample(target) => {
                    return self
                        .execute_sample(run, program_counter, target, operand, &path, *span)
                        .map_err(attach_span);
                }
                Opcode::JumpUnless(jump_target) if !self.evaluate_bool(operand)? => {
                    program_counter = *jump_target
                }
                Opcode::Require if !self.evaluate_bool(operand)? => {
                    break PathExit::GuardFailed(*span);
                }
                Opcode::JumpUnless(_) | Opcode::Require => {}
                Opcode::Jump(jump_target) => program_counter = *jump_target,
                Opcode::LoopBegin(slot) => {
                    let items = self.evaluate_with(operand, list_members)?;
                    self.store_slot(*slot, Value::List(items), &path);
                    self.store_slot(slot + 1, 0.into(), &path);
                }
                Opcode::LoopNext { slot, target, exit: loop_exit } => {
                    match self.advance_loop(*slot, &path)? {
                        Some(item) => self
                            .assign_value(target, item, &mut path, *span)
                            .map_err(attach_span)?,
                        None => program_counter = *loop_exit,
                    }
                }
                Opcode::AddPayoff => {
                    let amount =
                        self.evaluate_with(operand, |amount| amount.as_number().cloned())?;
                    path.payoff = self
                        .apply_exact_operator(&path.payoff, Operator::Add, &amount)
                        .map_err(attach_span)?;
                }
                Opcode::Terminate => break PathExit::Terminated,
            }
        };
        run.path_count += 1;
        if run.path_count > MAX_PATHS {
            return Err(make_path_limit_error());
        }
        self.context.budget.charge_work(4 + program_counter as u64)?;
        (run.on_path)(path, exit, &self.memory.slots)
    }

    /// Advances the loop whose state is in `slot`, and returns its next item.
    fn advance_loop(&mut self, slot: usize, path: &ExecutionPath) -> Result<Option<Value>, Stop> {
        let index = self.get_local(slot + 1).as_number()?.to_i64().unwrap_or_default() as usize;
        let item = self.get_local(slot).as_list()?.get(index).cloned();
        self.store_slot(slot + 1, (index + 1).into(), path);
        self.context.budget.charge_work(10).map(|()| item)
    }

    /// Assigns the value of `node` to `target`. A pair that is immediately destructured is never
    /// allocated.
    #[inline]
    pub(super) fn assign_expression(
        &mut self,
        target: &AssignTarget,
        node: &IrNode,
        path: &mut ExecutionPath,
        span: Span,
    ) -> Result<(), Stop> {
        match (target, &node.op, &node.operands[..]) {
            (AssignTarget::Tuple(targets), Op::Tuple, [first, second]) if targets.len() == 2 => {
                let (first, second) = (self.evaluate(first)?, self.evaluate(second)?);
                self.assign_value(&targets[0], first, path, span)?;
                self.assign_value(&targets[1], second, path, span)
            }
            _ => {
                let value = self.evaluate(node)?;
                self.assign_value(target, value, path, span)
            }
        }
    }

    #[inline]
    pub(super) fn assign_value(
        &mut self,
        target: &AssignTarget,
        value: Value,
        path: &mut ExecutionPath,
        span: Span,
    ) -> Result<(), Stop> {
        match target {
            AssignTarget::Slot(slot) => self.store_slot(*slot, value, path),
            AssignTarget::Output if path.output.is_some() => {
                return Err(Stop::invalid(
                    "an execution path may `observe` or `choose` only once, but this is the \
                     second time",
                ));
            }
            AssignTarget::Output => path.output = Some((value, span)),
            AssignTarget::Tuple(targets) => return self.assign_tuple(targets, &value, path, span),
            AssignTarget::Entry(slot, keys) => return self.assign_entry(*slot, keys, value, path),
        }
        Ok(())
    }

    fn assign_tuple(
        &mut self,
        targets: &[AssignTarget],
        value: &Value,
        path: &mut ExecutionPath,
        span: Span,
    ) -> Result<(), Stop> {
        let parts = read_tuple(value, targets.len())?;
        targets
            .iter()
            .zip(parts)
            .try_for_each(|(target, part)| self.assign_value(target, part.clone(), path, span))
    }

    fn assign_entry(
        &mut self,
        slot: usize,
        keys: &[IrNode],
        value: Value,
        path: &ExecutionPath,
    ) -> Result<(), Stop> {
        let keys = self.evaluate_all(keys)?;
        let mut container = self.get_local(slot).clone();
        self.store_slot(slot, UNSET, path);
        // Only a large entry can make the container's size exceed the work that was charged for it.
        for part in keys.iter().chain([&value]) {
            if estimate_value_bytes(part) > SMALL_ENTRY_BYTES {
                let mut item_count = ItemCounter::default();
                item_count.add(part, self.context.budget)?;
                self.context.budget.charge_work(ITEM_COST * item_count.count())?;
            }
        }
        self.set_nested_entry(&mut container, &keys, value)?;
        self.store_slot(slot, container, path);
        Ok(())
    }

    fn set_nested_entry(
        &self,
        container: &mut Value,
        keys: &[Value],
        value: Value,
    ) -> Result<(), Stop> {
        let Some((key, remaining_keys)) = keys.split_first() else {
            *container = value;
            return Ok(());
        };
        let (length, reference_count) = match &*container {
            Value::List(items) | Value::Tuple(items) => (items.len(), Arc::strong_count(items)),
            Value::Table(table) => (read_unique_table(container)?.len(), Arc::strong_count(table)),
            _ => (0, 0),
        };
        self.context
            .budget
            .charge_work(ITEM_COST * (3 + if reference_count > 1 { length as u64 } else { 0 }))?;
        match container {
            Value::List(items) | Value::Tuple(items) => {
                let index = read_index(items.len(), key)?;
                self.set_nested_entry(&mut Arc::make_mut(items)[index], remaining_keys, value)
            }
            Value::Table(table) if remaining_keys.is_empty() => {
                Arc::make_mut(table).set(key.clone(), value, self.context.cell)
            }
            Value::Table(table) => match Arc::make_mut(table).get_mut(key, self.context.cell)? {
                Some(entry) => self.set_nested_entry(entry, remaining_keys, value),
                None => Err(make_missing_key_error(table, key)),
            },
            _ => Err(container.make_type_error("a list, a tuple or a table")),
        }
    }

    /// Stores `value` in `slot` of the body's frame, and logs the previous value so that the last
    /// draw can backtrack.
    #[inline]
    pub(super) fn store_slot(&mut self, slot: usize, value: Value, path: &ExecutionPath) {
        let slot = self.frame_base + slot;
        let previous_value = std::mem::replace(&mut self.memory.slots[slot], value);
        let trail = &mut self.memory.trail;
        if path.sample_count > 0
            && trail[path.trail_start..].iter().all(|(saved_slot, _)| *saved_slot != slot)
        {
            trail.push((slot, previous_value));
        }
    }
}

#[cold]
fn make_path_limit_error() -> Stop {
    Diagnostic::new(format!("the random draws here produce more than {MAX_PATHS} execution paths"))
        .with_help("draw a sum directly, from a table of its probabilities")
        .into()
}
