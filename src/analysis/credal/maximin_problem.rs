//! A hypothesis under an objective.

use std::rc::Rc;

use super::hypothesis_expr::requires_determinism;
use super::members::resolve_members;
use crate::analysis::context::{AnalysisContext, encode_objective, impl_key_part_by_value};
use crate::diagnostic::Diagnostic;
use crate::model::hypothesis::Hypothesis;
use crate::model::{Objective, Stop, Value};

/// The members of a hypothesis, and the objective under which they are evaluated.
#[derive(Clone)]
pub struct MaximinProblem {
    /// Identifies both `hypothesis` and `objective` in cache keys.
    pub key: Value,
    pub hypothesis: Rc<Hypothesis>,
    pub objective: Objective,
}

impl_key_part_by_value!(MaximinProblem, |problem: &MaximinProblem| problem.key.clone());

impl MaximinProblem {
    /// The problem for `hypothesis`. If that has been updated, `objective` must have the discount
    /// and the normalisation of its [inherited objective](super::find_inherited_objective).
    pub fn new(
        analysis: &AnalysisContext<'_>,
        hypothesis: &Value,
        objective: &Objective,
    ) -> Result<MaximinProblem, Stop> {
        if requires_determinism(hypothesis) && !objective.is_deterministic {
            return Err(Diagnostic::new(
                "`nirvana` needs a `deterministic` objective: a stochastic policy would reach \
                 Nirvana",
            )
            .with_help("add `deterministic` to the objective, or pass `deterministic: true`")
            .into());
        }
        Ok(MaximinProblem {
            key: Value::tuple([hypothesis.clone(), encode_objective(objective)]),
            hypothesis: resolve_members(analysis, hypothesis, objective.horizon)?,
            objective: objective.clone(),
        })
    }
}
