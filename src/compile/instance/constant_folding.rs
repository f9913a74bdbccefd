//! Substitutes a model's arguments and globals into its bodies, and folds constants.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::compile::interpreter::{Globals, Interpreter, build_membership_table};
use crate::compile::ir::{AssignTarget, FunctionDef, IrInstruction, IrNode, IrRoutine, Op, Opcode};
use crate::math::{Comparator, Number, Relation};
use crate::model::{Context, Recipe, Stop, Value, check_probability_sum, read_distribution};
use crate::syntax::tree::Operator;

/// Folds the bodies of one instance. An expression whose evaluation fails is left unfolded, so that
/// it fails only if executed. In the reference mode, only arguments and globals are substituted.
pub struct ConstantFolder<'a> {
    globals: &'a dyn Globals,
    arguments: &'a [Value],
    /// A context with no query handler, so that no query runs before execution reaches it.
    context: Context<'a>,
    /// Whether the instance depends on no parameter.
    is_param_free: bool,
    folded_functions: FxHashMap<*const FunctionDef, Arc<FunctionDef>>,
}

impl<'a> ConstantFolder<'a> {
    pub fn new(
        globals: &'a dyn Globals,
        object_key: &'a Recipe,
        context: &Context<'a>,
    ) -> ConstantFolder<'a> {
        ConstantFolder {
            globals,
            arguments: &object_key.arguments,
            context: Context::new(context.cell, context.budget),
            is_param_free: object_key
                .arguments
                .iter()
                .chain(&object_key.captures)
                .all(Value::is_constant),
            folded_functions: FxHashMap::default(),
        }
    }

    pub fn fold_routine(&mut self, routine: &IrRoutine) -> Result<IrRoutine, Stop> {
        let instructions = routine
            .instructions
            .iter()
            .map(|instruction| self.fold_instruction(instruction, routine.frame_size));
        Ok(IrRoutine { instructions: instructions.collect::<Result<_, _>>()?, ..*routine })
    }

    fn fold_instruction(
        &mut self,
        instruction: &IrInstruction,
        frame_size: usize,
    ) -> Result<IrInstruction, Stop> {
        let operand = self.fold_node(&instruction.operand, frame_size)?;
        let (opcode, operand) = match &instruction.opcode {
            Opcode::Assign(target) => {
                (Opcode::Assign(self.fold_target(target, frame_size)?), operand)
            }
            Opcode::Sample(target) => (
                Opcode::Sample(self.fold_target(target, frame_size)?),
                self.fold_distribution(operand),
            ),
            other => (other.clone(), operand),
        };
        Ok(IrInstruction { opcode, operand, span: instruction.span })
    }

    fn fold_target(
        &mut self,
        target: &AssignTarget,
        frame_size: usize,
    ) -> Result<AssignTarget, Stop> {
        Ok(match target {
            AssignTarget::Entry(slot, keys) => {
                AssignTarget::Entry(*slot, self.fold_nodes(keys, frame_size)?)
            }
            AssignTarget::Tuple(parts) => AssignTarget::Tuple(
                parts
                    .iter()
                    .map(|part| self.fold_target(part, frame_size))
                    .collect::<Result<_, _>>()?,
            ),
            other => other.clone(),
        })
    }

    fn fold_nodes(&mut self, nodes: &[IrNode], frame_size: usize) -> Result<Vec<IrNode>, Stop> {
        nodes.iter().map(|node| self.fold_node(node, frame_size)).collect()
    }

    /// Folds the operands of `node` without evaluating `node` itself.
    pub fn fold_operands(&mut self, node: &IrNode, frame_size: usize) -> Result<IrNode, Stop> {
        self.context.budget.charge_work(30)?;
        let op = match &node.op {
            Op::Argument(index) => Op::Constant(self.arguments[*index].clone()),
            Op::Global(global) => Op::Constant(self.globals.get(*global, &self.context)?),
            Op::Call(function) => Op::Call(self.fold_function(function)?),
            Op::Block(routine) => Op::Block(Arc::new(self.fold_routine(routine)?)),
            other => other.clone(),
        };
        Ok(IrNode::new(op, self.fold_nodes(&node.operands, frame_size)?, node.span))
    }

    fn fold_function(&mut self, function: &Arc<FunctionDef>) -> Result<Arc<FunctionDef>, Stop> {
        if let Some(folded) = self.folded_functions.get(&Arc::as_ptr(function)) {
            return Ok(folded.clone());
        }
        let FunctionDef { name, parameters, body, frame_size } = &**function;
        let (name, parameters, body) =
            (name.clone(), parameters.clone(), self.fold_node(body, *frame_size)?);
        let folded = Arc::new(FunctionDef { name, parameters, body, frame_size: *frame_size });
        self.folded_functions.insert(Arc::as_ptr(function), folded.clone());
        Ok(folded)
    }

    /// Folds `node`, whose frame has `frame_size` slots.
    pub fn fold_node(&mut self, node: &IrNode, frame_size: usize) -> Result<IrNode, Stop> {
        let mut node = self.fold_operands(node, frame_size)?;
        if self.globals.is_reference() {
            return Ok(node);
        }
        // Removing a satisfied assertion lets its value be lowered to bytecode.
        if let Op::Assert(_) = node.op
            && node.operands[0].as_constant() == Some(&Value::Bool(true))
        {
            return Ok(node.operands.swap_remove(1));
        }
        if self.is_foldable(&node)
            && let Ok(value) =
                Interpreter::new(self.globals, &self.context, &[], frame_size).evaluate(&node)
        {
            return Ok(IrNode::new_constant(value, node.span));
        }
        if let (Op::Compare(comparators), [_, container]) = (&node.op, &mut node.operands[..])
            && matches!(comparators[0], Comparator::In | Comparator::NotIn)
            && let Some(table) =
                container.as_constant().and_then(|list| build_membership_table(list, &self.context))
        {
            container.op = Op::Constant(table);
        }
        Ok(node)
    }

    /// Whether `node` has the same value on every execution path and in every cell.
    fn is_foldable(&self, node: &IrNode) -> bool {
        let has_constant_operands =
            node.operands.iter().all(|operand| operand.as_constant().is_some());
        let is_param_free = |operand: &IrNode| {
            self.is_param_free || operand.as_constant().is_some_and(Value::is_constant)
        };
        let needs_no_sign_test = |(operator, operand): (&Operator, &IrNode)| match operator {
            Operator::Add | Operator::Subtract | Operator::Multiply => true,
            Operator::Divide => is_param_free(operand),
            Operator::Modulo | Operator::Power => false,
        };
        match &node.op {
            Op::Comprehension(_) => match &node.operands[0].op {
                Op::ForEach(binding) | Op::ForEachOutcome(binding) => {
                    self.is_param_free && !node.reads_slots(&(0..binding.first_slot))
                }
                _ => false,
            },
            _ if !has_constant_operands => false,
            Op::Tuple | Op::List | Op::Negate => true,
            Op::Arithmetic(operators)
                if operators.iter().zip(&node.operands[1..]).all(needs_no_sign_test) =>
            {
                true
            }
            Op::Call(_) | Op::Instantiate(_) => self.is_param_free,
            Op::Table
            | Op::Index
            | Op::Not
            | Op::Range
            | Op::Arithmetic(_)
            | Op::Compare(_)
            | Op::Logic(_)
            | Op::If
            | Op::BuiltIn(_) => node.operands.iter().all(is_param_free),
            _ => false,
        }
    }

    /// Validates the probabilities of a draw once, if they are constant.
    fn fold_distribution(&self, node: IrNode) -> IrNode {
        if self.globals.is_reference() {
            return node;
        }
        if let Op::If = node.op {
            let last_index = node.operands.len() - 1;
            let fold_branch = |(index, operand)| {
                if index % 2 == 1 || index == last_index {
                    self.fold_distribution(operand)
                } else {
                    operand
                }
            };
            return IrNode::new(
                Op::If,
                node.operands.into_iter().enumerate().map(fold_branch).collect(),
                node.span,
            );
        }
        match self.extract_valid_outcomes(&node) {
            Some((outcomes, probabilities)) => {
                IrNode::new(Op::Categorical(probabilities.into()), outcomes, node.span)
            }
            None => node,
        }
    }

    fn extract_valid_outcomes(&self, node: &IrNode) -> Option<(Vec<IrNode>, Vec<Number>)> {
        let cell = self.context.cell;
        match &node.op {
            Op::Constant(table) if table.is_constant() => {
                let outcomes = read_distribution(table, cell).ok()?.into_iter();
                self.context.budget.charge_work(40 * outcomes.len() as u64).ok()?;
                Some(
                    outcomes
                        .map(|(outcome, probability)| {
                            (IrNode::new_constant(outcome, node.span), probability)
                        })
                        .unzip(),
                )
            }
            Op::Table => {
                let is_positive = |probability: &&Number| {
                    probability.is_constant()
                        && matches!(cell.holds(probability, Relation::Greater), Ok(true))
                };
                let read_probability = |entry: &[IrNode]| {
                    entry[1].as_constant()?.as_number().ok().filter(is_positive).cloned()
                };
                let probabilities: Vec<_> =
                    node.operands.chunks_exact(2).map(read_probability).collect::<Option<_>>()?;
                check_probability_sum(&probabilities.iter().sum(), probabilities.len(), cell)
                    .ok()?;
                Some((node.operands.iter().step_by(2).cloned().collect(), probabilities))
            }
            _ => None,
        }
    }
}
