//! The statements at the top of a file.

use winnow::combinator::separated;
use winnow::prelude::*;

use super::body::{parse_model, parse_parameters, parse_statement, parse_statement_operand};
use super::expression::{parse_expression, parse_pattern};
use super::input::{
    Input, ParseResult, accept, advance, expect, get_span_since, get_token_text,
    make_unexpected_error, parse_block, parse_name, parse_statements, peek_kind, peek_token, token,
};
use super::token::{Kind, unquote_string};
use super::tree::{
    AssertionKind, Declaration, DeclarationKind, Endpoint, Expr, FunctionBody, ModelKind, Name,
    Objective, Pattern,
};
use crate::diagnostic::Diagnostic;

const DECLARATION_KEYWORDS: [&str; 15] = [
    "actions",
    "observations",
    "symbols",
    "param",
    "let",
    "objective",
    "loss",
    "reward",
    "import",
    "environment",
    "mdp",
    "policy",
    "claim",
    "refute",
    "show",
];

/// Reads a whole file.
pub fn parse_declarations(input: &mut Input<'_>) -> ParseResult<Vec<Declaration>> {
    let declarations = parse_statements(input, parse_declaration)?;
    expect(input, Kind::End, "a declaration")?;
    Ok(declarations)
}

fn parse_declaration(input: &mut Input<'_>) -> ParseResult<Declaration> {
    let typed = get_token_text(input, peek_token(input, 0));
    if !DECLARATION_KEYWORDS.contains(&typed) {
        let diagnostic = make_unexpected_error(input, "a declaration or a claim");
        return Err(match peek_token(input, 1).kind {
            Kind::Assign => diagnostic.with_help("a constant is declared with `let`"),
            _ => diagnostic.with_suggestion(typed, 1, DECLARATION_KEYWORDS),
        }
        .into());
    }
    let word = parse_name(input)?;
    let start = word.span;
    let kind = match typed {
        "actions" => DeclarationKind::Actions(parse_items(input)?),
        "observations" => DeclarationKind::Observations(parse_items(input)?),
        "symbols" => DeclarationKind::Symbols(parse_items(input)?),
        "param" => parse_params(input)?,
        "let" => parse_definition(input)?,
        "objective" => DeclarationKind::Objective(parse_objective(input)?),
        "import" => parse_import(input)?,
        "environment" => DeclarationKind::Model(parse_model(input, ModelKind::Environment)?),
        "mdp" => DeclarationKind::Model(parse_model(input, ModelKind::Mdp)?),
        "policy" => DeclarationKind::Model(parse_model(input, ModelKind::Policy)?),
        "claim" => parse_assertion(input, AssertionKind::Claim)?,
        "refute" => parse_assertion(input, AssertionKind::Refute)?,
        "show" => parse_assertion(input, AssertionKind::Show)?,
        _ => DeclarationKind::Payoffs(word, parse_statement_operand(input)?),
    };
    Ok(Declaration { kind, span: get_span_since(input, start) })
}

/// Reads a comma, and says whether more of the statement follows it.
fn accept_list_comma(input: &mut Input<'_>) -> ParseResult<bool> {
    if peek_kind(input) != Kind::Comma {
        return Ok(false);
    }
    advance(input)?;
    let (next, after) = (peek_token(input, 0), peek_token(input, 1));
    let opens_statement = next.starts_line
        && DECLARATION_KEYWORDS.contains(&get_token_text(input, next))
        && !(after.starts_line || matches!(after.kind, Kind::Comma | Kind::Semicolon));
    Ok(!opens_statement && !matches!(next.kind, Kind::End | Kind::Semicolon))
}

fn parse_items(input: &mut Input<'_>) -> ParseResult<Vec<Expr>> {
    let mut items = vec![parse_statement_operand(input)?];
    while accept_list_comma(input)? {
        items.push(parse_expression(input)?);
    }
    Ok(items)
}

fn parse_params(input: &mut Input<'_>) -> ParseResult<DeclarationKind> {
    let names = separated(1.., parse_name, token(Kind::Comma)).parse_next(input)?;
    expect(input, Kind::In, "`in` and an interval")?;
    let closed = accept(input, Kind::OpenSquare)?;
    if !closed {
        expect(input, Kind::OpenRound, "an interval such as `[0, 1)`")?;
    }
    input.state.in_brackets = true;
    let low = Endpoint { value: parse_expression(input)?, is_closed: closed };
    expect(input, Kind::Comma, "`,`")?;
    let high =
        Endpoint { value: parse_expression(input)?, is_closed: accept(input, Kind::CloseSquare)? };
    if !high.is_closed {
        expect(input, Kind::CloseRound, "`]` or `)`")?;
    }
    input.state.in_brackets = false;
    Ok(DeclarationKind::Params(names, low, high))
}

fn parse_definition(input: &mut Input<'_>) -> ParseResult<DeclarationKind> {
    let value = |input: &mut Input<'_>| {
        expect(input, Kind::Assign, "`=`").and_then(|_| parse_expression(input))
    };
    Ok(match parse_pattern(input)? {
        Pattern::Name(name) if peek_kind(input) == Kind::OpenRound => {
            let parameters = parse_parameters(input)?;
            let body = match peek_token(input, 0).kind {
                Kind::OpenCurly => FunctionBody::Block(parse_block(input, parse_statement)?),
                _ => FunctionBody::Expression(value(input)?),
            };
            DeclarationKind::Function(name, parameters, body)
        }
        pattern => DeclarationKind::Let(pattern, value(input)?),
    })
}

fn parse_objective(input: &mut Input<'_>) -> ParseResult<Objective> {
    if !matches!(get_token_text(input, peek_token(input, 0)), "loss" | "reward") {
        return Err(make_unexpected_error(input, "`loss` or `reward`").into());
    }
    let word = parse_name(input)?;
    let mut objective = Objective {
        sense_keyword: word,
        discount: None,
        horizon: None,
        average: false,
        normalized: false,
        deterministic: false,
    };
    let amount = |input: &mut Input<'_>| {
        advance(input)?;
        if accept(input, Kind::Colon)? {
            parse_expression(input)
        } else {
            parse_statement_operand(input)
        }
    };
    let flag = |input: &mut Input<'_>, flag: &mut bool| {
        advance(input).map(|_| std::mem::replace(flag, true))
    };
    while accept_list_comma(input)? {
        let setting = peek_token(input, 0);
        let repeated = match get_token_text(input, setting) {
            "discount" => objective.discount.replace(amount(input)?).is_some(),
            "horizon" => objective.horizon.replace(amount(input)?).is_some(),
            "average" => flag(input, &mut objective.average)?,
            "normalized" => flag(input, &mut objective.normalized)?,
            "deterministic" => flag(input, &mut objective.deterministic)?,
            _ => {
                let expected = "`discount`, `horizon`, `average`, `normalized` or `deterministic`";
                return Err(make_unexpected_error(input, expected).into());
            }
        };
        if repeated {
            let message = format!("`{}` is given twice", get_token_text(input, setting));
            return Err(Diagnostic::new(message).with_span(setting.span).into());
        }
    }
    Ok(objective)
}

fn parse_import(input: &mut Input<'_>) -> ParseResult<DeclarationKind> {
    let quoted = expect(input, Kind::Text, "a quoted path")?;
    // A path keeps its spelling, since the file system may tell two spellings apart.
    let text = get_token_text(input, quoted).trim_matches(['"', '“', '”', '„']).to_owned();
    let named =
        peek_kind(input) == Kind::Name && get_token_text(input, peek_token(input, 0)) == "as";
    let alias = if named { Some(advance(input).and_then(|_| parse_name(input))?) } else { None };
    Ok(DeclarationKind::Import(Name { text, span: quoted.span }, alias))
}

fn parse_assertion(input: &mut Input<'_>, request: AssertionKind) -> ParseResult<DeclarationKind> {
    if (peek_kind(input), peek_token(input, 1).kind) != (Kind::Text, Kind::Colon) {
        return Ok(DeclarationKind::Assertion(request, None, parse_statement_operand(input)?));
    }
    let (title, _) = (advance(input)?, advance(input)?);
    let title = unquote_string(get_token_text(input, title));
    Ok(DeclarationKind::Assertion(request, Some(title), parse_expression(input)?))
}
