//! The maximin value of a supra-MDP, and a policy that attains it.

use std::rc::Rc;

use super::{Evidence, GameGraph, get_game, make_divergence_error};
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::expected_return::create_controller_policy;
use crate::analysis::found_policy::{PolicyRequest, run_bounded_search};
use crate::kernel::games::canonical::select_canonical_choices;
use crate::kernel::games::finite_horizon::{self, FiniteGameSolution};
use crate::kernel::games::infinite_horizon::{self, Guarantee, Guarantees};
use crate::kernel::{Fact, backward_induction};
use crate::math::{Number, Real, Relation};
use crate::model::{
    ChoiceId, Context, Controller, ControllerNode, GameTable, NodeId, Objective, Observability,
    Sense, Stop, Value, extend_schedule,
};

cache_key! {
    /// A game to solve.
    pub struct GameKey {
        game: Value,
        objective: Objective,
        /// Whether backward induction retains its choices at each time.
        keep_policy: bool,
    } => GameSolution
}

/// A solved game.
pub struct GameSolution {
    pub game_graph: GameGraph,
    pub fact: GameFact,
    /// The maximin value, before normalisation.
    value: Real,
}

/// The kernel's fact about a game.
pub enum GameFact {
    /// The result of backward induction, for a finite horizon.
    Induction(Fact<FiniteGameSolution>),
    /// The guarantees of a stationary strategy for each side, for an infinite horizon.
    Strategies(Fact<Guarantees>),
}

/// The maximin value of `game` under `objective`.
///
/// **Theorem.** Suppose that the history determines the state, and that the adversary chooses
/// after it sees the action, independently at each step. With a finite horizon, the maximin value
/// over all policies is the mean of the backward-induction values of the initial states. With an
/// infinite horizon, it is no worse than the worst case of any strategy of the agent, and no
/// better than the best response to any strategy of the adversary (weak duality). The result is
/// exact if these two bounds are equal, and otherwise is the interval between them.
pub fn compute_maximin_value(
    analysis: &AnalysisContext<'_>,
    game: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    let solution = get_solution(analysis, game, objective, false)?;
    Ok(solution.value.mul(&objective.normalization_factor().into(), analysis.cell())?)
}

/// The policy that takes the first declared action that attains the maximin value of the game of
/// `request`.
///
/// **Theorem.** The actions of backward induction are maximin-optimal. So is a stationary strategy
/// whose worst case equals the best response to some strategy of the adversary. If the two bounds
/// of [`compute_maximin_value`] differ, the result is undecided.
pub fn find_maximin_policy(
    analysis: &AnalysisContext<'_>,
    request: &PolicyRequest<'_>,
    objective: &Objective,
) -> Result<Value, Stop> {
    let solution = get_solution(analysis, request.model, objective, objective.horizon.is_some())?;
    if solution.value.as_number().is_none() {
        return Err(Stop::undecided(
            "the lower and upper bounds from the two players' strategies differ",
        ));
    }
    let game_graph = &solution.game_graph;
    let observability = game_graph.table.environment().observability();
    let key = Value::tuple([request.model.clone(), objective.discount.clone().into()]);
    let create_policy = |choices: &[ChoiceId]| {
        let controller = build_controller(&solution, choices, &analysis.evaluation)?;
        create_controller_policy(analysis, controller, observability, key.clone())
    };
    // Backward induction takes the first optimal action, and uses no certificate.
    let GameFact::Strategies(guarantees) = &solution.fact else { return create_policy(&[]) };
    let (graph, start) = (&game_graph.graph, &game_graph.get_initial_distribution());
    let goal = infinite_horizon::Goal {
        graph,
        start,
        discount: &objective.discount,
        sense: objective.sense,
    };
    let search = |context: &Context<'_>| select_canonical_choices(&goal, guarantees, context);
    match run_bounded_search(&analysis.evaluation, search)? {
        Some(choices) => create_policy(&choices),
        None => request.create_undetermined_policy(
            objective,
            create_policy(&guarantees.choices)?,
            analysis.cell(),
        ),
    }
}

fn get_solution(
    analysis: &AnalysisContext<'_>,
    game: &Value,
    objective: &Objective,
    keep_policy: bool,
) -> Result<Rc<GameSolution>, Stop> {
    let key = GameKey { game: game.clone(), objective: objective.clone(), keep_policy };
    let solution = analysis.get_or_compute(key.clone(), solve_game)?;
    analysis.record(Evidence::Maximin { key: &key, solution: &solution });
    Ok(solution)
}

fn solve_game(key: &GameKey, analysis: &AnalysisContext<'_>) -> Result<GameSolution, Stop> {
    let GameKey { ref game, ref objective, keep_policy } = *key;
    let table = GameTable::new(get_game(game)?, &analysis.evaluation)?;
    let game_graph = GameGraph::explore(analysis, table, objective.horizon)?;
    let (graph, start) = (&game_graph.graph, &game_graph.get_initial_distribution());
    let (discount, sense) = (&objective.discount, objective.sense);
    if let Some(horizon) = objective.horizon {
        let roots: &[NodeId] = &start.iter().map(|(root, _)| *root).collect::<Vec<_>>();
        let goal = backward_induction::Goal { graph, roots, discount, sense, horizon, keep_policy };
        let induction = finite_horizon::run_backward_induction(&goal, &analysis.evaluation)?;
        let value: Number =
            start.iter().map(|(root, probability)| probability * induction.value(*root)).sum();
        return Ok(GameSolution {
            game_graph,
            value: value.into(),
            fact: GameFact::Induction(induction),
        });
    }
    let goal = infinite_horizon::Goal { graph, start, discount, sense };
    let guarantees =
        infinite_horizon::prove_guarantees(&goal, analysis.prover, &analysis.evaluation)?;
    let value = match (&guarantees.agent, &guarantees.murphy) {
        (Guarantee::Value(agent_bound), Guarantee::Value(adversary_bound)) => match sense {
            _ if analysis.cell().compare(agent_bound, Relation::Equal, adversary_bound)? => {
                agent_bound.clone().into()
            }
            Sense::Reward => Real::from_bounds(agent_bound.clone(), adversary_bound.clone()),
            Sense::Loss => Real::from_bounds(adversary_bound.clone(), agent_bound.clone()),
        },
        (Guarantee::Divergent, _) | (_, Guarantee::Divergent) => {
            let description = format!("the maximin value of {}", analysis.get_name(game));
            return Err(make_divergence_error(&description));
        }
        _ => {
            let reason = "with discount 1 the game has a cycle whose return diverges or oscillates";
            return Err(Stop::undecided(reason));
        }
    };
    Ok(GameSolution { game_graph, value, fact: GameFact::Strategies(guarantees) })
}

/// The controller for the policy of a backward induction, or else for `stationary_choices` by node.
fn build_controller(
    solution: &GameSolution,
    stationary_choices: &[ChoiceId],
    context: &Context<'_>,
) -> Result<Controller, Stop> {
    let game_graph = &solution.game_graph;
    let GameGraph { table, graph, adversary_choices } = game_graph;
    let create_node =
        |node: NodeId| ControllerNode::new(table.describe_state(node.into()), Vec::new());
    let mut nodes: Vec<ControllerNode> =
        NodeId::range(0..graph.node_count()).map(create_node).collect();
    let mut set_choice = |node: NodeId, time: usize, choice: ChoiceId| {
        let policy_graph = &mut nodes[node].schedule;
        let previous_length = policy_graph.len();
        extend_schedule(policy_graph, time, game_graph.get_action(choice));
        context.budget.charge_memory(32 * (policy_graph.len() - previous_length) as u64)
    };
    match &solution.fact {
        GameFact::Strategies(_) => NodeId::enumerate(stationary_choices)
            .try_for_each(|(node, &choice)| set_choice(node, 0, choice))?,
        GameFact::Induction(induction) => {
            for (time, choices) in induction.policy().enumerate() {
                choices.iter().try_for_each(|(&node, &choice)| set_choice(node, time, choice))?;
            }
        }
    }
    for (node, controller_node) in graph.expanded_nodes().zip(&mut nodes) {
        for choice in graph.choices(node) {
            for successor in &adversary_choices[choice].successors {
                let (action, next) = (game_graph.get_action(choice), successor.next as usize);
                controller_node.add_transition(
                    action,
                    &successor.observation,
                    next,
                    context.cell,
                )?;
            }
        }
    }
    let mut entries: Vec<(Option<Value>, NodeId)> = match table.environment().observability() {
        Observability::Full => graph
            .expanded_nodes()
            .map(|node| (Some(table.observable_state(node.into())), node))
            .collect(),
        _ => table.roots().iter().map(|(root, _)| (root.observation.clone(), root.node)).collect(),
    };
    if let [(root, _)] = &table.roots()[..] {
        entries.push((None, root.node));
    }
    Controller::new(nodes, entries, context.cell)
}
