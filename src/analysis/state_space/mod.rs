//! Explores and caches the state space of a query, once for all discounts.

mod absorbing_graph;
mod exploration_limits;
mod explored_graph;

use std::cell::RefCell;
use std::rc::Rc;

use crate::analysis::context::{AnalysisContext, MAX_REFINEMENT_LEVEL, Memoized, cache_key};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::model::{
    Context, ExplorationLimit, Objective, Observability, StateGenerator, Stop, Value,
    probe_long_paths,
};
pub use absorbing_graph::AbsorbingGraph;
pub use exploration_limits::{BoundsUnavailable, WorkSchedule, get_scheduled_work, mark_tight};
pub use explored_graph::{ExploredGraph, SharedGraph};

cache_key! {
    /// Everything that a graph depends on, except how far it is explored.
    pub struct GraphKey {
        rooted: RootedEnvironment,
        /// The policy; `None` for the decision process itself.
        agent: Option<NamedPolicy>,
        /// An action that replaces the policy's first action.
        forced_action: Option<Value>,
    }
}

impl GraphKey {
    pub fn to_value(&self) -> Value {
        let agent = Value::list(self.agent.iter().map(|agent| agent.key.clone()));
        Value::tuple([self.rooted.to_key(), agent, Value::list(self.forced_action.clone())])
    }

    pub fn has_beliefs(&self) -> bool {
        self.agent.is_none() && self.rooted.environment.observability() != Observability::Full
    }

    fn create_graph(
        &self,
        for_induction: bool,
        context: &Context<'_>,
    ) -> Result<ExploredGraph, Stop> {
        ExploredGraph::new(
            &self.rooted,
            self.agent.as_ref(),
            self.forced_action.as_ref(),
            for_induction,
            context,
        )
    }
}

cache_key! {
    /// A graph that is explored to `depth` steps, or fully if `depth` is `None`.
    pub struct DepthKey { graph: GraphKey, depth: Option<usize> } => RefCell<ExploredGraph>
}

/// A graph that covers every step of a query.
pub type CompleteGraph = Memoized<DepthKey, RefCell<ExploredGraph>>;

cache_key! {
    /// The exploration that stops at the work limit with index `stage`, or when it is complete.
    pub struct StageKey { graph: GraphKey, stage: u32 } => Exploration
}

/// A graph that was not fully explored within a work limit.
pub type PartialGraph = Memoized<StageKey, Exploration>;

pub struct Exploration {
    /// The graph. If it is not fully explored, the next stage takes ownership and continues.
    graph: RefCell<Option<SharedGraph>>,
    is_fully_explored: bool,
    expanded_count: usize,
    pub node_count: usize,
    /// The work of this stage and all earlier ones.
    work: u64,
}

pub enum StateSpace {
    Complete(CompleteGraph),
    /// The horizon is infinite, and the graph is not fully explored.
    Partial(PartialGraph),
}

cache_key! {
    /// The local record of a fully explored graph, which is valid for every horizon.
    struct FullyExploredKey { graph: GraphKey } => CompleteGraph
}

/// [`explore_for_objective`], unless this statement has already explored the graph fully.
///
/// A fully explored graph contains every reachable node, so it is valid for every horizon. A belief
/// graph that was built for a finite horizon is not reused, since its weights are not normalised.
pub fn get_state_space(
    analysis: &AnalysisContext<'_>,
    graph: &GraphKey,
    objective: &Objective,
) -> Result<StateSpace, Stop> {
    let key = FullyExploredKey { graph: graph.clone() };
    if let Some(cached) = analysis.get_local(&key) {
        return Ok(StateSpace::Complete(CompleteGraph::clone(&cached)));
    }
    let space = explore_for_objective(analysis, graph, objective)?;
    if let StateSpace::Complete(complete) = &space {
        let explored = complete.entry.borrow();
        let is_unnormalized =
            complete.key.depth.is_some() && matches!(*explored, ExploredGraph::Beliefs(_));
        if explored.explorer().mdp().is_fully_explored() && !is_unnormalized {
            analysis.insert_local(key, Rc::new(complete.clone()));
        }
    }
    Ok(space)
}

/// Explores to the horizon or, if it is infinite, until the graph is fully explored or the work
/// limit of the refinement level is reached.
pub fn explore_for_objective(
    analysis: &AnalysisContext<'_>,
    graph: &GraphKey,
    objective: &Objective,
) -> Result<StateSpace, Stop> {
    let depth_key = DepthKey { graph: graph.clone(), depth: objective.horizon };
    if objective.horizon.is_some() {
        return analysis.memoize(depth_key, explore_to_depth).map(StateSpace::Complete);
    }
    let last_stage = exploration_limits::select_stage(analysis, graph, objective);
    let mut key = StageKey { graph: graph.clone(), stage: 0 };
    loop {
        let partial = analysis.memoize(key, explore_stage).map_err(|error| {
            exploration_limits::append_bounds_unavailable(
                error,
                &graph.rooted,
                objective,
                &analysis.evaluation,
            )
        })?;
        if partial.entry.is_fully_explored {
            return Ok(StateSpace::Complete(Memoized {
                key: depth_key,
                entry: partial.load(&analysis.evaluation)?,
            }));
        }
        if partial.key.stage == last_stage {
            return Ok(StateSpace::Partial(partial));
        }
        key = StageKey { stage: partial.key.stage + 1, ..partial.key };
    }
}

fn explore_to_depth(
    key: &DepthKey,
    analysis: &AnalysisContext<'_>,
) -> Result<RefCell<ExploredGraph>, Stop> {
    let (graph, context) = (&key.graph, &analysis.evaluation);
    let limit = ExplorationLimit { max_depth: key.depth, max_nodes: None };
    if graph.has_beliefs() {
        let (environment, initial_states) =
            (graph.rooted.environment.clone(), graph.rooted.list_initial_states(context)?);
        if let Some(explorer) =
            StateGenerator::explore_if_observable(environment, &initial_states, limit, context)?
        {
            return Ok(RefCell::new(ExploredGraph::States(Box::new(explorer))));
        }
    }
    let mut explored = graph.create_graph(true, context)?;
    explored.explorer_mut().explore(limit, context)?;
    Ok(RefCell::new(explored))
}

/// Continues from the previous stage. The roots are always expanded.
fn explore_stage(key: &StageKey, analysis: &AnalysisContext<'_>) -> Result<Exploration, Stop> {
    let context = &analysis.evaluation;
    let (graph, earlier_work) = match key.stage.checked_sub(1) {
        None => (Rc::new(RefCell::new(key.graph.create_graph(false, context)?)), 0),
        Some(stage) => {
            let key = StageKey { graph: key.graph.clone(), stage };
            let previous = analysis.memoize(key, explore_stage)?;
            let graph = previous.load(context)?;
            previous.entry.graph.take();
            (graph, previous.entry.work)
        }
    };
    let max_work = (key.stage <= MAX_REFINEMENT_LEVEL).then(|| {
        exploration_limits::get_work_limit(
            &key.graph,
            &Context { refinement_level: key.stage, ..*context },
        )
    });
    let initial_work = context.budget.used_work();
    let mut explored = graph.borrow_mut();
    let (explorer, mut limit) =
        (explored.explorer_mut(), ExplorationLimit { max_depth: Some(1), max_nodes: None });
    loop {
        explorer.explore(limit, context)?;
        let work = earlier_work + (context.budget.used_work() - initial_work);
        let (is_fully_explored, expanded_count) =
            (explorer.mdp().is_fully_explored(), explorer.mdp().expanded_count());
        if is_fully_explored || max_work.is_some_and(|max_work| work >= max_work) {
            let (node_count, graph) = (explorer.mdp().node_count(), Some(graph.clone()).into());
            return Ok(Exploration { graph, is_fully_explored, expanded_count, node_count, work });
        }
        limit = ExplorationLimit {
            max_depth: None,
            max_nodes: Some(expanded_count + 1 + expanded_count / 64),
        };
    }
}

impl PartialGraph {
    /// The graph of this stage. If the next stage has taken it, it is rebuilt at no charge.
    pub fn load(&self, context: &Context<'_>) -> Result<SharedGraph, Stop> {
        if let Some(graph) = &*self.entry.graph.borrow() {
            return Ok(graph.clone());
        }
        let graph = context.budget.with_separate_budget(|budget| {
            let context = &Context { budget, ..*context };
            let mut explored = self.key.graph.create_graph(false, context)?;
            let limit =
                ExplorationLimit { max_depth: None, max_nodes: Some(self.entry.expanded_count) };
            explored.explorer_mut().explore(limit, context)?;
            Ok(Rc::new(RefCell::new(explored)))
        })?;
        self.entry.graph.replace(Some(graph.clone()));
        Ok(graph)
    }
}

cache_key! {
    struct ProbeKey { graph: GraphKey } => ()
}

/// Runs long paths through a partially explored graph, and returns any error on them.
pub fn probe_beyond_frontier(analysis: &AnalysisContext<'_>, graph: &GraphKey) -> Result<(), Stop> {
    let probe = |ProbeKey { graph }: &ProbeKey, analysis: &AnalysisContext<'_>| match graph.agent {
        Some(_) => probe_long_paths(
            &mut graph.create_graph(false, &analysis.evaluation)?.explorer_mut().generator,
            &analysis.evaluation,
        ),
        None => {
            let (environment, initial_states) = (
                graph.rooted.environment.clone(),
                graph.rooted.list_initial_states(&analysis.evaluation)?,
            );
            probe_long_paths(
                &mut StateGenerator::new(environment, &initial_states),
                &analysis.evaluation,
            )
        }
    };
    analysis.get_or_compute(ProbeKey { graph: graph.clone() }, probe).map(drop)
}
