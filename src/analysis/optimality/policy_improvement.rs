//! One step of policy improvement on an MDP.

use std::sync::Arc;

use super::Evidence;
use super::action_values::{list_available_actions, select_optimal_indices};
use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return::{self, ExpectedReturn};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment, reachable};
use crate::math::{Cell, Real};
use crate::model::{MarkovPolicy, Object, Objective, PolicyProduct, Recipe, Stop, Table, Value};

/// The policy that takes the action in `table` at each state. See [`Recipe::provenance`].
pub fn create_stationary_policy(
    table: Table,
    provenance: Option<Value>,
    cell: &Cell,
) -> Result<Value, Stop> {
    let table = Value::from(table);
    let policy = MarkovPolicy::new_stationary(&table, cell)?;
    let recipe = Recipe { provenance, ..Recipe::built_in("stationary", &[table]) };
    Ok(Object::policy_from_recipe(recipe, Arc::new(policy)).into())
}

/// One step of policy improvement in one state.
pub struct Improvement {
    pub state: Value,
    /// The Q-value of each available action, by action index. It is `None` if it diverges.
    pub q_values: Vec<(usize, Option<Real>)>,
    pub action: Value,
}

/// The stationary policy that is greedy with respect to the Q-values of `agent` in the MDP
/// `rooted`. The horizon must not be 0.
pub fn improve_policy(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Value, Stop> {
    let (mut table, mut improvements) = (Table::default(), Vec::new());
    for state in reachable::list_all_states(analysis, rooted)? {
        let improvement = improve_action(analysis, agent, rooted, state, objective)?;
        table.push(improvement.state.clone(), improvement.action.clone(), analysis.cell())?;
        improvements.push(improvement);
    }
    let actions = rooted.environment.actions();
    analysis.record(Evidence::PolicyImprovement { agent, actions, improvements: &improvements });
    create_stationary_policy(table, Some(true.into()), analysis.cell())
}

/// Selects the first best action in `state`, preferring one that the policy takes: with discount 1,
/// switching between tied actions could close a loop.
fn improve_action(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    state: Vec<Value>,
    objective: &Objective,
) -> Result<Improvement, Stop> {
    let (actions, context) = (rooted.environment.actions(), &analysis.evaluation);
    let (state, rooted) = (
        rooted.environment.observable_state(&state),
        &rooted.with_initial_condition(InitialCondition::from_state(state)),
    );
    let available = list_available_actions(analysis, rooted)?;
    let compute_q_value = |&action: &usize| {
        expected_return::compute_action_return(analysis, agent, rooted, &actions[action], objective)
    };
    let returns = available.iter().map(compute_q_value).collect::<Result<Vec<_>, Stop>>()?;
    let to_finite = |q_value: &ExpectedReturn| {
        if let ExpectedReturn::Finite(value) = q_value { Some(value.clone()) } else { None }
    };
    let q_values = available.iter().copied().zip(returns.iter().map(to_finite)).collect();
    let best: Vec<&Value> = select_optimal_indices(analysis, returns, objective.sense)?
        .into_iter()
        .map(|index| &actions[available[index]])
        .collect();
    let interaction = PolicyProduct::new(agent.policy.clone(), rooted.environment.clone());
    let mut taken = Vec::new();
    for (product_state, _) in rooted.list_initial_product_states(&interaction, context)? {
        taken.extend(
            interaction
                .list_decisions(&product_state, context)?
                .into_iter()
                .map(|decision| decision.action),
        );
    }
    let action = best.iter().find(|&&action| taken.contains(action)).unwrap_or(&best[0]);
    Ok(Improvement { state, q_values, action: (*action).clone() })
}
