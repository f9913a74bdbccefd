//! Strategies that are optimal for the gain at every node of a game.

use std::cmp::Ordering;

use num_traits::{One, Zero};
use rustc_hash::FxHashSet;

use super::strategies::find_strategies;
use crate::kernel::Failure;
use crate::kernel::games::gains::check_game_gains;
use crate::kernel::games::group_choices_by_action;
use crate::kernel::games::infinite_horizon::{self, Strategies, restrict_graph};
use crate::kernel::learning::gain::{Certificate, Goal, decide_sign};
use crate::math::{Number, Rational, Unreduced};
use crate::model::{ChoiceId, ChoiceRange, Context, NodeId, Sense, Stop};
use crate::solve::Solvers;
use crate::solve::learning::gain::{Optimum, solve_gains};

/// The first discount of [`find_blackwell_strategies`] is `1 - 2^-INITIAL_DISCOUNT_BITS`.
const INITIAL_DISCOUNT_BITS: i64 = 16;

/// The gain residual and the bias residual of a choice, which are compared lexicographically.
type Residuals = (Number, Unreduced);

/// Finds the strategies by strategy iteration on gains and biases.
///
/// With several recurrent classes the biases are not unique, and the iteration can cycle. It then
/// continues with [`find_blackwell_strategies`], whose numbers are larger.
pub fn find_gain_strategies(goal: Goal<'_>, context: &Context<'_>) -> Result<Strategies, Stop> {
    let graph = goal.graph;
    let list_first_picks =
        |node| group_choices_by_action(graph, node).map(|picks| picks.start()).collect();
    let (_, actions) = solve_restriction(goal, list_first_picks, goal.sense, context)?;
    let mut strategies = Strategies { actions, responses: vec![Vec::new(); graph.node_count()] };
    let mut visited = FxHashSet::default();
    while visited.insert(strategies.actions.clone()) {
        let list_picks = |node: NodeId| {
            let picks = group_choices_by_action(graph, node).nth(strategies.actions[node] as usize);
            picks.into_iter().flatten().collect()
        };
        let (solution, _) = solve_restriction(goal, list_picks, goal.sense.opposite(), context)?;
        if !improve_strategies(goal, &solution, &mut strategies, context)? {
            return Ok(strategies);
        }
    }
    find_blackwell_strategies(goal, context)
}

/// The optimal gains and biases for `sense` when only `allowed_choices` remain, and the offset of
/// an optimal choice among those at each node.
fn solve_restriction(
    goal: Goal<'_>,
    allowed_choices: impl Fn(NodeId) -> Vec<ChoiceId>,
    sense: Sense,
    context: &Context<'_>,
) -> Result<(Certificate, Vec<u32>), Stop> {
    let nodes = &mut goal.graph.expanded_nodes().collect();
    let graph = &restrict_graph(goal.graph, nodes, allowed_choices, context)?;
    let Optimum { solution, policy } = solve_gains(Goal { graph, sense }, context)?;
    let offsets = NodeId::enumerate(policy).map(|(node, c)| graph.get_choice_offset(node, c));
    Ok((solution, offsets.collect()))
}

/// Sets Murphy's best response to each action, and switches each node to a strictly better action
/// if it has one. Returns whether any node switched.
fn improve_strategies(
    goal: Goal<'_>,
    solution: &Certificate,
    strategies: &mut Strategies,
    context: &Context<'_>,
) -> Result<bool, Stop> {
    let mut has_switched = false;
    for node in goal.graph.expanded_nodes() {
        let (mut best, mut responses) = ((Number::zero(), Unreduced::default()), Vec::new());
        for (offset, picks) in (0..).zip(group_choices_by_action(goal.graph, node)) {
            let (response, residuals) = find_worst_pick(goal, solution, node, picks, context)?;
            responses.push(response);
            if compare_residuals(&residuals, &best, context)?.is_lt() {
                (best, strategies.actions[node], has_switched) = (residuals, offset, true);
            }
        }
        strategies.responses[node] = responses;
    }
    Ok(has_switched)
}

/// The offset of the first of `picks` with the greatest residuals, and those residuals.
fn find_worst_pick(
    goal: Goal<'_>,
    solution: &Certificate,
    node: NodeId,
    picks: ChoiceRange,
    context: &Context<'_>,
) -> Result<(u32, Residuals), Stop> {
    let compute_residuals = |choice| -> Result<Residuals, Stop> {
        let gain_residual = solution.compute_gain_residual(goal, node, choice, context.budget)?;
        Ok((gain_residual, solution.compute_bias_residual(goal, node, choice, context.budget)?))
    };
    let mut worst = (0, compute_residuals(picks.start())?);
    for (offset, choice) in (0..).zip(picks).skip(1) {
        let residuals = compute_residuals(choice)?;
        if compare_residuals(&residuals, &worst.1, context)?.is_gt() {
            worst = (offset, residuals);
        }
    }
    Ok(worst)
}

fn compare_residuals(
    first: &Residuals,
    second: &Residuals,
    context: &Context<'_>,
) -> Result<Ordering, Stop> {
    match context.cell.sign(&(&first.0 - &second.0))? {
        Ordering::Equal => {
            decide_sign(&first.1.subtract_scaled(&Number::one(), &second.1), context)
        }
        ordering => Ok(ordering),
    }
}

/// Solves the discounted game, squaring 1 - γ until the strategies are optimal for the gain. They
/// are for every discount that is close enough to 1.
fn find_blackwell_strategies(goal: Goal<'_>, context: &Context<'_>) -> Result<Strategies, Stop> {
    let (Goal { graph, sense }, mut bit_count) = (goal, INITIAL_DISCOUNT_BITS);
    loop {
        let discount = &Number::from(Rational::one() - Rational::from(2).pow(-bit_count));
        let discounted_goal = infinite_horizon::Goal { graph, start: &[], discount, sense };
        let strategies = find_strategies(&discounted_goal, context)?;
        match check_game_gains(goal, strategies.clone(), &Solvers, context) {
            Ok(_) => return Ok(strategies),
            Err(Failure::Rejected(_)) => bit_count *= 2,
            Err(Failure::Stopped(stop)) => return Err(stop),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Goal, find_blackwell_strategies};
    use crate::math::{Cell, Number};
    use crate::model::{Budget, Context, MdpBuilder, NodeId, Sense};

    /// Action 0 pays more, but terminates with a probability below the first 1 - γ.
    #[test]
    fn discount_is_raised_until_the_strategies_are_optimal_for_the_gain() {
        let (one, node) = (Number::ratio(1, 1), Some(NodeId::new(0)));
        let mut builder = MdpBuilder::default();
        let termination = Number::ratio(1, 1 << 24);
        builder.add_outcome(&(&one - &termination), &one, node);
        builder.add_outcome(&termination, &one, None);
        builder.finish_choice(0);
        builder.add_outcome(&one, &Number::ratio(1, 2), node);
        builder.finish_choice(1);
        builder.finish_node();
        let (cell, budget) = (Cell::default(), Budget::default());
        let goal = Goal { graph: builder.mdp(), sense: Sense::Reward };
        let strategies = find_blackwell_strategies(goal, &Context::new(&cell, &budget)).unwrap();
        assert_eq!(strategies.actions, [1]);
    }
}
