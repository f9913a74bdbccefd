//! The proofs of `equivalent` and `memoryless`.

use super::builder::ProofBuilder;
use super::steps::{Line, Step, code, format_count, line, sentence};
use crate::analysis::trace_equivalence::Evidence;
use crate::model::History;
use crate::model::trace_equivalence::{Equivalence, TraceDifference};

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    match evidence {
        Evidence::Equivalence { environments, horizon, result } => {
            let within = horizon.map_or(String::new(), |horizon| {
                format!(" within {}", format_count(horizon, "step"))
            });
            let sides = environments.map(|rooted| line![" in ", code(&rooted.name)]);
            write_result(
                builder,
                result,
                &format!("The two give each outcome the same probability{within}"),
                sides,
            );
        }
        Evidence::Memorylessness(result) => {
            let sides = [line![" there"], line![" after an earlier history"]];
            write_result(
                builder,
                result,
                "Each action gives its observations and payoffs the same probabilities",
                sides,
            );
        }
    }
}

fn write_result(
    builder: &ProofBuilder<'_>,
    result: &Equivalence,
    agreement: &str,
    sides: [Line; 2],
) {
    match result {
        Equivalence::Equivalent { basis_size: basis } => builder.add_derivation(|_| {
            let histories = if *basis == 1 { "1 history".to_owned() } else { format!("each of {basis} histories") };
            vec![sentence![format!(
                "{agreement} after {histories}. Every other belief is a linear combination of those \
                 checked, so the same holds after every history."
            )]]
        }),
        Equivalence::Distinguished(difference) => builder.add_counterexample(write_difference(difference, sides)),
    }
}

fn write_difference(difference: &TraceDifference, [first_side, second_side]: [Line; 2]) -> Step {
    let TraceDifference { history, action, outcome, probabilities: [first, second] } = difference;
    let opening = match action {
        Some(action) if *history == History::default() => {
            line!["At the start, with ", code(action), ", "]
        }
        Some(action) => {
            line![
                "After ",
                code(history.to_value().to_short_string()),
                ", with ",
                code(action),
                ", "
            ]
        }
        None => line!["Before the first action, "],
    };
    let first = line![outcome.as_str(), " has probability ", first];
    Step::Sentence(
        [opening, first, first_side, line![" and ", second], second_side, line!["."]].concat(),
    )
}
