//! Policies that are functions of the state and the time: `stationary` and `markov`.

use std::any::Any;

use super::Controller;
use super::built_in_policies::{list_decisions, read_action_distribution, read_time};
use crate::math::{Cell, Number, Relation};
use crate::model::core::{Context, Decision, Policy, Stop, SymbolicMap, Value, View, Weighted};

/// The action distribution at each time in one state. The last entry repeats.
type ActionSchedule = Vec<Weighted<Value>>;

/// A policy that looks its action up by the state and the number of steps taken.
pub struct MarkovPolicy {
    schedules: SymbolicMap<ActionSchedule>,
    /// The time after which no schedule changes.
    last_time: usize,
    /// Whether an unlisted state takes the first available action. Otherwise it is an error.
    has_default_action: bool,
    /// For the result of a query, the only state in which its model starts.
    pub initial_state: Option<Value>,
    /// The same policy as a finite-state controller, for display.
    pub controller: Option<Controller>,
}

impl MarkovPolicy {
    /// `stationary({state: choice})`, where a choice is an action or a distribution.
    pub fn new_stationary(table: &Value, cell: &Cell) -> Result<MarkovPolicy, Stop> {
        let read_schedule = |choice: &Value| Ok(vec![read_action_distribution(choice, cell)?]);
        MarkovPolicy::from_table(table, read_schedule, false, cell)
    }

    /// `markov({state: choice or [choice at time 0, choice at time 1, ...]})`.
    pub fn new(table: &Value, cell: &Cell) -> Result<MarkovPolicy, Stop> {
        let read_schedule = |entry: &Value| match entry {
            Value::List(choices) if choices.is_empty() => {
                Err(Stop::invalid("the list of actions for a state is empty"))
            }
            Value::List(choices) => {
                choices.iter().map(|choice| read_action_distribution(choice, cell)).collect()
            }
            choice => Ok(vec![read_action_distribution(choice, cell)?]),
        };
        MarkovPolicy::from_table(table, read_schedule, true, cell)
    }

    fn from_table(
        table: &Value,
        read_schedule: impl Fn(&Value) -> Result<ActionSchedule, Stop>,
        has_default_action: bool,
        cell: &Cell,
    ) -> Result<MarkovPolicy, Stop> {
        let Value::Table(entries) = table else { return Err(table.make_type_error("a table")) };
        if let Some((state, _)) = entries.duplicate_entries().first() {
            return Err(Stop::invalid(format!("the state {state} is listed twice")));
        }
        let mut schedules = SymbolicMap::<ActionSchedule>::default();
        for (state, entry) in entries.iter() {
            *schedules.entry(state.clone(), cell)? = read_schedule(entry)?;
        }
        let last_time = schedules.iter().map(|(_, schedule)| schedule.len() - 1).max().unwrap_or(0);
        Ok(MarkovPolicy {
            schedules,
            last_time,
            has_default_action,
            initial_state: None,
            controller: None,
        })
    }

    /// `Some(false)` if the policies differ in a state that both list, `Some(true)` if they list
    /// the same states and never differ there, and otherwise `None`.
    pub fn compare_actions(&self, other: &MarkovPolicy, cell: &Cell) -> Result<Option<bool>, Stop> {
        let mut has_same_states = self.schedules.len() == other.schedules.len();
        for (state, schedule) in self.schedules.iter() {
            let Some(other_schedule) = other.schedules.get(state, cell)? else {
                has_same_states = false;
                continue;
            };
            for time in 0..schedule.len().max(other_schedule.len()) {
                if !is_same_distribution(
                    get_distribution_at(schedule, time),
                    get_distribution_at(other_schedule, time),
                    cell,
                )? {
                    return Ok(Some(false));
                }
            }
        }
        Ok(has_same_states.then_some(true))
    }
}

fn get_distribution_at(schedule: &ActionSchedule, time: usize) -> &Weighted<Value> {
    &schedule[time.min(schedule.len() - 1)]
}

/// Both distributions sum to 1, so it suffices to compare them on the support of `left`.
fn is_same_distribution(
    left: &Weighted<Value>,
    right: &Weighted<Value>,
    cell: &Cell,
) -> Result<bool, Stop> {
    for (action, probability) in left {
        let matching = right.iter().filter(|(other_action, _)| other_action == action);
        let other_probability: Number = matching.map(|(_, probability)| probability).sum();
        if !cell.compare(probability, Relation::Equal, &other_probability)? {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Policy for MarkovPolicy {
    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let (state, time) = (view.get_state()?, read_time(memory)?);
        let next_memory = Value::from((time + 1).min(self.last_time));
        match self.schedules.get(state, context.cell)? {
            Some(schedule) => Ok(list_decisions(get_distribution_at(schedule, time), &next_memory)),
            None if self.has_default_action => {
                Ok(list_decisions(&[(view.get_first_available()?, 1.into())], &next_memory))
            }
            None => Err(Stop::invalid(format!("the policy has no action for {state}"))),
        }
    }

    fn has_memory(&self) -> bool {
        self.last_time > 0
    }

    fn reads_available(&self) -> bool {
        self.has_default_action
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn compare_state_tables(&self, other: &dyn Policy, cell: &Cell) -> Result<Option<bool>, Stop> {
        other.as_markov().map_or(Ok(None), |other| self.compare_actions(other, cell))
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}
