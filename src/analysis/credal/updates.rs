//! Updates a hypothesis on a history.

use num_traits::{One, Zero};

use super::hypothesis_expr::{HypothesisExpr, requires_determinism};
use super::members::adapt_to_nirvana;
use super::{Evidence, MaximinProblem};
use crate::analysis::context::{AnalysisContext, encode_objective};
use crate::analysis::expected_return;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{
    InitialCondition, RootedEnvironment, compute_remaining_steps,
};
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::hypothesis::{AMeasure, HistoryUpdate, Hypothesis};
use crate::model::{History, Objective, Recipe, Stop, TransitionCache, Value};

/// A hypothesis with a history to update it on.
pub struct Update {
    problem: MaximinProblem,
    history: History,
    requires_determinism: bool,
    /// The objective, with the horizon that remains after `history`.
    pub remaining_objective: Objective,
}

impl Update {
    pub fn new(
        analysis: &AnalysisContext<'_>,
        hypothesis: &Value,
        history: &Value,
        objective: &Objective,
    ) -> Result<Update, Stop> {
        let problem = MaximinProblem::new(analysis, hypothesis, objective)?;
        let history = match problem.hypothesis.build_joint_mixture()? {
            Some(joint) => {
                let mut machine = TransitionCache::new(joint.mixture);
                let history = machine.read_history(history, &analysis.evaluation)?;
                // Rejects an initial observation if the members emit none.
                machine.list_matching_starts(&history, &analysis.evaluation)?;
                history
            }
            None => History::from_value(history, None)?,
        };
        let horizon =
            objective.horizon.map(|horizon| compute_remaining_steps(horizon, history.steps.len()));
        Ok(Update {
            problem,
            history,
            requires_determinism: requires_determinism(hypothesis),
            remaining_objective: Objective { horizon: horizon.transpose()?, ..objective.clone() },
        })
    }

    /// The raw update. Each member keeps its mass on the history, and adds to its offset the
    /// expected return of `agent` off the history. A member in which `agent` reaches Nirvana off
    /// the history is removed.
    pub fn compute_raw(
        &self,
        analysis: &AnalysisContext<'_>,
        agent: &NamedPolicy,
    ) -> Result<Hypothesis, Stop> {
        let (MaximinProblem { hypothesis, objective, .. }, history) =
            (&self.problem, &self.history);
        let agent = &adapt_to_nirvana(agent, hypothesis);
        let key = Value::tuple([history.to_value(), agent.key.clone()]);
        let off_history = HistoryUpdate {
            history,
            policy: &agent.policy,
            key,
            objective,
            prefix_discount: &hypothesis.prefix_discount,
        };
        let mut members = Vec::new();
        for member in &hypothesis.members {
            let compute_value = |model, environment| {
                let name = member.name.clone();
                let rooted = RootedEnvironment {
                    model,
                    name,
                    environment,
                    initial_condition: InitialCondition::Declared,
                };
                let value = expected_return::compute_value(
                    &analysis.without_evidence(),
                    agent,
                    &rooted,
                    objective,
                )?;
                Value::from(value).as_number().cloned()
            };
            members.extend(member.compute_raw_update(
                &off_history,
                compute_value,
                &analysis.evaluation,
            )?);
        }
        if members.is_empty() {
            return Err(Stop::invalid(format!(
                "{} reaches Nirvana off the history in every member",
                agent.name
            )));
        }
        analysis.record(Evidence::RawUpdate { history, agent, members: &members });
        let delay =
            &hypothesis.prefix_discount * objective.discount.pow(history.steps.len() as i64);
        Ok(Hypothesis { members, prefix_discount: delay })
    }

    /// The `raw` update, shifted and scaled so that the constant returns 0 and 1 have the worst
    /// cases 0 and 1.
    pub fn rescale(
        &self,
        analysis: &AnalysisContext<'_>,
        raw: &Hypothesis,
    ) -> Result<Hypothesis, Stop> {
        let compute_worst = |constant: Number| {
            let values = raw.members.iter().map(|member| &member.mass * &constant + &member.offset);
            let adversary_sense = self.remaining_objective.sense.opposite();
            adversary_sense
                .find_first_best(values, |value| value, analysis.cell())
                .map(Option::unwrap_or_default)
        };
        let worst_of_zero = &compute_worst(Number::zero())?;
        let worst_of_one = &compute_worst(Number::one())?;
        let divisor = worst_of_one - worst_of_zero;
        if analysis.cell().is_zero(&divisor)? {
            let history = self.history.to_value().to_short_string();
            return Err(Diagnostic::new(format!("cannot rescale the update on {history}"))
                .with_note(format!(
                    "the worst case is {worst_of_zero}, whether the return on that history is 0 \
                     or 1"
                ))
                .with_help("`raw_update` needs no rescaling")
                .into());
        }
        analysis.record(Evidence::Rescaling { worst_of_zero, worst_of_one });
        let rescale_member = |member: &AMeasure| {
            let mut shifted = member.clone();
            shifted.offset -= worst_of_zero;
            shifted.scale_by(&divisor.reciprocal())
        };
        Ok(Hypothesis {
            members: raw.members.iter().map(rescale_member).collect(),
            prefix_discount: raw.prefix_discount.clone(),
        })
    }

    /// Each member in which the episode can continue after the history, conditioned on the history.
    /// Earlier payoffs are discarded.
    pub fn condition_members(&self, analysis: &AnalysisContext<'_>) -> Result<Hypothesis, Stop> {
        let mut members = Vec::new();
        for member in &self.problem.hypothesis.members {
            members.extend(member.condition_on_history(&self.history, &analysis.evaluation)?);
        }
        if members.is_empty() {
            let history = self.history.to_value().to_short_string();
            return Err(Stop::invalid(format!(
                "in every member, the episode cannot continue after the history {history}"
            )));
        }
        Ok(Hypothesis::new(members))
    }

    /// The value for `hypothesis`, which is a result of this update. `recipe` identifies the query.
    pub fn create_value(&self, hypothesis: Hypothesis, mut recipe: Recipe) -> Value {
        recipe.captures.push(encode_objective(&self.problem.objective));
        let objective = Objective { is_deterministic: false, ..self.remaining_objective.clone() };
        let requires_determinism = self.requires_determinism;
        HypothesisExpr::Updated { hypothesis, objective, requires_determinism }.into_value(recipe)
    }
}
