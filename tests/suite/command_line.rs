//! The command-line interface: exit statuses, streams and files.

use std::process::{Command, Stdio};

use serde_json::{Value as Json, json};

use crate::cli_harness::{TestDirectory, assert_output_snapshot, run_command};

const TRUE_CLAIM: &str = "claim 1/2 + 1/3 == 5/6\n";
const FALSE_CLAIM: &str = "claim 1/2 + 1/3 == 2/5\n";
const INVALID_PROBLEM: &str = "let x = 1\nclaim x == y\n";
/// The optimal return is unbounded, so this exhausts any budget.
const UNBOUNDED_PROBLEM: &str = "actions a
objective reward
mdp Count { var n = 0; step(b) { n += 1; reward n } }
claim optimal_value(Count) > 0
";
/// Staying has reward 1 per step, and leaving has reward 2 once: they tie at a discount of 1/2.
const STAY: &str = "actions stay, leave
param gamma in [0, 1)
objective reward, discount gamma
mdp Stay { var s = 0; step(a) { if a == stay { reward 1 } else { reward 2; terminate } } }
claim optimal_value(Stay, discount: 0.9) == 10
";

fn create_fixture() -> TestDirectory {
    let files =
        [("true.rlp", TRUE_CLAIM), ("false.rlp", FALSE_CLAIM), ("broken.rlp", INVALID_PROBLEM)];
    TestDirectory::with_files(
        &[&files[..], &[("unbounded.rlp", UNBOUNDED_PROBLEM), ("stay.rlp", STAY)]].concat(),
    )
}

#[test]
fn the_worst_outcome_gives_the_exit_status() {
    let fixture = create_fixture();
    let get_status =
        |files: &[&str]| fixture.run(&[&["check", "--timeout", "0.3"], files].concat()).status;
    assert_eq!(fixture.run(&["check", "true.rlp"]).status, 0);
    assert_eq!(get_status(&["true.rlp", "unbounded.rlp"]), 3);
    assert_eq!(fixture.run(&["check", "true.rlp", "false.rlp"]).status, 1);
    assert_eq!(get_status(&["false.rlp", "unbounded.rlp"]), 1);
    assert_eq!(get_status(&["false.rlp", "broken.rlp"]), 2);
}

#[test]
fn invalid_file_does_not_suppress_other_reports() {
    let result = create_fixture().run(&["check", "broken.rlp", "missing.rlp", "true.rlp"]);
    assert_eq!(result.stdout, "true.rlp\n✓ 1/2 + 1/3 == 5/6\n\n1 proved, 2 files refused\n");
    assert!(
        result.stderr.contains("broken.rlp:2:12")
            && result.stderr.contains("cannot read missing.rlp"),
        "{}",
        result.stderr
    );
}

#[test]
fn error_shared_by_several_claims_is_printed_once() {
    let text = "let f(x) = 1 / x\nclaim f(0) == 1\nclaim f(0) == 2\nclaim f(1) == 1\n";
    let result = TestDirectory::with_files(&[("f.rlp", text)]).run(&["check", "f.rlp"]);
    assert_eq!(
        (result.status, result.stderr.matches("error:").count()),
        (2, 1),
        "{}",
        result.stderr
    );
    assert!(result.stdout.ends_with("1 proved, 2 in error\n"), "{}", result.stdout);
}

#[test]
fn directory_is_read_in_name_order_without_hidden_files_or_caches() {
    let notes = "# Notes\n\n```rlp\nlet x = 2\n```\n\nText.\n\n```rlp\nclaim x == 3\n```\n";
    let fixture = TestDirectory::with_files(&[
        ("d/b é.RLP", TRUE_CLAIM),
        ("d/a/notes.MD", notes),
        ("d/library.rlp", "let x = 1"),
        ("d/other.txt", INVALID_PROBLEM),
        ("d/.hidden/x.rlp", INVALID_PROBLEM),
        ("d/target/CACHEDIR.TAG", ""),
        ("d/target/x.rlp", INVALID_PROBLEM),
    ]);
    let report: Json =
        serde_json::from_str(&fixture.run(&["check", "d", "--format", "json"]).stdout).unwrap();
    let files = report["files"].as_array().unwrap().iter();
    let actual: Vec<_> = files
        .map(|file| (file["status"].clone(), file["verdicts"][0]["place"]["line"].clone()))
        .collect();
    assert_eq!(actual, [(json!("failed"), json!(10)), (json!("as_written"), json!(1))]);
    fixture.assert_input_error(&["check", "d/library.rlp"], "nothing to check");
}

#[test]
fn the_output_is_the_same_on_any_number_of_cores() {
    let fixture = create_fixture();
    let arguments = ["check", "--proof", "stay.rlp", "false.rlp", "broken.rlp", "true.rlp"];
    let run_with_threads = |thread_count| {
        run_command(
            fixture.create_rlproof_command(&arguments).env("RAYON_NUM_THREADS", thread_count),
        )
    };
    assert_eq!(run_with_threads("1"), run_with_threads("4"));
}

#[test]
fn a_dash_is_standard_input() {
    let fixture = create_fixture();
    let run_with_stdin = |arguments: &[&str], bytes: Vec<u8>| {
        run_command(fixture.create_rlproof_command(arguments).write_stdin(bytes))
    };
    assert!(
        run_with_stdin(&["check", "-"], INVALID_PROBLEM.into()).stderr.contains("<stdin>:2:12")
    );
    let utf16 = format!("\u{feff}{TRUE_CLAIM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(run_with_stdin(&["check", "-"], utf16).status, 0);
    let markdown = format!("Text.\n```rlp\n{FALSE_CLAIM}```\n");
    assert_eq!(run_with_stdin(&["check", "-", "--stdin-as", "n.md"], markdown.into()).status, 1);
}

#[test]
fn colour_is_for_terminals_unless_forced_and_never_with_no_color() {
    let fixture = create_fixture();
    let is_coloured = |variables: &[(&str, &str)]| {
        let result = run_command(
            fixture
                .create_rlproof_command(&["check", "true.rlp", "broken.rlp"])
                .envs(variables.iter().copied()),
        );
        (result.stdout.contains('\x1b'), result.stderr.contains('\x1b'))
    };
    assert_eq!(is_coloured(&[]), (false, false));
    assert_eq!(is_coloured(&[("CLICOLOR_FORCE", "1")]), (true, true));
    assert_eq!(is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]), (false, false));
}

#[test]
fn broken_pipe_exits_silently_with_the_status_of_the_claims() {
    let fixture =
        TestDirectory::with_files(&[("long.rlp", &format!("show 1..50000\n{FALSE_CLAIM}"))]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_rlproof"));
    command
        .arg("check")
        .arg(fixture.path("long.rlp"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b""[..]));
}

#[test]
fn eval_prints_the_value_alone_in_the_syntax_of_the_language() {
    let fixture = create_fixture();
    assert_eq!(fixture.get_stdout(&["eval", "false.rlp", "--budget", "2", "-0.4"]), "-2/5\n");
    assert_eq!(
        fixture.get_stdout(&["eval", "stay.rlp", "optimal_value(Stay)", "--set", "gamma=3/4"]),
        "4\n"
    );
    for expression in
        ["optimal_value(Stay)", "max(gamma^2, 1/2)", "[sqrt(8), 1]", "optimal_actions(Stay)"]
    {
        let value = fixture.get_stdout(&["eval", "stay.rlp", expression]);
        fixture.write("again.rlp", format!("{STAY}claim {expression} == ({value})"));
        fixture.get_stdout(&["check", "again.rlp"]);
    }
    fixture.assert_input_error(&["eval", "true.rlp", "1 + nothing"], "<expression>:1:5");
    fixture.assert_input_error(&["eval", "stay.rlp", "1", "--set", "gamma"], "NAME=VALUE");
    let undecided =
        fixture.run(&["eval", "unbounded.rlp", "optimal_value(Count)", "--timeout", "0"]);
    assert_eq!((undecided.status, &undecided.stdout[..]), (3, ""));
}

#[test]
fn eval_writes_json() {
    let expression = "{stay: (optimal_value(Stay), true)}";
    assert_output_snapshot(
        "eval.json",
        &create_fixture().get_stdout(&["eval", "stay.rlp", expression, "--format", "json"]),
    );
}

#[test]
fn recheck_needs_the_certificate_of_its_own_problem() {
    let fixture = create_fixture();
    let checked = fixture.get_stdout(&["check", "stay.rlp", "--certificate", "stay.json"]);
    assert_eq!(fixture.get_stdout(&["recheck", "stay.rlp", "stay.json"]), checked);
    fixture.get_stdout(&["check", "true.rlp", "--certificate", "true.json"]);
    assert_eq!(fixture.run(&["recheck", "stay.rlp", "true.json"]).status, 3);
    fixture.assert_input_error(
        &["recheck", "stay.rlp", "true.rlp"],
        "true.rlp: this is not a certificate",
    );
    fixture.assert_input_error(
        &["check", "stay.rlp", "true.rlp", "--certificate", "x"],
        "exactly one input file",
    );
}

#[test]
fn no_output_is_written_over_an_input() {
    let fixture = create_fixture();
    fixture.write("d/top.rlp", "import \"../stay.rlp\"\nclaim true");
    for arguments in [
        &["check", "stay.rlp", "-o", "./d/../stay.rlp"][..],
        &["check", "d", "--certificate", "stay.rlp"],
        &["check", "d/top.rlp", "--certificate", "new", "-o", "new"],
        &["solve", "d/top.rlp", "-o", "stay.rlp"],
        &["tree", "d/top.rlp", "-o", "stay.rlp"],
        &["plot", "d/top.rlp", "gamma", "-o", "stay.rlp"],
    ] {
        fixture.assert_input_error(arguments, "refusing to overwrite");
    }
    assert_eq!(fixture.read("stay.rlp"), STAY);
}

#[test]
fn a_failed_run_leaves_the_old_output_and_nothing_else() {
    let fixture = TestDirectory::with_files(&[
        ("broken.rlp", INVALID_PROBLEM),
        ("true.rlp", TRUE_CLAIM),
        ("out", "old"),
    ]);
    fixture.assert_input_error(&["check", "broken.rlp", "-o", "out"], "not declared");
    fixture.assert_input_error(&["check", "broken.rlp", "--certificate", "out"], "not declared");
    assert_eq!(fixture.read("out"), "old");
    fixture.assert_input_error(
        &["check", "true.rlp", "-o", "nowhere/out"],
        "cannot write nowhere/out",
    );
    assert_eq!(fixture.get_stdout(&["check", "true.rlp", "-o", "out"]), "");
    assert!(fixture.read("out").ends_with("1 proved\n"));
    assert_eq!(std::fs::read_dir(fixture.path("")).unwrap().count(), 3);
}

#[test]
fn examples_are_built_in() {
    let fixture = TestDirectory::with_files(&[]);
    assert!(fixture.get_stdout(&["examples"]).contains("gridworld"));
    let on_disk =
        std::fs::read_to_string(crate::support::resolve_project_path("problems/heaven-hell.rlp"));
    assert_eq!(fixture.get_stdout(&["examples", "heaven-hell"]), on_disk.unwrap());
    fixture.assert_input_error(&["examples", "heavenhell"], "did you mean `heaven-hell`?");
}

#[test]
fn every_command_has_help_with_an_example_and_is_completed() {
    let fixture = TestDirectory::with_files(&[]);
    let completions = fixture.get_stdout(&["completions", "bash"]);
    for command in ["check", "recheck", "eval", "solve", "tree", "plot", "export", "examples", "completions"]
    {
        let help = fixture.get_stdout(&[command, "--help"]);
        let (_, examples) = help.split_once("Example").expect(command);
        assert!(examples.contains(&format!("rlproof {command}")) && completions.contains(command));
    }
}
