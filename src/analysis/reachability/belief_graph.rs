//! The expected payoff until termination, in a partially observable environment.

use std::rc::Rc;
use std::sync::Arc;

use num_traits::{One, Zero};

use super::{Measure, PolicyRange, ReachQuery, StatePredicate, compute_reachability};
use crate::analysis::context::{AnalysisContext, MAX_REFINEMENT_LEVEL};
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::analysis::state_space::{GraphKey, StateSpace, get_state_space};
use crate::math::{Number, Real};
use crate::model::{
    Context, Environment, NodeId, Objective, Observability, Outcomes, Sense, SparseMdp, Start,
    Stop, Value, Weighted,
};

/// A fully explored belief graph as an MDP. A state is the index of a node, or the number of nodes
/// after termination.
struct BeliefGraphMdp {
    graph: SparseMdp,
    roots: Weighted<NodeId>,
    actions: Vec<Value>,
    descriptions: Vec<String>,
}

/// The optimal expected sum of the payoffs of `rooted`, where a run that never terminates has an
/// infinite sum. The payoffs must not be negative.
///
/// Theorem: if the reachable beliefs are finitely many, then they form an MDP with the same
/// policies, the same probabilities of termination and the same expected payoffs.
pub fn compute_payoff_until_termination(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    sense: Sense,
) -> Result<Real, Stop> {
    let (key, context) = (
        GraphKey { rooted: rooted.clone(), agent: None, forced_action: None },
        &analysis.evaluation,
    );
    let complete = match get_state_space(analysis, &key, &Objective::new(sense))? {
        StateSpace::Complete(complete) => complete,
        _ if context.refinement_level < MAX_REFINEMENT_LEVEL => return Err(Stop::Imprecise),
        StateSpace::Partial(partial) => {
            return Err(Stop::undecided(format!(
                "an expected payoff until a target requires finitely many reachable beliefs, but \
                 the exploration stopped at {} without closing them",
                partial.entry.node_count
            )));
        }
    };
    let explored = complete.entry.borrow();
    let (explorer, graph) = (explored.explorer(), explored.explorer().mdp());
    context.budget.charge_work(400 * graph.node_count() as u64 + graph.edge_count() as u64)?;
    let mdp = BeliefGraphMdp {
        graph: graph.clone(),
        roots: explorer.initial_distribution(),
        actions: rooted.environment.actions().to_vec(),
        descriptions: graph
            .expanded_nodes()
            .map(|it| explorer.generator.describe_node(it))
            .collect(),
    };
    let (final_state, key) = ([Value::from(graph.node_count())], Value::symbol("(termination)"));
    let query = ReachQuery {
        rooted: RootedEnvironment {
            model: Value::tuple([key.clone(), rooted.to_key()]),
            name: format!("as_mdp({})", rooted.name),
            environment: Arc::new(mdp),
            initial_condition: InitialCondition::Declared,
        },
        policies: PolicyRange::from_sense(sense),
        target: StatePredicate {
            key,
            name: "termination".to_owned(),
            test: Rc::new(move |state, _| Ok(*state == final_state)),
        },
        measure: Measure::Payoff,
    };
    compute_reachability(analysis, &query)
}

fn read_node_index(state: &[Value]) -> usize {
    let index = state[0].as_number().ok().and_then(Number::to_i64);
    index.expect("a state is the index of a node") as usize
}

impl Environment for BeliefGraphMdp {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let make_start = |(node, chance): &(NodeId, Number)| Start {
            chance: chance.clone(),
            state: vec![node.index().into()],
            opening: None,
        };
        Ok(self.roots.iter().map(make_start).collect())
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        _: &Context<'_>,
    ) -> Result<(), Stop> {
        let (graph, node) = (&self.graph, NodeId::new(read_node_index(state)));
        let Some(choice) = graph.find_choice(node, action as u32) else { return Ok(()) };
        let mut add_outcome = |probability: &Number, next: usize| {
            let payoff = graph.payoff(choice).clone();
            outcomes.push(probability.clone(), payoff, None, &[next.into()], false);
        };
        let mut remainder = Number::one();
        for edge in graph.edges(choice) {
            remainder -= graph.number(edge.probability);
            add_outcome(graph.number(edge.probability), edge.target.index());
        }
        if !remainder.is_zero() {
            add_outcome(&remainder, graph.node_count());
        }
        Ok(())
    }

    fn observability(&self) -> Observability {
        Observability::Full
    }

    fn describe_state(&self, state: &[Value]) -> String {
        self.descriptions
            .get(read_node_index(state))
            .map_or("termination", String::as_str)
            .to_owned()
    }
}
