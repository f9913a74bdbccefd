//! The optimal value, actions and policy, and the tables of values, under the objective `average`.

use rustc_hash::FxHashMap;

use super::Evidence;
use super::gain_bias::solve_chain;
use super::optimal_bias::solve_biases;
use super::optimal_gain::{explore_belief_mdp, solve_belief_mdp};
use crate::analysis::context::{AnalysisContext, cache_key};
use crate::analysis::expected_return;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment, reachable};
use crate::math::Number;
use crate::model::{
    BeliefMdp, ChoiceId, Context, Controller, ControllerNode, NodeId, Observability, Sense, Stop,
    SymbolicMap, Table, Value, Weighted, normalize,
};

cache_key! { struct StateIndexKey { rooted: RootedEnvironment } => FxHashMap<Value, NodeId> }

/// The optimal gain of `rooted`.
pub fn compute_initial_gain(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    sense: Sense,
) -> Result<Number, Stop> {
    let (rooted, initial_nodes) = &find_initial_nodes(analysis, rooted)?;
    let solution = &*solve_belief_mdp(analysis, rooted, sense)?;
    analysis.record(Evidence::OptimalGains { rooted, solution, sense });
    Ok(solution.gains().compute_weighted_gain(initial_nodes))
}

/// The table from each state of the MDP `rooted` to the gain of `agent`, or to the optimal gain.
pub fn compute_gain_table(
    analysis: &AnalysisContext<'_>,
    agent: Option<&NamedPolicy>,
    rooted: &RootedEnvironment,
    sense: Sense,
) -> Result<Value, Stop> {
    let (states, cell) = (reachable::list_root_states(analysis, rooted)?, analysis.cell());
    let uniform = &root_uniformly(rooted, &states);
    let mut gains = SymbolicMap::<Weighted<Number>>::default();
    if let Some(agent) = agent {
        let chain = &*solve_chain(analysis, agent, uniform)?.entry;
        analysis.record(Evidence::PolicyGains { agent, rooted, chain, biases: None });
        for (root, weight) in chain.explorer.generator.roots() {
            let state = root.observation.clone().expect("an MDP's state is observed");
            gains.entry(state, cell)?.push((chain.gains.gain(root.node).clone(), weight.clone()));
        }
    } else {
        let solution = &*solve_belief_mdp(analysis, uniform, sense)?;
        analysis.record(Evidence::OptimalGains { rooted, solution, sense });
        for node in solution.belief_mdp().belief_nodes() {
            let state = get_state(solution.belief_mdp(), node);
            gains.entry(state, cell)?.push((solution.gains().gain(node).clone(), 1.into()));
        }
    }
    let mut table = Table::default();
    for state in reachable::list_states(analysis, rooted, None)?.as_list()? {
        // The entries of a state differ in the policy's initial memory.
        let entries = gains.entry(state.clone(), cell)?;
        normalize(entries);
        let mean: Number = entries.iter().map(|(gain, weight)| gain * weight).sum();
        table.push(state.clone(), mean.into(), cell)?;
    }
    Ok(table.into())
}

/// The first actions that attain the optimal gain and bias of `rooted`, in declaration order.
/// `rooted` must have one initial observation.
pub fn list_bias_optimal_actions(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    sense: Sense,
) -> Result<Vec<Value>, Stop> {
    let (rooted, initial_nodes) = &find_initial_nodes(analysis, rooted)?;
    let (biases, node) = (&*solve_biases(analysis, rooted, sense)?, initial_nodes[0].0);
    analysis.record(Evidence::OptimalBiases { rooted, biases, sense, node: Some(node) });
    let belief_mdp = biases.solution.belief_mdp();
    Ok(biases.list_optimal_choices(node).map(|choice| get_action(belief_mdp, choice)).collect())
}

/// The canonical policy that attains the optimal gain and bias of `rooted`.
pub fn find_bias_optimal_policy(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    sense: Sense,
) -> Result<Value, Stop> {
    let context = &analysis.evaluation;
    let rooted = &root_at_listed_states(rooted, context)?;
    let biases = &*solve_biases(analysis, rooted, sense)?;
    analysis.record(Evidence::OptimalBiases { rooted, biases, sense, node: None });
    let belief_mdp = biases.solution.belief_mdp();
    let is_mdp = rooted.environment.observability() == Observability::Full;
    let get_state = |node| get_state(belief_mdp, node);
    let mut nodes: Vec<NodeId> = belief_mdp.belief_nodes().collect();
    if is_mdp {
        nodes = expected_return::sort_nodes_by_state(&nodes, get_state, context)?;
    }
    let node_order = [&[BeliefMdp::INITIAL_NODE, BeliefMdp::TERMINAL_NODE], &nodes[..]].concat();
    let choices = biases.select_policy(&node_order, context)?;
    let key = Value::tuple([rooted.to_key(), Value::symbol("average")]);
    if !is_mdp {
        let controller = build_controller(belief_mdp, &choices, context)?;
        return expected_return::create_rooted_controller_policy(analysis, rooted, controller, key);
    }
    let make_schedule = |node| (get_state(node), vec![get_action(belief_mdp, choices[node])]);
    let schedules = nodes.into_iter().map(make_schedule).collect();
    expected_return::create_rooted_markov_policy(analysis, rooted, schedules, key)
}

fn get_state(belief_mdp: &BeliefMdp, node: NodeId) -> Value {
    belief_mdp.get_known_state(node).expect("an MDP's state is observed")
}

fn get_action(belief_mdp: &BeliefMdp, choice: ChoiceId) -> Value {
    belief_mdp.environment().actions()[belief_mdp.mdp().choice(choice).action as usize].clone()
}

/// The controller that has a node for each belief, and takes `choices` there.
fn build_controller(
    belief_mdp: &BeliefMdp,
    choices: &[ChoiceId],
    context: &Context<'_>,
) -> Result<Controller, Stop> {
    let observations: Vec<&Value> = belief_mdp.observations().collect();
    let first_index = belief_mdp.mdp().node_count() - belief_mdp.belief_nodes().len();
    let list_successors = |choice| {
        let transitions = belief_mdp.get_transitions(choice).iter();
        transitions.filter(|step| step.next != BeliefMdp::TERMINAL_NODE).map(|step| {
            let observation = match observations[step.observation_index as usize] {
                Value::Tuple(items) | Value::List(items) => items.first().cloned(),
                _ => None,
            };
            (observation, NodeId::new(step.next.index() - first_index))
        })
    };
    let mut nodes = Vec::new();
    for node in belief_mdp.belief_nodes() {
        let schedule = vec![get_action(belief_mdp, choices[node])];
        let mut controller_node = ControllerNode::new(belief_mdp.describe_node(node), schedule);
        for choice in belief_mdp.mdp().choices(node) {
            let action = get_action(belief_mdp, choice);
            for (observation, next) in list_successors(choice) {
                context.budget.charge_memory(150)?;
                let observation = observation.expect("a step has an observation");
                controller_node.add_transition(
                    &action,
                    &observation,
                    next.index(),
                    context.cell,
                )?;
            }
        }
        nodes.push(controller_node);
    }
    let mut initial_nodes: Vec<_> = list_successors(choices[BeliefMdp::INITIAL_NODE]).collect();
    if let [(_, only)] = initial_nodes[..] {
        initial_nodes.push((None, only));
    }
    Controller::new(nodes, initial_nodes, context.cell)
}

/// `rooted` or, if its file declares no initial distribution, the uniform one on its listed states.
fn root_at_listed_states(
    rooted: &RootedEnvironment,
    context: &Context<'_>,
) -> Result<RootedEnvironment, Stop> {
    let rooted = rooted.or_all_states(context)?;
    let InitialCondition::EachState(states) = &rooted.initial_condition else { return Ok(rooted) };
    Ok(root_uniformly(&rooted, states))
}

fn root_uniformly(rooted: &RootedEnvironment, states: &[Vec<Value>]) -> RootedEnvironment {
    let probability = Number::from(states.len()).reciprocal();
    let distribution = states.iter().map(|state| (state.clone(), probability.clone())).collect();
    rooted.with_initial_condition(InitialCondition::Distribution(distribution))
}

/// An environment whose belief MDP contains that of `rooted`, and the initial distribution of
/// `rooted` over its nodes. A node's gain and bias depend only on the nodes reachable from it, so
/// the queries from the reachable states of an MDP share one solution.
fn find_initial_nodes(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<(RootedEnvironment, Weighted<NodeId>), Stop> {
    if let InitialCondition::Distribution(states) = &rooted.initial_condition
        && reachable::get_widest_search(analysis, rooted)?.is_exhaustive()
    {
        let declared = rooted.with_initial_condition(InitialCondition::Declared);
        let declared = root_at_listed_states(&declared, &analysis.evaluation)?;
        let nodes =
            analysis.get_or_compute(StateIndexKey { rooted: declared.clone() }, index_states)?;
        let find_node = |(state, probability): &(Vec<Value>, Number)| {
            Some((*nodes.get(&rooted.environment.observable_state(state))?, probability.clone()))
        };
        if let Some(initial_nodes) = states.iter().map(find_node).collect() {
            return Ok((declared, initial_nodes));
        }
    }
    let belief_mdp = explore_belief_mdp(analysis, rooted)?.entry;
    let graph = belief_mdp.mdp();
    let edges = graph.edges_from(BeliefMdp::INITIAL_NODE).iter();
    Ok((
        rooted.clone(),
        edges.map(|edge| (edge.target, graph.number(edge.probability).clone())).collect(),
    ))
}

/// The node of each state of the MDP `rooted`. It is empty unless the MDP is fully explored.
fn index_states(
    StateIndexKey { rooted }: &StateIndexKey,
    analysis: &AnalysisContext<'_>,
) -> Result<FxHashMap<Value, NodeId>, Stop> {
    let belief_mdp = explore_belief_mdp(analysis, rooted)?.entry;
    let nodes = belief_mdp.belief_nodes().filter(|_| belief_mdp.mdp().is_fully_explored());
    Ok(nodes.filter_map(|node| Some((belief_mdp.get_known_state(node)?, node))).collect())
}
