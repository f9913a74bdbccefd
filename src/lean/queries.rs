//! The whitelist of the queries, options and objectives that the Lean definitions model.

use std::cmp::Ordering;
use std::rc::Rc;

use num_traits::{One, Zero};

use super::formula::{Formula, Order, Prior, Query, QueryKind, Subject, Term};
use super::symbolic::{Symbolic, make_unsupported_error};
use super::table::{list_starts, read_environment};
use crate::claims::Scope;
use crate::diagnostic::Span;
use crate::math::{Rational, Real};
use crate::model::{Objective, Outcomes, QueryId, QueryOption, Stop, Value, read_distribution};

const QUERY_NAMES: &[&str] = &[
    "action_value",
    "bayes_optimal",
    "bayes_regret",
    "least_bayes_regret",
    "optimal",
    "optimal_action_value",
    "optimal_actions",
    "optimal_value",
    "regret",
    "value",
];

/// Fails unless the Lean definitions model the query `name`.
pub fn check_query_name(name: &str) -> Result<(), Stop> {
    if name == "learnable" {
        return Err(make_unsupported_error(
            "`learnable`, except as the claim `not learnable(...)`",
        ));
    }
    if !QUERY_NAMES.contains(&name) {
        return Err(make_unsupported_error(&format!("`{name}`")));
    }
    Ok(())
}

/// The result of the query `name`, in terms of the Lean definitions.
pub fn translate_query(
    scope: &Scope<'_>,
    name: &str,
    arguments: &[Value],
    options: &[(QueryOption, Value)],
    span: Span,
) -> Result<Symbolic, Stop> {
    let (objective, from) = read_options(scope, options)?;
    let make_term = |kind, policy: Option<&Value>| {
        let (policy, objective) = (policy.cloned(), objective.clone());
        Term::Query(Rc::new(Query { kind, policy, objective, span }))
    };
    let make_number = |kind, policy| Symbolic::Number(make_term(kind, policy));
    let make_optimality = |subject, policy| {
        let regret = make_term(QueryKind::Regret(subject), Some(policy));
        Symbolic::Bool(Formula::Compare(Order::Equal, regret, Term::Constant(Rational::zero())))
    };
    let make_subject =
        |environment: &Value| Subject { from: from.clone(), ..Subject::from(environment) };
    let force_action = |environment: &Value, action: &Value| {
        let first_action = Some(read_environment(environment)?.find_action_index(action)?);
        Ok::<_, Stop>(Subject { first_action, ..make_subject(environment) })
    };
    Ok(match (name, arguments) {
        ("value", [policy, environment]) => {
            make_number(QueryKind::Value(make_subject(environment)), Some(policy))
        }
        // A Markov chain has one policy.
        ("value" | "optimal_value", [environment]) => {
            make_number(QueryKind::OptimalValue(make_subject(environment)), None)
        }
        ("action_value", [policy, environment, action]) => {
            if policy.as_policy()?.has_memory() {
                return Err(make_unsupported_error("`action_value` of a policy with memory"));
            }
            make_number(QueryKind::Value(force_action(environment, action)?), Some(policy))
        }
        ("optimal_action_value", [environment, action]) => {
            make_number(QueryKind::OptimalValue(force_action(environment, action)?), None)
        }
        ("optimal_actions", [environment]) => {
            let best = make_term(QueryKind::OptimalValue(make_subject(environment)), None);
            let mut candidates = Vec::new();
            for action in list_first_actions(scope, &make_subject(environment))? {
                let kind = QueryKind::OptimalValue(force_action(environment, &action)?);
                let is_optimal =
                    Formula::Compare(Order::Equal, make_term(kind, None), best.clone());
                candidates.push((action, is_optimal));
            }
            Symbolic::Selection(candidates)
        }
        ("regret", [policy, environment]) => {
            make_number(QueryKind::Regret(make_subject(environment)), Some(policy))
        }
        ("optimal", [policy, environment]) => make_optimality(make_subject(environment), policy),
        ("bayes_optimal", [policy, prior]) => {
            let mixture =
                scope.evaluate_query(QueryId::Mixture, std::slice::from_ref(prior), &[])?;
            make_optimality(make_subject(&mixture), policy)
        }
        ("bayes_regret", [policy, prior]) => {
            make_number(QueryKind::BayesRegret(read_prior(scope, prior)?), Some(policy))
        }
        ("least_bayes_regret", [prior]) => {
            make_number(QueryKind::LeastBayesRegret(read_prior(scope, prior)?), None)
        }
        _ => return Err(make_unsupported_error(&format!("`{name}` with these arguments"))),
    })
}

pub fn read_prior(scope: &Scope<'_>, prior: &Value) -> Result<Prior, Stop> {
    let members = read_distribution(prior, scope.context.cell)?;
    Ok(Prior { name: scope.get_name(prior), members })
}

pub fn read_file_objective(scope: &Scope<'_>) -> Result<Objective, Stop> {
    scope.get_objective()?.ok_or_else(|| make_unsupported_error("a file with no objective"))
}

/// The objective under `options`, and the value of `from:`.
fn read_options(
    scope: &Scope<'_>,
    options: &[(QueryOption, Value)],
) -> Result<(Objective, Option<Value>), Stop> {
    let (mut objective, mut from) = (read_file_objective(scope)?, None);
    for (option, value) in options {
        match (option, value) {
            (QueryOption::Discount, _) => objective.discount = value.as_number()?.clone(),
            (QueryOption::Normalized, _) => objective.is_normalized = value.as_bool()?,
            (QueryOption::From, _) => from = Some(value.clone()),
            (QueryOption::Horizon, Value::Real(real))
                if **real == Real::Infinite(Ordering::Greater) =>
            {
                objective.horizon = None;
            }
            (QueryOption::Horizon, _) => {
                let step_count =
                    value.as_number()?.to_i64().and_then(|count| count.try_into().ok());
                objective.horizon =
                    Some(step_count.ok_or_else(|| value.make_type_error("a horizon"))?);
            }
            _ => return Err(make_unsupported_error(&format!("the option `{}:`", option.name()))),
        }
    }
    let Objective { sense, ref discount, horizon, is_normalized, .. } = objective;
    let modeled =
        Objective { discount: discount.clone(), horizon, is_normalized, ..Objective::new(sense) };
    if objective != modeled {
        return Err(make_unsupported_error(&format!("the objective `{objective}`")));
    }
    match horizon {
        Some(0) => Err(make_unsupported_error("horizon 0")),
        None if discount.is_one() => {
            Err(make_unsupported_error("an infinite horizon with discount 1"))
        }
        _ => Ok((objective, from)),
    }
}

/// The actions that are available at the start of `subject`.
fn list_first_actions(scope: &Scope<'_>, subject: &Subject) -> Result<Vec<Value>, Stop> {
    let environment = read_environment(&subject.environment)?;
    let starts = list_starts(scope, subject)?;
    let (mut actions, mut outcomes) = (Vec::new(), Outcomes::default());
    for (index, action) in environment.actions().iter().enumerate() {
        environment.checked_step(&starts[0].state, index, &mut outcomes, scope.context)?;
        actions.extend((!outcomes.is_empty()).then(|| action.clone()));
    }
    Ok(actions)
}
