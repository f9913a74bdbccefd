//! Values that may contain unevaluated queries, and the operations of the language on them.

use std::rc::Rc;

use num_traits::{One, Zero};

use super::formula::{Formula, Junction, Operation, Order, Term};
use crate::compile::BuiltIn;
use crate::compile::ir::DecimalLiteral;
use crate::math::{Comparator, Rational, Relation};
use crate::model::{Stop, Value};
use crate::syntax::tree::Operator;

/// The maximum exponent of a power of a query's result.
const MAX_EXPONENT: i64 = 64;

#[derive(Clone)]
pub enum Symbolic {
    Known(Value),
    Number(Term),
    Bool(Formula),
    /// A list or a tuple.
    List(Vec<Symbolic>),
    Table(Vec<(Value, Symbolic)>),
    /// The list of those values whose condition holds, such as the optimal actions.
    Selection(Vec<(Value, Formula)>),
}

pub fn make_unsupported_error(description: &str) -> Stop {
    Stop::undecided(format!("the Lean definitions do not cover {description}"))
}

impl Symbolic {
    pub fn as_known(&self) -> Option<&Value> {
        match self {
            Symbolic::Known(value) => Some(value),
            _ => None,
        }
    }

    /// The value, which must not depend on a query. `role` describes it in the error.
    pub fn into_known(self, role: &str) -> Result<Value, Stop> {
        self.as_known().cloned().ok_or_else(|| {
            make_unsupported_error(&format!("{role} that depends on a query or on a parameter"))
        })
    }

    pub fn into_term(self) -> Result<Term, Stop> {
        match self {
            Symbolic::Number(term) => Ok(term),
            Symbolic::Known(Value::Number(number)) => Term::from_number(&number),
            _ => Err(make_unsupported_error("an operand that is not a rational number")),
        }
    }

    pub fn into_items(self) -> Result<Vec<Symbolic>, Stop> {
        match self {
            Symbolic::List(items) => Ok(items),
            Symbolic::Known(Value::List(items) | Value::Tuple(items)) => {
                Ok(items.iter().cloned().map(Symbolic::Known).collect())
            }
            Symbolic::Known(Value::Table(table)) => {
                Ok(table.iter().map(|(key, _)| Symbolic::Known(key.clone())).collect())
            }
            _ => Err(make_unsupported_error("a loop over the result of a query")),
        }
    }

    pub fn negate_bool(self) -> Result<Symbolic, Stop> {
        match self {
            Symbolic::Bool(formula) => Ok(Symbolic::Bool(Formula::Not(formula.into()))),
            other => Ok((!other.into_known("a boolean")?.as_bool()?).into()),
        }
    }

    /// Applies `junction`, and eliminates a known operand.
    pub fn join(self, junction: Junction, other: Symbolic) -> Result<Symbolic, Stop> {
        match (self, other) {
            (Symbolic::Bool(left), Symbolic::Bool(right)) => {
                Ok(Symbolic::Bool(Formula::Join(junction, left.into(), right.into())))
            }
            (Symbolic::Known(Value::Bool(known)), other)
            | (other, Symbolic::Known(Value::Bool(known))) => match (junction, known) {
                (Junction::And, false) | (Junction::Or, true) => Ok(known.into()),
                (Junction::Iff, false) => other.negate_bool(),
                _ => Ok(other),
            },
            _ => Err(make_unsupported_error("a connective of values that are not booleans")),
        }
    }

    pub fn apply_operator(self, operator: Operator, other: Symbolic) -> Result<Symbolic, Stop> {
        let operation = match operator {
            Operator::Add if self.is_list() => {
                return Ok(Symbolic::List([self.into_items()?, other.into_items()?].concat()));
            }
            Operator::Add => Operation::Add,
            Operator::Subtract => Operation::Subtract,
            Operator::Multiply => Operation::Multiply,
            Operator::Divide => Operation::Divide,
            Operator::Modulo => return Err(make_unsupported_error("`%`")),
            Operator::Power => {
                let Some(exponent @ 0..=MAX_EXPONENT) =
                    other.into_known("an exponent")?.as_number()?.to_i64()
                else {
                    return Err(make_unsupported_error("a negative or large exponent"));
                };
                let base = Rc::new(self.into_term()?);
                return Ok(Symbolic::Number(Term::Power(base, exponent as usize)));
            }
        };
        Ok(Symbolic::Number(self.into_term()?.apply(operation, other.into_term()?)))
    }

    fn is_list(&self) -> bool {
        matches!(self, Symbolic::List(_) | Symbolic::Known(Value::List(_) | Value::Tuple(_)))
    }

    /// Whether the value is known, and is the same for all parameter values.
    pub fn is_constant(&self) -> bool {
        self.as_known().is_some_and(Value::is_constant)
    }

    pub fn compare(self, comparator: Comparator, other: Symbolic) -> Result<Symbolic, Stop> {
        let (order, left, right) = match comparator {
            Comparator::Rounds | Comparator::Relation(Relation::Equal) => {
                return self.compare_equal(other);
            }
            Comparator::Relation(Relation::Unequal) => {
                return self.compare_equal(other)?.negate_bool();
            }
            Comparator::NotIn => return self.compare(Comparator::In, other)?.negate_bool(),
            Comparator::In => return self.test_membership(other),
            Comparator::Relation(Relation::Less) => (Order::Less, self, other),
            Comparator::Relation(Relation::AtMost) => (Order::AtMost, self, other),
            Comparator::Relation(Relation::Greater) => (Order::Less, other, self),
            Comparator::Relation(Relation::AtLeast) => (Order::AtMost, other, self),
        };
        left.compare_numbers(order, right)
    }

    fn compare_numbers(self, order: Order, other: Symbolic) -> Result<Symbolic, Stop> {
        Ok(match (self.into_term()?, other.into_term()?) {
            (Term::Constant(left), Term::Constant(right)) => match order {
                Order::Equal => left == right,
                Order::AtMost => left <= right,
                Order::Less => left < right,
            }
            .into(),
            (left, right) => Symbolic::Bool(Formula::Compare(order, left, right)),
        })
    }

    fn test_membership(self, collection: Symbolic) -> Result<Symbolic, Stop> {
        let Symbolic::Selection(candidates) = collection else {
            return Err(make_unsupported_error("`in`, except with `optimal_actions`"));
        };
        let item = self.into_known("an action")?;
        let candidate = candidates.into_iter().find(|(value, _)| *value == item);
        Ok(candidate.map_or(false.into(), |(_, condition)| Symbolic::Bool(condition)))
    }

    /// `==`, or `~=` if the numbers of `other` are decimal literals.
    fn compare_equal(self, other: Symbolic) -> Result<Symbolic, Stop> {
        if let Some(DecimalLiteral { value, half_unit }) = other.as_known().and_then(Value::payload)
        {
            let [low, high] =
                [value - half_unit, value + half_unit].map(|end| Symbolic::Known(end.into()));
            let above = low.compare_numbers(Order::AtMost, self.clone())?;
            return above.join(Junction::And, self.compare_numbers(Order::AtMost, high)?);
        }
        match (self, other) {
            (left @ Symbolic::Bool(_), right) | (left, right @ Symbolic::Bool(_)) => {
                left.join(Junction::Iff, right)
            }
            (Symbolic::Selection(candidates), Symbolic::Known(Value::List(items)))
            | (Symbolic::Known(Value::List(items)), Symbolic::Selection(candidates)) => {
                let values = candidates.iter().map(|(value, _)| value);
                if !values.filter(|value| items.contains(value)).eq(items.iter()) {
                    return Ok(false.into());
                }
                let conditions = candidates.into_iter().map(|(value, condition)| {
                    Symbolic::Bool(condition).join(Junction::Iff, items.contains(&value).into())
                });
                join_all(Junction::And, conditions.collect::<Result<_, _>>()?)
            }
            (left, right) if left.is_list() && right.is_list() => {
                let (left, right) = (left.into_items()?, right.into_items()?);
                if left.len() != right.len() {
                    return Ok(false.into());
                }
                let entries = left.into_iter().zip(right).map(|(x, y)| x.compare_equal(y));
                join_all(Junction::And, entries.collect::<Result<_, _>>()?)
            }
            (left, right) => left.compare_numbers(Order::Equal, right),
        }
    }

    pub fn get_entry(self, key: &Value) -> Result<Symbolic, Stop> {
        let entry = match self {
            Symbolic::Table(entries) => {
                entries.into_iter().find(|(candidate, _)| candidate == key).map(|(_, value)| value)
            }
            Symbolic::List(items) => {
                let index = key.as_number().ok().and_then(|index| index.to_i64());
                index.and_then(|index| items.into_iter().nth(usize::try_from(index).ok()?))
            }
            _ => None,
        };
        entry.ok_or_else(|| make_unsupported_error("this index into the result of a query"))
    }
}

impl From<bool> for Symbolic {
    fn from(value: bool) -> Symbolic {
        Symbolic::Known(value.into())
    }
}

/// The conjunction or disjunction of `operands`, grouped to the right.
pub fn join_all(junction: Junction, operands: Vec<Symbolic>) -> Result<Symbolic, Stop> {
    let identity = Symbolic::from(junction == Junction::And);
    operands.into_iter().rev().try_fold(identity, |rest, operand| operand.join(junction, rest))
}

pub fn apply_built_in(built_in: BuiltIn, mut arguments: Vec<Symbolic>) -> Result<Symbolic, Stop> {
    let (operation, identity) = match built_in {
        BuiltIn::All => return join_all(Junction::And, arguments.remove(0).into_items()?),
        BuiltIn::Any => return join_all(Junction::Or, arguments.remove(0).into_items()?),
        BuiltIn::Abs => {
            let term = arguments.remove(0).into_term()?;
            let negated = Term::Constant(Rational::zero()).apply(Operation::Subtract, term.clone());
            return Ok(Symbolic::Number(term.apply(Operation::Max, negated)));
        }
        BuiltIn::Sum => (Operation::Add, Some(Rational::zero())),
        BuiltIn::Product => (Operation::Multiply, Some(Rational::one())),
        BuiltIn::Max => (Operation::Max, None),
        BuiltIn::Min => (Operation::Min, None),
        _ => return Err(make_unsupported_error(&format!("`{}` of a query", built_in.name()))),
    };
    let items = if arguments.len() == 1 { arguments.remove(0).into_items()? } else { arguments };
    let terms: Vec<Term> = items.into_iter().map(Symbolic::into_term).collect::<Result<_, _>>()?;
    let result = terms.into_iter().reduce(|left, right| left.apply(operation, right));
    let result = result.or(identity.map(Term::Constant)).map(Symbolic::Number);
    result.ok_or_else(|| make_unsupported_error("an extremum of an empty list"))
}
