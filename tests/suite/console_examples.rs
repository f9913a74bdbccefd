//! The console examples of the README and the manual match the program's output.
#![cfg(unix)]

use std::path::Path;

use crate::cli_harness::{TestDirectory, run_command};
use crate::support::{list_all_files, list_files, resolve_project_path};

/// Returns each command in the `console` blocks of `page`, with its expected output lines.
fn parse_examples(page: &str) -> Vec<(&str, Vec<&str>)> {
    let mut examples: Vec<(&str, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match (line.strip_prefix("$ "), examples.last_mut()) {
                (Some(command), _) => examples.push((command, Vec::new())),
                (None, Some((_, expected))) => expected.push(line),
                (None, None) => panic!("a console block opens with {line:?}, not with a command"),
            }
        }
    }
    examples
}

/// Whether `lines` match `expected`, in which `...` matches any number of lines.
fn matches_output(expected: &[&str], lines: &[&str]) -> bool {
    match expected.split_first() {
        None => lines.is_empty(),
        Some((first, rest)) if first.trim() == "..." => {
            (0..=lines.len()).any(|skipped| matches_output(rest, &lines[skipped..]))
        }
        Some((first, rest)) => lines.first() == Some(first) && matches_output(rest, &lines[1..]),
    }
}

fn copy_project() -> TestDirectory {
    let fixture = TestDirectory::with_files(&[]);
    for path in ["README.md", "docs", "problems"].into_iter().flat_map(list_all_files) {
        let name = path.strip_prefix(resolve_project_path("")).unwrap();
        fixture.write(name.to_str().unwrap(), std::fs::read(&path).unwrap());
    }
    fixture
}

#[test]
fn every_console_example_matches_the_output() {
    let directory = Path::new(env!("CARGO_BIN_EXE_rlproof")).parent().unwrap();
    let path = format!("{}:{}", directory.display(), std::env::var("PATH").unwrap());
    let mut example_count = 0;
    for page in [resolve_project_path("README.md")].into_iter().chain(list_files("docs", "md")) {
        let (text, fixture) = (std::fs::read_to_string(&page).unwrap(), copy_project());
        for (command, expected) in parse_examples(&text) {
            let command = command.replace("cargo run --release --", "rlproof");
            if command.starts_with("cargo") {
                continue;
            }
            let script = format!("exec 2>&1; {command}");
            let output =
                run_command(fixture.create_command("sh").args(["-c", &script]).env("PATH", &path))
                    .stdout;
            let lines: Vec<&str> = output.lines().collect();
            assert!(
                matches_output(&expected, &lines),
                "{}: `{command}` prints\n{output}",
                page.display()
            );
            example_count += 1;
        }
        // An SVG file that an example writes to `docs/` must equal the committed file.
        for svg_path in list_files("docs", "svg") {
            let name = svg_path.strip_prefix(resolve_project_path("")).unwrap().to_str().unwrap();
            assert!(
                fixture.read(name) == std::fs::read_to_string(&svg_path).unwrap(),
                "{name} is out of date"
            );
        }
    }
    assert!(example_count > 0);
}
