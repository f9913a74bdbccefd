//! Instantiates a model declaration as an environment, a policy or a stochastic game against the
//! adversary (Murphy).

mod accessed_variables;
mod constant_folding;
mod domain;
mod environment;
mod payoff_range;
mod policy;

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::interpreter::{ExecutionPath, Globals, HostCallbacks, Interpreter, PathExit};
use super::ir::{Global, IrRoutine, ModelDef};
use super::limits::{ItemCounter, with_recursion_depth};
use crate::diagnostic::Diagnostic;
use crate::math::Number;
use crate::model::{
    Context, Game, InitialChoiceGame, Object, ObjectKind, PolicyDependent, QuerySignature, Recipe,
    Stop, Value, Weighted, estimate_value_bytes,
};
use crate::syntax::tree::ModelKind;
pub use constant_folding::ConstantFolder;
use domain::VariableDomain;
use environment::CompiledEnvironment;

/// The globals that a model reads, captured at instantiation.
struct CapturedGlobals {
    values: BTreeMap<Global, Value>,
    /// The globals that may differ between cells, and so are part of the model's object key.
    param_dependent: Vec<Global>,
    queries: Arc<[QuerySignature]>,
    is_reference: bool,
}

impl Globals for CapturedGlobals {
    fn get(&self, global: Global, _: &Context<'_>) -> Result<Value, Stop> {
        Ok(self.values[&global].clone())
    }

    fn instantiate(
        &self,
        model: &Arc<ModelDef>,
        arguments: Vec<Value>,
        context: &Context<'_>,
    ) -> Result<Value, Stop> {
        instantiate(model, arguments, self, context)
    }

    fn is_param_dependent(&self, global: Global) -> bool {
        self.param_dependent.contains(&global)
    }

    fn is_reference(&self) -> bool {
        self.is_reference
    }

    fn queries(&self) -> &Arc<[QuerySignature]> {
        &self.queries
    }

    /// A query in a body uses the objective as of instantiation, so the object key determines the
    /// model.
    fn get_objective_params(&self) -> Option<&Value> {
        self.values.get(&Global::ObjectiveParams).or(self.values.get(&Global::HorizonParams))
    }
}

/// A model with its arguments and globals substituted into its bodies.
struct ModelInstance {
    model: Arc<ModelDef>,
    globals: CapturedGlobals,
    /// The slot and the domain of each variable that has one.
    domains: Vec<(usize, VariableDomain)>,
    start: IrRoutine,
    main: IrRoutine,
    update: Option<IrRoutine>,
}

/// Applies `model` to `arguments`, and returns the resulting object.
pub fn instantiate(
    model: &Arc<ModelDef>,
    arguments: Vec<Value>,
    globals: &dyn Globals,
    context: &Context<'_>,
) -> Result<Value, Stop> {
    let values =
        model.required_globals.iter().map(|&global| Ok((global, globals.get(global, context)?)));
    let values: BTreeMap<_, _> = values.collect::<Result<_, Stop>>()?;
    let varying: Vec<_> = model
        .required_globals
        .iter()
        .copied()
        .filter(|global| globals.is_param_dependent(*global))
        .collect();
    let captures = varying.iter().map(|global| values[global].clone()).collect();
    let object_key = Recipe {
        name: model.name.clone(),
        constructor: None,
        declaration: Some(model.span),
        arguments,
        captures,
        provenance: None,
    };
    let globals = CapturedGlobals {
        values,
        param_dependent: varying,
        queries: globals.queries().clone(),
        is_reference: globals.is_reference(),
    };
    let instance = ModelInstance::new(model, &object_key, globals, context)?;
    let object = if model.kind == ModelKind::Policy {
        Object::policy_from_recipe(object_key, Arc::new(instance))
    } else {
        let environment = Arc::new(CompiledEnvironment::new(instance, context)?);
        if model.effects.has_step_murphy {
            Object::new(ObjectKind::Hypothesis, object_key, environment as Arc<dyn Game>)
        } else if model.effects.has_murphy {
            let game = environment as Arc<dyn InitialChoiceGame>;
            Object::new(ObjectKind::Hypothesis, object_key, game)
        } else if model.effects.reads_policy {
            Object::new(
                ObjectKind::Environment,
                object_key,
                environment as Arc<dyn PolicyDependent>,
            )
        } else {
            Object::environment_from_recipe(object_key, environment)
        }
    };
    let value = object.into();
    ItemCounter::default().add(&value, context.budget).map(|()| value)
}

impl ModelInstance {
    fn new(
        model: &Arc<ModelDef>,
        object_key: &Recipe,
        globals: CapturedGlobals,
        context: &Context<'_>,
    ) -> Result<ModelInstance, Stop> {
        let mut constant_folder = ConstantFolder::new(&globals, object_key, context);
        let mut domains = Vec::new();
        for (slot, variable) in model.variables.iter().enumerate() {
            if let Some(node) = &variable.domain {
                let node = constant_folder.fold_operands(node, model.start.frame_size)?;
                let mut interpreter =
                    Interpreter::new(&globals, context, &[], model.start.frame_size);
                domains.push((
                    slot,
                    VariableDomain::new(&node, &mut interpreter, context.cell)
                        .map_err(|error| error.with_span(node.span))?,
                ));
            }
        }
        let (start, main) = (
            constant_folder.fold_routine(&model.start)?,
            constant_folder.fold_routine(&model.main)?,
        );
        let update =
            model.update.as_ref().map(|update| constant_folder.fold_routine(update)).transpose()?;
        Ok(ModelInstance { model: model.clone(), globals, domains, start, main, update })
    }

    /// Runs `routine`, and calls `on_path` with each execution path and its final variable values.
    #[inline]
    fn run_routine(
        &self,
        routine: &IrRoutine,
        variables: &[Value],
        arguments: &[&Value],
        callbacks: HostCallbacks<'_>,
        context: &Context<'_>,
        mut on_path: impl FnMut(ExecutionPath, PathExit, &[Value]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let variable_count = self.model.variables.len();
        let mut interpreter =
            Interpreter::new(&self.globals, context, variables, routine.frame_size);
        interpreter.host = callbacks;
        for (index, argument) in arguments.iter().enumerate() {
            interpreter.set_local(variable_count + index, Value::clone(argument));
        }
        let mut retained_bytes = 0;
        let charge_and_report = |path: ExecutionPath, exit, frame: &[Value]| {
            // The caller retains every path until the last one completes.
            let bytes = 80
                + 8 * path.probability.word_count()
                + frame[..variable_count].iter().map(estimate_value_bytes).sum::<u64>();
            retained_bytes += bytes;
            context.budget.charge_work(bytes / 8)?;
            context
                .budget
                .with_temporary_memory(|| context.budget.charge_memory(retained_bytes))?;
            if !matches!(exit, PathExit::GuardFailed(_)) {
                self.check_domains(frame, context)?;
            }
            on_path(path, exit, &frame[..variable_count])
        };
        with_recursion_depth(self.model.height, || {
            interpreter.run_routine(routine, charge_and_report)
        })
    }

    #[inline]
    fn check_domains(&self, variables: &[Value], context: &Context<'_>) -> Result<(), Stop> {
        for (slot, domain) in &self.domains {
            if !domain.contains(&variables[*slot], context.cell)? {
                let variable = &self.model.variables[*slot];
                let (name, value) = (&variable.name, variables[*slot].to_short_string());
                let diagnostic = Diagnostic::new(format!(
                    "`{name}` is {value}, which is outside its domain {domain}"
                ));
                return Err(diagnostic
                    .with_span(variable.domain.as_ref().map(|node| node.span))
                    .into());
            }
        }
        Ok(())
    }
}

/// The error for an execution path that ends without an observation or an action.
#[cold]
fn make_missing_output_error(routine: &IrRoutine, exit: PathExit) -> Stop {
    let diagnostic =
        Diagnostic::new(format!("an execution path ends without `{}`", routine.output_keyword));
    match exit {
        PathExit::Terminated => diagnostic.with_help("put `observe` before `terminate`"),
        _ => diagnostic.with_help(format!(
            "every execution path requires exactly one `{}`",
            routine.output_keyword
        )),
    }
    .into()
}

/// Splits a [packed](Value::from_variables) `value` into `variable_count` variables.
fn unpack_variables(value: &Value, variable_count: usize) -> Option<&[Value]> {
    match value {
        _ if variable_count == 1 => Some(std::slice::from_ref(value)),
        Value::Tuple(parts) if parts.len() == variable_count => Some(parts),
        _ => None,
    }
}

/// Merges the `paths` that have equal outcomes, summing their probabilities.
fn merge_equal_outcomes<T: Hash + Eq>(paths: Weighted<T>) -> Weighted<T> {
    if paths.len() < 2 {
        return paths;
    }
    let mut probabilities = IndexMap::<T, Number, FxBuildHasher>::default();
    for (outcome, probability) in paths {
        *probabilities.entry(outcome).or_default() += probability;
    }
    probabilities.into_iter().collect()
}
