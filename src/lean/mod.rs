//! Exports the statements of a problem as theorems that Lean checks.
//!
//! `library/` holds the Lean definitions and the checkers with their soundness proofs. This module
//! writes only data: tables, statements and certificates. It decides no verdict.

mod cell;
mod certificate;
mod controller;
mod document;
mod formula;
mod graph;
mod learnability;
mod model;
mod model_text;
mod plan;
mod prover;
mod queries;
mod solution;
mod statement;
mod symbolic;
mod table;
mod translate;

use self::document::{Document, format_comment};
use self::statement::{Exporter, Theorem};
use crate::claims::{BadInput, Finding, Options, Problem, Verdict};
use crate::compile::{CompiledStatement, StatementKind};
use crate::math::Cell;
use crate::model::{Allowance, Budget, Context, Stop};
use crate::solve::Solvers;

/// The maximum number of transitions in the certificates of one statement, at the default budget.
const MAX_TRANSITIONS: usize = 2000;

/// A Lean file, and the statements that it omits.
pub struct LeanExport {
    /// The text of the file.
    pub text: String,
    /// For each omitted statement, its location and the reason.
    pub omissions: Vec<String>,
    /// The number of statements that have a theorem, and of all statements.
    pub summary: String,
}

/// Checks `problem`, and writes a theorem for each statement that has its expected verdict and that
/// the Lean definitions cover.
pub fn export_problem(problem: &Problem, limits: &Allowance) -> Result<LeanExport, BadInput> {
    let report =
        problem.check(&Solvers, &Options { limits: limits.clone(), ..Options::default() })?;
    let max_size = MAX_TRANSITIONS.saturating_mul(limits.multiplier as usize);
    let exporter = Exporter { problem, limits, observations: Default::default(), max_size };
    let (mut document, mut entries, mut omissions) = (Document::default(), Vec::new(), Vec::new());
    let statements = problem.program().statements();
    for (index, (statement, verdict)) in statements.iter().zip(&report.verdicts).enumerate() {
        if let Finding::Invalid(diagnostic) = &verdict.finding {
            return Err(problem.make_input_error(diagnostic.clone()));
        }
        let (line, _) = problem.sources().get_line_and_column(statement.span);
        let source = problem.sources().format_one_line(statement.span);
        let mut lines = vec![format_comment(&format!("Line {line}: {source}"))];
        let mut extended = document.clone();
        match export_statement(&exporter, statement, verdict, &mut extended) {
            Ok(Theorem { parameter, proposition, proof }) => {
                document = extended;
                lines.extend(parameter.map(|name| format_comment(&format!("x is {name}."))));
                lines.push(format!("theorem statement_{} {proposition} :=\n  {proof}", index + 1));
            }
            Err(reason) => {
                lines.push(format_comment(&format!("Not exported: {reason}.")));
                omissions.push(format!("{}:{line}: not exported: {reason}", report.name));
            }
        }
        entries.push(lines.join("\n"));
    }
    let summary = format!(
        "exported {} of {} statements",
        statements.len() - omissions.len(),
        statements.len()
    );
    let mut header = vec![
        format!("{}: rlproof {summary}.", report.name),
        "Lean 4.33 checks this file with no other library. Read Parts 1, 2 and 4.".to_owned(),
    ];
    let params = problem.params().iter().enumerate();
    for (index, param) in params.filter(|(index, _)| problem.program().is_param_set(*index)) {
        let value = Cell::from_params(problem.params().to_vec()).param(index);
        header.push(format!("The parameter {} is set to {value}.", param.name));
    }
    let text = document.format_file(&header, &entries);
    Ok(LeanExport { text, omissions, summary })
}

fn export_statement(
    exporter: &Exporter<'_>,
    statement: &CompiledStatement,
    verdict: &Verdict,
    document: &mut Document,
) -> Result<Theorem, Stop> {
    let witness = match (&verdict.finding, statement.kind) {
        (Finding::Proved, StatementKind::Claim) => None,
        (Finding::Refuted { witness, .. }, StatementKind::Refute) => witness.as_ref(),
        (_, StatementKind::Show) => return Err(Stop::undecided("a `show` makes no claim")),
        (Finding::Undecided { .. }, _) => return Err(Stop::undecided("it is undecided")),
        _ => return Err(Stop::undecided("it does not have its expected verdict")),
    };
    let budget = Budget::new(exporter.limits);
    let context = &Context::new(Cell::without_params(), &budget);
    match learnability::find_denied_call(statement) {
        Some(call) => {
            learnability::export_unlearnable(exporter, statement, call, document, context)
        }
        None => exporter.export_formula(statement, witness, document, context),
    }
}
