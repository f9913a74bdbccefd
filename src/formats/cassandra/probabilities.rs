//! The tables `T` and `O`, while their entries overwrite each other.

use std::ops::Range;

use super::axis::Axis;
use crate::diagnostic::{Diagnostic, Span};
use crate::formats::limits::MAX_ENTRIES;
use crate::formats::number_literals::{LiteralId, NumberLiterals};
use crate::math::Rational;

/// Columns with their probabilities. A later entry overwrites an earlier one.
pub type Entries = Vec<(u32, LiteralId)>;

/// The rows that an entry selects.
#[derive(Clone)]
pub struct Rows {
    pub actions: Range<u32>,
    pub states: Range<u32>,
}

/// A row for each action and state.
pub struct ProbabilityTable {
    table_name: char,
    states: usize,
    /// Each row, with the span of the last entry that set it.
    rows: Vec<(Entries, Option<Span>)>,
    entry_count: usize,
}

impl ProbabilityTable {
    pub fn new(table_name: char, actions: usize, states: usize) -> ProbabilityTable {
        ProbabilityTable {
            table_name,
            states,
            rows: vec![Default::default(); actions * states],
            entry_count: 0,
        }
    }

    /// Sets whole rows. What `entries` leaves out is 0.
    pub fn replace(
        &mut self,
        rows: Rows,
        entries: &[(u32, LiteralId)],
        span: Span,
    ) -> Result<(), Diagnostic> {
        self.write(rows, entries.len(), span, |row| entries.clone_into(row))
    }

    /// Sets one column of some rows.
    pub fn set(
        &mut self,
        rows: Rows,
        column: u32,
        probability: LiteralId,
        span: Span,
    ) -> Result<(), Diagnostic> {
        self.write(rows, 1, span, |row| row.push((column, probability)))
    }

    /// Each row as a distribution, in the order of the actions and then the states.
    pub fn finish(
        self,
        actions: &Axis<'_>,
        states: &Axis<'_>,
        end: Span,
        literals: &NumberLiterals<'_>,
    ) -> Result<Vec<Vec<(u32, Rational)>>, Diagnostic> {
        let finish = |(index, (mut entries, span)): (usize, (Entries, Option<Span>))| {
            let (action, state) = (index / self.states, index % self.states);
            let name = || {
                format!(
                    "the row `{}: {} : {}`",
                    self.table_name,
                    actions.name(action),
                    states.name(state)
                )
            };
            let missing = || {
                Diagnostic::new(format!("{} is never given, so it sums to 0", name()))
                    .with_span(end)
            };
            entries.reverse();
            entries.sort_by_key(|&(column, _)| column);
            entries.dedup_by_key(|&mut (column, _)| column);
            literals.make_distribution(entries, span.ok_or_else(missing)?, name)
        };
        self.rows.into_iter().enumerate().map(finish).collect()
    }

    fn write(
        &mut self,
        rows: Rows,
        width: usize,
        span: Span,
        change: impl Fn(&mut Entries),
    ) -> Result<(), Diagnostic> {
        self.entry_count += rows.actions.len() * rows.states.len() * width.max(1);
        if self.entry_count > MAX_ENTRIES {
            let message = format!(
                "`{}` sets more probabilities than the limit of {MAX_ENTRIES}",
                self.table_name
            );
            return Err(Diagnostic::new(message).with_span(span));
        }
        for action in rows.actions {
            for state in rows.states.clone() {
                let (entries, last_span) =
                    &mut self.rows[action as usize * self.states + state as usize];
                change(entries);
                *last_span = Some(span);
            }
        }
        Ok(())
    }
}
