//! The values of all the states, or of all the pairs of a state and an action, from one solution.

use num_traits::One;

use super::solution::{self, Solution};
use super::terminal_values::solve_with_terminal_values;
use super::{Evidence, ValueQuery, divergence};
use crate::analysis::context::AnalysisContext;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment, reachable};
use crate::analysis::state_space::ExploredGraph;
use crate::math::Number;
use crate::model::{
    ChoiceId, NodeId, Objective, Stop, SymbolicMap, Table, Value, estimate_arithmetic_work,
};

/// The keys of a value table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    States,
    /// Each available `(state, action)`. The horizon must not be 0.
    Actions,
}

/// The value of a root or, if one is given, of a choice at that root.
type ValueReader<'a> = dyn Fn(NodeId, Option<ChoiceId>) -> Result<Number, Stop> + 'a;

/// The expected return of `agent`, or the optimal one, in the MDP `rooted` with the table `terminal`
/// of terminal values.
pub fn compute_terminal_value(
    analysis: &AnalysisContext<'_>,
    agent: Option<&NamedPolicy>,
    rooted: &RootedEnvironment,
    objective: &Objective,
    terminal: &Value,
) -> Result<Number, Stop> {
    rooted.require_mdp("`terminal:`")?;
    let solution =
        solve_with_terminal_values(analysis, &ValueQuery::new(rooted, agent, objective), terminal)?;
    let roots = solution.explored.borrow().explorer().initial_distribution();
    let value: Number =
        roots.iter().map(|(root, probability)| probability * solution.get_value(*root)).sum();
    Ok(value * objective.normalization_factor())
}

/// The table of the values of `agent`, or of the optimal values, in the MDP `rooted`. Each entry
/// starts the policy with its initial memory. A value that diverges is an error.
pub fn compute_value_table(
    analysis: &AnalysisContext<'_>,
    agent: Option<&NamedPolicy>,
    rooted: &RootedEnvironment,
    objective: &Objective,
    kind: TableKind,
    terminal: Option<&Value>,
) -> Result<Value, Stop> {
    let states = reachable::list_root_states(analysis, rooted)?;
    let rooted = &rooted.with_initial_condition(match (kind, agent) {
        (TableKind::Actions, Some(_)) => InitialCondition::EachStateAndAction(states),
        _ => InitialCondition::EachState(states),
    });
    let query = &ValueQuery::new(rooted, agent, objective);
    if let Some(terminal) = terminal {
        let solution = solve_with_terminal_values(analysis, query, terminal)?;
        let read_value = |root, choice: Option<ChoiceId>| {
            Ok(choice.map_or_else(
                || solution.get_value(root),
                |choice| solution.get_choice_value(root, choice),
            ))
        };
        return tabulate_roots(analysis, query, &solution.explored.borrow(), kind, &read_value);
    }
    let Solution::Exact(solution) = &solution::solve_query(analysis, query)? else {
        unreachable!("a graph that is rooted at every state is explored with no work limit");
    };
    analysis.record(Evidence { query, solution });
    let (solved, explored) = (&solution.solved, solution.solved.explored.borrow());
    let read_value = |root, choice: Option<ChoiceId>| {
        let value = match choice {
            Some(choice) => solved.compute_choice_value(explored.explorer().mdp(), choice),
            None => solved.fact.get_value(root),
        };
        value.ok_or_else(|| divergence::make_divergence_error(query, solution).into())
    };
    tabulate_roots(analysis, query, &explored, kind, &read_value)
}

/// The table from each state of the MDP `rooted` to its first action that has the best one-step
/// backup of the table `state_values`.
pub fn select_greedy_actions(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
    state_values: &Value,
) -> Result<Table, Stop> {
    let states = reachable::list_root_states(analysis, rooted)?;
    let rooted = &rooted.with_initial_condition(InitialCondition::EachState(states));
    let objective = &Objective { horizon: Some(1), is_normalized: false, ..objective.clone() };
    let solution = solve_with_terminal_values(
        analysis,
        &ValueQuery::new(rooted, None, objective),
        state_values,
    )?;
    let (explored, mut table) = (solution.explored.borrow(), Table::default());
    let graph = explored.explorer().mdp();
    for node in graph.expanded_nodes() {
        let choice =
            solution.get_best_choice(node).expect("every node is a root, and the horizon is 1");
        let action = rooted.environment.actions()[graph.choice(choice).action as usize].clone();
        table.set(explored.get_observable_state(node), action, analysis.cell())?;
    }
    Ok(table)
}

/// The normalised table of the roots of `explored`, in the order of the states and then of the
/// actions. An entry is the weighted mean over its roots, which differ in the policy's memory.
fn tabulate_roots(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    explored: &ExploredGraph,
    kind: TableKind,
    read_value: &ValueReader<'_>,
) -> Result<Value, Stop> {
    let (graph, actions, cell) =
        (explored.explorer().mdp(), query.rooted.environment.actions(), analysis.cell());
    // For each state and then each key, the weighted sum of the values and the sum of the weights.
    let mut entries = SymbolicMap::<SymbolicMap<(Number, Number)>>::default();
    for (root, weight) in explored.explorer().initial_distribution() {
        let state = explored.get_observable_state(root);
        let make_pair = |action: &Value| Value::tuple([state.clone(), action.clone()]);
        let keys = match (kind, explored.get_forced_action(root)) {
            (TableKind::States, _) => vec![(state.clone(), None)],
            (TableKind::Actions, Some(action)) => vec![(make_pair(action), None)],
            (TableKind::Actions, None) => {
                let make_key = |choice| {
                    (make_pair(&actions[graph.choice(choice).action as usize]), Some(choice))
                };
                graph.choices(root).map(make_key).collect()
            }
        };
        let state_entries = entries.entry(state, cell)?;
        for (key, choice) in keys {
            let value = read_value(root, choice)?;
            analysis.evaluation.budget.charge_work(100 + estimate_arithmetic_work(&value))?;
            let (sum, weight_sum) = state_entries.entry(key, cell)?;
            *sum += value * &weight;
            *weight_sum += &weight;
        }
    }
    let (mut table, factor) = (Table::default(), query.objective.normalization_factor());
    let declared = query.rooted.with_initial_condition(InitialCondition::Declared);
    for state in reachable::list_states(analysis, &declared, None)?.as_list()? {
        for (key, (sum, weight_sum)) in
            entries.get_identical(state, cell)?.into_iter().flat_map(SymbolicMap::iter)
        {
            let scale = &factor / weight_sum;
            table.push(
                key.clone(),
                if scale.is_one() { sum.clone() } else { sum * scale }.into(),
                cell,
            )?;
        }
    }
    Ok(table.into())
}
