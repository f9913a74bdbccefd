//! The domain of a variable.

use std::fmt;

use crate::compile::interpreter::Interpreter;
use crate::compile::ir::{IrNode, Op};
use crate::math::{Cell, Rational};
use crate::model::{Stop, SymbolicMap, Value};

/// The set of allowed values. A range is stored by its endpoints, so its length is unlimited.
pub enum VariableDomain {
    Range(Rational, Rational),
    Enumerated(SymbolicMap<()>),
}

impl VariableDomain {
    pub fn new(
        node: &IrNode,
        interpreter: &mut Interpreter<'_>,
        cell: &Cell,
    ) -> Result<VariableDomain, Stop> {
        if let (Op::Range, [first, last]) = (&node.op, &node.operands[..]) {
            return interpreter
                .evaluate_endpoints(first, last)
                .map(|(first, last)| VariableDomain::Range(first, last));
        }
        let mut members = SymbolicMap::default();
        for member in interpreter.evaluate(node)?.as_list()? {
            members.entry(member.clone(), cell)?;
        }
        Ok(VariableDomain::Enumerated(members))
    }

    #[inline]
    pub fn contains(&self, value: &Value, cell: &Cell) -> Result<bool, Stop> {
        Ok(match (self, value) {
            (VariableDomain::Range(first, last), Value::Number(number)) => number
                .as_rational()
                .is_some_and(|number| number.is_integer() && first <= number && number <= last),
            (VariableDomain::Range(..), _) => false,
            (VariableDomain::Enumerated(members), _) => members.contains_key(value, cell)?,
        })
    }
}

impl fmt::Display for VariableDomain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            VariableDomain::Range(first, last) => write!(f, "{first}..{last}"),
            VariableDomain::Enumerated(members) => f.write_str(
                &Value::list(members.iter().map(|(member, ())| member.clone())).to_short_string(),
            ),
        }
    }
}
