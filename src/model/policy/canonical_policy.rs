//! Policies that a query returns, when a certificate holds one optimal policy of possibly several.

use std::any::Any;
use std::sync::{Arc, Mutex, PoisonError};

use super::Controller;
use super::indexed_memory::{IndexedMemory, tag_memories};
use crate::math::Cell;
use crate::model::NodeId;
use crate::model::core::{Context, Decision, Policy, Stop, Value, View, Weighted};

/// Computes the canonical policy throughout the cell of a context.
pub type PolicyResolver = dyn Fn(&Context<'_>) -> Result<Arc<dyn Policy>, Stop> + Send + Sync;

/// The canonical optimal policy of a problem. It never acts by the certificate's policy.
///
/// It is resolved on first use in each cell, so that a tie splits the cell only for statements that
/// observe an action. Its memory is the index of that resolution, with the resolved policy's memory.
pub struct CanonicalPolicy {
    /// The model, objective and origin for which this policy and `witness` are both optimal.
    pub problem_key: Value,
    /// The optimal policy in the certificate.
    pub witness: Value,
    /// The canonical policy for printing, if it is established throughout the cell of the query.
    pub printable: Option<Value>,
    resolver: Box<PolicyResolver>,
    resolutions: Mutex<Vec<(Cell, Arc<dyn Policy>)>>,
}

impl CanonicalPolicy {
    /// The policy that acts as the result of `resolver` does.
    pub fn new(
        problem_key: Value,
        witness: Value,
        printable: Option<Value>,
        resolver: Box<PolicyResolver>,
    ) -> CanonicalPolicy {
        CanonicalPolicy { problem_key, witness, printable, resolver, resolutions: Mutex::default() }
    }

    /// The policy to print: `printable`, or else `witness`.
    pub fn get_printed_policy(&self) -> &Value {
        self.printable.as_ref().unwrap_or(&self.witness)
    }

    /// The policy of the resolution at `index`.
    fn get_resolved_policy(&self, index: usize) -> Arc<dyn Policy> {
        self.resolutions.lock().unwrap_or_else(PoisonError::into_inner)[index].1.clone()
    }
}

impl Policy for CanonicalPolicy {
    fn start(&self, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        let mut resolutions = self.resolutions.lock().unwrap_or_else(PoisonError::into_inner);
        let cached_index = resolutions.iter().position(|(cell, _)| cell.contains(context.cell));
        let index = cached_index.unwrap_or(resolutions.len());
        if cached_index.is_none() {
            resolutions.push((context.cell.clone(), (self.resolver)(context)?));
        }
        Ok(tag_memories(index, resolutions[index].1.start(context)?))
    }

    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let memory = IndexedMemory::from_value(memory)?;
        memory.act(&*self.get_resolved_policy(memory.index), view, context)
    }

    fn update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        let memory = IndexedMemory::from_value(memory)?;
        memory.update(&*self.get_resolved_policy(memory.index), action, observation, context)
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

/// A controller that has no default action: wherever it has no schedule, the statement is
/// undecided.
pub struct PartialController(pub Controller);

impl PartialController {
    /// The policy of which no action is established.
    pub fn new_undetermined(cell: &Cell) -> Result<PartialController, Stop> {
        Controller::new(vec![Default::default()], vec![(None, NodeId::new(0))], cell)
            .map(PartialController)
    }
}

impl Policy for PartialController {
    fn start(&self, context: &Context<'_>) -> Result<Weighted<Value>, Stop> {
        self.0.start(context)
    }

    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        // A controller reads `available` only to take its default action.
        let available = || {
            Err(Stop::undecided(
                "the result depends on which optimal policy the query returns, and the canonical \
                 action is not established after some history; evaluate the policy in the model \
                 and objective of its query, or declare a policy and test it for optimality",
            ))
        };
        self.0.act(memory, &View { seen: view.seen, available: &available }, context)
    }

    fn update(
        &self,
        memory: &Value,
        action: &Value,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<Weighted<Value>, Stop> {
        self.0.update(memory, action, observation, context)
    }
}
