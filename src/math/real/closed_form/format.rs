//! The text of a closed form.

use std::fmt;

use num_traits::{One, Signed};

use super::bounds::{Bounds, refine_bounds};
use super::{ClosedForm, Operation, get_divisor};
use crate::math::{Rational, Real};

/// The maximum number of operations in a form that is written out.
const MAX_PRINTED_OPERATIONS: u64 = 24;

impl ClosedForm {
    /// Whether the form is short enough to write out. A longer one is written as its bounds.
    pub fn is_printable(&self) -> bool {
        self.0.operation_count <= MAX_PRINTED_OPERATIONS
    }

    /// The enclosure between the stored bounds.
    pub fn to_enclosure(&self) -> Real {
        let (low, high) = self.get_bounds();
        Real::Enclosure(low.into(), high.into())
    }

    /// The nearest decimal with `significant_digits` significant digits, if bounds determine it.
    pub fn to_decimal(&self, significant_digits: usize) -> Option<String> {
        let round = |(low, high): &Bounds| {
            let digits = low.to_decimal(significant_digits);
            (digits == high.to_decimal(significant_digits)).then_some(digits)
        };
        round(&self.0.bounds).or_else(|| {
            refine_bounds(&[self.clone().into()], |bounds, _| round(&bounds[0])).ok()?
        })
    }

    /// The form in LaTeX.
    pub fn to_latex(&self) -> String {
        let commands =
            [("ln", "\\ln"), ("exp", "\\exp"), ("sqrt", "\\operatorname{sqrt}"), ("*", " \\cdot ")];
        commands.iter().fold(self.to_string(), |text, (name, command)| text.replace(name, command))
    }
}

/// `operand` as a factor of a product.
fn format_factor(operand: &Real) -> String {
    match operand {
        Real::ClosedForm(form) if form.0.operation != Operation::Add => form.to_string(),
        _ => format_divisor(operand),
    }
}

/// `operand`, in parentheses unless it is one function call.
fn format_divisor(operand: &Real) -> String {
    let text = operand.to_source();
    let is_call = match operand {
        Real::ClosedForm(form) => {
            matches!(form.0.operation, Operation::Ln | Operation::Exp | Operation::Sqrt)
        }
        _ => text.starts_with("sqrt(") && !text.contains([' ', '/', '*']),
    };
    if is_call { text } else { format!("({text})") }
}

fn format_multiple(coefficient: &Rational, factor: &Real) -> String {
    let (numerator, denominator) = (coefficient.numerator(), coefficient.denominator());
    let product = match (get_divisor(factor), numerator.abs().is_one()) {
        (Some(divisor), _) if !denominator.is_one() => {
            return format!("{numerator}/({denominator}*{})", format_factor(divisor));
        }
        (Some(divisor), _) => format!("{numerator}/{}", format_divisor(divisor)),
        (_, true) => {
            format!("{}{}", if numerator.is_one() { "" } else { "-" }, format_factor(factor))
        }
        (_, false) => format!("{numerator}*{}", format_factor(factor)),
    };
    if denominator.is_one() { product } else { format!("{product}/{denominator}") }
}

/// Writes the form in the language's syntax, if it [is printable](ClosedForm::is_printable).
impl fmt::Display for ClosedForm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_printable() {
            let [low, high] = self.to_enclosure().to_decimal_bounds().unwrap_or_default();
            return write!(formatter, "[{low}, {high}]");
        }
        let operands = &self.0.operands;
        let (left, right) = (&operands[0], &operands[operands.len() - 1]);
        formatter.pad(&match self.0.operation {
            Operation::Add => {
                format!("{} + {}", left.to_source(), right.to_source()).replace("+ -", "- ")
            }
            Operation::Multiply => match (left.as_rational(), get_divisor(right)) {
                (Some(coefficient), _) => format_multiple(coefficient, right),
                (_, Some(divisor)) => {
                    format!("{}/{}", format_factor(left), format_divisor(divisor))
                }
                _ => format!("{}*{}", format_factor(left), format_factor(right)),
            },
            Operation::Reciprocal => format!("1/{}", format_divisor(left)),
            Operation::Ln => format!("ln({})", left.to_source()),
            Operation::Exp => format!("exp({})", left.to_source()),
            Operation::Sqrt => format!("sqrt({})", left.to_source()),
        })
    }
}

impl fmt::Debug for ClosedForm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
