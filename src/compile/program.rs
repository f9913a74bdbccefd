//! A problem with all its names resolved.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use petgraph::unionfind::UnionFind;

use super::SourceLoader;
use super::StatementKind;
use super::ir::{Global, IrNode, Op};
use super::prism::PrismCompiler;
use super::resolve::{NameTable, ProgramLoader, Resolver};
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::math::Param;
use crate::model::{QuerySignature, Sense, Value};
use crate::syntax;

/// The dependencies of an expression, direct or through the names that it references.
#[derive(Clone, Default)]
pub(super) struct Dependencies {
    pub params: BTreeSet<usize>,
    pub has_query: bool,
    /// Whether it contains `in`, which is a query if its right operand is a hypothesis.
    pub has_membership_test: bool,
    /// Whether it reads the payoff table, as every `environment` does.
    pub reads_payoffs: bool,
    /// The union-find set of all the environments and query-calling `let`s that it references.
    pub group: Option<usize>,
    /// The globals that its evaluation reads. This and `binder_span` exclude the definitions of
    /// referenced `let`s.
    pub required_globals: BTreeSet<Global>,
    /// The span of a parameter-binding query, such as `limit` or `where`.
    pub binder_span: Option<Span>,
}

/// A resolved expression, with its frame size and dependencies.
#[derive(Clone)]
pub struct Expression {
    pub(super) node: Arc<IrNode>,
    pub(super) frame_size: usize,
    pub(super) dependencies: Dependencies,
}

impl Expression {
    /// The expression's source span.
    pub fn span(&self) -> Span {
        self.node.span
    }

    /// Whether its outermost operation is a query.
    pub fn is_query(&self) -> bool {
        matches!(self.node.op, Op::Query(..))
    }
}

/// A `claim`, `refute` or `show`.
#[derive(Clone)]
pub struct CompiledStatement {
    /// The statement's keyword.
    pub kind: StatementKind,
    /// The quoted title before the colon.
    pub title: Option<String>,
    /// The span of the entire statement.
    pub span: Span,
    /// The expression to check or show.
    pub expression: Expression,
}

/// A top-level constant, or a model that takes no arguments.
pub(super) struct LetDecl {
    pub name: String,
    pub expression: Expression,
    /// Whether the user defined it, so that an error in it is reported even if it is unused.
    pub is_user_defined: bool,
    /// The cached value, if it requires no query and is the same in every cell.
    pub shared_value: OnceLock<Value>,
}

/// The `objective` declaration, with its discount and horizon unevaluated.
pub(super) struct ObjectiveDecl {
    pub sense: Sense,
    pub discount: Option<Expression>,
    pub horizon: Option<Expression>,
    pub average: bool,
    pub normalized: bool,
    pub deterministic: bool,
}

/// A declaration that is unique in a problem. `span` is `None` if it comes from a model in another
/// format.
pub(super) struct UniqueDeclaration<T> {
    pub value: T,
    pub span: Option<Span>,
}

/// A compiled problem: its declarations and statements.
pub struct Program {
    pub(super) queries: Arc<[QuerySignature]>,
    pub(super) names: NameTable,
    /// The parameters. The interval of a parameter that a setting fixes is that single value.
    pub(super) params: Vec<Param>,
    /// The parameters that settings fix, by index, with their declared intervals.
    pub(super) set_params: BTreeMap<usize, Param>,
    pub(super) lets: Vec<LetDecl>,
    pub(super) actions: Option<UniqueDeclaration<Arc<[Value]>>>,
    pub(super) observations: Option<UniqueDeclaration<Arc<[Value]>>>,
    pub(super) objective: Option<UniqueDeclaration<ObjectiveDecl>>,
    pub(super) payoffs: Option<UniqueDeclaration<Expression>>,
    pub(super) statements: Vec<CompiledStatement>,
    pub(super) model_names: Vec<String>,
    pub(super) groups: UnionFind<usize>,
    /// The observations of the models in other formats.
    pub(super) imported_observations: Vec<Value>,
    /// The model, if the program is a PRISM file.
    pub(super) prism: Option<Arc<PrismCompiler>>,
    /// The indices of the parameters that have a default interval.
    pub(super) implicit_params: Vec<usize>,
    is_reference: bool,
}

impl Program {
    /// Compiles `text`. The extension of `name` determines whether it is a problem, a Markdown
    /// document or a model in another format.
    ///
    /// `properties` is the path and the text of a properties file, for a PRISM model.
    /// `queries` lists the signatures that the query handler implements. Each of `settings` is a
    /// parameter name and a constant expression that fixes its value.
    pub fn compile(
        name: &Path,
        text: &str,
        properties: Option<(&Path, &str)>,
        queries: &[QuerySignature],
        settings: &[(String, String)],
        sources: &mut Sources,
        source_loader: &dyn SourceLoader,
    ) -> Result<Program, Diagnostic> {
        let program = Program {
            queries: queries.into(),
            names: NameTable::default(),
            params: Vec::new(),
            set_params: BTreeMap::new(),
            lets: Vec::new(),
            actions: None,
            observations: None,
            objective: None,
            payoffs: None,
            statements: Vec::new(),
            model_names: Vec::new(),
            groups: UnionFind::new_empty(),
            imported_observations: Vec::new(),
            prism: None,
            implicit_params: Vec::new(),
            is_reference: false,
        };
        ProgramLoader::new(program, settings, sources, source_loader).load(name, text, properties)
    }

    /// Compiles the additional expression `text`, with `name` as its source name in diagnostics.
    /// The values of `variables` are passed at evaluation.
    pub fn compile_expression(
        &mut self,
        name: &str,
        text: &str,
        variables: &[&str],
        sources: &mut Sources,
    ) -> Result<Expression, Diagnostic> {
        let file = sources.add(name, text);
        let tree = syntax::parse_expression(text, file)?;
        let mut resolver = Resolver::new(self, sources);
        for variable in variables {
            resolver.declare_argument(&syntax::tree::Name {
                text: syntax::normalize_unicode(variable),
                span: tree.span,
            })?;
        }
        resolver.into_expression(&tree)
    }

    /// Switches to the reference mode, and discards the `let` values computed so far.
    pub fn enable_reference_mode(&mut self) {
        self.is_reference = true;
        self.lets.iter_mut().for_each(|entry| entry.shared_value = OnceLock::new());
    }

    /// Whether models run with no constant folding, no bytecode and no state sharing.
    pub fn is_reference(&self) -> bool {
        self.is_reference
    }

    /// The indices of the parameters that `expression` reads, directly or through referenced names.
    pub fn collect_params(&self, expression: &Expression) -> BTreeSet<usize> {
        let payoffs = self.payoffs.iter().filter(|_| expression.dependencies.reads_payoffs);
        let expressions = payoffs.map(|table| &table.value).chain([expression]);
        let params =
            expressions.flat_map(|expression| expression.dependencies.params.iter().copied());
        // A query such as `threshold` may range over a parameter that occurs only in the objective.
        params
            .chain(
                self.iter_objective_params()
                    .filter(|_| expression.dependencies.binder_span.is_some()),
            )
            .collect()
    }

    /// The parameters, in declaration order. The interval of a fixed parameter is its value.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// Whether a setting fixes the parameter at `index`.
    pub fn is_param_set(&self, index: usize) -> bool {
        self.set_params.contains_key(&index)
    }

    /// The parameters with their declared intervals, regardless of settings.
    pub fn list_declared_params(&self) -> Vec<Param> {
        let params = self.params.iter().enumerate();
        params.map(|(index, param)| self.set_params.get(&index).unwrap_or(param).clone()).collect()
    }

    /// The `claim`, `refute` and `show` statements, excluding those of imported files.
    pub fn statements(&self) -> &[CompiledStatement] {
        &self.statements
    }

    /// The names of the environments and MDPs that take no arguments.
    pub fn model_names(&self) -> &[String] {
        &self.model_names
    }

    /// The actions, as declared.
    pub fn actions(&self) -> &[Value] {
        self.actions.as_ref().map_or(&[], |actions| &actions.value)
    }

    /// The observations, as declared.
    pub fn observations(&self) -> &[Value] {
        self.observations.as_ref().map_or(&[], |observations| &observations.value)
    }

    /// The indices of the statements, grouped so that no two groups reference the same environment
    /// or the same query-calling `let`.
    pub fn list_independent_groups(&self) -> Vec<Vec<usize>> {
        let mut groups = IndexMap::<_, Vec<usize>>::new();
        for (index, statement) in self.statements.iter().enumerate() {
            let group =
                statement.expression.dependencies.group.map(|group| self.groups.find(group));
            groups.entry(group).or_default().push(index);
        }
        groups.into_values().collect()
    }

    /// The indices of the parameters that occur in the objective or the payoff table.
    pub(super) fn iter_objective_params(&self) -> impl Iterator<Item = usize> {
        let settings = self
            .objective
            .iter()
            .flat_map(|objective| [&objective.value.discount, &objective.value.horizon]);
        let expressions = settings.flatten().chain(self.payoffs.iter().map(|table| &table.value));
        expressions.flat_map(|expression| expression.dependencies.params.iter().copied())
    }

    /// The indices of the parameters that occur in the objective's horizon.
    pub(super) fn iter_horizon_params(&self) -> impl Iterator<Item = usize> {
        let horizon =
            self.objective.iter().filter_map(|objective| objective.value.horizon.as_ref());
        horizon.flat_map(|expression| expression.dependencies.params.iter().copied())
    }

    /// Whether `global` may have different values in different cells.
    pub(super) fn is_param_dependent(&self, global: Global) -> bool {
        match global {
            Global::Param(_) => true,
            Global::Actions | Global::Observations | Global::AllObservations | Global::Sense => {
                false
            }
            Global::Payoffs => {
                self.payoffs.iter().any(|table| !table.value.dependencies.params.is_empty())
            }
            Global::ObjectiveParams => self.iter_objective_params().next().is_some(),
            Global::HorizonParams => self.iter_horizon_params().next().is_some(),
            Global::Let(index) => {
                let dependencies = &self.lets[index].expression.dependencies;
                !dependencies.params.is_empty()
                    || (dependencies.has_query && self.is_param_dependent(Global::ObjectiveParams))
                    || (dependencies.has_membership_test
                        && self.is_param_dependent(Global::HorizonParams))
                    || (dependencies.reads_payoffs && self.is_param_dependent(Global::Payoffs))
            }
        }
    }
}
