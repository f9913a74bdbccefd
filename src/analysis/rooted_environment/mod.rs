//! An environment together with the initial condition of a query.

mod class;
mod initial_options;
pub mod reachable;
pub mod state_kinds;

use std::sync::Arc;

use num_traits::One;

use super::context::{AnalysisContext, impl_key_part_by_value};
use super::model_ref::ModelRef;
use super::named_policy::NamedPolicy;
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::hypothesis::Predictor;
use crate::model::{
    Context, Environment, History, Observability, PolicyProduct, ProductState, Start, Stop,
    TransitionCache, Value, Weighted,
};
pub use class::{ModelClass, read_class, read_prior};
pub use initial_options::{InitialOptions, compute_remaining_steps, read_live_state};

/// The initial condition of a query.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InitialCondition {
    Declared,
    /// A distribution over the states of an MDP, each given by its variables.
    Distribution(Weighted<Vec<Value>>),
    AfterHistory(History),
    /// One root for each of these states. Their weights are not a probability distribution.
    EachState(Arc<[Vec<Value>]>),
    /// [`InitialCondition::EachState`], where a policy's chain has a root for each available first
    /// action.
    EachStateAndAction(Arc<[Vec<Value>]>),
}

impl InitialCondition {
    /// The point mass on the MDP state with the variables `state`.
    pub fn from_state(state: Vec<Value>) -> InitialCondition {
        InitialCondition::Distribution(vec![(state, Number::one())])
    }
}

/// An environment that does not depend on the policy, with an initial condition.
#[derive(Clone)]
pub struct RootedEnvironment {
    /// The cache key of the environment, without the initial condition.
    pub model: Value,
    /// The environment's name in proofs.
    pub name: String,
    pub environment: Arc<dyn Environment>,
    pub initial_condition: InitialCondition,
}

impl_key_part_by_value!(RootedEnvironment, RootedEnvironment::to_key);

impl RootedEnvironment {
    /// The environment that `value` holds, with its declared initial distribution. A
    /// policy-dependent environment is an error.
    pub fn from_value(
        analysis: &AnalysisContext<'_>,
        value: &Value,
    ) -> Result<RootedEnvironment, Stop> {
        let name = analysis.get_name(value);
        match ModelRef::from_value(value) {
            ModelRef::Environment(environment) => {
                analysis.record(&**environment);
                let (model, environment) = (value.clone(), environment.clone());
                Ok(RootedEnvironment {
                    model,
                    name,
                    environment,
                    initial_condition: InitialCondition::Declared,
                })
            }
            ModelRef::PolicyDependent(_) => Err(Stop::invalid(format!(
                "{name} is policy-dependent, so this query is undefined for it"
            ))),
            ModelRef::Game(_) | ModelRef::Other => Err(value.make_type_error("an environment")),
        }
    }

    /// The environment `value` with its declared initial distribution. If it is policy-dependent,
    /// the policy is fixed to `agent`.
    pub fn for_policy(
        analysis: &AnalysisContext<'_>,
        agent: &NamedPolicy,
        value: &Value,
    ) -> Result<RootedEnvironment, Stop> {
        let ModelRef::PolicyDependent(dependent) = ModelRef::from_value(value) else {
            return RootedEnvironment::from_value(analysis, value);
        };
        let model = Value::tuple([value.clone(), agent.key.clone()]);
        let environment = Predictor::new(dependent.clone(), &analysis.evaluation)?
            .fix_policy(agent.policy.clone());
        Ok(RootedEnvironment {
            model,
            name: analysis.get_name(value),
            environment,
            initial_condition: InitialCondition::Declared,
        })
    }

    /// The cache key of the environment with its initial condition.
    pub fn to_key(&self) -> Value {
        let condition_key = match &self.initial_condition {
            InitialCondition::Declared => false.into(),
            InitialCondition::Distribution(states) => {
                Value::tuple(states.iter().flat_map(|(state, probability)| {
                    [Value::tuple(state.iter().cloned()), probability.clone().into()]
                }))
            }
            InitialCondition::AfterHistory(history) => history.to_value(),
            InitialCondition::EachState(_) => true.into(),
            InitialCondition::EachStateAndAction(_) => 0.into(),
        };
        Value::tuple([self.model.clone(), condition_key])
    }

    /// The same environment with another initial condition.
    pub fn with_initial_condition(&self, initial_condition: InitialCondition) -> RootedEnvironment {
        RootedEnvironment { initial_condition, ..self.clone() }
    }

    /// A copy of `self` or, if its file declares no initial distribution, one that is rooted at
    /// every listed state.
    pub fn or_all_states(&self, context: &Context<'_>) -> Result<RootedEnvironment, Stop> {
        let lacks_initial_distribution = || {
            self.initial_condition == InitialCondition::Declared
                && self.environment.start(context).is_err()
        };
        if !self.environment.has_state_list() || !lacks_initial_distribution() {
            return Ok(self.clone());
        }
        let names = self.environment.list_states().unwrap_or_default();
        let states = names.iter().map(|name| self.environment.resolve_state(name, context));
        Ok(self
            .with_initial_condition(InitialCondition::EachState(states.collect::<Result<_, _>>()?)))
    }

    /// The distribution over states that the initial condition gives.
    pub fn list_initial_states(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop> {
        let make_entry = |state: &Vec<Value>, probability: &Number| Start {
            chance: probability.clone(),
            state: state.clone(),
            opening: None,
        };
        match &self.initial_condition {
            InitialCondition::Declared => self.environment.checked_start(context),
            InitialCondition::Distribution(states) => Ok(states
                .iter()
                .map(|(state, probability)| make_entry(state, probability))
                .collect()),
            InitialCondition::AfterHistory(history) => {
                TransitionCache::new(self.environment.clone())
                    .compute_starts_after(history, context)
            }
            InitialCondition::EachState(states) | InitialCondition::EachStateAndAction(states) => {
                Ok(states.iter().map(|state| make_entry(state, &Number::one())).collect())
            }
        }
    }

    /// The initial distribution over the product states of `interaction`. After a history, the
    /// policy's memory is conditioned on that history.
    pub fn list_initial_product_states(
        &self,
        interaction: &PolicyProduct,
        context: &Context<'_>,
    ) -> Result<Weighted<ProductState>, Stop> {
        match &self.initial_condition {
            InitialCondition::AfterHistory(history) => {
                interaction.condition_on_history(history, context)
            }
            _ => interaction.compute_initial_states(&self.list_initial_states(context)?, context),
        }
    }

    /// Reads a history of this environment.
    pub fn read_history(&self, value: &Value, context: &Context<'_>) -> Result<History, Stop> {
        TransitionCache::new(self.environment.clone()).read_history(value, context)
    }

    /// Returns an input error that names `operation` unless the environment is an MDP.
    pub fn require_mdp(&self, operation: &str) -> Result<(), Stop> {
        if self.environment.observability() == Observability::Full {
            return Ok(());
        }
        Err(Diagnostic::new(format!(
            "{operation} requires an mdp, but the state of {} is hidden",
            self.name
        ))
        .with_help("use `after:` with a history, or `as_mdp`")
        .into())
    }
}
