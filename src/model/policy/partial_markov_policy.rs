//! A finite-horizon optimal policy that is solved at only some states and times.

use std::sync::Arc;

use super::built_in_policies::read_time;
use crate::math::Cell;
use crate::model::core::{Context, Decision, Policy, Stop, Value, View};

/// Whether the optimal action is known in a state at a time below the horizon.
pub type SolvedPredicate = dyn Fn(&Value, usize, &Cell) -> Result<bool, Stop> + Send + Sync;

/// Acts as `table` where `is_solved` holds. Elsewhere the statement is undecided.
pub struct PartialMarkovPolicy {
    /// A [`MarkovPolicy`](super::MarkovPolicy), whose memory is the time.
    pub table: Arc<dyn Policy>,
    /// The last time before the horizon. Its actions repeat at all later times.
    pub last_time: usize,
    /// The states and times at which `table` is optimal.
    pub is_solved: Box<SolvedPredicate>,
}

impl Policy for PartialMarkovPolicy {
    fn act(
        &self,
        memory: &Value,
        view: &View<'_>,
        context: &Context<'_>,
    ) -> Result<Vec<Decision>, Stop> {
        let (state, time) = (view.get_state()?, read_time(memory)?);
        if !(self.is_solved)(state, time, context.cell)? {
            let suffix = if time == self.last_time { " or later" } else { "" };
            return Err(Stop::undecided(format!(
                "the optimal policy is not solved for the state {state} at time {time}{suffix}: the \
                 states of its model could not all be listed, so it is solved only where the start \
                 leads within the horizon; give `optimal_policy` the same `from:` and `horizon:` \
                 as the query that evaluates it"
            )));
        }
        let mut decisions = self.table.act(memory, view, context)?;
        for decision in &mut decisions {
            decision.memory = (time + 1).min(self.last_time).into();
        }
        Ok(decisions)
    }

    fn is_prevalidated(&self) -> bool {
        true
    }
}
