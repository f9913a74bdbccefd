//! The output destination, and the standard streams.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstream::{AutoStream, ColorChoice};

use super::error::CliError;
use super::input::is_standard_stream;
use super::output_file::OutputFile;
use super::{progress, watchdog};
use crate::claims::Status;
use crate::diagnostic::{Diagnostic, Sources};
use crate::model::Allowance;
use crate::render::{self, Colour};
use crate::views::RenderedView;

/// The destination of a command's result.
#[derive(clap::Args)]
pub(super) struct Destination {
    /// Write to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Destination {
    pub fn get_file_path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !is_standard_stream(path))
    }

    /// Returns the format that `extensions` assigns to the extension of the output file.
    pub fn infer_format<F: Copy>(&self, extensions: &[(&str, F)]) -> Option<F> {
        let extension = self.get_file_path()?.extension()?;
        extensions
            .iter()
            .find(|(candidate, _)| extension.eq_ignore_ascii_case(candidate))
            .map(|(_, format)| *format)
    }

    pub fn detect_colour(&self) -> Colour {
        if self.get_file_path().is_some() {
            Colour::Off
        } else {
            convert_colour_choice(AutoStream::choice(&io::stdout()))
        }
    }

    /// Checks that the destination can be written.
    pub fn open(&self) -> Result<Output, Diagnostic> {
        Ok(Output(self.get_file_path().map(OutputFile::open).transpose()?))
    }

    /// Opens the destination, and writes the text that `render` returns within the deadline of
    /// `allowance`. `render` must pass its inputs to [`Output::check_distinct`] before it solves.
    pub fn write_result(
        &self,
        limits: Allowance,
        task: &str,
        render: impl FnOnce(&Output, Allowance) -> Result<String, CliError>,
    ) -> Result<Status, CliError> {
        let (text, output) = watchdog::enforce_timeout(limits.deadline, task, || {
            let output = self.open()?;
            Ok::<_, CliError>((render(&output, limits)?, output))
        })?;
        output.write(&text)?;
        Ok(Status::AsWritten)
    }
}

/// An open destination. `None` is standard output.
pub(super) struct Output(Option<OutputFile>);

impl Output {
    /// See [`OutputFile::get_replaced_path`].
    pub fn get_replaced_path(&self) -> Option<&Path> {
        self.0.as_ref()?.get_replaced_path()
    }

    /// See [`OutputFile::check_distinct`].
    pub fn check_distinct(&self, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
        self.0.iter().try_for_each(|file| file.check_distinct(inputs))
    }

    pub fn write(&self, text: &str) -> Result<(), Diagnostic> {
        self.0.as_ref().map_or_else(|| print_output(text), |file| file.write(text))
    }
}

fn convert_colour_choice(choice: ColorChoice) -> Colour {
    if choice == ColorChoice::Never { Colour::Off } else { Colour::On }
}

/// Returns the paths of `sources`, imports included.
pub(super) fn list_input_paths(sources: &Sources) -> Vec<PathBuf> {
    sources.iter().map(|source| PathBuf::from(&source.name)).collect()
}

pub(super) fn print_output(text: &str) -> Result<(), Diagnostic> {
    ignore_broken_pipe(write_stream(AutoStream::always(io::stdout()), text))
        .map_err(|error| Diagnostic::new(format!("cannot write to standard output: {error}")))
}

/// Writes and flushes `text`, with the progress bar hidden meanwhile.
pub(super) fn write_stream(mut stream: impl Write, text: &str) -> io::Result<()> {
    progress::suspend_bar(|| stream.write_all(text.as_bytes()).and_then(|()| stream.flush()))
}

/// A reader that closes its pipe early, as `head` does, is not an error.
pub(super) fn ignore_broken_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

pub(super) fn print_error(text: &str) {
    // A failed write to standard error cannot be reported.
    let _ = write_stream(anstream::stderr(), text);
}

pub(super) fn print_diagnostic(diagnostic: &Diagnostic, sources: &Sources) {
    print_error(&render::render_diagnostic(
        diagnostic,
        sources,
        convert_colour_choice(AutoStream::choice(&io::stderr())),
    ));
}

/// Prints the informational `message` to standard error.
pub(super) fn print_note(message: &str) {
    print_error(&format!("note: {message}\n"));
}

/// Prints the notes of `view`, and returns its text.
pub(super) fn print_view_notes(view: RenderedView) -> String {
    view.notes.iter().for_each(|note| print_note(note));
    view.text
}
