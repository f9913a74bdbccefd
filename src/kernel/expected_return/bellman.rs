//! The Bellman equation and inequality.

use num_traits::One;

use super::{Goal, Optimum, Rejection, SignChecker, Valuation, valuation};
use crate::kernel::Failure;
use crate::math::{Number, Relation};
use crate::model::{ChoiceId, Context, NodeId};

/// Checks that the policy attains the values, and that no choice improves on them. With γ < 1 they
/// are then optimal. With γ = 1 it returns which choices have a zero residual.
pub(super) fn check_bellman(
    goal: &Goal<'_>,
    optimum: &Optimum,
    context: &Context<'_>,
) -> Result<Vec<bool>, Failure<Rejection>> {
    let valuation = Valuation::new(goal, &optimum.values);
    check_attained(goal, optimum, &valuation, context)?;
    check_unimprovable(goal, optimum, &valuation, context)
}

/// Checks v = r + γPv under the policy, as an identity, wherever the returns are finite.
///
/// With γ < 1 the equation has a unique solution, the policy's value function, so v also has no
/// pole in the cell.
fn check_attained(
    goal: &Goal<'_>,
    optimum: &Optimum,
    valuation: &Valuation<'_>,
    context: &Context<'_>,
) -> Result<(), Failure<Rejection>> {
    for node in goal.graph.expanded_nodes().filter(|&node| !optimum.is_divergent[node]) {
        let choice = optimum.choice(node);
        if !valuation.compute_residual(node, choice, context)?.is_zero() {
            let (action, value, backup) = describe_violation(goal, optimum, node, choice);
            return Err(Failure::Rejected(Rejection::NotAttained { node, action, value, backup }));
        }
    }
    Ok(())
}

/// Checks that no choice improves on v, throughout the cell. With γ < 1 no policy then does, by
/// induction on the number of steps.
///
/// A choice that may cross between divergent and non-divergent nodes is exempt: it lies in no end
/// component, and no policy with a finite return takes it.
fn check_unimprovable(
    goal: &Goal<'_>,
    optimum: &Optimum,
    valuation: &Valuation<'_>,
    context: &Context<'_>,
) -> Result<Vec<bool>, Failure<Rejection>> {
    let (graph, is_divergent) = (goal.graph, &optimum.is_divergent);
    context.budget.charge_work((graph.choice_count() + graph.edge_count()) as u64)?;
    let (mut ties, mut sign_checker) =
        (vec![false; graph.choice_count()], SignChecker::new(context));
    for node in graph.expanded_nodes() {
        let is_node_divergent = is_divergent[node];
        for choice in graph.choices(node) {
            if choice == optimum.choice(node) && !is_node_divergent {
                ties[choice] = true;
                continue;
            }
            if valuation.is_provably_worse(node, choice)
                || graph
                    .edges(choice)
                    .iter()
                    .any(|edge| is_divergent[edge.target] != is_node_divergent)
            {
                continue;
            }
            let residual = valuation.compute_residual(node, choice, context)?;
            if sign_checker.holds(&residual, goal.sense.improvement_relation())? {
                let (action, value, backup) = describe_violation(goal, optimum, node, choice);
                let rejection = Rejection::Improvable { node, action, value, backup };
                return Err(Failure::Rejected(rejection));
            }
            ties[choice] =
                goal.discount.is_one() && sign_checker.holds(&residual, Relation::Equal)?;
        }
    }
    sign_checker.finish()?;
    Ok(ties)
}

/// The action of `choice`, the value of `node` and the backup of `choice`, for a rejection.
fn describe_violation(
    goal: &Goal<'_>,
    optimum: &Optimum,
    node: NodeId,
    choice: ChoiceId,
) -> (u32, Number, Number) {
    let backup =
        valuation::compute_backup(goal.graph, goal.discount, &optimum.values, choice, None);
    (goal.graph.choice(choice).action, optimum.values[node].to_reduced(), backup.to_reduced())
}
