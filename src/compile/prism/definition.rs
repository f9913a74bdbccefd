//! A PRISM model and its properties, with every expression lowered to the IR.
//!
//! [`Op::Local`] reads a variable, and [`Op::Argument`] a constant. A `bool` variable is stored as
//! the integer 0 or 1.

use std::sync::Arc;

use crate::compile::ir::{IrNode, Op};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Relation;
use crate::model::{Sense, Value};
use crate::syntax::prism::tree::{ModelType, Type};
use crate::syntax::tree::{Connective, Name};

/// The index of the action label `[]`.
pub const UNLABELED: usize = 0;

/// An expression that reads no variable.
pub type ConstantExpression = IrNode;

pub struct ModelDefinition {
    pub(super) model_type: ModelType,
    /// The span of the first module's name.
    pub(super) span: Span,
    pub(super) constants: Vec<ConstantDefinition>,
    /// The indices of `constants`, each after those that its value reads.
    pub(super) constant_order: Vec<usize>,
    pub(super) variables: Vec<VariableDefinition>,
    /// The predicate of the initial states.
    pub(super) initial_condition: IrNode,
    pub(super) action_labels: Vec<ActionLabel>,
    /// The commands, sorted by action label and then by participant.
    pub(super) commands: Vec<CommandDefinition>,
    pub(super) reward_structures: Vec<RewardStructure>,
    pub(super) observables: Vec<IrNode>,
    /// The state labels, including `"init"` and `"deadlock"`.
    pub(super) labels: Vec<(Value, IrNode)>,
}

pub struct ConstantDefinition {
    pub name: Name,
    pub value_type: Type,
    /// The value, in which [`Op::Local`] reads a constant. `None` for an argument of the model.
    pub value: Option<IrNode>,
}

pub struct VariableDefinition {
    pub name: Name,
    pub is_bool: bool,
    /// `None` for an unbounded `int`.
    pub range: Option<[IrNode; 2]>,
    /// `None` if the model has an `init` block.
    pub initial_value: Option<IrNode>,
}

pub struct ActionLabel {
    pub symbol: Value,
    /// The number of commands of each participant: a module that mentions the label. The unlabeled
    /// commands never synchronise, so they all belong to one participant.
    pub command_counts: Vec<usize>,
}

pub struct CommandDefinition {
    pub label: usize,
    pub participant: usize,
    pub guard: IrNode,
    pub updates: Vec<UpdateDefinition>,
    pub span: Span,
}

pub struct UpdateDefinition {
    pub probability: IrNode,
    /// The slot and the new value of each assigned variable.
    pub assignments: Vec<(usize, IrNode)>,
}

pub struct RewardStructure {
    pub name: Option<Value>,
    /// Each item's action label, or `None` for a state reward, and its value: 0 where its guard is
    /// false.
    pub items: Vec<(Option<usize>, IrNode)>,
}

/// An expression over a state and the values of `terms` at that state, which occupy the slots after
/// the variables.
pub struct StateFormula {
    pub node: IrNode,
    pub terms: Vec<Term>,
    /// If the formula results from rewriting a path formula, the span and the required truth value
    /// of each of its conjuncts.
    pub conjuncts: Vec<(Span, bool)>,
}

pub enum Term {
    Path(Box<PathOperator>),
    Filter(Box<Filter>),
}

/// The value of `P`, `R` or `T`, before any comparison with a threshold.
pub struct PathOperator {
    pub goal: PathGoal,
    /// Whether the value is maximised or minimised over policies. `None` for a `dtmc`.
    pub sense: Option<Sense>,
    pub span: Span,
}

pub enum PathGoal {
    /// The probability of the formula or, if `is_negated`, of its negation.
    Probability { formula: UntilFormula, is_negated: bool },
    /// The expected total of a quantity before the first visit to a target.
    Reachability(PathQuantity, StateFormula),
    /// `C<=k`: the 1-based index of the reward structure, and k.
    Cumulative(ConstantExpression, ConstantExpression),
    /// `I=k`: the 1-based index of the reward structure, and k.
    Instantaneous(ConstantExpression, ConstantExpression),
}

pub enum PathQuantity {
    Steps,
    /// The 1-based index of the reward structure.
    Reward(ConstantExpression),
}

/// `invariant U target`, where the step of the visit to `target` satisfies `bounds`.
pub struct UntilFormula {
    pub invariant: Option<StateFormula>,
    pub bounds: Vec<(Relation, ConstantExpression)>,
    pub target: StateFormula,
}

pub struct Filter {
    pub operator: FilterOperator,
    pub value: StateFormula,
    /// The predicate that selects among the reachable states. `None` selects the initial states.
    pub states: Option<StateFormula>,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FilterOperator {
    Min,
    Max,
    Count,
    Sum,
    Average,
    First,
    Range,
    ForAll,
    Exists,
    State,
    /// The value if it is the same at every state, and otherwise the range.
    ValueOrRange,
}

impl ModelDefinition {
    /// Whether the model is a `pomdp`.
    pub fn is_partially_observable(&self) -> bool {
        self.model_type == ModelType::Pomdp
    }

    /// The constants that have no value, with their indices, in declaration order.
    pub fn list_arguments(&self) -> impl Iterator<Item = (usize, &ConstantDefinition)> {
        self.constants.iter().enumerate().filter(|(_, constant)| constant.value.is_none())
    }

    /// For each constant, whether the probability of some update depends on it.
    pub fn find_probability_constants(&self) -> Vec<bool> {
        let mut is_read = vec![false; self.constants.len()];
        for update in self.commands.iter().flat_map(|command| &command.updates) {
            visit_nodes(&update.probability, &mut |node| {
                if let Op::Argument(index) = node.op {
                    is_read[index] = true;
                }
            });
        }
        for &index in self.constant_order.iter().rev() {
            if let (true, Some(value)) = (is_read[index], &self.constants[index].value) {
                list_slots(value).into_iter().for_each(|slot| is_read[slot] = true);
            }
        }
        is_read
    }

    /// The index of the reward structure that `key` identifies by its name or its 1-based index.
    pub fn find_reward_structure(&self, key: &Value) -> Result<usize, Diagnostic> {
        let structures = &self.reward_structures;
        let is_match = |&index: &usize| {
            structures[index].name.as_ref() == Some(key) || Value::from(index + 1) == *key
        };
        (0..structures.len()).find(is_match).ok_or_else(|| {
            let names = structures.iter().enumerate();
            let names = names.map(|(index, it)| it.name.clone().unwrap_or((index + 1).into()));
            Diagnostic::new(format!(
                "the model has no reward structure `{}`",
                key.to_short_string()
            ))
            .with_note(format!(
                "its reward structures are {}",
                Value::list(names).to_short_string()
            ))
        })
    }

    /// The action labels of the commands, if there are any and the model is not a `dtmc`.
    pub fn list_action_symbols(&self) -> Option<Arc<[Value]>> {
        let used = self.action_labels.iter().filter(|label| label.command_counts != [0]);
        (self.model_type != ModelType::Dtmc && !self.commands.is_empty())
            .then(|| used.map(|label| label.symbol.clone()).collect())
    }
}

/// Calls `visit` on `node` and on each of its descendants.
pub fn visit_nodes<'a>(node: &'a IrNode, visit: &mut impl FnMut(&'a IrNode)) {
    visit(node);
    node.operands.iter().for_each(|operand| visit_nodes(operand, visit));
}

/// The slot of each [`Op::Local`] in `node`.
pub fn list_slots(node: &IrNode) -> Vec<usize> {
    let mut slots = Vec::new();
    visit_nodes(node, &mut |node| {
        if let Op::Local(slot) = node.op {
            slots.push(slot);
        }
    });
    slots
}

/// The conjunction or disjunction of any number of `operands`.
pub fn join_operands(connective: Connective, operands: Vec<IrNode>, span: Span) -> IrNode {
    match operands.is_empty() {
        true => IrNode::new_constant(connective == Connective::And, span),
        false => IrNode::new(Op::Logic(connective), operands, span),
    }
}
