//! Checks the types of PRISM expressions, and lowers them to the IR.

use rustc_hash::FxHashMap;

use super::namespace::{BUILT_IN_LABELS, Identifier, Namespace};
use crate::compile::ir::{IrNode, Op};
use crate::compile::limits::{MAX_EXPRESSION_HEIGHT, MAX_PRISM_NODES};
use crate::compile::prism::definition::{ModelDefinition, Term, visit_nodes};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::{Comparator, Relation};
use crate::syntax::prism::tree::{Expr, ExprKind, Type};
use crate::syntax::tree::Name;

/// What an expression may read.
#[derive(Clone, Copy)]
pub enum ExpressionScope<'a> {
    /// Constants, as the slots of a frame.
    ConstantDefinition,
    Constants,
    /// Constants and variables.
    State,
    /// Also the built-in labels and the property operators of this model.
    Property(&'a ModelDefinition),
}

/// An IR node with its PRISM type.
pub type Typed = (IrNode, Type);

/// The new name of each identifier that a module renames.
pub type Renaming<'a> = FxHashMap<&'a str, &'a Name>;

pub struct Lowering<'a> {
    pub namespace: &'a Namespace,
    pub scope: ExpressionScope<'a>,
    pub renaming: Option<&'a Renaming<'a>>,
    /// The operators and filters of the innermost state formula.
    pub terms: Vec<Term>,
    /// The number of enclosing state formulas.
    pub formula_depth: u32,
    /// The spans of the definitions that are being expanded.
    open_definitions: Vec<Span>,
    depth: u32,
    node_count: usize,
}

pub fn make_comparison(left: IrNode, relation: Relation, right: IrNode, span: Span) -> IrNode {
    IrNode::new(Op::Compare([Comparator::Relation(relation)].into()), vec![left, right], span)
}

impl<'a> Lowering<'a> {
    pub fn new(namespace: &'a Namespace, scope: ExpressionScope<'a>) -> Lowering<'a> {
        let (renaming, terms, formula_depth, open_definitions, depth, node_count) =
            Default::default();
        Lowering {
            namespace,
            scope,
            renaming,
            terms,
            formula_depth,
            open_definitions,
            depth,
            node_count,
        }
    }

    /// Lowers `expr`, whose type must be `expected`. An `int` is also a `double`.
    pub fn lower_as(&mut self, expr: &Expr, expected: Type) -> Result<IrNode, Diagnostic> {
        let (node, actual) = self.lower_expression(expr)?;
        check_type(actual, expected, expr.span).map(|()| node)
    }

    /// [`Lowering::lower_as`], for an expression that must not depend on the state.
    pub fn lower_constant(&mut self, expr: &Expr, expected: Type) -> Result<IrNode, Diagnostic> {
        let outer_scope = std::mem::replace(&mut self.scope, ExpressionScope::Constants);
        let node = self.lower_as(expr, expected);
        self.scope = outer_scope;
        node
    }

    /// Lowers `exprs`, which must all be booleans or all be numbers, and returns their common type.
    pub fn lower_alike<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<(Vec<IrNode>, Type), Diagnostic> {
        let (mut nodes, mut common_type) = (Vec::new(), None);
        for expr in exprs {
            let (node, actual) = self.lower_expression(expr)?;
            common_type = Some(join_types(common_type.unwrap_or(actual), actual, expr.span)?);
            nodes.push(node);
        }
        Ok((nodes, common_type.expect("the parser returns at least one operand")))
    }

    pub fn lower_expression(&mut self, expr: &Expr) -> Result<Typed, Diagnostic> {
        self.count_nodes(1, expr.span)?;
        self.depth += 1;
        check_depth(self.depth, expr.span)?;
        let (node, value_type) = self.lower_kind(&expr.kind, expr.span)?;
        self.depth -= 1;
        check_depth(node.height, expr.span).map(|()| (node, value_type))
    }

    /// A copy of `node`, which counts towards the size limit.
    pub fn copy_node(&mut self, node: &IrNode) -> Result<IrNode, Diagnostic> {
        let mut node_count = 0;
        visit_nodes(node, &mut |_| node_count += 1);
        self.count_nodes(node_count, node.span).map(|()| node.clone())
    }

    pub fn count_nodes(&mut self, added_count: usize, span: Span) -> Result<(), Diagnostic> {
        self.node_count += added_count;
        if self.node_count <= MAX_PRISM_NODES {
            return Ok(());
        }
        let message = format!(
            "with formulas and renamed modules expanded, the expressions have more than \
             {MAX_PRISM_NODES} nodes"
        );
        Err(Diagnostic::new(message).with_span(span))
    }

    /// The name that replaces `name` in the current module.
    pub fn apply_renaming<'n>(&self, name: &'n str) -> &'n str
    where
        'a: 'n,
    {
        self.renaming.and_then(|renaming| renaming.get(name)).map_or(name, |new| &new.text)
    }

    fn lower_kind(&mut self, kind: &ExprKind, span: Span) -> Result<Typed, Diagnostic> {
        match kind {
            ExprKind::Number(value, value_type) => {
                Ok((IrNode::new_constant(value.clone(), span), *value_type))
            }
            ExprKind::Bool(value) => Ok((IrNode::new_constant(*value, span), Type::Bool)),
            ExprKind::Name(name) => self.lower_identifier(name, span),
            ExprKind::QuotedName(name) => self.lower_quoted_name(name, span),
            ExprKind::Negate(operand) => {
                let (node, value_type) = self.lower_expression(operand)?;
                check_type(value_type, Type::Double, operand.span)?;
                Ok((IrNode::new(Op::Negate, vec![node], span), value_type))
            }
            ExprKind::Not(operand) => Ok((
                IrNode::new(Op::Not, vec![self.lower_as(operand, Type::Bool)?], span),
                Type::Bool,
            )),
            ExprKind::Chain(first, rest) => self.lower_chain(first, rest, span),
            ExprKind::Conditional(operands) => self.lower_conditional(operands, span),
            ExprKind::Call(function, arguments) => self.lower_call(function, arguments, span),
            ExprKind::PathOperator(operator) => self.lower_path_operator(operator, span),
            ExprKind::Filter(filter) => self.lower_filter(filter, span),
            ExprKind::Unsupported(error) => Err((**error).clone()),
        }
    }

    /// A formula is expanded before the renaming applies, so the names in it are renamed too.
    fn lower_identifier(&mut self, name: &str, span: Span) -> Result<Typed, Diagnostic> {
        let is_formula =
            matches!(self.namespace.get_identifier(name), Some(Identifier::Formula(_)));
        let name = if is_formula { name } else { self.apply_renaming(name) };
        match (self.namespace.resolve_identifier(name, span)?, self.scope) {
            (Identifier::Formula(value), _) => {
                let renaming = self.renaming;
                self.renaming = renaming.filter(|_| is_formula);
                let expansion = self.expand_definition(name, value, span);
                self.renaming = renaming;
                expansion
            }
            (&Identifier::Constant(index, value_type), ExpressionScope::ConstantDefinition) => {
                Ok((IrNode::new_leaf(Op::Local(index), span), value_type))
            }
            (&Identifier::Constant(index, value_type), _) => {
                Ok((IrNode::new_leaf(Op::Argument(index), span), value_type))
            }
            (_, ExpressionScope::ConstantDefinition | ExpressionScope::Constants) => {
                let message =
                    format!("expected a constant expression, found the variable `{name}`");
                Err(Diagnostic::new(message).with_span(span))
            }
            (&Identifier::Variable(slot, Type::Bool), _) => {
                let (local, one) =
                    (IrNode::new_leaf(Op::Local(slot), span), IrNode::new_constant(1, span));
                Ok((make_comparison(local, Relation::Equal, one, span), Type::Bool))
            }
            (&Identifier::Variable(slot, value_type), _) => {
                Ok((IrNode::new_leaf(Op::Local(slot), span), value_type))
            }
        }
    }

    fn lower_quoted_name(&mut self, name: &str, span: Span) -> Result<Typed, Diagnostic> {
        let Some(index) = BUILT_IN_LABELS.iter().position(|label| *label == name) else {
            return self.expand_definition(name, self.namespace.resolve_quoted(name, span)?, span);
        };
        let ExpressionScope::Property(definition) = self.scope else {
            let message = format!("the label \"{name}\" is defined only in a state of a property");
            return Err(Diagnostic::new(message).with_span(span));
        };
        Ok((self.copy_node(&definition.labels[index].1)?, Type::Bool))
    }

    /// Lowers the `value` of the definition of `name`, which is referenced at `span`.
    fn expand_definition(
        &mut self,
        name: &str,
        value: &Expr,
        span: Span,
    ) -> Result<Typed, Diagnostic> {
        if self.open_definitions.contains(&value.span) {
            let message = format!("the definition of `{name}` is cyclic");
            return Err(Diagnostic::new(message).with_span(span));
        }
        self.open_definitions.push(value.span);
        let expansion = self.lower_expression(value);
        self.open_definitions.pop();
        expansion
    }
}

/// Fails unless the `actual` type of the expression at `span` converts to `expected`.
pub fn check_type(actual: Type, expected: Type, span: Span) -> Result<(), Diagnostic> {
    let diagnostic = match (actual, expected) {
        _ if actual == expected => return Ok(()),
        (Type::Int, Type::Double) => return Ok(()),
        (_, Type::Double) => Diagnostic::new("expected a number, found the type `bool`"),
        _ => Diagnostic::new(format!("expected the type `{expected}`, found `{actual}`")),
    };
    Err(match (actual, expected) {
        (Type::Double, Type::Int) => {
            diagnostic.with_help("`/` always gives a `double`; `floor` converts one to an `int`")
        }
        _ => diagnostic,
    }
    .with_span(span))
}

/// The least type that contains `previous` and the type `next` of the expression at `span`.
fn join_types(previous: Type, next: Type, span: Span) -> Result<Type, Diagnostic> {
    let widest = if previous == Type::Bool { Type::Bool } else { Type::Double };
    check_type(next, widest, span).map(|()| if previous == next { next } else { widest })
}

pub fn check_depth(depth: u32, span: Span) -> Result<(), Diagnostic> {
    if depth <= MAX_EXPRESSION_HEIGHT {
        return Ok(());
    }
    let message = format!(
        "with its formulas expanded, this is nested more than {MAX_EXPRESSION_HEIGHT} levels deep"
    );
    Err(Diagnostic::new(message).with_span(span))
}
