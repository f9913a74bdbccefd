//! Finds the variables that a step may read or write for a given action.

use std::collections::BTreeSet;

use super::ModelInstance;
use crate::compile::interpreter::Interpreter;
use crate::compile::ir::{AssignTarget, IrNode, Op, Opcode};
use crate::model::{Context, Value};

struct AccessAnalysis<'a> {
    /// An interpreter in which only the action slot is initialised.
    interpreter: Interpreter<'a>,
    action_slot: usize,
    accessed_slots: BTreeSet<usize>,
}

impl ModelInstance {
    /// The slots of the variables that occur in the branches of `step` that `action` may reach.
    pub(super) fn find_accessed_variables(
        &self,
        action: &Value,
        context: &Context<'_>,
    ) -> Vec<usize> {
        let (routine, action_slot) = (&self.main, self.model.variables.len());
        let mut interpreter = Interpreter::new(&self.globals, context, &[], routine.frame_size);
        interpreter.set_local(action_slot, action.clone());
        let mut analysis =
            AccessAnalysis { interpreter, action_slot, accessed_slots: BTreeSet::new() };
        let (mut worklist, mut visited) = (vec![0], BTreeSet::new());
        while let Some(index) = worklist.pop() {
            let instruction = routine.instructions.get(index).filter(|_| visited.insert(index));
            let Some(instruction) = instruction else { continue };
            analysis.visit_node(&instruction.operand);
            let next = index + 1;
            match &instruction.opcode {
                Opcode::Assign(target) | Opcode::Sample(target) => {
                    analysis.visit_target(target);
                    worklist.push(next);
                }
                Opcode::LoopNext { target, exit, .. } => {
                    analysis.visit_target(target);
                    worklist.extend([next, *exit]);
                }
                Opcode::JumpUnless(jump_target) => {
                    match analysis.try_evaluate_condition(&instruction.operand) {
                        Some(holds) => worklist.push(if holds { next } else { *jump_target }),
                        None => worklist.extend([next, *jump_target]),
                    }
                }
                Opcode::Jump(jump_target) => worklist.push(*jump_target),
                Opcode::LoopBegin(_) | Opcode::AddPayoff | Opcode::Require => worklist.push(next),
                Opcode::Terminate => {}
            }
        }
        analysis.accessed_slots.range(..action_slot).copied().collect()
    }
}

impl AccessAnalysis<'_> {
    fn visit_node(&mut self, node: &IrNode) {
        let mut operands = &node.operands[..];
        match &node.op {
            Op::Local(slot) | Op::BetaBernoulli(slot) => _ = self.accessed_slots.insert(*slot),
            Op::If => {
                while let [condition, branch, rest @ ..] = operands
                    && let Some(holds) = self.try_evaluate_condition(condition)
                {
                    operands = if holds { std::slice::from_ref(branch) } else { rest };
                }
            }
            _ => {}
        }
        operands.iter().for_each(|operand| self.visit_node(operand));
    }

    fn visit_target(&mut self, target: &AssignTarget) {
        match target {
            AssignTarget::Slot(slot) => _ = self.accessed_slots.insert(*slot),
            AssignTarget::Entry(slot, keys) => {
                self.accessed_slots.insert(*slot);
                keys.iter().for_each(|key| self.visit_node(key));
            }
            AssignTarget::Tuple(parts) => parts.iter().for_each(|part| self.visit_target(part)),
            AssignTarget::Output => {}
        }
    }

    /// Evaluates `condition`, if it depends only on the action.
    fn try_evaluate_condition(&mut self, condition: &IrNode) -> Option<bool> {
        self.depends_only_on_action(condition).then_some(())?;
        self.interpreter.evaluate(condition).ok()?.as_bool().ok()
    }

    fn depends_only_on_action(&self, node: &IrNode) -> bool {
        match &node.op {
            Op::Constant(value) => value.is_constant(),
            Op::Local(slot) => *slot == self.action_slot,
            Op::Compare(_) | Op::Logic(_) | Op::Not | Op::Index | Op::Arithmetic(_) => {
                node.operands.iter().all(|operand| self.depends_only_on_action(operand))
            }
            _ => false,
        }
    }
}
