//! The policy and the values at each time step of a finite horizon, as terminal text.

use std::ops::Range;

use super::{SolutionReport, StateSolution};
use crate::render::number::{Decimal, format_number, is_decimal_first};
use crate::render::terminal::align_columns;

/// The maximum number of columns for time steps.
const MAX_TIME_COLUMNS: usize = 10;

/// Renders the blocks for `solution.steps`. One step needs none, as the table of states covers it.
pub(super) fn render_steps(solution: &SolutionReport) -> Vec<Vec<String>> {
    let steps = &solution.steps[..];
    let mut blocks = Vec::new();
    if steps.len() > 1 && !solution.is_markov_chain {
        let get_actions = |time: usize| Vec::from_iter(steps[time].iter().map(|row| &row.actions));
        let ranges = list_constant_ranges(steps.len(), get_actions);
        let table = match ranges.len() <= MAX_TIME_COLUMNS {
            true => render_matrix(steps, &ranges, StateSolution::format_actions),
            false => render_schedules(steps),
        };
        blocks.push([vec!["Optimal actions at each time step:".to_owned()], table].concat());
    }
    if (2..=MAX_TIME_COLUMNS).contains(&steps.len()) {
        let table =
            render_matrix(steps, &list_constant_ranges(steps.len(), |time| time), format_value);
        blocks.push([vec!["Values at each time step:".to_owned()], table].concat());
    }
    blocks
}

/// Partitions the time steps before `horizon` into maximal ranges on which `get_key` is constant.
fn list_constant_ranges<K: PartialEq>(
    horizon: usize,
    get_key: impl Fn(usize) -> K,
) -> Vec<Range<usize>> {
    let times: Vec<usize> = (0..horizon).collect();
    let runs = times.chunk_by(|&earlier, &later| get_key(earlier) == get_key(later));
    runs.map(|run| run[0]..run[0] + run.len()).collect()
}

fn format_time_range(range: &Range<usize>) -> String {
    match range.len() {
        1 => format!("t = {}", range.start),
        _ => format!("t = {}..{}", range.start, range.end - 1),
    }
}

fn format_value(row: &StateSolution) -> String {
    let value = row.value.to_exact();
    let decimal = Decimal::from_real(&value).filter(|_| is_decimal_first(&value));
    decimal.map_or_else(|| format_number(&value), |decimal| decimal.to_text())
}

/// One row for each state, and one column for each of `ranges`.
fn render_matrix(
    steps: &[Vec<StateSolution>],
    ranges: &[Range<usize>],
    format_cell: fn(&StateSolution) -> String,
) -> Vec<String> {
    let header = ["state".to_owned()].into_iter().chain(ranges.iter().map(format_time_range));
    let format_row = |(index, first): (usize, &StateSolution)| {
        let cells = ranges.iter().map(|range| format_cell(&steps[range.start][index]));
        [first.state.to_string()].into_iter().chain(cells).collect()
    };
    let rows = [header.collect()].into_iter().chain(steps[0].iter().enumerate().map(format_row));
    align_columns(&rows.collect::<Vec<_>>(), 3)
}

/// One row for each state, which lists the time steps at which its actions change.
fn render_schedules(steps: &[Vec<StateSolution>]) -> Vec<String> {
    let format_row = |(index, first): (usize, &StateSolution)| {
        let ranges = list_constant_ranges(steps.len(), |time| &steps[time][index].actions);
        let format_range = |range: &Range<usize>| {
            format!("{}: {}", format_time_range(range), steps[range.start][index].format_actions())
        };
        vec![first.state.to_string(), Vec::from_iter(ranges.iter().map(format_range)).join("; ")]
    };
    align_columns(&Vec::from_iter(steps[0].iter().enumerate().map(format_row)), 3)
}
