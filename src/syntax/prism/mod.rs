//! The lexer and the parser of the PRISM modelling and property languages.

mod expression;
mod model;
mod parser;
mod property;
mod recovery;
mod token;
pub mod tree;

use crate::diagnostic::Diagnostic;
use parser::Parser;
pub use recovery::{is_unsupported_error, make_unsupported_error};
use token::Kind;
use tree::{Expr, ModelFile, PropertyFile};

/// Parses a model file. `file` is the index that the spans carry.
pub fn parse_model(text: &str, file: u32) -> Result<ModelFile, Diagnostic> {
    Parser::new(text, file, false)?.parse_model_file()
}

/// Parses a properties file.
pub fn parse_properties(text: &str, file: u32) -> Result<PropertyFile, Diagnostic> {
    Parser::new(text, file, true)?.parse_property_file()
}

/// Parses a text that is one property, with an optional name and an optional semicolon.
pub fn parse_property(text: &str, file: u32) -> Result<Expr, Diagnostic> {
    let mut parser = Parser::new(text, file, true)?;
    let property = parser.parse_property()?;
    parser.expect_token(Kind::End, "the end of the property")?;
    Ok(property.value)
}

/// Parses a text that is the value of one constant.
pub fn parse_value(text: &str, file: u32) -> Result<Expr, Diagnostic> {
    let mut parser = Parser::new(text, file, false)?;
    let value = parser.parse_expression()?;
    let end = parser.expect_token(Kind::End, "the end of the value");
    end.map(|()| value).map_err(|error| {
        error.with_help("give each constant a `--set` of its own, and write decimals with a point")
    })
}

/// Whether `identifier` occurs in `text` as a token.
pub fn contains_identifier(text: &str, identifier: &str) -> bool {
    let mut tokens = <Kind as logos::Logos>::lexer(text).spanned();
    tokens.any(|(kind, range)| kind == Ok(Kind::Name) && text[range] == *identifier)
}
