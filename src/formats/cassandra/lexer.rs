//! Splits a Cassandra file into tokens and colons.

use crate::diagnostic::Diagnostic;
use crate::formats::number_literals::looks_like_a_number;
use crate::formats::text::{Text, quote_excerpt};

const KEYWORDS: [&str; 9] =
    ["T", "O", "R", "discount", "values", "states", "actions", "observations", "start"];

/// The remaining tokens. At the end of the file the next token is empty.
#[derive(Clone)]
pub struct Lexer<'a> {
    text: Text<'a>,
    next: &'a str,
    rest: &'a str,
}

impl<'a> Lexer<'a> {
    pub fn new(text: Text<'a>) -> Lexer<'a> {
        let mut tokens = Lexer { text, next: "", rest: text.source };
        tokens.take();
        tokens
    }

    pub fn peek(&self) -> &'a str {
        self.next
    }

    pub fn take(&mut self) -> &'a str {
        let mut rest = self.rest.trim_start();
        while rest.starts_with('#') {
            rest = rest
                .trim_start_matches(|character| character != '\n' && character != '\r')
                .trim_start();
        }
        let ends_a_word =
            |character: char| character.is_whitespace() || character == ':' || character == '#';
        let token = &rest[..rest.find(ends_a_word).map_or(rest.len(), |end| end.max(1))];
        let length = if self.next == ":" { get_field_length(token) } else { token.len() };
        let (token, rest) = rest.split_at(length);
        self.rest = rest;
        std::mem::replace(&mut self.next, if token.is_empty() { self.text.end() } else { token })
    }

    /// Takes the next token. A lone sign is joined to the number after it.
    pub fn take_number(&mut self) -> &'a str {
        let token = self.take();
        if !["+", "-"].contains(&token) || !looks_like_a_number(self.next) {
            return token;
        }
        let number = self.take();
        &self.text.source[self.text.span(token).extend_to(self.text.span(number)).range()]
    }

    /// Returns the remaining tokens, with signs joined to their numbers.
    pub fn into_tokens(mut self) -> impl Iterator<Item = &'a str> {
        std::iter::from_fn(move || Some(self.take_number()).filter(|token| !token.is_empty()))
    }

    /// Takes the next token if it equals `token`.
    pub fn accept(&mut self, token: &str) -> bool {
        let found = self.next == token;
        if found {
            self.take();
        }
        found
    }

    pub fn expect_colon(&mut self) -> Result<(), Diagnostic> {
        if self.accept(":") { Ok(()) } else { Err(self.make_expected_error("a colon")) }
    }

    /// Creates the error that the next token is not `expected`.
    pub fn make_expected_error(&self, expected: &str) -> Diagnostic {
        self.text.make_error(
            self.next,
            format!("expected {expected}, found {}", quote_excerpt(self.next)),
        )
    }

    /// Whether the file ends here, or its next entry begins. A keyword is a valid name elsewhere.
    pub fn is_at_entry_end(&self) -> bool {
        if !KEYWORDS.contains(&self.next) {
            return self.next.is_empty();
        }
        let mut lookahead = self.clone();
        if lookahead.take() == "start" && ["include", "exclude"].contains(&lookahead.next) {
            lookahead.take();
        }
        lookahead.next == ":"
    }

    /// Takes the tokens up to the end of the entry.
    pub fn take_list(&mut self) -> Result<Vec<&'a str>, Diagnostic> {
        let mut list: Vec<&str> = Vec::new();
        while !self.is_at_entry_end() {
            let token = self.take();
            if token == ":" {
                return Err(self.make_keyword_error(list.last().unwrap_or(&token)));
            }
            list.push(token);
        }
        Ok(list)
    }

    pub fn make_keyword_error(&self, token: &str) -> Diagnostic {
        let diagnostic = self
            .text
            .make_error(token, format!("{} does not begin an entry", quote_excerpt(token)));
        diagnostic
            .with_help(format!("an entry begins with a colon after one of {}", KEYWORDS.join(", ")))
    }
}

/// Returns the length of the field that begins `token`. A number may follow a wildcard directly,
/// and a signed number may follow an index, as in `*-5` and `0-5`.
fn get_field_length(token: &str) -> usize {
    let index_length = token.bytes().take_while(u8::is_ascii_digit).count();
    let length = if token.starts_with('*') { 1 } else { index_length };
    let rest = &token[length..];
    let is_separate = token.starts_with('*') || (length > 0 && rest.starts_with(['+', '-']));
    let is_number = looks_like_a_number(rest) || ["+", "-"].contains(&rest);
    if is_separate && is_number { length } else { token.len() }
}
