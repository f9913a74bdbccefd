//! Solvers for average reward and learnability.

mod family;
pub(super) mod gain;
mod saddle;
mod winning;

use crate::kernel::learning::{Certificate, Goal};
use crate::model::{Context, Stop};

/// Finds a certificate for `goal`. The cell of `context` must be a single point.
pub fn find_certificate(goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
    match *goal {
        Goal::Gain(goal) => Ok(Certificate::Gain(gain::solve_gains(goal, context)?.solution)),
        Goal::Learnable(class) => family::decide_learnability(class, context),
        Goal::Region(class) => family::find_learnable_region(class, context),
        Goal::StopStates(class) => family::find_stop_states(class, context),
        Goal::Minimax(regrets) => {
            saddle::find_saddle_point(regrets, context).map(Certificate::Saddle)
        }
    }
}
