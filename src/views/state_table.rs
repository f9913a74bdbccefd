//! The table of the states of an MDP that `solve` prints.

use indexmap::IndexSet;
use num_traits::One;
use petgraph::visit::EdgeRef;

use super::model::{OPTIONAL_BUDGET_DIVISOR, QueryOrigin, SelectedModel};
use super::solution::record_omission_on_error;
use crate::claims::Scope;
use crate::math::Number;
use crate::model::tree::{TreeEdge, TreeNode, Unfolding};
use crate::model::{Environment, Outcomes, QueryId, Start, Stop, Value, sort_and_deduplicate};
use crate::render::{ActionDirection, SolutionReport, StateSolution, StateValue};

/// The number of omissions after which the remaining states are skipped.
const MAX_OMISSIONS: usize = 20;
/// The policy for each step may use the remaining budget divided by this.
const STEP_BUDGET_DIVISOR: u64 = 4;

/// Returns the states that the model file lists, or else those reachable from the initial
/// distribution.
pub(super) fn list_states(
    scope: &Scope<'_>,
    model: &SelectedModel,
    environment: &dyn Environment,
) -> Result<Vec<Value>, Stop> {
    let list_reachable = |scope: &Scope<'_>| {
        let from = model.get_from_option();
        Ok(scope
            .evaluate_query(
                QueryId::States,
                &[model.build_query_argument(scope)?],
                from.as_slice(),
            )?
            .as_list()?
            .to_vec())
    };
    match (
        environment.list_states(),
        model.objective.as_ref().and_then(|objective| objective.horizon),
    ) {
        (Some(listed), _) => Ok(listed),
        (None, None) => list_reachable(scope),
        // With a finite horizon the value exists even if the state space is infinite.
        (None, Some(_)) => scope.with_sub_budget(OPTIONAL_BUDGET_DIVISOR, list_reachable),
    }
}

/// Adds the values and actions of `states` to `solution`.
pub(super) fn solve_states(
    scope: &Scope<'_>,
    model: &SelectedModel,
    environment: &dyn Environment,
    states: &[Value],
    solution: &mut SolutionReport,
) -> Result<(), Stop> {
    let (mdp, objective) = (model.build_query_argument(scope)?, solution.objective.clone());
    let solve_state = |state: &Value| {
        if let Some(policy) = &model.policy {
            return evaluate_policy_at(scope, model, environment, policy, state);
        }
        if let Some((value, actions)) =
            scope.compute_value_and_optimal_actions(&mdp, state, &objective)?
        {
            return Ok(StateSolution::new(state.clone(), value.into(), actions));
        }
        let origin = QueryOrigin::from_state(state);
        let value = StateValue::Reduced(model.compute_value(scope, &origin, None)?);
        let actions = model.run_query(scope, QueryId::OptimalActions, &origin)?;
        Ok(StateSolution::new(state.clone(), value, actions.as_list()?.to_vec()))
    };
    let (mut state_solutions, mut first_error) = (Vec::new(), None);
    for state in states {
        match solve_state(state) {
            Ok(state_solution) => state_solutions.push(state_solution),
            Err(error @ Stop::Undecided(_)) if solution.value.is_none() => return Err(error),
            failed => {
                first_error = first_error.or_else(|| failed.as_ref().err().cloned());
                let is_last = solution.omissions.len() >= MAX_OMISSIONS
                    || matches!(failed, Err(Stop::Undecided(_)));
                let suffix = if is_last { " and those after it" } else { "" };
                record_omission_on_error(failed, &format!("the state {state}{suffix}"), solution)?;
                if is_last {
                    break;
                }
            }
        }
    }
    if let (None, [], Some(error)) = (&solution.value, &state_solutions[..], first_error) {
        return Err(error);
    }
    let is_complete = state_solutions.len() == states.len();
    solution.states = Some(state_solutions);
    solution.variable_names = environment.variable_names();
    solution.action_directions = ActionDirection::infer_all(environment, states, scope.context)?;
    if is_complete && environment.may_terminate() {
        let terminal_states = list_terminal_states(scope, environment, states);
        solution.terminal_states =
            record_omission_on_error(terminal_states, "the terminal states", solution)?
                .unwrap_or_default();
    }
    if let (Some(horizon), None) = (objective.horizon, &model.policy)
        && is_complete
    {
        let solve_steps = |scope: &Scope<'_>| {
            super::step_table::solve_steps(scope, model, &objective, states, horizon)
        };
        let steps = scope.with_sub_budget(STEP_BUDGET_DIVISOR, solve_steps);
        solution.steps = record_omission_on_error(steps, "the policy for each step", solution)?
            .unwrap_or_default();
    }
    Ok(())
}

/// The value of `policy` from `state`, with the distribution of its first action.
fn evaluate_policy_at(
    scope: &Scope<'_>,
    model: &SelectedModel,
    environment: &dyn Environment,
    policy: &Value,
    state: &Value,
) -> Result<StateSolution, Stop> {
    let value = model.compute_value(scope, &QueryOrigin::from_state(state), None)?;
    let variables = environment.resolve_state(state, scope.context)?;
    let starts = [Start { chance: Number::one(), state: variables, opening: None }];
    let (policy, starts) = (Some(&**policy.as_policy()?), Some(&starts[..]));
    let tree =
        Unfolding { policy, starts, ..Unfolding::new(environment, 1) }.tree(scope.context)?;
    let mut solution = StateSolution::new(state.clone(), StateValue::Reduced(value), Vec::new());
    for edge in tree.graph.edge_references() {
        if let (TreeEdge::Action { probability }, TreeNode::Action(action)) =
            (edge.weight(), &tree.graph[edge.target()])
        {
            solution.actions.push(action.clone());
            solution.action_probabilities.extend(probability.clone());
        }
    }
    Ok(solution)
}

/// The states in which an episode may end, other than those in `live_states`.
fn list_terminal_states(
    scope: &Scope<'_>,
    environment: &dyn Environment,
    live_states: &[Value],
) -> Result<Vec<Value>, Stop> {
    let mut states: IndexSet<Value> = live_states.iter().cloned().collect();
    let (live_count, mut outcomes) = (states.len(), Outcomes::default());
    for state in live_states {
        let variables = environment.resolve_state(state, scope.context)?;
        for action in 0..environment.actions().len() {
            environment.checked_step(&variables, action, &mut outcomes, scope.context)?;
            let endings = outcomes.iter().filter(|(outcome, _)| outcome.is_terminal);
            states.extend(endings.map(|(_, next)| environment.observable_state(next)));
        }
    }
    sort_and_deduplicate(states.into_iter().skip(live_count).collect(), scope.context.cell)
}
