//! A graph of states, of beliefs, or of the product states that a policy induces.

use std::cell::RefCell;
use std::rc::Rc;

use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{InitialCondition, RootedEnvironment};
use crate::model::{
    BeliefGenerator, Context, Explorer, InducedChain, NodeId, Observability, PolicyProduct,
    StateGenerator, Stop, Value, Weighted,
};

/// An explored graph, by the kind of its nodes.
pub enum ExploredGraph {
    States(Box<Explorer<StateGenerator>>),
    Beliefs(Box<Explorer<BeliefGenerator>>),
    Chain(Box<Explorer<InducedChain>>),
}

/// A cached graph. It never changes once it is solved, but reading its labelled transitions
/// requires mutable access.
pub type SharedGraph = Rc<RefCell<ExploredGraph>>;

impl ExploredGraph {
    /// Creates a graph that holds only its roots. With `for_induction`, beliefs are left
    /// unnormalised, which is cheaper and is valid only for backward induction.
    pub fn new(
        rooted: &RootedEnvironment,
        agent: Option<&NamedPolicy>,
        forced_action: Option<&Value>,
        for_induction: bool,
        context: &Context<'_>,
    ) -> Result<ExploredGraph, Stop> {
        let environment = rooted.environment.clone();
        if let Some(agent) = agent {
            let interaction = PolicyProduct::new(agent.policy.clone(), environment);
            let product_states = rooted.list_initial_product_states(&interaction, context)?;
            let chain = match forced_action {
                Some(action) => {
                    InducedChain::with_first_action(interaction, product_states, action, context)?
                }
                None if matches!(
                    rooted.initial_condition,
                    InitialCondition::EachStateAndAction(_)
                ) =>
                {
                    InducedChain::with_each_first_action(interaction, product_states, context)?
                }
                None => InducedChain::new(interaction, product_states),
            };
            return Ok(ExploredGraph::Chain(Box::new(Explorer::new(chain))));
        }
        let initial_states = rooted.list_initial_states(context)?;
        Ok(if environment.observability() == Observability::Full {
            ExploredGraph::States(Box::new(Explorer::new(StateGenerator::new(
                environment,
                &initial_states,
            ))))
        } else {
            let create_process = if for_induction {
                BeliefGenerator::new_unnormalized
            } else {
                BeliefGenerator::new
            };
            let process = create_process(environment, &initial_states, context)?;
            ExploredGraph::Beliefs(Box::new(Explorer::new(process)))
        })
    }

    pub fn explorer(&self) -> &Explorer {
        match self {
            ExploredGraph::States(explorer) => &**explorer,
            ExploredGraph::Beliefs(explorer) => &**explorer,
            ExploredGraph::Chain(explorer) => &**explorer,
        }
    }

    pub fn explorer_mut(&mut self) -> &mut Explorer {
        match self {
            ExploredGraph::States(explorer) => &mut **explorer,
            ExploredGraph::Beliefs(explorer) => &mut **explorer,
            ExploredGraph::Chain(explorer) => &mut **explorer,
        }
    }

    pub fn into_explorer(self) -> Box<Explorer> {
        match self {
            ExploredGraph::States(explorer) => explorer,
            ExploredGraph::Beliefs(explorer) => explorer,
            ExploredGraph::Chain(explorer) => explorer,
        }
    }

    /// The initial distribution of `rooted` over the nodes, if all its states are nodes.
    pub fn find_initial_nodes(
        &self,
        rooted: &RootedEnvironment,
        context: &Context<'_>,
    ) -> Result<Option<Weighted<NodeId>>, Stop> {
        Ok(match self {
            ExploredGraph::States(explorer) => {
                let initial_states = rooted.list_initial_states(context)?.into_iter();
                initial_states
                    .map(|start| Some((explorer.generator.find_node(&start.state)?, start.chance)))
                    .collect()
            }
            ExploredGraph::Chain(explorer) => {
                let chain = &explorer.generator;
                let product_states =
                    rooted.list_initial_product_states(chain.product(), context)?.into_iter();
                product_states
                    .map(|(product_state, probability)| {
                        Some((chain.find_node(product_state)?, probability))
                    })
                    .collect()
            }
            ExploredGraph::Beliefs(_) => None,
        })
    }

    /// The environment's variables at `node`, and whether the episode has terminated there. The
    /// environment must be an MDP.
    pub fn get_state(&self, node: NodeId) -> (Vec<Value>, bool) {
        match self {
            ExploredGraph::States(explorer) => explorer.generator.get_state(node),
            ExploredGraph::Chain(explorer) => explorer.generator.get_state(node),
            ExploredGraph::Beliefs(_) => unreachable!("an MDP has no graph of beliefs"),
        }
    }

    /// The state at `node` as a value. The environment must be an MDP.
    pub fn get_observable_state(&self, node: NodeId) -> Value {
        self.explorer().generator.environment().observable_state(&self.get_state(node).0)
    }

    /// The action that replaces the policy's at `node`, if there is one.
    pub fn get_forced_action(&self, node: NodeId) -> Option<&Value> {
        let ExploredGraph::Chain(explorer) = self else { return None };
        explorer.generator.get_forced_action(node)
    }

    /// The noun for a node in proof text: "belief" or "state".
    pub fn get_node_noun(&self) -> &'static str {
        match self {
            ExploredGraph::Beliefs(explorer)
                if explorer
                    .mdp()
                    .expanded_nodes()
                    .any(|node| explorer.generator.get_belief(node).len() > 1) =>
            {
                "belief"
            }
            _ => "state",
        }
    }
}
