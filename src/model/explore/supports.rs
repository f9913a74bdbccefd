//! Supports: the sets of states of a game that one history leaves possible.

use super::{AdversaryChoice, RootChoice};
use crate::math::Cell;
use crate::model::core::{Stop, SymbolicMap, Value};

/// For each observation of `choices`, the successor states that it leaves possible.
pub fn list_successor_supports<'c>(
    choices: impl IntoIterator<Item = &'c AdversaryChoice>,
    cell: &Cell,
) -> Result<SymbolicMap<Vec<u32>>, Stop> {
    let successors = choices.into_iter().flat_map(|choice| &choice.successors);
    group_by_observation(
        successors.map(|successor| (successor.observation.clone(), successor.next)),
        cell,
    )
}

/// For each list of an initial observation in `choices`, the initial states that it leaves possible.
pub fn list_initial_supports(
    choices: &[RootChoice],
    cell: &Cell,
) -> Result<SymbolicMap<Vec<u32>>, Stop> {
    let roots = choices.iter().flat_map(|choice| &choice.roots);
    group_by_observation(
        roots.map(|(root, _)| (Value::list(root.observation.clone()), root.node.into())),
        cell,
    )
}

/// For each observation in `pairs`, the distinct states that are paired with it, in ascending order.
fn group_by_observation(
    pairs: impl IntoIterator<Item = (Value, u32)>,
    cell: &Cell,
) -> Result<SymbolicMap<Vec<u32>>, Stop> {
    let mut supports = SymbolicMap::<Vec<u32>>::default();
    for (observation, state) in pairs {
        let states = supports.entry(observation, cell)?;
        if let Err(index) = states.binary_search(&state) {
            states.insert(index, state);
        }
    }
    Ok(supports)
}
