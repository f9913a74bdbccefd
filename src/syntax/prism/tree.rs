//! The syntax tree of PRISM models and properties.

use std::cmp::Ordering;
use std::fmt;

use crate::diagnostic::{Diagnostic, Span};
use crate::math::{Rational, Relation};
use crate::syntax::tree::{Connective, Name, Operator};

/// The type of an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int,
    Double,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Type::Bool => "bool",
            Type::Int => "int",
            Type::Double => "double",
        })
    }
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Number(Rational, Type),
    Bool(bool),
    /// A variable, a constant or a formula.
    Name(String),
    /// A label, a named observable or a named property.
    QuotedName(String),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// Operands with operators of one precedence between them.
    Chain(Box<Expr>, Vec<(BinaryOperator, Expr)>),
    /// (condition, branch) pairs followed by the default branch.
    Conditional(Vec<Expr>),
    Call(Name, Vec<Expr>),
    PathOperator(Box<PathOperator>),
    Filter(Box<Filter>),
    /// A whole property of a properties file, with the error for its unsupported construct.
    Unsupported(Box<Diagnostic>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BinaryOperator {
    Arithmetic(Operator),
    Relation(Relation),
    Logic(Connective),
    Iff,
}

/// `P`, `R` or `T`, applied to a path formula.
pub struct PathOperator {
    pub measure: Measure,
    /// `Less` for `min`, and `Greater` for `max`.
    pub direction: Option<Ordering>,
    /// `None` for `=?`.
    pub threshold: Option<(Relation, Expr)>,
    pub path: PathFormula,
}

/// The random variable whose expectation a [`PathOperator`] takes.
pub enum Measure {
    Probability,
    /// The name or the index of the reward structure, if one is given.
    Reward(Option<Expr>),
    Steps,
}

pub enum PathFormula {
    Next(Expr),
    Eventually(StepBounds, Expr),
    Globally(StepBounds, Expr),
    Until(Expr, StepBounds, Expr),
    WeakUntil(Expr, StepBounds, Expr),
    Release(Expr, StepBounds, Expr),
    /// `C<=k`.
    Cumulative(Expr),
    /// `I=k`.
    Instantaneous(Expr),
}

/// The constraints on the step at which a temporal operator applies. Empty if it is unbounded.
pub type StepBounds = Vec<(Relation, Expr)>;

/// `filter(operator, value, states)`.
pub struct Filter {
    pub operator: Name,
    pub value: Expr,
    pub states: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModelType {
    Dtmc,
    Mdp,
    Pomdp,
}

pub struct Constant {
    pub name: Name,
    pub value_type: Type,
    pub value: Option<Expr>,
}

/// A formula, a label or a named observable.
pub struct Definition {
    pub name: Name,
    pub value: Expr,
}

pub struct Variable {
    pub name: Name,
    pub value_type: Type,
    /// `None` for a `bool` or an unbounded `int`.
    pub range: Option<(Expr, Expr)>,
    pub initial_value: Option<Expr>,
}

pub struct Command {
    pub action: Option<Name>,
    pub guard: Expr,
    pub updates: Vec<Update>,
    pub span: Span,
}

pub struct Update {
    /// `None` for the only update of a command, if it omits its probability.
    pub probability: Option<Expr>,
    pub assignments: Vec<(Name, Expr)>,
}

pub struct Module {
    pub name: Name,
    pub body: ModuleBody,
}

pub enum ModuleBody {
    Explicit(Vec<Variable>, Vec<Command>),
    /// The base module, and each old name with its new name.
    Renamed(Name, Vec<(Name, Name)>),
}

pub struct RewardStructure {
    pub name: Option<Name>,
    pub items: Vec<RewardItem>,
}

pub struct RewardItem {
    /// `None` for a state reward, and `Some(None)` for `[]`.
    pub action: Option<Option<Name>>,
    pub guard: Expr,
    pub value: Expr,
}

/// The declarations that both a model file and a properties file may contain.
#[derive(Default)]
pub struct Declarations {
    pub constants: Vec<Constant>,
    pub formulas: Vec<Definition>,
    pub labels: Vec<Definition>,
}

#[derive(Default)]
pub struct ModelFile {
    /// The keyword, if there is one.
    pub model_type: Option<ModelType>,
    pub declarations: Declarations,
    pub globals: Vec<Variable>,
    pub modules: Vec<Module>,
    pub initial_condition: Option<Expr>,
    pub reward_structures: Vec<RewardStructure>,
    /// The observables in order, each with its name if it is declared by `observable`.
    pub observables: Vec<(Option<Name>, Expr)>,
}

pub struct Property {
    pub name: Option<Name>,
    pub value: Expr,
}

#[derive(Default)]
pub struct PropertyFile {
    pub declarations: Declarations,
    pub properties: Vec<Property>,
}
