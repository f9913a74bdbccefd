//! Dispatches the calls of one statement to the queries.

use super::event::QueryEvent;
use super::limits;
use super::markov_chain::complete_chain_arguments;
use super::query_context::{QueryContext, QueryOptions};
use super::registry::{BINDERS, QUERIES};
use super::statement_state::StatementState;
use crate::analysis::context::MAX_REFINEMENT_LEVEL;
use crate::analysis::partition::{CellResults, evaluate_in_cells};
use crate::math::{Cell, MAX_FORMULA_LENGTH, Real};
use crate::model::{
    Budget, Comparison, Context, EvaluationMode, QueryBinder, QueryCall, QueryHandler, Stop, Value,
};

/// The maximum number of bounds that the reason for an undecided verdict quotes.
const MAX_QUOTED_BOUNDS: usize = 3;

/// The query handler for one statement.
pub struct Session<'a>(pub StatementState<'a>);

impl Session<'_> {
    /// Calls `visit` in every part of the parameters' range. While `is_loose` holds of its result, or
    /// bounds are too wide for it, it is called again at the next refinement level.
    pub fn evaluate_with_refinement<T>(
        &self,
        budget: &Budget,
        mut visit: impl FnMut(&Context<'_>) -> Result<T, Stop>,
        is_loose: impl Fn(&T) -> bool,
    ) -> Result<CellResults<T>, Stop> {
        let cell = Cell::from_params(self.0.program.params().to_vec());
        evaluate_in_cells(
            &Context { cell: &cell, budget, query_handler: self, refinement_level: 0 },
            |context| {
                let (mut best, mut reason) =
                    (None, "the certified bounds are too wide to decide it".to_owned());
                self.0.bounds.take();
                for effort in 0..=MAX_REFINEMENT_LEVEL {
                    match visit(&Context { refinement_level: effort, ..*context }) {
                        Ok(result) if is_loose(&result) => best = Some(result),
                        Err(Stop::Imprecise) => {}
                        Err(Stop::Undecided(undecided)) => {
                            reason = undecided.message;
                            break;
                        }
                        result => return result,
                    }
                }
                best.ok_or_else(|| Stop::undecided(reason + &self.format_bounds(context.cell)))
            },
        )
    }

    /// The best bounds found in `cell`, as clauses that follow the reason for an undecided verdict.
    fn format_bounds(&self, cell: &Cell) -> String {
        let bounds = self.0.bounds.borrow();
        let clauses = bounds.iter().filter_map(|(call, bounds)| format_clause(call, bounds, cell));
        clauses.take(MAX_QUOTED_BOUNDS).collect()
    }
}

/// The clause that `call` lies within `bounds`. Long formulas are replaced by their values at a point
/// of `cell`, and the clause is omitted if that fails.
fn format_clause(call: &str, bounds: &Real, cell: &Cell) -> Option<String> {
    if let Some([low, high]) = bounds.to_decimal_bounds() {
        return Some(format!("; {call} lies between {low} and {high}"));
    }
    if bounds.to_string().len() <= MAX_FORMULA_LENGTH {
        return Some(format!("; {call} lies {bounds}"));
    }
    let (Real::Enclosure(low, high), witness) = (bounds, cell.find_witness()?) else { return None };
    let evaluate = |bound| witness.evaluate_number(bound)?.as_number().cloned();
    let [low, high] = Real::Enclosure(evaluate(low)?, evaluate(high)?).to_decimal_bounds()?;
    Some(format!("; at {witness}, {call} lies between {low} and {high}"))
}

/// Runs `evaluate` as the query of `call`.
pub(super) fn run_query<T>(
    state: &StatementState<'_>,
    call: &QueryCall<'_>,
    context: &Context<'_>,
    evaluate: impl FnOnce(&QueryContext<'_>) -> Result<T, Stop>,
) -> Result<T, Stop> {
    // A query in a model's body may depend on the refinement level.
    state.cache.mark_local();
    let (analysis, signature) =
        (&state.create_analysis(*context), &QUERIES[call.query_index].signature);
    let completed = state
        .run_nested(|| complete_chain_arguments(signature, call, context))
        .map_err(|stop| stop.with_span(call.span))?;
    let call = &completed.as_ref().map_or(*call, |completed| QueryCall {
        arguments: &completed.arguments,
        options: &completed.options,
        ..*call
    });
    let options = QueryOptions::from_call(call);
    let query =
        QueryContext { arguments: call.arguments, options, analysis, state, signature, call };
    state.run_nested(|| evaluate(&query)).map_err(|stop| stop.with_span(call.span))
}

impl QueryHandler for Session<'_> {
    fn evaluate_query(&self, call: &QueryCall<'_>, context: &Context<'_>) -> Result<Value, Stop> {
        let (state, query) = (&self.0, QUERIES[call.query_index]);
        let (signature, result) =
            (&query.signature, run_query(state, call, context, query.evaluate)?);
        if state.is_outermost() && signature.mode != EvaluationMode::Constructor {
            if let Value::Real(bounds) = &result
                && bounds.has_bounds()
            {
                state
                    .bounds
                    .borrow_mut()
                    .insert(state.names.format_call(signature, call), Real::clone(bounds));
            }
            state.record_event(QueryEvent::Result { signature, call, result: &result });
        }
        Ok(result)
    }

    fn evaluate_binder(
        &self,
        binder: &QueryBinder<'_>,
        context: &Context<'_>,
    ) -> Result<Value, Stop> {
        let result = match binder.query_index.checked_sub(QUERIES.len()) {
            Some(index) => (BINDERS[index].evaluate)(&self.0, binder, context),
            None => limits::evaluate_near_discount_one(&self.0, binder, context),
        };
        result.map_err(|stop| stop.with_span(binder.span))
    }

    fn record_comparison(&self, comparison: Comparison) {
        self.0.record_event(QueryEvent::Comparison(comparison));
    }
}
