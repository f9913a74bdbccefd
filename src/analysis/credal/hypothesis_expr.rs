//! Hypotheses as values of the language.

use std::sync::Arc;

use super::initial_choices::expand_initial_choices;
use super::repeated::{create_repeated_nirvana, get_repeated_episode};
use crate::analysis::context::AnalysisContext;
use crate::analysis::model_ref::{ModelRef, is_game, is_policy_dependent};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::hypothesis::Hypothesis;
use crate::model::{
    InitialChoiceGame, Object, ObjectKind, Objective, Recipe, Stop, Value, Weighted,
};

/// The payload of a hypothesis value. The members of `nirvana` depend on the horizon, so members
/// are only computed for a query.
pub(super) enum HypothesisExpr {
    /// The convex hull of environments and hypotheses.
    Hull(Vec<Value>),
    /// The Nirvana encoding of a policy-dependent environment.
    Nirvana(Value),
    /// The same, where Nirvana is this payoff at every step.
    FiniteNirvana(Value, Number),
    /// A weighted sum, in which the adversary selects from each part independently.
    Mix(Weighted<Value>),
    /// The result of an update, with the objective of that update at the remaining horizon.
    Updated { hypothesis: Hypothesis, objective: Objective, requires_determinism: bool },
}

impl HypothesisExpr {
    pub fn into_value(self, recipe: Recipe) -> Value {
        Object::new(ObjectKind::Hypothesis, recipe, self).into()
    }

    /// The operands of a hull or a mix.
    pub fn list_parts(&self) -> Vec<&Value> {
        match self {
            HypothesisExpr::Hull(parts) => parts.iter().collect(),
            HypothesisExpr::Mix(parts) => parts.iter().map(|(part, _)| part).collect(),
            HypothesisExpr::Nirvana(_)
            | HypothesisExpr::FiniteNirvana(..)
            | HypothesisExpr::Updated { .. } => Vec::new(),
        }
    }

    /// [`HypothesisExpr::into_value`], after checking that the parts can be combined.
    fn into_checked_value(
        self,
        analysis: &AnalysisContext<'_>,
        recipe: Recipe,
    ) -> Result<Value, Stop> {
        for part in self
            .list_parts()
            .into_iter()
            .filter(|part| !is_policy_dependent(part) && !is_game(part))
        {
            check_has_members(analysis, part)?;
        }
        let value = self.into_value(recipe);
        find_inherited_objective(analysis, &value)?;
        Ok(value)
    }
}

/// Whether `value` is the result of a hypothesis constructor or of an update, or a model whose
/// adversary chooses only in `start`.
pub fn is_hypothesis(value: &Value) -> bool {
    value.payload::<HypothesisExpr>().is_some()
        || value.payload::<Arc<dyn InitialChoiceGame>>().is_some()
}

/// `hypothesis` without its enclosing hulls and mixes that have only one part.
pub fn unwrap_single_part(hypothesis: &Value) -> &Value {
    match hypothesis.payload().map(HypothesisExpr::list_parts).as_deref() {
        Some([part]) => unwrap_single_part(part),
        _ => hypothesis,
    }
}

/// The convex hull of the non-empty `class`.
pub fn create_hull(
    analysis: &AnalysisContext<'_>,
    class: &[Value],
    recipe: Recipe,
) -> Result<Value, Stop> {
    let parts = class.iter().map(|part| expand_initial_choices(analysis, part));
    HypothesisExpr::Hull(parts.collect::<Result<_, _>>()?).into_checked_value(analysis, recipe)
}

/// The weighted sum of the hypotheses in the distribution `parts`.
pub fn create_mix(
    analysis: &AnalysisContext<'_>,
    parts: Weighted<Value>,
    recipe: Recipe,
) -> Result<Value, Stop> {
    let parts = parts
        .into_iter()
        .map(|(part, weight)| Ok((expand_initial_choices(analysis, &part)?, weight)));
    HypothesisExpr::Mix(parts.collect::<Result<_, Stop>>()?).into_checked_value(analysis, recipe)
}

/// The Nirvana encoding of `mu`, in which Nirvana is `payoff` at every step, or else infinite. For a
/// plain environment it has `mu` as its only member.
pub fn create_nirvana(
    analysis: &AnalysisContext<'_>,
    mu: &Value,
    payoff: Option<&Number>,
    recipe: Recipe,
) -> Result<Value, Stop> {
    let expression = match (is_policy_dependent(mu), payoff) {
        (true, None) => HypothesisExpr::Nirvana(mu.clone()),
        (true, Some(payoff)) => match get_repeated_episode(mu) {
            Some(episode) => return create_repeated_nirvana(analysis, episode, payoff, recipe),
            None => HypothesisExpr::FiniteNirvana(mu.clone(), payoff.clone()),
        },
        (false, _) => {
            HypothesisExpr::Hull(vec![RootedEnvironment::from_value(analysis, mu)?.model])
        }
    };
    expression.into_checked_value(analysis, recipe)
}

/// Checks that `value` is a hypothesis, or a plain environment, which is its own only member.
pub(super) fn check_has_members(analysis: &AnalysisContext<'_>, value: &Value) -> Result<(), Stop> {
    let (message, help) = match ModelRef::from_value(value) {
        ModelRef::Environment(_) => return Ok(()),
        ModelRef::Other if is_hypothesis(value) => return Ok(()),
        ModelRef::Game(_) => {
            let name = analysis.get_name(value);
            return Err(Stop::undecided(format!(
                "this query is not supported for the supra-MDP {name}"
            )));
        }
        ModelRef::PolicyDependent(_) => (
            "is policy-dependent, so this query is undefined for it",
            "convert it to a hypothesis with `nirvana`",
        ),
        ModelRef::Other if matches!(value, Value::List(_)) => {
            ("is a list, not a hypothesis", "take its convex hull with `credal`")
        }
        ModelRef::Other => return Err(value.make_type_error("a hypothesis or an environment")),
    };
    Err(Diagnostic::new(format!("{} {message}", analysis.get_name(value))).with_help(help).into())
}

/// The objective of the updates in `hypothesis`, at the remaining horizon. It is `None` if there is
/// no update, and an error if the parts disagree.
pub fn find_inherited_objective<'v>(
    analysis: &AnalysisContext<'_>,
    hypothesis: &'v Value,
) -> Result<Option<&'v Objective>, Stop> {
    let Some(expression) = hypothesis.payload::<HypothesisExpr>() else { return Ok(None) };
    if let HypothesisExpr::Updated { objective, .. } = expression {
        return Ok(Some(objective));
    }
    analysis.evaluation.budget.charge_work(100)?;
    let parts = expression.list_parts().into_iter();
    let objectives: Vec<_> =
        parts.map(|part| find_inherited_objective(analysis, part)).collect::<Result<_, _>>()?;
    Ok(get_common_value(&objectives)?.copied().flatten())
}

/// The horizon that remains after the updates in `hypotheses`, or `None` if there is no update.
pub fn find_inherited_horizon(
    analysis: &AnalysisContext<'_>,
    hypotheses: &[&Value],
) -> Result<Option<Option<usize>>, Stop> {
    let mut horizons = Vec::new();
    for hypothesis in hypotheses {
        horizons.extend(
            find_inherited_objective(analysis, hypothesis)?.map(|objective| objective.horizon),
        );
    }
    Ok(get_common_value(&horizons)?.copied())
}

/// The first of `settings`, which are results of the updates of hypotheses and must all be equal.
pub(super) fn get_common_value<T: PartialEq>(settings: &[T]) -> Result<Option<&T>, Stop> {
    if settings.windows(2).all(|pair| pair[0] == pair[1]) {
        return Ok(settings.first());
    }
    Err(Diagnostic::new("these hypotheses differ in their time step or objective")
        .with_help("update each on a history of the same length")
        .into())
}

/// Whether `hypothesis` is built from a Nirvana encoding, which holds only for deterministic policies.
pub(super) fn requires_determinism(hypothesis: &Value) -> bool {
    hypothesis.payload::<HypothesisExpr>().is_some_and(|expression| match expression {
        HypothesisExpr::Nirvana(_) => true,
        HypothesisExpr::FiniteNirvana(..) => false,
        HypothesisExpr::Updated { requires_determinism, .. } => *requires_determinism,
        HypothesisExpr::Hull(_) | HypothesisExpr::Mix(_) => {
            expression.list_parts().into_iter().any(requires_determinism)
        }
    })
}
