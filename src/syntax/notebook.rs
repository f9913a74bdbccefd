//! Finds the source code in a Jupyter notebook.
//!
//! A line that resembles the `%%rlp` magic either starts an `rlp` cell or is an error, so that no
//! claim is skipped.

use serde::Deserialize;

use super::tree::Declaration;
use super::{declaration, parse, parse_markdown};
use crate::diagnostic::{Diagnostic, Span};

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<NotebookCell>,
}

/// One cell of a notebook in nbformat 4.
#[derive(Deserialize)]
pub struct NotebookCell {
    cell_type: String,
    source: CellSource,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "the `source` of a cell must be a string or a list of strings")]
enum CellSource {
    Text(String),
    Lines(Vec<String>),
}

/// Returns the cells of the notebook `text`. `name` identifies it in errors.
pub fn read_notebook_cells(text: &str, name: &str) -> Result<Vec<NotebookCell>, Diagnostic> {
    let notebook: Notebook = serde_json::from_str(text).map_err(|error| {
        Diagnostic::new(format!("{name} is not a notebook in nbformat 4: {error}"))
    })?;
    Ok(notebook.cells)
}

impl NotebookCell {
    /// Returns the text of the cell, with every line ending converted to a line feed.
    pub fn get_text(&self) -> String {
        let text = match &self.source {
            CellSource::Text(text) => text,
            CellSource::Lines(lines) => &lines.concat(),
        };
        text.replace("\r\n", "\n").replace('\r', "\n")
    }

    /// Parses the body of a `%%rlp` cell, or the `rlp` blocks of a Markdown or raw cell. `text` is
    /// the result of [`NotebookCell::get_text`], and `file` is its source index.
    pub fn parse_declarations(
        &self,
        text: &str,
        file: u32,
    ) -> Result<Vec<Declaration>, Diagnostic> {
        let make_error = |line: &str, message: &str| {
            let start = (line.as_ptr() as usize - text.as_ptr() as usize) as u32;
            Diagnostic::new(message).with_span(Span { file, start, end: start + line.len() as u32 })
        };
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let Some(first_line) = lines.next() else { return Ok(Vec::new()) };
        let is_code = self.cell_type == "code";
        if !resembles_magic(first_line) && !is_code {
            return parse_markdown(text, file);
        } else if !resembles_magic(first_line) {
            let calls_magic = |line: &str| {
                line.contains("run_cell_magic(")
                    && (line.contains("'rlp'") || line.contains("\"rlp\""))
            };
            let mut lines = std::iter::once(first_line).chain(lines);
            return match lines.find(|line| resembles_magic(line) || calls_magic(line)) {
                Some(line) => Err(make_error(line, "`%%rlp` must be the first line of its cell")),
                None => Ok(Vec::new()),
            };
        } else if !is_code {
            return Err(make_error(first_line, "`%%rlp` is not in a code cell")
                .with_help("change the cell's type to code"));
        }
        let words: Vec<&str> = first_line.split_whitespace().collect();
        if !matches!(words[..], ["%%rlp"] | ["%%rlp", "--proof"]) {
            return Err(make_error(first_line, "expected `%%rlp` or `%%rlp --proof`")
                .with_help("put declarations and claims on the following lines"));
        }
        let start = first_line.as_ptr() as usize - text.as_ptr() as usize + first_line.len();
        parse(text, std::iter::once(start..text.len()), file, declaration::parse_declarations)
    }
}

/// Whether the trimmed `line` is the `%%rlp` magic, or a likely misspelling of it.
pub(super) fn resembles_magic(line: &str) -> bool {
    let line = line.trim_start_matches(['\u{feff}', '\u{200b}']);
    let mut words =
        line.trim_start_matches(['%', ' ']).split(|c: char| !c.is_alphanumeric() && c != '_');
    let name = words.next().unwrap_or_default().to_lowercase();
    line.starts_with('%') && matches!(&*name, "rlp" | "rlproof")
}
