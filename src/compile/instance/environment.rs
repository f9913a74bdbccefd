//! Compiled `environment` and `mdp` declarations.

use std::sync::Arc;

use super::payoff_range::compute_payoff_range;
use super::{ModelInstance, make_missing_output_error, merge_equal_outcomes, unpack_variables};
use crate::compile::bytecode::Bytecode;
use crate::compile::interpreter::{ExecutionPath, HostCallbacks, PathExit, read_unique_table};
use crate::compile::ir::{Global, IrInstruction};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Number;
use crate::model::{
    Adversary, Context, Environment, Game, InitialChoiceGame, Observability, Outcomes,
    PolicyDependent, Prediction, Start, Stop, SymbolicMap, Value, get_chain_action,
};
use crate::syntax::tree::ModelKind;

/// An environment or MDP, with the callbacks that resolve `policy_at` and the adversary's choices.
#[derive(Clone)]
pub struct CompiledEnvironment {
    instance: Arc<ModelInstance>,
    bytecode: Option<Arc<Bytecode>>,
    actions: Arc<[Value]>,
    /// The payoff of each observation. `None` for an MDP.
    observation_payoffs: Option<Arc<SymbolicMap<Number>>>,
    prediction: Option<Arc<dyn Prediction>>,
    adversary: Option<Arc<dyn Adversary>>,
    /// The initial distribution, if the adversary has chosen it.
    fixed_starts: Option<Arc<[Start]>>,
    observability: Observability,
    has_initial_observation: bool,
}

impl CompiledEnvironment {
    pub(super) fn new(
        instance: ModelInstance,
        context: &Context<'_>,
    ) -> Result<CompiledEnvironment, Stop> {
        let globals = &instance.globals.values;
        let actions = match globals.get(&Global::Actions) {
            Some(Value::List(actions)) if !instance.model.is_markov_chain => actions.clone(),
            _ => [get_chain_action()].into(),
        };
        let (observability, observations) = match instance.model.kind {
            ModelKind::Environment => {
                let (table, mut payoffs) =
                    (read_unique_table(&globals[&Global::Payoffs])?, SymbolicMap::default());
                for observation in globals[&Global::Observations].as_list()? {
                    context.budget.charge_work(20)?;
                    let payoff =
                        table.get(observation, context.cell)?.map(Value::as_number).transpose()?;
                    *payoffs.entry(observation.clone(), context.cell)? =
                        payoff.cloned().unwrap_or_default();
                }
                (Observability::Partial, Some(Arc::new(payoffs)))
            }
            _ if instance.model.variables.iter().any(|variable| variable.has_beta_prior) => {
                (Observability::Mixed, None)
            }
            _ => (Observability::Full, None),
        };
        let bytecode = match instance.globals.is_reference {
            true => None,
            false => Bytecode::new(&instance.main, instance.model.variables.len()).map(Arc::new),
        };
        Ok(CompiledEnvironment {
            bytecode,
            has_initial_observation: instance
                .start
                .instructions
                .iter()
                .any(IrInstruction::writes_output),
            instance: Arc::new(instance),
            actions,
            observation_payoffs: observations,
            prediction: None,
            adversary: None,
            fixed_starts: None,
            observability,
        })
    }

    fn get_host_callbacks(&self) -> HostCallbacks<'_> {
        HostCallbacks {
            available: None,
            prediction: self.prediction.as_deref(),
            has_initial_observation: (self.observability == Observability::Partial)
                .then_some(self.has_initial_observation),
            adversary: self.adversary.as_deref(),
        }
    }

    /// Runs the step's bytecode and returns the work units used. `None` means that the interpreter
    /// must run the step.
    #[inline]
    fn try_bytecode_step(
        &self,
        state: &[Value],
        action: &Value,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Option<u64> {
        let work = self.bytecode.as_ref()?.execute_step(
            state,
            action,
            self.observation_payoffs.as_deref(),
            outcomes,
            context,
        )?;
        let is_in_domain =
            |(_, next_state)| self.instance.check_domains(next_state, context).is_ok();
        (self.instance.domains.is_empty() || outcomes.iter().all(is_in_domain)).then_some(work)
    }

    #[inline(never)]
    fn interpret_step(
        &self,
        state: &[Value],
        action: &Value,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        outcomes.clear();
        let (routine, mut failed_guard) = (&self.instance.main, None);
        self.instance.run_routine(
            routine,
            state,
            &[action],
            self.get_host_callbacks(),
            context,
            |path, exit, next_state| {
                if let PathExit::GuardFailed(span) = exit {
                    failed_guard = Some(span);
                    return Ok(());
                }
                let (observation, payoff) = match self.resolve_observation(&path, context)? {
                    Some((observation, payoff)) => {
                        (Some(observation.clone()), path.payoff + payoff)
                    }
                    None if self.observation_payoffs.is_some() => {
                        return Err(make_missing_output_error(routine, exit));
                    }
                    None => (None, path.payoff),
                };
                outcomes.push(
                    path.probability,
                    payoff,
                    observation,
                    next_state,
                    exit == PathExit::Terminated,
                );
                Ok(())
            },
        )?;
        match failed_guard {
            Some(span) if !outcomes.is_empty() => {
                let diagnostic = Diagnostic::new(format!(
                    "availability of action `{action}` depends on a random draw that the agent \
                     has not observed"
                ));
                Err(diagnostic
                    .with_span(span)
                    .with_help("the history must determine every `require` condition")
                    .into())
            }
            _ => Ok(()),
        }
    }

    /// The declared observation that `path` emitted, with its payoff.
    #[inline]
    fn resolve_observation(
        &self,
        path: &ExecutionPath,
        context: &Context<'_>,
    ) -> Result<Option<(&Value, &Number)>, Stop> {
        let (Some(observations), Some((observation, span))) =
            (&self.observation_payoffs, &path.output)
        else {
            return Ok(None);
        };
        match observations.resolve_key(observation, context.cell)? {
            Some(index) => Ok(observations.get_index(index)),
            None => {
                let declared =
                    self.instance.globals.values[&Global::Observations].to_short_string();
                let diagnostic = Diagnostic::new(format!(
                    "{} is not one of the observations {declared}",
                    observation.to_short_string()
                ));
                Err(diagnostic.with_span(*span).into())
            }
        }
    }
}

impl Environment for CompiledEnvironment {
    fn actions(&self) -> &[Value] {
        &self.actions
    }

    fn start(&self, context: &Context<'_>) -> Result<Vec<Start>, Stop> {
        if let Some(starts) = &self.fixed_starts {
            return Ok(starts.to_vec());
        }
        let (routine, mut initial_states) = (&self.instance.start, Vec::new());
        self.instance.run_routine(
            routine,
            &[],
            &[],
            self.get_host_callbacks(),
            context,
            |path, exit, state| {
                let initial_observation = self
                    .resolve_observation(&path, context)?
                    .map(|(observation, _)| observation.clone());
                if self.has_initial_observation && initial_observation.is_none() {
                    return Err(make_missing_output_error(routine, exit));
                }
                initial_states.push(((state.to_vec(), initial_observation), path.probability));
                Ok(())
            },
        )?;
        let make_initial_state = |((state, initial_observation), probability)| Start {
            chance: probability,
            state,
            opening: initial_observation,
        };
        Ok(merge_equal_outcomes(initial_states).into_iter().map(make_initial_state).collect())
    }

    fn step(
        &self,
        state: &[Value],
        action: usize,
        outcomes: &mut Outcomes,
        context: &Context<'_>,
    ) -> Result<(), Stop> {
        let action = &self.actions[action];
        match self.try_bytecode_step(state, action, outcomes, context) {
            Some(work) => context.budget.charge_work(work),
            None => self.interpret_step(state, action, outcomes, context),
        }
    }

    fn observability(&self) -> Observability {
        self.observability
    }

    fn observable_state(&self, state: &[Value]) -> Value {
        if self.observability != Observability::Mixed {
            return Value::from_variables(state);
        }
        let variables = self.instance.model.variables.iter().zip(state);
        let observable = variables.filter(|(variable, _)| !variable.has_beta_prior);
        Value::from_variables(&observable.map(|(_, value)| value.clone()).collect::<Vec<_>>())
    }

    fn variable_names(&self) -> Vec<String> {
        self.instance.model.variables.iter().map(|variable| variable.name.clone()).collect()
    }

    fn describe_state(&self, state: &[Value]) -> String {
        if state.is_empty() {
            "the one state".to_owned()
        } else {
            Value::from_variables(state).to_short_string()
        }
    }

    fn resolve_state(&self, name: &Value, context: &Context<'_>) -> Result<Vec<Value>, Stop> {
        let variables = &self.instance.model.variables;
        if variables.iter().any(|variable| variable.has_beta_prior) {
            return Err(Diagnostic::new(
                "a state does not specify the posterior of a variable with a beta prior",
            )
            .with_help("use `after:`")
            .into());
        }
        let Some(state) = unpack_variables(name, variables.len()) else {
            let names: Vec<_> = variables.iter().map(|variable| variable.name.as_str()).collect();
            let model = &self.instance.model.name;
            return Err(Stop::invalid(format!(
                "expected a tuple ({}) as a state of {model}, found {}",
                names.join(", "),
                name.to_short_string()
            )));
        };
        // The error is in the query, so the span of the domain is removed.
        let remove_span = |error: Stop| {
            error.map_diagnostic(|diagnostic| Diagnostic { span: None, ..diagnostic })
        };
        self.instance.check_domains(state, context).map_err(remove_span)?;
        Ok(state.to_vec())
    }

    fn payoff_range(&self, context: &Context<'_>) -> Result<Option<(Number, Number)>, Stop> {
        let observation_payoffs = self
            .observation_payoffs
            .iter()
            .flat_map(|table| table.iter())
            .map(|(_, payoff)| payoff);
        compute_payoff_range(&self.instance.main, observation_payoffs, context.cell)
    }

    fn declares_observation(
        &self,
        observation: &Value,
        context: &Context<'_>,
    ) -> Result<bool, Stop> {
        let Some(observations) = &self.observation_payoffs else { return Ok(true) };
        observations.contains_key(observation, context.cell)
    }

    fn may_terminate(&self) -> bool {
        self.instance.model.effects.may_terminate
    }

    fn has_action_guards(&self) -> bool {
        self.instance.model.effects.has_action_guards
    }

    fn accessed_variables(&self, action: usize, context: &Context<'_>) -> Option<Vec<usize>> {
        let has_no_callbacks = self.prediction.is_none() && self.adversary.is_none();
        (has_no_callbacks && !self.instance.globals.is_reference)
            .then(|| self.instance.find_accessed_variables(&self.actions[action], context))
    }

    fn is_prevalidated(&self) -> bool {
        true
    }

    fn span(&self) -> Option<Span> {
        Some(self.instance.model.span)
    }
}

impl PolicyDependent for CompiledEnvironment {
    fn fix_prediction(&self, prediction: Arc<dyn Prediction>) -> Arc<dyn Environment> {
        Arc::new(CompiledEnvironment { prediction: Some(prediction), ..self.clone() })
    }
}

impl Game for CompiledEnvironment {
    fn fix_adversary(&self, picks: Arc<dyn Adversary>) -> Arc<dyn Environment> {
        Arc::new(CompiledEnvironment { adversary: Some(picks), ..self.clone() })
    }

    fn is_markov_chain(&self) -> bool {
        self.instance.model.is_markov_chain
    }
}

impl InitialChoiceGame for CompiledEnvironment {
    fn fix_starts(&self, starts: &[Start]) -> Arc<dyn Environment> {
        Arc::new(CompiledEnvironment { fixed_starts: Some(starts.into()), ..self.clone() })
    }
}
