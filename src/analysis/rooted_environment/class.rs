//! Reads classes and priors of environments.

use indexmap::IndexSet;

use crate::math::{Cell, Number};
use crate::model::{Stop, Value, Weighted, read_distribution};

/// The members of the class `value`, which must not be empty.
pub fn read_class(value: &Value) -> Result<&[Value], Stop> {
    match value {
        Value::List(members) if members.is_empty() => Err(Stop::invalid("the class is empty")),
        Value::List(members) => Ok(members),
        _ => Err(value.make_type_error("a class (a list of environments)")),
    }
}

/// The members to which the prior `value` gives a positive weight throughout `cell`.
pub fn read_prior(value: &Value, cell: &Cell) -> Result<Weighted<Value>, Stop> {
    let Value::Table(table) = value else {
        return Err(value.make_type_error("a prior (a distribution over environments)"));
    };
    if table.is_empty() {
        return Err(Stop::invalid("the prior is empty"));
    }
    match table.iter().find(|(member, _)| !matches!(member, Value::Object(_))) {
        Some((member, _)) => Err(member.make_type_error("an environment")),
        None => read_distribution(value, cell),
    }
}

/// The distinct models of a class, or those to which a prior gives a positive weight.
pub struct ModelClass {
    pub models: Vec<Value>,
    /// The weight of each model, if they came from a prior.
    pub prior: Option<Vec<Number>>,
}

impl ModelClass {
    /// Reads the class or prior `value`.
    pub fn from_value(value: &Value, cell: &Cell) -> Result<ModelClass, Stop> {
        if let Value::Table(_) = value {
            let (models, weights) = read_prior(value, cell)?.into_iter().unzip();
            return Ok(ModelClass { models, prior: Some(weights) });
        }
        let distinct: IndexSet<&Value> = read_class(value)?.iter().collect();
        Ok(ModelClass { models: distinct.into_iter().cloned().collect(), prior: None })
    }
}
