//! The tree-walking interpreter.

mod arithmetic;
mod body;
mod built_in;
mod collection;
mod compare;
mod deferred;
mod linear_system;
mod operand_kind;
mod probabilistic_choice;
mod query;
mod trace;

use std::sync::Arc;

use super::ir::{FunctionDef, Global, IrNode, ModelDef, Op};
use crate::diagnostic::Span;
use crate::model::{Adversary, Context, Prediction, QuerySignature, Stop, Value};
use crate::syntax::tree::Connective;
pub use body::{ExecutionPath, PathExit};
pub use collection::{build_membership_table, check_unique_keys, read_unique_table};

/// The top-level definitions that running code can access.
pub trait Globals {
    /// The value of `global` on the cell of `context`.
    fn get(&self, global: Global, context: &Context<'_>) -> Result<Value, Stop>;

    /// Applies `model` to `arguments`, capturing the globals that it reads from `self`.
    fn instantiate(
        &self,
        model: &Arc<ModelDef>,
        arguments: Vec<Value>,
        context: &Context<'_>,
    ) -> Result<Value, Stop>;

    /// Whether `global` may have different values in different cells.
    fn is_param_dependent(&self, global: Global) -> bool;

    /// Whether optimisations are disabled: see
    /// [`Program::is_reference`](super::Program::is_reference).
    fn is_reference(&self) -> bool;

    /// The signatures of the queries that the query handler implements.
    fn queries(&self) -> &Arc<[QuerySignature]>;

    /// The values of the objective's parameters for a query made here, if they are not the cell's.
    fn get_objective_params(&self) -> Option<&Value>;

    /// The expression of the top-level `let` with `index` and its frame size, if it can be evaluated
    /// here.
    fn get_let_expression(&self, _index: usize) -> Option<(&IrNode, usize)> {
        None
    }

    /// The index of the parameter that is the discount, if the discount is a bare parameter.
    fn discount_param(&self) -> Option<usize> {
        None
    }
}

/// The host callbacks that a body may call.
#[derive(Clone, Copy, Default)]
pub struct HostCallbacks<'a> {
    pub available: Option<&'a dyn Fn() -> Result<Vec<Value>, Stop>>,
    pub prediction: Option<&'a dyn Prediction>,
    /// Whether the histories of `policy_at` have an initial observation. In an MDP it is optional.
    pub has_initial_observation: Option<bool>,
    pub adversary: Option<&'a dyn Adversary>,
}

/// An interpreter's buffers, which the next interpreter reuses so that a step allocates nothing.
#[derive(Default)]
struct StackMemory {
    /// The frames of all active calls.
    slots: Vec<Value>,
    /// The trail (undo log): the previous values of the slots written since a draw, restored before
    /// its next outcome.
    trail: Vec<(usize, Value)>,
}

thread_local!(static SPARE_MEMORY: std::cell::Cell<StackMemory> = const {
    std::cell::Cell::new(StackMemory { slots: Vec::new(), trail: Vec::new() })
});

/// The placeholder value of an uninitialised slot.
const UNSET: Value = Value::Bool(false);

/// Evaluates expressions and runs bodies, in one cell.
pub struct Interpreter<'a> {
    globals: &'a dyn Globals,
    context: Context<'a>,
    pub host: HostCallbacks<'a>,
    memory: StackMemory,
    /// The first slot of the current frame.
    frame_base: usize,
    /// Whether comparisons that depend on a parameter are errors.
    forbids_param_comparisons: bool,
    /// The span of each adversary choice on the current execution path.
    adversary_choice_spans: Vec<Span>,
    /// The last list that `in` searched, and its [`build_membership_table`] form once it is searched again.
    membership_cache: Option<(Value, Option<Value>)>,
}

impl Drop for Interpreter<'_> {
    fn drop(&mut self) {
        self.memory.slots.clear();
        self.memory.trail.clear();
        SPARE_MEMORY.set(std::mem::take(&mut self.memory));
    }
}

impl<'a> Interpreter<'a> {
    /// Creates an interpreter with a frame of `frame_size` slots that starts with `initial_values`.
    #[inline]
    pub fn new(
        globals: &'a dyn Globals,
        context: &Context<'a>,
        initial_values: &[Value],
        frame_size: usize,
    ) -> Interpreter<'a> {
        let mut memory = SPARE_MEMORY.take();
        memory.slots.extend_from_slice(initial_values);
        memory.slots.resize_with(frame_size.max(initial_values.len()), || UNSET);
        Interpreter {
            globals,
            context: *context,
            host: HostCallbacks::default(),
            memory,
            frame_base: 0,
            forbids_param_comparisons: false,
            adversary_choice_spans: Vec::new(),
            membership_cache: None,
        }
    }

    /// Stores `value` in `slot` of the current frame.
    #[inline]
    pub fn set_local(&mut self, slot: usize, value: Value) {
        self.memory.slots[self.frame_base + slot] = value;
    }

    #[inline]
    fn get_local(&self, slot: usize) -> &Value {
        &self.memory.slots[self.frame_base + slot]
    }

    /// Evaluates `node`.
    #[inline]
    pub fn evaluate(&mut self, node: &IrNode) -> Result<Value, Stop> {
        match &node.op {
            Op::Constant(value) => Ok(value.clone()),
            Op::Local(slot) => Ok(self.get_local(*slot).clone()),
            _ => self.evaluate_op(node).map_err(|error| error.with_span(node.span)),
        }
    }

    fn evaluate_all(&mut self, nodes: &[IrNode]) -> Result<Vec<Value>, Stop> {
        nodes.iter().map(|node| self.evaluate(node)).collect()
    }

    /// Evaluates `node`, and passes its value to `convert`. A conversion error gets the span of
    /// `node`.
    #[inline]
    fn evaluate_with<T>(
        &mut self,
        node: &IrNode,
        convert: impl FnOnce(&Value) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        convert(&self.evaluate(node)?).map_err(|error| error.with_span(node.span))
    }

    fn evaluate_bool(&mut self, node: &IrNode) -> Result<bool, Stop> {
        self.evaluate_with(node, Value::as_bool)
    }

    fn evaluate_op(&mut self, node: &IrNode) -> Result<Value, Stop> {
        let operands = &node.operands[..];
        self.context.budget.charge_work(4 + 3 * operands.len() as u64)?;
        match &node.op {
            Op::Constant(_) | Op::Local(_) => self.evaluate(node),
            Op::Global(global) => self.globals.get(*global, &self.context),
            Op::Tuple => self.evaluate_items(operands).map(Value::Tuple),
            Op::List => self.evaluate_items(operands).map(Value::List),
            Op::Table => self.evaluate_table(operands),
            Op::Comprehension(collection) => self.evaluate_comprehension(*collection, &operands[0]),
            Op::Index => self.evaluate_index(&operands[0], &operands[1]),
            Op::Range => self.evaluate_range(&operands[0], &operands[1]),
            Op::Negate => self.evaluate_with(&operands[0], arithmetic::negate),
            Op::Not => self.evaluate_bool(&operands[0]).map(|boolean| Value::Bool(!boolean)),
            Op::Arithmetic(operators) => self.evaluate_arithmetic(operators, operands),
            Op::Compare(comparators) => {
                self.evaluate_comparison_chain(comparators, operands, None).map(Value::Bool)
            }
            Op::Logic(connective) => {
                evaluate_connective(*connective, operands, |operand| self.evaluate_bool(operand))
                    .map(Value::Bool)
            }
            Op::If => self.select_branch(operands).and_then(|branch| self.evaluate(branch)),
            Op::Assert(fragments) => {
                self.check_assertion(fragments, operands).and_then(|()| self.evaluate(&operands[1]))
            }
            Op::Call(function) => self.call_function(function, operands, Self::evaluate),
            Op::Block(routine) => self.evaluate_block(routine),
            Op::BuiltIn(built_in) => self.evaluate_built_in(*built_in, operands),
            Op::Instantiate(model) => self
                .evaluate_all(operands)
                .and_then(|arguments| self.globals.instantiate(model, arguments, &self.context)),
            Op::Construct(constructor) => self.evaluate_all(operands).and_then(|arguments| {
                constructor.construct_object(arguments, self.globals.is_reference(), &self.context)
            }),
            Op::Query(query_index, option_names) => {
                self.evaluate_query_node(*query_index, option_names, node)
            }
            Op::Bind(binder) => self.evaluate_binder(binder, node),
            Op::Available => self.list_available_actions(),
            Op::PolicyAt => self.evaluate_policy_at(&operands[0]),
            Op::BetaPrior => self.evaluate_beta_prior(operands),
            Op::Argument(_)
            | Op::ForEach(_)
            | Op::ForEachOutcome(_)
            | Op::Filter
            | Op::Yield
            | Op::Murphy
            | Op::BetaBernoulli(_)
            | Op::Categorical(_) => unreachable!("this operation has no value of its own"),
        }
    }

    /// Evaluates the conditions of an `if`, and returns the selected branch.
    fn select_branch<'n>(&mut self, mut operands: &'n [IrNode]) -> Result<&'n IrNode, Stop> {
        while let [condition, branch, rest @ ..] = operands {
            if self.evaluate_bool(condition)? {
                return Ok(branch);
            }
            operands = rest;
        }
        Ok(&operands[0])
    }

    /// Fails with the message of an [`Op::Assert`] unless its condition holds.
    fn check_assertion(&mut self, fragments: &[String], operands: &[IrNode]) -> Result<(), Stop> {
        // The condition selects no branch, so it may compare parameters even inside a step.
        let was_strict = std::mem::replace(&mut self.forbids_param_comparisons, false);
        let holds = self.evaluate_bool(&operands[0]);
        self.forbids_param_comparisons = was_strict;
        if holds? {
            return Ok(());
        }
        let mut message = fragments[0].clone();
        for (operand, fragment) in operands[2..].iter().zip(&fragments[1..]) {
            message
                .extend([&self.evaluate(operand)?.to_short_string(), fragment].map(String::as_str));
        }
        Err(Stop::invalid(message))
    }

    /// Calls `evaluate` on the body of `function`, in a new frame that holds the values of
    /// `arguments`.
    fn call_function(
        &mut self,
        function: &FunctionDef,
        arguments: &[IrNode],
        evaluate: impl FnOnce(&mut Self, &IrNode) -> Result<Value, Stop>,
    ) -> Result<Value, Stop> {
        let base = self.memory.slots.len();
        for argument in arguments {
            let value = self.evaluate(argument)?;
            self.memory.slots.push(value);
        }
        self.memory.slots.resize_with(base + function.frame_size, || UNSET);
        let caller_base = std::mem::replace(&mut self.frame_base, base);
        let result =
            evaluate(self, &function.body).map_err(|error| self.add_call_note(error, function));
        self.frame_base = caller_base;
        self.memory.slots.truncate(base);
        result
    }

    #[cold]
    fn add_call_note(&self, error: Stop, function: &FunctionDef) -> Stop {
        const MAX_NOTES: usize = 4;
        error.map_diagnostic(|diagnostic| {
            if diagnostic.notes.len() >= MAX_NOTES {
                return diagnostic;
            }
            let arguments: Vec<_> = (0..function.parameters.len())
                .map(|slot| self.get_local(slot).to_short_string())
                .collect();
            diagnostic.with_note(format!("in the call {}({})", function.name, arguments.join(", ")))
        })
    }
}

/// Applies `connective` to `operands` with short-circuiting. `evaluate` computes each operand.
fn evaluate_connective(
    connective: Connective,
    operands: &[IrNode],
    mut evaluate: impl FnMut(&IrNode) -> Result<bool, Stop>,
) -> Result<bool, Stop> {
    let (short_circuit_value, result) = connective.get_short_circuit();
    let (last, preceding) = operands.split_last().expect("a connective has operands");
    for operand in preceding {
        if evaluate(operand)? == short_circuit_value {
            return Ok(result);
        }
    }
    evaluate(last)
}
