//! Computes the optimal actions and the values that a tree diagram shows.

use petgraph::graph::NodeIndex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::diagram::TreeArguments;
use super::model::{OPTIONAL_BUDGET_DIVISOR, QueryOrigin, SelectedModel};
use crate::claims::Scope;
use crate::math::Real;
use crate::model::tree::{Position, Tree, TreeNode};
use crate::model::{Environment, Observability, QueryId, QueryOption, Stop, Value};
use crate::render::TreeAnnotations;

/// The errors that prevented each kind of annotation.
#[derive(Default)]
pub(super) struct AnnotationErrors {
    pub optimal_actions: Option<Stop>,
    pub values: Option<Stop>,
}

struct TreeAnnotator<'a> {
    tree: &'a Tree,
    environment: &'a dyn Environment,
    model: &'a SelectedModel,
    horizon: Option<usize>,
}

/// Annotates `tree` where that is well defined. With a finite horizon, values depend on the time
/// step, and a merged node may be reached at several. A merged node within one member of a prior
/// has no unique history, and a policy-dependent environment has no optimal action.
pub(super) fn annotate_tree(
    tree: &Tree,
    arguments: TreeArguments,
    environment: &dyn Environment,
    model: &SelectedModel,
    scope: &Scope<'_>,
) -> Result<(TreeAnnotations, AnnotationErrors), Stop> {
    let (mut annotations, mut errors) = (TreeAnnotations::default(), AnnotationErrors::default());
    let Some(objective) = &model.objective else { return Ok((annotations, errors)) };
    if objective.horizon.is_some() && !has_unique_time_steps(tree) {
        return Ok((annotations, errors));
    }
    let annotator = TreeAnnotator { tree, environment, model, horizon: objective.horizon };
    let has_unique_histories = !(arguments.merge && arguments.by_hypothesis);
    if has_unique_histories
        && !environment.is_markov_chain()
        && model.build_environment(scope, None).is_ok()
    {
        (annotations.optimal_nodes, errors.optimal_actions) =
            run_optional(scope, |scope| annotator.find_optimal_nodes(scope))?;
    }
    // The values are the agent's, so they are not conditional on a member. Optimal values would
    // exhaust their budget if the optimal actions did.
    let is_too_costly =
        model.policy.is_none() && matches!(errors.optimal_actions, Some(Stop::Undecided(_)));
    if !arguments.by_hypothesis && !is_too_costly {
        (annotations.values, errors.values) =
            run_optional(scope, |scope| annotator.compute_values(scope))?;
    }
    Ok((annotations, errors))
}

/// Runs `task` on a sub-budget. If it fails, returns an empty result with the error.
fn run_optional<T: Default>(
    scope: &Scope<'_>,
    task: impl FnOnce(&Scope<'_>) -> Result<T, Stop>,
) -> Result<(T, Option<Stop>), Stop> {
    match scope.with_sub_budget(OPTIONAL_BUDGET_DIVISOR, task) {
        Ok(result) => Ok((result, None)),
        Err(split @ Stop::Split(_)) => Err(split),
        Err(error) => Ok((T::default(), Some(error))),
    }
}

fn has_unique_time_steps(tree: &Tree) -> bool {
    tree.positions().all(|(node, position)| {
        let mut next = tree.graph.neighbors(node).flat_map(|action| tree.graph.neighbors(action));
        next.all(|next| match &tree.graph[next] {
            TreeNode::Position(next) => {
                next.is_terminal || next.history.steps.len() == position.history.steps.len() + 1
            }
            _ => false,
        })
    })
}

impl TreeAnnotator<'_> {
    /// The positions from which the objective counts at least one more step.
    fn iter_live_positions(&self) -> impl Iterator<Item = (NodeIndex, &Position)> {
        self.tree.positions().filter(|(_, position)| {
            let elapsed_steps = position.history.steps.len();
            !position.is_terminal && self.horizon.is_none_or(|horizon| elapsed_steps < horizon)
        })
    }

    fn iter_actions(&self, node: NodeIndex) -> impl Iterator<Item = (NodeIndex, &Value)> {
        self.tree.graph.neighbors(node).filter_map(|next| match &self.tree.graph[next] {
            TreeNode::Action(action) => Some((next, action)),
            _ => None,
        })
    }

    /// Identifies `position` by its state or, if that does not determine the future, by its history.
    fn make_origin(&self, position: &Position, needs_memory: bool) -> QueryOrigin {
        let is_markov = self.environment.observability() == Observability::Full && !needs_memory;
        let start_option = match position.get_known_state().filter(|_| is_markov) {
            Some(state) => (QueryOption::From, self.environment.observable_state(state)),
            None => (QueryOption::After, position.history.to_value()),
        };
        QueryOrigin {
            start_option: Some(start_option),
            elapsed_steps: position.history.steps.len(),
        }
    }

    fn find_optimal_nodes(&self, scope: &Scope<'_>) -> Result<FxHashSet<NodeIndex>, Stop> {
        let mut optimal_nodes = FxHashSet::default();
        for (node, position) in self.iter_live_positions() {
            if self.tree.is_leaf(node) {
                continue;
            }
            let origin = self.make_origin(position, false);
            let optimal_actions = self.model.run_query(scope, QueryId::OptimalActions, &origin)?;
            let optimal_actions = optimal_actions.as_list()?;
            let actions = self.iter_actions(node);
            let optimal = actions.filter(|(_, action)| optimal_actions.contains(action));
            optimal_nodes.extend(optimal.map(|(next, _)| next));
        }
        Ok(optimal_nodes)
    }

    fn compute_values(&self, scope: &Scope<'_>) -> Result<FxHashMap<NodeIndex, Real>, Stop> {
        let is_policy_dependent = self.model.build_environment(scope, None).is_err();
        let has_memory = self.tree.positions().any(|(_, position)| !position.memories.is_empty());
        let needs_history = has_memory || is_policy_dependent;
        if needs_history && self.model.from.is_some() {
            return Err(Stop::undecided("they depend on the history, and `--from` is given"));
        }
        let mut values = FxHashMap::default();
        for (node, position) in self.iter_live_positions() {
            let origin = self.make_origin(position, needs_history);
            values.insert(node, self.model.compute_value(scope, &origin, None)?);
            for (next, action) in self.iter_actions(node) {
                match self.model.compute_value(scope, &origin, Some(action)) {
                    // The Q-value of a suboptimal action may diverge.
                    Err(Stop::Invalid(_)) => {}
                    q_value => _ = values.insert(next, q_value?),
                }
            }
        }
        Ok(values)
    }
}
