//! One family of random models, written in every supported input format.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufWriter, Write};
use std::path::Path;

const ACTION_COUNT: usize = 4;
/// The probabilities of an action's three successors.
const PROBABILITIES: [&str; 3] = ["0.65", "0.25", "0.1"];

type Writer = fn(&mut dyn Write, usize) -> io::Result<()>;

/// Each file, with its writer and its number of states.
const FILES: &[(&str, Writer, usize)] = &[
    ("table-small.rlp", write_table, 20),
    ("table-10mb.rlp", write_table, 54_000),
    ("gymnasium-small.json", write_gymnasium, 20),
    ("gymnasium-medium.json", write_gymnasium, 300),
    ("gymnasium-large.json", write_gymnasium, 30_000),
    ("toolbox-small.json", write_toolbox, 20),
    ("toolbox-large.json", write_toolbox, 1000),
    ("cassandra-small.mdp", write_cassandra_mdp, 20),
    ("cassandra-large.mdp", write_cassandra_mdp, 30_000),
    ("cassandra-small.pomdp", write_cassandra_pomdp, 5),
    ("cassandra-large.pomdp", write_cassandra_pomdp, 1000),
];

pub fn write_all(directory: &Path) -> io::Result<()> {
    FILES.iter().try_for_each(|(name, write, state_count)| {
        let mut file = BufWriter::new(File::create(directory.join(name))?);
        write(&mut file, *state_count)?;
        file.flush()
    })
}

/// Returns a deterministic pseudorandom integer below `bound`, derived from `key`.
fn hash_to_index(key: impl Hash, bound: usize) -> usize {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish() as usize % bound
}

fn generate_payoff(state: usize, action: usize) -> usize {
    hash_to_index((state, action), 100)
}

/// Returns three distinct successor states, with their probabilities.
fn generate_successors(
    state: usize,
    action: usize,
    state_count: usize,
) -> [(usize, &'static str); 3] {
    let first = hash_to_index((state, action, "first"), state_count);
    let stride = 1 + hash_to_index((state, action, "stride"), state_count / 3);
    [0, 1, 2].map(|index| ((first + index * stride) % state_count, PROBABILITIES[index]))
}

fn join_items<T>(items: impl IntoIterator<Item = T>, format_item: impl Fn(T) -> String) -> String {
    items.into_iter().map(format_item).collect::<Vec<_>>().join(", ")
}

fn get_separator(index: usize) -> &'static str {
    if index == 0 { "" } else { "," }
}

fn write_table(file: &mut dyn Write, state_count: usize) -> io::Result<()> {
    writeln!(file, "actions 0..{}\nparam gamma in [0, 1)", ACTION_COUNT - 1)?;
    writeln!(file, "objective reward, discount 0.9\nlet rows = [")?;
    for state in 0..state_count {
        let format_choice = |action| {
            let next = join_items(generate_successors(state, action, state_count), |(to, p)| {
                format!("{to}: {p}")
            });
            format!("({}, {{{next}}})", generate_payoff(state, action))
        };
        writeln!(file, "  [{}],", join_items(0..ACTION_COUNT, format_choice))?;
    }
    writeln!(file, "]\nmdp Listed {{\n  var s = 0")?;
    writeln!(file, "  step(a) {{ let (pay, next) = rows[s][a]; reward pay; s ~ next }}\n}}")?;
    writeln!(file, "claim optimal_value(Listed, horizon: 10) < 1000")
}

fn write_gymnasium(file: &mut dyn Write, state_count: usize) -> io::Result<()> {
    write!(file, "{{")?;
    for state in 0..state_count {
        let format_choice = |action| {
            let format_outcome =
                |(to, p)| format!("[{p}, {to}, {}, false]", generate_payoff(state, action));
            format!(
                "\"{action}\": [{}]",
                join_items(generate_successors(state, action, state_count), format_outcome)
            )
        };
        let (comma, choices) = (get_separator(state), join_items(0..ACTION_COUNT, format_choice));
        writeln!(file, "{comma}\"{state}\": {{{choices}}}")?;
    }
    writeln!(file, "}}")
}

fn write_toolbox(file: &mut dyn Write, state_count: usize) -> io::Result<()> {
    write!(file, "{{\"P\": [")?;
    for action in 0..ACTION_COUNT {
        write!(file, "{}[", get_separator(action))?;
        for state in 0..state_count {
            let mut row = vec!["0"; state_count];
            generate_successors(state, action, state_count)
                .into_iter()
                .for_each(|(to, p)| row[to] = p);
            writeln!(file, "{}[{}]", get_separator(state), row.join(", "))?;
        }
        write!(file, "]")?;
    }
    let format_payoffs =
        |state| join_items(0..ACTION_COUNT, |action| generate_payoff(state, action).to_string());
    writeln!(
        file,
        "], \"R\": [{}]}}",
        join_items(0..state_count, |state| format!("[{}]", format_payoffs(state)))
    )
}

fn write_cassandra_mdp(file: &mut dyn Write, state_count: usize) -> io::Result<()> {
    writeln!(
        file,
        "discount: 0.9\nvalues: reward\nstates: {state_count}\nactions: {ACTION_COUNT}"
    )?;
    write_cassandra_rows(file, state_count)
}

fn write_cassandra_pomdp(file: &mut dyn Write, state_count: usize) -> io::Result<()> {
    writeln!(file, "observations: 2")?;
    write_cassandra_mdp(file, state_count)?;
    (0..state_count).try_for_each(|state| {
        let tenths = 1 + hash_to_index(state, 9);
        writeln!(file, "O: * : {state}\n0.{tenths} 0.{}", 10 - tenths)
    })
}

fn write_cassandra_rows(file: &mut dyn Write, state_count: usize) -> io::Result<()> {
    for state in 0..state_count {
        for action in 0..ACTION_COUNT {
            for (to, probability) in generate_successors(state, action, state_count) {
                writeln!(file, "T: {action} : {state} : {to} {probability}")?;
            }
            writeln!(file, "R: {action} : {state} : * : * {}", generate_payoff(state, action))?;
        }
    }
    Ok(())
}
