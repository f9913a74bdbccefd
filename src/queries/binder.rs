//! Queries that evaluate their body in cells of their own.

use super::statement_state::StatementState;
use crate::model::{Context, EvaluationMode, QueryBinder, QuerySignature, Stop, Value};

/// A query of the language that binds a parameter, with the function that evaluates it.
pub struct BinderQuery {
    pub signature: QuerySignature,
    pub evaluate: fn(&StatementState<'_>, &QueryBinder<'_>, &Context<'_>) -> Result<Value, Stop>,
}

impl BinderQuery {
    pub const fn new(
        name: &'static str,
        parameters: &'static [&'static str],
        form: EvaluationMode,
        evaluate: fn(&StatementState<'_>, &QueryBinder<'_>, &Context<'_>) -> Result<Value, Stop>,
    ) -> BinderQuery {
        BinderQuery {
            signature: QuerySignature { name, id: None, parameters, options: &[], mode: form },
            evaluate,
        }
    }
}
