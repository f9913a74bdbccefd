//! Shared code of the parser fuzz targets.

use std::path::Path;
use std::time::{Duration, Instant};

use rlproof::claims::{Detail, Options, Problem};
use rlproof::compile::{is_prism_file, read_stream};
use rlproof::model::Allowance;
use rlproof::render::{self, Colour, Format};
use rlproof::solve::Solvers;

/// Parses `bytes` as the file `name`, checks it with a short timeout, and renders the verdicts or
/// the error. A model file has no statements, so `query` is evaluated on it.
pub fn fuzz_input(name: &str, bytes: &[u8], query: Option<&str>) {
    let path = Path::new(name);
    let Ok(text) = read_stream(bytes, path) else { return };
    // An import could name any file on the machine.
    if text.replace("import \"std\"", "").contains("import") {
        return;
    }
    let deadline = Some(Instant::now() + Duration::from_millis(50));
    let limits = Allowance { deadline, ..Allowance::default() };
    let options = Options { limits, detail: Detail::Summary, record_certificates: false };
    let problem = match text.split_once("\n---\n").filter(|_| is_prism_file(path)) {
        Some((model, properties)) => {
            Problem::parse_with_properties(path, model, (Path::new("fuzz.props"), properties), &[])
        }
        None => Problem::parse(path, &text, &[]),
    };
    let report = problem.and_then(|mut problem| {
        if let Some(query) = query {
            let query = problem.expression("question", query, &[])?;
            _ = problem.evaluate(&query, &[], &Solvers, &options.limits);
        }
        problem.check(&Solvers, &options)
    });
    _ = match report {
        Ok(report) => render::report(&report, Format::Text),
        Err(error) => render::render_diagnostic(&error.diagnostic, &error.sources, Colour::Off),
    };
}
