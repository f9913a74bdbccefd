//! Resolves function declarations.

use std::sync::Arc;

use super::body::RoutineBuilder;
use super::resolver::{BodyKind, Resolver, check_height};
use crate::compile::ir::{FunctionDef, IrNode, IrRoutine, Op};
use crate::compile::program::Dependencies;
use crate::diagnostic::Diagnostic;
use crate::syntax::tree::{FunctionBody, Name, Statement, StatementKind};

impl Resolver<'_> {
    pub(super) fn resolve_function(
        mut self,
        name: &Name,
        parameters: &[Name],
        body: &FunctionBody,
    ) -> Result<(FunctionDef, Dependencies), Diagnostic> {
        self.body_kind = BodyKind::Function;
        parameters.iter().try_for_each(|parameter| self.declare_argument(parameter))?;
        let body = match body {
            FunctionBody::Expression(expr) => self.resolve_expression(expr)?,
            FunctionBody::Block(statements) => {
                self.resolve_function_block(name, parameters.len(), statements)?
            }
        };
        check_height(body.height, body.span)?;
        let function = FunctionDef {
            name: name.text.clone(),
            parameters: parameters.iter().map(|parameter| parameter.text.clone()).collect(),
            body,
            frame_size: self.frame_size,
        };
        Ok((function, self.dependencies))
    }

    fn resolve_function_block(
        &mut self,
        name: &Name,
        argument_count: usize,
        statements: &[Statement],
    ) -> Result<IrNode, Diagnostic> {
        let mut builder = RoutineBuilder {
            resolver: self,
            kind: None,
            instructions: Vec::new(),
            payoff_keywords: &mut Vec::new(),
        };
        builder.emit_block(statements)?;
        if !has_return_on_every_path(statements) {
            let message = format!("a path through `{}` ends without `return`", name.text);
            return Err(Diagnostic::new(message)
                .with_span(name.span)
                .with_help("end the body with `return e`; a `for` may run zero times"));
        }
        let routine = IrRoutine {
            instructions: builder.instructions,
            argument_count,
            frame_size: self.frame_size,
            output_keyword: "return",
            forbids_param_comparisons: false,
            span: name.span,
        };
        Ok(IrNode::new_leaf(Op::Block(Arc::new(routine)), name.span))
    }
}

/// Whether `statements` reach a `return`, whatever the values of their conditions.
fn has_return_on_every_path(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::Return(_) => true,
        StatementKind::If(branches, else_body) => {
            let mut bodies = branches.iter().map(|(_, body)| body).chain([else_body]);
            bodies.all(|body| has_return_on_every_path(body))
        }
        _ => false,
    })
}
