//! Proofs that a given policy learns a class, or does not.

use crate::analysis::learnability::ValueLimits;
use crate::analysis::named_policy::NamedPolicy;
use crate::math::Number;
use crate::model::Sense;
use crate::proof::steps::{Detail, Step, code, line, sentence, write_plain_number, write_table};

/// The table of the `limits` in each member.
pub(super) fn explain_limits(
    agent: &NamedPolicy,
    sense: Sense,
    limits: &[ValueLimits],
    detail: Detail,
) -> Vec<Step> {
    let format_row = |ValueLimits { name, policy_limit, optimal_limit, .. }: &ValueLimits| {
        vec![line![code(name)], write_plain_number(policy_limit), write_plain_number(optimal_limit)]
    };
    let is_worst_case = limits.iter().any(|entry| entry.is_worst_case);
    let model_heading = if is_worst_case { "hypothesis" } else { "environment" };
    let mut steps = vec![sentence![format_prefix(sense, is_worst_case), " tends to:"]];
    steps.extend(write_table(
        &[model_heading, &agent.name, sense.optimum_adjective()],
        limits.iter().map(format_row),
        detail,
    ));
    steps
}

/// The sentence that derives the limit `regret` in one member from its `limits`.
pub(super) fn describe_regret(
    agent: &NamedPolicy,
    sense: Sense,
    limits: &ValueLimits,
    regret: &Number,
) -> Step {
    let parts = [
        line![
            format_prefix(sense, limits.is_worst_case),
            " of ",
            code(&agent.name),
            " in ",
            code(&limits.name)
        ],
        line![" tends to ", &limits.policy_limit],
        line![format!(" and the {} to ", sense.optimum_adjective()), &limits.optimal_limit],
        line![", so the regret tends to ", regret, "."],
    ];
    Step::Sentence(parts.concat())
}

fn format_prefix(sense: Sense, is_worst_case: bool) -> String {
    format!("As γ → 1 the normalised {}{sense}", if is_worst_case { "worst-case " } else { "" })
}
