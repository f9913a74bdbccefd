//! The lexer. It also accepts the Unicode variants of operators that text copied from a PDF has.

use std::ops::Range;

use logos::{Lexer, Logos};
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::{Diagnostic, Span};

/// The kind of a token. Statement keywords are lexed as names.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\x0c\u{a0}\u{2000}-\u{200b}\u{202f}\u{205f}\u{2060}\u{3000}\u{feff}]+")]
#[logos(skip(r"#[^\n\r\u{2028}\u{2029}]*", allow_greedy = true))]
#[rustfmt::skip]
pub enum Kind {
    #[regex(r"[\n\r\u{2028}\u{2029}]")] LineBreak,
    // Unicode counts the middle dot as part of a name, but `γ·x` is a product.
    #[regex(r"[\p{XID_Start}_][[\p{XID_Continue}₀-₉]--[\u{b7}\u{387}]]*")] Name,
    #[regex(r"([0-9]+(\.[0-9]+)?|\.[0-9]+)([eE][-+−–]?[0-9]+)?")] Number,
    #[regex(r#"["“”„]"#, lex_string_literal)] Text,
    #[token("true")] True,
    #[token("false")] False,
    #[token("if")] If,
    #[token("then")] Then,
    #[token("else")] Else,
    #[token("for")] For,
    #[token("in")] #[token("∈")] In,
    #[token("implies")] Implies,
    #[token("or")] Or,
    #[token("and")] And,
    #[token("not")] Not,
    #[token("==")] Equal,
    #[token("!=")] #[token("≠")] #[token("=\u{338}")] Unequal,
    #[token("<")] Less,
    #[token("<=")] #[regex("[≤⩽]")] AtMost,
    #[token(">")] Greater,
    #[token(">=")] #[regex("[≥⩾]")] AtLeast,
    #[token("~=")] #[token("≈")] Rounds,
    #[token("..")] Range,
    #[token("+")] Plus,
    #[regex("[-−–]")] Minus,
    #[regex("[*×·⋅∗]")] Times,
    #[regex("[/÷∕⁄]")] Over,
    #[token("%")] Modulo,
    #[token("^")] Power,
    #[token("=")] Assign,
    #[token("+=")] Increase,
    #[regex("[-−–]=")] Decrease,
    #[regex("[~∼]")] Draw,
    #[regex("[-−–]>|→")] Arrow,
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

/// A token, and whether it is the first on its line.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub starts_line: bool,
    pub span: Span,
}

/// Consumes a string literal through its closing quote. Curly quotes may nest.
fn lex_string_literal(lexer: &mut Lexer<'_, Kind>) -> bool {
    let (mut characters, mut nested) = (lexer.remainder().char_indices(), 0);
    while let Some((offset, character)) = characters.next() {
        match character {
            '\n' | '\r' => break,
            '\\' if lexer.remainder()[offset + 1..].starts_with(['"', '\\']) => {
                characters.next();
            }
            '“' if lexer.slice() != "„" => nested += 1,
            '”' if nested > 0 => nested -= 1,
            '"' | '“' | '”' => {
                lexer.bump(offset + character.len_utf8());
                return true;
            }
            _ => {}
        }
    }
    false
}

/// Returns the tokens in the `ranges` of `text`, followed by [`Kind::End`].
pub fn tokenize(
    text: &str,
    ranges: impl IntoIterator<Item = Range<usize>>,
    file: u32,
) -> Result<Vec<Token>, Diagnostic> {
    let mut tokens = Vec::new();
    for range in ranges {
        let mut starts_line = true;
        for (kind, Range { start, end }) in Kind::lexer(&text[range.clone()]).spanned() {
            let (start, end) = (range.start + start, range.start + end);
            let span = Span { file, start: start as u32, end: end as u32 };
            match kind {
                Ok(Kind::LineBreak) => starts_line = true,
                Ok(kind) => {
                    tokens.push(Token { kind, starts_line, span });
                    starts_line = false;
                }
                Err(()) => return Err(make_character_error(&text[start..], span)),
            }
        }
    }
    let end = tokens.last().map_or(0, |last| last.span.end);
    tokens.push(Token { kind: Kind::End, starts_line: true, span: Span { file, start: end, end } });
    Ok(tokens)
}

fn make_character_error(rest: &str, span: Span) -> Diagnostic {
    let character = rest.chars().next().unwrap_or_default();
    let span = Span { end: span.start + character.len_utf8() as u32, ..span };
    let diagnostic =
        Diagnostic::new(format!("unexpected character `{}`", character.escape_debug()))
            .with_span(span);
    match character {
        '"' | '“' | '”' | '„' => {
            Diagnostic::new("this string literal is not closed on its line").with_span(span)
        }
        '\'' | '‘' | '’' => diagnostic
            .with_help("string literals use double quotes, and a name cannot contain a prime"),
        '&' | '∧' => diagnostic.with_help("write `and`"),
        '|' | '∨' => diagnostic.with_help("write `or`, or `abs(x)`"),
        '!' | '¬' => diagnostic.with_help("write `not`, or `factorial(n)`"),
        '.' => {
            diagnostic.with_help("a decimal point needs a digit after it, and a range is `1..5`")
        }
        '²' | '³' => diagnostic.with_help("write a power with `^`"),
        '\u{1b}' => {
            diagnostic.with_help("this is a terminal escape sequence; save the file as plain text")
        }
        '∞' => diagnostic.with_help("write `inf`"),
        '\0' | '\u{fffd}' => diagnostic.with_help("save the file as UTF-8 text"),
        _ => diagnostic,
    }
}

/// Normalises the Unicode of a name or a string literal.
pub fn normalize_unicode(text: &str) -> String {
    if text.is_ascii() {
        return text.to_owned();
    }
    let mut plain = String::new();
    for character in text.nfc() {
        match character {
            '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' => plain.push(' '),
            '−' => plain.push('-'),
            '‘' | '’' => plain.push('\''),
            'ﬀ'..='ﬄ' => plain.extend(std::iter::once(character).nfkc()),
            _ => plain.push(character),
        }
    }
    plain
}

/// Returns the unescaped contents of a [`Kind::Text`] token.
pub fn unquote_string(token: &str) -> String {
    let mut characters = token.chars();
    characters.next();
    characters.next_back();
    let parts: Vec<_> =
        characters.as_str().split(r"\\").map(|part| part.replace("\\\"", "\"")).collect();
    normalize_unicode(&parts.join("\\"))
}
