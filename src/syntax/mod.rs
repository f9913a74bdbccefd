//! From text to a syntax tree.

mod body;
mod brackets;
mod declaration;
mod expression;
mod input;
mod markdown;
pub mod prism;
#[cfg(test)]
mod tests;
mod token;
pub mod tree;

use std::ops::Range;

use crate::diagnostic::Diagnostic;
pub use input::DECIMAL_COMMA_HELP;
use input::{Input, ParseResult};
use token::Kind;
pub use token::normalize_unicode;
use tree::{Declaration, Expr};

/// The declarations of a problem. `file` is the index that their spans carry.
pub fn parse_problem(text: &str, file: u32) -> Result<Vec<Declaration>, Diagnostic> {
    parse(text, std::iter::once(0..text.len()), file, declaration::parse_declarations)
}

/// The declarations in all the `rlp` code blocks of a Markdown document.
pub fn parse_markdown(text: &str, file: u32) -> Result<Vec<Declaration>, Diagnostic> {
    parse(text, markdown::extract_code(text, file)?, file, declaration::parse_declarations)
}

/// A text that is one expression.
pub fn parse_expression(text: &str, file: u32) -> Result<Expr, Diagnostic> {
    parse(text, std::iter::once(0..text.len()), file, |input| {
        input.state.in_brackets = true;
        let expr = expression::parse_expression(input)?;
        input::expect(input, Kind::End, "the end of the expression")?;
        Ok(expr)
    })
}

fn parse<T>(
    text: &str,
    ranges: impl IntoIterator<Item = Range<usize>>,
    file: u32,
    parser: impl FnOnce(&mut Input<'_>) -> ParseResult<T>,
) -> Result<T, Diagnostic> {
    let tokens = token::tokenize(text, ranges, file)?;
    brackets::check(&tokens, text)?;
    input::run_parser(&tokens, text, parser)
}
