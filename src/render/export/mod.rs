//! Writes a finite model in the formats of other tools.

mod availability;
mod cassandra;
mod cassandra_number;
mod explicit_model;
mod identifiers;
mod prism;

use std::fmt;

pub use cassandra::render_cassandra;
pub use explicit_model::ExplicitModel;
pub use prism::render_prism;

/// An exported file.
#[derive(Clone, PartialEq)]
pub struct ExportedText {
    comment_marker: &'static str,
    /// The lines of the leading comment, unescaped.
    header: Vec<String>,
    /// Restrictions on the use of the file. They are written after `header`.
    pub warnings: Vec<String>,
    body: String,
}

impl fmt::Display for ExportedText {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let warnings = self.warnings.iter().map(|warning| format!("Note: {warning}."));
        for line in self.header.iter().cloned().chain(warnings) {
            writeln!(formatter, "{} {}", self.comment_marker, escape_comment(&line))?;
        }
        write!(formatter, "\n{}", self.body)
    }
}

/// Escapes the characters of `text` that could end a line comment.
fn escape_comment(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') {
            true => escaped.extend(character.escape_default()),
            false => escaped.push(character),
        }
    }
    escaped
}
