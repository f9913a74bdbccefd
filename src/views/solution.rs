//! The queries that `solve` runs.

use super::model::{QueryOrigin, SelectedModel};
use super::state_table::{self, list_states};
use crate::claims::Scope;
use crate::diagnostic::Diagnostic;
use crate::model::{Observability, QueryId, Stop, Value};
use crate::render::{ControllerView, SolutionReport};

/// Computes the optimal value, which is required, and the available parts of the optimal policy.
/// For a model with no initial state, the state table is required instead. With `--policy`, the
/// values and actions are those of that policy.
///
/// `cached_actions` holds the optimal first actions, if a lower refinement level determined them.
pub(super) fn compute_solution(
    scope: &Scope<'_>,
    model: &SelectedModel,
    cached_actions: Option<Vec<Value>>,
) -> Result<SolutionReport, Stop> {
    let Some(objective) = model.objective.clone() else {
        let diagnostic = Diagnostic::new("cannot solve: the file has no objective");
        return Err(diagnostic.with_help("declare `objective reward` or `objective loss`").into());
    };
    let is_maximin = model.is_hypothesis();
    let policy_query = if is_maximin { QueryId::MaximinPolicy } else { QueryId::OptimalPolicy };
    // Reports a bad `--from` at its own location.
    model.resolve_starts(scope)?;
    let value = match model.lacks_start(scope) {
        true => None,
        false => Some(model.compute_value(scope, &QueryOrigin::default(), None)?),
    };
    let mut solution = SolutionReport {
        model_name: model.name.clone(),
        from: model.from.as_ref().map(|(from, _)| from.clone()),
        value,
        is_maximin,
        evaluated_policy: model.policy.as_ref().map(|policy| scope.get_name(policy)),
        is_markov_chain: false,
        objective,
        assumptions: Vec::new(),
        condition: None,
        actions: None,
        states: None,
        terminal_states: Vec::new(),
        steps: Vec::new(),
        variable_names: Vec::new(),
        action_directions: Vec::new(),
        controller: None,
        policy: None,
        omissions: Vec::new(),
        needs_refinement: false,
    };
    let environment = match model.build_environment(scope, model.policy.as_ref()) {
        Ok((environment, _)) => environment,
        // A hypothesis or a policy-dependent environment has no unique belief state.
        Err(Stop::Invalid(_)) => return attach_policy(scope, model, policy_query, solution),
        Err(error) => return Err(error),
    };
    solution.assumptions = environment.assumptions();
    solution.is_markov_chain = environment.is_markov_chain();
    if solution.objective.horizon == Some(0) && solution.value.is_some() {
        return Ok(solution);
    }
    let is_mdp = environment.observability() == Observability::Full;
    let is_policy_dependent = model.build_environment(scope, None).is_err();
    if is_mdp && !is_policy_dependent && !solution.has_bounds() {
        let states = list_states(scope, model, &*environment);
        if let Some(states) =
            record_omission_on_error(states, "the table of states", &mut solution)?
        {
            state_table::solve_states(scope, model, &*environment, &states, &mut solution)?;
            return Ok(solution);
        }
    }
    if model.policy.is_some() || solution.is_markov_chain {
        return Ok(solution);
    }
    let query_actions = || {
        Ok(model
            .run_query(scope, QueryId::OptimalActions, &QueryOrigin::default())?
            .as_list()?
            .to_vec())
    };
    let actions = cached_actions.map_or_else(query_actions, Ok);
    solution.actions =
        record_omission_on_error(actions, "the optimal first actions", &mut solution)?;
    if is_mdp { Ok(solution) } else { attach_policy(scope, model, policy_query, solution) }
}

/// Adds the policy that `query` returns to `solution`: as a controller if it is one, else by name.
fn attach_policy(
    scope: &Scope<'_>,
    model: &SelectedModel,
    query: QueryId,
    mut solution: SolutionReport,
) -> Result<SolutionReport, Stop> {
    if solution.has_bounds() || model.policy.is_some() {
        return Ok(solution);
    }
    if let Some(policy) = record_omission_on_error(
        model.run_query(scope, query, &QueryOrigin::default()),
        "the policy",
        &mut solution,
    )? {
        solution.controller = scope.get_controller(&policy).map(ControllerView::from_controller);
        let is_named = solution.controller.is_none() || scope.is_printed_as_example(&policy);
        solution.policy = is_named.then(|| scope.get_name(&policy));
    }
    Ok(solution)
}

/// Returns the value of the optional `result`, or records its error in `solution` under
/// `description`.
pub(super) fn record_omission_on_error<T>(
    result: Result<T, Stop>,
    description: &str,
    solution: &mut SolutionReport,
) -> Result<Option<T>, Stop> {
    match result {
        Ok(result) => return Ok(Some(result)),
        Err(split @ Stop::Split(_)) => return Err(split),
        Err(error) => {
            solution.needs_refinement |= matches!(error, Stop::Imprecise);
            solution.omissions.push(format!("{description}, since {error}"));
        }
    }
    Ok(None)
}
