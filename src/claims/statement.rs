//! Checks one statement, and attaches its proof to its verdict.

use std::cell::RefCell;

use indexmap::IndexSet;

use super::{Finding, Options, Problem, Verdict};
use crate::analysis::context::Cache;
use crate::certificate::Recorder;
use crate::compile::Evaluator;
use crate::kernel::Prover;
use crate::model::Budget;
use crate::proof::{self, ProofBuilder};
use crate::queries::{Conclusion, Session, StatementState, ValueNamer, evaluate_statement};

/// The verdict on the statement at `index`.
pub(super) fn check_statement(
    problem: &Problem,
    index: usize,
    cache: &Cache,
    prover: &dyn Prover,
    options: &Options,
) -> Verdict {
    let (program, sources) = (problem.program(), problem.sources());
    // Only `let`s that are the same for all statements outlive an evaluator.
    let (statement, evaluator) = (&program.statements()[index], &Evaluator::new(program));
    let recorder =
        Recorder { prover, attempts: options.record_certificates.then(RefCell::default) };
    let builder = &ProofBuilder::new(options.detail, ValueNamer(evaluator), program, sources);
    let session = Session(StatementState::new(program, evaluator, cache, &recorder, Some(builder)));
    let budget = Budget::new(&options.limits);
    let (conclusion, results) =
        evaluate_statement(&session, statement, &budget, || builder.finish_evaluation());

    let caveats: IndexSet<_> = results.iter().flat_map(|result| &result.caveats).collect();
    let mut caveats: Vec<_> = caveats.into_iter().map(proof::describe_caveat).collect();
    if matches!(conclusion, Conclusion::Proved | Conclusion::Shown(_)) {
        caveats.extend(program.describe_default_intervals());
    }
    let cell_proofs: Vec<_> =
        results.into_iter().map(|result| (result.cell, result.proof)).collect();
    let cases = proof::build_cases(builder, &conclusion, &cell_proofs);
    let finding = match conclusion {
        Conclusion::Proved => Finding::Proved,
        Conclusion::Refuted(witness) => {
            let (cell, cell_proof) = &cell_proofs[0];
            let reasons = proof::write_reasons(builder, cell, cell_proof, &witness);
            Finding::Refuted { witness: (!witness.is_empty()).then_some(witness), reasons }
        }
        Conclusion::Shown(pieces) => Finding::Shown(pieces),
        Conclusion::Undecided(reason) => Finding::Undecided { reason },
        Conclusion::Invalid(diagnostic) => Finding::Invalid(diagnostic),
    };
    Verdict {
        kind: statement.kind,
        title: statement.title.clone(),
        span: statement.span,
        statement: sources.format_one_line(statement.expression.span()),
        assumptions: proof::list_assumptions(builder, &cell_proofs, &statement.expression, &cases),
        caveats,
        proof: cases,
        finding,
        attempts: recorder.attempts.as_ref().map(RefCell::take).unwrap_or_default(),
    }
}
