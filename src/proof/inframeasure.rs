//! Proof text for inframeasures on a finite set.

use num_traits::Zero;

use super::ProofBuilder;
use super::steps::{Step, code, format_braced, line, sentence, write_plain_number, write_table};
use crate::analysis::context::ValueNames;
use crate::analysis::inframeasure::{Evidence, Measure, MembershipResult};
use crate::kernel::games::hull::Membership;

pub(super) fn write_evidence(builder: &ProofBuilder<'_>, evidence: Evidence<'_>) {
    match evidence {
        Evidence::Member(result) => builder.add_derivation(|_| vec![write_membership(&result)]),
        Evidence::NonMember(result) => builder.add_counterexample(write_membership(&result)),
        Evidence::IdenticalVertices => {
            builder.add_derivation(|_| vec![sentence!["The two have the same minimal points."]])
        }
        Evidence::Distinguished { source, other, result } => {
            let [source, other] = [source, other].map(|set| code(builder.names.get_name(set)));
            builder.add_counterexample(sentence!["A point of ", source, " is not in ", other, ":"]);
            builder.add_counterexample(write_membership(&result));
        }
        Evidence::Expectations { vertices, expectations, worst_index } => {
            builder.add_derivation(|detail| {
                let rows =
                    vertices.iter().zip(expectations).enumerate().map(|(index, (vertex, mean))| {
                        let marker = if index == worst_index {
                            line!["adversary's choice"]
                        } else {
                            Vec::new()
                        };
                        vec![line![code(format_measure(vertex))], write_plain_number(mean), marker]
                    });
                write_table(&["minimal point (m, b)", "m(f) + b", ""], rows, detail)
            })
        }
        Evidence::Renormalization { at_zero, at_one } => builder.add_derivation(|_| {
            let rule = ", so each (m, b) becomes (m, b - E(0)) / (E(1) - E(0)).";
            vec![sentence!["E(0) = ", at_zero, " and E(1) = ", at_one, rule]]
        }),
        Evidence::Update { before, after } => builder.add_derivation(|detail| {
            let rule = "Each point keeps its mass on the event, and adds to b the utility outside \
                 it:";
            let rows = before.iter().zip(after).map(|(before, after)| {
                vec![line![code(format_measure(before))], line![code(format_measure(after))]]
            });
            [vec![sentence![rule]], write_table(&["before", "after"], rows, detail)].concat()
        }),
    }
}

/// States the convex combination below the candidate, or the function that separates it.
fn write_membership(result: &MembershipResult<'_>) -> Step {
    let MembershipResult { outcomes, candidate, generators, membership } = result;
    let candidate_text = code(format_measure(candidate.measure));
    match &**membership {
        Membership::Inside(weights) => {
            let support = weights.iter().zip(generators).filter(|(weight, _)| !weight.is_zero());
            let terms: Vec<String> = support
                .map(|(weight, generator)| {
                    format!("({weight}) · {}", format_measure(generator.measure))
                })
                .collect();
            sentence![candidate_text, " is ", code(terms.join(" + ")), " plus an sa-measure."]
        }
        Membership::Outside(function) => {
            let entries = outcomes
                .iter()
                .zip(function)
                .map(|((outcome, _), value)| format!("{outcome}: {value}"));
            let expectations: Vec<String> = generators
                .iter()
                .map(|generator| generator.point.compute_expectation(function).to_string())
                .collect();
            sentence![
                candidate_text,
                " gives the function ",
                code(format_braced(entries)),
                " the expectation ",
                candidate.point.compute_expectation(function),
                ", which is less than the minimal points give: ",
                code(expectations.join(", ")),
                ".",
            ]
        }
    }
}

fn format_measure(measure: &Measure) -> String {
    measure.to_value().to_short_string()
}
