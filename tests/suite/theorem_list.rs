//! `docs/trust.md` lists every function that states a theorem, and no function that does not exist.

use std::fs::read_to_string;

use crate::support::{list_files, resolve_project_path};

/// Each function of the modules that decide verdicts, and whether its doc comment states a theorem.
fn list_functions() -> Vec<(String, bool)> {
    let directories = ["src/kernel", "src/analysis", "src/queries"];
    let mut functions = Vec::new();
    for path in directories.iter().flat_map(|directory| list_files(directory, "rs")) {
        let mut has_theorem = false;
        for line in read_to_string(path).unwrap().lines().map(str::trim) {
            if line.starts_with("///") {
                has_theorem |= line.contains("Theorem");
            } else if !line.starts_with("#[") {
                let name =
                    line.split_once("fn ").and_then(|(_, rest)| rest.split(['(', '<']).next());
                functions.extend(name.map(|name| (name.to_owned(), has_theorem)));
                has_theorem = false;
            }
        }
    }
    functions
}

/// The code spans in `column` of the table under `heading`.
fn list_table_names(heading: &str, column: usize) -> Vec<String> {
    let page = read_to_string(resolve_project_path("docs/trust.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let cells = section.lines().filter_map(|line| line.split('|').nth(column)).skip(1);
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

#[test]
fn trust_page_lists_every_theorem() {
    let functions = list_functions();
    let listed =
        [list_table_names("The kernel's rules", 4), list_table_names("Theorems outside", 2)]
            .concat();
    for name in &listed {
        assert!(functions.iter().any(|(function, _)| function == name), "`{name}` does not exist");
    }
    let theorems: Vec<_> = functions.iter().filter(|(_, has_theorem)| *has_theorem).collect();
    assert!(!theorems.is_empty());
    for (name, _) in theorems {
        assert!(listed.contains(name), "docs/trust.md does not list `{name}`");
    }
}
