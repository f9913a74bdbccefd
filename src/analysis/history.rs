//! Probabilities, predictions, decisions and returns along one history.

use num_traits::{One, Zero};

use super::context::AnalysisContext;
use super::named_policy::NamedPolicy;
use super::rooted_environment::{RootedEnvironment, read_live_state};
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Number};
use crate::model::{
    Context, History, MemoryDistribution, Objective, PolicyProduct, Stop, SymbolicMap, Table,
    TransitionCache, Value, View,
};

pub enum Evidence<'a> {
    /// The probability of a history is a product over its steps.
    ChainRule,
    /// The `belief` over the states of `transition_cache` after `history`.
    Belief {
        history: &'a History,
        transition_cache: &'a TransitionCache,
        belief: &'a [(u32, Number)],
    },
    /// The variables of `agent` after each prefix of `history`, where that determines them.
    Memory { agent: &'a NamedPolicy, history: &'a History, trace: &'a [Option<Value>] },
    /// The discount factor and the payoff of each step of a history.
    Return { objective: &'a Objective, terms: &'a [(Number, Number)] },
}

/// The declared actions and observations, for a history that is given without an environment.
#[derive(Clone, Copy)]
pub struct Alphabet<'a> {
    pub actions: &'a [Value],
    pub observations: &'a [Value],
}

impl Alphabet<'_> {
    /// Reads the history `value`, whose actions and observations must be declared or an mdp's.
    pub fn read_history(self, value: &Value) -> Result<History, Stop> {
        let is_step = |item: &Value| matches!(item, Value::Tuple(pair) if pair.len() == 2 && self.actions.contains(&pair[0]));
        let history =
            History::from_value(value, value.as_list()?.first().map(|first| !is_step(first)))?;
        for (action, observation) in &history.steps {
            self.check_action(action)?;
            if !self.observations.contains(observation)
                && self.split_mdp_observation(observation).is_none()
            {
                return Err(Stop::invalid(format!(
                    "{} is not one of the observations",
                    observation.to_short_string()
                )));
            }
        }
        Ok(history)
    }

    fn check_action(self, action: &Value) -> Result<(), Stop> {
        match self.actions.contains(action) {
            true => Ok(()),
            false => Err(Stop::invalid(format!(
                "{} is not one of the actions",
                action.to_short_string()
            ))),
        }
    }

    /// The state and the payoff in `observation`, if it is an mdp's and is not declared.
    fn split_mdp_observation(self, observation: &Value) -> Option<(&Value, &Number)> {
        let Value::Tuple(pair) = observation else { return None };
        match &pair[..] {
            [state, Value::Number(payoff)] if !self.observations.contains(observation) => {
                Some((state, payoff))
            }
            _ => None,
        }
    }
}

/// The probability that `agent` and `rooted` produce `history`: the product of the probabilities of
/// its actions and observations, each given the steps before it.
pub fn compute_probability(
    analysis: &AnalysisContext<'_>,
    history: &Value,
    agent: &NamedPolicy,
    rooted: &RootedEnvironment,
) -> Result<Number, Stop> {
    let history = rooted.read_history(history, &analysis.evaluation)?;
    let interaction = PolicyProduct::new(agent.policy.clone(), rooted.environment.clone());
    let probability =
        interaction.compute_forward_weights(&history, &analysis.evaluation)?.total_probability();
    analysis.record(Evidence::ChainRule);
    Ok(probability)
}

/// The distribution of the observation that follows `history` and `action`.
pub fn predict_observation(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    history: &Value,
    action: &Value,
) -> Result<Value, Stop> {
    let (mut transition_cache, context) =
        (TransitionCache::new(rooted.environment.clone()), &analysis.evaluation);
    let history = &transition_cache.read_history(history, context)?;
    let belief =
        &transition_cache.compute_forward_weights(history, context)?.into_posterior(history)?;
    analysis.record(Evidence::Belief { history, transition_cache: &transition_cache, belief });
    compute_observation_distribution(&mut transition_cache, belief, action, context)
}

/// The distribution of `(next state, payoff)` for `state` and `action` in the mdp `rooted`.
pub fn compute_transition(
    analysis: &AnalysisContext<'_>,
    rooted: &RootedEnvironment,
    state: &Value,
    action: &Value,
) -> Result<Value, Stop> {
    let mut transition_cache = TransitionCache::new(rooted.environment.clone());
    let state = transition_cache.intern_state(&read_live_state(analysis, rooted, state)?);
    compute_observation_distribution(
        &mut transition_cache,
        &[(state, Number::one())],
        action,
        &analysis.evaluation,
    )
}

fn compute_observation_distribution(
    transition_cache: &mut TransitionCache,
    belief: &[(u32, Number)],
    action: &Value,
    context: &Context<'_>,
) -> Result<Value, Stop> {
    let action_index = transition_cache.environment().find_action_index(action)?;
    let branches = transition_cache.compute_branches(belief, action_index, context)?;
    if branches.is_empty() {
        return Err(Stop::invalid(format!(
            "{action} is not available at {}",
            transition_cache.describe_belief(belief)
        )));
    }
    let mut probabilities = SymbolicMap::<Number>::default();
    for branch in branches {
        *probabilities.entry(branch.observation, context.cell)? += branch.probability;
    }
    Ok(Table::from_distribution(probabilities).into())
}

/// The distribution of the action of `agent` after `history`, with every action available.
pub fn compute_action_distribution(
    agent: &NamedPolicy,
    history: &History,
    alphabet: Alphabet<'_>,
    context: &Context<'_>,
) -> Result<Value, Stop> {
    let available = &|| Ok(alphabet.actions.to_vec());
    let check_step = |memories: &MemoryDistribution<'_>, view: &View<'_>, action: &Value| {
        // A policy that acts on a state has no action for a state that the history omits.
        let is_state_omitted = view.seen.is_none() && !agent.policy.has_memory();
        match memories.compute_action_distribution(view, context) {
            Ok(probabilities) if probabilities.get(action, context.cell)?.is_none() => {
                Err(history.make_zero_probability_error())
            }
            Err(Stop::Invalid(_)) if is_state_omitted => Ok(()),
            other => other.map(drop),
        }
    };
    let (memories, seen) = replay_history(agent, history, alphabet, check_step, context)?;
    let probabilities = memories.compute_action_distribution(&View { seen, available }, context)?;
    probabilities.iter().try_for_each(|(action, _)| alphabet.check_action(action))?;
    Ok(Table::from_distribution(probabilities).into())
}

/// The variables of `agent` after `history`, which must determine them. An action that the policy
/// would not have taken is imposed on it.
pub fn compute_policy_memory(
    analysis: &AnalysisContext<'_>,
    agent: &NamedPolicy,
    history: &History,
    alphabet: Alphabet<'_>,
) -> Result<Value, Stop> {
    let (name, context) = (&agent.name, &analysis.evaluation);
    if !agent.policy.has_memory() {
        return Ok(Value::tuple([]));
    }
    if agent.policy.span().is_none() {
        return Err(Stop::invalid(format!(
            "`policy_memory` requires a `policy` declaration, but {name} has none"
        )));
    }
    let mut trace = Vec::new();
    let record_memory = |memories: &MemoryDistribution<'_>, _: &View<'_>, _: &Value| {
        trace.push(if let [(only, _)] = &memories.memories()[..] {
            Some(only.clone())
        } else {
            None
        });
        Ok(())
    };
    let (memories, _) = replay_history(agent, history, alphabet, record_memory, context)?;
    let (memory, _) = &memories.memories()[0];
    for (other, _) in &memories.memories()[1..] {
        if !other.equals(memory, context.cell)? {
            let (first, second) = (memory.to_short_string(), other.to_short_string());
            return Err(Diagnostic::new(format!(
                "the history does not determine the variables of {name}"
            ))
            .with_note(format!("they may be {first} or {second}"))
            .into());
        }
    }
    trace.push(Some(memory.clone()));
    analysis.record(Evidence::Memory { agent, history, trace: &trace });
    Ok(memory.clone())
}

/// The distribution of the memory of `agent` after `history`, and the state or observation that the
/// policy then acts on. `visit_step` receives the memory, the view and the action of each step.
fn replay_history<'a>(
    agent: &'a NamedPolicy,
    history: &'a History,
    alphabet: Alphabet<'_>,
    mut visit_step: impl FnMut(&MemoryDistribution<'_>, &View<'_>, &Value) -> Result<(), Stop>,
    context: &Context<'_>,
) -> Result<(MemoryDistribution<'a>, Option<&'a Value>), Stop> {
    let available = &|| Ok(alphabet.actions.to_vec());
    let mut memories = MemoryDistribution::new(&*agent.policy, context)?;
    let mut seen = history.initial_observation.as_ref().or(agent.policy.get_initial_state());
    for (action, observation) in &history.steps {
        let view = View { seen, available };
        visit_step(&memories, &view, action)?;
        memories = memories.condition_on_step(&view, action, observation, context)?;
        seen = match alphabet.split_mdp_observation(observation) {
            Some((state, _)) => Some(state),
            None => history.initial_observation.as_ref().map(|_| observation),
        };
    }
    Ok((memories, seen))
}

/// The return of `history` up to the horizon, by `payoff_table` or by an mdp's own payoffs.
pub fn compute_return(
    analysis: &AnalysisContext<'_>,
    history: &History,
    alphabet: Alphabet<'_>,
    payoff_table: Option<&Value>,
    objective: &Objective,
) -> Result<Number, Stop> {
    let (mut weight, mut terms) = (Number::one(), Vec::new());
    for (_, observation) in history.steps.iter().take(objective.horizon.unwrap_or(usize::MAX)) {
        analysis.evaluation.budget.charge_work(20 * weight.word_count())?;
        terms.push((
            weight.clone(),
            get_payoff(observation, alphabet, payoff_table, analysis.cell())?,
        ));
        weight *= &objective.discount;
    }
    let sum = terms.iter().fold(Number::zero(), |sum, (weight, payoff)| sum + weight * payoff);
    analysis.record(Evidence::Return { objective, terms: &terms });
    Ok(sum * objective.normalization_factor())
}

fn get_payoff(
    observation: &Value,
    alphabet: Alphabet<'_>,
    payoff_table: Option<&Value>,
    cell: &Cell,
) -> Result<Number, Stop> {
    if let Some(Value::Table(table)) = payoff_table
        && let Some(payoff) = table.get(observation, cell)?
    {
        return payoff.as_number().cloned();
    }
    alphabet.split_mdp_observation(observation).map(|(_, payoff)| payoff.clone()).ok_or_else(|| {
        Diagnostic::new(format!(
            "`total` needs the payoff of {observation}, but the file declares no payoff table"
        ))
        .with_help("declare `reward {...}` or `loss {...}`")
        .into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::test_support::{create_constant_policy, create_mdp, with_analysis};

    #[test]
    fn probability_is_the_product_over_the_steps() {
        with_analysis(|analysis| {
            let rows = [(0, 0, (1, 3), 1, Some(0)), (0, 0, (2, 3), 0, Some(0))];
            let rooted =
                RootedEnvironment::from_value(analysis, &create_mdp("Coin", 1, &rows)).unwrap();
            let policy = NamedPolicy::from_value(analysis, &create_constant_policy(0)).unwrap();
            let make_step =
                |payoff: usize| Value::tuple([0.into(), Value::tuple([0.into(), payoff.into()])]);
            let history = Value::list([1, 0, 0].map(make_step));
            let probability = compute_probability(analysis, &history, &policy, &rooted).unwrap();
            assert_eq!(probability, Number::ratio(4, 27));
        });
    }
}
