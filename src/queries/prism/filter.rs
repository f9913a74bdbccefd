//! Combines the values of a property over a set of states.

use std::cmp::Ordering;

use super::PropertyChecker;
use crate::compile::prism::{Filter, FilterOperator, Term};
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Number, Real};
use crate::model::{Stop, Value};
use crate::queries::QueryEvent;

impl PropertyChecker<'_> {
    pub(super) fn evaluate_filter(&self, filter: &Filter) -> Result<Value, Stop> {
        let states = self.select_states(filter)?;
        if states.is_empty() || (filter.operator == FilterOperator::State && states.len() > 1) {
            let expected = if states.is_empty() { "at least" } else { "exactly" };
            let count = states.len();
            let message =
                format!("this filter selects {count} states, but requires {expected} one");
            return Err(Diagnostic::new(message).with_span(filter.span).into());
        }
        let term_values = self.evaluate_terms(&filter.value, &states)?;
        let values = self.evaluate_formula(&filter.value, &states, &term_values)?;
        let (cell, find_value) =
            (self.query.cell(), |it: bool| values.iter().position(|value| *value == it.into()));
        self.query.analysis.evaluation.budget.charge_work(40 * values.len() as u64)?;
        Ok(match filter.operator {
            FilterOperator::Min => fold_values(&values, Real::min, cell)?.into(),
            FilterOperator::Max => fold_values(&values, Real::max, cell)?.into(),
            FilterOperator::Sum => fold_values(&values, Real::add, cell)?.into(),
            FilterOperator::Average => {
                let count = Real::Exact(Number::from(values.len()));
                fold_values(&values, Real::add, cell)?.div(&count, cell)?.into()
            }
            FilterOperator::Count => values.iter().filter(|it| **it == true.into()).count().into(),
            FilterOperator::State => values[0].clone(),
            FilterOperator::First => {
                let entries = states.iter().zip(&values);
                let first = entries.min_by(|(left, _), (right, _)| compare_states(left, right));
                first.expect("the filter selects a state").1.clone()
            }
            FilterOperator::ValueOrRange if values.iter().all(|it| *it == values[0]) => {
                values[0].clone()
            }
            FilterOperator::Range | FilterOperator::ValueOrRange => Value::list([
                fold_values(&values, Real::min, cell)?.into(),
                fold_values(&values, Real::max, cell)?.into(),
            ]),
            FilterOperator::ForAll | FilterOperator::Exists => {
                let deciding_value = filter.operator == FilterOperator::Exists;
                let witness = find_value(deciding_value);
                if let Some(index) = witness.or((states.len() == 1).then_some(0)) {
                    let term_values = term_values.iter().map(|values| &values[index]);
                    self.record_state(
                        filter,
                        &states[index],
                        term_values,
                        values[index].as_bool()?,
                    );
                }
                (witness.is_some() == deciding_value).into()
            }
        })
    }

    fn select_states(&self, filter: &Filter) -> Result<Vec<Vec<Value>>, Stop> {
        let (instance, context) = (&self.property.instance, &self.query.analysis.evaluation);
        let Some(predicate) = &filter.states else { return instance.list_initial_states(context) };
        let (test, mut states) = (self.create_test(predicate)?, Vec::new());
        for state in self.list_reachable_states()? {
            if test(state, context)? {
                context.budget.charge_memory(instance.estimate_state_bytes())?;
                states.push(state.clone());
            }
        }
        Ok(states)
    }

    /// Reports whether the formula of `filter` `holds` in `state`, with the values of its operators.
    fn record_state<'v>(
        &self,
        filter: &Filter,
        state: &[Value],
        term_values: impl Iterator<Item = &'v Value>,
        holds: bool,
    ) {
        let terms = &filter.value.terms;
        let operators = terms.iter().zip(term_values).filter_map(|(term, value)| match term {
            Term::Path(operator) => Some((&**operator, value)),
            Term::Filter(_) => None,
        });
        let operators: Vec<_> = operators.collect();
        // A nested filter has reported its own state.
        if operators.is_empty() && !terms.is_empty() {
            return;
        }
        let state = &self.property.instance.format_state(state);
        let event = QueryEvent::PropertyAtState { state, operators: &operators, holds };
        self.query.state.record_query_event(self.query.analysis, event);
    }
}

/// Combines the nonempty numeric `values` from left to right.
fn fold_values<E: Into<Stop>>(
    values: &[Value],
    combine: impl Fn(&Real, &Real, &Cell) -> Result<Real, E>,
    cell: &Cell,
) -> Result<Real, Stop> {
    values[1..].iter().try_fold(values[0].as_real()?, |result, value| {
        combine(&result, &value.as_real()?, cell).map_err(Into::into)
    })
}

/// The lexicographic order of states, by which PRISM indexes them.
fn compare_states(left: &[Value], right: &[Value]) -> Ordering {
    let to_integer = |value: &Value| value.as_number().ok().and_then(Number::to_i64);
    left.iter().map(to_integer).cmp(right.iter().map(to_integer))
}
