//! Evaluates queries from Rust, in one cell.

use std::sync::Arc;

use crate::analysis::context::{AnalysisContext, ValueNames};
use crate::analysis::expected_return;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{InitialOptions, RootedEnvironment};
use crate::compile::Expression;
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Unreduced;
use crate::model::{
    Context, Controller, Environment, Objective, QueryCall, QueryId, QueryOption, QuerySignature,
    Start, Stop, Value,
};
use crate::queries::{self, SIGNATURES, StatementState};

/// The interface that [`Problem::in_cells`](super::Problem::in_cells) provides in one cell.
pub struct Scope<'a> {
    pub(super) state: &'a StatementState<'a>,
    /// The cell, the budget and the oracle, for running models.
    pub context: &'a Context<'a>,
}

impl Scope<'_> {
    /// The value of an expression, given its variables.
    pub fn evaluate(&self, expression: &Expression, variables: &[Value]) -> Result<Value, Stop> {
        self.state.evaluator.evaluate(expression, variables, self.context)
    }

    /// The value in `context` of the subexpression `node`, whose local slots hold `frame`.
    #[cfg(feature = "cli")]
    pub(crate) fn evaluate_node(
        &self,
        node: &crate::compile::ir::IrNode,
        frame: &[Value],
        context: &Context<'_>,
    ) -> Result<Value, Stop> {
        self.state.evaluator.evaluate_node(node, frame, context)
    }

    /// The file's objective.
    pub fn get_objective(&self) -> Result<Option<Objective>, Stop> {
        self.state.evaluator.evaluate_objective(self.context)
    }

    /// The name of `value` in the problem file.
    pub fn get_name(&self, value: &Value) -> String {
        self.state.names.get_name(&queries::to_printable(value))
    }

    /// Whether `policy` is printed as one optimal policy of possibly several.
    pub fn is_printed_as_example(&self, policy: &Value) -> bool {
        queries::is_printed_as_example(policy)
    }

    /// The controller of a result of the query `optimal_policy`.
    pub fn get_controller<'v>(&self, policy: &'v Value) -> Option<&'v Controller> {
        policy.as_policy().ok()?.as_controller()
    }

    /// Evaluates the built-in query `id`, even if a declaration in the file shadows it.
    pub fn evaluate_query(
        &self,
        id: QueryId,
        arguments: &[Value],
        options: &[(QueryOption, Value)],
    ) -> Result<Value, Stop> {
        let matches_call = |signature: &QuerySignature| {
            signature.id == Some(id)
                && signature.parameters.len() == arguments.len()
                && options.iter().all(|(option, _)| signature.options.contains(option))
        };
        let query_index = SIGNATURES.iter().position(matches_call);
        let query_index = query_index.ok_or_else(|| {
            Stop::invalid(format!("no query `{}` takes these arguments and options", id.name()))
        })?;
        let call = QueryCall {
            query_index,
            arguments,
            options,
            objective_params: None,
            span: Span::default(),
        };
        // The call has no source location, so its placeholder span is removed from diagnostics.
        let remove_call_span = |diagnostic: Diagnostic| Diagnostic {
            span: diagnostic.span.filter(|&span| span != call.span),
            ..diagnostic
        };
        self.context
            .query_handler
            .evaluate_query(&call, self.context)
            .map_err(|stop| stop.map_diagnostic(remove_call_span))
    }

    /// The environment that `value` holds. A policy-dependent one requires `policy`.
    pub fn environment(
        &self,
        value: &Value,
        policy: Option<&Value>,
    ) -> Result<Arc<dyn Environment>, Stop> {
        let analysis = &self.state.create_analysis(*self.context);
        Ok(read_environment(analysis, value, policy)?.environment)
    }

    /// The initial distribution that the option `from:` denotes in `mdp`. `from` is a state or a
    /// distribution over states, and `policy` is as in [`Scope::environment`].
    pub fn resolve_starts(
        &self,
        mdp: &Value,
        policy: Option<&Value>,
        from: &Value,
    ) -> Result<Vec<Start>, Stop> {
        let analysis = &self.state.create_analysis(*self.context);
        let options = InitialOptions { from: Some(from), after: None };
        options
            .apply_to(analysis, read_environment(analysis, mdp, policy)?)?
            .list_initial_states(self.context)
    }

    /// A faster form of the queries `optimal_value` and `optimal_actions` at `state` of `mdp`,
    /// which reduces no fraction. It is `None` with a finite horizon, with a parameter, or if the
    /// return diverges.
    pub fn compute_value_and_optimal_actions(
        &self,
        mdp: &Value,
        state: &Value,
        objective: &Objective,
    ) -> Result<Option<(Unreduced, Vec<Value>)>, Stop> {
        let analysis = &self.state.create_analysis(*self.context);
        let rooted =
            InitialOptions { from: Some(state), after: None }.read_environment(analysis, mdp)?;
        let get_action = |index: usize| rooted.environment.actions()[index].clone();
        let step =
            expected_return::compute_value_and_optimal_actions(analysis, &rooted, objective)?;
        Ok(step.map(|(value, actions)| (value, actions.into_iter().map(get_action).collect())))
    }

    /// Calls the closure with a sub-budget: the remaining work divided by the first argument.
    pub fn with_sub_budget<T>(
        &self,
        divisor: u64,
        task: impl FnOnce(&Scope<'_>) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        self.context.budget.with_sub_budget(divisor, |budget| {
            task(&Scope { state: self.state, context: &Context { budget, ..*self.context } })
        })
    }
}

/// The environment that `value` holds. If it is policy-dependent, its policy is fixed to `policy`.
fn read_environment(
    analysis: &AnalysisContext<'_>,
    value: &Value,
    policy: Option<&Value>,
) -> Result<RootedEnvironment, Stop> {
    match policy {
        Some(policy) => RootedEnvironment::for_policy(
            analysis,
            &NamedPolicy::from_value(analysis, policy)?,
            value,
        ),
        None => RootedEnvironment::from_value(analysis, value),
    }
}
