//! Signs of polynomials on a point or an open interval, by the same test as `library/Signs.lean`.

use std::cmp::Ordering;
use std::fmt;

use num_traits::{One, Zero};

use super::formula::{Formula, Junction, Operation, Order, Query, Term};
use crate::math::{self, Bound, Number, Param, Rational, Relation, SignError, Variable};
use crate::model::Stop;

/// Why a cell has no proof.
pub enum CellError {
    /// A sign is not constant, or its Bernstein coefficients do not show that it is. The cell must
    /// be split at this point.
    Split(Rational),
    Stop(Stop),
}

impl From<Stop> for CellError {
    fn from(stop: Stop) -> CellError {
        CellError::Stop(stop)
    }
}

/// The open interval from `low` to `high`, or a point if they are equal.
#[derive(Clone)]
pub struct LeanCell {
    pub low: Rational,
    pub high: Rational,
}

/// A numerator and a denominator that is positive on the cell. They are not reduced.
pub type Fraction = (Number, Number);

/// Gives the result of a query on the cell.
pub type QueryEvaluator<'a> = &'a dyn Fn(&Query) -> Result<Fraction, CellError>;

pub fn make_multivariate_error() -> Stop {
    Stop::undecided("it depends on several parameters; `--set` fixes one")
}

/// The coefficients of the polynomial `number`, from the constant term up.
pub fn list_coefficients(number: &Number) -> Result<Vec<Rational>, Stop> {
    let variables = number.variables();
    if variables.len() > 1 {
        return Err(make_multivariate_error());
    }
    let Some(variable) = variables.first() else {
        return Ok(number.as_rational().into_iter().cloned().collect());
    };
    match number.to_polynomials(variable) {
        Some((numerator, denominator)) if denominator.degree() == 0 => {
            let divide = |coefficient: &num_bigint::BigInt| {
                Rational::from_parts(coefficient.clone(), denominator.leading_coefficient())
            };
            Ok(numerator.coefficients().iter().map(divide).collect())
        }
        _ => Err(Stop::undecided(format!("{number} is not a polynomial"))),
    }
}

/// The polynomial with `coefficients`, at `argument`.
fn substitute_argument(coefficients: &[Rational], argument: &Number) -> Number {
    let apply_horner_step =
        |sum: Number, coefficient: &Rational| sum * argument + Number::from(coefficient.clone());
    coefficients.iter().rev().fold(Number::zero(), apply_horner_step)
}

impl LeanCell {
    pub fn from_point(point: &Rational) -> LeanCell {
        LeanCell { low: point.clone(), high: point.clone() }
    }

    pub fn get_midpoint(&self) -> LeanCell {
        LeanCell::from_point(&self.low.midpoint(&self.high))
    }

    /// `number` with the parameter replaced by its value, if the cell is a point.
    pub fn specialize_number(&self, number: &Number) -> Result<Number, Stop> {
        match number.variables().first() {
            Some(variable) if self.low == self.high => number
                .substitute_variable(variable, &self.low.clone().into())
                .ok_or_else(|| Stop::undecided(format!("{number} is undefined at {}", self.low))),
            _ => Ok(number.clone()),
        }
    }

    /// The sign that `polynomial` has throughout the cell.
    pub fn compute_sign(&self, polynomial: &Number) -> Result<Ordering, CellError> {
        let polynomial = self.specialize_number(polynomial)?;
        if let Some(constant) = polynomial.as_rational() {
            return Ok(constant.sign());
        }
        let coefficients = list_coefficients(&polynomial)?;
        let variable = Number::from_variable(&Variable::new(0, "x"));
        let denominator = Number::one() + &variable;
        let argument = (Number::from(self.high.clone()) * &variable
            + Number::from(self.low.clone()))
            / denominator.clone();
        let transformed = substitute_argument(&coefficients, &argument)
            * denominator.pow(polynomial.degree() as i64);
        let signs: Vec<_> = list_coefficients(&transformed)?.iter().map(Rational::sign).collect();
        match (signs.contains(&Ordering::Less), signs.contains(&Ordering::Greater)) {
            (true, true) => Err(CellError::Split(self.find_split_point(&coefficients)?)),
            (true, false) => Ok(Ordering::Less),
            (false, _) => Ok(Ordering::Greater),
        }
    }

    /// A root in the cell of the polynomial with `coefficients`, or the midpoint if it has none.
    fn find_split_point(&self, coefficients: &[Rational]) -> Result<Rational, Stop> {
        let [low, high] = [&self.low, &self.high].map(|endpoint| Bound::Open(endpoint.clone()));
        let cell = math::Cell::from_params(vec![Param { name: "x".to_owned(), low, high }]);
        match cell.holds(&substitute_argument(coefficients, &cell.param(0)), Relation::Equal) {
            Ok(_) => Ok(self.get_midpoint().low),
            Err(SignError::Split(split)) => {
                let parts = split.into_parts();
                let root = parts.iter().find_map(|part| part.param(0).as_rational().cloned());
                root.ok_or_else(|| {
                    Stop::undecided("its proof has a case boundary at an irrational number")
                })
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Fails unless `polynomial` has the relation `relation` to 0 throughout the cell.
    pub fn require_sign(&self, polynomial: &Number, relation: Relation) -> Result<(), CellError> {
        if relation.holds_for(self.compute_sign(polynomial)?) {
            return Ok(());
        }
        Err(Stop::undecided(format!("its certificate requires {polynomial} {relation} 0")).into())
    }

    /// `numerator / denominator`, with both negated if `denominator` is negative.
    pub fn make_fraction(
        &self,
        numerator: Number,
        denominator: Number,
    ) -> Result<Fraction, CellError> {
        match self.compute_sign(&denominator)? {
            Ordering::Greater => Ok((numerator, denominator)),
            Ordering::Less => Ok((-numerator, -denominator)),
            Ordering::Equal => Err(Stop::undecided("a divisor is 0").into()),
        }
    }

    /// Follows `toFraction` in `library/Formulas.lean`.
    pub fn evaluate_term(
        &self,
        term: &Term,
        evaluate_query: QueryEvaluator<'_>,
    ) -> Result<Fraction, CellError> {
        Ok(match term {
            Term::Constant(value) => (value.clone().into(), Number::one()),
            Term::Parameter(variable) => (variable.clone(), Number::one()),
            Term::Query(query) => evaluate_query(query)?,
            Term::Power(base, exponent) => {
                let (numerator, denominator) = self.evaluate_term(base, evaluate_query)?;
                (numerator.pow(*exponent as i64), denominator.pow(*exponent as i64))
            }
            Term::Binary(operation, left, right) => {
                let left = self.evaluate_term(left, evaluate_query)?;
                self.apply_operation(*operation, left, self.evaluate_term(right, evaluate_query)?)?
            }
        })
    }

    pub fn apply_operation(
        &self,
        operation: Operation,
        left: Fraction,
        right: Fraction,
    ) -> Result<Fraction, CellError> {
        let (scaled_left, scaled_right) = (&left.0 * &right.1, &right.0 * &left.1);
        let denominator = &left.1 * &right.1;
        Ok(match operation {
            Operation::Add => (scaled_left + scaled_right, denominator),
            Operation::Subtract => (scaled_left - scaled_right, denominator),
            Operation::Multiply => (left.0 * right.0, denominator),
            Operation::Divide => {
                let (factor, divisor) = self.make_fraction(right.1, right.0)?;
                (left.0 * factor, left.1 * divisor)
            }
            Operation::Max | Operation::Min => {
                let is_left_least = self.compute_sign(&(scaled_left - scaled_right))?.is_le();
                if is_left_least == (operation == Operation::Min) { left } else { right }
            }
        })
    }

    /// The truth value of `formula`, which `checkFormula` in `library/Formulas.lean` confirms.
    pub fn evaluate_formula(
        &self,
        formula: &Formula,
        evaluate_query: QueryEvaluator<'_>,
    ) -> Result<bool, CellError> {
        let evaluate = |operand: &Formula| self.evaluate_formula(operand, evaluate_query);
        Ok(match formula {
            Formula::Compare(order, left, right) => {
                let difference = left.clone().apply(Operation::Subtract, right.clone());
                let sign =
                    self.compute_sign(&self.evaluate_term(&difference, evaluate_query)?.0)?;
                match order {
                    Order::Equal => sign.is_eq(),
                    Order::AtMost => sign.is_le(),
                    Order::Less => sign.is_lt(),
                }
            }
            Formula::Not(operand) => !evaluate(operand)?,
            Formula::Join(Junction::And, left, right) => evaluate(left)? && evaluate(right)?,
            Formula::Join(Junction::Or, left, right) => evaluate(left)? || evaluate(right)?,
            Formula::Join(Junction::Iff, left, right) => evaluate(left)? == evaluate(right)?,
        })
    }
}

/// A value of the Lean type `Cell`.
impl fmt::Display for LeanCell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.low == self.high {
            true => write!(f, "(.point ({}))", self.low),
            false => write!(f, "(.interval ({}) ({}))", self.low, self.high),
        }
    }
}
