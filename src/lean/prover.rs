//! Proves the formula of a plan on points and intervals.

use num_traits::{One, Zero};

use super::cell::{CellError, Fraction, LeanCell};
use super::certificate::GroupCertificate;
use super::document::{DeclarationKind, format_polynomial};
use super::formula::{Formula, Operation, Order, Query, QueryKind, Term};
use super::model_text::ModelWriter;
use super::plan::{Plan, Quantity, ValueIndex};
use super::table::make_size_error;
use crate::math::{Number, Rational};
use crate::model::{Context, Stop};

/// The maximum number of splits of a parameter's interval.
const MAX_SPLITS: usize = 16;

/// The values of all groups of a plan on one cell.
pub struct CellValues<'a> {
    plan: &'a Plan,
    cell: &'a LeanCell,
    certificates: Vec<GroupCertificate>,
}

impl<'a> CellValues<'a> {
    pub fn compute(
        plan: &'a Plan,
        cell: &'a LeanCell,
        max_size: usize,
        context: &Context<'_>,
    ) -> Result<CellValues<'a>, CellError> {
        let mut values = CellValues { plan, cell, certificates: Vec::new() };
        for group in &plan.groups {
            values.certificates.push(GroupCertificate::find(group, cell, max_size, context)?);
            if values.count_transitions() > max_size {
                return Err(make_size_error(max_size).into());
            }
        }
        Ok(values)
    }

    fn count_transitions(&self) -> usize {
        self.certificates.iter().map(GroupCertificate::count_transitions).sum()
    }

    fn get_value(&self, index: ValueIndex) -> &Fraction {
        &self.certificates[index.group].get_values()[index.model]
    }

    pub fn evaluate_query(&self, query: &Query) -> Result<Fraction, CellError> {
        self.evaluate_quantity(&self.plan.queries[self.plan.find_query_index(query)].1)
    }

    /// Performs the operations of the term that [`CellValues::format_quantity`] writes.
    fn evaluate_quantity(&self, quantity: &Quantity) -> Result<Fraction, CellError> {
        let compute_gap = |index: ValueIndex, best: Fraction, value: Fraction| {
            let (gap, denominator) = self.cell.apply_operation(Operation::Subtract, best, value)?;
            Ok((self.plan.groups[index.group].objective.sense.sign() * gap, denominator))
        };
        match quantity {
            Quantity::Value(index) => Ok(self.get_value(*index).clone()),
            Quantity::Regret { best, value } => {
                compute_gap(*best, self.get_value(*best).clone(), self.get_value(*value).clone())
            }
            Quantity::LeastBayesRegret { mean, best } => {
                compute_gap(*best, self.evaluate_quantity(mean)?, self.get_value(*best).clone())
            }
            Quantity::Mean(prior, quantities) => {
                let mut sum = (Number::zero(), Number::one());
                for ((_, weight), quantity) in prior.members.iter().zip(quantities) {
                    let (numerator, denominator) = self.evaluate_quantity(quantity)?;
                    sum = self.cell.apply_operation(
                        Operation::Add,
                        (weight * numerator, denominator),
                        sum,
                    )?;
                }
                Ok(sum)
            }
        }
    }

    /// A Lean `Term` for `quantity`, and the proof that its value satisfies the definition.
    /// `lemmas` holds the name of the lemma for each value.
    fn format_quantity(
        &self,
        quantity: &Quantity,
        objective: &str,
        lemmas: &[Vec<String>],
    ) -> Result<(String, String), Stop> {
        let format = |quantity: &Quantity| self.format_quantity(quantity, objective, lemmas);
        let format_gap = |(best, best_proof): (String, String), value: &ValueIndex| {
            let (value, value_proof) = format(&Quantity::Value(*value))?;
            Ok((
                format!("(.multiply (.constant {objective}.sign) (.subtract {best} {value}))"),
                format!(
                    "⟨evalTerm x {best}, evalTerm x {value}, {best_proof}, {value_proof}, rfl⟩"
                ),
            ))
        };
        match quantity {
            Quantity::Value(index) => {
                let (numerator, denominator) = self.get_value(*index);
                let (numerator, denominator) =
                    (format_polynomial(numerator)?, format_polynomial(denominator)?);
                Ok((
                    format!("(.divide (.polynomial {numerator}) (.polynomial {denominator}))"),
                    format!("{} x hx", lemmas[index.group][index.model]),
                ))
            }
            Quantity::Regret { best, value } => format_gap(format(&Quantity::Value(*best))?, value),
            Quantity::LeastBayesRegret { mean, best } => format_gap(format(mean)?, best),
            Quantity::Mean(prior, quantities) => {
                let (mut sum, mut proof) = ("(.constant 0)".to_owned(), "rfl".to_owned());
                for ((_, weight), quantity) in prior.members.iter().zip(quantities).rev() {
                    let (weight, (term, term_proof)) =
                        (format_polynomial(weight)?, format(quantity)?);
                    proof = format!(
                        "⟨evalTerm x {term}, evalTerm x {sum}, {term_proof}, {proof}, rfl⟩"
                    );
                    sum = format!("(.add (.multiply (.polynomial {weight}) {term}) {sum})");
                }
                Ok((sum, proof))
            }
        }
    }
}

/// Writes the lemmas of one statement.
pub struct Prover<'a> {
    plan: &'a Plan,
    writer: ModelWriter<'a>,
    context: &'a Context<'a>,
    max_size: usize,
    /// The transitions of all the certificates so far.
    size: usize,
    split_count: usize,
    /// The Lean proposition about `x` that the plan denotes.
    pub proposition: String,
}

impl<'a> Prover<'a> {
    pub fn new(
        plan: &'a Plan,
        mut writer: ModelWriter<'a>,
        context: &'a Context<'a>,
        max_size: usize,
    ) -> Result<Prover<'a>, Stop> {
        let proposition = format_proposition(plan, &mut writer)?;
        Ok(Prover { plan, writer, context, max_size, size: 0, split_count: 0, proposition })
    }

    /// A proof of `HoldsOn cell` for the proposition.
    pub fn prove_on_cell(&mut self, cell: &LeanCell) -> Result<String, Stop> {
        let middle = match self.declare_case(cell) {
            Ok(name) => return Ok(name),
            Err(CellError::Stop(stop)) => return Err(stop),
            Err(CellError::Split(middle)) => middle,
        };
        self.split_count += 1;
        if self.split_count > MAX_SPLITS {
            let reason =
                format!("its proof splits the parameter's interval more than {MAX_SPLITS} times");
            return Err(Stop::undecided(reason));
        }
        let left = self.prove_on_cell(&LeanCell { high: middle.clone(), ..cell.clone() })?;
        let point = self.prove_at_point(&middle)?;
        let right = self.prove_on_cell(&LeanCell { low: middle, ..cell.clone() })?;
        Ok(format!("(join_cells {left} {point} {right})"))
    }

    pub fn prove_at_point(&mut self, point: &Rational) -> Result<String, Stop> {
        self.prove_on_cell(&LeanCell::from_point(point))
    }

    fn declare_case(&mut self, cell: &LeanCell) -> Result<String, CellError> {
        let plan = self.plan;
        let values = CellValues::compute(plan, cell, self.max_size, self.context)?;
        if !cell.evaluate_formula(&plan.formula, &|query| values.evaluate_query(query))? {
            return Err(Stop::undecided("the exported formula is false on its tables").into());
        }
        self.size += values.count_transitions();
        if self.size > self.max_size {
            return Err(make_size_error(self.max_size).into());
        }
        let mut lemmas = Vec::new();
        for (group, certificate) in plan.groups.iter().zip(&values.certificates) {
            lemmas.push(certificate.declare_lemmas(group, cell, &mut self.writer)?);
        }
        let (mut terms, mut witnesses) = (Vec::new(), String::new());
        for (query, quantity) in &plan.queries {
            let objective = self.writer.declare_objective(&query.objective)?;
            let (term, proof) = values.format_quantity(quantity, &objective, &lemmas)?;
            witnesses += &format!("evalTerm x {term},\n    {proof},\n    ");
            terms.push(term);
        }
        let formula =
            plan.formula.format_data(&|query| terms[plan.find_query_index(query)].clone());
        let body = format!(
            ": HoldsOn {cell} fun x =>\n    {} :=\n  fun x hx => ⟨{witnesses}formula_sound {cell} {formula} (by decide +kernel) x hx⟩",
            self.proposition,
        );
        Ok(self.writer.document.declare(DeclarationKind::Lemma, "case", "", body))
    }
}

/// The formula of `plan`, under an existential quantifier for the result of each query.
fn format_proposition(plan: &Plan, writer: &mut ModelWriter<'_>) -> Result<String, Stop> {
    let mut proposition = String::new();
    for (index, (query, quantity)) in plan.queries.iter().enumerate() {
        let (predicate, arguments) = format_predicate(plan, quantity, writer)?;
        let arguments = format!("x {} {arguments}", writer.declare_objective(&query.objective)?);
        if let Formula::Compare(Order::Equal, Term::Query(_), Term::Constant(regret)) =
            &plan.formula
            && regret.is_zero()
            && matches!(query.kind, QueryKind::Regret(_))
        {
            return Ok(format!("IsOptimal {arguments}"));
        }
        proposition += &format!("∃ v{index}, {predicate} {arguments} v{index} ∧\n    ");
    }
    Ok(proposition
        + &plan.formula.format_notation(&|query| format!("v{}", plan.find_query_index(query))))
}

/// The Lean predicate that defines `quantity`, and its policy and model arguments.
fn format_predicate(
    plan: &Plan,
    quantity: &Quantity,
    writer: &mut ModelWriter<'_>,
) -> Result<(&'static str, String), Stop> {
    let format_policy = |index: &ValueIndex, writer: &mut ModelWriter<'_>| {
        let group = &plan.groups[index.group];
        let Some(controller) = &group.controller else { return Ok(String::new()) };
        let name = writer.declare_policy(controller, group.models[0].get_actions())?;
        Ok::<_, Stop>(format!("(toPolicy x {name}) "))
    };
    Ok(match quantity {
        Quantity::Value(value) | Quantity::Regret { value, .. } => {
            let group = &plan.groups[value.group];
            let predicate = match (quantity, &group.controller) {
                (Quantity::Regret { .. }, _) => "IsRegret",
                (_, Some(_)) => "IsValue",
                (_, None) => "IsOptimalValue",
            };
            let model = writer.declare_model(&group.models[value.model])?;
            (predicate, format_policy(value, writer)? + &model)
        }
        Quantity::Mean(prior, quantities) => match quantities.first() {
            Some(Quantity::Regret { value, .. }) => {
                ("IsBayesRegret", format_policy(value, writer)? + &writer.declare_prior(prior)?)
            }
            _ => ("IsMean", writer.declare_prior(prior)?),
        },
        Quantity::LeastBayesRegret { mean, .. } => {
            ("IsLeastBayesRegret", format_predicate(plan, mean, writer)?.1)
        }
    })
}
