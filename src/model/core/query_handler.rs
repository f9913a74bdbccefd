//! The interface through which the interpreter evaluates queries that it does not know.

use super::{Context, DeferredCall, QueryId, QueryOption, Stop, Value};
use crate::diagnostic::Span;
use crate::math::Comparator;

/// The signature of a query.
#[derive(Clone, Copy, Debug)]
pub struct QuerySignature {
    /// Its name.
    pub name: &'static str,
    /// Its identifier, if Rust code refers to it.
    pub id: Option<QueryId>,
    /// The names of its positional arguments, for messages. All are required, except as
    /// [`QuerySignature::list_chain_parameters`] says.
    pub parameters: &'static [&'static str],
    /// Its named arguments. `horizon: forever` is passed as an infinite number.
    pub options: &'static [QueryOption],
    /// How its arguments are evaluated.
    pub mode: EvaluationMode,
}

impl QuerySignature {
    /// The positional arguments that a call about a Markov chain has: all but the policy `pi` and
    /// the action `a`. It is `None` if no argument is a model.
    pub fn list_chain_parameters(&self) -> Option<Vec<&'static str>> {
        let parameters = self.parameters.iter().copied();
        let has_model = parameters.clone().any(|name| matches!(name, "mu" | "z" | "class" | "C"));
        has_model.then(|| parameters.filter(|name| !matches!(*name, "pi" | "a")).collect())
    }
}

/// How the arguments of a query are evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvaluationMode {
    /// By value, through [`QueryHandler::evaluate_query`]. The result may depend on the objective.
    Query,
    /// By value, through [`QueryHandler::evaluate_query`]. The result depends only on the arguments.
    Constructor,
    /// `limit(param -> point, body)`, through [`QueryHandler::evaluate_binder`].
    Limit,
    /// `derivative(param, body)`, through [`QueryHandler::evaluate_binder`].
    Derivative,
    /// `where(body)`, over the full range of the body's parameter, through [`QueryHandler::evaluate_binder`].
    ParameterSweep,
    /// Like [`EvaluationMode::Query`], but through [`QueryHandler::evaluate_binder`], whose body evaluates the arguments
    /// and then the query. The discount's parameter is bound, so that the arguments vary with it as
    /// it tends to 1.
    DiscountLimit,
}

/// A query with its arguments evaluated.
#[derive(Clone, Copy, Debug)]
pub struct QueryCall<'a> {
    /// The index of its [`QuerySignature`].
    pub query_index: usize,
    /// The positional arguments.
    pub arguments: &'a [Value],
    /// The named arguments that were given.
    pub options: &'a [(QueryOption, Value)],
    /// For a query in a model's body, the values that the objective's parameters had when the model
    /// was instantiated, as a table by parameter index. `None` stands for those of the cell.
    pub objective_params: Option<&'a Value>,
    /// The span of the call.
    pub span: Span,
}

/// A query that evaluates its body in cells of its own.
pub struct QueryBinder<'a> {
    /// The index of its [`QuerySignature`].
    pub query_index: usize,
    /// The index of the parameter that the call names, or else of the only one in the body of a sweep.
    pub param: Option<usize>,
    /// Whether a sweep names its parameter with `over:`.
    pub has_over_option: bool,
    /// The point that a limit's parameter tends to.
    pub limit_point: Option<Value>,
    /// Evaluates the body.
    pub body: &'a dyn Fn(&Context<'_>) -> Result<Value, Stop>,
    /// The body, if it is a query call.
    pub body_call: Option<DeferredCall<'a>>,
    /// The span of the call.
    pub span: Span,
}

/// A comparison on which a claim's verdict depends.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The span of the left operand.
    pub left_span: Span,
    /// The span of the right operand.
    pub right_span: Span,
    /// The syntactic kind of the left operand.
    pub left_kind: OperandKind,
    /// The syntactic kind of the right operand.
    pub right_kind: OperandKind,
    /// The left operand.
    pub left: Value,
    /// The operator.
    pub operator: Comparator,
    /// The right operand.
    pub right: Value,
    /// Whether the comparison holds.
    pub holds: bool,
    /// For lists, tuples and tables, each pair of entries that was compared.
    pub entries: Vec<ComparedEntry>,
    /// The enclosing loop variables, with their values.
    pub bindings: Vec<(String, Value)>,
}

/// The syntactic kind of an operand of a [`Comparison`], which decides whether a proof states its
/// value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    /// A literal, a parameter or a constructor: printing its value would repeat it.
    Literal,
    /// Arithmetic on literals and parameters.
    Formula,
    /// Any other expression.
    Computed,
}

/// One pair of entries in a comparison of lists, tuples or tables.
#[derive(Clone, Debug)]
pub struct ComparedEntry {
    /// The indices or keys that lead to it.
    pub path: Vec<Value>,
    /// The entry on the left.
    pub left: Value,
    /// The entry on the right: its source text under `~=`, otherwise in the language's syntax.
    pub right: String,
    /// Whether the comparison holds for this pair.
    pub holds: bool,
}

/// Evaluates the queries of the language.
pub trait QueryHandler {
    /// Evaluates `call`.
    fn evaluate_query(&self, call: &QueryCall<'_>, context: &Context<'_>) -> Result<Value, Stop>;

    /// Evaluates `binder`, which runs its own loop over cells.
    fn evaluate_binder(
        &self,
        binder: &QueryBinder<'_>,
        context: &Context<'_>,
    ) -> Result<Value, Stop>;

    /// Records a comparison on which the verdict depends.
    fn record_comparison(&self, _comparison: Comparison) {}
}

pub(super) struct NoQueryHandler;

impl QueryHandler for NoQueryHandler {
    fn evaluate_query(&self, _: &QueryCall<'_>, _: &Context<'_>) -> Result<Value, Stop> {
        Err(Stop::undecided("no query can be evaluated here"))
    }

    fn evaluate_binder(&self, _: &QueryBinder<'_>, _: &Context<'_>) -> Result<Value, Stop> {
        Err(Stop::undecided("no query can be evaluated here"))
    }
}
