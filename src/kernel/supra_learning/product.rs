//! The product game, in which Murphy may use at each step a pick of any hypothesis that permits the
//! history. The payoff is that of the pick, minus the maximin gain of its hypothesis.

use num_traits::{One, Zero};

use super::RegretBound;
use super::class::SupraClass;
use crate::kernel::games::gains::{GameGains, prove_game_gains};
use crate::kernel::learning::class::{KnowledgeState, KnowledgeStates, intern_state};
use crate::kernel::learning::gain;
use crate::kernel::{Fact, Prover};
use crate::math::Number;
use crate::model::{
    ChoiceId, Context, MdpBuilder, NodeId, SparseMdp, Stop, Value, sort_and_deduplicate,
};

/// The node limit of a product game, at a budget multiplier of 1.
const MAX_PRODUCT_NODES: u64 = 50_000;

/// The product game of a class, with its maximin gains. Node 0 is the initial knowledge state.
pub struct ProductGame {
    /// The knowledge state of each node.
    pub states: KnowledgeStates,
    /// The game graph.
    pub graph: SparseMdp,
    /// For each choice of `graph`, the index of a hypothesis and the choice of its pick. It is
    /// `None` at a node with one hypothesis.
    pub picks: Vec<Option<(u32, ChoiceId)>>,
    /// The maximin gains.
    pub gains: Fact<GameGains>,
    /// The amount G by which the gain of node 0 is worse than 0.
    pub cost: Number,
}

impl ProductGame {
    /// The maximum number of nodes under the budget of `context`.
    pub fn get_node_limit(context: &Context<'_>) -> u64 {
        MAX_PRODUCT_NODES.saturating_mul(context.budget.multiplier())
    }

    /// Builds the game and proves its gains. Returns `None` if it exceeds the node limit.
    pub fn build_and_solve(
        class: &SupraClass,
        prover: &dyn Prover,
        context: &Context<'_>,
    ) -> Result<Option<ProductGame>, Stop> {
        let mut states = KnowledgeStates::from_iter([class.get_initial_state()]);
        let (mut builder, mut picks) = (MdpBuilder::default(), Vec::new());
        while let Some(state) = states.pop() {
            if states.keys().len() as u64 > ProductGame::get_node_limit(context) {
                return Ok(None);
            }
            if let [(index, node)] = state[..] {
                // The rest of the game is that hypothesis, so an absorbing node pays its gain.
                let hypothesis = class.get_hypothesis(index);
                let payoff = hypothesis.gains.get_gain(node) - hypothesis.get_initial_gain();
                let current = NodeId::new(builder.mdp().expanded_count());
                builder.add_outcome(&Number::one(), &payoff, Some(current));
                builder.finish_choice(0);
                picks.push(None);
            } else {
                picks.extend(add_choices(class, &state, &mut states, &mut builder, context)?);
            }
            builder.finish_node();
            context.budget.charge_memory(2 * builder.take_bytes())?;
        }
        let (graph, sense) = (builder.into_mdp(), class.sense());
        let gains = prove_game_gains(gain::Goal { graph: &graph, sense }, prover, context)?;
        let cost = sense.compute_advantage(&Number::zero(), gains.get_gain(NodeId::new(0)));
        Ok(Some(ProductGame { states, graph, picks, gains, cost }))
    }

    /// The regret that Murphy forces, if `cost` is positive and `class` has no
    /// [converse violation](SupraClass::find_converse_violation).
    ///
    /// Theorem: write payoffs as losses, and sort the maximin gains as v_1 ≤ ... ≤ v_k. Every cycle
    /// that Murphy's strategy τ permits has a mean cost of at least G. Let α_i be the discounted
    /// share of steps against τ after which i is the least remaining index. In hypothesis j, Murphy
    /// produces the observations of τ while j permits them, and then plays optimally. So
    /// regret_j ≥ G α_j - Σ_{i<j} (v_j - v_i) α_i - O(1 - γ). With the weights
    /// w_i = 1 + Σ_{j>i} w_j (v_j - v_i) / G, these sum to Σ w_j regret_j ≥ G - O(1 - γ).
    pub fn compute_forced_regret(
        &self,
        class: &SupraClass,
        context: &Context<'_>,
    ) -> Result<RegretBound, Stop> {
        let hypotheses = class.hypotheses().iter();
        let scores: Vec<Number> =
            hypotheses.map(|solved| solved.get_initial_gain() * class.sense().sign()).collect();
        let mut weights = vec![Number::zero(); scores.len()];
        let values = scores.iter().cloned().map(Value::from).collect();
        for level in sort_and_deduplicate(values, context.cell)? {
            let level = level.as_number()?;
            // Only the hypotheses whose score is below `level` have a nonzero weight so far.
            let terms = weights.iter().zip(&scores).map(|(weight, score)| weight * (level - score));
            let level_weight = Number::one() + terms.sum::<Number>() / &self.cost;
            context.budget.charge_work(scores.len() as u64 * 60 * level_weight.word_count())?;
            for (weight, score) in weights.iter_mut().zip(&scores) {
                if context.cell.is_zero(&(level - score))? {
                    *weight = level_weight.clone();
                }
            }
        }
        let total: Number = weights.iter().sum();
        let prior = weights.iter().map(|weight| weight / &total).collect();
        Ok(RegretBound { prior, regret: &self.cost / &total })
    }
}

/// Adds a choice for each action at `state`, each of its hypotheses and each pick, and returns the
/// entries of [`ProductGame::picks`].
fn add_choices(
    class: &SupraClass,
    state: &KnowledgeState,
    states: &mut KnowledgeStates,
    builder: &mut MdpBuilder,
    context: &Context<'_>,
) -> Result<Vec<Option<(u32, ChoiceId)>>, Stop> {
    let mut picks = Vec::new();
    for action_offset in 0..class.list_actions(state[0]).len() {
        for &entry in state {
            let hypothesis = class.get_hypothesis(entry.0);
            let available = &class.list_actions(entry)[action_offset];
            for choice in available.picks.clone() {
                for outcome in &hypothesis.mdp.get_pick(choice).outcomes {
                    let observation = &outcome.observation;
                    let next =
                        class.compute_successor(state, action_offset, observation, context)?;
                    let next = intern_state(states, next, context)?;
                    let payoff = &outcome.payoff - hypothesis.get_initial_gain();
                    builder.add_outcome(&outcome.probability, &payoff, Some(next));
                }
                builder.finish_choice(available.action as usize);
                picks.push(Some((entry.0, choice)));
            }
        }
    }
    Ok(picks)
}
