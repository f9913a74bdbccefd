//! Renders diagnostics with their source lines.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::{Value as Json, json};

use super::Colour;
use crate::diagnostic::{Diagnostic, Sources, Span};

/// The start position of a span.
pub(super) struct SourceLocation<'a> {
    pub file: &'a str,
    pub line: usize,
    pub column: usize,
}

impl SourceLocation<'_> {
    pub fn from_span(span: Span, sources: &Sources) -> SourceLocation<'_> {
        let (line, column) = sources.get_line_and_column(span);
        SourceLocation { file: &sources.get_file(span.file).name, line, column }
    }

    pub fn to_json(&self) -> Json {
        json!({ "file": self.file, "line": self.line, "column": self.column })
    }
}

impl std::fmt::Display for SourceLocation<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// Renders `diagnostic` as an error message, with its location as `file:line:column`.
pub fn render_diagnostic(diagnostic: &Diagnostic, sources: &Sources, colour: Colour) -> String {
    let snippet = diagnostic.span.map(|span| {
        let source = sources.get_file(span.file);
        // A declaration may span many lines, so only the first is underlined.
        let first_line = sources.get_text(span).lines().next().unwrap_or_default();
        let underlined_range = span.start as usize..span.start as usize + first_line.len();
        Snippet::source(&*source.text)
            .path(&source.name)
            .annotation(AnnotationKind::Primary.span(underlined_range))
    });
    let group = Group::with_title(Level::ERROR.primary_title(&diagnostic.message))
        .elements(snippet)
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(note)))
        .elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    let renderer = match colour {
        Colour::Off => Renderer::plain(),
        Colour::On => Renderer::styled(),
    };
    renderer.render(&[group]) + "\n"
}

pub(super) fn encode_diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Json {
    json!({
        "message": diagnostic.message,
        "place": diagnostic.span.map(|span| SourceLocation::from_span(span, sources).to_json()),
        "notes": diagnostic.notes,
        "help": diagnostic.help,
    })
}
