//! The terms and formulas of an exported statement, and their Lean syntax.

use std::rc::Rc;

use num_traits::{One, Zero};

use super::cell::list_coefficients;
use crate::diagnostic::Span;
use crate::math::{Number, Rational};
use crate::model::{Objective, Stop, Value, Weighted};

/// A call of a query that the Lean definitions model.
#[derive(Clone, PartialEq)]
pub struct Query {
    pub kind: QueryKind,
    /// `None` for a query that has no policy argument.
    pub policy: Option<Value>,
    pub objective: Objective,
    pub span: Span,
}

#[derive(Clone, PartialEq)]
pub enum QueryKind {
    Value(Subject),
    OptimalValue(Subject),
    Regret(Subject),
    BayesRegret(Prior),
    LeastBayesRegret(Prior),
}

/// An environment, with its `from:` option and the index of a forced first action.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub environment: Value,
    pub from: Option<Value>,
    pub first_action: Option<usize>,
}

impl From<&Value> for Subject {
    fn from(environment: &Value) -> Subject {
        Subject { environment: environment.clone(), from: None, first_action: None }
    }
}

#[derive(Clone, PartialEq)]
pub struct Prior {
    pub name: String,
    pub members: Weighted<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
    Max,
    Min,
}

#[derive(Clone, PartialEq)]
pub enum Term {
    Constant(Rational),
    /// The parameter, as a number that consists of its variable.
    Parameter(Number),
    Query(Rc<Query>),
    Binary(Operation, Rc<Term>, Rc<Term>),
    Power(Rc<Term>, usize),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Equal,
    AtMost,
    Less,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Junction {
    And,
    Or,
    Iff,
}

#[derive(Clone, PartialEq)]
pub enum Formula {
    Compare(Order, Term, Term),
    Not(Rc<Formula>),
    Join(Junction, Rc<Formula>, Rc<Formula>),
}

/// Gives the Lean text of a query's result.
pub type QueryFormatter<'a> = &'a dyn Fn(&Query) -> String;

impl Term {
    pub fn apply(self, operation: Operation, other: Term) -> Term {
        Term::Binary(operation, self.into(), other.into())
    }

    /// `number` as a quotient of sums of monomials.
    pub fn from_number(number: &Number) -> Result<Term, Stop> {
        if !number.denominator().is_constant() {
            let numerator = Term::from_number(&number.numerator())?;
            return Ok(
                numerator.apply(Operation::Divide, Term::from_number(&number.denominator())?)
            );
        }
        let mut sum: Option<Term> = None;
        for (degree, coefficient) in list_coefficients(number)?.into_iter().enumerate() {
            if coefficient.is_zero() {
                continue;
            }
            let is_subtracted = sum.is_some() && coefficient.sign().is_lt();
            let factor = if is_subtracted { -coefficient } else { coefficient };
            let parameter = || Term::Parameter(Number::from_variable(&number.variables()[0]));
            let power = || match degree {
                1 => parameter(),
                _ => Term::Power(parameter().into(), degree),
            };
            let monomial = match degree {
                0 => Term::Constant(factor),
                _ if factor.is_one() => power(),
                _ => Term::Constant(factor).apply(Operation::Multiply, power()),
            };
            let operation = if is_subtracted { Operation::Subtract } else { Operation::Add };
            sum = Some(match sum {
                Some(sum) => sum.apply(operation, monomial),
                None => monomial,
            });
        }
        Ok(sum.unwrap_or_else(|| Term::Constant(Rational::zero())))
    }

    fn collect_leaves<'a>(&'a self, leaves: &mut Vec<&'a Term>) {
        match self {
            Term::Binary(_, left, right) => {
                left.collect_leaves(leaves);
                right.collect_leaves(leaves);
            }
            Term::Power(base, _) => base.collect_leaves(leaves),
            leaf => leaves.push(leaf),
        }
    }

    /// Ordinary notation, in parentheses if its Lean precedence is below `min_precedence`.
    fn format_notation(&self, format_query: QueryFormatter<'_>, min_precedence: u32) -> String {
        let format = |term: &Term, precedence| term.format_notation(format_query, precedence);
        let (precedence, text) = match self {
            Term::Constant(value) if value.is_integer() && value.sign().is_ge() => {
                (100, value.to_string())
            }
            Term::Constant(value) => (70, value.to_string()),
            Term::Parameter(_) => (100, "x".to_owned()),
            Term::Query(query) => (100, format_query(query)),
            Term::Power(base, exponent) => (75, format!("{} ^ {exponent}", format(base, 100))),
            Term::Binary(operation, left, right) => {
                let format_infix = |symbol, precedence| {
                    let (left, right) = (format(left, precedence), format(right, precedence + 1));
                    (precedence, format!("{left} {symbol} {right}"))
                };
                let format_call =
                    |name| (90, format!("{name} {} {}", format(left, 100), format(right, 100)));
                match operation {
                    Operation::Add => format_infix("+", 65),
                    Operation::Subtract => format_infix("-", 65),
                    Operation::Multiply => format_infix("*", 70),
                    Operation::Divide => format_infix("/", 70),
                    Operation::Max => format_call("max"),
                    Operation::Min => format_call("min"),
                }
            }
        };
        if precedence < min_precedence { format!("({text})") } else { text }
    }

    /// A value of the Lean type `Term`.
    fn format_data(&self, format_query: QueryFormatter<'_>) -> String {
        match self {
            Term::Constant(value) => format!("(.constant ({value}))"),
            Term::Parameter(_) => ".parameter".to_owned(),
            Term::Query(query) => format_query(query),
            Term::Power(base, exponent) => {
                format!("(.power {} {exponent})", base.format_data(format_query))
            }
            Term::Binary(operation, left, right) => {
                let name = match operation {
                    Operation::Add => "add",
                    Operation::Subtract => "subtract",
                    Operation::Multiply => "multiply",
                    Operation::Divide => "divide",
                    Operation::Max => "max",
                    Operation::Min => "min",
                };
                let [left, right] = [left, right].map(|term| term.format_data(format_query));
                format!("(.{name} {left} {right})")
            }
        }
    }
}

impl Formula {
    /// The constants, parameters and queries, from left to right.
    pub fn list_leaves(&self) -> Vec<&Term> {
        let (mut leaves, mut stack) = (Vec::new(), vec![self]);
        while let Some(formula) = stack.pop() {
            match formula {
                Formula::Compare(_, left, right) => {
                    left.collect_leaves(&mut leaves);
                    right.collect_leaves(&mut leaves);
                }
                Formula::Not(operand) => stack.push(operand),
                Formula::Join(_, left, right) => stack.extend([&**right, &**left]),
            }
        }
        leaves
    }

    /// A Lean proposition that can follow `∧`.
    pub fn format_notation(&self, format_query: QueryFormatter<'_>) -> String {
        let format_operand = |operand: &Formula| match operand {
            Formula::Join(Junction::And, ..) => {
                format!("({})", operand.format_notation(format_query))
            }
            _ => operand.format_notation(format_query),
        };
        match self {
            Formula::Compare(order, left, right) => {
                let symbol = match order {
                    Order::Equal => "=",
                    Order::AtMost => "≤",
                    Order::Less => "<",
                };
                let [left, right] = [left, right].map(|term| term.format_notation(format_query, 0));
                format!("{left} {symbol} {right}")
            }
            Formula::Not(operand) => format!("¬({})", operand.format_notation(format_query)),
            Formula::Join(Junction::And, left, right) => {
                format!("{} ∧ {}", format_operand(left), right.format_notation(format_query))
            }
            Formula::Join(junction, left, right) => {
                let symbol = if *junction == Junction::Or { "∨" } else { "↔" };
                format!("({} {symbol} {})", format_operand(left), format_operand(right))
            }
        }
    }

    /// A value of the Lean type `Formula`.
    pub fn format_data(&self, format_query: QueryFormatter<'_>) -> String {
        match self {
            Formula::Compare(order, left, right) => {
                let name = match order {
                    Order::Equal => "equal",
                    Order::AtMost => "atMost",
                    Order::Less => "less",
                };
                let [left, right] = [left, right].map(|term| term.format_data(format_query));
                format!("(.{name} {left} {right})")
            }
            Formula::Not(operand) => format!("(.not {})", operand.format_data(format_query)),
            Formula::Join(junction, left, right) => {
                let name = match junction {
                    Junction::And => "and",
                    Junction::Or => "or",
                    Junction::Iff => "iff",
                };
                let [left, right] = [left, right].map(|operand| operand.format_data(format_query));
                format!("(.{name} {left} {right})")
            }
        }
    }
}
