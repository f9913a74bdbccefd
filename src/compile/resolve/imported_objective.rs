//! Checks the objectives of imported models against the objective of the problem.

use num_traits::One;

use super::import::ProgramLoader;
use crate::compile::program::ObjectiveDecl;
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Number;
use crate::model::Objective;
use crate::syntax::tree;

/// The objective that a model in another format states.
pub(super) struct ImportedObjective {
    pub objective: Objective,
    /// The model's name in its `import` declaration.
    pub name: String,
    pub span: Span,
    /// The indices of the files that import the model, directly or through each other.
    pub importers: Vec<u32>,
}

/// An `objective` declaration.
pub(super) struct DeclaredObjective {
    pub span: Span,
    /// Its value, if it is in an imported file and sets at most a constant discount.
    pub value: Option<Objective>,
}

impl ProgramLoader<'_> {
    /// Records the `declaration` at `span`, which resolved to `resolved_objective`.
    pub(super) fn record_objective(
        &mut self,
        declaration: &tree::Objective,
        resolved_objective: &ObjectiveDecl,
        span: Span,
    ) {
        // A model file states a sense and a discount only.
        let is_comparable = self.is_importing()
            && resolved_objective.horizon.is_none()
            && !resolved_objective.average
            && !resolved_objective.normalized
            && !resolved_objective.deterministic;
        let discount = match &declaration.discount {
            _ if !is_comparable => None,
            Some(expr) => {
                self.evaluate_constant(expr).ok().and_then(|value| value.as_number().ok().cloned())
            }
            None => Some(Number::one()),
        };
        let value = discount
            .map(|discount| Objective { discount, ..Objective::new(resolved_objective.sense) });
        self.declared_objectives.push(DeclaredObjective { span, value });
    }

    /// Requires each imported model to have the sense of the problem's objective. The other
    /// settings must agree too, unless a file that imports the model declares an objective.
    pub(super) fn check_imported_objectives(&self) -> Result<(), Diagnostic> {
        let (Some(first), Some(resolved_objective)) =
            (self.imported_objectives.first(), &self.program.objective)
        else {
            return Ok(());
        };
        let (expected, origin) = match self.declared_objectives.first() {
            Some(DeclaredObjective { span, value }) => {
                let (text, file) =
                    (self.sources.format_one_line(*span), self.sources.get_file(span.file));
                (value.as_ref(), format!("{} declares `{text}`", file.name))
            }
            None => (Some(&first.objective), format!("{} has `{}`", first.name, first.objective)),
        };
        for ImportedObjective { objective, name, span, importers } in &self.imported_objectives {
            let is_overridden =
                self.declared_objectives.iter().any(|it| importers.contains(&it.span.file));
            let help = if objective.sense != resolved_objective.value.sense {
                "a problem uses either rewards or losses; a model file declares which with \
                 `values`: `reward` or `cost`"
            } else if !is_overridden && expected != Some(objective) {
                "declare the `objective` in this file"
            } else {
                continue;
            };
            let message = format!("{name} has the objective `{objective}`, but {origin}");
            return Err(Diagnostic::new(message).with_span(*span).with_help(help));
        }
        Ok(())
    }
}
