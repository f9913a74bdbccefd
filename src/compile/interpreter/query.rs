//! Calls from the interpreter to its host: queries, the available actions and policy predictions.

use super::Interpreter;
use super::deferred::DeferredNode;
use crate::compile::ir::{BinderCall, IrNode};
use crate::compile::limits::with_recursion_depth;
use crate::diagnostic::Span;
use crate::model::{
    self, Context, DeferredExpression, EvaluationMode, History, QueryCall, QueryId, QueryOption,
    Stop, Value,
};

/// The recursion depth charged for evaluating one query.
const QUERY_STACK_DEPTH: u32 = 100;

impl Interpreter<'_> {
    pub(super) fn evaluate_query_node(
        &mut self,
        query_index: usize,
        option_names: &[QueryOption],
        node: &IrNode,
    ) -> Result<Value, Stop> {
        let mut arguments = self.evaluate_all(&node.operands)?;
        let option_values = arguments.split_off(arguments.len() - option_names.len());
        let options: Vec<_> = option_names.iter().copied().zip(option_values).collect();
        self.evaluate_query(query_index, &arguments, &options, node.span)
    }

    /// Evaluates the query that implements the operator `id`, if one exists.
    pub(super) fn evaluate_operator_query(
        &self,
        id: QueryId,
        left: &Value,
        right: &Value,
        span: Span,
    ) -> Option<Result<bool, Stop>> {
        let query_index = self.globals.queries().iter().position(|query| query.id == Some(id))?;
        let result = self.evaluate_query(query_index, &[left.clone(), right.clone()], &[], span);
        Some(result.and_then(|result| result.as_bool()))
    }

    fn evaluate_query(
        &self,
        query_index: usize,
        arguments: &[Value],
        options: &[(QueryOption, Value)],
        span: Span,
    ) -> Result<Value, Stop> {
        let objective_params = self.globals.get_objective_params();
        let call = &QueryCall { query_index, arguments, options, objective_params, span };
        self.context.budget.charge_work(200)?;
        with_recursion_depth(QUERY_STACK_DEPTH, || {
            self.context.query_handler.evaluate_query(call, &self.context)
        })
    }

    pub(super) fn evaluate_binder(
        &mut self,
        binder: &BinderCall,
        node: &IrNode,
    ) -> Result<Value, Stop> {
        self.check_captured_locals(binder)?;
        let point = node.operands.get(1).map(|point| self.evaluate(point)).transpose()?;
        let (globals, frame) = (self.globals, &self.memory.slots[self.frame_base..]);
        let body = |context: &Context<'_>| {
            Interpreter::new(globals, context, frame, 0).evaluate(&node.operands[0])
        };
        let deferred_body = DeferredNode { globals, frame, frame_size: 0, node: &node.operands[0] };
        let call = model::QueryBinder {
            query_index: binder.query_index,
            param: binder.param,
            has_over_option: binder.has_over_option,
            limit_point: point,
            body: &body,
            body_call: deferred_body.as_query_call(),
            span: node.span,
        };
        self.context.budget.charge_work(200)?;
        with_recursion_depth(QUERY_STACK_DEPTH, || {
            self.context.query_handler.evaluate_binder(&call, &self.context)
        })
    }

    /// Fails if a captured local depends on the bound parameter: it is evaluated outside the body,
    /// so it would not vary with that parameter.
    fn check_captured_locals(&self, binder: &BinderCall) -> Result<(), Stop> {
        let (signature, cell) = (&self.globals.queries()[binder.query_index], self.context.cell);
        let params: Vec<usize> = match signature.mode {
            EvaluationMode::ParameterSweep if !binder.has_over_option => {
                (0..cell.params().len()).collect()
            }
            _ => binder.param.or(self.globals.discount_param()).into_iter().collect(),
        };
        let find_dependent_local = |variables: &[_]| {
            let mut locals = binder.captured_locals.iter();
            locals.find(|(_, slot)| self.get_local(*slot).contains_variable(variables))
        };
        let bound_variables: Vec<_> =
            params.iter().flat_map(|&param| cell.param(param).variables()).collect();
        if let Some((name, _)) = find_dependent_local(&bound_variables) {
            return Err(BinderCall::make_capture_error(signature.name, name, true).into());
        }
        // With `over:`, the body is evaluated in a cell without the enclosing infinitesimals.
        if binder.has_over_option
            && let Some((name, _)) =
                find_dependent_local(&cell.variables().split_off(cell.params().len()))
        {
            return Err(Stop::undecided(format!(
                "`over:` does not support the local `{name}`, whose value depends on the parameter \
                 of an enclosing `limit` or `derivative`; write its expression inside `{}(...)`",
                signature.name
            )));
        }
        Ok(())
    }

    pub(super) fn list_available_actions(&self) -> Result<Value, Stop> {
        let list_actions =
            self.host.available.ok_or_else(|| Stop::invalid("`available` is not defined here"))?;
        list_actions().map(Value::list)
    }

    pub(super) fn evaluate_policy_at(&mut self, history: &IrNode) -> Result<Value, Stop> {
        let prediction =
            self.host.prediction.ok_or_else(|| Stop::invalid("no policy is defined here"))?;
        let has_initial_observation = self.host.has_initial_observation;
        let history = self.evaluate_with(history, |history| {
            History::from_value(history, has_initial_observation)
        })?;
        self.make_distribution(with_recursion_depth(QUERY_STACK_DEPTH, || {
            prediction.policy_at(&history, &self.context)
        })?)
    }
}
