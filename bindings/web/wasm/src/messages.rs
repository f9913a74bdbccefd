//! The messages to the host.

use rlproof::claims::{Detail, Finding, Problem, Report, Verdict};
use rlproof::diagnostic::{Diagnostic, Sources, Span};
use rlproof::math::{Bound, Param};
use rlproof::render::{self, Colour, Format, StreamRenderer};
use rlproof::views::{RenderedView, ViewError};
use serde_json::{Value as Json, json};

use crate::host::send_message;

/// Sends the parameters, the model names and the statements of `problem`.
pub fn send_outline(problem: &Problem) {
    let (program, sources) = (problem.program(), problem.sources());
    let params: Json = program.list_declared_params().iter().map(encode_param).collect();
    let statements = program.statements().iter().map(|statement| {
        json!({
            "title": statement.title,
            "isRefutation": statement.kind == rlproof::compile::StatementKind::Refute,
            "text": sources.format_one_line(statement.expression.span()),
            "range": encode_range(statement.span, sources),
        })
    });
    send_message(&json!({
        "type": "outline",
        "params": params,
        "models": program.model_names(),
        "statements": statements.collect::<Json>(),
    }));
}

pub fn send_verdict(problem: &Problem, detail: Detail, index: usize, verdict: &Verdict) {
    let (sources, verdicts) = (problem.sources().clone(), vec![verdict.clone()]);
    let report = Report { name: String::new(), sources, detail, verdicts };
    let document: Json = serde_json::from_str(&render::report(&report, Format::Json))
        .expect("the report is valid JSON");
    let diagnostic = match &verdict.finding {
        Finding::Invalid(diagnostic) => {
            Some(encode_diagnostic(&diagnostic.clone().with_span(verdict.span), &report.sources))
        }
        _ => None,
    };
    send_message(&json!({
        "type": "verdict",
        "index": index,
        "verdict": document["files"][0]["verdicts"][0],
        "markdown": StreamRenderer::new(Format::Markdown, Colour::Off).render_verdict(&report, 0),
        "diagnostic": diagnostic,
    }));
}

pub fn send_document(format: &str, view: impl Into<RenderedView>) {
    let RenderedView { text, notes } = view.into();
    send_message(&json!({ "type": "document", "format": format, "text": text, "notes": notes }));
}

pub fn send_error(error: ViewError) {
    let diagnostic = match error {
        ViewError::Input(error) => encode_diagnostic(&error.diagnostic, &error.sources),
        ViewError::Undecided(reason) => {
            let message = format!("undecided: {reason}");
            json!({ "message": message, "rendered": message })
        }
    };
    send_message(&json!({ "type": "error", "diagnostic": diagnostic }));
}

fn encode_param(param: &Param) -> Json {
    let encode_bound = |bound: &Bound| match bound {
        Bound::Open(value) => json!({ "value": value.to_string(), "isOpen": true }),
        Bound::Closed(value) => json!({ "value": value.to_string(), "isOpen": false }),
        Bound::Infinite => Json::Null,
    };
    json!({ "name": param.name, "low": encode_bound(&param.low), "high": encode_bound(&param.high) })
}

fn encode_diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Json {
    json!({
        "message": diagnostic.message,
        "help": diagnostic.help,
        "rendered": render::render_diagnostic(diagnostic, sources, Colour::Off),
        "range": diagnostic.span.map(|span| encode_range(span, sources)),
    })
}

/// Encodes `span` with UTF-16 offsets, by which JavaScript indexes strings.
fn encode_range(span: Span, sources: &Sources) -> Json {
    let source = sources.get_file(span.file);
    let from = source.text[..span.range().start].encode_utf16().count();
    let to = from + sources.get_text(span).encode_utf16().count();
    json!({ "file": source.name, "from": from, "to": to })
}
