//! Unfolds an environment and a policy, breadth first.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexSet;
use num_traits::{One, Zero};
use petgraph::graph::NodeIndex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::position::PositionBranch;
use super::{Position, Tree, TreeEdge, TreeNode};
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::core::{Context, Environment, Objective, Policy, Start, Stop, Value, View};
use crate::model::environment::Mixture;
use crate::model::policy::MemoryDistribution;

/// The model to unfold, and the limits of the tree.
#[derive(Clone, Copy)]
pub struct Unfolding<'a> {
    /// The environment.
    pub environment: &'a dyn Environment,
    /// The initial distribution. With none, it is the environment's.
    pub starts: Option<&'a [Start]>,
    /// The policy. With none, every available action is taken.
    pub policy: Option<&'a dyn Policy>,
    /// The objective that defines returns. With `None`, a return is the sum of the payoffs.
    pub objective: Option<&'a Objective>,
    /// The number of steps.
    pub depth: usize,
    /// The maximum number of nodes. Exceeding it is an error.
    pub max_nodes: usize,
    /// The member count of a [`Mixture`], if the tree is to branch on the member first.
    pub member_count: Option<usize>,
}

impl<'a> Unfolding<'a> {
    /// Unfolds every action of `environment` for `depth` steps.
    pub fn new(environment: &'a dyn Environment, depth: usize) -> Unfolding<'a> {
        Unfolding {
            environment,
            starts: None,
            policy: None,
            objective: None,
            depth,
            max_nodes: 50_000,
            member_count: None,
        }
    }

    /// The tree with a position for each history.
    pub fn tree(self, context: &Context<'_>) -> Result<Tree, Stop> {
        TreeBuilder::new(self, None, context).build()
    }

    /// The graph with one position for all histories with the same belief and memory distribution.
    pub fn build_merged_graph(self, context: &Context<'_>) -> Result<Tree, Stop> {
        TreeBuilder::new(self, Some(MergeIndex::default()), context).build()
    }

    /// The factor of a payoff at `time` in the return.
    fn compute_payoff_weight(&self, time: usize) -> Number {
        match self.objective {
            None => Number::one(),
            Some(objective) if objective.horizon.is_some_and(|horizon| time >= horizon) => {
                Number::zero()
            }
            Some(objective) => {
                objective.normalization_factor() * objective.discount.pow(time as i64)
            }
        }
    }
}

/// The key that determines a position's future. States and memories are interned, to order them.
#[derive(PartialEq, Eq, Hash)]
struct MergeKey {
    belief: BTreeMap<usize, Number>,
    memories: BTreeMap<usize, Number>,
    observation: Option<Value>,
    is_terminal: bool,
}

#[derive(Default)]
struct MergeIndex {
    interned_values: IndexSet<Value, FxBuildHasher>,
    nodes: FxHashMap<MergeKey, NodeIndex>,
}

impl MergeIndex {
    fn make_key(&mut self, position: &Position, has_policy: bool) -> MergeKey {
        let mut intern = |value: Value, probability: &Number| {
            (self.interned_values.insert_full(value).0, probability.clone())
        };
        MergeKey {
            belief: position
                .belief
                .iter()
                .map(|(state, p)| intern(Value::list(state.clone()), p))
                .collect(),
            memories: position
                .memories
                .iter()
                .map(|(memory, p)| intern(memory.clone(), p))
                .collect(),
            observation: position.observation.clone().filter(|_| has_policy),
            is_terminal: position.is_terminal,
        }
    }
}

struct TreeBuilder<'a> {
    unfolding: Unfolding<'a>,
    context: &'a Context<'a>,
    tree: Tree,
    merge_index: Option<MergeIndex>,
    queue: VecDeque<(NodeIndex, Position, Option<MemoryDistribution<'a>>)>,
}

impl<'a> TreeBuilder<'a> {
    fn new(
        unfolding: Unfolding<'a>,
        merge_index: Option<MergeIndex>,
        context: &'a Context<'a>,
    ) -> TreeBuilder<'a> {
        TreeBuilder {
            unfolding,
            context,
            tree: Tree::default(),
            merge_index,
            queue: VecDeque::new(),
        }
    }

    fn build(mut self) -> Result<Tree, Stop> {
        self.add_root()?;
        while let Some((node, position, memory_distribution)) = self.queue.pop_front() {
            self.expand_position(node, &position, memory_distribution.as_ref()).map_err(
                |error| match self.exceeds_node_limit() {
                    true => error,
                    false => error.map_diagnostic(|diagnostic| {
                        diagnostic.with_note(format!(
                            "a shortest history that reaches it: {}",
                            position.history.to_value().to_short_string()
                        ))
                    }),
                },
            )?;
        }
        Ok(self.tree)
    }

    fn add_root(&mut self) -> Result<(), Stop> {
        let Unfolding { environment, starts, member_count, .. } = self.unfolding;
        let starts = match starts {
            Some(starts) => starts,
            None => &environment.checked_start(self.context)?,
        };
        let initial_positions = Position::list_initial(environment, starts, self.context)?;
        let Some(member_count) = member_count else {
            return self.add_initial_positions(initial_positions, &Number::one()).map(drop);
        };
        let root = self.add_node(TreeNode::InitialChance)?;
        for index in 0..member_count {
            let is_member = |state: &[Value]| Mixture::split_state(state).0 == index;
            let member_positions: Vec<Position> = initial_positions
                .iter()
                .filter_map(|position| Some(position.condition_on_states(is_member)?.1))
                .collect();
            let probability: Number =
                member_positions.iter().map(|position| &position.chance).sum();
            let node = self.add_initial_positions(member_positions, &probability)?;
            self.tree.graph.add_edge(root, node, TreeEdge::Member { index, probability });
        }
        Ok(())
    }

    /// Adds `initial_positions`, whose probabilities add up to `sum`.
    fn add_initial_positions(
        &mut self,
        initial_positions: Vec<Position>,
        sum: &Number,
    ) -> Result<NodeIndex, Stop> {
        let memory_distribution = self
            .unfolding
            .policy
            .map(|policy| MemoryDistribution::new(policy, self.context))
            .transpose()?;
        if let [only] = &initial_positions[..]
            && only.history.initial_observation.is_none()
        {
            return self.find_or_add_position(only.clone(), memory_distribution);
        }
        let root = self.add_node(TreeNode::InitialChance)?;
        for position in initial_positions {
            let edge = TreeEdge::InitialObservation {
                observation: position.observation.clone(),
                probability: &position.chance / sum,
            };
            let node = self.find_or_add_position(position, memory_distribution.clone())?;
            self.tree.graph.add_edge(root, node, edge);
        }
        Ok(root)
    }

    fn expand_position(
        &mut self,
        node: NodeIndex,
        position: &Position,
        memory_distribution: Option<&MemoryDistribution<'a>>,
    ) -> Result<(), Stop> {
        let (environment, context) = (self.unfolding.environment, self.context);
        let weight = self.unfolding.compute_payoff_weight(position.history.steps.len());
        let branches = |index| position.compute_branches(environment, index, &weight, context);
        let available = || {
            let mut available = Vec::new();
            for (index, action) in environment.actions().iter().enumerate() {
                available.extend((!branches(index)?.is_empty()).then(|| action.clone()));
            }
            Ok(available)
        };
        let view = View { seen: position.observation.as_ref(), available: &available };
        let choices: Vec<(Value, Option<Number>)> = match memory_distribution {
            Some(memory_distribution) => memory_distribution
                .compute_action_distribution(&view, context)?
                .into_iter()
                .map(|(action, p)| (action, Some(p)))
                .collect(),
            None => available()?.into_iter().map(|action| (action, None)).collect(),
        };
        if choices.is_empty() {
            return Err(Diagnostic::new("no action is available")
                .with_span(environment.span())
                .into());
        }
        for (action, action_probability) in choices {
            let branches = branches(environment.find_action_index(&action)?)?;
            if branches.is_empty() {
                let diagnostic = Diagnostic::new(format!(
                    "the policy may choose {action}, which is not available"
                ));
                return Err(diagnostic
                    .with_span(self.unfolding.policy.and_then(Policy::span))
                    .into());
            }
            let action_node = self.add_node(TreeNode::Action(action.clone()))?;
            self.tree.graph.add_edge(
                node,
                action_node,
                TreeEdge::Action { probability: action_probability.clone() },
            );
            for PositionBranch { observation, probability, payoff, mut position } in branches {
                position.chance *= action_probability.clone().unwrap_or_else(Number::one);
                let memory_distribution = memory_distribution.filter(|_| !position.is_terminal);
                let memory_distribution = memory_distribution
                    .map(|memory_distribution| {
                        memory_distribution.condition_on_step(&view, &action, &observation, context)
                    })
                    .transpose()?;
                let next = self.find_or_add_position(position, memory_distribution)?;
                self.tree.graph.add_edge(
                    action_node,
                    next,
                    TreeEdge::Observation { observation, probability, payoff },
                );
            }
        }
        Ok(())
    }

    /// The node of `position`. When merging, an existing node with the same key is reused.
    fn find_or_add_position(
        &mut self,
        mut position: Position,
        memory_distribution: Option<MemoryDistribution<'a>>,
    ) -> Result<NodeIndex, Stop> {
        let policy = self.unfolding.policy;
        if let Some(memory_distribution) =
            memory_distribution.as_ref().filter(|_| policy.is_some_and(Policy::has_memory))
        {
            position.memories = memory_distribution.memories().clone();
        }
        if let Some(merge_index) = &mut self.merge_index {
            let (key, new_node) = (
                merge_index.make_key(&position, policy.is_some()),
                NodeIndex::new(self.tree.graph.node_count()),
            );
            let node = *merge_index.nodes.entry(key).or_insert(new_node);
            if node != new_node {
                return Ok(node);
            }
        }
        let word_count = (position.belief.len() as u64 + 1)
            * (position.chance.word_count() + position.expected_return.word_count() + 16);
        self.context
            .budget
            .charge_memory(128 * position.history.steps.len() as u64 + 16 * word_count)?;
        let node = self.add_node(TreeNode::Position(position.clone()))?;
        if !position.is_terminal && position.history.steps.len() < self.unfolding.depth {
            self.queue.push_back((node, position, memory_distribution));
        }
        Ok(node)
    }

    fn add_node(&mut self, tree_node: TreeNode) -> Result<NodeIndex, Stop> {
        let node = self.tree.graph.add_node(tree_node);
        if !self.exceeds_node_limit() {
            return Ok(node);
        }
        let (kind, help) = match self.merge_index {
            Some(_) => ("merged graph", "give a smaller `--depth`, or a `--policy`"),
            None => ("tree", "try `--merge`, a smaller `--depth`, or a `--policy`"),
        };
        let max_nodes = self.unfolding.max_nodes;
        Err(Diagnostic::new(format!("the {kind} is too large: it has more than {max_nodes} nodes"))
            .with_help(help)
            .into())
    }

    fn exceeds_node_limit(&self) -> bool {
        self.tree.graph.node_count() > self.unfolding.max_nodes
    }
}
