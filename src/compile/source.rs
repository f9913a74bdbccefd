//! Reads and decodes source files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::SourceLoader;
use super::limits::MAX_FILE_BYTES;
use crate::diagnostic::Diagnostic;

/// Reads the file at `path`. A byte-order mark selects UTF-16, and a lone CR becomes a line feed.
pub fn read_text(path: &Path) -> Result<String, Diagnostic> {
    read_text_with_limit(path, MAX_FILE_BYTES)
}

/// [`read_text`], with a size limit of `max_bytes`.
pub fn read_text_with_limit(path: &Path, max_bytes: u64) -> Result<String, Diagnostic> {
    decode_stream(File::open(path).map_err(|error| make_read_error(path, &error))?, path, max_bytes)
}

/// [`read_text`], for `stream`, which error messages name as `path`.
pub fn read_stream(stream: impl Read, path: &Path) -> Result<String, Diagnostic> {
    decode_stream(stream, path, MAX_FILE_BYTES)
}

/// [`read_text`], for a file that `loader` opens.
pub(super) fn read_import(loader: &dyn SourceLoader, path: &Path) -> Result<String, Diagnostic> {
    read_stream(loader.open_file(path).map_err(|error| make_read_error(path, &error))?, path)
}

fn decode_stream(stream: impl Read, path: &Path, max_bytes: u64) -> Result<String, Diagnostic> {
    let mut bytes = Vec::new();
    stream
        .take(max_bytes + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| make_read_error(path, &error))?;
    check_size(path, bytes.len(), max_bytes)?;
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    if !text.contains('\r') {
        return Ok(text.into_owned());
    }
    let lines: Vec<_> = text.split("\r\n").map(|line| line.replace('\r', "\n")).collect();
    Ok(lines.join("\r\n"))
}

fn make_read_error(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot read {}: {error}", path.display()))
}

/// Fails if `byte_count` exceeds `max_bytes`.
pub(super) fn check_size(path: &Path, byte_count: usize, max_bytes: u64) -> Result<(), Diagnostic> {
    if byte_count as u64 <= max_bytes {
        return Ok(());
    }
    Err(Diagnostic::new(format!(
        "{} is larger than the limit of {} MiB",
        path.display(),
        max_bytes >> 20
    )))
}

/// Whether `path` has the extension of a Markdown, Quarto, R Markdown or MDX document.
pub fn is_markdown(path: &Path) -> bool {
    const EXTENSIONS: [&str; 5] = ["md", "markdown", "qmd", "rmd", "mdx"];
    has_extension(path, &EXTENSIONS)
}

/// Whether `path` has the extension of a PRISM model.
pub fn is_prism_file(path: &Path) -> bool {
    has_extension(path, &["prism", "pm", "nm", "sm"])
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| {
        extensions.iter().any(|candidate| extension.eq_ignore_ascii_case(candidate))
    })
}
