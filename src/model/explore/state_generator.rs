//! The next-state generator whose nodes are the states of an environment.

use std::mem::{swap, take};
use std::sync::Arc;

use super::explorer::make_terminal_marker;
use super::{ExplorationLimit, Explorer, LabeledEdge, NextStateGenerator, RootNode};
use crate::model::core::{
    Context, Environment, Outcomes, Start, Stop, SymbolicMap, Value, Weighted,
};
use crate::model::environment::{StateInterner, attach_step_note};
use crate::model::mdp::{ChoiceId, MdpBuilder, NodeId};

/// The node before whose expansion the projected transition caches are created.
const PROJECTION_THRESHOLD: NodeId = NodeId::new(16);

/// Generates the states of an environment under full observability, which an MDP has.
pub struct StateGenerator {
    environment: Arc<dyn Environment>,
    states: StateInterner,
    roots: Weighted<RootNode>,
    /// The node whose variables are in `state`.
    loaded_node: Option<NodeId>,
    state: Vec<Value>,
    outcomes: Outcomes,
    /// A cache for each action that accesses only some of the variables.
    projected_caches: Vec<Option<ProjectedTransitionCache>>,
    inference: StateInference,
    /// False once the environment is known not to implement [`Environment::visit_choices`].
    has_choice_visitor: bool,
    /// If terminal states are nodes, the additional last variable of those nodes.
    terminal_marker: Option<Value>,
}

/// Whether the history determines the state.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StateInference {
    /// It is assumed to.
    Assumed,
    /// It has so far, and each step is checked.
    Inferred,
    Failed,
}

/// The choices of one action, memoised by the variables that it accesses. States that agree on
/// those variables have the same probabilities, payoffs and assignments.
struct ProjectedTransitionCache {
    variables: Vec<usize>,
    projections: StateInterner,
    /// For each projection, the index of its choice, or `None` if the action is not available.
    choices: Vec<Option<ChoiceId>>,
}

impl StateGenerator {
    /// The generator with the initial distribution `starts`.
    pub fn new(environment: Arc<dyn Environment>, starts: &[Start]) -> StateGenerator {
        let mut states = StateInterner::default();
        let mut roots: Weighted<RootNode> = Vec::new();
        for start in starts {
            let node = NodeId::from(states.intern(&start.state));
            match roots.get_mut(node.index()) {
                Some((_, probability)) => *probability += &start.chance,
                None => {
                    let observation = environment.get_initial_observation(start);
                    roots.push((RootNode { node, observation }, start.chance.clone()));
                }
            }
        }
        let (loaded_node, state, outcomes, projected_caches) = Default::default();
        let inference = StateInference::Assumed;
        StateGenerator {
            environment,
            states,
            roots,
            loaded_node,
            state,
            outcomes,
            projected_caches,
            inference,
            has_choice_visitor: true,
            terminal_marker: None,
        }
    }

    /// Makes each terminal outcome lead to a node for its state. Those nodes must not be expanded.
    pub fn keep_terminal_states(&mut self) {
        self.terminal_marker = self.environment.may_terminate().then(make_terminal_marker);
    }

    /// The variables at `node`, and whether the episode has terminated there.
    pub fn get_state(&self, node: NodeId) -> (Vec<Value>, bool) {
        let mut variables: Vec<Value> = self.states.get_variables(node.into()).collect();
        let marker = variables.pop_if(|last| Some(&*last) == self.terminal_marker.as_ref());
        (variables, marker.is_some())
    }

    /// Explores the states of a partially observable environment, if every history within `limit`
    /// determines the state. The result is then also the belief MDP.
    pub fn explore_if_observable(
        environment: Arc<dyn Environment>,
        starts: &[Start],
        limit: ExplorationLimit,
        context: &Context<'_>,
    ) -> Result<Option<Explorer<StateGenerator>>, Stop> {
        let generator = StateGenerator {
            inference: StateInference::Inferred,
            ..Self::new(environment, starts)
        };
        let mut observations = SymbolicMap::<()>::default();
        for (root, _) in &generator.roots {
            observations.entry(Value::list(root.observation.clone()), context.cell)?;
        }
        if observations.len() < starts.len() {
            return Ok(None);
        }
        let mut explorer = Explorer::new(generator);
        let result = explorer.explore(limit, context);
        if explorer.generator.inference == StateInference::Failed {
            Ok(None)
        } else {
            result.map(|()| Some(explorer))
        }
    }

    /// The node of `state`, if it has been discovered.
    pub fn find_node(&self, state: &[Value]) -> Option<NodeId> {
        self.states.find(state).map(NodeId::from)
    }

    /// The observable state at `node`.
    pub fn observable_state(&self, node: NodeId) -> Value {
        self.environment.observable_state(&self.get_state(node).0)
    }

    #[inline]
    fn load_state(&mut self, node: NodeId) {
        if self.loaded_node.replace(node) != Some(node) {
            self.state.clear();
            self.state.extend(self.states.get_variables(node.into()));
        }
    }

    /// [`Environment::visit_choices`] at `node`. `visit` finds the outcomes in `self.outcomes`.
    #[inline]
    fn visit_choices(
        &mut self,
        node: NodeId,
        context: &Context<'_>,
        mut visit: impl FnMut(&mut Self, usize) -> Result<(), Stop>,
    ) -> Option<Result<(), Stop>> {
        self.load_state(node);
        let environment = self.environment.clone();
        let (state, mut buffer) = (take(&mut self.state), take(&mut self.outcomes));
        let result =
            environment.visit_choices(&state, &mut buffer, context, &mut |action, outcomes| {
                swap(&mut self.outcomes, outcomes);
                let result = visit(self, action);
                swap(&mut self.outcomes, outcomes);
                result
            });
        (self.state, self.outcomes) = (state, buffer);
        self.has_choice_visitor = result.is_some();
        result
    }

    /// Appends the edges of `action`, whose outcomes are in `self.outcomes`, to `edges`.
    fn append_edges(&mut self, action: usize, edges: &mut Vec<LabeledEdge>) {
        for (outcome, next) in self.outcomes.iter().filter(|(outcome, _)| !outcome.is_terminal) {
            let observation = self.environment.get_observation(outcome, next);
            edges.push(LabeledEdge {
                action,
                observation,
                target: self.states.intern(next).into(),
            });
        }
    }

    #[inline]
    fn run_step(&mut self, node: NodeId, action: usize, context: &Context<'_>) -> Result<(), Stop> {
        self.load_state(node);
        self.environment
            .checked_step(&self.state, action, &mut self.outcomes, context)
            .map_err(|error| attach_step_note(error, &*self.environment, &self.state, action))
    }

    /// Runs `action` at `node` and adds its choice to `builder`, unless the action is not
    /// available.
    #[inline]
    fn add_choice(
        &mut self,
        node: NodeId,
        action: usize,
        builder: &mut MdpBuilder,
        context: &Context<'_>,
    ) -> Result<Option<ChoiceId>, Stop> {
        self.run_step(node, action, context)?;
        if self.outcomes.is_empty() {
            return Ok(None);
        }
        self.add_outcomes(action, builder, context)?;
        Ok(Some(ChoiceId::new(builder.mdp().choice_count() - 1)))
    }

    /// Adds the choice of `action`, whose outcomes are in `self.outcomes`, to `builder`.
    #[inline]
    fn add_outcomes(
        &mut self,
        action: usize,
        builder: &mut MdpBuilder,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        if self.inference != StateInference::Assumed && !self.is_next_state_observable(context)? {
            self.inference = StateInference::Failed;
            return Err(Stop::undecided("the history does not determine the state"));
        }
        let mut work = 0;
        for (outcome, next) in self.outcomes.iter() {
            work += 6 + 2 * next.len() as u64;
            let target = match (outcome.is_terminal, &self.terminal_marker) {
                (false, _) => Some(self.states.intern(next).into()),
                (true, Some(marker)) => {
                    Some(self.states.intern_iter(next.iter().chain([marker])).into())
                }
                (true, None) => None,
            };
            builder.add_outcome(&outcome.probability, &outcome.payoff, target);
        }
        builder.finish_choice(action);
        context.budget.charge_work(work)
    }

    /// Whether the observation determines the successor state, among the outcomes of the last step.
    fn is_next_state_observable(&self, context: &Context<'_>) -> Result<bool, Stop> {
        let mut next_by_observation = SymbolicMap::<Option<&[Value]>>::default();
        for (outcome, next) in self.outcomes.iter().filter(|(outcome, _)| !outcome.is_terminal) {
            context.budget.charge_work(20)?;
            let observation = self.environment.get_observation(outcome, next);
            if *next_by_observation.entry(observation, context.cell)?.get_or_insert(next) != next {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn create_projected_caches(&mut self, context: &Context<'_>) {
        let variable_count = self.states.get_variables(0).count();
        let projected_caches = |action| {
            let variables = self.environment.accessed_variables(action, context)?;
            let (projections, choices) = Default::default();
            (variables.len() < variable_count).then_some(ProjectedTransitionCache {
                variables,
                projections,
                choices,
            })
        };
        self.projected_caches =
            (0..self.environment.actions().len()).map(projected_caches).collect();
    }
}

impl NextStateGenerator for StateGenerator {
    fn environment(&self) -> &dyn Environment {
        &*self.environment
    }

    fn roots(&self) -> &Weighted<RootNode> {
        &self.roots
    }

    fn expand_node(
        &mut self,
        node: NodeId,
        builder: &mut MdpBuilder,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        if self.has_choice_visitor
            && let Some(result) = self.visit_choices(node, context, |this, action| {
                this.add_outcomes(action, builder, context)
            })
        {
            return result.and_then(|()| context.budget.charge_memory(self.states.take_bytes()));
        }
        // A cached choice is copied by splicing variables, which would drop a terminal marker.
        if self.projected_caches.is_empty()
            && node >= PROJECTION_THRESHOLD
            && self.terminal_marker.is_none()
        {
            self.create_projected_caches(context);
        }
        for action in 0..self.environment.actions().len() {
            let Some(Some(projected_cache)) = self.projected_caches.get_mut(action) else {
                self.add_choice(node, action, builder, context)?;
                continue;
            };
            let ProjectedTransitionCache { variables, projections, choices } = projected_cache;
            let projection = projections.intern_projection(&self.states, node.into(), variables);
            match choices.get(projection as usize) {
                Some(&Some(choice)) => {
                    let edge_count = builder.mdp().edges(choice).len() as u64;
                    context.budget.charge_work(4 + (6 + self.state.len() as u64) * edge_count)?;
                    builder.copy_choice(choice, |cached_target| {
                        self.states
                            .intern_spliced(node.into(), cached_target.into(), variables)
                            .into()
                    });
                }
                Some(None) => context.budget.charge_work(4)?,
                None => {
                    context.budget.charge_memory(16 + projections.take_bytes())?;
                    let choice = self.add_choice(node, action, builder, context)?;
                    if let Some(projected_cache) = &mut self.projected_caches[action] {
                        projected_cache.choices.push(choice);
                    }
                }
            }
        }
        context.budget.charge_memory(self.states.take_bytes())
    }

    fn list_edges(
        &mut self,
        node: NodeId,
        context: &Context<'_>,
    ) -> Result<Vec<LabeledEdge>, Stop> {
        let mut edges = Vec::new();
        let append_edges = |this: &mut Self, action| {
            this.append_edges(action, &mut edges);
            Ok(())
        };
        if let Some(result) = self.visit_choices(node, context, append_edges) {
            return result.map(|()| edges);
        }
        for action in 0..self.environment.actions().len() {
            self.run_step(node, action, context)?;
            self.append_edges(action, &mut edges);
        }
        Ok(edges)
    }

    fn describe_node(&self, node: NodeId) -> String {
        self.environment.describe_state(&self.get_state(node).0)
    }
}
