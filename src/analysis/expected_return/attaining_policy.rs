//! The policy that `show` prints beside an infinite-horizon optimal value. No verdict depends on it.

use std::rc::Rc;

use num_traits::One;

use super::canonical::is_tied;
use super::policy_extraction::{list_reachable_nodes, select_choices};
use super::solution::{RootedSolution, Solution, list_support};
use super::{ValueQuery, solution_reuse};
use crate::analysis::context::AnalysisContext;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::math::Cell;
use crate::model::{Budget, Context, NodeId, Objective, Stop, Value};

/// The maximum number of states for which a policy is printed.
const MAX_ENTRIES: usize = 200;

/// A stationary policy, as pairs of a state's description and an action.
pub type PolicyTable = Vec<(String, Value)>;

/// A policy that attains an optimal value throughout one cell.
#[derive(Clone)]
pub struct AttainingPolicy {
    pub table: PolicyTable,
    /// Returns true only if the given policy attains the value throughout the same cell.
    pub is_optimal: Rc<dyn Fn(&PolicyTable) -> bool>,
}

/// A policy that attains the optimal value, which has just been computed, throughout the cell.
pub fn find_attaining_policy(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Option<AttainingPolicy>, Stop> {
    let query = ValueQuery::new(rooted, None, objective);
    let Solution::Exact(solution) = solution_reuse::solve_with_reuse(analysis, &query)? else {
        return Ok(None);
    };
    let Some(optimum) = solution.solved.get_optimum() else { return Ok(None) };
    // Where the canonical policy varies within the cell, the certificate's is optimal throughout.
    let canonical = analysis.evaluation.budget.with_separate_budget(|budget| {
        select_choices(&solution, optimum, objective, &Context { budget, ..analysis.evaluation })
    });
    let get_choice =
        |node: NodeId| canonical.as_ref().map_or(optimum.choice(node), |choices| choices[&node]);
    let table = {
        let explored = solution.solved.explored.borrow();
        let (explorer, graph) = (explored.explorer(), explored.explorer().mdp());
        let mut visited =
            list_reachable_nodes(graph, list_support(&solution.initial_distribution), |node| {
                [get_choice(node)]
            });
        visited.retain(|&node| graph.choices(node).len() > 1);
        visited.sort_unstable();
        if visited.len() > MAX_ENTRIES {
            return Ok(None);
        }
        let make_entry = |node: NodeId| {
            let action = graph.choice(get_choice(node)).action as usize;
            (explorer.generator.describe_node(node), rooted.environment.actions()[action].clone())
        };
        visited.into_iter().map(make_entry).collect()
    };
    // With discount 1, a policy of tied actions need not attain the value.
    let (is_discounted, cell) = (!objective.discount.is_one(), analysis.cell().clone());
    let is_optimal = Rc::new(move |table: &PolicyTable| {
        is_discounted && takes_tied_actions(&solution, table, &cell)
    });
    Ok(Some(AttainingPolicy { table, is_optimal }))
}

/// Whether `table` gives an optimal action, throughout `cell`, in every state that it visits.
fn takes_tied_actions(solution: &RootedSolution, table: &PolicyTable, cell: &Cell) -> bool {
    let (explored, budget) = (solution.solved.explored.borrow(), Budget::default());
    let (explorer, graph) = (explored.explorer(), explored.explorer().mdp());
    let (Some(optimum), context) = (solution.solved.get_optimum(), Context::new(cell, &budget))
    else {
        return false;
    };
    let find_choice = |node: NodeId| {
        if graph.choices(node).len() == 1 {
            return graph.choices(node).next();
        }
        let state = explorer.generator.describe_node(node);
        let (_, action) = table.iter().find(|(listed, _)| *listed == state)?;
        let choice = graph.find_choice(
            node,
            explorer.generator.environment().find_action_index(action).ok()? as u32,
        )?;
        matches!(is_tied(graph, optimum, node, choice, &context), Ok(true)).then_some(choice)
    };
    let visited =
        list_reachable_nodes(graph, list_support(&solution.initial_distribution), find_choice);
    visited.into_iter().all(|node| find_choice(node).is_some())
}
