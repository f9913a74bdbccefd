//! Skips a property with an unsupported construct, so that the rest of its file is parsed.

use super::parser::{ParseResult, Parser};
use super::token::Kind;
use super::tree::{Expr, ExprKind};
use crate::diagnostic::Diagnostic;

const UNSUPPORTED_SUFFIX: &str = " is not supported";

/// The error for a `construct` of PRISM that is not implemented.
pub fn make_unsupported_error(construct: &str) -> Diagnostic {
    Diagnostic::new(format!("{construct}{UNSUPPORTED_SUFFIX}"))
}

/// Whether `error` is a result of [`make_unsupported_error`].
pub fn is_unsupported_error(error: &Diagnostic) -> bool {
    error.message.ends_with(UNSUPPORTED_SUFFIX)
}

impl Parser<'_> {
    /// Parses the expression of a property. If it has an unsupported construct and balanced
    /// brackets, the result is [`ExprKind::Unsupported`].
    pub fn parse_or_skip_property(&mut self) -> ParseResult<Expr> {
        let (start_position, start_span) = (self.position, self.peek_token(0).span);
        let error = match self.parse_expression() {
            Err(error) if is_unsupported_error(&error) => error,
            result => return result,
        };
        self.position = start_position;
        let Some(token_count) = self.count_property_tokens() else { return Err(error) };
        self.position += token_count;
        Ok(Expr {
            kind: ExprKind::Unsupported(Box::new(error)),
            span: self.extend_span(start_span),
        })
    }

    /// The number of tokens of the property that starts at the current token, or `None` if its
    /// brackets are unbalanced. The semicolon is optional, so a property also ends where one operand
    /// follows another outside all brackets.
    fn count_property_tokens(&self) -> Option<usize> {
        use Kind::{CloseRound, CloseSquare, Name, Not, Number, OpenRound, QuotedName};
        let (mut depth, mut token_count) = (0usize, 0);
        loop {
            let kind = self.peek_kind(token_count);
            match kind {
                OpenRound | Kind::OpenSquare | Kind::OpenCurly => depth += 1,
                CloseRound | CloseSquare | Kind::CloseCurly => depth = depth.checked_sub(1)?,
                Kind::Semicolon | Kind::End => return (depth == 0).then_some(token_count),
                _ => {}
            }
            token_count += 1;
            let is_operand_end =
                matches!(kind, CloseRound | CloseSquare | Name | Number | QuotedName);
            let is_next_operand = match self.peek_kind(token_count) {
                Name | Number | QuotedName | Not => true,
                OpenRound => kind != Name,
                _ => false,
            };
            if depth == 0 && is_operand_end && is_next_operand {
                return Some(token_count);
            }
        }
    }
}
