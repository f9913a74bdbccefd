//! Proof text for updates and for dynamic consistency.

use super::policy_summary::summarize_policy;
use crate::analysis::credal::{
    Continuation, ContinuationPolicy, ContinuationSpace, convert_score_to_return,
};
use crate::analysis::named_policy::NamedPolicy;
use crate::math::Number;
use crate::model::hypothesis::AMeasure;
use crate::model::{History, Sense};
use crate::proof::builder::ProofBuilder;
use crate::proof::steps::{Detail, Step, code, format_count, line, sentence, write_table};

pub(super) fn write_raw_update(
    history: &History,
    agent: &NamedPolicy,
    members: &[AMeasure],
    detail: Detail,
) -> Vec<Step> {
    let (history, policy) = (code(history.to_value().to_short_string()), code(&agent.name));
    let caption = sentence![
        "Each member gives ",
        history,
        " the mass λ, and ",
        policy,
        " has the offset b outside it:"
    ];
    let write_row = |member: &AMeasure| {
        vec![line![code(&member.name)], line![&member.mass], line![&member.offset]]
    };
    [vec![caption], write_table(&["member", "λ", "b"], members.iter().map(write_row), detail)]
        .concat()
}

pub(super) fn write_rescaling(worst_of_zero: &Number, worst_of_one: &Number) -> Step {
    sentence![
        "The worst cases of the constant returns 0 and 1 are E(0) = ",
        worst_of_zero,
        " and E(1) = ",
        worst_of_one,
        "."
    ]
}

pub(super) fn write_affine_members(factor: &Number, shift: &Number) -> Step {
    sentence![
        "From the start, a continuation's value is λ times its expected return, plus b. After the \
         update it is that times ",
        factor,
        ", plus ",
        shift,
        ", in every member. So one worst case is an increasing function of the other."
    ]
}

pub(super) fn write_same_ranking(continuation_count: usize) -> Step {
    let continuations = format_count(continuation_count, "deterministic continuation");
    sentence![format!(
        "The two worst cases give the same ranking of the {continuations} that \
         differ in value."
    )]
}

/// Adds the two continuations in `pair` as a counterexample to dynamic consistency.
pub(super) fn write_reversal(
    builder: &ProofBuilder<'_>,
    space: &ContinuationSpace,
    pair: [&Continuation; 2],
    sense: Sense,
) {
    let write_row = |continuation: &Continuation| {
        let [before, after] = continuation
            .worst_scores
            .each_ref()
            .map(|score| convert_score_to_return(score.as_number(), sense));
        vec![line![code(format_policy(space, &continuation.policy))], line![before], line![after]]
    };
    let header =
        vec![line!["continuation"], line!["worst case from the start"], line!["after the update"]];
    builder.add_counterexample(sentence!["The update ranks these two continuations differently:"]);
    builder.add_counterexample(Step::Table { header, rows: pair.map(write_row).into() });
}

fn format_policy(space: &ContinuationSpace, policy: &ContinuationPolicy) -> String {
    let summarize =
        |index: usize| summarize_policy(&space.momdp, &space.policies[index].0, &space.actions);
    match policy {
        ContinuationPolicy::Deterministic(index) => summarize(*index),
        ContinuationPolicy::Mixed { probability, first, second } => {
            format!(
                "with probability {probability}, {}; else {}",
                summarize(*first),
                summarize(*second)
            )
        }
    }
}
