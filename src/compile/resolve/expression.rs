//! Resolves expressions other than calls.

use std::sync::Arc;

use super::literal;
use super::names::add_suggestion;
use super::resolver::{Local, Resolver};
use crate::compile::ir::{ComprehensionKind, DecimalLiteral, Global, IrNode, LoopBinding, Op};
use crate::diagnostic::{Diagnostic, Span};
use crate::math::{Comparator, Rational};
use crate::model::{Object, ObjectKind, Recipe};
use crate::syntax::tree::{Clause, Expr, ExprKind, Pattern};

impl Resolver<'_> {
    pub(super) fn resolve_expression(&mut self, expr: &Expr) -> Result<IrNode, Diagnostic> {
        let span = expr.span;
        let (op, operands) = match &expr.kind {
            ExprKind::Number(value, _) => return Ok(IrNode::new_constant(value.clone(), span)),
            ExprKind::Bool(boolean) => return Ok(IrNode::new_constant(*boolean, span)),
            ExprKind::Name(name) => return self.resolve_name(name, span),
            ExprKind::String(text) => return self.resolve_quoted_symbol(text, span),
            ExprKind::Call(call) => return self.resolve_call(call, span),
            ExprKind::Compare(first, rest) => return self.resolve_comparison(first, rest, span),
            ExprKind::ListComprehension(item, clauses) => {
                return self.resolve_comprehension(ComprehensionKind::List, &[item], clauses, span);
            }
            ExprKind::TableComprehension(entry, clauses) => {
                return self.resolve_comprehension(
                    ComprehensionKind::Table,
                    &[&entry.0, &entry.1],
                    clauses,
                    span,
                );
            }
            ExprKind::LimitPoint(_) => {
                return Err(
                    Diagnostic::new("`->` is allowed only in `limit(p -> 1, e)`").with_span(span)
                );
            }
            ExprKind::Tuple(items) => (Op::Tuple, self.resolve_expressions(items)),
            ExprKind::List(items) => (Op::List, self.resolve_expressions(items)),
            ExprKind::Table(entries) => {
                (Op::Table, self.resolve_expressions(flatten_pairs(entries)))
            }
            ExprKind::Index(pair) => (Op::Index, self.resolve_expressions([&pair.0, &pair.1])),
            ExprKind::Range(pair) => (Op::Range, self.resolve_expressions([&pair.0, &pair.1])),
            ExprKind::Negate(operand) => (Op::Negate, self.resolve_expressions([&**operand])),
            ExprKind::Not(operand) => (Op::Not, self.resolve_expressions([&**operand])),
            ExprKind::Logic(connective, operands) => {
                (Op::Logic(*connective), self.resolve_expressions(operands))
            }
            ExprKind::If(branches, else_branch) => {
                (Op::If, self.resolve_expressions(flatten_pairs(branches).chain([&**else_branch])))
            }
            ExprKind::Arithmetic(first, rest) => {
                let operands =
                    std::iter::once(&**first).chain(rest.iter().map(|(_, operand)| operand));
                (
                    Op::Arithmetic(rest.iter().map(|(operator, _)| *operator).collect()),
                    self.resolve_expressions(operands),
                )
            }
        };
        Ok(literal::make_folded_node(op, operands?, span))
    }

    pub(super) fn resolve_expressions<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Vec<IrNode>, Diagnostic> {
        let exprs = exprs.into_iter();
        let mut nodes = Vec::with_capacity(exprs.size_hint().0);
        for expr in exprs {
            nodes.push(self.resolve_expression(expr)?);
        }
        Ok(nodes)
    }

    fn resolve_quoted_symbol(&self, text: &str, span: Span) -> Result<IrNode, Diagnostic> {
        let symbols = &self.program.names.symbols;
        symbols.get(text).map(|symbol| IrNode::new_constant(symbol, span)).ok_or_else(|| {
            let diagnostic =
                Diagnostic::new(format!("\"{text}\" is not a declared symbol")).with_span(span);
            let diagnostic = diagnostic
                .with_help("declare it with `symbols`; a claim's title has a `:` after it");
            add_suggestion(diagnostic, text, symbols.iter().map(|symbol| -> &str { symbol.name() }))
        })
    }

    fn resolve_comparison(
        &mut self,
        first: &Expr,
        rest: &[(Comparator, Expr)],
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        let mut operands = vec![self.resolve_expression(first)?];
        for (comparator, operand) in rest {
            if matches!(comparator, Comparator::In | Comparator::NotIn) {
                // The right operand may be a hypothesis, which makes this a query.
                self.dependencies.has_membership_test = true;
                self.dependencies.required_globals.insert(Global::HorizonParams);
            }
            let is_approximate = *comparator == Comparator::Rounds;
            operands.push(if is_approximate {
                self.resolve_decimal_literals(operand)?
            } else {
                self.resolve_expression(operand)?
            });
        }
        Ok(IrNode::new(
            Op::Compare(rest.iter().map(|(comparator, _)| *comparator).collect()),
            operands,
            span,
        ))
    }

    /// Resolves the right operand of `~=`. Each number literal becomes a [`DecimalLiteral`] with the
    /// precision of its last digit.
    fn resolve_decimal_literals(&mut self, expr: &Expr) -> Result<IrNode, Diagnostic> {
        let (sign, unsigned) = match &expr.kind {
            ExprKind::Negate(operand) => (-1, &operand.kind),
            kind => (1, kind),
        };
        let mut resolve_items = |items: &[Expr]| {
            items.iter().map(|item| self.resolve_decimal_literals(item)).collect::<Result<_, _>>()
        };
        let (op, operands) = match (&expr.kind, unsigned) {
            (_, ExprKind::Number(value, last_digit_exponent)) => {
                let half_unit = Rational::from(10).pow(*last_digit_exponent) * Rational::new(1, 2);
                let decimal = DecimalLiteral { value: value * Rational::from(sign), half_unit };
                let object_key = Recipe::built_in(self.sources.get_text(expr.span), &[]);
                return Ok(IrNode::new_constant(
                    Object::new(ObjectKind::DecimalLiteral, object_key, decimal),
                    expr.span,
                ));
            }
            (ExprKind::Tuple(items), _) => (Op::Tuple, resolve_items(items)?),
            (ExprKind::List(items), _) => (Op::List, resolve_items(items)?),
            (ExprKind::Table(entries), _) => {
                let mut operands = Vec::new();
                for (key, value) in entries {
                    operands.extend([
                        self.resolve_expression(key)?,
                        self.resolve_decimal_literals(value)?,
                    ]);
                }
                (Op::Table, operands)
            }
            _ => {
                let diagnostic = Diagnostic::new(
                    "the right side of `~=` must be a decimal literal, or a list, tuple or table \
                     of them",
                );
                return Err(diagnostic
                    .with_span(expr.span)
                    .with_help("`==` compares with an exact value"));
            }
        };
        Ok(IrNode::new(op, operands, expr.span))
    }

    /// Resolves a comprehension that yields `elements`.
    pub(super) fn resolve_comprehension(
        &mut self,
        collection: ComprehensionKind,
        elements: &[&Expr],
        clauses: &[Clause],
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        let is_expectation =
            matches!(collection, ComprehensionKind::Expectation | ComprehensionKind::Probability);
        let inner = self.with_nested_scope(|resolver| {
            resolver.resolve_clauses(is_expectation, elements, clauses, span)
        })?;
        Ok(IrNode::new(Op::Comprehension(collection), vec![inner], span))
    }

    fn resolve_clauses(
        &mut self,
        is_expectation: bool,
        elements: &[&Expr],
        clauses: &[Clause],
        span: Span,
    ) -> Result<IrNode, Diagnostic> {
        let Some((clause, rest)) = clauses.split_first() else {
            return Ok(IrNode::new(
                Op::Yield,
                self.resolve_expressions(elements.iter().copied())?,
                span,
            ));
        };
        let (Clause::For(_, operand) | Clause::Draw(_, operand) | Clause::If(operand)) = clause;
        let operand = self.resolve_expression(operand)?;
        let op = match clause {
            Clause::For(pattern, _) if !is_expectation => {
                Op::ForEach(self.declare_loop_binding(pattern)?)
            }
            Clause::If(_) if !is_expectation => Op::Filter,
            Clause::Draw(pattern, _) if is_expectation => {
                Op::ForEachOutcome(self.declare_loop_binding(pattern)?)
            }
            _ if is_expectation => {
                let diagnostic = Diagnostic::new(
                    "`expect` and `chance` take only clauses of the form `for x ~ d`",
                );
                return Err(diagnostic
                    .with_span(operand.span)
                    .with_help("to condition, divide by the `chance` of the condition"));
            }
            _ => {
                return Err(Diagnostic::new("`for x ~ d` is allowed only in `expect` or `chance`")
                    .with_span(operand.span));
            }
        };
        Ok(IrNode::new(
            op,
            vec![operand, self.resolve_clauses(is_expectation, elements, rest, span)?],
            span,
        ))
    }

    fn declare_loop_binding(&mut self, pattern: &Pattern) -> Result<Arc<LoopBinding>, Diagnostic> {
        let (text, first_slot) =
            (self.sources.get_text(pattern.span()).to_owned(), self.frame_size);
        Ok(Arc::new(LoopBinding {
            target: self.declare_pattern(pattern, Local::Immutable)?,
            text,
            first_slot,
        }))
    }
}

/// Flattens `pairs` into a sequence of their elements.
fn flatten_pairs(pairs: &[(Expr, Expr)]) -> impl Iterator<Item = &Expr> {
    pairs.iter().flat_map(|(first, second)| [first, second])
}
