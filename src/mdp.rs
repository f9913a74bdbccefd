//! An MDP that a host program builds from arrays.

use std::sync::Arc;

use crate::claims::BadInput;
use crate::error::Error;
use crate::formats::{SparseTable, read_arrays};
use crate::math::Rational;
use crate::model::{Environment, Object, Recipe, Value};

/// A finite MDP whose states and actions are the integers from 0.
///
/// Convert it to a [`Value`] to pass it to an expression as a variable. It equals only its clones.
#[derive(Clone, Debug)]
pub struct Mdp(Value);

impl Mdp {
    /// Builds an MDP from exact numbers.
    ///
    /// - `transitions[state][action][next_state]` is a probability. Each row sums to exactly 1, or
    ///   is empty if the action is unavailable in the state.
    /// - `rewards[state][action]` is the reward of a step, or its loss under `objective loss`. It
    ///   is ignored for an unavailable action.
    /// - `start[state]` is the initial distribution. Without it, a query needs `from:`.
    ///
    /// An error names the array and the indices that are invalid.
    pub fn from_arrays(
        transitions: &[Vec<Vec<Rational>>],
        rewards: &[Vec<Rational>],
        start: Option<&[Rational]>,
    ) -> Result<Mdp, Error> {
        let environment = read_arrays(transitions, rewards, start).map_err(BadInput::from)?;
        Ok(Mdp::from_environment(environment))
    }

    /// Builds an MDP from a list of outcomes, whose numbers are read as those of a model file are.
    ///
    /// The second result has the same transitions, and starts uniformly in the states that have an
    /// action, so that its value tables cover all of them.
    #[doc(hidden)]
    pub fn from_sparse_table(table: SparseTable) -> Result<[Mdp; 2], Error> {
        Ok(table.build_environments().map_err(BadInput::from)?.map(Mdp::from_environment))
    }

    fn from_environment(environment: Arc<dyn Environment>) -> Mdp {
        let object = Object::environment(Recipe::built_in("Mdp", &[]), environment);
        Mdp(object.assume_constant().into())
    }
}

impl From<Mdp> for Value {
    fn from(mdp: Mdp) -> Value {
        mdp.0
    }
}
