//! Invalid input, and input that exceeds a limit, is rejected with its location, cause and fix.

use std::path::Path;

use assert_cmd::Command;
use proptest::prelude::*;
use rlproof::claims::Problem;

use crate::support::{
    assert_as_written, create_seeded_config, get_error_message, list_all_files,
    resolve_project_path,
};

/// Runs `check` on `file`, asserts exit status 2, and returns the standard error.
fn get_check_stderr(directory: &Path, file: &str) -> String {
    let mut program = Command::new(env!("CARGO_BIN_EXE_rlproof"));
    let output = program.current_dir(directory).args(["check", file]).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{file}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn each_message_has_its_snapshot() {
    let directory = resolve_project_path("tests/bad-input");
    for path in list_all_files("tests/bad-input") {
        let file = path.file_name().unwrap().to_str().unwrap();
        let message = get_check_stderr(&directory, file);
        insta::with_settings!({
            snapshot_path => resolve_project_path("snapshots/errors"),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(file.trim_end_matches(".rlp"), message);
        });
    }
}

/// Declares the functions `f0` to `f{count}`. In `body`, `before` is replaced by the previous
/// function.
fn declare_functions(count: usize, body: &str) -> String {
    let declare_function =
        |n| format!("let f{}(x) = {}\n", n + 1, body.replace("before", &format!("f{n}")));
    "let f0(x) = x\n".to_owned() + &(0..count).map(declare_function).collect::<String>()
}

/// Returns `first`, then `count` copies of `template` with `THIS` and `LAST` replaced by the
/// current and the previous index.
fn declare_chain(first: &str, template: &str, count: usize) -> String {
    let instantiate =
        |n: usize| template.replace("THIS", &(n + 1).to_string()).replace("LAST", &n.to_string());
    format!("{first}\n{}\n", (0..count).map(instantiate).collect::<Vec<_>>().join("\n"))
}

/// These run on a test thread, whose stack is a quarter of the main thread's.
#[test]
fn excessive_depth_is_rejected_before_stack_overflow() {
    let model = "actions go\nobjective reward, horizon 1\nmdp M0 { step(a) { } }";
    let querying_model = "mdp MTHIS { var s = 0; step(a) { for i in 1..190 { s ~ {0: 1} }; reward optimal_value(MLAST) } }";
    for (text, expected) in [
        (declare_functions(500, "before(x)"), "nested more than 400 levels deep"),
        (
            declare_chain("param p in [0, 1]\nlet x0 = p", "let xTHIS = xLAST", 1000)
                + "show x1000",
            "exceeds the recursion limit",
        ),
        (
            declare_chain(model, "let MTHIS = mixture({MLAST: 1})", 500) + "show M500",
            "exceeds the recursion limit",
        ),
        (
            declare_chain(model, querying_model, 20) + "show optimal_value(M20)",
            "exceeds the recursion limit",
        ),
        (
            declare_chain("let x0 = 1", "let xTHIS = [xLAST]", 300),
            "nested more than 200 levels deep",
        ),
    ] {
        let message = get_error_message(&text);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn depth_within_the_limits_runs() {
    let draws = "mdp M { var s = 0; step(a) { for i in 1..200 { s ~ {i: 1} }; reward f380(s) } }";
    let calls = declare_functions(380, "before(x)");
    assert_as_written(&format!(
        "actions go\nobjective reward, horizon 1\n{calls}{draws}\nclaim optimal_value(M) == 200"
    ));
}

#[test]
fn exponentially_growing_value_is_rejected() {
    assert!(
        get_error_message(
            &(declare_chain("let x0 = 10^60000", "let xTHIS = [xLAST, xLAST]", 60) + "show 1")
        )
        .contains("more than 10000000 items")
    );
}

#[test]
fn oversized_or_deeply_imported_files_are_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let large = std::fs::File::create(directory.path().join("large.rlp")).unwrap();
    large.set_len((32 << 20) + 1).unwrap();
    assert!(
        get_check_stderr(directory.path(), "large.rlp").contains("larger than the limit of 32 MiB")
    );
    for depth in 0..40 {
        std::fs::write(
            directory.path().join(format!("{depth}.rlp")),
            format!("import \"{}.rlp\"", depth + 1),
        )
        .unwrap();
    }
    assert!(
        get_check_stderr(directory.path(), "0.rlp").contains("nested more than 32 levels deep")
    );
}

#[test]
fn an_error_in_markdown_has_the_documents_line() {
    let directory = tempfile::tempdir().unwrap();
    let notes = "# Notes\n\n```rlp\nlet half = 1/2\n```\n\nSo:\n\n```rlp\nclaim hlaf < 1\n```\n";
    std::fs::write(directory.path().join("notes.md"), notes).unwrap();
    assert!(get_check_stderr(directory.path(), "notes.md").contains("notes.md:10:7"));
}

#[test]
fn any_encoding_and_line_ending_is_read() {
    let text = "let γ = 1/2 # a comment\nclaim γ·2 ≥ 1\nrefute γ ≈ 0.6";
    let encode_utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let with_bom = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let encodings: [Vec<u8>; 4] = [
        text.replace('\n', "\r").into(),
        encode_utf16(&with_bom, u16::to_le_bytes),
        encode_utf16(&with_bom, u16::to_be_bytes),
        with_bom.into(),
    ];
    let directory = tempfile::tempdir().unwrap();
    for bytes in encodings {
        let path = directory.path().join("mon problème.RLP");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(Problem::load(&path, &[]).unwrap().program().statements().len(), 2);
    }
}

proptest! {
    #![proptest_config(create_seeded_config(500))]

    /// An error span must lie on character boundaries of its source, or rendering it would panic.
    #[test]
    fn mutated_problem_compiles_or_has_valid_error_span(
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..8_usize, "[-+~=:,;.(){}\\[\\]\"#\n a1γ≤]{0,3}"), 1..4),
    ) {
        let mut characters: Vec<char> = include_str!("../soundness/hidden-state.rlp").chars().collect();
        for (index, removed, added) in edits {
            let start = index.index(characters.len());
            characters.splice(start..(start + removed).min(characters.len()), added.chars());
        }
        if let Err(error) =
            Problem::parse(Path::new("damaged.rlp"), &String::from_iter(characters), &[])
        {
            let span = error.diagnostic.span.expect("a fault in a text has a place");
            prop_assert!(error.sources.get_file(span.file).text.get(span.range()).is_some());
        }
    }
}
