//! Solutions as terminal text.

use super::grid::Grid;
use super::{SolutionReport, StateSolution, StateValue, join_values, steps};
use crate::math::Real;
use crate::render::ControllerView;
use crate::render::controller::NodeView;
use crate::render::graphics::format_label;
use crate::render::number::{self, Decimal, is_long};
use crate::render::terminal::{align_columns, escape_control_characters};

/// The maximum number of controller nodes that are listed.
const MAX_LISTED_NODES: usize = 60;

/// Renders the text output of `rlproof solve`.
pub fn render_solutions_text(solutions: &[SolutionReport]) -> String {
    let blocks = solutions.iter().flat_map(render_blocks);
    let join_block = |lines: Vec<String>| {
        lines.iter().map(|line| escape_control_characters(line) + "\n").collect::<String>()
    };
    blocks.map(join_block).collect::<Vec<_>>().join("\n")
}

fn render_blocks(solution: &SolutionReport) -> Vec<Vec<String>> {
    let mut summary = solution.format_caption();
    summary.extend(solution.assumptions.iter().map(|assumption| format!("Given: {assumption}.")));
    let value = solution.value.as_ref().map(|value| match value {
        bounds @ Real::Enclosure(..) => {
            format!("certified to lie in {}", number::format_with_decimal(bounds))
        }
        long if is_long(long) => format_rounded(long),
        exact => number::format_with_decimal(exact),
    });
    let is_optimized = solution.evaluated_policy.is_none() && !solution.is_markov_chain;
    let quantity = match (is_optimized, solution.is_maximin) {
        (true, true) => "Maximin value",
        (true, false) => "Optimal value",
        (false, true) => "Worst-case value",
        (false, false) => "Value",
    };
    let from = solution
        .from
        .as_ref()
        .map(|from| format!(" from {}", from.to_short_string()))
        .unwrap_or_default();
    summary.extend(value.map(|value| format!("{quantity}{from}: {value}")));
    summary.extend(solution.policy.iter().map(|policy| format!("Attained by: {policy}")));
    summary.extend(
        solution
            .actions
            .iter()
            .map(|actions| format!("Optimal first actions: {}", join_values(actions))),
    );
    let mut blocks = vec![summary];
    blocks.extend(Grid::from_solution(solution).and_then(|grid| grid.to_text()));
    blocks.extend(solution.states.as_deref().map(|states| render_states(solution, states)));
    blocks.extend(steps::render_steps(solution));
    blocks.extend(solution.controller.as_ref().map(render_controller));
    if !solution.omissions.is_empty() {
        blocks.push(
            solution.omissions.iter().map(|omission| format!("Omitted: {omission}.")).collect(),
        );
    }
    if solution.value.as_ref().is_some_and(is_long)
        || solution.states.iter().flatten().any(|state| is_rounded(&state.value))
    {
        blocks.push(vec![
            "Long fractions are omitted here; `--format json` gives them all.".to_owned(),
        ]);
    }
    blocks
}

fn is_rounded(value: &StateValue) -> bool {
    !matches!(value, StateValue::Reduced(value) if !is_long(value))
}

fn format_rounded(value: &Real) -> String {
    Decimal::from_real(value)
        .map_or_else(|| number::format_number(value), |decimal| decimal.to_text())
}

fn render_states(solution: &SolutionReport, states: &[StateSolution]) -> Vec<String> {
    let action_heading = match solution {
        SolutionReport { is_markov_chain: true, .. } => "",
        SolutionReport { evaluated_policy: Some(_), .. } => "actions",
        _ => "optimal actions",
    };
    let header = ["state", "value", action_heading, "exact value"].map(String::from).to_vec();
    let format_row = |state_solution: &StateSolution| {
        let StateSolution { state, value, actions, .. } = state_solution;
        let actions = match actions[..] {
            [] => "(terminal)".to_owned(),
            _ if solution.is_markov_chain => String::new(),
            _ => state_solution.format_actions(),
        };
        let (value, exact) = match value {
            StateValue::Reduced(value) if is_long(value) => (format_rounded(value), String::new()),
            StateValue::Reduced(value) if Decimal::from_real_if_informative(value).is_some() => {
                (format_rounded(value), value.to_string())
            }
            StateValue::Reduced(value) => (number::format_number(value), String::new()),
            StateValue::Unreduced(_) => {
                let decimal = Decimal::from_real(&value.to_approximate())
                    .map(|approximation| Decimal { is_exact: false, ..approximation }.to_text());
                (decimal.unwrap_or_default(), String::new())
            }
        };
        vec![state.to_string(), value, actions, exact]
    };
    let terminal = solution.terminal_states.iter().map(StateSolution::from_terminal_state);
    let mut rows = vec![header];
    rows.extend(states.iter().map(format_row).chain(terminal.map(|state| format_row(&state))));
    if rows[1..].iter().all(|row| row[3].is_empty()) {
        rows[0].pop();
    }
    if rows.iter().all(|row| row[2].is_empty()) {
        rows.iter_mut().for_each(|row| _ = row.remove(2));
    }
    align_columns(&rows, 3)
}

fn render_controller(view: &ControllerView) -> Vec<String> {
    let format_entry = |(observation, node): &(Option<_>, usize)| match observation {
        Some(observation) => format!("node {node} on observing {observation}"),
        None => format!("node {node}"),
    };
    let entries: Vec<String> = view.entries.iter().map(format_entry).collect();
    let header = ["node", "action", "next node", "represents"].map(String::from).to_vec();
    let format_row = |(index, node): (usize, &NodeView)| {
        let next: Vec<String> = node
            .transitions
            .iter()
            .map(|step| format!("{} → {}", node.format_transition_label(step), step.target))
            .collect();
        vec![index.to_string(), node.format_schedule(), next.join(", "), format_label(&node.label)]
    };
    let rows = view.nodes.iter().enumerate().take(MAX_LISTED_NODES).map(format_row);
    let mut lines = vec![format!("An optimal controller starts at {}:", entries.join(", "))];
    lines.extend(align_columns(&std::iter::once(header).chain(rows).collect::<Vec<_>>(), 3));
    if view.nodes.len() > MAX_LISTED_NODES {
        lines.push(format!(
            "and {} more nodes, which `--format json` lists",
            view.nodes.len() - MAX_LISTED_NODES
        ));
    }
    lines
}
