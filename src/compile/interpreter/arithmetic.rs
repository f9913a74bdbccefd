//! Arithmetic that charges the work budget and limits the size of results.

use num_traits::{One, Zero};

use super::Interpreter;
use crate::compile::built_in::BuiltIn;
use crate::compile::ir::IrNode;
use crate::compile::limits::{MAX_BITS, MAX_DEGREE, check_bit_limit, make_digit_limit_error};
use crate::diagnostic::Diagnostic;
use crate::math::{Number, Rational, Real, Relation};
use crate::model::{Stop, Value};
use crate::syntax::tree::Operator;

/// The work charged for each operation on a closed form, so that the work budget also bounds memory.
const CLOSED_FORM_COST: u64 = 1000;

impl Interpreter<'_> {
    pub(super) fn evaluate_arithmetic(
        &mut self,
        operators: &[Operator],
        operands: &[IrNode],
    ) -> Result<Value, Stop> {
        let mut result = self.evaluate(&operands[0])?;
        for (operator, operand) in operators.iter().zip(&operands[1..]) {
            let right = self.evaluate(operand)?;
            result = self.apply_operator(&result, *operator, &right)?;
        }
        Ok(result)
    }

    pub(super) fn apply_operator(
        &self,
        left: &Value,
        operator: Operator,
        right: &Value,
    ) -> Result<Value, Stop> {
        match (left, operator, right) {
            (Value::Number(x), _, Value::Number(y)) => {
                self.apply_exact_operator(x, operator, y).map(Value::Number)
            }
            (Value::List(xs), Operator::Add, Value::List(ys)) => self.concatenate_lists(xs, ys),
            _ => self
                .apply_real_operator(&left.as_real()?, operator, &right.as_real()?)
                .map(Value::from),
        }
    }

    #[inline]
    pub(super) fn apply_exact_operator(
        &self,
        x: &Number,
        operator: Operator,
        y: &Number,
    ) -> Result<Number, Stop> {
        self.context.budget.charge_work(compute_cost(x, operator, y))?;
        check_bit_limit(match operator {
            Operator::Add => x + y,
            Operator::Subtract => x - y,
            Operator::Multiply => x * y,
            Operator::Divide => x / self.check_divisor(y)?,
            Operator::Modulo => {
                let quotient = x / self.check_divisor(y)?;
                self.check_param_comparison(&quotient)?;
                x - y * Number::from(self.context.cell.floor(&quotient)?)
            }
            Operator::Power => self.compute_power(x, read_exponent(&Real::Exact(y.clone()))?)?,
        })
    }

    #[inline]
    fn check_divisor<'n>(&self, divisor: &'n Number) -> Result<&'n Number, Stop> {
        if self.context.cell.is_zero(divisor)? {
            Err(make_zero_division_error())
        } else {
            Ok(divisor)
        }
    }

    fn compute_power(&self, base: &Number, exponent: Rational) -> Result<Number, Stop> {
        if exponent.sign().is_lt() {
            return self.compute_power(&self.check_divisor(base)?.reciprocal(), -exponent);
        } else if exponent.is_zero() {
            return Ok(Number::one());
        } else if let Some(unit @ -1..=1) = base.to_i64() {
            let is_even = (exponent * Rational::new(1, 2)).is_integer();
            return Ok(Number::from(if is_even { unit * unit } else { unit }));
        }
        let abs_exponent = exponent.to_i64().unwrap_or(i64::MAX).unsigned_abs();
        if let Some(rational) = base.as_rational() {
            let min_bits = (rational.bits() - 1).saturating_mul(abs_exponent);
            if min_bits > MAX_BITS {
                return Err(make_digit_limit_error());
            }
            self.context.budget.charge_work((min_bits / 64).pow(2) / 64)?;
            return Ok(base.pow(abs_exponent as i64));
        } else if (base.degree() as u64).saturating_mul(abs_exponent) > MAX_DEGREE {
            return Err(Stop::invalid(format!(
                "this would raise a parameter to a power above {MAX_DEGREE}"
            )));
        }
        // Each product is charged before it is computed, since a multivariate product can be very
        // large.
        let mut result = base.clone();
        for bit in (0..abs_exponent.ilog2()).rev() {
            result = self.apply_exact_operator(&result, Operator::Multiply, &result)?;
            if abs_exponent >> bit & 1 == 1 {
                result = self.apply_exact_operator(&result, Operator::Multiply, base)?;
            }
        }
        Ok(result)
    }

    fn apply_real_operator(&self, x: &Real, operator: Operator, y: &Real) -> Result<Real, Stop> {
        let cell = self.context.cell;
        let is_zero = |real: &Real| real.compare(Relation::Equal, &0.into(), cell);
        let has_closed_form = [x, y].iter().any(|real| matches!(real, Real::ClosedForm(_)));
        self.context.budget.charge_work(if has_closed_form { CLOSED_FORM_COST } else { 10_000 })?;
        Ok(match operator {
            Operator::Add => x.add(y, cell)?,
            Operator::Subtract => x.sub(y, cell)?,
            Operator::Multiply => x.mul(y, cell)?,
            Operator::Divide | Operator::Modulo if is_zero(y)? => {
                return Err(make_zero_division_error());
            }
            Operator::Divide => x.div(y, cell)?,
            Operator::Modulo => {
                let quotient = Real::Exact(x.div(y, cell)?.floor(cell)?.into());
                x.sub(&y.mul(&quotient, cell)?, cell)?
            }
            Operator::Power => {
                match read_exponent(y)?.to_i64().ok_or_else(make_digit_limit_error)? {
                    ..0 if is_zero(x)? => return Err(make_zero_division_error()),
                    integer_exponent => x.pow(integer_exponent, cell)?,
                }
            }
        })
    }

    /// Applies `sqrt`, `ln` or `exp` to `argument`, which must be a constant in its domain.
    pub(super) fn apply_elementary(
        &self,
        function: BuiltIn,
        argument: &Value,
    ) -> Result<Real, Stop> {
        let (x, cell) = (argument.as_real()?, self.context.cell);
        self.context.budget.charge_work(CLOSED_FORM_COST)?;
        let is_excluded = |relation| x.compare(relation, &0.into(), cell);
        let expected = match function {
            _ if argument.contains_variable(&cell.variables()) => "a number without a parameter",
            BuiltIn::Ln if is_excluded(Relation::AtMost)? => "a positive number",
            BuiltIn::Sqrt if is_excluded(Relation::Less)? => "a non-negative number",
            BuiltIn::Ln => return Ok(x.compute_ln(cell)?),
            BuiltIn::Sqrt => return Ok(x.compute_sqrt(cell)?),
            _ => return Ok(x.compute_exp(cell)?),
        };
        Err(Stop::invalid(format!(
            "expected {expected} as the argument of `{}`, found {}",
            function.name(),
            argument.to_short_string()
        )))
    }

    /// Fails if `number` depends on a parameter in a body that must not branch on parameters.
    #[inline]
    pub(super) fn check_param_comparison(&self, number: &Number) -> Result<(), Stop> {
        if self.forbids_param_comparisons && !number.is_constant() {
            Err(make_param_comparison_error(number))
        } else {
            Ok(())
        }
    }
}

pub(super) fn negate(value: &Value) -> Result<Value, Stop> {
    match value {
        Value::Number(number) => Ok(Value::Number(-number)),
        _ => Ok(value.as_real()?.neg().into()),
    }
}

/// The work units charged for `x operator y`.
#[inline]
fn compute_cost(x: &Number, operator: Operator, y: &Number) -> u64 {
    let (Number::Rational(left), Number::Rational(right)) = (x, y) else {
        return 200 + x.word_count().saturating_mul(y.word_count());
    };
    if left.as_small().is_some() && right.as_small().is_some() {
        return 4;
    }
    let (m, n) = (x.word_count(), y.word_count());
    let limb_products = match operator {
        _ if !left.is_integer() || !right.is_integer() => m * n,
        Operator::Add | Operator::Subtract | Operator::Power => 0,
        Operator::Multiply => m * n / 16,
        Operator::Divide | Operator::Modulo => m * n,
    };
    40 + m + n + limb_products / 2
}

fn read_exponent(value: &Real) -> Result<Rational, Stop> {
    match value.as_rational() {
        Some(integer) if integer.is_integer() => Ok(integer.clone()),
        _ if value.has_bounds() => Err(Stop::Imprecise),
        _ => {
            let diagnostic = Diagnostic::new(format!(
                "expected an integer exponent, found {}",
                Value::from(value.clone()).to_short_string()
            ));
            Err(diagnostic
                .with_help("write `sqrt(x)` for a square root, and `exp(y * ln(x))` for x^y")
                .into())
        }
    }
}

#[cold]
fn make_zero_division_error() -> Stop {
    Stop::invalid("division by zero")
}

#[cold]
fn make_param_comparison_error(number: &Number) -> Stop {
    let number = Value::from(number.clone()).to_short_string();
    let message = format!(
        "inside `step`, `act` and `update` no comparison may depend on a parameter, but this one \
         depends on {number}"
    );
    Diagnostic::new(message)
        .with_help("compare in a `let` at the top of the file, or in an argument of the model")
        .into()
}
