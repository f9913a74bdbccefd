//! Resolves the names of a PRISM file, checks its types, and lowers it to the IR.

mod constants;
mod expression;
mod function;
mod model;
mod module;
mod namespace;
mod operators;
mod property;

use std::sync::Arc;

use super::definition::{Filter, ModelDefinition};
use crate::diagnostic::{Diagnostic, Sources};
use crate::model::SymbolTable;
use crate::syntax::prism::tree::{Expr, ModelFile, PropertyFile, Type};
use crate::syntax::tree::Name;
use expression::{ExpressionScope, Lowering};
use namespace::Namespace;

/// A compiled model, with the names that its properties may use.
pub struct PrismCompiler {
    pub definition: Arc<ModelDefinition>,
    namespace: Namespace,
    /// The properties of the properties file, with their names.
    properties: Vec<(Option<Name>, Arc<Expr>)>,
}

impl PrismCompiler {
    /// Compiles `file` and the declarations of `properties`. Each of `settings` is the value of a
    /// constant that has none. Action labels, state labels and reward names are added to `symbols`.
    pub fn new(
        mut file: ModelFile,
        mut properties: PropertyFile,
        settings: Vec<(&str, Expr)>,
        symbols: &mut SymbolTable,
        sources: &Sources,
    ) -> Result<PrismCompiler, Diagnostic> {
        let mut namespace = Namespace::default();
        let mut constants = namespace.declare_all(&mut file.declarations, sources)?;
        let mut definition = model::lower_model(file, &mut namespace, symbols, sources)?;
        constants.extend(namespace.declare_all(&mut properties.declarations, sources)?);
        constants::apply_settings(&mut constants, settings)?;
        (definition.constants, definition.constant_order) =
            constants::lower_constants(constants, &namespace)?;
        let properties = properties.properties.into_iter().map(|property| {
            let value = Arc::new(property.value);
            if let Some(name) = &property.name {
                namespace.declare_quoted(name, value.clone(), sources)?;
            }
            Ok((property.name, value))
        });
        let properties = properties.collect::<Result<_, Diagnostic>>()?;
        Ok(PrismCompiler { definition: Arc::new(definition), namespace, properties })
    }

    /// The properties of the properties file, with their names.
    pub fn list_properties(&self) -> &[(Option<Name>, Arc<Expr>)] {
        &self.properties
    }

    /// Whether `name` is a variable, a constant or a formula.
    pub fn is_declared(&self, name: &str) -> bool {
        self.namespace.get_identifier(name).is_some()
    }

    /// Lowers `property` to its default filter over the initial states, and returns its type.
    pub fn lower_property(&self, property: &Expr) -> Result<(Filter, Type), Diagnostic> {
        let scope = ExpressionScope::Property(&self.definition);
        Lowering::new(&self.namespace, scope).lower_default_filter(property)
    }
}
