//! Infinite-horizon games: each player's strategy is evaluated against the other's best response.

use serde::{Deserialize, Serialize};

use super::{Certificate, Rejection, group_choices_by_action};
use crate::kernel::expected_return::{self, OptimalReturns, Optimum};
use crate::kernel::{Fact, Failure, Prover};
use crate::math::Number;
use crate::model::{
    ChoiceId, ChoiceRange, Context, Edge, MdpBuilder, NodeId, Sense, SparseMdp, Stop, Worklist,
};

/// The maximin expected discounted return of a game.
pub struct Goal<'a> {
    /// The game graph, fully explored.
    pub graph: &'a SparseMdp,
    /// The initial nodes, with their probabilities.
    pub start: &'a [(NodeId, Number)],
    /// The discount: the constant 1, or at least 0 and below 1 throughout the cell.
    pub discount: &'a Number,
    /// Whether the agent maximises or minimises.
    pub sense: Sense,
}

/// A stationary strategy for each player.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Strategies {
    /// For each node, the index of the agent's action among those available.
    pub actions: Vec<u32>,
    /// For each node and available action, the index of Murphy's response among those to that
    /// action.
    #[serde(rename = "replies")]
    pub responses: Vec<Vec<u32>>,
}

/// The expected return when one player's strategy is fixed and the other plays a best response.
#[derive(Clone, Debug, PartialEq)]
pub enum Guarantee {
    /// The return is finite, with this value.
    Value(Number),
    /// Under every response, the return may diverge unfavourably for the responding player.
    Divergent,
    /// The responding player can make the return diverge in its favour, or have no limit.
    None,
}

/// Bounds on a game's value, with the strategies that give them.
#[derive(Clone, Debug)]
pub struct Guarantees {
    /// The worst-case return of the agent's strategy. The game's value is no worse.
    pub agent: Guarantee,
    /// The agent's best return against Murphy's strategy. The game's value is no better.
    pub murphy: Guarantee,
    /// For each node, the choice that is Murphy's response to the agent's action.
    pub choices: Vec<ChoiceId>,
    /// For each node and action, the choice that is Murphy's response.
    pub(super) responses: Vec<Vec<ChoiceId>>,
    agent_optimum: Option<Box<RestrictedOptimum>>,
    murphy_optimum: Option<RestrictedOptimum>,
}

/// The nodes that one player's strategy reaches, and the other's optimum by index among them.
type RestrictedOptimum = (Worklist<NodeId>, Optimum);

impl Guarantees {
    /// The guarantees of the agent and of Murphy from `node`, if both strategies reach it and both
    /// are finite.
    pub fn get_bounds(&self, node: NodeId) -> Option<[Number; 2]> {
        let get_value = |optimum: Option<&RestrictedOptimum>| {
            let (nodes, optimum) = optimum?;
            optimum.value(NodeId::new(nodes.keys().get_index_of(&node)?))
        };
        Some([get_value(self.agent_optimum.as_deref())?, get_value(self.murphy_optimum.as_ref())?])
    }

    /// The agent's finite optimal values against Murphy's strategy, at the nodes that it reaches.
    pub(super) fn list_best_response_values(&self) -> impl Iterator<Item = (NodeId, Number)> {
        self.murphy_optimum.iter().flat_map(|(nodes, optimum)| {
            NodeId::enumerate(nodes.keys())
                .filter_map(|(index, &node)| Some((node, optimum.value(index)?)))
        })
    }
}

/// Requests strategies from `prover`, and proves their guarantees.
pub fn prove_guarantees(
    goal: &Goal<'_>,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Guarantees>, Stop> {
    Ok(match super::request_certificate(&super::Goal::Strategies(goal), prover, context)? {
        Certificate::Strategies(strategies) => check_strategies(goal, &strategies, prover, context),
        _ => Err(Failure::Rejected(Rejection::Malformed)),
    }?)
}

/// Fixing either strategy leaves the other player an MDP, whose optimum is requested from `prover`.
/// The game's value, over all history-dependent randomised strategies, lies between the two optima.
pub fn check_strategies(
    goal: &Goal<'_>,
    strategies: &Strategies,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<Fact<Guarantees>, Failure<Rejection>> {
    let (agent_choices, murphy_choices) =
        resolve_choices(goal.graph, strategies).ok_or(Failure::Rejected(Rejection::Malformed))?;
    let murphy_options = |node: NodeId| agent_choices[node].clone().collect();
    let agent_options = |node: NodeId| murphy_choices[node].clone();
    let (agent, agent_optimum) =
        solve_best_response(goal, murphy_options, goal.sense.opposite(), prover, context)?;
    let (murphy, murphy_optimum) =
        solve_best_response(goal, agent_options, goal.sense, prover, context)?;
    let selected = murphy_choices.iter().zip(&strategies.actions);
    let choices = selected.map(|(murphy_choices, &index)| murphy_choices[index as usize]).collect();
    Ok(Fact(Guarantees {
        agent,
        murphy,
        choices,
        responses: murphy_choices,
        agent_optimum: agent_optimum.map(Box::new),
        murphy_optimum,
    }))
}

/// For each node, the choices of the agent's action, and Murphy's choice for each action.
type ResolvedChoices = (Vec<ChoiceRange>, Vec<Vec<ChoiceId>>);

pub(super) fn resolve_choices(
    graph: &SparseMdp,
    strategies: &Strategies,
) -> Option<ResolvedChoices> {
    let lengths = [strategies.actions.len(), strategies.responses.len()];
    (graph.is_fully_explored() && lengths == [graph.node_count(); 2]).then_some(())?;
    let (mut agent_choices, mut murphy_choices) = (Vec::new(), Vec::new());
    for (node, indices) in graph.expanded_nodes().zip(&strategies.responses) {
        agent_choices
            .push(group_choices_by_action(graph, node).nth(strategies.actions[node] as usize)?);
        let select_response = |(index, mut responses): (usize, ChoiceRange)| {
            responses.nth(*indices.get(index)? as usize)
        };
        murphy_choices.push(
            group_choices_by_action(graph, node)
                .enumerate()
                .map(select_response)
                .collect::<Option<_>>()?,
        );
    }
    Some((agent_choices, murphy_choices))
}

fn solve_best_response(
    goal: &Goal<'_>,
    allowed_choices: impl Fn(NodeId) -> Vec<ChoiceId>,
    sense: Sense,
    prover: &dyn Prover,
    context: &Context<'_>,
) -> Result<(Guarantee, Option<RestrictedOptimum>), Stop> {
    let mut nodes = Worklist::default();
    let start = goal
        .start
        .iter()
        .map(|(node, probability)| (NodeId::new(nodes.insert(*node)), probability.clone()));
    let start: Vec<(NodeId, Number)> = start.collect();
    let graph = &restrict_graph(goal.graph, &mut nodes, allowed_choices, context)?;
    let returns = expected_return::prove_returns(
        &expected_return::Goal { graph, discount: goal.discount, sense },
        prover,
        context,
    )?;
    let OptimalReturns::Bounded(optimum) = returns.0 else { return Ok((Guarantee::None, None)) };
    Ok((
        optimum.compute_weighted_value(&start).map_or(Guarantee::Divergent, Guarantee::Value),
        Some((nodes, optimum)),
    ))
}

/// The subgraph reachable from the queued `nodes` by `allowed_choices`, numbered as in `nodes`.
pub fn restrict_graph(
    graph: &SparseMdp,
    nodes: &mut Worklist<NodeId>,
    allowed_choices: impl Fn(NodeId) -> Vec<ChoiceId>,
    context: &Context<'_>,
) -> Result<SparseMdp, Stop> {
    let mut builder = MdpBuilder::default();
    while let Some(node) = nodes.pop() {
        for choice in allowed_choices(node) {
            context.budget.charge_work(40 + 40 * graph.edges(choice).len() as u64)?;
            let target = |edge: &Edge| {
                (NodeId::new(nodes.insert(edge.target)), graph.number(edge.probability).clone())
            };
            let targets = graph.edges(choice).iter().map(target);
            builder.add_outcomes(graph.payoff(choice), targets, graph.choice(choice).may_terminate);
            if graph.choice(choice).has_payoff {
                builder.mark_payoff();
            }
            builder.finish_choice(graph.choice(choice).action as usize);
        }
        builder.finish_node();
    }
    Ok(builder.into_mdp())
}
