//! Exports one statement as a theorem.

use num_traits::Zero;

use super::cell::{CellError, LeanCell, make_multivariate_error};
use super::document::Document;
use super::formula::{Formula, Query};
use super::model_text::ModelWriter;
use super::plan::Plan;
use super::prover::{CellValues, Prover};
use super::symbolic::{Symbolic, make_unsupported_error};
use super::table::{Observations, Tabulator};
use super::translate::Translator;
use crate::claims::{Problem, Scope};
use crate::compile::{CompiledStatement, StatementKind};
use crate::math::{Bound, Cell, Number, Rational, Variable, Witness};
use crate::model::{Allowance, Context, Stop};
use crate::solve::Solvers;

/// A theorem without its name.
pub struct Theorem {
    /// The name of the parameter that `x` denotes.
    pub parameter: Option<String>,
    pub proposition: String,
    pub proof: String,
}

/// What the exports of all statements of a file share.
pub struct Exporter<'a> {
    pub problem: &'a Problem,
    pub limits: &'a Allowance,
    pub observations: Observations,
    /// The maximum number of transitions in the certificates of one statement.
    pub max_size: usize,
}

impl Exporter<'_> {
    /// Calls `visit` in each cell into which it splits the parameter space.
    pub fn visit_cells<T>(
        &self,
        visit: impl Fn(Translator<'_>, Tabulator<'_>) -> Result<T, Stop>,
    ) -> Result<Vec<(Cell, T)>, Stop> {
        let visit_scope = |scope: &Scope<'_>| {
            visit(
                Translator { program: self.problem.program(), scope, is_argument: false },
                Tabulator { scope, observations: &self.observations, max_size: self.max_size },
            )
        };
        self.problem.in_cells(&Solvers, self.limits, visit_scope, |_| false)
    }

    pub fn create_prover<'p>(
        &'p self,
        plan: &'p Plan,
        document: &'p mut Document,
        context: &'p Context<'p>,
    ) -> Result<Prover<'p>, Stop> {
        let writer = ModelWriter { document, observations: &self.observations };
        Prover::new(plan, writer, context, self.max_size)
    }

    /// The theorem that a `claim` holds for all parameter values, or that a `refute` fails at
    /// `witness`.
    pub fn export_formula(
        &self,
        statement: &CompiledStatement,
        witness: Option<&Witness>,
        document: &mut Document,
        context: &Context<'_>,
    ) -> Result<Theorem, Stop> {
        let is_refutation = statement.kind == StatementKind::Refute;
        let plan = self.build_plan(statement, context)?;
        let variables: Vec<Variable> = plan.collect_variables().into_iter().collect();
        let mut prover = match &variables[..] {
            [] | [_] => self.create_prover(&plan, document, context)?,
            _ => return Err(make_multivariate_error()),
        };
        let Some(variable) = variables.first() else {
            let proposition = format!(":\n    let x : Rat := 0\n    {}", prover.proposition);
            let proof = format!("{} 0 rfl", prover.prove_at_point(&Rational::zero())?);
            return Ok(Theorem { parameter: None, proposition, proof });
        };
        let param = &self.problem.params()[variable.index()];
        let (Bound::Open(low) | Bound::Closed(low), Bound::Open(high) | Bound::Closed(high)) =
            (&param.low, &param.high)
        else {
            return Err(make_unsupported_error("a parameter with an unbounded interval"));
        };
        let [includes_low, includes_high] =
            [&param.low, &param.high].map(|bound| matches!(bound, Bound::Closed(_)));
        let [above, below] =
            [includes_low, includes_high].map(|is_closed| if is_closed { "≤" } else { "<" });
        let (above, below) = (format!("{low} {above} x"), format!("x {below} {high}"));
        let interval = LeanCell { low: low.clone(), high: high.clone() };
        let (quantifier, proof) = if is_refutation {
            let point = read_witness(witness, variable)?.unwrap_or(interval.get_midpoint().low);
            let case = prover.prove_at_point(&point)?;
            (
                format!("∃ x : Rat, {above} ∧ {below} ∧"),
                format!("⟨{point}, by decide +kernel, by decide +kernel, {case} _ rfl⟩"),
            )
        } else {
            let mut proof = format!("cover_open {}", prover.prove_on_cell(&interval)?);
            if includes_high {
                proof = format!("cover_high {} ({proof})", prover.prove_at_point(high)?);
            }
            if includes_low {
                proof = format!("cover_low {} ({proof})", prover.prove_at_point(low)?);
            }
            (format!("∀ x : Rat, {above} → {below} →"), proof)
        };
        let proposition = format!(": {quantifier}\n    {}", prover.proposition);
        Ok(Theorem { parameter: Some(param.name.clone()), proposition, proof })
    }

    /// The plan of `statement`, which must be valid for all parameter values.
    ///
    /// The interpreter evaluates a model separately at each root of a probability or of a
    /// comparison. The plan from an open cell applies at such a point if its queries have the same
    /// results there.
    fn build_plan(
        &self,
        statement: &CompiledStatement,
        context: &Context<'_>,
    ) -> Result<Plan, Stop> {
        let mut plans = self.visit_cells(|translator, tabulator| {
            let formula = match translator.translate_expression(&statement.expression)? {
                Symbolic::Bool(formula) if statement.kind == StatementKind::Refute => {
                    Formula::Not(formula.into())
                }
                Symbolic::Bool(formula) => formula,
                _ => return Ok(None),
            };
            Plan::build(formula, tabulator).map(Some)
        })?;
        let piecewise_error = || make_unsupported_error("a model that is piecewise in a parameter");
        let open_index = plans.iter().position(|(cell, _)| self.list_fixed_params(cell).is_empty());
        let plan = plans.remove(open_index.ok_or_else(piecewise_error)?).1;
        let plan = plan.filter(|plan| !plan.queries.is_empty());
        let plan = plan.ok_or_else(|| Stop::undecided("it has no query about a return"))?;
        let variables = plan.collect_variables();
        if variables.len() > 1 {
            return Ok(plan);
        }
        for (cell, other) in plans.iter().filter(|(_, other)| other.as_ref() != Some(&plan)) {
            let point = match &self.list_fixed_params(cell)[..] {
                [index] if variables.iter().all(|variable| variable.index() == *index) => {
                    cell.param(*index).as_rational().map(LeanCell::from_point)
                }
                _ => None,
            };
            let point = point.ok_or_else(piecewise_error)?;
            let Some(other) = other else { continue };
            if !other.collect_variables().is_subset(&variables) {
                return Err(piecewise_error());
            }
            let results = self.evaluate_queries(&plan, &point, context)?;
            let is_reproduced = |(query, result): &(&Query, Number)| {
                results.iter().any(|(known, value)| known.span == query.span && value == result)
            };
            if !self.evaluate_queries(other, &point, context)?.iter().all(is_reproduced) {
                return Err(piecewise_error());
            }
        }
        Ok(plan)
    }

    /// The indices of the parameters that `cell` restricts to a point, and that no setting fixes.
    fn list_fixed_params(&self, cell: &Cell) -> Vec<usize> {
        let is_fixed = |&index: &usize| {
            cell.interval(index).as_point().is_some()
                || cell.param(index) != Number::from_variable(&cell.variable(index))
        };
        let indices = 0..self.problem.params().len();
        indices
            .filter(|&index| !self.problem.program().is_param_set(index))
            .filter(is_fixed)
            .collect()
    }

    /// Each query of `plan`, with its result at `point`.
    pub fn evaluate_queries<'p>(
        &self,
        plan: &'p Plan,
        point: &LeanCell,
        context: &Context<'_>,
    ) -> Result<Vec<(&'p Query, Number)>, Stop> {
        let evaluate = || {
            let values = CellValues::compute(plan, point, self.max_size, context)?;
            let evaluate_query = |query: &'p Query| {
                let (numerator, denominator) = values.evaluate_query(query)?;
                let value = numerator / denominator;
                Ok((query, point.specialize_number(&value)?))
            };
            plan.queries
                .iter()
                .map(|(query, _)| evaluate_query(query))
                .collect::<Result<Vec<_>, CellError>>()
        };
        evaluate().map_err(|error| match error {
            CellError::Stop(stop) => stop,
            CellError::Split(_) => unreachable!("every polynomial has a sign at a point"),
        })
    }
}

/// The value of `variable` in `witness`, or `None` if it is arbitrary.
fn read_witness(witness: Option<&Witness>, variable: &Variable) -> Result<Option<Rational>, Stop> {
    let values = witness.map(Witness::values).unwrap_or_default();
    let Some((_, value)) = values.iter().find(|(name, _)| *name == variable.name()) else {
        return Ok(None);
    };
    let point = value
        .as_rational()
        .ok_or_else(|| make_unsupported_error("an irrational counterexample"))?;
    Ok(Some(point.clone()))
}
