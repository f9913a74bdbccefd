//! Expected returns on a graph that an analysis derives from an explored one.

use super::prove_on_chain;
use super::solution::{ValueFact, run_backward_induction};
use crate::analysis::context::AnalysisContext;
use crate::analysis::named_policy::NamedPolicy;
use crate::kernel::Prover;
use crate::kernel::expected_return::{Goal, OptimalReturns, prove_returns};
use crate::math::Number;
use crate::model::{NodeId, Objective, SparseMdp, Stop};

/// The optimal returns of `graph`, before normalisation: at `roots` if the horizon is finite, and
/// otherwise at every node. If there is an `agent`, `graph` is a chain that is derived from its own.
pub fn prove_fact(
    analysis: &AnalysisContext<'_>,
    agent: Option<&NamedPolicy>,
    graph: &SparseMdp,
    roots: &[NodeId],
    objective: &Objective,
) -> Result<ValueFact, Stop> {
    let context = &analysis.evaluation;
    if let Some(horizon) = objective.horizon {
        let induction = run_backward_induction(graph, roots, objective, horizon, false, context)?;
        return Ok(ValueFact::FiniteHorizon(induction));
    }
    let goal = Goal { graph, discount: &objective.discount, sense: objective.sense };
    let prove = |prover: &dyn Prover| prove_returns(&goal, prover, context);
    Ok(ValueFact::InfiniteHorizon(match agent {
        Some(agent) => prove_on_chain(analysis, agent, prove)?,
        None => prove(analysis.prover)?,
    }))
}

impl ValueFact {
    /// Whether the optimal return from `node` is finite.
    pub fn is_finite(&self, node: NodeId) -> bool {
        let ValueFact::InfiniteHorizon(returns) = self else { return true };
        matches!(&**returns, OptimalReturns::Bounded(optimum) if optimum.unreduced_value(node).is_some())
    }

    /// The optimal return from `node`, if it is finite. With a finite horizon, `node` must be a root.
    pub fn get_value(&self, node: NodeId) -> Option<Number> {
        match self {
            ValueFact::FiniteHorizon(induction) => Some(induction.value(node)),
            ValueFact::InfiniteHorizon(returns) => match &**returns {
                OptimalReturns::Bounded(optimum) => optimum.value(node),
                _ => None,
            },
        }
    }
}
