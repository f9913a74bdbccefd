//! Solvers for turn-based stochastic games against Murphy, and for hulls of sa-measures.

mod gains;
mod hidden_state;
mod hull;
mod strategies;

use crate::kernel::games::{Certificate, Goal};
use crate::model::{Context, Stop};

/// Finds a certificate for `goal`. The cell of `context` must be a single point.
pub fn find_certificate(goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
    match goal {
        Goal::Strategies(goal) => {
            strategies::find_strategies(goal, context).map(Certificate::Strategies)
        }
        Goal::GainStrategies(goal) => {
            gains::find_gain_strategies(*goal, context).map(Certificate::Strategies)
        }
        Goal::HiddenState(goal) => {
            hidden_state::find_strategies(goal, context).map(Certificate::HiddenState)
        }
        Goal::Membership(goal) => {
            hull::solve_membership(goal, context).map(Certificate::Membership)
        }
    }
}
