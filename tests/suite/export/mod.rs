//! `rlproof export`.

mod output;
mod refusals;
mod round_trip;

use crate::cli_harness::TestDirectory;

const PROBLEM: &str = r#"
actions wait, "go on", max
observations quiet, noisy
param p in [0, 1]
objective reward, discount 9/10

mdp Walk {
  var x ~ uniform([0, 1])
  step(a) {
    require a != max or x == 1
    if a == "go on" { x ~ {x + 1: p, x: 1 - p}; reward -1 }
    if a == max { reward 1/3 }
    if x == 2 { reward 10; terminate }
  }
}
environment Door(side) {
  step(a) {
    if a == wait { reward -1; observe ~ {quiet: (1 + side) / 3, noisy: (2 - side) / 3} }
    else { reward if (a == max) == (side == 1) then 5 else -10; observe quiet; terminate }
  }
}
let doors = uniform([Door(0), Door(1)])
mdp Decay {
  var level = 2
  step { reward level; level ~ uniform(0..level) }
}
"#;

/// A directory with `in.rlp`, which holds [`PROBLEM`] and then `declarations`.
fn create_directory(declarations: &str) -> TestDirectory {
    TestDirectory::with_files(&[("in.rlp", &format!("{PROBLEM}{declarations}"))])
}

/// The arguments that export `model` from `in.rlp` to `path`, followed by `options`.
fn list_arguments<'a>(model: &'a str, path: &'a str, options: &[&'a str]) -> Vec<&'a str> {
    [&["export", "in.rlp", "--env", model, "-o", path], options].concat()
}

/// Evaluates the property in the header of `out.prism`, and converts its result as the header says.
fn evaluate_prism_export(directory: &TestDirectory, options: &[&str]) -> String {
    let text = directory.read("out.prism");
    let find_field = |prefix: &str| text.lines().find_map(|line| line.strip_prefix(prefix));
    let property = format!("({})", find_field("// Property: ").unwrap());
    let query = find_field("// Value: ").unwrap_or("result").replace("result", &property);
    directory.get_stdout(&[&["eval", "out.prism", &format!("({query})")], options].concat())
}
