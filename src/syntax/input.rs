//! The stream of tokens, the rules for line breaks, and the parsers that all others are made of.

use smallvec::SmallVec;
use winnow::combinator::{opt, repeat, terminated};
use winnow::error::ParserError;
use winnow::prelude::*;
use winnow::stream::{Stateful, TokenSlice};
use winnow::token::any;

use super::token::{Kind, Token, normalize_unicode};
use super::tree::Name;
use crate::diagnostic::{Diagnostic, Span};

/// How deep brackets, blocks and prefix operators may nest.
const MAX_NESTING: usize = 100;

/// The fix for `0,5`.
pub const DECIMAL_COMMA_HELP: &str = "a decimal comma is not supported: write 0.5, not 0,5";

/// Parser state other than the position in the token stream.
#[derive(Debug)]
pub struct State<'a> {
    text: &'a str,
    tokens: &'a [Token],
    depth: usize,
    /// The number of remaining tokens when the latest block closed.
    remaining_after_block: Option<usize>,
    /// Whether line breaks are ignored.
    pub in_brackets: bool,
}

/// The remaining tokens. The last is [`Kind::End`].
pub type Input<'a> = Stateful<TokenSlice<'a, Token>, State<'a>>;

/// Why a parser stopped.
#[derive(Debug)]
pub enum ParseError {
    /// Recoverable: another alternative may match.
    Backtrack,
    /// Unrecoverable.
    Diagnostic(Box<Diagnostic>),
}

/// The result of a parser.
pub type ParseResult<T> = Result<T, ParseError>;

impl From<Diagnostic> for ParseError {
    fn from(diagnostic: Diagnostic) -> ParseError {
        ParseError::Diagnostic(Box::new(diagnostic))
    }
}

impl<'a> ParserError<Input<'a>> for ParseError {
    type Inner = ParseError;

    fn from_input(_: &Input<'a>) -> ParseError {
        ParseError::Backtrack
    }

    fn is_backtrack(&self) -> bool {
        matches!(self, ParseError::Backtrack)
    }

    fn into_inner(self) -> Result<ParseError, ParseError> {
        Ok(self)
    }
}

/// Runs a parser on the tokens of a text.
pub fn run_parser<T>(
    tokens: &[Token],
    text: &str,
    parser: impl FnOnce(&mut Input<'_>) -> ParseResult<T>,
) -> Result<T, Diagnostic> {
    let state = State { text, tokens, depth: 0, remaining_after_block: None, in_brackets: false };
    let mut input = Input { input: TokenSlice::new(tokens), state };
    parser(&mut input).map_err(|failure| match failure {
        ParseError::Diagnostic(diagnostic) => *diagnostic,
        ParseError::Backtrack => make_unexpected_error(&input, "something else"),
    })
}

/// Returns the token `offset` positions ahead, or the final token.
pub fn peek_token(input: &Input<'_>, offset: usize) -> Token {
    let tokens = input.state.tokens;
    *input.input.get(offset).unwrap_or(&tokens[tokens.len() - 1])
}

/// Returns the tokens before the current position.
pub fn get_consumed_tokens<'a>(input: &Input<'a>) -> &'a [Token] {
    &input.state.tokens[..input.state.tokens.len() - input.input.len()]
}

/// Returns the span from `start` to the last consumed token.
pub fn get_span_since(input: &Input<'_>, start: Span) -> Span {
    get_consumed_tokens(input).last().map_or(start, |last| start.extend_to(last.span))
}

/// Returns the source text of `token`.
pub fn get_token_text<'a>(input: &Input<'a>, token: Token) -> &'a str {
    &input.state.text[token.span.range()]
}

/// The kind of the next token, or [`Kind::LineBreak`] if a significant one precedes it.
pub fn peek_kind(input: &Input<'_>) -> Kind {
    let next = peek_token(input, 0);
    if next.starts_line && !input.state.in_brackets { Kind::LineBreak } else { next.kind }
}

/// Reads any token.
pub fn advance(input: &mut Input<'_>) -> ParseResult<Token> {
    any.map(|token: &Token| *token).parse_next(input)
}

/// Reads a token of `kind`, on any line.
pub fn token<'a>(kind: Kind) -> impl Parser<Input<'a>, Token, ParseError> {
    advance.verify(move |token| token.kind == kind)
}

/// Reads a token of `kind` if one is next.
pub fn accept(input: &mut Input<'_>, kind: Kind) -> ParseResult<bool> {
    Ok(opt(token(kind)).parse_next(input)?.is_some())
}

/// Reads a token of `kind`. `expected` describes it in the error message.
pub fn expect(input: &mut Input<'_>, kind: Kind, expected: &str) -> ParseResult<Token> {
    if let Some(found) = opt(token(kind)).parse_next(input)? {
        return Ok(found);
    }
    // Report the incomplete statement, not the one on the next line.
    if kind != Kind::End {
        require_same_line(input, expected)?;
    }
    Err(make_unexpected_error(input, expected).into())
}

/// Reads a name.
pub fn parse_name(input: &mut Input<'_>) -> ParseResult<Name> {
    let token = expect(input, Kind::Name, "a name")?;
    Ok(Name { text: normalize_unicode(get_token_text(input, token)), span: token.span })
}

/// Increments the nesting depth, until the enclosing [`parse_nested`] ends.
pub fn increment_depth(input: &mut Input<'_>) -> ParseResult<()> {
    input.state.depth += 1;
    if input.state.depth <= MAX_NESTING {
        return Ok(());
    }
    let diagnostic = Diagnostic::new(format!("this is nested more than {MAX_NESTING} levels deep"));
    Err(diagnostic
        .with_span(peek_token(input, 0).span)
        .with_help("name a part of it with `let`")
        .into())
}

/// Runs a parser one level deeper.
pub fn parse_nested<'a, T>(
    input: &mut Input<'a>,
    parser: impl FnOnce(&mut Input<'a>) -> ParseResult<T>,
) -> ParseResult<T> {
    let depth = input.state.depth;
    increment_depth(input)?;
    let parsed = parser(input);
    input.state.depth = depth;
    parsed
}

/// Reads the opening bracket that is next, its contents and the closing one.
pub fn parse_bracketed<'a, T>(
    input: &mut Input<'a>,
    contents: impl FnOnce(&mut Input<'a>) -> ParseResult<T>,
) -> ParseResult<T> {
    let (close, expected) = match advance(input)?.kind {
        Kind::OpenRound => (Kind::CloseRound, "`,` or `)`"),
        Kind::OpenSquare => (Kind::CloseSquare, "`,` or `]`"),
        _ => (Kind::CloseCurly, "`,` or `}`"),
    };
    let outside = std::mem::replace(&mut input.state.in_brackets, true);
    let parsed = contents(input)?;
    input.state.in_brackets = outside;
    expect(input, close, expected)?;
    Ok(parsed)
}

/// Whether a closing bracket, or the end, is next.
pub fn is_at_closing_bracket(input: &Input<'_>) -> bool {
    use Kind::{CloseCurly, CloseRound, CloseSquare, End};
    matches!(peek_token(input, 0).kind, CloseRound | CloseSquare | CloseCurly | End)
}

/// Reads comma-separated items, with an optional trailing comma, up to a closing bracket.
pub fn comma_separated<'a, T>(
    input: &mut Input<'a>,
    mut item: impl FnMut(&mut Input<'a>) -> ParseResult<T>,
) -> ParseResult<Vec<T>> {
    // Most lists are short, and a large table has many: each is allocated at its exact length.
    let mut items = SmallVec::<[T; 4]>::new();
    while !is_at_closing_bracket(input) {
        items.push(item(input)?);
        if !accept(input, Kind::Comma)? {
            break;
        }
    }
    Ok(if items.spilled() { items.into_vec() } else { to_exact_vec(items) })
}

fn to_exact_vec<T>(items: SmallVec<[T; 4]>) -> Vec<T> {
    let mut vector = Vec::with_capacity(items.len());
    vector.extend(items);
    vector
}

/// Reads statements up to the end of their block or of the file.
pub fn parse_statements<'a, T>(
    input: &mut Input<'a>,
    mut statement: impl FnMut(&mut Input<'a>) -> ParseResult<T>,
) -> ParseResult<Vec<T>> {
    let semicolons = || repeat::<_, _, (), _, _>(0.., token(Kind::Semicolon));
    let ended = |input: &mut Input<'a>| {
        if is_at_closing_bracket(input) {
            return Err(ParseError::Backtrack);
        }
        let parsed = statement(input)?;
        match peek_kind(input) {
            Kind::LineBreak | Kind::Semicolon | Kind::CloseCurly => Ok(parsed),
            _ if input.state.remaining_after_block == Some(input.input.len()) => Ok(parsed),
            _ => Err(make_unexpected_error(input, "the end of the statement").into()),
        }
    };
    semicolons().parse_next(input)?;
    repeat(0.., terminated(ended, semicolons())).parse_next(input)
}

/// Reads `{`, statements and `}`.
pub fn parse_block<'a, T>(
    input: &mut Input<'a>,
    statement: impl FnMut(&mut Input<'a>) -> ParseResult<T>,
) -> ParseResult<Vec<T>> {
    expect(input, Kind::OpenCurly, "`{`")?;
    let parsed = parse_nested(input, |input| parse_statements(input, statement))?;
    expect(input, Kind::CloseCurly, "`}`")?;
    input.state.remaining_after_block = Some(input.input.len());
    Ok(parsed)
}

/// Returns an error if a line break separates the last token from the `expected` syntax.
pub fn require_same_line(input: &Input<'_>, expected: &str) -> ParseResult<()> {
    match get_consumed_tokens(input).last() {
        Some(&last) if peek_kind(input) == Kind::LineBreak => {
            let message = format!("expected {expected} after `{}`", get_token_text(input, last));
            Err(Diagnostic::new(message).with_span(last.span).into())
        }
        _ => Ok(()),
    }
}

/// Returns the span of `tokens` if they have the form `0,5`.
pub fn find_decimal_comma(tokens: &[Token]) -> Option<Span> {
    let [integer, comma, fraction] = tokens else { return None };
    let is_match =
        [integer.kind, comma.kind, fraction.kind] == [Kind::Number, Kind::Comma, Kind::Number];
    (is_match && integer.span.end + 1 == fraction.span.start)
        .then(|| integer.span.extend_to(fraction.span))
}

/// Creates the error that the next token is not `expected`.
#[cold]
pub fn make_unexpected_error(input: &Input<'_>, expected: &str) -> Diagnostic {
    let (next, read) = (peek_token(input, 0), get_consumed_tokens(input));
    let nearby_tokens = &input.state.tokens[read.len().saturating_sub(3)..];
    if let Some(span) = nearby_tokens.windows(3).take(3).find_map(find_decimal_comma) {
        let diagnostic =
            Diagnostic::new(format!("expected {expected}, near what looks like a decimal comma"));
        return diagnostic.with_span(span).with_help(DECIMAL_COMMA_HELP);
    }
    let found = match next.kind {
        Kind::End => "the end of the input".to_owned(),
        _ => format!("`{:.40}`", get_token_text(input, next)),
    };
    let diagnostic =
        Diagnostic::new(format!("expected {expected}, found {found}")).with_span(next.span);
    match (read.last().map(|last| last.kind), next.kind) {
        (Some(Kind::Times), Kind::Times) => diagnostic.with_help("write a power with `^`"),
        (Some(Kind::Over), Kind::Over) | (_, Kind::Over) => {
            diagnostic.with_help("a comment starts with `#`")
        }
        (_, Kind::Assign) => diagnostic.with_help("`==` compares, and `=` assigns a variable"),
        (Some(Kind::Number | Kind::CloseRound), Kind::Name | Kind::OpenRound)
            if !next.starts_line =>
        {
            diagnostic
                .with_help("multiplication requires `*`, and two statements on a line require `;`")
        }
        (
            _,
            Kind::And
            | Kind::Or
            | Kind::Implies
            | Kind::Plus
            | Kind::Minus
            | Kind::Times
            | Kind::Equal
            | Kind::Rounds,
        ) if next.starts_line => diagnostic.with_help(
            "to continue an expression on the next line, end the previous line with the \
                 operator",
        ),
        _ => diagnostic,
    }
}
