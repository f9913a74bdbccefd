//! Q-values and optimal actions.

use crate::analysis::average_reward;
use crate::analysis::context::AnalysisContext;
use crate::analysis::expected_return::{self, ExpectedReturn};
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::diagnostic::Diagnostic;
use crate::math::Real;
use crate::model::{Objective, Observability, Sense, Stop, TransitionCache, Value};

/// The expected return of `agent` after it first takes `action`. The horizon must not be 0.
pub fn compute_q_value(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
    action: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    get_available_action_index(analysis, rooted, action)?;
    expected_return::compute_action_return(analysis, agent, rooted, action, objective)?
        .into_finite()
}

/// The optimal expected return after first taking `action`. The horizon must not be 0.
pub fn compute_optimal_q_value(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    action: &Value,
    objective: &Objective,
) -> Result<Real, Stop> {
    let action = get_available_action_index(analysis, rooted, action)?;
    expected_return::compute_optimal_action_returns(analysis, rooted, &[action], objective)?
        .remove(0)
        .into_finite()
}

/// The available actions whose optimal Q-value is best, in declaration order. Under the long-run
/// average, those that attain the optimal gain and then the optimal bias.
pub fn list_optimal_actions(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    objective: &Objective,
) -> Result<Vec<Value>, Stop> {
    let (available, actions) =
        (list_available_actions(analysis, rooted)?, rooted.environment.actions());
    if objective.is_average {
        return average_reward::list_bias_optimal_actions(analysis, rooted, objective.sense);
    }
    if let Some((_, best)) =
        expected_return::compute_value_and_optimal_actions(analysis, rooted, objective)?
    {
        return Ok(best.into_iter().map(|index| actions[index].clone()).collect());
    }
    let q_values =
        expected_return::compute_optimal_action_returns(analysis, rooted, &available, objective)?;
    let best = select_optimal_indices(analysis, q_values, objective.sense)?;
    Ok(best.into_iter().map(|index| actions[available[index]].clone()).collect())
}

/// The index of `action`, which must be available at every initial belief.
fn get_available_action_index(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    action: &Value,
) -> Result<usize, Stop> {
    let index = rooted.environment.find_action_index(action)?;
    let mut transition_cache = TransitionCache::new(rooted.environment.clone());
    for ((_, belief), _) in transition_cache.compute_initial_beliefs(
        &rooted.list_initial_states(&analysis.evaluation)?,
        &analysis.evaluation,
    )? {
        if !transition_cache.is_available(
            belief.iter().map(|(state, _)| *state),
            index,
            &analysis.evaluation,
        )? {
            let state_description = transition_cache.describe_belief(&belief);
            return Err(Stop::invalid(format!("{action} is not available at {state_description}")));
        }
    }
    Ok(index)
}

/// The indices of the available actions at the initial condition, which must give one initial
/// observation.
pub fn list_available_actions(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
) -> Result<Vec<usize>, Stop> {
    let (environment, context) = (&rooted.environment, &analysis.evaluation);
    let mut transition_cache = TransitionCache::new(environment.clone());
    let [((_, belief), _)] = &transition_cache
        .compute_initial_beliefs(&rooted.list_initial_states(context)?, context)?[..]
    else {
        let help = match environment.observability() {
            Observability::Full => "specify the state with `from:`",
            Observability::Partial | Observability::Mixed => {
                "specify the initial observation with `after: [...]`"
            }
        };
        let message = format!(
            "{} has a random initial observation, so its first decision is not unique",
            rooted.name
        );
        return Err(Diagnostic::new(message).with_help(help).into());
    };
    let mut available = Vec::new();
    for action in 0..environment.actions().len() {
        if transition_cache.is_available(belief.iter().map(|(state, _)| *state), action, context)? {
            available.push(action);
        }
    }
    if available.is_empty() {
        return Err(Stop::from_deadlock(transition_cache.describe_belief(belief))
            .with_span(environment.span()));
    }
    Ok(available)
}

/// The indices of the optimal entries of `q_values`, in ascending order. It is an error if all
/// diverge.
///
/// Theorem (selection from bounds): let the incumbent be the entry with the best pessimistic bound.
/// An entry that is strictly worse than the incumbent is not optimal, and nor is a divergent one.
/// If only the incumbent remains, it is the unique optimum. If several remain and all are exact,
/// they are tied. Otherwise the result is [`Stop::Imprecise`].
pub fn select_optimal_indices(
    analysis: &AnalysisContext<'_>,
    q_values: Vec<ExpectedReturn>,
    sense: Sense,
) -> Result<Vec<usize>, Stop> {
    let (mut finite, mut divergence) = (Vec::new(), None);
    for (index, q_value) in q_values.into_iter().enumerate() {
        match q_value {
            ExpectedReturn::Finite(q_value) => finite.push((index, q_value)),
            ExpectedReturn::Diverges(diagnostic) => divergence = Some(diagnostic),
        }
    }
    if let (true, Some(diagnostic)) = (finite.is_empty(), divergence) {
        return Err(diagnostic.into());
    }
    // The incumbent is selected by its pessimistic bound, so that the overlapping bounds of two
    // suboptimal actions need not be separated.
    let get_pessimistic_bound = |q_value: &Real| match (q_value, sense) {
        (Real::Enclosure(bound, _), Sense::Reward) | (Real::Enclosure(_, bound), Sense::Loss) => {
            bound.clone().into()
        }
        _ => q_value.clone(),
    };
    let mut incumbent = &finite[0];
    for candidate in &finite[1..] {
        if get_pessimistic_bound(&candidate.1).compare(
            sense.improvement_relation(),
            &get_pessimistic_bound(&incumbent.1),
            analysis.cell(),
        )? {
            incumbent = candidate;
        }
    }
    let mut best = Vec::new();
    for (index, q_value) in &finite {
        if *index == incumbent.0
            || !incumbent.1.compare(sense.improvement_relation(), q_value, analysis.cell())?
        {
            best.push((*index, q_value));
        }
    }
    if best.len() > 1 && best.iter().any(|(_, q_value)| q_value.has_bounds()) {
        return Err(Stop::Imprecise);
    }
    Ok(best.into_iter().map(|(index, _)| index).collect())
}
