//! Documents and model files are read as their authors mean them, or rejected with the cause.

use std::path::Path;

use assert_cmd::Command;
use proptest::prelude::*;
use rlproof::claims::Problem;

use crate::support::{assert_as_written, assert_input_error, create_seeded_config, list_files};

/// Runs `rlproof check path`, and returns its exit status and its output.
fn run_check(path: &Path) -> (i32, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_rlproof")).arg("check").arg(path).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

/// Each file exits with one of the statuses after `exit: ` in its comment, or else with 0.
#[test]
fn each_case_has_its_exit_status() {
    let mut failures = Vec::new();
    for path in [
        list_files("tests/inputs", "rlp"),
        list_files("tests/inputs", "md"),
        list_files("tests/verdicts", "rlp"),
    ]
    .concat()
    {
        let text = std::fs::read_to_string(&path).unwrap();
        let directive = text.split_once("exit: ").map_or("0", |(_, rest)| rest);
        let expected: Vec<i32> =
            directive.split_whitespace().map_while(|word| word.parse().ok()).collect();
        let (status, output) = run_check(&path);
        if !expected.contains(&status) {
            failures.push(format!("{} exits with {status}:\n{output}", path.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn directory_check_reads_each_document_extension() {
    for extension in ["md", "markdown", "qmd", "Rmd", "mdx"] {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("notes").with_extension(extension);
        std::fs::write(path, "# Notes\n\n```rlp\nclaim 1 == 2\n```\n").unwrap();
        assert_eq!(run_check(directory.path()).0, 1, "{extension}");
    }
}

#[test]
fn imported_objectives_must_agree_unless_overridden() {
    let directory = tempfile::tempdir().unwrap();
    let dynamics = "states: 1 actions: 1 T: * identity R: * : * : * 1";
    for (name, text) in [
        ("half.mdp", format!("discount: 0.5 {dynamics}")),
        ("slow.mdp", format!("discount: 0.9 {dynamics}")),
        ("cost.mdp", format!("discount: 0.5 values: cost {dynamics}")),
        ("half.json", r#"{"P": [[[1]]], "R": [1], "discount": 0.5}"#.into()),
        ("plain.json", r#"{"P": [[[1]]], "R": [1]}"#.into()),
        ("half.rlp", "objective reward, discount 1/2".into()),
        ("loss.rlp", "objective loss, discount 1/2".into()),
        ("wrapper.rlp", "import \"slow.mdp\" as W\nobjective reward, discount 1/2".into()),
    ] {
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    for (declaration, imports, expected_error) in [
        ("", "half.mdp half.json half.rlp", None),
        ("", "wrapper.rlp half.mdp", None),
        ("objective reward", "half.mdp slow.mdp plain.json", None),
        ("objective reward, discount 1/2", "half.rlp slow.mdp", None),
        ("objective loss", "cost.mdp", None),
        ("", "half.mdp slow.mdp", Some("`reward, discount 9/10`, but M0 has")),
        ("", "half.mdp plain.json", Some("`reward`, but M0 has")),
        ("", "half.mdp cost.mdp", Some("`loss, discount 1/2`, but M0 has")),
        ("", "half.rlp slow.mdp", Some("half.rlp declares")),
        ("", "slow.mdp half.rlp", Some("half.rlp declares")),
        ("", "wrapper.rlp slow.mdp", Some("wrapper.rlp declares")),
        ("", "half.mdp loss.rlp", Some("loss.rlp declares")),
        ("", "half.rlp loss.rlp", Some("the objective")),
        ("objective loss", "plain.json", Some("declares `objective loss`")),
        ("objective reward", "half.mdp cost.mdp", Some("declares `objective reward`")),
    ] {
        let format_import = |(index, name): (usize, &str)| match name.ends_with(".rlp") {
            true => format!("import \"{name}\"\n"),
            false => format!("import \"{name}\" as M{index}\n"),
        };
        let text =
            imports.split(' ').enumerate().map(format_import).collect::<String>() + declaration;
        let error = Problem::parse(&directory.path().join("main.rlp"), &text, &[]).err();
        match (error.map(|error| error.diagnostic.message), expected_error) {
            (Some(message), Some(expected)) => assert!(message.contains(expected), "{message}"),
            (message, expected) => assert_eq!(message.as_deref(), expected, "{text}"),
        }
    }
}

#[test]
fn binomial_is_limited_by_the_size_of_its_result() {
    assert_as_written("claim binomial(10^30, 10^30 - 2) == 10^30 * (10^30 - 1) / 2");
    assert_input_error("", "show binomial(10^8, 5 * 10^7)", "digits");
}

proptest! {
    #![proptest_config(create_seeded_config(50))]

    #[test]
    fn binomial_agrees_with_factorials(k in 0..150, rest in 0..150) {
        let n = k + rest;
        assert_as_written(&format!(
            "claim binomial({n}, {k}) * factorial({k}) * factorial({rest}) == factorial({n})"
        ));
    }
}
