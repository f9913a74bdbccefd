//! The actions of a PRISM model.
//!
//! A state may have several choices with one label `a`. The first is the action `a`, and the others
//! are `(a, 2)`, `(a, 3)` and so on. A `dtmc` is a Markov chain.

use std::ops::Range;

use crate::compile::prism::definition::{ModelDefinition, UNLABELED};
use crate::model::{SparseMdp, Stop, Value, get_chain_action};
use crate::syntax::prism::tree::ModelType;

/// The default limit on the synchronised choices of one label in one state.
const MAX_SYNCHRONIZED_CHOICES: usize = 1024;

pub struct ActionList {
    pub actions: Vec<Value>,
    /// For each label, the indices of its actions.
    ranges: Vec<Range<usize>>,
}

impl ActionList {
    /// The list with `counts[label]` actions for each label.
    fn from_counts(
        definition: &ModelDefinition,
        counts: impl Iterator<Item = usize>,
    ) -> ActionList {
        let (mut actions, mut ranges) = (Vec::new(), Vec::new());
        for (label, count) in definition.action_labels.iter().zip(counts) {
            ranges.push(actions.len()..actions.len() + count);
            actions.extend((1..=count).map(|ordinal| match ordinal {
                _ if definition.model_type == ModelType::Dtmc => get_chain_action(),
                1 => label.symbol.clone(),
                _ => Value::tuple([label.symbol.clone(), ordinal.into()]),
            }));
        }
        ActionList { actions, ranges }
    }

    /// The list with an action for every combination of commands, up to a limit that scales with
    /// `budget_multiplier`.
    pub fn from_commands(definition: &ModelDefinition, budget_multiplier: u64) -> ActionList {
        let limit = MAX_SYNCHRONIZED_CHOICES * budget_multiplier.min(1024) as usize;
        let counts = definition.action_labels.iter().enumerate().map(|(index, label)| {
            let counts = label.command_counts.iter().copied();
            let product = counts.clone().fold(1, usize::saturating_mul);
            match definition.model_type {
                ModelType::Dtmc => usize::from(index == UNLABELED),
                _ => product.clamp(1, limit.max(counts.sum())),
            }
        });
        ActionList::from_counts(definition, counts)
    }

    /// Removes the actions that no node of `graph` has, except the first of a label with commands.
    /// If `graph` has a frontier, some of them are kept for the unexplored states.
    pub fn retain_used(&self, definition: &ModelDefinition, graph: &SparseMdp) -> ActionList {
        let mut is_used = vec![false; self.actions.len()];
        graph.all_choices().for_each(|it| is_used[graph.choice(it).action as usize] = true);
        let counts = self.ranges.iter().zip(&definition.action_labels).map(|(range, label)| {
            let used_count = range.clone().filter(|&action| is_used[action]).count();
            let minimum = match graph.is_fully_explored() {
                true => usize::from(label.command_counts != [0]),
                false => 2 * used_count + 8,
            };
            used_count.max(minimum).min(range.len())
        });
        ActionList::from_counts(definition, counts)
    }

    /// The label of `action`, and its index among that label's actions.
    pub fn split_action(&self, action: usize) -> (usize, usize) {
        let label = self.ranges.partition_point(|range| range.end <= action);
        (label, action - self.ranges[label].start)
    }

    /// The first action of `label`. Fails unless the label has at least `choice_count` actions.
    #[inline]
    pub fn get_first_action(
        &self,
        definition: &ModelDefinition,
        label: usize,
        choice_count: usize,
    ) -> Result<usize, Stop> {
        let range = &self.ranges[label];
        if choice_count <= range.len() {
            return Ok(range.start);
        }
        Err(Stop::undecided(format!(
            "a state has {choice_count} choices with the label {}, but the model's list of actions \
             has only {}",
            definition.action_labels[label].symbol,
            range.len()
        )))
    }
}
