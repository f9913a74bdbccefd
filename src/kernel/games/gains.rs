//! The maximin gain (long-run average payoff) of every node of a game.

use super::infinite_horizon::{Strategies, resolve_choices, restrict_graph};
use super::{Certificate, Rejection};
use crate::kernel::learning::gain::{self, Gains};
use crate::kernel::{Fact, Failure, Prover, require_condition};
use crate::math::{Number, Relation};
use crate::model::{ChoiceId, Context, NodeId, Sense, Stop};

/// The maximin gains, with a stationary strategy for each player that is optimal at every node.
#[derive(Clone, Debug)]
pub struct GameGains {
    gains: Fact<Gains>,
    action_offsets: Vec<u32>,
    responses: Vec<Vec<ChoiceId>>,
}

impl GameGains {
    /// The maximin gain of `node`.
    pub fn get_gain(&self, node: NodeId) -> &Number {
        self.gains.gain(node)
    }

    /// The offset of the agent's action among those available at `node`.
    pub fn get_action_offset(&self, node: NodeId) -> usize {
        self.action_offsets[node] as usize
    }

    /// Murphy's response to each available action at `node`.
    pub fn list_responses(&self, node: NodeId) -> &[ChoiceId] {
        &self.responses[node]
    }
}

/// Requests strategies for the game graph of `goal` from `prover`, and checks them.
pub fn prove_game_gains(
    goal: gain::Goal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<GameGains>, Stop> {
    Ok(match super::request_certificate(&super::Goal::GainStrategies(goal), prover, context)? {
        Certificate::Strategies(strategies) => check_game_gains(goal, strategies, prover, context),
        _ => Err(Failure::Rejected(Rejection::Malformed)),
    }?)
}

/// Checks that the best responses to the two `strategies` have the same gain at every node. Those
/// gains are requested from `prover`.
///
/// Theorem: fixing either strategy leaves the other player a finite MDP, whose normalised optimal
/// value is its optimal gain plus O(1 - γ). The game's normalised value lies between the two. So if
/// the gains are equal, it tends to them as γ tends to 1, and each strategy is within O(1 - γ) of
/// it.
pub fn check_game_gains(
    goal: gain::Goal<'_>,
    strategies: Strategies,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<GameGains>, Failure<Rejection>> {
    let (agent_choices, responses) =
        resolve_choices(goal.graph, &strategies).ok_or(Failure::Rejected(Rejection::Malformed))?;
    let solve_best_response = |allowed_choices: &dyn Fn(NodeId) -> Vec<ChoiceId>, sense: Sense| {
        let nodes = &mut goal.graph.expanded_nodes().collect();
        let graph = &restrict_graph(goal.graph, nodes, allowed_choices, context)?;
        gain::prove_gains(gain::Goal { graph, sense }, prover, context)
    };
    let gains =
        solve_best_response(&|node| agent_choices[node].clone().collect(), goal.sense.opposite())?;
    let response_gains = solve_best_response(&|node| responses[node].clone(), goal.sense)?;
    for node in goal.graph.expanded_nodes() {
        require_condition(
            context.cell.compare(gains.gain(node), Relation::Equal, response_gains.gain(node))?,
            Rejection::GainsDiffer(node),
        )?;
    }
    Ok(Fact(GameGains { gains, action_offsets: strategies.actions, responses }))
}
