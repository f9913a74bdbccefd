//! The trait of policies.

use std::any::Any;

use num_traits::One;

use super::environment::retain_support;
use super::{Context, Stop, Value, Weighted};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::{Cell, Number};

/// The inputs of a policy's decision, besides its memory.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The state of an MDP, or the last observation in an environment that has an initial
    /// observation.
    pub seen: Option<&'a Value>,
    /// Lists the currently available actions.
    pub available: &'a dyn Fn() -> Result<Vec<Value>, Stop>,
}

impl View<'_> {
    /// The first available action, in declaration order.
    pub fn get_first_available(&self) -> Result<Value, Stop> {
        (self.available)()?
            .into_iter()
            .next()
            .ok_or_else(|| Stop::invalid("no action is available"))
    }

    /// The observed state. It is an error if there is none.
    pub fn get_state(&self) -> Result<&Value, Stop> {
        self.seen.ok_or_else(|| {
            Diagnostic::new(
                "this policy requires an observable state, but the environment has none",
            )
            .with_help("use it with an mdp, or store observations in its variables in `update`")
            .into()
        })
    }
}

/// One entry of a policy's distribution over actions and memories.
#[derive(Clone, Debug)]
pub struct Decision {
    /// Its probability.
    pub chance: Number,
    /// The action.
    pub action: Value,
    /// The memory after acting.
    pub memory: Value,
}

/// A stochastic policy with memory.
pub trait Policy: Send + Sync {
    /// The initial distribution of the memory.
    fn start(&self, _context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        Ok(vec![(Value::from(0), Number::one())])
    }

    /// The joint distribution of the action and the next memory, given `memory` and `view`.
    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop>;

    /// The distribution of the memory after an observation.
    fn update(
        &self,
        memory: &Value,
        _action: &Value,
        _observation: &Value,
        _context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        Ok(vec![(memory.clone(), Number::one())])
    }

    /// False only if the memory is constant or has no effect on the actions.
    fn has_memory(&self) -> bool {
        true
    }

    /// False only if the policy never calls [`View::available`].
    fn reads_available(&self) -> bool {
        true
    }

    /// True if the policy guarantees that its probabilities are positive throughout the cell and
    /// sum to 1. Otherwise each distribution is validated.
    fn is_prevalidated(&self) -> bool {
        false
    }

    /// `self`, if its type supports downcasting. An `Any` supertrait would exclude policies that
    /// borrow.
    #[doc(hidden)]
    fn as_any(&self) -> Option<&dyn Any> {
        None
    }

    /// Whether `self` and `other` have equal state tables. It is `None` if either has no table, or
    /// if they list different states and agree on the common ones.
    #[doc(hidden)]
    fn compare_state_tables(
        &self,
        _other: &dyn Policy,
        _cell: &Cell,
    ) -> Result<Option<bool>, Stop> {
        Ok(None)
    }

    /// The span of the declaration.
    fn span(&self) -> Option<Span> {
        None
    }
}

impl dyn Policy + '_ {
    /// [`Policy::start`], with only the probabilities that are positive throughout the cell.
    pub fn checked_start(&self, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        self.validate_distribution(self.start(context)?, |(_, probability)| probability, context)
    }

    /// [`Policy::act`], with only the probabilities that are positive throughout the cell.
    pub fn checked_act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        self.validate_distribution(
            self.act(memory, view, context)?,
            |decision| &decision.chance,
            context,
        )
    }

    /// [`Policy::update`], with only the probabilities that are positive throughout the cell.
    pub fn checked_update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        let memories = self.update(memory, action, observation, context)?;
        self.validate_distribution(memories, |(_, probability)| probability, context)
    }

    fn validate_distribution<T>(
        &self,
        mut items: Vec<T>,
        probability: impl Fn(&T) -> &Number,
        context: &Context<'_>,
    ) -> Result<Vec<T>, Stop> {
        context.budget.charge_work(20 * items.len() as u64)?;
        if !self.is_prevalidated() {
            retain_support(&mut items, probability, context)?;
        }
        Ok(items)
    }
}
