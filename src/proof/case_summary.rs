//! Shortens a proof by cases, without hiding a case whose argument differs from the others.

use rustc_hash::FxHashSet;

use super::builder::ProofBlock;
use super::steps::{Inline, Line, Step, sentence};
use crate::math::Cell;
use crate::queries::{format_condition, is_point};

/// The maximum length of a condition that a reference to its case repeats.
const MAX_CONDITION_LENGTH: usize = 40;

/// The blocks of a proof, with the cells to which it applies.
pub(super) type CaseProof = (Vec<ProofBlock>, Vec<Cell>);

/// Orders single-point cases last, and writes each derivation once. A case that repeats the whole
/// argument of an earlier one refers to it.
pub(super) fn remove_repetitions(mut cases: Vec<CaseProof>) -> Vec<CaseProof> {
    cases.sort_by_key(|(_, cells)| cells.iter().all(is_point));
    let (mut written_cases, mut written_blocks) = (Vec::<&CaseProof>::new(), FxHashSet::default());
    let mut summary = Vec::new();
    for case in &cases {
        let (blocks, cells) = case;
        let results = blocks.iter().filter(|block| matches!(block, ProofBlock::Result(_)));
        if let Some(original) = written_cases.iter().find(|earlier| repeats_case(case, earlier)) {
            let reference = ProofBlock::Derivation(vec![write_reference(&original.1)]);
            summary
                .push(([reference].into_iter().chain(results.cloned()).collect(), cells.clone()));
            continue;
        }
        let is_repeated = |block: &ProofBlock| written_blocks.contains(block);
        let has_new_block = list_derivations(blocks).iter().any(|block| !is_repeated(block));
        let kept = blocks.iter().filter(|block| !(has_new_block && is_repeated(block)));
        summary.push((kept.cloned().collect(), cells.clone()));
        written_blocks.extend(list_derivations(blocks));
        written_cases.push(case);
    }
    summary
}

fn write_reference(cells: &[Cell]) -> Step {
    match format_condition(cells).filter(|condition| condition.len() <= MAX_CONDITION_LENGTH) {
        Some(condition) => sentence![format!("The same checks are made here as for {condition}.")],
        None => sentence!["The same checks are made here as in an earlier case."],
    }
}

fn list_derivations(blocks: &[ProofBlock]) -> Vec<&ProofBlock> {
    blocks.iter().filter(|block| matches!(block, ProofBlock::Derivation(_))).collect()
}

/// Whether `case` has the derivations of `earlier`: exactly or, if it is a single point, with that
/// point's values in place of the parameters.
fn repeats_case(case: &CaseProof, earlier: &CaseProof) -> bool {
    let [derivations, earlier_derivations] = [case, earlier].map(|case| list_derivations(&case.0));
    if derivations.is_empty() || derivations == earlier_derivations {
        return !derivations.is_empty();
    }
    let compute_shape = |blocks: &[&ProofBlock]| -> Vec<Vec<String>> {
        let lines = blocks.iter().flat_map(|block| block.as_steps()).flat_map(Step::list_lines);
        lines.map(|line| compute_line_shape(line, &case.1[0])).collect()
    };
    case.1.iter().all(is_point)
        && compute_shape(&derivations) == compute_shape(&earlier_derivations)
}

/// `line` without its numbers, and with the values that `cell` fixes in place of the parameters.
fn compute_line_shape(line: &Line, cell: &Cell) -> Vec<String> {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let substitute_word = |word: &str| {
        let name = word.trim_end_matches(is_separator);
        let index = cell.params().iter().position(|param| *param.name == *name);
        match index.and_then(|index| cell.interval(index).as_point()) {
            Some(point) => point.to_source() + &word[name.len()..],
            None => word.to_owned(),
        }
    };
    let compute_part_shape = |part: &Inline| match part {
        Inline::Text(text) => text.clone(),
        Inline::Code(text) => text.split_inclusive(is_separator).map(substitute_word).collect(),
        Inline::Formula(formula) => formula.text.clone(),
        Inline::Number(_) | Inline::PlainNumber(_) => String::new(),
    };
    line.iter().map(compute_part_shape).collect()
}
