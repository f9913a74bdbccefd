use super::tree::{DeclarationKind, ExprKind, StatementKind};
use super::*;

/// The message, the help and the text from the start of the error's span.
fn get_error_message(text: &str) -> String {
    let diagnostic = parse_problem(text, 0).expect_err(text);
    let rest = &text[diagnostic.span.unwrap().start as usize..];
    format!("{}; {} @{rest:.12}", diagnostic.message, diagnostic.help.unwrap_or_default())
}

#[test]
fn errors_have_cause_and_span() {
    for (text, cause, location) in [
        ("claim x == [1, 2\nclaim y", "`[` is never closed", "[1, 2"),
        ("mdp M { step(a) { reward (1 } }", "`(` is never closed", "(1"),
        ("claim f(1))", "`)` has no matching opening bracket", ")"),
        ("claim \"open: 1", "string literal is not closed", "\"open"),
        ("claim a && b", "write `and`", "&&"),
        ("claim 2 ** 3", "power with `^`", "* 3"),
        ("claim x = 1", "`==` compares", "= 1"),
        ("claim 2x", "requires `*`", "x"),
        ("claim a\n  and b", "end the previous line", "and"),
        ("claim\nclaim b", "expected an expression after `claim`", "claim\n"),
        ("claim 1..2..3", "two endpoints", "..3"),
        ("claim f(h = 1)", "written with `:`", "= 1"),
        ("claim f(h: 1, 2)", "a named argument", "2"),
        ("claim if a then b\nclaim c", "expected `else` after `b`", "b"),
        ("cliam true", "did you mean `claim`", "cliam"),
        ("x = 1", "declared with `let`", "x"),
        ("let p = 0,5", "decimal comma", "0,5"),
        ("let d = {a: 0,5, b: 0,5}", "decimal comma", "0,5, b"),
        ("let d = [0,05]", "decimal comma", "0,05"),
        ("objective reward, discount 0,9", "decimal comma", "0,9"),
        ("objective gain", "`loss` or `reward`", "gain"),
        ("objective loss, horizon 1, horizon 2", "given twice", "horizon 2"),
        ("param p in 0..1", "an interval such as", "0..1"),
        ("let x = 1e999999999", "digits", "1e9"),
        ("policy P { step(a) { } }", "`var`, `act` or `update`", "step"),
        ("mdp M { step(a) { rewrad 1 } }", "expected a statement", "rewrad"),
    ] {
        let message = get_error_message(text);
        assert!(
            message.contains(cause) && message.contains(&format!("@{location}")),
            "{text}: {message}"
        );
    }
}

#[test]
fn line_breaks_end_statements_only_where_they_may() {
    let text = "actions l,\r\n r,\rlet x = 1 +\n 2; let y = if a\n then [1\n, 2]\n else\n 3\n\
                claim \"t\":\n x\nparam p, q in (0,\n 1]";
    assert_eq!(parse_problem(text, 0).unwrap().len(), 5);
}

#[test]
fn statement_keywords_are_valid_variable_names() {
    let text =
        "mdp M { step(a) { loss += 1; reward[a] = 2; reward [1][0]; observe ~ d; observe = 1 } }";
    let declarations = parse_problem(text, 0).unwrap();
    let DeclarationKind::Model(model) = &declarations[0].kind else { panic!("no model") };
    let kinds: Vec<_> = model.routines[0].body.iter().map(|statement| &statement.kind).collect();
    use StatementKind::{Assign, CompoundAssign, Observe, Payoff};
    assert!(
        matches!(kinds[..], [CompoundAssign(..), Assign(..), Payoff(..), Observe(_), Assign(..)]),
        "{kinds:?}"
    );
}

#[test]
fn number_literals_record_precision() {
    for (text, exponent) in [("3.30", -2), ("100", 0), (".5", -1), ("1.5e−3", -4), ("2e3", 3)] {
        let kind = parse_expression(text, 0).unwrap().kind;
        assert!(matches!(kind, ExprKind::Number(_, last) if last == exponent), "{text}");
    }
}

#[test]
fn operator_chains_do_not_count_as_nesting() {
    for link in ["1 + ", "a and ", "a implies ", "1 < ", "if a then b else "] {
        parse_expression(&(link.repeat(20_000) + "1"), 0).unwrap();
    }
    for (before, after) in
        [("(", ")"), ("-", ""), ("2^", ""), ("not ", ""), ("", "[0]"), ("f(", ")")]
    {
        let text = format!("claim {}x{}", before.repeat(5000), after.repeat(5000));
        assert!(
            get_error_message(&text).contains("nested more than 100 levels deep"),
            "{before}{after}"
        );
    }
}

#[test]
fn markdown_spans_point_into_the_document() {
    let text =
        "# T\n```rlp\nlet x = 1\n```\n```python\n)\n```\n> ```rlp\r\n> claim x ==\r\n>  1\r\n> ```";
    let declarations = parse_markdown(text, 0).unwrap();
    let spans: Vec<_> = declarations.iter().map(|it| &text[it.span.range()]).collect();
    assert_eq!(spans, ["let x = 1", "claim x ==\r\n>  1"]);
}
