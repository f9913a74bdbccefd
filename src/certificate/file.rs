//! The certificate file format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Attempt;
use super::fingerprint::Fingerprint;
use crate::diagnostic::Diagnostic;
use crate::kernel::Certificate;

const FORMAT: &str = "rlproof certificate";
const VERSION: u64 = 1;

/// A prover's answer to one goal.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer {
    Offered(Arc<Certificate>),
    /// The reason that the prover found no certificate.
    GaveUp(String),
}

/// The answers that a prover gave while a problem was checked.
///
/// The file is untrusted. It holds no verdict, and is tied to its problem only by being checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CertificateFile {
    format: String,
    version: u64,
    /// The answers, grouped by the statement that requested them. Any statement may use any answer.
    pub(super) statements: Vec<Vec<Answer>>,
    /// The fingerprint of each answer in `statements`, at the same indices. Release 0.1.0 has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) fingerprints: Vec<Vec<Fingerprint>>,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

impl CertificateFile {
    /// Builds a file from the recorded attempts of each statement.
    pub(crate) fn from_attempts<'a>(statements: impl Iterator<Item = &'a [Attempt]>) -> Self {
        let unzip_attempts = |attempts: &[Attempt]| {
            attempts.iter().cloned().map(|attempt| (attempt.answer, attempt.fingerprint)).unzip()
        };
        let (statements, fingerprints) = statements.map(unzip_attempts).unzip();
        CertificateFile { format: FORMAT.to_owned(), version: VERSION, statements, fingerprints }
    }

    /// Parses the JSON that serialising this type writes.
    pub fn parse(text: &str) -> Result<CertificateFile, Diagnostic> {
        let to_fault = |error| Diagnostic::new(format!("this is not a certificate file: {error}"));
        let Header { format, version } = serde_json::from_str(text).map_err(to_fault)?;
        if format != FORMAT {
            return Err(Diagnostic::new(format!(
                "this is not a certificate file: its format is {format:?}"
            )));
        }
        if version != VERSION {
            let message = format!("expected certificate format version {VERSION}, found {version}");
            return Err(
                Diagnostic::new(message).with_help("use the release of rlproof that wrote it")
            );
        }
        serde_json::from_str(text).map_err(to_fault)
    }
}
