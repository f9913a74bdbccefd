//! Selects the model for `solve`, `tree` and `export`, and runs queries on it.

use std::cmp::Ordering;
use std::str::FromStr;
use std::sync::Arc;

use super::error::ViewError;
use crate::claims::{Problem, Scope};
use crate::compile::Expression;
use crate::diagnostic::{Diagnostic, Span};
use crate::math::Real;
use crate::model::{
    Environment, Member, Mixture, ObjectKind, Objective, PolicyDependent, QueryId, QueryOption,
    Start, Stop, Value, read_distribution,
};

/// An optional result, such as the optimal actions of a tree, may use the remaining budget divided
/// by this.
pub(super) const OPTIONAL_BUDGET_DIVISOR: u64 = 20;

// The model to view. A doc comment here would replace the description of each command.
#[derive(Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct ModelOptions {
    /// The model, as an expression; a prior denotes its mixture [default: the file's only model]
    #[cfg_attr(feature = "cli", arg(long, value_name = "E"))]
    pub env: Option<String>,
    /// Follow and evaluate this policy, rather than the optimal one
    #[cfg_attr(feature = "cli", arg(long, value_name = "P"))]
    pub policy: Option<String>,
    /// Start an MDP from this state, or distribution over states
    #[cfg_attr(feature = "cli", arg(long, value_name = "EXPR", allow_hyphen_values = true))]
    pub from: Option<String>,
    /// Use this discount, not the file's
    #[cfg_attr(feature = "cli", arg(long, value_name = "EXPR"))]
    pub discount: Option<String>,
    /// Use this horizon, not the file's: a number of steps, or `forever`
    #[cfg_attr(feature = "cli", arg(long, value_name = "STEPS"))]
    pub horizon: Option<Horizon>,
}

#[derive(Clone, Copy)]
pub struct Horizon(Option<u32>);

impl FromStr for Horizon {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Horizon, &'static str> {
        match text {
            "forever" => Ok(Horizon(None)),
            _ => text
                .parse()
                .map(|steps| Horizon(Some(steps)))
                .map_err(|_| "expected a non-negative integer, or `forever`"),
        }
    }
}

/// The model options with their expressions compiled.
pub struct ModelSelection {
    text: String,
    model: Expression,
    policy: Option<Expression>,
    from: Option<Expression>,
    discount: Option<Expression>,
    horizon: Option<Horizon>,
}

/// The selected model, evaluated in one cell.
pub struct SelectedModel {
    value: Value,
    pub name: String,
    /// The value of `--policy`.
    pub policy: Option<Value>,
    pub objective: Option<Objective>,
    /// The value of `--from`, with its location.
    pub from: Option<(Value, Span)>,
    /// The prior, if the model is its mixture.
    prior: Option<Value>,
}

/// Where the return of a query starts. The default is the model's start, or `--from`.
#[derive(Clone, Default)]
pub struct QueryOrigin {
    /// A `from:` or `after:` option, which overrides `--from`.
    pub start_option: Option<(QueryOption, Value)>,
    /// The number of steps by which the horizon is reduced.
    pub elapsed_steps: usize,
}

impl QueryOrigin {
    pub fn from_state(state: &Value) -> QueryOrigin {
        QueryOrigin { start_option: Some((QueryOption::From, state.clone())), elapsed_steps: 0 }
    }
}

impl ModelOptions {
    pub fn compile_selection(&self, problem: &mut Problem) -> Result<ModelSelection, ViewError> {
        let text = match (&self.env, problem.program().model_names()) {
            (Some(text), _) | (None, [text]) => text.clone(),
            (None, []) => {
                let diagnostic =
                    Diagnostic::new("the file declares no environment or mdp without arguments");
                return Err(diagnostic
                    .with_help("give an expression for one, as in `--env 'Bandit(1/2)'`")
                    .into());
            }
            (None, names) => {
                let diagnostic =
                    Diagnostic::new(format!("the file has several models: {}", names.join(", ")));
                return Err(diagnostic
                    .with_help(format!("choose one, as in `--env {}`", names[0]))
                    .into());
            }
        };
        let model = problem.expression("--env", &text, &[])?;
        let mut compile_option = |name, text: &Option<String>| {
            text.as_ref().map(|text| problem.expression(name, text, &[])).transpose()
        };
        let discount = compile_option("--discount", &self.discount)?;
        let from = compile_option("--from", &self.from)?;
        let policy = compile_option("--policy", &self.policy)?;
        Ok(ModelSelection { text, model, policy, from, discount, horizon: self.horizon })
    }
}

impl ModelSelection {
    pub fn evaluate(&self, scope: &Scope<'_>) -> Result<SelectedModel, Stop> {
        let model_value = scope.evaluate(&self.model, &[])?;
        let prior = match &model_value {
            Value::Table(_) => Some(model_value.clone()),
            Value::Object(object) => object.recipe().get_mixture_prior().cloned(),
            Value::List(_) => {
                let diagnostic =
                    Diagnostic::new("expected an environment or a prior, found a class");
                return Err(diagnostic
                    .with_help(format!("give it weights, as in `uniform({})`", self.text))
                    .with_span(self.model.span())
                    .into());
            }
            _ => {
                return Err(model_value
                    .make_type_error("an environment or a prior")
                    .with_span(self.model.span()));
            }
        };
        let objective = self.evaluate_objective(scope)?;
        let from = match &self.from {
            Some(from) => Some((scope.evaluate(from, &[])?, from.span())),
            None => None,
        };
        let evaluate_policy = |expression: &Expression| {
            let policy = scope.evaluate(expression, &[])?;
            policy.as_policy().map_err(|error| error.with_span(expression.span()))?;
            Ok::<_, Stop>(policy)
        };
        let policy = self.policy.as_ref().map(evaluate_policy).transpose()?;
        let name = self.text.clone();
        Ok(SelectedModel { name, policy, value: model_value, objective, from, prior })
    }

    fn evaluate_objective(&self, scope: &Scope<'_>) -> Result<Option<Objective>, Stop> {
        let Some(mut objective) = scope.get_objective()? else { return Ok(None) };
        objective.is_average &= self.horizon.is_none() && self.discount.is_none();
        if let Some(Horizon(steps)) = self.horizon {
            objective.horizon = steps.map(|steps| steps as usize);
        }
        let span = self.discount.as_ref().map(Expression::span);
        if let Some(discount) = &self.discount {
            objective.discount = scope
                .evaluate(discount, &[])?
                .as_number()
                .map_err(|error| error.with_span(span))?
                .clone();
        }
        objective
            .validate_discount(scope.context.cell)
            .map(Some)
            .map_err(|error| error.with_span(span))
    }
}

impl SelectedModel {
    /// Returns the policy-independent environment that `policy` interacts with, and the member
    /// names if it is a mixture.
    pub fn build_environment(
        &self,
        scope: &Scope<'_>,
        policy: Option<&Value>,
    ) -> Result<(Arc<dyn Environment>, Vec<String>), Stop> {
        let resolve_environment = |value: &Value| {
            let add_help =
                |diagnostic: Diagnostic| match value.payload::<Arc<dyn PolicyDependent>>() {
                    Some(_) if policy.is_none() => {
                        diagnostic.with_help("pass the policy that it depends on with `--policy`")
                    }
                    _ => diagnostic,
                };
            scope.environment(value, policy).map_err(|error| error.map_diagnostic(add_help))
        };
        let Some(prior) = &self.prior else {
            return Ok((resolve_environment(&self.value)?, Vec::new()));
        };
        let mut members = Vec::new();
        for (member, weight) in read_distribution(prior, scope.context.cell)? {
            members.push(Member {
                name: scope.get_name(&member),
                environment: resolve_environment(&member)?,
                weight,
            });
        }
        let names = members.iter().map(|member| member.name.clone()).collect();
        Ok((Arc::new(Mixture::new(members)?), names))
    }

    /// The initial distribution that `--from` denotes, if it is given.
    pub fn resolve_starts(&self, scope: &Scope<'_>) -> Result<Option<Vec<Start>>, Stop> {
        let Some((from, span)) = &self.from else { return Ok(None) };
        let starts =
            scope.resolve_starts(&self.build_query_argument(scope)?, self.policy.as_ref(), from);
        starts.map(Some).map_err(|error| error.with_span(*span))
    }

    /// The option `from:` that corresponds to `--from`, if it is given.
    pub fn get_from_option(&self) -> Option<(QueryOption, Value)> {
        self.from.as_ref().map(|(from, _)| (QueryOption::From, from.clone()))
    }

    /// Whether the model is an imported table with no start state, and `--from` is not given.
    pub fn lacks_start(&self, scope: &Scope<'_>) -> bool {
        let has_no_start = |environment: &Arc<dyn Environment>| {
            environment.has_state_list()
                && matches!(environment.start(scope.context), Err(Stop::Invalid(_)))
        };
        self.from.is_none() && self.value.payload().is_some_and(has_no_start)
    }

    pub fn is_hypothesis(&self) -> bool {
        self.value.object_kind() == Some(ObjectKind::Hypothesis)
    }

    /// Whether the model, or a member of its prior, reads the agent's policy.
    pub fn is_policy_dependent(&self) -> bool {
        let reads_policy = |value: &Value| value.payload::<Arc<dyn PolicyDependent>>().is_some();
        match &self.value {
            Value::Table(prior) => prior.iter().any(|(member, _)| reads_policy(member)),
            environment => reads_policy(environment),
        }
    }

    /// Returns the model argument of a query: the environment, or the mixture of a prior.
    pub fn build_query_argument(&self, scope: &Scope<'_>) -> Result<Value, Stop> {
        match &self.value {
            prior @ Value::Table(_) => {
                scope.evaluate_query(QueryId::Mixture, std::slice::from_ref(prior), &[])
            }
            environment => Ok(environment.clone()),
        }
    }

    /// The name of the model, with that of the policy if there is one.
    pub fn format_name(&self, scope: &Scope<'_>) -> String {
        match &self.policy {
            Some(policy) => format!("{} under {}", self.name, scope.get_name(policy)),
            None => self.name.clone(),
        }
    }

    /// The value at `origin` of the policy if there is one, and else the optimal value. With
    /// `action` it is the Q-value.
    pub fn compute_value(
        &self,
        scope: &Scope<'_>,
        origin: &QueryOrigin,
        action: Option<&Value>,
    ) -> Result<Real, Stop> {
        let query = match (&self.policy, action) {
            (Some(_), None) if self.is_hypothesis() => QueryId::WorstCase,
            (None, None) if self.is_hypothesis() => QueryId::MaximinValue,
            (Some(_), None) => QueryId::Value,
            (None, None) => QueryId::OptimalValue,
            (Some(_), Some(_)) => QueryId::ActionValue,
            (None, Some(_)) => QueryId::OptimalActionValue,
        };
        let model = self.build_query_argument(scope)?;
        let arguments = Vec::from_iter(self.policy.iter().chain([&model]).chain(action).cloned());
        scope.evaluate_query(query, &arguments, &self.list_options(origin))?.as_real()
    }

    /// Runs `query`, whose only argument is the model, at `origin`.
    pub fn run_query(
        &self,
        scope: &Scope<'_>,
        query: QueryId,
        origin: &QueryOrigin,
    ) -> Result<Value, Stop> {
        let arguments = [self.build_query_argument(scope)?];
        scope.evaluate_query(query, &arguments, &self.list_options(origin))
    }

    fn list_options(&self, origin: &QueryOrigin) -> Vec<(QueryOption, Value)> {
        let QueryOrigin { start_option, elapsed_steps } = origin.clone();
        let mut options = Vec::from_iter(start_option.or_else(|| self.get_from_option()));
        if let Some(objective) = &self.objective {
            let infinite_horizon = Real::Infinite(Ordering::Greater);
            let horizon = objective.horizon.map_or(infinite_horizon.into(), |steps| {
                steps.saturating_sub(elapsed_steps).into()
            });
            options.extend([
                (QueryOption::Discount, objective.discount.clone().into()),
                (QueryOption::Horizon, horizon),
                (QueryOption::Average, objective.is_average.into()),
            ]);
        }
        options
    }
}
