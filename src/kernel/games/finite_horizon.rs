//! Finite-horizon games. The kernel runs backward induction itself.

use num_traits::Zero;
use rustc_hash::FxHashMap;

use super::group_choices_by_action;
use crate::kernel::Fact;
use crate::kernel::backward_induction::Goal;
use crate::kernel::backward_induction::layers::Layers;
use crate::math::Number;
use crate::model::{ChoiceId, Context, NodeId, Stop};

/// The values of a game at its roots, and both players' optimal choices.
#[derive(Clone, Debug, Default)]
pub struct FiniteGameSolution {
    values: FxHashMap<NodeId, Number>,
    root_q_values: FxHashMap<NodeId, Vec<(ChoiceId, Number)>>,
    /// From the last time step to the first, Murphy's best response to the best action at each
    /// node.
    policy: Vec<FxHashMap<NodeId, ChoiceId>>,
}

impl FiniteGameSolution {
    /// The expected return that the agent can guarantee from `root`.
    pub fn value(&self, root: NodeId) -> Number {
        self.values.get(&root).cloned().unwrap_or_default()
    }

    /// For each action at `root`, Murphy's best response and the resulting Q-value.
    pub fn root_q_values(&self, root: NodeId) -> &[(ChoiceId, Number)] {
        self.root_q_values.get(&root).map_or(&[], Vec::as_slice)
    }

    /// For each time step, the choice at each node reachable at that step, if the goal requested
    /// the policy.
    pub fn policy(&self) -> impl Iterator<Item = &FxHashMap<NodeId, ChoiceId>> {
        self.policy.iter().rev()
    }
}

/// Runs backward induction: with n steps left, v(n) is the best over actions of the worst over
/// responses of r + γPv(n - 1). Murphy observes the action, so randomising over actions does no
/// better.
pub fn run_backward_induction(
    goal: &Goal<'_>,
    context: &Context<'_>,
) -> Result<Fact<FiniteGameSolution>, Stop> {
    let (graph, mut solution, zero) = (goal.graph, FiniteGameSolution::default(), Number::zero());
    let (layers, murphy) = (Layers::from_goal(goal, context.budget)?, goal.sense.opposite());
    for time in (0..layers.count()).rev() {
        let (next_values, mut chosen) =
            (std::mem::take(&mut solution.values), FxHashMap::default());
        let q_value = |choice: ChoiceId| {
            let q_value = graph.compute_backup(choice, goal.discount, |next| {
                next_values.get(&next).unwrap_or(&zero)
            });
            let work = 20 * q_value.word_count() + q_value.word_count().pow(2);
            context.budget.charge_work((1 + graph.edges(choice).len() as u64) * work)?;
            Ok((choice, q_value))
        };
        for &node in layers.get_layer(time) {
            let mut worst_cases = Vec::new();
            for responses in group_choices_by_action(graph, node) {
                let q_values = responses.map(q_value).collect::<Result<Vec<_>, Stop>>()?;
                worst_cases.extend(murphy.find_first_best(
                    q_values,
                    |(_, q_value)| q_value,
                    context.cell,
                )?);
            }
            let best =
                goal.sense.find_first_best(&worst_cases, |(_, q_value)| q_value, context.cell)?;
            if let Some((choice, value)) = best {
                solution.values.insert(node, value.clone());
                chosen.extend(goal.keep_policy.then_some((node, *choice)));
            }
            solution.root_q_values.extend((time == 0).then_some((node, worst_cases)));
        }
        context.budget.charge_memory(32 + 24 * chosen.len() as u64)?;
        solution.policy.push(chosen);
    }
    Ok(Fact(solution))
}
