//! Explores a supra-MDP or a plain environment, and proves its maximin gains.

use num_traits::{One, Zero};

use super::Evidence;
use crate::analysis::average_reward::{explore_belief_mdp, make_exploration_limit_error};
use crate::analysis::context::{AnalysisContext, Memoized, cache_key};
use crate::analysis::credal::is_hypothesis;
use crate::analysis::model_ref::{ModelRef, is_policy_dependent};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::analysis::stochastic_game::{GameGraph, create_observable_table};
use crate::kernel::games::group_choices_by_action;
use crate::kernel::supra_learning::class::SolvedHypothesis;
use crate::math::Number;
use crate::model::{
    AdversaryChoice, BeliefMdp, ChoiceId, NodeId, Pick, PickOutcome, RootChoice, Sense, SparseMdp,
    Stop, SupraMdp, Value,
};

cache_key! {
    pub(super) struct HypothesisKey { model: Value, sense: Sense } => SolvedHypothesis
}

pub(super) type MemoizedHypothesis = Memoized<HypothesisKey, SolvedHypothesis>;

/// The limit of the normalised maximin value of the supra-MDP `model`, as the discount tends to 1.
pub fn compute_maximin_gain(
    analysis: &AnalysisContext<'_>,
    model: &Value,
    sense: Sense,
) -> Result<Number, Stop> {
    let hypothesis = &*solve_hypothesis(analysis, model, sense)?.entry;
    analysis.record(Evidence::MaximinGains { hypothesis, sense });
    Ok(hypothesis.get_initial_gain().clone())
}

/// The supra-MDP or plain environment `model`, with its maximin gains.
pub(super) fn solve_hypothesis(
    analysis: &AnalysisContext<'_>,
    model: &Value,
    sense: Sense,
) -> Result<MemoizedHypothesis, Stop> {
    let key = HypothesisKey { model: model.clone(), sense };
    let solved = analysis.memoize(key, |HypothesisKey { model, sense }, analysis| {
        let mdp = match ModelRef::from_value(model) {
            ModelRef::Game(_) => explore_game(analysis, model)?,
            _ if is_hypothesis(model) || is_policy_dependent(model) => {
                return Err(Stop::undecided(format!(
                    "long-run queries on a class with a supra-MDP require that each hypothesis is \
                     a supra-MDP or a plain environment, but {} is neither",
                    analysis.get_name(model)
                )));
            }
            _ => explore_environment(analysis, &RootedEnvironment::from_value(analysis, model)?)?,
        };
        SolvedHypothesis::prove_gains(mdp, *sense, analysis.prover, &analysis.evaluation)
    })?;
    analysis.record(&*solved.entry.mdp.environment);
    Ok(solved)
}

fn explore_game(analysis: &AnalysisContext<'_>, game: &Value) -> Result<SupraMdp, Stop> {
    let table = create_observable_table(analysis, game)?;
    let GameGraph { table, graph, adversary_choices } = &GameGraph::explore(analysis, table, None)?;
    let context = &analysis.evaluation;
    let initial_picks = table.initial_choices().iter().map(to_initial_pick).collect();
    let (name, environment) = (analysis.get_name(game), table.clone_environment());
    let mut mdp = SupraMdp::new(name, environment, initial_picks, context)?;
    for node in graph.expanded_nodes() {
        let actions = list_picks(graph, node, |choice| to_pick(&adversary_choices[choice]));
        mdp.add_node(table.describe_state(node.into()), actions, context)?;
    }
    Ok(mdp)
}

/// The node of a [`SupraMdp`] for the game's `state`.
fn to_state_node(state: u32) -> NodeId {
    NodeId::new(SupraMdp::FIRST_STATE_INDEX + state as usize)
}

fn to_initial_pick(choice: &RootChoice) -> Pick {
    let outcomes = choice.roots.iter().map(|(root, probability)| PickOutcome {
        observation: Value::list(root.observation.clone()),
        probability: probability.clone(),
        payoff: Number::zero(),
        next: to_state_node(root.node.into()),
    });
    Pick { distributions: choice.distributions.clone(), outcomes: outcomes.collect() }
}

fn to_pick(choice: &AdversaryChoice) -> Pick {
    let successors = choice.successors.iter().zip(&choice.successor_payoffs);
    let mut outcomes: Vec<PickOutcome> = successors
        .map(|(successor, payoff)| PickOutcome {
            observation: Value::tuple([successor.observation.clone()]),
            probability: successor.probability.clone(),
            payoff: payoff.clone(),
            next: to_state_node(successor.next),
        })
        .collect();
    if choice.may_terminate {
        let continuation: Number = outcomes.iter().map(|outcome| &outcome.probability).sum();
        outcomes.push(PickOutcome::from_termination(Number::one() - continuation));
    }
    Pick { distributions: choice.distributions.clone(), outcomes }
}

fn explore_environment(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<SupraMdp, Stop> {
    let (belief_mdp, context) = (explore_belief_mdp(analysis, rooted)?.entry, &analysis.evaluation);
    let graph = belief_mdp.mdp();
    if !graph.is_fully_explored() {
        return Err(make_exploration_limit_error(rooted, &belief_mdp));
    }
    let observations: Vec<&Value> = belief_mdp.observations().collect();
    let create_pick = |choice: ChoiceId| {
        let outcomes = belief_mdp.get_transitions(choice).iter().map(|transition| {
            let (probability, next) = (transition.probability.clone(), transition.next);
            if next == BeliefMdp::TERMINAL_NODE {
                return PickOutcome::from_termination(probability);
            }
            let observation = observations[transition.observation_index as usize].clone();
            PickOutcome { observation, probability, payoff: transition.payoff.clone(), next }
        });
        Pick { distributions: Vec::new(), outcomes: outcomes.collect() }
    };
    let initial_picks = graph.choices(BeliefMdp::INITIAL_NODE).map(create_pick).collect();
    let mut mdp =
        SupraMdp::new(rooted.name.clone(), rooted.environment.clone(), initial_picks, context)?;
    for node in belief_mdp.belief_nodes() {
        let actions = list_picks(graph, node, create_pick);
        mdp.add_node(belief_mdp.describe_node(node), actions, context)?;
    }
    Ok(mdp)
}

/// Each action of `graph` at `node`, with a pick for each of its choices.
fn list_picks(
    graph: &SparseMdp,
    node: NodeId,
    create_pick: impl Fn(ChoiceId) -> Pick,
) -> Vec<(usize, Vec<Pick>)> {
    group_choices_by_action(graph, node)
        .map(|choices| {
            (graph.choice(choices.start()).action as usize, choices.map(&create_pick).collect())
        })
        .collect()
}
