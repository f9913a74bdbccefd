//! Query calls that a binder can inspect before it evaluates them.

use super::{Context, QueryCall, QueryOption, Stop, Value};
use crate::diagnostic::Span;

/// An expression that has not been evaluated.
pub trait DeferredExpression {
    /// Its value in the cell of `context`.
    fn evaluate(&self, context: &Context<'_>) -> Result<Value, Stop>;

    /// The query call that it is, or that it names through a top-level `let`.
    fn as_query_call(&self) -> Option<DeferredCall<'_>>;
}

/// A [`QueryCall`] whose operands have not been evaluated.
pub struct DeferredCall<'a> {
    /// See [`QueryCall::query_index`].
    pub query_index: usize,
    /// The positional arguments, followed by the named ones.
    pub operands: Vec<Box<dyn DeferredExpression + 'a>>,
    /// The names of the trailing operands.
    pub option_names: &'a [QueryOption],
    /// See [`QueryCall::objective_params`].
    pub objective_params: Option<&'a Value>,
    /// The span of the call.
    pub span: Span,
}

impl DeferredCall<'_> {
    /// Evaluates the operands, and passes the resulting call to `task`.
    pub fn evaluate_operands<T>(
        &self,
        context: &Context<'_>,
        task: impl FnOnce(&QueryCall<'_>) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let values = self.operands.iter().map(|operand| operand.evaluate(context));
        let values: Vec<Value> = values.collect::<Result<_, _>>()?;
        let (arguments, option_values) = values.split_at(values.len() - self.option_names.len());
        let options = self.option_names.iter().copied().zip(option_values.iter().cloned());
        let DeferredCall { query_index, objective_params, span, .. } = *self;
        let options = &Vec::from_iter(options);
        task(&QueryCall { query_index, arguments, options, objective_params, span })
    }
}
