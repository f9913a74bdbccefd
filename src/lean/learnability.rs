//! Exports `not learnable(class)`, by a positive lower bound on the least Bayes regret of the
//! uniform prior for all discounts near 1.

use std::rc::Rc;

use num_traits::{One, Zero};

use super::cell::LeanCell;
use super::document::{Document, format_list};
use super::formula::{Formula, Order, Prior, Query, QueryKind, Term};
use super::model_text::ModelWriter;
use super::plan::Plan;
use super::queries::{read_file_objective, read_prior};
use super::statement::{Exporter, Theorem};
use super::symbolic::make_unsupported_error;
use crate::compile::ir::{IrNode, Op};
use crate::compile::{CompiledStatement, StatementKind};
use crate::math::{Number, Rational, Variable};
use crate::model::{Context, Objective, Sense, Stop, Value};
use crate::queries::SIGNATURES;

/// The candidates for the discount above which the bound holds, in thousandths.
const DISCOUNT_THRESHOLDS: [i64; 4] = [500, 900, 990, 999];

/// The call of `learnable` that `statement` denies, if that is all it says.
pub fn find_denied_call(statement: &CompiledStatement) -> Option<&IrNode> {
    let node = &*statement.expression.node;
    let call = match (statement.kind, &node.op) {
        (StatementKind::Claim, Op::Not) => &node.operands[0],
        (StatementKind::Refute, _) => node,
        _ => return None,
    };
    let Op::Query(index, options) = &call.op else { return None };
    (SIGNATURES[*index].name == "learnable" && options.is_empty()).then_some(call)
}

pub fn export_unlearnable(
    exporter: &Exporter<'_>,
    statement: &CompiledStatement,
    call: &IrNode,
    document: &mut Document,
    context: &Context<'_>,
) -> Result<Theorem, Stop> {
    let parameter_error = || make_unsupported_error("the learnability of a class with a parameter");
    let mut plans = exporter.visit_cells(|translator, tabulator| {
        let frame = &mut vec![false.into(); statement.expression.frame_size];
        let (scope, class) = (translator.scope, &translator.evaluate_arguments(call, frame)?[0]);
        if !class.is_constant() {
            return Err(parameter_error());
        }
        let members: Vec<Value> = match class {
            Value::List(members) => members.to_vec(),
            _ => read_prior(scope, class)?.members.into_iter().map(|(member, _)| member).collect(),
        };
        let weight = Number::from(members.len()).reciprocal();
        let prior = Prior {
            name: format!("uniform({})", scope.get_name(class)),
            members: members.into_iter().map(|member| (member, weight.clone())).collect(),
        };
        // No parameter has the index of this variable.
        let discount = Number::from_variable(&Variable::new(exporter.problem.params().len(), "x"));
        let sense = read_file_objective(scope)?.sense;
        let objective = Objective { discount, is_normalized: true, ..Objective::new(sense) };
        let kind = QueryKind::LeastBayesRegret(prior);
        let regret = Term::Query(Rc::new(Query { kind, policy: None, objective, span: call.span }));
        Plan::build(make_bound(Rational::zero(), regret), tabulator)
    })?;
    let plan = plans.pop().map(|(_, plan)| plan);
    let plan = plan.filter(|plan| plans.is_empty() && plan.collect_variables().len() == 1);
    let mut plan = plan.ok_or_else(parameter_error)?;
    let mut last_error = None;
    for thousandths in DISCOUNT_THRESHOLDS {
        let interval = LeanCell { low: Rational::new(thousandths, 1000), high: Rational::one() };
        let mut extended = document.clone();
        match prove_bound(exporter, &mut plan, &interval, &mut extended, context) {
            Ok(theorem) => {
                *document = extended;
                return Ok(theorem);
            }
            Err(error) => last_error = Some(error),
        }
    }
    Err(last_error.expect("there is a threshold"))
}

fn make_bound(floor: Rational, regret: Term) -> Formula {
    Formula::Compare(Order::AtMost, Term::Constant(floor), regret)
}

/// Bounds the regret on `interval` by a fraction of its value at the midpoint.
fn prove_bound(
    exporter: &Exporter<'_>,
    plan: &mut Plan,
    interval: &LeanCell,
    document: &mut Document,
    context: &Context<'_>,
) -> Result<Theorem, Stop> {
    let (query, regret) =
        exporter.evaluate_queries(plan, &interval.get_midpoint(), context)?.remove(0);
    let regret = regret.as_rational().filter(|regret| regret.sign().is_gt());
    let regret =
        regret.ok_or_else(|| Stop::undecided("no positive bound on its regret was found"))?;
    let [low, high] = [8, 4].map(|divisor| regret * Rational::new(1, divisor));
    let (floor, is_loss) =
        (Rational::find_simplest_between(&low, &high), query.objective.sense == Sense::Loss);
    plan.formula = make_bound(floor.clone(), Term::Query(Rc::new(query.clone())));
    let cases = exporter.create_prover(plan, document, context)?.prove_on_cell(interval)?;
    let prior = plan.find_prior().expect("the plan has a Bayes regret");
    let mut writer = ModelWriter { document, observations: &exporter.observations };
    let members = prior.members.iter().map(|(member, _)| writer.declare_model(member));
    let members = format_list(members.collect::<Result<Vec<_>, _>>()?);
    let (low, weight) = (&interval.low, &prior.members[0].1);
    Ok(Theorem {
        parameter: None,
        proposition: format!(": ¬Learnable (isLoss := {is_loss}) {members}"),
        proof: format!(
            "not_learnable (low := {low}) (floor := {floor}) (weight := {weight}) _ (by decide +kernel)\n    (cover_open {cases})"
        ),
    })
}
