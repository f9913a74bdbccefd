//! No result is lost: streaming, interrupts, timeouts and output paths.

#![cfg(unix)]

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use serde_json::Value as Json;

use crate::cli_harness::{ProcessOutput, TestDirectory, run_command};

const PROGRAM: &str = env!("CARGO_BIN_EXE_rlproof");
const TRUE_CLAIM: &str = "claim 1 == 1\n";
const TRUE_REPORT: &str = "✓ 1 == 1\n\n1 proved\n";
/// With `--budget 1000`, this runs for minutes at least.
const SLOW_STATEMENT: &str = "actions a
objective reward, horizon 10^9
mdp M { var x = 0; step(b) { reward 1 } }
show optimal_value(M)
";

fn create_fixture() -> TestDirectory {
    let slow_problem = format!("claim 1 == 2\n{SLOW_STATEMENT}");
    TestDirectory::with_files(&[("true.rlp", TRUE_CLAIM), ("slow.rlp", &slow_problem)])
}

/// Runs `script` in `sh`, with the program as `$0`.
fn run_script(fixture: &TestDirectory, script: &str) -> ProcessOutput {
    run_command(
        fixture.create_command("sh").args(["-c", script, PROGRAM]).env_remove("GITHUB_WORKSPACE"),
    )
}

fn spawn_check(fixture: &TestDirectory, arguments: &[&str]) -> Child {
    let mut command = Command::new(PROGRAM);
    command.current_dir(fixture.path("")).env_remove("CLICOLOR_FORCE");
    command.args(["check", "--budget", "1000"]).args(arguments);
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn send_signal(child: &Child, signal: &str) {
    let script = format!("kill -{signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
}

#[test]
fn verdicts_reach_a_pipe_in_file_order_before_the_run_ends() {
    let fixture = create_fixture();
    let mut child = spawn_check(&fixture, &["true.rlp", "slow.rlp"]);
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    let lines: Vec<String> = stdout.by_ref().lines().take(5).map(Result::unwrap).collect();
    send_signal(&child, "INT");
    assert_eq!(lines, ["true.rlp", "✓ 1 == 1", "", "slow.rlp", "✗ 1 == 2"]);
    let rest = std::io::read_to_string(stdout).unwrap();
    assert!(rest.contains("? optimal_value(M)") && rest.contains("was interrupted"), "{rest}");
    assert!(rest.ends_with("1 proved, 1 failed, 1 undecided\n"), "{rest}");
    assert_eq!(child.wait().unwrap().signal(), Some(2));
}

/// Sends SIGTERM to a check of `true.rlp` and a FIFO, while it waits for the FIFO's content.
/// Returns its standard output and standard error.
fn terminate_check(fixture: &TestDirectory, arguments: &[&str]) -> (String, String) {
    assert_eq!(run_script(fixture, "mkfifo fifo.rlp").status, 0);
    let child = spawn_check(fixture, &[&["true.rlp", "fifo.rlp"], arguments].concat());
    // This returns once the child has opened the FIFO.
    let _writer = std::fs::File::create(fixture.path("fifo.rlp")).unwrap();
    send_signal(&child, "TERM");
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.signal(), Some(15));
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn an_interrupted_run_writes_a_complete_document() {
    let fixture = create_fixture();
    terminate_check(&fixture, &["-o", "report.json"]);
    let report: Json = serde_json::from_str(&fixture.read("report.json")).unwrap();
    assert_eq!(report["status"], "undecided");
    assert_eq!(report["files"][0]["verdicts"][0]["statement"], "1 == 1");
    assert_eq!(report["unchecked_files"][0], "fifo.rlp");
    let (latex, _) = terminate_check(&create_fixture(), &["--format", "latex"]);
    assert!(latex.contains("1 file not checked") && latex.ends_with("\\end{document}\n"));
}

#[test]
fn an_interrupted_run_keeps_an_existing_file_and_prints_to_standard_error() {
    let fixture = create_fixture();
    fixture.write("report.md", "old");
    let (_, stderr) = terminate_check(&fixture, &["-o", "report.md"]);
    assert_eq!(fixture.read("report.md"), "old");
    assert!(stderr.contains("1 == 1") && stderr.contains("report.md is unchanged"), "{stderr}");
}

#[test]
fn an_unwritable_path_fails_before_any_solving() {
    let fixture = create_fixture();
    // Solving this problem would report the division instead.
    fixture.write("bad.rlp", SLOW_STATEMENT.replace("reward 1", "reward 1 / x"));
    fixture.write("directory/file", "");
    for command in [
        &["check", "bad.rlp", "-o"][..],
        &["check", "bad.rlp", "--certificate"],
        &["recheck", "bad.rlp", "saved.json", "-o"],
        &["solve", "bad.rlp", "-o"],
        &["tree", "bad.rlp", "-o"],
        &["plot", "bad.rlp", "optimal_value(M)", "-o"],
    ] {
        for path in ["missing/report", "directory", "missing/", "true.rlp/report", "/dev/fd/99"] {
            let ProcessOutput { status, stdout, stderr } =
                fixture.run(&[command, &[path]].concat());
            assert_eq!((status, &stdout[..]), (2, ""), "{command:?} {path}");
            assert!(stderr.starts_with(&format!("error: cannot write {path}: ")), "{stderr}");
        }
    }
}

#[test]
fn output_to_a_file_descriptor_appends() {
    let fixture = create_fixture();
    std::os::unix::fs::symlink("/dev/stdout", fixture.path("link")).unwrap();
    for redirection in
        ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/1 >>", "/dev/fd/3 3>>", "link >>"]
    {
        fixture.write("log", "earlier\n");
        run_script(&fixture, &format!("\"$0\" check true.rlp -o {redirection} log"));
        assert_eq!(fixture.read("log"), format!("earlier\n{TRUE_REPORT}"), "{redirection}");
    }
    run_script(&fixture, "{ echo a; \"$0\" check true.rlp -o /dev/stdout; echo b; } > log");
    assert_eq!(fixture.read("log"), format!("a\n{TRUE_REPORT}b\n"));
}

#[test]
fn output_goes_through_a_fifo_and_a_symlink() {
    let fixture = create_fixture();
    let script = "mkfifo fifo; cat fifo & \"$0\" check true.rlp -o fifo; wait";
    assert_eq!(run_script(&fixture, script).stdout, TRUE_REPORT);
    std::os::unix::fs::symlink("target", fixture.path("link")).unwrap();
    // The link dangles in the first run, and not in the second.
    for _ in 0..2 {
        fixture.get_stdout(&["check", "true.rlp", "-o", "link"]);
        assert!(fixture.path("link").is_symlink());
        assert_eq!(fixture.read("target"), TRUE_REPORT);
    }
}

/// Reading a FIFO that has no writer blocks indefinitely, and polls no budget.
#[test]
fn the_timeout_ends_work_that_polls_no_budget() {
    let fixture = create_fixture();
    assert_eq!(run_script(&fixture, "mkfifo fifo fifo.json").status, 0);
    std::thread::scope(|scope| {
        for command in [
            &["check", "fifo"][..],
            &["check", "true.rlp", "--certificate", "fifo.json"],
            &["recheck", "true.rlp", "fifo"],
            &["eval", "fifo", "1"],
            &["solve", "fifo"],
            &["tree", "fifo"],
            &["plot", "fifo", "1"],
        ] {
            let fixture = &fixture;
            scope.spawn(move || {
                let ProcessOutput { status, stdout, stderr } =
                    fixture.run(&[command, &["--timeout", "0"]].concat());
                assert_eq!(status, 3, "{command:?}: {stderr}");
                assert!(
                    (stdout + &stderr).contains("`--timeout` expired"),
                    "{command:?}: {stderr}"
                );
            });
        }
    });
}

#[test]
fn annotation_paths_are_relative_to_the_repository_root() {
    let fixture = TestDirectory::with_files(&[
        (".git/HEAD", ""),
        ("notes.rlp", "claim 1 == 2"),
        ("lib.rlp", "let invert(x) = 1 / x"),
        ("sub/uses.rlp", "import \"../lib.rlp\"\nclaim invert(0) == 1"),
    ]);
    for command in ["\"$0\" check .", "cd sub; \"$0\" check ..", "\"$0\" check \"$PWD\""] {
        let output = run_script(&fixture, &format!("{command} --format github")).stdout;
        let annotations = output.lines().filter_map(|line| line.strip_prefix("::error file="));
        let paths: Vec<&str> = annotations.filter_map(|rest| rest.split(',').next()).collect();
        assert_eq!(paths, ["notes.rlp", "lib.rlp"], "{command}");
    }
}
