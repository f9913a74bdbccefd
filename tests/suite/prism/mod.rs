//! PRISM models and properties.

mod commands;
mod errors;
mod imports;
mod language;
mod properties;
mod random_models;

use std::path::Path;

use rlproof::claims::{BadInput, Problem};
use rlproof::model::{Allowance, Stop};
use rlproof::solve::Solvers;

/// Parses `model` as `test.prism`. Each of `settings` is `NAME=VALUE`.
fn parse_model(model: &str, settings: &[&str]) -> Result<Problem, BadInput> {
    let split_setting = |setting: &&str| {
        let (name, value) = setting.split_once('=').unwrap();
        (name.to_owned(), value.to_owned())
    };
    Problem::parse(
        Path::new("test.prism"),
        model,
        &Vec::from_iter(settings.iter().map(split_setting)),
    )
}

/// `file:line:column: message` for `error`, or only the message if it has no location.
fn format_error(error: &BadInput) -> String {
    let location = error.diagnostic.span.map_or(String::new(), |span| {
        let (line, column) = error.sources.get_line_and_column(span);
        format!("{}:{line}:{column}: ", error.sources.get_file(span.file).name)
    });
    format!("{location}{error}")
}

/// The value of `property` with its pieces separated by `; `, its error, or why it is undecided.
fn evaluate_property(problem: &mut Problem, property: &str) -> String {
    let expression = match problem.compile_query("property", property) {
        Ok(expression) => expression,
        Err(error) => return format_error(&error),
    };
    match problem.evaluate(&expression, &[], &Solvers, &Allowance::default()) {
        Ok(pieces) => Vec::from_iter(pieces.iter().map(|piece| piece.value.to_string())).join("; "),
        Err(Stop::Invalid(diagnostic)) => format_error(&problem.make_input_error(*diagnostic)),
        Err(other) => format!("undecided: {other}"),
    }
}

/// Asserts that each property of `cases` has its expected result on `model`, with and without the
/// optimisations.
#[track_caller]
fn assert_results(model: &str, cases: &[(&str, &str)]) {
    let parse =
        || parse_model(model, &[]).unwrap_or_else(|error| panic!("{}", format_error(&error)));
    for mut problem in [parse(), parse().into_reference()] {
        for (property, expected) in cases {
            assert_eq!(evaluate_property(&mut problem, property), *expected, "{property}");
        }
    }
}
