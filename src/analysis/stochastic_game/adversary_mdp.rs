//! Explores the MDP that the adversary faces once the agent's policy is fixed.
//!
//! The adversary sees the history and the state, and not the policy's memory. So a node holds the
//! conditional distribution of that memory, and the action that has just been sampled.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexMap;
use num_traits::One;
use rustc_hash::FxBuildHasher;

use super::{check_node_limit, make_deadlock_error};
use crate::analysis::context::AnalysisContext;
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::{
    AdversaryChoice, GameTable, MdpBuilder, MemoryDistribution, NodeId, Observability, Policy,
    SparseMdp, Stop, SymbolicMap, Value, View, Weighted, estimate_value_bytes,
    list_initial_supports, list_successor_supports,
};

/// A sufficient statistic of the history, for the adversary.
#[derive(Clone, PartialEq, Eq, Hash)]
struct AdversaryState {
    state: u32,
    /// The states that the history leaves possible, if an action may be unavailable; otherwise
    /// empty. They must agree on the available actions, or those would reveal the state.
    support: Vec<u32>,
    /// What the policy observed when it acted.
    observation: Option<Value>,
    memories: Weighted<Value>,
    action_index: usize,
}

/// Numbers the adversary's states in breadth-first order.
pub(super) struct AdversaryExplorer<'a> {
    analysis: &'a AnalysisContext<'a>,
    policy: &'a dyn Policy,
    table: RefCell<GameTable>,
    states: IndexMap<AdversaryState, MemoryDistribution<'a>, FxBuildHasher>,
}

/// The adversary's MDP. The choices of a node are the adversary's choices after its action.
pub(super) struct AdversaryMdp {
    pub graph: SparseMdp,
    /// One for each choice of the adversary in `start`.
    pub initial_distributions: Vec<Weighted<NodeId>>,
    /// The distinct initial nodes, which are the first nodes of `graph`.
    pub roots: Vec<NodeId>,
}

impl<'a> AdversaryExplorer<'a> {
    pub fn new(
        analysis: &'a AnalysisContext<'a>,
        policy: &'a dyn Policy,
        table: GameTable,
    ) -> AdversaryExplorer<'a> {
        AdversaryExplorer {
            analysis,
            policy,
            table: RefCell::new(table),
            states: IndexMap::default(),
        }
    }

    /// Explores up to `horizon`, which must not be 0. The successors of the last step are omitted,
    /// so that the policy is not evaluated at the horizon. A node that is first reached in the
    /// last step occurs at no earlier time, so its successors do not affect the value.
    pub fn explore(&mut self, horizon: Option<usize>) -> Result<AdversaryMdp, Stop> {
        let initial_distributions = self.add_initial_nodes()?;
        let roots = NodeId::range(0..self.states.len()).collect();
        let (mut builder, mut step_count) = (MdpBuilder::default(), 0);
        while builder.mdp().expanded_count() < self.states.len() {
            step_count += 1;
            for node in builder.mdp().expanded_count()..self.states.len() {
                self.expand_node(node, horizon == Some(step_count), &mut builder)?;
                check_node_limit(self.analysis, node, horizon, "states and memories")?;
            }
        }
        Ok(AdversaryMdp { graph: builder.into_mdp(), initial_distributions, roots })
    }

    /// The description of the game's state at `node`, and the agent's action there.
    pub fn describe_node(&self, node: NodeId) -> (String, Value) {
        let (current, table) = (self.get_entry(node.index()).0, self.table.borrow());
        (
            table.describe_state(current.state),
            table.environment().actions()[current.action_index].clone(),
        )
    }

    /// The adversary's choices at `node`. It is an error if the node's action is not available.
    pub fn list_choices(&self, node: NodeId) -> Result<Rc<[AdversaryChoice]>, Stop> {
        let AdversaryState { state, action_index, .. } = *self.get_entry(node.index()).0;
        let choices =
            self.table.borrow_mut().get_choices(state, action_index, &self.analysis.evaluation)?;
        if choices.is_empty() {
            let (state, action) = self.describe_node(node);
            let message =
                format!("the policy may choose {action}, which is not available at {state}");
            return Err(Diagnostic::new(message)
                .with_help("choose from `available`")
                .with_span(self.policy.span())
                .into());
        }
        Ok(choices)
    }

    fn get_entry(&self, node: usize) -> (&AdversaryState, &MemoryDistribution<'a>) {
        self.states.get_index(node).expect("every node has an entry in `states`")
    }

    /// The support that follows `observation`, if supports are tracked.
    fn get_support<'s>(
        &self,
        supports: &'s SymbolicMap<Vec<u32>>,
        observation: &Value,
    ) -> Result<&'s [u32], Stop> {
        Ok(supports.get_identical(observation, self.analysis.cell())?.map_or(&[], Vec::as_slice))
    }

    fn add_initial_nodes(&mut self) -> Result<Vec<Weighted<NodeId>>, Stop> {
        let memory = MemoryDistribution::new(self.policy, &self.analysis.evaluation)?;
        let table = self.table.get_mut();
        let (choices, environment) = (table.initial_choices().to_vec(), table.environment());
        let supports = match environment.has_action_guards()
            && environment.observability() != Observability::Full
        {
            true => list_initial_supports(&choices, self.analysis.cell())?,
            false => SymbolicMap::default(),
        };
        let mut distributions = Vec::new();
        for choice in choices {
            let mut nodes = Vec::new();
            for (root, probability) in choice.roots {
                let support =
                    self.get_support(&supports, &Value::list(root.observation.clone()))?;
                nodes.extend(self.add_action_nodes(
                    root.node.into(),
                    support,
                    root.observation,
                    &memory,
                    &probability,
                )?);
            }
            distributions.push(nodes);
        }
        Ok(distributions)
    }

    fn expand_node(
        &mut self,
        node: usize,
        is_last_step: bool,
        builder: &mut MdpBuilder,
    ) -> Result<(), Stop> {
        let (current, memory) = self.get_entry(node);
        let (current, memory, context) =
            (current.clone(), memory.clone(), &self.analysis.evaluation);
        let action = self.table.borrow().environment().actions()[current.action_index].clone();
        let choices = self.list_choices(NodeId::new(node))?;
        let support_choices = self.table.borrow_mut().get_support_choices(
            &current.support,
            current.action_index,
            context,
        )?;
        let support_choices = support_choices.iter().flat_map(|choices| choices.iter());
        context
            .budget
            .charge_work(support_choices.clone().map(|it| 40 * it.successors.len() as u64).sum())?;
        let supports = list_successor_supports(support_choices, context.cell)?;
        for (index, choice) in choices.iter().enumerate() {
            let mut targets = Vec::new();
            for successor in choice.successors.iter().filter(|_| !is_last_step) {
                let view = View {
                    seen: current.observation.as_ref(),
                    available: &|| self.list_available_actions(current.state),
                };
                let next_memory =
                    memory.condition_on_step(&view, &action, &successor.observation, context)?;
                let observation = match self.table.borrow().environment().observability() {
                    Observability::Partial => {
                        current.observation.as_ref().map(|_| successor.observation.clone())
                    }
                    Observability::Full | Observability::Mixed => {
                        Some(self.table.borrow().observable_state(successor.next))
                    }
                };
                targets.extend(self.add_action_nodes(
                    successor.next,
                    self.get_support(&supports, &successor.observation)?,
                    observation,
                    &next_memory,
                    &successor.probability,
                )?);
            }
            choice.add_to(builder, targets);
            builder.finish_choice(index);
        }
        builder.finish_node();
        context.budget.charge_memory(builder.take_bytes())
    }

    /// One node for each action that the policy may take at `state`, weighted by the action's
    /// probability times `probability`.
    fn add_action_nodes(
        &mut self,
        state: u32,
        support: &[u32],
        observation: Option<Value>,
        memory: &MemoryDistribution<'a>,
        probability: &Number,
    ) -> Result<Weighted<NodeId>, Stop> {
        let (context, mut nodes) = (&self.analysis.evaluation, Vec::new());
        if support.len() > 1 {
            let mut table = self.table.borrow_mut();
            for action in 0..table.environment().actions().len() {
                table.get_support_choices(support, action, context)?;
            }
        }
        let view =
            View { seen: observation.as_ref(), available: &|| self.list_available_actions(state) };
        let measure_entry = |(value, weight): &(Value, Number)| {
            estimate_value_bytes(value) + 8 * weight.word_count().pow(2)
        };
        let memory_size =
            memory.memories().iter().map(measure_entry).sum::<u64>() + 4 * support.len() as u64;
        for (action, action_probability) in memory.compute_action_distribution(&view, context)? {
            let action_index = self.table.borrow().environment().find_action_index(&action)?;
            let (observation, memories) = (observation.clone(), memory.memories().clone());
            let node_count = self.states.len();
            let entry = self.states.entry(AdversaryState {
                state,
                support: support.to_vec(),
                observation,
                memories,
                action_index,
            });
            let weight = if probability.is_one() {
                action_probability
            } else {
                action_probability * probability
            };
            nodes.push((NodeId::new(entry.index()), weight));
            context.budget.charge_work(200 + 4 * memory_size)?;
            context.budget.charge_memory(if entry.index() == node_count {
                200 + 2 * memory_size
            } else {
                0
            })?;
            entry.or_insert_with(|| memory.clone());
        }
        Ok(nodes)
    }

    fn list_available_actions(&self, state: u32) -> Result<Vec<Value>, Stop> {
        let (mut table, mut available) = (self.table.borrow_mut(), Vec::new());
        for action in 0..table.environment().actions().len() {
            if !table.get_choices(state, action, &self.analysis.evaluation)?.is_empty() {
                available.push(table.environment().actions()[action].clone());
            }
        }
        if available.is_empty() { Err(make_deadlock_error(&table, state)) } else { Ok(available) }
    }
}
