//! Lowers a PRISM model file.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::expression::{ExpressionScope, Lowering, make_comparison};
use super::module::{ExpandedModule, expand_modules};
use super::namespace::{BUILT_IN_LABELS, Identifier, Namespace, check_unique};
use crate::compile::ir::{IrNode, Op};
use crate::compile::prism::definition::{
    ActionLabel, CommandDefinition, ModelDefinition, RewardStructure, UNLABELED,
    VariableDefinition, join_operands,
};
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::math::Relation;
use crate::model::{SymbolTable, Value};
use crate::syntax::prism::tree::{self, Expr, ModelFile, ModelType, Type};
use crate::syntax::tree::Connective;

/// The name of the action of an unlabeled command.
const UNLABELED_NAME: &str = "[]";

/// The definition of `file`, without its constants. Its variables and named observables are added
/// to `namespace`, which must contain its other declarations.
pub fn lower_model(
    mut file: ModelFile,
    namespace: &mut Namespace,
    symbols: &mut SymbolTable,
    sources: &Sources,
) -> Result<ModelDefinition, Diagnostic> {
    let (model_type, span) = (infer_model_type(&file)?, file.modules[0].name.span);
    let label_count = namespace.iter_quoted().count();
    let mut observables = Vec::new();
    for (name, value) in std::mem::take(&mut file.observables) {
        let value = Arc::new(value);
        name.map_or(Ok(()), |name| namespace.declare_quoted(&name, value.clone(), sources))?;
        observables.push(value);
    }
    let modules = expand_modules(&file.globals, &file.modules, sources)?;
    for module in &modules {
        for (slot, variable) in module.slots.clone().zip(module.variables) {
            let identifier = Identifier::Variable(slot, variable.value_type);
            namespace.declare_identifier(
                module.get_variable_name(variable),
                identifier,
                sources,
            )?;
        }
    }
    let mut lowering = Lowering::new(namespace, ExpressionScope::State);
    let mut action_names = IndexSet::from([UNLABELED_NAME.to_owned()]);
    let has_init_block = file.initial_condition.is_some();
    let (variables, commands) =
        lowering.lower_modules(&modules, has_init_block, &mut action_names)?;
    check_synchronized_writes(&commands, &variables, &action_names)?;
    let action_labels = list_action_labels(&action_names, &commands, symbols);
    let initial_condition = match &file.initial_condition {
        Some(condition) => lowering.lower_as(condition, Type::Bool)?,
        None => make_initial_condition(&variables, span),
    };
    let built_in_labels = [initial_condition.clone(), make_deadlock_condition(&commands, span)];
    let mut labels: Vec<_> = BUILT_IN_LABELS.into_iter().zip(built_in_labels).collect();
    for (name, value) in namespace.iter_quoted().take(label_count) {
        labels.push((name, lowering.lower_as(value, Type::Bool)?));
    }
    let observables = observables.iter().map(|value| Ok(lowering.lower_expression(value)?.0));
    let observables = observables.collect::<Result<_, Diagnostic>>()?;
    let (mut reward_structures, mut reward_spans) = (Vec::new(), FxHashMap::default());
    for tree::RewardStructure { name, items } in &file.reward_structures {
        if let Some(name) = name {
            check_unique(name, reward_spans.insert(&name.text, name.span), sources)?;
        }
        let items = items.iter().map(|item| lowering.lower_reward_item(item, &action_names));
        reward_structures.push(RewardStructure {
            name: name.as_ref().map(|name| symbols.declare(&name.text).into()),
            items: items.collect::<Result<_, _>>()?,
        });
    }
    Ok(ModelDefinition {
        model_type,
        span,
        constants: Vec::new(),
        constant_order: Vec::new(),
        variables,
        initial_condition,
        action_labels,
        commands,
        reward_structures,
        observables,
        labels: labels
            .into_iter()
            .map(|(name, node)| (symbols.declare(name).into(), node))
            .collect(),
    })
}

/// The default type is `mdp`, and an `mdp` with observables is a `pomdp`.
fn infer_model_type(file: &ModelFile) -> Result<ModelType, Diagnostic> {
    match (file.model_type, file.observables.first()) {
        (Some(ModelType::Dtmc), Some((_, Expr { span, .. }))) => {
            Err(Diagnostic::new("a `dtmc` cannot have observables").with_span(*span))
        }
        (_, Some(_)) => Ok(ModelType::Pomdp),
        (model_type, None) => Ok(model_type.unwrap_or(ModelType::Mdp)),
    }
}

impl<'a> Lowering<'a> {
    /// The variables, and the commands sorted by label. The first of `modules` holds the globals.
    fn lower_modules(
        &mut self,
        modules: &'a [ExpandedModule<'a>],
        has_init_block: bool,
        action_names: &mut IndexSet<String>,
    ) -> Result<(Vec<VariableDefinition>, Vec<CommandDefinition>), Diagnostic> {
        let (mut variables, mut commands) = (Vec::new(), Vec::new());
        for (index, module) in modules.iter().enumerate() {
            self.check_renaming(module)?;
            self.renaming = Some(&module.renaming);
            for variable in module.variables {
                let name = module.get_variable_name(variable);
                variables.push(self.lower_variable(variable, name, has_init_block)?);
            }
            let writable_slots = [modules[0].slots.clone(), module.slots.clone()];
            for command in module.commands {
                commands.push(self.lower_command(command, index, &writable_slots, action_names)?);
            }
        }
        self.renaming = None;
        commands.sort_by_key(|command| command.label);
        Ok((variables, commands))
    }

    fn lower_reward_item(
        &mut self,
        item: &tree::RewardItem,
        action_names: &IndexSet<String>,
    ) -> Result<(Option<usize>, IrNode), Diagnostic> {
        let label = match &item.action {
            None => None,
            Some(None) => Some(UNLABELED),
            Some(Some(action)) => {
                Some(action_names.get_index_of(&action.text).ok_or_else(|| {
                    let candidates = action_names.iter().map(String::as_str);
                    Diagnostic::new(format!("no command has the action `{}`", action.text))
                        .with_span(action.span)
                        .with_suggestion(&action.text, action.text.len() / 3, candidates)
                })?)
            }
        };
        let span = item.guard.span.extend_to(item.value.span);
        let (guard, value) =
            (self.lower_as(&item.guard, Type::Bool)?, self.lower_as(&item.value, Type::Double)?);
        Ok((label, IrNode::new(Op::If, vec![guard, value, IrNode::new_constant(0, span)], span)))
    }
}

/// Fails if two modules write the same variable under one action label.
fn check_synchronized_writes(
    commands: &[CommandDefinition],
    variables: &[VariableDefinition],
    action_names: &IndexSet<String>,
) -> Result<(), Diagnostic> {
    let mut writers = FxHashMap::default();
    for command in commands {
        for (slot, value) in command.updates.iter().flat_map(|update| &update.assignments) {
            let writer = writers.entry((command.label, *slot)).or_insert(command.participant);
            if *writer != command.participant {
                let message = format!(
                    "two modules that synchronise on `{}` both write the global variable `{}`",
                    action_names[command.label], variables[*slot].name.text
                );
                return Err(Diagnostic::new(message).with_span(value.span));
            }
        }
    }
    Ok(())
}

/// The commands of each label, in groups of one participant.
fn group_commands(
    commands: &[CommandDefinition],
) -> impl Iterator<Item = (usize, impl Iterator<Item = &[CommandDefinition]>)> {
    commands.chunk_by(|left, right| left.label == right.label).map(|group| {
        (group[0].label, group.chunk_by(|left, right| left.participant == right.participant))
    })
}

fn list_action_labels(
    action_names: &IndexSet<String>,
    commands: &[CommandDefinition],
    symbols: &mut SymbolTable,
) -> Vec<ActionLabel> {
    let make_label = |name: &String| ActionLabel {
        symbol: Value::from(symbols.declare(name)),
        command_counts: vec![0],
    };
    let mut labels: Vec<_> = action_names.iter().map(make_label).collect();
    for (label, participants) in group_commands(commands) {
        labels[label].command_counts = participants.map(<[_]>::len).collect();
    }
    labels
}

/// The predicate that holds only where every variable has its initial value.
fn make_initial_condition(variables: &[VariableDefinition], span: Span) -> IrNode {
    let equations = variables.iter().enumerate().filter_map(|(slot, variable)| {
        let local = IrNode::new_leaf(Op::Local(slot), span);
        Some(make_comparison(local, Relation::Equal, variable.initial_value.clone()?, span))
    });
    join_operands(Connective::And, equations.collect(), span)
}

/// The predicate that no label has an enabled command in each of its participants.
fn make_deadlock_condition(commands: &[CommandDefinition], span: Span) -> IrNode {
    let join_guards = |commands: &[CommandDefinition]| {
        let guards = commands.iter().map(|command| command.guard.clone());
        join_operands(Connective::Or, guards.collect(), span)
    };
    let labels = group_commands(commands).map(|(_, participants)| {
        join_operands(Connective::And, participants.map(join_guards).collect(), span)
    });
    IrNode::new(Op::Not, vec![join_operands(Connective::Or, labels.collect(), span)], span)
}
