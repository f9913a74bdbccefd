//! The syntax tree. Chains of operators and of `else if` are flat, so that length is not depth.

use crate::diagnostic::Span;
use crate::math::{Comparator, Rational};

/// A name or a quoted text, in its normal spelling.
#[derive(Clone, Debug)]
pub struct Name {
    /// The spelling.
    pub text: String,
    /// The source span.
    pub span: Span,
}

/// An expression.
#[derive(Debug)]
pub struct Expr {
    /// The variant and its operands.
    pub kind: ExprKind,
    /// The source span.
    pub span: Span,
}

/// The forms of expression.
#[derive(Debug)]
pub enum ExprKind {
    /// A decimal, and the power of ten of its last typed digit.
    Number(Rational, i64),
    /// `true` or `false`.
    Bool(bool),
    /// `x`
    Name(String),
    /// `"Lever 1"`
    String(String),
    /// `(a, b)`
    Tuple(Vec<Expr>),
    /// `[a, b]`
    List(Vec<Expr>),
    /// `{k: v}`
    Table(Vec<(Expr, Expr)>),
    /// `[e for x in xs]`
    ListComprehension(Box<Expr>, Vec<Clause>),
    /// `{k: v for x in xs}`
    TableComprehension(Box<(Expr, Expr)>, Vec<Clause>),
    /// `f(x, name: y)`. The argument of `f(e for x in xs)` is a [`ExprKind::ListComprehension`].
    Call(Box<Call>),
    /// `p -> 1`, as an argument.
    LimitPoint(Box<(Name, Expr)>),
    /// `t[k]`
    Index(Box<(Expr, Expr)>),
    /// `-x`
    Negate(Box<Expr>),
    /// `not c`
    Not(Box<Expr>),
    /// `a + b - c`, from the left.
    Arithmetic(Box<Expr>, Vec<(Operator, Expr)>),
    /// `a..b`
    Range(Box<(Expr, Expr)>),
    /// `a < b <= c`
    Compare(Box<Expr>, Vec<(Comparator, Expr)>),
    /// `a and b and c`
    Logic(Connective, Vec<Expr>),
    /// `if c then a else if d then b else e`
    If(Vec<(Expr, Expr)>, Box<Expr>),
}

/// A call.
#[derive(Debug)]
pub struct Call {
    /// What is called.
    pub callee: Name,
    /// The positional arguments.
    pub arguments: Vec<Expr>,
    /// The named arguments.
    pub options: Vec<(Name, Expr)>,
}

/// An arithmetic operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `%`
    Modulo,
    /// `^`
    Power,
}

/// A short-circuiting boolean operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connective {
    /// `and`
    And,
    /// `or`
    Or,
    /// `implies`, which groups to the right.
    Implies,
}

impl Connective {
    /// Returns the operand value that short-circuits this operator, and the result in that case.
    pub fn get_short_circuit(self) -> (bool, bool) {
        match self {
            Connective::And => (false, false),
            Connective::Or => (true, true),
            Connective::Implies => (false, true),
        }
    }
}

/// A part of a comprehension.
#[derive(Debug)]
pub enum Clause {
    /// `for x in xs`
    For(Pattern, Expr),
    /// `for x ~ d`
    Draw(Pattern, Expr),
    /// `if c`
    If(Expr),
}

/// What a value is bound to.
#[derive(Debug)]
pub enum Pattern {
    /// `x`
    Name(Name),
    /// `(x, y)`
    Tuple(Vec<Pattern>, Span),
}

impl Pattern {
    /// The source span.
    pub fn span(&self) -> Span {
        match self {
            Pattern::Name(Name { span, .. }) | Pattern::Tuple(_, span) => *span,
        }
    }
}

/// The right-hand side of an assignment.
#[derive(Debug)]
pub enum Initializer {
    /// `= e`
    Value(Expr),
    /// `~ d`
    Draw(Expr),
}

/// A statement of a body.
#[derive(Debug)]
pub struct Statement {
    /// The variant and its operands.
    pub kind: StatementKind,
    /// The source span.
    pub span: Span,
}

/// The forms of statement.
#[derive(Debug)]
pub enum StatementKind {
    /// `let y = e`
    Let(Pattern, Initializer),
    /// `var y = e`
    Var(Pattern, Initializer),
    /// `return e`
    Return(Expr),
    /// `x = e`, `t[k] ~ d` or `(x, y) = e`
    Assign(Expr, Initializer),
    /// `x += e` or `x -= e`
    CompoundAssign(Expr, Operator, Expr),
    /// `if c { } else if d { } else { }`
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    /// `for x in xs { }`
    For(Pattern, Expr, Vec<Statement>),
    /// `observe e`
    Observe(Initializer),
    /// `choose e`
    Choose(Initializer),
    /// `reward e` or `loss e`
    Payoff(Name, Expr),
    /// `require c`
    Require(Expr),
    /// `terminate`
    Terminate,
}

/// The definition of a function.
#[derive(Debug)]
pub enum FunctionBody {
    /// `= e`
    Expression(Expr),
    /// `{ ... }`
    Block(Vec<Statement>),
}

/// The keyword that declares a [`Model`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelKind {
    /// `environment`
    Environment,
    /// `mdp`
    Mdp,
    /// `policy`
    Policy,
}

/// An environment, an mdp or a policy.
#[derive(Debug)]
pub struct Model {
    /// The declaring keyword.
    pub kind: ModelKind,
    /// Its name.
    pub name: Name,
    /// Its arguments.
    pub parameters: Vec<Name>,
    /// Its `var`s.
    pub variables: Vec<Variable>,
    /// Its `initializer`, `step`, `act` and `update`.
    pub routines: Vec<Routine>,
}

/// `var x: domain = e`
#[derive(Debug)]
pub struct Variable {
    /// Its name.
    pub name: Name,
    /// Its bounds.
    pub domain: Option<Domain>,
    /// Its initial value.
    pub initializer: Initializer,
}

/// The values that a variable may take.
#[derive(Debug)]
pub enum Domain {
    /// `{start, heaven}`, which declares the symbols.
    Braces(Vec<Expr>, Span),
    /// `0..3`
    List(Expr),
}

/// `step(a) { ... }` or another routine of a model.
#[derive(Debug)]
pub struct Routine {
    /// The routine's keyword.
    pub name: Name,
    /// Its arguments.
    pub parameters: Vec<Name>,
    /// Its statements.
    pub body: Vec<Statement>,
}

/// One end of a param's interval.
#[derive(Debug)]
pub struct Endpoint {
    /// The endpoint's value.
    pub value: Expr,
    /// Whether it is included.
    pub is_closed: bool,
}

/// `objective loss, discount e, horizon n, average, normalized, deterministic`
#[derive(Debug)]
pub struct Objective {
    /// `loss` or `reward`.
    pub sense_keyword: Name,
    /// The discount.
    pub discount: Option<Expr>,
    /// The horizon.
    pub horizon: Option<Expr>,
    /// Whether it includes `average`.
    pub average: bool,
    /// Whether it includes `normalized`.
    pub normalized: bool,
    /// Whether it includes `deterministic`.
    pub deterministic: bool,
}

/// What a problem asks about an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AssertionKind {
    /// It holds for every value of the params.
    Claim,
    /// It fails for some value.
    Refute,
    /// Its value is printed.
    Show,
}

/// A statement at the top of a file.
#[derive(Debug)]
pub struct Declaration {
    /// The variant and its operands.
    pub kind: DeclarationKind,
    /// The source span.
    pub span: Span,
}

/// The forms of declaration.
#[derive(Debug)]
pub enum DeclarationKind {
    /// `actions l, r`
    Actions(Vec<Expr>),
    /// `observations V, H`
    Observations(Vec<Expr>),
    /// `symbols low, high`
    Symbols(Vec<Expr>),
    /// `param p, q in [0, 1)`
    Params(Vec<Name>, Endpoint, Endpoint),
    /// `let x = e`
    Let(Pattern, Expr),
    /// `let f(x) = e` or `let f(x) { ... }`
    Function(Name, Vec<Name>, FunctionBody),
    /// `objective ...`
    Objective(Objective),
    /// `loss {...}` or `reward {...}`
    Payoffs(Name, Expr),
    /// `import "path" as Name`
    Import(Name, Option<Name>),
    /// `environment`, `mdp` or `policy`
    Model(Model),
    /// `claim "title": e`, `refute` or `show`
    Assertion(AssertionKind, Option<String>, Expr),
}
