//! Cassandra's format for POMDPs and MDPs.

mod axis;
mod lexer;
mod names;
mod payoffs;
mod probabilities;
mod tables;

use num_traits::One;

use super::ImportedModel;
use super::limits::MAX_ROWS;
use super::number_literals::{NumberLiterals, looks_like_a_number};
use super::tabular::{Dynamics, Tabular, Transition};
use super::text::Text;
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Rational;
use crate::model::{Objective, Sense, SymbolTable};
use axis::Axis;
use lexer::Lexer;
use payoffs::Payoffs;
use probabilities::{Entries, ProbabilityTable};
use tables::Table;

/// The parser state, apart from the tables `T` and `O`.
struct Reader<'a> {
    text: Text<'a>,
    lexer: Lexer<'a>,
    literals: NumberLiterals<'a>,
    discount: Option<Rational>,
    sense: Option<Sense>,
    states: Axis<'a>,
    actions: Axis<'a>,
    observations: Axis<'a>,
    start: Option<(Entries, Span)>,
    has_reset: bool,
    payoffs: Payoffs,
}

/// Reads a `.pomdp` or `.mdp` file.
pub fn read(text: Text<'_>, symbols: &mut SymbolTable) -> Result<ImportedModel, Diagnostic> {
    let mut reader = Reader {
        text,
        lexer: Lexer::new(text),
        literals: NumberLiterals::new(text, Lexer::new(text).into_tokens()),
        discount: None,
        sense: None,
        states: Axis::new("states", text),
        actions: Axis::new("actions", text),
        observations: Axis::new("observations", text),
        start: None,
        has_reset: false,
        payoffs: Payoffs::default(),
    };
    reader.read_preamble()?;
    let dynamics = reader.read_dynamics()?;
    let (start, span) = reader.get_start_entries();
    let start = reader.literals.make_distribution(start, span, || "the row `start`".to_owned())?;
    let model = Tabular {
        states: reader.states.values(symbols).into_iter().collect(),
        actions: reader.actions.values(symbols),
        observations: reader.observations.values(symbols),
        start: Some(start),
        dynamics,
        assumptions: reader.literals.list_assumptions(),
        file: Some(text.file),
    };
    let mut objective = Objective::new(reader.sense.unwrap_or(Sense::Reward));
    objective.discount = reader.discount.unwrap_or_else(Rational::one).into();
    Ok(model.with_objective(objective))
}

impl<'a> Reader<'a> {
    /// Reads the entries before the first of `T`, `O` or `R`.
    fn read_preamble(&mut self) -> Result<(), Diagnostic> {
        while !["T", "O", "R", ""].contains(&self.lexer.peek()) {
            let keyword = self.lexer.take();
            let axis = match keyword {
                "states" => &mut self.states,
                "actions" => &mut self.actions,
                "observations" => &mut self.observations,
                _ => {
                    self.read_setting(keyword)?;
                    continue;
                }
            };
            self.lexer.expect_colon()?;
            axis.declare(keyword, &self.lexer.take_list()?)?;
            if self.states.count * self.actions.count > MAX_ROWS {
                let message =
                    format!("the number of state-action pairs exceeds the limit of {MAX_ROWS}");
                return Err(self.text.make_error(keyword, message));
            }
        }
        self.states.require_declared(self.lexer.peek())?;
        self.actions.require_declared(self.lexer.peek())
    }

    /// Reads `start`, `discount` or `values`, which may appear anywhere.
    fn read_setting(&mut self, keyword: &'a str) -> Result<(), Diagnostic> {
        match keyword {
            "start" => self.read_start(keyword)?,
            "discount" => {
                self.lexer.expect_colon()?;
                let discount = self.literals.parse_discount(self.lexer.take_number())?;
                store_setting(self.text, keyword, &mut self.discount, discount)?;
            }
            "values" => {
                self.lexer.expect_colon()?;
                let sense = match self.lexer.peek() {
                    "reward" | "rewards" => Sense::Reward,
                    "cost" | "costs" => Sense::Loss,
                    _ => return Err(self.lexer.make_expected_error("`reward` or `cost`")),
                };
                self.lexer.take();
                store_setting(self.text, keyword, &mut self.sense, sense)?;
            }
            _ if looks_like_a_number(keyword) => {
                return Err(self.text.make_error(keyword, "the entry has too many numbers"));
            }
            _ => return Err(self.lexer.make_keyword_error(keyword)),
        }
        Ok(())
    }

    /// Reads the entries after the preamble.
    fn read_dynamics(&mut self) -> Result<FactoredDynamics, Diagnostic> {
        let (actions, states) = (self.actions.count, self.states.count);
        let mut transitions = ProbabilityTable::new('T', actions, states);
        let observing = if self.observations.count == 0 { 0 } else { actions };
        let mut observations = ProbabilityTable::new('O', observing, states);
        loop {
            match self.lexer.take() {
                "" => break,
                "T" => self.read_probabilities(Table::Transitions, &mut transitions)?,
                keyword @ "O" => {
                    self.observations.require_declared(keyword)?;
                    self.read_probabilities(Table::Observations, &mut observations)?;
                }
                "R" => self.read_payoffs()?,
                keyword @ ("states" | "actions" | "observations") => {
                    let message = format!("`{keyword}:` must come before `T`, `O` and `R`");
                    return Err(self.text.make_error(keyword, message));
                }
                keyword => self.read_setting(keyword)?,
            }
        }
        for axis in [&self.states, &self.actions, &self.observations] {
            axis.check_usage()?;
        }
        let end = self.text.span(self.text.end());
        let finish = |table: ProbabilityTable| {
            table.finish(&self.actions, &self.states, end, &self.literals)
        };
        Ok(FactoredDynamics {
            states,
            transitions: finish(transitions)?,
            observations: finish(observations)?,
            payoffs: std::mem::take(&mut self.payoffs),
        })
    }
}

/// Stores the `value` of the entry `keyword` in `setting`, unless that holds a different value.
fn store_setting<T: PartialEq>(
    text: Text<'_>,
    keyword: &str,
    setting: &mut Option<T>,
    value: T,
) -> Result<(), Diagnostic> {
    if setting.as_ref().is_some_and(|previous| *previous != value) {
        let message = format!("`{keyword}:` is given twice, with different values");
        return Err(text.make_error(keyword, message));
    }
    *setting = Some(value);
    Ok(())
}

/// A step draws the next state, and then an observation given that state.
struct FactoredDynamics {
    states: usize,
    transitions: Vec<Vec<(u32, Rational)>>,
    /// Empty in an mdp.
    observations: Vec<Vec<(u32, Rational)>>,
    payoffs: Payoffs,
}

impl Dynamics for FactoredDynamics {
    fn get_transitions(&self, state: usize, action: usize) -> impl Iterator<Item = Transition> {
        let first_row = action * self.states;
        self.transitions[first_row + state].iter().flat_map(
            move |(next, transition_probability)| {
                let row = self.observations.get(first_row + *next as usize);
                let observed = row
                    .into_iter()
                    .flatten()
                    .map(|(observed, probability)| (Some(*observed), probability.clone()));
                let unobserved = row.is_none().then(|| (None, Rational::one()));
                observed.chain(unobserved).map(move |(observation, observation_probability)| {
                    Transition {
                        probability: transition_probability * observation_probability,
                        payoff: self.payoffs.get([
                            action as u32,
                            state as u32,
                            *next,
                            observation.unwrap_or(0),
                        ]),
                        observation,
                        next: *next,
                        is_terminal: false,
                    }
                })
            },
        )
    }

    fn payoffs(&self) -> impl Iterator<Item = &Rational> {
        self.payoffs.iter_values()
    }

    fn has_unavailable_actions(&self) -> bool {
        false
    }
}
