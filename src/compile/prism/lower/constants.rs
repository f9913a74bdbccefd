//! Lowers the constants of a PRISM model, and sorts them by their dependencies.

use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};

use super::expression::{ExpressionScope, Lowering};
use super::namespace::Namespace;
use crate::compile::prism::definition::{ConstantDefinition, list_slots};
use crate::diagnostic::Diagnostic;
use crate::syntax::prism::tree::{Constant, Expr};

/// Gives each constant that `settings` names its value. The names must be distinct.
pub fn apply_settings(
    constants: &mut [Constant],
    settings: Vec<(&str, Expr)>,
) -> Result<(), Diagnostic> {
    for (name, value) in settings {
        match constants.iter().position(|constant| constant.name.text == name) {
            Some(index) if constants[index].value.is_none() => constants[index].value = Some(value),
            Some(index) => {
                return Err(Diagnostic::new(format!("`{name}` cannot be set: it has a value"))
                    .with_span(constants[index].name.span)
                    .with_help("remove the value from its declaration"));
            }
            None => {
                let candidates = constants.iter().map(|constant| constant.name.text.as_str());
                let message = format!("`{name}` cannot be set: there is no `const` of that name");
                return Err(Diagnostic::new(message).with_suggestion(
                    name,
                    name.len() / 3,
                    candidates,
                ));
            }
        }
    }
    Ok(())
}

/// The definitions of `constants`, and their indices in dependency order.
pub fn lower_constants(
    constants: Vec<Constant>,
    namespace: &Namespace,
) -> Result<(Vec<ConstantDefinition>, Vec<usize>), Diagnostic> {
    let mut lowering = Lowering::new(namespace, ExpressionScope::ConstantDefinition);
    let mut dependencies = DiGraph::<(), ()>::new();
    constants.iter().for_each(|_| _ = dependencies.add_node(()));
    let mut definitions = Vec::new();
    for Constant { name, value_type, value } in &constants {
        let value =
            value.as_ref().map(|value| lowering.lower_as(value, *value_type)).transpose()?;
        for slot in value.iter().flat_map(list_slots) {
            dependencies.add_edge(NodeIndex::new(slot), NodeIndex::new(definitions.len()), ());
        }
        definitions.push(ConstantDefinition { name: name.clone(), value_type: *value_type, value });
    }
    let order = toposort(&dependencies, None).map_err(|cycle| {
        let name = &constants[cycle.node_id().index()].name;
        Diagnostic::new(format!("the definition of `{}` is cyclic", name.text)).with_span(name.span)
    })?;
    Ok((definitions, order.into_iter().map(NodeIndex::index).collect()))
}
