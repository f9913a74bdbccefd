//! Times every feature through each interface: `cargo bench [-- FILTER...]`.
//!
//! Each case runs in its own process. Filters select the cases whose names contain one of them.

mod cases;
mod inputs;
mod library;
mod state_queries;

use std::io;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use wait4::Wait4;

/// A run shorter than this is noisy, so the minimum of three runs is reported.
const MIN_STABLE_DURATION: Duration = Duration::from_secs(1);

struct Measurement {
    cpu: Duration,
    peak_bytes: u64,
    succeeded: bool,
}

fn main() -> io::Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, horizon] = &arguments[..]
        && flag == library::FLAG
    {
        library::run(horizon.parse().map_err(io::Error::other)?).map_err(io::Error::other)?;
        return Ok(ExitCode::SUCCESS);
    }
    // `cargo test --all-targets` runs this too, without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return Ok(ExitCode::SUCCESS);
    }
    let filters: Vec<&String> =
        arguments.iter().filter(|filter| !filter.starts_with('-')).collect();
    let is_selected =
        |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(*filter));

    let directory = tempfile::tempdir()?;
    inputs::write_all(directory.path())?;
    println!("| {:<68} | {:>9} | {:>5} |\n|---|--:|--:|", "case", "CPU, ms", "MB");
    let mut all_succeeded = true;
    for mut case in
        cases::list_cases(directory.path())?.into_iter().filter(|case| is_selected(&case.name))
    {
        if let Some(preparation) = &mut case.preparation {
            measure_command(preparation)?;
        }
        let Measurement { cpu, peak_bytes, succeeded } = measure_fastest(&mut case.command)?;
        let (milliseconds, megabytes) = (1000.0 * cpu.as_secs_f64(), peak_bytes >> 20);
        let suffix = if succeeded { "" } else { " FAILED" };
        println!("| {:<68} | {milliseconds:>9.1} | {megabytes:>5} |{suffix}", case.name);
        all_succeeded &= succeeded;
    }
    Ok(if all_succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn measure_fastest(command: &mut Command) -> io::Result<Measurement> {
    let mut best = measure_command(command)?;
    let repeats = if best.succeeded && best.cpu < MIN_STABLE_DURATION { 2 } else { 0 };
    for _ in 0..repeats {
        best = std::cmp::min_by_key(best, measure_command(command)?, |run| run.cpu);
    }
    Ok(best)
}

fn measure_command(command: &mut Command) -> io::Result<Measurement> {
    let usage = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()?
        .wait4()?;
    Ok(Measurement {
        cpu: usage.rusage.utime + usage.rusage.stime,
        peak_bytes: usage.rusage.maxrss,
        succeeded: usage.status.success(),
    })
}
