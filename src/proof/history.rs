//! The proofs of queries about one history.

use super::builder::ProofBuilder;
use super::steps::{Detail, Step, code, line, sentence, write_plain_number, write_table};
use crate::analysis::history::Evidence;
use crate::math::Number;
use crate::model::{Objective, Value};

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    builder.add_derivation(|detail| match evidence {
        Evidence::ChainRule => vec![sentence![
            "The probability of a history is the product of the policy's probability of each \
             action and the environment's probability of each observation, given the preceding \
             history."
        ]],
        Evidence::Belief { belief, .. }
            if belief.len() == 1 || belief.len() > detail.max_rows() =>
        {
            Vec::new()
        }
        Evidence::Belief { history, transition_cache: machine, belief } => {
            vec![sentence![
                "After ",
                code(history),
                " the belief is ",
                code(machine.describe_belief(belief)),
                "."
            ]]
        }
        Evidence::Memory { agent, history, trace } => {
            let write_row = |(time, memory): (usize, &Option<Value>)| {
                let step = time.checked_sub(1).map(|index| &history.steps[index]);
                let step =
                    step.map(|(action, observation)| code(format!("({action}, {observation})")));
                let memory = memory
                    .as_ref()
                    .map_or("random".into(), |memory| code(memory.to_short_string()));
                vec![line![step.unwrap_or("the start".into())], line![memory]]
            };
            let opening = sentence!["Each step updates the variables of ", code(&agent.name), ":"];
            [
                vec![opening],
                write_table(
                    &["after", "variables"],
                    trace.iter().enumerate().map(write_row),
                    detail,
                ),
            ]
            .concat()
        }
        Evidence::Return { objective, terms } => write_return(objective, terms, detail),
    });
}

fn write_return(objective: &Objective, terms: &[(Number, Number)], detail: Detail) -> Vec<Step> {
    let opening = "The return is the weighted sum of the payoffs";
    if !(1..=detail.max_rows()).contains(&terms.len()) {
        return vec![sentence![opening, "."]];
    }
    let write_row = |(time, (weight, payoff)): (usize, &(Number, Number))| {
        vec![
            line![time.to_string()],
            write_plain_number(&(weight * objective.normalization_factor())),
            write_plain_number(payoff),
        ]
    };
    let header = vec![line!["step"], line!["weight"], line![objective.sense.to_string()]];
    vec![
        sentence![opening, ":"],
        Step::Table { header, rows: terms.iter().enumerate().map(write_row).collect() },
    ]
}
