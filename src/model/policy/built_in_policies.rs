//! The open-loop policies `new_always` and `new_sequence`.

use num_traits::One;

use crate::math::{Cell, Number};
use crate::model::core::{
    Context, Decision, Policy, Stop, Value, View, Weighted, read_distribution,
};

/// A policy with one action distribution for each time. The last one repeats.
pub struct BuiltInPolicy(Vec<Weighted<Value>>);

impl BuiltInPolicy {
    /// `always(action or distribution)`.
    pub fn new_always(choice: &Value, cell: &Cell) -> Result<BuiltInPolicy, Stop> {
        Ok(BuiltInPolicy(vec![read_action_distribution(choice, cell)?]))
    }

    /// `sequence([a1, a2, ...])`.
    pub fn new_sequence(choices: &Value, cell: &Cell) -> Result<BuiltInPolicy, Stop> {
        match choices.as_list()? {
            [] => Err(Stop::invalid("the sequence of actions is empty")),
            choices => {
                let steps = choices.iter().map(|choice| read_action_distribution(choice, cell));
                Ok(BuiltInPolicy(steps.collect::<Result<_, _>>()?))
            }
        }
    }
}

/// Reads `choice` as a distribution if it is a table, and otherwise as one action.
pub(super) fn read_action_distribution(
    choice: &Value,
    cell: &Cell,
) -> Result<Weighted<Value>, Stop> {
    match choice {
        Value::Table(_) => read_distribution(choice, cell),
        action => Ok(vec![(action.clone(), Number::one())]),
    }
}

/// Reads a `memory` that counts steps.
pub(super) fn read_time(memory: &Value) -> Result<usize, Stop> {
    Ok(memory.as_number()?.to_i64().map_or(0, |time| time as usize))
}

/// One decision for each action of `actions`, each of which leaves `next_memory`.
pub(super) fn list_decisions(actions: &[(Value, Number)], next_memory: &Value) -> Vec<Decision> {
    let make_decision = |(action, probability): &(Value, Number)| Decision {
        chance: probability.clone(),
        action: action.clone(),
        memory: next_memory.clone(),
    };
    actions.iter().map(make_decision).collect()
}

impl Policy for BuiltInPolicy {
    fn act(&self, memory: &Value, _: &View<'_>, _: &Context<'_>) -> Result<Vec<Decision>, Stop> {
        let time = read_time(memory)?;
        Ok(list_decisions(&self.0[time], &(time + 1).min(self.0.len() - 1).into()))
    }

    fn has_memory(&self) -> bool {
        self.0.len() > 1
    }

    fn reads_available(&self) -> bool {
        false
    }

    fn is_prevalidated(&self) -> bool {
        true
    }
}
