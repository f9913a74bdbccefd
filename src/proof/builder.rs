//! Accumulates the proof of one evaluation of a statement.

use std::cell::RefCell;
use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::steps::{Assumption, Detail, Step};
use crate::compile::Program;
use crate::diagnostic::{Sources, Span};
use crate::model::{Comparison, Value};
use crate::queries::ValueNamer;

/// The maximum number of query results in a summary.
const MAX_RESULTS: usize = 12;
/// The maximum number of derivations in a summary, after which it gives only results.
const MAX_DERIVATIONS: usize = 10;
/// The maximum number of solved graphs and other topics that a summary explains.
const MAX_TOPICS: usize = 4;
/// The maximum number of comparisons and of counterexamples. The last ones are kept, since they
/// determined the verdict.
const MAX_REASONS: usize = 3;

/// The steps of one derivation, or the result of one query.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum ProofBlock {
    Derivation(Vec<Step>),
    Result(Step),
}

impl ProofBlock {
    pub fn as_steps(&self) -> &[Step] {
        match self {
            ProofBlock::Derivation(steps) => steps,
            ProofBlock::Result(step) => std::slice::from_ref(step),
        }
    }
}

/// The proof of one evaluation, in one cell.
#[derive(Clone, Default)]
pub struct CellProof {
    pub blocks: IndexSet<ProofBlock>,
    /// The spans of the queries whose results are in the proof.
    pub result_spans: FxHashSet<Span>,
    /// The number of results that a summary omits.
    pub omitted_count: usize,
    pub assumptions: IndexSet<Assumption>,
    pub comparisons: VecDeque<Comparison>,
    /// The steps that show why queries are false, for a refutation.
    pub counterexamples: VecDeque<Step>,
    result_count: usize,
    explained_topics: FxHashSet<Value>,
    /// The derivations of single Q-values, which a Q-table supersedes.
    q_value_derivations: FxHashSet<ProofBlock>,
}

/// Turns the evidence of one statement into proof steps.
pub struct ProofBuilder<'a> {
    pub detail: Detail,
    pub names: ValueNamer<'a>,
    pub program: &'a Program,
    pub sources: &'a Sources,
    cell_proof: RefCell<CellProof>,
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T, max_count: usize) {
    if queue.len() >= max_count {
        queue.pop_front();
    }
    queue.push_back(item);
}

impl<'a> ProofBuilder<'a> {
    pub fn new(
        detail: Detail,
        names: ValueNamer<'a>,
        program: &'a Program,
        sources: &'a Sources,
    ) -> ProofBuilder<'a> {
        ProofBuilder { detail, names, program, sources, cell_proof: RefCell::default() }
    }

    /// Ends an evaluation, and returns its proof.
    pub fn finish_evaluation(&self) -> CellProof {
        self.cell_proof.take()
    }

    /// Adds the steps that `write_steps` returns, unless no proof is requested or the summary is
    /// full. The closing "So query = result" is added for every query.
    pub(super) fn add_derivation(&self, write_steps: impl FnOnce(Detail) -> Vec<Step>) {
        if self.can_add_derivation() {
            self.append_steps(write_steps(self.detail));
        }
    }

    /// [`ProofBuilder::add_derivation`], but only the first time that the evaluation reaches `topic`.
    pub(super) fn add_derivation_once(
        &self,
        topic: &Value,
        write_steps: impl FnOnce(Detail) -> Vec<Step>,
    ) {
        self.add_derivation(|detail| match self.register_topic(topic.clone()) {
            true => write_steps(detail),
            false => Vec::new(),
        });
    }

    /// Marks `steps` as the derivation of a single Q-value.
    pub(super) fn mark_q_value_derivation(&self, steps: &[Step]) {
        let block = ProofBlock::Derivation(steps.to_vec());
        self.cell_proof.borrow_mut().q_value_derivations.insert(block);
    }

    /// Adds a Q-table in place of the derivations of single Q-values. A summary shows it even if it
    /// has reached its limit on derivations.
    pub(super) fn add_q_table(&self, write_steps: impl FnOnce(Detail) -> Vec<Step>) {
        let mut proof = self.cell_proof.borrow_mut();
        let superseded = std::mem::take(&mut proof.q_value_derivations);
        proof.blocks.retain(|block| !superseded.contains(block));
        let derivation_count = proof.blocks.len() - proof.result_count;
        drop(proof);
        if self.is_within_limit(derivation_count, 2 * MAX_DERIVATIONS) {
            self.append_steps(write_steps(self.detail));
        }
    }

    /// Adds `step`, which shows why a query is false. A refutation prints it even without a proof.
    pub(super) fn add_counterexample(&self, step: Step) {
        self.add_derivation(|_| vec![step.clone()]);
        push_bounded(&mut self.cell_proof.borrow_mut().counterexamples, step, MAX_REASONS);
    }

    fn is_within_limit(&self, count: usize, max_count: usize) -> bool {
        self.detail == Detail::Full || (self.detail == Detail::Summary && count < max_count)
    }

    /// Whether the level of detail allows another derivation.
    fn can_add_derivation(&self) -> bool {
        let proof = self.cell_proof.borrow();
        self.is_within_limit(proof.result_count, MAX_RESULTS)
            && self.is_within_limit(proof.blocks.len() - proof.result_count, MAX_DERIVATIONS)
    }

    /// Marks `topic` as explained. Returns whether it is new and within the limit.
    fn register_topic(&self, topic: Value) -> bool {
        let explained = &mut self.cell_proof.borrow_mut().explained_topics;
        self.is_within_limit(explained.len(), MAX_TOPICS) && explained.insert(topic)
    }

    fn append_steps(&self, mut steps: Vec<Step>) {
        let mut proof = self.cell_proof.borrow_mut();
        steps.retain(|step| match step {
            Step::Assume(assumption) => {
                proof.assumptions.insert(assumption.clone());
                false
            }
            _ => true,
        });
        proof.blocks.extend((!steps.is_empty()).then_some(ProofBlock::Derivation(steps)));
    }

    /// Records the result of the query at `span`.
    pub fn add_result(&self, span: Span, write_result: impl FnOnce() -> Step) {
        if !self.is_within_limit(self.cell_proof.borrow().result_count, MAX_RESULTS) {
            let mut proof = self.cell_proof.borrow_mut();
            proof.omitted_count += 1;
            proof.result_spans.remove(&span);
            return;
        }
        let block = ProofBlock::Result(write_result());
        let mut proof = self.cell_proof.borrow_mut();
        proof.result_count += usize::from(proof.blocks.insert(block));
        proof.result_spans.insert(span);
    }

    pub fn add_comparison(&self, comparison: Comparison) {
        push_bounded(&mut self.cell_proof.borrow_mut().comparisons, comparison, MAX_REASONS);
    }
}
