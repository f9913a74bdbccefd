//! Expectations, mixtures and updates of inframeasures.

use num_traits::{One, Zero};

use super::{Inframeasure, Measure};
use crate::claims::ask::AnalysisContext;
use crate::claims::proof::{bare, code, line, say, table};
use crate::diagnostic::Fault;
use crate::math::{Cell, Number, Relation};
use crate::model::{Keyed, Stop, Value};

/// A function from outcomes to numbers between 0 and 1.
struct Function {
    values: Keyed<Number>,
    /// Its value at the outcomes that are not listed, if it has one.
    elsewhere: Option<Number>,
}

impl Function {
    /// Reads a table, a constant, or a list of the outcomes at which it is 1 and not 0.
    fn read(value: &Value, cell: &Cell) -> Result<Function, Stop> {
        let (mut values, zero) = (Keyed::default(), Number::zero());
        let elsewhere = match value {
            Value::Number(_) => Some(in_range(value, cell)?),
            Value::List(event) => {
                for outcome in event.iter() {
                    *values.entry(outcome.clone(), cell)? = Number::one();
                }
                Some(zero)
            }
            Value::Table(table) => {
                if let Some((outcome, _)) = table.repeats().first() {
                    return Err(Stop::invalid(format!("the key {} is repeated", outcome.brief())));
                }
                for (outcome, value) in table.iter() {
                    *values.entry(outcome.clone(), cell)? = in_range(value, cell)?;
                }
                table.missing_is_zero().then_some(zero)
            }
            _ => return Err(value.is_not("a function (a table, a number or a list of outcomes)")),
        };
        Ok(Function { values, elsewhere })
    }

    fn at(&self, outcome: &Value, cell: &Cell) -> Result<Number, Stop> {
        let value = self.values.get(outcome, cell)?.or(self.elsewhere.as_ref()).cloned();
        value.ok_or_else(|| {
            Stop::invalid(format!("the function has no value at {}", outcome.brief()))
        })
    }
}

fn in_range(value: &Value, cell: &Cell) -> Result<Number, Stop> {
    let number = value.as_number()?;
    if cell.holds(number, Relation::Less)?
        || cell.compare(number, Relation::Greater, &Number::one())?
    {
        return Err(Fault::new(format!("a function's values must be from 0 to 1, not {number}"))
            .note("an inframeasure fixes the worst expectations of such functions only")
            .into());
    }
    Ok(number.clone())
}

pub(super) fn worst_expectation(analysis: &AnalysisContext<'_>) -> Result<Value, Stop> {
    let function = Function::read(&analysis.arguments[0], analysis.cell())?;
    let (set, at) =
        (Inframeasure::read(&analysis.arguments[1])?, |x: &Value| function.at(x, analysis.cell()));
    let (worst, least) = set.worst(analysis, at)?;
    let mut rows = Vec::new();
    for (index, vertex) in set.vertices.iter().enumerate() {
        let mark = if index == worst { line!["Murphy's pick"] } else { Vec::new() };
        let expectation = bare(&vertex.expect(at, &analysis.evaluation)?);
        rows.push(vec![line![code(vertex.to_value().brief())], expectation, mark]);
    }
    analysis.explain(|detail| {
        table(&["minimal point (m, b)", "m(f) + b", ""], rows.into_iter(), detail)
    });
    Ok(least.into())
}

pub(super) fn renormalize(analysis: &AnalysisContext<'_>) -> Result<Value, Stop> {
    renormalized(analysis, &analysis.arguments[0])
}

fn renormalized(analysis: &AnalysisContext<'_>, value: &Value) -> Result<Value, Stop> {
    let set = Inframeasure::read(value)?;
    let (of_zero, of_one) = set.range(analysis)?;
    if analysis.cell().compare(&of_zero, Relation::Equal, &of_one)? {
        return Err(Fault::new("renormalising would divide by zero")
            .note(format!("the worst expectation of every function is {of_zero}"))
            .into());
    }
    let factor = (&of_one - &of_zero).reciprocal();
    analysis.explain(|_| {
        let rule = ", so each (m, b) becomes (m, b - E(0)) / (E(1) - E(0)).";
        vec![sentence!["E(0) = ", &of_zero, " and E(1) = ", &of_one, rule]]
    });
    let rescaled = |vertex: &Measure| {
        Measure::new(vertex.scaled(&factor), (&vertex.offset - &of_zero) * &factor, analysis.cell())
    };
    Inframeasure::generated(analysis, set.vertices.iter().map(rescaled).collect::<Result<_, _>>()?)
}

/// `mix({H: w, ...})`: every weighted sum of one point from each.
pub(crate) fn mix(analysis: &AnalysisContext<'_>, parts: &[(Value, Number)]) -> Result<Value, Stop> {
    let (cell, one) = (analysis.cell(), Number::one());
    let mut sum = Inframeasure::generated(analysis, vec![Measure::new([], Number::zero(), cell)?])?;
    for (part, weight) in parts {
        let mut points = Vec::new();
        for so_far in &Inframeasure::read(&sum)?.vertices {
            for vertex in &Inframeasure::read(part)?.vertices {
                let size = (1 + so_far.masses.len() + vertex.masses.len()) as u64;
                analysis.evaluation.budget.spend(200 * size)?;
                analysis.evaluation.budget.keep(200 * size)?;
                let masses = so_far.scaled(&one).chain(vertex.scaled(weight));
                points.push(Measure::new(masses, &so_far.offset + weight * &vertex.offset, cell)?);
            }
        }
        sum = Inframeasure::generated(analysis, points)?;
    }
    Ok(sum)
}

/// `raw_update(H, L, g)`: each (m, b) becomes (mL, b + m((1 - L)g)).
pub(crate) fn raw_update(analysis: &AnalysisContext<'_>) -> Result<Value, Stop> {
    let cell = analysis.cell();
    let event = Function::read(&analysis.arguments[1], cell)?;
    let utility = Function::read(&analysis.arguments[2], cell)?;
    let off_event = |outcome: &Value| {
        let off = Number::one() - event.at(outcome, cell)?;
        Ok(if cell.is_zero(&off)? { Number::zero() } else { off * utility.at(outcome, cell)? })
    };
    let (mut points, mut rows) = (Vec::new(), Vec::new());
    for vertex in &Inframeasure::read(&analysis.arguments[0])?.vertices {
        let kept = |(outcome, mass): (&Value, &Number)| {
            Ok((outcome.clone(), mass * event.at(outcome, cell)?))
        };
        let masses = vertex.masses.iter().map(kept).collect::<Result<Vec<_>, Stop>>()?;
        let point = Measure::new(masses, vertex.expect(off_event, &analysis.evaluation)?, cell)?;
        rows.push([vertex, &point].map(|each| line![code(each.to_value().brief())]).to_vec());
        points.push(point);
    }
    analysis.explain(|detail| {
        let mut steps =
            vec![sentence!["Each point keeps its mass on the event, and adds to b the utility off it:"]];
        steps.extend(table(&["before", "after"], rows.into_iter(), detail));
        steps
    });
    Inframeasure::generated(analysis, points)
}

/// `infra_update(H, L, g)`: the raw update, renormalised.
pub(crate) fn infra_update(analysis: &AnalysisContext<'_>) -> Result<Value, Stop> {
    renormalized(analysis, &raw_update(analysis)?)
}
