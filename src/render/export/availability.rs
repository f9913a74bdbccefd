//! Groups the states of a POMDP by their available actions.

use std::collections::BTreeMap;

use super::explicit_model::{ExplicitModel, Transition};
use crate::model::{Budget, Stop, Worklist};

/// For each state, an index that identifies its set of available actions.
///
/// Fails if one history can lead to states with different sets. Otherwise, observing the index
/// gives the agent no information.
pub fn classify_states(model: &ExplicitModel, budget: &Budget) -> Result<Vec<usize>, Stop> {
    let mut action_sets = Worklist::<Vec<usize>>::default();
    let states = model.states.iter();
    let classes = Vec::from_iter(
        states.map(|state| action_sets.insert(state.choices.iter().map(|it| it.action).collect())),
    );
    let transitions = model.iter_choices().flat_map(|(_, choice)| &choice.transitions);
    let mut class_by_observation = BTreeMap::new();
    let observation_determines_class = transitions.chain(&model.starts).all(|transition| {
        let class = classes[transition.target];
        model.states[transition.target].is_terminal()
            || *class_by_observation.entry(transition.observation).or_insert(class) == class
    });
    if !observation_determines_class {
        check_state_pairs(model, &classes, budget)?;
    }
    Ok(classes)
}

/// Checks that every two non-terminal states that one history can reach have equal `classes`.
fn check_state_pairs(
    model: &ExplicitModel,
    classes: &[usize],
    budget: &Budget,
) -> Result<(), Stop> {
    let add_pairs = |pairs: &mut Worklist<_>, lefts: &[Transition], rights: &[Transition]| {
        for left in lefts.iter().filter(|left| !model.states[left.target].is_terminal()) {
            budget.charge_work(10 * rights.len() as u64)?;
            for right in rights.iter().filter(|right| right.observation == left.observation) {
                if pairs.insert_full((left.target, right.target)).1 {
                    budget.charge_memory(100)?;
                }
            }
        }
        Ok::<_, Stop>(())
    };
    let mut pairs = Worklist::default();
    add_pairs(&mut pairs, &model.starts, &model.starts)?;
    while let Some((left_index, right_index)) = pairs.pop() {
        let (left, right) = (&model.states[left_index], &model.states[right_index]);
        if classes[left_index] != classes[right_index] {
            let cause = format!(
                "one history can lead to the hidden states {} and {}, whose available actions differ",
                left.description, right.description
            );
            let help = "make `require` depend only on the observed history";
            return Err(model.make_refusal(&cause, help));
        }
        for (left_choice, right_choice) in left.choices.iter().zip(&right.choices) {
            add_pairs(&mut pairs, &left_choice.transitions, &right_choice.transitions)?;
        }
    }
    Ok(())
}
