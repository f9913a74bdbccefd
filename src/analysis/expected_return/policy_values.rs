//! Converts optimal policies to printable values of the language.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexSet;

use super::policy_extraction::{self, NodeSchedules, compute_action_schedules};
use super::solution::{RootedSolution, Solution};
use super::{ValueQuery, solution_reuse};
use crate::analysis::context::AnalysisContext;
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::analysis::state_space::ExploredGraph;
use crate::math::Cell;
use crate::model::{
    Context, Controller, ControllerNode, History, MarkovPolicy, NodeId, Object, Objective,
    Observability, PartialMarkovPolicy, Recipe, Stop, SymbolicMap, Table, TransitionCache, Value,
    sort_and_deduplicate,
};

/// The maximum number of printed entries of a policy.
const MAX_PRINTED_ENTRIES: usize = 200;

/// The action at each time in each state. The last action of a list repeats.
type ActionSchedules = SymbolicMap<Vec<Value>>;

/// An optimal policy, as a value that prints its actions. Off the paths from the initial condition
/// it may differ from the canonical one: see [`solve_optimal_policy`].
pub fn create_optimal_policy(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Value, Stop> {
    solve_optimal_policy(analysis, rooted, objective).map(|(policy, _)| policy)
}

/// The result of [`create_optimal_policy`]. If the states of an MDP with a finite horizon could not
/// be listed, also its restriction to the states and times at which it is canonical.
pub fn solve_optimal_policy(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<(Value, Option<PartialMarkovPolicy>), Stop> {
    let rooted = &rooted.or_all_states(&analysis.evaluation)?;
    let query = ValueQuery::new(rooted, None, objective);
    let key = Value::tuple([rooted.to_key(), objective.discount.clone().into()]);
    if rooted.environment.observability() == Observability::Full
        && let Solution::Exact(solution) = solution_reuse::solve_with_reuse(analysis, &query)?
    {
        return extract_markov_policy(analysis, &query, solution, key);
    }
    let controller = policy_extraction::extract_controller(analysis, &query)?;
    Ok((create_rooted_controller_policy(analysis, rooted, controller, key)?, None))
}

/// The policy that takes the actions of the history of `rooted`, if there is one, and then acts as
/// `controller` does. `key` is as in [`create_controller_policy`].
pub fn create_rooted_controller_policy(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    mut controller: Controller,
    key: Value,
) -> Result<Value, Stop> {
    if let InitialCondition::AfterHistory(history) = &rooted.initial_condition
        && !history.steps.is_empty()
    {
        controller = controller.prepend_history(history, analysis.cell())?;
    }
    create_history_policy(analysis, controller, key)
}

/// The optimal policy of an MDP, on the states that are reachable from its initial condition.
fn extract_markov_policy(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    solution: RootedSolution,
    key: Value,
) -> Result<(Value, Option<PartialMarkovPolicy>), Stop> {
    let (rooted, cell) = (query.rooted, analysis.cell());
    let NodeSchedules { solution, schedules: node_schedules, partial_induction } =
        compute_action_schedules(analysis, query, solution)?;
    let mut state_schedules = Vec::new();
    let mut nodes_by_state = SymbolicMap::<Vec<NodeId>>::default();
    if let ExploredGraph::States(explorer) = &*solution.solved.explored.borrow() {
        for (node, node_schedule) in
            NodeId::enumerate(node_schedules).filter(|(_, node_schedule)| !node_schedule.is_empty())
        {
            let state = explorer.generator.observable_state(node);
            if partial_induction.is_some() {
                nodes_by_state.entry(state.clone(), cell)?.push(node);
            }
            state_schedules.push((state, node_schedule));
        }
    }
    let policy = create_rooted_markov_policy(analysis, rooted, state_schedules, key)?;
    let (Some(induction), Some(horizon)) = (partial_induction, query.objective.horizon) else {
        return Ok((policy, None));
    };
    let is_solved = Box::new(move |state: &Value, time: usize, cell: &Cell| {
        let mut nodes = nodes_by_state.get(state, cell)?.into_iter().flatten();
        Ok(nodes.any(|&node| induction.choice(time, node).is_some()))
    });
    let (table, last_time) = (policy.as_policy()?.clone(), horizon.saturating_sub(1));
    Ok((policy, Some(PartialMarkovPolicy { table, last_time, is_solved })))
}

/// The policy that takes the actions of the history of `rooted`, if there is one, and then follows
/// `state_schedules`. `key` is its provenance.
pub fn create_rooted_markov_policy(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    state_schedules: Vec<(Value, Vec<Value>)>,
    key: Value,
) -> Result<Value, Stop> {
    let (mut schedules, cell) = (ActionSchedules::default(), analysis.cell());
    for (state, node_schedule) in state_schedules {
        let schedule = schedules.entry(state, cell)?;
        if !schedule.is_empty() && *schedule != node_schedule {
            return Err(Stop::undecided(
                "two states are equal for these parameter values, but their optimal actions \
                     differ",
            ));
        }
        *schedule = node_schedule;
    }
    let initial_states = match &rooted.initial_condition {
        InitialCondition::AfterHistory(history) => {
            prepend_history(&mut schedules, rooted, history, &analysis.evaluation)?;
            TransitionCache::new(rooted.environment.clone())
                .list_matching_starts(history, &analysis.evaluation)?
        }
        _ => rooted.list_initial_states(&analysis.evaluation)?,
    };
    let initial_state = if let [only] = &initial_states[..] {
        Some(rooted.environment.observable_state(&only.state))
    } else {
        None
    };
    make_markov_policy(analysis, &schedules, initial_state, None, key)
}

/// Delays `schedules` by the length of `history`, and takes the actions of `history` until then.
fn prepend_history(
    schedules: &mut ActionSchedules,
    rooted: &RootedEnvironment,
    history: &History,
    context: &Context<'_>,
) -> Result<(), Stop> {
    let (mut transition_cache, delay) =
        (TransitionCache::new(rooted.environment.clone()), history.steps.len());
    let mut delayed = ActionSchedules::default();
    for (state, schedule) in schedules.iter() {
        *delayed.entry(state.clone(), context.cell)? =
            [vec![schedule[0].clone(); delay], schedule.clone()].concat();
    }
    let mut prefix =
        History { initial_observation: history.initial_observation.clone(), steps: Vec::new() };
    for (time, (action, observation)) in history.steps.iter().enumerate() {
        let action_index = rooted.environment.find_action_index(action)?;
        for (state, _) in transition_cache.compute_forward_weights(&prefix, context)?.continuing {
            if transition_cache.is_available([state], action_index, context)? {
                let schedule =
                    delayed.entry(transition_cache.observable_state(state), context.cell)?;
                schedule.resize(schedule.len().max(delay), action.clone());
                schedule[time] = action.clone();
            }
        }
        prefix = prefix.with_step(action.clone(), observation.clone());
    }
    *schedules = delayed;
    Ok(())
}

/// The value `markov({...})` with the states in sorted order. `key` is its provenance.
fn make_markov_policy(
    analysis: &AnalysisContext<'_>,
    schedules: &ActionSchedules,
    initial_state: Option<Value>,
    controller: Option<Controller>,
    key: Value,
) -> Result<Value, Stop> {
    let (mut table, cell) = (Table::default(), analysis.cell());
    // A table denotes a distribution and a list a schedule, so such an action is wrapped.
    let make_choice = |action: &Value| match action {
        Value::Table(_) | Value::List(_) => {
            let mut distribution = Table::default();
            distribution.push(action.clone(), 1.into(), cell).map(|()| distribution.into())
        }
        _ => Ok(action.clone()),
    };
    for state in
        sort_and_deduplicate(schedules.iter().map(|(state, _)| state.clone()).collect(), cell)?
    {
        let mut schedule = schedules.get(&state, cell)?.map_or(&[][..], Vec::as_slice);
        while let [.., previous, last] = schedule
            && previous == last
        {
            schedule = &schedule[..schedule.len() - 1];
        }
        analysis.evaluation.budget.charge_memory(200 + 100 * schedule.len() as u64)?;
        let entry = match schedule {
            [only] => make_choice(only)?,
            _ => Value::list(schedule.iter().map(make_choice).collect::<Result<Vec<_>, Stop>>()?),
        };
        table.push(state, entry, cell)?;
    }
    let table = Value::from(table);
    let mut policy = MarkovPolicy::new(&table, cell)?;
    let provenance = Some(Value::tuple([key, Value::list(initial_state.clone())]));
    (policy.initial_state, policy.controller) = (initial_state, controller);
    Ok(Object::policy_from_recipe(
        Recipe { provenance, ..Recipe::built_in("markov", &[table]) },
        Arc::new(policy),
    )
    .into())
}

/// `controller` as a value that prints its actions. `key` identifies the model and the discount, so
/// that a policy that depends on a parameter is not treated as constant.
pub fn create_controller_policy(
    analysis: &AnalysisContext<'_>,
    controller: Controller,
    observability: Observability,
    key: Value,
) -> Result<Value, Stop> {
    if observability != Observability::Full {
        return create_history_policy(analysis, controller, key);
    }
    let default_entry = controller.initial_nodes.get(&Value::list([]), analysis.cell())?;
    let (mut schedules, mut initial_state) = (ActionSchedules::default(), None);
    for (observation, node) in controller.initial_nodes.iter() {
        let node_schedule = &controller.nodes[*node].schedule;
        if let ([state], false) = (observation.as_list()?, node_schedule.is_empty()) {
            *schedules.entry(state.clone(), analysis.cell())? = node_schedule.clone();
            initial_state = initial_state.or((default_entry == Some(node)).then(|| state.clone()));
        }
    }
    make_markov_policy(analysis, &schedules, initial_state, Some(controller), key)
}

/// [`create_controller_policy`], printed as a table of histories even if the model is an MDP.
pub fn create_history_policy(
    analysis: &AnalysisContext<'_>,
    controller: Controller,
    key: Value,
) -> Result<Value, Stop> {
    let nodes = Value::list(controller.nodes.iter().map(|node| {
        let next = node.next.iter().map(|(_, &next)| Value::from(next));
        Value::tuple([encode_schedule(node), Value::list(next)])
    }));
    let printed_table = tabulate_by_history(&controller, analysis)?;
    Ok(create_policy_object(controller, printed_table, [key, nodes]))
}

fn encode_schedule(node: &ControllerNode) -> Value {
    Value::list(node.schedule.iter().cloned())
}

/// `printed_table` may be truncated, and ties may be broken differently in each cell. So `captures`
/// must determine the whole controller.
fn create_policy_object(
    controller: Controller,
    printed_table: Table,
    captures: [Value; 2],
) -> Value {
    let recipe =
        Recipe { captures: captures.into(), ..Recipe::built_in("policy", &[printed_table.into()]) };
    Object::policy_from_recipe(recipe, Arc::new(controller)).into()
}

/// The action of `controller` after a shortest history to each reachable node and time.
fn tabulate_by_history(
    controller: &Controller,
    analysis: &AnalysisContext<'_>,
) -> Result<Table, Stop> {
    let (mut table, mut queue, mut visited) = (Table::default(), VecDeque::new(), IndexSet::new());
    for (observation, &node) in controller.initial_nodes.iter() {
        let initial_observation = observation.as_list()?.first().cloned();
        queue.push_back((node, History { initial_observation, steps: Vec::new() }));
    }
    while let Some((index, history)) =
        queue.pop_front().filter(|_| table.len() < MAX_PRINTED_ENTRIES)
    {
        let (node, time) = (&controller.nodes[index], history.steps.len().min(controller.horizon));
        let Some(action) = node.schedule.get(time).or(node.schedule.last()) else { continue };
        if !visited.insert((index, time)) {
            continue;
        }
        table.push(history.to_value(), action.clone(), analysis.cell())?;
        for (step, &next) in node.next.iter() {
            if let Value::Tuple(step) = step
                && step[0] == *action
            {
                queue.push_back((next, history.with_step(action.clone(), step[1].clone())));
            }
        }
    }
    Ok(table)
}
