//! Recomputes the stages of a backward induction for display. The kernel keeps only the first.

use rustc_hash::FxHashMap;

use super::steps::{Step, format_count, line, sentence};
use crate::math::{Cell, Number};
use crate::model::{ChoiceId, NodeId, Objective, SparseMdp};

/// The maximum number of rows in all stages together.
pub(super) const MAX_STAGE_ROWS: usize = 2000;

/// The result of the Bellman backup at one node.
pub(super) struct Backup {
    pub value: Number,
    /// The Q-value of each choice of the node.
    pub q_values: Vec<(ChoiceId, Number)>,
}

/// The backups at the nodes that are reachable at one time step.
pub(super) struct Stage {
    pub nodes: Vec<NodeId>,
    pub backups: FxHashMap<NodeId, Backup>,
}

/// The stages from the last time step to the first. It is `None` if they have more than
/// `MAX_STAGE_ROWS` rows.
pub(super) fn compute_stages(
    graph: &SparseMdp,
    roots: &[NodeId],
    objective: &Objective,
    cell: &Cell,
) -> Option<Vec<Stage>> {
    let (zero, mut stages) = (Number::default(), Vec::<Stage>::new());
    for nodes in list_layers(graph, roots, objective.horizon?)?.into_iter().rev() {
        let get_next_value = |node| {
            let backup = stages.last().and_then(|next| next.backups.get(&node));
            backup.map_or(&zero, |backup| &backup.value)
        };
        let back_up_node = |&node: &NodeId| {
            let compute_q_value = |choice| {
                (choice, graph.compute_backup(choice, &objective.discount, get_next_value))
            };
            let q_values: Vec<_> = graph.choices(node).map(compute_q_value).collect();
            // The kernel has made the same comparisons, so none of them splits the cell.
            let best =
                objective.sense.find_first_best(&q_values, |entry| &entry.1, cell).ok()??;
            Some((node, Backup { value: best.1.clone(), q_values }))
        };
        let backups = nodes.iter().map(back_up_node).collect::<Option<_>>()?;
        stages.push(Stage { nodes, backups });
    }
    for (&node, backup) in stages.iter_mut().flat_map(|stage| &mut stage.backups) {
        if let Some(weight) = graph.weight(node) {
            let q_values = backup.q_values.iter_mut().map(|(_, q_value)| q_value);
            q_values.chain([&mut backup.value]).for_each(|value| *value = &*value / weight);
        }
    }
    Some(stages)
}

/// The nodes that are reachable at each time step before `horizon`.
fn list_layers(graph: &SparseMdp, roots: &[NodeId], horizon: usize) -> Option<Vec<Vec<NodeId>>> {
    let (mut layers, mut layer, mut row_count) = (Vec::new(), roots.to_vec(), 0);
    while layers.len() < horizon && !layer.is_empty() {
        row_count += layer.len();
        if row_count > MAX_STAGE_ROWS {
            return None;
        }
        let edges = layer.iter().flat_map(|&node| graph.edges_from(node));
        let mut next: Vec<NodeId> = edges.map(|edge| edge.target).collect();
        next.sort_unstable();
        next.dedup();
        layers.push(std::mem::replace(&mut layer, next));
    }
    Some(layers)
}

/// The `table` of the stage at `time`, after a sentence that names the stage.
pub(super) fn caption_stage(time: usize, horizon: usize, table: Vec<Step>) -> Vec<Step> {
    let steps_left = format_count(horizon - time, "step");
    [vec![sentence![format!("At time {time}, with {steps_left} left:")]], table].concat()
}

/// One table with the rows of all stages, and a first column for the time.
pub(super) fn join_stage_tables(tables: impl Iterator<Item = (usize, Vec<Step>)>) -> Option<Step> {
    let (mut joined_header, mut joined_rows) = (None, Vec::new());
    for (time, steps) in tables {
        let Some(Step::Table { header, rows }) = steps.into_iter().next() else { continue };
        joined_header = Some([vec![line!["time"]], header].concat());
        joined_rows
            .extend(rows.into_iter().map(|row| [vec![line![time.to_string()]], row].concat()));
    }
    Some(Step::Table { header: joined_header?, rows: joined_rows })
}
