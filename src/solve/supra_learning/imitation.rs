//! Strategies of Murphy under which several hypotheses are as hard to distinguish as possible.

use num_traits::{One, Zero};

use crate::kernel::learning::class::{KnowledgeStates, intern_state};
use crate::kernel::supra_learning::class::{HypothesisNode, SupraClass};
use crate::kernel::supra_learning::strategy::{PickRule, Strategy};
use crate::math::{Number, Relation};
use crate::model::{BeliefMdp, ChoiceId, Context, Stop, SymbolicMap};
use crate::solve::simplex::{Constraint, Solution, maximize};

/// The factor between successive priorities in the objective of [`find_closest_mixtures`].
const PRIORITY_FACTOR: i64 = 1 << 20;

/// One strategy for each hypothesis of `group`. While several of them permit the history, each
/// mixes its picks to bring their observation distributions together.
pub(super) fn find_imitating_strategies(
    class: &SupraClass,
    group: &[u32],
    context: &Context<'_>,
) -> Result<Vec<Strategy>, Stop> {
    let create_strategy =
        |&hypothesis: &u32| Strategy { hypothesis, tracked: group.to_vec(), rules: Vec::new() };
    let mut strategies: Vec<Strategy> = group.iter().map(create_strategy).collect();
    let initial_state = group.iter().map(|&index| (index, BeliefMdp::INITIAL_NODE)).collect();
    let mut states = KnowledgeStates::from_iter([initial_state]);
    while let Some(state) = states.pop() {
        for action_offset in 0..class.list_actions(state[0]).len() {
            let mixtures = find_closest_mixtures(class, &state, action_offset, context)?;
            for (&entry, weights) in state.iter().zip(mixtures) {
                let mdp = &class.get_hypothesis(entry.0).mdp;
                let picks = class.list_actions(entry)[action_offset].picks.clone().zip(&weights);
                let used_picks = picks.filter(|(_, weight)| !weight.is_zero());
                for outcome in used_picks.flat_map(|(choice, _)| &mdp.get_pick(choice).outcomes) {
                    let observation = &outcome.observation;
                    let next =
                        class.compute_successor(&state, action_offset, observation, context)?;
                    if next.len() > 1 {
                        intern_state(&mut states, next, context)?;
                    }
                }
                if weights.len() > 1 {
                    let rule = PickRule { state: state.clone(), action_offset, weights };
                    strategies[group.partition_point(|&other| other < entry.0)].rules.push(rule);
                }
            }
        }
    }
    Ok(strategies)
}

/// For each entry of `state`, the weights of its picks after the action at `action_offset`.
///
/// They maximise the overlap, which is the sum over observations of the least probability. Ties
/// go to the worst next gain for the agent, and then to the worst payoff.
fn find_closest_mixtures(
    class: &SupraClass,
    state: &[HypothesisNode],
    action_offset: usize,
    context: &Context<'_>,
) -> Result<Vec<Vec<Number>>, Stop> {
    let list_picks = |entry| class.list_actions(entry)[action_offset].picks.clone();
    // The unknowns are the weights of these picks, and then the overlap of each observation.
    let picks: Vec<(u32, ChoiceId)> =
        state.iter().flat_map(|&entry| list_picks(entry).map(move |c| (entry.0, c))).collect();
    if picks.len() == state.len() {
        return Ok(vec![vec![Number::one()]; state.len()]);
    }
    let priority = Number::from(PRIORITY_FACTOR);
    let (mut objective, mut columns) = (Vec::new(), SymbolicMap::<Vec<(usize, Number)>>::default());
    for (unknown, &(index, choice)) in picks.iter().enumerate() {
        let hypothesis = class.get_hypothesis(index);
        let graph = hypothesis.mdp.graph();
        let next_gain = graph.compute_expectation(choice, |next| hypothesis.gains.get_gain(next));
        objective.push(-class.sense().sign() * (next_gain * &priority + graph.payoff(choice)));
        for outcome in &hypothesis.mdp.get_pick(choice).outcomes {
            let column = columns.entry(outcome.observation.clone(), context.cell)?;
            column.push((unknown, outcome.probability.clone()));
        }
    }
    objective.resize(picks.len() + columns.len(), &priority * &priority * &priority);
    context.budget.charge_work((20 * state.len() * columns.len() * objective.len()) as u64)?;
    let mut constraints = Vec::new();
    for &(index, _) in state {
        let mut weights: Vec<Number> =
            picks.iter().map(|pick| Number::from(usize::from(pick.0 == index))).collect();
        weights.resize(objective.len(), Number::zero());
        constraints.push(Constraint { weights, relation: Relation::Equal, bound: Number::one() });
        for (offset, (_, column)) in columns.iter().enumerate() {
            let mut weights = vec![Number::zero(); objective.len()];
            weights[picks.len() + offset] = Number::one();
            for (unknown, probability) in column.iter().filter(|(u, _)| picks[*u].0 == index) {
                weights[*unknown] = -probability;
            }
            let (relation, bound) = (Relation::AtMost, Number::zero());
            constraints.push(Constraint { weights, relation, bound });
        }
    }
    let Solution::Optimal { point, .. } = maximize(&objective, &constraints, context)? else {
        return Err(Stop::undecided("the solver found no mixture of picks"));
    };
    let mut weights = point.into_iter();
    Ok(state
        .iter()
        .map(|&entry| weights.by_ref().take(list_picks(entry).len()).collect())
        .collect())
}
