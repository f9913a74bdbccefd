//! The results of checking a problem.

use super::{Attempt, Case, Detail, Piece, Step};
use crate::compile::StatementKind;
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::math::Witness;

/// The outcome of a run. A greater status takes precedence over a lesser one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Every `claim` is proved, every `refute` is refuted and every `show` has a value.
    AsWritten,
    /// No statement failed, but one is undecided.
    Undecided,
    /// A `claim` is refuted, or a `refute` is proved.
    Failed,
    /// The input is invalid.
    BadInput,
}

/// The verdicts on the statements of one problem, in order.
#[derive(Clone, Debug)]
pub struct Report {
    /// The problem's path or other name.
    pub name: String,
    /// The source text that spans refer to.
    pub sources: Sources,
    /// The requested level of detail of the proofs.
    pub detail: Detail,
    /// The verdicts.
    pub verdicts: Vec<Verdict>,
}

impl Report {
    /// The worst status of any verdict.
    pub fn status(&self) -> Status {
        self.verdicts.iter().map(Verdict::status).max().unwrap_or(Status::AsWritten)
    }
}

/// The verdict on one `claim`, `refute` or `show`.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// The kind of statement.
    pub kind: StatementKind,
    /// Its title.
    pub title: Option<String>,
    /// The source text of its expression, on one line.
    pub statement: String,
    /// Its source location.
    pub span: Span,
    /// The result for the expression. A `refute` succeeds when that is `Refuted`.
    pub finding: Finding,
    /// The premises of the proof: the objective, the parameters' ranges, rescaled rows.
    pub assumptions: Vec<String>,
    /// The unchecked assumptions of the verdict. They are printed even without the proof.
    pub caveats: Vec<String>,
    /// The proof by cases. It is empty unless proofs were requested.
    pub proof: Vec<Case>,
    /// The prover's responses, in order, if they were recorded.
    pub attempts: Vec<Attempt>,
}

impl Verdict {
    /// The status that the finding gives to this kind of statement.
    pub fn status(&self) -> Status {
        match (&self.finding, self.kind) {
            (Finding::Invalid(_), _) => Status::BadInput,
            (Finding::Undecided { .. }, _) => Status::Undecided,
            (Finding::Proved, StatementKind::Refute)
            | (Finding::Refuted { .. }, StatementKind::Claim) => Status::Failed,
            _ => Status::AsWritten,
        }
    }
}

/// The result for the expression of a statement.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Finding {
    /// It holds for every value of the parameters.
    Proved,
    /// It fails.
    Refuted {
        /// Parameter values at which it fails, displayed as `p = 3/11`. Omitted ones are arbitrary.
        witness: Option<Witness>,
        /// The computed values, and any better action or distinguishing history. They are printed
        /// even without proofs.
        reasons: Vec<Step>,
    },
    /// It has this value, which may depend on the parameters.
    Shown(Vec<Piece>),
    /// It was neither proved nor refuted.
    Undecided {
        /// The reason, with the tightest certified bounds.
        reason: String,
    },
    /// It is an input error for some value of the parameters.
    Invalid(Diagnostic),
}
