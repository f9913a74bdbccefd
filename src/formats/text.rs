//! Spans and errors in a model file.

use crate::diagnostic::{Diagnostic, Span, truncate_text};

/// The `source` of the file with index `file`.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub file: u32,
    pub source: &'a str,
}

impl<'a> Text<'a> {
    /// Returns the span of a `slice` of the source.
    pub fn span(self, slice: &str) -> Span {
        let start = slice.as_ptr() as usize - self.source.as_ptr() as usize;
        Span { file: self.file, start: start as u32, end: (start + slice.len()) as u32 }
    }

    /// Creates an error with `message` at a `slice` of the source.
    #[cold]
    pub fn make_error(self, slice: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).with_span(self.span(slice))
    }

    /// Returns the empty slice after the last non-whitespace character.
    pub fn end(self) -> &'a str {
        let end = self.source.trim_end().len();
        &self.source[end..end]
    }
}

/// Truncates `slice` and puts it in backticks. An empty slice is the end of the file.
pub fn quote_excerpt(slice: &str) -> String {
    const MAX_LENGTH: usize = 40;
    match slice {
        "" => "the end of the file".to_owned(),
        _ => format!("`{}`", truncate_text(slice, MAX_LENGTH)),
    }
}
