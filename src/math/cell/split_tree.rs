//! Records the parent of each split cell, so that a complete set of siblings can be merged into it.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Cell, Split};

/// The maximum recorded depth of the split tree. Dropping a cell recurses through its ancestors.
const MAX_SPLIT_DEPTH: usize = 64;

/// The split that produced a cell.
pub(super) struct SplitRecord {
    parent: Cell,
    part_count: usize,
    depth: usize,
}

impl Split {
    /// The parts of this split, each with `parent`, the cell that was split, recorded as its
    /// parent.
    pub fn into_parts_of(self, parent: &Cell) -> Vec<Cell> {
        let depth = parent.split_record().map_or(0, |record| record.depth + 1);
        if depth < MAX_SPLIT_DEPTH {
            let record =
                Arc::new(SplitRecord { parent: parent.clone(), part_count: self.0.len(), depth });
            self.0.iter().for_each(|part| _ = part.data.split_record.set(record.clone()));
        }
        self.0
    }
}

impl Cell {
    fn split_record(&self) -> Option<&Arc<SplitRecord>> {
        self.data.split_record.get()
    }

    /// The same union as the distinct `cells`, with each complete set of siblings replaced by its
    /// parent.
    pub fn merge_siblings(cells: &[Cell]) -> Vec<Cell> {
        let mut cells = cells.to_vec();
        loop {
            let mut sibling_groups = IndexMap::<_, Vec<Cell>>::new();
            for cell in &cells {
                sibling_groups
                    .entry(cell.split_record().map(Arc::as_ptr))
                    .or_default()
                    .push(cell.clone());
            }
            let merge = |siblings: Vec<Cell>| match siblings[0].split_record() {
                Some(record) if record.part_count == siblings.len() => vec![record.parent.clone()],
                _ => siblings,
            };
            let merged: Vec<Cell> = sibling_groups.into_values().flat_map(merge).collect();
            if merged.len() == cells.len() {
                return merged;
            }
            cells = merged;
        }
    }
}
