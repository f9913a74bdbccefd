//! The declarations of the Lean file. User text occurs only in line comments and, reduced to ASCII
//! letters and digits, in names.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::cell::list_coefficients;
use crate::math::Number;
use crate::model::Stop;

const DEFINITIONS: &str = include_str!("library/Definitions.lean");
const CHECKERS: &[&str] = &[
    include_str!("library/Algebra.lean"),
    include_str!("library/Signs.lean"),
    include_str!("library/Bellman.lean"),
    include_str!("library/Values.lean"),
    include_str!("library/Formulas.lean"),
    include_str!("library/Learnability.lean"),
];

/// The maximum length of the part of a name that comes from the problem.
const MAX_NAME_LENGTH: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum DeclarationKind {
    Model,
    Certificate,
    Lemma,
}

/// A declaration without its name.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Declaration {
    kind: DeclarationKind,
    comment: String,
    /// The text after the name.
    body: String,
}

#[derive(Clone, Default)]
pub struct Document {
    names: IndexMap<Declaration, String>,
    /// The number of declarations with each name stem.
    stem_counts: HashMap<String, usize>,
}

/// `text` as a line comment, which no character of `text` can end.
pub fn format_comment(text: &str) -> String {
    let is_line_break =
        |character: char| character.is_control() || "\u{2028}\u{2029}".contains(character);
    format!("-- {}", text.replace(is_line_break, " ")).trim_end().to_owned()
}

pub fn format_list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().collect::<Vec<_>>().join(", "))
}

pub fn format_polynomial(polynomial: &Number) -> Result<String, Stop> {
    Ok(format_list(list_coefficients(polynomial)?.iter().map(ToString::to_string)))
}

/// A Lean list of (polynomial, index) pairs.
pub fn format_weighted(items: &[(usize, Number)]) -> Result<String, Stop> {
    let format_item = |(index, weight): &(usize, Number)| {
        Ok(format!("({}, {index})", format_polynomial(weight)?))
    };
    items.iter().map(format_item).collect::<Result<Vec<_>, Stop>>().map(format_list)
}

impl Document {
    /// Adds a declaration unless it exists, and returns its name: the words of `stem`, and a
    /// number if another declaration has that stem.
    pub fn declare(
        &mut self,
        kind: DeclarationKind,
        stem: &str,
        comment: &str,
        body: String,
    ) -> String {
        let name = self.names.entry(Declaration { kind, comment: comment.to_owned(), body });
        let create_name = || {
            let words = stem.split(|character: char| !character.is_ascii_alphanumeric());
            let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
            stem.truncate(MAX_NAME_LENGTH);
            let count = self.stem_counts.entry(stem.clone()).or_default();
            *count += 1;
            match kind {
                DeclarationKind::Model if *count == 1 => stem,
                DeclarationKind::Model => format!("{stem}'{count}"),
                _ => format!("{stem}_{count}"),
            }
        };
        name.or_insert_with(create_name).clone()
    }

    /// The Lean file, with `header` as its first comment lines and `theorems` as its last part.
    pub fn format_file(&self, header: &[String], theorems: &[String]) -> String {
        let header: Vec<String> = header.iter().map(|line| format_comment(line)).collect();
        let mut sections = vec![header.join("\n"), "set_option autoImplicit false".to_owned()];
        let add_declarations = |sections: &mut Vec<String>, are_models: bool| {
            for (Declaration { kind, comment, body }, name) in &self.names {
                let keyword = match kind {
                    DeclarationKind::Model if are_models => "def",
                    DeclarationKind::Certificate if !are_models => "noncomputable def",
                    DeclarationKind::Lemma if !are_models => "theorem",
                    _ => continue,
                };
                let comment =
                    if comment.is_empty() { String::new() } else { format_comment(comment) + "\n" };
                sections.push(format!("{comment}{keyword} {name} {body}"));
            }
        };
        sections.extend([DEFINITIONS.trim_end(), MODELS_HEADING].map(str::to_owned));
        add_declarations(&mut sections, true);
        sections.push(PROOFS_HEADING.to_owned());
        sections.extend(CHECKERS.iter().map(|checker| checker.trim_end().to_owned()));
        sections.push("/-! ## Certificates -/".to_owned());
        add_declarations(&mut sections, false);
        sections.push(THEOREMS_HEADING.to_owned());
        sections.extend_from_slice(theorems);
        sections.join("\n\n") + "\n"
    }
}

const MODELS_HEADING: &str = "/-! # Part 2. Models

An outcome is ⟨probability, payoff, observation, next state⟩. State 0 follows termination. -/

set_option maxRecDepth 100000
set_option maxHeartbeats 0";

const PROOFS_HEADING: &str = "/-! # Part 3. Checkers, certificates and proofs

Lean checks this part. The statements of Part 4 use none of its definitions. -/";

const THEOREMS_HEADING: &str = "/-! # Part 4. Theorems -/";
