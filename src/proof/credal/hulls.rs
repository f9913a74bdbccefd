//! Proof text for membership and equivalence of hypotheses.

use std::iter::once;

use num_traits::Zero;

use super::format_prior;
use crate::analysis::context::ValueNames;
use crate::analysis::credal::{HypothesisPair, Separation};
use crate::analysis::policy_dependent::format_decisions;
use crate::math::Number;
use crate::model::hypothesis::Event;
use crate::model::{History, Value};
use crate::proof::builder::ProofBuilder;
use crate::proof::steps::{Inline, Step, code, format_count, line, sentence};

/// The maximum number of members of the other hypothesis that a separation has columns for.
const MAX_VERTEX_COLUMNS: usize = 5;

/// States that `member` is the mixture with `weights` of the members of the other hypothesis.
pub(super) fn write_mixture(pair: &HypothesisPair, member: usize, weights: &[Number]) -> Step {
    let vertices =
        pair.list_opposite_members(member).into_iter().map(|index| &pair.union.members[index]);
    sentence![
        "Under every policy, ",
        format_member(pair, member),
        " behaves as the mixture ",
        format_prior(vertices, weights),
        "."
    ]
}

/// Explains why each member of either hypothesis in `pair` lies in the other.
pub(super) fn write_equivalence(
    builder: &ProofBuilder<'_>,
    pair: &HypothesisPair,
    mixtures: &[(usize, Vec<Number>)],
    remaining_members: &[usize],
    policy_class_count: usize,
) {
    builder.add_derivation(|detail| {
        let listed = mixtures.iter().take(detail.max_rows());
        let mut steps: Vec<Step> =
            listed.map(|(member, weights)| write_mixture(pair, *member, weights)).collect();
        let omitted_count = mixtures.len() - steps.len();
        if omitted_count > 0 {
            steps.push(sentence![format!(
                "Likewise for {} more.",
                format_count(omitted_count, "member")
            )]);
        }
        let shared_count = (0..pair.first_count).filter(|&member| pair.is_shared(member)).count();
        if shared_count > 0 {
            let shared = format_count(shared_count, "member");
            steps.push(sentence![format!("The two have {shared} in common.")]);
        }
        steps.extend(remaining_members.iter().take(detail.max_rows()).map(|&member| {
            sentence![
                "Under each deterministic policy, ",
                format_member(pair, member),
                " is a mixture from ",
                format_opposite_hypothesis(builder, pair, member),
                format!(
                    ", whose weights depend on the policy. The policies form {}, and each was \
                     checked.",
                    format_count(policy_class_count, "group")
                )
            ]
        }));
        steps
    });
}

/// Adds `separation` as a counterexample, after the policy with `decisions` if it needs one.
pub(super) fn write_separation(
    builder: &ProofBuilder<'_>,
    pair: &HypothesisPair,
    separation: &Separation<'_>,
    decisions: Option<&[(History, Value)]>,
) {
    if let Some(decisions) = decisions {
        let policy = format_decisions(decisions.iter().map(|(history, action)| (history, action)));
        builder.add_counterexample(sentence!["Consider the policy ", code(policy), "."]);
    }
    builder.add_counterexample(sentence![
        "This weighted sum of probabilities is less in ",
        format_member(pair, separation.member),
        " than in every member of ",
        format_opposite_hypothesis(builder, pair, separation.member),
        ", and therefore than in every mixture of them:"
    ]);
    builder.add_counterexample(write_separation_table(pair, separation));
}

fn write_separation_table(pair: &HypothesisPair, separation: &Separation<'_>) -> Step {
    let Separation { events, coefficients, member, vertices } = *separation;
    let columns = once(member).chain(vertices.iter().copied().take(MAX_VERTEX_COLUMNS));
    // An event with the same mass in all members adds the same amount to each.
    let terms = events.iter().zip(coefficients).filter(|(event, coefficient)| {
        event.masses.iter().any(|mass| *mass != event.masses[member]) && !coefficient.is_zero()
    });
    let write_row = |(event, coefficient): (&Event, &Number)| {
        let masses = columns.clone().map(|column| line![&event.masses[column]]);
        [line![event.description.as_str()], line![coefficient]].into_iter().chain(masses).collect()
    };
    let sums = columns.clone().map(|column| {
        let products =
            terms.clone().map(|(event, coefficient)| coefficient * &event.masses[column]);
        line![products.sum::<Number>()]
    });
    let sum_row = [line!["weighted sum"], line![""]].into_iter().chain(sums).collect();
    let names = columns.clone().map(|column| line![format_member(pair, column)]);
    let header = [line!["event"], line!["weight"]].into_iter().chain(names).collect();
    Step::Table { header, rows: terms.map(write_row).chain([sum_row]).collect() }
}

fn format_member(pair: &HypothesisPair, member: usize) -> Inline {
    code(&pair.union.members[member].name)
}

/// The name of the hypothesis in `pair` to which `member` does not belong.
fn format_opposite_hypothesis(
    builder: &ProofBuilder<'_>,
    pair: &HypothesisPair,
    member: usize,
) -> Inline {
    code(builder.names.get_name(&pair.values[usize::from(member < pair.first_count)]))
}
