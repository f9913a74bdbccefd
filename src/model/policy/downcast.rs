//! Recovers the concrete representation of a `dyn Policy`.

use super::{CanonicalPolicy, Controller, MarkovPolicy};
use crate::model::core::{Policy, Value};

impl dyn Policy + '_ {
    /// The finite-state controller that represents the policy in output, if there is one.
    pub fn as_controller(&self) -> Option<&Controller> {
        if let Some(found) = self.as_canonical() {
            return found.get_printed_policy().as_policy().ok()?.as_controller();
        }
        match self.as_markov() {
            Some(markov) => markov.controller.as_ref(),
            None => self.as_any()?.downcast_ref(),
        }
    }

    /// For the result of a query about an MDP, the only state in which that model starts.
    pub fn get_initial_state(&self) -> Option<&Value> {
        match self.as_canonical() {
            Some(found) => found.printable.as_ref()?.as_policy().ok()?.get_initial_state(),
            None => self.as_markov()?.initial_state.as_ref(),
        }
    }

    /// The policy as a table by state and time, if it is one.
    pub fn as_markov(&self) -> Option<&MarkovPolicy> {
        self.as_any()?.downcast_ref()
    }

    /// The policy as a query result with a certified witness, if it is one.
    pub fn as_canonical(&self) -> Option<&CanonicalPolicy> {
        self.as_any()?.downcast_ref()
    }
}
