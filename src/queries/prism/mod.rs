//! Evaluates PRISM properties, and the labels of an imported model.

mod filter;
mod operator;

use std::cell::OnceCell;
use std::sync::Arc;

use super::query_context::{Query, QueryContext};
use crate::compile::prism::{
    BoundProperty, EnvironmentOptions, PrismEnvironment, StateFormula, StateTest, Term,
};
use crate::model::{NodeId, QueryId, StateInterner, Stop, Value};

pub(super) const QUERIES: &[Query] = &[
    Query::from_id(QueryId::PrismProperty, &["property"], &[], |query| {
        let argument = &query.arguments[0];
        let property: &BoundProperty =
            argument.payload().ok_or_else(|| argument.make_type_error("a property"))?;
        PropertyChecker { query, property, reachable_states: OnceCell::new() }
            .evaluate_filter(&property.filter)
    }),
    Query::new("has_label", &["mu", "s", "label"], &[], |query| {
        let (rooted, context) = (query.read_environment(0)?, &query.analysis.evaluation);
        let state = rooted.environment.resolve_state(&query.arguments[1], context)?;
        let label = &query.arguments[2];
        let result = rooted.environment.test_label(label, &state, context);
        Ok(result.ok_or_else(|| label.make_type_error("a label of the model"))??.into())
    }),
];

/// A nonempty list of distinct states, each given by its variables.
type StateList = [Vec<Value>];

struct PropertyChecker<'a> {
    query: &'a QueryContext<'a>,
    property: &'a BoundProperty,
    reachable_states: OnceCell<Vec<Vec<Value>>>,
}

impl PropertyChecker<'_> {
    fn list_reachable_states(&self) -> Result<&StateList, Stop> {
        if let Some(states) = self.reachable_states.get() {
            return Ok(states);
        }
        let (instance, context) = (&self.property.instance, &self.query.analysis.evaluation);
        let environment = PrismEnvironment::new(instance, EnvironmentOptions::default(), context)?;
        let explorer =
            context.budget.with_temporary_memory(|| environment.explore_states(None, context))?;
        let nodes = NodeId::range(0..explorer.mdp().node_count());
        context.budget.charge_memory(nodes.len() as u64 * instance.estimate_state_bytes())?;
        let states = nodes.map(|node| explorer.generator.get_state(node).0).collect();
        Ok(self.reachable_states.get_or_init(|| states))
    }

    /// For each term of `formula`, its value at each of `states`.
    fn evaluate_terms(
        &self,
        formula: &StateFormula,
        states: &StateList,
    ) -> Result<Vec<Vec<Value>>, Stop> {
        let evaluate_term = |term: &Term| {
            self.query.analysis.evaluation.budget.charge_memory(24 * states.len() as u64)?;
            match term {
                Term::Path(operator) => self
                    .evaluate_operator(operator, states)
                    .map_err(|error| error.with_span(operator.span)),
                Term::Filter(filter) => Ok(vec![self.evaluate_filter(filter)?; states.len()]),
            }
        };
        formula.terms.iter().map(evaluate_term).collect()
    }

    /// The value of `formula` at each of `states`, given the result of [`Self::evaluate_terms`].
    fn evaluate_formula(
        &self,
        formula: &StateFormula,
        states: &StateList,
        term_values: &[Vec<Value>],
    ) -> Result<Vec<Value>, Stop> {
        let context = &self.query.analysis.evaluation;
        let table = self.property.instance.compile_formula(formula, context)?;
        let evaluate_at = |(index, state): (usize, &Vec<Value>)| {
            let slots = state.iter().chain(term_values.iter().map(|values| &values[index]));
            table.evaluate(0, &slots.cloned().collect::<Vec<_>>(), context)
        };
        states.iter().enumerate().map(evaluate_at).collect()
    }

    /// The test of the boolean `formula` on reachable states. It ignores additional variables.
    fn create_test(&self, formula: &StateFormula) -> Result<StateTest, Stop> {
        let (instance, context) = (&self.property.instance, &self.query.analysis.evaluation);
        if formula.terms.is_empty() {
            let table = instance.compile_formula(formula, context)?;
            return Ok(Arc::new(move |state, context| {
                table.evaluate(0, state, context)?.as_bool()
            }));
        }
        let states = self.list_reachable_states()?;
        let values =
            self.evaluate_formula(formula, states, &self.evaluate_terms(formula, states)?)?;
        let mut members = StateInterner::default();
        for (state, value) in states.iter().zip(values) {
            if value.as_bool()? {
                members.intern(state);
            }
        }
        context.budget.charge_memory(members.take_bytes())?;
        let variable_count = instance.count_variables();
        Ok(Arc::new(move |state, _| Ok(members.find(&state[..variable_count]).is_some())))
    }
}
