//! The work budget, timeout and thread pool of a command.

use std::time::{Duration, Instant};

use crate::model::Allowance;

/// The stack size of a worker thread. It equals the main thread's, so that a verdict does not
/// depend on the thread.
const WORKER_STACK_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
pub(super) struct LimitArguments {
    /// Allow each claim this many times the default work and memory
    #[arg(long, value_name = "MULTIPLE", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    budget: u64,
    /// Time limit in seconds; the remaining claims are reported as undecided
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

impl LimitArguments {
    /// Returns the resource limits, with the deadline measured from this call.
    pub fn to_resource_limits(&self) -> Allowance {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Allowance { multiplier: self.budget, deadline, ..Allowance::default() }
    }
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, as in 30 or 0.5")
}

/// Starts the global thread pool, with one thread per core. A sequential run does not call this, to
/// avoid the startup cost.
pub(super) fn start_workers() {
    // The only expected error is that the pool is already initialised.
    let _ = rayon::ThreadPoolBuilder::new().stack_size(WORKER_STACK_BYTES).build_global();
}
