//! A PRISM model as an [`Environment`].

use std::sync::Arc;

use num_traits::One;

use super::action_list::ActionList;
use super::expression_table::ExpressionTable;
use super::instance::PrismInstance;
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Number;
use crate::model::{
    ChoiceVisitor, Context, Environment, ExplorationLimit, Explorer, Observability, Outcomes,
    Start, StateGenerator, Stop, Value,
};
use crate::syntax::prism::tree::ModelType;

/// The number of states that are explored to find the actions that a model uses.
const MAX_SURVEYED_STATES: usize = 200_000;

/// A predicate on the variables of a state.
pub type StateTest = Arc<dyn Fn(&[Value], &Context<'_>) -> Result<bool, Stop> + Send + Sync>;

/// The payoff of a step. An index is that of a reward structure.
#[derive(Clone, Copy, Default)]
pub enum PayoffSource {
    #[default]
    Zero,
    One,
    /// The state reward plus the transition reward.
    Rewards(usize),
    /// [`PayoffSource::Rewards`], where a negative reward is an error.
    NonNegativeRewards(usize),
    /// The state reward once the step counter has reached its limit, and 0 before.
    DelayedStateReward(usize),
    /// 1 on entering a target of the [`Termination`], and otherwise 0.
    TargetIndicator,
}

/// An episode terminates on entering a state that is a `target` or violates the `invariant`.
#[derive(Clone)]
pub struct Termination {
    pub target: StateTest,
    pub invariant: Option<StateTest>,
}

#[derive(Clone, Default)]
pub struct EnvironmentOptions {
    pub payoff: PayoffSource,
    /// If it is positive, an additional last variable counts the steps up to this limit.
    pub counter_limit: usize,
    pub termination: Option<Termination>,
}

#[derive(Clone)]
pub struct PrismEnvironment {
    pub(super) instance: Arc<PrismInstance>,
    pub(super) options: EnvironmentOptions,
    pub(super) action_list: Arc<ActionList>,
    /// The expression of each state label, if queries may name them.
    pub(super) labels: Option<Arc<ExpressionTable>>,
}

impl PrismEnvironment {
    /// An environment that may list actions that are never available.
    pub fn new(
        instance: &Arc<PrismInstance>,
        options: EnvironmentOptions,
        context: &Context<'_>,
    ) -> Result<PrismEnvironment, Stop> {
        let action_list =
            ActionList::from_commands(&instance.definition, context.budget.multiplier());
        context.budget.charge_work(20 * action_list.actions.len() as u64)?;
        let (instance, action_list) = (instance.clone(), Arc::new(action_list));
        Ok(PrismEnvironment { instance, options, action_list, labels: None })
    }

    /// The same environment without the actions that no reachable state has, for the analyses that
    /// try every action in every state.
    pub fn remove_unused_actions(self, context: &Context<'_>) -> Result<PrismEnvironment, Stop> {
        if self.instance.definition.model_type == ModelType::Dtmc {
            return Ok(self);
        }
        let action_list = context.budget.with_temporary_memory(|| {
            let explorer = self.explore_states(Some(MAX_SURVEYED_STATES), context)?;
            Ok::<_, Stop>(self.action_list.retain_used(&self.instance.definition, explorer.mdp()))
        })?;
        Ok(PrismEnvironment { action_list: Arc::new(action_list), ..self })
    }

    /// Explores the reachable states, whether or not they are observable, up to `max_nodes`.
    pub fn explore_states(
        &self,
        max_nodes: Option<usize>,
        context: &Context<'_>,
    ) -> Result<Explorer<StateGenerator>, Stop> {
        let generator = StateGenerator::new(Arc::new(self.clone()), &self.start(context)?);
        let mut explorer = Explorer::new(generator);
        explorer.explore(ExplorationLimit { max_depth: None, max_nodes }, context)?;
        Ok(explorer)
    }

    /// The model's `state` at step 0.
    pub fn append_counter(&self, mut state: Vec<Value>) -> Vec<Value> {
        state.extend((self.options.counter_limit > 0).then(|| 0.into()));
        state
    }

    /// The values of the observables in `state`, if the model is a `pomdp`.
    pub(super) fn observe_state(
        &self,
        state: &[Value],
        context: &Context<'_>,
    ) -> Result<Option<Value>, Stop> {
        if !self.instance.definition.is_partially_observable() {
            return Ok(None);
        }
        let mut frame = self.instance.expressions.load_frame(state, context);
        let values = self.instance.observables.clone().map(|index| frame.evaluate(index));
        Ok(Some(Value::from_variables(&values.collect::<Result<Vec<_>, _>>()?)))
    }
}

impl Environment for PrismEnvironment {
    fn actions(&self) -> &[Value] {
        &self.action_list.actions
    }

    fn start(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let states = self.instance.list_initial_states(context)?;
        let chance = Number::one() / Number::from(states.len());
        let make_start = |state: Vec<Value>| {
            let opening = self.observe_state(&state, context)?;
            Ok(Start { chance: chance.clone(), state: self.append_counter(state), opening })
        };
        states.into_iter().map(make_start).collect()
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        self.generate_choices(state, Some(action), outcomes, context, &mut |_, _| Ok(()))
    }

    fn visit_choices(
        &self,
        state: &[Value],
        outcomes: &mut Outcomes,
        context: &Context<'_>,
        visit: ChoiceVisitor<'_>,
    ) -> Option<Result<(), Stop>> {
        let add_note = |diagnostic: Diagnostic| {
            diagnostic.with_note(format!("in state {}", self.describe_state(state)))
        };
        let result = self.generate_choices(state, None, outcomes, context, visit);
        Some(result.map_err(|error| error.map_diagnostic(add_note)))
    }

    fn observability(&self) -> Observability {
        match self.instance.definition.is_partially_observable() {
            true => Observability::Partial,
            false => Observability::Full,
        }
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        let mut variables = self.instance.decode_state(state);
        variables.extend_from_slice(&state[variables.len()..]);
        Value::from_variables(&variables)
    }

    fn describe_state(&self, state: &[Value]) -> String {
        let (text, limit) = (self.instance.format_state(state), self.options.counter_limit);
        match state.get(self.instance.count_variables()) {
            Some(counter) if *counter == limit.into() => format!("({text}; step >= {limit})"),
            Some(counter) => format!("({text}; step {counter})"),
            None => format!("({text})"),
        }
    }

    fn resolve_state(&self, name: &Value, _: &Context<'_>) -> Result<Vec<Value>, Stop> {
        let variables = &self.instance.definition.variables;
        let values = match name {
            _ if variables.len() == 1 => std::slice::from_ref(name),
            Value::Tuple(values) if values.len() == variables.len() => values,
            _ => {
                let names: Vec<_> = variables.iter().map(|it| it.name.text.as_str()).collect();
                return Err(name.make_type_error(&format!("a state ({})", names.join(", "))));
            }
        };
        let encode_value = |(slot, value): (usize, &Value)| {
            let code = match variables[slot].is_bool {
                true => i64::from(value.as_bool()?).into(),
                false => value.clone(),
            };
            self.instance.check_range(slot, &code, None).map(|_| code)
        };
        values.iter().enumerate().map(encode_value).collect()
    }

    fn test_label(
        &self,
        label: &Value,
        state: &[Value],
        context: &Context<'_>,
    ) -> Option<Result<bool, Stop>> {
        let index = self.instance.definition.labels.iter().position(|(name, _)| name == label)?;
        Some(self.labels.as_ref()?.evaluate(index, state, context).and_then(|it| it.as_bool()))
    }

    fn may_terminate(&self) -> bool {
        self.options.termination.is_some()
    }

    fn has_action_guards(&self) -> bool {
        self.instance.definition.model_type != ModelType::Dtmc
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn assumptions(&self) -> Vec<String> {
        let has_init_block =
            self.instance.definition.variables.iter().any(|it| it.initial_value.is_none());
        let assumption = "the states that satisfy the `init` block are equally likely";
        Vec::from_iter(has_init_block.then(|| assumption.to_owned()))
    }

    fn span(&self) -> Option<Span> {
        Some(self.instance.definition.span)
    }
}
