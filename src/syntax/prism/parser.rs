//! The cursor over the tokens of a PRISM file.

use super::token::{Kind, Token, tokenize};
use crate::diagnostic::{Diagnostic, Span, truncate_text};
use crate::syntax::tree::Name;

/// The keywords that cannot be identifiers. PRISM's one-letter keywords are recognised by their
/// context, since models written for other tools use them as identifiers.
const RESERVED_WORDS: &str = "bool clock const ctmc double dtmc endinit endinvariant endmodule \
    endobservables endrewards endsystem false filter formula func global init int invariant label \
    max mdp min module observable observables pomdp rewards system true";

pub type ParseResult<T> = Result<T, Diagnostic>;

pub struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    /// The index of the current token.
    pub position: usize,
    /// The nesting depth of the current expression.
    pub depth: u32,
    /// Whether the operators of the property language are allowed.
    pub is_property: bool,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, file: u32, is_property: bool) -> ParseResult<Parser<'a>> {
        Ok(Parser { text, tokens: tokenize(text, file)?, position: 0, depth: 0, is_property })
    }

    /// The token at `offset` from the current one, or the end token.
    pub fn peek_token(&self, offset: usize) -> Token {
        self.tokens[(self.position + offset).min(self.tokens.len() - 1)]
    }

    pub fn peek_kind(&self, offset: usize) -> Kind {
        self.peek_token(offset).kind
    }

    pub fn peek_text(&self, offset: usize) -> &'a str {
        &self.text[self.peek_token(offset).span.range()]
    }

    /// Consumes the current token, and returns its text and span.
    pub fn take_token(&mut self) -> Name {
        let name = Name { text: self.peek_text(0).to_owned(), span: self.peek_token(0).span };
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        name
    }

    /// The span from `start` to the end of the last consumed token.
    pub fn extend_span(&self, start: Span) -> Span {
        start.extend_to(self.tokens[self.position - 1].span)
    }

    /// Consumes the current token if it has this `kind`.
    pub fn accept_token(&mut self, kind: Kind) -> bool {
        let is_match = self.peek_kind(0) == kind;
        self.position += usize::from(is_match && kind != Kind::End);
        is_match
    }

    /// Consumes the current token if it is `keyword`.
    pub fn accept_keyword(&mut self, keyword: &str) -> bool {
        self.peek_text(0) == keyword && self.accept_token(Kind::Name)
    }

    pub fn expect_token(&mut self, kind: Kind, expected: &str) -> ParseResult<()> {
        if self.accept_token(kind) { Ok(()) } else { Err(self.make_expected_error(expected)) }
    }

    pub fn expect_keyword(&mut self, keyword: &str) -> ParseResult<()> {
        match self.accept_keyword(keyword) {
            true => Ok(()),
            false => Err(self.make_expected_error(&format!("`{keyword}`"))),
        }
    }

    /// Whether the current token is a name that is not reserved.
    pub fn is_at_identifier(&self) -> bool {
        self.peek_kind(0) == Kind::Name
            && !RESERVED_WORDS.split(' ').any(|word| word == self.peek_text(0))
    }

    /// Parses an identifier. `expected` describes it in the error message.
    pub fn parse_identifier(&mut self, expected: &str) -> ParseResult<Name> {
        match self.is_at_identifier() {
            true => Ok(self.take_token()),
            false => Err(self.make_expected_error(expected)),
        }
    }

    /// Parses a quoted name, and removes its quotes.
    pub fn parse_quoted_name(&mut self) -> ParseResult<Name> {
        if self.peek_kind(0) != Kind::QuotedName {
            return Err(self.make_expected_error("a name in double quotes"));
        }
        let Name { text, span } = self.take_token();
        Ok(Name { text: text.trim_matches(['"', '“', '”']).to_owned(), span })
    }

    /// Parses one or more items with `separator` between them.
    pub fn parse_separated<T>(
        &mut self,
        separator: Kind,
        mut parse_item: impl FnMut(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<Vec<T>> {
        let mut items = vec![parse_item(self)?];
        while self.accept_token(separator) {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    /// An error with `message` at the current token.
    pub fn make_error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).with_span(self.peek_token(0).span)
    }

    /// The error for a `construct` of PRISM, at the current token, that is not implemented.
    pub fn make_unsupported_error(&self, construct: &str) -> Diagnostic {
        super::make_unsupported_error(construct).with_span(self.peek_token(0).span)
    }

    pub fn make_expected_error(&self, expected: &str) -> Diagnostic {
        const MAX_TOKEN_LENGTH: usize = 40;
        let found = match self.peek_kind(0) {
            Kind::End => "the end of the input".to_owned(),
            _ => format!("`{}`", truncate_text(self.peek_text(0), MAX_TOKEN_LENGTH)),
        };
        self.make_error(format!("expected {expected}, found {found}"))
    }
}
