//! The bodies of environments, mdps, policies and functions.

use super::brackets::get_closing_bracket;
use super::expression::{Level, expression_at_level, parse_expression, parse_pattern};
use super::input::{
    Input, ParseResult, accept, advance, comma_separated, expect, get_span_since, get_token_text,
    make_unexpected_error, parse_block, parse_bracketed, parse_name, peek_kind, peek_token,
    require_same_line,
};
use super::token::Kind;
use super::tree::{
    Domain, Expr, Initializer, Model, ModelKind, Name, Operator, Routine, Statement, StatementKind,
    Variable,
};
use crate::diagnostic::Diagnostic;

/// The keywords that begin a statement. They are valid names elsewhere.
const STATEMENT_KEYWORDS: [&str; 9] =
    ["let", "var", "observe", "choose", "reward", "loss", "require", "terminate", "return"];

/// Reads what follows `environment`, `mdp` or `policy`.
pub fn parse_model(input: &mut Input<'_>, kind: ModelKind) -> ParseResult<Model> {
    let (name, parameters) = (parse_name(input)?, parse_parameters(input)?);
    let mut model = Model { kind, name, parameters, variables: Vec::new(), routines: Vec::new() };
    parse_block(input, |input| parse_member(input, &mut model))?;
    Ok(model)
}

/// Reads `(a, b)`, if it is there.
pub fn parse_parameters(input: &mut Input<'_>) -> ParseResult<Vec<Name>> {
    match peek_kind(input) {
        Kind::OpenRound => parse_bracketed(input, |input| comma_separated(input, parse_name)),
        _ => Ok(Vec::new()),
    }
}

fn parse_member(input: &mut Input<'_>, model: &mut Model) -> ParseResult<()> {
    match (model.kind, get_token_text(input, peek_token(input, 0))) {
        (_, "var") => model.variables.push(parse_variable(input)?),
        (ModelKind::Policy, "act" | "update")
        | (ModelKind::Environment | ModelKind::Mdp, "start" | "step") => {
            let (name, parameters) = (parse_name(input)?, parse_parameters(input)?);
            model.routines.push(Routine {
                name,
                parameters,
                body: parse_block(input, parse_statement)?,
            });
        }
        (ModelKind::Policy, _) => {
            return Err(make_unexpected_error(input, "`var`, `act` or `update`").into());
        }
        _ => return Err(make_unexpected_error(input, "`var`, `start` or `step`").into()),
    }
    Ok(())
}

fn parse_variable(input: &mut Input<'_>) -> ParseResult<Variable> {
    advance(input)?;
    let name = parse_name(input)?;
    let domain = if accept(input, Kind::Colon)? { Some(parse_domain(input)?) } else { None };
    Ok(Variable { name, domain, initializer: parse_initializer(input)? })
}

fn parse_domain(input: &mut Input<'_>) -> ParseResult<Domain> {
    let start = peek_token(input, 0);
    if start.kind != Kind::OpenCurly {
        return expression_at_level(input, Level::Range).map(Domain::List);
    }
    let items = parse_bracketed(input, |input| comma_separated(input, parse_expression))?;
    Ok(Domain::Braces(items, get_span_since(input, start.span)))
}

/// Reads `= e` or `~ d`.
fn parse_initializer(input: &mut Input<'_>) -> ParseResult<Initializer> {
    if accept(input, Kind::Draw)? {
        return parse_expression(input).map(Initializer::Draw);
    }
    expect(input, Kind::Assign, "`=` or `~`")?;
    parse_expression(input).map(Initializer::Value)
}

/// Reads the operand of the preceding keyword, which starts on the same line.
pub fn parse_statement_operand(input: &mut Input<'_>) -> ParseResult<Expr> {
    require_same_line(input, "an expression")?;
    parse_expression(input)
}

/// Reads one statement of a body.
pub fn parse_statement(input: &mut Input<'_>) -> ParseResult<Statement> {
    let first = peek_token(input, 0);
    let kind = match get_token_text(input, first) {
        "if" => parse_conditional(input)?,
        "for" => {
            advance(input)?;
            let pattern = parse_pattern(input)?;
            expect(input, Kind::In, "`in`")?;
            StatementKind::For(
                pattern,
                parse_expression(input)?,
                parse_block(input, parse_statement)?,
            )
        }
        "observe" | "choose" if peek_token(input, 1).kind == Kind::Draw => {
            keyword_statement(input)?
        }
        keyword if STATEMENT_KEYWORDS.contains(&keyword) && !is_assigned(input) => {
            keyword_statement(input)?
        }
        _ => parse_assignment(input)?,
    };
    Ok(Statement { kind, span: get_span_since(input, first.span) })
}

/// Whether the next token, with any indices after it, is the target of an assignment.
fn is_assigned(input: &Input<'_>) -> bool {
    let mut depth = 0;
    for token in input.input.iter().skip(1) {
        match token.kind {
            Kind::CloseRound | Kind::CloseSquare | Kind::CloseCurly if depth > 0 => depth -= 1,
            kind if depth > 0 => depth += usize::from(get_closing_bracket(kind).is_some()),
            Kind::OpenSquare => depth = 1,
            kind => {
                return matches!(kind, Kind::Assign | Kind::Increase | Kind::Decrease | Kind::Draw);
            }
        }
    }
    false
}

fn keyword_statement(input: &mut Input<'_>) -> ParseResult<StatementKind> {
    let parse_argument = |input: &mut Input<'_>| match peek_kind(input) {
        Kind::Draw => parse_initializer(input),
        _ => parse_statement_operand(input).map(Initializer::Value),
    };
    let keyword = parse_name(input)?;
    Ok(match keyword.text.as_str() {
        "let" => StatementKind::Let(parse_pattern(input)?, parse_initializer(input)?),
        "var" => StatementKind::Var(parse_pattern(input)?, parse_initializer(input)?),
        "return" => StatementKind::Return(parse_statement_operand(input)?),
        "observe" => StatementKind::Observe(parse_argument(input)?),
        "choose" => StatementKind::Choose(parse_argument(input)?),
        "require" => StatementKind::Require(parse_statement_operand(input)?),
        "terminate" => StatementKind::Terminate,
        _ => StatementKind::Payoff(keyword, parse_statement_operand(input)?),
    })
}

fn parse_assignment(input: &mut Input<'_>) -> ParseResult<StatementKind> {
    let first = peek_token(input, 0);
    if first.kind != Kind::OpenRound && !(first.kind == Kind::Name && is_assigned(input)) {
        return Err(make_statement_error(input).into());
    }
    let target = parse_expression(input)?;
    let operator = match peek_kind(input) {
        Kind::Increase => Operator::Add,
        Kind::Decrease => Operator::Subtract,
        _ => return Ok(StatementKind::Assign(target, parse_initializer(input)?)),
    };
    advance(input)?;
    Ok(StatementKind::CompoundAssign(target, operator, parse_expression(input)?))
}

fn make_statement_error(input: &Input<'_>) -> Diagnostic {
    let (first, diagnostic) = (peek_token(input, 0), make_unexpected_error(input, "a statement"));
    match get_token_text(input, first) {
        _ if first.kind != Kind::Name => diagnostic,
        "elif" => diagnostic.with_help("write `else if`"),
        "while" => diagnostic.with_help("the only loop is `for x in xs { }`"),
        typed => {
            let help = format!(
                "a statement assigns a variable with `=`, `+=`, `-=` or `~`, or starts with `if`, \
                 `for`, `{}`",
                STATEMENT_KEYWORDS.join("`, `")
            );
            diagnostic.with_help(help).with_suggestion(typed, 1, STATEMENT_KEYWORDS)
        }
    }
}

fn parse_conditional(input: &mut Input<'_>) -> ParseResult<StatementKind> {
    let mut branches = Vec::new();
    while accept(input, Kind::If)? {
        branches.push((parse_expression(input)?, parse_block(input, parse_statement)?));
        if !accept(input, Kind::Else)? {
            return Ok(StatementKind::If(branches, Vec::new()));
        }
    }
    Ok(StatementKind::If(branches, parse_block(input, parse_statement)?))
}
