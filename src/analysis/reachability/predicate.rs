//! Sets of states.

use std::rc::Rc;

use crate::analysis::context::{AnalysisContext, impl_key_part_by_value};
use crate::analysis::rooted_environment::RootedEnvironment;
use crate::analysis::rooted_environment::state_kinds::check_state_kinds;
use crate::model::{Context, Stop, SymbolicMap, Value};

/// Whether the state with the given variables is in a set.
type MembershipTest = dyn Fn(&[Value], &Context<'_>) -> Result<bool, Stop>;

/// A set of states of one MDP.
#[derive(Clone)]
pub struct StatePredicate {
    /// The cache key. Together with the model it must determine `test`, and it must contain each
    /// parameter on which `test` depends.
    pub key: Value,
    /// Its name in proofs.
    pub name: String,
    pub test: Rc<MembershipTest>,
}

impl_key_part_by_value!(StatePredicate, |predicate: &StatePredicate| predicate.key.clone());

impl StatePredicate {
    /// The set of the states of the MDP `rooted` that the list `names` holds, live or terminal.
    /// `names` may also be a label of an imported model.
    pub fn from_list(
        analysis: &AnalysisContext<'_>,
        rooted: &RootedEnvironment,
        names: &Value,
    ) -> Result<StatePredicate, Stop> {
        let Value::List(items) = names else {
            let (environment, label) = (rooted.environment.clone(), names.clone());
            let test = move |state: &[Value], context: &Context<'_>| {
                let result = environment.test_label(&label, state, context);
                result.unwrap_or_else(|| Err(label.make_type_error("a list of states, or a label")))
            };
            let name = names.to_short_string();
            return Ok(StatePredicate { key: names.clone(), name, test: Rc::new(test) });
        };
        let (environment, context) = (rooted.environment.clone(), &analysis.evaluation);
        let mut states = SymbolicMap::<()>::default();
        for name in items.iter() {
            context.budget.charge_work(40)?;
            let variables = environment.resolve_state(name, context)?;
            states.entry(environment.observable_state(&variables), context.cell)?;
        }
        check_state_kinds(analysis, rooted, items.iter())?;
        let test = move |variables: &[Value], context: &Context<'_>| {
            states.contains_key(&environment.observable_state(variables), context.cell)
        };
        Ok(StatePredicate {
            key: names.clone(),
            name: names.to_short_string(),
            test: Rc::new(test),
        })
    }

    /// Whether the state with these `variables` is in the set.
    pub fn contains(&self, variables: &[Value], context: &Context<'_>) -> Result<bool, Stop> {
        (self.test)(variables, context)
    }
}
