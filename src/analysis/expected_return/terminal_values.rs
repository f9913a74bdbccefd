//! Finite-horizon returns in which an episode that is still running at the horizon is paid the
//! terminal value of its state.

use num_traits::Zero;

use super::ValueQuery;
use super::solution::{list_support, run_backward_induction};
use crate::analysis::context::AnalysisContext;
use crate::analysis::state_space::{ExploredGraph, SharedGraph, StateSpace, get_state_space};
use crate::diagnostic::Diagnostic;
use crate::kernel::Fact;
use crate::kernel::backward_induction::InductionResult;
use crate::math::Number;
use crate::model::{
    Budget, ChoiceId, MdpBuilder, NodeId, SparseMdp, Stop, Table, Value, estimate_arithmetic_work,
};

/// The returns from the roots of a graph, before normalisation.
pub struct TerminalSolution {
    pub explored: SharedGraph,
    /// The terminal value of each node, if the table gives one.
    pub terminal_values: Vec<Option<Number>>,
    /// The returns of the shaped payoffs.
    induction: Fact<InductionResult>,
}

/// The `solution` of `query` with the table `terminal`.
pub struct TerminalEvidence<'a> {
    pub query: &'a ValueQuery<'a>,
    pub terminal: &'a Value,
    pub solution: &'a TerminalSolution,
}

impl TerminalSolution {
    pub fn get_value(&self, root: NodeId) -> Number {
        self.add_potential(root, self.induction.value(root))
    }

    /// The Q-value of `choice` at `root`. The horizon must not be 0.
    pub fn get_choice_value(&self, root: NodeId, choice: ChoiceId) -> Number {
        self.add_potential(root, self.induction.action_value(choice))
    }

    /// The first optimal choice at `root`, unless the horizon is 0.
    pub fn get_best_choice(&self, root: NodeId) -> Option<ChoiceId> {
        self.induction.get_best_choice(root)
    }

    fn add_potential(&self, node: NodeId, shaped_value: Number) -> Number {
        self.terminal_values[node].iter().fold(shaped_value, |value, potential| value + potential)
    }
}

/// Solves `query`, which must be about an MDP, with the table `terminal` of terminal values.
///
/// Theorem (potential shaping): replace each payoff r by r + γV(s′) − V(s), where V is 0 after
/// termination. The sum telescopes, so the return with the terminal values V is V at the initial
/// state plus the shaped return. V is arbitrary at the states that are not reached at the horizon.
pub fn solve_with_terminal_values(
    analysis: &AnalysisContext<'_>,
    query: &ValueQuery<'_>,
    terminal: &Value,
) -> Result<TerminalSolution, Stop> {
    let (objective, context) = (query.objective, &analysis.evaluation);
    let Value::Table(table) = terminal else {
        return Err(terminal.make_type_error("a table of state values"));
    };
    let Some(horizon) = objective.horizon else {
        return Err(Diagnostic::new("`terminal:` requires a finite horizon")
            .with_help("give `horizon:` the number of steps")
            .into());
    };
    let StateSpace::Complete(complete) =
        get_state_space(analysis, &query.to_graph_key(), objective)?
    else {
        unreachable!("a graph with a finite horizon is explored to that depth");
    };
    let explored = complete.entry.borrow();
    let (graph, roots) =
        (explored.explorer().mdp(), list_support(&explored.explorer().initial_distribution()));
    let terminal_values = read_terminal_values(analysis, &explored, table)?;
    if terminal_values.contains(&None) {
        let last_layer = find_last_layer(graph, roots.clone(), horizon, context.budget)?;
        if let Some(&node) = last_layer.iter().find(|&&node| terminal_values[node].is_none()) {
            let state = explored.get_observable_state(node).to_short_string();
            return Err(Diagnostic::new(format!(
                "the table of state values has no entry for the state {state}"
            ))
            .with_note("an episode may still be running in that state at the horizon")
            .into());
        }
    }
    let induction = context.budget.with_temporary_memory(|| {
        let shaped = shape_payoffs(graph, &terminal_values, &objective.discount, context.budget)?;
        run_backward_induction(&shaped, &roots, objective, horizon, false, context)
    })?;
    let solution =
        TerminalSolution { explored: complete.entry.clone(), terminal_values, induction };
    analysis.record(TerminalEvidence { query, terminal, solution: &solution });
    Ok(solution)
}

fn read_terminal_values(
    analysis: &AnalysisContext<'_>,
    explored: &ExploredGraph,
    table: &Table,
) -> Result<Vec<Option<Number>>, Stop> {
    if let Some((state, _)) = table.duplicate_entries().first() {
        return Err(Stop::invalid(format!(
            "the table of state values lists the state {state} twice"
        )));
    }
    let read_value = |node| {
        analysis.evaluation.budget.charge_work(40)?;
        Ok(match table.get(&explored.get_observable_state(node), analysis.cell())? {
            Some(value) => Some(value.as_number()?.clone()),
            None => table.missing_is_zero().then(Number::zero),
        })
    };
    NodeId::range(0..explored.explorer().mdp().node_count()).map(read_value).collect()
}

/// The nodes that are reachable from the sorted nodes `layer` in exactly `step_count` steps.
fn find_last_layer(
    graph: &SparseMdp,
    mut layer: Vec<NodeId>,
    step_count: usize,
    budget: &Budget,
) -> Result<Vec<NodeId>, Stop> {
    for _ in 0..step_count {
        let mut next: Vec<NodeId> =
            layer.iter().flat_map(|&node| graph.edges_from(node)).map(|edge| edge.target).collect();
        budget.charge_work(4 + 4 * next.len() as u64)?;
        next.sort_unstable();
        next.dedup();
        if next == layer {
            break;
        }
        layer = next;
    }
    Ok(layer)
}

/// `graph` with its payoffs shaped by `potentials`, where a missing potential is 0.
fn shape_payoffs(
    graph: &SparseMdp,
    potentials: &[Option<Number>],
    discount: &Number,
    budget: &Budget,
) -> Result<SparseMdp, Stop> {
    let (mut builder, zero) = (MdpBuilder::default(), Number::zero());
    let get_potential = |node: NodeId| potentials[node].as_ref().unwrap_or(&zero);
    for node in graph.expanded_nodes() {
        for choice in graph.choices(node) {
            let (payoff, edges) = (
                graph.compute_backup(choice, discount, get_potential) - get_potential(node),
                graph.edges(choice),
            );
            budget.charge_work((2 + edges.len() as u64) * 2 * estimate_arithmetic_work(&payoff))?;
            let targets =
                edges.iter().map(|edge| (edge.target, graph.number(edge.probability).clone()));
            builder.add_outcomes(&payoff, targets, graph.choice(choice).may_terminate);
            builder.finish_choice(graph.choice(choice).action as usize);
        }
        builder.finish_node();
        budget.charge_memory(builder.take_bytes())?;
    }
    Ok(builder.into_mdp())
}
