//! Resolves the queries that vary a parameter: `limit`, `derivative`, and sweeps such as `where`.

use std::sync::Arc;

use super::call::check_arguments;
use super::resolver::{Local, Resolver};
use crate::compile::ir::{BinderCall, Global, IrNode, Op};
use crate::compile::program::Dependencies;
use crate::diagnostic::{Diagnostic, Span};
use crate::syntax::tree::{Call, Expr, ExprKind};

impl Resolver<'_> {
    pub(super) fn resolve_limit(
        &mut self,
        query_index: usize,
        call: &Call,
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        check_arguments(call, &["param -> point", "e"], &[], span)?;
        let ExprKind::LimitPoint(limit_spec) = &call.arguments[0].kind else {
            return Err(Diagnostic::new("a limit is written `limit(p -> 1, e)`")
                .with_span(call.arguments[0].span));
        };
        let (name, point) = &**limit_spec;
        let variable = self.resolve_name(&name.text, name.span)?;
        let param = self.read_param(&variable, "the variable of `limit`")?;
        let (point, body) =
            (self.resolve_expression(point)?, self.resolve_expression(&call.arguments[1])?);
        Ok(self.make_binder_node(query_index, Some(param), false, vec![body, point], span))
    }

    pub(super) fn resolve_derivative(
        &mut self,
        query_index: usize,
        call: &Call,
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        check_arguments(call, &["param", "e"], &[], span)?;
        let variable = self.resolve_expression(&call.arguments[0])?;
        let param = self.read_param(&variable, "the first argument of `derivative`")?;
        let (body, dependencies) = self.resolve_binder_body(&call.arguments[1])?;
        self.check_param_is_read(query_index, param, &body, &dependencies)?;
        Ok(self.make_binder_node(query_index, Some(param), false, vec![body], span))
    }

    pub(super) fn resolve_sweep(
        &mut self,
        query_index: usize,
        call: &Call,
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        check_arguments(call, &["e"], &["over"], span)?;
        let (body, dependencies) = self.resolve_binder_body(&call.arguments[0])?;
        let param = if let Some((_, variable)) = call.options.first() {
            let variable = self.resolve_expression(variable)?;
            let param = self.read_param(&variable, "the value of `over:`")?;
            self.check_param_is_read(query_index, param, &body, &dependencies)?;
            Some(param)
        } else {
            let (fixed, free): (Vec<usize>, Vec<usize>) =
                dependencies.params.iter().partition(|&&index| self.program.is_param_set(index));
            let candidates = if free.is_empty() { fixed } else { free };
            candidates.first().copied().filter(|_| candidates.len() == 1)
        };
        Ok(self.make_binder_node(query_index, param, !call.options.is_empty(), vec![body], span))
    }

    /// Resolves `expr`. Also returns the dependencies of `expr` alone.
    fn resolve_binder_body(&mut self, expr: &Expr) -> Result<(IrNode, Dependencies), Diagnostic> {
        let outer_dependencies = std::mem::take(&mut self.dependencies);
        let body = self.resolve_expression(expr)?;
        let dependencies = std::mem::replace(&mut self.dependencies, outer_dependencies);
        self.inherit_dependencies(&dependencies, true);
        Ok((body, dependencies))
    }

    /// Fails if `body` can depend on `param` only through an enclosing local. Where `param` has a
    /// single value that local is a constant, so evaluation could not detect the dependency.
    fn check_param_is_read(
        &self,
        query_index: usize,
        param: usize,
        body: &IrNode,
        dependencies: &Dependencies,
    ) -> Result<(), Diagnostic> {
        let program = &self.program;
        // The objective and the payoff table may be declared after this definition.
        let may_be_in_objective = program.objective.is_none()
            || program.iter_objective_params().any(|index| index == param);
        let is_read = dependencies.params.contains(&param)
            || dependencies.reads_payoffs
            || (dependencies.has_query && may_be_in_objective);
        match self.list_captured_locals(body).first() {
            Some((name, _)) if !is_read => {
                let query_name = program.queries[query_index].name;
                Err(BinderCall::make_capture_error(query_name, name, false).with_span(body.span))
            }
            _ => Ok(()),
        }
    }

    /// The name and slot of each enclosing local that `body` reads.
    fn list_captured_locals(&self, body: &IrNode) -> Vec<(String, usize)> {
        let captured = self.locals.iter().filter_map(|(name, local)| match *local {
            Local::Immutable(slot) | Local::Variable(slot)
                if body.reads_slots(&(slot..slot + 1)) =>
            {
                Some((name.clone(), slot))
            }
            _ => None,
        });
        captured.collect()
    }

    /// The index of the parameter that `node` is. `role` names it in the error message.
    fn read_param(&self, node: &IrNode, role: &str) -> Result<usize, Diagnostic> {
        let Op::Global(Global::Param(param)) = node.op else {
            let text = self.sources.get_text(node.span);
            let message = format!("expected a parameter as {role}, found `{text}`");
            return Err(Diagnostic::new(message).with_span(node.span));
        };
        Ok(param)
    }

    /// The node of a binder. The first of `operands` is its body.
    pub(super) fn make_binder_node(
        &mut self,
        query_index: usize,
        param: Option<usize>,
        has_over_option: bool,
        operands: Vec<IrNode>,
        span: Span,
    ) -> IrNode {
        self.dependencies.binder_span = Some(span);
        let captured_locals = self.list_captured_locals(&operands[0]);
        let binder = BinderCall { query_index, param, has_over_option, captured_locals };
        IrNode::new(Op::Bind(Arc::new(binder)), operands, span)
    }
}
