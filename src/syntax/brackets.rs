//! Pairs the brackets before parsing, so that an unclosed one is reported where it opens.

use super::token::{Kind, Token};
use crate::diagnostic::Diagnostic;

/// Returns the matching closing bracket, if `kind` is an opening bracket.
pub fn get_closing_bracket(kind: Kind) -> Option<Kind> {
    match kind {
        Kind::OpenRound => Some(Kind::CloseRound),
        Kind::OpenSquare => Some(Kind::CloseSquare),
        Kind::OpenCurly => Some(Kind::CloseCurly),
        _ => None,
    }
}

/// Checks that the brackets in `tokens` are balanced.
pub fn check(tokens: &[Token], text: &str) -> Result<(), Diagnostic> {
    let get_text = |token: &Token| &text[token.span.range()];
    let unclosed = |token| {
        Diagnostic::new(format!("this `{}` is never closed", get_text(token))).with_span(token.span)
    };
    let mut open: Vec<usize> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if get_closing_bracket(token.kind).is_some() {
            open.push(index);
        } else if matches!(token.kind, Kind::CloseRound | Kind::CloseSquare | Kind::CloseCurly) {
            let matches_opener =
                |opener: &usize| get_closing_bracket(tokens[*opener].kind) == Some(token.kind);
            match open.pop() {
                Some(last)
                    if matches_opener(&last) || closes_interval(&tokens[..last], token, text) => {}
                Some(last)
                    if tokens[last].kind != Kind::OpenCurly || open.iter().any(matches_opener) =>
                {
                    let note = format!("a `{}` comes first", get_text(token));
                    return Err(unclosed(&tokens[last]).with_note(note));
                }
                _ => {
                    return Err(Diagnostic::new(format!(
                        "this `{}` has no matching opening bracket",
                        get_text(token)
                    ))
                    .with_span(token.span));
                }
            }
        }
    }
    let Some(&last) = open.last() else { return Ok(()) };
    Err(unclosed(find_unclosed_by_indent(tokens, last, text).unwrap_or(&tokens[last])))
}

/// A `{` that lacks its `}` takes that of the block around it, which is then left open. This is the
/// first `{` inside the `outer` bracket whose `}` opens a line that is less indented than its own.
fn find_unclosed_by_indent<'t>(tokens: &'t [Token], outer: usize, text: &str) -> Option<&'t Token> {
    let (mut open, mut indent) = (Vec::new(), 0);
    for (index, token) in tokens.iter().enumerate() {
        if token.starts_line {
            let before = text[..token.span.start as usize].chars().rev();
            indent = before.take_while(|&character| matches!(character, ' ' | '\t')).count();
        }
        match token.kind {
            _ if index <= outer => {}
            Kind::OpenCurly => open.push((token, indent)),
            Kind::CloseCurly => {
                let (opener, opening_indent) = open.pop()?;
                if token.starts_line && indent < opening_indent {
                    return Some(opener);
                }
            }
            _ => {}
        }
    }
    None
}

/// The interval of `param p in [0, 1)` may mix its brackets.
fn closes_interval(before: &[Token], closer: &Token, text: &str) -> bool {
    let [names @ .., Token { kind: Kind::In, .. }] = before else { return false };
    let mut names =
        names.iter().rev().take_while(|token| matches!(token.kind, Kind::Name | Kind::Comma));
    closer.kind != Kind::CloseCurly && names.any(|token| &text[token.span.range()] == "param")
}
