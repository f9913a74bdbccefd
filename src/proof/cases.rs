//! Combines the proofs of a statement's cells into a proof by cases.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::builder::{CellProof, ProofBlock, ProofBuilder};
use super::case_summary::{CaseProof, remove_repetitions};
use super::comparisons;
use super::steps::{Assumption, Case, Detail, Inline, Step, code, format_count, sentence};
use crate::compile::Expression;
use crate::math::{Cell, Interval, Number, Variable};
use crate::queries::{Conclusion, format_condition, is_point};

/// The maximum number of cases in a summary.
const MAX_CASES: usize = 6;

/// The objective, the other assumptions of the queries, and the ranges of the parameters on which
/// `statement` or its `proof` depends.
pub fn list_assumptions(
    builder: &ProofBuilder<'_>,
    cell_proofs: &[(Cell, CellProof)],
    statement: &Expression,
    proof: &[Case],
) -> Vec<String> {
    // At a single point the objective is only restated with the parameter's value substituted.
    let has_interval = cell_proofs.iter().any(|(cell, _)| !is_point(cell));
    let included = cell_proofs.iter().filter(|(cell, _)| !has_interval || !is_point(cell));
    let mut assumptions: IndexSet<&Assumption> =
        included.flat_map(|(_, cell_proof)| &cell_proof.assumptions).collect();
    let discounts: Vec<&Number> = assumptions.iter().copied().filter_map(get_discount).collect();
    let mut texts = Vec::new();
    if discounts.len() > 2 {
        let first = assumptions.iter().find(|assumption| get_discount(assumption).is_some());
        texts.extend(first.map(|first| format!("{first}, or as set by each query's options")));
        assumptions.retain(|assumption| get_discount(assumption).is_none());
    }
    texts.extend(assumptions.iter().map(ToString::to_string));
    if proof.is_empty() {
        return texts;
    }
    let mut indices = builder.program.collect_params(statement);
    indices.extend(cell_proofs.iter().flat_map(|(cell, _)| cell.list_constrained_params()));
    let inlines = proof.iter().flat_map(|case| &case.steps).flat_map(Step::list_lines).flatten();
    let numbers = inlines.filter_map(get_number).chain(discounts);
    let variables: BTreeSet<Variable> = numbers.flat_map(Number::variables).collect();
    for (index, param) in builder.program.params().iter().enumerate() {
        if indices.contains(&index) || variables.contains(&Variable::new(index, &param.name)) {
            texts.push(Interval::from_param(param).format_condition(&param.name));
        }
    }
    texts
}

fn get_discount(assumption: &Assumption) -> Option<&Number> {
    match assumption {
        Assumption::Objective { discount, .. } => Some(discount),
        Assumption::Other(_) => None,
    }
}

fn get_number(inline: &Inline) -> Option<&Number> {
    match inline {
        Inline::Text(_) | Inline::Code(_) | Inline::Formula(_) => None,
        Inline::Number(real) => real.as_number(),
        Inline::PlainNumber(number) => Some(number),
    }
}

/// One case for each distinct proof in `cell_proofs`.
pub fn build_cases(
    builder: &ProofBuilder<'_>,
    conclusion: &Conclusion,
    cell_proofs: &[(Cell, CellProof)],
) -> Vec<Case> {
    let detail = builder.detail;
    if detail == Detail::None {
        return Vec::new();
    }
    let by_cell = cell_proofs.iter().map(|(cell, cell_proof)| {
        (collect_blocks(builder, conclusion, cell_proof), vec![cell.clone()])
    });
    let mut cases = merge_equal_cases(by_cell);
    if detail == Detail::Summary {
        cases = summarize_cases(cases);
    }
    let covers_all = cases.len() == 1 && !matches!(conclusion, Conclusion::Refuted(_));
    let build_case = |(blocks, cells): CaseProof| {
        let cells = Cell::merge_siblings(&cells);
        let has_many_params = cells.iter().any(|cell| cell.list_constrained_params().len() > 1);
        let condition = match cells.len() {
            _ if covers_all => None,
            cell_count if cell_count > 2 && has_many_params && detail == Detail::Summary => {
                Some(format!("({}) or {}", cells[0], format_count(cell_count - 1, "more region")))
            }
            _ => format_condition(&cells),
        };
        Case { condition, steps: blocks.iter().flat_map(ProofBlock::as_steps).cloned().collect() }
    };
    cases.into_iter().map(build_case).collect()
}

fn merge_equal_cases(cases: impl IntoIterator<Item = CaseProof>) -> Vec<CaseProof> {
    let mut groups = IndexMap::<Vec<ProofBlock>, Vec<Cell>>::new();
    for (blocks, cells) in cases {
        groups.entry(blocks).or_default().extend(cells);
    }
    groups.into_iter().collect()
}

/// Removes the repetitions in `cases`, and keeps at most `MAX_CASES`.
fn summarize_cases(cases: Vec<CaseProof>) -> Vec<CaseProof> {
    let mut cases = merge_equal_cases(remove_repetitions(cases));
    if cases.len() > MAX_CASES {
        let rest = cases.split_off(MAX_CASES - 1);
        let prefix = format!("There are {}, which ", format_count(rest.len(), "more case"));
        let block =
            ProofBlock::Derivation(vec![sentence![prefix, code("--proof=full"), " lists."]]);
        cases.push((vec![block], rest.into_iter().flat_map(|(_, cells)| cells).collect()));
    }
    cases
}

fn collect_blocks(
    builder: &ProofBuilder<'_>,
    conclusion: &Conclusion,
    cell_proof: &CellProof,
) -> Vec<ProofBlock> {
    let mut closing = Vec::new();
    // A table of all the entries makes the individual results redundant.
    let is_tabulated = matches!(conclusion, Conclusion::Proved)
        && builder.detail == Detail::Summary
        && cell_proof.comparisons.len() == 1
        && cell_proof.comparisons.iter().all(comparisons::is_tabulated);
    if cell_proof.omitted_count > 0 && !is_tabulated {
        let more =
            format!("({} found likewise; ", format_count(cell_proof.omitted_count, "more result"));
        closing.push(sentence![more, code("--proof=full"), " lists them.)"]);
    }
    // A refutation's comparisons are among its reasons.
    if matches!(conclusion, Conclusion::Proved) {
        let compared = cell_proof.comparisons.iter();
        closing.extend(compared.flat_map(|comparison| {
            comparisons::write_proving_comparison(builder, comparison, cell_proof)
        }));
    }
    if closing.is_empty()
        && cell_proof.blocks.is_empty()
        && !matches!(conclusion, Conclusion::Refuted(_))
    {
        closing.push(sentence!["By exact arithmetic."]);
    }
    let is_kept = |block: &&ProofBlock| {
        !is_tabulated || cell_proof.omitted_count == 0 || matches!(block, ProofBlock::Derivation(_))
    };
    cell_proof
        .blocks
        .iter()
        .filter(is_kept)
        .cloned()
        .chain(closing.into_iter().map(ProofBlock::Result))
        .collect()
}
