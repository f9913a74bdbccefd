//! JSON values that keep their source text and spans.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::diagnostic::{Diagnostic, Span};
use crate::formats::text::{Text, quote_excerpt};

/// A well-formed value, as written.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    text: Text<'a>,
    /// The whole file after [`mask_non_finite`], which is what the JSON parser reads.
    masked: Text<'a>,
    pub written: &'a str,
}

/// Replaces Python's `Infinity` and `NaN`, which are not JSON, with numbers of the same length.
pub fn mask_non_finite(json: &str) -> String {
    json.replace("Infinity", "11111111").replace("NaN", "111")
}

impl<'a> Node<'a> {
    /// Parses the root value of `text`, given its `masked_text`.
    pub fn root(text: Text<'a>, masked_text: &'a str) -> Result<Node<'a>, Diagnostic> {
        let masked = Text { source: masked_text, ..text };
        match serde_json::from_str::<&RawValue>(masked_text) {
            Ok(root) => Ok(Node { text, masked, written: text.source }.make_child(root)),
            Err(error) => Err(make_syntax_error(text, &error)),
        }
    }

    /// Returns the span of the value's first line.
    pub fn span(self) -> Span {
        self.text.span(self.written.lines().next().unwrap_or(self.written))
    }

    pub fn make_error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).with_span(self.span())
    }

    pub fn make_expected_error(self, expected: &str) -> Diagnostic {
        self.make_error(format!(
            "expected {expected}, found {}",
            quote_excerpt(self.get_first_line())
        ))
    }

    pub fn is_object(self) -> bool {
        self.written.starts_with('{')
    }

    /// Parses an array. `expected` describes it in the error message.
    pub fn parse_items(self, expected: &str) -> Result<Vec<Node<'a>>, Diagnostic> {
        let items: Vec<&RawValue> = serde_json::from_str(self.get_masked_text())
            .map_err(|_| self.make_expected_error(expected))?;
        Ok(items.into_iter().map(|item| self.make_child(item)).collect())
    }

    /// Parses an array of exactly `count` items, one for each `item_name`.
    pub fn parse_items_exact(
        self,
        count: usize,
        item_name: &str,
    ) -> Result<Vec<Node<'a>>, Diagnostic> {
        let items = self.parse_items(&format!("a list with an entry for each {item_name}"))?;
        if items.len() != count {
            let found = items.len();
            return Err(self.make_error(format!(
                "expected {count} entries, one for each {item_name}, found {found}"
            )));
        }
        Ok(items)
    }

    /// The keys, without their quotes, and the values of an object. Repeated keys are kept.
    pub fn parse_members(self, expected: &str) -> Result<Vec<(Node<'a>, Node<'a>)>, Diagnostic> {
        let members = serde_json::Deserializer::from_str(self.get_masked_text())
            .deserialize_map(MembersVisitor);
        let members = members.map_err(|_| self.make_expected_error(expected))?.into_iter();
        Ok(members
            .map(|(key, value)| (self.make_child(key).unquoted(), self.make_child(value)))
            .collect())
    }

    /// Parses a non-negative integer. It may be printed as a float.
    pub fn parse_index(self, expected: &str) -> Result<u32, Diagnostic> {
        self.written
            .strip_suffix(".0")
            .unwrap_or(self.written)
            .parse()
            .map_err(|_| self.make_expected_error(expected))
    }

    fn unquoted(self) -> Node<'a> {
        Node { written: self.written.trim_matches('"'), ..self }
    }

    fn make_child(self, part: &'a RawValue) -> Node<'a> {
        Node { written: &self.text.source[self.masked.span(part.get()).range()], ..self }
    }

    fn get_masked_text(self) -> &'a str {
        &self.masked.source[self.text.span(self.written).range()]
    }

    fn get_first_line(self) -> &'a str {
        &self.text.source[self.span().range()]
    }
}

fn make_syntax_error(text: Text<'_>, error: &serde_json::Error) -> Diagnostic {
    let location = format!(" at line {} column {}", error.line(), error.column());
    let message = format!("invalid JSON: {}", error.to_string().trim_end_matches(&location));
    let line = text.source.lines().nth(error.line().saturating_sub(1)).unwrap_or(text.end());
    let starts = line.char_indices().map(|(start, _)| start);
    let column = starts.take_while(|&start| start < error.column()).last().unwrap_or(0);
    text.make_error(&line[column..column], message)
}

struct MembersVisitor;

impl<'a> Visitor<'a> for MembersVisitor {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
