//! Every statement in the `rlp` blocks of the README and the manual has its expected verdict.

use std::path::PathBuf;

use pulldown_cmark::{Event, Parser, Tag};
use rlproof::claims::{Options, Problem, Status};
use rlproof::render::{Format, report};
use rlproof::solve::Solvers;

use crate::support::{list_files, resolve_project_path};

fn read_pages() -> impl Iterator<Item = (PathBuf, String)> {
    let paths = list_files("docs", "md")
        .into_iter()
        .chain(["README.md", "problems/README.md"].map(resolve_project_path));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
}

#[test]
fn every_page_has_its_expected_verdicts() {
    for (path, _) in read_pages().filter(|(_, text)| text.contains("```rlp\n")) {
        let problem =
            Problem::load(&path, &[]).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let verdicts = problem.check(&Solvers, &Options::default()).unwrap();
        assert_eq!(
            verdicts.status(),
            Status::AsWritten,
            "{}\n{}",
            path.display(),
            report(&verdicts, Format::Text)
        );
    }
}

#[test]
fn every_relative_link_resolves() {
    for (path, text) in read_pages() {
        for event in Parser::new_ext(&text, pulldown_cmark::Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.contains("://")
            {
                let target = path.with_file_name(dest_url.split('#').next().unwrap());
                assert!(target.exists(), "{} links to {dest_url}", path.display());
            }
        }
    }
}
