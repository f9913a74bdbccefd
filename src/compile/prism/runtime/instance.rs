//! A PRISM model whose constants have values.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use num_traits::One;

use super::expression_table::{EmptyGlobals, ExpressionTable, interpret_node};
use super::guard_index::GuardIndex;
use crate::compile::instance::ConstantFolder;
use crate::compile::interpreter::Interpreter;
use crate::compile::ir::IrNode;
use crate::compile::prism::definition::{
    CommandDefinition, ConstantDefinition, ModelDefinition, StateFormula,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::{Number, Rational};
use crate::model::{Context, Recipe, Stop, Value};
use crate::syntax::prism::tree::Type;

/// The expressions of a command, as indices into [`PrismInstance::expressions`].
pub(super) struct CommandCode {
    pub guard: usize,
    /// For each update, its probability. The values of its assignments follow it.
    pub updates: Vec<usize>,
    /// Whether the probabilities are known to be positive constants that sum to 1.
    pub is_prevalidated: bool,
}

pub struct PrismInstance {
    pub definition: Arc<ModelDefinition>,
    /// Its arguments are the values of all constants.
    constants: Recipe,
    pub(super) is_reference: bool,
    pub(super) ranges: Vec<RangeInclusive<i64>>,
    pub(super) expressions: ExpressionTable,
    pub(super) commands: Vec<CommandCode>,
    pub(super) guard_index: GuardIndex,
    /// The expressions of the items of each reward structure.
    pub(super) reward_items: Vec<Range<usize>>,
    pub(super) observables: Range<usize>,
}

/// Collects constant-folded expressions.
struct TableBuilder<'a> {
    folder: ConstantFolder<'a>,
    nodes: Vec<IrNode>,
}

impl TableBuilder<'_> {
    /// Adds `nodes`, and returns their indices.
    fn add_nodes<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n IrNode>,
    ) -> Result<Range<usize>, Stop> {
        let start = self.nodes.len();
        for node in nodes {
            self.nodes.push(self.folder.fold_node(node, 0)?);
        }
        Ok(start..self.nodes.len())
    }

    fn add_command(&mut self, command: &CommandDefinition) -> Result<CommandCode, Stop> {
        let (guard, mut updates) = (self.add_nodes([&command.guard])?.start, Vec::new());
        for update in &command.updates {
            updates.push(self.add_nodes([&update.probability])?.start);
            self.add_nodes(update.assignments.iter().map(|(_, value)| value))?;
        }
        let read_probability = |&index: &usize| {
            let probability = self.nodes[index].as_constant()?.as_number().ok()?.as_rational();
            probability.filter(|probability| probability.sign().is_gt()).cloned()
        };
        let sum: Option<Rational> = updates.iter().map(read_probability).sum();
        Ok(CommandCode { guard, updates, is_prevalidated: sum.is_some_and(|sum| sum.is_one()) })
    }
}

impl PrismInstance {
    /// Instantiates `definition` with `arguments`, the values of the constants that have none.
    pub(super) fn new(
        definition: &Arc<ModelDefinition>,
        arguments: &[Value],
        is_reference: bool,
        context: &Context<'_>,
    ) -> Result<PrismInstance, Stop> {
        let globals = EmptyGlobals { is_reference };
        let constants = Recipe::built_in("", &evaluate_constants(definition, arguments, context)?);
        let folder = ConstantFolder::new(&globals, &constants, context);
        let mut builder = TableBuilder { folder, nodes: Vec::new() };
        let mut ranges = Vec::new();
        for variable in &definition.variables {
            let Some(endpoints) = &variable.range else {
                ranges.push(i64::MIN..=i64::MAX);
                continue;
            };
            let [low, high] = endpoints.each_ref().map(|node| {
                let value = interpret_node(&builder.folder.fold_node(node, 0)?, &[], context)?;
                read_integer(&value, node.span)
            });
            let (low, high) = (low?, high?);
            if low > high {
                let message =
                    format!("the range {low}..{high} of `{}` is empty", variable.name.text);
                return Err(Diagnostic::new(message).with_span(variable.name.span).into());
            }
            ranges.push(low..=high);
        }
        let commands = definition.commands.iter().map(|command| builder.add_command(command));
        let commands: Vec<_> = commands.collect::<Result<_, _>>()?;
        let reward_items = definition
            .reward_structures
            .iter()
            .map(|structure| builder.add_nodes(structure.items.iter().map(|(_, value)| value)));
        let reward_items = reward_items.collect::<Result<_, _>>()?;
        let (observables, nodes) = (builder.add_nodes(&definition.observables)?, builder.nodes);
        let guards = commands.iter().map(|command| &nodes[command.guard]);
        Ok(PrismInstance {
            definition: definition.clone(),
            guard_index: GuardIndex::new(guards, !is_reference),
            expressions: ExpressionTable::new(nodes, ranges.len(), is_reference),
            constants,
            is_reference,
            ranges,
            commands,
            reward_items,
            observables,
        })
    }

    /// The number of variables of a state.
    pub fn count_variables(&self) -> usize {
        self.ranges.len()
    }

    /// `node` with the constants substituted and folded.
    pub(super) fn fold_node(&self, node: &IrNode, context: &Context<'_>) -> Result<IrNode, Stop> {
        let globals = EmptyGlobals { is_reference: self.is_reference };
        ConstantFolder::new(&globals, &self.constants, context).fold_node(node, 0)
    }

    /// The predicate of the initial states. It is folded in the reference mode too, since its
    /// equations with constants give the ranges of unbounded variables.
    pub(super) fn fold_initial_condition(&self, context: &Context<'_>) -> Result<IrNode, Stop> {
        let globals = EmptyGlobals { is_reference: false };
        ConstantFolder::new(&globals, &self.constants, context)
            .fold_node(&self.definition.initial_condition, 0)
    }

    /// The value of `node`, which reads no variable.
    pub fn evaluate_constant(&self, node: &IrNode, context: &Context<'_>) -> Result<Value, Stop> {
        interpret_node(&self.fold_node(node, context)?, &[], context)
    }

    /// The table whose only expression is `formula`.
    pub fn compile_formula(
        &self,
        formula: &StateFormula,
        context: &Context<'_>,
    ) -> Result<ExpressionTable, Stop> {
        let (node, slot_count) =
            (self.fold_node(&formula.node, context)?, self.ranges.len() + formula.terms.len());
        Ok(ExpressionTable::new(vec![node], slot_count, self.is_reference))
    }

    /// `value` as the content of the variable in `slot`. An error is located at `span`.
    #[inline]
    pub(super) fn check_range(
        &self,
        slot: usize,
        value: &Value,
        span: impl Into<Option<Span>>,
    ) -> Result<i64, Stop> {
        let integer = value.as_number().ok().and_then(Number::to_i64);
        integer.filter(|integer| self.ranges[slot].contains(integer)).ok_or_else(|| {
            let (name, range) = (&self.definition.variables[slot].name.text, &self.ranges[slot]);
            let (value, low, high) = (value.to_short_string(), range.start(), range.end());
            let message = format!("`{name}` is {value}, which is outside its range {low}..{high}");
            Diagnostic::new(message).with_span(span).into()
        })
    }

    /// The values of the variables of `state`, with each `bool` decoded.
    pub(super) fn decode_state(&self, state: &[Value]) -> Vec<Value> {
        let variables = self.definition.variables.iter().zip(state);
        let decoded = variables.map(|(variable, value)| match variable.is_bool {
            true => Value::Bool(*value == 1.into()),
            false => value.clone(),
        });
        decoded.collect()
    }

    /// The text `x=1, b=true` for `state`.
    pub fn format_state(&self, state: &[Value]) -> String {
        let variables = self.definition.variables.iter().zip(self.decode_state(state));
        let equations =
            variables.map(|(variable, value)| format!("{}={value}", variable.name.text));
        equations.collect::<Vec<_>>().join(", ")
    }
}

fn read_integer(value: &Value, span: Span) -> Result<i64, Stop> {
    value.as_number()?.to_i64().ok_or_else(|| {
        let message = format!("the bound {} does not fit in 64 bits", value.to_short_string());
        Diagnostic::new(message).with_span(span).into()
    })
}

/// The values of all constants of `definition`.
fn evaluate_constants(
    definition: &ModelDefinition,
    arguments: &[Value],
    context: &Context<'_>,
) -> Result<Vec<Value>, Stop> {
    let mut values = vec![Value::Bool(false); definition.constants.len()];
    for ((index, constant), argument) in definition.list_arguments().zip(arguments) {
        check_argument(constant, argument)?;
        values[index] = argument.clone();
    }
    let globals = EmptyGlobals { is_reference: false };
    let mut interpreter = Interpreter::new(&globals, context, &values, 0);
    for &index in &definition.constant_order {
        if let Some(node) = &definition.constants[index].value {
            values[index] = interpreter.evaluate(node)?;
            interpreter.set_local(index, values[index].clone());
        }
    }
    Ok(values)
}

fn check_argument(constant: &ConstantDefinition, argument: &Value) -> Result<(), Stop> {
    let expected = match (constant.value_type, argument) {
        (Type::Bool, Value::Bool(_)) | (Type::Double, Value::Number(_)) => return Ok(()),
        (Type::Int, Value::Number(number)) if number.to_i64().is_some() => return Ok(()),
        (Type::Bool, _) => "a boolean",
        (Type::Int, _) => "an integer",
        (Type::Double, _) => "a rational number",
    };
    Err(argument.make_type_error(&format!("{expected} for the constant `{}`", constant.name.text)))
}
