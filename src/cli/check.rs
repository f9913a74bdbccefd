//! `rlproof check` and `rlproof recheck`.

use std::path::{Path, PathBuf};

use super::batch::{Batch, Checker};
use super::error::CliError;
use super::input::{self, InputArguments};
use super::limits::LimitArguments;
use super::output::Destination;
use crate::claims::{BadInput, CertificateFile, Detail, Options, Status};
use crate::compile::read_text_with_limit;
use crate::diagnostic::Diagnostic;
use crate::render::Format;
use crate::solve::Solvers;

/// The size limit of a certificate file in bytes. A certificate may be far larger than its problem.
const MAX_CERTIFICATE_BYTES: u64 = 1 << 30;

const CHECK_EXAMPLES: &str = "\
Examples:
  rlproof check h.rlp --proof
  rlproof check notes.md problems/ --format github
  rlproof check h.rlp --proof=full --format latex -o proofs.tex
  rlproof check h.rlp --set gamma=0.9 --certificate h.json
  rlproof check brp.prism --properties brp.props --set N=16 --set MAX=2";

const RECHECK_EXAMPLES: &str = "\
Example:
  rlproof check h.rlp --certificate h.json
  rlproof recheck h.rlp h.json";

/// Prove or refute every claim in files, directories and Markdown documents
#[derive(clap::Args)]
#[command(after_help = CHECK_EXAMPLES)]
pub(super) struct CheckCommand {
    /// Problem files, Markdown files with `rlp` blocks, directories of them, or `-`
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Save the certificates of the one file checked, for `recheck`
    #[arg(long, value_name = "OUT")]
    certificate: Option<PathBuf>,
    #[command(flatten)]
    shared: CheckArguments,
}

/// Verify the verdicts from saved certificates, with the kernel and no solver
#[derive(clap::Args)]
#[command(after_help = RECHECK_EXAMPLES)]
pub(super) struct RecheckCommand {
    /// The problem, or `-`
    file: PathBuf,
    /// The certificate file saved by `check --certificate`
    certificate: PathBuf,
    #[command(flatten)]
    shared: CheckArguments,
}

#[derive(clap::Args)]
struct CheckArguments {
    /// Print the proofs; with `=full`, large models are not summarised
    #[arg(long, value_enum, value_name = "DETAIL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "summary")]
    proof: Option<ProofDetail>,
    /// The output format [default: by the output's extension, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    limits: LimitArguments,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ProofDetail {
    Summary,
    Full,
}

impl CheckCommand {
    pub fn run(self) -> Result<Status, CliError> {
        let files: Vec<_> =
            self.paths.iter().flat_map(|path| input::find_problem_files(path)).collect();
        if self.certificate.is_some() && files.len() > 1 {
            let diagnostic = Diagnostic::new(
                "`--certificate` requires exactly one input file, but several were given",
            );
            return Err(diagnostic
                .with_help("check each file with a `--certificate` of its own")
                .into());
        }
        let checker: &Checker<'_> =
            &|problem, options, on_verdict| problem.check_streaming(&Solvers, options, on_verdict);
        let mut batch = self.shared.create_batch(&files, checker);
        batch.certificate_output = self.certificate.as_deref();
        batch.options.record_certificates = self.certificate.is_some();
        batch.run()
    }
}

impl RecheckCommand {
    pub fn run(self) -> Result<Status, CliError> {
        let files = [Ok(self.file)];
        let checker: &Checker<'_> = &|problem, options, on_verdict| {
            problem.recheck_streaming(&read_certificates(&self.certificate)?, options, on_verdict)
        };
        let batch = self.shared.create_batch(&files, checker);
        Batch { certificate_input: Some(&self.certificate), ..batch }.run()
    }
}

fn read_certificates(path: &Path) -> Result<CertificateFile, Diagnostic> {
    let text = read_text_with_limit(path, MAX_CERTIFICATE_BYTES)?;
    CertificateFile::parse(&text).map_err(|diagnostic| Diagnostic {
        message: format!("{}: {}", path.display(), diagnostic.message),
        ..diagnostic
    })
}

impl CheckArguments {
    fn create_batch<'a>(
        &'a self,
        files: &'a [Result<PathBuf, BadInput>],
        checker: &'a Checker<'a>,
    ) -> Batch<'a> {
        let detail = match self.proof {
            None => Detail::None,
            Some(ProofDetail::Summary) => Detail::Summary,
            Some(ProofDetail::Full) => Detail::Full,
        };
        let extensions = [("md", Format::Markdown), ("tex", Format::Latex), ("json", Format::Json)];
        Batch {
            files,
            certificate_input: None,
            certificate_output: None,
            destination: &self.destination,
            format: self.format.or(self.destination.infer_format(&extensions)).unwrap_or_default(),
            input: &self.input,
            options: Options {
                limits: self.limits.to_resource_limits(),
                detail,
                ..Options::default()
            },
            checker,
        }
    }
}
