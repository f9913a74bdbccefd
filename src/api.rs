//! Single calls from text to an answer, with the built-in solvers.

use std::fmt;
use std::path::Path;

use crate::claims::{BadInput, Options, Piece, Problem, Report};
use crate::compile::read_stream;
use crate::diagnostic::Diagnostic;
use crate::error::Error;
use crate::math::Rational;
use crate::model::{Allowance, Value};
use crate::render::render_pieces_text;
use crate::solve::Solvers;

/// Checks every statement of the problem `text`. Imports are relative to the working directory.
///
/// `Ok` does not mean that the claims hold: see [`Report::status`]. It is an error if `text` does
/// not compile or has no statement.
pub fn check(text: &str) -> Result<Report, Error> {
    let problem = parse_text(text)?;
    if problem.program().statements().is_empty() {
        let diagnostic = Diagnostic::new("`text` has no `claim`, `refute` or `show` to check");
        return Err(BadInput::from(diagnostic).into());
    }
    Ok(problem.check(&Solvers, &Options::default())?)
}

/// Evaluates `expression` in the scope of the problem `text`, whose statements are not run.
pub fn evaluate(text: &str, expression: &str) -> Result<Answer, Error> {
    parse_text(text)?.evaluate_str(expression, &[])
}

/// Compiles `text` as the contents of a file, which may have a byte-order mark or any line ending.
fn parse_text(text: &str) -> Result<Problem, BadInput> {
    let path = Path::new("<text>");
    Problem::parse(path, &read_stream(text.as_bytes(), path)?, &[])
}

impl Problem {
    /// Evaluates `expression` exactly, with each name in `variables` bound to its value. For a
    /// PRISM model it may be a property, as in [`Problem::compile_query`].
    ///
    /// If only bounds are certified, the result is [`Error::Undecided`]. [`Problem::evaluate`]
    /// returns bounds as data.
    pub fn evaluate_str(
        &mut self,
        expression: &str,
        variables: &[(&str, Value)],
    ) -> Result<Answer, Error> {
        self.evaluate_str_with_allowance(expression, variables, &Allowance::default())
    }

    /// [`Problem::evaluate_str`], with the budget, deadline and cancellation of `allowance`.
    pub fn evaluate_str_with_allowance(
        &mut self,
        expression: &str,
        variables: &[(&str, Value)],
        allowance: &Allowance,
    ) -> Result<Answer, Error> {
        let (names, values): (Vec<_>, Vec<_>) = variables.iter().cloned().unzip();
        let expression = match names.is_empty() {
            true => self.compile_query("<expression>", expression)?,
            false => self.expression("<expression>", expression, &names)?,
        };
        let pieces = self.evaluate(&expression, &values, &Solvers, allowance);
        let answer = Answer { pieces: pieces.map_err(|stop| Error::from_stop(stop, self))? };
        if !answer.pieces.iter().all(Piece::is_exact) {
            return Err(Error::Undecided {
                reason: format!("only bounds are certified: {answer}"),
            });
        }
        Ok(answer)
    }
}

/// The exact value of an expression. It is displayed in the language's syntax.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The value on each region of the parameter space.
    pub pieces: Vec<Piece>,
}

impl Answer {
    /// The value, unless it is defined piecewise. It may be a function of the parameters.
    pub fn as_value(&self) -> Option<&Value> {
        let [piece] = &self.pieces[..] else { return None };
        Some(&piece.value)
    }

    /// The value, if it is one rational number for all parameter values.
    pub fn as_rational(&self) -> Option<&Rational> {
        self.as_value()?.as_number().ok()?.as_rational()
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(render_pieces_text(&self.pieces).trim_end())
    }
}
