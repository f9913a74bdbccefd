//! Optimal strategies in an infinite-horizon game, by Hoffman and Karp's strategy iteration.

use num_traits::One;

use crate::kernel::expected_return::{self, OptimalReturns};
use crate::kernel::games::group_choices_by_action;
use crate::kernel::games::infinite_horizon::{Goal, Strategies, restrict_graph};
use crate::math::{Number, Rational};
use crate::model::{ChoiceRange, Context, NodeId, Stop};
use crate::solve::Solvers;

/// An undiscounted game is solved at the discount `1 - 2^-NEARLY_ONE_BITS`. At discount 1, strategy
/// iteration can stall on a zero-payoff cycle.
const NEARLY_ONE_BITS: i64 = 48;

/// Finds strategies that are optimal at every node.
pub fn find_strategies(goal: &Goal<'_>, context: &Context<'_>) -> Result<Strategies, Stop> {
    let graph = goal.graph;
    let nearly_one = Number::from(Rational::one() - Rational::from(2).pow(-NEARLY_ONE_BITS));
    let discount = if goal.discount.is_one() { &nearly_one } else { goal.discount };
    let goal = &Goal { discount, ..*goal };
    let mut strategies = Strategies {
        actions: vec![0; graph.node_count()],
        responses: vec![Vec::new(); graph.node_count()],
    };
    loop {
        let values = evaluate_strategy(goal, &strategies.actions, context)?;
        if !improve_strategies(goal, &values, &mut strategies, context)? {
            return Ok(strategies);
        }
    }
}

/// The value of each node when the agent plays `action_indices` and Murphy plays a best response.
fn evaluate_strategy(
    goal: &Goal<'_>,
    action_indices: &[u32],
    context: &Context<'_>,
) -> Result<Vec<Number>, Stop> {
    let selected_choices = |node: NodeId| {
        let responses =
            group_choices_by_action(goal.graph, node).nth(action_indices[node] as usize);
        responses.into_iter().flatten().collect()
    };
    let graph = &restrict_graph(
        goal.graph,
        &mut goal.graph.expanded_nodes().collect(),
        selected_choices,
        context,
    )?;
    let adversary_goal =
        expected_return::Goal { graph, discount: goal.discount, sense: goal.sense.opposite() };
    let values = match &*expected_return::prove_returns(&adversary_goal, &Solvers, context)? {
        OptimalReturns::Bounded(optimum) => {
            graph.expanded_nodes().map(|node| optimum.value(node)).collect()
        }
        _ => None,
    };
    values.ok_or_else(|| Stop::undecided("the solver reported a discounted return as unbounded"))
}

/// Sets Murphy's best response to each action, and switches each node to a strictly better action
/// if it has one. Returns whether any node switched.
fn improve_strategies(
    goal: &Goal<'_>,
    values: &[Number],
    strategies: &mut Strategies,
    context: &Context<'_>,
) -> Result<bool, Stop> {
    let mut switched = false;
    for node in goal.graph.expanded_nodes() {
        let (mut best, mut responses) = (values[node].clone(), Vec::new());
        for (index, choices) in (0..).zip(group_choices_by_action(goal.graph, node)) {
            let (response, q_value) = find_worst_response(goal, choices, values, context)?;
            responses.push(response);
            if context.cell.compare(&q_value, goal.sense.improvement_relation(), &best)? {
                (best, strategies.actions[node], switched) = (q_value, index, true);
            }
        }
        strategies.responses[node] = responses;
    }
    Ok(switched)
}

fn find_worst_response(
    goal: &Goal<'_>,
    choices: ChoiceRange,
    values: &[Number],
    context: &Context<'_>,
) -> Result<(u32, Number), Stop> {
    let mut q_values = Vec::new();
    for (index, choice) in (0..).zip(choices) {
        let q_value = goal.graph.compute_backup(choice, goal.discount, |next| &values[next]);
        let work = 20 * q_value.word_count() + q_value.word_count().pow(2);
        context.budget.charge_work((1 + goal.graph.edges(choice).len() as u64) * work)?;
        q_values.push((index, q_value));
    }
    let worst =
        goal.sense.opposite().find_first_best(q_values, |(_, q_value)| q_value, context.cell)?;
    Ok(worst.unwrap_or_default())
}
