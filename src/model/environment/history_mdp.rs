//! An environment as the MDP whose states are its histories.

use std::sync::Arc;

use super::{Belief, TransitionCache};
use crate::diagnostic::Span;
use crate::math::Number;
use crate::model::core::{
    Context, Environment, Observability, Outcomes, Start, Stop, SymbolicMap, Value,
};

/// `as_mdp(mu)`. A state is a history followed by its belief, which the history determines.
pub struct HistoryMdp(pub Arc<dyn Environment>);

fn encode_state(history: Value, belief: &Belief, cache: &TransitionCache) -> Vec<Value> {
    let entry = |(state, probability): &(u32, Number)| {
        Value::tuple(std::iter::once(probability.clone().into()).chain(cache.get_variables(*state)))
    };
    std::iter::once(history).chain(belief.iter().map(entry)).collect()
}

/// Sorts the belief entries of `state`, so that equal histories give equal variables in any
/// transition cache.
fn canonicalize_state(mut state: Vec<Value>) -> Vec<Value> {
    state[1..].sort_by_cached_key(Value::to_string);
    state
}

impl Environment for HistoryMdp {
    fn actions(&self) -> &[Value] {
        self.0.actions()
    }

    fn start(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let mut cache = TransitionCache::new(self.0.clone());
        let initial_beliefs =
            cache.compute_initial_beliefs(&self.0.checked_start(context)?, context)?;
        let has_initial_observation =
            initial_beliefs.len() > 1 || self.0.observability() == Observability::Partial;
        let start = |((observation, belief), probability): ((Option<Value>, Belief), Number)| {
            let history = Value::list(observation.filter(|_| has_initial_observation));
            Start {
                chance: probability,
                state: canonicalize_state(encode_state(history, &belief, &cache)),
                opening: None,
            }
        };
        Ok(initial_beliefs.into_iter().map(start).collect())
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let mut cache = TransitionCache::new(self.0.clone());
        let mut belief = Vec::new();
        for entry in &state[1..] {
            let Value::Tuple(entry) = entry else { return Err(entry.make_type_error("a tuple")) };
            belief.push((cache.intern_state(&entry[1..]), entry[0].as_number()?.clone()));
        }
        let branches = context
            .budget
            .with_temporary_memory(|| cache.compute_branches(&belief, action, context))?;
        // The new history does not record termination, so the expected payoff is over both cases.
        let mut sums = SymbolicMap::<(Number, Number)>::default();
        for branch in &branches {
            let (probability, payoff) = sums.entry(branch.observation.clone(), context.cell)?;
            *probability += &branch.probability;
            *payoff += &branch.probability * &branch.payoff;
        }
        for branch in branches {
            let (probability, payoff) = sums.entry(branch.observation.clone(), context.cell)?;
            let step = Value::tuple([self.actions()[action].clone(), branch.observation]);
            let history = Value::list(state[0].as_list()?.iter().cloned().chain([step]));
            context.budget.charge_work(4 * history.as_list()?.len() as u64)?;
            let next = canonicalize_state(encode_state(history, &branch.belief, &cache));
            outcomes.push(
                branch.probability,
                &*payoff / &*probability,
                None,
                &next,
                branch.is_terminal,
            );
        }
        Ok(())
    }

    fn observability(&self) -> Observability {
        Observability::Full
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        state[0].clone()
    }

    fn resolve_state(&self, name: &Value, context: &Context<'_>) -> Result<Vec<Value>, Stop> {
        let mut cache = TransitionCache::new(self.0.clone());
        let history = cache.read_history(name, context)?;
        let starts = cache.compute_starts_after(&history, context)?;
        match &cache.compute_initial_beliefs(&starts, context)?[..] {
            [((_, belief), _)] => {
                Ok(canonicalize_state(encode_state(name.clone(), belief, &cache)))
            }
            _ => Err(Stop::invalid("this history lacks the initial observation")),
        }
    }

    fn payoff_range(&self, context: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        self.0.payoff_range(context)
    }

    fn may_terminate(&self) -> bool {
        self.0.may_terminate()
    }

    fn has_action_guards(&self) -> bool {
        self.0.has_action_guards()
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn assumptions(&self) -> Vec<String> {
        self.0.assumptions()
    }

    fn span(&self) -> Option<Span> {
        self.0.span()
    }
}
