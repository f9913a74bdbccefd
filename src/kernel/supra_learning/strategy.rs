//! A finite-memory strategy of Murphy in one hypothesis, and the environment that it defines.

use std::sync::Arc;

use num_traits::One;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Rejection;
use super::class::SupraClass;
use crate::kernel::learning::class::{KnowledgeState, KnowledgeStates, intern_state};
use crate::kernel::weights::find_distribution_error;
use crate::kernel::{Failure, require_condition};
use crate::math::Number;
use crate::model::{
    BeliefMdp, ChoiceId, Context, Environment, NodeId, Outcomes, PickOutcome, Start, Stop, Value,
};

/// A strategy whose memory is the knowledge state of some hypotheses.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Strategy {
    /// The index of the hypothesis whose picks it uses.
    pub hypothesis: u32,
    /// The indices of the hypotheses in its memory, in ascending order. They include `hypothesis`.
    pub tracked: Vec<u32>,
    /// Where no rule applies, the strategy makes the optimal pick of `hypothesis`.
    pub rules: Vec<PickRule>,
}

/// A mixture of picks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PickRule {
    /// The memory at which the rule applies.
    pub state: KnowledgeState,
    /// The offset of the agent's action among those available.
    pub action_offset: usize,
    /// The weight of each pick.
    pub weights: Vec<Number>,
}

/// The environment of a strategy. A state is the index of a memory.
struct StrategyEnvironment {
    actions: Vec<Value>,
    /// For each memory and available action, the outcomes. Their `next` is the index of a memory,
    /// or [`BeliefMdp::TERMINAL_NODE`].
    outcomes: FxHashMap<(usize, usize), Vec<PickOutcome>>,
}

impl Environment for StrategyEnvironment {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let outcomes = &self.outcomes[&(BeliefMdp::INITIAL_NODE.index(), self.actions.len())];
        let to_start = |outcome: &PickOutcome| Start {
            chance: outcome.probability.clone(),
            state: vec![outcome.next.index().into()],
            opening: Some(outcome.observation.clone()),
        };
        Ok(outcomes.iter().map(to_start).collect())
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        _: &Context<'_>,
    ) -> Result<(), Stop> {
        let memory = state[0].as_number()?.to_i64().expect("a state is an index") as usize;
        for outcome in self.outcomes.get(&(memory, action)).into_iter().flatten() {
            let PickOutcome { observation, probability, payoff, next } = outcome.clone();
            let is_terminal = next == BeliefMdp::TERMINAL_NODE;
            outcomes.push(
                probability,
                payoff,
                Some(observation),
                &[next.index().into()],
                is_terminal,
            );
        }
        Ok(())
    }
}

/// Checks that `strategy` only mixes picks of its hypothesis, and builds its environment.
pub(super) fn build_environment(
    class: &SupraClass,
    strategy: &Strategy,
    context: &Context<'_>,
) -> Result<Arc<dyn Environment>, Failure<Rejection>> {
    let Strategy { hypothesis: index, tracked, rules } = strategy;
    let are_indices_valid = tracked.is_sorted_by(|x, y| x < y)
        && tracked.contains(index)
        && tracked.iter().all(|&other| (other as usize) < class.hypotheses().len());
    require_condition(are_indices_valid, Rejection::Malformed)?;
    context.budget.charge_work(100 * rules.len() as u64)?;
    let rules: FxHashMap<_, _> =
        rules.iter().map(|rule| ((&rule.state, rule.action_offset), &rule.weights)).collect();
    let hypothesis = class.get_hypothesis(*index);
    // The first two memories have the indices of the initial and the terminal node.
    let to_state = |node: NodeId| tracked.iter().map(|&other| (other, node)).collect();
    let mut memories: KnowledgeStates =
        [BeliefMdp::INITIAL_NODE, BeliefMdp::TERMINAL_NODE].map(to_state).into_iter().collect();
    let mut outcomes = FxHashMap::<_, Vec<PickOutcome>>::default();
    while let Some(memory) = memories.pop_index() {
        let state = memories[memory].clone();
        let entry = state[state.partition_point(|(other, _)| other < index)];
        for (offset, available) in class.list_actions(entry).iter().enumerate() {
            let mixture: Vec<(ChoiceId, Number)> = match rules.get(&(&state, offset)) {
                Some(&weights) => {
                    require_condition(
                        weights.len() == available.picks.len(),
                        Rejection::Malformed,
                    )?;
                    let error = find_distribution_error(weights, context)?;
                    require_condition(error.is_none(), Rejection::NotADistribution)?;
                    available.picks.clone().zip(weights.iter().cloned()).collect()
                }
                None => vec![(hypothesis.gains.list_responses(entry.1)[offset], Number::one())],
            };
            for (choice, weight) in mixture {
                for outcome in &hypothesis.mdp.get_pick(choice).outcomes {
                    let mut next = outcome.next;
                    if next != BeliefMdp::TERMINAL_NODE {
                        let successor = class.compute_successor(
                            &state,
                            offset,
                            &outcome.observation,
                            context,
                        )?;
                        next = intern_state(&mut memories, successor, context)?;
                    }
                    context.budget.charge_memory(200)?;
                    let probability = &weight * &outcome.probability;
                    let weighted = PickOutcome { probability, next, ..outcome.clone() };
                    outcomes.entry((memory, available.action as usize)).or_default().push(weighted);
                }
            }
        }
    }
    let actions = hypothesis.mdp.environment.actions().to_vec();
    Ok(Arc::new(StrategyEnvironment { actions, outcomes }))
}
