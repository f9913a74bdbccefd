//! Output paths: validated before any solving, then appended to or replaced atomically.

use std::fs::{File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::output::{ignore_broken_pipe, write_stream};
use crate::diagnostic::Diagnostic;

/// The number of symbolic links that Linux follows in one path.
const MAX_SYMLINKS: usize = 40;

/// A path that has been found writable.
pub(super) struct OutputFile {
    /// The path as the user gave it.
    path: PathBuf,
    target: OutputTarget,
}

enum OutputTarget {
    Stdout,
    Stderr,
    /// A device, a FIFO or an inherited file descriptor, opened for appending.
    Stream(File),
    /// The canonical path of a regular file, which may not exist yet.
    Regular(PathBuf),
}

impl OutputFile {
    /// Checks that `path` can be written, without creating or changing it.
    pub fn open(path: &Path) -> Result<OutputFile, Diagnostic> {
        let target = open_target(path).map_err(|error| make_write_error(path, &error))?;
        Ok(OutputFile { path: path.to_owned(), target })
    }

    /// The canonical path, if a write replaces the content and does not append to it.
    pub fn get_replaced_path(&self) -> Option<&Path> {
        match &self.target {
            OutputTarget::Regular(path) => Some(path),
            _ => None,
        }
    }

    /// Fails if this is the same regular file as one of `inputs`, or as standard input.
    pub fn check_distinct(&self, inputs: &[PathBuf]) -> Result<(), Diagnostic> {
        let target = match self.get_replaced_path() {
            Some(path) => Some(path.to_owned()),
            None => self.path.canonicalize().ok().filter(|path| path.is_file()),
        };
        let Some(target) = target else { return Ok(()) };
        let mut inputs = inputs.iter().map(PathBuf::as_path).chain([Path::new("/dev/stdin")]);
        if inputs.any(|input| input.canonicalize().as_deref().unwrap_or(input) == target) {
            let path = self.path.display();
            let message = format!("refusing to overwrite {path}, which this command uses");
            return Err(Diagnostic::new(message).with_help("choose another output path"));
        }
        Ok(())
    }

    /// Appends `text` to a stream, or replaces a regular file with it.
    pub fn write(&self, text: &str) -> Result<(), Diagnostic> {
        let result = match &self.target {
            OutputTarget::Stdout => write_stream(io::stdout(), text),
            OutputTarget::Stderr => write_stream(io::stderr(), text),
            OutputTarget::Stream(file) => write_stream(file, text),
            OutputTarget::Regular(path) => replace_file(path, text),
        };
        ignore_broken_pipe(result).map_err(|error| make_write_error(&self.path, &error))
    }
}

fn make_write_error(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot write {}: {}", path.display(), error.kind()))
}

fn open_target(path: &Path) -> io::Result<OutputTarget> {
    let descriptor_directory = Path::new("/dev/fd").canonicalize().ok();
    let open_for_append = || OpenOptions::new().append(true).open(path);
    let resolved = resolve_symlinks(path, descriptor_directory.as_deref())?;
    if resolved.parent() == descriptor_directory.as_deref() {
        // The inherited handles share their file offset with the shell; a reopened path does not.
        return Ok(match resolved.file_name().and_then(|name| name.to_str()) {
            Some("1") => OutputTarget::Stdout,
            Some("2") => OutputTarget::Stderr,
            _ => OutputTarget::Stream(open_for_append()?),
        });
    }
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => return Ok(OutputTarget::Stream(open_for_append()?)),
        Ok(metadata) if metadata.permissions().readonly() => {
            return Err(ErrorKind::PermissionDenied.into());
        }
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => {
            return Err(ErrorKind::IsADirectory.into());
        }
        _ => {}
    }
    create_temporary_file(&resolved)?;
    Ok(OutputTarget::Regular(resolved))
}

/// Canonicalises `path`, whose last component need not exist. A link in `descriptor_directory`
/// names an open file descriptor, and is not followed.
fn resolve_symlinks(path: &Path, descriptor_directory: Option<&Path>) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_SYMLINKS {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
        let directory = parent.canonicalize()?;
        match path.read_link() {
            Ok(target) if Some(&*directory) != descriptor_directory => {
                path = directory.join(target)
            }
            _ => return Ok(directory.join(name)),
        }
    }
    path.canonicalize()
}

/// Creates a file in the directory of `target`, with the default permissions.
fn create_temporary_file(target: &Path) -> io::Result<NamedTempFile> {
    let directory = target.parent().ok_or(ErrorKind::IsADirectory)?;
    tempfile::Builder::new().make_in(directory, |path| File::create_new(path))
}

fn replace_file(target: &Path, text: &str) -> io::Result<()> {
    let mut temporary_file = create_temporary_file(target)?;
    temporary_file.write_all(text.as_bytes())?;
    if let Ok(existing) = target.metadata() {
        temporary_file.as_file().set_permissions(existing.permissions())?;
    }
    temporary_file.persist(target).map(drop).map_err(|failure| failure.error)
}
