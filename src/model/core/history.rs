//! Histories.

use std::fmt;

use super::{Stop, Value};
use crate::diagnostic::Diagnostic;

/// A sequence of actions and observations.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct History {
    /// The observation before the first action, if any.
    pub initial_observation: Option<Value>,
    /// Each action with its observation.
    pub steps: Vec<(Value, Value)>,
}

impl History {
    /// Parses `value` as a list of (action, observation) pairs, optionally after an initial
    /// observation.
    ///
    /// If `has_initial_observation` is `None`, a first item that is not a pair is that observation.
    pub fn from_value(
        value: &Value,
        has_initial_observation: Option<bool>,
    ) -> Result<History, Stop> {
        let Value::List(items) = value else { return Err(value.make_type_error("a history")) };
        let parse_step = |item: &Value| match item {
            Value::Tuple(pair) if pair.len() == 2 => Some((pair[0].clone(), pair[1].clone())),
            _ => None,
        };
        let initial_observation = items
            .first()
            .filter(|first| has_initial_observation.unwrap_or(parse_step(first).is_none()));
        let steps = items[usize::from(initial_observation.is_some())..].iter().map(|item| {
            parse_step(item).ok_or_else(|| {
                Diagnostic::new(format!(
                    "{} is not an (action, observation) pair",
                    item.to_short_string()
                ))
                .with_help("write a history as [(a1, o1), (a2, o2)]")
            })
        });
        Ok(History {
            initial_observation: initial_observation.cloned(),
            steps: steps.collect::<Result<_, _>>()?,
        })
    }

    /// The history as a value of the language.
    pub fn to_value(&self) -> Value {
        let steps = self.steps.iter().map(|(a, o)| Value::tuple([a.clone(), o.clone()]));
        Value::list(self.initial_observation.iter().cloned().chain(steps))
    }

    /// A copy of the history, extended by `action` and `observation`.
    pub fn with_step(&self, action: Value, observation: Value) -> History {
        let mut extended = self.clone();
        extended.steps.push((action, observation));
        extended
    }

    /// The error for conditioning on this history when its probability is 0.
    pub fn make_zero_probability_error(&self) -> Stop {
        let history = self.to_value().to_short_string();
        Stop::invalid(format!("cannot condition on the history {history}: its probability is 0"))
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_value().fmt(f)
    }
}
