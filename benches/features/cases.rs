//! The benchmark cases.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::{library, state_queries};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Commands on the generated inputs. Arguments are separated by spaces.
const INPUT_COMMANDS: &[&str] = &[
    "check table-small.rlp",
    "check table-10mb.rlp",
    "eval table-small.rlp optimal_value(Listed)",
    "eval table-10mb.rlp len(rows)",
    "solve gymnasium-small.json --discount 0.9",
    "solve gymnasium-medium.json --discount 0.9",
    "solve gymnasium-medium.json --discount 0.9 --format json",
    "solve gymnasium-large.json --horizon 5",
    "solve toolbox-small.json --discount 0.9",
    "solve toolbox-large.json --horizon 5",
    "solve cassandra-small.mdp",
    "solve cassandra-large.mdp --horizon 5",
    "solve cassandra-small.pomdp --horizon 4",
    "eval cassandra-large.pomdp optimal_value(Model,horizon:4)",
    "tree table-small.rlp --env Listed --depth 2",
    "tree table-small.rlp --env Listed --depth 3",
    "tree table-small.rlp --env Listed --depth 2 --format svg",
    "tree table-small.rlp --env Listed --depth 20 --merge",
    "plot table-small.rlp value(always(0),Listed,discount:gamma)",
    "plot table-small.rlp optimal_value(Listed,discount:gamma,horizon:4)",
];

/// Commands on the project's own files.
const PROJECT_COMMANDS: &[&str] = &[
    "--version",
    "check problems",
    "check problems --proof",
    "check problems/mdps --proof --format latex",
    "check problems/mdps --proof --format json",
    "eval benches/models/queues.prism Rmin=?[F(jobs=0)] --set N=100",
    "eval benches/models/queues.prism Pmin=?[F<=60(queue1=CAPACITY)] --set N=100",
];

pub struct Case {
    pub name: String,
    /// Run once beforehand, and not timed.
    pub preparation: Option<Command>,
    pub command: Command,
}

impl Case {
    fn new(name: impl Into<String>, command: Command) -> Case {
        Case { name: name.into(), preparation: None, command }
    }
}

/// Returns every case. `input_directory` holds the generated files, and receives the certificates.
pub fn list_cases(input_directory: &Path) -> io::Result<Vec<Case>> {
    let parse_case =
        |directory: &Path, line: &str| Case::new(line, create_command(directory, line.split(' ')));
    let mut cases: Vec<Case> =
        PROJECT_COMMANDS.iter().map(|line| parse_case(ROOT.as_ref(), line)).collect();
    cases.extend(INPUT_COMMANDS.iter().map(|line| parse_case(input_directory, line)));
    for max_horizon in [10, 100] {
        let (curve, range) =
            ("optimal_value(Listed, horizon: n)", format!("n in 1..{max_horizon}"));
        let command =
            create_command(input_directory, ["plot", "table-small.rlp", curve, "--over", &range]);
        cases.push(Case::new(format!("plot table-small.rlp --over '{range}'"), command));
    }

    for query in state_queries::list_queries() {
        let command = create_command(ROOT.as_ref(), ["eval", state_queries::MODEL_FILE, &query]);
        cases.push(Case::new(query, command));
    }

    let directory = Path::new(ROOT).join("benches/cases");
    for path in list_problems(&directory)? {
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let certificate = input_directory.join("certificate.json");
        let certificate = certificate.to_string_lossy();
        let create_check = |extra_arguments: &[&str]| {
            create_command(&directory, [&["check", &*file], extra_arguments].concat())
        };
        cases.push(Case::new(format!("check {file}"), create_check(&[])));
        cases.push(Case::new(format!("check {file} --proof"), create_check(&["--proof"])));
        cases.push(Case {
            name: format!("recheck {file}"),
            preparation: Some(create_check(&["--certificate", &certificate])),
            command: create_command(&directory, ["recheck", &file, &certificate]),
        });
    }

    for horizon in ["10", "60"] {
        let mut command = Command::new(env::current_exe()?);
        command.args([library::FLAG, horizon]);
        cases.push(Case::new(format!("library: a bandit in Rust, to horizon {horizon}"), command));
    }
    Ok(cases)
}

fn create_command(
    directory: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rlproof"));
    command.current_dir(directory).args(arguments);
    command
}

fn list_problems(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(directory)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<PathBuf>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rlp"));
    paths.sort();
    Ok(paths)
}
