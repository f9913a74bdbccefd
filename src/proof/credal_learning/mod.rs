//! Proofs about maximin gains, and about the learnability of credal sets.

mod family;
mod saddle;

use super::ProofBuilder;
use super::steps::{code, sentence};
use crate::analysis::credal_learning::Evidence;
use crate::math::Cell;

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>, cell: &Cell) {
    match evidence {
        Evidence::MaximinGain(set) => {
            builder.add_derivation(|detail| saddle::explain_maximin_gain(set, cell, detail));
        }
        Evidence::HypothesisGain(set) => {
            builder.add_derivation(|detail| saddle::summarize_saddle(set, detail));
        }
        Evidence::SingleHypothesis(name) => builder.add_derivation(|_| {
            let conclusion = ", so its maximin policies have no regret.";
            vec![sentence!["The class contains only ", code(name), conclusion]]
        }),
        Evidence::Learnable(solution) => builder.add_derivation(|detail| {
            let gains = saddle::explain_gains(solution, detail);
            [gains, saddle::explain_upper_bound(solution, cell, detail)].concat()
        }),
        Evidence::Unlearnable(solution) => {
            builder.add_derivation(|detail| {
                let gains = saddle::explain_gains(solution, detail);
                [gains, saddle::explain_lower_bound(solution, detail)].concat()
            });
            builder.add_counterexample(saddle::describe_forced_regret(solution));
        }
        Evidence::LimitRegret(solution) => {
            builder.add_derivation(|detail| saddle::explain_limit_regret(solution, cell, detail));
        }
        Evidence::BayesOptimalFamily { is_learnable } => builder.add_derivation(|_| {
            vec![sentence![match is_learnable {
                true => {
                    "The Bayes-optimal policies have the least Bayes regret, so theirs tends to 0 \
                     too. Every member has a positive weight, so they learn the class."
                }
                false => "So no family learns the class, and the Bayes-optimal policies do not.",
            }]]
        }),
    }
}
