//! Resolves parameter declarations, and evaluates compile-time constants.

use super::import::ProgramLoader;
use super::names::{Resolution, add_suggestion};
use crate::compile::Evaluator;

use crate::diagnostic::Diagnostic;
use crate::math::{Bound, Cell, Param, Rational, Real};
use crate::model::{Budget, Context, Stop, Value};
use crate::syntax::tree::{Endpoint, Expr, Name};
use crate::syntax::{normalize_unicode, parse_expression};

impl ProgramLoader<'_> {
    /// Evaluates `expr`, which must depend on no free parameter and no query.
    pub(super) fn evaluate_constant(&mut self, expr: &Expr) -> Result<Value, Diagnostic> {
        let expression = self.create_resolver().into_expression(expr)?;
        let dependencies = &expression.dependencies;
        let has_free_param =
            dependencies.params.iter().any(|&index| !self.program.is_param_set(index));
        if dependencies.has_query || dependencies.reads_payoffs || has_free_param {
            return Err(Diagnostic::new(
                "expected a constant expression, with no parameter or query",
            )
            .with_span(expr.span));
        }
        let (cell, budget) = (Cell::from_params(self.program.params.clone()), Budget::default());
        let value = Evaluator::new_provisional(&self.program).evaluate_with(
            &expression,
            &Context::new(&cell, &budget),
            |value| Ok(value.clone()),
        );
        value.map_err(|error| match error {
            Stop::Invalid(diagnostic) => *diagnostic,
            other => Diagnostic::new(other.to_string()).with_span(expr.span),
        })
    }

    pub(super) fn declare_param(
        &mut self,
        name: &Name,
        low: &Endpoint,
        high: &Endpoint,
    ) -> Result<(), Diagnostic> {
        let interval_span = low.value.span.extend_to(high.value.span);
        let (low, high) = self.evaluate_interval(name, low, high)?;
        let (index, mut param) =
            (self.program.params.len(), Param { name: name.text.clone(), low, high });
        if let Some((_, text)) = self
            .settings
            .iter()
            .rfind(|(setting_name, _)| normalize_unicode(setting_name) == name.text)
        {
            let file = self.sources.add(format!("--set {}", name.text), text.as_str());
            let expr = parse_expression(text, file)?;
            let value = self.evaluate_constant(&expr)?;
            let point = Bound::Closed(read_rational(&value, &expr)?);
            if !is_nonempty_interval(&param.low, &point)
                || !is_nonempty_interval(&point, &param.high)
            {
                let message =
                    format!("`{}` is set to {value}, which is outside its interval", name.text);
                return Err(Diagnostic::new(message).with_span(interval_span));
            }
            self.set_param_names.push(name.text.clone());
            self.program.set_params.insert(index, param.clone());
            (param.low, param.high) = (point.clone(), point);
        }
        self.program.names.declare(name, Resolution::Param(index), self.sources)?;
        self.program.params.push(param);
        Ok(())
    }

    /// Fails if a setting names an undeclared parameter.
    pub(super) fn check_settings(&self) -> Result<(), Diagnostic> {
        match self
            .settings
            .iter()
            .find(|(name, _)| !self.set_param_names.contains(&normalize_unicode(name)))
        {
            None => Ok(()),
            Some((name, _)) => {
                let diagnostic = Diagnostic::new(format!(
                    "`{name}` cannot be set: there is no `param` of that name"
                ));
                Err(add_suggestion(
                    diagnostic,
                    name,
                    self.program.params.iter().map(|param| param.name.as_str()),
                ))
            }
        }
    }

    /// Evaluates the interval of the parameter `name`, which must not be empty.
    pub(super) fn evaluate_interval(
        &mut self,
        name: &Name,
        low: &Endpoint,
        high: &Endpoint,
    ) -> Result<(Bound, Bound), Diagnostic> {
        let interval_span = low.value.span.extend_to(high.value.span);
        let (low, high) = (self.evaluate_bound(low, -1)?, self.evaluate_bound(high, 1)?);
        if !is_nonempty_interval(&low, &high) {
            return Err(Diagnostic::new(format!("the interval of `{}` is empty", name.text))
                .with_span(interval_span));
        }
        Ok((low, high))
    }

    /// Evaluates an interval endpoint. `side` is -1 for the lower endpoint and 1 for the upper.
    fn evaluate_bound(&mut self, endpoint: &Endpoint, side: i32) -> Result<Bound, Diagnostic> {
        let value = self.evaluate_constant(&endpoint.value)?;
        match value.as_real() {
            Ok(Real::Infinite(sign)) if sign == side.cmp(&0) && !endpoint.is_closed => {
                Ok(Bound::Infinite)
            }
            Ok(Real::Infinite(_)) => Err(Diagnostic::new(
                "an infinite endpoint must be open, as in `(-inf, 0]` or `[0, inf)`",
            )
            .with_span(endpoint.value.span)),
            _ => read_rational(&value, &endpoint.value).map(if endpoint.is_closed {
                Bound::Closed
            } else {
                Bound::Open
            }),
        }
    }
}

fn read_rational(value: &Value, expr: &Expr) -> Result<Rational, Diagnostic> {
    let rational = value.as_number().ok().and_then(|number| number.as_rational().cloned());
    rational.ok_or_else(|| {
        Diagnostic::new(format!("expected a rational number, found {}", value.to_short_string()))
            .with_span(expr.span)
    })
}

/// Whether the interval from `low` to `high` is non-empty.
fn is_nonempty_interval(low: &Bound, high: &Bound) -> bool {
    match (low, high) {
        (Bound::Infinite, _) | (_, Bound::Infinite) => true,
        (Bound::Closed(low), Bound::Closed(high)) => low <= high,
        (Bound::Open(low) | Bound::Closed(low), Bound::Open(high) | Bound::Closed(high)) => {
            low < high
        }
    }
}
