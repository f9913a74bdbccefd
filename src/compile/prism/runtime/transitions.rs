//! The enabled commands of one state, and the outcomes of their synchronised combinations.

use std::ops::Range;

use num_traits::{One, Zero};
use smallvec::SmallVec;

use super::expression_table::Frame;
use super::instance::PrismInstance;
use crate::math::Number;
use crate::model::{Stop, check_probability_sum, is_positive_probability};

/// The variables of a state.
pub type IntegerState = SmallVec<[i64; 32]>;
/// Indices of commands, in ascending order.
pub type CommandList = SmallVec<[u32; 32]>;

/// The enabled commands of an action label, with at least one in each participant. Each selection
/// of one command from each participant is a choice.
pub struct EnabledLabel<'a> {
    pub label: usize,
    commands: &'a [u32],
    /// The number of choices, which saturates.
    pub choice_count: usize,
}

/// The updates of the commands of an [`EnabledLabel`], evaluated in one state.
#[derive(Default)]
pub struct EvaluatedLabel {
    /// For each participant, its entries in `commands`.
    participants: SmallVec<[Range<usize>; 8]>,
    /// For each command, its entries in `updates`.
    commands: SmallVec<[Range<usize>; 8]>,
    /// For each update of positive probability, that probability and its entries in `assignments`.
    updates: Vec<(Number, Range<usize>)>,
    assignments: SmallVec<[(usize, i64); 32]>,
}

impl PrismInstance {
    /// The commands whose guards hold in `state`, which `frame` has loaded. If `label` is given,
    /// the other labels' guards are not evaluated.
    pub(super) fn list_enabled_commands(
        &self,
        state: &[i64],
        label: Option<usize>,
        frame: &mut Frame<'_>,
    ) -> Result<CommandList, Stop> {
        let (mut candidates, mut enabled) = (CommandList::new(), CommandList::new());
        let work =
            self.guard_index.find_candidates(state, &mut |it| candidates.extend_from_slice(it));
        frame.context.budget.charge_work(work)?;
        for command in candidates {
            let index = command as usize;
            if label.is_none_or(|label| self.definition.commands[index].label == label)
                && frame.evaluate(self.commands[index].guard)?.as_bool()?
            {
                enabled.push(command);
            }
        }
        enabled.sort_unstable();
        Ok(enabled)
    }

    /// The labels that have a choice among the `enabled` commands, in ascending order.
    pub(super) fn iter_enabled_labels<'a>(
        &'a self,
        enabled: &'a [u32],
    ) -> impl Iterator<Item = EnabledLabel<'a>> {
        let get_label = |command: &u32| self.definition.commands[*command as usize].label;
        let groups = enabled.chunk_by(move |left, right| get_label(left) == get_label(right));
        groups.filter_map(move |commands| {
            let label = get_label(&commands[0]);
            let (participant_count, choice_count) =
                self.split_participants(commands).fold((0, 1usize), |(count, product), it| {
                    (count + 1, product.saturating_mul(it.len()))
                });
            (participant_count == self.definition.action_labels[label].command_counts.len())
                .then_some(EnabledLabel { label, commands, choice_count })
        })
    }

    fn split_participants<'a>(&'a self, commands: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
        let get_participant =
            |command: &u32| self.definition.commands[*command as usize].participant;
        commands.chunk_by(move |left, right| get_participant(left) == get_participant(right))
    }

    /// Replaces the contents of `evaluated` by the updates of `label`, in the state of `frame`.
    pub(super) fn evaluate_label(
        &self,
        label: &EnabledLabel<'_>,
        frame: &mut Frame<'_>,
        evaluated: &mut EvaluatedLabel,
    ) -> Result<(), Stop> {
        evaluated.participants.clear();
        evaluated.commands.clear();
        evaluated.updates.clear();
        evaluated.assignments.clear();
        for commands in self.split_participants(label.commands) {
            let start = evaluated.commands.len();
            for &command in commands {
                let span = self.definition.commands[command as usize].span;
                self.evaluate_command(command as usize, frame, evaluated)
                    .map_err(|error| error.with_span(span))?;
            }
            evaluated.participants.push(start..evaluated.commands.len());
        }
        Ok(())
    }

    /// An update of probability 0 is no transition, so its assignments are not evaluated.
    fn evaluate_command(
        &self,
        command: usize,
        frame: &mut Frame<'_>,
        evaluated: &mut EvaluatedLabel,
    ) -> Result<(), Stop> {
        let (code, updates) = (&self.commands[command], &self.definition.commands[command].updates);
        let (first_update, mut sum, cell) =
            (evaluated.updates.len(), Number::zero(), frame.context.cell);
        for (update, &expression) in updates.iter().zip(&code.updates) {
            frame.context.budget.charge_work(4 + 2 * update.assignments.len() as u64)?;
            let probability = frame.evaluate(expression)?.as_number()?.clone();
            if !code.is_prevalidated {
                sum += &probability;
                let is_positive = is_positive_probability(&probability, cell);
                if !is_positive.map_err(|error| error.with_span(update.probability.span))? {
                    continue;
                }
            }
            let first_assignment = evaluated.assignments.len();
            for (index, (slot, node)) in (expression + 1..).zip(&update.assignments) {
                let value = self.check_range(*slot, &frame.evaluate(index)?, node.span)?;
                evaluated.assignments.push((*slot, value));
            }
            evaluated.updates.push((probability, first_assignment..evaluated.assignments.len()));
        }
        evaluated.commands.push(first_update..evaluated.updates.len());
        if code.is_prevalidated { Ok(()) } else { check_probability_sum(&sum, updates.len(), cell) }
    }
}

impl EvaluatedLabel {
    /// Calls `visit` with the probability and the successor of each outcome of the choice with the
    /// index `ordinal` in `state`.
    #[inline]
    pub fn visit_outcomes(
        &self,
        ordinal: usize,
        state: &[i64],
        mut visit: impl FnMut(Number, &[i64]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let commands = select_digits(ordinal, &self.participants);
        let updates: SmallVec<[Range<usize>; 8]> =
            commands.map(|it| self.commands[it].clone()).collect();
        let outcome_count = updates.iter().fold(1usize, |count, it| count.saturating_mul(it.len()));
        let mut next = IntegerState::from_slice(state);
        for outcome in 0..outcome_count {
            next.copy_from_slice(state);
            let mut product = Number::one();
            for update in select_digits(outcome, &updates) {
                let (probability, assignments) = &self.updates[update];
                if product.is_one() {
                    product = probability.clone();
                } else if !probability.is_one() {
                    product *= probability;
                }
                self.assignments[assignments.clone()]
                    .iter()
                    .for_each(|&(slot, it)| next[slot] = it);
            }
            visit(product, &next)?;
        }
        Ok(())
    }
}

/// The combination with this `index` of one element from each of `ranges`. The first varies fastest.
#[inline]
fn select_digits(mut index: usize, ranges: &[Range<usize>]) -> impl Iterator<Item = usize> {
    ranges.iter().map(move |range| {
        if index == 0 || range.len() == 1 {
            return range.start;
        }
        let digit = index % range.len();
        index /= range.len();
        range.start + digit
    })
}
