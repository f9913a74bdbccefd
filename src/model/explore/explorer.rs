//! Breadth-first exploration of a next-state generator into a sparse MDP.

use crate::diagnostic::Diagnostic;
use crate::model::core::{Context, Environment, History, Stop, Value, Weighted};
use crate::model::mdp::{MdpBuilder, NodeId, SparseMdp};

/// Edges and choices have 32-bit indices, whatever the budget.
const MAX_EDGES: usize = u32::MAX as usize;

/// The value that distinguishes a terminal node from the live node of the same state. No name of
/// the language equals it.
pub(super) fn make_terminal_marker() -> Value {
    Value::symbol("(terminal)")
}

/// An edge labelled with its action and observation.
#[derive(Clone, Debug)]
pub struct LabeledEdge {
    /// The index of the action.
    pub action: usize,
    /// The observation.
    pub observation: Value,
    /// The successor node.
    pub target: NodeId,
}

/// An initial node.
#[derive(Clone, Debug)]
pub struct RootNode {
    /// The node.
    pub node: NodeId,
    /// The agent's initial observation at the node.
    pub observation: Option<Value>,
}

/// A successor function on classes of histories with equal futures: states, beliefs, or either
/// paired with a policy's memory.
///
/// A generator indexes its nodes from 0 in discovery order, the roots first.
pub trait NextStateGenerator {
    /// The underlying environment.
    fn environment(&self) -> &dyn Environment;

    /// The roots, with their probabilities.
    fn roots(&self) -> &Weighted<RootNode>;

    /// Adds the choices of `node` to `builder`.
    fn expand_node(
        &mut self,
        node: NodeId,
        builder: &mut MdpBuilder,
        context: &Context<'_>,
    ) -> Result<(), Stop>;

    /// The outgoing edges of `node`, which must have been expanded.
    fn list_edges(&mut self, node: NodeId, context: &Context<'_>)
    -> Result<Vec<LabeledEdge>, Stop>;

    /// A description of `node`, for proofs and messages.
    fn describe_node(&self, node: NodeId) -> String;
}

/// The limits of an exploration.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExplorationLimit {
    /// Only nodes at a distance less than this from the roots are expanded.
    pub max_depth: Option<usize>,
    /// The maximum number of expanded nodes.
    pub max_nodes: Option<usize>,
}

/// A generator with the explored part of its MDP.
pub struct Explorer<P: ?Sized = dyn NextStateGenerator> {
    builder: MdpBuilder,
    /// For each depth whose expansion has started, the number of nodes at that depth or less.
    depth_ends: Vec<usize>,
    /// The generator. It is the last field so that the type can be unsized.
    pub generator: P,
}

impl<P: NextStateGenerator> Explorer<P> {
    /// An explorer that has discovered only the roots of `generator`.
    pub fn new(generator: P) -> Explorer<P> {
        let mut builder = MdpBuilder::default();
        generator.roots().iter().for_each(|(root, _)| builder.register_node(root.node));
        Explorer { depth_ends: vec![builder.mdp().node_count()], builder, generator }
    }
}

impl<P: NextStateGenerator + ?Sized> Explorer<P> {
    /// The explored MDP. Node indices ascend with the distance from the roots.
    pub fn mdp(&self) -> &SparseMdp {
        self.builder.mdp()
    }

    /// The nodes of the roots, with their probabilities.
    pub fn initial_distribution(&self) -> Weighted<NodeId> {
        self.generator
            .roots()
            .iter()
            .map(|(root, probability)| (root.node, probability.clone()))
            .collect()
    }

    /// Continues the exploration up to `limit`. After an error the MDP is inconsistent, and must be
    /// dropped.
    pub fn explore(&mut self, limit: ExplorationLimit, context: &Context<'_>) -> Result<(), Stop> {
        self.explore_until(limit, |_, _| Ok(false), context)
    }

    /// [`Explorer::explore`], which gives each node that `is_absorbing` a self-loop with payoff 0 as
    /// its only choice, and runs no step from it.
    pub fn explore_until(
        &mut self,
        limit: ExplorationLimit,
        mut is_absorbing: impl FnMut(&P, NodeId) -> Result<bool, Stop>,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        loop {
            let (next, count) = (self.mdp().expanded_count(), self.mdp().node_count());
            if next == count || limit.max_nodes.is_some_and(|max_nodes| next >= max_nodes) {
                return Ok(());
            }
            if self.depth_ends.last() == Some(&next) {
                self.depth_ends.push(count);
            }
            if limit.max_depth.is_some_and(|depth| self.depth_ends.len() > depth) {
                return Ok(());
            }
            let node = NodeId::new(next);
            if is_absorbing(&self.generator, node)? {
                self.builder.add_outcome(&1.into(), &0.into(), Some(node));
                self.builder.finish_choice(0);
                self.builder.finish_node();
            } else if let Err(error) = self.expand_node(node, context) {
                let span = self.generator.environment().span();
                return Err(error.map_diagnostic(|diagnostic| {
                    self.attach_history_note(diagnostic, next, context).with_span(span)
                }));
            }
        }
    }

    /// A shortest history that leads to `node`.
    fn find_shortest_history(
        &mut self,
        node: NodeId,
        context: &Context<'_>,
    ) -> Result<History, Stop> {
        let mdp = self.mdp();
        let mut parents = vec![None; node.index() + 1];
        for parent in mdp.expanded_nodes().take(node.index()).rev() {
            for edge in mdp.edges_from(parent) {
                if let Some(slot) = parents.get_mut(edge.target.index()) {
                    *slot = Some(parent);
                }
            }
        }
        let (mut current, mut steps) = (node, Vec::new());
        while let Some(parent) = parents[current].filter(|_| current.index() >= self.depth_ends[0])
        {
            let edge = self
                .generator
                .list_edges(parent, context)?
                .into_iter()
                .find(|l| l.target == current);
            let actions = self.generator.environment().actions();
            steps.extend(edge.map(|edge| (actions[edge.action].clone(), edge.observation)));
            current = parent;
        }
        steps.reverse();
        let roots = self.generator.roots();
        let root = roots.iter().find(|(root, _)| root.node == current).filter(|_| roots.len() > 1);
        Ok(History {
            initial_observation: root.and_then(|(root, _)| root.observation.clone()),
            steps,
        })
    }

    fn expand_node(&mut self, node: NodeId, context: &Context<'_>) -> Result<(), Stop> {
        self.generator.expand_node(node, &mut self.builder, context)?;
        if self.builder.finish_node() == 0 {
            return Err(Stop::from_deadlock(self.generator.describe_node(node)));
        }
        if self.mdp().edge_count().max(self.mdp().choice_count()) > MAX_EDGES {
            return Err(Stop::undecided(
                "the number of edges in the graph exceeds the index range",
            ));
        }
        context.budget.charge_memory(self.builder.take_bytes())
    }

    fn attach_history_note(
        &mut self,
        diagnostic: Diagnostic,
        node: usize,
        context: &Context<'_>,
    ) -> Diagnostic {
        match self.find_shortest_history(NodeId::new(node), context) {
            Ok(history) if history == History::default() => {
                diagnostic.with_note("this is the first step")
            }
            Ok(history) => diagnostic.with_note(format!(
                "a shortest history that reaches it: {}",
                history.to_value().to_short_string()
            )),
            Err(_) => diagnostic,
        }
    }
}
