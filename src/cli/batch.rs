//! Runs `check` or `recheck` on a list of files, from opening the outputs to writing them.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::error::CliError;
use super::input::InputArguments;
use super::limits::start_workers;
use super::output::{self, Destination, Output};
use super::output_file::OutputFile;
use super::progress;
use super::reporter::Reporter;
use super::watchdog::{self, Abort};
use crate::claims::{BadInput, CertificateFile, Options, Problem, Report, Status, Verdict};
use crate::diagnostic::Diagnostic;
use crate::model::{Allowance, CancellationToken};
use crate::render::Format;

/// Checks or rechecks a problem, and passes each verdict to the callback.
pub(super) type Checker<'a> = dyn Fn(&Problem, &Options, &(dyn Fn(usize, &Verdict) + Sync)) -> Result<Report, BadInput>
    + Sync
    + 'a;

pub(super) struct Batch<'a> {
    pub files: &'a [Result<PathBuf, BadInput>],
    /// The path of the certificate file that `checker` reads.
    pub certificate_input: Option<&'a Path>,
    pub certificate_output: Option<&'a Path>,
    pub destination: &'a Destination,
    pub format: Format,
    pub input: &'a InputArguments,
    pub options: Options,
    pub checker: &'a Checker<'a>,
}

/// A batch whose outputs are open.
struct OpenBatch<'a> {
    batch: &'a Batch<'a>,
    output: &'a Output,
    certificate_file: Option<OutputFile>,
    reporter: Mutex<Reporter<'a>>,
}

impl Batch<'_> {
    pub fn run(&self) -> Result<Status, CliError> {
        let deadline = self.options.limits.deadline;
        // Opening a FIFO blocks until it has a reader.
        let (output, certificate_file) =
            watchdog::enforce_timeout(deadline, "opening the output", || {
                let output = self.destination.open()?;
                Ok::<_, Diagnostic>((
                    output,
                    self.certificate_output.map(OutputFile::open).transpose()?,
                ))
            })?;
        let get_name = |file: &Result<PathBuf, BadInput>| match file {
            Ok(path) => path.display().to_string(),
            Err(error) => error.to_string(),
        };
        let names = self.files.iter().map(get_name).collect();
        let reporter =
            Reporter::new(&output, self.format, self.destination.detect_colour(), names).into();
        let open_batch = OpenBatch { batch: self, output: &output, certificate_file, reporter };

        let replaced = open_batch.certificate_file.as_ref().and_then(OutputFile::get_replaced_path);
        output.check_distinct(replaced.map(Path::to_owned).as_slice())?;
        let inputs = self.files.iter().flatten().cloned();
        let inputs: Vec<_> = inputs.chain(self.certificate_input.map(Path::to_owned)).collect();
        open_batch.check_outputs_distinct(&inputs)?;

        let on_abort = |abort| open_batch.finish(Some(abort));
        watchdog::supervise(deadline, on_abort, |token| open_batch.check_files(token))?;
        Ok(open_batch.finish(None))
    }
}

impl<'a> OpenBatch<'a> {
    fn lock_reporter(&self) -> MutexGuard<'_, Reporter<'a>> {
        self.reporter.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn check_outputs_distinct(&self, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
        self.output.check_distinct(inputs)?;
        self.certificate_file.iter().try_for_each(|file| file.check_distinct(inputs))
    }

    /// Loads the file at `file_index`, or returns `None` if it is invalid. Fails if it imports an
    /// output file.
    fn load_file(&self, file_index: usize) -> Result<Option<Problem>, Diagnostic> {
        let path = self.batch.files[file_index].clone();
        let problem = path.and_then(|path| self.batch.input.load_problem(&path));
        let sources = problem.as_ref().map_or_else(|error| &error.sources, Problem::sources);
        let distinct_result = self.check_outputs_distinct(&output::list_input_paths(sources));
        let mut reporter = self.lock_reporter();
        if let Err(diagnostic) = distinct_result {
            reporter.output_error = Some(diagnostic.clone());
            return Err(diagnostic);
        }
        match &problem {
            Ok(problem) => reporter.add_problem(file_index, problem, self.batch.options.detail),
            Err(error) => reporter.add_error(file_index, error.clone()),
        }
        Ok(problem.ok())
    }

    fn check_files(&self, token: CancellationToken) -> Result<(), Diagnostic> {
        let Batch { files, options, checker, .. } = self.batch;
        // Headings are written only if two files have output, which must be known before the first
        // verdict. The remaining files are loaded in parallel.
        let (mut preloaded, mut nonempty_count) = (Vec::new(), 0);
        while nonempty_count < 2 && preloaded.len() < files.len() {
            let problem = self.load_file(preloaded.len())?;
            let is_empty = problem.as_ref().is_some_and(|p| p.program().statements().is_empty());
            nonempty_count += usize::from(!is_empty);
            preloaded.push(problem);
        }
        self.lock_reporter().has_several_files = nonempty_count > 1;

        let check_problem = |file_index, problem: &Problem, options: &Options| {
            if problem.program().list_independent_groups().len() > 1 {
                start_workers();
            }
            let on_verdict = |index, verdict: &Verdict| {
                self.lock_reporter().add_verdict(file_index, index, verdict.clone());
            };
            if let Err(error) = checker(problem, options, &on_verdict) {
                self.lock_reporter().add_error(file_index, error);
            }
        };
        let check_file = |file_index, options: &Options, done_count: &AtomicU64| {
            match preloaded.get(file_index) {
                Some(Some(problem)) => check_problem(file_index, problem, options),
                Some(None) => {}
                None => {
                    if let Some(problem) = self.load_file(file_index)? {
                        check_problem(file_index, &problem, options);
                    }
                }
            }
            done_count.fetch_add(1, Ordering::Relaxed);
            Ok(())
        };
        let limits = Allowance { cancellation: Some(token), ..options.limits.clone() };
        progress::with_file_progress(limits, files.len(), |limits, done_count| {
            let options = &Options { limits: limits.clone(), ..options.clone() };
            if files.len() == 1 {
                return check_file(0, options, done_count);
            }
            start_workers();
            let file_indices = (0..files.len()).into_par_iter().with_max_len(1);
            file_indices.try_for_each(|file_index| check_file(file_index, options, done_count))
        })
    }

    /// Completes the report, then saves the certificate unless a signal ended the run.
    fn finish(&self, abort: Option<Abort>) -> Status {
        let (reports, status) = self.lock_reporter().finish(abort);
        match (&self.certificate_file, &reports[..], abort) {
            (Some(file), [report], None | Some(Abort::Timeout)) => {
                let deadline = self.batch.options.limits.deadline;
                let task = "serialising the certificate, which was not saved";
                let json = watchdog::enforce_timeout_with_status(deadline, task, status, || {
                    serde_json::to_string(&CertificateFile::from_report(report))
                });
                let saved = json
                    .map_err(|error| {
                        Diagnostic::new(format!("cannot write the certificate: {error}"))
                    })
                    .and_then(|json| file.write(&(json + "\n")));
                saved.map_or_else(|diagnostic| CliError::from(diagnostic).report(), |()| status)
            }
            _ => status,
        }
    }
}
