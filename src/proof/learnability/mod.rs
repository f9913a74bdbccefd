//! Proofs about learnability and the limit of the regret.

pub(super) mod class;
pub(super) mod learnable;
mod learns;
mod limit_regret;
mod unlearnable;

use super::ProofBuilder;
use super::steps::{code, sentence};
use crate::analysis::learnability::Evidence;
use crate::math::Cell;
pub(super) use class::join_lines;

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>, cell: &Cell) {
    match evidence {
        Evidence::SingleEnvironment(rooted) => builder.add_derivation(|_| {
            let conclusion = ", so its optimal policies have no regret.";
            vec![sentence!["The class contains only ", code(&rooted.name), conclusion]]
        }),
        Evidence::Learnable { class, family } => {
            builder.add_derivation(|detail| learnable::explain_family(class, family, cell, detail));
        }
        Evidence::Unlearnable { class, revealing_mdp } => {
            builder
                .add_derivation(|detail| unlearnable::explain_regret(class, revealing_mdp, detail));
            builder.add_counterexample(unlearnable::describe_lower_bound(class, revealing_mdp));
        }
        Evidence::VanishingRegret { agent, sense, limits } => {
            builder.add_derivation(|detail| learns::explain_limits(agent, sense, limits, detail));
        }
        Evidence::NonzeroRegret { agent, sense, limits, regret } => {
            builder.add_counterexample(learns::describe_regret(agent, sense, limits, regret));
        }
        Evidence::LimitRegret { class, limit, is_minimax } => {
            builder.add_derivation(|detail| {
                limit_regret::explain_limit(class, limit, is_minimax, detail)
            });
        }
    }
}
