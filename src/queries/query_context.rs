//! The definition of a query, and the decoding of its arguments and options.

use std::cmp::Ordering;

use num_traits::One;

use super::statement_state::StatementState;
use crate::analysis::context::AnalysisContext;
use crate::analysis::found_policy::PolicyRequest;
use crate::analysis::model_ref::ModelRef;
use crate::analysis::named_policy::NamedPolicy;
use crate::analysis::rooted_environment::{
    InitialOptions, RootedEnvironment, compute_remaining_steps,
};
use crate::compile::{Evaluator, Program};
use crate::diagnostic::Diagnostic;
use crate::math::{Cell, Number, Rational, Real, Side};
use crate::model::{
    EvaluationMode, History, Objective, QueryCall, QueryId, QueryOption, QuerySignature, Recipe,
    Sense, Stop, TransitionCache, Value,
};

/// The options of a query about expected returns.
pub const RETURN_OPTIONS: &[QueryOption] = &[
    QueryOption::Discount,
    QueryOption::Horizon,
    QueryOption::Average,
    QueryOption::Normalized,
    QueryOption::Deterministic,
];
/// The options of a query about expected returns in one environment.
pub const ROOTED_RETURN_OPTIONS: &[QueryOption] = &[
    QueryOption::Discount,
    QueryOption::Horizon,
    QueryOption::Average,
    QueryOption::Normalized,
    QueryOption::Deterministic,
    QueryOption::From,
    QueryOption::After,
];
/// The options of a query about one environment that needs no objective.
pub const INITIAL_OPTIONS: &[QueryOption] = &[QueryOption::From, QueryOption::After];

/// A query of the language, with the function that evaluates it.
pub struct Query {
    pub signature: QuerySignature,
    pub evaluate: fn(&QueryContext<'_>) -> Result<Value, Stop>,
}

impl Query {
    /// A query whose arguments are evaluated first, and whose result is a step of the proof.
    pub const fn new(
        name: &'static str,
        parameters: &'static [&'static str],
        options: &'static [QueryOption],
        evaluate: fn(&QueryContext<'_>) -> Result<Value, Stop>,
    ) -> Query {
        Query {
            signature: QuerySignature {
                name,
                id: None,
                parameters,
                options,
                mode: EvaluationMode::Query,
            },
            evaluate,
        }
    }

    /// [`Query::new`], for a query that Rust code refers to by `id`.
    pub const fn from_id(
        id: QueryId,
        parameters: &'static [&'static str],
        options: &'static [QueryOption],
        evaluate: fn(&QueryContext<'_>) -> Result<Value, Stop>,
    ) -> Query {
        let mut query = Query::new(id.name(), parameters, options, evaluate);
        query.signature.id = Some(id);
        query
    }

    /// The same query with another evaluation `form`.
    pub const fn with_form(mut self, form: EvaluationMode) -> Query {
        self.signature.mode = form;
        self
    }
}

/// The named arguments of a call.
#[derive(Clone, Copy)]
pub struct QueryOptions<'a> {
    pub discount: Option<&'a Value>,
    pub horizon: Option<&'a Value>,
    pub average: Option<&'a Value>,
    pub normalized: Option<&'a Value>,
    pub deterministic: Option<&'a Value>,
    pub stationary: Option<&'a Value>,
    pub initial: InitialOptions<'a>,
}

impl<'a> QueryOptions<'a> {
    pub fn from_call(call: &QueryCall<'a>) -> QueryOptions<'a> {
        let find =
            |name| call.options.iter().find(|(given, _)| *given == name).map(|(_, value)| value);
        QueryOptions {
            discount: find(QueryOption::Discount),
            horizon: find(QueryOption::Horizon),
            average: find(QueryOption::Average),
            normalized: find(QueryOption::Normalized),
            deterministic: find(QueryOption::Deterministic),
            stationary: find(QueryOption::Stationary),
            initial: InitialOptions {
                from: find(QueryOption::From),
                after: find(QueryOption::After),
            },
        }
    }
}

/// One call of a query, in one cell.
#[derive(Clone, Copy)]
pub struct QueryContext<'a> {
    pub arguments: &'a [Value],
    pub options: QueryOptions<'a>,
    pub analysis: &'a AnalysisContext<'a>,
    pub(super) state: &'a StatementState<'a>,
    pub(super) signature: &'a QuerySignature,
    pub(super) call: &'a QueryCall<'a>,
}

impl<'a> QueryContext<'a> {
    pub fn cell(&self) -> &'a Cell {
        self.analysis.cell()
    }

    pub fn program(&self) -> &'a Program {
        self.state.program
    }

    /// The recipe for an object that this query creates. `captures` must hold whatever determines
    /// the object besides the arguments and options.
    pub fn make_object_key(&self, captures: impl IntoIterator<Item = Value>) -> Recipe {
        let encode_option = |(option, value): &(QueryOption, Value)| {
            Value::tuple([Value::symbol(option.name()), value.clone()])
        };
        let captures = self.call.options.iter().map(encode_option).chain(captures).collect();
        Recipe {
            captures,
            constructor: self.signature.id,
            ..Recipe::built_in(self.signature.name, self.arguments)
        }
    }

    /// The request for an optimal policy in the model that the first argument holds.
    pub fn make_policy_request(&self) -> PolicyRequest<'a> {
        PolicyRequest {
            recipe: self.make_object_key([]),
            model: &self.arguments[0],
            initial: self.options.initial,
        }
    }

    /// The value of `option`, if this call gives it.
    pub fn get_option(&self, option: QueryOption) -> Option<&'a Value> {
        self.call.options.iter().find(|(given, _)| *given == option).map(|(_, value)| value)
    }

    /// The argument at `index`, as a policy.
    pub fn read_policy(&self, index: usize) -> Result<NamedPolicy, Stop> {
        NamedPolicy::from_value(self.analysis, &self.arguments[index])
    }

    /// The argument at `index`, as a plain environment at this call's `from:` or `after:`.
    pub fn read_environment(&self, index: usize) -> Result<RootedEnvironment, Stop> {
        self.options.initial.read_environment(self.analysis, &self.arguments[index])
    }

    /// [`QueryContext::read_environment`], for a query that requires an MDP.
    pub fn read_mdp(&self, index: usize) -> Result<RootedEnvironment, Stop> {
        let rooted = self.read_environment(index)?;
        rooted.require_mdp(&format!("`{}`", self.signature.name))?;
        Ok(rooted)
    }

    /// The environment that `agent` faces in the argument at `index`, at this call's `from:` or
    /// `after:`.
    pub fn read_environment_for(
        &self,
        agent: &NamedPolicy,
        index: usize,
    ) -> Result<RootedEnvironment, Stop> {
        let rooted = RootedEnvironment::for_policy(self.analysis, agent, &self.arguments[index])?;
        self.options.initial.apply_to(self.analysis, rooted)
    }

    /// Whether the file's objective maximises or minimises.
    pub fn read_sense(&self) -> Result<Sense, Stop> {
        Ok(self.read_file_objective()?.sense)
    }

    /// The file's objective under this call's options, validated throughout the cell. The
    /// long-run average is an error.
    pub fn read_objective(&self) -> Result<Objective, Stop> {
        self.reject_average()?;
        self.read_objective_or_average()
    }

    /// [`QueryContext::read_objective`], for a query about a first action.
    pub fn read_objective_with_step(&self) -> Result<Objective, Stop> {
        match self.read_objective()? {
            Objective { horizon: Some(0), .. } => {
                Err(Stop::invalid("the remaining horizon is 0, so there is no first action"))
            }
            objective => Ok(objective),
        }
    }

    /// [`QueryContext::read_objective`] without validation, for a query that replaces the discount.
    pub fn read_unchecked_objective(&self) -> Result<Objective, Stop> {
        let (mut objective, options) = (self.read_file_objective()?, self.options);
        if let Some(discount) = options.discount {
            objective.discount = discount.as_number()?.clone();
        }
        objective.is_normalized =
            options.normalized.map_or(Ok(objective.is_normalized), Value::as_bool)?;
        objective.is_deterministic =
            options.deterministic.map_or(Ok(objective.is_deterministic), Value::as_bool)?;
        objective.is_average = self.is_average()?;
        objective.horizon = self.read_horizon()?;
        Ok(objective)
    }

    /// The horizon, for a query that needs no other part of an objective.
    pub fn read_horizon(&self) -> Result<Option<usize>, Stop> {
        if self.is_average()? {
            return self.override_horizon(None);
        }
        self.override_horizon(
            self.read_declarations(|file| file.evaluate_horizon(&self.analysis.evaluation))?,
        )
    }

    /// This call's `horizon:` if it has one, and otherwise `horizon` less the steps of `after:`.
    pub fn override_horizon(&self, horizon: Option<usize>) -> Result<Option<usize>, Stop> {
        Ok(match (self.options.horizon, self.options.initial.after, horizon) {
            (Some(Value::Real(real)), ..) if **real == Real::Infinite(Ordering::Greater) => None,
            (Some(horizon), ..) => Some(read_count(horizon, "the horizon")?),
            (None, Some(history), Some(horizon)) => {
                Some(compute_remaining_steps(horizon, self.count_steps(history)?)?)
            }
            (None, _, horizon) => horizon,
        })
    }

    /// For a query of [`EvaluationMode::DiscountLimit`]: a cell in which the discount is infinitesimally below 1,
    /// and that discount.
    pub fn get_discount_near_one(&self) -> (Cell, Number) {
        match self.state.evaluator.find_discount_param() {
            Some(param) => (self.cell().clone(), self.cell().param(param)),
            None => self.cell().approach_point(None, &Rational::one(), Side::Below),
        }
    }

    /// Calls `read` with the evaluator that gives this call's objective and payoff table.
    pub fn read_declarations<T>(
        &self,
        read: impl FnOnce(&Evaluator<'_>) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        self.state.evaluator.with_objective_params(
            self.call.objective_params,
            &self.analysis.evaluation,
            read,
        )
    }

    /// The number of steps in `history`, as the call's plain environment reads it if there is one.
    fn count_steps(&self, history: &Value) -> Result<usize, Stop> {
        for argument in self.arguments {
            if let ModelRef::Environment(environment) = ModelRef::from_value(argument) {
                let history = TransitionCache::new(environment.clone())
                    .read_history(history, &self.analysis.evaluation)?;
                return Ok(history.steps.len());
            }
        }
        let steps = History::from_value(history, None)?.steps;
        Ok(steps.iter().filter(|(action, _)| self.program().actions().contains(action)).count())
    }

    fn read_file_objective(&self) -> Result<Objective, Stop> {
        self.read_declarations(|file| file.evaluate_objective(&self.analysis.evaluation))?
            .ok_or_else(|| {
                Diagnostic::new(format!(
                    "`{}` requires an objective, but the file declares none",
                    self.signature.name
                ))
                .with_help("declare `objective reward` or `objective loss`")
                .into()
            })
    }
}

/// `value` as a non-negative integer. `description` names it in the error message.
pub fn read_count(value: &Value, description: &str) -> Result<usize, Stop> {
    let count = value.as_number()?.to_i64().and_then(|integer| usize::try_from(integer).ok());
    count.ok_or_else(|| {
        Stop::invalid(format!(
            "expected a non-negative integer as {description}, found {}",
            value.to_short_string()
        ))
    })
}
