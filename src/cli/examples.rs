//! `rlproof examples`.

use include_dir::{Dir, File, include_dir};

use super::error::CliError;
use super::output;
use crate::claims::Status;
use crate::diagnostic::Diagnostic;

static PROBLEMS: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/problems");

/// The maximum width of a problem's description in the list.
const DESCRIPTION_WIDTH: usize = 70;

/// List the problems built into this program, or print one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rlproof examples heaven-hell | rlproof check - --proof")]
pub(super) struct ExamplesCommand {
    /// The problem to print
    name: Option<String>,
}

impl ExamplesCommand {
    pub fn run(self) -> Result<Status, CliError> {
        let mut files = Vec::new();
        collect_examples(&PROBLEMS, &mut files);
        files.sort_by_key(|file| (file.path().parent(), get_example_name(file)));
        match self.name {
            None => output::print_output(&format_example_list(&files))?,
            Some(requested_name) => output::print_output(
                find_example(&files, &requested_name)?.contents_utf8().unwrap_or_default(),
            )?,
        }
        Ok(Status::AsWritten)
    }
}

fn collect_examples(directory: &'static Dir<'_>, files: &mut Vec<&'static File<'static>>) {
    files.extend(
        directory
            .files()
            .filter(|file| file.path().extension().is_some_and(|extension| extension == "rlp")),
    );
    directory.dirs().for_each(|subdirectory| collect_examples(subdirectory, files));
}

fn get_example_name<'a>(file: &File<'a>) -> &'a str {
    file.path().file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn find_example<'a>(
    files: &[&'a File<'a>],
    requested_name: &str,
) -> Result<&'a File<'a>, Diagnostic> {
    let stem = requested_name.strip_suffix(".rlp").unwrap_or(requested_name);
    files.iter().copied().find(|file| get_example_name(file) == stem).ok_or_else(|| {
        let compute_similarity = |name: &&str| strsim::jaro_winkler(name, stem);
        let nearest = files
            .iter()
            .map(|file| get_example_name(file))
            .max_by(|x, y| compute_similarity(x).total_cmp(&compute_similarity(y)));
        let help = match nearest.filter(|nearest| compute_similarity(nearest) > 0.8) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "`rlproof examples` lists them".to_owned(),
        };
        Diagnostic::new(format!("there is no example named `{requested_name}`")).with_help(help)
    })
}

/// Formats one line for each of `files`, grouped under the name of its directory.
fn format_example_list(files: &[&File<'_>]) -> String {
    let width = files.iter().map(|file| get_example_name(file).len()).max().unwrap_or(0);
    let format_group = |group: &[&File<'_>]| {
        let directory =
            group[0].path().parent().filter(|directory| !directory.as_os_str().is_empty());
        let heading = directory.map(|directory| format!("{}:\n", directory.display()));
        let lines = group.iter().map(|file| {
            format!("  {:width$}  {}\n", get_example_name(file), extract_description(file))
        });
        heading.into_iter().chain(lines).collect::<String>()
    };
    files
        .chunk_by(|x, y| x.path().parent() == y.path().parent())
        .map(format_group)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Returns the first wrapped line of the leading comment of `file`.
fn extract_description(file: &File<'_>) -> String {
    let lines = file.contents_utf8().unwrap_or_default().lines();
    let comment: Vec<&str> =
        lines.map_while(|line| line.strip_prefix('#')).map(str::trim).collect();
    let comment = comment.join(" ");
    match &textwrap::wrap(&comment, DESCRIPTION_WIDTH)[..] {
        [first, _, ..] if !first.ends_with('.') => format!("{first} …"),
        lines => lines.first().map(ToString::to_string).unwrap_or_default(),
    }
}
