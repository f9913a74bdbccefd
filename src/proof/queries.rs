//! The steps of a proof that state the results of queries, limits and parameter synthesis.

use super::builder::ProofBuilder;
use super::steps::{Detail, Step, code, line, sentence};
use crate::math::Cell;
use crate::model::{QueryCall, QuerySignature, Value};
use crate::queries::{Piece, QueryEvent, QueryObserver, merge_pieces};

impl QueryObserver for ProofBuilder<'_> {
    fn record_event(&self, event: QueryEvent<'_>) {
        const FOR_SMALL_EPSILON: &str = ", for any small enough positive ε.";
        match event {
            QueryEvent::Result { signature, call, result } => {
                write_result(self, signature, call, result)
            }
            QueryEvent::Comparison(comparison) => self.add_comparison(comparison),
            QueryEvent::PropertyAtState { state, operators, holds } => {
                super::prism::write_property_at_state(self, state, operators, holds)
            }
            QueryEvent::DiscountNearOne(discount) => {
                self.add_derivation(|_| {
                    vec![sentence!["Let the discount be ", code(discount), FOR_SMALL_EPSILON]]
                });
            }
            QueryEvent::LimitSubstitution { name, value } => {
                self.add_derivation(|_| {
                    vec![sentence!["Let ", code(format!("{name} = {value}")), FOR_SMALL_EPSILON]]
                });
            }
            QueryEvent::Limit { name, point, limit } => {
                self.add_derivation(|_| {
                    vec![sentence![
                        "As ",
                        code(format!("{name} -> {point}")),
                        ", the limit is ",
                        limit,
                        "."
                    ]]
                });
            }
            QueryEvent::Partition { name, parts } => write_partition(self, name, parts),
            QueryEvent::Slices { name, regions, values } => self.add_derivation(|_| {
                let write_row =
                    |(region, value): (_, &Value)| vec![line![code(region)], line![value]];
                let rows = regions.iter().zip(values).map(write_row).collect();
                vec![
                    sentence![
                        "With the other parameters fixed, the range of ",
                        code(name),
                        " is partitioned as follows:"
                    ],
                    Step::Table { header: vec![line![code(name)], line!["value"]], rows },
                ]
            }),
            QueryEvent::Derivative { name, value, derivative, is_interior } => {
                self.add_derivation(|_| {
                    let (name, derivative) = (code(name), &Value::from(derivative.clone()));
                    vec![match is_interior {
                        true => sentence![
                            "The derivative of ",
                            value,
                            " in ",
                            name,
                            " is ",
                            derivative,
                            "."
                        ],
                        false => sentence![
                            "The difference quotient in ",
                            name,
                            " tends to ",
                            derivative,
                            " from each side that is within the parameter's interval."
                        ],
                    }]
                })
            }
            QueryEvent::Threshold(threshold) => {
                self.add_derivation(|_| vec![sentence!["So the threshold is ", threshold, "."]])
            }
            QueryEvent::Extremum { name, direction, value, attained_on } => {
                self.add_derivation(|_| {
                    let adjective = if direction.is_gt() { "greatest" } else { "least" };
                    let opening = format!(
                        "Among the endpoints of the regions and the roots of the \
                     derivative, the {adjective} value is "
                    );
                    vec![sentence![
                        opening,
                        value,
                        ", for ",
                        code(name),
                        " in ",
                        code(attained_on),
                        "."
                    ]]
                })
            }
        }
    }
}

fn write_result(
    builder: &ProofBuilder<'_>,
    signature: &QuerySignature,
    call: &QueryCall<'_>,
    result: &Value,
) {
    if builder.detail == Detail::None || matches!(result, Value::Object(_)) {
        return;
    }
    builder.add_result(call.span, || {
        let call = code(builder.names.format_call(signature, call));
        match result {
            Value::Bool(true) => sentence!["So ", call, " holds."],
            Value::Bool(false) => sentence!["So ", call, " fails."],
            Value::Real(real) if real.has_bounds() => {
                sentence!["So ", call, " lies in ", result, "."]
            }
            Value::Number(_) | Value::Real(_) => sentence!["So ", call, " = ", result, "."],
            _ => sentence!["So ", call, " = ", code(builder.names.format_expanded(result)), "."],
        }
    });
}

fn write_partition(builder: &ProofBuilder<'_>, name: &str, parts: &[(Cell, Value)]) {
    builder.add_derivation(|_| {
        vec![sentence![
            "The range of ",
            code(name),
            " is partitioned, and each part is decided exactly:"
        ]]
    });
    builder.add_derivation(|_| {
        let pieces = merge_pieces(
            parts.iter().map(|(cell, value)| (cell.clone(), value.clone(), None)).collect(),
        );
        let write_row = |piece: Piece| {
            vec![line![piece.condition.map_or("everywhere".into(), code)], line![&piece.value]]
        };
        vec![Step::Table {
            header: vec![line!["where"], line!["value"]],
            rows: pieces.into_iter().map(write_row).collect(),
        }]
    });
}
