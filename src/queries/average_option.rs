//! The option `average:`, and the objective of a query that supports it.

use super::query_context::{QueryContext, QueryOptions};
use crate::diagnostic::Diagnostic;
use crate::model::{Objective, QueryOption, Stop, Value};

impl QueryContext<'_> {
    /// Returns an input error if this call's objective is the long-run average.
    pub fn reject_average(&self) -> Result<(), Stop> {
        if !self.is_average()? {
            return Ok(());
        }
        let has_terminal = self.get_option(QueryOption::Terminal).is_some();
        let name = if has_terminal { "terminal:" } else { self.signature.name };
        Err(Diagnostic::new(format!("`{name}` does not support the objective `average`"))
            .with_help("pass `average: false`, with a `discount:` or a `horizon:` if needed")
            .into())
    }

    /// Whether this call's objective is the long-run average.
    pub fn is_average(&self) -> Result<bool, Stop> {
        self.options.average.map_or(Ok(self.state.evaluator.is_average_declared()), Value::as_bool)
    }

    /// [`QueryContext::read_objective`], for a query that supports the long-run average.
    pub fn read_objective_or_average(&self) -> Result<Objective, Stop> {
        let QueryOptions { average, discount, horizon, .. } = self.options;
        if average.is_none() && self.is_average()? && discount.or(horizon).is_some() {
            let option = if discount.is_some() { "discount" } else { "horizon" };
            let message = format!("`{option}:` has no effect under the file's objective `average`");
            return Err(Diagnostic::new(message).with_help("also pass `average: false`").into());
        }
        let objective = self.read_unchecked_objective()?.validate_discount(self.cell())?;
        self.analysis.record(&objective);
        Ok(objective)
    }
}
