//! The optimal gain and the traps of an environment whose belief MDP is finite.

use std::rc::Rc;

use super::Evidence;
use crate::analysis::context::{AnalysisContext, Memoized, cache_key};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::diagnostic::Diagnostic;
use crate::kernel::learning::class::SolvedMember;
use crate::kernel::learning::gain::ActionClass;
use crate::math::Number;
use crate::model::{BeliefMdp, ChoiceId, NodeId, Sense, Stop, Value, sort_and_deduplicate};

/// A choice after which the mean optimal gain is worse than at its node.
pub struct Trap {
    pub node: NodeId,
    pub choice: ChoiceId,
    /// The tuple of the node's state and the choice's action.
    pub state_action: Value,
}

cache_key! {
    pub struct BeliefMdpKey { rooted: RootedEnvironment } => BeliefMdp
}

cache_key! {
    struct SolutionKey { belief_mdp: Memoized<BeliefMdpKey, BeliefMdp>, sense: Sense } => SolvedMember
}

/// The best long-run average payoff that any policy has in `rooted`.
///
/// Theorem: the belief is a sufficient statistic of the history. So if the belief MDP is finite,
/// the g of a solution of its multichain optimality equations is the optimal gain over all policies.
pub fn compute_optimal_gain(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    sense: Sense,
) -> Result<Number, Stop> {
    let solution = &*solve_belief_mdp(analysis, rooted, sense)?;
    analysis.record(Evidence::OptimalGains { rooted, solution, sense });
    Ok(solution.optimal_gain().clone())
}

/// The sorted tuples of a reachable state and an action after which the mean optimal gain is worse
/// than at that state. It is an error if some history does not determine the state.
pub fn find_traps(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    sense: Sense,
) -> Result<Vec<Value>, Stop> {
    let belief_mdp = explore_belief_mdp(analysis, rooted)?.entry;
    let get_state = |node| {
        let state = belief_mdp.get_known_state(node);
        state.ok_or_else(|| make_hidden_state_error(rooted, &belief_mdp, node))
    };
    let states: Vec<Value> = belief_mdp.belief_nodes().map(get_state).collect::<Result<_, _>>()?;
    let solution = &*solve_belief_mdp(analysis, rooted, sense)?;
    let (graph, gains) = (solution.graph(), solution.gains());
    let mut traps = Vec::new();
    for (node, state) in belief_mdp.belief_nodes().zip(states) {
        for choice in graph
            .choices(node)
            .filter(|&choice| gains.get_action_class(choice) == ActionClass::Trap)
        {
            let action = rooted.environment.actions()[graph.choice(choice).action as usize].clone();
            traps.push(Trap { node, choice, state_action: Value::tuple([state.clone(), action]) });
        }
    }
    analysis.record(Evidence::OptimalGains { rooted, solution, sense });
    analysis.record(Evidence::Traps { solution, traps: &traps });
    sort_and_deduplicate(traps.into_iter().map(|trap| trap.state_action).collect(), analysis.cell())
}

/// The belief MDP of `rooted`, which is not fully explored if it exceeds the exploration limit.
pub fn explore_belief_mdp(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<Memoized<BeliefMdpKey, BeliefMdp>, Stop> {
    analysis.memoize(BeliefMdpKey { rooted: rooted.clone() }, |key, analysis| {
        let initial_states = key.rooted.list_initial_states(&analysis.evaluation)?;
        BeliefMdp::explore(key.rooted.environment.clone(), &initial_states, &analysis.evaluation)
    })
}

/// The belief MDP of `rooted` with its optimal gains. It is undecided unless that is fully explored.
pub fn solve_belief_mdp(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    sense: Sense,
) -> Result<Rc<SolvedMember>, Stop> {
    let belief_mdp = explore_belief_mdp(analysis, rooted)?;
    if !belief_mdp.entry.mdp().is_fully_explored() {
        return Err(make_exploration_limit_error(rooted, &belief_mdp.entry));
    }
    analysis.get_or_compute(SolutionKey { belief_mdp, sense }, |key, analysis| {
        let belief_mdp = key.belief_mdp.entry.clone();
        SolvedMember::prove_gains(belief_mdp, key.sense, analysis.prover, &analysis.evaluation)
    })
}

/// The undecided result for `rooted`, whose `belief_mdp` is not fully explored.
pub fn make_exploration_limit_error(rooted: &RootedEnvironment, belief_mdp: &BeliefMdp) -> Stop {
    let nodes = belief_mdp.belief_nodes();
    let is_observable = nodes.clone().all(|node| belief_mdp.get_known_state(node).is_some());
    let (noun, name) = (if is_observable { "states" } else { "beliefs" }, &rooted.name);
    Stop::undecided(format!(
        "long-run queries require finitely many {noun}, but {name} has more than {}",
        nodes.len() - 1
    ))
}

fn make_hidden_state_error(
    rooted: &RootedEnvironment,
    belief_mdp: &BeliefMdp,
    node: NodeId,
) -> Stop {
    let name = &rooted.name;
    Diagnostic::new(format!(
        "`traps` returns states, but the history does not determine the state of {name}"
    ))
    .with_note(format!("the belief {} is reachable", belief_mdp.describe_node(node)))
    .into()
}
