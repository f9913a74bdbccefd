//! Finds and loads problem files.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::claims::{BadInput, Problem};
use crate::compile::{is_markdown, read_stream, read_text};
use crate::diagnostic::Diagnostic;

/// The options for loading a problem.
#[derive(clap::Args)]
pub(super) struct InputArguments {
    /// Fix a parameter or a PRISM constant, as in gamma=0.9 (may be repeated)
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parse_setting)]
    settings: Vec<(String, String)>,
    /// The properties file of a PRISM model
    #[arg(long, value_name = "FILE")]
    properties: Option<PathBuf>,
    /// Read `-` as if it had this path, which determines its format and import directory
    #[arg(long, value_name = "PATH", default_value = "<stdin>", hide_default_value = true)]
    stdin_as: PathBuf,
}

impl InputArguments {
    /// Loads the problem at `path`, or from standard input if `path` is `-`.
    pub fn load_problem(&self, path: &Path) -> Result<Problem, BadInput> {
        let (path, text) = match is_standard_stream(path) {
            true => (&*self.stdin_as, read_stream(std::io::stdin().lock(), &self.stdin_as)?),
            false => (path, read_text(path)?),
        };
        let Some(properties_path) = &self.properties else {
            return Problem::parse(path, &text, &self.settings);
        };
        let properties = (&**properties_path, &*read_text(properties_path)?);
        Problem::parse_with_properties(path, &text, properties, &self.settings)
    }
}

/// Whether `path` is `-`, which denotes standard input or output.
pub(super) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn parse_setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, as in gamma=0.9")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

/// Returns `path` itself or, for a directory, the problem files and Markdown documents under it,
/// sorted by name.
pub(super) fn find_problem_files(path: &Path) -> Vec<Result<PathBuf, BadInput>> {
    if is_standard_stream(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let select_file = |entry: walkdir::Result<DirEntry>| match entry {
        Ok(entry) => is_problem_file(entry.path()).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(Diagnostic::new(error.to_string()).into())),
    };
    entries
        .filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry))
        .filter_map(select_file)
        .collect()
}

/// Whether `entry` is a hidden file or a tagged cache directory, such as Cargo's `target`.
fn is_skipped(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
        || (entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists())
}

fn is_problem_file(path: &Path) -> bool {
    let is_rlp = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rlp"));
    (is_rlp || is_markdown(path)) && path.is_file()
}
