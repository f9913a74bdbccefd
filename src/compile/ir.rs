//! The intermediate representation: expressions and model bodies with every name resolved.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::built_in::BuiltIn;
use crate::diagnostic::{Diagnostic, Span};
use crate::math::{Comparator, Number, Rational};
use crate::model::{Context, QueryOption, Stop, Value};
use crate::syntax::tree::{Connective, ModelKind, Operator};

/// An expression node: `op` applied to `operands`.
#[derive(Clone)]
pub struct IrNode {
    pub op: Op,
    pub operands: Vec<IrNode>,
    pub span: Span,
    /// The height of the expression tree, including the bodies of called functions and models.
    pub height: u32,
}

impl IrNode {
    pub fn new(op: Op, operands: Vec<IrNode>, span: Span) -> IrNode {
        let callee_height = match &op {
            Op::Call(function) => function.body.height,
            Op::Block(routine) => routine.compute_height(),
            Op::Instantiate(model) => model.height,
            _ => 0,
        };
        let height =
            1 + operands.iter().map(|operand| operand.height).fold(callee_height, u32::max);
        IrNode { op, operands, span, height }
    }

    pub fn new_leaf(op: Op, span: Span) -> IrNode {
        IrNode::new(op, Vec::new(), span)
    }

    pub fn new_constant(value: impl Into<Value>, span: Span) -> IrNode {
        IrNode::new_leaf(Op::Constant(value.into()), span)
    }

    pub fn as_constant(&self) -> Option<&Value> {
        match &self.op {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// Whether the expression reads a local slot in `slots`.
    pub fn reads_slots(&self, slots: &Range<usize>) -> bool {
        matches!(self.op, Op::Local(slot) if slots.contains(&slot))
            || self.operands.iter().any(|operand| operand.reads_slots(slots))
    }
}

/// The operation of a [`IrNode`].
#[derive(Clone)]
#[repr(u8)]
pub enum Op {
    Constant(Value),
    /// A slot of the current frame.
    Local(usize),
    /// An argument of the model, which instantiation replaces by its value.
    Argument(usize),
    Global(Global),
    Tuple,
    List,
    /// A table whose operands alternate between keys and values.
    Table,
    /// Collects the items that its only operand, a comprehension, yields.
    Comprehension(ComprehensionKind),
    /// A comprehension clause: runs the second operand for each item of the first.
    ForEach(Arc<LoopBinding>),
    /// A comprehension clause: runs the second operand for each outcome of the first.
    ForEachOutcome(Arc<LoopBinding>),
    /// A comprehension clause: runs the second operand if the first is true.
    Filter,
    /// The innermost comprehension clause: yields an item, or a key and its value.
    Yield,
    Index,
    Negate,
    Not,
    Range,
    /// The operators between consecutive operands, left-associative.
    Arithmetic(Box<[Operator]>),
    /// The comparators between consecutive operands.
    Compare(Box<[Comparator]>),
    Logic(Connective),
    /// The operands are (condition, branch) pairs followed by the `else` branch.
    If,
    /// The second operand, if the first holds. Otherwise an error whose message is these fragments,
    /// with the values of the remaining operands between them.
    Assert(Box<[String]>),
    Call(Arc<FunctionDef>),
    /// The statements of a function, as its whole body. The value is the routine's output.
    Block(Arc<IrRoutine>),
    BuiltIn(BuiltIn),
    Instantiate(Arc<ModelDef>),
    /// The object that is constructed from the values of the operands.
    Construct(Arc<dyn ObjectConstructor>),
    /// A query call: the query's index, and the option names of the trailing operands.
    Query(usize, Box<[QueryOption]>),
    /// A query over the unevaluated first operand. For a limit, the second operand is the limit
    /// point.
    Bind(Arc<BinderCall>),
    Available,
    PolicyAt,
    /// In a draw: the distribution that the adversary (Murphy) selects.
    Murphy,
    /// The initial pseudo-counts of a variable with a beta prior.
    BetaPrior,
    /// In a draw: a beta-Bernoulli draw, `flip` of the beta-prior variable in this slot.
    BetaBernoulli(usize),
    /// In a draw: a categorical distribution over the operands. The probabilities are positive and
    /// sum to 1.
    Categorical(Box<[Number]>),
}

/// A model or a property of another language, as a function of its arguments.
pub trait ObjectConstructor: Send + Sync {
    /// The object for `arguments`. If `is_reference`, it runs with optimisations disabled.
    fn construct_object(
        &self,
        arguments: Vec<Value>,
        is_reference: bool,
        context: &Context<'_>,
    ) -> Result<Value, Stop>;
}

/// A top-level value that a model body or an expression reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Global {
    Let(usize),
    Param(usize),
    Actions,
    Observations,
    /// The declared observations and those of every imported model. It may be empty.
    AllObservations,
    /// The table from each observation to its payoff.
    Payoffs,
    /// 1 for a reward, and -1 for a loss.
    Sense,
    /// The values of the parameters in the objective and the payoff table, by parameter index.
    /// Every named query may depend on them.
    ObjectiveParams,
    /// The part of `ObjectiveParams` that occurs in the horizon, on which `mu in C` depends.
    HorizonParams,
}

/// The kind of result that a comprehension computes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ComprehensionKind {
    List,
    Table,
    Expectation,
    Probability,
}

/// The variables that a comprehension clause binds.
pub struct LoopBinding {
    pub target: AssignTarget,
    /// The source text of the pattern.
    pub text: String,
    /// The first frame slot that belongs to the clause.
    pub first_slot: usize,
}

/// A function declared with `let`. Its arguments occupy the first slots of its frame.
pub struct FunctionDef {
    pub name: String,
    pub parameters: Vec<String>,
    pub body: IrNode,
    pub frame_size: usize,
}

/// A call of a query that binds a parameter, such as `limit` or `where`.
pub struct BinderCall {
    pub query_index: usize,
    /// The index of the parameter that the call names, or else of the only one in a sweep's body.
    pub param: Option<usize>,
    /// Whether a sweep names its parameter with `over:`.
    pub has_over_option: bool,
    /// The name and slot of each enclosing local that the body reads.
    pub captured_locals: Vec<(String, usize)>,
}

impl BinderCall {
    /// The error for a captured local that would have to vary with the parameter of `query_name`.
    /// `is_certain` is whether its value is known to contain that parameter.
    pub fn make_capture_error(query_name: &str, local_name: &str, is_certain: bool) -> Diagnostic {
        let verb = if is_certain { "depends" } else { "may depend" };
        Diagnostic::new(format!(
            "`{local_name}` {verb} on the parameter that `{query_name}` varies, but is evaluated \
             outside it"
        ))
        .with_help(format!(
            "write its expression inside `{query_name}(...)`, or name it with a `let` at the top of \
             the file"
        ))
    }
}

/// The right operand of `~=`: the numbers within `half_unit` of `value`, which round to the decimal
/// literal.
pub struct DecimalLiteral {
    pub value: Rational,
    pub half_unit: Rational,
}

/// The target of an assignment.
#[derive(Clone)]
pub enum AssignTarget {
    Slot(usize),
    /// The entry of the value in this slot at this path of nested keys.
    Entry(usize, Vec<IrNode>),
    Tuple(Vec<AssignTarget>),
    /// The body's output: the observation, the chosen action or the returned value.
    Output,
}

impl AssignTarget {
    /// The maximum height of the keys.
    fn compute_height(&self) -> u32 {
        match self {
            AssignTarget::Entry(_, keys) => keys.iter().map(|key| key.height).max(),
            AssignTarget::Tuple(parts) => parts.iter().map(AssignTarget::compute_height).max(),
            AssignTarget::Slot(_) | AssignTarget::Output => None,
        }
        .unwrap_or(0)
    }
}

/// One statement of a flattened body.
#[derive(Clone)]
pub struct IrInstruction {
    pub opcode: Opcode,
    pub operand: IrNode,
    pub span: Span,
}

impl IrInstruction {
    /// Whether this is an `observe` or `choose` instruction.
    pub fn writes_output(&self) -> bool {
        matches!(
            self.opcode,
            Opcode::Assign(AssignTarget::Output) | Opcode::Sample(AssignTarget::Output)
        )
    }
}

/// What an instruction does with its operand.
#[derive(Clone)]
#[repr(u8)]
pub enum Opcode {
    Assign(AssignTarget),
    Sample(AssignTarget),
    /// Jumps to this instruction index if the operand is false.
    JumpUnless(usize),
    Jump(usize),
    /// Starts a loop: stores the operand's items in this slot, and the index 0 in the next slot.
    LoopBegin(usize),
    /// Assigns the next item of the loop in `slot` to `target`, or jumps to `exit` if none remains.
    LoopNext {
        slot: usize,
        target: AssignTarget,
        exit: usize,
    },
    AddPayoff,
    Require,
    Terminate,
}

/// A compiled body. Its frame starts with the model's variables, followed by the body's arguments.
#[derive(Clone)]
pub struct IrRoutine {
    pub instructions: Vec<IrInstruction>,
    pub argument_count: usize,
    pub frame_size: usize,
    /// The keyword that assigns [`AssignTarget::Output`]: `observe`, `choose` or `return`.
    pub output_keyword: &'static str,
    /// Whether comparisons that depend on a parameter are errors.
    pub forbids_param_comparisons: bool,
    /// The span of the body's keyword.
    pub span: Span,
}

impl IrRoutine {
    /// The maximum height of the expressions, plus the depth of running a routine.
    pub fn compute_height(&self) -> u32 {
        let compute_instruction_height = |instruction: &IrInstruction| match &instruction.opcode {
            Opcode::Assign(target) | Opcode::Sample(target) => {
                target.compute_height().max(instruction.operand.height)
            }
            _ => instruction.operand.height,
        };
        self.instructions.iter().map(compute_instruction_height).max().unwrap_or(0) + 4
    }

    /// Each instruction, with whether it is inside a loop.
    pub fn iter_with_loop_flags(&self) -> impl Iterator<Item = (&IrInstruction, bool)> {
        let mut loop_end = 0;
        self.instructions.iter().enumerate().map(move |(index, instruction)| {
            if let Opcode::LoopNext { exit, .. } = instruction.opcode {
                loop_end = exit.max(loop_end);
            }
            (instruction, index < loop_end)
        })
    }
}

/// A `var` declaration.
pub struct StateVariable {
    pub name: String,
    pub domain: Option<IrNode>,
    /// Whether it holds the pseudo-counts of a beta prior, which the agent does not observe.
    pub has_beta_prior: bool,
}

/// The optional effects that occur in a model's bodies.
#[derive(Clone, Copy, Default)]
pub struct EffectFlags {
    pub has_action_guards: bool,
    pub may_terminate: bool,
    pub reads_available: bool,
    pub reads_policy: bool,
    pub has_murphy: bool,
    /// Whether `murphy` occurs in `step`, and not only in `start`.
    pub has_step_murphy: bool,
}

/// An `environment`, `mdp` or `policy` declaration, before instantiation with arguments.
pub struct ModelDef {
    pub kind: ModelKind,
    pub name: Arc<str>,
    pub span: Span,
    pub parameters: Vec<String>,
    pub variables: Vec<StateVariable>,
    pub start: IrRoutine,
    /// `step` or `act`.
    pub main: IrRoutine,
    pub update: Option<IrRoutine>,
    pub effects: EffectFlags,
    /// Whether its `step` names no action.
    pub is_markov_chain: bool,
    /// The globals that the model reads, directly or through functions and other models.
    pub required_globals: BTreeSet<Global>,
    pub height: u32,
}
