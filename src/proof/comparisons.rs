//! Writes the comparisons on which a verdict depends.

use super::builder::{CellProof, ProofBuilder};
use super::steps::{Detail, Inline, Line, Step, code, line, sentence};
use crate::analysis::context::ValueNames;
use crate::diagnostic::Span;
use crate::math::{Comparator, Witness};
use crate::model::{ComparedEntry, Comparison, OperandKind, Value};

/// The maximum number of compared entries in a summary.
const MAX_ENTRIES: usize = 30;

/// The values of the operands of `comparison`, which refutes a claim, and their values at
/// `witness`.
pub(super) fn write_refuting_comparison(
    builder: &ProofBuilder<'_>,
    comparison: &Comparison,
    witness: &Witness,
) -> Vec<Step> {
    let writer = ComparisonWriter { builder, witness: Some(witness) };
    if !comparison.entries.is_empty() {
        return writer.write_entries(comparison);
    }
    let values = writer.write_operands(comparison, |_| true);
    if values.is_empty() {
        return Vec::new();
    }
    vec![Step::Sentence([writer.write_bindings(comparison), values, line!["."]].concat())]
}

/// The steps for `comparison`, without the values that `cell_proof` already states.
pub(super) fn write_proving_comparison(
    builder: &ProofBuilder<'_>,
    comparison: &Comparison,
    cell_proof: &CellProof,
) -> Vec<Step> {
    let writer = ComparisonWriter { builder, witness: None };
    if !comparison.entries.is_empty() {
        return writer.write_entries(comparison);
    }
    let values = writer.write_operands(comparison, |span| !cell_proof.result_spans.contains(&span));
    let source_text =
        [comparison.left_span, comparison.right_span].map(|span| writer.get_source_text(span));
    let source_text = code(source_text.join(&format!(" {} ", comparison.operator.symbol())));
    let verdict = if comparison.holds { " holds." } else { " fails." };
    let is_true_equality = comparison.operator == Comparator::EQUAL && comparison.holds;
    let conclusion = match (values.is_empty(), is_true_equality) {
        (true, true) => return Vec::new(),
        (false, true) => line!["."],
        (true, false) => line![source_text, verdict],
        (false, false) => line![", so ", source_text, verdict],
    };
    vec![Step::Sentence([writer.write_bindings(comparison), values, conclusion].concat())]
}

/// Whether a proof shows every entry of a comparison in a table.
pub(super) fn is_tabulated(comparison: &Comparison) -> bool {
    comparison.operator == Comparator::Rounds
        && (1..=MAX_ENTRIES).contains(&comparison.entries.len())
}

struct ComparisonWriter<'a> {
    builder: &'a ProofBuilder<'a>,
    witness: Option<&'a Witness>,
}

impl ComparisonWriter<'_> {
    /// The prefix that states the loop variables in scope at `comparison`.
    fn write_bindings(&self, comparison: &Comparison) -> Line {
        let format_binding = |(name, value): &(String, Value)| {
            format!("{name} = {}", self.builder.names.get_name(value))
        };
        let bindings =
            comparison.bindings.iter().map(format_binding).collect::<Vec<_>>().join(", ");
        if bindings.is_empty() { Vec::new() } else { line!["With ", code(bindings), ": "] }
    }

    fn get_source_text(&self, span: Span) -> String {
        self.builder.sources.format_one_line(span)
    }

    fn write_value(&self, value: &Value) -> Inline {
        match value {
            Value::Number(_) | Value::Real(_) => value.into(),
            _ => code(self.builder.names.format_expanded(value)),
        }
    }

    /// `value`, followed by its value at the witness.
    fn write_value_at_witness(&self, value: &Value) -> Line {
        let at_witness = match (value, self.witness) {
            (Value::Number(number), Some(witness)) if !number.is_constant() => {
                witness.evaluate_number(number)
            }
            _ => None,
        };
        let at_witness = at_witness.filter(|at_witness| Value::from(at_witness.clone()) != *value);
        [
            line![self.write_value(value)],
            at_witness.map_or(Vec::new(), |at_witness| line![", here ", at_witness]),
        ]
        .concat()
    }

    /// "left is x, and right is y", for the sides whose span `is_included`.
    fn write_operands(&self, comparison: &Comparison, is_included: impl Fn(Span) -> bool) -> Line {
        let sides = [
            (comparison.left_span, comparison.left_kind, &comparison.left),
            (comparison.right_span, comparison.right_kind, &comparison.right),
        ];
        let describe_side = |(span, kind, value)| {
            let description = self.describe_operand(kind, value).filter(|_| is_included(span))?;
            Some([line![code(self.get_source_text(span)), " is "], description].concat())
        };
        sides
            .into_iter()
            .filter_map(describe_side)
            .collect::<Vec<Line>>()
            .join(&Inline::from(", and "))
    }

    /// The value of an operand, unless printing it could repeat the operand.
    fn describe_operand(&self, kind: OperandKind, value: &Value) -> Option<Line> {
        match (kind, value) {
            (OperandKind::Computed, _) => Some(self.write_value_at_witness(value)),
            (OperandKind::Formula, Value::Number(number)) if number.is_constant() => {
                Some(line![value])
            }
            (OperandKind::Formula, Value::Number(number)) => {
                let at_witness = self.witness?.evaluate_number(number)?;
                (at_witness.as_number() != Some(number)).then(|| line![at_witness, " here"])
            }
            _ => None,
        }
    }

    fn write_entries(&self, comparison: &Comparison) -> Vec<Step> {
        let prefix = self.write_bindings(comparison);
        let is_approximate = comparison.operator == Comparator::Rounds;
        let entries = &comparison.entries;
        let failure_count = entries.iter().filter(|entry| !entry.holds).count();
        let max_rows = if self.builder.detail == Detail::Full { usize::MAX } else { MAX_ENTRIES };
        let agreement = match (failure_count, entries.len()) {
            (0, 1) => "The one entry agrees".to_owned(),
            (0, entry_count) => format!("All {entry_count} entries agree"),
            (1, entry_count) => format!("1 of {entry_count} entries differs"),
            (count, entry_count) => format!("{count} of {entry_count} entries differ"),
        };
        if failure_count == 0 && (!is_approximate || entries.len() > max_rows) {
            return vec![Step::Sentence([prefix, line![agreement, "."]].concat())];
        }
        let is_included =
            |entry: &&ComparedEntry| !entry.holds || (is_approximate && entries.len() <= max_rows);
        let write_row = |entry: &ComparedEntry| {
            let path: String = entry
                .path
                .iter()
                .map(|key| format!("[{}]", self.builder.names.get_name(key)))
                .collect();
            let verdict = if entry.holds { "agrees" } else { "differs" };
            vec![
                line![code(path)],
                line![code(&entry.right)],
                self.write_value_at_witness(&entry.left),
                line![verdict],
            ]
        };
        let header = if is_approximate {
            ["entry", "printed", "exact", "verdict"]
        } else {
            ["entry", "right side", "left side", "verdict"]
        };
        let rows: Vec<Vec<Line>> =
            entries.iter().filter(is_included).take(max_rows).map(write_row).collect();
        let omitted = (failure_count > rows.len())
            .then(|| sentence![format!("(and {} more)", failure_count - rows.len())]);
        let table = Step::Table { header: header.map(|heading| line![heading]).into(), rows };
        [Step::Sentence([prefix, line![agreement, ":"]].concat()), table]
            .into_iter()
            .chain(omitted)
            .collect()
    }
}
