//! The public interface for checking a problem. It connects the queries to a
//! [`Prover`](crate::kernel::Prover) and to the proof writer, and returns a [`Report`].

mod certificates;
mod problem;
mod report;
mod scope;
mod statement;

#[doc(inline)]
pub use crate::compile::{Expression, StatementKind};
pub use crate::proof::{Assumption, Case, Detail, Formula, FormulaPart, Inline, Line, Step, code};
pub use crate::queries::{Piece, format_condition};
pub use certificates::{Attempt, CertificateFile};
pub use problem::{BadInput, Options, Problem};
pub use report::{Finding, Report, Status, Verdict};
pub use scope::Scope;
