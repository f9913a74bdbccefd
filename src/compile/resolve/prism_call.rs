//! Resolves the calls that instantiate a PRISM model, and its properties.

use std::sync::Arc;

use super::call::check_arguments;
use super::resolver::Resolver;
use crate::compile::ir::{Global, IrNode, Op};
use crate::compile::prism::{
    EnvironmentConstructor, PrismCompiler, PropertyConstructor, UnsupportedProperty,
};
use crate::compile::program::Expression;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::QueryId;
use crate::syntax::prism::tree::{Expr, Type};
use crate::syntax::tree::Call;

/// The named arguments of a PRISM model, besides its constants.
const MODEL_OPTIONS: [&str; 2] = ["rewards", "until"];

/// The definition of a name that denotes a PRISM model.
#[derive(Clone)]
pub struct PrismResolution {
    pub(super) constructor: Arc<EnvironmentConstructor>,
    /// Whether the parameters are the model's arguments, as in a file that is not imported.
    pub(super) takes_params: bool,
    /// The `let` of the model with no arguments, if it requires none.
    pub(super) default_instance: Option<usize>,
    pub(super) group: usize,
}

impl Resolver<'_> {
    /// Resolves the name of `model` outside a call position.
    pub(super) fn resolve_prism_name(
        &mut self,
        model: &PrismResolution,
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        let Some(index) = model.default_instance else {
            let (name, parameters) =
                (&model.constructor.name.text, model.list_parameters().join(", "));
            let message = format!("`{name}` requires arguments: `{name}({parameters})`");
            return Err(Diagnostic::new(message).with_span(span));
        };
        Ok(self.reference_global(Global::Let(index), span))
    }

    /// Resolves a call of `model`. Its constants are given in order, and then by name.
    pub(super) fn resolve_prism_call(
        &mut self,
        model: &PrismResolution,
        call: &Call,
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        let parameters = model.list_parameters();
        let (positional, named) = parameters.split_at(call.arguments.len().min(parameters.len()));
        check_arguments(call, positional, &[named, &MODEL_OPTIONS].concat(), span)?;
        let find_option = |name| call.options.iter().find(|(option, _)| option.text == name);
        let mut operands = self.resolve_expressions(&call.arguments)?;
        for &name in named {
            let (_, value) = find_option(name).ok_or_else(|| {
                let callee = &call.callee.text;
                Diagnostic::new(format!("the constant `{name}` of `{callee}` has no value"))
                    .with_span(span)
                    .with_help(format!("its signature is `{callee}({})`", parameters.join(", ")))
            })?;
            operands.push(self.resolve_expression(value)?);
        }
        if model.takes_params {
            operands = self.reference_params(span);
        }
        for name in MODEL_OPTIONS {
            let value =
                find_option(name).filter(|_| !named.contains(&name)).map(|(_, value)| value);
            operands.push(IrNode::new(Op::List, self.resolve_expressions(value)?, span));
        }
        self.program.groups.union(*self.dependencies.group.get_or_insert(model.group), model.group);
        Ok(IrNode::new(Op::Construct(model.constructor.clone()), operands, span))
    }

    fn reference_params(&mut self, span: Span) -> Vec<IrNode> {
        let indices = 0..self.program.params.len();
        indices.map(|index| self.reference_global(Global::Param(index), span)).collect()
    }

    /// The expression that evaluates `property` on the model of `compiler`, and its type.
    pub(super) fn resolve_property(
        mut self,
        compiler: &PrismCompiler,
        property: &Expr,
    ) -> Result<(Expression, Type), Diagnostic> {
        let ((filter, value_type), span) = (compiler.lower_property(property)?, property.span);
        let constructor = PropertyConstructor {
            definition: compiler.definition.clone(),
            filter: Arc::new(filter),
            sources: Arc::new(self.sources.clone()),
        };
        let argument =
            IrNode::new(Op::Construct(Arc::new(constructor)), self.reference_params(span), span);
        let query =
            self.program.queries.iter().position(|it| it.id == Some(QueryId::PrismProperty));
        let query = query.ok_or_else(|| Diagnostic::new("no query evaluates a PRISM property"))?;
        // Properties share no graph, so they may be checked in parallel.
        (self.dependencies.has_query, self.dependencies.group) =
            (true, Some(self.program.groups.new_set()));
        let node = Arc::new(IrNode::new(Op::Query(query, Box::default()), vec![argument], span));
        Ok((Expression { node, frame_size: 0, dependencies: self.dependencies }, value_type))
    }

    /// The expression at `span` that is undecided, with the message of `error` as the reason.
    pub(super) fn resolve_unsupported_property(self, error: Diagnostic, span: Span) -> Expression {
        let constructor = Arc::new(UnsupportedProperty { reason: error.message });
        let node = Arc::new(IrNode::new(Op::Construct(constructor), Vec::new(), span));
        Expression { node, frame_size: 0, dependencies: self.dependencies }
    }
}

impl PrismResolution {
    /// The constants that a call must give.
    fn list_parameters(&self) -> Vec<&str> {
        let arguments = self.constructor.definition.list_arguments().filter(|_| !self.takes_params);
        arguments.map(|(_, constant)| constant.name.text.as_str()).collect()
    }
}
