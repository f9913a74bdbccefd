//! Verdicts as JSON. `docs/command-line.md` gives the schema.

use serde_json::{Value as Json, json};

use super::{RunResults, text};
use crate::claims::{Case, Finding, Line, Report, Status, Step, Verdict};
use crate::compile::StatementKind;
use crate::render::diagnostic::{self, SourceLocation};
use crate::render::value;

pub(super) fn render_document(run: &RunResults<'_>) -> String {
    let errors = run
        .errors
        .iter()
        .map(|error| diagnostic::encode_diagnostic(&error.diagnostic, &error.sources));
    let mut body = json!({
        "status": encode_status(run.status()),
        "files": run.reports.iter().map(encode_report).collect::<Json>(),
        "errors": errors.collect::<Json>(),
    });
    if !run.unchecked_files.is_empty() {
        body["unchecked_files"] = json!(run.unchecked_files);
    }
    value::format_json_document("rlproof report", body)
}

fn encode_status(status: Status) -> &'static str {
    match status {
        Status::AsWritten => "as_written",
        Status::Undecided => "undecided",
        Status::Failed => "failed",
        Status::BadInput => "bad_input",
    }
}

fn encode_report(report: &Report) -> Json {
    let verdicts: Json =
        report.verdicts.iter().map(|entry| encode_verdict(entry, report)).collect();
    json!({ "path": report.name, "status": encode_status(report.status()), "verdicts": verdicts })
}

fn encode_verdict(verdict: &Verdict, report: &Report) -> Json {
    let kind = match verdict.kind {
        StatementKind::Claim => "claim",
        StatementKind::Refute => "refute",
        StatementKind::Show => "show",
    };
    let mut object = json!({
        "kind": kind,
        "title": verdict.title,
        "statement": verdict.statement,
        "place": SourceLocation::from_span(verdict.span, &report.sources).to_json(),
        "status": encode_status(verdict.status()),
    });
    let (finding, details) = match &verdict.finding {
        Finding::Proved => ("proved", vec![]),
        Finding::Refuted { witness, reasons } => {
            let reasons = reasons.iter().map(encode_step).collect();
            let witness = witness.as_ref().map(ToString::to_string);
            ("refuted", vec![("witness", json!(witness)), ("reasons", reasons)])
        }
        Finding::Shown(pieces) => {
            ("shown", vec![("pieces", pieces.iter().map(value::encode_piece).collect())])
        }
        Finding::Undecided { reason } => ("undecided", vec![("reason", json!(reason))]),
        Finding::Invalid(error) => {
            ("invalid", vec![("error", diagnostic::encode_diagnostic(error, &report.sources))])
        }
    };
    object["finding"] = json!(finding);
    for (key, detail) in details {
        object[key] = detail;
    }
    object["assumptions"] = json!([&verdict.assumptions[..], &verdict.caveats].concat());
    object["proof"] = verdict.proof.iter().map(encode_case).collect();
    object
}

fn encode_case(case: &Case) -> Json {
    json!({ "condition": case.condition, "steps": case.steps.iter().map(encode_step).collect::<Json>() })
}

fn encode_step(step: &Step) -> Json {
    let encode_row = |cells: &Vec<Line>| cells.iter().map(text::render_line).collect::<Json>();
    match step {
        Step::Sentence(sentence) => json!({ "say": text::render_line(sentence) }),
        Step::Assume(assumption) => json!({ "assume": assumption.to_string() }),
        Step::Table { header, rows } => {
            json!({ "header": encode_row(header), "rows": rows.iter().map(encode_row).collect::<Json>() })
        }
        Step::Equations(equations) => {
            json!({ "equations": equations.iter().map(encode_row).collect::<Json>() })
        }
    }
}
