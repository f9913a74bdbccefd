//! Limits at discount 1 that a long-run analysis gives, so that their body is not evaluated.

use num_traits::One;

use super::learnability::compute_maximin_gain;
use super::query_context::{QueryContext, RETURN_OPTIONS};
use super::registry::QUERIES;
use super::session::run_query;
use super::statement_state::StatementState;
use crate::analysis::credal_learning;
use crate::analysis::learnability::EnvironmentClass;
use crate::analysis::rooted_environment::ModelClass;
use crate::math::{Number, Real};
use crate::model::{Context, DeferredCall, Objective, QueryBinder, QueryId, Stop, Value};

/// The result of the long-run analysis that applies to the body of `binder`, or else of
/// `evaluate_body`. The innermost infinitesimal of the cell is the binder's. If both are undecided,
/// the reason is that of the long-run analysis. Only `evaluate_body` reports input errors.
pub(super) fn evaluate_long_run_or_else(
    state: &StatementState<'_>,
    binder: &QueryBinder<'_>,
    context: &Context<'_>,
    evaluate_body: impl FnOnce() -> Result<Value, Stop>,
) -> Result<Value, Stop> {
    let Some(call) = &binder.body_call else { return evaluate_body() };
    let result = match (binder.param, get_query_id(call)) {
        (Some(_), Some(id @ (QueryId::MaximinValue | QueryId::LeastBayesRegret))) => {
            run_deferred(state, call, context, |query| compute_long_run_limit(query, id))
        }
        (None, Some(QueryId::Learns)) => decide_bayes_optimal_learning(state, call, context),
        _ => Ok(None),
    };
    match result {
        Ok(Some(value)) => Ok(value),
        Ok(None) | Err(Stop::Invalid(_)) => evaluate_body(),
        Err(reason @ Stop::Undecided(_)) => match evaluate_body() {
            Err(Stop::Undecided(_)) => Err(reason),
            result => result,
        },
        Err(stop) => Err(stop),
    }
}

/// The limit of `maximin_value` or `least_bayes_regret`, if it is by definition a `maximin_gain` or
/// a `limit_regret`.
fn compute_long_run_limit(query: &QueryContext<'_>, id: QueryId) -> Result<Option<Value>, Stop> {
    let objective = read_long_run_objective(query)?.filter(|objective| objective.is_normalized);
    let (Some(objective), model) = (objective, &query.arguments[0]) else { return Ok(None) };
    Ok(match (id, model) {
        (QueryId::MaximinValue, _) => Some(compute_maximin_gain(query, model, &objective)?.into()),
        (_, Value::Table(_)) => {
            let prior = &read_environments(query, model)?;
            let limit = credal_learning::compute_environment_limit_regret(
                query.analysis,
                prior,
                &objective,
            )?;
            Some(limit.into())
        }
        _ => None,
    })
}

/// The result of `learns(optimal_policy(mixture(z)), class)`, if `learns_call` has that form and
/// the learnability of z decides it.
fn decide_bayes_optimal_learning(
    state: &StatementState<'_>,
    learns_call: &DeferredCall<'_>,
    context: &Context<'_>,
) -> Result<Option<Value>, Stop> {
    let policy_call = learns_call.operands[0].as_query_call();
    let policy_call = policy_call.filter(|call| get_query_id(call) == Some(QueryId::OptimalPolicy));
    let Some(policy_call) = policy_call else { return Ok(None) };
    let class = learns_call.operands[1].evaluate(context)?;
    run_deferred(state, &policy_call, context, |query| {
        let Value::Object(model) = &query.arguments[0] else { return Ok(None) };
        let (_, discount) = query.get_discount_near_one();
        let objective =
            read_long_run_objective(query)?.filter(|objective| objective.discount == discount);
        let (Some(prior), Some(objective)) = (model.recipe().get_mixture_prior(), objective) else {
            return Ok(None);
        };
        if class.contains_variable(&discount.variables()) {
            return Ok(None);
        }
        let (prior, class) =
            (&read_environments(query, prior)?, &read_environments(query, &class)?);
        let is_learned = credal_learning::is_learned_by_bayes_optimal(
            query.analysis,
            prior,
            class,
            objective.sense,
        )?;
        Ok(is_learned.map(Value::from))
    })
}

/// The objective of `query`, if it is an infinite-horizon discounted sum whose discount tends to 1
/// from below with the innermost infinitesimal, and no argument depends on the discount.
fn read_long_run_objective(query: &QueryContext<'_>) -> Result<Option<Objective>, Stop> {
    let objective = query.read_unchecked_objective()?.validate_discount(query.cell())?;
    let Objective { sense, is_normalized, is_deterministic, ref discount, .. } = objective;
    let discounted_sum = Objective {
        discount: discount.clone(),
        is_normalized,
        is_deterministic,
        ..Objective::new(sense)
    };
    let variables = discount.variables();
    let is_long_run = objective == discounted_sum
        && query.call.options.iter().all(|(option, _)| RETURN_OPTIONS.contains(option))
        && !discount.is_one()
        && query.cell().compute_limit(discount)? == Real::Exact(Number::one())
        && !query.arguments.iter().any(|argument| argument.contains_variable(&variables));
    Ok(is_long_run.then_some(objective))
}

fn read_environments(query: &QueryContext<'_>, class: &Value) -> Result<EnvironmentClass, Stop> {
    EnvironmentClass::from_models(query.analysis, ModelClass::from_value(class, query.cell())?)
}

fn get_query_id(call: &DeferredCall<'_>) -> Option<QueryId> {
    QUERIES[call.query_index].signature.id
}

/// Evaluates the operands of `call`, and runs `task` instead of its query.
fn run_deferred(
    state: &StatementState<'_>,
    call: &DeferredCall<'_>,
    context: &Context<'_>,
    task: impl FnOnce(&QueryContext<'_>) -> Result<Option<Value>, Stop>,
) -> Result<Option<Value>, Stop> {
    call.evaluate_operands(context, |call| run_query(state, call, context, task))
}
