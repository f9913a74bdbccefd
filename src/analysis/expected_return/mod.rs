//! The expected return of a policy, and the optimal value.

mod attaining_policy;
mod bellman_backup;
mod canonical;
mod chain_recovery;
mod derived_graph;
mod divergence;
mod policy_extraction;
mod policy_values;
mod solution;
mod solution_reuse;
mod suboptimal_action;
mod terminal_values;
#[cfg(test)]
mod tests;
mod value_tables;

use super::bounds::{self, PartialModelQuery};
use super::context::AnalysisContext;
use super::named_policy::NamedPolicy;
use super::rooted_environment::RootedEnvironment;
use super::state_space::{ExploredGraph, GraphKey};
use crate::diagnostic::Diagnostic;
use crate::math::{Number, Real, Unreduced};
use crate::model::{ChoiceId, Controller, ExplorationLimit, Explorer, Objective, Stop, Value};
pub use attaining_policy::{AttainingPolicy, PolicyTable, find_attaining_policy};
pub use canonical::{extend_targets, is_tied, select_canonical_choices, select_proper_choices};
pub use chain_recovery::prove_on_chain;
pub use derived_graph::prove_fact;
pub use policy_extraction::sort_nodes_by_state;
pub use policy_values::{
    create_controller_policy, create_history_policy, create_optimal_policy,
    create_rooted_controller_policy, create_rooted_markov_policy, solve_optimal_policy,
};
use solution::Solution;
pub use solution::{RootedSolution, ValueFact, list_support, run_backward_induction};
pub use suboptimal_action::{SuboptimalAction, find_suboptimal_action};
pub use terminal_values::{TerminalEvidence, TerminalSolution};
pub use value_tables::{
    TableKind, compute_terminal_value, compute_value_table, select_greedy_actions,
};

/// The kernel's `solution` of the Bellman equation of `query`.
pub struct Evidence<'a> {
    pub query: &'a ValueQuery<'a>,
    pub solution: &'a RootedSolution,
}

/// An expected return, normalised if the objective requires it.
pub enum ExpectedReturn {
    Finite(Real),
    /// It is unbounded in the unfavourable direction. The diagnostic names the cycle.
    Diverges(Diagnostic),
}

impl ExpectedReturn {
    /// The expected return, or an input error if it diverges.
    pub fn into_finite(self) -> Result<Real, Stop> {
        match self {
            ExpectedReturn::Finite(value) => Ok(value),
            ExpectedReturn::Diverges(diagnostic) => Err(diagnostic.into()),
        }
    }
}

/// Specifies an expected return.
#[derive(Clone, Copy)]
pub struct ValueQuery<'a> {
    pub rooted: &'a RootedEnvironment,
    /// The policy; `None` for an optimal one.
    pub agent: Option<&'a NamedPolicy>,
    /// An action that replaces the policy's first action.
    pub forced_action: Option<&'a Value>,
    pub objective: &'a Objective,
}

impl<'a> ValueQuery<'a> {
    fn new(
        rooted: &'a RootedEnvironment,
        agent: Option<&'a NamedPolicy>,
        objective: &'a Objective,
    ) -> ValueQuery<'a> {
        ValueQuery { rooted, agent, forced_action: None, objective }
    }

    fn normalize_value(&self, value: Number) -> ExpectedReturn {
        ExpectedReturn::Finite(
            if self.objective.is_normalized {
                value * self.objective.normalization_factor()
            } else {
                value
            }
            .into(),
        )
    }

    fn to_graph_key(self) -> GraphKey {
        GraphKey {
            rooted: self.rooted.clone(),
            agent: self.agent.cloned(),
            forced_action: self.forced_action.cloned(),
        }
    }

    fn compute_bounds(
        &self,
        analysis: &AnalysisContext<'_>,
        partial: &PartialModelQuery,
        first_action: Option<usize>,
    ) -> Result<ExpectedReturn, Stop> {
        let value = bounds::compute_value_bounds(analysis, partial, first_action)?;
        Ok(ExpectedReturn::Finite(
            value.mul(&self.objective.normalization_factor().into(), analysis.cell())?,
        ))
    }

    fn compute_return(&self, analysis: &AnalysisContext<'_>) -> Result<ExpectedReturn, Stop> {
        match solution_reuse::solve_with_reuse(analysis, self)? {
            Solution::Partial(partial) => self.compute_bounds(analysis, &partial, None),
            Solution::Exact(solution) => {
                analysis.record(Evidence { query: self, solution: &solution });
                Ok(self.to_expected_return(&solution, solution.compute_value()))
            }
        }
    }

    fn to_expected_return(
        self,
        solution: &RootedSolution,
        value: Option<Number>,
    ) -> ExpectedReturn {
        value.map_or_else(
            || ExpectedReturn::Diverges(divergence::make_divergence_error(&self, solution)),
            |value| self.normalize_value(value),
        )
    }
}

/// The expected return of `agent` in `rooted`.
pub fn compute_return(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<ExpectedReturn, Stop> {
    ValueQuery::new(rooted, Some(agent), objective).compute_return(analysis)
}

/// The expected return of `agent` in `rooted`, or an input error if it diverges.
pub fn compute_value(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Real, Stop> {
    compute_return(analysis, agent, rooted, objective)?.into_finite()
}

/// The Q-value of `agent` for `action`, which must be available.
pub fn compute_action_return(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    action: &Value,
    objective: &Objective,
) -> Result<ExpectedReturn, Stop> {
    let query = ValueQuery {
        forced_action: Some(action),
        ..ValueQuery::new(rooted, Some(agent), objective)
    };
    if let Some(value) = bellman_backup::find_q_value_by_backup(analysis, &query, false)? {
        return Ok(query.normalize_value(value));
    }
    match query.compute_return(analysis) {
        Err(error @ Stop::Undecided(_)) => Ok(query.normalize_value(
            bellman_backup::find_q_value_by_backup(analysis, &query, true)?.ok_or(error)?,
        )),
        result => result,
    }
}

/// The optimal expected return, or an input error if it diverges.
pub fn compute_optimal_value(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Real, Stop> {
    ValueQuery::new(rooted, None, objective).compute_return(analysis)?.into_finite()
}

/// The optimal expected return from each initial node, in order. The horizon must be finite.
pub fn compute_initial_optima(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Vec<Real>, Stop> {
    let query = ValueQuery::new(rooted, None, objective);
    let Solution::Exact(solution) = solution::solve_query(analysis, &query)? else {
        unreachable!("a graph is explored as far as a finite horizon")
    };
    analysis.record(Evidence { query: &query, solution: &solution });
    let get_optimum = |(node, _): &(_, Number)| {
        query.to_expected_return(&solution, solution.solved.fact.get_value(*node)).into_finite()
    };
    solution.initial_distribution.iter().map(get_optimum).collect()
}

/// The optimal Q-value of each of `actions`, which must be available. The horizon must not be 0.
pub fn compute_optimal_action_returns(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    actions: &[usize],
    objective: &Objective,
) -> Result<Vec<ExpectedReturn>, Stop> {
    let query = ValueQuery::new(rooted, None, objective);
    match solution_reuse::solve_with_reuse(analysis, &query)? {
        Solution::Partial(partial) => actions
            .iter()
            .map(|&action| query.compute_bounds(analysis, &partial, Some(action)))
            .collect(),
        Solution::Exact(solution) => {
            analysis.record(Evidence { query: &query, solution: &solution });
            let get_q_value = |&action: &usize| {
                query.to_expected_return(&solution, solution.compute_q_value(action))
            };
            Ok(actions.iter().map(get_q_value).collect())
        }
    }
}

/// The optimal value and the indices of all optimal actions, with no fraction reduced. It is `None`
/// unless the return is an infinite-horizon sum, there is one initial node, and the value is finite
/// and free of parameters.
///
/// An action's Q-value equals the optimal value exactly when its Bellman residual is 0.
pub fn compute_value_and_optimal_actions(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Option<(Unreduced, Vec<usize>)>, Stop> {
    if objective.is_average {
        return Ok(None);
    }
    let query = ValueQuery::new(rooted, None, objective);
    let Solution::Exact(solution) = solution_reuse::solve_with_reuse(analysis, &query)? else {
        return Ok(None);
    };
    let RootedSolution { solved, initial_distribution: start } = &solution;
    let (Some(optimum), &[(node, _)], true) =
        (solved.get_optimum(), &start[..], solved.key.is_constant())
    else {
        return Ok(None);
    };
    analysis.record(Evidence { query: &query, solution: &solution });
    let explored = solved.explored.borrow();
    let graph = explored.explorer().mdp();
    let result = optimum.unreduced_value(node).map(|value| {
        let is_optimal = |&choice: &ChoiceId| {
            optimum
                .compute_advantage(graph, node, choice)
                .is_some_and(|residual| residual.is_zero())
        };
        let actions = graph
            .choices(node)
            .filter(is_optimal)
            .map(|choice| graph.choice(choice).action as usize);
        (
            Unreduced::compute_weighted_sum(
                [(objective.normalization_factor(), value)].into_iter(),
            ),
            actions.collect(),
        )
    });
    Ok(result)
}

/// A deterministic optimal policy.
pub fn find_optimal_controller(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Controller, Stop> {
    policy_extraction::extract_controller(analysis, &ValueQuery::new(rooted, None, objective))
}

/// If the graph is not fully explored, the actions of [`find_optimal_controller`] that are shown to be
/// canonical. The rest of that policy then comes from a certificate, and must not be observable.
pub fn find_partial_controller(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Option<Controller>, Stop> {
    if rooted.environment.observability() == crate::model::Observability::Full {
        return Ok(None);
    }
    // This must be the graph that `policy_extraction::extract_controller` solves.
    let query = ValueQuery::new(rooted, None, objective);
    let space =
        super::state_space::explore_for_objective(analysis, &query.to_graph_key(), objective)?;
    let Solution::Partial(partial) = solution::solve_on_state_space(analysis, &query, space)?
    else {
        return Ok(None);
    };
    bounds::build_partial_controller(analysis, &partial).map(Some)
}

/// The graph of states or beliefs, or the chain that `agent` induces, explored up to `limit`.
pub fn explore_graph(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    agent: Option<&NamedPolicy>,
    limit: ExplorationLimit,
) -> Result<Box<Explorer>, Stop> {
    let mut explorer =
        ExploredGraph::new(rooted, agent, None, false, &analysis.evaluation)?.into_explorer();
    explorer.explore(limit, &analysis.evaluation)?;
    Ok(explorer)
}
