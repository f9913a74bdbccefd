//! Functions from outcomes to the unit interval.

use num_traits::{One, Zero};

use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Number, Relation};
use crate::model::{Stop, SymbolicMap, Value};

/// A function from outcomes to numbers between 0 and 1.
pub struct OutcomeFunction {
    values: SymbolicMap<Number>,
    /// Its value at the outcomes that `values` omits, if it is defined there.
    default: Option<Number>,
}

impl OutcomeFunction {
    /// Reads a table, a constant, or a list of outcomes as its indicator function.
    pub fn from_value(value: &Value, cell: &Cell) -> Result<OutcomeFunction, Stop> {
        let (mut values, zero) = (SymbolicMap::default(), Number::zero());
        let default = match value {
            Value::Number(_) => Some(read_unit_number(value, cell)?),
            Value::List(event) => {
                for outcome in event.iter() {
                    *values.entry(outcome.clone(), cell)? = Number::one();
                }
                Some(zero)
            }
            Value::Table(table) => {
                if let Some((outcome, _)) = table.duplicate_entries().first() {
                    return Err(Stop::invalid(format!(
                        "the key {} is repeated",
                        outcome.to_short_string()
                    )));
                }
                for (outcome, value) in table.iter() {
                    *values.entry(outcome.clone(), cell)? = read_unit_number(value, cell)?;
                }
                table.missing_is_zero().then_some(zero)
            }
            _ => {
                return Err(
                    value.make_type_error("a function (a table, a number or a list of outcomes)")
                );
            }
        };
        Ok(OutcomeFunction { values, default })
    }

    pub(super) fn evaluate_at(&self, outcome: &Value, cell: &Cell) -> Result<Number, Stop> {
        let value = self.values.get(outcome, cell)?.or(self.default.as_ref()).cloned();
        value.ok_or_else(|| {
            Stop::invalid(format!("the function has no value at {}", outcome.to_short_string()))
        })
    }
}

/// `value` as a number that is between 0 and 1 throughout `cell`.
fn read_unit_number(value: &Value, cell: &Cell) -> Result<Number, Stop> {
    let number = value.as_number()?;
    if cell.holds(number, Relation::Less)?
        || cell.compare(number, Relation::Greater, &Number::one())?
    {
        return Err(Diagnostic::new(format!(
            "expected a function value in [0, 1], found {number}"
        ))
        .with_note("an inframeasure defines worst-case expectations only for functions into [0, 1]")
        .into());
    }
    Ok(number.clone())
}
