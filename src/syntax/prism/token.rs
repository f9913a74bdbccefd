//! The tokens of the PRISM language.

use logos::Logos;

use crate::diagnostic::{Diagnostic, Span};

/// The kind of a token. Keywords are lexed as names.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[\s\u{200b}\u{feff}]+")]
#[logos(skip(r"//[^\n\r]*", allow_greedy = true))]
#[rustfmt::skip]
pub enum Kind {
    #[regex("[A-Za-z_][A-Za-z0-9_]*")] Name,
    #[regex(r"([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]+)?")] Number,
    #[regex(r#"["“”][^"“”\n\r]*["“”]"#)] QuotedName,
    #[token("=")] Equal,
    #[token("!=")] Unequal,
    #[token("<")] Less,
    #[token("<=")] AtMost,
    #[token(">")] Greater,
    #[token(">=")] AtLeast,
    #[token("!")] Not,
    #[token("&")] And,
    #[token("|")] Or,
    #[token("=>")] Implies,
    #[token("<=>")] Iff,
    #[token("+")] Plus,
    #[regex("[-−]")] Minus,
    #[token("*")] Times,
    #[token("/")] Divide,
    #[token("^")] Power,
    #[token("?")] Question,
    #[token("..")] Range,
    #[token("->")] Arrow,
    #[regex("['’′]")] Prime,
    #[token(":")] Colon,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token("(")] OpenRound,
    #[token(")")] CloseRound,
    #[token("[")] OpenSquare,
    #[token("]")] CloseSquare,
    #[token("{")] OpenCurly,
    #[token("}")] CloseCurly,
    End,
}

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

/// The tokens of `text`, followed by one [`Kind::End`].
pub fn tokenize(text: &str, file: u32) -> Result<Vec<Token>, Diagnostic> {
    let mut tokens = Vec::new();
    for (kind, range) in Kind::lexer(text).spanned() {
        let span = Span { file, start: range.start as u32, end: range.end as u32 };
        let Ok(kind) = kind else {
            let character = text[range.start..].chars().next().unwrap_or_default();
            let message = match character {
                '"' | '“' | '”' => {
                    "this quoted name has no closing quote on its line".to_owned()
                }
                _ => format!("unexpected character `{}`", character.escape_debug()),
            };
            let end = span.start + character.len_utf8() as u32;
            return Err(Diagnostic::new(message).with_span(Span { end, ..span }));
        };
        tokens.push(Token { kind, span });
    }
    let end = tokens.last().map_or(0, |token| token.span.end);
    tokens.push(Token { kind: Kind::End, span: Span { file, start: end, end } });
    Ok(tokens)
}
