//! Writes proofs from the evidence that analyses and queries report. Nothing here is trusted: it
//! receives results and returns none, so it cannot affect a verdict.

mod average_reward;
mod bounds;
mod builder;
mod case_summary;
mod cases;
mod comparisons;
mod constrained;
mod counterexample;
mod credal;
mod credal_learning;
mod expected_return;
mod formula;
mod gittins;
mod hidden_game;
mod history;
mod induction_stages;
mod inframeasure;
mod learnability;
mod optimality;
mod policy_dependent;
mod prism;
mod queries;
mod reachability;
mod return_statistics;
mod state_distribution;
mod steps;
mod stochastic_game;
mod supra_learning;
mod terminal_values;
mod trace_equivalence;

use crate::analysis::evidence::{Evidence, Observer};
use crate::math::Cell;
pub(crate) use bounds::describe_caveat;
pub(crate) use builder::ProofBuilder;
pub(crate) use cases::{build_cases, list_assumptions};
pub(crate) use counterexample::write_reasons;
pub use formula::{Formula, FormulaPart};
pub use steps::{Assumption, Case, Detail, Inline, Line, Step, code};

impl Observer for ProofBuilder<'_> {
    fn record(&self, evidence: Evidence<'_>, cell: &Cell) {
        match evidence {
            Evidence::Objective(objective) => {
                self.add_derivation(|_| vec![Step::assume_objective(objective, "")])
            }
            Evidence::Environment(environment) => {
                self.add_derivation(|_| {
                    environment.assumptions().into_iter().map(Step::assume).collect()
                });
            }
            Evidence::Bounds(evidence) => bounds::write_evidence(self, evidence, cell),
            Evidence::ExpectedReturn(evidence) => {
                expected_return::write_evidence(self, evidence, cell)
            }
            Evidence::TerminalValues(evidence) => terminal_values::write_evidence(self, evidence),
            Evidence::StateDistribution(evidence) => {
                state_distribution::write_evidence(self, evidence)
            }
            Evidence::Reachability(evidence) => reachability::write_evidence(self, evidence),
            Evidence::InformationRelaxation(evidence) => {
                optimality::write_relaxation(self, evidence)
            }
            Evidence::PolicyDependent(evidence) => policy_dependent::write_evidence(self, evidence),
            Evidence::Optimality(evidence) => optimality::write_evidence(self, evidence),
            Evidence::History(evidence) => history::write_evidence(self, evidence),
            Evidence::TraceEquivalence(evidence) => {
                trace_equivalence::write_evidence(self, evidence)
            }
            Evidence::AverageReward(evidence) => average_reward::write_evidence(self, evidence),
            Evidence::ReturnStatistics(evidence) => {
                return_statistics::write_evidence(self, evidence)
            }
            Evidence::Constrained(evidence) => constrained::write_evidence(self, evidence),
            Evidence::Gittins(evidence) => gittins::write_evidence(self, evidence),
            Evidence::Learnability(evidence) => learnability::write_evidence(self, evidence, cell),
            Evidence::StochasticGame(evidence) => stochastic_game::write_evidence(self, evidence),
            Evidence::SupraLearning(evidence) => supra_learning::write_evidence(self, evidence),
            Evidence::Inframeasure(evidence) => inframeasure::write_evidence(self, evidence),
            Evidence::Credal(evidence) => credal::write_evidence(self, evidence, cell),
            Evidence::CredalLearning(evidence) => {
                credal_learning::write_evidence(self, evidence, cell)
            }
        }
    }
}
