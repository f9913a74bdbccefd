//! Builds the certificate file of a report.

use super::Report;

pub use crate::certificate::{Attempt, CertificateFile};

impl CertificateFile {
    /// The certificates of a report that was made with [`Options::record_certificates`](super::Options).
    pub fn from_report(report: &Report) -> CertificateFile {
        CertificateFile::from_attempts(report.verdicts.iter().map(|verdict| &verdict.attempts[..]))
    }
}
