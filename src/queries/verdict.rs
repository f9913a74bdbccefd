//! From the value of a statement in each cell to its verdict.

use std::fmt::Display;

use indexmap::IndexSet;

use super::piecewise::{Piece, merge_pieces};
use super::session::Session;
use crate::analysis::context::Caveat;
use crate::analysis::expected_return::AttainingPolicy;
use crate::compile::{CompiledStatement, StatementKind};
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Rational, Witness};
use crate::model::{Budget, Context, Stop, Value};

/// The evaluation of a statement in one cell.
pub struct CellResult<Proof> {
    pub cell: Cell,
    pub caveats: IndexSet<Caveat>,
    pub proof: Proof,
    value: Value,
    policy: Option<AttainingPolicy>,
}

/// The verdict on the expression of a statement.
pub enum Conclusion {
    Proved,
    Refuted(Witness),
    Shown(Vec<Piece>),
    Undecided(String),
    Invalid(Diagnostic),
}

/// The verdict on `statement`, with the evaluations that establish it.
///
/// `finish_proof` is called after each evaluation. The verdict cannot depend on its results, since
/// nothing is known of their type.
pub fn evaluate_statement<Proof>(
    session: &Session<'_>,
    statement: &CompiledStatement,
    budget: &Budget,
    finish_proof: impl Fn() -> Proof,
) -> (Conclusion, Vec<CellResult<Proof>>) {
    let (state, is_show) = (&session.0, statement.kind == StatementKind::Show);
    let has_free_param =
        (0..state.program.params().len()).any(|index| !state.program.is_param_set(index));
    state.shows_policy.set(is_show && has_free_param && statement.expression.is_query());
    let visit = |context: &Context<'_>| {
        let value = state.evaluator.evaluate(&statement.expression, &[], context);
        let (proof, caveats, policy) =
            (finish_proof(), state.log.finish_evaluation(), state.attaining_policy.take());
        let value = value?;
        if !is_show {
            value.as_bool().map_err(|stop| {
                stop.map_diagnostic(|diagnostic| diagnostic.with_help("`show` prints a value"))
            })?;
        }
        let policy = policy.filter(|(optimum, _)| *optimum == value).map(|(_, policy)| policy);
        Ok(CellResult { cell: context.cell.clone(), caveats, proof, value, policy })
    };
    let parts = session.evaluate_with_refinement(budget, visit, |result| result.value.has_bounds());
    state.cache.finish_statement();
    match parts {
        Ok(parts) if is_show => combine_show_results(parts),
        Ok(parts) => combine_claim_results(parts),
        Err(Stop::Invalid(diagnostic)) => {
            (Conclusion::Invalid(diagnostic.with_span(statement.expression.span())), Vec::new())
        }
        Err(other) => (Conclusion::Undecided(other.to_string()), Vec::new()),
    }
}

/// Each cell, with its evaluation or the reason that it has none.
type CellResults<Proof> = Vec<(Cell, Result<CellResult<Proof>, Stop>)>;

fn make_undecided(cell: &Cell, reason: impl Display) -> Conclusion {
    let condition = if cell.list_constrained_params().is_empty() {
        String::new()
    } else {
        format!("for {}, ", cell.to_short_string())
    };
    Conclusion::Undecided(format!("{condition}{reason}"))
}

/// A `show` needs a value in every cell.
fn combine_show_results<Proof>(parts: CellResults<Proof>) -> (Conclusion, Vec<CellResult<Proof>>) {
    let mut results = Vec::new();
    for (cell, result) in parts {
        match result {
            Ok(result) => results.push(result),
            Err(stop) => return (make_undecided(&cell, stop), Vec::new()),
        }
    }
    let values = results
        .iter()
        .map(|result| (result.cell.clone(), result.value.clone(), result.policy.clone()));
    (Conclusion::Shown(merge_pieces(values.collect())), results)
}

/// A claim is proved if it holds in every cell, and refuted if it fails at a checked point.
fn combine_claim_results<Proof>(parts: CellResults<Proof>) -> (Conclusion, Vec<CellResult<Proof>>) {
    let (mut holding, mut failing, mut undecided) = (Vec::new(), Vec::new(), None);
    for (cell, result) in parts {
        match result {
            Ok(result) if result.value == Value::Bool(true) => holding.push(result),
            Ok(result) => match cell.find_witness() {
                Some(witness) => failing.push((witness, result)),
                None => {
                    let reason = "the claim is false in this region, which was proved neither \
                         empty nor non-empty";
                    undecided.get_or_insert_with(|| make_undecided(&cell, reason));
                }
            },
            Err(stop) => _ = undecided.get_or_insert_with(|| make_undecided(&cell, stop)),
        }
    }
    match (failing.into_iter().min_by_key(|(witness, _)| measure_complexity(witness)), undecided) {
        (Some((witness, result)), _) => (Conclusion::Refuted(witness), vec![result]),
        (None, Some(undecided)) => (undecided, Vec::new()),
        (None, None) => (Conclusion::Proved, holding),
    }
}

/// Orders witnesses: rationals before other numbers, and small denominators first.
fn measure_complexity(witness: &Witness) -> (usize, Rational) {
    let values = witness.values();
    let rationals = values.iter().filter_map(|(_, value)| value.as_rational());
    let denominators: Vec<Rational> = rationals.map(|x| Rational::from(x.denominator())).collect();
    (values.len() - denominators.len(), denominators.into_iter().sum())
}
