//! The absorbing state of Nirvana with a finite payoff, and policies that can act in it.

use std::sync::{Arc, LazyLock};

use num_traits::One;

use crate::diagnostic::Span;
use crate::math::Number;
use crate::model::core::{
    Context, Decision, Object, ObjectKind, Policy, Recipe, Stop, Value, View, Weighted,
};

/// The only variable of the absorbing state, and its observation. No model can construct it.
pub(super) static NIRVANA_STATE: LazyLock<Value> = LazyLock::new(|| {
    let recipe = Recipe { captures: vec![true.into()], ..Recipe::built_in("Nirvana", &[]) };
    Object::new(ObjectKind::Nirvana, recipe, ()).into()
});

pub(super) fn is_nirvana_state(state: &[Value]) -> bool {
    state.first() == Some(&*NIRVANA_STATE)
}

/// The inner policy until it observes the absorbing state, and then the first action. The inner
/// policy may fail on that undeclared observation, and later actions do not affect the return.
pub struct NirvanaAdapter(pub Arc<dyn Policy>);

impl Policy for NirvanaAdapter {
    fn start(&self, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        self.0.start(context)
    }

    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        if *memory != *NIRVANA_STATE && view.seen != Some(&*NIRVANA_STATE) {
            return self.0.act(memory, view, context);
        }
        let action = view.get_first_available()?;
        Ok(vec![Decision { chance: Number::one(), action, memory: memory.clone() }])
    }

    fn update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        let is_nirvana = match observation {
            Value::Tuple(state_and_payoff) => is_nirvana_state(state_and_payoff),
            _ => *observation == *NIRVANA_STATE,
        };
        match is_nirvana {
            true => Ok(vec![(NIRVANA_STATE.clone(), Number::one())]),
            false => self.0.update(memory, action, observation, context),
        }
    }

    fn has_memory(&self) -> bool {
        self.0.has_memory()
    }

    fn is_prevalidated(&self) -> bool {
        self.0.is_prevalidated()
    }

    fn span(&self) -> Option<Span> {
        self.0.span()
    }
}
