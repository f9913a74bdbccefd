//! Certificate files: recording a prover's answers, and replaying them without a solver.
//!
//! Nothing here is trusted. The kernel checks whichever certificate the replay returns, so a bug
//! in this module can only leave a statement undecided.

mod chain_prover;
mod file;
mod fingerprint;
mod record;
mod replay;
mod substitution;
mod trial;

pub use file::CertificateFile;
pub use record::Attempt;
pub(crate) use record::Recorder;
pub(crate) use replay::{EntryIndex, Replay};
