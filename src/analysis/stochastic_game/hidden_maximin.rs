//! The maximin value of a game whose state is hidden from the agent.

use super::{Composition, SupportGraph};
use crate::analysis::context::AnalysisContext;
use crate::kernel::Fact;
use crate::kernel::games::hidden_state::{
    DeterministicValue, Equilibrium, compute_deterministic_value, prove_equilibrium,
};
use crate::math::Number;
use crate::model::{Objective, Stop};

/// A solved game with a hidden state.
pub struct HiddenSolution {
    pub graph: SupportGraph,
    pub fact: HiddenFact,
    /// The maximin value, after normalisation.
    pub value: Number,
}

/// The kernel's fact about a game with a hidden state.
pub enum HiddenFact {
    Randomised(Fact<Equilibrium>),
    Deterministic(Fact<DeterministicValue>),
}

/// The maximin value of `composition` under `objective`.
///
/// **Theorem.** A policy sees only the history, so it knows the support: the states that the
/// history leaves possible. The adversary also sees the state, which includes the part, so it has a
/// separate strategy in each part. The game is therefore the kernel's game on supports. If a support
/// is one state, and the observations determine all later states, then both players know the state
/// from there on. No earlier choice constrains either, so that subgame can be replaced by its value,
/// which a deterministic policy attains.
pub fn solve_hidden_game(
    analysis: &AnalysisContext<'_>,
    composition: &Composition,
    objective: &Objective,
) -> Result<HiddenSolution, Stop> {
    let graph = SupportGraph::explore(analysis, composition, objective)?;
    let (score, fact) = if objective.is_deterministic {
        let fact = compute_deterministic_value(&graph.goal, &analysis.evaluation)?;
        (fact.score.clone(), HiddenFact::Deterministic(fact))
    } else {
        let fact = prove_equilibrium(&graph.goal, analysis.prover, &analysis.evaluation)?;
        (fact.score.clone(), HiddenFact::Randomised(fact))
    };
    let value = score * objective.sense.sign() * objective.normalization_factor();
    Ok(HiddenSolution { graph, fact, value })
}
