//! Proof text for queries about hypotheses.

mod hulls;
mod payoff_matrix;
mod policy_summary;
mod updates;

use num_traits::Zero;

use super::builder::ProofBuilder;
use super::policy_dependent::{write_partial_policy_values, write_policy_pair};
use super::steps::{
    Detail, Inline, Step, code, format_braced, format_count, line, sentence, write_plain_number,
    write_table,
};
use crate::analysis::context::ValueNames;
use crate::analysis::credal::{Evidence, Quantity};
use crate::analysis::named_policy::NamedPolicy;
use crate::math::{Cell, Number, Real};
use crate::model::Value;
use crate::model::hypothesis::AMeasure;

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>, cell: &Cell) {
    match evidence {
        Evidence::InheritedObjective(objective) => {
            builder
                .add_derivation(|_| vec![Step::assume_objective(objective, ", after the update")]);
        }
        Evidence::WorstCase { agent, members, returns, worst } => {
            builder
                .add_derivation(|detail| write_worst_case(agent, members, returns, worst, detail));
        }
        Evidence::WorstCaseByParts { agent, parts, weights, returns, combined } => {
            builder.add_derivation(|detail| {
                let rows = parts.iter().zip(returns).enumerate().map(|(index, (part, value))| {
                    let weight = weights.map(|weights| write_plain_number(&weights[index].1));
                    let name = line![code(builder.names.get_name(part))];
                    [name].into_iter().chain(weight).chain([line![format_return(value)]]).collect()
                });
                let heading = format!("worst case of {}", agent.name);
                let (header, rule) = match weights {
                    Some(_) => (&["part", "weight", &heading][..], "weighted sum"),
                    None => (&["part", &heading][..], "worst"),
                };
                let text = format!("The adversary has a separate strategy in each part, so the result is the {rule} of these: ");
                [write_table(header, rows, detail), vec![sentence![text, combined, "."]]].concat()
            });
        }
        Evidence::NotMaximin(comparison) => builder.add_counterexample(sentence![
            "The worst case of ",
            code(&comparison.agent.name),
            " is ",
            &comparison.worst_case,
            ", and the maximin value is ",
            &comparison.maximin_value,
            "."
        ]),
        Evidence::Maximin { problem, solution, quantity } => {
            builder.add_derivation_once(&problem.key, |detail| {
                payoff_matrix::write_solution(problem, solution, quantity, cell, detail)
            });
        }
        Evidence::PartialPolicyValues { values, quantity } => {
            let heading = match quantity {
                Quantity::ExpectedReturn => "maximin value",
                Quantity::Regret => "maximin of (value - optimal value)",
            };
            builder.add_derivation(|detail| write_partial_policy_values(values, heading, detail));
        }
        Evidence::PolicyBound { agent, bound } => builder.add_derivation(|_| {
            let subject = "The maximin value is no worse than the worst case of ";
            vec![sentence![subject, code(&agent.name), ", and so than ", bound, "."]]
        }),
        Evidence::RelaxationBound(bound) => builder.add_derivation(|_| {
            let subject = "The maximin value is no better than any member's optimal value";
            vec![sentence![subject, ", and so than ", bound, "."]]
        }),
        Evidence::Pseudocausal { partial_policy_count } => builder.add_derivation(|_| {
            vec![sentence![format!(
                "A deterministic policy can answer `policy_at` in {}. For each pair and each member, \
                 either the policies must differ on the member's support under the first, or its \
                 distribution is a mixture of the members' distributions under the second.",
                format_count(partial_policy_count, "way")
            )]]
        }),
        Evidence::NotPseudocausal { partial_policies, member } => {
            let relation = " are the first and the second policy.";
            builder.add_counterexample(write_policy_pair(partial_policies, relation));
            builder.add_counterexample(sentence![
                "They take the actions above on every history that the first makes possible in ",
                code(member),
                ". The other columns are under the second."
            ]);
        }
        Evidence::SingletonClass => builder.add_derivation(|_| {
            vec![sentence!["There is one environment, and its optimal policy has no regret."]]
        }),
        Evidence::OptimalValues { class, values } => builder.add_derivation(|detail| {
            let write_row = |(mu, value): (&Value, &Real)| {
                vec![line![code(builder.names.get_name(mu))], line![value]]
            };
            write_table(
                &["environment", "optimal value"],
                class.iter().zip(values).map(write_row),
                detail,
            )
        }),
        Evidence::RawUpdate { history, agent, members } => {
            builder.add_derivation(|detail| {
                updates::write_raw_update(history, agent, members, detail)
            });
        }
        Evidence::Rescaling { worst_of_zero, worst_of_one } => {
            builder.add_derivation(|_| vec![updates::write_rescaling(worst_of_zero, worst_of_one)]);
        }
        Evidence::NoContinuation => builder.add_derivation(|_| {
            vec![sentence![
                "No episode continues after the history, so all continuations have the \
                 same value."
            ]]
        }),
        Evidence::AffineMembers { factor, shift } => {
            builder.add_derivation(|_| vec![updates::write_affine_members(factor, shift)]);
        }
        Evidence::SameDeterministicRanking { continuation_count } => {
            builder.add_derivation(|_| vec![updates::write_same_ranking(continuation_count)]);
        }
        Evidence::AffineWorstCases => builder.add_derivation(|_| {
            vec![sentence![
                "The adversary's choices never change, and one worst case is an increasing affine \
                 function of the other. So they also rank stochastic policies alike."
            ]]
        }),
        Evidence::RankingReversal { space, pair, sense } => {
            updates::write_reversal(builder, space, pair, sense)
        }
        Evidence::MemberIsMixture { pair, member, weights } => {
            builder.add_derivation(|_| vec![hulls::write_mixture(pair, member, weights)]);
        }
        Evidence::Separated { pair, separation, decisions } => {
            hulls::write_separation(builder, pair, &separation, decisions);
        }
        Evidence::Equivalent { pair, mixtures, remaining_members, policy_class_count } => {
            hulls::write_equivalence(
                builder,
                pair,
                mixtures,
                remaining_members,
                policy_class_count,
            );
        }
        Evidence::Belief { agent, distribution_count, extreme_count } => {
            builder.add_derivation(|_| {
                let distributions = format_count(distribution_count, "distribution");
                let text = format!(
                    " induces {distributions} over histories. All are mixtures of {extreme_count}, \
                 none of which is a mixture of the rest."
                );
                vec![sentence![code(&agent.name), text]]
            })
        }
    }
}

/// An expected return in a table, with no decimal beside an exact number.
fn format_return(expected_return: &Real) -> Inline {
    match expected_return {
        Real::Infinite(_) => "Nirvana".into(),
        Real::Exact(number) => Inline::PlainNumber(number.clone()),
        other => other.into(),
    }
}

/// The prior that gives `weights` to `members`, without those of weight 0.
fn format_prior<'a>(members: impl IntoIterator<Item = &'a AMeasure>, weights: &[Number]) -> Inline {
    let support = members.into_iter().zip(weights).filter(|(_, weight)| !weight.is_zero());
    code(format_braced(support.map(|(member, weight)| format!("{}: {weight}", member.name))))
}

/// The `returns` of `agent` in `members`, and the member in which it is `worst`.
fn write_worst_case(
    agent: &NamedPolicy,
    members: &[AMeasure],
    returns: &[Real],
    worst: &Real,
    detail: Detail,
) -> Vec<Step> {
    let mut entries = members.iter().zip(returns);
    let write_row = |(member, value): (&AMeasure, &Real)| {
        vec![line![code(&member.name)], line![format_return(value)]]
    };
    let header = ["member", &format!("value of {}", agent.name)];
    let mut steps = write_table(&header, entries.clone().map(write_row), detail);
    // Equal enclosures do not show which member is worst.
    if let Some((member, _)) = entries.find(|(_, value)| *value == worst && !worst.has_bounds()) {
        steps.push(sentence![
            "The adversary chooses ",
            code(&member.name),
            ", and no mixture of the members is worse than ",
            worst,
            "."
        ]);
    }
    steps
}
