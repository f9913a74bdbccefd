//! Small classes for hand-written certificates. The solvers supply only the certificates that are
//! not under test.

mod families;
mod limits;
mod process;
mod unlearnable;

use std::rc::Rc;
use std::sync::Arc;

use super::class::{Class, SolvedMember};
use crate::kernel::expected_return::examples::parse_graph;
use crate::kernel::tests::with_default_context;
use crate::model::{
    BeliefMdp, Context, Environment, Outcomes, Sense, SparseMdp, Start, Stop, Value,
};
use crate::solve::Solvers;

/// The number of actions, which is also the action index of the initial node's only choice.
const INITIAL_ACTION: u32 = 3;

/// An environment that follows a graph from node 0. Nodes are observed, and payoffs are not.
struct GraphEnvironment {
    graph: SparseMdp,
    actions: Vec<Value>,
}

impl Environment for GraphEnvironment {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, _: &Context<'_>) -> Result<Vec<Start>, Stop> {
        Ok(vec![Start { chance: 1.into(), state: vec![0_usize.into()], opening: None }])
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        _: &Context<'_>,
    ) -> Result<(), Stop> {
        let graph = &self.graph;
        let node = graph.expanded_nodes().find(|&node| state[0] == node.index().into()).unwrap();
        let Some(choice) = graph.choices(node).nth(action) else { return Ok(()) };
        for edge in graph.edges(choice) {
            let (probability, next) =
                (graph.number(edge.probability), Value::from(edge.target.index()));
            let payoff = graph.payoff(choice).clone();
            outcomes.push(probability.clone(), payoff, Some(next.clone()), &[next], false);
        }
        Ok(())
    }
}

/// The class of reward environments on the graphs `members`. A graph's node 0 is node 2 of its
/// belief MDP.
fn make_class(members: &[&[&str]]) -> Class {
    with_default_context(|context| {
        let solved = |nodes: &&[&str]| {
            let actions = (0..INITIAL_ACTION as usize).map(Value::from).collect();
            let environment = Arc::new(GraphEnvironment { graph: parse_graph(nodes), actions });
            let starts = environment.start(context).unwrap();
            let belief_mdp = Rc::new(BeliefMdp::explore(environment, &starts, context).unwrap());
            Rc::new(
                SolvedMember::prove_gains(belief_mdp, Sense::Reward, &Solvers, context).unwrap(),
            )
        };
        Class::new(members.iter().map(solved).collect(), Sense::Reward, context).unwrap()
    })
}

/// An irreversible choice between two doors. One leads to payoff 1 forever, and the other to payoff
/// 0.
const LEFT: &[&str] = &["0 1 | 0 2", "1 1", "0 2"];
const RIGHT: &[&str] = &["0 1 | 0 2", "0 1", "1 2"];

/// The same choice, after one hint that is correct with probability 4/5.
const HINT_LEFT: &[&str] = &["0 1@4/5 2@1/5", "0 3 | 0 4", "0 3 | 0 4", "1 3", "0 4"];
const HINT_RIGHT: &[&str] = &["0 1@1/5 2@4/5", "0 3 | 0 4", "0 3 | 0 4", "0 3", "1 4"];

/// A two-armed bandit in which one arm pays. Only the first arm is informative, and the third
/// action is a trap.
const FIRST: &[&str] = &["1 0@3/4 1@1/4 | 0 0 | 0 2", "1 0", "0 2"];
const SECOND: &[&str] = &["0 0@1/4 1@3/4 | 1 0 | 0 2", "1 0", "0 2"];
