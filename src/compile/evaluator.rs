//! Evaluates a program's expressions, and caches the values of its `let`s.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::sync::Arc;

use num_traits::Zero;

use super::instance::instantiate;
use super::interpreter::{Globals, Interpreter, check_unique_keys, read_unique_table};
use super::ir::{Global, IrNode, ModelDef, Op};
use super::limits::{ItemCounter, with_recursion_depth};
use super::program::{Expression, Program};
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Number, Real};
use crate::model::{
    Budget, Context, Objective, QuerySignature, Sense, Stop, SymbolicMap, Table, Value,
};

/// The memory charged for each item of a constant.
const BYTES_PER_ITEM: u64 = 24;

/// The cached value of a `let`.
struct CachedLet {
    value: Value,
    /// The cell and refinement level for which `value` is valid, or `None` if it is valid for all.
    valid_in: Option<(Cell, u32)>,
}

/// Evaluates the expressions of one program, on one thread.
pub struct Evaluator<'a> {
    program: &'a Program,
    let_cache: RefCell<Vec<Option<CachedLet>>>,
    /// Whether the program is fully compiled, so that its constants can be cached for all
    /// evaluators.
    shares_constants: bool,
    /// Parameter values by index that replace the cell's. See [`Evaluator::with_objective_params`].
    bound_params: Option<Value>,
}

impl<'a> Evaluator<'a> {
    /// Creates an evaluator for the fully compiled `program`.
    pub fn new(program: &'a Program) -> Evaluator<'a> {
        Evaluator { shares_constants: true, ..Evaluator::new_provisional(program) }
    }

    /// Creates an evaluator for a `program` that is still being compiled.
    pub(super) fn new_provisional(program: &'a Program) -> Evaluator<'a> {
        let cache = RefCell::new(program.lets.iter().map(|_| None).collect());
        Evaluator { program, let_cache: cache, shares_constants: false, bound_params: None }
    }

    /// Evaluates `expression` on the cell of `context`, and reports the comparisons that determine
    /// its value to the query handler.
    pub fn evaluate(
        &self,
        expression: &Expression,
        variables: &[Value],
        context: &Context<'_>,
    ) -> Result<Value, Stop> {
        let mut interpreter = Interpreter::new(self, context, variables, expression.frame_size);
        let value = interpreter.evaluate_and_report(&expression.node)?;
        check_unique_keys(&value).map_err(|error| error.with_span(expression.span()))?;
        Ok(value)
    }

    /// Evaluates the subexpression `node`, whose local slots hold `frame`.
    #[cfg(feature = "cli")]
    pub(crate) fn evaluate_node(
        &self,
        node: &super::ir::IrNode,
        frame: &[Value],
        context: &Context<'_>,
    ) -> Result<Value, Stop> {
        Interpreter::new(self, context, frame, 0).evaluate(node)
    }

    /// Calls `read` with an evaluator in which the objective's parameters have the values that
    /// [`Call::objective_params`](crate::model::QueryCall) gives them.
    pub fn with_objective_params<T>(
        &self,
        objective_params: Option<&Value>,
        context: &Context<'_>,
        read: impl FnOnce(&Evaluator<'_>) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        match objective_params {
            Some(values) if *values != self.get(Global::ObjectiveParams, context)? => {
                read(&Evaluator {
                    bound_params: Some(values.clone()),
                    ..Evaluator::new(self.program)
                })
            }
            _ => read(self),
        }
    }

    /// The horizon of the file's objective, or `None` if it is infinite or there is no objective.
    pub fn evaluate_horizon(&self, context: &Context<'_>) -> Result<Option<usize>, Stop> {
        let horizon = self
            .program
            .objective
            .as_ref()
            .and_then(|declaration| declaration.value.horizon.as_ref());
        horizon.map_or(Ok(None), |horizon| self.evaluate_with(horizon, context, read_horizon))
    }

    /// Whether the file's objective includes `average`.
    pub fn is_average_declared(&self) -> bool {
        self.program.objective.as_ref().is_some_and(|declaration| declaration.value.average)
    }

    /// The file's objective. It is not yet [validated](Objective::validate_discount), since a query may
    /// override its settings.
    pub fn evaluate_objective(&self, context: &Context<'_>) -> Result<Option<Objective>, Stop> {
        let Some(declaration) =
            self.program.objective.as_ref().map(|declaration| &declaration.value)
        else {
            return Ok(None);
        };
        let mut objective = Objective::new(declaration.sense);
        (objective.is_normalized, objective.is_deterministic) =
            (declaration.normalized, declaration.deterministic);
        objective.is_average = declaration.average;
        if let Some(discount) = &declaration.discount {
            objective.discount =
                self.evaluate_with(discount, context, |value| value.as_number().cloned())?;
        }
        objective.horizon = self.evaluate_horizon(context)?;
        Ok(Some(objective))
    }

    /// The index of the parameter that is the objective's discount, if the discount is a bare
    /// parameter.
    pub fn find_discount_param(&self) -> Option<usize> {
        let mut discount = self.program.objective.as_ref()?.value.discount.as_ref()?;
        loop {
            match discount.node.op {
                Op::Global(Global::Param(index)) => return Some(index),
                Op::Global(Global::Let(index)) => discount = &self.program.lets[index].expression,
                _ => return None,
            }
        }
    }

    /// The file's payoff table, with a number for each observation.
    pub fn evaluate_payoff_table(&self, context: &Context<'_>) -> Result<Option<Value>, Stop> {
        let Some(payoffs) = &self.program.payoffs else { return Ok(None) };
        let observations = self.program.observations();
        self.evaluate_with(&payoffs.value, context, |value| {
            let (table, mut completed_table) = (read_unique_table(value)?, Table::default());
            for observation in observations {
                let payoff = match table.get(observation, context.cell)? {
                    Some(payoff) => payoff.as_number()?.clone(),
                    None if table.missing_is_zero() => Number::zero(),
                    None => {
                        return Err(Stop::invalid(format!(
                            "the observation {observation} has no payoff"
                        )));
                    }
                };
                completed_table.push(observation.clone(), payoff.into(), context.cell)?;
            }
            for (key, _) in table.iter() {
                if completed_table.get(key, context.cell)?.is_none() {
                    return Err(Stop::invalid(format!(
                        "{} is not one of the observations",
                        key.to_short_string()
                    )));
                }
            }
            Ok(Some(completed_table.into()))
        })
    }

    /// The name of the first `let` whose cached value equals `value`.
    pub fn find_let_name(&self, value: &Value) -> Option<String> {
        let cache = self.let_cache.borrow();
        let mut lets = self.program.lets.iter().zip(cache.iter());
        lets.find(|(entry, cached)| {
            entry.shared_value.get().or(cached.as_ref().map(|cached| &cached.value)) == Some(value)
        })
        .map(|(entry, _)| entry.name.clone())
    }

    /// Evaluates the `let`s that depend on no query and no parameter, so that an error in an unused
    /// one is still reported.
    pub fn check_constants(&self, context: &Context<'_>) -> Result<(), Stop> {
        let lets = self.program.lets.iter().enumerate();
        let query_free_lets = lets
            .filter(|(_, entry)| entry.is_user_defined && !entry.expression.dependencies.has_query);
        let globals = query_free_lets.map(|(index, _)| Global::Let(index)).chain([Global::Payoffs]);
        for global in globals.filter(|global| !self.program.is_param_dependent(*global)) {
            // Resource exhaustion is reported only by the statements that use the constant.
            if let Err(error @ Stop::Invalid(_)) = self.get(global, context) {
                return Err(error);
            }
        }
        Ok(())
    }

    /// Evaluates `expression` without reporting comparisons, and passes its value to `convert`.
    pub(super) fn evaluate_with<T>(
        &self,
        expression: &Expression,
        context: &Context<'_>,
        convert: impl FnOnce(&Value) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let mut interpreter = Interpreter::new(self, context, &[], expression.frame_size);
        let value = with_recursion_depth(expression.node.height + 4, || {
            interpreter.evaluate(&expression.node)
        });
        value.and_then(|value| convert(&value)).map_err(|error| error.with_span(expression.span()))
    }

    fn evaluate_let(&self, index: usize, context: &Context<'_>) -> Result<Value, Stop> {
        let entry = &self.program.lets[index];
        if let Some(value) = entry.shared_value.get() {
            return Ok(value.clone());
        }
        let is_current = |(cell, refinement_level): &(Cell, u32)| {
            *refinement_level == context.refinement_level
                && cell.contains(context.cell)
                && context.cell.contains(cell)
        };
        if let Some(cached) = &self.let_cache.borrow()[index]
            && cached.valid_in.as_ref().is_none_or(is_current)
        {
            return Ok(cached.value.clone());
        }
        let dependencies = &entry.expression.dependencies;
        let is_invariant =
            !self.program.is_param_dependent(Global::Let(index)) && !dependencies.has_query;
        let is_shareable = |value: &Value| is_invariant && value.is_constant();
        let evaluate = |context: &Context<'_>| {
            let mut item_count = ItemCounter::default();
            let value = self.evaluate_with(&entry.expression, context, |value| {
                item_count.add(value, context.budget).map(|()| value.clone())
            })?;
            if is_shareable(&value) {
                context.budget.charge_memory(item_count.count() * BYTES_PER_ITEM)?;
            }
            Ok(value)
        };
        // All statements share an invariant `let`, so it is charged to no statement's budget.
        let without_queries = |budget: &Budget| evaluate(&Context::new(context.cell, budget));
        let invariant_result =
            is_invariant.then(|| context.budget.with_separate_budget(without_queries));
        let (value, is_shared) = match invariant_result {
            None => (evaluate(context)?, false),
            Some(Err(Stop::Undecided(_))) if dependencies.has_membership_test => {
                (evaluate(context)?, false)
            }
            Some(result) => {
                let value = result?;
                (value.clone(), is_shareable(&value))
            }
        };
        if is_shared && self.shares_constants {
            return Ok(entry.shared_value.get_or_init(|| value).clone());
        }
        let valid_in = (!is_shared).then(|| (context.cell.clone(), context.refinement_level));
        self.let_cache.borrow_mut()[index] = Some(CachedLet { value: value.clone(), valid_in });
        Ok(value)
    }

    fn evaluate_param(&self, index: usize, context: &Context<'_>) -> Result<Value, Stop> {
        let Some(Value::Table(values)) = &self.bound_params else {
            return Ok(context.cell.param(index).into());
        };
        values.get(&index.into(), context.cell)?.cloned().ok_or_else(|| {
            let name = &self.program.params[index].name;
            Stop::undecided(format!(
                "a query in a model's body depends on `{name}`, which the model did not capture"
            ))
        })
    }

    /// The table from each of `indices` to the value of that parameter.
    fn tabulate_params(
        &self,
        indices: impl Iterator<Item = usize>,
        context: &Context<'_>,
    ) -> Result<Value, Stop> {
        let mut values = Table::default();
        for index in indices {
            values.set(index.into(), self.evaluate_param(index, context)?, context.cell)?;
        }
        Ok(values.into())
    }
}

fn read_horizon(horizon: &Value) -> Result<Option<usize>, Stop> {
    let step_count = match horizon.as_real()? {
        Real::Infinite(Ordering::Greater) => return Ok(None),
        Real::Exact(number) => {
            number.to_i64().and_then(|step_count| usize::try_from(step_count).ok())
        }
        _ => None,
    };
    step_count.map(Some).ok_or_else(|| {
        Stop::invalid(format!(
            "expected a non-negative integer or `forever` as the horizon, found {}",
            horizon.to_short_string()
        ))
    })
}

impl Globals for Evaluator<'_> {
    fn get(&self, global: Global, context: &Context<'_>) -> Result<Value, Stop> {
        let program = self.program;
        let make_undeclared_error = |keyword: &str| -> Stop {
            Diagnostic::new(format!("no {keyword} are declared"))
                .with_help(format!("add a line such as `{keyword} x, y`"))
                .into()
        };
        Ok(match global {
            Global::Let(index) => self.evaluate_let(index, context)?,
            Global::Param(index) => self.evaluate_param(index, context)?,
            Global::Actions => Value::List(
                program
                    .actions
                    .as_ref()
                    .ok_or_else(|| make_undeclared_error("actions"))?
                    .value
                    .clone(),
            ),
            Global::Observations => Value::List(
                program
                    .observations
                    .as_ref()
                    .ok_or_else(|| make_undeclared_error("observations"))?
                    .value
                    .clone(),
            ),
            Global::AllObservations => {
                Value::list([program.observations(), &program.imported_observations].concat())
            }
            Global::Payoffs => self
                .evaluate_payoff_table(context)?
                .unwrap_or_else(|| Table::from_distribution(SymbolicMap::default()).into()),
            Global::Sense => {
                let sense = program
                    .objective
                    .as_ref()
                    .map_or(Sense::Reward, |objective| objective.value.sense);
                sense.sign().into()
            }
            Global::ObjectiveParams => {
                self.tabulate_params(program.iter_objective_params(), context)?
            }
            Global::HorizonParams => {
                self.tabulate_params(program.iter_horizon_params(), context)?
            }
        })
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
        self.program.is_param_dependent(global)
    }

    fn is_reference(&self) -> bool {
        self.program.is_reference()
    }

    fn queries(&self) -> &Arc<[QuerySignature]> {
        &self.program.queries
    }

    fn get_objective_params(&self) -> Option<&Value> {
        self.bound_params.as_ref()
    }

    fn get_let_expression(&self, index: usize) -> Option<(&IrNode, usize)> {
        let expression = &self.program.lets[index].expression;
        Some((&expression.node, expression.frame_size))
    }

    fn discount_param(&self) -> Option<usize> {
        Evaluator::find_discount_param(self)
    }
}
