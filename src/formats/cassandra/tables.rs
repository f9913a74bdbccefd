//! The entries of `start`, `T`, `O` and `R`.

use rustc_hash::FxHashSet;

use super::Reader;
use super::axis::{Axis, Selector, is_index};
use super::lexer::Lexer;
use super::probabilities::{Entries, ProbabilityTable, Rows};
use crate::diagnostic::{Diagnostic, Span};
use crate::formats::number_literals::{LiteralId, looks_like_a_number};
use crate::formats::text::quote_excerpt;

/// Which table of probabilities an entry writes to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Table {
    Transitions,
    Observations,
}

impl<'a> Reader<'a> {
    /// Reads the rest of a `start` entry.
    pub(super) fn read_start(&mut self, keyword: &'a str) -> Result<(), Diagnostic> {
        self.states.require_declared(keyword)?;
        if self.has_reset {
            return Err(self
                .text
                .make_error(keyword, "`start` must come before a `reset` that uses it"));
        }
        let (include, exclude) = (self.lexer.accept("include"), self.lexer.accept("exclude"));
        self.lexer.expect_colon()?;
        let tokens = self.lexer.take_list()?;
        let entries = match tokens[..] {
            _ if include || exclude => self.read_start_states(keyword, &tokens, exclude)?,
            ["uniform"] => self.make_uniform_row(self.states.count),
            _ if self.is_probability_row(&tokens) => self.read_start_row(keyword, &tokens)?,
            _ => self.read_start_states(keyword, &tokens, false)?,
        };
        self.start = Some((entries, self.text.span(keyword)));
        Ok(())
    }

    /// Integers are state indices, unless they have the form of a row: only zeros and ones, or
    /// with a repeated value.
    fn is_probability_row(&self, tokens: &[&str]) -> bool {
        if tokens.iter().all(|token| is_index(token)) {
            let is_binary = tokens.iter().all(|token| ["0", "1"].contains(token));
            let has_duplicate = tokens.iter().collect::<FxHashSet<_>>().len() < tokens.len();
            has_duplicate
                || (is_binary && tokens.len() > 1)
                || (tokens == ["1"] && self.states.count == 1)
        } else {
            tokens.iter().any(|token| looks_like_a_number(token) && !is_index(token))
        }
    }

    fn read_start_row(&mut self, keyword: &str, tokens: &[&'a str]) -> Result<Entries, Diagnostic> {
        let (found, expected) = (tokens.len(), self.states.count);
        self.states.mark_enumerated();
        let entries = (0..)
            .zip(tokens)
            .map(|(state, token)| Ok((state, self.literals.parse_probability(token)?)));
        let entries = entries.collect::<Result<Entries, Diagnostic>>()?;
        if found != expected {
            let message =
                format!("`start` has {found} probabilities, but there are {expected} states");
            let help = "give a probability for each state, or list states after `start include:`";
            return Err(self.text.make_error(keyword, message).with_help(help));
        }
        Ok(entries)
    }

    fn read_start_states(
        &mut self,
        keyword: &str,
        tokens: &[&str],
        exclude: bool,
    ) -> Result<Entries, Diagnostic> {
        let mut is_possible = vec![exclude; self.states.count];
        for token in tokens {
            let make_wildcard_error =
                || self.text.make_error(token, "`start` takes no wildcard; write `uniform`");
            is_possible
                [self.states.parse_selector(token)?.ok_or_else(make_wildcard_error)? as usize] =
                !exclude;
        }
        let states: Vec<u32> =
            self.states.range(None).filter(|&s| is_possible[s as usize]).collect();
        if states.is_empty() {
            return Err(self.text.make_error(keyword, "`start` excludes every state"));
        }
        let probability = self.literals.add_uniform_probability(states.len());
        Ok(states.into_iter().map(|state| (state, probability)).collect())
    }

    /// The start as given, or else the uniform one.
    pub(super) fn get_start_entries(&mut self) -> (Entries, Span) {
        let span = self.text.span(self.text.end());
        self.start.clone().unwrap_or_else(|| (self.make_uniform_row(self.states.count), span))
    }

    fn make_uniform_row(&mut self, width: usize) -> Entries {
        self.make_constant_row(width, None)
    }

    /// Returns `width` copies of `probability`, which defaults to 1 / `width`.
    fn make_constant_row(&mut self, width: usize, probability: Option<LiteralId>) -> Entries {
        let probability =
            probability.unwrap_or_else(|| self.literals.add_uniform_probability(width));
        let width = if self.literals.is_zero(probability) { 0 } else { width as u32 };
        (0..width).map(|column| (column, probability)).collect()
    }

    /// Reads the rest of a `T` or `O` entry: one probability, a row or a matrix.
    pub(super) fn read_probabilities(
        &mut self,
        table: Table,
        into: &mut ProbabilityTable,
    ) -> Result<(), Diagnostic> {
        let columns = if table == Table::Transitions { &self.states } else { &self.observations };
        let (width, selectors) =
            (columns.count, read_fields(&mut self.lexer, &[&self.actions, &self.states, columns])?);
        let span = self.text.span(self.lexer.peek());
        if selectors.len() < 3 && looks_like_a_number(self.lexer.peek()) {
            columns.mark_enumerated();
            if selectors.len() == 1 {
                self.states.mark_enumerated();
            }
        }
        let actions = self.actions.range(selectors[0]);
        let rows = Rows { actions, states: self.states.range(selectors.get(1).copied().flatten()) };
        let select_state = |state: u32| Rows { states: state..state + 1, ..rows.clone() };
        match selectors[..] {
            [_, _, column] => {
                let probability = self.literals.parse_probability(self.lexer.take_number())?;
                match column {
                    Some(column) => into.set(rows, column, probability, span),
                    None => {
                        into.replace(rows, &self.make_constant_row(width, Some(probability)), span)
                    }
                }
            }
            _ if self.lexer.accept("uniform") => {
                into.replace(rows, &self.make_uniform_row(width), span)
            }
            _ if table == Table::Transitions && self.lexer.accept("reset") => {
                self.has_reset = true;
                into.replace(rows, &self.get_start_entries().0, span)
            }
            [_] if width == self.states.count && self.lexer.accept("identity") => {
                let one = self.literals.add_uniform_probability(1);
                (0..width as u32)
                    .try_for_each(|state| into.replace(select_state(state), &[(state, one)], span))
            }
            [_] => self.states.range(None).try_for_each(|state| {
                let span = self.text.span(self.lexer.peek());
                let row =
                    self.read_row(state as usize * width, width, self.states.count * width)?;
                into.replace(select_state(state), &row, span)
            }),
            _ => into.replace(rows, &self.read_row(0, width, width)?, span),
        }
    }

    /// Reads `width` probabilities, after `read_count` of the entry's `entry_count`.
    fn read_row(
        &mut self,
        read_count: usize,
        width: usize,
        entry_count: usize,
    ) -> Result<Entries, Diagnostic> {
        let mut entries = Entries::new();
        for column in 0..width {
            let token = self.take_entry_number(read_count + column, entry_count)?;
            let probability = self.literals.parse_probability(token)?;
            if !self.literals.is_zero(probability) {
                entries.push((column as u32, probability));
            }
        }
        Ok(entries)
    }

    /// Reads the rest of an `R` entry: a payoff for each value of the omitted fields.
    pub(super) fn read_payoffs(&mut self) -> Result<(), Diagnostic> {
        let is_mdp = self.observations.count == 0;
        let axes = [&self.actions, &self.states, &self.states, &self.observations];
        let selectors = read_fields(&mut self.lexer, &axes[..if is_mdp { 3 } else { 4 }])?;
        if is_mdp && self.lexer.accept(":") && !self.lexer.accept("*") && !self.lexer.accept("0") {
            return Err(self.lexer.make_expected_error("`*`, since an mdp has no observations"));
        }
        axes[selectors.len()..].iter().for_each(|axis| axis.mark_enumerated());
        let counts = axes.map(|axis| axis.count.max(1));
        let entry_count = counts[selectors.len()..].iter().product();
        let mut pattern = [None; 4];
        pattern[..selectors.len()].copy_from_slice(&selectors);
        for read_count in 0..entry_count {
            let mut rest = read_count;
            for field in (selectors.len()..4).rev() {
                pattern[field] = Some((rest % counts[field]) as u32);
                rest /= counts[field];
            }
            let token = self.take_entry_number(read_count, entry_count)?;
            let payoff = self.literals.parse_number(token)?;
            self.payoffs.set(pattern, self.literals.use_value(payoff).clone());
        }
        Ok(())
    }

    fn take_entry_number(
        &mut self,
        read_count: usize,
        entry_count: usize,
    ) -> Result<&'a str, Diagnostic> {
        if entry_count > 1 && self.lexer.is_at_entry_end() {
            let next = self.lexer.peek();
            let message = format!(
                "expected {entry_count} numbers before {}, found {read_count}",
                quote_excerpt(next)
            );
            return Err(self.text.make_error(next, message));
        }
        Ok(self.lexer.take_number())
    }
}

/// Reads the fields of an entry, each after a colon: one at least, and at most one for each axis.
fn read_fields(lexer: &mut Lexer<'_>, axes: &[&Axis<'_>]) -> Result<Vec<Selector>, Diagnostic> {
    let mut selectors = Vec::with_capacity(axes.len());
    while selectors.is_empty() || (selectors.len() < axes.len() && lexer.peek() == ":") {
        lexer.expect_colon()?;
        selectors.push(axes[selectors.len()].parse_selector(lexer.take())?);
    }
    Ok(selectors)
}
