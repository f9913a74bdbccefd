//! Runs the built executable in a temporary directory.

use std::path::PathBuf;

use assert_cmd::Command;
use tempfile::TempDir;

/// A directory that is removed after the test.
pub struct TestDirectory(TempDir);

/// The exit status and the output of a process.
#[derive(Debug, PartialEq)]
pub struct ProcessOutput {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl TestDirectory {
    /// Creates a directory with `files`, given as names and contents.
    pub fn with_files(files: &[(&str, &str)]) -> TestDirectory {
        let fixture = TestDirectory(tempfile::tempdir().unwrap());
        for (name, text) in files {
            fixture.write(name, text);
        }
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Creates a command that runs `program` in this directory, without the environment variables
    /// for colour.
    pub fn create_command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR");
        command
    }

    pub fn create_rlproof_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.create_command(env!("CARGO_BIN_EXE_rlproof"));
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> ProcessOutput {
        run_command(&mut self.create_rlproof_command(arguments))
    }

    /// Runs `rlproof` with `arguments`, asserts exit status 0, and returns the standard output.
    #[track_caller]
    pub fn get_stdout(&self, arguments: &[&str]) -> String {
        let result = self.run(arguments);
        assert_eq!(result.status, 0, "{arguments:?}\n{}{}", result.stdout, result.stderr);
        result.stdout
    }

    /// Asserts that `arguments` give exit status 2, with `expected` on standard error.
    #[track_caller]
    pub fn assert_input_error(&self, arguments: &[&str], expected: &str) {
        let ProcessOutput { status, stderr, .. } = self.run(arguments);
        assert!(
            status == 2 && stderr.contains(expected),
            "{arguments:?} exits with {status}:\n{stderr}"
        );
    }
}

pub fn run_command(command: &mut Command) -> ProcessOutput {
    let output = command.output().expect("the program is installed");
    let decode_output = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
    ProcessOutput {
        status: output.status.code().unwrap_or(-1),
        stdout: decode_output(output.stdout),
        stderr: decode_output(output.stderr),
    }
}

/// Compares `text` with the snapshot `name` in `snapshots/output/`.
#[track_caller]
pub fn assert_output_snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(crate::support::resolve_project_path("snapshots/output"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}

/// A problem whose names and titles contain the metacharacters of every output format.
pub const METACHARACTER_PROBLEM: &str = r#"
actions "a\"b\\N", "<i>&amp;</i>"
observations "50%_$x$|{#}", "日本語 — עברית ~^`é"
param γ in [0, 1)
param μ_1 in [0, 1]
objective reward, discount γ
reward {"50%_$x$|{#}": μ_1, "日本語 — עברית ~^`é": 0}
environment Ünder_世界 {
  var s: {"]]>", "[*-- ,,"} = "]]>"
  step(a) {
    if a == "a\"b\\N" { s = "[*-- ,," }
    observe if s == "]]>" then "50%_$x$|{#}" else "日本語 — עברית ~^`é"
  }
}
claim "\\end{document} & <b>100%</b> _$|#`": optimal(always("<i>&amp;</i>"), Ünder_世界)
refute "Привет 😀 \"q\"": value(always("a\"b\\N"), Ünder_世界) == 1
show "- [x](y)": {a: optimal_action_value(Ünder_世界, a) for a in actions}
show 3^4000 / 7
"#;
