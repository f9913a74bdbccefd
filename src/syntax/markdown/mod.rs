//! Extracts the `rlp` blocks of a Markdown document.
//!
//! Dialects disagree on which containers exist, and a parser for one takes the fences of another
//! for plain text. This scanner therefore accepts a fence at any indentation and in any container.
//! A line that looks like an `rlp` fence opens a block, is quoted in a longer fence, or is an error.

mod info;
mod line;
#[cfg(test)]
mod tests;

use std::iter::Peekable;
use std::ops::Range;
use std::str::Lines;

use crate::diagnostic::{Diagnostic, Span};
use info::{BlockKind, contains_statement, is_rlp_option_line};
use line::{
    Fence, contains_rlp_fence, is_blank, resembles_rlp_fence, strip_quote_markers, trim_line,
};

/// The delimiters of comments in HTML and in MDX.
const COMMENT_DELIMITERS: [(&str, &str); 2] = [("<!--", "-->"), ("{/*", "*/}")];

/// Returns the byte range of each line of source code in `document`, whose index is `file`.
pub fn extract_code(document: &str, file: u32) -> Result<Vec<Range<usize>>, Diagnostic> {
    let lines = document.lines().peekable();
    let mut scanner = Scanner { document, file, lines, containers: Vec::new(), code: Vec::new() };
    while let Some(line) = scanner.lines.next() {
        match Fence::find(line).filter(|fence| fence.can_open_block()) {
            Some(fence) => scanner.read_block(line, fence)?,
            None => scanner.skip_prose(line)?,
        }
    }
    Ok(scanner.code)
}

struct Scanner<'a> {
    document: &'a str,
    file: u32,
    lines: Peekable<Lines<'a>>,
    /// The opening fences of the enclosing directives, the innermost last.
    containers: Vec<Fence<'a>>,
    code: Vec<Range<usize>>,
}

impl<'a> Scanner<'a> {
    /// Consumes the block that `fence` opens on `line`, or closes the innermost container.
    fn read_block(&mut self, line: &'a str, fence: Fence<'a>) -> Result<(), Diagnostic> {
        if self.containers.pop_if(|opening| fence.matches_opening(*opening)).is_some() {
            return Ok(());
        }
        match fence.classify() {
            BlockKind::Rlp if contains_statement(fence.info) => Err(self
                .make_error(line, "this statement is on the line of the opening fence")
                .with_help("move it to the next line")),
            BlockKind::Rlp => self.read_code(line, fence),
            BlockKind::Ambiguous => Err(self
                .make_error(line, format!("`{}` resembles the language `rlp`", fence.info))
                .with_help("write `rlp` to check this block, or `text` to skip it")),
            _ if contains_rlp_fence(fence.info) => Err(self.make_misplaced_fence_error(line)),
            _ if self.has_rlp_magic(fence) => Err(self
                .make_error(line, "a `%%rlp` cell is checked only in an `.ipynb` notebook")
                .with_help("remove `%%rlp`, and write `rlp` after the fence")),
            BlockKind::UnlabelledCode if self.has_rlp_option(fence) => self.read_code(line, fence),
            _ if self.has_rlp_option(fence) => Err(self
                .make_error(line, "an option of this block names `rlp`, but its fence does not")
                .with_help(
                    "write `rlp` after the fence to check this block, or `text` to skip it",
                )),
            BlockKind::UnlabelledCode | BlockKind::Literal => self.skip_literal(line, fence),
            BlockKind::Container => {
                // A closing run of colons cannot be mistaken for the start of a literal block.
                self.containers.extend((fence.delimiter != ':').then_some(fence));
                Ok(())
            }
        }
    }

    /// Whether the options on the lines after `opening` set the language of its body to `rlp`.
    fn has_rlp_option(&self, opening: Fence<'_>) -> bool {
        let takes_options = (opening.info.is_empty() && opening.delimiter != ':')
            || (opening.info.starts_with('{') && !opening.info.contains("include}"));
        let mut is_in_yaml = false;
        let mut options = self.lines.clone().map(trim_line).take_while(|line| {
            is_in_yaml ^= *line == "---";
            Fence::find(line).is_none() && (is_in_yaml || is_option(line) || line.starts_with('#'))
        });
        takes_options && options.any(is_rlp_option_line)
    }

    /// Whether `opening` starts an executable cell of Quarto or MyST that uses the `%%rlp` magic.
    fn has_rlp_magic(&self, opening: Fence<'_>) -> bool {
        let lines = self.lines.clone().map(trim_line);
        let mut body = lines.take_while(|line| Fence::find(line).is_none());
        opening.info.starts_with('{') && body.any(super::notebook::resembles_magic)
    }

    /// Records the body of an `rlp` block. The end of the document also closes it.
    fn read_code(&mut self, opening_line: &str, opening: Fence<'_>) -> Result<(), Diagnostic> {
        if opening.info.starts_with('{') {
            self.skip_options();
        }
        while let Some(line) = self.lines.next() {
            let fence = Fence::find(line).filter(|fence| fence.can_open_block());
            match (strip_quote_markers(line, opening.quote_depth()), fence) {
                (_, Some(fence)) if fence.matches_opening(opening) => break,
                (Some(code), None) => self.code.push(self.get_range(code)),
                _ => {
                    let number = self.get_line_number(line);
                    let message = format!("this `rlp` block is not closed before line {number}");
                    return Err(self.make_error(opening_line, message));
                }
            }
        }
        Ok(())
    }

    /// Skips a directive's options: lines of `:name: value`, or YAML between two lines of `---`.
    fn skip_options(&mut self) {
        while self.lines.next_if(|line| is_option(trim_line(line))).is_some() {}
        let mut lookahead = self.lines.clone();
        if lookahead.next().map(trim_line) == Some("---") {
            let ends_yaml = |line: &&str| *line == "---" || Fence::find(line).is_some();
            if lookahead.by_ref().map(trim_line).find(ends_yaml) == Some("---") {
                self.lines = lookahead;
            }
        }
    }

    /// Skips a block in another language. It may quote an `rlp` fence only if its own fence is
    /// longer, is indented no further, and is closed.
    fn skip_literal(&mut self, opening_line: &str, opening: Fence<'_>) -> Result<(), Diagnostic> {
        let mut hidden_line = None;
        let is_inside = |line: &&str| strip_quote_markers(line, opening.quote_depth()).is_some();
        while let Some(line) = self.lines.next_if(is_inside) {
            let Some(fence) = Fence::find(line).filter(|it| it.can_open_block()) else { continue };
            if fence.matches_opening(opening) && fence.column() < opening.column() + 4 {
                return Ok(());
            } else if fence.mentions_rlp()
                && (fence.length >= opening.length || fence.column() < opening.column())
            {
                hidden_line = Some(line);
                break;
            } else if fence.mentions_rlp() {
                hidden_line = hidden_line.or(Some(line));
            }
        }
        let Some(line) = hidden_line else { return Ok(()) };
        let number = self.get_line_number(opening_line);
        Err(self
            .make_error(
                line,
                format!("this `rlp` fence is inside the block opened on line {number}"),
            )
            .with_help(
                "close that block first; to quote this one, enclose it in a pair of longer fences",
            ))
    }

    /// Skips a `line` that opens no block, and the rest of any comment that it starts.
    fn skip_prose(&mut self, line: &'a str) -> Result<(), Diagnostic> {
        if resembles_rlp_fence(line) {
            return Err(self.make_misplaced_fence_error(line));
        }
        let comment =
            COMMENT_DELIMITERS.iter().find(|(start, _)| trim_line(line).starts_with(start));
        let Some((_, end)) = comment.filter(|(start, end)| line.rfind(start) > line.rfind(end))
        else {
            return Ok(());
        };
        while let Some(inner) = self.lines.next() {
            let is_rlp_fence = |fence: Fence<'_>| fence.can_open_block() && fence.mentions_rlp();
            if Fence::find(inner).is_some_and(is_rlp_fence) || resembles_rlp_fence(inner) {
                let number = self.get_line_number(line);
                let message =
                    format!("this `rlp` fence is inside the comment opened on line {number}");
                return Err(self.make_error(inner, message).with_help(
                    "move the block out of the comment, or label it `text` to skip it",
                ));
            } else if inner.contains(end) {
                break;
            }
        }
        Ok(())
    }

    /// Returns the byte range of a `slice` of the document.
    fn get_range(&self, slice: &str) -> Range<usize> {
        let start = slice.as_ptr() as usize - self.document.as_ptr() as usize;
        start..start + slice.len()
    }

    fn get_line_number(&self, line: &str) -> usize {
        self.document[..self.get_range(line).start].matches('\n').count() + 1
    }

    fn make_misplaced_fence_error(&self, line: &str) -> Diagnostic {
        self.make_error(line, "this line resembles an `rlp` fence, but opens no block")
            .with_help("put three backticks and `rlp` on a line of their own")
    }

    fn make_error(&self, line: &str, message: impl Into<String>) -> Diagnostic {
        let Range { start, end } = self.get_range(line.trim_matches(is_blank));
        Diagnostic::new(message).with_span(Span {
            file: self.file,
            start: start as u32,
            end: end as u32,
        })
    }
}

/// Whether a trimmed `line` is a directive option, such as `:caption: Model`.
fn is_option(line: &str) -> bool {
    line.strip_prefix(':')
        .is_some_and(|rest| rest.starts_with(char::is_alphabetic) && rest.contains(':'))
}
