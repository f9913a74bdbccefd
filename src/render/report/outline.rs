//! The format-independent structure of a rendered verdict.

use super::decimals;
use super::shown_value::lay_out_value;
use crate::claims::{Case, Detail, Finding, Inline, Piece, Report, Status, Step, Verdict, code};
use crate::compile::StatementKind;
use crate::render::diagnostic::SourceLocation;

/// The heading and the sections of a verdict.
pub(super) struct VerdictOutline {
    pub status: Status,
    /// The symbol for the status.
    pub status_symbol: char,
    /// The label for the status.
    pub status_label: &'static str,
    pub title: Option<String>,
    /// The expression, prefixed by `refute` for a `refute` statement.
    pub statement: String,
    pub sections: Vec<Case>,
    /// Whether `sections` form a complete proof, which ends with the QED symbol.
    pub is_proof: bool,
}

impl VerdictOutline {
    pub fn from_verdict(verdict: &Verdict, report: &Report) -> VerdictOutline {
        let status = verdict.status();
        let (status_symbol, status_label) = match (&verdict.finding, status) {
            (Finding::Shown(_), _) => ('=', "Computed"),
            (Finding::Proved, Status::AsWritten) => ('✓', "Proved"),
            (_, Status::AsWritten) => ('✓', "Refuted as written"),
            (_, Status::Failed) => ('✗', "Failed"),
            (_, Status::Undecided) => ('?', "Undecided"),
            (_, Status::BadInput) => ('!', "Error"),
        };
        let statement = match verdict.kind {
            StatementKind::Refute => format!("refute {}", verdict.statement),
            StatementKind::Claim | StatementKind::Show => verdict.statement.clone(),
        };
        let has_proof = verdict.proof.iter().any(|case| !case.steps.is_empty());
        let is_proof = has_proof && matches!(status, Status::AsWritten | Status::Failed);
        let mut sections = Vec::new();
        if let Finding::Shown(pieces) = &verdict.finding {
            sections.extend(pieces.iter().map(make_value_case));
        }
        let proof_start = sections.len();
        if report.detail != Detail::None && !verdict.assumptions.is_empty() {
            sections
                .push(make_unconditional_case(vec![Step::assume(verdict.assumptions.join("; "))]));
        }
        sections.push(make_unconditional_case(
            verdict.caveats.iter().cloned().map(Step::assume).collect(),
        ));
        sections.extend(verdict.proof.iter().cloned());
        sections.push(make_unconditional_case(build_conclusion(verdict, report)));
        if report.detail != Detail::Full {
            let steps = sections[proof_start..].iter_mut().flat_map(|case| &mut case.steps);
            steps.for_each(decimals::abbreviate_fractions);
        }
        for step in sections.iter_mut().flat_map(|case| &mut case.steps) {
            decimals::annotate_fractions(step);
            decimals::remove_redundant_equals(step);
        }
        sections.retain(|section| !section.steps.is_empty());
        VerdictOutline {
            status,
            status_symbol,
            status_label,
            title: verdict.title.clone(),
            statement,
            sections,
            is_proof,
        }
    }
}

fn make_unconditional_case(steps: Vec<Step>) -> Case {
    Case { condition: None, steps }
}

fn make_sentence(text: String) -> Step {
    Step::Sentence(vec![Inline::Text(text)])
}

/// Returns the case that displays `piece`.
fn make_value_case(piece: &Piece) -> Case {
    let mut steps = vec![lay_out_value(&piece.value)];
    steps.extend(
        piece.policy.iter().map(|policy| Step::Sentence(vec!["attained by ".into(), code(policy)])),
    );
    Case { condition: piece.condition.clone(), steps }
}

/// Returns the steps that follow the proof, which are rendered even if there is no proof.
pub(super) fn build_conclusion(verdict: &Verdict, report: &Report) -> Vec<Step> {
    let locate = |span| SourceLocation::from_span(span, &report.sources);
    let location_suffix = match verdict.status() {
        Status::AsWritten => String::new(),
        _ => format!(" ({})", locate(verdict.span)),
    };
    match &verdict.finding {
        Finding::Proved if verdict.kind == StatementKind::Refute => {
            vec![make_sentence(format!(
                "The statement holds, so it cannot be refuted{location_suffix}."
            ))]
        }
        Finding::Proved | Finding::Shown(_) => Vec::new(),
        Finding::Refuted { witness, reasons } => {
            let is_new = |step: &&Step| !verdict.proof.iter().any(|case| case.steps.contains(step));
            let mut steps: Vec<Step> = reasons.iter().filter(is_new).cloned().collect();
            let verdict = match witness {
                Some(witness) => {
                    vec!["Refuted at ".into(), code(witness), format!("{location_suffix}.").into()]
                }
                None if location_suffix.is_empty() => return steps,
                None => vec![format!("Refuted{location_suffix}.").into()],
            };
            steps.push(Step::Sentence(verdict));
            steps
        }
        Finding::Undecided { reason } => {
            vec![make_sentence(format!("Undecided{location_suffix}: {reason}."))]
        }
        Finding::Invalid(diagnostic) => {
            let location = locate(diagnostic.span.unwrap_or(verdict.span));
            vec![make_sentence(format!("Error ({location}): {}.", diagnostic.message))]
        }
    }
}
