//! What analyses report to an [`Observer`]. This module names the result types of all of them, and
//! holds no logic.

use super::{
    average_reward, bounds, constrained, credal, credal_learning, expected_return, gittins,
    history, information_relaxation, inframeasure, learnability, optimality, policy_dependent,
    reachability, return_statistics, state_distribution, stochastic_game, supra_learning,
    trace_equivalence,
};
use crate::math::Cell;
use crate::model::{Environment, Objective};

/// Receives what an analysis has established. It returns nothing, and has no access to the prover,
/// the cache or the budget, so it cannot change a result.
pub trait Observer {
    /// Receives `evidence`, which holds throughout `cell`.
    fn record(&self, evidence: Evidence<'_>, cell: &Cell);
}

macro_rules! define_evidence {
    ($($(#[$meta:meta])* $variant:ident($type:ty),)*) => {
        /// A premise or an intermediate result of a query.
        pub enum Evidence<'a> {
            $($(#[$meta])* $variant($type),)*
        }

        $(impl<'a> From<$type> for Evidence<'a> {
            fn from(evidence: $type) -> Evidence<'a> {
                Evidence::$variant(evidence)
            }
        })*
    };
}

define_evidence! {
    /// The objective of the query.
    Objective(&'a Objective),
    /// An environment of the query, which may have assumptions of its own.
    Environment(&'a dyn Environment),
    Bounds(bounds::Evidence<'a>),
    ExpectedReturn(expected_return::Evidence<'a>),
    TerminalValues(expected_return::TerminalEvidence<'a>),
    StateDistribution(state_distribution::Evidence<'a>),
    Reachability(reachability::Evidence<'a>),
    InformationRelaxation(information_relaxation::Evidence<'a>),
    PolicyDependent(policy_dependent::Evidence<'a>),
    Optimality(optimality::Evidence<'a>),
    History(history::Evidence<'a>),
    TraceEquivalence(trace_equivalence::Evidence<'a>),
    AverageReward(average_reward::Evidence<'a>),
    ReturnStatistics(return_statistics::Evidence<'a>),
    Constrained(constrained::Evidence<'a>),
    Gittins(gittins::Evidence<'a>),
    Learnability(learnability::Evidence<'a>),
    StochasticGame(stochastic_game::Evidence<'a>),
    SupraLearning(supra_learning::Evidence<'a>),
    Inframeasure(inframeasure::Evidence<'a>),
    Credal(credal::Evidence<'a>),
    CredalLearning(credal_learning::Evidence<'a>),
}
