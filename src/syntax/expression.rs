//! Expressions, by precedence climbing.

use winnow::combinator::{alt, preceded, repeat};
use winnow::prelude::*;

use super::input::{
    DECIMAL_COMMA_HELP, Input, ParseResult, accept, advance, comma_separated, expect,
    find_decimal_comma, get_consumed_tokens, get_span_since, get_token_text, increment_depth,
    make_unexpected_error, parse_bracketed, parse_name, parse_nested, peek_kind, peek_token, token,
};
use super::token::{Kind, unquote_string};
use super::tree::{Call, Clause, Connective, Expr, ExprKind, Operator, Pattern};
use crate::diagnostic::Diagnostic;
use crate::math::{Comparator, Rational, Relation};

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Implies,
    Or,
    And,
    Compare,
    Range,
    Sum,
    Product,
    Power,
}

#[derive(Clone, Copy)]
enum Infix {
    Logic(Connective),
    Compare(Comparator),
    Range,
    Arithmetic(Operator),
}

/// The operator that is next, with its level and that of its right operand.
fn peek_infix(input: &Input<'_>) -> Option<(Infix, Level, Level)> {
    let compare = |comparator| (Infix::Compare(comparator), Level::Compare, Level::Range);
    let relation = |relation| compare(Comparator::Relation(relation));
    let sum = |operator| (Infix::Arithmetic(operator), Level::Sum, Level::Product);
    let product = |operator| (Infix::Arithmetic(operator), Level::Product, Level::Power);
    Some(match peek_kind(input) {
        Kind::Implies => (Infix::Logic(Connective::Implies), Level::Implies, Level::Or),
        Kind::Or => (Infix::Logic(Connective::Or), Level::Or, Level::And),
        Kind::And => (Infix::Logic(Connective::And), Level::And, Level::Compare),
        Kind::Equal => relation(Relation::Equal),
        Kind::Unequal => relation(Relation::Unequal),
        Kind::Less => relation(Relation::Less),
        Kind::AtMost => relation(Relation::AtMost),
        Kind::Greater => relation(Relation::Greater),
        Kind::AtLeast => relation(Relation::AtLeast),
        Kind::Rounds => compare(Comparator::Rounds),
        Kind::In => compare(Comparator::In),
        Kind::Not if peek_token(input, 1).kind == Kind::In => compare(Comparator::NotIn),
        Kind::Range => (Infix::Range, Level::Range, Level::Sum),
        Kind::Plus => sum(Operator::Add),
        Kind::Minus => sum(Operator::Subtract),
        Kind::Times => product(Operator::Multiply),
        Kind::Over => product(Operator::Divide),
        Kind::Modulo => product(Operator::Modulo),
        Kind::Power => (Infix::Arithmetic(Operator::Power), Level::Power, Level::Power),
        _ => return None,
    })
}

/// Reads an expression.
pub fn parse_expression(input: &mut Input<'_>) -> ParseResult<Expr> {
    expression_at_level(input, Level::Implies)
}

/// Reads an expression whose operators bind at least as tightly as `min_level`.
pub fn expression_at_level(input: &mut Input<'_>, min_level: Level) -> ParseResult<Expr> {
    parse_nested(input, |input| {
        let start = peek_token(input, 0).span;
        let (mut left, mut chain) = (parse_operand(input)?, None);
        while let Some((operator, level, right_level)) =
            peek_infix(input).filter(|next| next.1 >= min_level)
        {
            let first = advance(input)?;
            if first.kind == Kind::Not {
                advance(input)?;
            }
            let continues = chain.replace(level) == Some(level);
            if continues && level == Level::Range {
                return Err(Diagnostic::new("a range has two endpoints and no step size")
                    .with_span(first.span)
                    .into());
            }
            let kind =
                apply_operator(left, operator, expression_at_level(input, right_level)?, continues);
            left = Expr { kind, span: get_span_since(input, start) };
        }
        Ok(left)
    })
}

/// Applies an operator. If it `continues` the chain on its left, the chain is extended.
fn apply_operator(left: Expr, operator: Infix, right: Expr, continues: bool) -> ExprKind {
    let mut chain = match operator {
        _ if continues => left.kind,
        Infix::Logic(connective) => ExprKind::Logic(connective, vec![left]),
        Infix::Compare(_) => ExprKind::Compare(Box::new(left), Vec::with_capacity(1)),
        Infix::Arithmetic(_) => ExprKind::Arithmetic(Box::new(left), Vec::with_capacity(1)),
        Infix::Range => return ExprKind::Range(Box::new((left, right))),
    };
    match (&mut chain, operator) {
        (ExprKind::Logic(_, operands), _) => operands.push(right),
        (ExprKind::Compare(_, rest), Infix::Compare(comparator)) => rest.push((comparator, right)),
        (ExprKind::Arithmetic(_, rest), Infix::Arithmetic(operator)) => {
            rest.push((operator, right))
        }
        _ => unreachable!("the operators of one level make one kind of chain"),
    }
    chain
}

/// Reads a prefix operator with its operand, or an atom with its indices.
fn parse_operand(input: &mut Input<'_>) -> ParseResult<Expr> {
    let start = peek_token(input, 0).span;
    let mut kind = parse_atom(input)?;
    while peek_kind(input) == Kind::OpenSquare {
        increment_depth(input)?;
        let indexed = Expr { kind, span: get_span_since(input, start) };
        kind = ExprKind::Index(Box::new((indexed, parse_bracketed(input, parse_index)?)));
    }
    Ok(Expr { kind, span: get_span_since(input, start) })
}

fn parse_index(input: &mut Input<'_>) -> ParseResult<Expr> {
    let start = peek_token(input, 0).span;
    let kind = parse_tuple(input)?;
    Ok(Expr { kind, span: get_span_since(input, start) })
}

fn parse_atom(input: &mut Input<'_>) -> ParseResult<ExprKind> {
    let next = peek_token(input, 0);
    let mut parse_operand = |level| advance(input).and_then(|_| expression_at_level(input, level));
    Ok(match next.kind {
        Kind::Minus => ExprKind::Negate(Box::new(parse_operand(Level::Power)?)),
        Kind::Not => ExprKind::Not(Box::new(parse_operand(Level::Compare)?)),
        Kind::If => parse_conditional(input)?,
        Kind::Number => parse_number(input)?,
        Kind::Plus if peek_token(input, 1).kind == Kind::Number => {
            advance(input)?;
            parse_number(input)?
        }
        Kind::True | Kind::False => ExprKind::Bool(advance(input)?.kind == Kind::True),
        Kind::Text => advance(input)
            .map(|text| ExprKind::String(unquote_string(get_token_text(input, text))))?,
        Kind::Name => name_or_call(input)?,
        Kind::OpenRound => parse_bracketed(input, parse_tuple)?,
        Kind::OpenSquare => parse_bracketed(input, parse_list)?,
        Kind::OpenCurly => parse_bracketed(input, parse_table)?,
        _ => return Err(make_unexpected_error(input, "an expression").into()),
    })
}

fn parse_conditional(input: &mut Input<'_>) -> ParseResult<ExprKind> {
    let mut branches = Vec::new();
    while accept(input, Kind::If)? {
        let condition = parse_expression(input)?;
        expect(input, Kind::Then, "`then`")?;
        branches.push((condition, parse_expression(input)?));
        expect(input, Kind::Else, "`else`")?;
    }
    Ok(ExprKind::If(branches, Box::new(parse_expression(input)?)))
}

fn parse_number(input: &mut Input<'_>) -> ParseResult<ExprKind> {
    let token = advance(input)?;
    let (typed, read) = (get_token_text(input, token), get_consumed_tokens(input));
    if matches!(typed.as_bytes(), [b'0', b'0'..=b'9', ..])
        && let Some(span) = find_decimal_comma(&read[read.len().saturating_sub(3)..])
    {
        return Err(Diagnostic::new("this looks like a decimal comma")
            .with_span(span)
            .with_help(DECIMAL_COMMA_HELP)
            .into());
    }
    if let Some(short) = parse_short_decimal(typed) {
        return Ok(short);
    }
    let typed = typed.replace(['−', '–'], "-");
    let value = typed
        .parse::<Rational>()
        .map_err(|error| Diagnostic::new(error.to_string()).with_span(token.span))?;
    let (mantissa, exponent) = typed.split_once(['e', 'E']).unwrap_or((&typed, "0"));
    let decimal_places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    Ok(ExprKind::Number(value, exponent.parse::<i64>().unwrap_or_default() - decimal_places as i64))
}

/// A number with no exponent whose digits fit a machine word, as nearly all do.
fn parse_short_decimal(typed: &str) -> Option<ExprKind> {
    let (integer, fraction) = typed.split_once('.').unwrap_or((typed, ""));
    let append = |accumulator: i64, digit: char| {
        accumulator.checked_mul(10)?.checked_add(digit.to_digit(10)?.into())
    };
    let digits = integer.chars().chain(fraction.chars()).try_fold(0, append)?;
    let scale = 10_i64.checked_pow(fraction.len().try_into().ok()?)?;
    Some(ExprKind::Number(Rational::new(digits, scale), -(fraction.len() as i64)))
}

fn name_or_call(input: &mut Input<'_>) -> ParseResult<ExprKind> {
    let callee = parse_name(input)?;
    if peek_kind(input) != Kind::OpenRound {
        return Ok(ExprKind::Name(callee.text));
    }
    let mut call = Box::new(Call { callee, arguments: Vec::new(), options: Vec::new() });
    parse_bracketed(input, |input| {
        comma_separated(input, |input| parse_argument(input, &mut call))
    })?;
    Ok(ExprKind::Call(call))
}

fn parse_argument(input: &mut Input<'_>, call: &mut Call) -> ParseResult<()> {
    let start = peek_token(input, 0);
    let mut labelled = (parse_name, preceded(advance, parse_expression));
    let kind = match (start.kind, peek_token(input, 1).kind) {
        (Kind::Name, Kind::Colon) => {
            return labelled.parse_next(input).map(|it| call.options.push(it));
        }
        (Kind::Name, Kind::Assign) => {
            let diagnostic =
                Diagnostic::new("a named argument is written with `:`, as in `horizon: 3`");
            return Err(diagnostic
                .with_span(peek_token(input, 1).span)
                .with_help("to compare, write `==`")
                .into());
        }
        _ if !call.options.is_empty() => {
            return Err(make_unexpected_error(input, "a named argument").into());
        }
        (Kind::Name, Kind::Arrow) => ExprKind::LimitPoint(Box::new(labelled.parse_next(input)?)),
        _ => match parse_expression(input)? {
            item if peek_kind(input) == Kind::For => {
                ExprKind::ListComprehension(Box::new(item), parse_clauses(input)?)
            }
            item => item.kind,
        },
    };
    call.arguments.push(Expr { kind, span: get_span_since(input, start.span) });
    Ok(())
}

/// The contents of `( )`: a tuple, unless it is one item with no comma.
fn parse_tuple(input: &mut Input<'_>) -> ParseResult<ExprKind> {
    let mut items = comma_separated(input, parse_expression)?;
    let has_comma = items.len() != 1
        || get_consumed_tokens(input).last().is_some_and(|last| last.kind == Kind::Comma);
    Ok(match items.pop_if(|_| !has_comma) {
        Some(only) => only.kind,
        None => ExprKind::Tuple(items),
    })
}

fn parse_list(input: &mut Input<'_>) -> ParseResult<ExprKind> {
    let mut items = comma_separated(input, parse_expression)?;
    let repeated = items.len() == 1 && peek_kind(input) == Kind::For;
    Ok(match items.pop_if(|_| repeated) {
        Some(item) => ExprKind::ListComprehension(Box::new(item), last_clauses(input)?),
        None => ExprKind::List(items),
    })
}

fn parse_table(input: &mut Input<'_>) -> ParseResult<ExprKind> {
    let colon = |input: &mut Input<'_>| expect(input, Kind::Colon, "`:` and the key's value");
    let mut entries = comma_separated(input, |input| {
        (parse_expression, preceded(colon, parse_expression)).parse_next(input)
    })?;
    let repeated = entries.len() == 1 && peek_kind(input) == Kind::For;
    Ok(match entries.pop_if(|_| repeated) {
        Some(entry) => ExprKind::TableComprehension(Box::new(entry), last_clauses(input)?),
        None => ExprKind::Table(entries),
    })
}

fn last_clauses(input: &mut Input<'_>) -> ParseResult<Vec<Clause>> {
    let clauses = parse_clauses(input)?;
    accept(input, Kind::Comma)?;
    Ok(clauses)
}

fn parse_clauses(input: &mut Input<'_>) -> ParseResult<Vec<Clause>> {
    let each = |input: &mut Input<'_>| {
        increment_depth(input)?;
        let pattern = parse_pattern(input)?;
        if accept(input, Kind::Draw)? {
            return Ok(Clause::Draw(pattern, parse_expression(input)?));
        }
        expect(input, Kind::In, "`in`")?;
        Ok(Clause::For(pattern, parse_expression(input)?))
    };
    let filter = preceded((token(Kind::If), increment_depth), parse_expression).map(Clause::If);
    let clause = alt((preceded(token(Kind::For), each), filter));
    parse_nested(input, |input| repeat(1.., clause).parse_next(input))
}

/// Reads a name, or a tuple of patterns.
pub fn parse_pattern(input: &mut Input<'_>) -> ParseResult<Pattern> {
    let start = peek_token(input, 0);
    if start.kind != Kind::OpenRound {
        return parse_name(input).map(Pattern::Name);
    }
    let parts = parse_nested(input, |input| {
        parse_bracketed(input, |input| comma_separated(input, parse_pattern))
    })?;
    Ok(Pattern::Tuple(parts, get_span_since(input, start.span)))
}
