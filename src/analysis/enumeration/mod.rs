//! Enumerates histories and deterministic policies.

mod policy_trees;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use super::context::AnalysisContext;
use super::history::Alphabet;
use super::model_ref::is_policy_dependent;
use super::optimality::{create_stationary_policy, list_available_actions};
use super::policy_dependent;
use super::rooted_environment::{InitialCondition, RootedEnvironment, reachable};
use crate::diagnostic::Diagnostic;
use crate::model::{Controller, History, Object, Observability, Recipe, Stop, Table, Value};
use policy_trees::{PolicyTree, build_controller_and_table, list_policy_trees};

/// The maximum length of a list of histories or policies.
const MAX_ITEMS: usize = 200_000;
/// The maximum number of steps in a listed history or policy.
const MAX_STEPS: usize = 200;

fn make_limit_error(noun: &str) -> Stop {
    Stop::invalid(format!("the number of {noun} exceeds the limit of {MAX_ITEMS}"))
}

fn check_step_count(step_count: usize) -> Result<usize, Stop> {
    match step_count <= MAX_STEPS {
        true => Ok(step_count),
        false => Err(Stop::invalid(format!(
            "{step_count} steps exceed the enumeration limit of {MAX_STEPS}"
        ))),
    }
}

/// The Cartesian product of `lists`, with the last component varying fastest. `noun` names its
/// elements in the error for too large a product.
fn compute_cartesian_product<T: Clone>(
    analysis: &AnalysisContext<'_>,
    lists: &[Vec<T>],
    noun: &str,
) -> Result<Vec<Vec<T>>, Stop> {
    let count = lists.iter().try_fold(1_usize, |count, list| count.checked_mul(list.len()));
    let count = count.filter(|&count| count <= MAX_ITEMS).ok_or_else(|| make_limit_error(noun))?;
    analysis.evaluation.budget.charge_memory((200 * count * lists.len()) as u64)?;
    let build_tuple = |mut index: usize| {
        let select_item = |list: &Vec<T>| {
            let item = list[index % list.len()].clone();
            index /= list.len();
            item
        };
        let mut tuple: Vec<T> = lists.iter().rev().map(select_item).collect();
        tuple.reverse();
        tuple
    };
    Ok((0..count).map(build_tuple).collect())
}

/// Every history of `length` steps over `alphabet`.
pub fn list_histories(
    analysis: &AnalysisContext<'_>,
    alphabet: Alphabet<'_>,
    length: usize,
) -> Result<Value, Stop> {
    let length = check_step_count(length)?;
    if alphabet.actions.is_empty() || alphabet.observations.is_empty() {
        return Err(Stop::invalid("`histories` needs the file's `actions` and `observations`"));
    }
    let list_steps = |action: &Value| {
        let action = action.clone();
        alphabet
            .observations
            .iter()
            .map(move |observation| Value::tuple([action.clone(), observation.clone()]))
    };
    let steps: Vec<Value> =
        alphabet.actions.iter().flat_map(list_steps).take(MAX_ITEMS + 1).collect();
    Ok(Value::list(
        compute_cartesian_product(analysis, &vec![steps; length], "histories")?
            .into_iter()
            .map(Value::list),
    ))
}

/// The deterministic stationary policies of `mu` if it is an MDP, and otherwise `None`.
pub fn list_stationary_policies(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
) -> Result<Option<Value>, Stop> {
    if root_with_uniform_policy(analysis, mu, Some(0))?.environment.observability()
        != Observability::Full
    {
        return Ok(None);
    }
    enumerate_stationary_policies(analysis, &root_with_uniform_policy(analysis, mu, None)?)
        .map(Some)
}

/// Every deterministic policy of `mu` within `horizon`, which must be finite.
pub fn list_policies(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    horizon: Option<usize>,
) -> Result<Value, Stop> {
    let rooted = root_with_uniform_policy(analysis, mu, Some(0))?;
    let horizon = horizon.ok_or_else(|| {
        Diagnostic::new(format!(
            "with an infinite horizon, {} has infinitely many policies",
            rooted.name
        ))
        .with_help("add `horizon: n`")
    })?;
    let mut policies = Vec::new();
    let rooted = root_with_uniform_policy(analysis, mu, Some(check_step_count(horizon)?))?;
    for tree in list_policy_trees(analysis, &rooted, horizon)? {
        if is_policy_dependent(mu) {
            policies.extend(list_completions(analysis, mu, &tree, horizon)?);
        } else {
            let (controller, table) = build_controller_and_table(analysis, &tree)?;
            policies.push(create_policy_object(controller, table));
        }
        if policies.len() > MAX_ITEMS {
            return Err(make_limit_error("policies"));
        }
    }
    Ok(Value::list(policies))
}

/// The policies that agree with `tree`, in the policy-dependent environment `mu`. They differ at
/// the other histories that `mu` then queries, and at those that the queried actions make possible.
fn list_completions(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    tree: &PolicyTree,
    horizon: usize,
) -> Result<Vec<Value>, Stop> {
    let (predictor, cell, mut policies) =
        (policy_dependent::create_predictor(analysis, mu)?, analysis.cell(), Vec::new());
    let decisions = tree.iter().map(|entry| (&entry.0, &entry.1));
    let has_initial_observation = tree.iter().any(|entry| entry.0.initial_observation.is_some());
    for partial_policy in
        predictor.enumerate_extensions(decisions, Some(horizon), &analysis.evaluation)?
    {
        for consistent_tree in list_policy_trees(
            analysis,
            &policy_dependent::constrain_to_partial_policy(
                analysis,
                mu,
                &predictor,
                &partial_policy,
            ),
            horizon,
        )? {
            let (controller, mut table) = build_controller_and_table(analysis, &consistent_tree)?;
            for (history, distribution) in partial_policy.decisions() {
                let initial_observation =
                    history.initial_observation.clone().filter(|_| has_initial_observation);
                let history = History { initial_observation, ..history.clone() };
                table.set(history.to_value(), distribution[0].0.clone(), cell)?;
            }
            policies.push(create_policy_object(
                partial_policy.override_controller(controller, cell)?,
                table,
            ));
        }
    }
    Ok(policies)
}

/// The environment `mu`. A policy-dependent one is given the uniformly random policy, which makes
/// the most histories possible.
fn root_with_uniform_policy(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    horizon: Option<usize>,
) -> Result<RootedEnvironment, Stop> {
    if !is_policy_dependent(mu) {
        return RootedEnvironment::from_value(analysis, mu);
    }
    let predictor = policy_dependent::create_predictor(analysis, mu)?;
    let uniform = predictor
        .build_uniform_policy(horizon, usize::MAX, &analysis.evaluation)?
        .unwrap_or_default();
    Ok(RootedEnvironment {
        model: Value::tuple([Value::symbol("answered"), mu.clone(), uniform.to_key()]),
        name: analysis.get_name(mu),
        environment: predictor.fix_partial_policy(&uniform),
        initial_condition: InitialCondition::Declared,
    })
}

fn enumerate_stationary_policies(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<Value, Stop> {
    let (environment, mut choices) = (&rooted.environment, Vec::new());
    for state in reachable::list_all_states(analysis, rooted)? {
        let observable_state = environment.observable_state(&state);
        let available = list_available_actions(
            analysis,
            &rooted.with_initial_condition(InitialCondition::from_state(state)),
        )?
        .into_iter();
        choices.push(
            available
                .map(|action| (observable_state.clone(), environment.actions()[action].clone()))
                .collect(),
        );
    }
    let create_policy = |entries: Vec<(Value, Value)>| {
        let mut table = Table::default();
        entries
            .into_iter()
            .try_for_each(|(state, action)| table.push(state, action, analysis.cell()))?;
        create_stationary_policy(table, None, analysis.cell())
    };
    Ok(Value::list(
        compute_cartesian_product(analysis, &choices, "policies")?
            .into_iter()
            .map(create_policy)
            .collect::<Result<Vec<_>, _>>()?,
    ))
}

fn create_policy_object(controller: Controller, table: Table) -> Value {
    Object::policy_from_recipe(Recipe::built_in("policy", &[table.into()]), Arc::new(controller))
        .into()
}
