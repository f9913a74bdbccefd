//! Source files, spans and diagnostics.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A range of bytes in one of the [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The file's index in [`Sources`].
    pub file: u32,
    /// The start offset, inclusive.
    pub start: u32,
    /// The end offset, exclusive.
    pub end: u32,
}

impl Span {
    /// The span from the start of `self` to the end of `last`.
    pub fn extend_to(self, last: Span) -> Span {
        Span { end: last.end, ..self }
    }

    /// The byte range of the span.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The name and original text of one input.
#[derive(Clone, Debug)]
pub struct Source {
    /// The path or other name shown in messages.
    pub name: String,
    /// The decoded text.
    pub text: Arc<str>,
    /// The byte offset of each line, computed at the first line lookup.
    line_starts: OnceLock<Vec<usize>>,
}

/// All the inputs of a problem.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    /// Adds an input, and returns its index for [`Span::file`].
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<Arc<str>>) -> u32 {
        self.0.push(Source { name: name.into(), text: text.into(), line_starts: OnceLock::new() });
        (self.0.len() - 1) as u32
    }

    /// The input at `index`.
    pub fn get_file(&self, index: u32) -> &Source {
        &self.0[index as usize]
    }

    /// Every input, in the order added.
    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter()
    }

    /// The source text of `span`.
    pub fn get_text(&self, span: Span) -> &str {
        &self.get_file(span.file).text[span.range()]
    }

    /// The source text of `span`, joined into one line, with comments removed.
    pub fn format_one_line(&self, span: Span) -> String {
        let mut joined = String::new();
        for line in self.get_text(span).lines().map(|line| strip_comment(line).trim()) {
            if line.starts_with([')', ']', '}']) {
                joined.truncate(joined.strip_suffix(',').unwrap_or(&joined).len());
            } else if !line.is_empty() && !joined.is_empty() && !joined.ends_with(['(', '[', '{']) {
                joined.push(' ');
            }
            joined.push_str(line);
        }
        joined
    }

    /// The diagnostic for a duplicate declaration of `description` at `duplicate_span`.
    pub(crate) fn make_duplicate_error(
        &self,
        description: &str,
        duplicate_span: Span,
        first_span: Span,
    ) -> Diagnostic {
        let (line, _) = self.get_line_and_column(first_span);
        let file_name = &self.get_file(first_span.file).name;
        Diagnostic::new(format!("{description} is declared twice"))
            .with_span(duplicate_span)
            .with_note(format!("it was first declared on line {line} of {file_name}"))
    }

    /// The 1-based line and column of the start of `span`.
    pub fn get_line_and_column(&self, span: Span) -> (usize, usize) {
        let (Source { text, line_starts, .. }, start) =
            (self.get_file(span.file), span.start as usize);
        let offsets_after_newlines = text.match_indices('\n').map(|(newline, _)| newline + 1);
        let line_starts =
            line_starts.get_or_init(|| [0].into_iter().chain(offsets_after_newlines).collect());
        let line = line_starts.partition_point(|&line_start| line_start <= start);
        (line, text[line_starts[line - 1]..start].chars().count() + 1)
    }
}

/// Removes a `#` comment, or the `//` comment of a PRISM file.
fn strip_comment(line: &str) -> &str {
    let mut is_quoted = false;
    let comment_start = line.char_indices().find(|&(offset, character)| {
        is_quoted ^= matches!(character, '"' | '“' | '”');
        !is_quoted && (character == '#' || line[offset..].starts_with("//"))
    });
    &line[..comment_start.map_or(line.len(), |(offset, _)| offset)]
}

/// An input error: its message, span, notes and suggested fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Diagnostic {
    /// The cause, in the user's terms.
    pub message: String,
    /// The source location. If it is `None`, a caller may set it.
    pub span: Option<Span>,
    /// Additional context, such as the history that leads to the error.
    pub notes: Vec<String>,
    /// The suggested fix, if one exists.
    pub help: Option<String>,
}

impl Diagnostic {
    /// Creates a diagnostic with `message` and no span.
    pub fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), span: None, notes: Vec::new(), help: None }
    }

    /// Sets the span, unless a more precise one is already set.
    pub fn with_span(mut self, span: impl Into<Option<Span>>) -> Diagnostic {
        self.span = self.span.or(span.into());
        self
    }

    /// Appends `note` to the notes.
    pub fn with_note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    /// Sets the suggested fix to `help`.
    pub fn with_help(mut self, help: impl Into<String>) -> Diagnostic {
        self.help = Some(help.into());
        self
    }

    /// Suggests the candidate that is nearest to `input_name`, if its case-insensitive edit
    /// distance is at most `max_edit_distance`.
    pub fn with_suggestion<'a>(
        self,
        input_name: &str,
        max_edit_distance: usize,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Diagnostic {
        const MAX_NAME_LENGTH: usize = 100;
        let lowercase_name = input_name.to_lowercase();
        let matches = candidates
            .into_iter()
            .filter(|name| {
                name.len().max(input_name.len()) <= MAX_NAME_LENGTH && *name != input_name
            })
            .map(|name| (strsim::osa_distance(&lowercase_name, &name.to_lowercase()), name))
            .filter(|(distance, _)| *distance <= max_edit_distance);
        match matches.min() {
            Some((_, name)) if name.contains(' ') => {
                self.with_help(format!("did you mean \"{name}\"?"))
            }
            Some((_, name)) => self.with_help(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

/// Truncates `text` to `max_length` characters and appends an ellipsis, if it is longer.
pub(crate) fn truncate_text(text: &str, max_length: usize) -> String {
    match text.char_indices().nth(max_length) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
