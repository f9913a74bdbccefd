//! Runs work on another thread, so that the caller releases the GIL and handles signals.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use pyo3::prelude::*;
use rlproof::Error;
use rlproof::model::{Allowance, CancellationToken};

use crate::error::convert_error;

/// The stack size of the command's threads.
pub const STACK_BYTES: usize = 8 << 20;
const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The multiplier of the default budget, and the timeout in seconds.
#[derive(Clone, Copy, FromPyObject)]
pub struct Limits {
    budget: u64,
    timeout: Option<f64>,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { budget: 1, timeout: None }
    }
}

pub fn spawn_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> std::io::Result<JoinHandle<T>> {
    thread::Builder::new().stack_size(STACK_BYTES).spawn(work)
}

/// Runs `work` within `limits`. If a signal handler raises an exception, cancels `work` and returns
/// the exception without waiting, since parsing and arithmetic do not poll for cancellation.
pub fn run_interruptibly<T: Send + 'static>(
    py: Python<'_>,
    limits: Limits,
    work: impl FnOnce(Allowance) -> Result<T, Error> + Send + 'static,
) -> PyResult<T> {
    let token = CancellationToken::default();
    let timeout = limits.timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let allowance = Allowance {
        multiplier: limits.budget,
        deadline: timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
        cancellation: Some(token.clone()),
        ..Allowance::default()
    };
    let (sender, mut receiver) = mpsc::channel();
    let handle = spawn_thread(move || _ = sender.send(work(allowance)))?;
    loop {
        let borrowed_receiver = &mut receiver;
        match py.detach(move || borrowed_receiver.recv_timeout(SIGNAL_POLL_INTERVAL)) {
            Ok(result) => return result.map_err(convert_error),
            Err(RecvTimeoutError::Timeout) => py.check_signals().inspect_err(|_| token.cancel())?,
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(handle.join().expect_err("the worker sent no result"))
            }
        }
    }
}
