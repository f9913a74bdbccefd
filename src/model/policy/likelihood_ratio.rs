//! The policy that tracks the likelihood ratio of importance sampling.

use std::sync::Arc;

use num_traits::One;

use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::core::{
    Context, Decision, Policy, Stop, SymbolicMap, Value, View, Weighted, estimate_reduction_work,
    normalize,
};

/// Acts as `target` does, and computes the ratio of each action's probability under `target` to
/// that under `behaviour`. Both probabilities are conditioned on the history alone.
///
/// Its memory is the list of the posterior of each policy's memory. After a decision, the list also
/// holds the ratio.
pub struct LikelihoodRatioPolicy {
    /// The policy whose value is estimated.
    pub target: Arc<dyn Policy>,
    /// The policy that generates the episodes.
    pub behaviour: Arc<dyn Policy>,
}

impl LikelihoodRatioPolicy {
    /// The likelihood ratio of the action of `decision`, which this policy returned.
    pub fn read_ratio(decision: &Decision) -> Result<&Number, Stop> {
        decision.memory.as_list()?[2].as_number()
    }
}

impl Policy for LikelihoodRatioPolicy {
    fn start(&self, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        let posteriors =
            [self.target.checked_start(context)?, self.behaviour.checked_start(context)?];
        Ok(vec![(Value::list(posteriors.map(encode_posterior)), Number::one())])
    }

    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let posteriors = memory.as_list()?;
        let behaviour = group_by_action(&*self.behaviour, &posteriors[1], view, context)?;
        let mut decisions = Vec::new();
        for (action, mut memories) in group_by_action(&*self.target, &posteriors[0], view, context)?
        {
            let Some(mut behaviour_memories) = behaviour.get(&action, context.cell)?.cloned()
            else {
                let message = format!(
                    "the `target` policy may choose {action} where the behaviour policy never does"
                );
                let help = "importance sampling requires a positive probability for that action";
                return Err(Diagnostic::new(message).with_help(help).into());
            };
            let chance = normalize(&mut memories);
            let ratio = &chance / normalize(&mut behaviour_memories);
            let parts =
                [encode_posterior(memories), encode_posterior(behaviour_memories), ratio.into()];
            decisions.push(Decision { chance, action, memory: Value::list(parts) });
        }
        Ok(decisions)
    }

    fn update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        let mut posteriors = Vec::new();
        for (policy, posterior) in
            [&self.target, &self.behaviour].into_iter().zip(memory.as_list()?)
        {
            let mut weights = SymbolicMap::<Number>::default();
            for (memory, weight) in decode_posterior(posterior, context)? {
                let updates = match policy.has_memory() {
                    true => policy.checked_update(memory, action, observation, context)?,
                    false => vec![(memory.clone(), Number::one())],
                };
                for (next, probability) in updates {
                    *weights.entry(next, context.cell)? += weight * probability;
                }
            }
            posteriors.push(encode_posterior(weights.into_iter().collect()));
        }
        Ok(vec![(Value::list(posteriors), Number::one())])
    }

    fn reads_available(&self) -> bool {
        self.target.reads_available() || self.behaviour.reads_available()
    }

    fn is_prevalidated(&self) -> bool {
        true
    }
}

/// For each action of `policy`, the joint probability of that action and each next memory.
fn group_by_action(
    policy: &dyn Policy,
    posterior: &Value,
    view: &View<'_>,
    context: &Context<'_>,
) -> Result<SymbolicMap<Weighted<Value>>, Stop> {
    let mut groups = SymbolicMap::<Weighted<Value>>::default();
    for (memory, weight) in decode_posterior(posterior, context)? {
        for Decision { chance, action, memory } in policy.checked_act(memory, view, context)? {
            groups.entry(action, context.cell)?.push((memory, weight * chance));
        }
    }
    Ok(groups)
}

fn encode_posterior(memories: Weighted<Value>) -> Value {
    Value::list(memories.into_iter().flat_map(|(memory, weight)| [memory, weight.into()]))
}

fn decode_posterior<'a>(
    posterior: &'a Value,
    context: &Context<'_>,
) -> Result<Vec<(&'a Value, &'a Number)>, Stop> {
    let decode_entry = |entry: &'a [Value]| {
        let weight = entry[1].as_number()?;
        context.budget.charge_work(4 * estimate_reduction_work(weight))?;
        Ok((&entry[0], weight))
    };
    posterior.as_list()?.chunks(2).map(decode_entry).collect()
}
