//! Recognises fence delimiters and container markers in one line of a document.

use super::info::{BlockKind, classify_block, contains_statement, is_rlp};

/// A run of three or more backticks, tildes or colons, with the text around it.
#[derive(Clone, Copy)]
pub struct Fence<'a> {
    /// The text before the run.
    pub prefix: &'a str,
    pub delimiter: char,
    pub length: usize,
    /// The text after the run, trimmed.
    pub info: &'a str,
}

impl<'a> Fence<'a> {
    /// Finds the first run in `line`.
    pub fn find(line: &'a str) -> Option<Fence<'a>> {
        let start = ["```", "~~~", ":::"].iter().filter_map(|run| line.find(run)).min()?;
        let (prefix, rest) = line.split_at(start);
        let delimiter = rest.chars().next()?;
        let info = rest.trim_start_matches(delimiter);
        let length = rest.len() - info.len();
        Some(Fence { prefix, delimiter, length, info: info.trim_matches(is_blank) })
    }

    /// Whether only container markers precede the run, and it does not start an inline code span.
    pub fn can_open_block(self) -> bool {
        self.starts_line() && !(self.delimiter == '`' && self.info.contains('`'))
    }

    /// Whether this fence has the form that closes `opening`, indentation aside.
    pub fn matches_opening(self, opening: Fence<'_>) -> bool {
        self.delimiter == opening.delimiter
            && self.length >= opening.length
            && self.info.is_empty()
            && self.prefix.chars().all(|c| c == '>' || is_blank(c))
            && self.quote_depth() == opening.quote_depth()
    }

    /// The number of block quotes that contain the fence.
    pub fn quote_depth(self) -> usize {
        self.prefix.matches('>').count()
    }

    /// The column of the run, with tab stops of 4.
    pub fn column(self) -> usize {
        self.prefix
            .chars()
            .fold(0, |column, c| if c == '\t' { column / 4 * 4 + 4 } else { column + 1 })
    }

    pub fn classify(self) -> BlockKind {
        classify_block(self.delimiter, self.info)
    }

    /// Whether the info string names `rlp`, or a language that resembles it.
    pub fn mentions_rlp(self) -> bool {
        matches!(self.classify(), BlockKind::Rlp | BlockKind::Ambiguous)
    }

    fn starts_line(self) -> bool {
        self.prefix.split(|c| c == '>' || is_blank(c)).all(is_container_marker)
    }
}

/// Whether `word` is empty, or marks a list item, a task, a definition or a footnote.
fn is_container_marker(word: &str) -> bool {
    let is_ordinal = |label: &str| {
        label.len() == 1
            || label.bytes().all(|byte| byte.is_ascii_digit())
            || label.bytes().all(|byte| b"ivxIVX".contains(&byte))
    };
    ["", "-", "+", "*", ":", "~", "[", "]", "[x]", "[X]"].contains(&word)
        || word.trim_start_matches('(').strip_suffix(['.', ')']).is_some_and(is_ordinal)
        || (word.starts_with("[^") && word.ends_with("]:"))
}

/// Whether `character` is whitespace, or has zero width.
pub fn is_blank(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{200b}' | '\u{2060}' | '\u{feff}')
}

/// Removes `depth` block quote markers from `line`. Returns `None` if it has fewer.
pub fn strip_quote_markers(line: &str, depth: usize) -> Option<&str> {
    (0..depth).try_fold(line, |rest, _| rest.trim_start_matches(is_blank).strip_prefix('>'))
}

/// Removes the indentation and all block quote markers from `line`.
pub fn trim_line(line: &str) -> &str {
    line.trim_start_matches(|c| c == '>' || is_blank(c)).trim_end_matches(is_blank)
}

/// Whether a `line` that opens no block appears intended to open an `rlp` block.
pub fn resembles_rlp_fence(line: &str) -> bool {
    let line = trim_line(line);
    let after_quotes = line.trim_start_matches(['`', '~', '\'', '"', '´', '‘', '’', '｀']);
    let is_mistyped = after_quotes.len() < line.len()
        && is_rlp(after_quotes)
        && after_quotes.trim().chars().all(|c| c.is_alphabetic() || "{}".contains(c));
    let labels = [
        "language-",
        "language=",
        "lang=",
        "<pre class=",
        "highlight ",
        "code:: ",
        "code-block:: ",
        "#!",
    ];
    let is_other_markup =
        ["<", "{%", "{{", "{:", ".. ", "#!"].iter().any(|it| line.starts_with(it))
            && labels.iter().any(|label| line.split(label).skip(1).any(is_rlp));
    // A code span that has the line to itself and holds more than the language.
    let is_one_line_block = Fence::find(line).is_some_and(|fence| {
        fence.starts_line()
            && fence.classify() == BlockKind::Rlp
            && fence.info.ends_with('`')
            && fence.info.split('`').next().is_some_and(|code| code.trim().contains(' '))
    });
    is_mistyped || is_other_markup || is_one_line_block || contains_rlp_fence(line)
}

/// Whether `text` has a run of delimiters that `rlp` follows, outside its code spans. Two backticks
/// count as a run. A run is exempt if the rest of a sentence follows it.
pub fn contains_rlp_fence(mut text: &str) -> bool {
    while let Some(start) = text.find(['`', '~', ':']) {
        let delimiter = char::from(text.as_bytes()[start]);
        let info = text[start..].trim_start_matches(delimiter);
        let length = text.len() - start - info.len();
        text = info;
        if delimiter == '`'
            && let Some(rest) = skip_code_span(info, length)
        {
            text = rest;
        } else if length >= if delimiter == '`' { 2 } else { 3 } {
            let info = info.trim_matches(is_blank);
            let is_sentence = info.ends_with(['.', ',', ':', '?'])
                && info.contains(' ')
                && !info.contains(['{', '='])
                && !contains_statement(info);
            if !is_sentence && (Fence { prefix: "", delimiter, length, info }).mentions_rlp() {
                return true;
            }
        }
    }
    false
}

/// Returns the part of `text` after its first run of exactly `length` backticks.
fn skip_code_span(mut text: &str, length: usize) -> Option<&str> {
    loop {
        let run = &text[text.find('`')?..];
        text = run.trim_start_matches('`');
        if run.len() - text.len() == length {
            return Some(text);
        }
    }
}
