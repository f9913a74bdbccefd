//! Expands module renaming, and lowers variables and commands.

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::expression::{Lowering, Renaming};
use super::namespace::{Identifier, check_unique};
use crate::compile::ir::{IrNode, Op};
use crate::compile::limits::MAX_PRISM_VARIABLES;
use crate::compile::prism::definition::{
    CommandDefinition, UNLABELED, UpdateDefinition, VariableDefinition,
};
use crate::diagnostic::{Diagnostic, Sources};
use crate::syntax::prism::tree::{Command, Expr, Module, ModuleBody, Type, Update, Variable};
use crate::syntax::tree::Name;

/// A module, or the global variables, with the renaming that applies to its text.
pub struct ExpandedModule<'a> {
    pub variables: &'a [Variable],
    pub commands: &'a [Command],
    pub renaming: Renaming<'a>,
    /// The slots of `variables`.
    pub slots: Range<usize>,
}

impl<'a> ExpandedModule<'a> {
    pub fn get_variable_name(&self, variable: &'a Variable) -> &'a Name {
        self.renaming.get(variable.name.text.as_str()).copied().unwrap_or(&variable.name)
    }
}

/// The `globals` as a module with no commands, followed by `modules`.
pub fn expand_modules<'a>(
    globals: &'a [Variable],
    modules: &'a [Module],
    sources: &Sources,
) -> Result<Vec<ExpandedModule<'a>>, Diagnostic> {
    let mut modules_by_name = FxHashMap::<&str, &Module>::default();
    for module in modules {
        let previous = modules_by_name.insert(&module.name.text, module);
        check_unique(&module.name, previous.map(|previous| previous.name.span), sources)?;
    }
    let (renaming, mut slot_count) = (Renaming::default(), globals.len());
    let mut expanded =
        vec![ExpandedModule { variables: globals, commands: &[], renaming, slots: 0..slot_count }];
    for module in modules {
        let (base, renaming) = match &module.body {
            ModuleBody::Explicit(..) => (&module.name, Renaming::default()),
            ModuleBody::Renamed(base, pairs) => (base, read_renaming(pairs)?),
        };
        let Some(ModuleBody::Explicit(variables, commands)) =
            modules_by_name.get(base.text.as_str()).map(|base| &base.body)
        else {
            let message = format!("there is no module `{}` with a body to rename", base.text);
            return Err(Diagnostic::new(message).with_span(base.span));
        };
        let is_kept = |variable: &&Variable| !renaming.contains_key(variable.name.text.as_str());
        if let Some(kept) = variables.iter().find(is_kept).filter(|_| !renaming.is_empty()) {
            let message =
                format!("`{}` must rename the variable `{}`", module.name.text, kept.name.text);
            return Err(Diagnostic::new(message).with_span(module.name.span));
        }
        let slots = slot_count..slot_count + variables.len();
        slot_count = slots.end;
        if slot_count > MAX_PRISM_VARIABLES {
            let message = format!("the model has more than {MAX_PRISM_VARIABLES} variables");
            return Err(Diagnostic::new(message).with_span(module.name.span));
        }
        expanded.push(ExpandedModule { variables, commands, renaming, slots });
    }
    Ok(expanded)
}

fn read_renaming(pairs: &[(Name, Name)]) -> Result<Renaming<'_>, Diagnostic> {
    let mut renaming = Renaming::default();
    for (old_name, new_name) in pairs {
        if renaming.insert(&old_name.text, new_name).is_some() {
            let message = format!("`{}` is renamed twice", old_name.text);
            return Err(Diagnostic::new(message).with_span(old_name.span));
        }
    }
    Ok(renaming)
}

/// The integer that stores the value `node` of a variable of `variable_type`.
fn encode_value(node: IrNode, variable_type: Type) -> IrNode {
    if variable_type != Type::Bool {
        return node;
    }
    let span = node.span;
    let [one, zero] = [1, 0].map(|code| IrNode::new_constant(code, span));
    IrNode::new(Op::If, vec![node, one, zero], span)
}

impl Lowering<'_> {
    /// Fails if the renaming of `module` replaces the name of a formula, which has no effect.
    pub fn check_renaming(&self, module: &ExpandedModule<'_>) -> Result<(), Diagnostic> {
        let formulas = module.renaming.iter().filter(|(old_name, _)| {
            matches!(self.namespace.get_identifier(old_name), Some(Identifier::Formula(_)))
        });
        formulas.min_by_key(|(_, new_name)| new_name.span.start).map_or(Ok(()), |(old_name, new_name)| {
            Err(Diagnostic::new(format!("the formula `{old_name}` cannot be renamed"))
                .with_span(new_name.span)
                .with_help("a formula is expanded before renaming, so rename the names that it contains"))
        })
    }

    /// Lowers `variable`, whose name after renaming is `name`.
    pub fn lower_variable(
        &mut self,
        variable: &Variable,
        name: &Name,
        has_init_block: bool,
    ) -> Result<VariableDefinition, Diagnostic> {
        let is_bool = variable.value_type == Type::Bool;
        let make_integer = |value: i64| IrNode::new_constant(value, name.span);
        let range = match &variable.range {
            Some((low, high)) => {
                Some([self.lower_constant(low, Type::Int)?, self.lower_constant(high, Type::Int)?])
            }
            None => is_bool.then(|| [0, 1].map(make_integer)),
        };
        let initial_value = match &variable.initial_value {
            Some(value) if has_init_block => {
                let message = "a variable cannot have an initial value if there is an `init` block";
                return Err(Diagnostic::new(message).with_span(value.span));
            }
            Some(value) => {
                let node = self.lower_constant(value, variable.value_type)?;
                Some(encode_value(node, variable.value_type))
            }
            None if has_init_block => None,
            None => Some(range.as_ref().map_or_else(|| make_integer(0), |[low, _]| low.clone())),
        };
        Ok(VariableDefinition { name: name.clone(), is_bool, range, initial_value })
    }

    /// Lowers `command`, which may assign to `writable_slots`, and adds its label to `labels`.
    /// Its participant is `module_index` if it has a label.
    pub fn lower_command(
        &mut self,
        command: &Command,
        module_index: usize,
        writable_slots: &[Range<usize>],
        labels: &mut IndexSet<String>,
    ) -> Result<CommandDefinition, Diagnostic> {
        let (label, participant) = command.action.as_ref().map_or((UNLABELED, 0), |action| {
            (labels.insert_full(self.apply_renaming(&action.text).to_owned()).0, module_index)
        });
        let (guard, mut updates) = (self.lower_as(&command.guard, Type::Bool)?, Vec::new());
        for Update { probability, assignments } in &command.updates {
            let probability = match probability {
                Some(probability) => self.lower_as(probability, Type::Double)?,
                None => IrNode::new_constant(1, command.span),
            };
            let assignments = self.lower_assignments(assignments, writable_slots)?;
            updates.push(UpdateDefinition { probability, assignments });
        }
        Ok(CommandDefinition { label, participant, guard, updates, span: command.span })
    }

    fn lower_assignments(
        &mut self,
        assignments: &[(Name, Expr)],
        writable_slots: &[Range<usize>],
    ) -> Result<Vec<(usize, IrNode)>, Diagnostic> {
        let mut lowered: Vec<(usize, IrNode)> = Vec::new();
        for (target, value) in assignments {
            let name = self.apply_renaming(&target.text);
            let make_error = |cause: &str| {
                Err(Diagnostic::new(format!("cannot assign to `{name}`: {cause}"))
                    .with_span(target.span))
            };
            let &Identifier::Variable(slot, variable_type) =
                self.namespace.resolve_identifier(name, target.span)?
            else {
                return make_error("it is not a variable");
            };
            if !writable_slots.iter().any(|slots| slots.contains(&slot)) {
                return make_error("it belongs to another module");
            } else if lowered.iter().any(|(assigned_slot, _)| *assigned_slot == slot) {
                return make_error("this update has already assigned to it");
            }
            let node = encode_value(self.lower_as(value, variable_type)?, variable_type);
            // A formula's node has the span of its definition, but a range error is at the update.
            lowered.push((slot, IrNode { span: value.span, ..node }));
        }
        Ok(lowered)
    }
}
