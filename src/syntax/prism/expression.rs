//! Parses PRISM expressions by precedence climbing.

use super::parser::{ParseResult, Parser};
use super::token::Kind;
use super::tree::{BinaryOperator, Expr, ExprKind, Type};
use crate::diagnostic::Diagnostic;
use crate::math::Relation;
use crate::syntax::tree::{Connective, Operator};

/// The maximum nesting depth of an expression, which bounds stack usage.
const MAX_DEPTH: u32 = 300;
/// The built-in functions. Any other name before `(` ends a step bound, as in `F<=k (x=1)`.
const FUNCTION_NAMES: [&str; 8] = ["min", "max", "floor", "ceil", "round", "pow", "mod", "log"];

const NOT_PRECEDENCE: u8 = 5;
const SUM_PRECEDENCE: u8 = 8;
const NEGATION_PRECEDENCE: u8 = 11;

/// The binary operator that `kind` denotes, with its precedence. A greater one binds more tightly.
pub fn get_binary_operator(kind: Kind) -> Option<(BinaryOperator, u8)> {
    Some(match kind {
        Kind::Implies => (BinaryOperator::Logic(Connective::Implies), 1),
        Kind::Iff => (BinaryOperator::Iff, 2),
        Kind::Or => (BinaryOperator::Logic(Connective::Or), 3),
        Kind::And => (BinaryOperator::Logic(Connective::And), 4),
        Kind::Equal => (BinaryOperator::Relation(Relation::Equal), 6),
        Kind::Unequal => (BinaryOperator::Relation(Relation::Unequal), 6),
        Kind::Less => (BinaryOperator::Relation(Relation::Less), 7),
        Kind::AtMost => (BinaryOperator::Relation(Relation::AtMost), 7),
        Kind::Greater => (BinaryOperator::Relation(Relation::Greater), 7),
        Kind::AtLeast => (BinaryOperator::Relation(Relation::AtLeast), 7),
        Kind::Plus => (BinaryOperator::Arithmetic(Operator::Add), SUM_PRECEDENCE),
        Kind::Minus => (BinaryOperator::Arithmetic(Operator::Subtract), SUM_PRECEDENCE),
        Kind::Times => (BinaryOperator::Arithmetic(Operator::Multiply), 9),
        Kind::Divide => (BinaryOperator::Arithmetic(Operator::Divide), 9),
        Kind::Power => (BinaryOperator::Arithmetic(Operator::Power), 10),
        _ => return None,
    })
}

impl Parser<'_> {
    pub fn parse_expression(&mut self) -> ParseResult<Expr> {
        let first = self.parse_binary(0)?;
        if self.peek_kind(0) != Kind::Question {
            return Ok(first);
        }
        let (start, mut operands) = (first.span, vec![first]);
        while self.accept_token(Kind::Question) {
            operands.push(self.parse_nested(Self::parse_expression)?);
            self.expect_token(Kind::Colon, "the `:` of a conditional")?;
            operands.push(self.parse_binary(0)?);
        }
        Ok(Expr { kind: ExprKind::Conditional(operands), span: self.extend_span(start) })
    }

    /// Parses an arithmetic expression, which ends before any comparison.
    pub fn parse_sum(&mut self) -> ParseResult<Expr> {
        self.parse_binary(SUM_PRECEDENCE)
    }

    /// Calls `parse` one nesting level deeper.
    fn parse_nested(
        &mut self,
        parse: impl FnOnce(&mut Self) -> ParseResult<Expr>,
    ) -> ParseResult<Expr> {
        if self.depth == MAX_DEPTH {
            return Err(
                self.make_error(format!("this is nested more than {MAX_DEPTH} levels deep"))
            );
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Parses an expression whose binary operators have at least `min_precedence`.
    fn parse_binary(&mut self, min_precedence: u8) -> ParseResult<Expr> {
        self.parse_nested(|parser| {
            let mut left = parser.parse_unary()?;
            while let Some((_, precedence)) = get_binary_operator(parser.peek_kind(0))
                && precedence >= min_precedence
            {
                left = parser.parse_chain(left, precedence)?;
            }
            Ok(left)
        })
    }

    /// Parses the operators of exactly this `precedence` that follow `first`, with their operands.
    fn parse_chain(&mut self, first: Expr, precedence: u8) -> ParseResult<Expr> {
        let mut rest = Vec::new();
        while let Some((operator, next_precedence)) = get_binary_operator(self.peek_kind(0))
            && next_precedence == precedence
        {
            self.take_token();
            let is_right_associative = operator == BinaryOperator::Arithmetic(Operator::Power);
            rest.push((operator, self.parse_binary(precedence + u8::from(!is_right_associative))?));
        }
        let span = self.extend_span(first.span);
        Ok(Expr { kind: ExprKind::Chain(Box::new(first), rest), span })
    }

    fn parse_unary(&mut self) -> ParseResult<Expr> {
        let start = self.peek_token(0).span;
        let kind = if self.accept_token(Kind::Minus) {
            ExprKind::Negate(Box::new(self.parse_binary(NEGATION_PRECEDENCE)?))
        } else if self.accept_token(Kind::Not) {
            ExprKind::Not(Box::new(self.parse_binary(NOT_PRECEDENCE)?))
        } else if self.accept_token(Kind::OpenRound) {
            let inner = self.parse_expression()?;
            self.reject_temporal_operator(&["U", "W", "R"])?;
            self.expect_token(Kind::CloseRound, "`)`")?;
            inner.kind
        } else {
            self.parse_primary()?
        };
        Ok(Expr { kind, span: self.extend_span(start) })
    }

    #[inline(never)]
    fn parse_primary(&mut self) -> ParseResult<ExprKind> {
        if self.is_property
            && let Some(kind) = self.parse_property_operator()?
        {
            return Ok(kind);
        }
        let (text, is_call) = (self.peek_text(0), self.peek_kind(1) == Kind::OpenRound);
        match self.peek_kind(0) {
            Kind::Number => self.parse_number(),
            Kind::QuotedName => Ok(ExprKind::QuotedName(self.parse_quoted_name()?.text)),
            Kind::Name if matches!(text, "true" | "false") => {
                Ok(ExprKind::Bool(self.take_token().text == "true"))
            }
            Kind::Name if is_call && (text == "func" || FUNCTION_NAMES.contains(&text)) => {
                self.parse_call()
            }
            Kind::Name if is_call && !self.is_property && self.is_at_identifier() => {
                Err(self.make_unsupported_error(&format!("the function `{text}`")))
            }
            Kind::Name if self.peek_kind(1) == Kind::Prime => Err(self
                .make_unsupported_error("a primed variable inside an expression")
                .with_help(
                    "an update is written `(x'=e) & (y'=f)`, with each assignment in parentheses",
                )),
            _ => Ok(ExprKind::Name(self.parse_identifier("an expression")?.text)),
        }
    }

    fn parse_number(&mut self) -> ParseResult<ExprKind> {
        let token = self.take_token();
        let value = token.text.parse().map_err(|error| {
            Diagnostic::new(format!("invalid number: {error}")).with_span(token.span)
        })?;
        let is_integer = token.text.bytes().all(|byte| byte.is_ascii_digit());
        Ok(ExprKind::Number(value, if is_integer { Type::Int } else { Type::Double }))
    }

    /// Parses `name(arguments)`, or the legacy form `func(name, arguments)`.
    fn parse_call(&mut self) -> ParseResult<ExprKind> {
        let mut function = self.take_token();
        self.expect_token(Kind::OpenRound, "`(`")?;
        if function.text == "func" {
            function = self.take_token();
            self.expect_token(Kind::Comma, "`,`")?;
        }
        let arguments = self.parse_separated(Kind::Comma, Self::parse_expression)?;
        self.expect_token(Kind::CloseRound, "`,` or `)`")?;
        Ok(ExprKind::Call(function, arguments))
    }
}
