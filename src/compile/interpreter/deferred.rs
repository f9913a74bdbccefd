//! Exposes an unevaluated expression to the query handler.

use super::{Globals, Interpreter};
use crate::compile::ir::{Global, IrNode, Op};
use crate::compile::limits::with_recursion_depth;
use crate::model::{Context, DeferredCall, DeferredExpression, Stop, Value};

/// `node`, in a frame of at least `frame_size` slots that starts with `frame`.
#[derive(Clone, Copy)]
pub(super) struct DeferredNode<'a> {
    pub globals: &'a dyn Globals,
    pub frame: &'a [Value],
    pub frame_size: usize,
    pub node: &'a IrNode,
}

impl DeferredExpression for DeferredNode<'_> {
    fn evaluate(&self, context: &Context<'_>) -> Result<Value, Stop> {
        with_recursion_depth(self.node.height, || {
            Interpreter::new(self.globals, context, self.frame, self.frame_size).evaluate(self.node)
        })
    }

    fn as_query_call(&self) -> Option<DeferredCall<'_>> {
        let mut resolved = *self;
        while let Op::Global(Global::Let(index)) = resolved.node.op {
            (resolved.node, resolved.frame_size) = self.globals.get_let_expression(index)?;
            resolved.frame = &[];
        }
        let Op::Query(query_index, option_names) = &resolved.node.op else { return None };
        let operands = resolved.node.operands.iter();
        Some(DeferredCall {
            query_index: *query_index,
            operands: operands
                .map(|node| Box::new(DeferredNode { node, ..resolved }) as _)
                .collect(),
            option_names,
            objective_params: self.globals.get_objective_params(),
            span: resolved.node.span,
        })
    }
}
