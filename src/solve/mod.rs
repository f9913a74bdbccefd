//! Solvers that search for certificates. They are untrusted, and may use floats, modular arithmetic
//! and heuristics.

mod bounds;
mod expected_return;
mod games;
mod learning;
mod linear;
mod matrix_game;
mod maximin;
mod supra_learning;

#[cfg(feature = "cli")]
pub(crate) use self::linear::{Equation, solve_system};
use crate::kernel::{Certificate, Goal, Prover, simplex};
use crate::model::{Context, Stop};

/// The built-in solvers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Solvers;

impl Prover for Solvers {
    fn prove(&self, goal: &Goal<'_>, context: &Context<'_>) -> Result<Certificate, Stop> {
        // A solver runs at one sample point. The kernel's check determines the region in which its
        // certificate is valid.
        let point = context.cell.to_sample_cell().ok_or_else(|| {
            Stop::undecided(format!("no parameter values were found with {}", context.cell))
        })?;
        let context = &context.with_cell(&point);
        context.budget.with_temporary_memory(|| match goal {
            Goal::ExpectedReturn(goal) => {
                expected_return::find_certificate(goal, context).map(Certificate::ExpectedReturn)
            }
            Goal::Learning(goal) => {
                learning::find_certificate(goal, context).map(Certificate::Learning)
            }
            Goal::PomdpBounds(goal) => {
                bounds::find_certificate(goal, context).map(Certificate::PomdpBounds)
            }
            Goal::Games(goal) => games::find_certificate(goal, context).map(Certificate::Games),
            Goal::SupraLearning(class) => {
                supra_learning::find_certificate(class, context).map(Certificate::SupraLearning)
            }
            Goal::Maximin(goal) => {
                maximin::find_certificate(goal, context).map(Certificate::Maximin)
            }
        })
    }
}
